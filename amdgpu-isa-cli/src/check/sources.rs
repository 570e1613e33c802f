//! Checking assembly source.

use std::path::Path;

use amdgpu_isa::Instruction;
use amdgpu_isa::sequence::Finding;
use amdgpu_isa_files::source::{self, Format, Function, Section};
use anyhow::Result;

use super::arguments::Check;
use super::located::{Located, Site};
use super::output::Output;
use crate::filter::NameFilter;
use crate::{asm, files};

/// Assembles and checks one source file. If it does not assemble, prints the errors and returns false.
pub fn check(arguments: &Check, name: &str, bytes: &[u8], names: &mut NameFilter, output: &mut Output) -> Result<bool> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let path = arguments.files.iter().find(|path| files::name(path) == name).map_or(Path::new(name), |path| path);
    let selection = &arguments.selection;
    let options = arguments.input.options(path, Format::Object, selection.target, selection.wave64).with_statements();
    let Some(assembly) = asm::reported(name, &text, source::assemble(name, &text, &options), false)? else {
        names.assume_matched();
        return Ok(false);
    };

    let options = arguments.options();
    for section in assembly.sections().iter().filter(|section| section.is_code()) {
        // A pattern also counts as matched by a function that has no findings.
        names.keeps(&Vec::from_iter(section.functions().iter().map(|function| function.name().as_bytes())));
        let mut findings: Vec<_> = section.sequences().iter().flat_map(|it| it.check(&options)).collect();
        findings.sort_by_key(Finding::offset);
        for finding in &findings {
            let function = function_at(section, finding.offset()).map(|function| function.name().as_bytes());
            if names.keeps_all() || names.keeps(function.as_slice()) {
                output.add(finding, || locate(name, section, finding))?;
            }
        }
    }
    output.flush()?;
    Ok(true)
}

fn function_at(section: &Section, offset: usize) -> Option<&Function> {
    let functions = section.functions();
    functions[..functions.partition_point(|function| function.range().start <= offset)].last()
}

fn locate(name: &str, section: &Section, finding: &Finding) -> Located {
    let target = finding.target();
    let site = |offset: usize, instruction: Option<Instruction>| {
        let statement = section.statement_at(offset);
        let location = statement.map(|statement| statement.location());
        let decoded = || instruction.map(|instruction| target.display(&instruction).to_string());
        let callers = location.into_iter().flat_map(|location| location.callers());
        Site {
            file: location.map_or(name, |location| location.file()).to_owned(),
            function: function_at(section, offset).map(|it| it.name().to_owned()).filter(|name| !name.is_empty()),
            offset,
            address: None,
            line: location.map(|location| location.line()),
            column: location.map(|location| location.column()),
            instruction: statement.map(|statement| statement.text().to_owned()).or_else(decoded),
            callers: callers.map(|(how, location)| format!("{how} at {location}")).collect(),
        }
    };
    let earlier = finding.earlier().map(|(offset, instruction)| site(offset, Some(instruction)));
    Located { target, later: site(finding.offset(), finding.instruction()), earlier }
}
