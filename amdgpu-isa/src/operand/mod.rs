//! Operands: registers, constants and symbolic immediates.
//!
//! | Assembly | Rust |
//! |---|---|
//! | `v1`, `s[4:7]`, `a[0:3]`, `ttmp2` | [`v(1)`](v), [`s_range(4, 7)`](s_range), [`a_range(0, 3)`](a_range), [`ttmp(2)`](ttmp) |
//! | `vcc`, `m0`, `null`, `off` | [`VCC`], [`M0`], [`NULL`], [`OFF`] |
//! | `v1.h`, `-abs(v1)`, `sext(v1)` | `v(1).h()`, `v(1).abs().neg()`, `v(1).sext()` |
//! | `-1`, `0.5`, `0x3c003c00`, `lit(1)` | [`int(-1)`](int), [`float(0.5)`](float), [`bits(0x3c003c00)`](bits), [`literal(1)`](literal) |
//! | `[v4, v9, v2]` | [`v_list(&[v(4), v(9), v(2)])`](v_list) |
//! | `vmcnt(0)`, `hwreg(HW_REG_MODE, 0, 4)` | [`waitcnt().vmcnt(0)`](waitcnt), [`hwreg(HwregId::Mode).size(4)`](hwreg) |
//!
//! No constructor fails. An impossible operand, such as `v(300)`, is reported when its
//! instruction is encoded.
//!
//! ```
//! use amdgpu_isa::{Target, operand::{Register, RegisterFile, float, v}, ops::v_fma_f32};
//!
//! // The file of an allocated register is known only at run time, so any builder takes it.
//! let chosen = Register::new(RegisterFile::Sgpr, 7, 1);
//! let fma = v_fma_f32(v(0), -v(1).abs(), float(0.5), chosen.operand());
//! assert_eq!(Target::GFX900.display(&fma).to_string(), "v_fma_f32 v0, -|v1|, 0.5, s7");
//! assert_eq!(fma.operand(3).and_then(|operand| operand.register()), Some(chosen));
//! ```

pub mod kind;
pub(crate) mod packed;
mod value;

use core::{fmt, marker::PhantomData};

use kind::{Any, Constant, Scalar, Vector};
pub use value::{Float, Half, NamedRegister, Register, RegisterFile, RegisterList, Value};

pub(crate) use value::RegisterFile as File;
#[cfg(feature = "backend")]
pub(crate) use value::VIRTUAL_IDS;

pub use packed::Packed;

use crate::isa::{SyntaxId, WaveSize, symbol};

/// A value and its source modifiers. `Kind` lets builders refuse some mistakes at compile time.
#[derive(PartialEq, Eq, Hash)]
pub struct Operand<Kind = Any> {
    value: Value,
    pub(crate) neg: bool,
    pub(crate) abs: bool,
    pub(crate) sext: bool,
    kind: PhantomData<Kind>,
}

impl<Kind> Clone for Operand<Kind> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Kind> Copy for Operand<Kind> {}

impl Operand {
    /// An operand whose kind is checked when it is encoded.
    #[inline(always)]
    pub const fn new(value: Value) -> Self {
        of(value)
    }
}

impl<Kind> Operand<Kind> {
    /// The operand's value, without its source modifiers.
    #[inline(always)]
    pub const fn value(self) -> Value {
        self.value
    }

    /// The operand as a numbered register or tuple, or `None` if it is anything else.
    #[inline]
    pub const fn register(self) -> Option<Register> {
        if let Value::Register(register) = self.value { Some(register) } else { None }
    }

    /// Replaces the value, and keeps the source modifiers.
    #[inline(always)]
    #[must_use]
    pub const fn with_value(self, value: Value) -> Operand {
        Operand { value, neg: self.neg, abs: self.abs, sext: self.sext, kind: PhantomData }
    }

    /// Erases the operand's kind, so that every builder accepts it.
    #[inline(always)]
    #[must_use]
    pub const fn any(self) -> Operand {
        self.with_value(self.value)
    }

    /// Negates a float source. Negating twice undoes it.
    #[inline(always)]
    #[must_use]
    #[allow(clippy::should_implement_trait, reason = "`Neg` is there too, but cannot be `const`")]
    pub const fn neg(self) -> Self {
        Self { neg: !self.neg, ..self }
    }

    /// Takes a float source's absolute value, which discards an earlier [`neg`](Self::neg).
    #[inline(always)]
    #[must_use]
    pub const fn abs(self) -> Self {
        Self { neg: false, abs: true, ..self }
    }

    /// Sign-extends the part of an integer source that SDWA selects.
    #[inline(always)]
    #[must_use]
    pub const fn sext(self) -> Self {
        Self { sext: true, ..self }
    }

    /// Whether it is negated.
    pub const fn is_neg(self) -> bool {
        self.neg
    }

    /// Whether its absolute value is taken.
    pub const fn is_abs(self) -> bool {
        self.abs
    }

    /// Whether it is sign-extended.
    pub const fn is_sext(self) -> bool {
        self.sext
    }
}

impl Operand<Vector> {
    /// The low half of the VGPR, for a true16 operand. A whole VGPR passed to such an operand also means its low half.
    #[inline(always)]
    #[must_use]
    pub const fn l(self) -> Self {
        half(self, Half::Low)
    }

    /// The high half of the VGPR, for a true16 operand.
    #[inline(always)]
    #[must_use]
    pub const fn h(self) -> Self {
        half(self, Half::High)
    }
}

// These are free functions because a private method of `Operand` could clash with a method that the spec adds.
#[inline(always)]
const fn of<Kind>(value: Value) -> Operand<Kind> {
    Operand { value, neg: false, abs: false, sext: false, kind: PhantomData }
}

