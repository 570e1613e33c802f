//! The properties of one operand of an opcode in one form.

use core::fmt;

use super::ImmediateRange;
use crate::{
    isa::{self, Number, OperandName, class},
    legality::{OperandClasses, register::class_of},
    operand::RegisterFile,
};

/// The properties of one operand of an opcode in one form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandFacts {
    pub(super) name: OperandName,
    pub(super) role: Role,
    pub(super) value_type: ValueType,
    pub(super) dwords: Option<u8>,
    pub(super) accepts: OperandClasses,
    pub(super) range: Option<ImmediateRange>,
}

impl OperandFacts {
    /// Its name.
    pub const fn name(&self) -> OperandName {
        self.name
    }

    /// Whether it is read or written.
    pub const fn role(&self) -> Role {
        self.role
    }

    /// Its data type, which decides how a constant is encoded for it.
    pub const fn value_type(&self) -> ValueType {
        self.value_type
    }

    /// Its width in 32-bit registers, without the status word that `tfe` or `lwe` adds. It is `None` if the
    /// operand is never a register, or if the width depends on modifiers or on the addressing mode.
    pub const fn dwords(&self) -> Option<u32> {
        Some(some!(self.dwords) as u32)
    }

    /// The kinds of register and constant that it accepts. They display as a list.
    pub const fn accepts(&self) -> OperandClasses {
        self.accepts
    }

    /// Whether it can be a register of that file.
    pub const fn accepts_file(&self, file: RegisterFile) -> bool {
        self.accepts.0 & class_of(file) != 0
    }

    /// Whether it can be an inline constant.
    pub const fn accepts_inline_constant(&self) -> bool {
        self.accepts.0 & class::INLINE != 0
    }

    /// Whether it can be a literal.
    pub const fn accepts_literal(&self) -> bool {
        self.accepts.0 & class::LITERAL != 0
    }

    /// The range of values that it accepts as an immediate, or `None` if it cannot be one.
    pub const fn range(&self) -> Option<ImmediateRange> {
        self.range
    }
}

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Role {
    /// It is read.
    Use,
    /// It is written.
    Def,
    /// It is read and written.
    Tied,
    /// It is read, and also written when the atomic returns the old value.
    Returns,
}

impl Role {
    pub(super) const fn of(role: isa::Role) -> Self {
        match role {
            isa::Role::Use => Self::Use,
            isa::Role::Def => Self::Def,
            isa::Role::Tied => Self::Tied,
            isa::Role::Returns => Self::Returns,
        }
    }

    /// Its name, as in `tied`.
    pub const fn name(self) -> &'static str {
        ["use", "def", "tied", "returns"][self as usize]
    }
}

macro_rules! value_types {
    ($($(#[$doc:meta])* $type:ident $name:literal: $number:ident $($other:ident)*;)*) => {
        /// An operand's data type, which decides how a constant is encoded. A tuple has the type of its elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum ValueType {
            $($(#[$doc])* $type,)*
        }

        impl ValueType {
            /// Its name, as in `f32`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$type => $name,)*
                }
            }

            pub(super) const fn of(number: Number) -> Self {
                match number {
                    $(Number::$number $(| Number::$other)* => Self::$type,)*
                }
            }

            pub(super) const fn number(self) -> Number {
                match self {
                    $(Self::$type => Number::$number,)*
                }
            }
        }
    };
}

value_types! {
    /// A 16-bit integer.
    B16 "b16": Int16;
    /// A half-precision float.
    F16 "f16": Float16;
    /// A bfloat16.
    Bf16 "bf16": Bfloat16;
    /// 32 bits: an integer, packed integers, or data.
    B32 "b32": Int32;
    /// A single-precision float. The sources of a mixed-precision instruction such as `v_fma_mix_f32` have
    /// this type, unless `op_sel_hi` selects half precision.
    F32 "f32": Float32 MixedFloat16 MixedBfloat16;
    /// A 64-bit integer that zero-extends a literal.
    B64 "b64": Uint64;
    /// A 64-bit integer that sign-extends a literal.
    I64 "i64": Int64;
    /// A double-precision float. A 32-bit literal supplies its high word.
    F64 "f64": Float64;
    /// Two half-precision floats.
    PackedF16 "v2f16": PackedFloat16 SplatFloat16;
    /// Two bfloat16s.
    PackedBf16 "v2bf16": PackedBfloat16;
    /// An immediate, which is stored directly in a field of the instruction.
    Immediate "immediate": Number Byte;
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
