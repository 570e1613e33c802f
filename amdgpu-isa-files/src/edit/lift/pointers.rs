//! Turns relocations, and addresses that a linker has already resolved, into symbols and labels.

use amdgpu_isa::abi::KernelDescriptor;
use anyhow::{Context, Result, ensure};
use object::elf;

use super::Lifter;
use super::symbols::is_fixed;
use crate::code_object::elf::Relocation;
use crate::code_object::{KindInfo, RelocationKind};
use crate::edit::model::{Anchor, Datum, Place, Pointer};
use crate::edit::print::ENTRY_OFFSET_BYTE;

/// An anchor, and a byte offset from it.
pub type Destination = (Anchor, i64);

pub fn known(relocation: &Relocation) -> Result<&'static KindInfo> {
    let info = relocation.kind.info().filter(|info| info.bytes >= 4);
    info.with_context(|| format!("{} cannot be written in source", relocation.kind))
}

impl Lifter<'_> {
    /// Returns the entry point of the kernel whose descriptor is at `place`.
    pub(super) fn entry_of(&self, place: Place, descriptor: &KernelDescriptor) -> Option<Place> {
        let tables = &self.image.tables;
        let entry = match tables.relocations_in(place, KernelDescriptor::SIZE as u64) {
            [] if tables.is_linked => {
                tables.place_of(tables.address_of(place).wrapping_add_signed(descriptor.entry_offset()))?
            }
            [] => Place { offset: place.offset.checked_add_signed(descriptor.entry_offset())?, ..place },
            [only] if only.kind == RelocationKind::REL64 && only.offset - place.offset == ENTRY_OFFSET_BYTE => {
                let symbol = only.symbol?.place?;
                let offset = symbol.offset.checked_add_signed(only.addend)?.checked_sub(ENTRY_OFFSET_BYTE)?;
                Place { offset, ..symbol }
            }
            _ => return None,
        };
        Some(entry).filter(|entry| tables.sections[entry.section].is_code())
    }

    /// Lifts each relocation that is not in an instruction or a descriptor.
    pub(super) fn lift_data(&mut self) -> Result<()> {
        let mut found = Vec::new();
        for layout in &self.image.sections {
            for &relocation in &self.image.tables.sections[layout.section].relocations {
                let place = Place { section: layout.section, offset: relocation.offset };
                if self.function_at(place).is_none() && self.image.datum_at(place).is_none() {
                    found.push((place, relocation));
                }
            }
        }
        // A pointer may point into the middle of another, so record all their extents before resolving any.
        let mut pointers = Vec::new();
        for (place, relocation) in found {
            let info = known(&relocation).with_context(|| self.image.describe(place))?;
            let size = info.bytes as u64;
            let pointer = Pointer { anchor: Anchor::Label(place), specifier: info.specifier, addend: 0 };
            self.add_datum(place, Datum::Pointer { pointer, size })?;
            ensure!(self.is_data(place, size), "the relocation at {} is not in data", self.image.describe(place));
            pointers.push((place, relocation, info));
        }
        for (place, relocation, info) in pointers {
            let pointer = self.data_pointer(&relocation, info).with_context(|| self.image.describe(place))?;
            self.image.data.insert(place, Datum::Pointer { pointer, size: info.bytes as u64 });
        }
        for index in 0..self.image.kernels.len() {
            let symbol = self.image.symbols[self.image.kernels[index].symbol].symbol;
            let is_data = symbol.place.is_some_and(|place| self.is_data(place, KernelDescriptor::SIZE as u64));
            ensure!(is_data, "the kernel descriptor `{}` is not in data", symbol.name.escape_ascii());
            self.image.kernels[index].anchor = self.destination(self.image.kernels[index].entry)?.0;
        }
        Ok(())
    }

    fn is_data(&self, place: Place, size: u64) -> bool {
        let block = self.block_at(place).filter(|block| matches!(block.contents, super::Contents::Data));
        block.is_some_and(|block| place.offset + size <= block.range.end)
    }

    fn data_pointer(&mut self, relocation: &Relocation, info: &KindInfo) -> Result<Pointer> {
        let (anchor, addend) = self.relocated(relocation, relocation.addend)?;
        // A relative addend also includes the distance to an unknown base, so its target in the code cannot be found.
        let symbol = relocation.symbol.filter(|symbol| symbol.kind == elf::STT_SECTION || relocation.addend != 0);
        let into_code =
            symbol.and_then(|it| it.place).is_some_and(|it| self.image.tables.sections[it.section].is_code());
        ensure!(!(info.is_relative && into_code), "the distance from data into the code cannot be followed");
        Ok(Pointer { anchor, specifier: info.specifier, addend })
    }

    /// Returns the destination that is `addend` bytes from the relocation's symbol.
    pub(super) fn relocated(&mut self, relocation: &Relocation, addend: i64) -> Result<Destination> {
        let Some(symbol) = relocation.symbol else {
            ensure!(relocation.kind == RelocationKind::RELATIVE64, "{} has no symbol", relocation.kind);
            return self.destination(self.place_of(addend.cast_unsigned())?);
        };
        let named = self.names.index_of(&symbol).filter(|_| symbol.is_named());
        let is_code = symbol.place.is_some_and(|place| self.image.tables.sections[place.section].is_code());
        if let Some(index) = named.filter(|_| !is_code || addend == 0) {
            return Ok((Anchor::Symbol(index), addend));
        }
        let lost = || format!("`{}` is left out of the source", symbol.name.escape_ascii());
        let start = symbol.place.filter(|place| self.kept.contains_key(&place.section)).with_context(lost)?;
        let size = self.image.tables.sections[start.section].size;
        match start.offset.checked_add_signed(addend).filter(|&offset| offset <= size) {
            Some(offset) => self.destination(Place { offset, ..start }),
            // The address is outside the section, as the base of a table that is indexed from 1 can be.
            None if !is_code => self.destination(start).map(|(anchor, within)| (anchor, within.wrapping_add(addend))),
            None => anyhow::bail!("it points outside the code of `{}`", symbol.name.escape_ascii()),
        }
    }

    pub(super) fn place_of(&self, address: u64) -> Result<Place> {
        self.image.tables.place_of(address).with_context(|| format!("it points to {address:#x}, outside every section"))
    }

    /// Names `place` by a symbol that cannot be preempted, if there is one, and otherwise by a new label.
    pub(super) fn destination(&mut self, place: Place) -> Result<Destination> {
        let is_kept = self.kept.contains_key(&place.section);
        ensure!(is_kept, "it points to {}, which is left out of the source", self.image.describe(place));
        let start = self.image.datum_at(place).map_or(place, |(start, _)| start);
        let symbol = self.names.at(start).filter(|&index| is_fixed(&self.image.symbols[index].symbol));
        if symbol.is_none() {
            self.image.labels.insert(start);
        }
        Ok((symbol.map_or(Anchor::Label(start), Anchor::Symbol), (place.offset - start.offset).cast_signed()))
    }

    /// Returns the symbol whose address the loader stores in the GOT entry at `place`.
    pub(super) fn got_symbol(&self, place: Place) -> Option<usize> {
        let tables = &self.image.tables;
        match tables.relocations_in(place, 1) {
            [Relocation { symbol: Some(symbol), addend: 0, .. }] => self.names.index_of(symbol),
            [Relocation { symbol: None, addend, .. }] => self.names.at(tables.place_of(addend.cast_unsigned())?),
            _ => None,
        }
    }
}
