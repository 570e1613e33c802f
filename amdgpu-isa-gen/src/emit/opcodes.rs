//! The `Opcode` enum, and what each opcode is on each generation.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{
    names::{camel, doc, hex, number},
    spellings::Mnemonics,
    table::Pool,
    targets::{generation_set, listed_enum},
};
use crate::resolve::{Isa, Operation};

pub fn emit(isa: &Isa, lists: &[Ident], mnemonics: &mut Mnemonics) -> TokenStream {
    let variants: Vec<_> = isa.operations.iter().map(|operation| camel(operation.key)).collect();
    let docs = isa.operations.iter().map(|it| doc(&format!("See [`ops::{0}`](crate::ops::{0}).", it.key)));

    let mut interfaces = Pool::of_ids(Default::default(), quote!(Interface::new(&[], &[])));
    let infos = isa.operations.iter().map(|operation| {
        let interface = interfaces.add(&operation.interface, || (signature(isa, operation), interface(operation)));
        let has = |generation: &usize| operation.row.op.at(&isa.generations[*generation].lineage).is_some();
        let generations = generation_set(isa, &(0..isa.generations.len()).filter(has).collect::<Vec<_>>());
        let name = doc(operation.key);
        quote!(#name (InterfaceId::#interface, #generations))
    });
    let infos: Vec<_> = infos.collect();
    let interfaces = interfaces.table("InterfaceId", quote!(Interface));

    let rows = isa.operations.iter().map(|operation| {
        let rows = isa.enabled().map(|generation| match &operation.variants[generation.index] {
            None => quote!(ABSENT),
            Some(variant) => {
                let (op, shapes, name) =
                    (hex(variant.op), &lists[variant.shapes], number(mnemonics.id(variant.mnemonic)));
                quote!(Row { op: #op, shapes: ShapesId::#shapes, name: #name })
            }
        });
        let name = doc(operation.key);
        quote!(#name [#(#rows),*])
    });

    let names: Vec<_> =
        isa.spec.operands.iter().map(|(name, it)| (camel(name), format!("`{name}`: {}.", it.doc))).collect();
    let operand_names = listed_enum("OperandName", "What an operand is to its instruction.", &names);
    let texts = isa.spec.operands.keys().map(|name| &name.text);
    let count = number(variants.len());
    quote! {
        /// An operation, whatever each generation calls it and however it is encoded.
        ///
        /// The variants are the same under every cargo feature. Their order and discriminants may
        /// change between releases.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[repr(u16)]
        pub enum Opcode { #(#docs #variants),* }

        impl Opcode {
            /// Every opcode of every generation.
            pub const ALL: &[Self] = &[#(Self::#variants),*];
        }

        pub(crate) const OPCODES: &[(InterfaceId, Generations); #count] = &[#(#infos),*];
        #interfaces
        pub(crate) const ROWS: &[[Row; ENABLED_GENERATIONS]; #count] = &[#(#rows),*];
        #operand_names
        pub(crate) const OPERAND_NAMES: &[&str] = &[#(#texts),*];
    }
}

fn signature(isa: &Isa, operation: &Operation) -> String {
    let newest = isa.generations.iter().rev().find_map(|generation| operation.row.signature.at(&generation.lineage));
    newest.unwrap_or(operation.key).text.clone()
}

fn interface(operation: &Operation) -> TokenStream {
    let parameters = operation.interface.parameters.iter().map(|parameter| {
        let (name, value, is_constant) = (camel(parameter.name), camel(parameter.value), parameter.kind == "constant");
        let syntax = camel(parameter.syntax.unwrap_or("flag"));
        quote!(Parameter { name: OperandName::#name, number: Number::#value, is_constant: #is_constant, syntax: SyntaxId::#syntax })
    });
    let modifiers = operation.interface.modifiers.iter().map(|(name, default)| {
        let (name, default) = (camel(name), number(*default));
        quote!((Modifier::#name, #default))
    });
    quote!(Interface::new(&[#(#parameters),*], &[#(#modifiers),*]))
}
