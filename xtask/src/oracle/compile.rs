//! Builds the C++ program in `xtask/oracle`.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    process::Command,
};

use anyhow::Result;

use crate::workspace::{self, output};

const FLAGS: [&str; 5] = ["-O2", "-DNDEBUG", "-Wall", "-Wextra", "-Werror"];

fn llvm_config(arguments: &[&str]) -> Result<String> {
    output(Command::new("llvm-config-22").args(arguments))
}

/// Returns the program's path, which changes with its sources and with LLVM's version.
pub fn program() -> Result<PathBuf> {
    let folder = workspace::path("xtask/oracle");
    let mut hasher = DefaultHasher::new();
    (FLAGS, llvm_config(&["--version"])?).hash(&mut hasher);
    for source in workspace::files(&folder, &["cpp", "h"])? {
        fs::read(source)?.hash(&mut hasher);
    }
    let cache = workspace::cache_folder()?;
    let program = cache.join(format!("oracle-{:016x}", hasher.finish()));
    if program.exists() {
        return Ok(program);
    }

    eprintln!("building the LLVM oracle");
    // An interrupted build must not leave a program behind.
    let scratch = tempfile::tempdir_in(cache)?;
    let unfinished = scratch.path().join("oracle");
    output(
        Command::new("clang++-22")
            .args(FLAGS)
            // LLVM's own headers do not pass these warnings.
            .args(["-isystem", llvm_config(&["--includedir"])?.trim()])
            .args(llvm_config(&["--cxxflags"])?.split_whitespace())
            .args(workspace::files(&folder, &["cpp"])?)
            .args(llvm_config(&["--ldflags", "--libs"])?.split_whitespace())
            .arg("-o")
            .arg(&unfinished),
    )?;
    fs::rename(unfinished, &program)?;
    Ok(program)
}
