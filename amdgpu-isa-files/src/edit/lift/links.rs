//! Finds the branch target or the address that each instruction refers to, and records it as a `Link`.

use amdgpu_isa::facts::Flag;
use amdgpu_isa::operand::{Value, literal64};
use anyhow::{Context, Result, bail, ensure};

use super::Lifter;
use super::pointers::known;
use crate::code_object::WORD;
use crate::code_object::elf::Relocation;
use crate::edit::addresses::{self, Address, Term, Width};
use crate::edit::function::reads_pc;
use crate::edit::model::{Anchor, Contents, Link, Place, Pointer, Symbolic};
use crate::edit::print::template;

impl<'a> Lifter<'a> {
    pub(super) fn link_functions(&mut self) -> Result<()> {
        for function in 0..self.functions.len() {
            // `link_relocation` runs last, because it handles only the relocations that no address has used.
            for pass in [Self::link_branch, Self::link_addresses, Self::link_relocation] {
                for slot in 0..self.functions[function].slots.len() {
                    pass(self, function, slot).with_context(|| {
                        let function = &self.functions[function];
                        let slot = &function.slots[slot];
                        let text = function.target.display(&slot.instruction);
                        format!("{}, cannot follow `{text}`", function.describe(slot.offset))
                    })?;
                }
            }
        }
        Ok(())
    }

    fn link_branch(&mut self, index: usize, slot: usize) -> Result<()> {
        let function = &self.functions[index];
        let branch = &function.slots[slot];
        let Some(words) = branch.instruction.branch_offset() else { return Ok(()) };
        let offset = branch.end().checked_add_signed(i64::from(words) * WORD as i64);
        let size = self.image.tables.sections[function.start.section].size;
        let to = function.place(offset.filter(|&offset| offset <= size).context("it leads out of its section")?);
        let is_sound = match self.block_at(to).map(|block| &block.contents) {
            Some(Contents::Code { function, .. }) => self.functions[*function].slot_at(to.offset).is_some(),
            Some(Contents::Data) => false,
            Some(Contents::Padding) | None => true,
        };
        ensure!(is_sound, "no instruction starts at {}", self.image.describe(to));
        ensure!(self.relocation_of(index, slot)?.is_none(), "its destination is left to the linker");

        let is_call = || function.target.facts(&branch.instruction).is_ok_and(|it| it.flags().contains(Flag::Call));
        let link = if to == function.start && !is_call() { Link::Loop } else { Link::Branch(to) };
        if let Link::Branch(to) = link {
            self.image.labels.insert(to);
        }
        self.functions[index].slots[slot].link = Some(Box::new(link));
        Ok(())
    }

    fn link_addresses(&mut self, function: usize, slot: usize) -> Result<()> {
        if !reads_pc(&self.functions[function].slots[slot].instruction) {
            return Ok(());
        }
        self.functions[function].slots[slot].is_base = true;
        let base = self.functions[function].place(self.functions[function].slots[slot].end());
        for address in addresses::follow(&self.functions[function], slot)? {
            match self.relocation_of(function, address.term.slot)? {
                Some(relocation) => self.link_relocated_address(function, base, &address, &relocation)?,
                None => self.link_resolved_address(function, base, &address)?,
            }
        }
        Ok(())
    }

    fn link_relocated_address(
        &mut self,
        function: usize,
        base: Place,
        address: &Address,
        low: &Relocation,
    ) -> Result<()> {
        let info = known(low)?;
        ensure!(info.is_relative && is_plain(address), "{} is not added to it as it stands", low.kind);
        // A relocation is relative to its own field. Remove the part of the addend that makes it relative to `base`.
        let addend = low.addend.wrapping_sub(low.offset.wrapping_sub(base.offset).cast_signed());
        let (anchor, addend) = self.relocated(low, addend)?;
        self.check_indexing(address, anchor)?;
        let relative = |specifier| Symbolic::Relative { pointer: Pointer { anchor, specifier, addend }, base };
        self.bind(function, address.term, relative(info.specifier))?;

        let Width::Halves(term) = address.width else { return Ok(()) };
        let Some(high) = self.relocation_of(function, term.slot)? else { return Ok(()) };
        let name = |relocation: &Relocation| relocation.symbol.map(|symbol| (symbol.name.to_vec(), symbol.place));
        ensure!(name(&high) == name(low) && known(&high)?.is_relative, "its halves are of different addresses");
        self.bind(function, term, relative(known(&high)?.specifier))
    }

