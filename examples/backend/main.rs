//! Compiles arithmetic over arrays of floats to a GPU kernel, for any generation.
//!
//! ```text
//! cargo run --example backend -- gfx1100 out.hsaco 'a * x + y'
//! ```
//!
//! Start reading at `compiler.rs`. `docs/backend.md` is the guide. The kernel has not run on a GPU.

#[path = "../support/allocator.rs"]
mod allocator;
mod compiler;
mod expression;
#[cfg(test)]
mod tests;

use std::{env, fs, io, io::Write, process::ExitCode};

use amdgpu_isa::{Target, WaveSize, code_object::CodeObject};

use self::allocator::Result;

const USAGE: &str = "usage: backend [--wave64] TARGET OUTPUT [EXPRESSION]";
const DEFAULT_EXPRESSION: &str = "max(a * 2.5 + b, 0) - abs(c) * a";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (wave64, arguments): (Vec<_>, Vec<_>) = arguments.iter().partition(|&it| it == "--wave64");
    let (name, output, source) = match arguments[..] {
        [name, output] => (name, output, DEFAULT_EXPRESSION.into()),
        [name, output, source] => (name, output, source.to_string_lossy()),
        _ => return Err(USAGE.into()),
    };
    let mut target: Target = name.to_string_lossy().parse()?;
    if !wave64.is_empty() {
        target = target.with_wave_size(WaveSize::Wave64)?;
    }

    let (kernel, code) = compiler::compile(target, &source.parse()?)?;
    let mut object = CodeObject::new(target);
    let resources = object.add(&kernel, &code)?;
    fs::write(output, object.to_bytes()).map_err(|error| format!("cannot write {output:?}: {error}"))?;

    let (vgprs, sgprs) = (resources.vgprs(), resources.sgprs());
    write!(io::stdout(), "; {target:?}: {} bytes, {vgprs} VGPRs, {sgprs} SGPRs\n{}", code.size(), code.listing())?;
    Ok(())
}
