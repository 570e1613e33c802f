//! What an instruction's leading bits say before its opcode is known.
//!
//! The size of one instruction is all that the next waits for, so that comes from here, by the
//! shortest chain of loads.

use super::{ROUTES, Way};
use crate::{
    Opcode, Target,
    isa::{DECODERS, ENABLED_GENERATIONS, OpcodeTable, selector},
};

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Head {
    /// The fields that can ask for a literal, and the lowest and the highest bit of each.
    sources: u64,
    lows: u64,
    highs: u64,
    /// Those fields when each does.
    literals: u64,
    /// Where its keys start in `ENTRIES`.
    start: u32,
    key_masks: [u32; 2],
    key_rotations: [u8; 2],
    pub words: u8,
}

const MAX_HEADS: usize = 32;

/// An opcode, and the id of its first plan.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub(super) struct Entry(pub Opcode, pub u16);

impl Entry {
    const NONE: Self = Self(Opcode::ALL[0], 0);
}

/// The first is for words with no format.
const ENTRY_COUNT: usize = {
    let mut count = 1;
    each!(decoder in DECODERS => { each!(table in decoder.tables => { count += key_count(table) }) });
    count
};

const fn key_count(table: &OpcodeTable) -> usize {
    table.key.room() as usize + 1
}

#[allow(long_running_const_eval)]
static TABLES: ([[Head; MAX_HEADS]; ENABLED_GENERATIONS], [Entry; ENTRY_COUNT]) = {
    let (mut heads, mut entries) = ([[Head::NONE; MAX_HEADS]; ENABLED_GENERATIONS], [Entry::NONE; ENTRY_COUNT]);
    let mut start = 1;
    each!(column, decoder in DECODERS => {
        each!(index, table in decoder.tables => {
            if let (Some(head), Some(way), true) = (Head::of(table), Way::of(table.form), decoder.tables.len() < MAX_HEADS) {
                heads[column][index] = Head { start: start as u32, ..head };
                let routes = &ROUTES[column];
                each!(key, opcode in table.opcodes => {
                    if let Some(opcode) = *opcode {
                        entries[start + key] = Entry(opcode, routes[opcode as usize].1[way as usize]);
                    }
                });
            }
            start += key_count(table);
        });
    });
    (heads, entries)
};

impl Head {
    const NONE: Self = Self {
        sources: 0,
        lows: 0,
        highs: 0,
        literals: 0,
        start: 0,
        key_masks: [0; 2],
        key_rotations: [0; 2],
        words: 0,
    };

    const fn of(table: &OpcodeTable) -> Option<Self> {
        let mut head = Self { words: table.words, ..Self::NONE };
        each!(index, piece in &table.key.0 => {
            if piece.width > 0 && (index > 1 || piece.at >= 64) {
                return None;
            } else if piece.width > 0 {
                head.key_masks[index] = (piece.ones() << piece.from) as u32;
                head.key_rotations[index] = piece.at.wrapping_sub(piece.from) % 64;
            }
        });
        each!(field in table.sources => {
            head.sources |= field.spread(u64::MAX) as u64;
            head.lows |= field.spread(1) as u64;
            head.highs |= field.spread(field.room() / 2 + 1) as u64;
            head.literals |= field.spread(selector::LITERAL as u64) as u64;
        });
        Some(head)
    }

    #[inline(always)]
    pub const fn find(target: &Target, bits: u64, is_second_half: bool) -> &'static Self {
        let index = DECODERS[target.column()].index(bits as u32) + is_second_half as usize;
        &TABLES.0[target.column()][index % MAX_HEADS]
    }

    /// The top bit of each field that asks for a literal, which alone borrows, and perhaps of those above it.
    #[inline(always)]
    pub const fn literals(&self, bits: u64) -> u64 {
        let differences = (bits ^ self.literals) & self.sources;
        differences.wrapping_sub(self.lows) & !differences & self.highs
    }

    #[inline(always)]
    pub const fn entry(&self, bits: u64) -> Entry {
        let low = bits.rotate_right(self.key_rotations[0] as u32) as u32 & self.key_masks[0];
        let key = low | bits.rotate_right(self.key_rotations[1] as u32) as u32 & self.key_masks[1];
        TABLES.1[self.start.wrapping_add(key) as usize]
    }
}
