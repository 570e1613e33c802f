//! Queries LLVM through the *oracle*, the C++ program in `xtask/oracle`.

pub mod compile;
mod replies;

use std::{
    fs,
    io::{BufWriter, Seek, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
pub use replies::{Accepted, Answer, Sweep, Timings};

use crate::{vector_format::Processor, workspace};

/// LLVM, set up for one processor and wave size.
pub struct Oracle {
    program: PathBuf,
    processor: Processor,
}

impl Oracle {
    pub fn new(processor: &Processor) -> Result<Self> {
        Ok(Self { program: compile::program()?, processor: processor.clone() })
    }

    pub fn assemble(&self, texts: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<Answer>> {
        self.ask(texts.into_iter().map(|text| format!("asm {}", text.as_ref())))
    }

    /// Decodes the first instruction of each input.
    pub fn disassemble(&self, inputs: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Vec<Answer>> {
        self.ask(inputs.into_iter().map(|bytes| format!("dis {}", hex::encode(bytes))))
    }

    /// Whether LLVM can disassemble for this processor. It cannot for GFX6 and GFX7.
    pub fn has_disassembler(&self) -> Result<bool> {
        Ok(self.disassemble([[0; 4]])? != [Answer::Refused("no disassembler".into())])
    }

    /// Returns examples of every form, trying up to `patience` mutations for each. The result is cached until the
    /// oracle changes.
    pub fn sweep(&self, rows_per_form: u32, patience: u32) -> Result<Sweep> {
        let (rows, patience) = (rows_per_form.to_string(), patience.to_string());
        let label = self.processor.to_string().replace('/', "-");
        let kept = self.program.with_extension(format!("{label}.{rows}.{patience}.tsv"));
        if !kept.exists() {
            let lines = workspace::output(self.command().args(["sweep", &rows, &patience]))?;
            let mut unfinished = tempfile::NamedTempFile::new_in(workspace::cache_folder()?)?;
            unfinished.write_all(lines.as_bytes())?;
            unfinished.persist(&kept)?;
        }
        fs::read_to_string(kept)?.parse()
    }

    /// Times LLVM on a file of raw instructions.
    pub fn bench(&self, stream: &Path, passes: u32) -> Result<Timings> {
        workspace::output(self.command().arg("bench").arg(stream).arg(passes.to_string()))?.parse()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(&self.processor.name).arg(features(&self.processor));
        command
    }

    fn ask(&self, requests: impl Iterator<Item = String>) -> Result<Vec<Answer>> {
        let requests: Vec<String> = requests.collect();
        let mut answers = Vec::with_capacity(requests.len());
        while answers.len() < requests.len() {
            answers.extend(self.ask_until_death(&requests[answers.len()..])?);
        }
        Ok(answers)
    }

    /// Sends requests until the oracle exits. It recovers from most of LLVM's crashes, but if one kills it, the last
    /// answer is `Answer::Crashed` and the remaining requests go unanswered.
    fn ask_until_death(&self, requests: &[String]) -> Result<Vec<Answer>> {
        let mut input = BufWriter::new(tempfile::tempfile()?);
        for request in requests {
            ensure!(!request.contains('\n'), "a request is one line: {request:?}");
            writeln!(input, "{request}")?;
        }
        input.rewind()?;
        let mut command = self.command();
        command.arg("serve").stdin(input.into_inner()?).stderr(Stdio::piped());
        let done = command.output().with_context(|| workspace::cannot_start(&command))?;

        let mut answers: Vec<Answer> =
            String::from_utf8_lossy(&done.stdout).lines().map(str::parse).collect::<Result<_>>()?;
        match done.status.code() {
            Some(0) if answers.len() == requests.len() => {}
            None if answers.len() == requests.len() => {}
            None => answers.push(Answer::Crashed),
            Some(_) => bail!("the oracle failed: {}", String::from_utf8_lossy(&done.stderr).trim()),
        }
        Ok(answers)
    }
}

/// Returns the value for LLVM's `-mattr`. It enables True16 syntax, which we use but LLVM does not always default to.
pub fn features(processor: &Processor) -> String {
    let true16 = ["gfx11", "gfx12"].iter().any(|family| processor.name.starts_with(family));
    let wanted = [(true16, "+real-true16"), (processor.wave64, "+wavefrontsize64")];
    let features: Vec<&str> = wanted.into_iter().filter_map(|(on, name)| on.then_some(name)).collect();
    features.join(",")
}

/// Every processor name of `llvm-mc-22 -mcpu=help`.
pub fn processor_names() -> Result<Vec<String>> {
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn", "-mcpu=help"]);
    let done = command.output().with_context(|| workspace::cannot_start(&command))?;
    let names: Vec<String> = String::from_utf8(done.stderr)?
        .lines()
        .filter_map(|line| Some(line.split_once(" - Select the ")?.0.trim().to_owned()))
        .collect();
    ensure!(!names.is_empty(), "{command:?} lists no processors");
    Ok(names)
}
