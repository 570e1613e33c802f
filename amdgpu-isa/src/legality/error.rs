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
        /// The wave size that is required.
        needs: WaveSize,
    },
    /// The instruction requires a form that the opcode lacks on this chip.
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
        /// Whether the opcode was used as the second half.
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
        /// The operand's index, as passed to [`Instruction::operand`](crate::Instruction::operand).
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
    /// The operand was never set.
    Missing,
    /// The instruction does not accept this class of operand in this position.
    #[non_exhaustive]
    Class {
        /// The classes that it does accept.
        accepts: OperandClasses,
    },
    /// No register has that number, or no tuple has that width.
    NoSuchRegister,
    /// The chip has only `count` registers in that file.
    #[non_exhaustive]
    BeyondFile {
        /// The number of registers in the file.
        count: u16,
    },
    /// The chip lacks the named `register`.
    #[non_exhaustive]
    LacksRegister {
        /// The register.
        register: NamedRegister,
    },
    /// The operand must be `dwords` registers wide.
    #[non_exhaustive]
    Width {
        /// The number of registers.
        dwords: u8,
    },
    /// The number of the operand's first register must be a multiple of `multiple`.
    #[non_exhaustive]
    Alignment {
        /// The required alignment, in registers.
        multiple: u8,
    },
    /// The operand is half of a VGPR, but only a whole register is allowed.
    Half,
    /// The 32-bit forms can address the halves of v0 to v127 only.
    HalfOutOfRange,
    /// The operand names one half of a VGPR, but `op_sel` selects the other.
    HalfConflict,
    /// The operand is a VGPR and another is an AGPR, or the reverse, but one bit selects the file for both.
    MixedFiles,
    /// The operand cannot take `neg`, `abs` or `sext` here.
    SourceModifier,
    /// The operand's type cannot represent the number.
    Unrepresentable,
    /// The value must be from `min` to `max`, inclusive.
    #[non_exhaustive]
    Range {
        /// The smallest legal value.
        min: i32,
        /// The largest legal value.
        max: i64,
    },
    /// One part of the immediate, such as a counter of a wait, must be from `min` to `max`.
    #[non_exhaustive]
    Part {
        /// The part.
        name: PartName,
        /// The smallest legal value.
        min: u8,
        /// The largest legal value.
        max: u16,
    },
    /// The value must be a multiple of `multiple`.
    #[non_exhaustive]
    Granularity {
        /// The step between legal values.
        multiple: u8,
    },
    /// The chip does not have this value, or cannot encode one of its parts.
    NoSuchValue,
    /// The operand is an inline float, but only inline integers are allowed. No instruction has this restriction at
    /// present.
    InlineFloat,
    /// The instruction already has a literal with a different value.
    SecondLiteral,
    /// The value needs a 64-bit literal, which the chip or the form lacks.
    Literal64,
    /// With this operand, the instruction reads more scalar sources than the constant bus allows.
    #[non_exhaustive]
    ConstantBus {
        /// The number of scalar sources that the instruction may read.
        limit: u8,
    },
    /// `op_sel` or `op_sel_hi` selects the high half of a scalar source, which supplies only its low half here.
    ScalarHalves,
    /// The operand overlaps the result.
    Overlap,
    /// The operand must repeat the previous operand, as in a compressed export.
    Unpaired,
    /// The operand is in the same VGPR bank as the corresponding operand of the pair's first half. The bank is the
    /// register number modulo `banks`.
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
    /// The instruction does not take the modifier on this chip, or not with its other modifiers and operands.
    NotAllowed,
    /// The modifier is required, but was not set.
    Missing,
    /// The value must be from `min` to `max`, inclusive.
    #[non_exhaustive]
    Range {
        /// The smallest legal value.
        min: i32,
        /// The largest legal value.
        max: i32,
    },
    /// The value means nothing on this chip, or to this instruction.
    NoSuchValue,
    /// A 64-bit DPP operation allows only the control that reads one lane of each row: `row_newbcast` or `row_share`.
    WideControl,
    /// A gather or a multi-sample load reads exactly one component.
    OneComponent,
    /// An image atomic's `dmask` must be 0x1 or 0x3. For a compare-and-swap it must be 0x3 or 0xf.
    AtomicComponents,
    /// The modifier belongs to another generation. On this chip, the cache policy `modifier` makes an atomic return the
    /// old value.
    #[non_exhaustive]
    Replaced {
        /// The modifier to use instead.
        modifier: Modifier,
    },
    /// The format of a matrix's scale is incompatible with the format of its elements, or with that of the other scale.
    ScaleFormat,
}

/// A part of an immediate, such as `vmcnt`. It displays as its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartName(pub(super) Option<Name>);

impl PartName {
    /// The part's name. The number of an interpolation attribute has no name, so for that this returns a description.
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

/// The classes of operand that an instruction accepts in one position. It displays as a list of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OperandClasses(pub(crate) Classes);

impl fmt::Debug for OperandClasses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for EncodeError {}
