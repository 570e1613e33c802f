//! `asm`: a source file to raw bytes.

pub(crate) mod arguments;
mod assembler;
mod diagnostics;
mod directives;
mod literal;
mod source;
mod symbols;

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::process::ExitCode;

use amdgpu_isa::Target;
use anyhow::{Context, Result, ensure};

use self::arguments::Asm;
use self::assembler::Assembler;
pub use self::diagnostics::Diagnostic;
pub(crate) use self::source::without_line_comment;
use crate::escape::Inert;
use crate::{BAD_INPUT, files, hex, lines};

/// The result of assembling.
pub struct Program {
    /// The machine code.
    pub bytes: Vec<u8>,
    /// Each statement's range in the source and in `bytes`, if a listing was asked for.
    statements: Vec<(Range<usize>, Range<usize>)>,
}

/// Assembles `source`, or gives all of its errors in order. `listing` records each statement.
pub fn assemble(target: Target, source: &str, listing: bool) -> Result<Program, Vec<Diagnostic>> {
    let text = source::prepare(source).map_err(|diagnostic| vec![diagnostic])?;
    Assembler::new(target, &text, listing).run()
}

pub(crate) fn run(arguments: &Asm) -> Result<ExitCode> {
    let target = arguments.target.resolve();
    if arguments.lines {
        return lines::assemble(target);
    }
    let name = files::name(&arguments.file);
    let bytes = files::read(&arguments.file).with_context(|| name.clone())?;
    let (source, ..) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(memchr::memchr(0, source.as_bytes()).is_none(), "{name}: this is not text: it has a zero byte");
    let program = match assemble(target, &source, arguments.output.is_none()) {
        Ok(program) => program,
        Err(errors) => {
            // The exit status still tells of the errors if nobody reads them.
            let _ = diagnostics::print(&name, &source, &errors);
            return Ok(ExitCode::from(BAD_INPUT));
        }
    };
    match &arguments.output {
        Some(path) => {
            ensure!(!files::overwrites(path, &arguments.file), "{name}: the output would replace the source");
            files::write(path, &program.bytes).with_context(|| format!("cannot write {}", path.display()))?;
        }
        None => print_listing(&source, &program)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints each statement after its offset and its bytes in memory order.
fn print_listing(source: &str, program: &Program) -> Result<()> {
    /// Room for the longest instruction, so that only data takes more than one row.
    const ROW_BYTES: usize = 32;
    /// The column of the text, after an instruction of three words.
    const TEXT_COLUMN: usize = 36;
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut row = String::new();
    for (text, bytes) in &program.statements {
        for (index, chunk) in program.bytes[bytes.clone()].chunks(ROW_BYTES).enumerate() {
            row.clear();
            write!(row, "{:08x}: ", bytes.start + index * ROW_BYTES)?;
            hex::push_bytes(&mut row, chunk.iter().copied());
            if index == 0 {
                let padding = TEXT_COLUMN.saturating_sub(row.len()).max(2);
                row.extend(std::iter::repeat_n(' ', padding));
                for word in source[text.clone()].split_ascii_whitespace() {
                    write!(row, "{} ", Inert(word))?;
                }
                row.pop();
            }
            writeln!(output, "{row}")?;
        }
    }
    Ok(output.flush()?)
}
