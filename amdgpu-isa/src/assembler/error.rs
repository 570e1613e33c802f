//! Why code cannot be assembled.

use alloc::string::String;
use core::fmt;

use super::MAX_ALIGNMENT;
use crate::{isa::Opcode, legality::EncodeError};

/// Why code cannot be assembled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AssembleError {
    /// An instruction is not legal on the target.
    Encode(EncodeError),
    /// A label is used but never bound.
    #[non_exhaustive]
    Unbound {
        /// The label's name.
        label: String,
        /// The byte offset of the instruction that uses the label.
        offset: usize,
    },
    /// A label is bound a second time.
    #[non_exhaustive]
    BoundTwice {
        /// The label's name.
        label: String,
    },
    /// A label is from another assembler.
    ForeignLabel,
    /// The distance from a branch to its label does not fit in the branch's 16-bit offset.
    #[non_exhaustive]
    BranchTooFar {
        /// The label's name.
        label: String,
        /// The byte offset of the instruction that uses the label.
        offset: usize,
        /// The distance in words, from the instruction after the branch.
        words: i64,
    },
    /// The distance to a label does not fit in 32 bits.
    #[non_exhaustive]
    DistanceTooFar {
        /// The label's name.
        label: String,
        /// The byte offset of the instruction that uses the label.
        offset: usize,
    },
    /// The distance to a label does not fit its operand, which would read it as a different number.
    #[non_exhaustive]
    DistanceDoesNotFit {
        /// The label's name.
        label: String,
        /// The byte offset of the instruction that uses the label.
        offset: usize,
        /// The distance in bytes.
        bytes: i32,
    },
    /// Mending or a far branch has to move code, but an instruction adds a fixed number to the program counter. Moving
    /// the code could make that number wrong.
    #[non_exhaustive]
    FixedDistance {
        /// The byte offset of that instruction.
        offset: usize,
    },
    /// Mending cannot follow the code, or has no remedy for a fault. [`Code::check`](super::Code::check) lists every
    /// such place.
    #[non_exhaustive]
    Unmended {
        /// The byte offset of the first such place.
        offset: usize,
        /// The finding at that place, as text.
        finding: String,
    },
    /// The instruction is not a branch or a call that can take a label.
    #[non_exhaustive]
    NotABranch {
        /// The instruction's opcode.
        opcode: Opcode,
    },
    /// The instruction does not use the distance as exactly one of its operands.
    #[non_exhaustive]
    NoPlaceForDistance {
        /// The instruction's opcode.
        opcode: Opcode,
    },
    /// The spec lacks a required idiom (a short instruction sequence) for the target. Only an overlay can cause this.
    #[non_exhaustive]
    NoIdiom {
        /// The name of the missing idiom.
        idiom: &'static str,
    },
    /// The alignment is not a power of two, or is more than 4096 bytes.
    #[non_exhaustive]
    Alignment {
        /// The alignment that was asked for.
        bytes: usize,
    },
}

impl From<EncodeError> for AssembleError {
    fn from(error: EncodeError) -> Self {
        Self::Encode(error)
    }
}

impl fmt::Display for AssembleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encode(error) => error.fmt(f),
            Self::Unbound { label, offset } => write!(f, "label {label:?} is used at {offset:#x} but never bound"),
            Self::BoundTwice { label } => write!(f, "label {label:?} is already bound"),
            Self::ForeignLabel => f.write_str("the label is from another assembler"),
            Self::BranchTooFar { label, offset, words } => write!(
                f,
                "label {label:?} is {words} words from the branch at {offset:#x}, which reaches from {} to {}; \
                 `Assembler::allow_far_branches` with a spare SGPR pair reaches further",
                i16::MIN,
                i16::MAX,
            ),
            Self::DistanceTooFar { label, offset } => {
                write!(f, "the distance to label {label:?}, used at {offset:#x}, does not fit in 32 bits")
            }
            Self::DistanceDoesNotFit { label, offset, bytes } => write!(
                f,
                "the distance to label {label:?} is {bytes} bytes, which the instruction at {offset:#x} would read as \
                 another number; add it as a 32-bit integer",
            ),
            Self::FixedDistance { offset } => write!(
                f,
                "the instruction at {offset:#x} adds a number to the program counter, and code has to move; \
                 give it the distance between two labels",
            ),
            Self::Unmended { finding, .. } => write!(f, "cannot mend {finding}"),
            Self::NotABranch { opcode } => write!(f, "{opcode} takes no label"),
            Self::NoPlaceForDistance { opcode } => {
                write!(f, "{opcode} must take the distance as exactly one operand, and one that may be a literal")
            }
            Self::NoIdiom { idiom } => write!(f, "the spec has no idiom `{idiom}` for this target"),
            Self::Alignment { bytes } => {
                write!(f, "cannot align to {bytes} bytes: it must be a power of two, and at most {MAX_ALIGNMENT}")
            }
        }
    }
}

impl core::error::Error for AssembleError {}
