//! The `Opcode` enum, and what each opcode is on each generation.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::{Code, array, block, filled},
    docs::Docs,
    names::{camel, number},
    spellings::Mnemonics,
    table::Pool,
    targets::{GenerationSets, listed_enum},
};
use crate::resolve::{Isa, Operation};

const OPCODE: &str = "\
/// An operation, whatever each generation calls it and however it is encoded.
///
/// The variants are the same under every cargo feature. Their order and discriminants may
/// change between releases.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[repr(u16)]
pub enum Opcode";

pub fn emit(isa: &Isa, lists: &[String], docs: &[Docs], mnemonics: &mut Mnemonics) -> Code {
    let mut interfaces = Pool::of_ids(Default::default(), quote!(Interface::new(&[], &[])));
    let mut sets = GenerationSets::default();
    let [mut variants, mut all, mut infos, mut rows]: [Vec<String>; 4] = Default::default();
    for (index, (operation, docs)) in isa.operations.iter().zip(docs).enumerate() {
        let (key, opcode) = (operation.key, &operation.opcode);
        variants.push(format!("{}\n{opcode}", docs.opcode));
        all.push(format!("Opcode::{opcode}"));

        let interface = interfaces.add(&operation.interface, || (signature(isa, operation), interface(operation)));
        infos.push(format!("/* {key} */ (InterfaceId::{interface}, {})", sets.text(isa, operation.generations)));

        let cells = isa.enabled().map(|generation| match &operation.variants[generation.index] {
            None => "ABSENT".into(),
            Some(variant) => {
                let name = if variant.mnemonic == key { index } else { mnemonics.id(variant.mnemonic) };
                format!("Row {{ op: {:#x}, shapes: ShapesId::{}, name: {name} }}", variant.op, lists[variant.shapes])
            }
        });
        rows.push(format!("/* {key} */ {}", array(&filled(&cells.collect::<Vec<_>>(), 2))));
    }

    let names: Vec<_> =
        isa.spec.operands.iter().map(|(name, it)| (camel(name), format!("`{name}`: {}.", it.doc))).collect();
    let operand_names = listed_enum("OperandName", "What an operand is to its instruction.", &names);
    let texts = isa.spec.operands.keys().map(|name| &name.text);
    let count = isa.operations.len();
    Code(format!("{OPCODE} {}\n", block('{', &variants, '}')))
        .items(quote! {
            impl Opcode {
                /// Every opcode of every generation.
                pub const ALL: &[Self] = ALL_OPCODES;
            }
        })
        .table("const ALL_OPCODES: &[Opcode]", &filled(&all, 1))
        .table(&format!("pub(crate) const OPCODES: &[(InterfaceId, Generations); {count}]"), &infos)
        .then(interfaces.foldable_table("InterfaceId", quote!(Interface)))
        .table(&format!("pub(crate) static ROWS: &[[Row; ENABLED_GENERATIONS]; {count}]"), &rows)
        .items(quote! {
            #operand_names
            pub(crate) static OPERAND_NAMES: &[&str] = &[#(#texts),*];
        })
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
