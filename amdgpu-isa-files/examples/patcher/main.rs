//! Edits a code object, or moves raw code to another chip.
//!
//! ```text
//! cargo run --example patcher -- in.hsaco out.hsaco v0+8 '0x1a04+v_mov_b32 v0, 1' 0x1a10=
//! cargo run --example patcher -- gfx1030 in.bin gfx1100 out.bin s0+4
//! ```
//!
//! | Edit | Does |
//! |---|---|
//! | `v4+8` | A *shift*: moves `v4` and every later VGPR up by eight, which frees `v4` to `v11` |
//! | `0x1a04+TEXT` | Inserts semicolon-separated instructions before the one that `disasm` lists at that address |
//! | `0x1a04=TEXT` | Replaces that instruction, or with no text deletes it |
//!
//! Shifts also work for `s` and `a` registers. A shift that would split a tuple, as `v4+8` would `v[3:4]`, is an error.
//!
//! In a code object, branches, addresses, symbols and register counts are updated, and each kernel starts by
//! copying its inputs to their shifted registers. New instructions are not shifted.
//!
//! Raw code is assumed to use each chip's default wave size, and accepts only shifts. Its branches keep their
//! destinations, and the result is legal on the new chip. The caller must update its descriptor and inputs.
//!
//! Run `amdgpu-isa check` on the result, for hazards and waits. No output of this example has run on a GPU.

mod change;
mod object;
mod raw;
mod shift;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::{env, error::Error, fs, process::ExitCode};

use amdgpu_isa::Target;

use crate::{change::Change, shift::Shift};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: patcher INPUT OUTPUT [EDIT...] for a code object, where an edit is like v4+8 or \
    '0x1a04+s_nop 0', or patcher TARGET INPUT NEW_TARGET OUTPUT [SHIFT...] for raw code";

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
    let is_target = |argument: &OsString| argument.to_string_lossy().parse::<Target>().is_ok();
    match arguments {
        [from, input, to, output, edits @ ..] if is_target(from) || is_target(to) => {
            let (from, to): (Target, Target) = (from.to_string_lossy().parse()?, to.to_string_lossy().parse()?);
            let bytes = read(input)?;
            let patched = if bytes.starts_with(b"\x7fELF") {
                object::check_target(&bytes, from, to)?;
                patch_object(&bytes, edits)?
            } else {
                let shifts = edits.iter().map(|shift| shift.to_string_lossy().parse());
                raw::patch(from, &bytes, to, &shifts.collect::<Result<Vec<Shift>>>()?)?.to_bytes()
            };
            write(output, &patched)?;
            eprintln!("{} bytes for {from} became {} for {to}", bytes.len(), patched.len());
            Ok(())
        }
        [input, output, edits @ ..] if !is_target(input) => write(output, &patch_object(&read(input)?, edits)?),
        _ => Err(USAGE.into()),
    }
}

fn patch_object(bytes: &[u8], edits: &[OsString]) -> Result<Vec<u8>> {
    let edits = edits.iter().map(|edit| edit.to_string_lossy());
    let (changes, shifts): (Vec<_>, Vec<_>) = edits.partition(|edit| edit.starts_with("0x"));
    let shifts = shifts.iter().map(|shift| shift.parse()).collect::<Result<Vec<Shift>>>()?;
    let changes = changes.iter().map(|change| change.parse()).collect::<Result<Vec<Change>>>()?;
    object::patch(bytes, &shifts, &changes)
}

fn read(path: &OsStr) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("cannot read {path:?}: {error}"))?)
}

fn write(path: &OsStr, bytes: &[u8]) -> Result<()> {
    Ok(fs::write(path, bytes).map_err(|error| format!("cannot write {path:?}: {error}"))?)
}
