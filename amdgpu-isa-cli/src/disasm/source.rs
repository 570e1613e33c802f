//! `disasm --source`: one code object as a source file.

use std::io::{self, Write};
use std::process::ExitCode;

use amdgpu_isa_files::edit::Program;
use anyhow::{Context, Result, bail};

use crate::arguments::Disasm;
use crate::scan::{self, Code};

pub fn run(arguments: &Disasm) -> Result<ExitCode> {
    let mut source = None;
    scan::run(std::slice::from_ref(&arguments.file), &arguments.selection, false, &mut |codes| {
        if let Some(second) = codes.get(usize::from(source.is_none())) {
            bail!("{}: this is a second code object; choose one with --target, or use `extract`", second.place);
        }
        if let Some(code) = codes.first() {
            source = Some(print(code).with_context(|| code.place.to_owned())?);
        }
        Ok(())
    })?;
    let mut output = io::stdout().lock();
    output.write_all(source.unwrap_or_default().as_bytes())?;
    output.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn print(code: &Code) -> Result<String> {
    let object = code.object.context("--source needs a code object; for raw code, use --exact")?;
    Ok(Program::new(&object)?.to_source()?)
}
