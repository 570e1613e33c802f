//! The `amdgpu-isa` command.

mod escape;
mod hex;
pub mod limits;
mod lines;

use std::process::ExitCode;

use amdgpu_isa::{Target, WaveSize};
use clap::{Args, Parser};

const BAD_INPUT: u8 = 1;

#[derive(Parser)]
#[command(name = "amdgpu-isa", version)]
enum Command {
    /// Assemble text to machine code
    Asm(Batch),
    /// Disassemble machine code
    Disasm(Batch),
}

#[derive(Args)]
struct Batch {
    /// Answer each line of standard input with one line
    #[arg(long, required = true)]
    lines: bool,
    /// The processor
    #[arg(long, visible_alias = "mcpu")]
    target: Target,
    /// Use 64 lanes where the default is 32
    #[arg(long)]
    wave64: bool,
}

impl Batch {
    fn target(&self) -> anyhow::Result<Target> {
        if self.wave64 {
            return Ok(self.target.with_wave_size(WaveSize::Wave64)?);
        }
        Ok(self.target)
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Asm(batch) => batch.target().and_then(lines::assemble),
        Command::Disasm(batch) => batch.target().and_then(lines::disassemble),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}", escape::Inert(error));
        ExitCode::from(BAD_INPUT)
    })
}
