//! The command line's grammar and help text.

use std::num::NonZero;
use std::path::PathBuf;

use amdgpu_isa::{Feature, Target, WaveSize};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser};

use crate::asm::arguments::Asm;
use crate::check::arguments::Check;

/// Disassemble, assemble and survey AMD GPU code
#[derive(Parser)]
#[command(
    name = "amdgpu-isa",
    version,
    propagate_version = true,
    after_help = "\
Examples:
  amdgpu-isa disasm kernel.hsaco
  amdgpu-isa asm kernel.s --target gfx1100 -o kernel.bin
  amdgpu-isa census librocrand.so

Exit status: 0 on success, 1 for bad input, 2 for bad usage, 3 if check finds faults."
)]
pub enum Command {
    /// Disassemble a code object, an offload bundle, a HIP library or raw bytes
    #[command(after_help = "\
Examples:
  amdgpu-isa disasm kernel.hsaco
  amdgpu-isa disasm librocrand.so --target gfx90a --kernel '*philox*'
  amdgpu-isa disasm --source kernel.hsaco > kernel.s
  amdgpu-isa disasm code.bin --target gfx1100 --exact
  echo 01040006 | amdgpu-isa disasm --lines --target gfx1100")]
    Disasm(Disasm),

    Asm(Asm),

    Check(Check),

    /// List a file's code objects, and their kernels, descriptors, arguments and metadata
    #[command(after_help = "\
Examples:
  amdgpu-isa info kernel.hsaco --descriptors --metadata
  amdgpu-isa info librocrand.so --target gfx90a --kernel '*philox*' --json")]
    Info(Info),

    /// Write each code object of a library, an archive or a bundle to a file of its own
    #[command(after_help = "\
Examples:
  amdgpu-isa extract librocrand.so --target gfx90a -o objects")]
    Extract(Extract),

    /// Show an instruction's bit fields, the registers that it reads and writes, and its flags
    #[command(after_help = "\
Examples:
  amdgpu-isa explain --target gfx1100 'v_add_f32 v0, s1, v2'
  amdgpu-isa explain --target gfx1100 01040006
  amdgpu-isa explain --target gfx1100 --words BE8000FF 12345678
  echo 's_and_saveexec_b64 s[0:1], vcc' | amdgpu-isa explain --lines --target gfx900")]
    Explain(Explain),

    /// Report which instructions the kernels of some files use
    #[command(after_help = "\
Examples:
  amdgpu-isa census librocsparse.so
  amdgpu-isa census *.hsaco --by-target --counts
  amdgpu-isa census librocrand.so --target gfx1030 --json")]
    Census(Census),

    /// List the processors and their features
    #[command(after_help = "\
Examples:
  amdgpu-isa targets
  amdgpu-isa targets --target gfx90a")]
    Targets(Targets),

    /// List the instructions of a processor, with their builders' names and their forms
    #[command(after_help = "\
Examples:
  amdgpu-isa opcodes --target gfx942")]
    Opcodes(TargetChoice),
}

/// The options that choose a command's target.
#[derive(Args)]
pub struct TargetChoice {
    /// The processor: a name such as gfx1100 or fiji, or an ID such as gfx90a:xnack-
    #[arg(short, long, visible_alias = "mcpu")]
    target: Target,

    /// Use waves of 64 lanes where the default is 32
    #[arg(long)]
    wave64: bool,
}

impl TargetChoice {
    /// Returns the target with `--wave64` applied. Exits with a usage error if the target has no wave64.
    pub fn resolve(&self) -> Target {
        in_wave_size(self.target, self.wave64)
    }
}

/// Applies `--fill-unused` to a target.
pub fn filling(target: Target, fill_unused: bool) -> Target {
    if fill_unused { target.with_feature(Feature::FillsUnusedSources) } else { target }
}

/// Applies `--wave64` to a target. Exits with a usage error if the target has no wave64.
pub fn in_wave_size(target: Target, wave64: bool) -> Target {
    if !wave64 {
        return target;
    }
    target.with_wave_size(WaveSize::Wave64).unwrap_or_else(|error| {
        let message = format!("--wave64: {error}");
        let mut command = Command::command();
        command.error(ErrorKind::ArgumentConflict, message).exit()
    })
}

/// Which code to read from a file.
#[derive(Args)]
pub struct Selection {
    /// Read only the code for this processor, such as gfx1100, fiji or gfx90a:xnack-. Required for raw bytes
    #[arg(short, long, visible_alias = "mcpu")]
    pub target: Option<Target>,

    /// Assume waves of 64 lanes where no kernel descriptor gives the size
    #[arg(long)]
    pub wave64: bool,

