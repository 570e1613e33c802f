//! Generates the Rust code for the instruction set from `spec/` and any overlays.

use std::{env, error::Error, path::PathBuf, process::ExitCode};

const OVERLAY: &str = "AMDGPU_ISA_SPEC_OVERLAY";

fn main() -> ExitCode {
    generate().inspect_err(|errors| eprintln!("{errors}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn generate() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={OVERLAY}");
    let overlays = env::var_os(OVERLAY).unwrap_or_default();
    let overlays: Vec<_> = env::split_paths(&overlays).filter(|folder| !folder.as_os_str().is_empty()).collect();
    // A build script runs in its own package's folder, so it cannot resolve a path relative to the user's project.
    if overlays.iter().any(|folder| folder.is_relative()) {
        Err(format!("error: {OVERLAY} must be an absolute path; in .cargo/config.toml, set `relative = true`"))?;
    }
    let mut generator = amdgpu_isa_gen::Generator::new();
    for folder in [PathBuf::from("spec")].iter().chain(&overlays) {
        println!("cargo::rerun-if-changed={}", folder.display());
        generator.add_folder(folder)?;
    }
    let output = generator.generate(&|name| env::var_os(format!("CARGO_FEATURE_{}", name.to_uppercase())).is_some())?;
    if let Some(warnings) = output.warnings() {
        warnings.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
    }
    Ok(output.write(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?)?)
}
