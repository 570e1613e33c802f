//! The rows of the fast core, and the layouts, multipliers and moves that they share.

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
        layout::{CodeField, Layout},
        moves::Moves,
        multipliers::{Multipliers, SourceModifiers, TAIL_SHIFT},
        rows::{Half, Pairs, Row, RowIndex, Sources},
        selectors::{Operands, Start, Table},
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
    let all = &labels.lowered.rows.all;
    let mut rows = Pool::of_ids(usize::MAX, "Row::NONE");
    let mut emitter = Emitter {
        labels,
        requirements,
        names: Vec::new(),
        table_names: table_names(labels),
        rejects: Pool::of_constants(),
        declines: Pool::of_constants(),
        multipliers: Pool::of_ids(None, "Multipliers::NONE"),
        layouts: Pool::of_ids(None, "Layout::NONE"),
        selectors: Pool::of_ids(Default::default(), "[[0; LANES]; 2]"),
        moves: Pool::of_ids(Moves::default(), "Moves::NONE"),
        sources: Pool::of_ids(Sources::default(), "Sources::NONE"),
        pairings: Pool::of_ids((None, Pairs::default()), "Pairing::NONE"),
    };
    // A row names itself and earlier rows.
    for (index, (row, origin)) in all.iter().enumerate() {
        let is_copy = row.half.is_some() && row.pairs != Pairs::default();
        let label = labels.shape(*origin) + if is_copy { "_alone" } else { "" };
        emitter.names.push(rows.add_text(&index, || (label.clone(), String::new())).into());
        rows.set_latest(emitter.row(row, &label));
    }
    let parts = [
        emitter.rejects.constants("[u64; 2]"),
        emitter.declines.constants("u64"),
        emitter.multipliers.table("MultipliersId", "Multipliers"),
        emitter.layouts.foldable_table("LayoutId", "Layout"),
        emitter.selectors.table("SelectorsId", "[[u16; LANES]; 2]"),
        emitter.moves.foldable_table("MovesId", "Moves"),
        emitter.sources.foldable_table("SourcesId", "Sources"),
        emitter.pairings.foldable_table("PairingId", "Pairing"),
        rows.foldable_table("RowId", "Row"),
    ];
    let starts = emitter.table_names.iter().enumerate();
    let starts = starts.map(|(index, name)| format!("const {name}: u16 = {index} * SELECTORS_PER_TABLE as u16;\n"));
    Rows { code: parts.into_iter().fold(Code(starts.collect()), Code::then), names: emitter.names }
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

/// The decoder's tables, from a code to an operand. The runtime fills them in, since it knows how an operand is stored.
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
    let rows: Vec<_> = rows.collect();
    Code(text).then(Code(format!("pub(super) static TABLES: [Table; {}] = {};\n", rows.len(), array(&rows))))
}

