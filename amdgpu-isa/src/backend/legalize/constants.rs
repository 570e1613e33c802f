//! Finds a constant's bit pattern, and the shortest code that loads it into registers.

use alloc::{vec, vec::Vec};

use super::{
    Measured, Planner,
    copies::{Way, file, plain_moves},
};
use crate::{
    backend::{BackendError, VirtualInstruction},
    idiom::{self, part},
    instruction::{
        Parts,
        constant::{Constant, inline_float, inline_integer},
        deferred::Reading,
        slot::Content,
    },
    isa::{Number, Place},
    operand::{Operand, RegisterFile, Value, bits, int},
};

/// The words that copying a constant writes to `count` registers. A pair gets the 64-bit value, and a wider tuple gets
/// the 32-bit value in each register.
pub(super) fn words(constant: Operand, count: u32) -> Option<Vec<u32>> {
    let number = if count == 2 { Number::Uint64 } else { Number::Int32 };
    let pattern = match constant.value() {
        Value::Int(value) => number.pattern_of_integer(value)?,
        Value::Float(float) => number.pattern_of_float(float.get())?,
        Value::Literal(word) => word.into(),
        Value::Bits(pattern) | Value::Literal64(pattern) if count == 2 || pattern >> 32 == 0 => pattern,
        _ => return None,
    };
    Some(repeated(pattern, number, count))
}

/// Repeats `pattern` in every element of a tuple of `count` registers.
pub(super) fn repeated(pattern: u64, number: Number, count: u32) -> Vec<u32> {
    let element = match number.bits() {
        64 => [pattern as u32, (pattern >> 32) as u32],
        16 if count > 1 => [u32::from(pattern as u16) * 0x1_0001; 2],
        _ => [pattern as u32; 2],
    };
    element.into_iter().cycle().take(count as usize).collect()
}

/// The bit pattern that a constant operand supplies before source modifiers apply, and its type. Returns `None` if the
/// operand is not a constant, or if the type cannot hold it.
pub(super) fn pattern(instruction: &VirtualInstruction, index: usize, place: &Place) -> Option<(u64, Number)> {
    let constant = Operand::new(instruction.operand(index)?.value());
    // Store the constant without the other operands, so that their literals cannot use up the space for it.
    let Parts { opcode, modifiers, .. } = Parts::of(instruction.base());
    let parts = Parts { modifiers, ..Parts::new(opcode) }.with_operand(index, constant);
    let mut reading = Reading::new(place, &parts.modifier_values(parts.modifier_set()));
    // GFX11's matrix accumulators have the type that LLVM parses them with, so use their element type instead.
    if place.number.bits() == 64 && parts.parameter(index).number.bits() != 64 {
        reading.number = parts.parameter(index).number;
    }
    let number = reading.number;
    let stored = match parts.slots[index].content() {
        Content::Inline(code) => Constant::Inline(code),
        Content::Literal(word) => Constant::Literal(parts.words[word]),
        Content::Wide | Content::Literal64 if number.bits() == 64 => Constant::Wide(parts.both_words()),
        Content::Wide => reading.settle(parts.both_words()),
        Content::Immediate(high) => Constant::Literal(parts.immediate(high).try_into().ok()?),
        // The builder uses the operand's narrowest type on any generation, so it may reject a value that fits here.
        Content::Invalid(_) if let (Value::Bits(bits), Number::Int32) = (constant.value(), number) => {
            Constant::Literal(bits.try_into().ok()?)
        }
        _ => return None,
    };
    let pattern = match (stored, number) {
        (Constant::Inline(code), _) if let Some(float) = inline_float(code) => reading.pattern(float),
        (Constant::Inline(code), _) => inline_integer(code)?.cast_unsigned(),
        (Constant::Literal(word), Number::Float64) => u64::from(word) << 32,
        (Constant::Literal(word), Number::Int64) => i64::from(word.cast_signed()).cast_unsigned(),
        (Constant::Literal(word), _) => word.into(),
        (Constant::Wide(pattern), _) => pattern,
        (Constant::Unfit, _) => return None,
    };
    Some((pattern, number))
}

impl Planner {
    pub(super) fn load_words(&mut self, to: Operand, words: &[u32]) -> Result<Measured, BackendError> {
        let mut code = Measured::default();
        for (start, chunk) in (0..).step_by(2).zip(words.chunks(2)) {
            let low_register = part(to, start, 1);
            let mut best = self.load_word(low_register, chunk[0])?;
            if let [low, high] = *chunk {
                let (pair, high_register) = (part(to, start, 2), part(to, start + 1, 1));
                let copied =
                    (low == high).then(|| self.shortest(high_register, plain_moves(high_register, low_register, 1)));
                let high_part = cheaper(self.load_word(high_register, high)?, copied.and_then(Result::ok));
                let whole = self.shortest(pair, ways_for_pair(pair, u64::from(high) << 32 | u64::from(low)));
                best = cheaper(best.then(high_part), whole.ok());
            }
            code = code.then(best);
        }
        Ok(code)
    }

    fn load_word(&mut self, to: Operand, word: u32) -> Result<Measured, BackendError> {
        match file(to) {
            RegisterFile::Agpr => self.copy_word(to, bits(word.into()).any()),
            _ => self.shortest(to, ways_for_word(to, word)),
        }
    }
}

fn cheaper(usual: Measured, other: Option<Measured>) -> Measured {
    other.filter(|other| other.cost() < usual.cost()).unwrap_or(usual)
}

fn ways_for_word(to: Operand, word: u32) -> Vec<Way> {
    let constant = |word: u32| bits(word.into()).any();
    let mut ways = plain_moves(to, constant(word), 1);
    if file(to) == RegisterFile::Vgpr {
        ways.push((&idiom::REVERSE_VECTOR, vec![constant(word.reverse_bits())]));
        ways.push((&idiom::INVERT_VECTOR, vec![constant(!word)]));
        return ways;
    }
    // No range check is needed, because encoding rejects a value that does not fit in 16 bits.
    ways.push((&idiom::SIGN_EXTEND_SCALAR, vec![int(word.cast_signed().into()).any()]));
    ways.push((&idiom::REVERSE_SCALAR, vec![constant(word.reverse_bits())]));
    ways.extend(run_of_ones(word.into()).filter(|_| word != u32::MAX).map(|run| (&idiom::ONES_SCALAR, run)));
    ways.push((&idiom::PACK_SCALAR, [word, word >> 16].map(|half| int((half as i16).into()).any()).into()));
    ways
}

fn ways_for_pair(to: Operand, pattern: u64) -> Vec<Way> {
    let mut ways = plain_moves(to, bits(pattern).any(), 2);
    if matches!(file(to), RegisterFile::Sgpr | RegisterFile::Ttmp) {
        ways.push((&idiom::REVERSE_SCALAR_PAIR, vec![bits(pattern.reverse_bits()).any()]));
        ways.extend(run_of_ones(pattern).filter(|_| pattern != u64::MAX).map(|run| (&idiom::ONES_SCALAR_PAIR, run)));
    }
    ways
}

/// If the set bits of `pattern` are contiguous, returns their count and the position of the lowest, as operands.
fn run_of_ones(pattern: u64) -> Option<Vec<Operand>> {
    let (count, lowest) = (pattern.count_ones(), pattern.trailing_zeros());
    (count + lowest + pattern.leading_zeros() == u64::BITS)
        .then(|| [count, lowest].map(|it| int(it.into()).any()).into())
}
