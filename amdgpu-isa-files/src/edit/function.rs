//! One function's instructions, and the pending edits to each of them.

use std::fmt;

use amdgpu_isa::abi::KernelDescriptor;
use amdgpu_isa::facts::Facts;
use amdgpu_isa::{Instruction, Opcode, Target};
use anyhow::{Context, bail, ensure};

use super::model::{Link, Place};
use crate::Error;
use crate::code_object::WORD;

/// A function of a [`Program`](super::Program).
///
/// An edit identifies an instruction by its address in the original file, as `disasm` prints it, so edits do not affect
/// each other. Insertions at the same position appear in the order of the calls.
///
/// An edit fails, and changes nothing, if no instruction starts at the address. It also fails if a new instruction is
/// illegal, reads the program counter, or branches out of the instructions that are added with it.
#[derive(Clone)]
pub struct Function<'a> {
    pub(super) name: &'a [u8],
    pub(super) target: Target,
    pub(super) start: Place,
    /// The address of its section.
    pub(super) section_address: u64,
    pub(super) descriptor: Option<KernelDescriptor>,
    /// The section offset at which the kernel is entered when its arguments are preloaded, if that is not its start.
    pub(super) preloaded_entry: Option<u64>,
    pub(super) slots: Vec<Slot>,
    pub(super) prologue: Vec<Instruction>,
}

/// One instruction of the original file, with its edits. This is unrelated to the operand slots of an `Instruction`.
#[derive(Clone)]
pub(super) struct Slot {
    pub offset: u64,
    pub size: u8,
    pub instruction: Instruction,
    /// Whether the instruction reads the program counter, so that distances are measured from its end.
    pub is_base: bool,
    pub link: Option<Box<Link>>,
    pub edit: Option<Box<Edit>>,
}

#[derive(Clone, Default)]
pub(super) struct Edit {
    pub before: Vec<Instruction>,
    pub replacement: Option<Replacement>,
    pub after: Vec<Instruction>,
}

#[derive(Clone)]
pub(super) struct Replacement {
    pub instructions: Vec<Instruction>,
    /// The index of the new instruction that inherits the old one's role in a branch or an address, and its link.
    pub heir: Option<(usize, Option<Link>)>,
}

impl<'a> Function<'a> {
    /// Returns the name of the function's symbol, which is empty if it has none.
    pub fn name(&self) -> &'a [u8] {
        self.name
    }

    /// Returns the code object's target, with this function's wave size.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Returns the kernel descriptor from the original file, or `None` if the function is not a kernel.
    pub fn descriptor(&self) -> Option<KernelDescriptor> {
        self.descriptor
    }

    /// Returns the address and the instruction for each instruction in the original file. Edits are not reflected.
    pub fn instructions(&self) -> Vec<(u64, Instruction)> {
        self.slots.iter().map(|slot| (self.section_address.wrapping_add(slot.offset), slot.instruction)).collect()
    }

    /// Adds instructions that run once on entry, even if a loop starts at the first instruction.
    ///
    /// In a kernel that preloads arguments, they go after the code that loads the arguments on older firmware.
    ///
    /// # Errors
    /// Fails in the same cases as [any edit](Self).
    pub fn prepend(&mut self, instructions: impl IntoIterator<Item = Instruction>) -> Result<(), Error> {
        if let Some(offset) = self.preloaded_entry {
            return self.insert_before(self.section_address.wrapping_add(offset), instructions);
        }
        let instructions = Vec::from_iter(instructions);
        let address = self.section_address.wrapping_add(self.start.offset);
        check(self.target, &instructions, None).map_err(|error| self.error(address, error))?;
        self.prologue.extend(instructions);
        Ok(())
    }

    /// Inserts instructions before the one at `address`. Branches to that instruction now go to the new ones.
    ///
    /// # Errors
    /// Fails in the same cases as [any edit](Self).
    pub fn insert_before(
        &mut self,
        address: u64,
        instructions: impl IntoIterator<Item = Instruction>,
    ) -> Result<(), Error> {
        self.insert(address, Vec::from_iter(instructions), |edit| &mut edit.before)
    }

    /// Inserts instructions after the one at `address`. Branches to the next instruction skip the new ones.
    ///
    /// # Errors
    /// Fails in the same cases as [any edit](Self).
    pub fn insert_after(
        &mut self,
        address: u64,
        instructions: impl IntoIterator<Item = Instruction>,
    ) -> Result<(), Error> {
        self.insert(address, Vec::from_iter(instructions), |edit| &mut edit.after)
    }

    /// Replaces the instruction at `address`, discarding any earlier replacement of it.
    ///
    /// If the old instruction is a branch, the last new branch gets its destination, whatever offset it was given. If
    /// one of the old instruction's constants is part of an address, the last new instruction with the same constant
    /// takes over that part.
    ///
    /// # Errors
    /// Fails in the same cases as [any edit](Self), and if the replacement keeps the old opcode but changes a constant
    /// that is part of an address.
    pub fn replace(&mut self, address: u64, instructions: impl IntoIterator<Item = Instruction>) -> Result<(), Error> {
        let instructions = Vec::from_iter(instructions);
        self.change(address, |target, slot| {
            let heir = slot.heir(&instructions)?;
            check(target, &instructions, heir.map(|(index, _)| index))?;
            slot.edit.get_or_insert_default().replacement = Some(Replacement { instructions, heir });
            Ok(())
        })
    }

    /// Removes the instruction at `address`. Branches to it now go to the code that follows it.
    ///
    /// # Errors
    /// Fails if no instruction starts at `address`.
    pub fn remove(&mut self, address: u64) -> Result<(), Error> {
        self.replace(address, [])
    }

    fn insert(
        &mut self,
        address: u64,
        instructions: Vec<Instruction>,
        side: fn(&mut Edit) -> &mut Vec<Instruction>,
    ) -> Result<(), Error> {
        self.change(address, |target, slot| {
            check(target, &instructions, None)?;
            side(slot.edit.get_or_insert_default()).extend(instructions);
            Ok(())
        })
    }

    fn change(
        &mut self,
        address: u64,
        apply: impl FnOnce(Target, &mut Slot) -> anyhow::Result<()>,
    ) -> Result<(), Error> {
        let index = self.slot_at(address.wrapping_sub(self.section_address));
        let index = index.context("no instruction of this function starts there");
        index.and_then(|index| apply(self.target, &mut self.slots[index])).map_err(|error| self.error(address, error))
    }

    fn error(&self, address: u64, error: anyhow::Error) -> Error {
        Error::new(error.context(self.describe(address.wrapping_sub(self.section_address))))
    }

    /// Formats an offset in the function's section for an error message.
    pub(super) fn describe(&self, offset: u64) -> String {
        let address = self.section_address.wrapping_add(offset);
        match self.name {
            [] => format!("at {address:#x}"),
            name => format!("at {address:#x} in `{}`", name.escape_ascii()),
        }
    }

    pub(super) fn slot_at(&self, offset: u64) -> Option<usize> {
        self.slots.binary_search_by_key(&offset, |slot| slot.offset).ok()
    }

    pub(super) fn place(&self, offset: u64) -> Place {
        Place { offset, ..self.start }
    }

    pub(super) fn is_edited(&self) -> bool {
        !self.prologue.is_empty() || self.slots.iter().any(|slot| slot.edit.is_some())
    }
}

