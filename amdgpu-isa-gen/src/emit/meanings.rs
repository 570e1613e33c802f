//! The tables of the runtime's `translate` module. Nothing else refers to them.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::{Code, line},
    names::{camel, hex, ident, number, option},
};
use crate::{
    load::schema,
    resolve::{
        Isa,
        meanings::{Equivalents, Meaning, Reading, Test},
    },
};

pub fn emit(isa: &Isa) -> Code {
    let meanings: Vec<_> = isa.meanings.changes.iter().map(|it| line(meaning(isa, it))).collect();
    let equivalents: Vec<_> = isa.meanings.equivalents.iter().map(|it| line(equivalents(isa, it))).collect();
    let code = Code::default().table("pub static MEANINGS: &[Meaning]", &meanings);
    code.table("pub static EQUIVALENTS: &[Equivalents]", &equivalents)
}

fn opcodes(isa: &Isa, operations: &[usize]) -> TokenStream {
    let names = operations.iter().map(|&index| ident(&isa.operations[index].opcode));
    quote!(&[#(Opcode::#names),*])
}

fn generations(isa: &Isa, indices: &[usize]) -> TokenStream {
    let names = indices.iter().map(|&index| camel(isa.generations[index].name));
    quote!(&[#(Generation::#names),*])
}

fn meaning(isa: &Isa, meaning: &Meaning) -> TokenStream {
    let (name, opcodes) = (&meaning.name.text, opcodes(isa, &meaning.operations));
    let tests = meaning.tests.iter().map(test);
    let readings = meaning.readings.iter().map(|it| reading(isa, it));
    quote!(Meaning { name: #name, opcodes: #opcodes, tests: &[#(#tests),*], readings: &[#(#readings),*] })
}

fn test(test: &Test) -> TokenStream {
    match *test {
        Test::Modifier { name, least } => {
            let (name, least) = (camel(name), number(least));
            quote!(Test::Modifier { modifier: Modifier::#name, least: #least })
        }
        Test::Immediate { least } => {
            let least = number(least);
            quote!(Test::Immediate { least: #least })
        }
        Test::Hwreg { id, is_other, bits } => {
            let (id, bits) = (number(id), hex(bits));
            quote!(Test::Hwreg { id: #id, is_other: #is_other, bits: #bits })
        }
        Test::InlineFloat => quote!(Test::InlineFloat),
        Test::ExceptForm(name) => {
            let name = camel(name);
            quote!(Test::ExceptForm(Form::#name))
        }
    }
}

fn reading(isa: &Isa, reading: &Reading) -> TokenStream {
    let with = reading.requires.with.iter().map(|name| (name, true));
    let without = reading.requires.without.iter().map(|name| (name, false));
    let needs = with.chain(without).map(|(name, is_on)| match (name.as_str(), ident(name)) {
        ("Wave64", _) => quote!((Need::Wave64, #is_on)),
        (_, feature) => quote!((Need::Feature(Feature::#feature), #is_on)),
    });
    let (generations, text) = (generations(isa, &reading.generations), &reading.text.text);
    quote!(Reading { generations: #generations, needs: &[#(#needs),*], text: #text })
}

fn equivalents(isa: &Isa, equivalents: &Equivalents) -> TokenStream {
    let opcodes = opcodes(isa, &equivalents.operations);
    let settles = equivalents.entry.settles.iter().map(|name| &name.text);
    let ways = equivalents.entry.ways.iter().zip(&equivalents.generations);
    let ways = ways.map(|(entry, holding)| way(entry, &generations(isa, holding)));
    quote!(Equivalents { opcodes: #opcodes, settles: &[#(#settles),*], ways: &[#(#ways),*] })
}

fn way(way: &schema::Phrasing, generations: &TokenStream) -> TokenStream {
    let opcode = option(way.instruction.as_deref().map(camel).map(|name| quote!(Opcode::#name)));
    let (modifiers, values): (Vec<_>, Vec<_>) =
        way.modifiers.iter().map(|(name, &it)| (camel(name), number(it))).unzip();
    let immediate = option(way.immediate.map(number));
    let names = way.swapped.iter().map(|name| camel(name));
    let swapped = option((!way.swapped.is_empty()).then(|| quote!([#(OperandName::#names),*])));
    let is_nothing = way.nothing;
    quote!(Way {
        opcode: #opcode, generations: #generations, modifiers: &[#((Modifier::#modifiers, #values)),*],
        immediate: #immediate, swapped: #swapped, is_nothing: #is_nothing,
    })
}
