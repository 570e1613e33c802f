//! What LLVM 22's passes make of sequences.

use std::{
    fs,
    io::{Seek, Write},
    path::PathBuf,
    process::Command,
};

use amdgpu_isa::{Code, Generation, Target, WaveSize, sequence::Kind};
use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use super::text;
use crate::{oracle, workspace};

const WAIT_PASS: &str = "si-insert-waitcnts";
const HAZARD_PASSES: &str = "post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";

pub struct Llvm {
    converter: PathBuf,
}

impl Llvm {
    pub fn new() -> Result<Self> {
        // The converter calls two functions that the shared library hides.
        let config = ["--ldflags", "--link-static", "--libs", "amdgpucodegen", "amdgpuasmparser"];
        let libraries = ["-fuse-ld=lld", "-Wl,--gc-sections", "-s", "-lz", "-l:libzstd.so.1"];
        Ok(Self { converter: oracle::compile::build("mir", &["-O0"], &config, &libraries)? })
    }

    /// Each sequence after the pass of one kind, or after both.
    pub fn mend(&self, target: Target, only: Option<Kind>, sequences: &[String]) -> Result<Vec<Code>> {
        if sequences.is_empty() {
            return Ok(Vec::new());
        }
        let passes = match only {
            Some(Kind::Waits) => WAIT_PASS.into(),
            Some(_) => HAZARD_PASSES.into(),
            None => format!("{WAIT_PASS},{HAZARD_PASSES}"),
        };
        let (chip, features) = (target.chip().name(), features(target));
        let llc = |options: &[&str], input: &str| {
            let mut llc = Command::new("llc-22");
            llc.args([
                "-mtriple=amdgcn",
                "-x",
                "mir",
                "-o",
                "-",
                &format!("-mcpu={chip}"),
                &format!("-mattr={features}"),
            ]);
            filter(llc.args(options), input)
        };
        let module = filter(Command::new(&self.converter).args([chip, &features]), &(sequences.join("\n") + "\n"))?;
        // -O0 leaves out only an optional message that frees the VGPRs.
        let mended = llc(&["-O0", &format!("-run-pass={passes}")], &module)?;
        // llc does not read its own wave32 output.
        let mended = Regex::new(r"(implicit[a-z -]*\$vcc)_lo")?.replace_all(&mended, "$1").into_owned();
        let assembly = llc(&["-start-before=stack-frame-layout"], &mended)?;

        let bodies = assembly
            .split("; @f")
            .skip(1)
            .map(|function| statements(function.split(".Lfunc_end").next().unwrap_or("")));
        let codes = bodies.map(|body| text::assemble(target, &body).finish().context("cannot assemble LLVM's answer"));
        let codes = codes.collect::<Result<Vec<_>>>()?;
        ensure!(codes.len() == sequences.len(), "llc gave {} functions for {}", codes.len(), sequences.len());
        Ok(codes)
    }
}

fn features(target: Target) -> String {
    let mut features = Vec::new();
    if target.with_wave_size(WaveSize::Wave32).is_ok() {
        features.push(format!("+wavefrontsize{}", target.wave_size().lanes()));
    }
    features.extend((target.generation() >= Generation::Gfx11).then(|| "+real-true16".into()));
    features.extend(target.xnack().map(|is_on| if is_on { "+xnack" } else { "-xnack" }.into()));
    features.join(",")
}

/// The instructions and labels of a function's listing, after the rest of its first line.
fn statements(listing: &str) -> String {
    let lines = listing.lines().skip(1).map(|line| line.split(';').next().unwrap_or("").trim().replace(".LBB", "LBB"));
    lines.filter(|line| !line.is_empty() && !line.starts_with('.')).collect::<Vec<_>>().join(text::SEPARATOR)
}

/// Runs a command on some text, and gives what it prints.
fn filter(command: &mut Command, input: &str) -> Result<String> {
    let mut file: fs::File = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    workspace::output(command.stdin(file))
}
