//! What to look for, and what the caller knows that the code does not show.

/// One of the two kinds of fault that LLVM has a pass for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Instructions that are too close, and need `s_nop`, `v_nop` or `s_wait_alu`.
    Hazards,
    /// Memory work that has not been waited for.
    Waits,
}

/// How code is checked or mended. By default every rule applies, and nothing is assumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Options {
    pub(super) only: Option<Kind>,
    pub(super) flat_is_global: bool,
    pub(super) lds_is_disjoint: bool,
    pub(super) is_function: bool,
    pub(super) adds_delay_hints: bool,
}

impl Options {
    /// The defaults.
    pub const fn new() -> Self {
        Self { only: None, flat_is_global: false, lds_is_disjoint: false, is_function: false, adds_delay_hints: false }
    }

    /// Keeps only the rules that LLVM 22's pass for that kind has. So it leaves out the faults that LLVM does not mend.
    pub const fn only(self, kind: Kind) -> Self {
        Self { only: Some(kind), ..self }
    }

    /// Promises that no flat access goes to LDS. Each then counts as a global one, in order with the others.
    pub const fn assume_flat_is_global(self) -> Self {
        Self { flat_is_global: true, ..self }
    }

    /// Promises that no wave touches the bytes of LDS that a load into LDS is still writing. The waits for such
    /// loads are then the caller's to write.
    pub const fn assume_lds_is_disjoint(self) -> Self {
        Self { lds_is_disjoint: true, ..self }
    }

    /// Takes code that names no entry for a callable function, and not for a kernel.
    pub const fn as_function(self) -> Self {
        Self { is_function: true, ..self }
    }

    /// Makes mending also add `s_delay_alu` hints, from GFX11, to each block that has none. They affect only speed.
    pub const fn with_delay_hints(self) -> Self {
        Self { adds_delay_hints: true, ..self }
    }
}
