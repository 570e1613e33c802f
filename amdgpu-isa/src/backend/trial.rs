//! Checks an instruction that has virtual registers by encoding it with stand-ins: physical registers that it does not
//! otherwise use. This is called a *trial*. It keeps the encoders as the only definition of what is legal.

use alloc::vec::Vec;

use super::{BackendError, VirtualInstruction};
use crate::{
    facts::{Facts, Location},
    idiom::mask_width,
    legality::{EncodeError, register::implied},
    operand::{NamedRegister, Register, RegisterFile, Value, named},
    target::Target,
};

/// The largest alignment that any operand needs. A trial assumes that each virtual register starts at a multiple of it.
const WIDEST_ALIGNMENT: u32 = 4;

pub(super) struct Trial {
    pub facts: Facts,
    /// For each virtual register, the span of it that the instruction uses, and the number of its first stand-in.
    places: Vec<(Register, u32)>,
    /// The operands that were fixed to a named register, each as its index and that register.
    pub fixed: Vec<(usize, NamedRegister)>,
}

impl Trial {
    /// Runs a trial. A virtual register is fixed to a named register only if no form is legal otherwise.
    pub fn new(target: Target, instruction: &VirtualInstruction) -> Result<Self, BackendError> {
        Self::free(target, instruction).or_else(|error| Self::fixing(target, instruction).ok_or(error))
    }

    pub fn free(target: Target, instruction: &VirtualInstruction) -> Result<Self, BackendError> {
        let places = places(instruction);
        if instruction.is_pair() && !places.is_empty() {
            return Err(BackendError::VirtualPair);
        }
        let lowered = instruction.lower(&mut |register| {
            let place = places.iter().find(|(span, _)| span.overlaps(register));
            Ok(Value::Register(
                place.map_or(register, |(span, first)| register.with_first(first + register.first() - span.first())),
            ))
        })?;
        let facts = target.facts(&lowered).map_err(|mut error| {
            if let EncodeError::Operand { register: Some(register), .. } = &mut error {
                *register = original(&places, *register);
            }
            error
        })?;
        instruction.check_clobber(&facts)?;
        Ok(Self { facts, places, fixed: Vec::new() })
    }

    /// Runs a trial with each virtual lane mask fixed to `vcc`, where some form uses `vcc` implicitly for that operand.
    pub fn fixing(target: Target, instruction: &VirtualInstruction) -> Option<Self> {
        let is_virtual_mask = |it: Register| {
            it.virtual_id().is_some() && it.file() == RegisterFile::Sgpr && it.count() == mask_width(target)
        };
        let implied_at = |index: usize| {
            let mut shapes = target.shapes(instruction.opcode()).iter();
            shapes.find_map(|shape| implied(shape.places().get(index)?.get(), mask_width(target)))
        };
        let masks = instruction.registers().filter(|it| is_virtual_mask(it.1) && !instruction.is_pair());
        let fixed: Vec<_> = masks.filter_map(|(index, _)| Some((index, implied_at(index)?))).collect();
        require!(!fixed.is_empty());
        let instruction =
            fixed.iter().fold(*instruction, |it, &(index, register)| it.with_operand(index, named(register)));
        Some(Self { fixed, ..Self::free(target, &instruction).ok()? })
    }

    pub fn size(&self) -> usize {
        self.facts.encoded().size()
    }

    /// Maps a location in `facts` from its stand-in back to the instruction's own register.
    pub fn original(&self, location: Location) -> Location {
        if let Location::Register(register) = location { original(&self.places, register).into() } else { location }
    }
}

fn original(places: &[(Register, u32)], register: Register) -> Register {
    let place = places.iter().find(|(span, first)| span.with_first(*first).overlaps(register.part(0, 1)));
    place.map_or(register, |(span, first)| register.with_first(span.first() + register.first() - first))
}

fn places(instruction: &VirtualInstruction) -> Vec<(Register, u32)> {
    let (mut spans, mut taken): (Vec<Register>, Vec<Register>) = (Vec::new(), Vec::new());
    for (_, register) in instruction.registers() {
        let is_same = |span: &Register| (span.file(), span.virtual_id()) == (register.file(), register.virtual_id());
        let mut numbers = register.first() / WIDEST_ALIGNMENT * WIDEST_ALIGNMENT..register.numbers().end;
        if register.virtual_id().is_none() {
            taken.push(register);
            continue;
        } else if let Some(span) = spans.iter().position(is_same).map(|position| spans.swap_remove(position)) {
            numbers = numbers.start.min(span.first())..numbers.end.max(span.numbers().end);
        }
        spans.push(Register::new(register.file(), numbers.start, numbers.end - numbers.start));
    }
    let place = |span: Register| {
        let mut starts = (0..=u8::MAX.into()).step_by(WIDEST_ALIGNMENT as usize).map(|first| span.with_first(first));
        // If no registers are free, keep the virtual number, which the encoders will reject.
        let free = starts.find(|free| !taken.iter().any(|used| used.overlaps(*free))).unwrap_or(span);
        taken.push(free);
        (span, free.first())
    };
    spans.into_iter().map(place).collect()
}
