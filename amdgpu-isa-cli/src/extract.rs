//! `extract`: writes each code object of a file to a file of its own.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use amdgpu_isa_files::CodeObject;
use amdgpu_isa_files::container::{self, Contents};
use anyhow::{Context, Result};

use crate::arguments::Extract;
use crate::escape::Inert;
use crate::filter::{Skipped, TargetFilter};
use crate::{files, info};

/// Writes the code objects, and prints the path of each.
pub fn run(arguments: &Extract) -> Result<ExitCode> {
    let name = files::name(&arguments.file);
    let input = files::open(&arguments.file).with_context(|| name.clone())?;
    let mut targets = TargetFilter::new(arguments.target);
    let mut skipped = Skipped::default();
    let (mut number, mut written) = (0, 0);
    container::read(input, &name, |entry| -> Result<()> {
        let Contents::CodeObject(bytes) = &entry.contents else {
            skipped.add(&entry.name, info::other_contents(&entry)?);
            return Ok(());
        };
        let object = CodeObject::parse(bytes).with_context(|| entry.place.clone())?;
        number += 1;
        if targets.keeps(&object) {
            let path = arguments.output.join(file_name(&arguments.file, number, &object));
            let outcome = fs::create_dir_all(&arguments.output).and_then(|()| files::write(&path, bytes));
            outcome.with_context(|| format!("cannot write {}", path.display()))?;
            written += 1;
            // Ignore a closed pipe: the files are the real output, so extraction continues.
            let _ = writeln!(io::stdout(), "{}", Inert(path.display()));
        }
        Ok(())
    })?;
    if written == 0 {
        targets.explain_nothing(&name)?;
        skipped.explain_nothing(&name)?;
    }
    skipped.warn();
    Ok(ExitCode::SUCCESS)
}

/// Makes an output file's name. It uses no text from inside the input, which could be a path out of the folder.
fn file_name(input: &Path, number: u64, object: &CodeObject) -> String {
    let stem = input.file_prefix().filter(|stem| *stem != "-").map_or("stdin".into(), |stem| stem.to_string_lossy());
    let processor = match object.target() {
        // Windows does not allow colons in file names.
        Some(target) => target.to_string().replace(':', "_"),
        None => format!("unknown{:x}", object.machine()),
    };
    format!("{stem}-{number}-{processor}.{}", if object.is_linked() { "hsaco" } else { "o" })
}
