//! Handles an offset that does not fit its field, by adding the excess to the address.

use alloc::vec;

use super::{Planned, Planner, copies::width};
use crate::{
    backend::VirtualInstruction,
    facts::{Flag, Unit},
    idiom::{self, part, policy},
    isa::{Counter, Feature, Modifier, Opcode, OperandName},
    operand::{NamedRegister, Operand, RegisterFile, Value, bits, int},
};

/// The offset that stays in the field is a multiple of this, because some accesses drop the low bits of each term of an
/// address.
const KEPT_MULTIPLE: i64 = 16;

impl Planner {
    /// Moves some or all of the offset into the address. `encoded_as` is the opcode that will hold the rest. Returns
    /// `None` if the offset already fits, or if it does more than add to one address.
    pub(super) fn split_offset(&mut self, instruction: VirtualInstruction, encoded_as: Opcode) -> Option<Planned> {
        if let Some(offset) = self.scalar_offset_for_base(&instruction, encoded_as) {
            let base = instruction.named(OperandName::Sbase).filter(|&it| width(it) == Some(2))?;
            let rest = instruction.with_named(OperandName::Offset, int(0).any());
            return Some(self.add_to(rest, OperandName::Sbase, base, offset));
        }

        let offset = instruction.modifier(Modifier::Offset).filter(|&it| it != 0)?;
        let forms = || self.target.forms(encoded_as).filter_map(|form| self.target.form_facts(encoded_as, form));
        let is_usable = !self.misapplies(encoded_as, offset);
        let ranges = || forms().filter(|_| is_usable).filter_map(|form| form.modifier_range(Modifier::Offset));
        require!(!ranges().any(|range| range.contains(offset)) && self.is_plain_offset(&instruction, encoded_as));
        // Several chips mishandle negative offsets, so never leave one in the field.
        let kept =
            offset.clamp(0, ranges().map(|range| range.max()).max().unwrap_or(0)) / KEPT_MULTIPLE * KEPT_MULTIPLE;
        self.add_to_address(instruction.with_modifier(Modifier::Offset, kept).in_any_form(), offset - kept)
    }

    /// Returns a scalar access's constant offset if it must be added to the base address. An offset that would mean the
    /// same in an SGPR is left for `move_operands`.
    fn scalar_offset_for_base(&self, instruction: &VirtualInstruction, opcode: Opcode) -> Option<i64> {
        let offset = match instruction.named(OperandName::Offset)?.value() {
            Value::Int(offset) => offset,
            Value::Bits(pattern) => pattern.cast_signed(),
            _ => return None,
        };
        let is_movable = u32::try_from(offset).is_ok() && !self.scales_scalar_offset(instruction);
        (!is_movable && !self.target.offset_range(opcode)?.contains(offset)).then_some(offset)
    }

    /// Whether a scalar access scales an offset that is in a register. A constant offset is always in bytes.
    pub(super) fn scales_scalar_offset(&self, instruction: &VirtualInstruction) -> bool {
        let (target, opcode) = (self.target, instruction.opcode());
        let mut forms = target.forms(opcode).filter_map(|form| target.form_facts(opcode, form));
        instruction.modifier(Modifier::ScaleOffset) == Some(1)
            || forms.any(|form| form.requires().contains(Feature::HasScalarFlatScratchInsts))
    }

    /// Whether the hardware may compute the wrong address if `offset` is in the offset field.
    fn misapplies(&self, opcode: Opcode, offset: i64) -> bool {
        let target = self.target;
        let mut forms = target.forms(opcode).filter_map(|form| target.form_facts(opcode, form));
        let policy = if target.is_scratch_access(opcode) {
            (offset < 0).then_some(&policy::NEGATIVE_SCRATCH_OFFSET)
        } else {
            // A flat access is the only vector memory access that may go to either LDS or memory.
            let is_flat = forms.any(|form| form.unit() == Unit::VectorMemory && form.counters().contains(Counter::Ds));
            is_flat.then_some(&policy::FLAT_OFFSET)
        };
        policy.is_some_and(|it| it.modifiers(target).any(|required| required == (Modifier::Offset, 0)))
    }

