//! Class bits record what kind each operand is, so that a row of the core can test all operands at once.
//!
//! They do not depend on the target. A builder computes most of them at compile time, and the decoder looks them up
//! together with each operand.

use super::{
    ABS, NEG, Parts,
    slot::{Content, Slot, kind},
};
use crate::{
    isa::{
        COMMON_REGISTERS, DIALECT_FLAGS, FEWEST_SGPRS, FORM_BITS, Form, Generation, LANE_BITS, LANES, Modifier,
        STORED_FIRST_TTMP, flag, form_bits, form_lane, lane, selector,
    },
    operand::{File, Half, Register, packed::Dialect},
    target::dialect_flags,
};

const EACH_SLOT: u64 = (1 << LANES) - 1;
/// The lowest bit of each lane.
const EACH_LANE: u64 = ((1 << (LANES * LANE_BITS)) - 1) / lane::ANYTHING as u64;

/// The stored modifiers that an instruction can have and still be plain. Others may share the bits of `offset`.
pub(super) const PLAIN_MODIFIERS: u128 = (EACH_SLOT * (NEG | ABS)) as u128 | Modifier::Offset.mask();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ClassBits {
    /// Each operand's bits from [`lane`], and above them the form that the instruction requires.
    pub lanes: u64,
    /// The bits from [`flag`]. The top bit is always set, so sign extension sets all the requirement flags above it.
    flags: i32,
    /// The sum of the immediate and `offset`. An instruction that has both gets `flag::UNUSUAL`.
    pub number: i32,
}

impl ClassBits {
    #[inline(always)]
    pub const fn of<const FOLDS: bool>(parts: &Parts) -> Self {
        let [a, b, c, d, e, ..] = parts.slots;
        let Operands { lanes, mut flags } = Operands::of::<FOLDS>([a, b, c, d, e]);
        let offset = offset_in(parts.modifier_bits());
        let (has_flaw, mut has_immediate) = (if FOLDS { parts.has_flaw } else { !parts.fault.is_none() }, false);
        if FOLDS || offset != 0 {
            unrolled!(slot in [0, 1, 2, 3, 4] => { has_immediate |= parts.slots[slot].0 == Slot::IMMEDIATE.0 });
        }
        flags |= flag::UNUSUAL * (has_flaw | has_immediate & (offset != 0)) as u64;
        flags |= moved(parts.modifiers[0], ABS, flag::ABS) | moved(parts.modifiers[0], NEG, flag::NEG);
        let number = offset.wrapping_add(parts.words[1] as i32);
        Self::new(lanes, flags | flags_of_dialect(parts.dialect), form_lane(parts.form), number)
    }

    /// Builds the class bits, adding `flag::ALWAYS`, the count of scalar operands and the form's bits.
    #[inline(always)]
    pub const fn new(lanes: u64, flags: u64, form_lane: u8, number: i32) -> Self {
        let flags = flags | flag::ALWAYS | flag::NO_SCALARS << scalar_count(lanes);
        Self { lanes: lanes | form_bits(form_lane), flags: flags as i32, number }
    }

    #[inline(always)]
    pub const fn flags(&self) -> u64 {
        self.flags as i64 as u64
    }

    #[inline(always)]
    pub(super) const fn with_form(self, form: Option<Form>) -> Self {
        Self { lanes: self.lanes & !FORM_BITS | form_bits(form_lane(form)), ..self }
    }

    /// Recovers the stored modifiers from the class bits, given the word that holds the immediate.
    #[inline(always)]
    pub(super) const fn modifier_bits(&self, immediate: u32) -> u128 {
        let sources = moved(self.flags(), flag::ABS, ABS) | moved(self.flags(), flag::NEG, NEG);
        sources as u128 | offset_bits(self.number.wrapping_sub(immediate as i32))
    }
}

/// Moves a run of one bit per slot. `from` and `to` are masks of the run's lowest bit before and after the move.
#[inline(always)]
const fn moved(bits: u64, from: u64, to: u64) -> u64 {
    ((bits / from) & EACH_SLOT) * to
}

/// Extracts `offset` from the stored modifiers, or any other modifiers that share its bits.
#[inline(always)]
pub(crate) const fn offset_in(stored: u128) -> i32 {
    const SHIFT: u8 = Modifier::Offset.info().shift;
    const SPARE_BITS: u8 = 32 - Modifier::Offset.info().bits;
    ((stored >> SHIFT) as i32) << SPARE_BITS >> SPARE_BITS
}

/// The inverse of [`offset_in`].
#[inline(always)]
pub(crate) const fn offset_bits(offset: i32) -> u128 {
    (offset as u32 as u128) << const { Modifier::Offset.info().shift } & const { Modifier::Offset.mask() }
}

#[inline(always)]
pub(crate) const fn flags_of_dialect(dialect: Dialect) -> u64 {
    const FLAGS: &[u32; 256] = &{
        let mut flags = [DIALECT_FLAGS as u32; 256];
        each!(&generation in Generation::ALL => { flags[Dialect::of(generation).0 as usize] = dialect_flags(generation as u8) as u32 });
        flags[Dialect::RAW.0 as usize] = 0;
        flags
    };
    FLAGS[dialect.0 as usize] as u64
}

/// Counts the operands that are scalar registers or literals. The multiplication sums their bits into the last lane.
#[inline(always)]
pub(crate) const fn scalar_count(lanes: u64) -> u32 {
    let scalars = (lanes / lane::SCALAR as u64) & EACH_LANE;
    (scalars.wrapping_mul(EACH_LANE) >> ((LANES - 1) * LANE_BITS)) as u32 & 7
}

/// The class bits of some operands.
#[derive(Clone, Copy)]
pub(crate) struct Operands {
    pub lanes: u64,
    pub flags: u64,
}

