//! Renames the registers of compiled code, moves it to another chip, or both.
//!
//! ```text
//! llvm-objcopy -O binary --only-section=.text kernel.hsaco in.bin
//! cargo run --release --example patcher -- gfx1030 in.bin gfx1030 out.bin v0+8 s0+4
//! cargo run --release --example patcher -- gfx1030 in.bin gfx1100 out.bin
//! ```
//!
//! The files are raw instructions, for each chip's default wave size. `v4+8` moves `v4` and every
//! later VGPR up by eight, which frees `v4` to `v11` for code of your own. It is an error
//! if that would split a tuple such as `v[3:4]`.
//!
//! The result is legal on its chip, and its branches lead where they did. The rest is the caller's:
//! the descriptor's register counts, the registers that hold inputs at entry, and another chip's
//! hazards. Nothing that it wrote has run on a GPU.

mod patch;
mod shift;
#[cfg(test)]
mod tests;

use std::{env, error::Error, ffi::OsString, fs, process::ExitCode};

use amdgpu_isa::Target;

use crate::shift::Shift;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: patcher TARGET INPUT NEW_TARGET OUTPUT [SHIFT...], where a shift is like v4+8";

fn main() -> ExitCode {
    match run(&env::args_os().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[OsString]) -> Result<()> {
    let [from, input, to, output, shifts @ ..] = arguments else { return Err(USAGE.into()) };
    let (from, to): (Target, Target) = (from.to_string_lossy().parse()?, to.to_string_lossy().parse()?);
    let shifts = shifts.iter().map(|shift| shift.to_string_lossy().parse()).collect::<Result<Vec<Shift>>>()?;

    let bytes = fs::read(input).map_err(|error| format!("cannot read {input:?}: {error}"))?;
    let code = patch::patch(from, &bytes, to, &shifts)?;
    fs::write(output, code.to_bytes()).map_err(|error| format!("cannot write {output:?}: {error}"))?;
    eprintln!("{} bytes for {from} became {} for {to}", bytes.len(), code.size());
    Ok(())
}
