//! The `amdgpu-isa` command. The library exists for its binary, tests and fuzz targets, and has no
//! stable API.

mod arguments;
mod asm;
mod catalog;
mod census;
mod check;
mod disasm;
mod escape;
mod explain;
mod extract;
mod files;
mod filter;
mod hex;
mod info;
pub mod limits;
mod lines;
mod report;
mod scan;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::arguments::Command;

/// Code is read in words of this many bytes.
const WORD: usize = 4;

/// The exit status for input that cannot be read, decoded or assembled. For a usage error, clap exits with 2.
const BAD_INPUT: u8 = 1;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            report::error(error);
            ExitCode::from(BAD_INPUT)
        }
    }
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Asm(arguments) => asm::run(&arguments),
        Command::Disasm(arguments) => disasm::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Extract(arguments) => extract::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Census(arguments) => census::run(&arguments),
        Command::Targets(arguments) => catalog::targets(&arguments),
        Command::Opcodes(arguments) => catalog::opcodes(arguments.resolve()),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
