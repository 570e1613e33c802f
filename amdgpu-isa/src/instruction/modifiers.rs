//! Reading and setting an instruction's modifiers.

use super::{Fault, Instruction, Parts, StoredFault, hint};
use crate::{
    isa::{ABS_SHIFT, Modifier, ModifierSet, NEG_SHIFT, Opcode, SEXT_SHIFT, SyntaxId, symbol},
    operand::packed::{Dialect, PORTABLE_NUMERIC_SHIFT},
};

/// The bits of the first slot's source modifiers. Each later slot uses the next higher bit.
pub(crate) const NEG: u64 = 1 << NEG_SHIFT;
pub(crate) const ABS: u64 = 1 << ABS_SHIFT;
pub(crate) const SEXT: u64 = 1 << SEXT_SHIFT;
/// The bits above the source modifiers, which the generator allocates to the named modifiers.
pub(crate) const NAMED_MODIFIERS: u128 = !0 << 24;

/// A value that is too large for every modifier.
const UNFIT: i64 = 1 << 40;

impl Instruction {
    /// A modifier's value, which is its default if it was not set. A flag is 0 or 1, and a list has
    /// its first element in the lowest bit.
    ///
    /// It is `None` if no form of the opcode has the modifier, if the modifier has no default and was not set,
    /// or if it was set to a value that is too large for every chip.
    #[inline]
    pub const fn modifier(&self, modifier: Modifier) -> Option<i64> {
        Parts::of(self).modifier(modifier)
    }

    /// The modifiers that differ from their defaults.
    pub fn modifiers(&self) -> impl Iterator<Item = (Modifier, i64)> + Clone + use<> {
        let parts = Parts::of(self);
        let set = Modifier::ALL.iter().filter(move |modifier| parts.modifier_bits() & modifier.mask() != 0);
        set.filter_map(move |&modifier| Some((modifier, parts.modifier(modifier)?)))
    }

    /// Sets a modifier to a numeric value. The methods named after each modifier are usually clearer.
    #[inline(always)]
    pub const fn with_modifier(self, modifier: Modifier, value: i64) -> Self {
        let mut parts = Parts::of(&self);
        parts.store_modifier(&parts.last_opcode().folding_interface().modifiers, modifier, value);
        parts.finish_inline()
    }

    /// Puts a modifier back to its default. If it was set to a value that is too large for every chip, the instruction
    /// remains invalid.
    pub const fn without_modifier(self, modifier: Modifier) -> Self {
        let mut parts = Parts::of(&self);
        if parts.modifier_set().has(modifier) {
            parts.set_modifier_bits(parts.modifier_bits() & !modifier.mask());
        }
        parts.finish()
    }

    /// Sets [`Modifier::Format`] from a data format and a numeric format. Each target encodes the two in its own way.
    #[inline(always)]
    pub const fn buffer_format(self, data: symbol::DataFormat, numeric: symbol::NumericFormat) -> Self {
        let format = data.number() | numeric.number() << PORTABLE_NUMERIC_SHIFT;
        let parts = Parts::of(&self.with_modifier(Modifier::Format, format as i64));
        Parts { dialect: Dialect::PORTABLE, ..parts }.finish_inline()
    }
}

/// An instruction's stored modifiers, with the defaults and the fault that are needed to read them.
#[derive(Clone, Copy)]
pub(crate) struct ModifierValues<'a> {
    pub set: &'a ModifierSet,
    pub stored: u128,
    pub fault: StoredFault,
}

impl ModifierValues<'_> {
    /// As [`Instruction::modifier`].
    #[inline]
    pub const fn get(&self, modifier: Modifier) -> Option<i64> {
        let info = modifier.info();
        // A required modifier has an extra bit, which is set while the modifier has no value.
        let stored =
            ((self.stored ^ self.set.defaults) >> info.shift) as u64 & ((1 << (info.bits + info.required as u8)) - 1);
        if !self.set.has(modifier) || stored >> info.bits != 0 || self.fault.is(Fault::ModifierOutOfRange(modifier)) {
            return None;
        }
        Some(if info.signed { (stored as i64) << (64 - info.bits) >> (64 - info.bits) } else { stored as i64 })
    }

    /// Whether the opcode has this flag and it is set.
    pub const fn has_flag(&self, modifier: Modifier) -> bool {
        matches!(self.get(modifier), Some(1))
    }
}

