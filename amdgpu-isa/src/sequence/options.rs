//! Options that select the rules to apply, and state assumptions that the code itself cannot show.

/// One of the two kinds of fault that LLVM has a pass for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Instructions that are too close, and need `s_nop`, `v_nop` or `s_wait_alu`.
    Hazards,
    /// Memory operations that have not been waited for.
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
    /// Returns the default options.
    pub const fn new() -> Self {
        Self { only: None, flat_is_global: false, lds_is_disjoint: false, is_function: false, adds_delay_hints: false }
    }

    /// Applies only the rules that LLVM 22's pass for `kind` also has. This omits the faults that LLVM does not mend.
    pub const fn only(self, kind: Kind) -> Self {
        Self { only: Some(kind), ..self }
    }

    /// Assumes that no flat access goes to LDS. Flat accesses then count as global ones, and finish in order with them.
    pub const fn assume_flat_is_global(self) -> Self {
        Self { flat_is_global: true, ..self }
    }

    /// Assumes that no wave accesses LDS bytes that a load into LDS is still writing. The caller is then responsible
    /// for the waits for such loads.
    pub const fn assume_lds_is_disjoint(self) -> Self {
        Self { lds_is_disjoint: true, ..self }
    }

    /// Treats code that declares no entry point as a callable function instead of a kernel.
    pub const fn as_function(self) -> Self {
        Self { is_function: true, ..self }
    }

    /// From GFX11, makes mending add `s_delay_alu` hints to each basic block that has none. Hints affect only speed.
    pub const fn with_delay_hints(self) -> Self {
        Self { adds_delay_hints: true, ..self }
    }
}
