//! The result of assembling a source.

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
    /// Returns the contents of the output file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the contents of the output file, without copying them.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Returns the format of the output.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Returns the target that the source was assembled for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether the source has no kernel and no data section, so that [`Format::Raw`] omits nothing loadable.
    pub fn has_only_code(&self) -> bool {
        self.has_only_code
    }

    /// Returns the warnings and the output of `.print` directives.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Returns the non-empty sections if [`Options::with_statements`](super::Options::with_statements) was set, and
    /// otherwise an empty slice.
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
    /// Returns the section's name, such as `.text`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the section's contents, before relocations are applied.
    /// Until then, a relocated field is 0, and a relocated branch targets itself.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether the section is executable.
    pub fn is_code(&self) -> bool {
        self.is_code
    }

    /// Returns the statements that emitted the section's bytes, in order.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Returns the statement that emitted the byte at `offset`.
    pub fn statement_at(&self, offset: usize) -> Option<&Statement> {
        let index = self.statements.partition_point(|statement| statement.bytes.end <= offset);
        self.statements.get(index).filter(|statement| statement.bytes.contains(&offset))
    }

    /// Returns the kernels and other functions, in order.
    /// A code section that declares none is treated as one kernel, named after the section.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// Returns the code to check for hazards and missing waits, as one sequence for each wave size in use.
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

/// A statement that emitted bytes.
#[derive(Clone, Debug)]
pub struct Statement {
    pub(super) bytes: Range<usize>,
    pub(super) text: String,
    pub(super) location: Location,
}

impl Statement {
    /// Returns the statement's byte range in its section.
    pub fn range(&self) -> Range<usize> {
        self.bytes.clone()
    }

    /// Returns the statement's text without labels and comments, and with any macro arguments substituted.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns where the statement is written.
    /// An inserted instruction has the location of the statement it was added for.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

/// A function in the source: a symbol of type `@function`, or one that an `.amdhsa_kernel` block names.
#[derive(Clone, Debug)]
pub struct Function {
    pub(super) name: String,
    pub(super) bytes: Range<usize>,
    pub(super) is_kernel: bool,
    pub(super) target: Target,
}

impl Function {
    /// Returns the name of the function's symbol.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the function's byte range in its section, which extends to the next function or the section's end.
    pub fn range(&self) -> Range<usize> {
        self.bytes.clone()
    }

    /// Whether the function is a kernel, which the hardware launches.
    pub fn is_kernel(&self) -> bool {
        self.is_kernel
    }

    /// Returns the target with the function's wave size.
    /// That comes from its descriptor, or else from the source's kernels if they all agree.
    pub fn target(&self) -> Target {
        self.target
    }
}
