//! Prints an instruction as LLVM does.

mod constant;
mod pieces;
mod plain;
mod symbolic;
#[cfg(test)]
mod tests;
mod writer;

use core::fmt;

use writer::Writer;

use crate::{
    encode::general::{self, Shapes},
    instruction::{
        ABS, Instruction, NAMED_MODIFIERS, NEG, Parts, SECOND_HALF, SEXT,
        slot::{Content, Slot},
    },
    isa::{self, Modifier, ModifierPlace, Number, Opcode, Place, Shape, Style, class, rule},
    operand::{File, Half, Register, packed::translate},
    target::Target,
};

impl Target {
    /// Returns a value that displays the instruction in this target's assembly syntax.
    ///
    /// An instruction that is not legal on the target is still printed, as far as possible. Check it with
    /// [`encode`](Self::encode) first if that matters.
    ///
    /// ```
    /// use amdgpu_isa::{Target, operand::v, ops::ds_load_b32};
    ///
    /// let load = ds_load_b32(v(0), v(1)).offset(8);
    /// assert_eq!(Target::GFX900.display(&load).to_string(), "ds_read_b32 v0, v1 offset:8");
    /// assert_eq!(Target::GFX1100.display(&load).to_string(), "ds_load_b32 v0, v1 offset:8");
    /// ```
    #[inline(always)]
    pub const fn display<'a>(self, instruction: &Instruction) -> Display<'a> {
        Display { target: self, instruction: Parts::of(instruction), label: None, is_mnemonic_only: false }
    }
}

/// The text of an instruction: see [`Target::display`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Display<'a> {
    target: Target,
    instruction: Parts,
    label: Option<&'a str>,
    is_mnemonic_only: bool,
}

impl<'a> Display<'a> {
    /// Prints a branch's target as this name instead of as an offset.
    pub const fn with_label(self, label: &'a str) -> Self {
        Self { label: Some(label), ..self }
    }

    /// Prints only the first mnemonic, with its suffix.
    pub const fn mnemonic_only(self) -> Self {
        Self { is_mnemonic_only: true, ..self }
    }

    /// Writes the text to `out`. The result is the same as with `write!`, but this is faster.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_to(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        let Self { target, instruction, label, is_mnemonic_only } = self;
        let Some(shapes) = self.only_shape().or_else(|| self.shapes()) else {
            return if *is_mnemonic_only {
                out.write_str(instruction.opcode.name())
            } else {
                write!(out, "{instruction:?}")
            };
        };
        let mut printer = Printer { target, instruction, label: *label, out: Writer::new(out) };
        match plain::mnemonic(&mut printer.out.bytes, instruction.opcode.mnemonic_number(target.column()), shapes.0) {
            Some(len) if shapes.1.is_none() && !is_mnemonic_only => {
                printer.out.len = len;
                printer.arguments(shapes.0, 0);
            }
            _ => printer.unusual(shapes, *is_mnemonic_only),
        }
        printer.out.finish()
    }

    /// Returns the shape without a search, in the usual case that only the opcode's first or second
    /// shape has the instruction's form.
    #[inline(always)]
    fn only_shape(&self) -> Option<Shapes> {
        let (shapes, form) = (self.target.shapes(self.instruction.opcode), self.instruction.form?);
        let (shape, later) = shapes[usize::from(shapes.first()?.form != form)..].split_first()?;
        let is_only = (shape.form == form) & later.first().is_none_or(|next| next.form != form);
        (is_only && self.instruction.partner.is_none() && !shape.is_dual()).then_some((shape, None))
    }

    #[inline(never)]
    fn shapes(&self) -> Option<Shapes> {
        let (target, instruction) = (&self.target, &self.instruction);
        if instruction.form.is_none()
            && let Ok((_, shapes)) = general::encode(target, instruction)
        {
            return Some(shapes);
        }
        let is_pair = instruction.partner.is_some();
        let is_usable = |shape: &&Shape| shape.is_dual() == is_pair && !shape.has(rule::SECOND_HALF);
        let usable = target.shapes(instruction.opcode).iter().filter(is_usable);
        let mut wanted = usable.filter(|shape| instruction.form.is_none_or(|form| form == shape.form));
        let first = wanted.clone().next()?;
        match instruction.partner {
            Some(partner) => {
                wanted.find_map(|first| Some((first, Some(general::second_half(target, partner, first)?))))
            }
            None => Some((wanted.find(|shape| shows_everything(shape, instruction)).unwrap_or(first), None)),
        }
    }
}

