//! Replaces an instruction that the target lacks with equivalent ones.

use alloc::{vec, vec::Vec};

use super::{Planned, Planner, copies::width};
use crate::{
    backend::{VirtualInstruction, trial::Trial},
    idiom::{self, is_plain, part},
    isa::{
        Modifier, Opcode,
        OperandName::{Saddr, Soffset, Srsrc, Vaddr, Vdata, Vdst},
    },
    operand::{OFF, Operand, RegisterFile, Value, int},
};

impl Planner {
    pub(super) fn substitute(&mut self, instruction: VirtualInstruction) -> Option<Planned> {
        let (target, opcode) = (self.target, instruction.opcode());
        if let Some(idiom) = idiom::substitute(opcode).filter(|it| it.exists_on(target)) {
            let operands: Option<Vec<_>> = (0..instruction.operand_count()).map(|it| instruction.operand(it)).collect();
            // Modifiers such as DPP or `clamp` can be carried over only if the substitute is a single instruction.
            let code = self.expand(idiom, &operands?).ok()?;
            let modifiers = || instruction.base().modifiers();
            require!(code.len() == 1 || modifiers().next().is_none() && !instruction.has_fault());
            let code = code.into_iter().map(|it| it.with_modifiers_of(&instruction)).map(|it| self.legalize(it));
            return Some(code.collect::<Result<Vec<_>, _>>().map(|parts| parts.concat()));
        }

        let flat = idiom::as_flat(opcode).filter(|&it| target.supports(it));
        let buffer =
            idiom::as_buffer(opcode).filter(|&it| target.supports(it) && idiom::DESCRIBE_BUFFER.exists_on(target));
        let other = flat.or(buffer)?;
        let address = instruction.named(Vaddr)?;
        let base = instruction.named(Saddr);
        require!(width(address).is_none_or(|it| it == if base.is_some() { 1 } else { 2 }));
        // With no `vdst`, a buffer atomic would return the old value over its data.
        let lacks_result = instruction.index_of(Vdst).is_some() && instruction.named(Vdst).is_none();
        require!(!(lacks_result && instruction.is_returning(target)));
        if let Some(base) = base.filter(|&it| width(it) != Some(2)) {
            return Some(self.with_base_in_pair(instruction, base));
        }
        self.split_offset(instruction, other).or_else(|| {
            Some(if flat.is_some() {
                self.as_flat(instruction, other, address, base)
            } else {
                self.as_buffer(instruction, other, base)
            })
        })
    }

    /// Copies a base address that is not a register pair into one. The copy fails unless the base is a constant or a
    /// value that the hardware supplies.
    fn with_base_in_pair(&mut self, global: VirtualInstruction, base: Operand) -> Planned {
        let pair = self.temporary(RegisterFile::Sgpr, 2);
        Ok([self.copy(pair, base)?, self.legalize(global.with_named(Saddr, pair))?].concat())
    }

    fn as_flat(
        &mut self,
        global: VirtualInstruction,
        opcode: Opcode,
        address: Operand,
        base: Option<Operand>,
    ) -> Planned {
        let flat = global.with_opcode(opcode).with_named(Saddr, OFF);
        let Some(base) = base else { return self.legalize(flat) };
        let sum = self.temporary(RegisterFile::Vgpr, 2);
        self.idiom(&idiom::ADD_VECTOR_PAIR, &[sum, base, address, int(0).any()], &[flat.with_named(Vaddr, sum)])
    }

    fn as_buffer(&mut self, global: VirtualInstruction, opcode: Opcode, base: Option<Operand>) -> Planned {
        let descriptor = self.temporary(RegisterFile::Sgpr, 4);
        let addressing = if base.is_some() { Modifier::Offen } else { Modifier::Addr64 };
        let buffer = global.with_opcode(opcode).with_modifier(addressing, 1);
        let buffer = buffer.with_named(Srsrc, descriptor).with_named(Soffset, int(0).any());
        let mut code = self.idiom(&idiom::DESCRIBE_BUFFER, &[descriptor, base.unwrap_or(int(0).any())], &[])?;
        match (global.named(Vdst), global.named(Vdata)) {
            // A buffer atomic returns the old value in the registers of its data.
            (Some(result), Some(data)) => {
                let both = self.temporary(RegisterFile::Vgpr, width(data).or(width(result)).unwrap_or(1));
                code.extend(self.copy(both, data)?);
                code.extend(self.legalize(buffer.with_named(Vdata, both))?);
                code.extend(self.copy(result, part(both, 0, width(result).unwrap_or(0)))?);
            }
            (Some(result), None) => code.extend(self.legalize(buffer.with_named(Vdata, result))?),
            (None, _) => code.extend(self.legalize(buffer)?),
        }
        Ok(code)
    }

    /// Copies an image's address list into one tuple, for a target that has no lists or only shorter ones.
    pub(super) fn with_address_in_tuple(&mut self, image: VirtualInstruction) -> Option<Vec<VirtualInstruction>> {
        let index = image.index_of(Vaddr)?;
        require!(image.operand(index).is_some_and(|it| matches!(it.value(), Value::List(_)) && is_plain(it)));
        let entries: Vec<_> = image.registers().filter(|it| it.0 == index).map(|it| it.1).collect();
        let tuple = self.temporary(RegisterFile::Vgpr, entries.iter().map(|entry| entry.count()).sum());
        let (mut code, mut filled) = (Vec::new(), 0);
        for entry in entries {
            code.extend(self.copy(part(tuple, filled, entry.count()), entry.operand()).ok()?);
            filled += entry.count();
        }
        code.extend(self.legalize(image.with_operand(index, tuple)).ok()?);
        Some(code)
    }

    /// Splits an illegal dual-issue pair into its halves. Both halves of a pair read their sources before either
    /// writes, so this may need to reorder them or use a temporary.
    pub(super) fn split_pair(&mut self, pair: VirtualInstruction) -> Planned {
        let Err(refusal) = Trial::free(self.target, &pair) else { return Ok(vec![pair]) };
        let physical = pair.lower(&mut |_| Err(refusal.clone()))?;
        let (x, y) = physical.halves().filter(|_| !pair.has_fault()).ok_or(refusal.clone())?;
        let (x, y) = (VirtualInstruction::from(x), VirtualInstruction::from(y));
        let result = |half: &VirtualInstruction| half.operand(0).and_then(Operand::register).ok_or(refusal.clone());
        let (x_result, y_result) = (result(&x)?, result(&y)?);
        let names = |half: &VirtualInstruction, register| half.registers().any(|it| it.1.overlaps(register));
        if x_result.overlaps(y_result) {
            return Err(refusal);
        }
        let code = match (names(&y, x_result), names(&x, y_result)) {
            (false, _) => [self.legalize(x)?, self.legalize(y)?].concat(),
            (true, false) => [self.legalize(y)?, self.legalize(x)?].concat(),
            (true, true) => {
                let held = self.temporary(x_result.file(), x_result.count());
                let is_tied = Trial::new(self.target, &x).map_or(true, |trial| trial.facts.is_read(0));
                let fill = if is_tied { self.copy(held, x_result.operand())? } else { Vec::new() };
                [fill, self.legalize(x.with_operand(0, held))?, self.legalize(y)?, self.copy(x_result.operand(), held)?]
                    .concat()
            }
        };
        Ok(code)
    }
}
