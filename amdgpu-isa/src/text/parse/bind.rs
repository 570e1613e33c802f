//! Fits a statement's operands and modifiers to one shape.

use super::{
    ParseError, ParseErrorKind, Statement,
    operand::{Atom, Token},
};
use crate::{
    EncodeError, Feature, Instruction, Modifier, ModifierRule, Target,
    encode::{general::depth, register},
    instruction::{
        constant::Constant,
        slot::{Flaw, Slot},
    },
    isa::{Number, Place, Shape, Style, class},
    operand::{File, Half, Register},
    packed::Dialect,
};

/// An error, and how far the shape got before it.
pub(super) type Misfit = (u8, ParseError);

impl Statement {
    /// For each of the shape's operands, the token that gives it.
    pub fn tokens<'a>(&'a self, shape: &'a Shape) -> impl Iterator<Item = (&'static Place, Option<&'a Token>)> {
        let places = shape.places().iter().map(|place| place.get());
        // The `vcc` that an encoding implies may be left out.
        let is_implied = |place: &Place| place.field.is_empty() && place.accepts == class::VCC;
        let is_terse =
            || self.operands().len() == places.clone().filter(|place| !place.hidden && !is_implied(place)).count();
        let is_terse = self.operands().len() < shape.places().len() && is_terse();
        let mut tokens = self.operands().iter();
        places
            .map(move |place| (place, if place.hidden || is_terse && is_implied(place) { None } else { tokens.next() }))
    }

    /// Fills the slots from `base` on, and the modifiers.
    pub fn bind(
        &self,
        target: &Target,
        shape: &'static Shape,
        instruction: &mut Instruction,
        base: usize,
    ) -> Result<(), Misfit> {
        self.bind_modifiers(target, shape, instruction)?;
        let mut used = 0;
        for (slot, (place, token)) in (base..).zip(self.tokens(shape)) {
            instruction.slots[slot] = match token {
                Some(token) => self.bind_token(target, shape, place, token, instruction, slot),
                None => self.left_out(target, shape, place, instruction, used)?,
            };
            used += usize::from(token.is_some());
        }
        match self.operands().get(used) {
            Some(extra) => {
                Err((depth::FEATURES, ParseError { kind: ParseErrorKind::ExtraOperand, span: extra.span.clone() }))
            }
            None => Ok(()),
        }
    }

    fn bind_modifiers(&self, target: &Target, shape: &Shape, instruction: &mut Instruction) -> Result<(), Misfit> {
        let places = shape.modifiers.get().places;
        let mut latest: Option<usize> = None;
        for mention in self.mentions() {
            let modifier = mention.place.modifier;
            let fail = |depth, kind| Err((depth, ParseError { kind, span: mention.span.clone() }));
            let illegal = |rule| ParseErrorKind::Illegal(EncodeError::Modifier { chip: target.chip(), modifier, rule });
            let Some(position) = places.iter().position(|place| place.modifier == modifier) else {
                return fail(depth::MODIFIER_SET, illegal(ModifierRule::NotAllowed));
            };
            if let Some(latest) =
                latest.filter(|&latest| latest > position && !(places[latest].unordered && places[position].unordered))
            {
                return fail(depth::MODIFIER_PINS, ParseErrorKind::Order { before: places[latest].modifier });
            }
            // Two hints may share a number, and then the scope says which it is.
            let scope =
                || self.mentions().find(|it| it.place.modifier == Modifier::Scope).map_or(0, |it| it.value as u32);
            if mention.symbol.is_some_and(|symbol| !symbol.goes_with(scope())) {
                return fail(depth::MODIFIER_VALUES, illegal(ModifierRule::NoSuchValue));
            }
            latest = latest.max(Some(position));
            *instruction = instruction.with_modifier(modifier, mention.value);
            if mention.place.syntax.get().has_dialects() {
                instruction.dialect = Dialect::of(target.generation());
            }
        }
        Ok(())
    }

    fn left_out(
        &self,
        target: &Target,
        shape: &Shape,
        place: &Place,
        instruction: &mut Instruction,
        used: usize,
    ) -> Result<Slot, Misfit> {
        let implied = register::implied(place, register::width(target, instruction, shape, place));
        match implied {
            Some(register) if place.hidden || used < self.operands().len() || used + 1 == shape.places().len() => {
                Ok(Slot::named(register))
            }
            None if place.hidden => Ok(Slot::OFF),
            None if matches!(place.syntax.get().style, Style::Optional | Style::SignedHex) => {
                Ok(instruction.store_immediate(0))
            }
            _ => Err((
                depth::FEATURES,
                ParseError {
                    kind: ParseErrorKind::MissingOperand { name: place.name },
                    span: self.span.end..self.span.end,
                },
            )),
        }
    }

    #[inline]
    fn bind_token(
        &self,
        target: &Target,
        shape: &Shape,
        place: &Place,
        token: &Token,
        instruction: &mut Instruction,
        slot: usize,
    ) -> Slot {
        let (mut neg, mut abs) = (token.neg, token.abs);
        let stored = match token.atom {
            Atom::Brackets { list: Some(list), .. }
                if is_ray(place) || is_image_address(place) && shape.modifier(Modifier::Dim).is_some() =>
            {
                instruction.store_list(list)
            }
            Atom::Register(register) | Atom::Brackets { tuple: Some(register), .. } if place.half.exists() => {
                self.with_half(shape, place, register, instruction)
            }
            Atom::Register(register) | Atom::Brackets { tuple: Some(register), .. } => Slot::register(register),
            Atom::Brackets { .. } => Slot::invalid(Flaw::Register),
            Atom::Named(register) => Slot::named(register),
            Atom::Off => Slot::OFF,
            Atom::Integer(value) if matches!(place.number, Number::Number | Number::Byte) => {
                immediate(target, place, value, instruction)
            }
            Atom::Integer(_) | Atom::Float(_) => {
                // A form with no bits for them takes the modifiers into the constant.
                let is_float =
                    matches!(place.number, Number::Float16 | Number::Bfloat16 | Number::Float32 | Number::Float64);
                let folds =
                    is_float && !place.neg.exists() && place.accepts(class::LITERAL) && shape.frame.get().words == 1;
                let atom = if folds { folded(token, place.number) } else { None };
                if atom.is_some() {
                    (neg, abs) = (false, false);
                }
                constant(target, shape, place, atom.unwrap_or(token.atom), token.literal, instruction)
            }
        };
        instruction.set_source_modifiers(slot, neg, abs, token.sext);
        stored
    }

    /// A whole VGPR stands for the half that `op_sel` picks, and the operand then keeps that bit.
    fn with_half(&self, shape: &Shape, place: &Place, register: Register, instruction: &mut Instruction) -> Slot {
        if register.file() != File::Vgpr || register.count() != 1 {
            return Slot::register(register);
        }
        let bit = shape.modifier(Modifier::OpSel).map_or(0, |list| list.field.holds(place.half)) as i64;
        let op_sel = instruction.modifier(Modifier::OpSel).unwrap_or(0);
        let given = self.mentions().find(|it| it.place.modifier == Modifier::OpSel).map_or(0, |it| it.value);
        let half = register.half().unwrap_or(if op_sel & bit != 0 { Half::High } else { Half::Low });
        match (half, op_sel & bit != 0) {
            (Half::High, true) => *instruction = instruction.with_modifier(Modifier::OpSel, op_sel & !bit),
            // The same conflict as a low half whose bit is set, which the encoder reports.
            (Half::High, false) if given != 0 && bit != 0 => {
                *instruction = instruction.with_modifier(Modifier::OpSel, op_sel | bit);
                return Slot::register(register.with_half(Some(Half::Low)));
            }
            _ => {}
        }
        Slot::register(register.with_half(Some(half)))
    }
}

