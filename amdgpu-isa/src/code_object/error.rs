//! Why a kernel cannot go in a code object.

use alloc::{boxed::Box, string::String};
use core::fmt;

use super::{Input, Version};
use crate::{facts::Uncertainty, isa::Chip, legality::EncodeError, operand::RegisterFile, target::Target};

/// An error in building a kernel or a code object, with the name of the kernel concerned.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodeObjectError {
    kernel: Option<String>,
    kind: Box<ErrorKind>,
}

impl CodeObjectError {
    pub(super) fn of_file(kind: ErrorKind) -> Self {
        Self { kernel: None, kind: Box::new(kind) }
    }

    pub(super) fn of_kernel(name: &str, kind: ErrorKind) -> Self {
        Self { kernel: Some(name.into()), ..Self::of_file(kind) }
    }

    /// The kernel's name, or `None` if the error concerns the whole file.
    pub fn kernel(&self) -> Option<&str> {
        self.kernel.as_deref()
    }

    /// What is wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }
}

/// What is wrong with a kernel or a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The kernel's name is empty, or has a control character.
    Name,
    /// Another kernel in the file already defines `symbol`.
    #[non_exhaustive]
    SymbolTaken {
        /// The symbol.
        symbol: String,
    },
    /// An argument has a size of 0, or its alignment is not a power of two up to `most_alignment`.
    #[non_exhaustive]
    ArgumentLayout {
        /// The argument's name.
        argument: String,
        /// The greatest alignment, in bytes.
        most_alignment: u32,
    },
    /// Two arguments have the same name.
    #[non_exhaustive]
    ArgumentTwice {
        /// The argument's name.
        argument: String,
    },
    /// The target cannot supply the `input`.
    #[non_exhaustive]
    NoSuchInput {
        /// The input.
        input: Input,
    },
    /// The kernel needs more of a resource than the limit allows.
    #[non_exhaustive]
    TooMany {
        /// What is counted.
        quantity: Quantity,
        /// The amount asked for.
        needs: u64,
        /// The limit.
        most: u32,
    },
    /// The kernel's work-groups would have no work-items.
    EmptyWorkgroup,
    /// A work-group needs too many vector registers: only `most` of its `items` work-items can run at once.
    #[non_exhaustive]
    WorkgroupDoesNotFit {
        /// The size of the work-group.
        items: u32,
        /// The VGPRs and AGPRs of each work-item.
        vector_registers: u32,
        /// The limit.
        most: u32,
    },
    /// The `kernel` and the `file` have different target IDs.
    #[non_exhaustive]
    FileTarget {
        /// The kernel's target.
        kernel: Target,
        /// The file's target.
        file: Target,
    },
    /// The `kernel` and its `code` differ in their target, which includes the wave size.
    #[non_exhaustive]
    CodeTarget {
        /// The kernel's target.
        kernel: Target,
        /// The code's target.
        code: Target,
    },
    /// The requested version of the code object format is too old for the chip.
    #[non_exhaustive]
    NeedsVersion {
        /// The target's chip.
        chip: Chip,
        /// The first version that supports the chip.
        version: Version,
    },
    /// The code uses more registers of a file than the kernel declares.
    #[non_exhaustive]
    DeclaredTooFew {
        /// The register file.
        file: RegisterFile,
        /// The count that was declared.
        declared: u32,
        /// The count that the code needs.
        used: u32,
    },
    /// The number of registers used in a file cannot be derived from the code, and the kernel does not declare it.
    #[non_exhaustive]
    Undeclared {
        /// The register file.
        file: RegisterFile,
        /// Why the number cannot be derived.
        cause: UndeclaredCause,
        /// The instruction's offset in the code, in bytes.
        offset: usize,
    },
    /// The code accesses scratch memory, and the kernel asks for none.
    #[non_exhaustive]
    NoScratch {
        /// The instruction's offset in the code, in bytes.
        offset: usize,
    },
    /// A scratch size was set for a kernel that was built without reserving scratch memory.
    ScratchNotReserved,
    /// The kernel reserves scratch memory, and was never given its size.
    ScratchNotSized,
    /// A branch leads out of the code, or into the middle of an instruction.
    #[non_exhaustive]
    StrayBranch {
        /// The instruction's offset in the code, in bytes.
        offset: usize,
    },
    /// Execution can go on past the last instruction.
    RunsPastEnd,
    /// An instruction that was decoded from the code is not legal.
    #[non_exhaustive]
    Illegal {
        /// The instruction's offset in the code, in bytes.
        offset: usize,
        /// The rule that it breaks.
        error: EncodeError,
    },
}

