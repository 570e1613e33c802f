//! The raw formats: a `#[bitfield]` struct and an opcode enum for each format of each generation.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::names::{camel, doc, hex, ident, number, upper};
use crate::resolve::{Generation, Isa, Layout};

pub fn emit(isa: &Isa) -> TokenStream {
    let modules = isa.enabled().map(|generation| {
        let (name, about) = (ident(generation.name), doc(&format!("The formats of {}.", generation.title)));
        let opcodes = opcodes(isa, generation);
        let formats = isa.layouts.iter().filter(|layout| layout.generation == generation.index).map(|layout| {
            let first = definition(isa, layout);
            let format = if first.index == layout.index {
                format(layout)
            } else {
                let (module, name) = (ident(isa.generations[first.generation].name), camel(layout.name));
                quote!(pub use super::#module::#name;)
            };
            let opcodes = opcodes.get(&layout.index).map(|opcodes| opcode_enum(layout, opcodes));
            quote!(#format #opcodes)
        });
        quote!(#about pub mod #name { use super::*; #(#formats)* })
    });
    modules.collect()
}

/// Generations that draw a format alike share the first one's struct.
fn definition<'i, 's>(isa: &'i Isa<'s>, layout: &'i Layout<'s>) -> &'i Layout<'s> {
    let is_alike = |it: &&Layout| {
        (it.name, it.size, it.prefix, &it.fields) == (layout.name, layout.size, layout.prefix, &layout.fields)
    };
    isa.layouts.iter().find(is_alike).unwrap_or(layout)
}

/// A field's later pieces are fields of their own in the struct.
fn piece_name(layout: &Layout, field: usize, piece: usize) -> String {
    format!("{}{}", layout.fields[field].0, "_high".repeat(piece))
}

/// The constant through which the rest of the crate sees one piece of a struct's field.
pub fn piece_path(isa: &Isa, layout: &Layout, field: usize, piece: usize) -> TokenStream {
    let module = ident(isa.generations[definition(isa, layout).generation].name);
    let name = upper(&format!("{}_{}", layout.name, piece_name(layout, field, piece)));
    quote!(raw::#module::#name)
}

fn unsigned(bits: u8) -> Ident {
    format_ident!("u{}", bits.next_power_of_two().max(8))
}

fn format(layout: &Layout) -> TokenStream {
    let mut pieces = Vec::new();
    for (field, (_, ranges)) in layout.fields.iter().enumerate() {
        pieces.extend(
            ranges.iter().enumerate().map(|(piece, &(low, width))| (low, width, piece_name(layout, field, piece))),
        );
    }
    pieces.sort();

    let (name, storage_bits) = (camel(layout.name), (layout.size * 8).next_power_of_two());
    let padding = |bits: u8| {
        let (r#type, width) = (unsigned(bits), number(bits));
        (bits > 0).then(|| quote!(#[bits(#width)] __: #r#type,))
    };
    let (mut fields, mut constants, mut next) = (TokenStream::new(), TokenStream::new(), 0);
    for (low, width, field) in &pieces {
        let about = if *width == 1 { format!("Bit {low}.") } else { format!("Bits {}:{low}.", low + width - 1) };
        let default = layout.prefix.filter(|_| field == "encoding").map(hex).map(|prefix| quote!(, default = #prefix));
        let r#type = if *width == 1 && default.is_none() { ident("bool") } else { unsigned(*width) };
        let (gap, about, field_name, bits) = (padding(low - next), doc(&about), ident(field), number(*width));
        fields.extend(quote!(#gap #about #[bits(#bits #default)] pub #field_name: #r#type,));
        next = low + width;

        let [constant, offset, bits] =
            [format!("{}_{field}", layout.name), format!("{field}_offset"), format!("{field}_bits")]
                .map(|it| upper(&it));
        constants.extend(quote!(pub(crate) const #constant: Piece = Piece::new(#name::#offset, #name::#bits);));
    }
    let (storage, tail) = (unsigned(storage_bits), padding(storage_bits - next));
    let about = doc(&format!("The {}-byte {} format.", layout.size, layout.name.to_uppercase()));
    quote! {
        #about
        #[bitfield(#storage)]
        #[derive(PartialEq, Eq, Hash)]
        pub struct #name { #fields #tail }
        #constants
    }
}

/// For each layout, its instructions' names and the number in its opcode field.
fn opcodes<'s>(isa: &Isa<'s>, generation: &Generation) -> BTreeMap<usize, BTreeMap<&'s str, u64>> {
    let mut all = BTreeMap::<_, BTreeMap<_, _>>::new();
    for operation in &isa.operations {
        let Some(variant) = &operation.variants[generation.index] else { continue };
        for shape in &isa.shape_lists[variant.shapes].shapes {
            // A VOPD opcode is among the fixed fields, and a scaled instruction's is in its second format.
            let (field, value) = match (shape.frame.op.runs.first(), shape.frame.fixed.last()) {
                (Some(run), _) => (run, u64::from(variant.op) + u64::from(shape.frame.op_offset)),
                (None, Some((field, value))) if isa.spec.forms[shape.form].dual.is_some() => (&field.runs[0], *value),
                _ => continue,
            };
            all.entry(field.origin.0).or_default().insert(operation.key.text.as_str(), value);
        }
    }
    all
}

fn opcode_enum(layout: &Layout, opcodes: &BTreeMap<&str, u64>) -> TokenStream {
    let name = camel(&format!("{}_op", layout.name));
    let about = doc(&format!("The opcodes of [`{}`], named as in [`Opcode`](crate::Opcode).", camel(layout.name)));
    let width = layout.field("op", 0).map_or(8, |op| op.width());
    let (r#type, variants) = (unsigned(width), opcodes.keys().map(|key| camel(key)).collect::<Vec<_>>());
    let numbers = opcodes.values().map(|&value| hex(value));
    // Chips of one generation may give a number to different instructions, so it is no discriminant.
    quote! {
        #about
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum #name { #(#variants),* }

        impl #name {
            /// The value for the format's opcode field.
            #[inline]
            pub const fn into_bits(self) -> #r#type {
                [#(#numbers),*][self as usize]
            }
        }

        debug_as_bits!(#name);
    }
}
