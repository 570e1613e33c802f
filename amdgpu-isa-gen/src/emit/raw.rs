//! The raw formats: a `#[bitfield]` struct and an opcode enum for each format of each generation.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{
    code::{Code, block, filled},
    names::{camel, doc, hex, ident, number, upper},
};
use crate::{
    lower::encodings::definition,
    order::sort_by_key,
    resolve::{Generation, Isa, Layout},
};

pub fn emit(isa: &Isa) -> Code {
    let mut file = Code::default();
    for generation in isa.enabled() {
        let (opcodes, mut module) = (
            opcodes(isa, generation),
            Code::from(quote!(
                use super::*;
            )),
        );
        for layout in isa.layouts.iter().filter(|layout| layout.generation == generation.index) {
            let first = definition(isa, layout);
            module = module.then(if first.index == layout.index {
                format(layout)
            } else {
                Code(format!("pub use super::{}::{};\n", isa.generations[first.generation].name, camel(layout.name)))
            });
            if !opcodes[layout.index].is_empty() {
                module = module.then(opcode_enum(layout, &opcodes[layout.index]));
            }
        }
        let (name, title, body) = (generation.name, generation.title, module.indented());
        file = file.then(Code(format!("/// The formats of {title}.\npub mod {name} {{\n{body}}}\n")));
    }
    file
}

/// Returns the path of the constant that gives the offset and width of one piece of a format's field.
pub fn piece_path(isa: &Isa, layout: &Layout, field: usize, piece: usize) -> TokenStream {
    let module = ident(isa.generations[definition(isa, layout).generation].name);
    let name = upper(&format!("{}_{}", layout.name, layout.piece_name(field, piece)));
    quote!(raw::#module::#name)
}

fn unsigned(bits: u8) -> Ident {
    format_ident!("u{}", bits.next_power_of_two().max(8))
}

fn format(layout: &Layout) -> Code {
    let mut pieces = Vec::new();
    for (field, (_, ranges)) in layout.fields.iter().enumerate() {
        pieces.extend(
            ranges.iter().enumerate().map(|(piece, &(low, width))| (low, width, layout.piece_name(field, piece))),
        );
    }
    sort_by_key(&mut pieces, |(low, ..)| *low);

    let (name, storage_bits) = (camel(layout.name), (layout.size * 8).next_power_of_two());
    let padding = |bits: u8| {
        let (r#type, width) = (unsigned(bits), number(bits));
        (bits > 0).then(|| quote!(#[bits(#width)] __: #r#type,))
    };
    let (mut fields, mut constants, mut next) = (TokenStream::new(), String::new(), 0);
    for (low, width, field) in &pieces {
        let about = if *width == 1 { format!("Bit {low}.") } else { format!("Bits {}:{low}.", low + width - 1) };
        let default = layout.prefix.filter(|_| field == "encoding").map(hex).map(|prefix| quote!(, default = #prefix));
        let r#type = if *width == 1 && default.is_none() { ident("bool") } else { unsigned(*width) };
        let (gap, about, field_name, bits) = (padding(low - next), doc(&about), ident(field), number(*width));
        // `#[bitfield]` copies these attributes to the accessors. With `#[inline]`, only those in use are compiled.
        fields.extend(quote!(#gap #about #[inline] #[bits(#bits #default)] pub #field_name: #r#type,));
        next = low + width;

        let [constant, offset, bits] =
            [format!("{}_{field}", layout.name), format!("{field}_offset"), format!("{field}_bits")]
                .map(|it| upper(&it));
        constants += &format!("pub(crate) const {constant}: Piece = Piece::new({name}::{offset}, {name}::{bits});\n");
    }
    let (storage, tail) = (unsigned(storage_bits), padding(storage_bits - next));
    let about = doc(&format!("The {}-byte {} format.", layout.size, layout.name.to_uppercase()));
    let field_names = pieces.iter().map(|(.., field)| ident(field));
    let item = quote! {
        #about
        #[bitfield(#storage, debug = false)]
        #[derive(PartialEq, Eq, Hash)]
        pub struct #name { #fields #tail }

        debug_as_fields!(#name: #(#field_names)*);
    };
    Code::from(item).then(Code(constants))
}

/// Returns, for each layout, the `Opcode` variant and the opcode field's value of each of its instructions.
fn opcodes<'i>(isa: &'i Isa, generation: &Generation) -> Vec<Vec<(&'i str, u64)>> {
    let mut all: Vec<Vec<(&str, u64)>> = vec![Vec::new(); isa.layouts.len()];
    for operation in &isa.operations {
        let Some(variant) = &operation.variants[generation.index] else { continue };
        for shape in &isa.shape_lists[variant.shapes].shapes {
            // A VOPD opcode is a fixed field, and a scaled matrix instruction has its opcode in its second format.
            let (field, value) = match (shape.frame.op.runs.first(), shape.frame.fixed.last()) {
                (Some(run), _) => (run, u64::from(variant.op) + u64::from(shape.frame.op_offset)),
                (None, Some((field, value))) if isa.spec.forms[shape.form].dual.is_some() && !field.runs.is_empty() => {
                    (&field.runs[0], *value)
                }
                _ => continue,
            };
            match all[field.origin.0].last_mut() {
                Some(last) if last.0 == operation.opcode => last.1 = value,
                _ => all[field.origin.0].push((&operation.opcode, value)),
            }
        }
    }
    all
}

fn opcode_enum(layout: &Layout, opcodes: &[(&str, u64)]) -> Code {
    let (name, format) = (camel(&format!("{}_op", layout.name)), camel(layout.name));
    let widest = opcodes.iter().map(|(_, value)| (u64::BITS - value.leading_zeros()) as u8).max().unwrap_or(0);
    let r#type = unsigned(layout.field("op", 0).map_or(0, |op| op.width()).max(widest));
    let variants: Vec<_> = opcodes.iter().map(|(variant, value)| format!("/** {value:#x} */ {variant}")).collect();
    let numbers: Vec<_> = opcodes.iter().map(|(_, value)| format!("{value:#x}")).collect();
    let table = upper(&format!("numbers_of_{}", layout.name));
    let heading = format!(
        "/// The opcodes of [`{format}`], named as in [`Opcode`](crate::Opcode).\n\
         #[derive(Clone, Copy, PartialEq, Eq, Hash)]\n#[non_exhaustive]"
    );
    // The numbers cannot be discriminants, because chips of one generation may use one for different instructions.
    Code(format!("{heading}\npub enum {name} {}\n", block('{', &filled(&variants, 2), '}')))
        .table(&format!("const {table}: &[{type}]"), &filled(&numbers, 2))
        .items(quote! {
            impl #name {
                /// The value for the format's opcode field.
                #[inline]
                pub const fn into_bits(self) -> #r#type {
                    #table[self as usize]
                }
            }

            debug_as_bits!(#name);
        })
}
