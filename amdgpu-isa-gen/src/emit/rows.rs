//! Emits the rows of the core, and the layouts, multipliers and moves that they share.

use std::collections::HashMap;

use super::{
    class_bits::lane_text,
    code::{Code, array},
    labels::Labels,
    table::Pool,
    targets::Requirements,
};
use crate::{
    case::{camel_text, upper_text},
    lower::{
        lanes,
        layout::Layout,
        moves::Moves,
        multipliers::{Packer, SourceModifiers, Unpacker},
        rows::{Half, Pairs, Row, RowIndex, Sources},
        selectors::{MAX_TABLES, Operands, Start, Table},
    },
};

pub struct Rows {
    pub code: Code,
    /// The variant of `RowId` for each row.
    pub names: Vec<String>,
}

impl Rows {
    pub fn id(&self, row: Option<RowIndex>) -> String {
        row_id(&self.names, row)
    }
}

fn row_id(names: &[String], row: Option<RowIndex>) -> String {
    format!("RowId::{}", row.map_or("None", |row| &names[row]))
}

pub fn emit(labels: Labels, requirements: &mut Requirements) -> Rows {
    let mut emitter = Emitter {
        labels,
        requirements,
        names: Vec::new(),
        table_names: table_names(labels),
        rejects: Pool::of_constants(),
        declines: Pool::of_constants(),
        packers: Pool::of_ids(Packer::default(), "Packer::NONE"),
        unpackers: Pool::of_ids(Default::default(), "Unpacker::NONE"),
        layouts: Pool::of_ids(String::new(), "Layout::NONE"),
        selectors: Pool::of_ids(Default::default(), "[[0; LANES]; 2]"),
        moves: Pool::of_ids(Moves::default(), "Moves::NONE"),
        sources: Pool::of_ids(Sources::default(), "Sources::NONE"),
        pairings: Pool::of_ids((None, Pairs::default()), "Pairing::NONE"),
    };
    let (mut rows, mut details) = (Pool::of_ids(usize::MAX, "Row::NONE"), vec!["Details::NONE".to_owned()]);
    for (index, (row, origin)) in labels.lowered.rows.all.iter().enumerate() {
        let is_copy = row.half.is_some() && row.pairs != Pairs::default();
        let label = labels.shape(*origin) + if is_copy { "_alone" } else { "" };
        // A row refers to itself and to earlier rows by name, so its name is reserved before its value is built.
        emitter.names.push(rows.add_text(&index, || (label.clone(), String::new())).into());
        rows.set_latest(emitter.row(row, &label));
        let text = emitter.details(row, &label);
        details.push(format!("// {}\n{text}", emitter.names[index]));
    }
    let starts = emitter.table_names.iter().enumerate();
    let parts = [
        Code(
            starts
                .map(|(index, name)| format!("const {name}: u64 = {index} * SELECTORS_PER_TABLE as u64;\n"))
                .collect(),
        ),
        emitter.rejects.constants("[u64; 2]"),
        emitter.declines.constants("u64"),
        emitter.packers.foldable_table("PackerId", "Packer"),
        emitter.unpackers.table("UnpackerId", "Unpacker"),
        emitter.layouts.foldable_table("LayoutId", "Layout"),
        emitter.selectors.table("SelectorsId", "[[u64; LANES]; 2]"),
        emitter.moves.foldable_table("MovesId", "Moves"),
        emitter.sources.foldable_table("SourcesId", "Sources"),
        emitter.pairings.foldable_table("PairingId", "Pairing"),
        rows.foldable_table("RowId", "Row"),
        Code::default().table(&format!("pub(crate) const DETAILS: &[Details; {}]", details.len()), &details),
    ];
    Rows { code: parts.into_iter().fold(Code::default(), Code::then), names: emitter.names }
}