fn is_image_address(place: &Place) -> bool {
    matches!(place.sizing, crate::isa::Sizing::ImageAddress)
}

fn is_ray(place: &Place) -> bool {
    matches!(place.sizing, crate::isa::Sizing::Ray(_))
}

/// The text counts in the field's own units.
fn immediate(target: &Target, place: &Place, value: i64, instruction: &mut Instruction) -> Slot {
    if place.syntax.get().has_dialects() {
        instruction.dialect = Dialect::of(target.generation());
    }
    match place.number {
        Number::Byte => {
            u8::try_from(value).map_or(Slot::invalid(Flaw::Number), |byte| Slot::BYTE.with_code(byte.into()))
        }
        _ if place.accepts(class::IMMEDIATE) => {
            instruction.store_immediate(value.saturating_mul(1 << place.field.scale()))
        }
        _ => instruction.store_immediate(value),
    }
}

fn folded(token: &Token, number: Number) -> Option<Atom> {
    let apply = |bits: u64, sign: u64| bits & !(sign * u64::from(token.abs)) ^ (sign * u64::from(token.neg));
    match token.atom {
        _ if !token.neg && !token.abs => None,
        Atom::Float(value) => Some(Atom::Float(f64::from_bits(apply(value.to_bits(), 1 << 63)))),
        Atom::Integer(value) if number.bits() < 64 => {
            Some(Atom::Integer(apply(number.pattern_of_integer(value)?, 1 << (number.bits() - 1)) as i64))
        }
        _ => None,
    }
}

