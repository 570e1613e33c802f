//! An instruction whose registers may not have been allocated yet.

use alloc::vec::Vec;
use core::fmt;

use super::BackendError;
use crate::{
    facts::Facts,
    idiom::{self, Expanded},
    instruction::{Instruction, Parts},
    isa::{Form, Modifier, Opcode, OperandName},
    legality::EncodeError,
    operand::{OFF, Operand, Register, RegisterFile, RegisterList, Value},
    target::Target,
};

/// The operand count of the largest dual-issue pair. No other instruction has more.
const MOST_OPERANDS: usize = 8;

/// An [`Instruction`] whose operands may be [virtual registers](Register::new_virtual), and which may have any number
/// of literals.
///
/// Make one with [`select!`](crate::select), or from an `Instruction`. It is not checked until it is used with a
/// target.
#[derive(Clone, Copy)]
#[must_use]
pub struct VirtualInstruction {
    /// The opcode, form and modifiers. Each operand that is stored in `operands` is `off` here.
    base: Instruction,
    operands: [Option<Operand>; MOST_OPERANDS],
    /// The first register number of each entry of an address list. The list in `operands` holds only their widths.
    entries: Option<[u32; RegisterList::MAX_LEN]>,
}

impl VirtualInstruction {
    /// Its operation.
    pub const fn opcode(&self) -> Opcode {
        self.base.opcode()
    }

    /// The form that it must be encoded in, as for [`Instruction::form`].
    pub const fn form(&self) -> Option<Form> {
        self.base.form()
    }

    /// A modifier's value, as for [`Instruction::modifier`].
    pub const fn modifier(&self, modifier: Modifier) -> Option<i64> {
        self.base.modifier(modifier)
    }

    /// Sets a modifier by number.
    pub const fn with_modifier(self, modifier: Modifier, value: i64) -> Self {
        Self { base: self.base.with_modifier(modifier, value), ..self }
    }

    /// An operand, counting from 0 in the order of the builder's arguments. To read the entries of a list that was set
    /// by [`with_address_list`](Self::with_address_list), use [`registers`](Self::registers) instead.
    pub fn operand(&self, index: usize) -> Option<Operand> {
        self.operands.get(index).copied().flatten().or_else(|| self.base.operand(index))
    }

    /// Sets or replaces an operand. An index past the last operand makes the instruction illegal.
    pub fn with_operand<Kind>(mut self, index: usize, operand: Operand<Kind>) -> Self {
        if self.list_at(index).is_some() {
            self.entries = None;
        }
        self.base = self.base.with_operand(index, OFF);
        if let Some(place) = self.operands.get_mut(index) {
            *place = Some(operand.any());
        }
        self
    }

    /// Sets its operands in order, from the first.
    pub fn with_operands(self, operands: impl IntoIterator<Item = Operand>) -> Self {
        operands.into_iter().enumerate().fold(self, |it, (index, operand)| it.with_operand(index, operand))
    }

    /// Sets an image instruction's address to a list of VGPRs. Unlike [`v_list`](crate::operand::v_list), this accepts
    /// virtual registers.
    pub fn with_address_list(self, entries: &[Register]) -> Self {
        let mut shapes = [Register::new(RegisterFile::Vgpr, 0, 0); RegisterList::MAX_LEN];
        let mut firsts = [0; RegisterList::MAX_LEN];
        for ((shape, first), entry) in shapes.iter_mut().zip(&mut firsts).zip(entries) {
            (*shape, *first) = (entry.with_first(0), entry.first());
        }
        let list = shapes.get(..entries.len()).and_then(RegisterList::new);
        let index = self.index_of(OperandName::Vaddr).unwrap_or(MOST_OPERANDS);
        let instruction = self.with_operand(index, Operand::new(list.map_or(Value::Invalid, Value::List)));
        Self { entries: list.map(|_| firsts), ..instruction }
    }

