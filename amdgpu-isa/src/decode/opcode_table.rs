//! Finds an instruction's format from its leading bits, and then its opcode.

use super::generated::{FORMATS, OpcodeTableId};
use crate::{
    isa::{DETAILS, Field, Opcode, RowId, SelectorsId, UnpackerId},
    target::Target,
};

const PREFIX_BITS: u8 = 9;

/// A row, with a copy of the two `Details` that the core reads. The copy saves a load on the critical path.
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

/// The opcodes of one format, indexed by the *key*: the bits that identify an opcode. The fields that the core reads
/// come first.
#[repr(C, align(32))]
pub(crate) struct OpcodeTable {
    /// For each key, the opcode and the first row to try.
    pub opcodes: &'static [(Option<Opcode>, Start)],
    /// The multiplier and the mask for each piece of the key. The products assemble the key in their high 32 bits.
    pub key_scales: [u64; 2],
    pub key_masks: [u32; 2],
    /// If the first two words fail this test, their entry is `keys` further on, and starts from a later row.
    pub test_mask: u64,
    pub test_value: u64,
    pub keys: u32,
    pub key: Field,
    /// In a dual-issue format, the table of the second operation.
    pub second_half: OpcodeTableId,
    /// Opcodes that share a key with one in `opcodes`, but are on other chips or have other fixed bits.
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

    /// Returns the table of the format whose first word is `word`.
    #[inline(always)]
    pub const fn of(target: &Target, word: u32) -> &'static Self {
        FORMATS[target.column()][(word >> (32 - PREFIX_BITS)) as usize].get()
    }

    /// Looks up the opcode for the fast paths. If they cannot extract a table's key, that table has no rows.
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

/// Builds the index from `(prefix, prefix length, table)` entries. Longer prefixes come later, and so take priority.
#[allow(dead_code, reason = "there are no tables without a generation")]
pub(super) const fn by_prefix(tables: &[(usize, u8, OpcodeTableId)]) -> Formats {
    let mut formats = [OpcodeTableId::None; _];
    each!(&(prefix, bits, table) in tables => {
        let free = PREFIX_BITS - bits;
        each!(low < 1 << free => { formats[prefix << free | low] = table });
    });
    formats
}
