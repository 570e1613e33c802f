//! From an instruction's leading bits to its format, and from there to its opcode.

use crate::isa::{Field, Opcode, RowId};

const PREFIX_BITS: u8 = 9;

/// The opcodes of one format. What the core reads comes first.
#[repr(C)]
pub(super) struct OpcodeTable {
    pub literal_finder: LiteralFinder,
    /// By key, an opcode and the row to start from.
    pub opcodes: &'static [Option<(Opcode, RowId)>],
    /// The pieces of the key, and what moves each to its place in the high word of a product.
    pub key_scales: [u64; 2],
    pub key_masks: [u32; 2],
    /// The size of the format with nothing after it.
    pub words: u8,
    pub key: Field,
    pub prefix: u16,
    pub prefix_bits: u8,
    /// It gives the second operation of a pair.
    pub is_second_half: bool,
    /// Other opcodes that have one of the keys, on another chip or with other fixed bits.
    pub rivals: &'static [(u16, Opcode)],
}

impl OpcodeTable {
    /// For the fast paths. A table whose key they cannot read has no rows.
    #[inline(always)]
    pub const fn entry(&self, word: u32) -> Option<(Opcode, RowId)> {
        let low = (word & self.key_masks[0]) as u64 * self.key_scales[0];
        let high = (word & self.key_masks[1]) as u64 * self.key_scales[1];
        self.get(((low + high) >> 32) as usize)
    }

    #[inline(always)]
    pub const fn get(&self, key: usize) -> Option<(Opcode, RowId)> {
        if key < self.opcodes.len() { self.opcodes[key] } else { None }
    }
}

/// The fields of a format that can ask for a literal, as masks of the first two words.
pub(super) struct LiteralFinder {
    pub fields: u64,
    pub lowest_bits: u64,
    pub highest_bits: u64,
    /// The literal's selector in each field.
    pub selectors: u64,
}

impl LiteralFinder {
    /// A field that holds the selector differs from it by zero, and only such a field borrows when one is subtracted.
    #[inline(always)]
    pub const fn finds_one(&self, bits: u64) -> bool {
        let differences = (bits ^ self.selectors) & self.fields;
        differences.wrapping_sub(self.lowest_bits) & !differences & self.highest_bits != 0
    }
}

#[allow(dead_code, reason = "there are no tables without a generation")]
pub(super) const fn by_key<const KEYS: usize>(entries: &[(usize, Opcode, RowId)]) -> [Option<(Opcode, RowId)>; KEYS] {
    let mut opcodes = [None; KEYS];
    each!(&(key, opcode, row) in entries => { opcodes[key] = Some((opcode, row)) });
    opcodes
}

/// The formats of one generation.
pub(super) struct Formats {
    tables: &'static [OpcodeTable],
    by_prefix: [u8; 1 << PREFIX_BITS],
}

impl Formats {
    /// Longer prefixes come later in `tables`, and so win. A pair's second half follows its first.
    #[allow(dead_code, reason = "there are no tables without a generation")]
    pub const fn new(tables: &'static [OpcodeTable]) -> Self {
        let mut by_prefix = [u8::MAX; 1 << PREFIX_BITS];
        each!(index, table in tables => {
            let free = PREFIX_BITS - table.prefix_bits;
            if !table.is_second_half {
                each!(low < 1 << free => { by_prefix[(table.prefix as usize) << free | low] = index as u8 });
            }
        });
        Self { tables, by_prefix }
    }

    #[inline(always)]
    pub const fn table(&self, word: u32, is_second_half: bool) -> Option<&'static OpcodeTable> {
        let index = self.by_prefix[(word >> (32 - PREFIX_BITS)) as usize] as usize + is_second_half as usize;
        if index < self.tables.len() { Some(&self.tables[index]) } else { None }
    }
}
