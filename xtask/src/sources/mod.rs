//! Compares `amdgpu-isa asm` with `llvm-mc` on whole source files.

mod answers;
mod compare;

// Shared with the tests, so that they cannot drift apart.
#[path = "../../../amdgpu-isa-files/tests/files/source/case_file.rs"]
mod case_file;
#[path = "../../../amdgpu-isa-files/tests/files/source/summary.rs"]
mod summary;

use std::{fs, path::Path, process::Command};

use anyhow::{Result, anyhow};
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Task {
    /// Regenerate LLVM's results in amdgpu-isa-files/tests/files/source/cases
    Answers,
    /// Compare the objects, and the processor time, for each line of arguments on standard input
    Compare(compare::Options),
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Answers => answers::run(),
        Task::Compare(options) => compare::run(options),
    }
}

/// Returns an `llvm-mc` command for a target ID, with the features in `more` added.
fn llvm_mc(target: &str, more: &[&str]) -> Command {
    let mut parts = target.split(':');
    let chip = parts.next().unwrap_or(target);
    let settings = parts.map(|setting| {
        format!("{}{}", if setting.ends_with('+') { '+' } else { '-' }, setting.trim_end_matches(['+', '-']))
    });
    let features: Vec<_> = settings.chain(more.iter().map(|feature| feature.to_string())).collect();
    let mut command = Command::new("llvm-mc-22");
    command.args(["--triple=amdgcn-amd-amdhsa", "--filetype=obj", "--mcpu", chip]);
    command.arg(format!("--mattr={}", features.join(",")));
    command
}

fn summary_of(path: &Path) -> Result<String> {
    summary::summary(&fs::read(path)?).map_err(|error| anyhow!("{}: {error}", path.display()))
}
