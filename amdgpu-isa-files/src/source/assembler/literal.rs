//! Operands that refer to labels or to later symbols, as in `s_add_u32 s0, s0, target - here`.
//!
//! The instruction's size must be fixed before the value is known, so the operand is encoded as a literal, which is
//! always at the end of the instruction.

use std::ops::RangeInclusive;

use amdgpu_isa::facts::ValueType;
use amdgpu_isa::operand::{Value, int};
use amdgpu_isa::{Feature, Instruction, Target};

use super::Assembler;
use super::rewritten::Rewritten;
use crate::source::read::cursor::{Cursor, quoted_length};
use crate::source::section::WORD;

/// Placeholders for 64-bit, 32-bit and 16-bit operands. None is an inline constant, or fits a narrower operand.
const WIDE: i64 = 0x1234_5678_1abc_def1;
const NORMAL: i64 = 0x1234_5678;
const NARROW: i64 = 0x1234;

#[derive(Clone, Copy)]
pub struct Literal {
    pub size: usize,
    value_type: ValueType,
    target: Target,
}

impl Literal {
    /// Returns how many bits of the literal the operand reads.
    pub fn bits(self) -> usize {
        if matches!(self.value_type, ValueType::B16 | ValueType::F16 | ValueType::Bf16) { 16 } else { 8 * self.size }
    }

    /// Returns the range of numbers that the operand reads back unchanged, and a description of it for error messages.
    pub fn range(self) -> (RangeInclusive<i64>, &'static str) {
        match self.value_type {
            _ if self.size > WORD => (i64::MIN..=i64::MAX, "64 bits"),
            _ if self.bits() == 16 => (i16::MIN.into()..=u16::MAX.into(), "16 bits"),
            ValueType::B64 => (0..=u32::MAX.into(), "32 bits that this operand extends with zeros"),
            ValueType::I64 => (i32::MIN.into()..=i32::MAX.into(), "32 bits that this operand extends with their sign"),
            _ => (i32::MIN.into()..=u32::MAX.into(), "32 bits"),
        }
    }

    /// Whether a literal that holds `number` means the same as writing `number` directly as the operand.
    pub fn stands_for(self, number: i64) -> bool {
        // For a double, a literal supplies the high word, whereas an inline integer supplies the low bits.
        let is_moved = self.value_type == ValueType::F64 && self.target.is_inline_constant(int(number), ValueType::B64);
        self.range().0.contains(&number) && !is_moved
    }

    /// Returns a cursor at each position in an instruction's text where an operand's expression could start.
    pub fn operand_starts(text: &str) -> Vec<Cursor<'_>> {
        let after_mnemonic = |from: usize| {
            let mut cursor = Cursor::new(&text[from..]);
            cursor.word();
            cursor
        };
        let mut starts = vec![after_mnemonic(0)];
        let (mut at, mut depth) = (0, 0_usize);
        while let rest @ [first, ..] = &text.as_bytes()[at..] {
            match first {
                b'"' => at += quoted_length(rest).unwrap_or(rest.len()) - 1,
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth = depth.saturating_sub(1),
                b',' if depth == 0 => starts.push(Cursor::new(&text[at + 1..])),
                b':' if rest.starts_with(b"::") => starts.push(after_mnemonic(at + 2)),
                _ => {}
            }
            at += 1;
        }
        for start in &mut starts {
            if let Some(inner) = ["lit(", "lit64("].iter().find_map(|wrapper| start.rest().strip_prefix(wrapper)) {
                *start = Cursor::new(inner);
            }
        }
        starts
    }
}

impl<'a> Assembler<'a> {
    /// Parses the instruction with a placeholder literal at each of `places`.
    /// Returns `None` if no literal is allowed there.
    pub(super) fn find_literal(
        &self,
        target: Target,
        rewritten: &Rewritten<'a>,
        places: &[&'a str],
    ) -> Option<(Instruction, Literal)> {
        let wide = target.has(Feature::Has64BitLiterals).then_some((WIDE, 2 * WORD));
        wide.into_iter().chain([(NORMAL, WORD), (NARROW, WORD)]).find_map(|(stand_in, size)| {
            let instruction = self.parse_rewritten(target, &rewritten.with(places, stand_in)).ok()?;
            let bytes: Vec<u8> = target.encode(&instruction).ok()?.bytes().collect();
            let value_type = type_of_operand(target, &instruction, stand_in).unwrap_or(ValueType::B32);
            let literal = Literal { size, value_type, target };
            let is_literal =
                bytes.ends_with(&stand_in.to_le_bytes()[..size]) && (stand_in != NARROW || literal.bits() == 16);
            is_literal.then_some((instruction, literal))
        })
    }
}

/// The type of the first operand that holds `stand_in`.
fn type_of_operand(target: Target, instruction: &Instruction, stand_in: i64) -> Option<ValueType> {
    let holds = |value: Value| match value {
        Value::Int(number) => number == stand_in,
        Value::Literal(word) => i64::from(word) == stand_in,
        Value::Bits(bits) | Value::Literal64(bits) => [bits, bits >> u32::BITS].contains(&stand_in.cast_unsigned()),
        _ => false,
    };
    let index = instruction.operands().position(|operand| holds(operand.value()))?;
    Some(target.form_facts(instruction.opcode(), instruction.form()?)?.operand(index)?.value_type())
}
