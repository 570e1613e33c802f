//! The executable bytes of a code object, divided at its symbols.

mod elf;
mod layout;

use std::ops::Range;

use amdgpu_isa::{Chip, Target};
use anyhow::{Result, ensure};

pub use self::elf::Elf;

/// Code is read in words of this many bytes.
pub const WORD: usize = 4;

/// What a code object was compiled for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TargetId {
    /// The processor.
    pub chip: Chip,
    /// The `sramecc` setting that the code needs, if it needs one.
    pub sramecc: Option<bool>,
    /// The `xnack` setting that the code needs, if it needs one.
    pub xnack: Option<bool>,
}

impl TargetId {
    /// Whether such code runs on `target`. A setting that either leaves open matches any.
    pub fn runs_on(self, target: Target) -> bool {
        let agree = |ours: Option<bool>, theirs| ours.zip(theirs).is_none_or(|(a, b)| a == b);
        self.chip == target.chip() && agree(self.sramecc, target.sramecc()) && agree(self.xnack, target.xnack())
    }
}

impl From<Target> for TargetId {
    fn from(target: Target) -> Self {
        Self { chip: target.chip(), sramecc: target.sramecc(), xnack: target.xnack() }
    }
}

impl std::fmt::Display for TargetId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.chip.name())?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = setting {
                write!(formatter, ":{name}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

/// An executable section.
pub struct Section<'a> {
    /// Its name, or nothing for raw code.
    pub name: Option<&'a [u8]>,
    /// The address of its first byte.
    pub address: u64,
    /// Its contents.
    pub bytes: &'a [u8],
    /// Its parts, in order and without overlap.
    pub parts: Vec<Part<'a>>,
}

/// A function, or what lies between two of them.
pub struct Part<'a> {
    /// Which of those it is.
    pub role: Role,
    /// The target to decode it for, in the right wave size.
    pub target: Target,
    /// Its bytes, cut at each symbol. The first span has the function's names.
    pub spans: Vec<Span<'a>>,
}

/// What a [`Part`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A function with a kernel descriptor. Raw code counts as one.
    Kernel,
    /// Any other function.
    Function,
    /// Bytes that no function claims: mostly padding.
    Gap,
}

/// Bytes with no symbol inside. No instruction crosses its end.
pub struct Span<'a> {
    /// The symbols at its start.
    pub names: Vec<&'a [u8]>,
    /// Its offsets in the section.
    pub range: Range<usize>,
    /// Whether the symbols say that it holds data.
    pub is_data: bool,
}

impl<'a> Section<'a> {
    /// Takes bytes without a container as one kernel.
    pub fn raw(bytes: &'a [u8], target: Target) -> Result<Self> {
        ensure!(
            bytes.len().is_multiple_of(WORD),
            "raw code is a whole number of {WORD}-byte words, but the length is {}",
            bytes.len()
        );
        let span = Span { names: Vec::new(), range: 0..bytes.len(), is_data: false };
        Ok(Self { name: None, address: 0, bytes, parts: vec![Part { role: Role::Kernel, target, spans: vec![span] }] })
    }
}
