//! Why an instruction is not legal.

use core::fmt;

use crate::{
    Chip, Feature, Form, Modifier, Opcode, OperandName, WaveSize,
    isa::Classes,
    operand::{NamedRegister, Register},
};

/// Why an instruction cannot be encoded for a target. Its text says what would work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for their types")]
pub enum EncodeError {
    /// The chip's generation does not have the opcode.
    #[non_exhaustive]
    Unsupported { chip: Chip, opcode: Opcode },
    /// The opcode, its form, a register or a modifier needs a feature that the target lacks.
    #[non_exhaustive]
    MissingFeature { chip: Chip, opcode: Opcode, feature: Feature },
    /// A feature of the target rules the instruction out.
    #[non_exhaustive]
    ExcludedByFeature { chip: Chip, opcode: Opcode, feature: Feature },
    /// The opcode or its form exists only in the other wave size.
    #[non_exhaustive]
    WaveSize { opcode: Opcode, needs: WaveSize },
    /// The instruction insists on a form that the opcode lacks here.
    #[non_exhaustive]
    NoSuchForm { chip: Chip, opcode: Opcode, form: Form },
    /// The opcode cannot be this half of a dual-issue pair.
    #[non_exhaustive]
    CannotPair { chip: Chip, opcode: Opcode, is_second: bool },
    /// The opcode exists only as half of a dual-issue pair.
    #[non_exhaustive]
    NeedsPartner { opcode: Opcode },
    /// An operand was set that the opcode does not take.
    #[non_exhaustive]
    NoSuchOperand { opcode: Opcode },
    /// An operand breaks a rule.
    #[non_exhaustive]
    Operand {
        chip: Chip,
        /// As [`Instruction::operand`](crate::Instruction::operand) counts.
        index: u8,
        name: OperandName,
        /// The operand, if it is a numbered register.
        register: Option<Register>,
        rule: OperandRule,
    },
    /// A modifier breaks a rule.
    #[non_exhaustive]
    Modifier { chip: Chip, modifier: Modifier, rule: ModifierRule },
}

/// What is wrong with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text explains its fields")]
pub enum OperandRule {
    /// It was never set.
    Missing,
    /// Its place `accepts` other classes of operand.
    #[non_exhaustive]
    Class { accepts: OperandClasses },
    /// No register has that number, or no tuple that width.
    NoSuchRegister,
    /// The chip has only `count` registers in that file.
    #[non_exhaustive]
    BeyondFile { count: u16 },
    /// The chip lacks the named `register`.
    #[non_exhaustive]
    LacksRegister { register: NamedRegister },
    /// It must be `dwords` registers wide.
    #[non_exhaustive]
    Width { dwords: u8 },
    /// Its first register's number must be a `multiple` of this.
    #[non_exhaustive]
    Alignment { multiple: u8 },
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
    Range { min: i32, max: i64 },
    /// It must be a `multiple` of this.
    #[non_exhaustive]
    Granularity { multiple: u8 },
    /// The chip has no such value, or no room for one of its parts.
    NoSuchValue,
    /// It is an inline float, where only inline integers go.
    InlineFloat,
    /// It is a second, different literal.
    SecondLiteral,
    /// It needs a 64-bit literal, which the chip or the form lacks.
    Literal64,
    /// It is one scalar source more than the `limit`.
    #[non_exhaustive]
    ConstantBus { limit: u8 },
    /// It is a scalar, and both halves of a packed operation would need their own.
    ScalarHalves,
    /// It overlaps the result.
    Overlap,
    /// It must be the register that comes before it, as in a compressed export.
    Unpaired,
    /// It is in the same VGPR bank, counting modulo `banks`, as its match in the pair's first half.
    #[non_exhaustive]
    Bank { banks: u8 },
    /// The address list must have `entries` entries, which hold `dwords` registers in all.
    #[non_exhaustive]
    AddressList { entries: u8, dwords: u8 },
    /// The image's dimension needs a longer address than the `dwords` registers that the opcode takes.
    #[non_exhaustive]
    AddressTooLong { dwords: u8 },
}

/// What is wrong with a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text explains its fields")]
pub enum ModifierRule {
    /// The instruction does not have it here, or not together with its other modifiers and operands.
    NotAllowed,
    /// The instruction cannot go without it.
    Missing,
    /// It must be from `min` to `max`.
    #[non_exhaustive]
    Range { min: i32, max: i32 },
    /// The value means nothing on this chip, or to this instruction.
    NoSuchValue,
    /// A gather or a multi-sample load reads exactly one component.
    OneComponent,
    /// An image atomic's `dmask` is 0x1 or 0x3, and that of a compare-and-swap 0x3 or 0xf.
    AtomicComponents,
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
