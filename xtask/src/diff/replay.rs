//! Reruns only the inputs that an earlier run logged, which is faster than repeating that run.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result};

use super::{compare::Comparison, report::Report};
use crate::vector_format::Processor;

#[derive(Default)]
pub struct Inputs {
    texts: Vec<String>,
    bytes: Vec<Vec<u8>>,
}

pub fn read(log: &Path) -> Result<BTreeMap<Processor, Inputs>> {
    let lines = fs::read_to_string(log).with_context(|| format!("cannot read {}", log.display()))?;
    let mut by_processor = BTreeMap::<Processor, Inputs>::new();
    for (number, line) in (1..).zip(lines.lines()) {
        let field = line.split('\t').nth(2).and_then(|field| field.split_once("  "));
        let (processor, input) = field.with_context(|| format!("{}:{number}: not a line of a log", log.display()))?;
        let inputs = by_processor.entry(processor.into()).or_default();
        match hex::decode(input) {
            Ok(bytes) => inputs.bytes.push(bytes),
            Err(_) => inputs.texts.push(input.replace("\\t", "\t")),
        }
    }
    Ok(by_processor)
}

pub fn compare(by_processor: &BTreeMap<Processor, Inputs>, report: &mut Report) -> Result<()> {
    for (processor, inputs) in by_processor {
        let comparison = Comparison::new(processor)?;
        for verdict in comparison.texts(&inputs.texts)?.into_iter().chain(comparison.bytes(&inputs.bytes)?) {
            report.add(verdict)?;
        }
        report.close_processor(processor);
    }
    Ok(())
}
