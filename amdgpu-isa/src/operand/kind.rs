//! Kinds of operand, and the bounds that builders put on them.
//!
//! The bounds catch mistakes at compile time, such as a scalar where only a vector register can go. The finer
//! rules depend on the target, and encoding checks those. [`Any`] satisfies every bound.

mod sealed {
    #[allow(unnameable_types, reason = "that is what seals it")]
    pub trait Sealed {}
}

pub(super) use sealed::Sealed;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident: $($bound:ident)*;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {}
        impl Sealed for $kind {}
        $(impl $bound for $kind {})*
    )*};
}

kinds! {
    /// Vector or accumulation registers.
    Vector: IsVector IsSource;
    /// Scalar registers, numbered or named.
    Scalar: IsScalar IsScalarSource IsSource;
    /// A number.
    Constant: IsConstant IsScalarSource IsSource;
    /// A kind that is known only at run time.
    Any: IsVector IsScalar IsConstant IsScalarSource IsSource;
}

macro_rules! bounds {
    ($($bound:ident: $what:literal, $message:literal;)*) => {$(
        #[doc = concat!("The operand can be ", $what, ".")]
        #[diagnostic::on_unimplemented(
            message = $message,
            label = "this is an operand of kind `{Self}`",
            note = "`.any()` leaves the check until the instruction is encoded"
        )]
        pub trait $bound: Sealed {}
    )*};
}

bounds! {
    IsVector: "a vector register", "this operand must be a vector register, such as `v(0)`";
    IsScalar: "a scalar register", "this operand must be a scalar register, such as `s(0)` or `VCC`";
    IsConstant: "a constant", "this operand must be a constant, such as `int(0)`";
    IsScalarSource: "a scalar register or a constant", "this operand must be a scalar register or a constant";
    IsSource: "a register or a constant", "this operand must be a register or a constant";
}
