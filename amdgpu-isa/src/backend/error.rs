//! The errors of the `backend` module.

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
    /// A label or a branch is invalid.
    Assemble(AssembleError),
    /// A virtual register was not assigned a physical register.
    #[non_exhaustive]
    Unassigned {
        /// The virtual register.
        register: Register,
    },
    /// A virtual register's assignment is too narrow, is in the wrong file, or does not consist of whole registers.
    #[non_exhaustive]
    UnfitAssignment {
        /// The virtual register.
        register: Register,
        /// The operand that was assigned to it.
        assigned: Operand,
    },
    /// A virtual register was assigned a physical register that the instruction does not accept.
    #[non_exhaustive]
    Misassigned {
        /// The virtual register.
        register: Register,
        /// The rule that the physical one breaks.
        error: EncodeError,
    },
    /// An early-clobber result overlaps a source.
    #[non_exhaustive]
    EarlyClobber {
        /// The instruction's opcode.
        opcode: Opcode,
        /// The result register, as named in the instruction.
        result: Register,
        /// The source register, as named in the instruction.
        source: Register,
    },
    /// A dual-issue pair has virtual registers. Its bank rules depend on register numbers, so pair after allocation.
    VirtualPair,
    /// Legalizing needed a temporary register, and the caller had none left.
    #[non_exhaustive]
    NoTemporary {
        /// The register file of the requested temporary.
        file: RegisterFile,
        /// The width of the requested temporary, in registers.
        count: u32,
    },
    /// A temporary has the wrong file or width, or overlaps another temporary or a register of the instruction.
    #[non_exhaustive]
    UnfitTemporary {
        /// The temporary.
        register: Register,
    },
    /// A copy's operands differ in width, its constant is too wide, or an operand is a 16-bit half or has a source
    /// modifier.
    #[non_exhaustive]
    CopyWidth {
        /// The destination.
        to: Operand,
        /// The source.
        from: Operand,
    },
    /// An instruction is the wrong kind for the method: the cache policy does not apply to it, it is not an operation
    /// on lane masks, or it is a branch without a label.
    #[non_exhaustive]
    WrongKind {
        /// The instruction's opcode.
        opcode: Opcode,
        /// A description of the expected kind of instruction.
        expected: &'static str,
    },
    /// A virtual register was not created by this program.
    #[non_exhaustive]
    ForeignRegister {
        /// The virtual register.
        register: Register,
    },
    /// A control-flow method, such as `begin_else` or `end_loop`, does not match the ifs and loops that are open.
    #[non_exhaustive]
    Nesting {
        /// The method that was called.
        method: &'static str,
        /// The innermost construct that is open, as text.
        open: &'static str,
    },
    /// The program has no kernel, or its kernel does not enable the input.
    #[non_exhaustive]
    NoInput {
        /// The input.
        input: Input,
    },
    /// The program's kernel has no such argument, or the argument cannot be loaded: it is larger than 128 bytes, or it
    /// is not word-aligned and crosses a word boundary.
    #[non_exhaustive]
    NoArgument {
        /// The argument's name.
        name: String,
    },
    /// The program has no kernel, or its kernel does not reserve scratch memory.
    NoScratch,
    /// A spill or reload does not cover whole, aligned words within the program's scratch memory.
    #[non_exhaustive]
    StraySpill {
        /// The registers that were to be stored or loaded.
        register: Register,
        /// The offset into scratch memory, in bytes.
        offset: u32,
        /// The value of [`Program::scratch_bytes`](super::Program::scratch_bytes) at the time of the call.
        scratch_bytes: u32,
    },
    /// One step of a program cannot be assembled.
    #[non_exhaustive]
    AtStep {
        /// The step's index in [`Program::steps`](super::Program::steps).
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
