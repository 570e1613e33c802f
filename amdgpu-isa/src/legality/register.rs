//! Which registers an operand accepts on a target, and their selectors. The decoder uses the same checks.

use super::OperandRule;
use crate::{
    instruction::{ModifierValues, Parts, constant::inline_float, slot::scalar_alignment},
    isa::{
        Alignment, Classes, Feature, Modifier, ModifierList, OperandName, Place, Rules, Shape, Sizing, class, selector,
    },
    operand::{File, NamedRegister, Register},
    target::Target,
};

/// All that the widths of an instruction's operands depend on.
#[derive(Clone, Copy)]
pub(crate) struct Widths<'a> {
    pub(super) target: &'a Target,
    pub(super) modifiers: ModifierValues<'a>,
    pub(super) rules: Rules,
    pub(super) places: &'static ModifierList,
}

impl<'a> Widths<'a> {
    /// Looks up the shape's ids in their tables, so this is only for an opcode that is known at run time.
    #[inline]
    pub const fn new(target: &'a Target, parts: &Parts, shape: &Shape) -> Self {
        let modifiers = parts.modifier_values(parts.modifier_set());
        Self { target, modifiers, rules: *shape.rules.get(), places: shape.modifiers.get() }
    }

    /// How many registers the operand has.
    #[inline]
    pub const fn of(&self, place: &Place) -> u32 {
        let dwords = match place.sizing {
            Sizing::Where(requirement, dwords) if self.target.meets(requirement) => dwords as u32,
            Sizing::Fixed | Sizing::Where(..) => place.dwords as u32,
            // A modifier value that has no width listed uses the first width.
            Sizing::ByModifier(modifier, widths) => match self.modifiers.get(modifier) {
                Some(value @ 0..5) if widths[value as usize] != 0 => widths[value as usize] as u32,
                _ => widths[0] as u32,
            },
            Sizing::ImageData => self.image_data(),
            Sizing::ImageAddress | Sizing::Ray(_) => self.address(place).tuple_width(),
        };
        dwords + matches!(place.wider_with, Some(modifier) if self.modifiers.has_flag(modifier)) as u32
    }

    /// If `r128` shortens this image descriptor, returns the number of registers that are read.
    pub const fn short_descriptor(&self, place: &Place) -> Option<u32> {
        require!(matches!(place.name, OperandName::Srsrc) && self.modifiers.has_flag(Modifier::R128));
        Some(128 / u32::BITS)
    }

    pub(super) const fn has(&self, rules: Rules) -> bool {
        self.rules & rules != 0
    }
}

impl Target {
    pub(crate) const fn has_inline(&self, code: u16) -> bool {
        !matches!(inline_float(code), Some(float) if !self.meets(float.requires))
    }
}

pub(crate) const fn class_of(file: File) -> Classes {
    match file {
        File::Vgpr => class::VGPR,
        File::Agpr => class::AGPR,
        File::Sgpr | File::Ttmp => class::SGPR,
    }
}

/// Returns the register's selector, after checking that the register exists and is aligned.
pub(crate) const fn selector(target: &Target, register: Register, alignment: Alignment) -> Result<u16, OperandRule> {
    let (first, count, generation) = (register.first(), register.count(), target.generation().info());
    let needs_even = match alignment {
        Alignment::Tuples => count > 1,
        Alignment::Even => true,
        Alignment::Unaligned => false,
    };
    let (base, size, multiple) = match register.file() {
        File::Sgpr => (0, generation.sgprs as u32, scalar_alignment(count)),
        File::Ttmp => (generation.first_ttmp as u16, generation.ttmps as u32, scalar_alignment(count)),
        File::Vgpr | File::Agpr => {
            (selector::FIRST_VGPR, 256, 1 + (needs_even && target.has(Feature::NeedsAlignedVGPRs)) as u32)
        }
    };
    let may_run_on = matches!(register.file(), File::Vgpr) && target.has(Feature::Has1024AddressableVGPRs);
    if first + if may_run_on { 1 } else { count } > size {
        Err(OperandRule::BeyondFile { count: size as u16 })
    } else if matches!(register.file(), File::Ttmp) && count == 3 {
        Err(OperandRule::NoSuchRegister)
    } else if first % multiple != 0 {
        Err(OperandRule::Alignment { multiple: multiple as u8 })
    } else {
        Ok(base + first as u16)
    }
}

pub(crate) const fn named_selector(target: &Target, register: NamedRegister, dwords: u32) -> Result<u16, OperandRule> {
    let info = register.info();
    // A value that the hardware supplies has 32 or 64 bits, but `null` can have any width.
    let fits = info.dwords as u32 == dwords || info.dwords == 0 && (dwords <= 2 || info.class == class::NULL);
    match info.codes[target.generation() as usize] {
        Some(code) if target.meets(info.requires) && fits => Ok(code as u16),
        Some(_) if target.meets(info.requires) => Err(OperandRule::Width { dwords: dwords as u8 }),
        _ => Err(OperandRule::LacksRegister { register }),
    }
}

/// The classes that the place accepts, without any class of named registers that has no usable member of this width on
/// the target.
pub(crate) const fn usable_classes(target: &Target, place: &Place, dwords: u32) -> Classes {
    let (mut named, mut usable) = (0, class::SGPR);
    each!(&register in NamedRegister::ALL => {
        named |= register.info().class;
        if let Ok(code) = named_selector(target, register, named_width(place, dwords))
            && (place.field.is_empty() || code as u64 & !place.field.room() == 0)
        {
            usable |= register.info().class;
        }
    });
    place.accepts & (usable | !named)
}

/// The width at which to check a named register. A matrix accumulator can read a value that the hardware supplies, just
/// as it can an inline constant, even though the accumulator is wider.
pub(crate) const fn named_width(place: &Place, dwords: u32) -> u32 {
    if dwords > 2 && place.accepts(class::INLINE) { 2 } else { dwords }
}

/// The register that the encoding implies for this place, if any: `vcc` or `vcc_lo`, depending on the width.
pub(crate) const fn implied(place: &Place, dwords: u32) -> Option<NamedRegister> {
    if !place.field.is_empty() || place.accepts != class::VCC {
        return None;
    }
    Some(if dwords == 2 { NamedRegister::Vcc } else { NamedRegister::VccLo })
}