fn operands_name(operands: Operands) -> String {
    match operands {
        Operands::Uncoded => "UNCODED".into(),
        Operands::Agprs => "AGPRS".into(),
        Operands::Dwords(dwords) => format!("DWORDS_{dwords}"),
        Operands::Halves => "HALVES".into(),
        Operands::SplitHalves => "SPLIT_HALVES".into(),
    }
}

fn table_names(labels: Labels) -> Vec<String> {
    let name = |(table, generation): &(Table, usize)| {
        upper_text(&format!(
            "selectors_of_{}_from_{}",
            operands_name(table.operands),
            labels.isa.generations[*generation].name
        ))
    };
    labels.lowered.rows.selector_tables.all.iter().map(name).collect()
}

/// Emits the decoder's tables from selector to operand. The runtime fills in the entries, because it knows how an
/// operand is stored.
pub fn selector_tables(labels: Labels) -> Code {
    let tables = &labels.lowered.rows.selector_tables.all;
    let (mut text, mut numbered) = (String::new(), HashMap::new());
    let rows = tables.iter().zip(table_names(labels)).map(|((table, _), name)| {
        let base = operands_name(table.operands);
        numbered.entry(table.operands).or_insert_with(|| {
            let value = match table.operands {
                Operands::Uncoded => "uncoded()".into(),
                Operands::Agprs => "numbered(RegisterFile::Agpr, 1, Halves::None)".into(),
                Operands::Dwords(dwords) => format!("numbered(RegisterFile::Vgpr, {dwords}, Halves::None)"),
                Operands::Halves => "numbered(RegisterFile::Vgpr, 1, Halves::Low)".into(),
                Operands::SplitHalves => "numbered(RegisterFile::Vgpr, 1, Halves::Split)".into(),
            };
            text += &format!("const {base}: Table = {value};\n");
        });
        let named = table.named.iter().map(|(name, code)| format!("({code}, NamedRegister::{})", camel_text(name)));
        format!("// {name}\nwith_named({base}, &[{}])", named.collect::<Vec<_>>().join(", "))
    });
    let rows: Vec<_> = rows.chain(std::iter::repeat("UNCODED".into())).take(MAX_TABLES).collect();
    Code(text).then(Code(format!("pub(super) static TABLES: [Table; {}] = {};\n", rows.len(), array(&rows))))
}

