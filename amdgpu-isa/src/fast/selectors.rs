//! For each width of operand, the slot that each selector stands for, and its traits.

use super::{
    HIGH_BIT,
    class::{Traits, UNKNOWN, traits},
};
use crate::{
    Generation,
    instruction::{
        constant::{inline_float, inline_integer},
        slot::{COMMON_SGPRS, Content, Slot},
    },
    isa::{COMMON_REGISTERS, GENERATIONS, Place, RequirementId, class, selector},
    operand::{File, Half, NamedRegister, Register},
};

/// A slot, with its traits above it so that one load gives both.
#[derive(Clone, Copy)]
pub(super) struct Selected(u32);

impl Selected {
    /// A place that takes a low half takes the high one too.
    const fn new(slot: Slot) -> Self {
        let is_half = matches!(slot.content(), Content::Register(register) if register.half().is_some());
        Self(slot.0 as u32 | (traits(Slot(slot.0 & !(HIGH_BIT * is_half as u16))) as u32) << 16)
    }

    #[inline(always)]
    pub const fn slot(self) -> Slot {
        Slot(self.0 as u16)
    }

    #[inline(always)]
    pub const fn traits(self) -> Traits {
        (self.0 >> 16) as Traits
    }
}

const WIDTHS: [u32; 6] = [1, 2, 3, 4, 8, 16];
const LOW_HALVES: usize = 6;
/// The half is the top bit of the register's number.
const SPLIT_HALVES: usize = 7;
const CODES: usize = 512;
const LEN: usize = 8 * CODES;

// A tuple of 16 cannot start at the last few VGPRs, which leaves room for operands with no field.
pub(super) const EMPTY: u16 = (WIDTHS.len() * CODES - 1) as u16;
pub(super) const OFF: u16 = EMPTY - 1;
pub(super) const IMMEDIATE: u16 = EMPTY - 2;

/// The tables, and then a copy in which the common registers have their oldest selectors.
#[allow(long_running_const_eval)]
static TABLES: [Selected; 2 * LEN] = {
    let mut tables = [Selected((UNKNOWN as u32) << 16); 2 * LEN];
    each!(index < LEN => {
        if let Some(slot) = entry(index) {
            tables[index] = Selected::new(slot);
            tables[LEN + index] = tables[index];
        }
    });
    each!(table < LEN / CODES => {
        each!(&register in COMMON_REGISTERS => {
            if register.info().dwords == 0 || register.info().dwords as u32 == width(table) {
                let slot = Slot::named(register);
                tables[CODES * table + slot.code() as usize] = Selected::new(slot);
                tables[LEN + CODES * table + oldest_code(register) as usize] = Selected::new(slot);
            }
        });
    });
    tables
};

const fn width(table: usize) -> u32 {
    if table < WIDTHS.len() { WIDTHS[table] } else { 1 }
}

const fn oldest_code(register: NamedRegister) -> u16 {
    each!(code in &register.info().codes => {
        if let Some(code) = code {
            return *code as u16;
        }
    });
    Slot::named(register).code()
}

const fn entry(index: usize) -> Option<Slot> {
    let (table, code) = (index / CODES, (index % CODES) as u16);
    let (number, dwords) = (code as u32 & 0xff, width(table));
    let register = match (index as u16, table, code >= selector::FIRST_VGPR) {
        (EMPTY, ..) => return Some(Slot::EMPTY),
        (OFF, ..) => return Some(Slot::OFF),
        (IMMEDIATE, ..) => return Some(Slot::IMMEDIATE),
        (_, SPLIT_HALVES, true) if number >= 128 => {
            Register::new(File::Vgpr, number - 128, 1).with_half(Some(Half::High))
        }
        (_, LOW_HALVES | SPLIT_HALVES, true) => Register::new(File::Vgpr, number, 1).with_half(Some(Half::Low)),
        (.., true) => Register::new(File::Vgpr, number, dwords),
        _ if number < COMMON_SGPRS => Register::new(File::Sgpr, number, dwords),
        _ => return constant(code),
    };
    Some(Slot::register(register))
}

const fn constant(code: u16) -> Option<Slot> {
    let is_float = matches!(inline_float(code), Some(float) if matches!(float.requires, RequirementId::None));
    match code {
        selector::LITERAL => Some(Slot::LITERAL),
        _ if is_float || inline_integer(code).is_some() => Some(Slot::INLINE.with_code(code)),
        _ => None,
    }
}

/// For each generation, the start of the copy that has its selectors, if either does.
const COPIES: [Option<u16>; GENERATIONS.len()] = {
    let mut copies = [None; GENERATIONS.len()];
    each!(generation < copies.len() => {
        let (mut is_newest, mut is_oldest) = (true, true);
        each!(&register in COMMON_REGISTERS => {
            if let Some(code) = register.info().codes[generation] {
                is_newest &= code as u16 == Slot::named(register).code();
                is_oldest &= code as u16 == oldest_code(register);
            }
        });
        copies[generation] = if is_newest || is_oldest { Some(LEN as u16 * !is_newest as u16) } else { None };
    });
    copies
};

/// The index for a field of zero.
pub(super) const fn start(place: &Place, dwords: u32, generation: Generation) -> Option<u16> {
    let table = match (place.half.exists(), place.half_is_in_field()) {
        (false, _) => some!(Slot::size_of(dwords)),
        (true, false) => LOW_HALVES as u16,
        (true, true) => SPLIT_HALVES as u16,
    };
    let is_vgpr_only = place.accepts(class::VGPR) && place.field.room() < selector::FIRST_VGPR as u64;
    Some(some!(COPIES[generation as usize]) + CODES as u16 * table + selector::FIRST_VGPR * is_vgpr_only as u16)
}

#[inline(always)]
pub(super) const fn get(start: u16, code: u16) -> Selected {
    TABLES[(start | code) as usize % TABLES.len()]
}
