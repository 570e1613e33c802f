//! Builds the C++ programs in `xtask`.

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

pub fn program() -> Result<PathBuf> {
    build("oracle", &[], &["--ldflags", "--libs"], &[])
}

/// Builds a program unless it is cached, and returns its path, which depends on the sources and LLVM's version.
/// `config` has the `llvm-config` arguments that print the linker flags, and `libraries` are linked after those.
pub fn build(name: &str, flags: &[&str], config: &[&str], libraries: &[&str]) -> Result<PathBuf> {
    let folder = workspace::path("xtask").join(name);
    let mut hasher = DefaultHasher::new();
    (FLAGS, llvm_config(&["--version"])?).hash(&mut hasher);
    for source in workspace::files(&folder, &["cpp", "h"])? {
        fs::read(source)?.hash(&mut hasher);
    }
    let cache = workspace::cache_folder()?;
    let program = cache.join(format!("{name}-{:016x}", hasher.finish()));
    if program.exists() {
        return Ok(program);
    }

    eprintln!("building xtask/{name} against LLVM");
    // An interrupted build must not leave a program behind.
    let scratch = tempfile::tempdir_in(cache)?;
    let unfinished = scratch.path().join(name);
    output(
        Command::new("clang++-22")
            .args(FLAGS)
            .args(flags)
            // LLVM's own headers would trigger the warnings in `FLAGS`.
            .args(["-isystem", llvm_config(&["--includedir"])?.trim()])
            .args(llvm_config(&["--cxxflags"])?.split_whitespace())
            .args(workspace::files(&folder, &["cpp"])?)
            .args(llvm_config(config)?.split_whitespace())
            .args(libraries)
            .arg("-o")
            .arg(&unfinished),
    )?;
    fs::rename(unfinished, &program)?;
    Ok(program)
}
