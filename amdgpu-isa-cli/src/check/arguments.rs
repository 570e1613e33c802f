//! The grammar and help text of `check`.

use std::path::PathBuf;

use amdgpu_isa::sequence::{Kind, Options};
use clap::{Args, ValueEnum};

use crate::arguments::Selection;
use crate::asm::arguments::Input;

/// Find missing waits and hazards in a code object, a library, raw bytes or assembly source
#[derive(Args)]
#[command(after_help = "\
Examples:
  amdgpu-isa check kernel.hsaco
  amdgpu-isa check kernel.s --target gfx942
  amdgpu-isa check librocsparse.so --target gfx90a --json
  amdgpu-isa check code.bin --raw --target gfx1100 --only waits

Exit status: 0 if the code is clean or has only warnings, 3 if it has faults or cannot be followed,
1 for bad input, 2 for bad usage. The rules rest on LLVM and AMD's manuals, and have not been tried on a GPU.")]
pub struct Check {
    /// Files to read, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub selection: Selection,

    /// Apply only the rules of this kind that LLVM 22 also has
    #[arg(long, value_name = "KIND")]
    only: Option<Only>,

    /// Assume this about the code, so that fewer waits are required. Repeatable
    #[arg(long, value_name = "FACT", value_delimiter = ',')]
    assume: Vec<Assumption>,

    /// Show every warning, and not only the first few of each rule
    #[arg(long)]
    pub all_warnings: bool,

    /// Print every finding as JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub input: Input,
}

#[derive(Clone, Copy, ValueEnum)]
enum Only {
    /// Instructions that are too close, and need s_nop, v_nop or s_wait_alu
    Hazards,
    /// Memory accesses that have not been waited for
    Waits,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Assumption {
    /// No flat access goes to LDS
    FlatIsGlobal,
    /// Nothing touches the bytes that a load into LDS is still writing
    LdsIsDisjoint,
}

impl Assumption {
    pub fn add_to(options: Options, assumption: &Self) -> Options {
        match assumption {
            Self::FlatIsGlobal => options.assume_flat_is_global(),
            Self::LdsIsDisjoint => options.assume_lds_is_disjoint(),
        }
    }
}

impl Check {
    pub fn options(&self) -> Options {
        let options = self.assume.iter().fold(Options::new(), Assumption::add_to);
        match self.only {
            Some(Only::Hazards) => options.only(Kind::Hazards),
            Some(Only::Waits) => options.only(Kind::Waits),
            None => options,
        }
    }
}
