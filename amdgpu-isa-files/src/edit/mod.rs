//! Changes the instructions of a code object, and writes it back or prints it as source.
//!
//! A [`Program`] names every place that something points to, so that code can move. Writing it prints
//! source, and assembles that.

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
/// Branches, calls, addresses of data, symbols, kernel descriptors and register counts stay true.
/// Hazards and waits are the caller's.
#[derive(Clone)]
pub struct Program<'a> {
    image: Image<'a>,
    /// In the order of their code.
    functions: Vec<Function<'a>>,
}

impl<'a> Program<'a> {
    /// Decodes a code object, and follows everything that points into it.
    ///
    /// # Errors
    /// If it is damaged, if it is not for HSA in version 4 or later, or if it has something that could
    /// not be kept true, such as an instruction that does not decode or a computed use of the program counter.
    pub fn new(object: &CodeObject<'a>) -> Result<Self, Error> {
        lift::lift(object).map_err(Error::new)
    }

    /// Its functions, in order. Code that no function's symbol covers counts as one too.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = &Function<'a>> {
        self.functions.iter()
    }

    /// The same, for editing.
    pub fn functions_mut(&mut self) -> impl ExactSizeIterator<Item = &mut Function<'a>> {
        self.functions.iter_mut()
    }

    /// The first function of this name.
    pub fn function_mut(&mut self, name: &str) -> Option<&mut Function<'a>> {
        self.functions_mut().find(|function| function.name() == name.as_bytes())
    }

    /// Prints it, with its edits, as a source file that this crate and `llvm-mc` assemble.
    ///
    /// # Errors
    /// If a kernel would need more registers than it can have.
    pub fn to_source(&self) -> Result<String, Error> {
        print::print(self).map_err(Error::new)
    }

    /// Writes it with its edits: linked if it was linked, and otherwise relocatable. Debug information is left out.
    ///
    /// # Errors
    /// As for [`to_source`](Self::to_source), and if a branch no longer reaches.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.assemble().map_err(Error::new)
    }

    fn assemble(&self) -> anyhow::Result<Vec<u8>> {
        let format = if self.image.tables.is_linked { Format::CodeObject } else { Format::Object };
        let options = Options::new(format).target(self.source_target());
        let assembly = source::assemble("<edited source>", &print::print(self)?, &options);
        Ok(assembly.context("cannot write the edited code")?.into_bytes())
    }

    /// The target in the wave size that the source is in: that of all the functions, or else the usual one.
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
