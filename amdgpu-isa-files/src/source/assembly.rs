//! What a source was assembled into.

use std::ops::Range;

use amdgpu_isa::Target;
use amdgpu_isa::sequence::Sequence;

use super::diagnostic::{Diagnostic, Location};
use super::options::Format;

/// The output of a source that had no errors.
#[derive(Clone, Debug)]
pub struct Assembly {
    pub(super) bytes: Vec<u8>,
    pub(super) format: Format,
    pub(super) target: Target,
    pub(super) has_only_code: bool,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) sections: Vec<Section>,
}

impl Assembly {
    /// The whole output.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The whole output, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// What kind of output it is.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What it is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether [`Format::Raw`] leaves out nothing that a loader would load: there is no kernel, and no data section.
    pub fn has_only_code(&self) -> bool {
        self.has_only_code
    }

    /// Its warnings and printed lines.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The sections that hold bytes, if [`Options::with_statements`](super::Options::with_statements) asked for them.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }
}

/// A section as the source has it, before any linking.
#[derive(Clone, Debug)]
pub struct Section {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
    pub(super) is_code: bool,
    pub(super) statements: Vec<Statement>,
    pub(super) functions: Vec<Function>,
    pub(super) data: Vec<Range<usize>>,
    pub(super) padding: Vec<Range<usize>>,
}

impl Section {
    /// Its name, as in `.text`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its contents. Branches within it are aimed, and what is left to a linker is 0.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether it is executable.
    pub fn is_code(&self) -> bool {
        self.is_code
    }

    /// The statements that made its bytes, in order.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// The statement that made the byte at `offset`.
    pub fn statement_at(&self, offset: usize) -> Option<&Statement> {
        let index = self.statements.partition_point(|statement| statement.bytes.end <= offset);
        self.statements.get(index).filter(|statement| statement.bytes.contains(&offset))
    }

    /// Its kernels and other functions, in order. Code that declares none is one kernel, with the section's name.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// Its code, to check for hazards and missing waits: a sequence for each wave size that its functions have.
    ///
    /// Whole words of `.long` and the like count as instructions, unless a symbol of type `@object` covers them.
    pub fn sequences(&self) -> Vec<Sequence<'_>> {
        let mut targets: Vec<_> = self.functions.iter().map(Function::target).collect();
        targets.sort_by_key(|target| target.wave_size());
        targets.dedup();
        targets.into_iter().map(|target| self.sequence(target)).collect()
    }

    fn sequence(&self, target: Target) -> Sequence<'_> {
        let mut sequence = Sequence::new(target, &self.bytes);
        self.data.iter().for_each(|range| sequence.add_data(range.clone()));
        self.padding.iter().for_each(|range| sequence.add_padding(range.clone()));
        for function in &self.functions {
            if function.target != target {
                sequence.add_data(function.range());
            } else if function.is_kernel {
                sequence.add_kernel(function.bytes.start);
            } else {
                sequence.add_function(function.bytes.start);
            }
        }
        sequence
    }
}

/// A statement that made some bytes.
#[derive(Clone, Debug)]
pub struct Statement {
    pub(super) bytes: Range<usize>,
    pub(super) text: String,
    pub(super) location: Location,
}

impl Statement {
    /// Its bytes in its section.
    pub fn range(&self) -> Range<usize> {
        self.bytes.clone()
    }

    /// Its text without labels and comments, and with any macro's arguments filled in.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where it is written. An instruction that the assembler added has the place of the one that it serves.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

/// A symbol of type `@function`, or one that an `.amdhsa_kernel` names.
#[derive(Clone, Debug)]
pub struct Function {
    pub(super) name: String,
    pub(super) bytes: Range<usize>,
    pub(super) is_kernel: bool,
    pub(super) target: Target,
}

impl Function {
    /// The name of its symbol.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its bytes in its section, up to the next function.
    pub fn range(&self) -> Range<usize> {
        self.bytes.clone()
    }

    /// Whether the hardware launches it.
    pub fn is_kernel(&self) -> bool {
        self.is_kernel
    }

    /// The target in its wave size: that of its descriptor, or else the one that all kernels have.
    pub fn target(&self) -> Target {
        self.target
    }
}
