//! Measures the build time of a crate that depends on the library.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::workspace;

const PROGRAM: &str = r#"fn main() {
    let (target, bytes) = (std::hint::black_box(amdgpu_isa::Target::GFX1100), std::fs::read("input").unwrap());
    println!("{:?}", target.decode(&bytes).ok().and_then(|(instruction, _)| target.encode(&instruction).ok()));
}"#;

pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let one = Dependent::new(&scratch.path().join("one"), r#"default-features = false, features = ["gfx11"]"#)?;
    println!("one generation: a cold release build takes {:.0} CPU seconds", one.cargo(&["build", "--release"])?);

    let all = Dependent::new(&scratch.path().join("all"), "default-features = true")?;
    println!("default features: a cold release build takes {:.0} CPU seconds", all.cargo(&["build", "--release"])?);
    all.cargo(&["build"])?;
    add_to_overlay(&all.0, "instruction.toml")?;
    println!("default features: adding an instruction rebuilds in {:.0} CPU seconds, in debug", all.cargo(&["build"])?);
    Ok(())
}

fn add_to_overlay(dependent: &Path, file: &str) -> Result<()> {
    fs::copy(workspace::path("tests/dependent/overlay").join(file), dependent.join("overlay").join(file))?;
    Ok(())
}

/// The folder of a crate outside the workspace. Editing its overlay simulates an edit to the spec.
struct Dependent(PathBuf);

impl Dependent {
    fn new(folder: &Path, features: &str) -> Result<Self> {
        fs::create_dir_all(folder.join("src"))?;
        fs::create_dir(folder.join("overlay"))?;
        add_to_overlay(folder, "chip.toml")?;
        let manifest = format!(
            "package = {{ name = 'dependent', edition = '2024' }}\n\
             dependencies.amdgpu-isa = {{ path = {:?}, {features} }}\n\
             profile.release.strip = true\n",
            workspace::path("")
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::write(folder.join("src/main.rs"), PROGRAM)?;
        fs::copy(workspace::path("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Self(folder.into()))
    }

    /// Runs cargo, and returns the user and system time in seconds of cargo and its child processes.
    fn cargo(&self, arguments: &[&str]) -> Result<f64> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(arguments).arg("--quiet").current_dir(&self.0);
        cargo.env("CARGO_TARGET_DIR", self.0.join("target")).env("AMDGPU_ISA_SPEC_OVERLAY", self.0.join("overlay"));
        let done = cargo.spawn().with_context(|| workspace::cannot_start(&cargo))?.wait4()?;
        ensure!(done.status.success(), "{cargo:?} failed: {}", done.status);
        Ok((done.rusage.utime + done.rusage.stime).as_secs_f64())
    }
}
