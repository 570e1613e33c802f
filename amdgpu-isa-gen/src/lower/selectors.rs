//! Chooses the table in which the decoder looks up each operand's selector.

use super::{Miss, lanes, room};
use crate::resolve::{Generation, Isa, Place, Register};

/// The decoder's index can address exactly this many tables, so it needs no bounds check.
pub const MAX_TABLES: usize = 16;

/// The kind of operand that a table decodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operands {
    /// An absent operand, `off` or an immediate. None of them has a selector to look up.
    Uncoded,
    Agprs,
    Dwords(u8),
    /// Low halves of VGPRs. A separate bit can select the high half instead.
    Halves,
    /// Halves of v0 to v127. The top bit of the register field selects the high half.
    SplitHalves,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Table<'i> {
    pub operands: Operands,
    /// The common named registers in the table, each with its selector.
    pub named: Vec<(&'i str, u8)>,
}

/// The index of a table, and the index of its entry for a field that holds zero.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Start {
    pub table: usize,
    pub code: u16,
}

pub const NO_OPERAND: Start = Start { table: 0, code: 0 };
pub const OFF: Start = Start { table: 0, code: 1 };
pub const IMMEDIATE: Start = Start { table: 0, code: 2 };

pub struct Tables<'i> {
    /// Each distinct table, with the first generation that uses it.
    pub all: Vec<(Table<'i>, usize)>,
    /// A cache that maps a generation and a kind of operand to an index into `all`.
    known: Vec<((usize, Operands), usize)>,
}

impl<'i> Tables<'i> {
    pub fn new() -> Self {
        Self { all: vec![(Table { operands: Operands::Uncoded, named: Vec::new() }, 0)], known: Vec::new() }
    }

    pub fn start(&mut self, isa: &'i Isa, generation: &Generation, place: &Place, dwords: u8) -> Result<Start, Miss> {
        let (accepts, room) = (|class: &str| place.accepts.contains(class), room(&place.field));
        let selector = |name: &str| isa.spec.selectors.get(name).copied().unwrap_or(0);
        let operands = match lanes::bit_of(place, "half") {
            _ if accepts("immediate") => return Ok(IMMEDIATE),
            _ if accepts("off") => return Ok(OFF),
            _ if accepts("agpr") && !accepts("vgpr") && dwords == 1 => Operands::Agprs,
            Some(_) if dwords == 1 && lanes::has_half_in_field(place) => Operands::SplitHalves,
            Some(_) if dwords == 1 => Operands::Halves,
            _ => Operands::Dwords(dwords),
        };
        let code = if room == 0 && accepts("literal") {
            selector("literal")
        } else if room == 0 {
            let implied = isa.registers.iter().find(|it| it.name.text == if dwords == 2 { "vcc" } else { "vcc_lo" });
            implied.and_then(|register| register.codes[generation.index]).unwrap_or(0).into()
        } else if room <= 0xff && (accepts("vgpr") || accepts("agpr")) {
            selector("first_vgpr")
        } else {
            0
        };
        let table =
            self.table(isa, generation, operands).ok_or("has an operand for which the decoder has no table left")?;
        Ok(Start { table, code })
    }

    fn table(&mut self, isa: &'i Isa, generation: &Generation, operands: Operands) -> Option<usize> {
        let key = (generation.index, operands);
        if let Some((_, position)) = self.known.iter().find(|(known, _)| *known == key) {
            return Some(*position);
        }
        let table = Table { operands, named: named(isa, generation, operands) };
        let position = self.all.iter().position(|(known, _)| *known == table).unwrap_or(self.all.len());
        if position == MAX_TABLES {
            return None;
        } else if position == self.all.len() {
            self.all.push((table, generation.index));
        }
        self.known.push((key, position));
        Some(position)
    }
}

/// Returns the common registers whose selector has no other meaning at this operand width.
fn named<'i>(isa: &'i Isa, generation: &Generation, operands: Operands) -> Vec<(&'i str, u8)> {
    let dwords = match operands {
        Operands::Dwords(dwords @ (1 | 2)) => dwords,
        Operands::Halves | Operands::SplitHalves => 1,
        _ => return Vec::new(),
    };
    let code = |it: &Register| it.codes[generation.index].filter(|_| it.dwords == 0 || it.dwords == dwords);
    let ttmps = generation.first_ttmp..generation.first_ttmp + generation.ttmps;
    let is_free = |its: u8| {
        let owners = isa.registers.iter().filter(|other| code(other) == Some(its)).count();
        owners == 1 && (generation.sgprs..128).contains(&its) && !ttmps.contains(&its)
    };
    lanes::common_registers(isa).filter_map(|it| Some((&**it.name, code(it).filter(|its| is_free(*its))?))).collect()
}
