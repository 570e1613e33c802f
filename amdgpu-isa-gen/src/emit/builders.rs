//! A typed builder for each operation.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::names::{camel, doc, ident};
use crate::resolve::{Isa, Operation};

pub fn emit(isa: &Isa) -> TokenStream {
    isa.operations.iter().map(|operation| builder(isa, operation)).collect()
}

fn builder(isa: &Isa, operation: &Operation) -> TokenStream {
    let (name, opcode, parameters) = (ident(operation.key), camel(operation.key), &operation.interface.parameters);
    let names: Vec<_> = parameters.iter().map(|parameter| ident(parameter.name)).collect();
    let kinds = parameters.iter().map(|parameter| camel(&format!("is_{}", parameter.kind)));
    let (build, about) = (format_ident!("build{}", names.len()), doc(&about(isa, operation)));

    let shared = operation.row.shares.words(&[]);
    let aliases = operation.row.name.values().filter(|name| *name != operation.key && !shared.contains(name));
    let aliases = aliases.collect::<BTreeSet<_>>().into_iter().map(|alias| ident(alias));
    quote! {
        #about
        #[inline(always)]
        pub const fn #name(#(#names: Operand<impl #kinds>),*) -> Instruction {
            #build(Opcode::#opcode, #(#names),*)
        }
        #(#[doc(no_inline)] pub use self::#name as #aliases;)*
    }
}

fn about(isa: &Isa, operation: &Operation) -> String {
    let names: Vec<_> = operation.interface.parameters.iter().map(|parameter| parameter.name).collect();
    let has = isa.generations.iter().filter(|generation| operation.row.op.at(&generation.lineage).is_some());
    let generations: Vec<_> = has.map(|generation| generation.name.text.as_str()).collect();
    format!("`{}`, on {}.", format!("{} {}", operation.key, names.join(", ")).trim_end(), generations.join(", "))
}
