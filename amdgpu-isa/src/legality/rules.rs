//! The rules that involve several operands or modifiers. A signature or an encoding selects which ones apply.

use super::{Checker, Failure, ModifierRule, OperandClasses, OperandRule, depth};
use crate::{
    instruction::{SEXT, slot::Content},
    isa::{
        ATOMIC_DMASKS, Classes, Detail, FREELY_SCALED_FORMATS, Feature, Features, GATHER_DMASKS, Modifier, OperandName,
        Role, class, rule::*,
    },
    operand::{File, Register},
    target::symbol_for,
};

impl Checker<'_> {
    pub(super) const fn check_rules(&self) -> Result<(), Failure> {
        if self.shape.has(DPP) && !self.target.has(Feature::HasDPPSrc1SGPR) {
            tri!(self.require_vector(OperandName::Src1, class::VGPR));
        }
        if self.shape.has(ACCUMULATOR_CONSTANT)
            && self.target.has(Feature::HasMFMAInlineLiteralBug)
            && matches!(self.shape.position(OperandName::Src2), Some(slot) if matches!(self.content(slot), Content::Inline(_)))
        {
            tri!(self.require_vector(OperandName::Src2, class::AGPR));
        }
        if self.shape.has(DISTINCT_RESULT | ACCUMULATOR_OVERLAP) {
            tri!(self.check_overlap());
        }
        if self.shape.has(PAIRED_SOURCES) {
            tri!(self.check_paired());
        }
        if self.shape.has(SCALAR_LOW_HALF) {
            tri!(self.check_scalar_halves());
        }
        if self.shape.has(SEXT_OF_REGISTER) {
            tri!(self.check_extended_constants());
        }
        if self.shape.has(SCALE_FORMATS) {
            tri!(self.check_scale_formats());
        }
        if self.shape.has(INDEX_SETS)
            && !self.target.features.meets(Features::WAVE64)
            && matches!(self.modifiers.get(Modifier::IndexKey), Some(2..))
        {
            return Err(self.modifier_failure(
                depth::RULES,
                Modifier::IndexKey,
                ModifierRule::Range { min: 0, max: 1 },
            ));
        }
        match self.broken_modifier() {
            Some((modifier, rule)) => Err(self.modifier_failure(depth::RULES, modifier, rule)),
            None => Ok(()),
        }
    }

    /// The operand's registers, if they are VGPRs or AGPRs.
    pub(super) const fn vector(&self, slot: usize) -> Option<Register> {
        match self.content(slot) {
            Content::Register(register) if matches!(register.file(), File::Vgpr | File::Agpr) => Some(register),
            _ => None,
        }
    }

    const fn require_vector(&self, name: OperandName, accepts: Classes) -> Result<(), Failure> {
        match self.shape.position(name) {
            Some(slot) if self.vector(slot).is_none() => {
                Err(self.operand_failure(depth::RULES, slot, OperandRule::Class { accepts: OperandClasses(accepts) }))
            }
            _ => Ok(()),
        }
    }

    const fn check_extended_constants(&self) -> Result<(), Failure> {
        each!(slot < self.shape.places().len() => {
            if matches!(self.content(slot), Content::Inline(_)) && self.parts.is(SEXT, slot) {
                return Err(self.operand_failure(depth::RULES, slot, OperandRule::SourceModifier));
            }
        });
        Ok(())
    }

    const fn check_overlap(&self) -> Result<(), Failure> {
        let Some(result) = self.vector(0) else { return Ok(()) };
        each!(slot < self.shape.places().len() => {
            let (place, Some(source)) = (self.shape.places()[slot], self.vector(slot)) else { continue };
            // A result of up to four registers is written in one pass, after the accumulator is read.
            let is_shifted_accumulator = matches!(place.name, OperandName::Src2) && result.count() > 4 && source.first() != result.first();
            let must_differ = self.shape.has(DISTINCT_RESULT) || is_shifted_accumulator;
            if matches!(place.role, Role::Use) && must_differ && source.overlaps(result) {
                return Err(self.operand_failure(depth::RULES, slot, OperandRule::Overlap));
            }
        });
        Ok(())
    }

    const fn check_paired(&self) -> Result<(), Failure> {
        each!(&name in &[OperandName::Src1, OperandName::Src3] => {
            if let Some(slot @ 1..) = self.shape.position(name)
                && self.parts.slots[slot].0 != self.parts.slots[slot - 1].0
            {
                return Err(self.operand_failure(depth::RULES, slot, OperandRule::Unpaired));
            }
        });
        Ok(())
    }

    const fn check_scalar_halves(&self) -> Result<(), Failure> {
        let (Some(low), Some(high)) = (self.modifiers.get(Modifier::OpSel), self.modifiers.get(Modifier::OpSelHi))
        else {
            return Ok(());
        };
        each!(index, &name in &[OperandName::Src0, OperandName::Src1, OperandName::Src2] => {
            let Some(slot) = self.shape.position(name) else { continue };
            let is_register = match self.content(slot) {
                Content::Named(named) => named.info().class != class::NULL,
                content => matches!(content, Content::Register(_)),
            };
            if is_register && self.vector(slot).is_none() && (low | high) >> index & 1 != 0 {
                return Err(self.operand_failure(depth::RULES, slot, OperandRule::ScalarHalves));
            }
        });
        Ok(())
    }

    /// An instruction without an element format modifier has a fixed format, which allows any scale format.
    const fn check_scale_formats(&self) -> Result<(), Failure> {
        let matrices =
            [(Modifier::MatrixAFmt, Modifier::MatrixAScaleFmt), (Modifier::MatrixBFmt, Modifier::MatrixBScaleFmt)];
        let mut free_scale = None;
        each!(&(format, scale_format) in &matrices => {
            let (format, Some(scale)) = (self.modifiers.get(format), self.modifiers.get(scale_format)) else { continue };
            let is_free = format.is_none() || is_among(format, FREELY_SCALED_FORMATS);
            let needed = if is_free { free_scale } else { Some(0) };
            if matches!(needed, Some(needed) if needed != scale) {
                return Err(self.modifier_failure(depth::RULES, scale_format, ModifierRule::ScaleFormat));
            }
            free_scale = if is_free { Some(scale) } else { None };
        });
        Ok(())
    }

    const fn broken_modifier(&self) -> Option<(Modifier, ModifierRule)> {
        let shape = self.shape;
        if !shape.has(WIDE_DPP | GATHER | MSAA | IMAGE_ATOMIC) {
            return None;
        }
        let dmask = self.modifiers.get(Modifier::Dmask);
        if shape.has(WIDE_DPP) && !matches!(self.detail(Modifier::DppCtrl), Some(Detail::Argument { wide: true, .. })) {
            Some((Modifier::DppCtrl, ModifierRule::WideControl))
        } else if shape.has(GATHER) && !is_among(dmask, GATHER_DMASKS) {
            Some((Modifier::Dmask, ModifierRule::OneComponent))
        } else if shape.has(GATHER) && !shape.has(MSAA) && self.widths().image_data() == 3 {
            // LLVM has no gather of packed halves with a status word.
            Some((Modifier::Tfe, ModifierRule::NotAllowed))
        } else if shape.has(IMAGE_ATOMIC)
            && (!is_among(dmask, ATOMIC_DMASKS) || self.widths().image_data() < shape.places()[0].dwords as u32)
        {
            Some((Modifier::Dmask, ModifierRule::AtomicComponents))
        } else if shape.has(MSAA) && !matches!(self.detail(Modifier::Dim), Some(Detail::Dim { msaa: true, .. })) {
            Some((Modifier::Dim, ModifierRule::NoSuchValue))
        } else {
            None
        }
    }

    const fn detail(&self, modifier: Modifier) -> Option<Detail> {
        let (place, value) = (some!(self.shape.modifiers.find(modifier)), some!(self.modifiers.get(modifier)));
        Some(some!(symbol_for(place.syntax.symbols, self.target, value as u32, None)).detail)
    }
}

const fn is_among(value: Option<i64>, values: &[u8]) -> bool {
    each!(&known in values => {
        if matches!(value, Some(value) if value == known as i64) {
            return true;
        }
    });
    false
}
