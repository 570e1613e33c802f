//! `asm`: assembles a source file to raw bytes, an object or a listing.

pub mod arguments;
mod diagnostics;
mod listing;

use std::path::Path;
use std::process::ExitCode;

use amdgpu_isa::Target;
use amdgpu_isa_files::source::{self, Assembly, Errors, Format, Options};
use anyhow::{Context, Result, ensure};

use self::arguments::{Asm, Emit};
use crate::check::arguments::Assumption;
use crate::{BAD_INPUT, files, lines, report};

pub fn run(arguments: &Asm) -> Result<ExitCode> {
    if arguments.lines {
        return lines::assemble(arguments.required_target());
    }
    let (name, target) = (files::name(&arguments.file), arguments.chosen_target());
    let output = arguments.output.as_deref();
    ensure!(
        !output.is_some_and(|path| files::overwrites(path, &arguments.file)),
        "{name}: the output would replace the source"
    );
    let bytes = files::read(&arguments.file).with_context(|| name.clone())?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);

    let options = |format| options(arguments, target, format);
    let assemble = |options: Options| source::assemble(&name, &text, &options);
    let by_name = output.and_then(Emit::of_name);
    let mut outcome = match arguments.emit {
        Some(emit) => assemble(options(emit.format())),
        None => assemble(options(by_name.unwrap_or(Emit::Obj).format()).raw_if_plain()),
    };
    let is_guess = output.is_some() && arguments.emit.or(by_name).is_none();
    if let Some(assembly) = outcome.as_ref().ok().filter(|assembly| is_guess && assembly.format() != Format::Raw) {
        ensure!(
            assembly.has_only_code(),
            "{name}: the source has kernels or several sections; add --emit hsaco, obj or raw"
        );
        outcome = assemble(options(Format::Raw));
    }

    let is_stdout_free = output.is_some_and(|path| !files::is_standard_output(path));
    let Some(assembly) = reported(&name, &text, outcome, is_stdout_free)? else { return Ok(ExitCode::from(BAD_INPUT)) };
    match output {
        Some(path) => write(path, &assembly)?,
        None => listing::print(&assembly)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn options(arguments: &Asm, target: Option<Target>, format: Format) -> Options {
    let mut options = arguments.input.options(&arguments.file, format, target, arguments.wave64);
    if let Some(fix) = arguments.fix {
        options = options.mend(arguments.assume.iter().fold(fix.options(), Assumption::add_to));
    }
    if arguments.output.is_none() { options.with_statements() } else { options }
}

/// Prints the assembler's diagnostics, and returns the assembly unless it had errors. `.print` goes to standard output
/// if `is_stdout_free`.
pub fn reported(
    name: &str,
    text: &str,
    outcome: Result<Assembly, Errors>,
    is_stdout_free: bool,
) -> Result<Option<Assembly>> {
    // Ignore a failure to print, so that the exit status still reports whether the source had errors.
    match &outcome {
        Ok(assembly) => _ = diagnostics::print(assembly.diagnostics(), is_stdout_free),
        Err(errors) => {
            ensure!(!text.contains('\0'), "{name}: this is not text: it has a zero byte");
            let _ = diagnostics::print(errors.diagnostics(), is_stdout_free);
            report::error(format_args!("{name}: {}; nothing was written", diagnostics::count_errors(errors)));
        }
    }
    Ok(outcome.ok())
}

fn write(path: &Path, assembly: &Assembly) -> Result<()> {
    let advice = match Emit::of_name(path).filter(|_| assembly.format() == Format::Raw) {
        Some(Emit::Hsaco) => Some("ROCm cannot load; a code object takes --emit hsaco"),
        Some(Emit::Obj) => Some("a linker cannot read; an object takes --emit obj"),
        _ => None,
    };
    if let Some(advice) = advice {
        report::warning(format_args!("{} gets raw bytes, which {advice}", path.display()));
    }
    files::write(path, assembly.bytes()).with_context(|| format!("cannot write {}", path.display()))
}

/// Strips a `;` or `//` comment from `line`. As in LLVM, a line that starts with `#` is also a comment.
#[inline]
pub fn without_line_comment(line: &str) -> &str {
    let bytes = line.as_bytes();
    if bytes.trim_ascii_start().starts_with(b"#") {
        return "";
    }
    memchr::memchr2_iter(b';', b'/', bytes)
        .find(|&at| bytes[at] == b';' || bytes.get(at + 1) == Some(&b'/'))
        .map_or(line, |at| &line[..at])
}
