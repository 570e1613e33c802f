//! Compiles small programs against the library's release build, without a cargo project for each.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::workspace;

pub struct ReleaseLibrary {
    pub path: PathBuf,
}

impl ReleaseLibrary {
    pub fn build() -> Result<Self> {
        // Building the CLI too selects the same features as the other checks, so they share one release build.
        workspace::output(workspace::cargo("build", "amdgpu-isa", "release").args(["--package", "amdgpu-isa-cli"]))?;
        Ok(Self { path: workspace::profile_folder()?.with_file_name("release").join("libamdgpu_isa.rlib") })
    }

    /// The source is saved beside the output.
    pub fn compile(&self, source: &str, options: &[&str], output: &Path) -> Result<()> {
        let file = output.with_extension("rs");
        fs::write(&file, source)?;
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.args(["--edition=2024", "-Copt-level=3"]).args(options).arg("-L").arg(self.path.with_file_name("deps"));
        rustc.arg(format!("--extern=amdgpu_isa={}", self.path.display()));
        workspace::output(rustc.arg("-o").arg(output).arg(file)).map(drop)
    }
}
