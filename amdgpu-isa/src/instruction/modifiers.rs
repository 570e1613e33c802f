//! Reading and setting an instruction's modifiers.

use super::{Fault, Instruction};
use crate::{
    Modifier, Opcode,
    isa::Interface,
    packed::{Dialect, PORTABLE_NUMERIC_SHIFT},
    symbol,
};

/// The first slot's source modifiers. Each later slot's are one bit higher.
pub(crate) const NEG: u64 = 1;
pub(crate) const ABS: u64 = 1 << 8;
pub(crate) const SEXT: u64 = 1 << 16;
/// The generator shares out the rest.
pub(crate) const NAMED_MODIFIERS: u128 = !0 << 24;

/// A value that no modifier has room for.
const UNFIT: i64 = 1 << 40;

impl Instruction {
    /// A modifier's value, which is its default if it was not set. A flag is 0 or 1, and a list has
    /// its first element in the lowest bit.
    ///
    /// None if no form of the opcode has it, if it has no default and was not set, or if
    /// it was set to more than any chip has room for.
    #[inline]
    pub const fn modifier(&self, modifier: Modifier) -> Option<i64> {
        let (interface, info) = (self.modifier_owner(), modifier.info());
        let stored = ((self.modifier_bits() ^ interface.defaults) & modifier.mask()) >> info.shift;
        let is_unfit = self.fault.is(Fault::ModifierOutOfRange(modifier));
        if !interface.has(modifier) || stored >> info.bits != 0 || is_unfit {
            return None;
        }
        Some(if info.signed { (stored as i64) << (64 - info.bits) >> (64 - info.bits) } else { stored as i64 })
    }

    /// The modifiers that differ from their defaults.
    pub fn modifiers(&self) -> impl Iterator<Item = (Modifier, i64)> + Clone + use<> {
        let instruction = *self;
        let set = Modifier::ALL.iter().filter(move |modifier| instruction.modifier_bits() & modifier.mask() != 0);
        set.filter_map(move |&modifier| Some((modifier, instruction.modifier(modifier)?)))
    }

    /// Sets a modifier by number. The methods named after each modifier are usually clearer.
    #[inline(always)]
    pub const fn with_modifier(mut self, modifier: Modifier, value: i64) -> Self {
        self.store_modifier(self.last_opcode().folding_interface(), modifier, value);
        self
    }

    /// The same, for an opcode that is only known at run time.
    pub(crate) const fn set_modifier(&mut self, modifier: Modifier, value: i64) {
        self.store_modifier(self.modifier_owner(), modifier, value);
    }

    #[inline(always)]
    const fn store_modifier(&mut self, interface: &Interface, modifier: Modifier, value: i64) {
        let info = modifier.info();
        let lowest = if info.signed { -1 << (info.bits - 1) } else { 0 };
        if !interface.has(modifier) {
            self.fault = Fault::NoSuchModifier(modifier).stored();
        } else {
            // Storing it either way leaves the optimizer a plain range check, and no choice of values.
            if value.wrapping_sub(lowest) >> info.bits != 0 {
                self.fault = Fault::ModifierOutOfRange(modifier).stored();
            }
            let stored = ((value & ((1 << info.bits) - 1)) as u128) << info.shift ^ interface.defaults;
            self.set_modifier_bits(self.modifier_bits() & !modifier.mask() | stored & modifier.mask());
            if let Modifier::Format = modifier {
                self.dialect = Dialect::RAW;
            }
        }
    }

    /// Puts a modifier back to its default.
    pub const fn without_modifier(mut self, modifier: Modifier) -> Self {
        if self.modifier_owner().has(modifier) {
            self.set_modifier_bits(self.modifier_bits() & !modifier.mask());
        }
        self
    }

    /// Sets [`Modifier::Format`] by its two names. Each target packs or numbers them in its own way.
    pub const fn buffer_format(self, data: symbol::DataFormat, numeric: symbol::NumericFormat) -> Self {
        let format = data.number() | numeric.number() << PORTABLE_NUMERIC_SHIFT;
        Self { dialect: Dialect::PORTABLE, ..self.with_modifier(Modifier::Format, format as i64) }
    }

    /// In a pair, only the second half has modifiers.
    #[inline(always)]
    pub(crate) const fn modifier_owner(&self) -> &'static Interface {
        self.last_opcode().interface()
    }

    #[inline(always)]
    const fn last_opcode(&self) -> Opcode {
        if let Some(partner) = self.partner { partner } else { self.opcode }
    }

    /// Whether a flag is there and set.
    pub(crate) const fn has_flag(&self, modifier: Modifier) -> bool {
        matches!(self.modifier(modifier), Some(1))
    }

    #[inline(always)]
    pub(crate) const fn modifier_bits(&self) -> u128 {
        self.modifiers[0] as u128 | (self.modifiers[1] as u128) << 64
    }

    #[inline(always)]
    pub(crate) const fn set_modifier_bits(&mut self, bits: u128) {
        self.modifiers = [bits as u64, (bits >> 64) as u64];
    }

    /// Whether a slot has one of `NEG`, `ABS` and `SEXT`.
    #[inline(always)]
    pub(crate) const fn is(&self, source_modifier: u64, slot: usize) -> bool {
        self.modifiers[0] & source_modifier << slot != 0
    }

    #[inline(always)]
    pub(crate) const fn set_source_modifiers(&mut self, slot: usize, neg: bool, abs: bool, sext: bool) {
        self.modifiers[0] |= ((NEG * neg as u64) | (ABS * abs as u64) | (SEXT * sext as u64)) << slot;
    }
}

/// The elements side by side, with the first in the lowest bits.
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
