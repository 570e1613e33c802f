//! Checks that both assemblers produce the same object for each source file, and times them.

use std::{
    fmt::Write,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};
use object::{Object, ObjectSection};
use wait4::Wait4;

use super::{llvm_mc, summary_of};
use crate::workspace;

#[derive(Args)]
pub struct Options {
    /// The build of amdgpu-isa to run
    #[arg(long, default_value = "target/release/amdgpu-isa")]
    tool: PathBuf,
    /// Also compare our code object with the one that ld.lld links from LLVM's object
    #[arg(long)]
    link: bool,
    /// Skip the sources that llvm-mc refuses
    #[arg(long)]
    skip_refused: bool,
    /// Run each assembler this many times, and use its best time
    #[arg(long, default_value_t = 1)]
    passes: u32,
}

/// A line of standard input, which holds arguments for `amdgpu-isa asm` separated by whitespace.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct Source {
    file: PathBuf,
    #[arg(long)]
    target: String,
    #[arg(long)]
    wave64: bool,
    #[arg(short = 'I')]
    include: Vec<String>,
    #[arg(long)]
    defsym: Vec<String>,
}

struct Comparison<'o> {
    options: &'o Options,
    scratch: &'o Path,
    /// Our time and LLVM's, for each source that produced the same object.
    times: Vec<[Duration; 2]>,
    refused: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut comparison = Comparison { options, scratch: scratch.path(), times: Vec::new(), refused: 0 };
    let mut failures = 0;
    for line in io::stdin().lines() {
        let line = line?;
        if let Err(error) = comparison.compare(&line) {
            println!("{line}: {error:#}");
            failures += 1;
        }
    }
    let Comparison { times, refused, .. } = comparison;
    println!("{} give LLVM's object, {failures} do not, and llvm-mc refuses {refused}", times.len());
    ensure!(!times.is_empty(), "nothing was compared");
    let [ours, llvm] = [0, 1].map(|side| times.iter().map(|pair| pair[side].as_secs_f64()).sum::<f64>());
    let mut ratios: Vec<f64> = times.iter().map(|[ours, llvm]| llvm.div_duration_f64(*ours)).collect();
    ratios.sort_by(f64::total_cmp);
    println!("processor time: {ours:.3} s against {llvm:.3} s, {:.1} times as fast", llvm / ours);
    println!("for one source: at least {:.1} times, and {:.1} at the median", ratios[0], ratios[ratios.len() / 2]);
    ensure!(failures == 0, "the assemblers disagree");
    Ok(())
}

impl Comparison<'_> {
    fn compare(&mut self, line: &str) -> Result<()> {
        let source = Source::try_parse_from(line.split_whitespace())?;
        let [our_object, llvm_object, our_linked, llvm_linked] =
            ["ours.o", "llvm.o", "ours.hsaco", "llvm.hsaco"].map(|name| self.scratch.join(name));
        let mut llvm = llvm_mc(&source.target, if source.wave64 { &["+wavefrontsize64"] } else { &[] });
        llvm.args(source.include.iter().map(|folder| format!("-I={folder}")));
        llvm.args(source.defsym.iter().map(|definition| format!("--defsym={definition}")));
        let llvm_time = match self.time(llvm.arg(&source.file).arg("-o").arg(&llvm_object)) {
            Err(error) if self.options.skip_refused => {
                println!("{line}: llvm-mc refuses it: {error}");
                self.refused += 1;
                return Ok(());
            }
            outcome => outcome.context("llvm-mc refuses it")?,
        };
        let ours = |kind: &str, output: &Path| {
            let mut command = Command::new(&self.options.tool);
            command.arg("asm").args(line.split_whitespace()).args(["--emit", kind, "-o"]).arg(output);
            self.time(&mut command)
        };
        let our_time = ours("obj", &our_object)?;
        expect_same(&our_object, &llvm_object)?;
        if self.options.link {
            ours("hsaco", &our_linked)?;
            self.link_like(&our_linked, &llvm_object, &llvm_linked)?;
            expect_same(&our_linked, &llvm_linked).context("once linked")?;
        }
        self.times.push([our_time, llvm_time]);
        Ok(())
    }

    /// Returns the lowest user plus system time of the passes. If the command fails, returns its first error message.
    fn time(&self, command: &mut Command) -> Result<Duration> {
        let messages = self.scratch.join("messages");
        let mut best = Duration::MAX;
        for _ in 0..self.options.passes {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&messages)?);
            let done = command.spawn().with_context(|| workspace::cannot_start(command))?.wait4()?;
            let text = String::from_utf8_lossy(&fs::read(&messages)?).into_owned();
            ensure!(
                done.status.success(),
                "{}",
                text.lines().find(|line| line.contains("error")).unwrap_or("it crashed")
            );
            best = best.min(done.rusage.utime + done.rusage.stime);
        }
        Ok(best)
    }

    /// Links `object` with each section at the address that it has in `model`, so that all bytes must agree.
    fn link_like(&self, model: &Path, object: &Path, output: &Path) -> Result<()> {
        let contents = fs::read(model)?;
        let mut script = String::from("SECTIONS {\n");
        for section in object::File::parse(&*contents)?.sections().filter(|section| section.address() != 0) {
            writeln!(script, "{0} {1:#x} : {{ *({0} {0}.*) }}", section.name()?, section.address())?;
        }
        let path = self.scratch.join("script");
        fs::write(&path, script + "}\n")?;
        let mut lld = Command::new("ld.lld-22");
        // The linker's `.dynamic` section may be longer than ours, and is not compared.
        lld.args(["-shared", "--hash-style=sysv", "--no-check-sections", "-z", "norelro", "-z", "nocombreloc", "-O0"]);
        workspace::output(lld.arg("--script").arg(&path).arg(object).arg("-o").arg(output)).map(drop)
    }
}

fn expect_same(ours: &Path, llvm: &Path) -> Result<()> {
    let (ours, llvm) = (summary_of(ours)?, summary_of(llvm)?);
    let difference =
        ours.lines().chain(["nothing"]).zip(llvm.lines().chain(["nothing"])).find(|(ours, llvm)| ours != llvm);
    difference.map_or(Ok(()), |(ours, llvm)| Err(anyhow::anyhow!("we have\n{ours}\nwhere LLVM has\n{llvm}")))
}
