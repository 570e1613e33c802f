//! The spec's `[equivalents]`. Each entry lists *ways* to write the same operation on different generations.

use super::{Source, generated::EQUIVALENTS};
use crate::{
    instruction::Instruction,
    isa::{Generation, Modifier, Opcode, OperandName},
    operand::int,
    target::Target,
};

pub struct Equivalents {
    /// The opcodes that a way applies to if it has no `opcode` of its own.
    pub opcodes: &'static [Opcode],
    /// The names of the `[meanings]` entries whose differences this rewrite resolves.
    pub settles: &'static [&'static str],
    pub ways: &'static [Way],
}

pub struct Way {
    pub opcode: Option<Opcode>,
    pub generations: &'static [Generation],
    /// The required modifier values. A modifier that only the entry's other ways list must have its default value.
    pub modifiers: &'static [(Modifier, i64)],
    pub immediate: Option<i64>,
    pub swapped: Option<[OperandName; 2]>,
    pub is_nothing: bool,
}

/// The possible replacements for an instruction on `to`, best first, each with the names of the differences in meaning
/// that it resolves. `None` means that the instruction is dropped.
pub(super) fn candidates(
    source: &Source,
    to: Target,
) -> impl Iterator<Item = (Option<Instruction>, &'static [&'static str])> {
    let written = EQUIVALENTS.iter().filter_map(|all| Some((all, all.ways.iter().find(|way| all.is_in(way, source))?)));
    written.flat_map(move |(all, from)| {
        let ways = [from].into_iter().chain(all.ways).filter(move |way| way.generations.contains(&to.generation()));
        ways.filter_map(move |way| match way.is_nothing {
            true => Some((None, all.settles)),
            false => Some((Some(rewritten(source, from, way)?), all.settles)),
        })
    })
}

impl Equivalents {
    /// Whether the source instruction matches `way`.
    fn is_in(&self, way: &Way, source: &Source) -> bool {
        let instruction = &source.instruction;
        let has_opcode =
            way.opcode.map_or_else(|| self.opcodes.contains(&instruction.opcode()), |it| it == instruction.opcode());
        if !has_opcode || way.is_nothing || !way.generations.contains(&source.target.generation()) {
            return false;
        }
        let is_listed = |modifier| self.ways.iter().flat_map(|way| way.modifiers).any(|&(it, _)| it == modifier);
        let listed = || instruction.modifiers().filter(|&(modifier, _)| is_listed(modifier));
        let has_modifiers = listed().count() == way.modifiers.len() && listed().all(|it| way.modifiers.contains(&it));
        let has_immediate = way.immediate.is_none() || way.immediate == source.immediate().map(|(_, number)| number);
        has_modifiers && has_immediate
    }
}

/// Rewrites the instruction from one way to another. Returns `None` if the ways do not have the same operands.
fn rewritten(source: &Source, from: &Way, to: &Way) -> Option<Instruction> {
    let mut instruction = source.instruction;
    for &(modifier, _) in from.modifiers {
        instruction = instruction.without_modifier(modifier);
    }
    if let Some(opcode) = to.opcode.filter(|&opcode| opcode != instruction.opcode()) {
        instruction = with_opcode(&instruction, opcode)?;
    }
    for &(modifier, value) in to.modifiers {
        instruction = instruction.with_modifier(modifier, value);
    }
    for names in [from.swapped, to.swapped].into_iter().flatten() {
        let (first, second) = (instruction.operand_index(names[0])?, instruction.operand_index(names[1])?);
        let swapped = instruction.with_operand(first, instruction.operand(second)?);
        instruction = swapped.with_operand(second, instruction.operand(first)?);
    }
    if let Some(number) = to.immediate {
        instruction = instruction.with_operand(source.immediate()?.0, int(number));
    }
    Some(instruction)
}

/// Changes the opcode, keeping the modifiers and matching the operands by name.
fn with_opcode(instruction: &Instruction, opcode: Opcode) -> Option<Instruction> {
    let mut result = Instruction::new(opcode);
    for index in 0..result.operand_count() {
        let old_index = instruction.operand_index(result.operand_name(index)?)?;
        result = result.with_operand(index, instruction.operand(old_index)?);
    }
    Some(instruction.modifiers().fold(result, |result, (modifier, value)| result.with_modifier(modifier, value)))
}
