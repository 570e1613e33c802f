//! Binds a statement to one shape: stores its operands and modifiers as that shape requires.

use super::{
    ParseError, ParseErrorKind, Statement,
    constant::Site,
    operand::{Atom, Token},
};
use crate::{
    instruction::{
        Parts, SECOND_HALF,
        slot::{Flaw, Slot},
    },
    isa::{Modifier, Number, OperandName, Place, Shape, Style, class, rule},
    legality::{EncodeError, ModifierRule, Widths, depth, register},
    operand::{File, Half, Register, packed::Dialect},
    target::Target,
};

/// The error from a shape that does not fit, with its `depth`: how far the checks got before one failed.
pub(super) type Misfit = (u8, ParseError);

impl Statement {
    /// Pairs each of the shape's operands with its token, or with `None` if the text leaves it out.
    pub fn tokens<'a>(&'a self, shape: &'a Shape) -> impl Iterator<Item = (&'static Place, Option<&'a Token>)> {
        let places = shape.places().iter().map(|place| place.get());
        let is_terse = self.is_terse(shape);
        let is_one_short = self.operands().len() + 1 == shape.places().len();
        let mut tokens = self.operands().iter().peekable();
        places.map(move |place| {
            // The constant offset may be omitted when a register offset follows it.
            let is_skipped = is_one_short
                && place.name == OperandName::Ioffset
                && tokens.peek().is_some_and(|next| !matches!(next.atom, Atom::Integer(_) | Atom::Float(_)));
            (place, if place.hidden || is_skipped || is_terse && is_implied(place) { None } else { tokens.next() })
        })
    }

    /// Whether the text omits every implied `vcc` operand, and the shape allows that.
    #[inline]
    fn is_terse(&self, shape: &Shape) -> bool {
        let written = || shape.places().iter().filter(|place| !place.get().hidden && !is_implied(place.get())).count();
        let count = self.operands().len();
        count < shape.places().len() && shape.has(rule::OPTIONAL_VCC) && count == written()
    }

    /// Fills the instruction's modifiers, and its slots from `base` on. With `may_absorb`, a source modifier may be
    /// folded into a constant, so that `neg(1.0)` becomes `-1.0`.
    pub fn bind(
        &self,
        target: &Target,
        shape: &'static Shape,
        instruction: &mut Parts,
        base: usize,
        may_absorb: bool,
    ) -> Result<(), Misfit> {
        self.bind_modifiers(target, shape, instruction)?;
        if shape.has(rule::SIGNED_ALIAS) && self.mnemonic.is_alias {
            self.make_signed(instruction)?;
        }
        if shape.has(rule::NAMED_HALVES | rule::LONG_ALIAS) {
            self.check_spelling(shape)?;
        }
        let mut used = 0;
        for (slot, (place, token)) in (base..).zip(self.tokens(shape)) {
            instruction.slots[slot] = match token {
                Some(token) if token.has_two_minuses && self.may_modify_constant(target, shape, place, token) => {
                    let what = "one minus only; write neg(-1) to negate a negative constant";
                    return Err((
                        depth::RULES,
                        ParseError { kind: ParseErrorKind::Expected { what }, span: token.span.clone() },
                    ));
                }
                Some(token) if may_absorb && self.may_modify_constant(target, shape, place, token) => {
                    let token = Site { target, shape, place }.absorb(token);
                    self.bind_token(target, shape, place, &token, instruction, slot)
                }
                Some(token) => self.bind_token(target, shape, place, token, instruction, slot),
                None => self.left_out(target, shape, place, instruction)?,
            };
            used += usize::from(token.is_some());
        }
        match self.operands().get(used) {
            Some(extra) => {
                // An atomic with one extra operand probably lacks the modifier that makes it return a result. Rank this
                // error low, so that another shape reports the missing modifier.
                let is_result = shape.places().iter().any(|place| place.get().is_absent_result());
                let depth =
                    if is_result && used + 1 == self.operands().len() { depth::MODIFIER_SET } else { depth::FEATURES };
                Err((depth, ParseError { kind: ParseErrorKind::ExtraOperand, span: extra.span.clone() }))
            }
            None => Ok(()),
        }
    }

    /// Marks the first two sources as signed, by setting their bits in `neg_lo`.
    fn make_signed(&self, instruction: &mut Parts) -> Result<(), Misfit> {
        const BOTH: i64 = 0b11;
        if let Some(other) = self.mention(Modifier::NegLo).filter(|it| it.value != BOTH) {
            let what = "no neg_lo, since this name has signed sources; the instruction's own name takes one";
            return Err((
                depth::RULES,
                ParseError { kind: ParseErrorKind::Expected { what }, span: other.span.clone() },
            ));
        }
        instruction.set_modifier(Modifier::NegLo, BOTH);
        Ok(())
    }

    fn check_spelling(&self, shape: &Shape) -> Result<(), Misfit> {
        for (place, token) in self.tokens(shape).filter_map(|(place, token)| Some((place, token?))) {
            let vgpr = match token.atom {
                Atom::Register(it) | Atom::Brackets { tuple: Some(it), .. } if it.file() == File::Vgpr => Some(it),
                _ => None,
            };
            let is_plain = place.half.exists() && vgpr.is_some_and(|it| it.half().is_none());
            let what = if is_plain && self.mention(Modifier::OpSel).is_some() {
                "a half, as in v1.l or v1.h: with op_sel this instruction takes no plain VGPR"
            } else if shape.has(rule::LONG_ALIAS)
                && self.mnemonic.is_alias
                && place.name == OperandName::Src1
                && vgpr.is_none()
            {
                "a VGPR: on this chip only the instruction's own name takes anything else here"
            } else {
                continue;
            };
            return Err((
                depth::RULES,
                ParseError { kind: ParseErrorKind::Expected { what }, span: token.span.clone() },
            ));
        }
        Ok(())
    }

    fn bind_modifiers(&self, target: &Target, shape: &Shape, instruction: &mut Parts) -> Result<(), Misfit> {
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
            // Two cache hints may have the same number, so a hint's name must also match the scope.
            let scope = || self.mention(Modifier::Scope).map_or(0, |it| it.value as u32);
            if mention.symbol.is_some_and(|symbol| !symbol.goes_with(scope())) {
                return fail(depth::MODIFIER_VALUES, illegal(ModifierRule::NoSuchValue));
            }
            latest = latest.max(Some(position));
            let is_idle = shape.has(rule::IDLE_MODIFIERS) && places[position].field.is_empty();
            let mut value = if is_idle { 0 } else { mention.value };
            if modifier == Modifier::OpSel && shape.repeats_result_half() {
                if value >> 2 & 1 != value >> 3 {
                    let what = "the last two elements to be equal, since the result is also the third source";
                    return fail(depth::MODIFIER_VALUES, ParseErrorKind::Expected { what });
                }
                value &= !0b100;
            }
            instruction.set_modifier(modifier, value);
            if mention.place.syntax.has_dialects() {
                instruction.dialect = Dialect::of(target.generation());
            }
        }
        Ok(())
    }

    fn left_out(&self, target: &Target, shape: &Shape, place: &Place, instruction: &mut Parts) -> Result<Slot, Misfit> {
        let implied = register::implied(place, Widths::new(target, instruction, shape).of(place));
        match implied {
            Some(register) if place.hidden || self.is_terse(shape) => Ok(Slot::named(register)),
            None if place.hidden => Ok(Slot::OFF),
            None if matches!(place.syntax.style, Style::Optional | Style::SignedHex) => {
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
        instruction: &mut Parts,
        slot: usize,
    ) -> Slot {
        let is_image = || shape.modifier(Modifier::Dim).is_some() || place.accepts(class::LIST) || is_ray(place);
        let stored = match token.atom {
            Atom::Brackets { list: Some(list), .. }
                if is_ray(place) || is_image_address(place) && shape.modifier(Modifier::Dim).is_some() =>
            {
                let has_room = shape.places().len() <= SECOND_HALF && instruction.partner.is_none();
                if has_room { instruction.store_list(list) } else { Slot::invalid(Flaw::Register) }
            }
            Atom::Brackets { has_range: true, .. } if !is_image() => Slot::invalid(Flaw::Register),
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
            Atom::Integer(_) | Atom::Float(_) => Site { target, shape, place }.store(token, instruction),
        };
        let abs = token.abs && !(shape.has(rule::IDLE_MODIFIERS) && place.name == OperandName::Src1);
        instruction.set_source_modifiers(slot, token.neg, abs, token.sext);
        stored
    }

    /// Whether the token is a constant with source modifiers, and some form of the opcode allows them on this operand.
    fn may_modify_constant(&self, target: &Target, shape: &Shape, place: &Place, token: &Token) -> bool {
        let has_bit = |other: &Shape| {
            let place = other.position(place.name).map(|index| other.places()[index].get());
            let takes_constants = place.filter(|place| token.sext || place.accepts(class::INLINE | class::SGPR));
            takes_constants.is_some_and(|place| if token.sext { place.sext.exists() } else { place.neg.exists() })
        };
        // When a leading `vcc` is omitted, the first source is the first token, which cannot have modifiers.
        let is_first = || core::ptr::eq(token, &self.operands[0]) && self.is_terse(shape);
        (token.neg || token.abs || token.sext || token.has_two_minuses)
            && matches!(token.atom, Atom::Integer(_) | Atom::Float(_))
            && !is_first()
            && target
                .shapes(self.mnemonic.opcode)
                .iter()
                .any(|other| other.is_dual() == shape.is_dual() && has_bit(other))
    }

    /// Stores a 16-bit operand. A VGPR without `.l` or `.h` means the half that `op_sel` selects. That bit then moves
    /// from `op_sel` into the operand.
    fn with_half(&self, shape: &Shape, place: &Place, register: Register, instruction: &mut Parts) -> Slot {
        if register.file() != File::Vgpr || register.count() != 1 {
            return Slot::register(register);
        }
        let bit = shape.modifier(Modifier::OpSel).map_or(0, |list| list.field.holds(place.half)) as i64;
        let op_sel = instruction.modifier(Modifier::OpSel).unwrap_or(0);
        let given = self.mention(Modifier::OpSel).map_or(0, |it| it.value);
        let half = register.half().unwrap_or(if op_sel & bit != 0 { Half::High } else { Half::Low });
        match (half, op_sel & bit != 0) {
            (Half::High, true) => instruction.set_modifier(Modifier::OpSel, op_sel & !bit),
            // `.h` contradicts the given `op_sel`. Store the opposite contradiction, which the encoder reports.
            (Half::High, false) if given != 0 && bit != 0 => {
                instruction.set_modifier(Modifier::OpSel, op_sel | bit);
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

fn is_implied(place: &Place) -> bool {
    place.field.is_empty() && place.accepts == class::VCC
}

fn is_ray(place: &Place) -> bool {
    matches!(place.sizing, crate::isa::Sizing::Ray(_))
}

/// Stores an immediate. The text gives it in the units of the field, so it is multiplied by the field's scale.
pub(super) fn immediate(target: &Target, place: &Place, value: i64, instruction: &mut Parts) -> Slot {
    if place.syntax.has_dialects() {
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