    /// The numbered registers and tuples that it names, virtual or not, each with the index of its operand.
    pub fn registers(&self) -> impl Iterator<Item = (usize, Register)> + '_ {
        (0..self.operand_count()).flat_map(move |index| {
            let entries = self.list_at(index).into_iter().flat_map(|list| list.iter().enumerate());
            let entries = entries.map(|(at, entry)| self.entries.map_or(entry, |firsts| entry.with_first(firsts[at])));
            self.operand(index).and_then(Operand::register).into_iter().chain(entries).map(move |it| (index, it))
        })
    }

    /// Replaces each of its [`registers`](Self::registers), for example to coalesce or split live ranges. Source
    /// modifiers are kept.
    pub fn map_registers(self, mut map: impl FnMut(Register) -> Register) -> Self {
        (0..self.operand_count()).fold(self, |it, index| match self.operand(index).map(|it| (it, it.value())) {
            Some((operand, Value::Register(old))) => {
                it.with_operand(index, operand.with_value(Value::Register(map(old))))
            }
            Some((_, Value::List(_))) => {
                let entries = self.registers().filter(|entry| entry.0 == index).map(|entry| map(entry.1));
                it.with_address_list(&entries.collect::<Vec<_>>())
            }
            _ => it,
        })
    }

    /// Returns the instruction with physical registers. `assignment` maps a virtual register's id to the location of
    /// that whole register: a [`Register`], or a named register such as `vcc`.
    ///
    /// ```
    /// use amdgpu_isa::{Target, operand::{Register, RegisterFile, v, v_range}, ops::v_not_b32, select};
    ///
    /// let pair = Register::new_virtual(RegisterFile::Vgpr, 7, 2);
    /// let not = select!(v_not_b32(pair.part(1, 1).operand(), pair.part(0, 1).operand()));
    /// assert_eq!(not.assign(Target::GFX900, |_| Some(v_range(4, 5).any()))?, v_not_b32(v(5), v(4)));
    /// # Ok::<(), amdgpu_isa::backend::BackendError>(())
    /// ```
    ///
    /// # Errors
    /// If a register is not assigned, or the assignment breaks one of its [constraints](Target::constraints).
    pub fn assign<Physical: Into<Operand>>(
        &self,
        target: Target,
        mut assignment: impl FnMut(u32) -> Option<Physical>,
    ) -> Result<Instruction, BackendError> {
        let instruction = self.lower(&mut |register| assigned(register, &mut assignment))?;
        let register_at = |index: usize| self.registers().find(|it| it.0 == index).map(|it| it.1);
        let facts = target.facts(&instruction).map_err(|error| match error {
            EncodeError::Operand { index, .. }
                if let Some(register) = register_at(index.into()).filter(|it| it.virtual_id().is_some()) =>
            {
                BackendError::Misassigned { register, error }
            }
            _ => error.into(),
        })?;
        // `lwe` writes a status word after the result. No operand names it, but the assignment must cover it too.
        if let Some(result) = register_at(0).filter(|it| !self.is_pair() && facts.extent(0, *it) > it.count()) {
            assigned(Register::new(result.file(), result.first(), facts.extent(0, result)), &mut assignment)?;
        }
        self.check_clobber(&facts).map(|()| instruction)
    }

    pub(super) fn check_clobber(&self, facts: &Facts) -> Result<(), BackendError> {
        let source = if self.is_pair() { None } else { facts.clobbered_source() };
        let register = |index| self.operand(index)?.register();
        match register(0).zip(source.and_then(register)) {
            Some((result, source)) => Err(BackendError::EarlyClobber { opcode: self.opcode(), result, source }),
            None => Ok(()),
        }
    }

    /// Builds an `Instruction`, calling `place` to get the replacement for each virtual register.
    pub(super) fn lower(
        &self,
        place: &mut dyn FnMut(Register) -> Result<Value, BackendError>,
    ) -> Result<Instruction, BackendError> {
        let mut physical = |it: Register| if it.virtual_id().is_some() { place(it) } else { Ok(Value::Register(it)) };
        let mut parts = Parts::of(&self.base);
        for (index, operand) in self.operands.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))) {
            let value = match operand.value() {
                Value::Register(register) => physical(register)?,
                Value::List(list) => {
                    let entries = self.registers().filter(|entry| entry.0 == index).map(|entry| physical(entry.1));
                    let entries = entries.collect::<Result<Vec<_>, _>>()?;
                    let entries: Vec<_> = entries.into_iter().filter_map(|it| Operand::new(it).register()).collect();
                    RegisterList::new(&entries).filter(|it| it.len() == list.len()).map_or(Value::Invalid, Value::List)
                }
                other => other,
            };
            parts = parts.with_operand(index, operand.with_value(value));
        }
        Ok(parts.finish())
    }

    fn list_at(&self, index: usize) -> Option<RegisterList> {
        if let Value::List(list) = self.operand(index)?.value() { Some(list) } else { None }
    }

    /// Its opcode, form and modifiers. It may lack operands.
    pub(super) const fn base(&self) -> &Instruction {
        &self.base
    }

    pub(super) const fn is_pair(&self) -> bool {
        self.base.partner().is_some()
    }

    pub(super) const fn operand_count(&self) -> usize {
        self.base.operand_count()
    }

    pub(super) const fn index_of(&self, name: OperandName) -> Option<usize> {
        self.base.operand_index(name)
    }

    /// The operand with this name, or `None` if it is absent or `off`.
    pub(super) fn named(&self, name: OperandName) -> Option<Operand> {
        self.operand(self.index_of(name)?).filter(|it| it.value() != Value::Off)
    }

    pub(super) fn with_named(self, name: OperandName, operand: Operand) -> Self {
        self.index_of(name).map_or(self, |index| self.with_operand(index, operand))
    }

    pub(super) const fn in_any_form(self) -> Self {
        Self { base: self.base.in_any_form(), ..self }
    }

    pub(super) fn commuted(mut self, target: Target) -> Option<Self> {
        let (base, [first, second]) = target.swap_sources(&self.base)?;
        self.operands.swap(first, second);
        Some(Self { base, ..self })
    }

    /// Whether the instruction was marked invalid when it was given an operand or modifier that it could not store.
    pub(super) const fn has_fault(&self) -> bool {
        !Parts::of(&self.base).fault.is_none()
    }

    pub(super) fn with_modifiers_of(self, other: &Self) -> Self {
        let base = Parts { fault: Parts::of(&other.base).fault, ..Parts::of(&self.base) }.finish();
        other.base.modifiers().fold(Self { base, ..self }, |it, (modifier, value)| it.with_modifier(modifier, value))
    }

    /// Changes the opcode. Modifiers are kept and operands are matched by name. An operand with no match is `off`.
    pub(super) fn with_opcode(&self, opcode: Opcode) -> Self {
        let new = Self::from(Instruction::new(opcode)).with_modifiers_of(self);
        let base = new.base;
        let operand = |index| self.operand(self.index_of(base.operand_name(index)?)?);
        new.with_operands((0..base.operand_count()).map(|index| operand(index).unwrap_or(OFF)))
    }
}

