//! Why some text is not an instruction.

use core::{fmt, ops::Range};

use super::MAX_NESTING;
use crate::{
    isa::{Chip, Modifier, OperandName},
    legality::EncodeError,
};

/// What is wrong with some text, and where.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ParseError {
    pub(super) kind: ParseErrorKind,
    pub(super) span: Range<usize>,
}

impl ParseError {
    /// What is wrong.
    pub const fn kind(&self) -> ParseErrorKind {
        self.kind
    }

    /// The bytes of the text that are at fault. The range is empty where something is missing.
    pub const fn span(&self) -> Range<usize> {
        self.span.start..self.span.end
    }
}

/// What is wrong with some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParseErrorKind {
    /// The grammar wants something else here, and `what` describes it.
    #[non_exhaustive]
    Expected {
        /// What would do, in words.
        what: &'static str,
    },
    /// No generation has the mnemonic. The target's `nearest` one may be what was meant.
    #[non_exhaustive]
    UnknownMnemonic {
        /// A name that is spelt much like it.
        nearest: Option<&'static str>,
    },
    /// The mnemonic is another generation's. The `chip` calls the operation `mnemonic`.
    #[non_exhaustive]
    Renamed {
        /// The target's chip.
        chip: Chip,
        /// Its mnemonic there.
        mnemonic: &'static str,
    },
    /// The name is not a register, a modifier of this instruction, or a symbol with a value.
    UnknownName,
    /// The name is not one that the `chip` has for this value. The `nearest` may be what was meant.
    #[non_exhaustive]
    UnknownValue {
        /// The target's chip.
        chip: Chip,
        /// A name that is spelt much like it.
        nearest: Option<&'static str>,
    },
    /// The number must be from `min` to `max`.
    #[non_exhaustive]
    Range {
        /// The least.
        min: i64,
        /// The greatest.
        max: i64,
    },
    /// The text has a `character` that is not printable ASCII, such as a no-break space.
    #[non_exhaustive]
    Character {
        /// The character.
        character: char,
    },
    /// An expression divides by zero.
    DivisionByZero,
    /// An expression is nested more than [`MAX_NESTING`] deep.
    TooDeep,
    /// The text ends before the operand `name`.
    #[non_exhaustive]
    MissingOperand {
        /// The operand's name.
        name: OperandName,
    },
    /// There are more operands than the instruction takes.
    ExtraOperand,
    /// The modifier, or a part of an immediate, is given twice.
    Repeated,
    /// The modifier must come `before` an earlier one.
    #[non_exhaustive]
    Order {
        /// The earlier modifier.
        before: Modifier,
    },
    /// The text is well formed, but the instruction is not legal on the target.
    Illegal(EncodeError),
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suggest = |f: &mut fmt::Formatter, nearest: Option<&str>| {
            nearest.map_or(Ok(()), |it| write!(f, "; did you mean {it}?"))
        };
        match self.kind {
            ParseErrorKind::Expected { what } => write!(f, "expected {what}"),
            ParseErrorKind::UnknownMnemonic { nearest } => {
                f.write_str("unknown instruction").and_then(|()| suggest(f, nearest))
            }
            ParseErrorKind::Renamed { chip, mnemonic } => write!(f, "{chip} calls this instruction {mnemonic}"),
            ParseErrorKind::UnknownName => {
                f.write_str("this is not a register, a modifier of the instruction, or a defined symbol")
            }
            ParseErrorKind::UnknownValue { chip, nearest } => {
                write!(f, "{chip} has no value of that name here").and_then(|()| suggest(f, nearest))
            }
            ParseErrorKind::Range { min, max } => write!(f, "the value must be from {min} to {max}"),
            ParseErrorKind::Character { character } => {
                let what = match character {
                    '\u{a0}' => "a no-break space; retype it as a plain one",
                    _ if character.is_whitespace() => "not a plain space; retype it",
                    _ => "not printable ASCII",
                };
                write!(f, "the character U+{:04X} is {what}", u32::from(character))
            }
            ParseErrorKind::DivisionByZero => f.write_str("division by zero"),
            ParseErrorKind::TooDeep => write!(f, "the expression is nested more than {MAX_NESTING} deep"),
            ParseErrorKind::MissingOperand { name } => write!(f, "too few operands: {name} is missing"),
            ParseErrorKind::ExtraOperand => f.write_str("too many operands"),
            ParseErrorKind::Repeated => f.write_str("this is given twice"),
            ParseErrorKind::Order { before } => write!(f, "this modifier must come before {before}"),
            ParseErrorKind::Illegal(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for ParseError {}
