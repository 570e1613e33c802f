//! Reading and replacing an instruction's operands.

use super::{Instruction, Parts};
use crate::{
    isa::OperandName,
    operand::{Operand, Register, Value},
};

impl Instruction {
    /// The number of operands. In a dual-issue pair, the second half's operands follow the first half's.
    #[inline]
    pub const fn operand_count(&self) -> usize {
        Parts::of(self).operand_count()
    }

    /// The operand at `index`, counting from 0 in the order of the builder's arguments.
    #[inline]
    pub const fn operand(&self, index: usize) -> Option<Operand> {
        Parts::of(self).operand(index)
    }

    /// The name of the operand at `index`, such as `vdst` or `src0`.
    pub const fn operand_name(&self, index: usize) -> Option<OperandName> {
        let parts = Parts::of(self);
        Some(parts.parameter(some!(parts.slot_of(index))).name)
    }

    /// The index of the operand with that name. If both halves of a pair have one, this returns the first half's.
    pub const fn operand_index(&self, name: OperandName) -> Option<usize> {
        each!(index < self.operand_count() => {
            if matches!(self.operand_name(index), Some(found) if found as u8 == name as u8) {
                return Some(index);
            }
        });
        None
    }

    /// All of its operands. One that was never set is [`Value::Invalid`].
    pub fn operands(&self) -> impl ExactSizeIterator<Item = Operand> + DoubleEndedIterator + Clone + use<> {
        let parts = Parts::of(self);
        (0..parts.operand_count()).map(move |index| parts.operand(index).unwrap_or(Operand::new(Value::Invalid)))
    }

    /// Sets or replaces an operand. With an index past the last, the instruction fails to encode.
    #[inline]
    pub const fn with_operand<Kind>(self, index: usize, operand: Operand<Kind>) -> Self {
        Parts::of(&self).with_operand(index, operand.any()).finish()
    }

    /// Replaces each numbered register or tuple that an operand names, in order, and each entry of
    /// an address list. Source modifiers are kept. The result is checked when it is encoded.
    ///
    /// ```
    /// use amdgpu_isa::{operand::{RegisterFile, s, v}, ops::v_add_f16};
    ///
    /// let renamed = v_add_f16(v(0).h(), -v(1), s(2)).map_registers(|register| match register.file() {
    ///     RegisterFile::Vgpr => register.with_first(register.first() + 8),
    ///     _ => register,
    /// });
    /// assert_eq!(renamed, v_add_f16(v(8).h(), -v(9), s(2)));
    /// ```
    pub fn map_registers(self, mut map: impl FnMut(Register) -> Register) -> Self {
        let mut parts = Parts::of(&self);
        for (index, operand) in self.operands().enumerate() {
            let value = match operand.value() {
                Value::Register(register) => Value::Register(map(register)),
                Value::List(list) => list.map(&mut map).map_or(Value::Invalid, Value::List),
                _ => continue,
            };
            parts = parts.with_operand(index, operand.with_value(value));
        }
        parts.finish()
    }
}
