//! Tries an opcode's shapes in turn, from the shortest, until one fits.
//!
//! A `const fn` cannot call through a function pointer, so the loop is in generated code, which asks `Search` for the
//! next encoder to run.

use super::{Encoded, MAX_WORDS, encoder::Encoder};
use crate::{
    instruction::Parts,
    isa::{LinkedShape, ModifierSet, Rules, Shape, Words, rule},
    legality::{Checker, EncodeError, Failure, Literal, check_features},
    target::Target,
};

/// An instruction to encode, with the spec's data for its opcodes.
pub(super) struct Request<'a> {
    pub target: Target,
    pub parts: Parts,
    /// The opcode's modifier set, or for a pair that of the second opcode.
    pub modifiers: ModifierSet,
    pub first: Candidates<'a>,
    /// The candidates for the second half. There are none unless the instruction is a pair.
    pub second: Candidates<'a>,
}

/// An opcode's number and shapes on the target's generation.
#[derive(Clone, Copy)]
pub(super) struct Candidates<'a> {
    pub op: u16,
    pub shapes: &'a [LinkedShape],
}

impl Candidates<'_> {
    pub const NONE: Self = Self { op: 0, shapes: &[] };
}

/// The words as [`Encoded::to_pairs`] returns them, or the failure of the shape that came closest to fitting.
pub(super) type Outcome = Result<[u64; 3], Failure>;

pub(super) struct Search<'a> {
    request: &'a Request<'a>,
    untried: &'a [LinkedShape],
    encoder: Option<Encoder<'a>>,
    /// The shape of the second half, while the first is being encoded.
    second: Option<&'a LinkedShape>,
    /// Whether `encoder` has yet to run.
    is_ready: bool,
    words: Words,
    furthest: Option<Failure>,
    encoded: Option<Encoded>,
}

impl<'a> Search<'a> {
    #[inline(never)]
    pub const fn new(request: &'a Request<'a>) -> Self {
        let (untried, words) = (request.first.shapes, Words::ZERO);
        Self { request, untried, encoder: None, second: None, is_ready: false, words, furthest: None, encoded: None }
    }

    #[inline(never)]
    pub const fn next_encoder(&mut self) -> Option<&mut Encoder<'a>> {
        while !self.is_ready {
            require!(self.encoded.is_none());
            let (shape, later) = some!(self.untried.split_first());
            self.untried = later;
            if is_candidate(&shape.shape, shape.rules, &self.request.parts) {
                let begun = self.begin(shape);
                self.note(begun);
            }
        }
        self.is_ready = false;
        self.encoder.as_mut()
    }

    const fn begin(&mut self, shape: &'a LinkedShape) -> Result<(), Failure> {
        let Request { target, parts, modifiers, first, second } = self.request;
        self.second = None;
        each!(other in second.shapes => {
            if self.second.is_none() && can_follow(&other.shape, other.rules, &shape.shape) {
                self.second = Some(other);
            }
        });
        let last = match self.second {
            Some(second) => second,
            None if parts.partner.is_some() => return Ok(()),
            None => shape,
        };
        self.encoder = Some(Encoder::new(Checker::new(target, parts, modifiers, shape), first.op));
        let Some(Encoder { checker, .. }) = &self.encoder else { unreachable!() };
        tri!(checker.check_modifier_set(last.modifiers));
        tri!(checker.check_shape_features());
        (self.words, self.is_ready) = (Words::ZERO, true);
        Ok(())
    }

    /// Records the result of the generated encoder.
    #[inline(never)]
    pub const fn finish(&mut self, fields: Option<Words>) {
        let finished = self.finish_half(fields);
        self.note(finished);
    }

    const fn finish_half(&mut self, fields: Option<Words>) -> Result<(), Failure> {
        let Some(encoder) = &mut self.encoder else { unreachable!() };
        tri!(encoder.finish());
        let (Some(fields), frame) = (fields, encoder.checker.shape.frame) else { unreachable!() };
        let filler = frame.filler * self.request.parts.dialect.is_filled(&self.request.target) as u64;
        self.words = self.words.with(0, frame.bits | filler as u128 | fields.bits()).with(4, fields.from(4));
        if let Some(second) = self.second.take() {
            encoder.turn_to_second_half(second, self.request.second.op);
            tri!(encoder.checker.check_shape_features());
            self.is_ready = true;
            return Ok(());
        }
        let (mut words, mut len) = (self.words, frame.words as usize);
        if let Some(Literal { value, words: literal_words }) = encoder.checker.literal {
            (words.0[len], words.0[len + 1]) = (value as u32, (value >> 32) as u32);
            len += literal_words as usize;
        }
        let Some(words) = words.0.first_chunk::<MAX_WORDS>() else { unreachable!() };
        self.encoded = Some(Encoded { words: *words, len: len as u32 });
        Ok(())
    }

    const fn note(&mut self, result: Result<(), Failure>) {
        if let Err(failure) = result {
            failure.keep_furthest(&mut self.furthest);
        }
    }

    #[inline(never)]
    pub const fn outcome(&self) -> Outcome {
        match (self.encoded, self.furthest) {
            (Some(encoded), _) => Ok(encoded.to_pairs()),
            (None, Some(failure)) => Err(failure),
            (None, None) => {
                let Request { target, parts, first, .. } = self.request;
                let mut can_be_first = false;
                each!(shape in first.shapes => { can_be_first |= is_first_half(&shape.shape, shape.rules, parts) });
                Err(Failure { depth: 0, error: no_shape(target, parts, first.shapes.is_empty(), can_be_first) })
            }
        }
    }
}

#[inline]
const fn has_form(shape: &Shape, parts: &Parts) -> bool {
    !matches!(parts.form, Some(form) if form as u8 != shape.form as u8)
}

/// Whether the instruction, or the first half of a pair, is to be tried in a shape that has these rules.
#[inline]
pub(super) const fn is_candidate(shape: &Shape, rules: Rules, parts: &Parts) -> bool {
    has_form(shape, parts) && (rules & rule::DUAL != 0) == parts.partner.is_some() && rules & rule::SECOND_HALF == 0
}

pub(super) const fn is_first_half(shape: &Shape, rules: Rules, parts: &Parts) -> bool {
    has_form(shape, parts) && rules & (rule::DUAL | rule::SECOND_HALF) == rule::DUAL
}

#[inline]
pub(super) const fn can_follow(shape: &Shape, rules: Rules, first: &Shape) -> bool {
    rules & rule::SECOND_HALF != 0 && shape.form as u8 == first.form as u8
}

/// Returns the error for an instruction that has no candidate shape at all.
pub(super) const fn no_shape(target: &Target, parts: &Parts, is_absent: bool, can_be_first: bool) -> EncodeError {
    let (chip, opcode) = (target.chip(), parts.opcode);
    match (parts.form, parts.partner) {
        _ if is_absent => EncodeError::Unsupported { chip, opcode },
        (Some(form), _) if let Err(error) = check_features(target, opcode, form.info().requires) => error,
        (_, Some(opcode)) if can_be_first => EncodeError::CannotPair { chip, opcode, is_second: true },
        (_, Some(_)) => EncodeError::CannotPair { chip, opcode, is_second: false },
        (Some(form), None) if form.info().dual.is_none() => EncodeError::NoSuchForm { chip, opcode, form },
        _ => EncodeError::NeedsPartner { opcode },
    }
}
