//! The wait counters.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    names::camel,
    targets::{generation_set, listed_enum},
};
use crate::resolve::Isa;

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
