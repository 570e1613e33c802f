//! Compiles the benchmark kernels into streams.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::{streams::MEASURED_TARGETS, workspace};

const FLAGS: &[&str] = &[
    "--target=amdgcn-amd-amdhsa",
    "-cl-std=clc++2021",
    "-nogpulib",
    "-O3",
    // Otherwise clang also keeps a callable copy of each kernel.
    "-mllvm=-amdgpu-internalize-symbols",
    "-Wall",
    "-Wextra",
    "-Werror",
    // A loop that clang fails to unroll is still a useful sample of code.
    "-Wno-pass-failed",
];

pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let object = scratch.path().join("kernels.o");
    for target in MEASURED_TARGETS {
        let mut stream = Vec::new();
        for source in workspace::files(&workspace::path("benches/kernels"), &["clcpp"])? {
            let mut clang = Command::new("clang-22");
            clang.args(FLAGS).arg(format!("-mcpu={target}")).arg("-c").arg(source);
            workspace::output(clang.arg("-o").arg(&object))?;
            stream.extend(function_bytes(&object)?);
        }
        let name = format!("benches/streams/{target}.bin");
        fs::write(workspace::path(&name), &stream)?;
        println!("{name}: {} bytes", stream.len());
    }
    Ok(())
}

/// The object's functions in order of address, without the padding between them.
fn function_bytes(path: &Path) -> Result<Vec<u8>> {
    let contents = fs::read(path)?;
    let object = object::File::parse(&*contents)?;
    let code = object.section_by_name(".text").context("clang emitted no code")?;
    let mut functions: Vec<_> = object.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
    functions.sort_by_key(ObjectSymbol::address);
    let mut bytes = Vec::new();
    for function in functions {
        let body = code.data_range(function.address(), function.size())?;
        bytes.extend(body.context("a function lies outside .text")?);
    }
    Ok(bytes)
}
