//! Differential testing: gives the same randomly mutated inputs to the library and to LLVM, and compares the results.

pub mod compare;
mod disagreement;
pub mod explained;
mod explained_constants;
mod explained_memory;
mod explained_newer;
mod mutate_bytes;
mod mutate_text;
mod opcodes;
mod ours;
mod replay;
mod report;
mod seeds;
pub mod statement;
mod values;

use std::path::PathBuf;

use amdgpu_isa::WaveSize;
use anyhow::{Error, Result};
use compare::{Comparison, Verdict};
use fastrand::Rng;
use regex_lite::Regex;
use report::Report;
use seeds::Seeds;

use crate::{oracle, vector_format::Processor, vectors, workspace};

/// Inputs are made and compared this many at a time, which bounds memory.
const BATCH: usize = 20_000;

#[derive(clap::Args)]
pub struct Options {
    /// Processors, separated by commas [default: those with vectors, or all with --opcodes]
    #[arg(long, value_delimiter = ',')]
    targets: Vec<String>,
    /// Number of inputs for each processor, divided between bytes and text and among its wave sizes
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(4..))]
    count: u32,
    /// Random seed; the same seed and vectors give the same inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Mutate only the vectors whose text matches this regular expression
    #[arg(long, value_name = "REGEX")]
    only: Option<Regex>,
    /// The folder of vectors to start from [default: tests/vectors]
    #[arg(long, value_name = "FOLDER")]
    vectors: Option<PathBuf>,
    /// Compare which opcodes and forms each processor has, and mutate nothing
    #[arg(long, conflicts_with_all = ["count", "seed", "only"])]
    opcodes: bool,
    /// Groups of disagreements to print, largest first
    #[arg(long, default_value_t = 40)]
    groups: usize,
    /// Examples to print for each group
    #[arg(long, default_value_t = 3)]
    examples: usize,
    /// Write each disagreement to a line of this file, starting with its explanation or `unexplained`
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Rerun the inputs in this file of --log lines, and mutate nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["targets", "count", "seed", "only", "opcodes"])]
    replay: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(log) = &options.replay {
        let inputs = replay::read(log)?;
        let mut report = Report::new(options.examples, options.log.as_deref())?;
        replay::compare(&inputs, &mut report)?;
        return report.finish(options.groups);
    }
    let folder = options.vectors.clone().unwrap_or_else(|| workspace::path("tests/vectors"));
    let seeds = Seeds::read(&folder, options.only.as_ref())?;
    let mut report = Report::new(options.examples, options.log.as_deref())?;
    let names = match (options.targets.is_empty(), options.opcodes) {
        (false, _) => options.targets.clone(),
        (true, false) => vectors::PROCESSORS.map(String::from).into(),
        (true, true) => oracle::processor_names()?,
    };
    for name in &names {
        if options.opcodes {
            opcodes::compare(&name.as_str().into(), &seeds, &mut report)?;
            continue;
        }
        let processors = wave_sizes(name)?;
        for processor in &processors {
            let count = options.count as usize / processors.len();
            compare_mutants(processor, &seeds, count, options.seed, &mut report)?;
        }
    }
    report.finish(options.groups)
}

/// Returns the named processor, and also its wave64 variant if it supports both wave sizes.
fn wave_sizes(name: &str) -> Result<Vec<Processor>> {
    let named = Processor::from(name);
    let wave64 = Processor { wave64: true, ..named.clone() };
    let is_wave32 = named.target().map_err(Error::msg)?.wave_size() == WaveSize::Wave32;
    Ok(if is_wave32 && wave64.target().is_ok() { vec![named, wave64] } else { vec![named] })
}

fn compare_mutants(processor: &Processor, seeds: &Seeds, count: usize, seed: u64, report: &mut Report) -> Result<()> {
    let comparison = Comparison::new(processor)?;
    let has_disassembler = comparison.oracle.has_disassembler()?;
    let seeds = seeds.for_processor(processor);
    // Mix the processor's name into the seed, so that its inputs do not depend on the other processors in the run.
    let mix = |seed: u64, byte| Rng::with_seed(seed ^ u64::from(byte)).u64(..);
    let rng = &mut Rng::with_seed(processor.to_string().bytes().fold(seed, mix));

    for start in (0..count).step_by(BATCH) {
        let size = BATCH.min(count - start);
        let texts: Vec<String> = (0..size / 2).map(|_| mutate_text::mutant(&seeds, rng)).collect();
        let words: Vec<Vec<u8>> = (size / 2..size).map(|_| mutate_bytes::mutant(&seeds, rng)).collect();

        let mut verdicts = comparison.texts(&texts)?;
        // If LLVM has no disassembler, bytes are known to be legal only if both assemblers produced them.
        let is_sound = |verdict: &&Verdict| has_disassembler || verdict.disagreement.is_none();
        let assembled = verdicts.iter().filter(is_sound).filter_map(|it| Some(it.legal.as_ref()?.bytes.clone()));
        let followed_up = comparison.assembled_bytes(&assembled.collect::<Vec<_>>())?;
        verdicts.extend(comparison.bytes(&words)?);
        verdicts.into_iter().try_for_each(|verdict| report.add(verdict))?;
        for disagreement in followed_up.into_iter().filter_map(|verdict| verdict.disagreement) {
            report.add_disagreement(disagreement)?;
        }
    }
    report.close_processor(processor);
    Ok(())
}