impl Slot {
    pub fn end(&self) -> u64 {
        self.offset + u64::from(self.size)
    }

    /// Returns the instructions that take this one's place once the edits are applied.
    pub fn edited(&self) -> impl Iterator<Item = &Instruction> {
        let original = std::slice::from_ref(&self.instruction);
        let parts = self.edit.as_deref().map_or([&[], original, &[]], |edit| {
            [&edit.before, edit.replacement.as_ref().map_or(original, |it| &it.instructions), &edit.after]
        });
        parts.into_iter().flatten()
    }

    /// Returns the index and link of the `new` instruction that inherits this one's role in a branch or an address.
    fn heir(&self, new: &[Instruction]) -> anyhow::Result<Option<(usize, Option<Link>)>> {
        let same_opcode = new.iter().rposition(|it| it.opcode() == self.instruction.opcode());
        Ok(match self.link.as_deref() {
            None => same_opcode.filter(|_| self.is_base).map(|index| (index, None)),
            Some(&link @ (Link::Branch(_) | Link::Loop)) => {
                new.iter().rposition(|it| it.branch_offset().is_some()).map(|index| (index, Some(link)))
            }
            Some(&Link::Operand(old_index, value)) => {
                let constant = self.instruction.operand(old_index);
                let found = new.iter().enumerate().rev().find_map(|(index, instruction)| {
                    let mut operands = std::iter::once(old_index).chain(0..instruction.operand_count());
                    let operand = operands.find(|&operand| instruction.operand(operand) == constant)?;
                    Some((index, Some(Link::Operand(operand, value))))
                });
                ensure!(
                    found.is_some() || same_opcode.is_none(),
                    "its constant is part of an address, so it must stay"
                );
                found
            }
        })
    }
}

/// Whether the instruction's own address is one of its inputs.
pub(super) fn reads_pc(instruction: &Instruction) -> bool {
    matches!(instruction.opcode(), Opcode::SGetpcB64 | Opcode::SAddPcI64)
}

/// Checks that new instructions are legal and position-independent. The one at index `heir` need only be legal.
fn check(target: Target, instructions: &[Instruction], heir: Option<usize>) -> anyhow::Result<()> {
    let text = |instruction| format!("`{}`", target.display(instruction));
    let facts = instructions.iter().map(|it| target.facts(it).with_context(|| text(it)));
    let facts: Vec<Facts> = facts.collect::<anyhow::Result<_>>()?;
    let mut starts = vec![0];
    for (index, facts) in facts.iter().enumerate() {
        starts.push(starts[index] + facts.encoded().size() as i64);
    }
    for (index, instruction) in instructions.iter().enumerate().filter(|&(index, _)| heir != Some(index)) {
        ensure!(!reads_pc(instruction), "{} reads the program counter, which cannot be followed", text(instruction));
        let Some(words) = instruction.branch_offset() else { continue };
        let destination = starts[index + 1] + i64::from(words) * WORD as i64;
        if starts.binary_search(&destination).is_err() {
            bail!("{} leads to none of the new instructions, nor to their end", text(instruction));
        }
    }
    Ok(())
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = String::from_utf8_lossy(self.name);
        formatter.debug_struct("Function").field("name", &name).field("target", &self.target).finish_non_exhaustive()
    }
}