struct Emitter<'e, 'l, 'i, 's> {
    labels: Labels<'l, 'i, 's>,
    requirements: &'e mut Requirements,
    /// Of the rows so far.
    names: Vec<String>,
    table_names: Vec<String>,
    rejects: Pool<(&'i str, [[lanes::Lane; lanes::COUNT]; 2])>,
    declines: Pool<String>,
    multipliers: Pool<Option<Multipliers>>,
    layouts: Pool<Option<(Layout<'i>, SourceModifiers)>>,
    selectors: Pool<[[Start; lanes::COUNT]; 2]>,
    moves: Pool<Moves>,
    sources: Pool<Sources>,
    pairings: Pool<(Option<Half>, Pairs)>,
}

impl<'i> Emitter<'_, '_, 'i, '_> {
    fn row(&mut self, row: &Row<'i>, label: &str) -> String {
        let (declines, form) = (self.declines(row), camel_text(row.form));
        let declines = self.declines.add_text(&declines, || (format!("declined_by_{label}"), declines.clone()));
        let rejects = self.rejects.add_text(&(row.form, row.takes), || (format!("rejected_by_{label}"), rejects(row)));
        let (own, next) = (&self.names[self.names.len() - 1], row_id(&self.names, row.next));
        let multipliers =
            self.multipliers.add_text(&row.multipliers, || (label.into(), multipliers(row.multipliers.as_ref())));
        let key = Some((row.layout.clone(), row.source_modifiers));
        let layout = self.layouts.add_text(&key, || (label.into(), layout(&row.layout, row.source_modifiers)));
        let selectors = self.selectors.add_text(&row.selectors, || (label.into(), selectors(row, &self.table_names)));
        let moves = self.moves.add_text(&row.moves, || (label.into(), moves(&row.moves)));
        let sources = self.sources.add_text(&row.sources, || (label.into(), sources(row.sources)));
        let pairing = self.pairings.add_text(&(row.half, row.pairs), || (label.into(), pairing(row, &self.names)));
        let requires = self.requirements.name(row.requires);
        format!(
            "Row {{\n    rejects: {rejects}, declines: {declines},\n    \
             own_and_next: [RowId::{own}, {next}], form: Form::{form}, requires: RequirementId::{requires},\n    \
             multipliers: MultipliersId::{multipliers}, layout: LayoutId::{layout}, selectors: SelectorsId::{selectors},\n    \
             moves: MovesId::{moves}, sources: SourcesId::{sources}, pairing: PairingId::{pairing},\n}}"
        )
    }

    fn declines(&self, row: &Row) -> String {
        let mut flags = vec![format!("all_but_source_modifiers({:#b})", row.source_modifiers.flags)];
        flags.extend(row.declines_literal.then(|| "flag::LITERAL".into()));
        if row.multipliers.is_none() {
            flags.push("flag::ALWAYS".into());
        } else {
            flags.extend(row.most_scalars().map(|most| format!("more_scalars_than({most})")));
            let requirement = self.labels.lowered.requirement_bits.flags.get(row.requires);
            flags.extend(requirement.map(|(flag, _)| format!("flag::REQUIREMENT << {flag}")));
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

fn multipliers(multipliers: Option<&Multipliers>) -> String {
    let Some(it) = multipliers else { return String::new() };
    let power = |mask: u64, shift: u8| if mask == 0 { "0".into() } else { format!("1 << {shift}") };
    let masks = it.codes.map(|(mask, _)| format!("{mask:#x}")).join(", ");
    let scales = it.codes.map(|(mask, shift)| power(mask, shift)).join(", ");
    let SourceModifiers { scatter, bits: modifier_bits, .. } = it.source_modifiers;
    let (tail_mask, (min, max)) = (if it.is_tail_in_third_word { "0" } else { "u64::MAX" }, it.range);
    format!(
        "Multipliers {{\n    words: {}, bits: {:#x}, op_scale: {}, literal_scale: {},\n    \
         code_masks: [{masks}], code_scales: [{scales}],\n    \
         tail_slot: Lane::{}, tail_mask: {tail_mask}, number_mask: {:#x}, number_scale: {}, min: {min}, span: {:#x},\n    \
         source_modifier_scale: {scatter:#x}, source_modifier_mask: {modifier_bits:#x},\n}}",
        it.words,
        it.bits,
        it.op_at.map_or("0".into(), |at| power(1, at)),
        power((it.words == 1).into(), 32),
        ["First", "Second", "Third", "Fourth", "Fifth"][it.tail_slot],
        it.number.0,
        power(it.number.0, it.number.1.max(TAIL_SHIFT)),
        max - min,
    )
}

fn code_field(field: CodeField) -> String {
    let CodeField { from, at, width } = field;
    if width == 0 { "NO_CODE".into() } else { format!("code_at({at}, {width}, {from})") }
}

fn layout(layout: &Layout, source_modifiers: SourceModifiers) -> String {
    let Layout { words, bits, fixed, number, .. } = layout;
    let SourceModifiers { gather, bits: modifier_bits, .. } = source_modifiers;
    let settled = layout.settled & !u128::from(modifier_bits);
    let halves = layout.halves.map(|half| format!("Bit({})", half.unwrap_or(u8::MAX))).join(", ");
    let halves = if layout.halves == [None; lanes::COUNT] { "NO_HALVES".into() } else { format!("[{halves}]") };
    let CodeField { from, at, width } = number.field;
    let is_signed = number.min < 0 && number.max < number.field.mask() as i64;
    let number = match width {
        0 => "NumberField::NONE".into(),
        _ => format!(
            "NumberField {{\n        byte: {}, scale: {from}, mask: {:#x}, sign: {:#x}, min: {}, span: {:#x}, stored: {:#x},\n        \
             immediate: {}, packing: {},\n    }}",
            at / 8,
            (1u64 << width) - 1,
            u64::from(is_signed) << (width - 1),
            number.min,
            number.max - number.min,
            number.stored,
            if number.stored == 0 { "u32::MAX" } else { "0" },
            number.packing.map_or("None".into(), |syntax| format!("Some(SyntaxId::{})", camel_text(syntax))),
        ),
    };
    format!(
        "Layout {{\n    words: {words}, bits: {bits:#x}, fixed: {fixed:#x}, settled: {:#x}, settled_third: {:#x}, op_at: {:?},\n    \
         codes: [{}],\n    halves: {halves}, source_modifier_mask: {modifier_bits:#x}, source_modifier_scale: {gather:#x},\n    \
         number: {number},\n}}",
        settled as u64,
        (settled >> 64) as u32,
        layout.op_at,
        layout.codes.map(code_field).join(", "),
    )
}

fn selectors(row: &Row, tables: &[String]) -> String {
    let start =
        |Start { table, code }| if code == 0 { tables[table].clone() } else { format!("{} + {code}", tables[table]) };
    let [wave32, wave64] = row.selectors.map(|starts| array(&starts.map(start)));
    if wave32 == wave64 { format!("[{wave32}; 2]") } else { array(&[wave32, wave64]) }
}

fn moves(moves: &Moves) -> String {
    let Moves { allowed, required, movable, moves } = moves;
    let moves: Vec<_> =
        moves.iter().map(|it| format!("Move {{ from: {}, at: {}, mask: {:#b} }}", it.from, it.at, it.mask)).collect();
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
