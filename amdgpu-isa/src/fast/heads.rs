//! What an instruction's leading bits say before its opcode is known.
//!
//! The size of one instruction is all that the next waits for, so that comes from here, by the
//! shortest chain of loads.

use crate::{
    Form, Opcode, Target,
    isa::{DECODERS, ENABLED_GENERATIONS, OpcodeTable, selector},
};

#[derive(Clone, Copy)]
pub(super) struct Head {
    /// The fields that can ask for a literal, and the lowest and the highest bit of each.
    sources: u64,
    lows: u64,
    highs: u64,
    /// Those fields when each does.
    literals: u64,
    opcodes: &'static [Option<Opcode>],
    key_masks: [u32; 2],
    key_rotations: [u8; 2],
    pub words: u8,
    pub is_e64: bool,
    pub is_dual: bool,
}

const MAX_HEADS: usize = 32;

const HEADS: &[[Head; MAX_HEADS]; ENABLED_GENERATIONS] = &{
    let mut heads = [[Head::NONE; MAX_HEADS]; ENABLED_GENERATIONS];
    each!(column, decoder in DECODERS => {
        each!(index, table in decoder.tables => {
            if decoder.tables.len() < MAX_HEADS {
                heads[column][index] = Head::of(table);
            }
        });
    });
    heads
};

impl Head {
    const NONE: Self = Self {
        sources: 0,
        lows: 0,
        highs: 0,
        literals: 0,
        opcodes: &[],
        key_masks: [0; 2],
        key_rotations: [0; 2],
        words: 0,
        is_e64: false,
        is_dual: false,
    };

    const fn of(table: &OpcodeTable) -> Self {
        let (is_e64, is_dual) = (matches!(table.form, Form::E64), matches!(table.form, Form::Vopd));
        let mut head = Self { opcodes: table.opcodes, words: table.words, is_e64, is_dual, ..Self::NONE };
        if table.form.info().dual.is_some() && !is_dual {
            return Self::NONE;
        }
        each!(index, piece in &table.key.0 => {
            if piece.width > 0 && (index > 1 || piece.at >= 64) {
                return Self::NONE;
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
        head
    }

    #[inline(always)]
    pub const fn find(target: &Target, bits: u64, is_second_half: bool) -> &'static Self {
        let index = DECODERS[target.column()].index(bits as u32) + is_second_half as usize;
        &HEADS[target.column()][index % MAX_HEADS]
    }

    /// The top bit of each field that asks for a literal, which alone borrows, and perhaps of those above it.
    #[inline(always)]
    pub const fn literals(&self, bits: u64) -> u64 {
        let differences = (bits ^ self.literals) & self.sources;
        differences.wrapping_sub(self.lows) & !differences & self.highs
    }

    #[inline(always)]
    pub const fn opcode(&self, bits: u64) -> Option<Opcode> {
        let low = bits.rotate_right(self.key_rotations[0] as u32) as u32 & self.key_masks[0];
        let key = (low | bits.rotate_right(self.key_rotations[1] as u32) as u32 & self.key_masks[1]) as usize;
        if key < self.opcodes.len() { self.opcodes[key] } else { None }
    }
}
