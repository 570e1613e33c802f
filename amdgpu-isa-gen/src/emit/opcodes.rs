//! Emits the `Opcode` enum, and each opcode's number, shapes and mnemonic on each generation.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::{Code, array, block, filled},
    docs::Docs,
    labels::Labels,
    names::{camel, number},
    rows::Rows,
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

pub fn emit(isa: &Isa, docs: &[Docs]) -> Code {
    let mut interfaces = Pool::of_ids(Default::default(), "Interface::new(&[], &[])");
    let mut sets = GenerationSets::default();
    let [mut variants, mut all, mut infos, mut homes]: [Vec<String>; 4] = Default::default();
    for (operation, docs) in isa.operations.iter().zip(docs) {
        let (key, opcode) = (operation.key, &operation.opcode);
        variants.push(format!("    {}\n    {opcode},\n", docs.opcode));
        all.push(format!("Opcode::{opcode}"));

        let interface = interfaces.add(&operation.interface, || (format!("like_{key}"), interface(operation)));
        infos.push(format!("/* {key} */ InterfaceId::{interface}"));
        homes.push(format!("/* {key} */ {}", sets.text(isa, operation.generations)));
    }

    let names: Vec<_> =
        isa.spec.operands.iter().map(|(name, it)| (camel(name), format!("`{name}`: {}.", it.doc))).collect();
    let operand_names = listed_enum("OperandName", "The name of an operand, such as `vdst` or `src0`.", &names);
    let texts = isa.spec.operands.keys().map(|name| &name.text);
    let count = isa.operations.len();
    Code(format!("{OPCODE} {{\n{}}}\n", variants.concat()))
        .items(quote! {
            impl Opcode {
                /// Every opcode of every generation.
                pub const ALL: &[Self] = ALL_OPCODES;
            }
        })
        .table("const ALL_OPCODES: &[Opcode]", &filled(&all, 1))
        .table(&format!("pub(crate) const INTERFACES_OF: &[InterfaceId; {count}]"), &infos)
        .table(&format!("pub(crate) static GENERATIONS_OF: &[Generations; {count}]"), &homes)
        .table("pub(crate) const NAMESAKES: &[[Opcode; 2]]", &namesakes(isa))
        .then(interfaces.foldable_table("InterfaceId", "Interface"))
        .items(quote! {
            #operand_names
            pub(crate) static OPERAND_NAMES: &[&str] = &[#(#texts),*];
        })
}

/// Emits each opcode's number and first row on each generation. The core needs nothing else about an opcode.
pub fn entries(Labels { isa, lowered }: Labels, rows: &Rows) -> Code {
    let columns = isa.enabled().map(|generation| {
        let cells = isa.operations.iter().map(|operation| match &operation.variants[generation.index] {
            None => "ABSENT".into(),
            Some(variant) => format!(
                "/* {} */ Entry({:#x}, {})",
                operation.key,
                variant.op,
                rows.id(lowered.rows.firsts[variant.shapes])
            ),
        });
        format!("// {}\n{}", generation.name, block('[', &filled(&cells.collect::<Vec<_>>(), 2), ']'))
    });
    let head = format!("pub(crate) const ENTRIES: &[[Entry; {}]; ENABLED_GENERATIONS]", isa.operations.len());
    Code::default().table(&head, &columns.collect::<Vec<_>>())
}

/// Emits each opcode's shapes and mnemonic on each generation. Many opcodes have equal arrays, which are shared.
pub fn variants(isa: &Isa, lists: &[String], mnemonics: &mut Mnemonics) -> Code {
    let mut shapes = Pool::of_ids(Vec::new(), "[ShapesId::None; ENABLED_GENERATIONS]");
    let mut names = Pool::of_ids(vec![None; isa.enabled().count()], "[None; ENABLED_GENERATIONS]");
    let (mut shapes_of, mut names_of) = (Vec::new(), Vec::new());
    for operation in &isa.operations {
        let (key, variants) = (operation.key, || isa.enabled().map(|it| operation.variants[it.index].as_ref()));
        let ids: Vec<_> = variants().map(|variant| variant.map_or("None", |it| &lists[it.shapes])).collect();
        let id = shapes.add_text(&ids, || {
            let cells: Vec<_> = ids.iter().map(|id| format!("ShapesId::{id}")).collect();
            (format!("like_{key}"), array(&filled(&cells, 2)))
        });
        shapes_of.push(format!("/* {key} */ ShapesByGenerationId::{id}"));

        let other_names =
            variants().map(|variant| variant.filter(|it| it.mnemonic != key).map(|it| mnemonics.id(it.mnemonic)));
        let numbers: Vec<_> = other_names.collect();
        names_of
            .push(format!("RenamesId::{}", names.add_text(&numbers, || (format!("of_{key}"), format!("{numbers:?}")))));
    }
    let count = isa.operations.len();
    Code::default()
        .table(&format!("pub(crate) const SHAPES_OF: &[ShapesByGenerationId; {count}]"), &shapes_of)
        .then(shapes.foldable_table("ShapesByGenerationId", "[ShapesId; ENABLED_GENERATIONS]"))
        .table(&format!("pub(crate) static RENAMES_OF: &[RenamesId; {count}]"), &filled(&names_of, 1))
        .then(names.table("RenamesId", "[Option<u16>; ENABLED_GENERATIONS]"))
}

fn interface(operation: &Operation) -> TokenStream {
    let parameters = operation.interface.parameters.iter().map(|parameter| {
        let (name, value, is_constant) = (camel(parameter.name), camel(parameter.value), parameter.kind == "constant");
        let syntax = camel(parameter.syntax.unwrap_or("flag"));
        // An address list spills into the slots after the fourth.
        let takes_list = parameter.name == "vaddr" && operation.interface.parameters.len() <= 4;
        let is_signed = parameter.is_signed;
        quote!(Parameter {
            name: OperandName::#name, number: Number::#value, is_constant: #is_constant, takes_list: #takes_list,
            is_signed: #is_signed, syntax: SyntaxId::#syntax
        })
    });
    let modifiers = operation.interface.modifiers.iter().map(|(name, default)| {
        let (name, default) = (camel(name), number(*default));
        quote!((Modifier::#name, #default))
    });
    let hints = operation.interface.hints.first().filter(|_| operation.interface.hints.len() == 1);
    let hints = hints.map(|name| camel(name)).map(|name| quote!(.with_hints(SyntaxId::#name)));
    quote!(Interface::new(&[#(#parameters),*], &[#(#modifiers),*]) #hints)
}

/// The pairs of operations that have a mnemonic in common.
fn namesakes(isa: &Isa) -> Vec<String> {
    let mut pairs = Vec::new();
    for operation in &isa.operations {
        for shared in &operation.row.shares {
            let has_it = |other: &&Operation| other.key == shared || other.builder_aliases().contains(&shared);
            let others = isa.operations.iter().filter(has_it);
            pairs.extend(others.map(|other| format!("[Opcode::{}, Opcode::{}]", other.opcode, operation.opcode)));
        }
    }
    pairs
}
