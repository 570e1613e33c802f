//! The parser's fast path. It handles text that is spaced as the printer would space it, and that fits the first shape
//! that its mnemonic allows. It reads each operand straight into its slot.
//!
//! It never reports an error, and leaves any doubtful line to the general parser. The two must give the same results.

use super::{
    Parser,
    bind::immediate,
    constant::Site,
    cursor::leading_digits,
    mnemonic::Mnemonic,
    modifier::{Position, answers_to},
    operand::{Atom, Token},
};
use crate::{
    encode::{by_row, general, plain},
    instruction::{Instruction, Parts, SECOND_HALF, slot::Slot},
    isa::{FEWEST_SGPRS, Modifier, Number, Place, Shape, class, rule},
    legality::{Widths, register},
    operand::{Half, Register, RegisterFile},
};

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn plain_line(&mut self) -> Option<Instruction> {
        let (target, mnemonic) = (self.target, self.plain_mnemonic()?);
        let first = target.shapes(mnemonic.opcode).iter().find(|shape| mnemonic.allows(shape))?;
        let mut instruction = Parts { form: Some(first.form), ..Parts::new(mnemonic.opcode) };
        self.plain_arguments(&mnemonic, first, 0, &mut instruction)?;
        let second = if mnemonic.is_dual { Some(self.plain_second_half(first, &mut instruction)?) } else { None };
        let finished = instruction.finish();
        let is_legal = self.cursor.is_at_end()
            && (plain::encode(target, target.entries(), &finished).is_some()
                || by_row::encode(target, &finished).is_some()
                || general::encode_in(target, &instruction, (first, second)).is_ok());
        is_legal.then_some(finished)
    }

    #[inline(always)]
    fn plain_mnemonic(&mut self) -> Option<Mnemonic> {
        let word = self.cursor.take_until_space()?;
        Mnemonic::lookup(self.target, word)
    }

    #[inline(never)]
    fn plain_second_half(&mut self, first: &Shape, instruction: &mut Parts) -> Option<&'static Shape> {
        if !self.cursor.rest().starts_with(b"::") || first.has(rule::SECOND_HALF) || instruction.modifier_bits() != 0 {
            return None;
        }
        self.cursor.advance("::".len());
        let is_lower_case = !self.cursor.word().bytes().any(|byte| byte.is_ascii_uppercase());
        let mnemonic = self.plain_mnemonic().filter(|it| it.is_dual && !it.has_suffix() && is_lower_case)?;
        let second = general::second_half(self.target, mnemonic.opcode, first)?;
        instruction.partner = Some(mnemonic.opcode);
        self.plain_arguments(&mnemonic, second, SECOND_HALF, instruction).map(|()| second)
    }

    fn plain_arguments(&mut self, mnemonic: &Mnemonic, shape: &Shape, base: usize, out: &mut Parts) -> Option<()> {
        if shape.has(rule::IDLE_MODIFIERS) || mnemonic.is_alias && shape.has(rule::LONG_ALIAS | rule::SIGNED_ALIAS) {
            return None;
        }
        let mut has_comma = true;
        for (index, place) in shape.places().iter().enumerate() {
            let (place, slot) = (place.get(), base + index);
            *out.slots.get_mut(slot)? = if place.hidden {
                let implied = register::implied(place, Widths::new(self.target, out, shape).of(place));
                implied.map_or(Slot::OFF, Slot::named)
            } else if !has_comma {
                return None;
            } else if let Some(register) = self.plain_register(place, &mut has_comma) {
                register
            } else {
                let operand = self.other_operand(mnemonic, shape, index, slot, out)?;
                has_comma = self.cursor.eat(b',');
                operand
            };
        }
        if self.cursor.is_at_end() || self.cursor.peek() == b':' { Some(()) } else { self.plain_modifiers(shape, out) }
    }

    /// Reads `v1`, `s1`, `v1.l` or `v[1:2]`, and the comma or the space after it.
    #[inline(always)]
    fn plain_register(&mut self, place: &Place, has_comma: &mut bool) -> Option<Slot> {
        let (at, window) = (self.cursor.at, self.cursor.window(self.cursor.at));
        let (is_vector, (number, digits)) = (window as u8 == b'v', leading_digits(window >> 8));
        let file = if is_vector { RegisterFile::Vgpr } else { RegisterFile::Sgpr };
        if !is_vector & (window as u8 != b's') {
            return None;
        }
        let (slot, end) = if digits == 0 {
            let (first, digits) = leading_digits(window >> 16);
            let colon = at + 2 + digits;
            let rest = self.cursor.window(colon);
            let (last, more) = leading_digits(rest >> 8);
            let marks = [(window >> 8) as u8, rest as u8, (rest >> (8 + 8 * more)) as u8];
            if marks != *b"[:]" || digits == 0 || last <= first || place.half.exists() {
                return None;
            }
            (Slot::register(Register::new(file, first, last - first + 1)), colon + more + 2)
        } else if is_vector & place.half.exists() {
            let half = match ((window >> (8 + 8 * digits)) as u16).to_le_bytes() {
                [b'.', b'l'] => Half::Low,
                [b'.', b'h'] => Half::High,
                _ => return None,
            };
            (Slot::register(Register::new(file, number, 1).with_half(Some(half))), at + digits + 3)
        } else {
            // VGPRs and SGPRs both have consecutive slot values, so choosing between them needs no branch.
            let vector = const { Slot::register(Register::new(RegisterFile::Vgpr, 0, 1)) };
            let scalar = const { Slot::register(Register::new(RegisterFile::Sgpr, 0, 1)) };
            let (zero, count) = if is_vector { (vector, 256) } else { (scalar, FEWEST_SGPRS) };
            (Slot(zero.0 + (number < count).then_some(number as u16)?), at + digits + 1)
        };
        *has_comma = self.cursor.pass_separator(end)?;
        Some(slot)
    }

    #[inline(never)]
    fn other_operand(
        &mut self,
        mnemonic: &Mnemonic,
        shape: &Shape,
        index: usize,
        slot: usize,
        out: &mut Parts,
    ) -> Option<Slot> {
        let (target, place) = (self.target, shape.places()[index].get());
        let parameter = mnemonic.opcode.interface().parameters.get(index)?;
        let symbolic = if parameter.is_constant { self.symbolic_immediate(parameter.syntax.get()).ok()? } else { None };
        let token = if let Some(value) = symbolic.or_else(|| self.cursor.lone_integer()) {
            Token::plain(Atom::Integer(value), 0..0)
        } else if self.cursor.peek().is_ascii_lowercase() {
            // A word that is not a register might be a modifier, so leave it to the general parser.
            Token::plain(self.cursor.register().ok()??, 0..0)
        } else {
            self.cursor.operand().ok()?
        };
        let is_modified = token.neg || token.abs || token.sext || token.has_two_minuses;
        out.set_source_modifiers(slot, token.neg, token.abs, token.sext);
        match token.atom {
            Atom::Register(register) if register.half().is_some() == place.half.exists() => {
                Some(Slot::register(register))
            }
            Atom::Named(register) => Some(Slot::named(register)),
            // Another shape of the opcode may accept `off`, but one that omits this operand from
            // the text does not count.
            Atom::Off => {
                let mut places = target.shapes(mnemonic.opcode).iter().filter_map(|it| it.places().get(index));
                places.any(|it| it.get().accepts(class::OFF) && !it.get().hidden).then_some(Slot::OFF)
            }
            Atom::Register(_) | Atom::Brackets { .. } => None,
            _ if is_modified => None,
            // The immediate may belong to another shape of the opcode, whose field may have a different scale.
            Atom::Integer(value) if matches!(place.number, Number::Number | Number::Byte) => {
                let places = target.shapes(mnemonic.opcode).iter().filter_map(|it| Some(it.places().get(index)?.get()));
                let taker = [place].into_iter().chain(places).find(|it| it.accepts(class::IMMEDIATE))?;
                Some(immediate(target, taker, value, out))
            }
            Atom::Integer(_) | Atom::Float(_) => Some(Site { target, shape, place }.store(&token, out)),
        }
    }

    /// Reads the modifiers, which must be in the order in which they are printed.
    #[inline(never)]
    fn plain_modifiers(&mut self, shape: &Shape, out: &mut Parts) -> Option<()> {
        let (mut places, mut hint) = (shape.modifiers.get().places.iter(), None);
        while !self.cursor.is_at_end() {
            let word = self.cursor.word();
            let place = *places.find(|place| answers_to(place, word))?;
            let mention = self.modifier_value(place, word).ok()?;
            let meets_halves =
                place.modifier == Modifier::OpSel && shape.places().iter().any(|it| it.get().half.exists());
            if mention.position != Position::AfterOperands || place.syntax.has_dialects() || meets_halves {
                return None;
            }
            hint = mention.symbol.filter(|_| place.modifier == Modifier::Th).or(hint);
            out.set_modifier(place.modifier, mention.value);
        }
        hint.is_none_or(|hint| hint.goes_with(out.modifier(Modifier::Scope).unwrap_or(0) as u32)).then_some(())
    }
}