#[inline(always)]
const fn half(whole: Operand<Vector>, half: Half) -> Operand<Vector> {
    match whole.value {
        Value::Register(register) => Operand { value: Value::Register(register.with_half(Some(half))), ..whole },
        _ => of(Value::Invalid),
    }
}

/// Helpers for the generated constructors of packed immediates. Inlining lets each link only its own syntax.
#[allow(dead_code, reason = "a spec need not have a packed immediate")]
mod parts {
    use super::{Operand, Packed, SyntaxId, Value, of};

    #[inline(always)]
    pub const fn all_default<Kind>(id: SyntaxId) -> Operand<Kind> {
        of(Value::Packed(Packed::portable(id, id.get())))
    }

    #[inline(always)]
    pub const fn with_part<Kind>(operand: Operand<Kind>, id: SyntaxId, index: usize, value: u32) -> Operand<Kind> {
        match operand.value {
            Value::Packed(packed) => of(Value::Packed(packed.with_part(&id.get().parts[index], value))),
            _ => of(Value::Invalid),
        }
    }
}

impl WaveSize {
    /// `vcc` as a lane mask of this wave size: `vcc_lo` in wave32, and `vcc` in wave64.
    pub const fn vcc(self) -> Operand<Scalar> {
        if matches!(self, Self::Wave64) { VCC } else { VCC_LO }
    }

    /// `exec` as a lane mask of this wave size: `exec_lo` in wave32, and `exec` in wave64.
    pub const fn exec(self) -> Operand<Scalar> {
        if matches!(self, Self::Wave64) { EXEC } else { EXEC_LO }
    }
}

impl<Kind> core::ops::Neg for Operand<Kind> {
    type Output = Self;

    fn neg(self) -> Self {
        Operand::neg(self)
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::new(value)
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::new(Value::Register(register))
    }
}

impl From<NamedRegister> for Operand {
    fn from(register: NamedRegister) -> Self {
        Self::new(Value::Named(register))
    }
}

impl<Kind> fmt::Debug for Operand<Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)?;
        let modifiers = [(self.abs, ".abs()"), (self.neg, ".neg()"), (self.sext, ".sext()")];
        modifiers.into_iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, text)| f.write_str(text))
    }
}

macro_rules! registers {
    ($($one:ident $range:ident: $file:ident $kind:ident;)*) => {$(
        #[doc = concat!("The register `", stringify!($one), "N`.")]
        #[inline(always)]
        pub const fn $one(number: u32) -> Operand<$kind> {
            of(Value::Register(Register::new(RegisterFile::$file, number, 1)))
        }

        #[doc = concat!("The tuple `", stringify!($one), "[first:last]`, which includes both.")]
        #[inline(always)]
        pub const fn $range(first: u32, last: u32) -> Operand<$kind> {
            of(Value::Register(Register::new(RegisterFile::$file, first, last.wrapping_sub(first).wrapping_add(1))))
        }
    )*};
}

registers! {
    v v_range: Vgpr Vector;
    a a_range: Agpr Vector;
    s s_range: Sgpr Scalar;
    ttmp ttmp_range: Ttmp Scalar;
}

/// A non-sequential image address: `[v4, v9, v[2:3]]`.
pub const fn v_list(entries: &[Operand<Vector>]) -> Operand<Vector> {
    let mut registers = [Register::new(RegisterFile::Vgpr, 0, 0); RegisterList::MAX_LEN];
    each!(index, entry in entries => {
        match entry.value {
            Value::Register(register) if index < registers.len() && !(entry.neg | entry.abs | entry.sext) => {
                registers[index] = register;
            }
            _ => return of(Value::Invalid),
        }
    });
    of(match RegisterList::new(registers.split_at(entries.len()).0) {
        Some(list) => Value::List(list),
        None => Value::Invalid,
    })
}

/// A named register. This module also has shorter constants for them, such as [`VCC`].
#[inline(always)]
pub const fn named(register: NamedRegister) -> Operand<Scalar> {
    of(Value::Named(register))
}

/// An operand that is not used, such as an absent address or the result of an atomic that returns nothing.
pub const OFF: Operand = Operand::new(Value::Off);

/// An integer. On a float operand it is the bit pattern, so `int(1)` is a denormal there.
///
/// It becomes an inline constant if one has its value, and otherwise a literal. A 64-bit operand
/// takes it only if the literal extends back to the same value.
#[inline(always)]
pub const fn int(value: i64) -> Operand<Constant> {
    of(Value::Int(value))
}

/// A float, rounded to its operand's type. It becomes an inline constant if one has its value.
///
/// A 32-bit integer operand gets the bit pattern of the `f32`, and a packed operand gets the float in its low half.
#[inline(always)]
pub const fn float(value: f64) -> Operand<Constant> {
    of(Value::Float(Float::new(value)))
}

/// A bit pattern as wide as its operand. It becomes an inline constant if one has those bits.
#[inline(always)]
pub const fn bits(pattern: u64) -> Operand<Constant> {
    of(Value::Bits(pattern))
}

/// A 32-bit literal that never becomes an inline constant. Use it for a value that will be patched later.
#[inline(always)]
pub const fn literal(word: u32) -> Operand<Constant> {
    of(Value::Literal(word))
}

/// A 64-bit literal that is never shortened, for a chip that has 64-bit literals.
#[inline(always)]
pub const fn literal64(words: u64) -> Operand<Constant> {
    of(Value::Literal64(words))
}

macro_rules! constant_kind {
    ($kind:ident) => {
        impl kind::Sealed for $kind {}
        impl kind::IsConstant for $kind {}
    };
}

generated!("operands.rs");
