//! The arguments and help text of `asm`.

use std::path::PathBuf;

use clap::Args;

use crate::arguments::TargetChoice;

/// Assemble text to raw bytes or a hex listing
#[derive(Args)]
#[command(after_help = "\
Examples:
  amdgpu-isa asm kernel.s --target gfx1100 -o kernel.bin
  amdgpu-isa asm kernel.s --target gfx1030 --wave64
  echo 'v_add_f32 v0, s1, v2' | amdgpu-isa asm --lines --target gfx1100")]
pub struct Asm {
    /// The source file, or - for standard input
    #[arg(required_unless_present = "lines", default_value = "-", hide_default_value = true)]
    pub file: PathBuf,

    #[command(flatten)]
    pub target: TargetChoice,

    /// Write raw bytes to this file, or with - to standard output, in place of a hex listing
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,

    /// Read one instruction per line of standard input, and print one line of hex for each
    #[arg(long, conflicts_with_all = ["file", "output"])]
    pub lines: bool,
}
