//! A target's limits: register counts, the constant bus, offset ranges and inline constants.

use super::ValueType;
use crate::{
    instruction::constant::{Constant, inline_float},
    isa::{Feature, Modifier, ModifierPlace, Opcode, OperandName, Place, Style, class},
    operand::{Operand, RegisterFile, Value},
    target::Target,
};

/// The numbers that a field can hold: the multiples of `step` from `min` to `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImmediateRange {
    min: i64,
    max: i64,
    step: u32,
}

impl ImmediateRange {
    pub(super) const fn of_place(place: &Place) -> Self {
        let step = 1 << place.field.scale();
        Self { min: place.min as i64, max: place.max / step * step, step: step as u32 }
    }

    pub(super) const fn of_modifier(place: &ModifierPlace) -> Self {
        Self { min: place.min as i64, max: place.max as i64, step: 1 }
    }

    /// The smallest value.
    pub const fn min(self) -> i64 {
        self.min
    }

    /// The largest value.
    pub const fn max(self) -> i64 {
        self.max
    }

    /// The number that every value must be a multiple of.
    pub const fn step(self) -> u32 {
        self.step
    }

    /// Whether the field can hold the value.
    pub const fn contains(self, value: i64) -> bool {
        self.min <= value && value <= self.max && value % self.step as i64 == 0
    }
}

impl Target {
    /// How many registers of a file an operand can name. It is 0 for a file that the chip lacks.
    pub const fn register_count(self, file: RegisterFile) -> u32 {
        match file {
            RegisterFile::Sgpr => self.generation().info().sgprs as u32,
            RegisterFile::Ttmp => self.generation().info().ttmps as u32,
            RegisterFile::Agpr if !self.has(Feature::HasMAIInsts) => 0,
            RegisterFile::Vgpr | RegisterFile::Agpr => 256,
        }
    }

    /// How many scalar registers and literals one vector instruction may read. A few opcodes allow
    /// fewer: see [`FormFacts::constant_bus_limit`](super::FormFacts::constant_bus_limit).
    pub const fn constant_bus_limit(self) -> u32 {
        self.generation().info().constant_bus as u32
    }

    /// The range of constant byte offsets that a memory opcode accepts, in the form with the largest range. It is
    /// `None` if the opcode has no constant offset on this target.
    ///
    /// ```
    /// use amdgpu_isa::{Opcode, Target};
    ///
    /// let range = Target::GFX1030.offset_range(Opcode::GlobalLoadB32).unwrap();
    /// assert_eq!((range.min(), range.max()), (-2048, 2047));
    /// ```
    pub const fn offset_range(self, opcode: Opcode) -> Option<ImmediateRange> {
        let mut widest: Option<ImmediateRange> = None;
        each!(shape in self.shapes(opcode) => {
            let operand = match shape.position(OperandName::Offset) {
                None => shape.position(OperandName::Ioffset),
                found => found,
            };
            let range = match (operand, shape.modifier(Modifier::Offset)) {
                _ if !self.meets(shape.requires) => continue,
                (Some(index), _) if shape.places()[index].get().accepts(class::IMMEDIATE) => {
                    ImmediateRange::of_place(shape.places()[index].get())
                }
                (_, Some(place)) if !matches!(place.syntax.style, Style::Swizzle) => ImmediateRange::of_modifier(place),
                _ => continue,
            };
            if range.max > 0 && !matches!(widest, Some(other) if other.max >= range.max) {
                widest = Some(range);
            }
        });
        widest
    }

    /// Whether the constant is an inline constant for an operand of that type, and so needs no literal.
    ///
    /// ```
    /// use amdgpu_isa::{Target, facts::ValueType, operand::{bits, float, int}};
    ///
    /// assert!(Target::GFX900.is_inline_constant(float(-4.0), ValueType::F32));
    /// assert!(!Target::GFX900.is_inline_constant(int(65), ValueType::B32));
    /// // 1/(2*pi) came with GFX8.
    /// assert!(!Target::GFX700.is_inline_constant(bits(0x3e22_f983), ValueType::F32));
    /// ```
    pub const fn is_inline_constant<Kind>(self, constant: Operand<Kind>, value_type: ValueType) -> bool {
        let number = value_type.number();
        let constant = match constant.value() {
            _ if matches!(value_type, ValueType::Immediate) => return false,
            Value::Int(value) => number.integer(value),
            Value::Bits(bits) if bits >> 63 == 0 || number.bits() == 64 => number.integer(bits as i64),
            Value::Float(float) => number.float(float.get()),
            _ => return false,
        };
        match constant {
            Constant::Inline(code) => !matches!(inline_float(code), Some(float) if !self.meets(float.requires)),
            _ => false,
        }
    }
}
