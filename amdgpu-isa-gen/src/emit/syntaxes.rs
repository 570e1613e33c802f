//! Emits the syntaxes and their symbols: tables for the runtime, and public enums of the symbols.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    code::{Code, line},
    names::{camel, doc, hex, ident, number, upper},
    targets::{Requirements, generation_set},
};
use crate::{
    load::Word,
    resolve::{Detail, Isa, SymbolEnum},
};

fn table_name(table: Option<&Word>) -> TokenStream {
    let name = table.map(|table| upper(&format!("{table}_symbols")));
    name.map_or(quote!(&[]), |name| quote!(#name))
}

pub fn emit(isa: &Isa, requirements: &mut Requirements) -> Code {
    let (mut tables, mut names) = (Code::default(), Names::default());
    for (name, symbols) in &isa.symbols {
        let mut entries = Vec::new();
        for (id, symbol) in symbols.iter().enumerate() {
            let is_enabled = |generations: &[usize]| generations.iter().any(|&it| isa.generations[it].is_enabled);
            for spelling in symbol.spellings.iter().filter(|spelling| is_enabled(&spelling.generations)) {
                let (text, value, id, printed) =
                    (names.add(&spelling.text), number(spelling.number), number(id), spelling.is_printed);
                let (generations, requires) =
                    (generation_set(isa, &spelling.generations), requirements.id(&spelling.requires));
                let detail = detail(&symbol.detail);
                entries.push(format!("// {}\n", spelling.text.escape_default()) + &line(quote!(Symbol {
                    name: #text, number: #value, id: #id, printed: #printed, generations: #generations, requires: #requires,
                    detail: Detail::#detail,
                })));
            }
        }
        tables = tables.table(&format!("const {}: &[Symbol]", table_name(Some(name))), &entries);
    }

    let syntaxes = isa.syntaxes.iter().map(|syntax| {
        let parts = syntax.parts.iter().map(|part| {
            let (name, symbols) = (names.add(&part.entry.name.text), table_name(part.entry.symbols.as_ref()));
            let fields = part.layouts.iter().map(|pieces| {
                let pieces = pieces
                    .iter()
                    .map(|&(low, width)| [low, width].map(number))
                    .map(|[low, width]| quote!((#low, #width)));
                quote!(Field::joining(&[#(#pieces),*]))
            });
            let [first, default, low, width] =
                [part.entry.first, part.entry.default.unwrap_or(part.entry.first), part.portable.0, part.portable.1]
                    .map(number);
            let requires = requirements.id(&part.requires);
            let mask = |pieces: &Vec<(u8, u8)>| hex(pieces.iter().map(|(low, width)| ((1u32 << width) - 1) << low).fold(0, |all, it| all | it));
            let masks = part.layouts.iter().map(mask);
            quote!(Part {
                name: #name, symbols: #symbols, first: #first, default: #default, requires: #requires,
                fields: [#(#fields),*], masks: [#(#masks),*], portable: Field::joining(&[(#low, #width)]),
            })
        });
        let parts: Vec<_> = parts.collect();
        let (name, style, symbols) =
            (&syntax.name.text, camel(syntax.style), table_name(syntax.entry.symbols.as_ref()));
        let item = upper(&format!("{name}_syntax"));
        quote!(pub(crate) static #item: Syntax = Syntax { name: #name, style: Style::#style, symbols: #symbols, parts: &[#(#parts),*] };)
    });
    let (ids, count) = (isa.syntaxes.iter().map(|syntax| camel(syntax.name)), number(isa.syntaxes.len()));
    let items = isa.syntaxes.iter().map(|syntax| upper(&format!("{}_syntax", syntax.name)));
    let items = quote! {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum SyntaxId { #(#ids),* }
        pub(crate) const SYNTAXES: &[&Syntax; #count] = &[#(&#items),*];
        #(#syntaxes)*
    };
    Code::from(items).then(tables).then(names.emit())
}

/// The names of all symbols and parts, in one string. A program that only encodes does not link it.
#[derive(Default)]
struct Names {
    lines: Vec<String>,
    len: usize,
}

impl Names {
    /// The string is padded because the printer copies this many bytes at once, whatever a name's length.
    const PADDING: usize = 32;

    fn add(&mut self, name: &str) -> TokenStream {
        let (start, len) = (number(self.len), number(name.len()));
        self.lines.push(format!("    {} \\\n", name.escape_default().to_string().replace(' ', "\\x20")));
        self.len += name.len() + 1;
        quote!(Name { start: #start, len: #len })
    }

    fn emit(&self) -> Code {
        let (lines, padding) = (self.lines.concat(), "_".repeat(Self::PADDING));
        Code(format!("pub(crate) static SYMBOL_NAMES: &str = \"\\\n{lines}    {padding}\";\n"))
    }
}

fn detail(detail: &Detail) -> TokenStream {
    let set = |numbers: &[u16]| hex(numbers.iter().fold(0u32, |set, number| set | 1 << number));
    match detail {
        Detail::None => quote!(None),
        Detail::Operation { messages, stream } => {
            let messages = set(messages);
            quote!(Operation { messages: #messages, stream: #stream })
        }
        Detail::Dim { coordinates, gradients, msaa } => {
            let [coordinates, gradients] = [*coordinates, *gradients].map(number);
            quote!(Dim { coordinates: #coordinates, gradients: #gradients, msaa: #msaa })
        }
        Detail::Split { data, numeric } => {
            let [data, numeric] = [*data, *numeric].map(number);
            quote!(Split { data: #data, numeric: #numeric })
        }
        Detail::Scopes(scopes) => {
            let scopes = set(scopes);
            quote!(Scopes(#scopes))
        }
        Detail::Argument { min, max, wide } => {
            let [min, max] = [*min, *max].map(number);
            quote!(Argument { min: #min, max: #max, wide: #wide })
        }
        Detail::Lanes(lanes) => {
            let lanes = number(*lanes);
            quote!(Lanes(#lanes))
        }
        Detail::Swizzle(mode, fields) => {
            let (mode, fields) = (camel(mode), (0..4).map(|index| fields.get(index).copied().unwrap_or_default()));
            let (lows, widths): (Vec<_>, Vec<_>) = fields.map(|(low, width)| (number(low), number(width))).unzip();
            quote!(Swizzle(SwizzleMode::#mode, [#((#lows, #widths)),*]))
        }
    }
}

pub fn enums(isa: &Isa) -> TokenStream {
    let is_of_modifier =
        |rust| isa.modifiers.iter().any(|it| isa.syntax_of(it).is_some_and(|it| it.entry.rust.as_ref() == Some(rust)));
    isa.symbol_enums().iter().map(|it| symbol_enum(it, is_of_modifier(it.rust))).collect()
}

fn symbol_enum(SymbolEnum { rust, tables, variants: symbols }: &SymbolEnum, is_of_modifier: bool) -> TokenStream {
    let variants = symbols.iter().map(|(symbol, variant)| {
        let (about, name) = (doc(&format!("`{}`.", symbol.key)), ident(variant));
        quote!(#about #name)
    });
    let tables = format!("`{}`", tables.join("`, `"));
    let numbers =
        symbols.iter().map(|(symbol, _)| number(symbol.spellings.first().map_or(0, |spelling| spelling.number)));
    let (name, about) = (ident(rust), doc(&format!("The symbolic names in assembly text for values of {tables}.")));
    // `number` is public only for a modifier's symbols, because other symbols' numbers may differ by generation.
    let visibility = match is_of_modifier {
        true => quote!(#[doc = " The symbol's value in [`Instruction::modifier`](crate::Instruction::modifier)."] pub),
        false => quote!(#[allow(dead_code)] pub(crate)),
    };
    quote! {
        #about
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum #name { #(#variants),* }

        impl #name {
            #visibility const fn number(self) -> u16 { [#(#numbers),*][self as usize] }
        }
    }
}
