//! Paths in the workspace, and helpers for running other programs.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{self, Command, Stdio},
};

use anyhow::{Context, Result, ensure};

pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative)
}

/// The folder of cargo's output for the profile that this program was built in.
pub fn profile_folder() -> Result<PathBuf> {
    let mut folder = env::current_exe()?;
    folder.pop();
    Ok(folder)
}

/// A folder in cargo's output for files that are slow to regenerate.
pub fn cache_folder() -> Result<PathBuf> {
    let folder = profile_folder()?.with_file_name("xtask-cache");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The files of a folder that have one of the extensions, in order of name.
pub fn files(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        let path = entry?.path();
        if extensions.iter().any(|wanted| path.extension().is_some_and(|found| found == *wanted)) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

pub fn cannot_start(command: &Command) -> String {
    format!("cannot start {}; is it installed?", command.get_program().display())
}

/// Runs a command to its end, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let done = command.stderr(Stdio::inherit()).output().with_context(|| cannot_start(command))?;
    ensure!(done.status.success(), "{command:?} failed: {}", done.status);
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}

pub fn cargo(subcommand: &str, package: &str, profile: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args([subcommand, "--package", package, "--profile", profile]);
    cargo.arg("--manifest-path").arg(path("Cargo.toml"));
    cargo
}

/// Runs `task` if this program was built with the cargo profile. Otherwise reruns the command under that profile.
pub fn in_profile(profile: &str, task: impl FnOnce() -> Result<()>) -> Result<()> {
    if profile_folder()?.ends_with(profile) {
        return task();
    }
    let status = cargo("run", "xtask", profile).arg("--").args(env::args_os().skip(1)).status()?;
    process::exit(status.code().unwrap_or(1))
}