    /// Whether the offset only adds to one address. This is false if it also applies to LDS, or holds control bits.
    fn is_plain_offset(&self, instruction: &VirtualInstruction, opcode: Opcode) -> bool {
        let Some(form) = self.target.forms(opcode).find_map(|form| self.target.form_facts(opcode, form)) else {
            return false;
        };
        let reaches_lds = instruction.modifier(Modifier::Lds) == Some(1)
            || form.counters().contains(Counter::Async)
            || form.implicit_uses().overlaps(NamedRegister::M0.into());
        match form.unit() {
            Unit::DataShare => {
                let has_controls =
                    form.flags().contains(Flag::SideEffects) || form.requires().contains(Feature::HasDsSrc2Insts);
                self.target.offset_range(opcode).is_some() && !has_controls
            }
            _ => !reaches_lds,
        }
    }

    fn add_to_address(&mut self, instruction: VirtualInstruction, bytes: i64) -> Option<Planned> {
        use OperandName::{Addr, Offset, Saddr, Sbase, Srsrc, Vaddr};
        let is_set = |modifier| instruction.modifier(modifier) == Some(1);
        let is_pointer = |name| instruction.named(name).is_some_and(|it| width(it) == Some(2));
        let is_buffer = instruction.index_of(Srsrc).is_some();
        // Add to the vector offset, because a buffer's bounds check and swizzling ignore the scalar offset. A buffer
        // offset cannot be negative.
        if is_buffer && !is_set(Modifier::Addr64) {
            let terms = u32::from(is_set(Modifier::Idxen)) + u32::from(is_set(Modifier::Offen));
            let has_terms =
                instruction.index_of(Vaddr).is_some() && instruction.named(Vaddr).map_or(Some(0), width) == Some(terms);
            return (bytes > 0 && has_terms).then(|| self.add_to_buffer_offset(instruction, bytes));
        }
        let name = match [Sbase, Saddr, Vaddr].into_iter().find(|&name| is_pointer(name)) {
            Some(pointer) => pointer,
            None if instruction.index_of(Sbase).is_some() => (bytes > 0).then_some(Offset)?,
            None if instruction.index_of(Addr).is_some() => Addr,
            None if instruction.named(Saddr).is_some() => Saddr,
            None => (!is_set(Modifier::ScaleOffset)).then_some(Vaddr)?,
        };
        Some(match instruction.named(name) {
            Some(address) => self.add_to(instruction, name, address, bytes),
            None => {
                instruction.index_of(name)?;
                self.legalize(instruction.with_named(name, int(bytes).any()))
            }
        })
    }

    fn add_to(&mut self, instruction: VirtualInstruction, name: OperandName, address: Operand, bytes: i64) -> Planned {
        let is_scalar = matches!(name, OperandName::Sbase | OperandName::Saddr | OperandName::Offset);
        let count = width(address).filter(|&it| it == 2).unwrap_or(1);
        let sum = self.temporary(if is_scalar { RegisterFile::Sgpr } else { RegisterFile::Vgpr }, count);
        let [low, high] = [bytes, bytes >> 32].map(|word| int((word as i32).into()).any());
        let (idiom, operands) = match (is_scalar, count) {
            (true, 2) => (&idiom::ADD_SCALAR_PAIR, vec![sum, address, low, high, bits(bytes.cast_unsigned()).any()]),
            (true, _) => (&idiom::ADD_SCALAR, vec![sum, address, low]),
            (false, 2) => (&idiom::ADD_VECTOR_PAIR, vec![sum, address, low, high]),
            (false, _) => (&idiom::ADD_VECTOR, vec![sum, address, low]),
        };
        self.idiom(idiom, &operands, &[instruction.with_named(name, sum)])
    }

    /// Adds `bytes` to the offset in a buffer access's `vaddr`, which may hold an index, an offset, both or neither.
    fn add_to_buffer_offset(&mut self, instruction: VirtualInstruction, bytes: i64) -> Planned {
        let [has_index, has_offset] = [Modifier::Idxen, Modifier::Offen].map(|it| instruction.modifier(it) == Some(1));
        let position = u32::from(has_index);
        let old = instruction.named(OperandName::Vaddr);
        let new = self.temporary(RegisterFile::Vgpr, position + 1);
        let access = instruction.with_named(OperandName::Vaddr, new).with_modifier(Modifier::Offen, 1);
        let (offset, bytes) = (part(new, position, 1), int(bytes).any());

        let mut code =
            old.filter(|_| has_index).map_or(Ok(vec![]), |old| self.copy(part(new, 0, 1), part(old, 0, 1)))?;
        code.extend(match old.filter(|_| has_offset) {
            Some(old) => self.idiom(&idiom::ADD_VECTOR, &[offset, part(old, position, 1), bytes], &[])?,
            None => self.copy(offset, bytes)?,
        });
        code.extend(self.legalize(access)?);
        Ok(code)
    }
}
