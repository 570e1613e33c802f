//! Why an instruction is not legal.

use core::fmt;

use crate::{
    isa::{Chip, Classes, Feature, Form, Modifier, Name, Opcode, OperandName, WaveSize},
    operand::{NamedRegister, Register},
};

/// Why an instruction cannot be encoded for a target. Its text says what would work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EncodeError {
    /// The chip's generation does not have the opcode.
    #[non_exhaustive]
    Unsupported {
        /// The target's chip.
        chip: Chip,
        /// The instruction's opcode.
        opcode: Opcode,
    },
    /// The opcode, its form, a register or a modifier needs a feature that the target lacks.
    #[non_exhaustive]
    MissingFeature {
        /// The target's chip.
        chip: Chip,
        /// The instruction's opcode.
        opcode: Opcode,
        /// The feature.
        feature: Feature,
    },
    /// A feature of the target rules the instruction out.
    #[non_exhaustive]
    ExcludedByFeature {
        /// The target's chip.
        chip: Chip,
        /// The instruction's opcode.
        opcode: Opcode,
        /// The feature.
        feature: Feature,
    },
    /// The opcode or its form exists only in the other wave size.
    #[non_exhaustive]
    WaveSize {
        /// The instruction's opcode.
        opcode: Opcode,
        /// The size that has it.
        needs: WaveSize,
    },
    /// The instruction insists on a form that the opcode lacks here.
    #[non_exhaustive]
    NoSuchForm {
        /// The target's chip.
        chip: Chip,
        /// The instruction's opcode.
        opcode: Opcode,
        /// The form that was asked for.
        form: Form,
    },
    /// The opcode cannot be this half of a dual-issue pair.
    #[non_exhaustive]
    CannotPair {
        /// The target's chip.
        chip: Chip,
        /// The instruction's opcode.
        opcode: Opcode,
        /// Whether it was to be the second half.
        is_second: bool,
    },
    /// The opcode exists only as half of a dual-issue pair.
    #[non_exhaustive]
    NeedsPartner {
        /// The instruction's opcode.
        opcode: Opcode,
    },
    /// An operand was set that the opcode does not take.
    #[non_exhaustive]
    NoSuchOperand {
        /// The instruction's opcode.
        opcode: Opcode,
    },
    /// An operand breaks a rule.
    #[non_exhaustive]
    Operand {
        /// The target's chip.
        chip: Chip,
        /// As [`Instruction::operand`](crate::Instruction::operand) counts.
        index: u8,
        /// The operand's name.
        name: OperandName,
        /// The operand, if it is a numbered register.
        register: Option<Register>,
        /// The rule that it breaks.
        rule: OperandRule,
    },
    /// A modifier breaks a rule.
    #[non_exhaustive]
    Modifier {
        /// The target's chip.
        chip: Chip,
        /// The modifier.
        modifier: Modifier,
        /// The rule that it breaks.
        rule: ModifierRule,
    },
}

/// What is wrong with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OperandRule {
    /// It was never set.
    Missing,
    /// Its place `accepts` other classes of operand.
    #[non_exhaustive]
    Class {
        /// What can go there.
        accepts: OperandClasses,
    },
    /// No register has that number, or no tuple that width.
    NoSuchRegister,
    /// The chip has only `count` registers in that file.
    #[non_exhaustive]
    BeyondFile {
        /// How many there are.
        count: u16,
    },
    /// The chip lacks the named `register`.
    #[non_exhaustive]
    LacksRegister {
        /// The register.
        register: NamedRegister,
    },
    /// It must be `dwords` registers wide.
    #[non_exhaustive]
    Width {
        /// The number of registers.
        dwords: u8,
    },
    /// Its first register's number must be a `multiple` of this.
    #[non_exhaustive]
    Alignment {
        /// The multiple.
        multiple: u8,
    },
    /// It is half of a VGPR, where only whole ones go.
    Half,
    /// The 32-bit forms have halves of v0 to v127 only.
    HalfOutOfRange,
    /// Its half is not the one that `op_sel` picks.
    HalfConflict,
    /// It is in one vector file, and an operand that shares its encoding is in the other.
    MixedFiles,
    /// It cannot take `neg`, `abs` or `sext` here.
    SourceModifier,
    /// Its type cannot hold the number.
    Unrepresentable,
    /// It must be from `min` to `max`.
    #[non_exhaustive]
    Range {
        /// The least.
        min: i32,
        /// The greatest.
        max: i64,
    },
    /// One part of it, such as a counter of a wait, must be from `min` to `max`.
    #[non_exhaustive]
    Part {
        /// The part.
        name: PartName,
        /// The least.
        min: u8,
        /// The greatest.
        max: u16,
    },
    /// It must be a `multiple` of this.
    #[non_exhaustive]
    Granularity {
        /// The multiple.
        multiple: u8,
    },
    /// The chip has no such value, or no room for one of its parts.
    NoSuchValue,
    /// It is an inline float, where only inline integers go. No instruction has such a place at present.
    InlineFloat,
    /// It is a second, different literal.
    SecondLiteral,
    /// It needs a 64-bit literal, which the chip or the form lacks.
    Literal64,
    /// It is one scalar source more than the `limit`.
    #[non_exhaustive]
    ConstantBus {
        /// How many the instruction may read.
        limit: u8,
    },
    /// It is a scalar, and both halves of a packed operation would need their own.
    ScalarHalves,
    /// It overlaps the result.
    Overlap,
    /// It must be the register that comes before it, as in a compressed export.
    Unpaired,
    /// It is in the same VGPR bank, counting modulo `banks`, as its match in the pair's first half.
    #[non_exhaustive]
    Bank {
        /// The number of banks.
        banks: u8,
    },
    /// The address list must have `entries` entries, which hold `dwords` registers in all.
    #[non_exhaustive]
    AddressList {
        /// The number of entries.
        entries: u8,
        /// The number of registers.
        dwords: u8,
    },
    /// The image's dimension needs a longer address than the `dwords` registers that the opcode takes.
    #[non_exhaustive]
    AddressTooLong {
        /// The number of registers.
        dwords: u8,
    },
}

/// What is wrong with a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModifierRule {
    /// The instruction does not have it here, or not together with its other modifiers and operands.
    NotAllowed,
    /// The instruction cannot go without it.
    Missing,
    /// It must be from `min` to `max`.
    #[non_exhaustive]
    Range {
        /// The least.
        min: i32,
        /// The greatest.
        max: i32,
    },
    /// The value means nothing on this chip, or to this instruction.
    NoSuchValue,
    /// DPP on a 64-bit operation has only the control that reads one lane of each row.
    WideControl,
    /// A gather or a multi-sample load reads exactly one component.
    OneComponent,
    /// An image atomic's `dmask` is 0x1 or 0x3, and that of a compare-and-swap 0x3 or 0xf.
    AtomicComponents,
    /// It is another generation's. Here a `modifier` of the cache policy makes an atomic return.
    #[non_exhaustive]
    Replaced {
        /// The modifier that the instruction has.
        modifier: Modifier,
    },
    /// The format of a matrix's scale does not go with its elements, or with the other scale.
    ScaleFormat,
}

/// A part of an immediate, such as `vmcnt`. It displays as its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartName(pub(super) Option<Name>);

impl PartName {
    /// Its name. An attribute has no named parts, so that of its number is a description.
    pub const fn as_str(self) -> &'static str {
        if let Some(name) = self.0 { name.get() } else { "the attribute's number" }
    }
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The classes of operand that a place accepts. It displays as a list of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OperandClasses(pub(crate) Classes);

impl fmt::Debug for OperandClasses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for EncodeError {}
