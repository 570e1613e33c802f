//! Turns the spec's names and numbers into Rust tokens.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// `v_add_f32` gives `VAddF32`. An underscore stays only between digits, as in `Mfma4x4x1_16b`.
pub fn camel_text(name: &str) -> String {
    let mut camel = String::new();
    for word in words(name) {
        if word.starts_with(|it: char| it.is_ascii_digit()) && camel.ends_with(|it: char| it.is_ascii_digit()) {
            camel.push('_');
        }
        camel += &word[..1].to_ascii_uppercase();
        camel += &word[1..].to_ascii_lowercase();
    }
    camel
}

pub fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

pub fn camel(name: &str) -> Ident {
    ident(&camel_text(name))
}

pub fn upper_text(name: &str) -> String {
    words(name).collect::<Vec<_>>().join("_").to_ascii_uppercase()
}

pub fn upper(name: &str) -> Ident {
    ident(&upper_text(name))
}

/// A number with no type suffix.
pub fn number(value: impl TryInto<i64>) -> Literal {
    Literal::i64_unsuffixed(value.try_into().ok().expect("the spec's numbers fit 63 bits"))
}

pub fn hex(value: impl Into<u64>) -> Literal {
    format!("{:#x}", value.into()).parse().expect("a number is a literal")
}

pub fn doc(text: &str) -> TokenStream {
    let lines = text.lines().map(|line| if line.is_empty() { String::new() } else { format!(" {line}") });
    quote!(#(#[doc = #lines])*)
}

/// `A | B`, or `0` for no flags.
pub fn flags(names: impl IntoIterator<Item = impl AsRef<str>>) -> TokenStream {
    let names: Vec<_> = names.into_iter().map(|name| upper(name.as_ref())).collect();
    if names.is_empty() { quote!(0) } else { quote!(#(#names)|*) }
}

pub fn option(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}
