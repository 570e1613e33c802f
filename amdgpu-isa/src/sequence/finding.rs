//! The findings that checking reports.

use alloc::vec::Vec;
use core::fmt;

use super::edit::Placement;
use crate::{facts::Location, instruction::Instruction, target::Target};

/// How certain it is that a [`Finding`] is a real fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// LLVM 22 can generate such code itself, or the fault depends on something that the code does not show. The code
    /// still counts as clean.
    Warning,
    /// The analysis cannot follow the code here, so the code does not count as clean.
    Unknown,
    /// The code breaks a rule.
    Error,
}

impl Severity {
    /// The name in lower case, such as `warning`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Unknown => "unknown",
            Self::Error => "error",
        }
    }
}

/// A fault in a sequence of instructions, or a place where the analysis cannot follow the code.
///
/// It displays as one line, with instructions as assembly if the Cargo feature `text` is enabled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub(super) target: Target,
    pub(super) severity: Severity,
    pub(super) rule: &'static str,
    pub(super) description: &'static str,
    pub(super) offset: usize,
    pub(super) instruction: Option<Instruction>,
    pub(super) earlier: Option<(usize, Instruction)>,
    pub(super) register: Option<Location>,
    pub(super) remedy: Vec<Instruction>,
    pub(super) placement: Placement,
    pub(super) advice: Option<&'static str>,
}

impl Finding {
    /// The target that the code was checked for.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// How certain it is that this is a real fault.
    pub const fn severity(&self) -> Severity {
        self.severity
    }

    /// Whether this is only a warning, so that the code still counts as clean.
    pub const fn is_warning(&self) -> bool {
        matches!(self.severity, Severity::Warning)
    }

    /// The name of the rule, such as `dpp_source`. For a hazard, this is its key in the spec's `[hazards]`.
    pub const fn rule(&self) -> &'static str {
        self.rule
    }

    /// What is wrong, as a sentence.
    pub const fn description(&self) -> &'static str {
        self.description
    }

    /// The byte offset of the instruction that comes too early, or that the analysis cannot follow.
    pub const fn offset(&self) -> usize {
        self.offset
    }

    /// The instruction at [`offset`](Self::offset), or `None` if there is none, as when execution reaches data.
    pub const fn instruction(&self) -> Option<Instruction> {
        self.instruction
    }

    /// The offset and the instruction that began the hazard. In a loop, that offset may be greater than the finding's.
    pub const fn earlier(&self) -> Option<(usize, Instruction)> {
        self.earlier
    }

    /// The registers on which the two instructions conflict.
    pub const fn register(&self) -> Option<Location> {
        self.register
    }

    /// The instructions that would mend the fault. Empty if no added instruction can.
    pub fn remedy(&self) -> &[Instruction] {
        &self.remedy
    }

    /// Where the [`remedy`](Self::remedy) goes.
    pub const fn placement(&self) -> Placement {
        self.placement
    }

    /// Further explanation or advice, as a sentence.
    pub const fn advice(&self) -> Option<&'static str> {
        self.advice
    }

    /// Updates the offsets after the code has moved.
    pub(crate) fn move_by(&mut self, new_offset: impl Fn(usize) -> usize) {
        self.offset = new_offset(self.offset);
        self.earlier = self.earlier.map(|(offset, instruction)| (new_offset(offset), instruction));
    }

    #[cfg(feature = "text")]
    fn show(&self, f: &mut fmt::Formatter<'_>, instruction: &Instruction) -> fmt::Result {
        write!(f, "`{}`", self.target.display(instruction))
    }

    #[cfg(not(feature = "text"))]
    fn show(&self, f: &mut fmt::Formatter<'_>, instruction: &Instruction) -> fmt::Result {
        write!(f, "`{}`", self.target.mnemonic(instruction.opcode()).unwrap_or_default())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {:#x}", self.rule, self.offset)?;
        if let Some(instruction) = &self.instruction {
            f.write_str(" in ")?;
            self.show(f, instruction)?;
        }
        if let Some((offset, earlier)) = &self.earlier {
            f.write_str(", after ")?;
            self.show(f, earlier)?;
            write!(f, " at {offset:#x}")?;
        }
        if let Some(register) = self.register {
            write!(f, ", on {register}")?;
        }
        write!(f, ": {}", self.description)?;
        for (index, instruction) in self.remedy.iter().enumerate() {
            f.write_str(if index == 0 { " It needs " } else { ", " })?;
            self.show(f, instruction)?;
        }
        if !self.remedy.is_empty() {
            f.write_str(match self.placement {
                Placement::Start => " at the start of the kernel.",
                Placement::Before => " before it.",
                Placement::Replace => " in its place.",
                Placement::After => " after it.",
            })?;
        }
        self.advice.map_or(Ok(()), |advice| write!(f, " {advice}"))
    }
}

/// A reason why the analysis cannot follow the code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    IndirectJump,
    StrayBranch,
    NotCode,
    UnknownCallee,
    UnknownBanks,
    TooLarge,
}

impl Obstacle {
    pub fn finding(self, target: Target, offset: usize, instruction: Option<Instruction>) -> Finding {
        let (rule, description) = match self {
            Self::IndirectJump => {
                ("indirect_jump", "An indirect jump cannot be followed, so what it leads to is not checked.")
            }
            Self::StrayBranch => ("stray_branch", "A branch leads out of the code, or to where no instruction starts."),
            Self::NotCode => ("not_code", "Control reaches data, or words that do not decode."),
            Self::UnknownCallee => {
                ("unknown_callee", "A call cannot be followed, so the callee is taken to keep the calling convention.")
            }
            Self::UnknownBanks => {
                ("unknown_banks", "The VGPR banks depend on the path taken, or on a write of the mode.")
            }
            Self::TooLarge => ("too_large", "The code is larger than 1 GiB, and is not analysed."),
        };
        Finding {
            target,
            severity: if self == Self::UnknownCallee { Severity::Warning } else { Severity::Unknown },
            rule,
            description,
            offset,
            instruction,
            earlier: None,
            register: None,
            remedy: Vec::new(),
            placement: Placement::Before,
            advice: None,
        }
    }
}
