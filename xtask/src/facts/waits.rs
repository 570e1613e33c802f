//! Checks our facts about registers and counters against compiled code. A compiler waits for each result before reading
//! it, so if our facts say that a result is still outstanding when it is read, they are wrong.

use std::{collections::BTreeMap, path::PathBuf};

use amdgpu_isa::{
    Counter, Generation, Instruction, Target,
    facts::{Facts, Flag, Location, Unit},
    operand::Value,
};
use anyhow::{Result, ensure};

use crate::{streams::Stream, workspace};

#[derive(clap::Args)]
pub struct Options {
    /// A folder of TARGET.bin or TARGET.bin.xz files
    folder: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let (mut results, mut failures) = (0, 0);
    for path in workspace::files(&options.folder, &["bin", "xz"])? {
        let name = path.file_name().and_then(|name| name.to_str()?.split('.').next()).unwrap_or_default();
        let stream = Stream::read(&options.folder, name)?;
        let mut wave = Wave::new(stream.target);
        stream.instructions()?.iter().try_for_each(|instruction| wave.run(instruction))?;
        println!("{name}: {} results were waited for, and {} read too early", wave.waited_for, wave.early.len());
        wave.early.iter().take(5).for_each(|read| println!("  {read}"));
        (results, failures) = (results + wave.waited_for, failures + wave.early.len());
    }
    ensure!(results > 0, "{} holds no code that waits", options.folder.display());
    ensure!(failures == 0, "{failures} reads come before the wait that the facts ask for");
    Ok(())
}

/// Tracks the outstanding results of straight-line code.
struct Wave {
    target: Target,
    /// For each hardware counter, the outstanding instructions and the registers that they write, oldest first.
    outstanding: BTreeMap<&'static str, Vec<(Instruction, Vec<Location>)>>,
    waited_for: usize,
    early: Vec<String>,
}

impl Wave {
    fn new(target: Target) -> Self {
        Self { target, outstanding: BTreeMap::new(), waited_for: 0, early: Vec::new() }
    }

    fn run(&mut self, instruction: &Instruction) -> Result<()> {
        let facts = self.target.facts(instruction)?;
        if instruction.opcode().name().starts_with("s_wait") {
            self.wait(instruction);
        }
        self.check_reads(instruction, &facts);
        if !facts.falls_through() || facts.flags().contains(Flag::Call) {
            self.outstanding.clear();
        }
        for counter in facts.counters().iter() {
            let Some(name) = self.hardware_name(counter) else { continue };
            // The compiler may know that a flat address is not in LDS, and then need not wait on the LDS counter.
            let is_flat = counter == Counter::Ds && facts.unit() == Unit::VectorMemory;
            let writes = if is_flat { Vec::new() } else { facts.writes().iter().collect() };
            self.outstanding.entry(name).or_default().push((*instruction, writes));
        }
        Ok(())
    }

    fn check_reads(&mut self, instruction: &Instruction, facts: &Facts) {
        // Loads return in order, so a load may preserve half of a register that an earlier load is still writing.
        let is_kept = |read: &Location| !facts.counters().is_empty() && facts.writes().overlaps(*read);
        for read in facts.reads().iter().filter(|read| !is_kept(read)) {
            if let Some((source, _)) =
                self.outstanding.values().flatten().find(|(_, writes)| writes.iter().any(|it| it.overlaps(read)))
            {
                let (reader, source) = (self.target.display(instruction), self.target.display(source));
                self.early.push(format!("`{reader}` reads {read} of `{source}`"));
            }
        }
    }

    fn wait(&mut self, instruction: &Instruction) {
        let text = self.target.display(instruction).to_string();
        for (name, queue) in &mut self.outstanding {
            let Some(count) = count_of(name, &text, instruction) else { continue };
            let finished = queue.drain(..queue.len().saturating_sub(count));
            self.waited_for += finished.filter(|(_, writes)| !writes.is_empty()).count();
        }
    }

    /// Returns the hardware's name for a counter. This repeats the spec's table so that the check is independent of it.
    fn hardware_name(&self, counter: Counter) -> Option<&'static str> {
        let generation = self.target.generation();
        let is_split = matches!(generation, Generation::Gfx12 | Generation::Gfx1250);
        Some(match counter {
            Counter::Load if is_split => "loadcnt",
            Counter::Sample if is_split => "samplecnt",
            Counter::Bvh if is_split => "bvhcnt",
            Counter::Ds if is_split => "dscnt",
            Counter::Km if is_split => "kmcnt",
            Counter::Store if is_split => "storecnt",
            Counter::Store if matches!(generation, Generation::Gfx10 | Generation::Gfx11) => "vscnt",
            Counter::Load | Counter::Sample | Counter::Bvh | Counter::Store => "vmcnt",
            Counter::Ds | Counter::Km => "lgkmcnt",
            _ => return None,
        })
    }
}

/// Returns how many operations a wait leaves outstanding on a hardware counter, or `None` if it ignores that counter.
fn count_of(counter: &str, text: &str, instruction: &Instruction) -> Option<usize> {
    let (_, rest) = text.split_once(counter)?;
    if let Some(rest) = rest.strip_prefix('(') {
        return rest.split_once(')')?.0.parse().ok();
    }
    let Value::Int(bits) = instruction.operands().next_back()?.value() else { return None };
    // In a wait for two counters, the first counter's count is in the high byte.
    Some(if rest.starts_with('_') { bits >> 8 } else { bits & 0xff } as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_covers_all_but_the_latest_loads() {
        let early = |wait| {
            let mut wave = Wave::new(Target::GFX900);
            let code =
                ["global_load_dword v2, v[0:1], off", "global_load_dword v3, v[0:1], off", wait, "v_mov_b32 v4, v2"];
            code.iter().for_each(|text| wave.run(&wave.target.parse(text).unwrap()).unwrap());
            wave.early.len()
        };
        assert_eq!(["s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2)", "s_waitcnt lgkmcnt(0)"].map(early), [0, 1, 1]);
    }
}
