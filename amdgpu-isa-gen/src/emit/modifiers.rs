//! The `Modifier` enum, and a method of `Instruction` for each modifier.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    names::{camel, doc, hex, ident, number},
    targets::listed_enum,
};
use crate::resolve::{Detail, Isa, ModifierInfo, Symbol, Syntax};

const ABOUT_HINTS: &str = "The hint must be valid for this kind of access and for the instruction's scope.";

pub fn emit(isa: &Isa) -> TokenStream {
    let variants: Vec<_> = isa.modifiers.iter().map(|it| (camel(it.name), it.entry.doc.text.clone())).collect();
    let listed = listed_enum("Modifier", "A setting that follows the operands, such as `clamp`.", &variants);
    let infos = isa.modifiers.iter().map(|modifier| {
        let (signed, required) = (modifier.entry.signed, modifier.entry.required);
        let (shift, bits) = (number(modifier.shift), number(modifier.bits));
        quote!(ModifierInfo { shift: #shift, bits: #bits, signed: #signed, required: #required })
    });
    let (count, names) = (number(variants.len()), isa.modifiers.iter().map(|modifier| &modifier.name.text));
    let hints = hint_syntaxes(isa).flat_map(|syntax| isa.symbols_of(syntax.entry.symbols.as_ref()));
    let scoped: BTreeSet<_> = hints.filter_map(|it| Some((it.spellings.first()?.number, scopes(it)?))).collect();
    let (numbers, scopes): (Vec<_>, Vec<_>) = scoped.into_iter().map(|(it, scopes)| (number(it), hex(scopes))).unzip();
    quote! {
        #listed
        /// The hint numbers that are valid in only some scopes, each with a bit mask of those scopes.
        pub(crate) const SCOPED_HINTS: &[(u16, u32)] = &[#((#numbers, #scopes)),*];
        pub(crate) const MODIFIERS: &[ModifierInfo; #count] = &[#(#infos),*];
        pub(crate) static MODIFIER_NAMES: [&str; #count] = [#(#names),*];
    }
}

pub fn methods(isa: &Isa) -> TokenStream {
    let methods = isa.modifiers.iter().map(|modifier| modifier_methods(isa, modifier));
    quote! {
        /// Modifiers, named as in assembly. Encoding fails if the instruction has no such modifier,
        /// or if the value is out of range.
        #[allow(clippy::identity_op, clippy::should_implement_trait)]
        impl Instruction { #(#methods)* }
    }
}

fn method(name: &str, about: &str, parameter: TokenStream, body: TokenStream) -> TokenStream {
    let (name, about) = (ident(name), doc(about));
    quote!(#about #[inline(always)] pub const fn #name #parameter -> Self { #body })
}

fn modifier_methods(isa: &Isa, modifier: &ModifierInfo) -> TokenStream {
    let (name, about, variant) = (modifier.name, &modifier.entry.doc, camel(modifier.name));
    let syntax = isa.syntax_of(modifier);
    let set = |value: TokenStream| quote!(self.with_modifier(Modifier::#variant, #value));
    let Some(syntax) = syntax.filter(|syntax| !matches!(syntax.style, "flag" | "keyword" | "bound_ctrl")) else {
        return method(name, about, quote!((self)), set(quote!(1)));
    };
    match (syntax.style, &syntax.entry.rust) {
        ("list", _) => method(name, about, quote!(<const N: usize>(self, bits: [u8; N])), set(quote!(pack(&bits, 1)))),
        ("lanes", _) => method(name, about, quote!((self, lanes: [u8; 8])), set(quote!(pack(&lanes, 3)))),
        ("choice", _) => choices(modifier, &isa.keywords_of(syntax), set),
        ("hint", Some(rust)) if name.text == "th" => {
            let parameter = ident(rust);
            method(name, &format!("{about} {ABOUT_HINTS}"), quote!((self, value: symbol::#parameter)), hint(isa, rust))
        }
        (_, Some(rust)) if name.text == "scope" => {
            let rust = ident(rust);
            method(name, about, quote!((self, value: symbol::#rust)), quote!(hint::with_scope(self, value.number())))
        }
        (_, Some(rust)) => {
            let rust = ident(rust);
            method(name, about, quote!((self, value: symbol::#rust)), set(quote!(value.number() as i64)))
        }
        _ if modifier.entry.signed => method(name, about, quote!((self, value: i32)), set(quote!(value as i64))),
        _ => method(name, about, quote!((self, value: u32)), set(quote!(value as i64))),
    }
}

fn hint_syntaxes<'i, 's>(isa: &'i Isa<'s>) -> impl Iterator<Item = &'i Syntax<'s>> {
    isa.syntaxes.iter().filter(|syntax| syntax.style == "hint")
}

/// Returns a bit mask of the scopes in which a hint's name is valid, or `None` if it is valid in all.
fn scopes(symbol: &Symbol) -> Option<u32> {
    let Detail::Scopes(scopes) = &symbol.detail else { return None };
    Some(scopes.iter().fold(0, |set, scope| set | 1 << scope))
}

/// Emits the body of the `th` method, which passes on the hint's number, its syntax and its valid scopes.
fn hint(isa: &Isa, rust: &str) -> TokenStream {
    let enums = isa.symbol_enums();
    let variants = enums.iter().filter(|it| it.rust.text == rust).flat_map(|it| &it.variants);
    let arms = variants.filter_map(|&(symbol, ref variant)| {
        let has_it =
            |syntax: &&Syntax| isa.symbols_of(syntax.entry.symbols.as_ref()).iter().any(|it| it.key == symbol.key);
        let syntax = camel(isa.syntaxes.iter().find(has_it)?.name);
        let (rust, variant, scopes) = (ident(rust), ident(variant), hex(scopes(symbol).unwrap_or(u32::MAX)));
        Some(quote!(symbol::#rust::#variant => (SyntaxId::#syntax, #scopes),))
    });
    quote! {
        let (syntax, scopes) = match value { #(#arms)* };
        hint::with_hint(self, value.number(), syntax, scopes)
    }
}

/// A method for each keyword of a choice, such as `row_shl(1)` or `mul(2)`.
fn choices(modifier: &ModifierInfo, symbols: &[&Symbol], set: impl Fn(TokenStream) -> TokenStream) -> TokenStream {
    let mut keywords = Vec::<(&str, Vec<_>)>::new();
    for symbol in symbols {
        let (keyword, argument) = symbol.key.split_once(':').unwrap_or((&symbol.key, ""));
        let Some(spelling) = symbol.spellings.first() else { continue };
        let entry = (argument.parse::<u32>().ok(), hex(spelling.number), &symbol.detail);
        match keywords.iter_mut().find(|(known, _)| *known == keyword) {
            Some((_, entries)) => entries.push(entry),
            None => keywords.push((keyword, vec![entry])),
        }
    }
    let methods = keywords.into_iter().map(|(keyword, entries)| {
        let about = format!("Sets [`Modifier::{}`] as `{keyword}` does in assembly.", camel(modifier.name));
        let (parameter, value) = match &entries[0] {
            (_, base, Detail::Lanes(lanes)) => {
                let (count, bits) = (number(*lanes), number(lanes.max(&1).ilog2()));
                (quote!((self, lanes: [u8; #count])), quote!(#base | pack(&lanes, #bits)))
            }
            (_, base, Detail::Argument { min, max, .. }) => {
                let (min, max) = (number(*min), number(*max));
                (quote!((self, by: u32)), quote!(match by { #min..=#max => #base + by as i64, _ => UNFIT }))
            }
            (None, value, _) => (quote!((self)), quote!(#value)),
            _ => {
                let arms = entries.iter().filter_map(|(by, value, _)| by.map(number).map(|by| quote!(#by => #value,)));
                (quote!((self, by: u32)), quote!(match by { #(#arms)* _ => UNFIT }))
            }
        };
        method(keyword, &about, parameter, set(value))
    });
    methods.collect()
}
