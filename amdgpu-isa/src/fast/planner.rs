//! Works out each shape's plan, at compile time.

use super::{
    class::{self, traits},
    plan::{MAX_MOVES, MAX_OPERANDS, Move, Plan, Ranged},
    seat::{Seat, Seats},
};
use crate::{
    Generation, Modifier, Opcode,
    instruction::{ABS, NEG, SEXT, slot::Slot},
    isa::{
        Bit, ModifierPlace, Number, Place, ROWS, RequirementId, Role, Rules, Shape, class::*, rule::*,
        symbol_numbers_below,
    },
};

/// The rules that the fast paths check, or that can only let more through.
const KNOWN_RULES: Rules = SPELLING
    | CONSTANT_BUS
    | ONE_SCALAR
    | READS_VCC
    | READS_M0
    | LANE_SELECT
    | SECOND_HALF
    | SHARED_SOURCE
    | FREE_BANKS;

/// An opcode, a generation, the position of one of its shapes there, whether in wave64, and the next plan's id.
pub(super) struct Request(pub Opcode, pub Generation, pub usize, pub bool, pub u16);

/// `Plan::NONE`, and then a plan for each request. That is `NONE` too for a shape with something unusual.
pub(super) const fn plans<const COUNT: usize>(requests: &[Request]) -> [Plan; COUNT] {
    const BLANK: Plan = Plan { awkward: 0, rejects: [!traits(Slot::EMPTY); MAX_OPERANDS], ..Plan::NONE };
    let (mut plans, mut seats) = ([Plan::NONE; COUNT], Seats::new(Generation::ALL[0]));
    each!(index, &Request(opcode, generation, position, is_wave64, next) in requests => {
        let Some(column) = generation.info().column else { continue };
        if seats.generation as u8 != generation as u8 {
            seats = Seats::new(generation);
        }
        let shape = &ROWS[opcode as usize][column as usize].shapes.get()[position];
        let mut planner = Planner { plan: BLANK, shape, generation, move_count: 0 };
        planner.plan.next = next;
        if planner.run(&mut seats, is_wave64).is_some() {
            plans[index + 1] = planner.plan;
        }
    });
    plans
}

struct Planner {
    plan: Plan,
    shape: &'static Shape,
    generation: Generation,
    move_count: usize,
}

impl Planner {
    const fn run(&mut self, seats: &mut Seats, is_wave64: bool) -> Option<()> {
        let (shape, frame) = (self.shape, self.shape.frame.get());
        let op = frame.op.0[0];
        require!(shape.rules & !KNOWN_RULES == 0 && shape.places().len() <= MAX_OPERANDS);
        require!(frame.op.0[1].width == 0 && op.at < 32 && frame.op_offset as u64 <= frame.op.room());
        require!(frame.words <= 3 && (frame.bits | frame.fixed) >> 64 == 0);

        let plan = &mut self.plan;
        (plan.form, plan.words, plan.frame) = (shape.form, frame.words, shape.frame);
        let requirement = shape.requires.get();
        plan.needs = [requirement.with.0 as u64, (requirement.with.0 >> 64) as u64];
        plan.requires = if requirement.without.0 == 0 { RequirementId::None } else { shape.requires };
        plan.is_second_half = shape.has(SECOND_HALF);
        plan.op_scale = ((op.width > 0) as u32) << op.at;
        // The opcode's number is added to this, so the offset can be here.
        plan.bits = frame.bits as u64 + frame.op_offset as u64 * plan.op_scale as u64;
        let own = if frame.words == 1 { u32::MAX as u64 } else { u64::MAX };
        plan.settled = own & !(frame.ignored as u64) & !(op.ones() << op.at);
        if shape.has(CONSTANT_BUS) {
            let limit = if shape.has(ONE_SCALAR) { 1 } else { self.generation.info().constant_bus };
            plan.bus_limit = some!(limit.checked_sub(shape.has(READS_VCC | READS_M0) as u8));
        }

        each!(slot, &place in shape.places() => {
            some!(self.operand(slot, place.get(), some!(seats.get(place, is_wave64))));
        });
        each!(place in shape.modifiers.get().places => { some!(self.modifier(place)) });
        let plan = &mut self.plan;
        plan.awkward |= class::lanes(&plan.rejects);
        plan.has_extras |= frame.words == 3 || shape.places().len() == MAX_OPERANDS || shape.is_dual();
        plan.has_extras |= plan.required != 0 || requirement.without.0 != 0;
        Some(())
    }

    const fn operand(&mut self, slot: usize, place: &Place, mut seat: Seat) -> Option<()> {
        let has_bus = self.shape.rules & CONSTANT_BUS != 0;
        require!(!seat.lacks_low_bit || self.plan.is_second_half);
        // One literal that is read at two widths takes the bus twice, which only the general path counts.
        if seat.takes_wide_literal && has_bus && self.reads_narrow_literal() {
            require!(self.plan.next == 0);
        } else if seat.takes_wide_literal {
            seat.rejects &= !const { traits(Slot::LITERAL) };
        }
        let (plan, uses_bus) = (&mut self.plan, has_bus && seat.is_use);
        if slot < 4 {
            plan.bus |= (uses_bus as u64 * class::SCALAR as u64) << (16 * slot);
            plan.awkward |= (seat.awkward as u64) << (16 * slot);
        } else {
            // The fifth slot has no second look, so it refuses what is awkward.
            require!(seat.awkward == 0 || plan.next == 0);
            seat.rejects |= seat.awkward;
            plan.fifth_uses_bus = uses_bus;
        }
        plan.rejects[slot] = seat.rejects;
        plan.settled &= !seat.bits;
        plan.sources |= seat.sources;
        plan.has_extras |= seat.is_constant;
        if seat.is_in_third_word {
            require!(plan.third_slot == u8::MAX);
            plan.spots[slot].table = seat.spot.table;
            (plan.third_slot, plan.third) = (slot as u8, seat.spot);
        } else {
            plan.spots[slot] = seat.spot;
        }
        if place.accepts & IMMEDIATE != 0 {
            self.immediate(slot, place)
        } else if seat.spot.mask != 0 {
            self.operand_modifiers(slot, place)
        } else {
            Some(())
        }
    }

