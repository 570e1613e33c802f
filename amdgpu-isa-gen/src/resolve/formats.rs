//! The bit layouts of each generation.

use super::{Context, Field, Generation, Run, field::MAX_RUNS};
use crate::{
    load::{Word, schema},
    order::sort_by_key,
};

/// The decoder tells formats apart by at most this many leading bits.
const MAX_PREFIX_BITS: u8 = 9;

/// A format on one generation.
pub struct Layout<'s> {
    pub name: &'s Word,
    pub generation: usize,
    /// The index in `Isa::layouts`.
    pub index: usize,
    pub size: u8,
    /// Each field's pieces, as the lowest bit and the width.
    pub fields: Vec<(&'s Word, Vec<(u8, u8)>)>,
    /// The value of the `encoding` field, or `None` if the format only extends another.
    pub prefix: Option<u16>,
    /// The fields that distinguish the format's instructions, joined into one.
    pub key: Field,
    pub ignored: &'s [Word],
}

impl Layout<'_> {
    /// Returns the name of a field's piece in the `raw` struct, where each piece is a separate field.
    pub fn piece_name(&self, field: usize, piece: usize) -> String {
        format!("{}{}", self.fields[field].0, "_high".repeat(piece))
    }

    /// Returns the named field, given that the format starts at bit `base` of the instruction.
    pub fn field(&self, name: &str, base: u8) -> Option<Field> {
        let position = self.fields.iter().position(|(field, _)| field.text == name)?;
        let pieces = self.fields[position].1.iter().enumerate().map(|(piece, &(low, width))| Field {
            runs: vec![Run { from: 0, at: base + low, width, origin: (self.index, position, piece) }],
        });
        pieces.reduce(Field::join)
    }
}

pub(super) fn layouts<'s>(cx: Context<'s>, generations: &[Generation]) -> Vec<Layout<'s>> {
    let mut layouts = Vec::new();
    for generation in generations.iter().filter(|generation| generation.is_enabled) {
        for (name, format) in &cx.spec.formats {
            layouts.extend(layout(cx, name, format, generation, layouts.len()));
        }
    }
    layouts
}

fn layout<'s>(
    cx: Context<'s>,
    name: &'s Word,
    format: &'s schema::Format,
    generation: &Generation,
    index: usize,
) -> Option<Layout<'s>> {
    let on = &generation.lineage;
    let size = *format.size.at(on)?;
    if !matches!(size, 4 | 8 | 12 | 16) {
        cx.report.error(format.size.span, "a format has 4, 8, 12 or 16 bytes");
        return None;
    }
    let mut fields = Vec::new();
    for (field, pieces) in &format.fields {
        let Some(pieces) = pieces.at(on) else { continue };
        let pieces = cx.bit_ranges(pieces.iter().cloned(), size * 8)?;
        if !(1..=32).contains(&pieces.iter().map(|&(_, width)| u32::from(width)).sum::<u32>()) {
            return cx.fail(field, "a field has from 1 to 32 bits");
        }
        if pieces.len() > MAX_RUNS {
            return cx.fail(field, format!("a field may have at most {MAX_RUNS} pieces"));
        }
        fields.push((field, pieces));
    }
    sort_by_key(&mut fields, |(_, pieces)| pieces[0]);
    let mut layout = Layout {
        name,
        generation: generation.index,
        index,
        size,
        fields,
        prefix: format.r#match.at(on).copied(),
        key: Field::default(),
        ignored: format.ignored.words(on),
    };
    check_overlaps(cx, &layout, generation)?;
    for field in layout.ignored.iter().chain(format.key.words(on)) {
        cx.find(&format.fields, "field", field)?;
    }
    if let Some(prefix) = layout.prefix {
        let encoding = cx.need(layout.field("encoding", 0), name, "fields.encoding")?;
        let (width, is_leading) = (encoding.width(), encoding.mask()[0].leading_ones() == encoding.width().into());
        if !is_leading || width > MAX_PREFIX_BITS || encoding.runs.len() > 1 || prefix >> width != 0 {
            let rule = format!("`encoding` must be at most the top {MAX_PREFIX_BITS} bits of the first word");
            return cx.fail(name, format!("{rule}, and hold `match`"));
        }
        let key = format.key.at(on).map_or(vec!["op"], |key| key.iter().map(|field| &**field).collect());
        let fields: Vec<_> = key.iter().filter_map(|field| layout.field(field, 0)).collect();
        let (bits, pieces) =
            fields.iter().fold((0, 0), |sum, it| (sum.0 + usize::from(it.width()), sum.1 + it.runs.len()));
        if bits > 12 || pieces > MAX_RUNS {
            return cx
                .fail(name, format!("the fields that tell instructions apart may have 12 bits in {MAX_RUNS} pieces"));
        }
        layout.key = fields.into_iter().fold(Field::default(), Field::join);
    }
    Some(layout)
}

fn check_overlaps(cx: Context, layout: &Layout, generation: &Generation) -> Option<()> {
    let mut owners: [Option<&Word>; 128] = [None; 128];
    for (field, pieces) in &layout.fields {
        for bit in pieces.iter().flat_map(|&(low, width)| low..low + width) {
            if let Some(other) = owners[usize::from(bit)].replace(field) {
                let message = format!("`{field}` overlaps `{other}` on {}", generation.name);
                let label = if other == *field {
                    format!("it has bit {bit} twice")
                } else {
                    format!("this also has bit {bit}")
                };
                cx.report.conflict(field.span, message, other.span, label);
                return None;
            }
        }
    }
    Some(())
}
