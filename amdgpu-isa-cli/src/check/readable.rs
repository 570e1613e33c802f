//! Prints findings as text, laid out like a compiler's errors.

use std::io::{self, Write};

use amdgpu_isa::sequence::{Finding, Placement, Severity};
use clap::builder::styling::{AnsiColor, Style};

use super::located::{Located, Site};
use super::output::{Counts, WARNINGS_SHOWN, total};
use crate::escape::Inert;
use crate::report::counted;

const MARGIN: Style = AnsiColor::BrightBlue.on_default().bold();
const BOLD: Style = Style::new().bold();
/// How many macro calls and includes are shown.
const CALLERS_SHOWN: usize = 4;

pub fn write_finding(output: &mut Vec<u8>, finding: &Finding, located: &Located) -> io::Result<()> {
    let (level, colour) = if finding.is_warning() { ("warning", AnsiColor::Yellow) } else { ("error", AnsiColor::Red) };
    let (style, later) = (colour.on_default().bold(), &located.later);
    let description = Inert(finding.description().trim_end_matches('.'));
    writeln!(output, "{style}{level}[{}]{style:#}{BOLD}: {description}{BOLD:#}", finding.rule())?;

    let width = located.earlier.iter().chain([later]).map(|site| margin(site).len()).max().unwrap_or(0);
    let indent = " ".repeat(width);
    writeln!(output, "{indent}{MARGIN}-->{MARGIN:#} {} for {}", Inert(place(later)), located.target)?;
    writeln!(output, "{indent} {MARGIN}|{MARGIN:#}")?;
    if let Some(earlier) = &located.earlier {
        let mut label =
            String::from(if earlier.offset < later.offset { "after this" } else { "after this, by a branch back" });
        if earlier.file != later.file {
            label += &format!(", in {}", earlier.file);
        }
        write_line(output, earlier, width, ('-', MARGIN), &label)?;
    }
    let register = finding.register().map(|register| format!("on {register}")).unwrap_or_default();
    write_line(output, later, width, ('^', style), &register)?;

    let callers = later.callers.iter().take(CALLERS_SHOWN).map(|caller| ("note", caller.clone()));
    let advice = finding.advice().map(|advice| ("note", advice.to_owned()));
    for (kind, text) in callers.chain(advice).chain(remedy(finding, located).map(|text| ("help", text))) {
        writeln!(output, "{indent} {MARGIN}={MARGIN:#} {BOLD}{kind}{BOLD:#}: {}", Inert(text))?;
    }
    writeln!(output)
}

fn margin(site: &Site) -> String {
    site.line.map_or_else(|| format!("{:#x}", site.address.unwrap_or(site.offset as u64)), |line| line.to_string())
}

fn place(site: &Site) -> String {
    let column = site.column.map(|column| format!(":{column}")).unwrap_or_default();
    let function = site.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    format!("{}:{}{column}{function}", site.file, margin(site))
}

fn write_line(
    output: &mut Vec<u8>,
    site: &Site,
    width: usize,
    (mark, style): (char, Style),
    label: &str,
) -> io::Result<()> {
    let text = Inert(site.instruction.as_deref().unwrap_or("(not an instruction)").replace('\t', " ")).to_string();
    let underline = format!("{} {}", mark.to_string().repeat(text.chars().count()), Inert(label));
    writeln!(output, "{MARGIN}{:>width$} |{MARGIN:#} {text}", margin(site))?;
    writeln!(output, "{:width$} {MARGIN}|{MARGIN:#} {style}{}{style:#}", "", underline.trim_end())
}

fn remedy(finding: &Finding, located: &Located) -> Option<String> {
    let runs = finding.remedy().chunk_by(|a, b| a == b).map(|run| {
        let times = if run.len() > 1 { format!(" {} times", run.len()) } else { String::new() };
        format!("`{}`{times}", located.target.display(&run[0]))
    });
    let instructions = Some(runs.collect::<Vec<_>>().join(", then ")).filter(|text| !text.is_empty())?;
    Some(match finding.placement() {
        Placement::Start => format!("start the kernel with {instructions}"),
        Placement::Before => format!("insert {instructions} before it"),
        Placement::Replace => format!("replace it with {instructions}"),
        Placement::After => format!("insert {instructions} after it"),
    })
}

/// Writes the number of findings for each rule, and the totals. Writes nothing if there are no findings.
pub fn write_summary(output: &mut Vec<u8>, counts: &Counts, shows_all_warnings: bool) -> io::Result<()> {
    if counts.is_empty() {
        return Ok(());
    }
    for (&(severity, rule), &count) in counts.iter().rev() {
        let is_cut = severity == Severity::Warning && count > WARNINGS_SHOWN && !shows_all_warnings;
        let note = if is_cut { format!(" ({WARNINGS_SHOWN} shown; --all-warnings shows all)") } else { String::new() };
        writeln!(output, "{count:>7} {:<7} {rule}{note}", severity.name())?;
    }
    let errors = counted(total(counts, Severity::Error), "error");
    let unknown = counted(total(counts, Severity::Unknown), "place");
    writeln!(
        output,
        "{errors}, {unknown} that cannot be followed, {}",
        counted(total(counts, Severity::Warning), "warning")
    )
}
