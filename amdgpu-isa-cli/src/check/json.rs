//! The output of `check --json`: one JSON object, with each finding on a line of its own.

use std::io::Write;

use amdgpu_isa::sequence::{Finding, Placement, Severity};
use anyhow::Result;
use serde::Serialize;

use super::located::{Located, Site};
use super::output::{Counts, total};

const START: &str = "{\"findings\":[";

#[derive(Serialize)]
struct Row<'a> {
    severity: &'static str,
    rule: &'static str,
    description: &'static str,
    target: String,
    wave_size: u32,
    #[serde(flatten)]
    later: &'a Site,
    earlier: &'a Option<Site>,
    register: Option<String>,
    remedy: Vec<String>,
    placement: Option<&'static str>,
    advice: Option<&'static str>,
}

pub fn write_finding(output: &mut Vec<u8>, finding: &Finding, located: &Located, is_first: bool) -> Result<()> {
    let placement = match finding.placement() {
        Placement::Start => "start",
        Placement::Before => "before",
        Placement::Replace => "replace",
        Placement::After => "after",
    };
    let row = Row {
        severity: finding.severity().name(),
        rule: finding.rule(),
        description: finding.description(),
        target: located.target.to_string(),
        wave_size: located.target.wave_size().lanes(),
        later: &located.later,
        earlier: &located.earlier,
        register: finding.register().map(|register| register.to_string()),
        remedy: finding.remedy().iter().map(|it| located.target.display(it).to_string()).collect(),
        placement: (!finding.remedy().is_empty()).then_some(placement),
        advice: finding.advice(),
    };
    writeln!(output, "{}", if is_first { START } else { "," })?;
    Ok(serde_json::to_writer(output, &row)?)
}

pub fn write_end(output: &mut Vec<u8>, counts: &Counts, is_clean: bool) -> Result<()> {
    let [errors, unknown, warnings] =
        [Severity::Error, Severity::Unknown, Severity::Warning].map(|it| total(counts, it));
    let start = if counts.is_empty() { START } else { "\n" };
    let totals = format!("\"errors\":{errors},\"unknown\":{unknown},\"warnings\":{warnings}");
    Ok(writeln!(output, "{start}],{totals},\"clean\":{is_clean}}}")?)
}