impl Parts {
    /// `set` must be the opcode's modifier set.
    #[inline(always)]
    pub const fn modifier_values<'a>(&self, set: &'a ModifierSet) -> ModifierValues<'a> {
        ModifierValues { set, stored: self.modifier_bits(), fault: self.fault }
    }

    #[inline]
    pub const fn modifier(&self, modifier: Modifier) -> Option<i64> {
        self.modifier_values(self.modifier_set()).get(modifier)
    }

    pub const fn set_modifier(&mut self, modifier: Modifier, value: i64) {
        self.store_modifier(self.modifier_set(), modifier, value);
    }

    #[inline(always)]
    pub(super) const fn store_modifier(&mut self, set: &ModifierSet, modifier: Modifier, value: i64) {
        let info = modifier.info();
        let lowest = if info.signed { -1 << (info.bits - 1) } else { 0 };
        if !set.has(modifier) {
            (self.fault, self.has_flaw) = (Fault::NoSuchModifier(modifier).stored(), true);
        } else {
            let value = self.keeping_hint(modifier, value);
            // The value is stored even if it is out of range, so that this compiles to a range check with no select.
            let is_unfit = (value < lowest) | (value >= lowest + (1 << info.bits));
            self.has_flaw |= is_unfit;
            if is_unfit {
                self.fault = Fault::ModifierOutOfRange(modifier).stored();
            }
            let stored = ((value & ((1 << info.bits) - 1)) as u128) << info.shift ^ set.defaults;
            self.set_modifier_bits(self.modifier_bits() & !modifier.mask() | stored & modifier.mask());
            if let Modifier::Format = modifier {
                self.dialect = Dialect::RAW;
            }
        }
    }

    /// In a pair, only the second half has modifiers.
    #[inline(always)]
    pub const fn modifier_set(&self) -> &'static ModifierSet {
        &self.last_opcode().interface().modifiers
    }

    #[inline(always)]
    pub const fn last_opcode(&self) -> Opcode {
        if let Some(partner) = self.partner { partner } else { self.opcode }
    }

    /// Whether the opcode has this flag and it is set.
    pub const fn has_flag(&self, modifier: Modifier) -> bool {
        matches!(self.modifier(modifier), Some(1))
    }

    #[inline(always)]
    pub const fn modifier_bits(&self) -> u128 {
        self.modifiers[0] as u128 | (self.modifiers[1] as u128) << 64
    }

    #[inline(always)]
    pub const fn set_modifier_bits(&mut self, bits: u128) {
        self.modifiers = [bits as u64, (bits >> 64) as u64];
    }

    /// Whether a slot has one of `NEG`, `ABS` and `SEXT`.
    #[inline(always)]
    pub const fn is(&self, source_modifier: u64, slot: usize) -> bool {
        self.modifiers[0] & source_modifier << slot != 0
    }

    #[inline(always)]
    pub const fn set_source_modifiers(&mut self, slot: usize, neg: bool, abs: bool, sext: bool) {
        self.modifiers[0] |= ((NEG * neg as u64) | (ABS * abs as u64) | (SEXT * sext as u64)) << slot;
    }
}

/// Packs elements of `bits` bits each into one value, with the first in the lowest bits.
#[inline(always)]
const fn pack(elements: &[u8], bits: usize) -> i64 {
    let mut packed = 0;
    each!(index, &element in elements => {
        if element >> bits != 0 || index >= 8 {
            return UNFIT;
        }
        packed |= (element as i64) << (index * bits);
    });
    packed
}

generated!("modifier_methods.rs");
