//! Times the library and the command-line tool against LLVM, on the same streams in the same run.

mod chart;
mod processes;

use std::{fs, path::PathBuf};

use amdgpu_isa::Instruction;
use anyhow::{Result, ensure};
use cpu_time::ProcessTime;

use crate::{
    oracle::Oracle,
    passes,
    streams::{MEASURED_TARGETS, Stream},
};

#[derive(clap::Args)]
pub struct Options {
    /// A folder of TARGET.bin or TARGET.bin.xz files
    folder: PathBuf,
    /// Which streams to time, separated by commas
    #[arg(long, value_delimiter = ',', default_values = MEASURED_TARGETS)]
    targets: Vec<String>,
    /// Number of rounds, of three passes each; each side's best time counts
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Time only the library, and do not build or time the command-line tool
    #[arg(long)]
    library_only: bool,
    /// Make each stream this many times as long
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    repeat: u8,
    /// Draw the geometric means in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

/// The passes in a round. Consecutive passes warm the caches, and the two sides alternate between rounds so that a
/// temporary slowdown of the machine does not penalize either.
const PASSES: u32 = 3;

/// Nanoseconds of CPU time for one instruction.
struct Figure {
    work: &'static str,
    ours: f64,
    llvm: f64,
}

impl Figure {
    fn ratio(&self) -> f64 {
        self.llvm / self.ours
    }

    fn keep_best(&mut self, other: &Self) {
        (self.ours, self.llvm) = (self.ours.min(other.ours), self.llvm.min(other.llvm));
    }
}

pub fn run(options: &Options) -> Result<()> {
    let mut streams: Vec<Stream> =
        options.targets.iter().map(|name| Stream::read(&options.folder, name)).collect::<Result<_, _>>()?;
    for stream in &mut streams {
        stream.bytes = stream.bytes.repeat(options.repeat.into());
    }
    let tool = (!options.library_only).then(processes::build_tool).transpose()?;

    let decoded: Vec<Vec<Instruction>> = streams.iter().map(Stream::instructions).collect::<Result<_, _>>()?;
    let round = || -> Result<Vec<Vec<Figure>>> {
        let time = |(stream, instructions): (&Stream, &Vec<Instruction>)| {
            let mut figures = time_library(stream, instructions, PASSES)?;
            if let Some(tool) = &tool {
                figures.extend(processes::time(tool, stream, instructions, PASSES)?);
            }
            Ok(figures)
        };
        streams.iter().zip(&decoded).map(time).collect()
    };
    let mut table = round()?;
    for _ in 1..options.rounds {
        table.iter_mut().flatten().zip(round()?.iter().flatten()).for_each(|(best, figure)| best.keep_best(figure));
    }

    println!("Nanoseconds of CPU time for one instruction, best of {} passes.\n", options.rounds * PASSES);
    println!("{:<9}{:>13}  {:<16}{:>9}{:>10}{:>9}", "target", "instructions", "work", "ours", "LLVM", "ratio");
    for ((stream, instructions), figures) in streams.iter().zip(&decoded).zip(&table) {
        for figure @ Figure { work, ours, llvm } in figures {
            let (name, count, ratio) = (&stream.name, instructions.len(), figure.ratio());
            println!("{name:<9}{count:>13}  {work:<16}{ours:>9.1}{llvm:>10.1}{ratio:>8.1}x");
        }
    }

    println!("\n{:<16}{:>16}{:>9}", "work", "geometric mean", "lowest");
    let mut means = Vec::new();
    for (index, Figure { work, .. }) in table[0].iter().enumerate() {
        let ratios: Vec<f64> = table.iter().map(|figures| figures[index].ratio()).collect();
        let lowest = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        let mean = geometric_mean(&ratios);
        println!("{work:<16}{mean:>15.1}x{lowest:>8.1}x");
        means.push((*work, mean));
    }
    if let Some(path) = &options.chart {
        fs::write(path, chart::draw(&means)?)?;
    }
    Ok(())
}

fn time_library(stream: &Stream, instructions: &[Instruction], count: u32) -> Result<Vec<Figure>> {
    let raw = tempfile::NamedTempFile::new()?;
    fs::write(&raw, &stream.bytes)?;
    let llvm = Oracle::new(&stream.name.as_str().into())?.bench(raw.path(), count)?;
    ensure!(
        llvm.instructions == instructions.len(),
        "{}: LLVM finds {} instructions, and we find {}",
        stream.name,
        llvm.instructions,
        instructions.len()
    );

    let figure = |work, llvm, pass: &mut dyn FnMut()| {
        let times = (0..count).map(|_| {
            let start = ProcessTime::now();
            pass();
            start.elapsed()
        });
        let best = times.min().expect("there is at least one pass");
        Figure { work, ours: best.as_nanos() as f64 / instructions.len() as f64, llvm }
    };
    let (mut words, mut line) = (Vec::with_capacity(stream.bytes.len() / 4), String::new());
    let open = passes::in_any_form(instructions);
    Ok(vec![
        figure("encode", llvm.encode, &mut || passes::encode(stream.target, instructions, &mut words)),
        figure("encode slice", llvm.encode, &mut || passes::encode_slice(stream.target, instructions, &mut words)),
        figure("open form", llvm.encode, &mut || passes::encode(stream.target, &open, &mut words)),
        figure("decode", llvm.decode, &mut || passes::decode(stream.target, &stream.bytes)),
        figure("decode iterator", llvm.decode, &mut || passes::decode_iterator(stream.target, &stream.bytes)),
        figure("print", llvm.print, &mut || passes::print(stream.target, instructions, &mut line)),
    ])
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