/// A resource of which a kernel may use only a limited amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quantity {
    /// Numbered registers of one file.
    Registers(RegisterFile),
    /// Bytes of arguments.
    KernargBytes,
    /// Bytes of LDS.
    LdsBytes,
    /// Bytes of scratch memory for each work-item.
    ScratchBytes,
    /// Named barriers.
    NamedBarriers,
    /// Work-items in a work-group.
    WorkgroupSize,
}

/// Why the number of registers cannot be derived from the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UndeclaredCause {
    /// An instruction may use registers that its operands do not name.
    Instruction(Uncertainty),
    /// The code jumps to or calls an address in a register, and that address is not known to be within the code.
    Jump,
    /// Execution can reach words that were added as data.
    Data,
}

impl Quantity {
    pub(super) fn limit(self, needs: impl Into<u64>, most: u32) -> Result<u32, ErrorKind> {
        let needs = needs.into();
        u32::try_from(needs).ok().filter(|&it| it <= most).ok_or(ErrorKind::TooMany { quantity: self, needs, most })
    }
}

/// The plural name of a file's registers, and the `KernelBuilder` method that declares their count.
const fn names(file: RegisterFile) -> (&'static str, &'static str) {
    match file {
        RegisterFile::Vgpr => ("VGPRs", "vgprs"),
        RegisterFile::Agpr => ("AGPRs", "agprs"),
        RegisterFile::Sgpr | RegisterFile::Ttmp => ("SGPRs", "sgprs"),
    }
}

impl fmt::Display for CodeObjectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(kernel) = &self.kernel {
            write!(f, "kernel {kernel:?}: ")?;
        }
        self.kind.fmt(f)
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name => f.write_str("a name may not be empty or have a control character"),
            Self::SymbolTaken { symbol } => write!(f, "another kernel of the file has the symbol {symbol:?}"),
            Self::ArgumentLayout { argument, most_alignment } => write!(
                f,
                "argument {argument:?} needs a size above 0, and an alignment that is a power of two up to \
                 {most_alignment}; `Argument::aligned_value` takes the two apart",
            ),
            Self::ArgumentTwice { argument } => write!(f, "two arguments are named {argument:?}"),
            Self::NoSuchInput { input } => write!(f, "the target has no input {input:?}"),
            Self::TooMany { quantity, needs, most } => write!(f, "it needs {needs} {quantity}, and may have {most}"),
            Self::EmptyWorkgroup => f.write_str("a work-group needs at least one work-item"),
            Self::WorkgroupDoesNotFit { items, vector_registers, most } => write!(
                f,
                "with {vector_registers} vector registers a work-group may have {most} work-items, and not {items}",
            ),
            Self::FileTarget { kernel, file } => write!(f, "it is for {kernel}, and the file for {file}"),
            Self::CodeTarget { kernel, code } => write!(f, "it is for {kernel:?}, and its code for {code:?}"),
            Self::NeedsVersion { chip, version } => write!(f, "{chip} needs code object version {}", version.number()),
            Self::DeclaredTooFew { file, declared, used } => {
                write!(f, "it declares {declared} {}, and its code uses {}{}", names(*file).0, file.prefix(), used - 1)
            }
            Self::Undeclared { file, cause, offset } => {
                let (registers, method) = names(*file);
                write!(f, "at {offset:#x} {cause}, so declare its {registers} with `KernelBuilder::{method}`")
            }
            Self::NoScratch { offset } => {
                write!(
                    f,
                    "at {offset:#x} it accesses scratch memory, so ask for some with `KernelBuilder::scratch_bytes`"
                )
            }
            Self::ScratchNotReserved => {
                f.write_str("scratch memory would move its inputs, so build it with `KernelBuilder::reserve_scratch`")
            }
            Self::ScratchNotSized => {
                f.write_str("it reserves scratch memory, so give that a size with `Kernel::with_scratch_bytes`")
            }
            Self::StrayBranch { offset } => write!(f, "the branch at {offset:#x} leads to no instruction of its code"),
            Self::RunsPastEnd => f.write_str("execution can run past the end of its code"),
            Self::Illegal { offset, error } => write!(f, "at {offset:#x}: {error}"),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Registers(file) => names(*file).0,
            Self::KernargBytes => "bytes of arguments",
            Self::LdsBytes => "bytes of LDS",
            Self::ScratchBytes => "bytes of scratch memory for each work-item",
            Self::NamedBarriers => "named barriers",
            Self::WorkgroupSize => "work-items in a work-group",
        })
    }
}

impl fmt::Display for UndeclaredCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instruction(uncertainty) => uncertainty.fmt(f),
            Self::Jump => f.pad("a register decides where execution goes"),
            Self::Data => f.pad("execution can reach data"),
        }
    }
}

impl core::error::Error for CodeObjectError {}
