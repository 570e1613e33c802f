//! Errors in a source file, shown under the line that has them.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use memchr::memchr2_iter;

use crate::escape::{Inert, is_active};
use crate::report::{self, counted};

/// How much of a line is shown on each side of an error's start.
const CONTEXT_BYTES: usize = 200;

/// An error in a source file.
#[derive(Debug)]
pub struct Diagnostic {
    /// The bytes of the source that are at fault.
    pub span: Range<usize>,
    /// What is wrong.
    pub message: String,
}

/// Prints `errors`, which are in source order, and their number.
pub fn print(name: &str, source: &str, errors: &[Diagnostic]) -> io::Result<()> {
    let name = Inert(name).to_string();
    let renderer = Renderer::styled();
    let mut output = anstream::stderr();
    let mut remaining = errors.iter().peekable();
    let mut text = String::new();
    for (number, line) in (1..).zip(lines(source)) {
        while let Some(error) = remaining.next_if(|error| error.span.start <= line.end) {
            let start = error.span.start.max(line.start);
            let first = source.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES));
            let last = source.floor_char_boundary(start + CONTEXT_BYTES);
            let shown = first.max(line.start)..last.min(line.end);
            let excerpt = harmless(&source[shown.clone()]);
            let within = |at: usize| excerpt.floor_char_boundary(at.max(start) - shown.start);
            let underline = AnnotationKind::Primary.span(within(start)..within(error.span.end));
            let snippet = Snippet::source(&excerpt).line_start(number).annotation(underline);
            let title = Level::ERROR.primary_title(Inert(&error.message).to_string());
            // The renderer would count the column from the start of a cut line.
            let group = if shown.start == line.start {
                title.element(snippet.path(&name))
            } else {
                let origin = Origin::path(&name).line(number);
                let column = start - line.start + 1;
                title.element(origin.char_column(column)).element(snippet)
            };
            text += &renderer.render(&[group]);
            text += "\n\n";
            if text.len() > 1 << 16 {
                output.write_all(std::mem::take(&mut text).as_bytes())?;
            }
        }
    }
    output.write_all(text.as_bytes())?;
    let count = counted(errors.len() as u64, "error");
    report::error(format_args!("{name}: {count}; nothing was written"));
    Ok(())
}

/// The range of each line, without its LF, CRLF or CR.
fn lines(source: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = source.as_bytes();
    let mut start = 0;
    let ends = memchr2_iter(b'\n', b'\r', bytes).chain([bytes.len()]);
    ends.filter_map(move |end| {
        let line = start..end;
        start = end + 1;
        let is_inside_crlf = end > 0 && bytes[end - 1..].starts_with(b"\r\n");
        (!is_inside_crlf).then_some(line)
    })
}

/// `text` with a `?` for each byte that a terminal would act on, so that offsets stay the same.
fn harmless(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) && character != '\t' {
            result.extend(std::iter::repeat_n('?', character.len_utf8()));
        } else {
            result.push(character);
        }
    }
    result
}
