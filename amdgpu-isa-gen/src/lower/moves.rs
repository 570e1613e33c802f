//! Plans how the fast paths copy modifiers from an `Instruction` to the machine code, and back.
//!
//! An `Instruction` stores each modifier as its difference from the default. If every value of a modifier's field is
//! legal, the modifier needs no check, and its bits can simply be moved.

use super::{
    Miss, covered, lanes,
    layout::{CodeField, Layout, Number},
    room,
};
use crate::resolve::{Detail, Generation, Isa, ModifierInfo, ModifierPlace, Shape};

/// The bit positions at which an `Instruction` stores the first slot's source modifiers. Each later slot adds one.
pub const NEG: u8 = 0;
pub const ABS: u8 = 8;
pub const SEXT: u8 = 16;

/// A group of bits that one shift moves from bit `from` of the stored modifiers to bit `at` of the machine code. The
/// group does not cross a 64-bit boundary on either side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Move {
    pub from: u8,
    pub at: u8,
    pub mask: u32,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Moves {
    /// The stored modifier bits that the shape can encode.
    pub allowed: u128,
    /// The stored bits that must be set, because the shape's fixed bits imply them.
    pub required: u128,
    /// The stored bits that are encoded by `moves` or as the layout's number.
    pub movable: u128,
    pub moves: Vec<Move>,
}

/// The context that `Moves::new` needs besides the shape.
pub struct Surroundings<'i, 's> {
    pub isa: &'i Isa<'s>,
    pub generation: &'i Generation<'s>,
    /// The slot of the shape's first operand.
    pub first_slot: u8,
    /// The modifiers that make an operand wider in any of the opcode's shapes.
    pub widening: &'i [&'s str],
}

impl Moves {
    /// Also sets the layout's number, if a modifier can serve as one.
    pub fn new(shape: &Shape, layout: &mut Layout, around: &Surroundings) -> Result<Self, Miss> {
        let mut moves = Self::default();
        for (slot, place) in (around.first_slot..).zip(shape.operands.iter()) {
            for (key, first) in [("neg", NEG), ("abs", ABS), ("sext", SEXT)] {
                let Some(at) = lanes::bit_of(place, key) else { continue };
                moves.allowed |= 1 << (first + slot);
                if key != "sext" {
                    moves.add(Move { from: first + slot, at, mask: 1 })?;
                }
            }
        }
        for place in shape.modifiers.iter() {
            moves.add_modifier(place, layout, around)?;
        }
        moves.take_number(layout, around.isa);
        Ok(moves)
    }