struct Emitter<'e, 'l, 'i, 's> {
    labels: Labels<'l, 'i, 's>,
    requirements: &'e mut Requirements,
    /// The names of the rows emitted so far.
    names: Vec<String>,
    table_names: Vec<String>,
    rejects: Pool<(&'i str, [[lanes::Lane; lanes::COUNT]; 2])>,
    declines: Pool<String>,
    packers: Pool<Packer>,
    /// Keyed by the unpacker and the layout's `filler` bits.
    unpackers: Pool<(Unpacker<'i>, u64)>,
    layouts: Pool<String>,
    selectors: Pool<[[Start; lanes::COUNT]; 2]>,
    moves: Pool<Moves>,
    sources: Pool<Sources>,
    pairings: Pool<(Option<Half>, Pairs)>,
}

impl<'i> Emitter<'_, '_, 'i, '_> {
    fn row(&mut self, row: &Row<'i>, label: &str) -> String {
        let declines = self.declines(row);
        let declines = self.declines.add_text(&declines, || (format!("declined_by_{label}"), declines.clone()));
        let rejects = self.rejects.add_text(&(row.form, row.takes), || (format!("rejected_by_{label}"), rejects(row)));
        let (own, next) = (&self.names[self.names.len() - 1], row_id(&self.names, row.next));
        let [plain, filled] = [("", 0), ("_filled", row.layout.filler)].map(|(suffix, filler)| {
            let it = Packer { bits: row.packer.bits | filler, ..row.packer };
            self.packers.add_text(&it, || (format!("{label}{suffix}"), packer(&it))).to_owned()
        });
        format!(
            "Row {{\n    rejects: {rejects}, declines: {declines},\n    \
             own_and_next: [RowId::{own}, {next}], packers: [PackerId::{plain}, PackerId::{filled}],\n}}"
        )
    }

    fn details(&mut self, row: &Row<'i>, label: &str) -> String {
        let it = (row.unpacker, row.layout.filler);
        let unpacker = self.unpackers.add_text(&it, || (label.into(), unpacker(&it.0, it.1)));
        let layout = layout(&row.layout);
        let layout = self.layouts.add_text(&layout, || (label.into(), layout.clone()));
        let selectors = self.selectors.add_text(&row.selectors, || (label.into(), selectors(row, &self.table_names)));
        let moves = self.moves.add_text(&row.moves, || (label.into(), moves(&row.moves)));
        let sources = self.sources.add_text(&row.sources, || (label.into(), sources(row.sources)));
        let pairing = self.pairings.add_text(&(row.half, row.pairs), || (label.into(), pairing(row, &self.names)));
        let requires = self.requirements.name(row.requires);
        format!(
            "Details {{\n    unpacker: UnpackerId::{unpacker}, selectors: SelectorsId::{selectors},\n    \
             layout: LayoutId::{layout}, moves: MovesId::{moves}, sources: SourcesId::{sources},\n    \
             pairing: PairingId::{pairing}, requires: RequirementId::{requires},\n}}"
        )
    }

    fn declines(&self, row: &Row) -> String {
        let mut flags = vec![format!("all_but_source_modifiers({:#b})", row.packer.source_modifiers.flags)];
        flags.extend(row.declines_literal.then(|| "flag::LITERAL".into()));
        flags.extend(row.most_scalars().map(|most| format!("more_scalars_than({most})")));
        if row.is_for_core {
            let requirement = self.labels.lowered.requirement_bits.flags.get(row.requires);
            flags.extend(requirement.map(|(flag, _)| format!("flag::REQUIREMENT << {flag}")));
        } else {
            flags.push("flag::ALWAYS".into());
        }
        flags.join(" | ")
    }
}

fn rejects(row: &Row) -> String {
    let [wave32, wave64] = row.takes.map(|takes| {
        let count = takes.iter().take_while(|lane| **lane != lanes::ANYTHING).count();
        let operands: Vec<_> = takes[..count].iter().map(|lane| lane_text(*lane, "")).collect();
        format!("all_but(Form::{}, &{})", camel_text(row.form), array(&operands))
    });
    if wave32 == wave64 { format!("[{wave32}; 2]") } else { array(&[wave32, wave64]) }
}

/// Formats the multiplier `1 << shift`, or `0` for an absent field.
fn scale((mask, shift): (u64, u8)) -> String {
    if mask == 0 { "0".into() } else { format!("1 << {shift}") }
}

fn all_or_none(is_all: bool) -> &'static str {
    if is_all { "!0" } else { "0" }
}

fn packer(it: &Packer) -> String {
    let Packer { words, bits, codes, number, range: (min, max), .. } = *it;
    let SourceModifiers { scatter, bits: modifier_bits, .. } = it.source_modifiers;
    format!(
        "Packer {{\n    words: {words}, bits: {bits:#x}, op_scale: {}, literal_scale: {},\n    \
         code_masks: [{}], code_scales: [{}],\n    \
         tail_slot: Lane::{}, tail_mask: {}, number_mask: {:#x}, number_scale: {}, min: {min}, span: {:#x},\n    \
         source_modifier_scale: {scatter:#x}, source_modifier_mask: {modifier_bits:#x},\n}}",
        it.op_at.map_or("0".into(), |at| scale((1, at))),
        scale(((words == 1).into(), 32)),
        codes.map(|(mask, _)| format!("{mask:#x}")).join(", "),
        codes.map(scale).join(", "),
        ["First", "Second", "Third", "Fourth", "Fifth"][it.tail_slot],
        all_or_none(!it.is_tail_in_third_word),
        number.0,
        scale(number),
        max - min,
    )
}

