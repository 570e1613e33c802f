//! Turns the spec's names and numbers into Rust tokens.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

use crate::case::{camel_text, upper_text};

pub fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

pub fn camel(name: &str) -> Ident {
    ident(&camel_text(name))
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