/// Whether the shape can represent all of the instruction's modifiers, and omits only operands that are `off`.
fn shows_everything(shape: &Shape, instruction: &Parts) -> bool {
    let (list, stored) = (shape.modifiers.get(), instruction.modifier_bits() & NAMED_MODIFIERS);
    let agrees = |(place, slot): (&Place, &Slot)| match *slot {
        Slot::OFF => place.accepts(class::OFF),
        Slot::IMMEDIATE => place.accepts(class::IMMEDIATE),
        _ => {
            place.accepts != class::OFF
                && (place.accepts != class::IMMEDIATE
                    || !matches!(slot.content(), Content::Register(_) | Content::Named(_)))
        }
    };
    stored & (!list.mask | list.pinned[0]) == 0
        && !stored & list.pinned[1] == 0
        && shape.places().iter().map(|place| place.get()).zip(&instruction.slots).all(agrees)
}

impl fmt::Display for Display<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_to(f)
    }
}

struct Printer<'a> {
    target: &'a Target,
    instruction: &'a Parts,
    label: Option<&'a str>,
    out: Writer<'a>,
}

impl Printer<'_> {
    #[inline(never)]
    fn unusual(&mut self, (first, second): Shapes, is_mnemonic_only: bool) {
        self.mnemonic(self.instruction.opcode, first);
        if !is_mnemonic_only {
            self.arguments(first, 0);
            if let (Some(partner), Some(second)) = (self.instruction.partner, second) {
                self.out.text(" :: ");
                self.mnemonic(partner, second);
                self.arguments(second, SECOND_HALF);
            }
        }
    }

    fn mnemonic(&mut self, opcode: Opcode, shape: &Shape) {
        let (name, form) = (isa::mnemonic(opcode.mnemonic_number(self.target.column())), shape.form.info());
        match form.dual {
            Some(prefix) => self.out.text(prefix).text(name.split_once('_').map_or(name, |(_, stem)| stem)),
            None => self.out.text(name).text(if shape.has_suffix { form.suffix } else { "" }),
        };
        if self.out.len > plain::MAX_START {
            _ = self.out.flush();
        }
    }

    #[inline(always)]
    fn arguments(&mut self, shape: &Shape, base: usize) {
        let plain = plain::operands(&mut self.out.bytes, self.out.len, self.instruction, shape, base);
        self.out.len = plain.len;
        if plain.operands < shape.places().len() {
            self.operands(shape, base, plain.operands);
        }
        let is_set = self.instruction.modifier_bits() & NAMED_MODIFIERS != 0;
        if is_set | shape.modifiers.get().always_shows | plain.may_have_high_half {
            self.modifiers(shape, plain.may_have_high_half);
        }
    }

    #[inline(never)]
    fn operands(&mut self, shape: &Shape, base: usize, done: usize) {
        let mut has_comma = done > 0;
        for (slot, place) in (base + done..).zip(&shape.places()[done..]) {
            let place = place.get();
            let is_left_out = || place.syntax.style == Style::Optional && self.instruction.words[1] == 0;
            if place.hidden || self.instruction.slots[slot] == Slot::IMMEDIATE && is_left_out() {
                continue;
            }
            self.out.part_of(if has_comma { b", " } else { b"  " }, 1 + usize::from(has_comma));
            self.operand(shape, slot, place);
            has_comma = place.comma;
        }
    }

    #[inline(never)]
    fn modifiers(&mut self, shape: &Shape, may_have_halves: bool) {
        for place in shape.modifiers.get().places {
            let is_set = self.instruction.modifier_bits() & place.modifier.mask() != 0;
            let halves =
                if may_have_halves && place.syntax.style == Style::List { self.halves(shape, place) } else { 0 };
            if (is_set || place.always || halves != 0)
                && let Some(value) = self.instruction.modifier(place.modifier)
            {
                let repeats = place.modifier == Modifier::OpSel && (value | halves) & 0b1000 != 0;
                let repeated = if repeats && shape.repeats_result_half() { 0b100 } else { 0 };
                self.modifier(place, value | halves | repeated);
            }
        }
    }

    /// Returns the `op_sel` bits that are implied by operands in the high halves of VGPRs.
    fn halves(&self, shape: &Shape, list: &ModifierPlace) -> i64 {
        let is_high = |slot: &Slot| matches!(slot.content(), Content::Register(it) if it.half() == Some(Half::High));
        let high = shape.places().iter().zip(&self.instruction.slots).filter(|(_, slot)| is_high(slot));
        high.map(|(place, _)| list.field.holds(place.get().half) as i64).sum()
    }

    #[inline(always)]
    fn operand(&mut self, shape: &Shape, slot: usize, place: &Place) {
        let content = match self.instruction.slots[slot] {
            Slot::LITERAL => Content::Literal(0),
            Slot::IMMEDIATE => Content::Immediate(None),
            other => other.content(),
        };
        if !self.instruction.is(NEG | ABS | SEXT, slot) {
            return self.content(shape, content, place);
        }
        let [neg, abs, sext] = [NEG, ABS, SEXT].map(|modifier| self.instruction.is(modifier, slot));
        // A negated constant is printed as `neg(1)`, because `-1` would be a different constant.
        let is_spelt_out = neg && !abs && !matches!(content, Content::Register(_) | Content::Named(_));
        let wrappers =
            [(sext, "sext(", ")"), (is_spelt_out, "neg(", ")"), (neg && !is_spelt_out, "-", ""), (abs, "|", "|")];
        for (_, open, _) in wrappers.iter().filter(|(is_there, ..)| *is_there) {
            self.out.text(open);
        }
        match content {
            Content::Literal(word) if matches!(place.number, Number::Float64) => {
                self.modified_double(self.instruction.words[word])
            }
            _ => self.content(shape, content, place),
        }
        for (.., close) in wrappers.iter().rev().filter(|(is_there, ..)| *is_there) {
            self.out.text(close);
        }
    }

    #[inline(always)]
    fn content(&mut self, shape: &Shape, content: Content, place: &Place) {
        match content {
            Content::Register(register)
                if place.half.exists() && register.half().is_none() && register.file() == File::Vgpr =>
            {
                let picks = |list: &&ModifierPlace| {
                    self.instruction.modifier(list.modifier).unwrap_or(0) as u64 & list.field.holds(place.half) != 0
                };
                let half = if shape.modifiers.get().places.iter().any(picks) { Half::High } else { Half::Low };
                self.register(register.with_half(Some(half)));
            }
            Content::Register(register) => self.register(register),
            Content::Named(register) => _ = self.out.name(register.name()),
            Content::Off => _ = self.out.text("off"),
            Content::Inline(code) => self.inline(code, place.number_on(self.target)),
            Content::Literal(word) => self.literal(self.instruction.words[word], shape, place),
            Content::Literal64 => self.literal64(self.instruction.both_words(), shape, place),
            Content::Wide => self.wide(shape, place),
            Content::Byte(byte) => self.immediate(place, byte.into()),
            Content::Immediate(high) => {
                let (syntax, value) = (place.syntax, self.instruction.immediate(high));
                match translate(syntax, value as u32, self.instruction.dialect, self.target) {
                    Some(bits) if syntax.has_dialects() => self.immediate(place, bits.into()),
                    Some(_) => self.immediate(place, value),
                    None => _ = self.out.text("<invalid>"),
                }
            }
            Content::List(len) => {
                for (index, entry) in self.instruction.list(len).iter().enumerate() {
                    self.out.text(if index == 0 { "[" } else { ", " });
                    self.register(entry);
                }
                self.out.text("]");
            }
            Content::Empty | Content::Invalid(_) => _ = self.out.text("<invalid>"),
        }
    }

    #[inline(always)]
    fn register(&mut self, register: Register) {
        let (first, last) = (register.first() as u8, register.first() + register.count() - 1);
        self.out.text(register.file().prefix());
        match register.half() {
            None if register.count() == 1 => self.out.small(first),
            None => self.out.text("[").small(first).text(":").decimal(last).text("]"),
            Some(half) => self.out.small(first).text(if half == Half::High { ".h" } else { ".l" }),
        };
    }
}
