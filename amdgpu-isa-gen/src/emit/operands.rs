//! Named registers, inline constants, and the constructors of symbolic operands.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    names::{camel, doc, hex, ident, number, option, upper},
    targets::{Requirements, listed_enum},
};
use crate::resolve::{Isa, Syntax};

pub fn registers(isa: &Isa, requirements: &mut Requirements) -> TokenStream {
    let variants: Vec<_> = isa.registers.iter().map(|it| (camel(it.name), it.entry.doc.text.clone())).collect();
    let listed = listed_enum("NamedRegister", "A register that has a name instead of a number.", &variants);
    let infos = isa.registers.iter().map(|register| {
        let (class, dwords, requires) =
            (upper(register.class), number(register.dwords), requirements.id(&register.requires));
        let codes = register.codes.iter().map(|code| option(code.map(number)));
        quote!(RegisterInfo {
            class: #class, dwords: #dwords, requires: #requires, codes: [#(#codes),*],
        })
    });
    let infos: Vec<_> = infos.collect();
    let names = isa.registers.iter().map(|register| {
        let (name, aliases) = (&register.name.text, register.entry.aliases.iter().map(|it| &it.text));
        quote!((#name, &[#(#aliases),*]))
    });
    let floats = isa.floats.iter().map(|(text, requires)| {
        let (float, requires) = (&isa.spec.floats[*text], requirements.id(requires));
        let (code, f16, bf16, f32) = (number(float.code), hex(float.f16), hex(float.bf16), hex(float.f32));
        let f64 = hex(text.parse::<f64>().unwrap_or_default().to_bits());
        let (text, short) = (&text.text, float.short.as_deref().unwrap_or(text));
        quote!(InlineFloat {
            text: #text, short: #short, code: #code, f16: #f16, bf16: #bf16, f32: #f32, f64: #f64, requires: #requires,
        })
    });
    let selectors = isa.spec.selectors.iter().map(|(name, code)| {
        let (name, code) = (upper(name), number(*code));
        quote!(pub(crate) const #name: u16 = #code;)
    });
    quote! {
        #listed
        pub(crate) const REGISTERS: &[RegisterInfo] = &[#(#infos),*];
        /// The name and the aliases of each register.
        pub(crate) static REGISTER_NAMES: &[(&str, &[&str])] = &[#(#names),*];
        pub(crate) const INLINE_FLOATS: &[InlineFloat] = &[#(#floats),*];
        pub(crate) mod selector { #(#selectors)* }
    }
}

pub fn constructors(isa: &Isa) -> TokenStream {
    let named = isa.registers.iter().map(|register| {
        let (name, variant, about) = (upper(register.name), camel(register.name), doc(&register.entry.doc));
        quote!(#about pub const #name: Operand<kind::Scalar> = named(NamedRegister::#variant);)
    });
    let symbolic = isa.syntaxes.iter().filter(|syntax| isa.is_for_operands(syntax)).filter_map(|syntax| {
        let (name, rust) = (ident(syntax.name), ident(syntax.entry.rust.as_ref()?));
        Some(if syntax.parts.is_empty() {
            let about = doc(&format!("Returns the immediate operand for a [`symbol::{rust}`]."));
            quote! {
                #about
                #[inline]
                pub const fn #name(value: symbol::#rust) -> Operand<kind::Constant> { int(value.number() as i64) }
            }
        } else {
            packed(syntax)
        })
    });
    quote!(#(#named)* #(#symbolic)*)
}

/// Emits the kind of a packed immediate such as `hwreg`, its constructor, and a setter for each of its parts.
fn packed(syntax: &Syntax) -> TokenStream {
    let (name, id) = (ident(syntax.name), camel(syntax.name));
    let (kind, about) = (ident(syntax.entry.rust.as_deref().unwrap_or_default()), doc(&syntax.entry.doc));
    let mut setters = syntax.parts.iter().enumerate().map(|(index, part)| {
        let name = syntax.method(part);
        let (about, name, index) = (doc(&format!("Sets `{}`.", part.entry.name)), ident(name), number(index));
        match part.entry.rust.as_deref().map(ident) {
            Some(rust) => (about, name, quote!(value: symbol::#rust), quote!(SyntaxId::#id, #index, value as u32 + 1)),
            None => (about, name, quote!(value: u32), quote!(SyntaxId::#id, #index, value)),
        }
    });
    // The register of `hwreg` and the message of `sendmsg` are required, so the constructor takes them.
    let first = matches!(syntax.style, "hwreg" | "sendmsg").then(|| setters.next()).flatten();
    let blank = quote!(parts::all_default(SyntaxId::#id));
    let (parameter, value) = match first {
        Some((_, _, parameter, set)) => (parameter, quote!(parts::with_part(#blank, #set))),
        None => (TokenStream::new(), blank),
    };
    let methods = setters.map(|(about, name, parameter, set)| {
        quote!(#about #[inline] #[must_use] pub const fn #name(self, #parameter) -> Self { parts::with_part(self, #set) })
    });
    let kind_about = doc(&format!("The kind of operand that [`{name}`] returns."));
    quote! {
        #kind_about
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum #kind {}
        constant_kind!(#kind);

        #about
        /// The parts are packed into the target's layout when the instruction is encoded.
        #[inline]
        pub const fn #name(#parameter) -> Operand<#kind> { #value }

        impl Operand<#kind> { #(#methods)* }
    }
}

/// Emits the parameters of the built-in rules, such as bank counts and allowed `dmask` values.
pub fn rule_numbers(isa: &Isa, requirements: &mut Requirements) -> TokenStream {
    let numbers = &isa.rule_numbers;
    let [sources, wide_sources, gather, atomic, freely_scaled] = [
        numbers.source_banks,
        numbers.wide_source_banks,
        numbers.gather_dmasks,
        numbers.atomic_dmasks,
        numbers.freely_scaled,
    ]
    .map(|list| list.iter().map(|it| number(*it)).collect::<Vec<_>>());
    let results = number(numbers.result_banks);
    let filler = option(numbers.filler.as_ref().map(|requirement| requirements.id(requirement)));
    quote! {
        pub(crate) const FILLER_REQUIREMENT: Option<RequirementId> = #filler;
        pub(crate) const RESULT_BANKS: u8 = #results;
        pub(crate) const SOURCE_BANKS: [u8; 3] = [#(#sources),*];
        pub(crate) const WIDE_SOURCE_BANKS: [u8; 3] = [#(#wide_sources),*];
        pub(crate) const GATHER_DMASKS: &[u8] = &[#(#gather),*];
        pub(crate) const ATOMIC_DMASKS: &[u8] = &[#(#atomic),*];
        pub(crate) const FREELY_SCALED_FORMATS: &[u8] = &[#(#freely_scaled),*];
    }
}