impl Operands {
    /// With `FOLDS`, no register counts as stray, so the optimizer can find its class without knowing its number.
    #[inline(always)]
    pub const fn of<const FOLDS: bool>(slots: [Slot; LANES]) -> Self {
        let mut all = Self { lanes: 0, flags: 0 };
        unrolled!(index in [0, 1, 2, 3, 4] => {
            let slot = slots[index];
            let (lane, flags) = if FOLDS { of_slot(slot.assumed_sound()) } else { of_slot(slot) };
            all.lanes |= (lane as u64) << (index * LANE_BITS);
            all.flags |= flags as u64;
        });
        all
    }
}

/// One operand's lane and flags.
#[inline(always)]
pub(crate) const fn of_slot(slot: Slot) -> (u16, u16) {
    let class = &CLASSES[slot.0 as usize >> 8];
    let both = class.base | (slot.0 as u8 as u32 * class.scale + class.bias) & class.mask;
    (both as u16, (both >> 16) as u16)
}

/// The class bits of all slots that have the same high byte, with the lane in the low 16 bits and the flags above. The
/// slot's low byte decides at most one more bit, which is `(byte * scale + bias) & mask`.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Class {
    base: u32,
    scale: u32,
    bias: u32,
    mask: u32,
}

const CLASSES: &[Class; 256] = &{
    let mut classes = [Class::UNUSUAL; 256];
    each!(high < 256 => {
        let slot = Slot((high as u16) << 8);
        classes[high] = Class::of(slot.assumed_sound());
        classes[high].base |= (flag::UNUSUAL as u32 * slot.is_stray() as u32) << 16;
    });
    classes
};

impl Class {
    const UNUSUAL: Self = Self::new(lane::UNUSUAL, 0);
    const SGPR: u16 = lane::SCALAR | lane::NOT_IMPLIED;
    const LITERAL: u16 = lane::CONSTANT | lane::SCALAR;

    const fn new(lane: u16, flags: u64) -> Self {
        Self { base: lane as u32 | (flags as u32) << 16, scale: 0, bias: 0, mask: 0 }
    }

    const fn with_upper_bit(self) -> Self {
        Self { scale: lane::UPPER as u32 >> 7, mask: lane::UPPER as u32, ..self }
    }

    const fn with_odd_flag(self) -> Self {
        let mask = (flag::ODD_TUPLE as u32) << 16;
        Self { scale: mask, mask, ..self }
    }

    /// Sets `HIGH_SCALAR` for a register number above `last`. Adding the bias to such a number carries into the flag.
    const fn with_high_flag_above(self, last: u32) -> Self {
        let mask = (flag::HIGH_SCALAR as u32) << 16;
        Self { scale: mask >> 8, bias: (255 - last) * (mask >> 8), mask, ..self }
    }

    const fn of(slot: Slot) -> Self {
        match slot.kind() {
            kind::NAMED if (slot.size() as usize) < COMMON_REGISTERS.len() => {
                let common = &COMMON_REGISTERS[slot.size() as usize];
                Self::new(common.lane, common.flags)
            }
            kind::NAMED => Self::UNUSUAL,
            // The top bit of the code marks trap registers that are misaligned, out of range or of an illegal width.
            kind::TTMP if slot.code() >= selector::FIRST_VGPR => Self::UNUSUAL,
            kind::TTMP => Self::of_content(slot.with_code(STORED_FIRST_TTMP as u16).content()),
            kind::OTHER if slot.is_like(Slot::LITERAL) => Self::new(Self::LITERAL, flag::LITERAL),
            kind::OTHER if slot.is_like(Slot::LITERAL64) => Self::new(Self::LITERAL, flag::LITERAL | flag::UNUSUAL),
            kind::OTHER if slot.is_like(Slot::INLINE) => Self::new(lane::CONSTANT | lane::NOT_IMPLIED, 0),
            kind::OTHER if slot.is_like(Slot::IMMEDIATE) => Self::new(lane::IMMEDIATE, 0),
            kind::OTHER if slot.is_like(Slot::OFF) => Self::new(lane::OFF, 0),
            kind::OTHER => Self::UNUSUAL,
            _ => Self::of_content(slot.content()),
        }
    }

    const fn of_content(content: Content) -> Self {
        match content {
            Content::Register(register) => Self::of_register(register),
            _ => Self::UNUSUAL,
        }
    }

    const fn of_register(register: Register) -> Self {
        let width = match register.count() {
            1 => lane::DWORDS_1,
            2 => lane::DWORDS_2,
            3 => lane::DWORDS_3,
            4 => lane::DWORDS_4,
            8 => lane::DWORDS_8,
            16 => lane::DWORDS_16,
            _ => return Self::UNUSUAL,
        };
        let vgpr = lane::VGPR | width;
        match (register.file(), register.half()) {
            (File::Vgpr, Some(Half::Low)) => Self::new(vgpr | lane::HALF, 0).with_upper_bit(),
            (File::Vgpr, Some(Half::High)) => Self::new(vgpr | lane::HALF, flag::UNUSUAL).with_upper_bit(),
            (File::Vgpr, None) if register.count() == 1 => Self::new(vgpr, 0).with_upper_bit(),
            (File::Vgpr, None) => Self::new(vgpr, 0).with_odd_flag(),
            (File::Agpr, None) if register.count() == 1 => Self::new(lane::AGPR, 0),
            (File::Sgpr, None) if register.count() <= FEWEST_SGPRS => {
                Self::new(Self::SGPR | width, 0).with_high_flag_above(FEWEST_SGPRS - register.count())
            }
            (File::Ttmp, None) => Self::new(Self::SGPR | width, flag::HIGH_SCALAR),
            _ => Self::UNUSUAL,
        }
    }
}
