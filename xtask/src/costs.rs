//! Measures what the library costs a dependent, in build time and in size.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::workspace;

const ONE_GENERATION: &str = r#"default-features = false, features = ["gfx11"]"#;

/// Two programs share this, and differ in how they make words of the bytes.
const MAIN: &str = r#"fn main() { println!("{:?}", words(&std::fs::read("input").unwrap())) }
    fn words(bytes: &[u8]) -> Option<Vec<u32>>"#;
const COPY: &str = "{ Some(bytes.iter().map(|&byte| byte.into()).collect()) }";
const RECODE: &str = "{
    let target = std::hint::black_box(amdgpu_isa::Target::GFX1100);
    Some(target.encode(&target.decode(bytes).ok()?.0).ok()?.as_words().to_vec())
}";

pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let program = [MAIN, RECODE].concat();

    let one = Dependent::new(&scratch.path().join("one"), ONE_GENERATION, &program)?;
    let cold = one.cargo(&["build", "--release"])?;
    let size = one.size()?;
    one.cargo(&["clean", "--release", "--package=amdgpu-isa", "--package=amdgpu-isa-gen"])?;
    let own = one.cargo(&["build", "--release"])?;
    println!("one generation: a cold release build takes {cold:.0} CPU seconds, and {own:.0} of them are ours");
    fs::write(one.0.join("src/main.rs"), [MAIN, COPY].concat())?;
    one.cargo(&["build", "--release"])?;
    println!("one generation: encoding and decoding add {} KB to a stripped program", (size - one.size()?) / 1000);

    let all = Dependent::new(&scratch.path().join("all"), "default-features = true", &program)?;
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

/// The folder of a crate outside the workspace. It has an overlay, to stand for the spec when that is edited.
struct Dependent(PathBuf);

impl Dependent {
    fn new(folder: &Path, features: &str, program: &str) -> Result<Self> {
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
        fs::write(folder.join("src/main.rs"), program)?;
        fs::copy(workspace::path("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Self(folder.into()))
    }

    /// Gives the user and system seconds of cargo and all that it starts.
    fn cargo(&self, arguments: &[&str]) -> Result<f64> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(arguments).arg("--quiet").current_dir(&self.0);
        cargo.env("CARGO_TARGET_DIR", self.0.join("target")).env("AMDGPU_ISA_SPEC_OVERLAY", self.0.join("overlay"));
        let done = cargo.spawn().with_context(|| workspace::cannot_start(&cargo))?.wait4()?;
        ensure!(done.status.success(), "{cargo:?} failed: {}", done.status);
        Ok((done.rusage.utime + done.rusage.stime).as_secs_f64())
    }

    fn size(&self) -> Result<u64> {
        let program = self.0.join("target/release/dependent").with_extension(env::consts::EXE_EXTENSION);
        Ok(fs::metadata(program)?.len())
    }
}
