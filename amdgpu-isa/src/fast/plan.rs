//! Boils a shape down to masks and rotations, at compile time.

use super::{PLANS_ASSUME_ALIGNMENT, RARE_LANES, SCALAR_BIT, decode::SlotTable};
use crate::{
    Form, Generation, Modifier, Opcode,
    encode::register::implied,
    instruction::{
        ABS, NEG,
        slot::{HIGH_HALF, LOW_HALF, Slot, kind, scalar_alignment},
    },
    isa::{
        Alignment, Bit, COMMON_REGISTERS, Features, FrameId, ModifierPlace, Number, Place, ROWS, RequirementId, Role,
        Shape, Sizing, class::*, rule::*, selector, symbol_numbers_below,
    },
};

pub(super) const MAX_OPERANDS: usize = 5;
pub(super) const MAX_MOVES: usize = 6;

/// The rules that the fast paths check, or that can only let more through.
const KNOWN_RULES: crate::isa::Rules = SPELLING
    | CONSTANT_BUS
    | ONE_SCALAR
    | READS_VCC
    | READS_M0
    | LANE_SELECT
    | SECOND_HALF
    | SHARED_SOURCE
    | FREE_BANKS;

/// The classes of slot that a plan's `accepts` is exact about. Of the others it knows nothing.
pub(super) const KNOWN_CLASSES: u64 = 0xff << (8 * kind::VGPR)
    | 0xff << (8 * kind::ODD_VGPR)
    | 0xff << (8 * kind::SGPR)
    | 0x7f << (8 * kind::NAMED)
    | bit(Slot::OFF)
    | bit(Slot::INLINE)
    | bit(Slot::LITERAL)
    | bit(Slot::IMMEDIATE);

/// A slot's class, as a bit of a mask.
#[inline(always)]
pub(super) const fn bit(slot: Slot) -> u64 {
    1 << (slot.0 >> 9 & 63)
}

/// Some bits of an instruction's stored modifiers, and where they go.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub from: u8,
    pub at: u8,
    pub mask: u8,
}

/// A number with a range: the immediate, or the `offset` modifier.
#[derive(Clone, Copy)]
pub(super) struct Ranged {
    pub min: i32,
    pub max: i32,
    pub at: u8,
    pub width: u8,
}

/// What `core` reads comes first, to keep it within two cache lines.
#[repr(C)]
pub(super) struct Plan {
    /// For each slot, the classes whose code goes in as it is.
    pub accepts: [u64; MAX_OPERANDS],
    /// The first two words with no opcode number, no operand, and each modifier at its default.
    pub bits: u64,
    /// Where those words must agree with `bits`, unless there are modifiers to decode.
    pub settled: u64,
    /// The bits of the first four slots that `core` needs to be clear.
    pub clear: u64,
    /// The scalar bit of each of the first four slots that uses the constant bus.
    pub bus: u64,
    /// The stored modifiers that must be set.
    pub required: u64,
    /// The first four slots, where they have no field.
    pub implied: u64,
    pub op_scale: u32,
    /// The largest immediate that `core` takes.
    pub core_immediate: u32,
    /// For each slot, the bits of its code that are encoded, and how far to rotate them.
    pub masks: [u16; MAX_OPERANDS],
    pub rotations: [u8; MAX_OPERANDS],
    pub bus_limit: u8,
    /// For each slot, where its selectors start in the decoder's table.
    pub tables: [u16; MAX_OPERANDS],
    /// The bit of the target's features that `core` needs.
    pub feature: u8,
    pub words: u8,
    pub form: Form,
    /// All ones if the immediate is packed in a generation's own way.
    pub dialect_mask: u8,
    pub immediate: Ranged,

    pub offset: Ranged,
    /// The stored modifiers that the shape has, and those of them that the plan can encode.
    pub modifiers: u64,
    pub movable: u64,
    pub moves: [Move; MAX_MOVES],
    /// For each slot, its bit for a high half.
    pub halves: [Bit; MAX_OPERANDS],
    /// For each slot, the common registers that it takes under another selector than their code.
    pub renumbered: [u8; MAX_OPERANDS],
    /// The slot that goes in the third word, if one does.
    pub third_slot: u8,
    pub fifth_uses_bus: bool,
    pub is_second_half: bool,
    pub frame: FrameId,
    pub requires: RequirementId,
    pub next: u16,
}

/// A bit that no target's features have, and one that all have.
pub(super) const NEVER: u8 = 128;
pub(super) const ALWAYS: u8 = 129;