    fn link_resolved_address(&mut self, function: usize, base: Place, address: &Address) -> Result<()> {
        let tables = &self.image.tables;
        let size = tables.sections[base.section].size;
        let to = match base.offset.checked_add_signed(address.distance).filter(|&offset| offset <= size) {
            Some(offset) => Place { offset, ..base },
            None if tables.is_linked => self.place_of(tables.address_of(base).wrapping_add_signed(address.distance))?,
            None => bail!("it points out of its section, and has no relocation"),
        };
        self.check_indexing(address, Anchor::Label(to))?;

        let can_relocate = is_plain(address) && self.can_relocate(function, address);
        let is_named = || self.names.at(to).is_some() && tables.is_linked && has_literals(address);
        if to.section == base.section && !(can_relocate && is_named()) {
            return self.bind_distance(function, base, to, address);
        }
        ensure!(can_relocate, "it points to {}, in a way that no relocation can", self.image.describe(to));
        let is_got = tables.sections[to.section].name == b".got";
        let (anchor, addend) = if is_got {
            let symbol = self.got_symbol(to).context("its entry in the global offset table names no symbol")?;
            (Anchor::Symbol(symbol), 0)
        } else {
            self.destination(to)?
        };
        let relative = |plain, in_got| {
            let specifier = if is_got { in_got } else { plain };
            Symbolic::Relative { pointer: Pointer { anchor, specifier, addend }, base }
        };
        match address.width {
            Width::Whole => self.bind(function, address.term, relative("@rel64", "@gotpcrel")),
            Width::Halves(upper) => {
                self.bind(function, address.term, relative("@rel32@lo", "@gotpcrel32@lo"))?;
                self.bind(function, upper, relative("@rel32@hi", "@gotpcrel32@hi"))
            }
        }
    }

    fn bind_distance(&mut self, function: usize, base: Place, to: Place, address: &Address) -> Result<()> {
        self.image.labels.insert(to);
        let Address { is_negated, bias, .. } = *address;
        self.bind(function, address.term, Symbolic::Distance { to, base, is_negated, bias })?;
        // If the high half is not a plain literal, it only extends the sign, which no edit changes.
        match address.width {
            Width::Halves(upper) if upper.is_literal && is_plain(address) => {
                self.bind(function, upper, Symbolic::UpperDistance { to, base })
            }
            _ => Ok(()),
        }
    }

    /// Whether each part of the address can be a literal of the width that a relocation needs.
    fn can_relocate(&self, function: usize, address: &Address) -> bool {
        let function = &self.functions[function];
        let widened =
            function.slots[address.term.slot].instruction.with_operand(address.term.operand, literal64(1 << 40));
        matches!(address.width, Width::Halves(_)) || function.target.encode(&widened).is_ok()
    }

    /// Rejects an indexed address that points into instructions, because edits would change the layout of such a table.
    fn check_indexing(&self, address: &Address, anchor: Anchor) -> Result<()> {
        let place = match anchor {
            Anchor::Label(place) => Some(place),
            Anchor::Symbol(index) => self.image.symbols[index].symbol.place,
        };
        match place.filter(|&place| address.is_indexed && self.function_at(place).is_some()) {
            Some(place) => bail!("the instructions at {} are used as a table", self.image.describe(place)),
            None => Ok(()),
        }
    }

    fn link_relocation(&mut self, function: usize, slot: usize) -> Result<()> {
        if self.functions[function].slots[slot].link.is_some() {
            return Ok(());
        }
        let Some(relocation) = self.relocation_of(function, slot)? else { return Ok(()) };
        let info = known(&relocation)?;
        ensure!(!info.is_relative, "its {} is added to no program counter", relocation.kind);
        let mut operands = self.functions[function].slots[slot].instruction.operands();
        let operand = operands.position(|operand| matches!(operand.value(), Value::Literal(_) | Value::Literal64(_)));
        let term = Term { slot, operand: operand.context("it has a relocation, and no literal")?, is_literal: true };
        let (anchor, addend) = self.relocated(&relocation, relocation.addend)?;
        let specifier = if info.bytes == 8 { "@abs64" } else { info.specifier };
        ensure!(!specifier.is_empty(), "{} cannot be written in an instruction", relocation.kind);
        self.bind(function, term, Symbolic::Absolute(Pointer { anchor, specifier, addend }))
    }

    /// Returns an instruction's relocation, if it has one. Fails unless that applies to the literal at its end.
    fn relocation_of(&self, function: usize, slot: usize) -> Result<Option<Relocation<'a>>> {
        let function = &self.functions[function];
        let slot = &function.slots[slot];
        let literal_bytes = || {
            slot.instruction.operands().find_map(|operand| match operand.value() {
                Value::Literal(_) => Some(4),
                Value::Literal64(_) => Some(8),
                _ => None,
            })
        };
        match self.image.tables.relocations_in(function.place(slot.offset), slot.size.into()) {
            [] => Ok(None),
            [only] if literal_bytes() == Some(slot.end() - only.offset) => Ok(Some(*only)),
            [first, ..] => bail!("its {} is not in a literal", first.kind),
        }
    }

    fn bind(&mut self, function: usize, term: Term, value: Symbolic) -> Result<()> {
        let function = &mut self.functions[function];
        let slot = &mut function.slots[term.slot];
        ensure!(slot.link.is_none(), "one constant is part of two addresses");
        template(function.target, &slot.instruction, term.operand)?;
        slot.link = Some(Box::new(Link::Operand(term.operand, value)));
        Ok(())
    }
}

/// Whether the address's constants are the distance itself, with no negation, subtraction or bias.
fn is_plain(address: &Address) -> bool {
    !address.is_negated && !address.is_subtracted && address.bias == 0
}

/// Whether all the address's constants are already literals, so that relocations would not lengthen its instructions.
fn has_literals(address: &Address) -> bool {
    address.term.is_literal && if let Width::Halves(upper) = address.width { upper.is_literal } else { true }
}
