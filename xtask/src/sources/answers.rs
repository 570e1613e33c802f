//! Regenerates LLVM's expected results in the test cases for the assembler's directives.

use std::{fmt::Write, fs};

use anyhow::{Context, Result, ensure};

use super::{
    case_file::{Case, DEFINITION, REFUSED, cases},
    llvm_mc, summary_of,
};
use crate::workspace;

pub fn run() -> Result<()> {
    let folder = workspace::path("amdgpu-isa-files/tests/files/source");
    let scratch = tempfile::tempdir()?;
    let [input, object] = ["case.s", "case.o"].map(|name| scratch.path().join(name));
    for path in workspace::files(&folder.join("cases"), &["txt"])? {
        let (old, mut new) = (fs::read_to_string(&path)?, String::new());
        for Case { target, title, source, answer: old_answer } in cases(&old) {
            fs::write(&input, source)?;
            let mut command = llvm_mc(target, &[]);
            command.arg(format!("--defsym={}={}", DEFINITION.0, DEFINITION.1)).arg("-I").arg(folder.join("include"));
            let done = command
                .arg(&input)
                .arg("-o")
                .arg(&object)
                .output()
                .with_context(|| workspace::cannot_start(&command))?;
            ensure!(matches!(done.status.code(), Some(0 | 1)), "llvm-mc crashes on \"{title}\"");
            let answer = if done.status.success() { summary_of(&object)? } else { REFUSED.to_owned() };
            if answer != old_answer {
                println!(
                    "{target}: {title}: {}",
                    String::from_utf8_lossy(&done.stderr).lines().next().unwrap_or("a new answer")
                );
            }
            write!(new, "=== {target}: {title}\n{source}>>>\n{answer}")?;
        }
        fs::write(&path, new)?;
    }
    Ok(())
}
