//! From an instruction's leading bits to its format, and from there to its opcode.

use super::generated::{FORMATS, OpcodeTableId};
use crate::{
    isa::{DETAILS, Field, Opcode, RowId, SelectorsId, UnpackerId},
    target::Target,
};

const PREFIX_BITS: u8 = 9;

/// A row with the two of its details that the core reads, which spares it a load that all else would wait for.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub row: RowId,
    pub unpacker: UnpackerId,
    pub selectors: SelectorsId,
}

impl Start {
    const fn of(row: RowId) -> Self {
        let details = &DETAILS[row as usize];
        Self { row, unpacker: details.unpacker, selectors: details.selectors }
    }
}

/// The opcodes of one format. What the core reads comes first.
#[repr(C, align(32))]
pub(crate) struct OpcodeTable {
    /// By key, an opcode and the row to start from.
    pub opcodes: &'static [(Option<Opcode>, Start)],
    /// The pieces of the key, and what moves each to its place in the high word of a product.
    pub key_scales: [u64; 2],
    pub key_masks: [u32; 2],
    /// Words that fail this test have their entries `keys` further on, with the next row.
    pub test_mask: u64,
    pub test_value: u64,
    pub keys: u32,
    pub key: Field,
    /// In a dual-issue format, the table of the second operation.
    pub second_half: OpcodeTableId,
    /// Other opcodes that have one of the keys, on another chip or with other fixed bits.
    pub rivals: &'static [(u16, Opcode)],
}

impl OpcodeTable {
    pub const NONE: Self = Self {
        opcodes: &[],
        key_scales: [0; 2],
        key_masks: [0; 2],
        test_mask: 0,
        test_value: 0,
        keys: 0,
        key: Field::new(&[]),
        second_half: OpcodeTableId::None,
        rivals: &[],
    };

    /// That of the format that starts with this word.
    #[inline(always)]
    pub const fn of(target: &Target, word: u32) -> &'static Self {
        FORMATS[target.column()][(word >> (32 - PREFIX_BITS)) as usize].get()
    }

    /// For the fast paths. A table whose key they cannot read has no rows.
    #[inline(always)]
    pub const fn entry(&self, bits: u64) -> Option<(Opcode, &'static Start)> {
        let skipped = self.keys * (bits & self.test_mask != self.test_value) as u32;
        let low = (bits as u32 & self.key_masks[0]) as u64 * self.key_scales[0];
        let high = (bits as u32 & self.key_masks[1]) as u64 * self.key_scales[1];
        self.get(((low + high) >> 32) as usize + skipped as usize)
    }

    #[inline(always)]
    pub const fn get(&self, key: usize) -> Option<(Opcode, &'static Start)> {
        require!(key < self.opcodes.len());
        Some((some!(self.opcodes[key].0), &self.opcodes[key].1))
    }
}

#[allow(dead_code, reason = "there are no tables without a generation")]
pub(super) const fn by_key<const KEYS: usize>(entries: &[(usize, Opcode, RowId)]) -> [(Option<Opcode>, Start); KEYS] {
    let mut opcodes = [(None, Start::of(RowId::None)); KEYS];
    each!(&(key, opcode, row) in entries => { opcodes[key] = (Some(opcode), Start::of(row)) });
    opcodes
}

/// The formats of one generation, by the leading bits of the first word.
pub(super) type Formats = [OpcodeTableId; 1 << PREFIX_BITS];

/// Each table comes after its prefix and the length of that. Longer prefixes come later, and so win.
#[allow(dead_code, reason = "there are no tables without a generation")]
pub(super) const fn by_prefix(tables: &[(usize, u8, OpcodeTableId)]) -> Formats {
    let mut formats = [OpcodeTableId::None; _];
    each!(&(prefix, bits, table) in tables => {
        let free = PREFIX_BITS - bits;
        each!(low < 1 << free => { formats[prefix << free | low] = table });
    });
    formats
}
