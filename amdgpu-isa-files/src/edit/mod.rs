//! Edits the instructions of a code object, and writes it back or prints it as assembly source.
//!
//! A [`Program`] replaces every address and distance with a symbol or a label, so that code can move.
//! To write the code object, it prints itself as source and assembles that.

mod addresses;
mod function;
mod lift;
mod model;
mod print;
mod registers;

use std::fmt;

use amdgpu_isa::Target;
use anyhow::Context;

pub use self::function::Function;
use self::model::Image;
use crate::source::{self, Format, Options};
use crate::{CodeObject, Error};

/// A code object whose instructions can be inserted, replaced and removed.
///
/// Branches, calls, addresses of data, symbols, kernel descriptors and register counts are updated to match the edits.
/// The caller is responsible for hazards and waits.
#[derive(Clone)]
pub struct Program<'a> {
    image: Image<'a>,
    /// Sorted by section and offset.
    functions: Vec<Function<'a>>,
}

impl<'a> Program<'a> {
    /// Decodes a code object, and resolves the branches, addresses and relocations in it.
    ///
    /// # Errors
    /// Fails if the code object is corrupt, or is for PAL, Mesa or an HSA version before 4. Also fails if it has
    /// something that could not be updated after an edit, such as an instruction that does not decode, or a use of the
    /// program counter other than adding a constant.
    pub fn new(object: &CodeObject<'a>) -> Result<Self, Error> {
        lift::lift(object).map_err(Error::new)
    }

    /// Returns the functions in the order of their code. Code that no function symbol covers also counts as a function.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = &Function<'a>> {
        self.functions.iter()
    }

    /// Returns the functions in the order of their code, for editing.
    pub fn functions_mut(&mut self) -> impl ExactSizeIterator<Item = &mut Function<'a>> {
        self.functions.iter_mut()
    }

    /// Returns the first function with this name, for editing.
    pub fn function_mut(&mut self, name: &str) -> Option<&mut Function<'a>> {
        self.functions_mut().find(|function| function.name() == name.as_bytes())
    }

    /// Prints the edited program as a source file that both this crate and `llvm-mc` can assemble.
    ///
    /// # Errors
    /// Fails if a kernel would need more registers than it can have. Also fails if a kernel preloads arguments, and the
    /// code that loads them on older firmware no longer fits its fixed space.
    pub fn to_source(&self) -> Result<String, Error> {
        print::print(self).map_err(Error::new)
    }

    /// Returns the edited code object, which is linked if the original was and otherwise relocatable.
    /// Debug information is left out.
    ///
    /// # Errors
    /// Fails in the same cases as [`to_source`](Self::to_source), and if a branch's destination is now out of range.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.assemble().map_err(Error::new)
    }

    fn assemble(&self) -> anyhow::Result<Vec<u8>> {
        let format = if self.image.tables.is_linked { Format::CodeObject } else { Format::Object };
        let options = Options::new(format).target(self.source_target());
        let assembly = source::assemble("<edited source>", &print::print(self)?, &options);
        Ok(assembly.context("cannot write the edited code")?.into_bytes())
    }

    /// Returns the target for the printed source.
    /// Its wave size is the one that all functions share, or else the chip's default.
    fn source_target(&self) -> Target {
        let usual = Target::new(self.image.target.chip()).wave_size();
        let mut sizes = self.functions().map(|function| function.target().wave_size());
        let shared = sizes.next().filter(|&first| sizes.all(|size| size == first));
        self.image.target.with_wave_size(shared.unwrap_or(usual)).unwrap_or(self.image.target)
    }
}

impl fmt::Debug for Program<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.functions()).finish()
    }
}
