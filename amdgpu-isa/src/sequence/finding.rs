//! What checking finds.

use alloc::vec::Vec;
use core::fmt;

use super::edit::Placement;
use crate::{facts::Location, instruction::Instruction, target::Target};

/// How sure a [`Finding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// LLVM 22's own output can have it, or it depends on something that the code does not show. The code counts as clean.
    Warning,
    /// The analysis cannot follow the code here, so it cannot call it clean.
    Unknown,
    /// The code breaks a rule.
    Error,
}

impl Severity {
    /// Its name, as in `warning`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Unknown => "unknown",
            Self::Error => "error",
        }
    }
}

/// A fault in a sequence of instructions, or a place where the analysis cannot follow it.
///
/// It displays on one line, with instructions as assembly if the feature `text` is on.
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

    /// How sure it is.
    pub const fn severity(&self) -> Severity {
        self.severity
    }

    /// Whether the code counts as clean in spite of it.
    pub const fn is_warning(&self) -> bool {
        matches!(self.severity, Severity::Warning)
    }

    /// The name of the rule, such as `dpp_source`. For a hazard it is the key of its row in the spec.
    pub const fn rule(&self) -> &'static str {
        self.rule
    }

    /// What is wrong, as a sentence.
    pub const fn description(&self) -> &'static str {
        self.description
    }

    /// Where the instruction that comes too early starts, in bytes.
    pub const fn offset(&self) -> usize {
        self.offset
    }

    /// That instruction. None where control runs into something that is not one.
    pub const fn instruction(&self) -> Option<Instruction> {
        self.instruction
    }

    /// The instruction that began the hazard, and its offset. In a loop, that may be the greater one.
    pub const fn earlier(&self) -> Option<(usize, Instruction)> {
        self.earlier
    }

    /// The registers that the two have in common.
    pub const fn register(&self) -> Option<Location> {
        self.register
    }

    /// The instructions that would mend it. Empty if there are none to add.
    pub fn remedy(&self) -> &[Instruction] {
        &self.remedy
    }

    /// Where the [`remedy`](Self::remedy) goes.
    pub const fn placement(&self) -> Placement {
        self.placement
    }

    /// What else to know or to do, as a sentence.
    pub const fn advice(&self) -> Option<&'static str> {
        self.advice
    }

    /// Follows code that has moved.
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

/// What keeps the analysis from following the code.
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
