//! Generates the instruction set's Rust from `spec/` and any overlay.

use std::{env, fs, path::PathBuf, process::ExitCode};

const OVERLAY: &str = "AMDGPU_ISA_SPEC_OVERLAY";

fn main() -> std::io::Result<ExitCode> {
    let overlay = env::var_os(OVERLAY).filter(|folder| !folder.is_empty());
    let folders: Vec<PathBuf> = ["spec".into()].into_iter().chain(overlay.map(PathBuf::from)).collect();
    println!("cargo::rerun-if-env-changed={OVERLAY}");
    folders.iter().for_each(|folder| println!("cargo::rerun-if-changed={}", folder.display()));

    let is_enabled = |generation: &str| env::var_os(format!("CARGO_FEATURE_{}", generation.to_uppercase())).is_some();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    match amdgpu_isa_gen::generate(&amdgpu_isa_gen::Input { folders }, &is_enabled) {
        Ok(files) => {
            files.iter().try_for_each(|file| fs::write(out.join(file.name), &file.text)).map(|()| ExitCode::SUCCESS)
        }
        Err(errors) => {
            eprintln!("{errors}");
            Ok(ExitCode::FAILURE)
        }
    }
}
