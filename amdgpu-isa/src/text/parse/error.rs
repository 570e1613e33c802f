//! The errors from parsing an instruction or an expression.

use core::{fmt, ops::Range};

use super::MAX_NESTING;
use crate::{
    isa::{Chip, Modifier, OperandName},
    legality::EncodeError,
};

/// An error in assembly text, with its position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ParseError {
    pub(super) kind: ParseErrorKind,
    pub(super) span: Range<usize>,
}

impl ParseError {
    /// Returns the kind of error.
    pub const fn kind(&self) -> ParseErrorKind {
        self.kind
    }

    /// Returns the byte range of the text that caused the error. The range is empty if something is missing.
    pub const fn span(&self) -> Range<usize> {
        self.span.start..self.span.end
    }
}

/// The kinds of [`ParseError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParseErrorKind {
    /// The grammar requires something else here.
    #[non_exhaustive]
    Expected {
        /// A description of the text that was expected.
        what: &'static str,
    },
    /// No generation has this mnemonic.
    #[non_exhaustive]
    UnknownMnemonic {
        /// A similar mnemonic of the target, if there is one.
        nearest: Option<&'static str>,
    },
    /// The mnemonic belongs to another generation, and the target has a different name for the operation.
    #[non_exhaustive]
    Renamed {
        /// The target's chip.
        chip: Chip,
        /// The operation's mnemonic on that chip.
        mnemonic: &'static str,
    },
    /// The name is not a register, a modifier of this instruction, or a symbol with a value.
    UnknownName,
    /// The chip has no value of this name for the operand or modifier.
    #[non_exhaustive]
    UnknownValue {
        /// The target's chip.
        chip: Chip,
        /// A similar name that the chip does have, if there is one.
        nearest: Option<&'static str>,
    },
    /// The number must be from `min` to `max`.
    #[non_exhaustive]
    Range {
        /// The smallest value allowed.
        min: i64,
        /// The largest value allowed.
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
    /// The modifiers are out of order.
    #[non_exhaustive]
    Order {
        /// The earlier modifier, which this one must come before.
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
