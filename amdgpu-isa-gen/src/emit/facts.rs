//! Emits the facts about each opcode, in tables that encoding and decoding never refer to.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::Code,
    names::{camel, flags, ident},
    table::Pool,
    targets::listed_enum,
};
use crate::resolve::{Isa, Operation, Traits, Variant};

pub fn emit(isa: &Isa) -> Code {
    let variants: Vec<_> = isa.spec.flags.iter().map(|(name, about)| (ident(name), about.text.clone())).collect();
    let listed = listed_enum("Flag", "A property of an instruction, such as being a branch.", &variants);
    let names = isa.spec.flags.keys().map(|name| &name.text);
    let (histories, reversed, additions) = (histories(isa), reversed(isa), additions(isa));
    let flags = quote! {
        #listed
        pub(super) const FLAG_NAMES: &[&str] = &[#(#names),*];
    };
    Code::from(flags).then(histories).items(reversed).items(additions)
}

/// Emits each opcode's *history*: its unit and traits on each generation. There are few distinct histories, so an
/// opcode needs only an ID of one or two bytes.
fn histories(isa: &Isa) -> Code {
    let mut entries = Pool::of_ids(None, "(Unit::Control, Traits::NONE)");
    let mut histories = Pool::of_ids(Vec::new(), "[EntryId::None; ENABLED_GENERATIONS]");
    let rows = isa.operations.iter().map(|operation| {
        let history: Vec<_> = isa.enabled().map(|generation| entry(isa, operation, generation.index)).collect();
        let id = histories.add(&history, || {
            let ids = history.iter().zip(isa.enabled()).map(|(entry, generation)| {
                entries.add(entry, || {
                    let (unit, traits) = entry.map(|entry| entry.tokens()).unwrap_or_default();
                    (format!("like_{}_on_{}", operation.key, generation.name), quote!((Unit::#unit, #traits)))
                })
            });
            (format!("like_{}", operation.key), quote!([#(EntryId::#ids),*]))
        });
        format!("/* {} */ HistoryId::{id}", operation.key)
    });
    let rows: Vec<_> = rows.collect();
    let head = format!("pub(super) static HISTORIES: &[HistoryId; {}]", rows.len());
    let entries = entries.table("EntryId", "(Unit, Traits)");
    let histories = histories.table("HistoryId", "[EntryId; ENABLED_GENERATIONS]");
    Code::default().table(&head, &rows).then(histories).then(entries)
}

/// The facts about an opcode on one generation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Entry<'i, 's> {
    unit: &'static str,
    traits: &'i Traits<'s>,
    /// Whether this generation lacks the reversed opcode, so that the sources cannot be swapped.
    is_one_way: bool,
}

impl Entry<'_, '_> {
    fn tokens(self) -> (TokenStream, TokenStream) {
        let (unit, mut kept) = (camel(self.unit), self.traits.clone());
        kept.flags.retain(|flag| !self.is_one_way || *flag != "Commutable");
        (quote!(#unit), traits(&kept))
    }
}

fn entry<'i, 's>(isa: &Isa, operation: &'i Operation<'s>, generation: usize) -> Option<Entry<'i, 's>> {
    let Variant { unit, traits, commutes, .. } = operation.variants[generation].as_ref()?;
    let position = commutes.and_then(|key| isa.operations.binary_search_by_key(&key, |other| other.key).ok());
    let is_one_way = position.is_some_and(|position| isa.operations[position].variants[generation].is_none());
    Some(Entry { unit, traits, is_one_way })
}

fn reversed(isa: &Isa) -> TokenStream {
    let arms = isa.operations.iter().flat_map(|operation| {
        let variants = isa.enabled().filter_map(|it| Some((it, operation.variants[it.index].as_ref()?.commutes?)));
        let mut variants: Vec<_> = variants.collect();
        let is_constant = operation.row.commutes.generations().next().is_none();
        variants.truncate(if is_constant { 1 } else { usize::MAX });
        variants.into_iter().map(move |(generation, other)| {
            let (opcode, other, generation) = (camel(operation.key), camel(other), camel(generation.name));
            let guard = (!is_constant).then(|| quote!(if matches!(generation, Generation::#generation)));
            quote!(Opcode::#opcode #guard => Opcode::#other,)
        })
    });
    quote! {
        /// Returns the opcode that takes a commutable opcode's sources in the other order.
        pub(crate) const fn reversed(opcode: Opcode, generation: Generation) -> Opcode {
            match opcode { #(#arms)* _ => opcode }
        }
    }
}

fn additions(isa: &Isa) -> TokenStream {
    let additions = [&isa.additions.forms, &isa.additions.modifiers, &isa.additions.registers];
    let [(forms, of_forms), (modifiers, of_modifiers), (registers, of_registers)] =
        additions.map(|list| list.iter().map(|(name, it)| (camel(name), traits(it))).unzip::<_, _, Vec<_>, Vec<_>>());
    quote! {
        pub(crate) const fn form_traits(form: Form) -> Traits {
            match form { #(Form::#forms => const { #of_forms },)* _ => Traits::NONE }
        }

        /// Returns the traits that a modifier adds to an instruction when it is set.
        pub(crate) const fn modifier_traits(modifier: Modifier) -> Traits {
            match modifier { #(Modifier::#modifiers => const { #of_modifiers },)* _ => Traits::NONE }
        }

        /// Returns the traits that a special source, such as `lds_direct`, adds to an instruction.
        pub(crate) const fn register_traits(register: NamedRegister) -> Traits {
            match register { #(NamedRegister::#registers => const { #of_registers },)* _ => Traits::NONE }
        }
    }
}

fn traits(traits: &Traits) -> TokenStream {
    let (names, counters) = (traits.flags.iter().map(|flag| ident(flag)), traits.counters.iter().map(|it| camel(it)));
    let [uses, defs, effects] = [&traits.uses, &traits.defs, &traits.effects].map(flags);
    quote!(Traits {
        flags: FlagSet::of(&[#(Flag::#names),*]), counters: CounterSet::of(&[#(Counter::#counters),*]),
        uses: #uses, defs: #defs, effects: #effects,
    })
}
