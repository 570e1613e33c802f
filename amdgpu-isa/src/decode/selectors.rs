//! Tables that map a field's value to the operand's slot and class bits.
//!
//! The generator decides which tables exist. They are filled here, because their entries depend on the slot layout.

use crate::{
    instruction::{
        class_bits::of_slot,
        constant::{inline_float, inline_integer},
        slot::{Flaw, Slot},
    },
    isa::{
        CODE_SHIFT, LANE_BITS, MOST_SGPRS, RequirementId, SELECTORS_PER_TABLE, STORED_FIRST_TTMP, STORED_TTMPS, flag,
        lane, selector,
    },
    operand::{Half, NamedRegister, Register, RegisterFile},
};

#[allow(dead_code, unused_doc_comments, unused_imports)]
mod generated {
    use super::{Halves, NamedRegister, RegisterFile, Table, numbered, uncoded, with_named};

    generated!("selectors.rs");
}

/// An operand's lane, flags and slot, from the lowest bit up. They are packed to fit in one CPU register.
#[derive(Clone, Copy)]
pub(super) struct Selected(pub u32);

impl Selected {
    const RESERVED: Self = Self::unusual(Slot::invalid(Flaw::Register));

    const fn unusual(slot: Slot) -> Self {
        Self((slot.0 as u32) << 16 | lane::UNUSUAL as u32)
    }

    const fn new(slot: Slot) -> Self {
        let (lane, flags) = of_slot(slot);
        // Only the lowest four flags fit here. The core would decline an operand with any other flag anyway.
        if flags & flag::UNUSUAL as u16 != 0 {
            return Self::unusual(slot);
        }
        Self((slot.0 as u32) << 16 | (lane | flags << LANE_BITS) as u32)
    }

    #[inline(always)]
    pub const fn slot(self) -> Slot {
        Slot((self.0 >> 16) as u16)
    }

    #[inline(always)]
    pub const fn flags(self) -> u64 {
        self.0 as u16 as u64 >> LANE_BITS
    }
}

/// Looks up `code` in the table whose entry for code 0 has the index `start`. Both are shifted left by `CODE_SHIFT`,
/// and they must have no bit in common.
#[inline(always)]
pub(super) const fn get(start: u64, code: u64) -> Selected {
    generated::TABLES.as_flattened()[((start | code) >> CODE_SHIFT) as usize]
}

type Table = [Selected; SELECTORS_PER_TABLE];

/// How a table reads a single VGPR.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "not every generation has halves")]
enum Halves {
    None,
    Low,
    /// The top bit of the number picks the half.
    Split,
}

const fn uncoded() -> Table {
    let mut table = [Selected::RESERVED; _];
    each!(index, &slot in &[Slot::EMPTY, Slot::OFF, Slot::IMMEDIATE] => { table[index] = Selected::new(slot) });
    table
}

/// Builds the table for one width: the registers of a vector file, the scalar registers and the constants.
#[allow(dead_code, reason = "there are no tables without a generation")]
const fn numbered(file: RegisterFile, dwords: u32, halves: Halves) -> Table {
    let mut table = [Selected::RESERVED; _];
    each!(number < 256 => {
        let (first, half) = match halves {
            Halves::None => (number, None),
            Halves::Split if number >= 128 => (number - 128, Some(Half::High)),
            Halves::Low | Halves::Split => (number, Some(Half::Low)),
        };
        let slot = Slot::register(Register::new(file, first, dwords).with_half(half));
        table[selector::FIRST_VGPR as usize + number as usize] = Selected::new(slot);
    });
    each!(&(file, start, count) in &[(RegisterFile::Sgpr, 0, MOST_SGPRS), (RegisterFile::Ttmp, STORED_FIRST_TTMP, STORED_TTMPS)] => {
        each!(number < count => {
            table[(start + number) as usize] = Selected::new(Slot::register(Register::new(file, number, dwords)));
        });
    });
    each!(code < selector::FIRST_VGPR => {
        let is_inline = inline_integer(code).is_some()
            || code > selector::MINUS_ONE && matches!(inline_float(code), Some(it) if matches!(it.requires, RequirementId::None));
        if is_inline {
            table[code as usize] = Selected::new(Slot::INLINE.with_code(code));
        }
    });
    table[selector::LITERAL as usize] = Selected::new(Slot::LITERAL);
    table
}

const fn with_named(mut table: Table, named: &[(u8, NamedRegister)]) -> Table {
    each!(&(code, register) in named => { table[code as usize] = Selected::new(Slot::named(register)) });
    table
}