    fn add_modifier(&mut self, place: &ModifierPlace, layout: &mut Layout, around: &Surroundings) -> Result<(), Miss> {
        let info = modifier(around.isa, place.modifier);
        let syntax = around.isa.syntaxes.iter().find(|syntax| syntax.name.text == place.syntax);
        if info.entry.required || syntax.is_some_and(|syntax| syntax.has_dialects()) {
            return Err("has a modifier that cannot be left out, or that generations pack differently");
        }
        let stored = ((1 << info.bits) - 1) << info.shift;
        self.allowed |= stored;

        let room = room(&place.field);
        let is_plain = room != 0
            && place.requires.with.is_empty()
            && place.requires.without.is_empty()
            && u64::from(place.default) & !room == 0
            && !around.widening.contains(&place.modifier);
        let symbols =
            syntax.filter(|syntax| syntax.needs_symbol()).map(|it| around.isa.symbols_of(it.entry.symbols.as_ref()));
        let is_legal = |value: u64| {
            let names = |symbol: &crate::resolve::Symbol| {
                let mut spellings = symbol.spellings.iter().filter(|it| it.is_printed && u64::from(it.number) == value);
                matches!(symbol.detail, Detail::None)
                    && spellings
                        .any(|it| it.generations.contains(&around.generation.index) && it.requires == <_>::default())
            };
            (place.range.0..=place.range.1).contains(&(value as i64)) && symbols.is_none_or(|all| all.iter().any(names))
        };
        match place.pin {
            Some(true) if is_plain && place.default == 0 && is_legal(1) => self.required |= 1 << info.shift,
            Some(false) if place.default & 1 == 0 => self.allowed &= !(1 << info.shift),
            Some(_) => return Err("needs a modifier that has rules of its own"),
            None if !is_plain => {}
            None if place.modifier == "offset" && symbols.is_none() && place.default == 0 => {
                let (min, max) = place.range;
                let run = place.field.runs[0];
                let field = CodeField { from: run.from, at: run.at, width: run.width };
                let is_one_run = covered(&place.field) == ((1 << room.count_ones()) - 1) << run.at
                    && room & (room + 1) == 0
                    && place.field.runs.is_sorted_by_key(|run| run.at);
                let field = CodeField { width: room.count_ones() as u8, ..field };
                let number = Number { field, min, max, stored: (stored >> info.shift) as u32, packing: None };
                if is_one_run && info.entry.signed && layout.set_number(number) {
                    self.movable |= stored;
                }
            }
            None if room <= 0xff && !info.entry.signed && (0..=room).all(is_legal) => {
                // Skip a bit that also selects a VGPR's half: only the generated encoder combines the two.
                for (from, at) in
                    place.field.runs.iter().flat_map(|run| (0..run.width).map(|bit| (run.from + bit, run.at + bit)))
                {
                    if !layout.halves.contains(&Some(at)) {
                        self.add(Move { from: info.shift + from, at, mask: 1 })?;
                    }
                }
            }
            None => {}
        }
        Ok(())
    }

    /// Adds a move, merging it into an earlier one that shifts by the same distance if possible.
    fn add(&mut self, new: Move) -> Result<(), Miss> {
        if self.moves.iter().any(|it| u128::from(it.mask) << it.at & u128::from(new.mask) << new.at != 0) {
            return Err("has two modifiers in one bit");
        }
        self.movable |= u128::from(new.mask) << new.from;
        let gap = |it: &Move| {
            new.from.checked_sub(it.from).filter(|gap| {
                *gap < 32 && it.at + gap == new.at && (it.from / 64, it.at / 64) == (new.from / 64, new.at / 64)
            })
        };
        match self.moves.iter_mut().find_map(|it| Some((gap(it)?, it))) {
            Some((gap, earlier)) => earlier.mask |= new.mask << gap,
            None => self.moves.push(new),
        }
        Ok(())
    }

    /// Turns a move into the layout's number if its bits are contiguous and are stored in the place of `offset`.
    fn take_number(&mut self, layout: &mut Layout, isa: &Isa) {
        let offset = modifier(isa, "offset");
        self.moves.retain(|it| {
            let is_run =
                it.from == offset.shift && it.mask & it.mask.wrapping_add(1) == 0 && it.mask >> (offset.bits - 1) == 0;
            let has_default = u128::from(layout.bits) >> it.at & u128::from(it.mask) != 0;
            let field = CodeField { from: 0, at: it.at, width: it.mask.count_ones() as u8 };
            let number = Number { field, min: 0, max: it.mask.into(), stored: it.mask, packing: None };
            !(is_run && !has_default && layout.set_number(number))
        });
    }

    /// Returns the position in the machine code of a stored bit, if a move covers that bit.
    pub fn destination(&self, bit: u8) -> Option<u8> {
        let holds = |it: &&Move| bit >= it.from && it.mask.unbounded_shr((bit - it.from).into()) & 1 != 0;
        self.moves.iter().find(holds).map(|it| it.at + (bit - it.from))
    }
}

/// Finds a modifier by name. The fallback is arbitrary: if the spec lacks the modifier, the generated code does not
/// compile anyway.
fn modifier<'i, 's>(isa: &'i Isa<'s>, name: &str) -> &'i ModifierInfo<'s> {
    isa.modifiers.iter().find(|it| it.name.text == name).unwrap_or(&isa.modifiers[0])
}
