//! The instructions that mend hazards.

use alloc::vec::Vec;

use super::{
    program::Program,
    rules::{Argument, Rule, Template},
    waits::{self, Limits},
};
use crate::{
    abi,
    instruction::Instruction,
    isa::{Opcode, OperandName},
    operand::{Operand, Register, RegisterFile, int, named, v},
    target::Target,
};

impl Template {
    /// `operand` looks up the consumer's operands by name.
    fn build(&self, operand: &dyn Fn(OperandName) -> Option<Operand>) -> Option<Instruction> {
        let mut instruction = Instruction::new(self.opcode);
        for (index, argument) in self.operands.iter().enumerate() {
            let operand = match *argument {
                Argument::Number(number) => int(number).any(),
                Argument::Named(register) => named(register).any(),
                Argument::Registers(file, first, count) => Register::new(file, first.into(), count.into()).operand(),
                Argument::Copied(name) => Operand::new(operand(name)?.value()),
            };
            instruction = instruction.with_operand(index, operand);
        }
        Some(self.modifiers.iter().fold(instruction, |it, &(modifier, value)| it.with_modifier(modifier, value)))
    }

    pub(super) fn copies_operand(&self) -> bool {
        self.operands.iter().any(|argument| matches!(argument, Argument::Copied(_)))
    }
}

/// Builds the instructions of a rule's `remedy`. Returns `None` if they need an operand that the consumer lacks.
pub(super) fn of_rule(rule: &Rule, consumer: Option<&Instruction>) -> Option<Vec<Instruction>> {
    let operand = |name| consumer?.operand(consumer?.operand_index(name)?);
    rule.remedy.iter().map(|template| template.build(&operand)).collect()
}

/// Makes one instruction of each kind that a rule may insert, so that their classes are known.
pub(super) fn make_samples(program: &mut Program, rule: &Rule) {
    let any_vgpr = v(0).any();
    let samples = rule.remedy.iter().filter_map(|template| template.build(&|_| Some(any_vgpr)));
    let swap = rule.swap_with.map(|opcode| swap(opcode, 0, 1));
    let limits = rule.wait.iter().fold(Limits::NONE, |limits, &counter| limits.with(counter, 0));
    for instruction in samples.chain(swap).chain(waits::instructions(program.model.target, limits)) {
        program.make(&instruction);
    }
}

/// The most wait states that one `s_nop` can provide.
pub(super) fn longest_nop(target: Target) -> u8 {
    1 << abi::nop_bits(target)
}

pub(super) fn nop(target: Target, wait_states: u8) -> Option<Instruction> {
    Some(Instruction::new(abi::padding(target)?).with_operand(0, int(i64::from(wait_states) - 1)))
}

pub(super) fn nops(target: Target, wait_states: u8) -> impl Iterator<Item = Instruction> {
    let longest = longest_nop(target);
    let lengths = (0..wait_states).step_by(longest.into()).map(move |done| longest.min(wait_states - done));
    lengths.filter_map(move |length| nop(target, length))
}

fn swap(opcode: Opcode, first: u32, second: u32) -> Instruction {
    Instruction::new(opcode).with_operand(0, v(first)).with_operand(1, v(second))
}

/// Rewrites an instruction to use a lower VGPR, which it does not otherwise use, instead of `vgpr`. Returns the swaps
/// to insert both before and after it, and the rewritten instruction.
pub(super) fn swap_away(
    opcode: Opcode,
    instruction: &Instruction,
    vgpr: u32,
) -> Option<(Vec<Instruction>, Instruction)> {
    let vgprs = || instruction.operands().filter_map(Operand::register).filter(|it| it.file() == RegisterFile::Vgpr);
    // Tuples must stay aligned, so registers move within an aligned pair, and both move if the instruction uses both.
    let pair = |first| Register::new(RegisterFile::Vgpr, first, 2);
    let from = pair(vgpr & !1);
    let is_free = |first: &u32| !vgprs().any(|used| used.overlaps(pair(*first)));
    let distance = from.first() - (0..from.first()).rev().skip(1).step_by(2).find(is_free)?;
    let moved: Vec<_> = from.numbers().filter(|number| vgprs().any(|used| used.numbers().contains(number))).collect();
    let swaps = moved.iter().map(|&number| swap(opcode, number - distance, number)).collect();
    let renamed =
        instruction.map_registers(|it| if it.overlaps(from) { it.with_first(it.first() - distance) } else { it });
    Some((swaps, renamed))
}
