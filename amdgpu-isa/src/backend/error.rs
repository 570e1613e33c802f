//! Why a backend's request cannot be met.

use alloc::{boxed::Box, string::String};
use core::fmt;

use crate::{
    assembler::AssembleError,
    code_object::Input,
    idiom::is_plain,
    isa::Opcode,
    legality::{EncodeError, OperandRule},
    operand::{Operand, Register, RegisterFile},
};

/// Why an instruction cannot be legalized or given its registers, or a [`Program`](super::Program) cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendError {
    /// An instruction is not legal, whatever registers it is given.
    Encode(EncodeError),
    /// A label or a branch is wrong.
    Assemble(AssembleError),
    /// A virtual register was given no physical one.
    #[non_exhaustive]
    Unassigned {
        /// The virtual register.
        register: Register,
    },
    /// A virtual register was given too few registers, those of another file, or something that is not whole registers.
    #[non_exhaustive]
    UnfitAssignment {
        /// The virtual register.
        register: Register,
        /// What it was given.
        assigned: Operand,
    },
    /// A virtual register was given a physical one that an instruction cannot take.
    #[non_exhaustive]
    Misassigned {
        /// The virtual register.
        register: Register,
        /// The rule that the physical one breaks.
        error: EncodeError,
    },
    /// A result that is written early overlaps a source.
    #[non_exhaustive]
    EarlyClobber {
        /// The instruction's opcode.
        opcode: Opcode,
        /// The result, as the instruction has it.
        result: Register,
        /// The source, as the instruction has it.
        source: Register,
    },
    /// A dual-issue pair has virtual registers. Its banks depend on their numbers, so pair after allocation.
    VirtualPair,
    /// No temporary was left.
    #[non_exhaustive]
    NoTemporary {
        /// The file of the one that was asked for.
        file: RegisterFile,
        /// How many registers it was to have.
        count: u32,
    },
    /// A temporary has another file or width than was asked for, or the instruction or another temporary uses it.
    #[non_exhaustive]
    UnfitTemporary {
        /// The temporary.
        register: Register,
    },
    /// A copy is between operands of different widths, its constant is too wide, or it has a half or a source modifier.
    #[non_exhaustive]
    CopyWidth {
        /// Where it was to go.
        to: Operand,
        /// What was to be copied.
        from: Operand,
    },
    /// An instruction takes no such cache policy, is no operation on lane masks, or is a branch with no label.
    #[non_exhaustive]
    WrongKind {
        /// The instruction's opcode.
        opcode: Opcode,
        /// What it should have been, as text.
        expected: &'static str,
    },
    /// A virtual register is not one that the program made.
    #[non_exhaustive]
    ForeignRegister {
        /// The virtual register.
        register: Register,
    },
    /// An if, an else, a break or the end of one does not fit what is open.
    #[non_exhaustive]
    Nesting {
        /// The method that was called.
        method: &'static str,
        /// The innermost construct that is open, as text.
        open: &'static str,
    },
    /// The program has no kernel that asks for an input.
    #[non_exhaustive]
    NoInput {
        /// The input.
        input: Input,
    },
    /// The program has no kernel with such an argument, or it is over 128 bytes or crosses a word unaligned.
    #[non_exhaustive]
    NoArgument {
        /// The argument's name.
        name: String,
    },
    /// The program has no kernel that reserves scratch memory.
    NoScratch,
    /// A spill is not to whole words of the scratch memory that the program has.
    #[non_exhaustive]
    StraySpill {
        /// The registers that were to be stored or loaded.
        register: Register,
        /// Where, in bytes.
        offset: u32,
        /// What [`Program::scratch_bytes`](super::Program::scratch_bytes) was.
        scratch_bytes: u32,
    },
    /// One step of a program cannot be assembled.
    #[non_exhaustive]
    AtStep {
        /// Its position in [`Program::steps`](super::Program::steps).
        index: usize,
        /// What is wrong.
        error: Box<Self>,
    },
}

impl From<EncodeError> for BackendError {
    fn from(error: EncodeError) -> Self {
        Self::Encode(error)
    }
}

impl From<AssembleError> for BackendError {
    fn from(error: AssembleError) -> Self {
        if let AssembleError::Encode(error) = error { Self::Encode(error) } else { Self::Assemble(error) }
    }
}

impl fmt::Display for BackendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encode(error @ EncodeError::Operand { rule: OperandRule::NoSuchRegister, .. }) => {
                write!(f, "{error}; a builder takes a virtual register only within `select!`")
            }
            Self::Encode(error) => error.fmt(f),
            Self::Assemble(error) => error.fmt(f),
            Self::Unassigned { register } => write!(f, "{register} is not assigned"),
            Self::UnfitAssignment { register, assigned } => {
                write!(f, "{register} is not within {assigned:?}, its assignment")
            }
            Self::Misassigned { register, error } => write!(f, "{register} cannot have its assignment: {error}"),
            Self::EarlyClobber { opcode, result, source } => {
                write!(f, "{opcode} writes {result} before it has read {source}, so the two must not overlap")
            }
            Self::VirtualPair => f.write_str("a dual-issue pair takes no virtual registers; pair after allocation"),
            Self::NoTemporary { file, count } => {
                write!(f, "no temporary is left, and {count} of the `{}` registers are needed", file.prefix())
            }
            Self::UnfitTemporary { register } => {
                write!(f, "the temporary {register} is in use, or is not of the file and width that were asked for")
            }
            Self::CopyWidth { to, from } if !is_plain(*to) || !is_plain(*from) => {
                write!(f, "a copy of {from:?} to {to:?} can have no half and no source modifier")
            }
            Self::CopyWidth { to, from } => write!(f, "{from:?} does not have the width of {to:?}"),
            Self::WrongKind { opcode, expected } => write!(f, "{opcode} is not {expected}"),
            Self::ForeignRegister { register } if register.count() == 0 => {
                f.write_str("a virtual register is empty; a tuple has 1 to 32 registers, and a part lies within it")
            }
            Self::ForeignRegister { register } => write!(f, "{register} is not a register of this program"),
            Self::Nesting { method, open } => write!(f, "`{method}` was called while {open} is open"),
            Self::NoInput { input } => write!(f, "the program has no kernel that asks for the input {input:?}"),
            Self::NoArgument { name } => {
                write!(f, "the program's kernel has no argument {name:?} that is aligned and has up to 128 bytes")
            }
            Self::NoScratch => f.write_str("the program has no kernel that is built with `reserve_scratch`"),
            Self::StraySpill { register, offset, scratch_bytes } => write!(
                f,
                "{register} at offset {offset} is not in whole words of the {scratch_bytes} bytes of scratch memory; \
                 take the offset from `allocate_scratch`"
            ),
            Self::AtStep { index, error } => write!(f, "step {index}: {error}"),
        }
    }
}

impl core::error::Error for BackendError {}
