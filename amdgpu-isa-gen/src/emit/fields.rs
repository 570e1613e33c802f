//! Emits a constant for each distinct field, built from the offsets and widths in the raw formats' structs.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{code::Code, names::number, raw::piece_path, table::Pool};
use crate::resolve::{Field, Isa, Run};

pub struct Fields<'i, 's> {
    isa: &'i Isa<'s>,
    pool: Pool<(String, Field)>,
}

impl<'i, 's> Fields<'i, 's> {
    pub fn new(isa: &'i Isa<'s>) -> Self {
        Self { isa, pool: Pool::of_constants() }
    }

    pub fn name(&mut self, field: &Field) -> Ident {
        let isa = self.isa;
        let name = field.runs.first().map_or("no_field".into(), |run| {
            let layout = &isa.layouts[run.origin.0];
            let places = field.runs.iter().map(|run| match (run.width, run.from) {
                (1, 0) => run.at.to_string(),
                (1, from) => format!("{}_as_bit_{from}", run.at),
                (width, 0) => format!("{}_to_{}", run.at, run.at + width - 1),
                (width, from) => format!("{}_to_{}_from_bit_{from}", run.at, run.at + width - 1),
            });
            format!("{}_{}_at_{}", layout.name, layout.fields[run.origin.1].0, places.collect::<Vec<_>>().join("_and_"))
        });
        self.pool.add(&(name.clone(), field.clone()), || {
            let pieces = field.runs.iter().map(|run| piece(isa, run));
            (name, quote!(Field::new(&[#(#pieces),*])))
        })
    }

    pub fn emit(&self) -> Code {
        self.pool.constants("Field")
    }
}

fn piece(isa: &Isa, run: &Run) -> TokenStream {
    let (layout, field, piece) = run.origin;
    let (low, width) = isa.layouts[layout].fields[field].1[piece];
    let mut tokens = piece_path(isa, &isa.layouts[layout], field, piece);
    let (words, skipped) = ((run.at - low) / 32, (run.at - low) % 32);
    if run.width != width {
        let (skipped, width) = (number(skipped), number(run.width));
        tokens.extend(quote!(.bits(#skipped, #width)));
    }
    if words > 0 {
        let words = number(words);
        tokens.extend(quote!(.after_words(#words)));
    }
    if run.from > 0 {
        let from = number(run.from);
        tokens.extend(quote!(.holding_from(#from)));
    }
    tokens
}