/// Reads a number as LLVM does, which lets a 32-bit word stand for the literal of a 64-bit operand.
fn constant(
    target: &Target,
    shape: &Shape,
    place: &Place,
    atom: Atom,
    forced: u8,
    instruction: &mut Instruction,
) -> Slot {
    let number = place.number;
    let has_long_literals = target.has(Feature::Has64BitLiterals);
    let (shortest, pattern) = match atom {
        Atom::Float(value) => (number.float(value), number.pattern_of_float(value)),
        Atom::Integer(value) => match (number, number.integer(value), Number::Int32.pattern_of_integer(value)) {
            (_, inline @ Constant::Inline(_), _) if forced == 0 && !place.field.is_empty() => {
                (inline, Some(value as u64))
            }
            (Number::Float64, _, Some(word)) if forced != 64 && (value >= 0 || !has_long_literals) => {
                (number.integer((word << 32) as i64), Some(word << 32))
            }
            (Number::Uint64 | Number::Int64, _, Some(word))
                if forced == 32 || !has_long_literals || shape.frame.get().literal < 64 =>
            {
                (Constant::Literal(word as u32), Some(word))
            }
            // A constant that is part of the opcode keeps the whole word.
            (Number::Float16 | Number::Bfloat16, Constant::Inline(_) | Constant::Literal(_), Some(word))
                if place.field.is_empty() =>
            {
                (Constant::Literal(word as u32), Some(word))
            }
            (_, shortest, _) => (shortest, number.pattern_of_integer(value)),
        },
        _ => (Constant::Unfit, None),
    };
    let is_available =
        |code| crate::instruction::constant::inline_float(code).is_none_or(|float| target.meets(float.requires));
    match (shortest, pattern) {
        (Constant::Unfit, _) => Slot::invalid(Flaw::Number),
        (_, Some(pattern)) if forced == 64 || place.field.is_empty() && number.bits() == 64 => {
            instruction.store_both(Slot::LITERAL64, pattern)
        }
        (Constant::Inline(code), Some(pattern)) if forced != 0 || place.field.is_empty() || !is_available(code) => {
            instruction.store(number.literal(pattern))
        }
        (Constant::Wide(pattern), _) if has_long_literals => instruction.store_both(Slot::LITERAL64, pattern),
        _ => instruction.store(shortest),
    }
}
