//! Works out a shape's plan, at compile time.

use super::{
    PLANS_ASSUME_ALIGNMENT,
    class::{self, Traits, traits},
    plan::{MAX_MOVES, MAX_OPERANDS, Move, Plan, Ranged, Spot},
    selectors,
};
use crate::{
    Generation, Modifier, Opcode,
    encode::register::implied,
    instruction::{
        ABS, NEG, SEXT,
        slot::{LOW_HALF, Slot, kind, scalar_alignment},
    },
    isa::{
        Alignment, COMMON_REGISTERS, Features, ModifierPlace, Number, Place, ROWS, RegisterInfo, RequirementId, Role,
        Rules, Shape, Sizing, class::*, rule::*, selector, symbol_numbers_below,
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

/// What each operand's plan asks of a common register. The compiler's interpreter is slow, so it is worked out once.
#[derive(Clone, Copy)]
struct Common {
    info: &'static RegisterInfo,
    traits: Traits,
    code: u16,
}

const COMMON: &[Common; COMMON_REGISTERS.len()] = &{
    let mut all = [Common { info: COMMON_REGISTERS[0].info(), traits: 0, code: 0 }; _];
    each!(index, &register in COMMON_REGISTERS => {
        let slot = Slot::named(register);
        all[index] = Common { info: register.info(), traits: traits(slot), code: slot.code() };
    });
    all
};

const COMMON_CLASSES: u16 = {
    let mut classes = 0;
    each!(common in COMMON => { classes |= common.info.class });
    classes
};

impl Plan {
    /// The plan for an opcode's shape at `position`, or `NONE` if that has something unusual.
    #[allow(dead_code, reason = "there are no plans without a generation")]
    pub const fn of(opcode: Opcode, generation: Generation, position: usize, is_wave64: bool, next: u16) -> Self {
        let Some(column) = generation.info().column else { return Self::NONE };
        let shape = &ROWS[opcode as usize][column as usize].shapes.get()[position];
        let needs_alignment = PLANS_ASSUME_ALIGNMENT[column as usize];
        let plan = Self { next, awkward: 0, rejects: [!const { traits(Slot::EMPTY) }; MAX_OPERANDS], ..Self::NONE };
        let mut planner = Planner { plan, shape, generation, is_wave64, needs_alignment, move_count: 0 };
        if planner.run().is_some() { planner.plan } else { Self::NONE }
    }
}

struct Planner {
    plan: Plan,
    shape: &'static Shape,
    generation: Generation,
    is_wave64: bool,
    needs_alignment: bool,
    move_count: usize,
}

macro_rules! require {
    ($condition:expr) => {
        if !$condition {
            return None;
        }
    };
}

impl Planner {
    const fn run(&mut self) -> Option<()> {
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

        each!(slot, place in shape.places() => { some!(self.operand(slot, place.get())) });
        each!(place in shape.modifiers.get().places => { some!(self.modifier(place)) });
        let plan = &mut self.plan;
        plan.awkward |= class::lanes(&plan.rejects);
        plan.has_extras |= frame.words == 3 || shape.places().len() == MAX_OPERANDS || shape.is_dual();
        plan.has_extras |= plan.required != 0 || requirement.without.0 != 0;
        Some(())
    }

    const fn operand(&mut self, slot: usize, place: &Place) -> Option<()> {
        let dwords = match place.sizing {
            Sizing::Fixed => place.dwords,
            Sizing::Where(when, dwords) if when.get().with.0 == Features::WAVE64.0 && when.get().without.0 == 0 => {
                if self.is_wave64 {
                    dwords
                } else {
                    place.dwords
                }
            }
            _ => return None,
        } as u32;
        let piece = place.field.0[0];
        require!(place.field.0[1].width == 0 && !place.scalar.exists());
        require!(matches!(place.alignment, Alignment::Tuples) && (place.accepts(VGPR) || !place.accepts(AGPR)));
        require!(piece.at < 64 || place.accepts & !AGPR == VGPR && self.plan.third_slot == u8::MAX);
        if place.accepts(IMMEDIATE) {
            return self.immediate(slot, place);
        }
        if slot < 4 {
            self.plan.bus |= (self.uses_bus(place) as u64 * class::SCALAR as u64) << (16 * slot);
        } else {
            self.plan.fifth_uses_bus = self.uses_bus(place);
        }
        if place.field.is_empty() {
            let start = some!(selectors::start(place, dwords, self.generation));
            self.plan.has_extras |= place.accepts == LITERAL;
            let (only, index) = match implied(place, dwords) {
                Some(register) => (Slot::named(register), start + Slot::named(register).code()),
                None if place.accepts == OFF => (Slot::OFF, selectors::OFF),
                None if place.accepts == LITERAL && dwords == 1 => (Slot::LITERAL, start + Slot::LITERAL.code()),
                None => return None,
            };
            return self.takes_only(slot, only, index);
        }

        require!(!place.accepts(OFF));
        some!(self.classes(slot, place, dwords));
        let (mask, rotation) = (place.field.room() as u16 & Slot::CODE, piece.at.wrapping_sub(piece.from) % 64);
        let spot = Spot { table: some!(selectors::start(place, dwords, self.generation)), mask, rotation };
        if piece.at < 64 {
            self.plan.spots[slot] = spot;
            self.plan.settled &= !(piece.ones() << piece.at);
            self.plan.sources |= (piece.ones() << piece.at) * place.accepts(LITERAL) as u64;
        } else {
            self.plan.spots[slot].table = spot.table;
            (self.plan.third_slot, self.plan.third) = (slot as u8, spot);
        }
        if place.half.exists() {
            require!(place.half.0 < 64 && slot < 4 && piece.at < 64);
            self.plan.halves[slot] = place.half;
        }
        each!(&(stored, bit) in &[(NEG, place.neg), (ABS, place.abs)] => {
            if bit.exists() {
                self.plan.modifiers |= stored << slot;
                self.add_move(stored.trailing_zeros() as u8 + slot as u8, bit.0, 1);
            }
        });
        self.plan.modifiers |= (place.sext.exists() as u64 * SEXT) << slot;
        Some(())
    }

    const fn takes_only(&mut self, slot: usize, operand: Slot, index: u16) -> Option<()> {
        (self.plan.rejects[slot], self.plan.spots[slot].table) = (!traits(operand), index);
        require!(traits(operand) != class::UNKNOWN);
        Some(())
    }

    const fn uses_bus(&self, place: &Place) -> bool {
        self.shape.has(CONSTANT_BUS) && matches!(place.role, Role::Use)
    }

    const fn has_narrow_literal(&self) -> bool {
        each!(place in self.shape.places() => {
            if place.get().dwords == 1 && place.get().accepts(LITERAL) && self.uses_bus(place.get()) {
                return true;
            }
        });
        false
    }

    const fn classes(&mut self, slot: usize, place: &Place, dwords: u32) -> Option<()> {
        let (size, room) = (some!(Slot::size_of(dwords)), place.field.room());
        require!(size < LOW_HALF);
        let (mut taken, mut awkward): (Traits, Traits) = (0, 0);
        if place.accepts(VGPR) {
            require!(room & 0xfe == 0xfe && (room & 1 == 1 || self.plan.is_second_half));
            taken |= traits(Slot::new(kind::VGPR, size, selector::FIRST_VGPR));
            taken |= match (place.half.exists(), place.half_is_in_field()) {
                (true, true) => class::HALF,
                (true, false) => class::HALF | class::ODD,
                _ => class::ODD * (dwords > 1 && !self.needs_alignment) as Traits,
            };
            awkward |= class::VGPR * (place.half.exists() && place.half_is_in_field()) as Traits;
        }
        if place.accepts(SGPR) {
            require!(!room & 0x7f < scalar_alignment(dwords) as u64);
            taken |= traits(Slot::new(kind::SGPR, size, 0));
        }
        require!(!place.accepts(INLINE | LITERAL) || room & 0xff == 0xff);
        taken |= const { traits(Slot::INLINE) } * place.accepts(INLINE) as Traits;
        // One literal that is read at two widths takes the bus twice, which only the general path counts.
        if place.accepts(LITERAL) && dwords > 1 && self.has_narrow_literal() {
            require!(self.plan.next == 0);
        } else if place.accepts(LITERAL) {
            taken |= const { traits(Slot::LITERAL) };
        }
        let mut rest: &[Common] = if place.accepts(COMMON_CLASSES) { COMMON } else { &[] };
        while let [Common { info, traits: its, code: own_code }, others @ ..] = rest {
            rest = others;
            if place.accepts & info.class != 0
                && (info.dwords == 0 || info.dwords as u32 == dwords)
                && let Some(code) = info.codes[self.generation as usize]
                && code as u64 & !room == 0
                && *its != class::UNKNOWN
            {
                require!(matches!(info.requires, RequirementId::None) && place.accepts(SGPR));
                awkward |= if code as u16 == *own_code { 0 } else { *its & !taken };
                taken |= *its;
            }
        }
        if slot < 4 {
            self.plan.awkward |= (awkward as u64) << (16 * slot);
        } else {
            // The fifth slot has no second look, so it refuses what is awkward.
            require!(awkward == 0 || self.plan.next == 0);
            taken &= !awkward;
        }
        self.plan.rejects[slot] = !taken;
        Some(())
    }

    const fn immediate(&mut self, slot: usize, place: &Place) -> Option<()> {
        let (piece, syntax, plan) = (place.field.0[0], place.syntax.get(), &mut self.plan);
        require!(place.accepts == IMMEDIATE && matches!(place.number, Number::Number) && place.min <= 0);
        require!(piece.from == 0 && piece.width < 32 && piece.at < 64 && !syntax.needs_symbol());
        require!(plan.immediate.ones == 0 && slot < 4);
        plan.immediate = Ranged { min: place.min, max: place.max as i32, ones: piece.ones() as u32, at: piece.at };
        plan.settled &= !(piece.ones() << piece.at);
        plan.dialect_mask = if syntax.has_dialects() { u8::MAX } else { 0 };
        self.takes_only(slot, Slot::IMMEDIATE, selectors::IMMEDIATE)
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