impl Plan {
    /// Unsure of everything.
    pub const NONE: Self = Self {
        accepts: [bit(Slot::EMPTY); MAX_OPERANDS],
        bits: 0,
        settled: 0,
        clear: RARE_LANES,
        bus: 0,
        required: 0,
        implied: 0,
        op_scale: 0,
        core_immediate: 0,
        masks: [0; MAX_OPERANDS],
        rotations: [0; MAX_OPERANDS],
        bus_limit: u8::MAX,
        tables: [SlotTable::NOTHING; MAX_OPERANDS],
        feature: NEVER,
        words: 0,
        form: Form::Standard,
        dialect_mask: 0,
        immediate: Ranged { min: 0, max: 0, at: 0, width: 0 },
        offset: Ranged { min: 0, max: 0, at: 0, width: 0 },
        modifiers: 0,
        movable: 0,
        moves: [Move { from: 0, at: 0, mask: 0 }; MAX_MOVES],
        halves: [Bit::NONE; MAX_OPERANDS],
        renumbered: [0; MAX_OPERANDS],
        third_slot: u8::MAX,
        fifth_uses_bus: false,
        is_second_half: false,
        frame: FrameId::None,
        requires: RequirementId::None,
        next: 0,
    };

    /// The plan for an opcode's shape at `position`, or `NONE` if that has something unusual.
    #[allow(dead_code, reason = "there are no plans without a generation")]
    pub const fn of(opcode: Opcode, generation: Generation, position: usize, is_wave64: bool, next: u16) -> Self {
        let Some(column) = generation.info().column else { return Self::NONE };
        let shape = &ROWS[opcode as usize][column as usize].shapes.get()[position];
        let needs_alignment = PLANS_ASSUME_ALIGNMENT[column as usize];
        let plan = Self { next, ..Self::NONE };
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

const fn require(condition: bool) -> Option<()> {
    if condition { Some(()) } else { None }
}

impl Planner {
    const fn run(&mut self) -> Option<()> {
        let (shape, frame) = (self.shape, self.shape.frame.get());
        let op = frame.op.0[0];
        some!(require(shape.rules & !KNOWN_RULES == 0 && shape.places().len() <= MAX_OPERANDS));
        some!(require(frame.op.0[1].width == 0 && op.at < 32 && frame.op_offset as u64 <= frame.op.room()));
        some!(require(frame.words <= 3 && (frame.bits | frame.fixed) >> 64 == 0));

        let plan = &mut self.plan;
        (plan.form, plan.words, plan.frame, plan.requires) = (shape.form, frame.words, shape.frame, shape.requires);
        plan.is_second_half = shape.has(SECOND_HALF);
        plan.op_scale = ((op.width > 0) as u32) << op.at;
        // The opcode's number is added to this, so the offset can be here.
        plan.bits = frame.bits as u64 + frame.op_offset as u64 * plan.op_scale as u64;
        plan.settled =
            if frame.words == 1 { u32::MAX as u64 } else { u64::MAX } & !(frame.ignored as u64) & !(op.ones() << op.at);
        if shape.has(CONSTANT_BUS) {
            let limit = if shape.has(ONE_SCALAR) { 1 } else { self.generation.info().constant_bus };
            plan.bus_limit = limit - shape.has(READS_VCC | READS_M0) as u8;
        }

        each!(slot, place in shape.places() => { some!(self.operand(slot, place.get())) });
        each!(place in shape.modifiers.get().places => { some!(self.modifier(place)) });

        let requirement = shape.requires.get();
        let is_core = frame.words < 3 && shape.places().len() < MAX_OPERANDS && !shape.is_dual();
        self.plan.feature = match requirement.with.0.count_ones() {
            0 if is_core && requirement.without.0 == 0 => ALWAYS,
            1 if is_core && requirement.without.0 == 0 => requirement.with.0.trailing_zeros() as u8,
            _ => NEVER,
        };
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
        some!(require(
            place.field.0[1].width == 0 && !place.scalar.exists() && matches!(place.alignment, Alignment::Tuples)
        ));
        some!(require(place.accepts(VGPR) || !place.accepts(AGPR)));
        some!(require(piece.at < 64 || place.accepts & !AGPR == VGPR && self.plan.third_slot == u8::MAX));

        if place.accepts(IMMEDIATE) {
            return self.immediate(slot, place);
        }
        self.plan.accepts[slot] = some!(self.classes(slot, place, dwords));
        if slot < 4 {
            self.plan.bus |= (self.uses_bus(place) as u64) << SCALAR_BIT << (16 * slot);
        } else {
            self.plan.fifth_uses_bus = self.uses_bus(place);
        }
        if place.field.is_empty() {
            let operand = match implied(place, dwords) {
                Some(register) => Slot::named(register),
                None if place.accepts == OFF => Slot::OFF,
                None if place.accepts == LITERAL && dwords == 1 => Slot::LITERAL,
                None => return None,
            };
            // A fifth operand can be implied only as the second one is, which is how a carry goes.
            some!(require(slot < 4 || operand.0 == (self.plan.implied >> 16) as u16));
            self.plan.implied |= if slot < 4 { (operand.0 as u64) << (16 * slot) } else { 0 };
            (self.plan.accepts[slot], self.plan.renumbered[slot]) = (bit(operand), 0);
            return Some(());
        }

        some!(require(!place.accepts(OFF)));
        self.plan.masks[slot] = place.field.room() as u16 & Slot::CODE;
        self.plan.rotations[slot] = piece.at.wrapping_sub(piece.from) % 64;
        self.plan.tables[slot] = some!(SlotTable::start(place, dwords));
        if piece.at < 64 {
            self.plan.settled &= !(piece.ones() << piece.at);
        } else {
            self.plan.third_slot = slot as u8;
        }
        if place.half.exists() {
            some!(require(place.half.0 < 64 && slot < 4));
            self.plan.halves[slot] = place.half;
            self.plan.clear |= place.field.holds(place.half) << (16 * slot);
        }
        each!(&(stored, bit) in &[(NEG, place.neg), (ABS, place.abs)] => {
            if bit.exists() {
                self.plan.modifiers |= stored << slot;
                self.add_move(stored.trailing_zeros() as u8 + slot as u8, bit.0, 1);
            }
        });
        self.plan.modifiers |= (place.sext.exists() as u64 * crate::instruction::SEXT) << slot;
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

    const fn classes(&mut self, slot: usize, place: &Place, dwords: u32) -> Option<u64> {
        let (size, room) = (some!(Slot::size_of(dwords)), place.field.room());
        some!(require(size < LOW_HALF));
        let mut classes = 0;
        if place.accepts(VGPR) {
            some!(require(room & 0xfe == 0xfe && (room & 1 == 1 || self.plan.is_second_half)));
            classes |= bit(Slot::new(kind::VGPR, size, 0));
            if dwords > 1 && !self.needs_alignment {
                classes |= bit(Slot::new(kind::ODD_VGPR, size, 0));
            }
            if place.half.exists() {
                classes |= bit(Slot::new(kind::VGPR, LOW_HALF, 0)) | bit(Slot::new(kind::ODD_VGPR, LOW_HALF, 0));
            }
        }
        if place.accepts(SGPR) {
            some!(require(!room & 0x7f < scalar_alignment(dwords) as u64));
            classes |= bit(Slot::new(kind::SGPR, size, 0));
        }
        if place.accepts(INLINE | LITERAL) {
            some!(require(place.field.is_empty() || room & 0xff == 0xff));
            classes |= (place.accepts(INLINE) as u64 * bit(Slot::INLINE))
                | (place.accepts(LITERAL) as u64 * bit(Slot::LITERAL));
        }
        // One literal that is read at two widths takes the bus twice, which only the general path counts.
        if dwords > 1 && place.accepts(LITERAL) && self.has_narrow_literal() {
            some!(require(self.plan.next == 0));
            classes &= !bit(Slot::LITERAL);
        }
        each!(index, &register in COMMON_REGISTERS => {
            let info = register.info();
            if let Some(code) = info.codes[self.generation as usize]
                && place.accepts(info.class)
                && (info.dwords == 0 || info.dwords as u32 == dwords)
                && code as u64 & !room == 0
            {
                some!(require(matches!(info.requires, RequirementId::None)));
                if code as u16 == Slot::named(register).code() {
                    classes |= bit(Slot::named(register));
                } else {
                    self.plan.renumbered[slot] |= 1 << index;
                }
            }
        });
        Some(classes)
    }

    const fn immediate(&mut self, slot: usize, place: &Place) -> Option<()> {
        let (piece, syntax, plan) = (place.field.0[0], place.syntax.get(), &mut self.plan);
        some!(require(place.accepts == IMMEDIATE && matches!(place.number, Number::Number) && slot < 4));
        some!(require(piece.from == 0 && piece.width < 32 && piece.at < 64 && !syntax.needs_symbol()));
        plan.accepts[slot] = bit(Slot::IMMEDIATE);
        plan.implied |= (Slot::IMMEDIATE.0 as u64) << (16 * slot);
        plan.immediate = Ranged { min: place.min, max: place.max as i32, at: piece.at, width: piece.width };
        plan.core_immediate = place.max as u32;
        plan.settled &= !(piece.ones() << piece.at);
        plan.dialect_mask = if syntax.has_dialects() { u8::MAX } else { 0 };
        require(place.min <= 0)
    }

    const fn modifier(&mut self, place: &ModifierPlace) -> Option<()> {
        let (info, syntax, stored) = (place.modifier.info(), place.syntax.get(), place.modifier.mask());
        some!(require(!info.required && !syntax.has_dialects() && place.field.spread(place.default as u64) >> 64 == 0));
        self.plan.bits |= place.field.spread(place.default as u64) as u64;
        self.plan.modifiers |= stored as u64;
        let is_plain = stored >> 64 == 0 && matches!(place.requires, RequirementId::None) && !place.field.is_empty();
        match place.pin {
            Some(true) if !is_plain => return None,
            Some(true) => self.plan.required |= 1 << info.shift,
            Some(false) if is_plain => self.plan.modifiers &= !(1 << info.shift),
            _ if !is_plain => {}
            None if matches!(place.modifier, Modifier::Offset) && place.field.0[1].width == 0 && place.default == 0 => {
                let piece = place.field.0[0];
                self.plan.offset = Ranged { min: place.min, max: place.max, at: piece.at, width: piece.width };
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

/// The low half's size and the high half's differ in this bit of a slot.
pub(super) const HIGH_BIT: u16 = Slot::new(0, LOW_HALF ^ HIGH_HALF, 0).0;

const _: () = assert!(selector::FIRST_VGPR == 0x100 && kind::SGPR << 12 == 1 << SCALAR_BIT);
