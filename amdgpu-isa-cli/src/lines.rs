//! Batch mode: exactly one line of output for each line of standard input.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::ExitCode;

use amdgpu_isa::{Instruction, Target};
use anyhow::{Context, Result, anyhow, ensure};

use crate::escape::Inert;
use crate::hex::Bare;
use crate::{BAD_INPUT, asm, hex, limits};

/// Calls `answer` on each trimmed line, and prints what it appends to the string, or its error.
///
/// Output is flushed before waiting for input, so another program can send one line at a time and read each answer.
pub fn run(mut answer: impl FnMut(&str, &mut String) -> Result<()>) -> Result<ExitCode> {
    let mut input = BufReader::with_capacity(1 << 16, io::stdin().lock());
    let mut output = io::stdout().lock();
    let mut line = Vec::new();
    let mut answers = String::new();
    let mut status = ExitCode::SUCCESS;
    loop {
        if memchr::memchr(b'\n', input.buffer()).is_none() {
            output.write_all(answers.as_bytes())?;
            output.flush()?;
            answers.clear();
        }
        if !read_line(&mut input, &mut line).context("cannot read standard input")? {
            return Ok(status);
        }
        let start = answers.len();
        let answered = if line.len() > limits::LINE_BYTES {
            Err(anyhow!("the line is over {} bytes", limits::LINE_BYTES))
        } else {
            let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&line);
            answer(text.trim_ascii(), &mut answers)
        };
        if let Err(error) = answered {
            answers.truncate(start);
            write!(answers, "error: {}", Inert(error))?;
            status = ExitCode::from(BAD_INPUT);
        }
        answers.push('\n');
    }
}

/// Reads a line without its newline, and keeps at most one byte past the limit. Returns false at the end of input.
fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    let most = limits::LINE_BYTES + 1;
    let read = input.by_ref().take(most as u64).read_until(b'\n', line)?;
    if line.pop_if(|last| *last == b'\n').is_none() && read == most {
        input.skip_until(b'\n')?;
    }
    Ok(read > 0)
}

/// `asm --lines`.
pub fn assemble(target: Target) -> Result<ExitCode> {
    run(|line, answer| {
        let encoded = target.encode(&parse_text(target, line)?)?;
        hex::push_bytes(answer, encoded.bytes());
        Ok(())
    })
}

/// `disasm --lines`.
pub fn disassemble(target: Target, bare: Bare) -> Result<ExitCode> {
    let mut bytes = Vec::new();
    run(|line, answer| {
        let instruction = decode_hex(target, line, bare, &mut bytes)?;
        Ok(write!(answer, "{}", target.display(&instruction))?)
    })
}

/// Parses a line that holds one instruction, and perhaps a `;` or `//` comment.
pub fn parse_text(target: Target, line: &str) -> Result<Instruction> {
    Ok(target.parse(asm::without_line_comment(line).trim_ascii_end())?)
}

/// Decodes a line of hex that must be exactly one instruction, and leaves its bytes in `bytes`.
pub fn decode_hex(target: Target, line: &str, bare: Bare, bytes: &mut Vec<u8>) -> Result<Instruction> {
    decode_exactly(target, line, bare, bytes).map_err(|error| with_words_hint(error, target, line, bare))
}

/// Adds a hint about `--words` to `error`, if the line would have decoded with that option.
pub fn with_words_hint(error: anyhow::Error, target: Target, line: &str, bare: Bare) -> anyhow::Error {
    match as_words(target, line).filter(|_| bare == Bare::Bytes) {
        Some(instruction) => anyhow!("{error:#}; as words, with --words, it is `{}`", target.display(&instruction)),
        None => error,
    }
}

/// Decodes a line of hex as `--words` would, and returns the instruction if reading bytes gives a different result.
pub fn as_words(target: Target, line: &str) -> Option<Instruction> {
    let decode = |bare| decode_exactly(target, line, bare, &mut Vec::new()).ok();
    decode(Bare::Words).filter(|&instruction| decode(Bare::Bytes) != Some(instruction))
}

fn decode_exactly(target: Target, line: &str, bare: Bare, bytes: &mut Vec<u8>) -> Result<Instruction> {
    hex::parse_bytes(line, bare, bytes)?;
    let (instruction, size) = target.decode(bytes)?;
    let given = bytes.len();
    ensure!(size == given, "the instruction ends after {size} of the {given} bytes");
    Ok(instruction)
}