fn unpacker(it: &Unpacker, filler: u64) -> String {
    let Unpacker { words, bits, settled, codes, number, .. } = *it;
    let SourceModifiers { gather, bits: modifier_bits, .. } = it.source_modifiers;
    let form = camel_text(it.form);
    format!(
        "Unpacker {{\n    words: {words}, form: Form::{form}, form_lane: form_lane(Some(Form::{form})), bits: [{bits:#x}, {:#x}], settled: {:#x}, settled_third: {:#x},\n    \
         code_masks: in_place([{}]), code_scales: [{}], third_word_mask: {},\n    \
         number_byte: {}, number_mask: {:#x}, sign: {:#x}, immediate_mask: {}, dialect_mask: {},\n    \
         source_modifier_mask: {modifier_bits:#x}, source_modifier_scale: {gather:#x},\n}}",
        bits | filler,
        settled as u64,
        (settled >> 64) as u32,
        codes.map(|(mask, _)| format!("{mask:#x}")).join(", "),
        codes.map(scale).join(", "),
        if it.has_third_word_operand { "!0 << THIRD_WORD_AT" } else { "0" },
        number.at / 8,
        number.ones(),
        if it.is_signed { number.ones() / 2 + 1 } else { 0 },
        all_or_none(it.is_immediate),
        all_or_none(it.is_packed),
    )
}

fn layout(layout: &Layout) -> String {
    let Layout { fixed, number, .. } = layout;
    let halves = layout.halves.map(|half| half.map_or("Bit::NONE".into(), |at| format!("Bit({at})"))).join(", ");
    format!(
        "Layout {{\n    fixed: {fixed:#x}, first_word: {}, halves: [{halves}],\n    \
         stored_number: {:#x}, number_scale: {}, packing: {},\n}}",
        layout.first_word(),
        number.stored,
        number.field.from,
        number.packing.map_or("None".into(), |syntax| format!("Some(SyntaxId::{})", camel_text(syntax))),
    )
}

fn selectors(row: &Row, tables: &[String]) -> String {
    let start =
        |Start { table, code }| if code == 0 { tables[table].clone() } else { format!("{} + {code}", tables[table]) };
    let [wave32, wave64] = row.selectors.map(|starts| format!("in_place({})", array(&starts.map(start))));
    if wave32 == wave64 { format!("[{wave32}; 2]") } else { array(&[wave32, wave64]) }
}

fn moves(moves: &Moves) -> String {
    let Moves { allowed, required, movable, moves } = moves;
    let moves: Vec<_> = moves.iter().map(|it| format!("moving({:#b}, {}, {})", it.mask, it.from, it.at)).collect();
    format!(
        "Moves {{ allowed: {allowed:#x}, required: {required:#x}, movable: {movable:#x}, moves: &{} }}",
        array(&moves)
    )
}

fn sources(sources: Sources) -> String {
    let Sources { limit, implicit, on_bus, implied, wide, long_literals } = sources;
    format!(
        "Sources {{ limit: {}, implicit: {implicit}, on_bus: {on_bus:#b}, implied: {implied:#b}, wide: {wide:#b}, \
         long_literals: {long_literals:#b} }}",
        limit.unwrap_or(u8::MAX)
    )
}

fn pairing(row: &Row, names: &[String]) -> String {
    let half = row.half.map_or("None".into(), |half| {
        let Half { ports, is_wide, shares_sources, has_free_banks } = half;
        format!(
            "Some(PairHalf {{ ports: {ports:?}, is_wide: {is_wide}, shares_sources: {shares_sources}, \
             has_free_banks: {has_free_banks} }})"
        )
    });
    let rows = row.pairs.rows.map(|halves| format!("[{}]", halves.map(|row| row_id(names, row)).join(", ")));
    format!("Pairing {{\n    half: {half},\n    rows: [{}], preferred: {:?},\n}}", rows.join(", "), row.pairs.preferred)
}