    const fn reads_narrow_literal(&self) -> bool {
        each!(place in self.shape.places() => {
            if matches!(place.get(), Place { dwords: 1, role: Role::Use, accepts, .. } if *accepts & LITERAL != 0) {
                return true;
            }
        });
        false
    }

    const fn operand_modifiers(&mut self, slot: usize, place: &Place) -> Option<()> {
        if place.half.exists() {
            require!(place.half.0 < 64 && slot < 4 && place.field.0[0].at < 64);
            self.plan.halves[slot] = place.half;
        }
        if place.neg.exists() {
            self.add_bit(NEG << slot, place.neg);
        }
        if place.abs.exists() {
            self.add_bit(ABS << slot, place.abs);
        }
        self.plan.modifiers |= (place.sext.exists() as u64 * SEXT) << slot;
        Some(())
    }

    const fn add_bit(&mut self, stored: u64, bit: Bit) {
        self.plan.modifiers |= stored;
        self.add_move(stored.trailing_zeros() as u8, bit.0, 1);
    }

    const fn immediate(&mut self, slot: usize, place: &Place) -> Option<()> {
        let (piece, syntax, plan) = (place.field.0[0], place.syntax.get(), &mut self.plan);
        require!(place.accepts == IMMEDIATE && matches!(place.number, Number::Number) && place.min <= 0);
        require!(piece.from == 0 && piece.width < 32 && piece.at < 64 && !syntax.needs_symbol());
        require!(plan.immediate.ones == 0 && slot < 4);
        plan.immediate = Ranged { min: place.min, max: place.max as i32, ones: piece.ones() as u32, at: piece.at };
        plan.dialect_mask = if syntax.has_dialects() { u8::MAX } else { 0 };
        Some(())
    }

    const fn modifier(&mut self, place: &ModifierPlace) -> Option<()> {
        let (info, syntax, stored) = (place.modifier.info(), place.syntax.get(), place.modifier.mask());
        let default = if place.default == 0 { 0 } else { place.field.spread(place.default as u64) };
        require!(!info.required && !syntax.has_dialects() && default >> 64 == 0);
        self.plan.bits |= default as u64;
        self.plan.modifiers |= stored as u64;
        let is_plain = stored >> 64 == 0 && matches!(place.requires, RequirementId::None) && !place.field.is_empty();
        match place.pin {
            Some(true) if !is_plain => return None,
            Some(true) => self.plan.required |= 1 << info.shift,
            Some(false) if is_plain => self.plan.modifiers &= !(1 << info.shift),
            _ if !is_plain => {}
            None if matches!(place.modifier, Modifier::Offset) && place.field.0[1].width == 0 && place.default == 0 => {
                let piece = place.field.0[0];
                self.plan.offset = Ranged { min: place.min, max: place.max, ones: piece.ones() as u32, at: piece.at };
                self.plan.movable |= stored as u64;
            }
            _ => self.add_moves(place),
        }
        Some(())
    }

    /// Only a modifier that takes every value of its field can be moved with no further check.
    const fn add_moves(&mut self, place: &ModifierPlace) {
        let (room, syntax) = (place.field.room(), place.syntax.get());
        let is_total = place.min == 0 && room <= place.max as u64 && room <= u8::MAX as u64;
        let are_all_named = !syntax.needs_symbol() || symbol_numbers_below(syntax.symbols, room as u16 + 1);
        let mut meets_a_half = false;
        each!(&half in &self.plan.halves => { meets_a_half |= half.exists() && place.field.holds(half) != 0 });
        let widens = matches!(self.shape.places().first(), Some(first) if matches!(first.get().wider_with, Some(by) if by as u8 == place.modifier as u8));
        if is_total && are_all_named && !meets_a_half && !widens {
            each!(piece in &place.field.0 => {
                if piece.width > 0 {
                    self.add_move(place.modifier.info().shift + piece.from, piece.at, piece.ones() as u8);
                }
            });
        }
    }

    /// Joins it to a move that goes the same distance, if there is one. With no room it is left out.
    const fn add_move(&mut self, from: u8, at: u8, mask: u8) {
        if at >= 64 {
            return;
        }
        each!(index < self.move_count => {
            let earlier = &mut self.plan.moves[index];
            let gap = from.wrapping_sub(earlier.from);
            if gap == at.wrapping_sub(earlier.at) && gap <= mask.leading_zeros() as u8 {
                earlier.mask |= mask << gap;
                self.plan.movable |= (mask as u64) << from;
                return;
            }
        });
        if self.move_count < MAX_MOVES {
            self.plan.moves[self.move_count] = Move { from, at, mask };
            self.plan.movable |= (mask as u64) << from;
            self.move_count += 1;
        }
    }
}