/// Looks up the physical location of a virtual register, or of a part of one, in `assignment`.
pub(super) fn assigned<Physical: Into<Operand>>(
    register: Register,
    assignment: &mut impl FnMut(u32) -> Option<Physical>,
) -> Result<Value, BackendError> {
    let Some(id) = register.virtual_id() else { return Ok(Value::Register(register)) };
    let assigned: Operand = assignment(id).ok_or(BackendError::Unassigned { register })?.into();
    let is_scalar = |file| matches!(file, RegisterFile::Sgpr | RegisterFile::Ttmp);
    let is_in_file = |file| file == register.file() || is_scalar(file) && is_scalar(register.file());
    match idiom::part(assigned, register.virtual_offset(), register.count()).value() {
        Value::Register(part) if part.virtual_id().is_some() => Err(BackendError::Unassigned { register }),
        Value::Register(part) if part.count() > 0 && is_in_file(part.file()) => {
            Ok(Value::Register(part.with_half(register.half())))
        }
        named @ Value::Named(_) if is_scalar(register.file()) && register.half().is_none() => Ok(named),
        _ => Err(BackendError::UnfitAssignment { register, assigned }),
    }
}

impl From<Instruction> for VirtualInstruction {
    fn from(base: Instruction) -> Self {
        Self { base, operands: [None; MOST_OPERANDS], entries: None }
    }
}

impl Expanded {
    pub(super) fn join(self) -> VirtualInstruction {
        VirtualInstruction::from(self.0).with_operands(self.1)
    }
}

impl fmt::Debug for VirtualInstruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(self.opcode().name());
        for (index, name) in (0..).map_while(|index| self.base.operand_name(index)).enumerate() {
            let entries = self.registers().filter(|entry| entry.0 == index).map(|entry| entry.1);
            match self.list_at(index) {
                Some(_) => fields.field(name.name(), &entries.collect::<Vec<_>>()),
                None => fields.field(name.name(), &self.operand(index).unwrap_or(Operand::new(Value::Invalid))),
            };
        }
        for (modifier, value) in self.base.modifiers() {
            fields.field(modifier.name(), &value);
        }
        fields.finish()
    }
}
