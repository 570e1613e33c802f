//! Writes HSA code objects: the shared objects that ROCm loads. No linker is needed.
//!
//! Describe a [`Kernel`], ask it where its inputs are, assemble its code, and add the two to a
//! [`CodeObject`]. Register counts, the wave size, alignment and padding all come from the code and
//! its target, so they cannot disagree with it. No file written here has run on a GPU.
//!
//! ```
//! use amdgpu_isa::code_object::{Argument, CodeObject, Kernel};
//! use amdgpu_isa::{Assembler, Counter, Target, operand::*, ops::*};
//!
//! let target = Target::GFX1100;
//! let kernel = Kernel::builder(target, "answer").argument(Argument::buffer("out")).build()?;
//!
//! let mut asm = Assembler::new(target);
//! asm.emit(s_load_b64(s_range(2, 3), kernel.kernarg_pointer().operand(), int(0)))?;
//! asm.emit(v_lshlrev_b32(v(1), int(2), kernel.workitem_id_x().operand()))?;
//! asm.emit(v_mov_b32(v(2), int(42)))?;
//! asm.wait(Counter::Km);
//! asm.emit(global_store_b32(v(1), v(2), s_range(2, 3)))?;
//! asm.emit(s_endpgm())?;
//!
//! let mut object = CodeObject::new(target);
//! let resources = object.add(&kernel, &asm.finish()?)?;
//! assert_eq!(resources.vgprs(), 3);
//! assert!(object.to_bytes().starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
mod builder;
mod descriptor;
mod elf;
mod error;
mod input;
mod kernel;
mod metadata;
mod occupancy;
mod preload;
mod resources;
mod usage;

use alloc::{collections::BTreeSet, string::String, vec::Vec};
use core::ops::Range;

pub use argument::Argument;
pub use builder::KernelBuilder;
pub use error::{CodeObjectError, ErrorKind, Quantity, UndeclaredCause};
pub use generated::{HiddenArgument, Input};
pub use input::InputRegister;
pub use kernel::Kernel;
pub use resources::Resources;

use crate::{abi, assembler::Code, isa::Chip, target::Target};

mod generated {
    use super::{
        argument::HiddenInfo,
        input::{Bits, Home, InputInfo},
    };
    use crate::{
        abi::DescriptorField,
        operand::{Register, RegisterFile},
    };

    generated!("launch.rs");
}

const WORD: usize = 4;

/// The version of the code object format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Version {
    /// Version 5, which more runtimes can load than version 6.
    V5,
    /// Version 6, which adds generic targets such as `gfx11-generic`.
    V6,
}

impl Version {
    /// The version as a number: 5 or 6.
    pub const fn number(self) -> u32 {
        match self {
            Self::V5 => 5,
            Self::V6 => 6,
        }
    }
}

/// A file of kernels for one target ID. Each kernel has its own wave size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodeObject {
    target: Target,
    version: Version,
    /// All the code, without the tail padding.
    text: Vec<u32>,
    text_alignment: usize,
    entries: Vec<Entry>,
    symbols: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Entry {
    kernel: Kernel,
    resources: Resources,
    /// The kernel's byte range in `text`. It excludes trailing constant data, so that tools do not disassemble that.
    code: Range<usize>,
    /// The byte ranges in `text` of the kernel's constant data. Each gets a local symbol that marks it as data.
    constants: Vec<Range<usize>>,
}

impl CodeObject {
    /// A file with no kernels yet, in version 5 unless the target needs version 6.
    pub const fn new(target: Target) -> Self {
        Self {
            target,
            version: if abi::generic_version(target) == 0 { Version::V5 } else { Version::V6 },
            text: Vec::new(),
            text_alignment: abi::entry_alignment(target) as usize,
            entries: Vec::new(),
            symbols: BTreeSet::new(),
        }
    }

    /// The same file in another version of the format.
    ///
    /// # Errors
    /// If that version is too old for the target.
    pub fn with_version(self, version: Version) -> Result<Self, CodeObjectError> {
        let least = Self::new(self.target).version;
        if version < least {
            return Err(CodeObjectError::of_file(ErrorKind::NeedsVersion { chip: self.target.chip(), version: least }));
        }
        Ok(Self { version, ..self })
    }

    /// The target that the file is for.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The version of the format that it is written in.
    pub const fn version(&self) -> Version {
        self.version
    }

    /// Adds a kernel whose entry point is the start of `code`, and returns the resources that it needs.
    ///
    /// On CDNA, a kernel that [preloads arguments](KernelBuilder::preload_arguments) also gets a 256-byte header before
    /// its code. The header loads the arguments on older firmware, which cannot preload them.
    ///
    /// # Errors
    /// If the kernel, the code and the file have different targets, if the name is taken, or if execution can leave the
    /// code. Also if a register count is unknown, exceeds the declared count, or exceeds the target's limit. Nothing is
    /// added on error.
    pub fn add(&mut self, kernel: &Kernel, code: &Code) -> Result<Resources, CodeObjectError> {
        let resources = self.check(kernel, code).map_err(|kind| CodeObjectError::of_kernel(kernel.name(), kind))?;
        let alignment = code.alignment().max(abi::entry_alignment(self.target) as usize);
        let header = preload::header(kernel).expect("a target that preloads has scalar loads and branches");
        let body = (WORD * (self.text.len() + header.len())).next_multiple_of(alignment);
        let start = body - WORD * header.len();
        self.text.resize(start / WORD, self.target.padding_word());
        self.text.extend(header);
        self.text.extend_from_slice(code.as_words());
        self.text_alignment = self.text_alignment.max(alignment);
        self.symbols.extend(kernel.symbols());
        self.entries.push(Entry {
            kernel: kernel.clone(),
            resources,
            code: start..body + code.size_before_constants(),
            constants: code.constants().map(|run| body + run.start..body + run.end).collect(),
        });
        Ok(resources)
    }

    fn check(&self, kernel: &Kernel, code: &Code) -> Result<Resources, ErrorKind> {
        if target_id(kernel.target()) != target_id(self.target) {
            return Err(ErrorKind::FileTarget { kernel: kernel.target(), file: self.target });
        }
        if kernel.target() != code.target() {
            return Err(ErrorKind::CodeTarget { kernel: kernel.target(), code: code.target() });
        }
        if let Some(symbol) = kernel.symbols().into_iter().find(|symbol| self.symbols.contains(symbol)) {
            return Err(ErrorKind::SymbolTaken { symbol });
        }
        Resources::of(kernel, code)
    }

    /// The whole file. The same kernels in the same order always give the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        elf::write(self)
    }

    fn padded_text(&self) -> Vec<u8> {
        let mut text: Vec<u8> = self.text.iter().flat_map(|word| word.to_le_bytes()).collect();
        if let filler @ Some(_) = abi::tail(self.target) {
            let (alignment, more) = (abi::tail_alignment(self.target), abi::tail_bytes(self.target));
            let padding = text.len().next_multiple_of(alignment as usize) + more as usize - text.len();
            text.extend(self.target.filler(filler).to_le_bytes().iter().cycle().take(padding));
        }
        text
    }
}

fn target_id(target: Target) -> (Chip, Option<bool>, Option<bool>) {
    (target.chip(), target.sramecc(), target.xnack())
}
