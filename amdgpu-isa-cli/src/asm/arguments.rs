//! The arguments and help text of `asm`.

use std::path::{Path, PathBuf};

use amdgpu_isa::sequence::{self, Kind};
use amdgpu_isa::{Target, WaveSize};
use amdgpu_isa_files::source::{Format, Options};
use clap::{Args, ValueEnum};

use crate::arguments::{filling, in_wave_size};
use crate::check::arguments::Assumption;

/// Assemble a source file to raw bytes, an object, a code object or a hex listing
#[derive(Args)]
#[command(after_help = "\
Examples:
  amdgpu-isa asm kernel.s --target gfx1100 -o kernel.bin
  amdgpu-isa asm kernel.s -I include --defsym TILE=16 -o kernel.hsaco
  amdgpu-isa asm kernel.s --target gfx1030 --wave64
  echo 'v_add_f32 v0, s1, v2' | amdgpu-isa asm --lines --target gfx1100")]
pub struct Asm {
    /// The source file, or - for standard input
    #[arg(required_unless_present = "lines", default_value = "-", hide_default_value = true)]
    pub file: PathBuf,

    /// The processor: a name such as gfx1100 or fiji, or an ID such as gfx90a:xnack- [default: the
    /// source's .amdgcn_target]
    #[arg(short, long, visible_alias = "mcpu")]
    pub target: Option<Target>,

    /// Use waves of 64 lanes where the default is 32
    #[arg(long)]
    pub wave64: bool,

    /// Encode unused VOP3 sources as the constant 0, as LLVM 23 does from GFX10, so that they wait for no register
    #[arg(long, requires = "target")]
    pub fill_unused: bool,

    #[command(flatten)]
    pub input: Input,

    /// Write to this file, or to standard output for -, instead of printing a hex listing
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,

    /// What to write [default: raw if the source has no section, symbol or kernel directives; otherwise the
    /// extension of OUT decides: .bin, .o, .hsaco]
    #[arg(long, value_name = "KIND")]
    pub emit: Option<Emit>,

    /// Insert the waits and no-ops that the code lacks, or only one kind of them
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub fix: Option<Fix>,

    /// Let --fix assume this about the code, so that it inserts fewer waits. Repeatable
    #[arg(long, value_name = "FACT", value_delimiter = ',', requires = "fix")]
    pub assume: Vec<Assumption>,

    /// Read one instruction per line of standard input, and print one line of hex for each
    #[arg(long, requires = "target", conflicts_with_all = ["file", "output", "emit", "include", "defsym", "fix"])]
    pub lines: bool,
}

impl Asm {
    /// Like `chosen_target`, for use with an option that requires `--target`.
    pub fn required_target(&self) -> Target {
        self.chosen_target().expect("clap requires --target")
    }

    /// Returns `--target` with `--wave64` and `--fill-unused` applied. Exits with a usage error if
    /// it lacks the wave size.
    pub fn chosen_target(&self) -> Option<Target> {
        self.target.map(|target| filling(in_wave_size(target, self.wave64), self.fill_unused))
    }
}

// The options for reading a source file. This is not a doc comment, because clap would use that as the help text of
// each command that includes these options.
#[derive(Args)]
pub struct Input {
    /// Search this folder for included files, after the working folder and before the source file's folder. Repeatable
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include: Vec<PathBuf>,

    /// Set a symbol before the first line. Repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition)]
    pub defsym: Vec<(String, i64)>,
}

impl Input {
    /// Returns the assembler's options for `file`. Exits with a usage error if the target lacks the wave size.
    pub fn options(&self, file: &Path, format: Format, target: Option<Target>, wave64: bool) -> Options {
        let mut options = Options::new(format);
        if let Some(target) = target {
            options = options.target(in_wave_size(target, wave64));
        } else if wave64 {
            options = options.wave_size(WaveSize::Wave64);
        }
        let own = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folders = std::iter::once(Path::new(".")).chain(self.include.iter().map(PathBuf::as_path)).chain(own);
        options = folders.fold(options, Options::include_folder);
        self.defsym.iter().fold(options, |options, (name, value)| options.define(name, *value))
    }
}

fn definition(text: &str) -> Result<(String, i64), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("expected NAME=VALUE")?;
    let value = amdgpu_isa::text::evaluate(value, |_| None).map_err(|_| "the value must be an integer")?;
    Ok((name.trim().to_owned(), value))
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Fix {
    /// Every fault that `check` finds
    All,
    /// Only hazards: instructions that follow others too closely
    Hazards,
    /// Only missing waits: results of memory accesses that are used too early
    Waits,
}

impl Fix {
    pub fn options(self) -> sequence::Options {
        match self {
            Self::All => sequence::Options::new(),
            Self::Hazards => sequence::Options::new().only(Kind::Hazards),
            Self::Waits => sequence::Options::new().only(Kind::Waits),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Emit {
    /// The bytes of the code alone
    Raw,
    /// A relocatable object, for ld.lld
    Obj,
    /// A code object that ROCm loads
    Hsaco,
}

impl Emit {
    pub fn format(self) -> Format {
        match self {
            Self::Raw => Format::Raw,
            Self::Obj => Format::Object,
            Self::Hsaco => Format::CodeObject,
        }
    }

    /// Infers the kind of output from a file name's extension.
    pub fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "bin" | "raw" => Some(Self::Raw),
            "o" | "obj" => Some(Self::Obj),
            "hsaco" | "co" | "so" => Some(Self::Hsaco),
            _ => None,
        }
    }
}
