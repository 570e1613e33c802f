//! An operand's class as a set of traits, so that one mask tests four operands at once.
//!
//! A place rejects each trait that none of its operands has. Widths exclude each other, so each
//! is two bits out of five, and no width is a subset of another.

use super::HIGH_BIT;
use crate::{
    instruction::slot::{HIGH_HALF, LOW_HALF, Slot, kind, scalar_alignment},
    isa::{COMMON_REGISTERS, class, selector::FIRST_VGPR},
};

pub(super) type Traits = u16;

/// It takes the constant bus.
pub(super) const SCALAR: Traits = 1;
pub(super) const LITERAL: Traits = 1 << 1;
const INLINE: Traits = 1 << 2;
pub(super) const VGPR: Traits = 1 << 3;
pub(super) const ODD: Traits = 1 << 4;
pub(super) const HALF: Traits = 1 << 5;
pub(super) const SGPR: Traits = 1 << 6;
const NAMED: [(u16, Traits); 4] = [
    (class::VCC, 1 << 7 | SCALAR),
    (class::EXEC, 1 << 8 | SCALAR),
    (class::M0, 1 << 9 | SCALAR),
    (class::NULL, 1 << 10),
];

/// Six sizes of register, and then an immediate, `off`, and no operand.
const WIDTHS: [Traits; 9] = [0b00011, 0b00101, 0b00110, 0b01001, 0b01010, 0b01100, 0b10001, 0b10010, 0b10100];

/// No place takes it, though the general path might.
pub(super) const UNKNOWN: Traits = Traits::MAX;

const fn width(index: u16) -> Traits {
    WIDTHS[index as usize] << 11
}

const OF_NAMED: [Traits; 8] = {
    let mut all = [UNKNOWN; 8];
    each!(index, register in COMMON_REGISTERS => {
        let info = register.info();
        each!(&(class, traits) in &NAMED => {
            if class == info.class && info.dwords <= 2 {
                all[index] = traits | if info.dwords == 0 { 0 } else { width(info.dwords as u16 - 1) };
            }
        });
        // The high half of a pair must not pass for the low half, which an encoding may imply.
        each!(&pair in COMMON_REGISTERS => {
            if pair.info().dwords == 2 && Slot::named(pair).code() + 1 == Slot::named(*register).code() {
                all[index] |= SGPR;
            }
        });
    });
    all
};

#[inline(always)]
pub(super) const fn traits(slot: Slot) -> Traits {
    let (kind, size) = (slot.0 >> 12, slot.0 >> 9 & 7);
    let odd = if kind == kind::ODD_VGPR { ODD } else { 0 };
    match kind {
        _ if slot.has_overflowed() => UNKNOWN,
        kind::VGPR | kind::ODD_VGPR if size < LOW_HALF => VGPR | odd | width(size),
        kind::VGPR | kind::ODD_VGPR if size == LOW_HALF => HALF | odd | width(0),
        kind::SGPR if size < LOW_HALF => SGPR | SCALAR | width(size),
        kind::NAMED => OF_NAMED[size as usize],
        _ if slot.is_like(Slot::INLINE) => INLINE,
        _ if slot.is_like(Slot::LITERAL) => LITERAL | SCALAR,
        _ if slot.is_like(Slot::IMMEDIATE) => width(6),
        _ if slot.is_like(Slot::OFF) => width(7),
        _ if slot.is_like(Slot::EMPTY) => width(8),
        _ => UNKNOWN,
    }
}

impl Slot {
    #[inline(always)]
    const fn is_like(self, other: Self) -> bool {
        self.0 >> 9 == other.0 >> 9
    }
}

/// Four sets of traits side by side.
pub(super) type Lanes = u64;

pub(super) const EACH_LANE: Lanes = 0x0001_0001_0001_0001;

/// By a slot's high byte, its traits in each lane.
static IN_LANE: [[Lanes; 256]; 4] = {
    let mut lanes = [[0; 256]; 4];
    each!(high < 256 => {
        let traits = traits(Slot((high as u16) << 8)) as Lanes;
        each!(lane < 4 => { lanes[lane][high] = traits << (16 * lane) });
    });
    lanes
};

#[inline(always)]
pub(super) const fn in_lane(slot: Slot, lane: usize) -> Lanes {
    IN_LANE[lane][slot.0 as usize >> 8]
}

/// What the optimizer can make of a slot when it knows all but a register's number.
pub(super) struct Folded {
    /// The same code, with constants wherever that is settled.
    pub slot: Slot,
    /// A high half has those of the low one.
    pub traits: Traits,
    /// The range check, on which the rest depends.
    pub exists: bool,
}

/// A register must start below number 256. A branch in here would outlive inlining, and so there is none.
#[inline(always)]
pub(super) const fn fold(slot: Slot, sgprs: u8) -> Folded {
    let (size, number, count) = (slot.size(), slot.0 & 0xff, slot.width() as u16);
    let (is_sgpr, is_vgpr) = (slot.is_in(kind::SGPR), slot.is_in(kind::VGPR));
    let is_aligned = number & (scalar_alignment(count as u32) as u16 - 1) == 0;
    let exists = !is_sgpr & !is_vgpr
        | is_sgpr & is_aligned & (number + count <= sgprs as u16)
        | is_vgpr & (number + count <= 256);
    // These are the bits of a register's class that its number decides.
    let varying = (is_sgpr | is_vgpr) as u16 * Slot::new(kind::VGPR ^ kind::ODD_VGPR, 0, FIRST_VGPR).0;
    let slot = Slot(slot.0 & !varying | (FIRST_VGPR * is_vgpr as u16));
    let is_half = is_vgpr & (size | 1 == HIGH_HALF);
    let is_odd = is_half & (number >= 128) | is_vgpr & (count > 1) & (number % 2 == 1);
    let low = Slot(slot.0 & 0xff00 & !(HIGH_BIT * is_half as u16));
    Folded { slot, traits: traits(low) | (ODD * is_odd as Traits), exists }
}

#[inline(always)]
pub(super) const fn lanes(traits: &[Traits]) -> Lanes {
    traits[0] as Lanes | (traits[1] as Lanes) << 16 | (traits[2] as Lanes) << 32 | (traits[3] as Lanes) << 48
}

/// How many of the lanes in `bus` are scalar.
#[inline(always)]
pub(super) const fn scalar_count(traits: Lanes, bus: Lanes) -> u32 {
    ((traits & bus).wrapping_mul(EACH_LANE) >> 48) as u32
}

#[inline(always)]
pub(super) const fn has_literal(traits: Lanes) -> bool {
    traits & (LITERAL as Lanes * EACH_LANE) != 0
}
