//! The wait counters, and the instructions that wait for them.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    names::{camel, number, option},
    targets::{generation_set, listed_enum},
};
use crate::resolve::{Isa, Wait};

pub fn counters(isa: &Isa) -> TokenStream {
    let variants: Vec<_> = isa.spec.counters.iter().map(|(name, it)| (camel(name), it.doc.text.clone())).collect();
    let about = "A kind of work that a wave can wait for. These are GFX12's counters, which older generations merge.";
    let listed = listed_enum("Counter", about, &variants);
    let infos = isa.spec.counters.iter().map(|(name, counter)| {
        let having = isa.generations.iter().filter(|it| counter.counted_by.at(&it.lineage).is_some());
        let (name, generations) = (&name.text, generation_set(isa, &having.map(|it| it.index).collect::<Vec<_>>()));
        quote!((#name, #generations))
    });
    quote! {
        #listed
        pub(crate) const COUNTERS: &[(&str, Generations)] = &[#(#infos),*];
    }
}

pub fn instructions(isa: &Isa) -> TokenStream {
    let generations = isa.waits.iter().map(|waits| {
        let waiters = waits.iter().map(waiter);
        quote!(&[#(#waiters),*])
    });
    quote!(pub(crate) const WAITERS: &[&[Waiter]] = &[#(#generations),*];)
}

fn waiter(wait: &Wait) -> TokenStream {
    let fields = wait.fields.iter().map(|field| {
        let (lows, widths): (Vec<_>, Vec<_>) =
            field.pieces.iter().map(|&(low, width)| (number(low), number(width))).unzip();
        let counters = field.counters.iter().map(|name| camel(name));
        quote!((Field::joining(&[#((#lows, #widths)),*]), &[#(Counter::#counters),*]))
    });
    let register = option(wait.entry.register.as_deref().map(camel).map(|name| quote!(NamedRegister::#name)));
    let (opcode, may_leave_out) = (camel(wait.instruction), wait.entry.syntax.is_some());
    quote!(Waiter { opcode: Opcode::#opcode, register: #register, may_leave_out: #may_leave_out, fields: &[#(#fields),*] })
}
