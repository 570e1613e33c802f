//! Prints the assembler's errors and warnings, each with its source line and the macro calls and includes behind it.

use std::io::{self, Write};

use amdgpu_isa_files::source::{Diagnostic, Errors, Location, Severity};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::escape::{Inert, is_active};
use crate::report::counted;

/// How many macro calls and `.include`s are shown at each end of a longer chain.
const CHAIN_ENDS: usize = 4;

/// Prints the diagnostics on standard error. If `is_stdout_free`, `.print` goes to standard output, as in LLVM.
pub fn print(diagnostics: &[Diagnostic], is_stdout_free: bool) -> io::Result<()> {
    let renderer = Renderer::styled();
    let mut output = anstream::stderr();
    let mut text = String::new();
    for diagnostic in diagnostics {
        match diagnostic.severity() {
            Severity::Print if is_stdout_free => writeln!(io::stdout(), "{}", Inert(diagnostic.message()))?,
            Severity::Print => text += &format!("{}\n", Inert(diagnostic.message())),
            severity => {
                let level = if severity == Severity::Error { Level::ERROR } else { Level::WARNING };
                text += &renderer.render(&groups(level, diagnostic));
                text += "\n\n";
            }
        }
        if text.len() > 1 << 16 {
            output.write_all(std::mem::take(&mut text).as_bytes())?;
        }
    }
    output.write_all(text.as_bytes())
}

/// Returns the number of errors as text, such as "2 errors".
pub fn count_errors(errors: &Errors) -> String {
    counted(errors.diagnostics().iter().filter(|it| it.severity() == Severity::Error).count() as u64, "error")
}

fn groups(level: Level<'static>, diagnostic: &Diagnostic) -> Vec<Group<'static>> {
    let title = level.primary_title(Inert(diagnostic.message()).to_string());
    let mut groups = vec![with_line(Group::with_title(title), diagnostic.location())];
    let note = |text: String| Group::with_title(Level::NOTE.secondary_title(text));
    let callers = diagnostic.location().callers();
    let hidden = CHAIN_ENDS..callers.clone().count().saturating_sub(CHAIN_ENDS);
    for (index, (how, location)) in callers.enumerate() {
        if !hidden.contains(&index) {
            groups.push(with_line(note(Inert(how).to_string()), location));
        } else if index == hidden.start {
            groups.push(note(format!("and in {} more", hidden.len())));
        }
    }
    groups
}

fn with_line(group: Group<'static>, location: &Location) -> Group<'static> {
    let (excerpt, span) = location.excerpt();
    let name = Inert(location.file()).to_string();
    let starts_its_line = excerpt[..span.start].chars().count() + 1 == location.column();
    let snippet =
        Snippet::source(harmless(excerpt)).line_start(location.line()).annotation(AnnotationKind::Primary.span(span));
    // If the excerpt omits the start of the line, the renderer would compute the wrong column, so give it explicitly.
    if starts_its_line {
        group.element(snippet.path(name))
    } else {
        group.element(Origin::path(name).line(location.line()).char_column(location.column())).element(snippet)
    }
}

/// Replaces the characters that a terminal would act on with one `?` per byte, so that offsets stay the same.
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
