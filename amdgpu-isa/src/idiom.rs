//! Expands the *idioms* in `spec/idioms.toml`: short instruction sequences that do the same job on every generation.

#![cfg_attr(not(feature = "backend"), allow(dead_code, reason = "an assembler uses only those that branch"))]

use alloc::{vec, vec::Vec};

pub(crate) use generated::*;

use crate::{
    facts::Location,
    instruction::Instruction,
    isa::{Counter, Generations, Modifier, Opcode, WaveSize},
    operand::{NamedRegister, OFF, Operand, Register, RegisterFile, Value, int, named, ttmp},
    target::Target,
    wait::Wait,
};

#[allow(dead_code, unused_imports, unreachable_patterns, clippy::all)]
mod generated {
    use super::{Argument::*, Idiom, Line, Policy, Temporary};
    use crate::isa::*;

    generated!("idioms.rs");
}

pub(crate) struct Idiom {
    pub name: &'static str,
    /// The number of operands that the caller passes. The temporaries are numbered after them.
    operands: usize,
    temporaries: &'static [Temporary],
    code: &'static [(Generations, &'static [Line])],
}

pub(crate) struct Policy(&'static [(Generations, Modifiers)]);

type Modifiers = &'static [(Modifier, Argument)];

#[allow(dead_code, reason = "a spec need not use each")]
enum Temporary {
    Sgpr,
    Vgpr,
    Mask,
}

enum Line {
    Plain(Opcode, &'static [Argument], Modifiers),
    /// An operation on lane masks. It is written for wave64, and is narrowed for wave32.
    OnMasks(Opcode, &'static [Argument], Modifiers),
    Wait(&'static [Counter]),
}

enum Argument {
    Number(i64),
    Off,
    Named(NamedRegister),
    Ttmp(u32),
    Given(usize),
    /// Part of an operand's register tuple: the operand's index, the first register within it, and the count.
    Part(usize, u32, u32),
}

/// An instruction with its modifiers, and its operands. These are stored separately because they may be virtual.
pub(crate) struct Expanded(pub Instruction, pub Vec<Operand>);

fn on<T: Copy>(target: Target, variants: &[(Generations, T)]) -> Option<T> {
    variants.iter().find(|(generations, _)| generations & target.generation().bit() != 0).map(|it| it.1)
}

impl Idiom {
    pub fn exists_on(&self, target: Target) -> bool {
        on(target, self.code).is_some()
    }

    /// Returns the idiom's instructions, or `None` if the target has no such idiom. It calls `new_temporary` only for
    /// the temporaries that this target's code uses.
    pub fn expand(
        &self,
        target: Target,
        operands: &[Operand],
        new_temporary: &mut dyn FnMut(RegisterFile, u32) -> Operand,
    ) -> Option<Vec<Expanded>> {
        let mut temporaries = vec![None; self.temporaries.len()];
        let mut given = |position: usize| match position.checked_sub(self.operands) {
            // An overlay may name more operands than there are. Encoding then refuses the instruction.
            None => operands.get(position).copied().unwrap_or(Operand::new(Value::Invalid)),
            Some(index) => *temporaries[index].get_or_insert_with(|| match self.temporaries[index] {
                Temporary::Sgpr => new_temporary(RegisterFile::Sgpr, 1),
                Temporary::Vgpr => new_temporary(RegisterFile::Vgpr, 1),
                Temporary::Mask => new_temporary(RegisterFile::Sgpr, mask_width(target)),
            }),
        };
        let mut code = Vec::new();
        for line in on(target, self.code)? {
            match *line {
                Line::Wait(counters) => {
                    let waits = target.wait(counters.iter().copied().collect::<Wait>());
                    code.extend(waits.map(|wait| Expanded(wait, Vec::new())));
                }
                Line::Plain(opcode, arguments, modifiers) | Line::OnMasks(opcode, arguments, modifiers) => {
                    let is_narrowed = matches!(line, Line::OnMasks(..)) && target.wave_size() == WaveSize::Wave32;
                    let mut instruction = Instruction::new(if is_narrowed { in_wave32(opcode)? } else { opcode });
                    for (modifier, argument) in modifiers {
                        let Value::Int(value) = argument.operand(&mut given).value() else { return None };
                        instruction = instruction.with_modifier(*modifier, value);
                    }
                    let operands = arguments.iter().map(|argument| argument.operand(&mut given));
                    let operands = operands.map(|it| if is_narrowed { in_wave32_width(it) } else { it });
                    code.push(Expanded(instruction, operands.collect()));
                }
            }
        }
        Some(code)
    }

    /// Like `expand`, but for physical operands and an idiom that needs no temporaries.
    pub fn instructions(&self, target: Target, operands: &[Operand]) -> Option<Vec<Instruction>> {
        let code = self.expand(target, operands, &mut |_, _| Operand::new(Value::Invalid))?;
        let join = |Expanded(instruction, operands)| {
            operands.into_iter().enumerate().fold(instruction, |it, (index, operand)| it.with_operand(index, operand))
        };
        Some(code.into_iter().map(join).collect())
    }
}

impl Policy {
    pub fn modifiers(&self, target: Target) -> impl Iterator<Item = (Modifier, i64)> {
        on(target, self.0).unwrap_or_default().iter().filter_map(|(modifier, argument)| match *argument {
            Argument::Number(value) => Some((*modifier, value)),
            _ => None,
        })
    }
}

impl Argument {
    fn operand(&self, given: &mut dyn FnMut(usize) -> Operand) -> Operand {
        match *self {
            Self::Number(number) => int(number).any(),
            Self::Off => OFF,
            Self::Named(register) => named(register).any(),
            Self::Ttmp(number) => ttmp(number).any(),
            Self::Given(position) => given(position),
            Self::Part(position, first, count) => part(given(position), first, count),
        }
    }
}

/// How many SGPRs a lane mask takes.
pub(crate) const fn mask_width(target: Target) -> u32 {
    target.wave_size().lanes() / u32::BITS
}

/// Narrows a named pair such as `exec` to its low half. Any other operand is returned unchanged.
pub(crate) fn in_wave32_width(operand: Operand) -> Operand {
    if matches!(operand.value(), Value::Named(it) if it.info().dwords == 2) { part(operand, 0, 1) } else { operand }
}

/// Whether an operand has no source modifier and is not a 16-bit half of a register. A move would lose either.
pub(crate) fn is_plain(operand: Operand) -> bool {
    operand == Operand::new(operand.value()) && operand.register().is_none_or(|it| it.half().is_none())
}

/// Returns `count` registers of a tuple or a named pair, from `first`. The result is invalid if they do not exist.
pub(crate) fn part(operand: Operand, first: u32, count: u32) -> Operand {
    let value = match operand.value() {
        _ if !is_plain(operand) => None,
        Value::Register(register) => Some(Value::Register(Register::part(register, first, count))),
        Value::Named(register) if first == 0 && count >= register.info().dwords.into() => Some(Value::Named(register)),
        Value::Named(pair) if count == 1 => half_of(pair, first).map(Value::Named),
        _ => None,
    };
    Operand::new(value.unwrap_or(Value::Invalid))
}

fn half_of(pair: NamedRegister, index: u32) -> Option<NamedRegister> {
    let is_wanted = |half: &NamedRegister| {
        let is_at_index = half.info().codes.iter().flatten().all(|&code| u32::from(code % 2) == index);
        half.info().dwords == 1 && is_at_index && Location::Named(*half).overlaps(pair.into())
    };
    NamedRegister::ALL.iter().copied().find(is_wanted)
}
