//! Works out what one operand's place asks of a plan, whichever shape it is in.

use super::{
    PLANS_ASSUME_ALIGNMENT,
    class::{self, Traits, traits},
    plan::Spot,
    selectors,
};
use crate::{
    Generation,
    encode::register::implied,
    instruction::slot::{LOW_HALF, Slot, kind, scalar_alignment},
    isa::{
        Alignment, BY_PLACEID, COMMON_REGISTERS, Features, Place, PlaceId, RequirementId, Role, Sizing, class::*,
        selector,
    },
};

#[derive(Clone, Copy)]
pub(super) struct Seat {
    /// The traits that it refuses, and those with which a code cannot go in as it is.
    pub rejects: Traits,
    pub awkward: Traits,
    pub spot: Spot,
    /// Its bits in the first two words, and the same if it may ask for a literal.
    pub bits: u64,
    pub sources: u64,
    pub is_in_third_word: bool,
    pub is_use: bool,
    /// It is a literal that the opcode always has.
    pub is_constant: bool,
    /// It also takes a literal and reads it as more than a word, which `rejects` does not yet allow.
    pub takes_wide_literal: bool,
    /// Only the second half of a pair can work out a VGPR's lowest bit.
    pub lacks_low_bit: bool,
}

/// The seats of one generation. The compiler's interpreter is slow, and most places are in many shapes.
pub(super) struct Seats {
    pub generation: Generation,
    /// By place and wave size.
    known: [[Option<Option<Seat>>; 2]; BY_PLACEID.len()],
}

impl Seats {
    pub const fn new(generation: Generation) -> Self {
        Self { generation, known: [[None; 2]; _] }
    }

    /// None if the place has something unusual.
    pub const fn get(&mut self, place: PlaceId, is_wave64: bool) -> Option<Seat> {
        let known = &mut self.known[place as usize][is_wave64 as usize];
        if let Some(seat) = *known {
            return seat;
        }
        let seat = Seat::of(place.get(), self.generation, is_wave64);
        *known = Some(seat);
        seat
    }
}

const fn dwords(place: &Place, is_wave64: bool) -> Option<u32> {
    match place.sizing {
        Sizing::Fixed => Some(place.dwords as u32),
        Sizing::Where(when, dwords) if when.get().with.0 == Features::WAVE64.0 && when.get().without.0 == 0 => {
            Some(if is_wave64 { dwords } else { place.dwords } as u32)
        }
        _ => None,
    }
}

impl Seat {
    const fn of(place: &Place, generation: Generation, is_wave64: bool) -> Option<Self> {
        let (dwords, piece) = (some!(dwords(place, is_wave64)), place.field.0[0]);
        require!(place.field.0[1].width == 0 && !place.scalar.exists());
        require!(matches!(place.alignment, Alignment::Tuples) && (place.accepts(VGPR) || !place.accepts(AGPR)));
        require!(piece.at < 64 || place.accepts & !AGPR == VGPR);
        let bits = if piece.at < 64 { piece.ones() << piece.at } else { 0 };
        let mut seat = Self {
            rejects: Traits::MAX,
            awkward: 0,
            spot: Spot::NONE,
            bits,
            sources: bits * place.accepts(LITERAL) as u64,
            is_in_third_word: piece.at >= 64,
            is_use: matches!(place.role, Role::Use),
            is_constant: false,
            takes_wide_literal: false,
            lacks_low_bit: false,
        };
        if place.accepts(IMMEDIATE) {
            return Self { is_use: false, ..seat }.taking_only(Slot::IMMEDIATE, selectors::IMMEDIATE);
        }
        let table = some!(selectors::start(place, dwords, generation));
        if place.field.is_empty() {
            seat.is_constant = place.accepts == LITERAL;
            return match implied(place, dwords) {
                Some(register) => seat.taking_only(Slot::named(register), table + Slot::named(register).code()),
                None if place.accepts == OFF => seat.taking_only(Slot::OFF, selectors::OFF),
                None if seat.is_constant && dwords == 1 => {
                    seat.taking_only(Slot::LITERAL, table + Slot::LITERAL.code())
                }
                None => None,
            };
        }
        require!(!place.accepts(OFF));
        let (mask, rotation) = (place.field.room() as u16 & Slot::CODE, piece.at.wrapping_sub(piece.from) % 64);
        seat.spot = Spot { table, mask, rotation };
        some!(seat.take_classes(place, dwords, generation));
        some!(seat.take_named(place, dwords, generation));
        Some(seat)
    }

    const fn taking_only(self, operand: Slot, index: u16) -> Option<Self> {
        require!(traits(operand) != class::UNKNOWN);
        Some(Self { rejects: !traits(operand), spot: Spot { table: index, ..Spot::NONE }, ..self })
    }

    const fn take_classes(&mut self, place: &Place, dwords: u32, generation: Generation) -> Option<()> {
        let (size, room) = (some!(Slot::size_of(dwords)), place.field.room());
        require!(size < LOW_HALF);
        let mut taken: Traits = 0;
        if place.accepts(VGPR) {
            require!(room & 0xfe == 0xfe);
            self.lacks_low_bit = room & 1 == 0;
            let needs_alignment = PLANS_ASSUME_ALIGNMENT[some!(generation.info().column) as usize];
            taken |= traits(Slot::new(kind::VGPR, size, selector::FIRST_VGPR));
            taken |= match place.half.exists() {
                true if place.half_is_in_field() => {
                    self.awkward = class::VGPR;
                    class::HALF
                }
                true => class::HALF | class::ODD,
                false => class::ODD * (dwords > 1 && !needs_alignment) as Traits,
            };
        }
        if place.accepts(SGPR) {
            require!(!room & 0x7f < scalar_alignment(dwords) as u64);
            taken |= traits(Slot::new(kind::SGPR, size, 0));
        }
        require!(!place.accepts(INLINE | LITERAL) || room & 0xff == 0xff);
        taken |= const { traits(Slot::INLINE) } * place.accepts(INLINE) as Traits;
        taken |= const { traits(Slot::LITERAL) } * (place.accepts(LITERAL) && dwords == 1) as Traits;
        (self.rejects, self.takes_wide_literal) = (!taken, place.accepts(LITERAL) && dwords > 1);
        Some(())
    }

    const fn take_named(&mut self, place: &Place, dwords: u32, generation: Generation) -> Option<()> {
        each!(&register in COMMON_REGISTERS => {
            let info = register.info();
            if place.accepts & info.class != 0
                && (info.dwords == 0 || info.dwords as u32 == dwords)
                && let Some(code) = info.codes[generation as usize]
                && code as u64 & !place.field.room() == 0
                && let slot = Slot::named(register)
                && let its = traits(slot)
                && its != class::UNKNOWN
            {
                require!(matches!(info.requires, RequirementId::None) && place.accepts(SGPR));
                self.awkward |= if code as u16 == slot.code() { 0 } else { its & self.rejects };
                self.rejects &= !its;
            }
        });
        Some(())
    }
}
