//! From an instruction's leading bits to its format, and from there to its opcode.

use super::{Field, Form, Opcode};

const PREFIX_BITS: u8 = 9;

/// The opcodes of one format.
pub(crate) struct OpcodeTable {
    pub prefix: u16,
    pub prefix_bits: u8,
    /// It gives the second operation of a pair.
    pub is_second_half: bool,
    pub key: Field,
    /// The form and the size of the format with nothing after it.
    pub form: Form,
    pub words: u8,
    /// The fields that can ask for a literal.
    pub sources: &'static [Field],
    pub opcodes: &'static [Option<Opcode>],
    /// Other opcodes that have one of the keys, on another chip or with other fixed bits.
    pub rivals: &'static [(u16, Opcode)],
}

pub(crate) const fn by_key<const KEYS: usize>(entries: &[(usize, Opcode)]) -> [Option<Opcode>; KEYS] {
    let mut opcodes = [None; KEYS];
    each!(&(key, opcode) in entries => { opcodes[key] = Some(opcode) });
    opcodes
}

/// The formats of one generation.
pub(crate) struct Decoder {
    pub tables: &'static [OpcodeTable],
    by_prefix: [u8; 1 << PREFIX_BITS],
}

impl Decoder {
    /// Longer prefixes come later in `tables`, and so win. A pair's second half follows its first.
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

    /// The position of the word's table. It is past the last if there is none.
    #[inline(always)]
    pub const fn index(&self, word: u32) -> usize {
        self.by_prefix[(word >> (32 - PREFIX_BITS)) as usize] as usize
    }

    pub const fn table(&self, word: u32, is_second_half: bool) -> Option<&'static OpcodeTable> {
        let index = self.index(word) + is_second_half as usize;
        if index < self.tables.len() { Some(&self.tables[index]) } else { None }
    }
}
