//! Times whole processes: `amdgpu-isa asm` against `llvm-mc`, and `disasm` against `llvm-objdump`.

use std::{
    env,
    fmt::Write,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use amdgpu_isa::Instruction;
use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};
use wait4::Wait4;

use super::Figure;
use crate::{oracle, streams::Stream, workspace};

pub fn build_tool() -> Result<PathBuf> {
    workspace::output(&mut workspace::cargo("build", "amdgpu-isa-cli", "release"))?;
    Ok(workspace::profile_folder()?.join("amdgpu-isa").with_extension(env::consts::EXE_EXTENSION))
}

/// Times both assemblers on the same source file, and both disassemblers on the object that LLVM assembled from it.
pub fn time(tool: &Path, stream: &Stream, instructions: &[Instruction], passes: u32) -> Result<[Figure; 2]> {
    let scratch = tempfile::tempdir()?;
    let [source, our_code, llvm_object, listing] =
        ["stream.s", "ours.bin", "llvm.o", "listing"].map(|name| scratch.path().join(name));
    fs::write(&source, assembly(stream, instructions)?)?;
    let features = format!("--mattr={}", oracle::features(&stream.name.as_str().into()));
    let time = |command: &mut Command| -> Result<f64> {
        Ok(best_cpu_time(command, &listing, passes)?.as_nanos() as f64 / instructions.len() as f64)
    };
    let our_tool = |subcommand| {
        let mut command = Command::new(tool);
        command.arg(subcommand).env("RAYON_NUM_THREADS", "1");
        command
    };

    let mut llvm_mc = Command::new("llvm-mc-22");
    llvm_mc.args(["--triple=amdgcn-amd-amdhsa", "--filetype=obj", &features, "--mcpu", &stream.name]);
    let asm = Figure {
        work: "asm",
        ours: time(our_tool("asm").arg(&source).args(["--target", &stream.name, "-o"]).arg(&our_code))?,
        llvm: time(llvm_mc.arg(&source).arg("-o").arg(&llvm_object))?,
    };
    ensure!(fs::read(&our_code)? == code(&llvm_object)?, "{}: the assemblers disagree", stream.name);

    let time_listing = |command: &mut Command| {
        let nanoseconds = time(command.arg(&llvm_object))?;
        let lines = fs::read_to_string(&listing)?.lines().count();
        ensure!(lines >= instructions.len(), "{command:?} lists only {lines} lines");
        Ok(nanoseconds)
    };
    let disasm = Figure {
        work: "disasm",
        ours: time_listing(&mut our_tool("disasm"))?,
        llvm: time_listing(Command::new("llvm-objdump-22").args(["-d", &features]))?,
    };
    Ok([asm, disasm])
}

fn assembly(stream: &Stream, instructions: &[Instruction]) -> Result<String> {
    let mut text = String::from(".text\nstream:\n");
    for instruction in instructions {
        writeln!(text, "\t{}", stream.target.display(instruction))?;
    }
    Ok(text)
}

fn code(path: &Path) -> Result<Vec<u8>> {
    let contents = fs::read(path)?;
    let object = object::File::parse(&*contents).with_context(|| path.display().to_string())?;
    Ok(object.section_by_name(".text").context("an object has no .text")?.data()?.to_vec())
}

/// Returns the lowest user plus system time of the passes. Standard output goes to the file `output`.
fn best_cpu_time(command: &mut Command, output: &Path, passes: u32) -> Result<Duration> {
    let mut best = Duration::MAX;
    for _ in 0..passes {
        command.stdout(File::create(output)?);
        let done = command.spawn().with_context(|| workspace::cannot_start(command))?.wait4()?;
        ensure!(done.status.success(), "{command:?} failed: {}", done.status);
        best = best.min(done.rusage.utime + done.rusage.stime);
    }
    Ok(best)
}
