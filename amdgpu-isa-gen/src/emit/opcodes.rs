//! The `Opcode` enum, and what each opcode is on each generation.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::{Code, block, filled},
    docs::Docs,
    labels::Labels,
    names::{camel, number},
    rows::Rows,
    spellings::Mnemonics,
    table::Pool,
    targets::{GenerationSets, listed_enum},
};
use crate::{
    case::upper_text,
    resolve::{Isa, Operation},
};

const OPCODE: &str = "\
/// An operation, whatever each generation calls it and however it is encoded.
///
/// The variants are the same under every cargo feature. Their order and discriminants may
/// change between releases.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[repr(u16)]
pub enum Opcode";

pub fn emit(isa: &Isa, docs: &[Docs]) -> Code {
    let mut interfaces = Pool::of_ids(Default::default(), "Interface::new(&[], &[])");
    let mut sets = GenerationSets::default();
    let [mut variants, mut all, mut infos]: [Vec<String>; 3] = Default::default();
    for (operation, docs) in isa.operations.iter().zip(docs) {
        let (key, opcode) = (operation.key, &operation.opcode);
        variants.push(format!("{}\n{opcode}", docs.opcode));
        all.push(format!("Opcode::{opcode}"));

        let interface = interfaces.add(&operation.interface, || (format!("like_{key}"), interface(operation)));
        infos.push(format!("/* {key} */ (InterfaceId::{interface}, {})", sets.text(isa, operation.generations)));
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
        .then(interfaces.foldable_table("InterfaceId", "Interface"))
        .items(quote! {
            #operand_names
            pub(crate) static OPERAND_NAMES: &[&str] = &[#(#texts),*];
        })
}

/// What each opcode is on each generation.
pub fn entries(Labels { isa, lowered }: Labels, lists: &[String], rows: &Rows, mnemonics: &mut Mnemonics) -> Code {
    let (mut code, mut names, count) = (Code::default(), Vec::new(), isa.operations.len());
    for generation in isa.enabled() {
        let cells = isa.operations.iter().enumerate().map(|(index, operation)| {
            let Some(variant) = &operation.variants[generation.index] else { return "ABSENT".into() };
            let name = if variant.mnemonic == operation.key { index } else { mnemonics.id(variant.mnemonic) };
            let (row, shapes) = (rows.id(lowered.rows.firsts[variant.shapes]), &lists[variant.shapes]);
            format!(
                "/* {} */ Entry {{ op: {:#x}, row: {row}, shapes: ShapesId::{shapes}, name: {name} }}",
                operation.key, variant.op
            )
        });
        let (name, cells) = (upper_text(&format!("entries_of_{}", generation.name)), cells.collect::<Vec<_>>());
        code = code.then(Code(format!("const {name}: [Entry; {count}] = {};\n", block('[', &filled(&cells, 1), ']'))));
        names.push(name);
    }
    code.table(&format!("pub(crate) const ENTRIES: &[[Entry; {count}]; ENABLED_GENERATIONS]"), &names)
}

fn interface(operation: &Operation) -> TokenStream {
    let parameters = operation.interface.parameters.iter().map(|parameter| {
        let (name, value, is_constant) = (camel(parameter.name), camel(parameter.value), parameter.kind == "constant");
        let syntax = camel(parameter.syntax.unwrap_or("flag"));
        // An address list spills into the slots after the fourth.
        let takes_list = parameter.name == "vaddr" && operation.interface.parameters.len() <= 4;
        quote!(Parameter {
            name: OperandName::#name, number: Number::#value, is_constant: #is_constant, takes_list: #takes_list,
            syntax: SyntaxId::#syntax
        })
    });
    let modifiers = operation.interface.modifiers.iter().map(|(name, default)| {
        let (name, default) = (camel(name), number(*default));
        quote!((Modifier::#name, #default))
    });
    quote!(Interface::new(&[#(#parameters),*], &[#(#modifiers),*]))
}
