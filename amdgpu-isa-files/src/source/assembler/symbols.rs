//! The directives that define symbols, and those that describe them for the symbol table.

use amdgpu_isa::abi::values as abi;
use object::elf;

use super::Assembler;
use super::data::{Unit, each_item};
use super::sections::type_name;
use crate::source::expression::symbols::{Attributes, Definition, SymbolId};
use crate::source::expression::{Expression, Form};
use crate::source::fault::{Fault, Result};
use crate::source::limits::RESERVED_BYTES;
use crate::source::read::cursor::{Cursor, Name};
use crate::source::section::{SectionKind, WORD};

impl<'a> Assembler<'a> {
    /// `name = expression`
    pub(super) fn assign(&mut self, name: Name<'a>, cursor: &mut Cursor<'a>) -> Result<'a> {
        let expression = self.expression(cursor).and_then(|expression| cursor.expect_end().map(|()| expression));
        // Define the name even if its value has an error. Otherwise every use of it would cause another error.
        self.symbols.set(name, expression.as_ref().ok().copied())?;
        expression.map(drop)
    }

    /// `.set name, expression`
    pub(super) fn set_directive(&mut self, at: &'a str, cursor: &mut Cursor<'a>, must_be_new: bool) -> Result<'a> {
        let name = cursor.name(self.arena)?;
        if !cursor.eat(b',') {
            return Err(Fault::new(at, "expected a name, a comma and a value"));
        }
        if must_be_new && self.symbols.find(name.text).is_some_and(|id| self.symbols[id].is_variable()) {
            return Err(Fault::new(name.at, format_args!("`{}` is already defined", name.text)));
        }
        self.assign(name, cursor)
    }

    fn declared(&mut self, cursor: &mut Cursor<'a>) -> Result<'a, SymbolId> {
        let id = self.symbols.intern(cursor.name(self.arena)?);
        self.symbols[id].attributes.is_declared = true;
        Ok(id)
    }

    /// `.globl a, b` and the like.
    pub(super) fn declare(&mut self, cursor: &mut Cursor<'a>, change: fn(&mut Attributes)) -> Result<'a> {
        each_item(cursor, |cursor| {
            let id = self.declared(cursor)?;
            change(&mut self.symbols[id].attributes);
            Ok(())
        })
    }

    /// `.type name, @function`
    pub(super) fn type_directive(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let id = self.declared(cursor)?;
        cursor.eat(b',');
        self.symbols[id].attributes.kind = match type_name(cursor)? {
            "function" | "STT_FUNC" => elf::STT_FUNC,
            "object" | "STT_OBJECT" | "common" | "STT_COMMON" => elf::STT_OBJECT,
            "notype" | "STT_NOTYPE" => elf::STT_NOTYPE,
            other => return Err(Fault::new(other, "expected @function, @object or @notype")),
        };
        Ok(())
    }

    /// `.size name, expression`
    pub(super) fn size_directive(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let id = self.symbols.intern(cursor.name(self.arena)?);
        cursor.expect(b',')?;
        let size = self.expression(cursor)?;
        self.symbols[id].attributes.size = Some(self.arena.alloc(size));
        Ok(())
    }

    /// Marks a symbol as data of `size` bytes.
    pub(super) fn describe_object(&mut self, id: SymbolId, size: i64) {
        let size = &*self.arena.alloc(Expression { text: self.symbols[id].name.at, form: Form::Number(size) });
        let attributes = &mut self.symbols[id].attributes;
        (attributes.kind, attributes.size) = (elf::STT_OBJECT, Some(size));
    }

    /// `.comm name, size[, exponent]`
    pub(super) fn common(&mut self, cursor: &mut Cursor<'a>, is_local: bool) -> Result<'a> {
        let name = cursor.name(self.arena)?;
        cursor.expect(b',')?;
        let size = self.bounded(cursor, "the size", 0..=RESERVED_BYTES)?;
        let alignment = if cursor.eat(b',') { self.alignment(cursor, Unit::Exponent)? } else { 1 };
        let id = self.symbols.intern(name);
        self.describe_object(id, size);
        if !is_local && self.symbols[id].binding() != elf::STB_LOCAL {
            self.symbols[id].attributes.is_declared = true;
            return self.symbols.define(name, Definition::Common { alignment, is_lds: false }).map(drop);
        }
        self.in_section(".bss", SectionKind::usual(".bss"), name.at, |this| {
            let section = this.sections.current_mut();
            section.alignment = section.alignment.max(alignment);
            let padding = section.size().next_multiple_of(alignment) - section.size();
            this.repeat_bytes(&[0], padding.cast_signed(), name.at)?;
            this.symbols.define(name, Definition::Label(this.here()))?;
            this.repeat_bytes(&[0], size, name.at)
        })
    }

    /// `.amdgpu_lds name, size[, alignment]`
    pub(super) fn lds(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let name = cursor.name(self.arena)?;
        cursor.expect(b',')?;
        let size = self.bounded(cursor, "the size", 0..=abi::most_lds_bytes(self.target).into())?;
        let alignment = if cursor.eat(b',') { self.alignment(cursor, Unit::Bytes)? } else { WORD as u64 };
        let id = self.symbols.define(name, Definition::Common { alignment, is_lds: true })?;
        self.describe_object(id, size);
        Ok(())
    }

    /// `.addrsig`, and `.addrsig_sym name`.
    pub(super) fn address_significance(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let name = (!cursor.is_at_end()).then(|| cursor.name(self.arena)).transpose()?;
        self.significant_addresses.get_or_insert_default().extend(name.map(|name| self.symbols.intern(name)));
        Ok(())
    }
}
