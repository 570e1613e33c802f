//! Tracks the modes that change which VGPRs an operand refers to: gfx1250's banks, and indexing on GFX8 and GFX9.

use alloc::vec;

use super::{
    access::{BANK_SIZE, file, flag},
    finding::Obstacle,
    flow::Flow,
    program::{Program, StepId},
    rules::{Groups, Profile, group},
    waits,
};
use crate::{abi, operand::Value};

/// The VGPR addressing mode. Each field has bits for the three sources and then for the result.
#[derive(Clone, Copy, PartialEq)]
struct Mode {
    /// Two bits per operand. `None` if the banks differ between paths, or are set from a register.
    banks: Option<u8>,
    /// One bit per operand, which is set if the operand may be indexed.
    indexed: u8,
}

impl Mode {
    const PLAIN: Self = Self { banks: Some(0), indexed: 0 };

    fn join(self, other: Self) -> Self {
        Self { banks: self.banks.filter(|_| self.banks == other.banks), indexed: self.indexed | other.indexed }
    }

    #[inline]
    fn after(self, program: &Program, step: StepId) -> Self {
        use group::{CALL, SELECTS_BANKS, STARTS_INDEXING, STOPS_INDEXING, WRITES_MODE};
        let class = program.class(step);
        let groups = [SELECTS_BANKS, STARTS_INDEXING, STOPS_INDEXING, WRITES_MODE, CALL];
        if groups.into_iter().fold(false, |any, group| any | class.is(group)) {
            self.changed_by(program, step)
        } else {
            self
        }
    }

    #[cold]
    fn changed_by(self, program: &Program, step: StepId) -> Self {
        let class = program.class(step);
        let immediate = || program.instruction(step).and_then(|it| waits::immediate(program.model.target, &it));
        if class.is(group::SELECTS_BANKS) {
            Self { banks: immediate().map(|bits| bits as u8), ..self }
        } else if class.is(group::STARTS_INDEXING) {
            Self { indexed: indexed_operands(program, step), ..self }
        } else if class.is(group::STOPS_INDEXING) {
            Self { indexed: 0, ..self }
        } else if class.is(group::WRITES_MODE) {
            Self { banks: banks_after_mode_write(program, step, self.banks), ..self }
        } else {
            Self::PLAIN
        }
    }
}

fn indexed_operands(program: &Program, step: StepId) -> u8 {
    let last = program.instruction(step).and_then(|instruction| instruction.operands().next_back());
    match last.map(|operand| operand.value()) {
        Some(Value::Int(bits)) => bits as u8,
        _ => u8::MAX,
    }
}

/// Returns the banks after a write of `MODE`, which holds them. A write of their bits makes them unknown, unless it
/// leaves them all 0.
fn banks_after_mode_write(program: &Program, step: StepId, banks: Option<u8>) -> Option<u8> {
    let (target, instruction) = (program.model.target, program.instruction(step)?);
    let bank_bits = match abi::mode_bank_offset(target) {
        0 => return banks,
        first => 0xff_u64 << first,
    };
    let hwreg = waits::immediate(target, &instruction)?;
    let (offset, size) = (hwreg >> 6 & 0x1f, (hwreg >> 11) + 1);
    let written = ((1_u64 << size) - 1) << offset & bank_bits;
    if written == 0 {
        return banks;
    }
    let value = match instruction.operands().next_back()?.value() {
        Value::Int(number) => number as u32,
        Value::Literal(word) => word,
        _ => return None,
    };
    (u64::from(value) << offset & written == 0 && (written == bank_bits || banks == Some(0))).then_some(0)
}

/// Adjusts each VGPR access for the banks and the indexing in effect at its instruction.
pub(super) fn resolve(program: &mut Program, flow: &mut Flow) {
    let has_banks = abi::mode_bank_offset(program.model.target) != 0;
    let may_change = [group::SELECTS_BANKS, group::STARTS_INDEXING].into_iter().any(|group| program.has_any(group));
    if !(may_change || has_banks && program.has_any(group::WRITES_MODE)) {
        return;
    }
    let mut modes = vec![None; flow.blocks.len()];
    let mut pending: alloc::vec::Vec<_> = flow.roots.iter().map(|&root| (root, Mode::PLAIN)).collect();
    while let Some((block, incoming)) = pending.pop() {
        let (node, known) = (&flow.blocks[block as usize], &mut modes[block as usize]);
        let mode = known.map_or(incoming, |known| incoming.join(known));
        if known.replace(mode) != Some(mode) {
            let outgoing = node.steps.clone().fold(mode, |mode, step| mode.after(program, step));
            pending.extend(node.successors.iter().map(|&next| (next, outgoing)));
        }
    }

    for (node, mode) in flow.blocks.iter().zip(modes) {
        let mut mode = mode.unwrap_or(Mode::PLAIN);
        let mut is_reported = false;
        for step in node.steps.clone() {
            if mode != Mode::PLAIN && program.accesses(step).iter().any(|access| access.file == file::VGPR) {
                remap(program, step, mode);
                if mode.banks.is_none() && !core::mem::replace(&mut is_reported, true) {
                    flow.obstacles.push((step, Obstacle::UnknownBanks));
                }
            }
            mode = mode.after(program, step);
        }
    }
}

fn remap(program: &mut Program, step: StepId, mode: Mode) {
    let Some(instruction) = program.instruction(step) else { return };
    let (target, tables) = (program.model.target, program.model.tables);
    let operands_of = |opcode| {
        let groups = Groups::of(Profile::of(target, opcode).groups());
        tables.banks.iter().find(|(members, _)| members.include(&groups)).map(|(_, operands)| operands)
    };
    let halves = [operands_of(instruction.opcode()), instruction.partner().and_then(operands_of)];
    let is_indexable = program.class(step).is(group::VALU);
    program.steps[step as usize].is_remapped = true;
    for access in program.accesses_mut(step).iter_mut().filter(|access| access.file == file::VGPR) {
        let operands = halves[usize::from(access.is(flag::SECOND_HALF))].zip(access.operand);
        let Some(field) = operands.and_then(|(all, name)| all.iter().position(|names| names.contains(&name))) else {
            continue;
        };
        let shift = BANK_SIZE * u16::from(mode.banks.unwrap_or(0) >> (2 * field) & 3);
        access.slots.first += shift;
        access.slots.end += if access.is(flag::INDEXED) { 0 } else { shift };
        if mode.banks.is_none() || is_indexable && mode.indexed >> field & 1 != 0 {
            access.index(target);
        }
    }
}
