//! Checking code objects and raw code.

use amdgpu_isa::sequence::{Finding, Options, Sequence};
use amdgpu_isa::{Instruction, Target};
use amdgpu_isa_files::code_object::{Part, Role, Section};

use super::located::{Located, Site};
use crate::scan::Code;

/// Checks every section of `code`, and returns each finding with the index of its section.
pub fn check(code: &Code, options: &Options) -> Vec<(usize, Finding)> {
    let mut all = Vec::new();
    for (position, section) in code.sections.iter().enumerate() {
        let mut findings: Vec<_> = sequences(code, section).iter().flat_map(|it| it.check(options)).collect();
        findings.sort_by_key(Finding::offset);
        all.extend(findings.into_iter().map(|finding| (position, finding)));
    }
    all
}

/// Pairs each part with the target that it runs on. Code outside any function, which has only plain labels, takes the
/// target of the function before it.
fn with_targets<'s, 'a>(section: &'s Section<'a>) -> impl Iterator<Item = (&'s Part<'a>, Target)> {
    let mut target = section.parts.iter().find(|part| part.role != Role::Gap).map(|part| part.target);
    section.parts.iter().map(move |part| {
        target = if part.role == Role::Gap { target } else { Some(part.target) };
        (part, target.unwrap_or(part.target))
    })
}

/// Builds one sequence for each wave size in the section. In each, the functions of the other wave size and those that
/// are not selected are marked as data.
fn sequences<'a>(code: &Code, section: &Section<'a>) -> Vec<Sequence<'a>> {
    let mut sequences: Vec<(Target, Sequence, usize)> = Vec::new();
    for (part, target) in with_targets(section) {
        let position = sequences.iter().position(|known| known.0 == target).unwrap_or_else(|| {
            sequences.push((target, Sequence::new(target, section.bytes), 0));
            sequences.len() - 1
        });
        let (_, sequence, end) = &mut sequences[position];
        let start = part.spans[0].range.start;
        match part.role {
            // Raw code has no symbols, so its call targets are not known to be functions. Do not declare it a kernel.
            Role::Kernel if code.object.is_none() => {}
            Role::Kernel => sequence.add_kernel(start),
            Role::Function => sequence.add_function(start),
            _ => {}
        }
        for span in part.spans.iter().filter(|span| !span.is_data) {
            sequence.add_data(*end..span.range.start);
            *end = span.range.end;
        }
    }
    let finish = |(_, mut sequence, end): (_, Sequence<'a>, usize)| {
        sequence.add_data(end..section.bytes.len());
        sequence
    };
    sequences.into_iter().map(finish).collect()
}

pub fn locate(code: &Code, section: usize, finding: &Finding) -> Located {
    let (section, target) = (&code.sections[section], finding.target());
    let site = |offset: usize, instruction: Option<Instruction>| {
        let before = &section.parts[..section.parts.partition_point(|part| part.spans[0].range.start <= offset)];
        let function = before.iter().rfind(|part| part.role != Role::Gap).and_then(|part| part.spans[0].names.first());
        Site {
            file: code.place.to_owned(),
            function: function.map(|name| String::from_utf8_lossy(name).into_owned()),
            offset,
            address: Some(section.address.wrapping_add(offset as u64)),
            line: None,
            column: None,
            instruction: instruction.map(|instruction| target.display(&instruction).to_string()),
            callers: Vec::new(),
        }
    };
    let earlier = finding.earlier().map(|(offset, instruction)| site(offset, Some(instruction)));
    Located { target, later: site(finding.offset(), finding.instruction()), earlier }
}