    /// Read only the functions with this symbol name, in which * and ? are wildcards. Repeatable
    #[arg(short, long, value_name = "NAME")]
    pub kernel: Vec<String>,

    /// Treat the input as raw code even if it looks like text or a file of a known format
    #[arg(long, requires = "target")]
    pub raw: bool,

    /// Use this many threads [default: one per core]
    #[arg(short = 'j', long, value_name = "N")]
    pub threads: Option<NonZero<u8>>,
}

impl Selection {
    /// Returns the target to assume for code that does not name one. Exits with a usage error if it
    /// lacks the wave size.
    pub fn assumed_target(&self) -> Option<Target> {
        self.target.map(|target| in_wave_size(target, self.wave64))
    }

    /// Like `assumed_target`, for use with an option that requires `--target`.
    pub fn required_target(&self) -> Target {
        self.assumed_target().expect("clap requires --target")
    }
}

/// The arguments of `disasm`.
#[derive(Args)]
pub struct Disasm {
    /// The file to read, or - for standard input
    #[arg(required_unless_present = "lines", default_value = "-", hide_default_value = true)]
    pub file: PathBuf,

    #[command(flatten)]
    pub selection: Selection,

    /// Print as .long any instruction whose text would not assemble to the same bytes
    #[arg(long)]
    pub exact: bool,

    /// With --exact, assume that the listing will be assembled with `asm --fill-unused`, which encodes as LLVM 23 does
    #[arg(long, requires = "exact", conflicts_with = "source")]
    pub fill_unused: bool,

    /// Print one code object as a source file that can be edited and assembled again
    #[arg(long, conflicts_with_all = ["kernel", "raw"])]
    pub source: bool,

    /// Read one instruction in hex per line of standard input, and print one line for each
    #[arg(long, requires = "target", conflicts_with_all = ["file", "exact", "kernel", "raw", "source"])]
    pub lines: bool,

    /// Read hex without 0x as 32-bit words, as listings print them, and not as bytes in memory order
    #[arg(long, requires = "lines")]
    pub words: bool,
}

/// The arguments of `info`.
#[derive(Args)]
pub struct Info {
    /// The file to read, or - for standard input
    pub file: PathBuf,

    /// List only this processor's code: gfx1100, fiji, gfx90a:xnack-
    #[arg(short, long, visible_alias = "mcpu")]
    pub target: Option<Target>,

    /// List only the kernels with this symbol name, in which * and ? are wildcards. Repeatable
    #[arg(short, long, value_name = "NAME")]
    pub kernel: Vec<String>,

    /// Also print every field of each kernel descriptor
    #[arg(long)]
    pub descriptors: bool,

    /// Also print all the metadata of each code object
    #[arg(long)]
    pub metadata: bool,

    /// Write JSON
    #[arg(long)]
    pub json: bool,
}

impl Info {
    /// Whether every entry is to be listed.
    pub fn is_unfiltered(&self) -> bool {
        self.target.is_none() && self.kernel.is_empty()
    }
}

/// The arguments of `extract`.
#[derive(Args)]
pub struct Extract {
    /// The file to read, or - for standard input
    pub file: PathBuf,

    /// Write only this processor's code: gfx1100, fiji, gfx90a:xnack-
    #[arg(short, long, visible_alias = "mcpu")]
    pub target: Option<Target>,

    /// The folder to write to, which is created if it is missing
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    pub output: PathBuf,
}

/// The arguments of `explain`.
#[derive(Args)]
pub struct Explain {
    /// The instruction, as text or as hex [default: each line of standard input]
    pub instruction: Vec<String>,

    #[command(flatten)]
    pub target: TargetChoice,

    /// Read one instruction per line of standard input, and print one JSON object for each
    #[arg(long, conflicts_with = "instruction")]
    pub lines: bool,

    /// Read hex without 0x as 32-bit words, as listings print them, and not as bytes in memory order
    #[arg(long)]
    pub words: bool,
}

/// The arguments of `census`.
#[derive(Args)]
pub struct Census {
    /// The files to read, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub selection: Selection,

    /// Also print how often each mnemonic occurs
    #[arg(long)]
    pub counts: bool,

    /// Print a separate report for each processor
    #[arg(long)]
    pub by_target: bool,

    /// Count each form of an instruction separately, by suffixes such as _e64 and _dpp
    #[arg(long)]
    pub forms: bool,

    /// Write JSON
    #[arg(long)]
    pub json: bool,
}

/// The arguments of `targets`.
#[derive(Args)]
pub struct Targets {
    /// Describe this processor alone, and explain its features
    #[arg(short, long, visible_alias = "mcpu")]
    pub target: Option<Target>,
}
