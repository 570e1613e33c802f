//! Compares which opcodes and forms a processor has in the library and in LLVM.
//!
//! The inputs, or *probes*, are an example of each form that LLVM finds on the processor, and examples of every
//! spelling in the vectors of all processors. One probe on which both sides agree confirms a form, because the mutation
//! run tests the operands.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use amdgpu_isa::{Opcode, Target};
use anyhow::Result;

use super::{
    compare::{Comparison, Verdict},
    disagreement::{Disagreement, Kind},
    explained_newer::{is_new_in_gfx1251, is_only_in_manuals},
    ours::Ours,
    report::Report,
    seeds::Seeds,
    statement::{FORM_SUFFIXES, mnemonic},
};
use crate::{oracle::Answer, vector_format::Processor};

const SWEEP_PATIENCE: u32 = 100;
const PROBES_PER_SPELLING_AND_CHIP: usize = 2;

pub fn compare(processor: &Processor, seeds: &Seeds, report: &mut Report) -> Result<()> {
    if let Err(error) = processor.target() {
        report.add_disagreement(without_example(processor, Kind::UnknownProcessor, "", error))?;
        report.close_processor(processor);
        return Ok(());
    }
    let comparison = Comparison::new(processor)?;
    let sweep = comparison.oracle.sweep(1, SWEEP_PATIENCE)?;
    let mut probes = probes_from_vectors(seeds);
    probes.extend(sweep.examples.values().flatten().map(|example| example.text.as_str()));
    let mut probes: Vec<&str> = probes.into_iter().collect();
    let mut verdicts = comparison.texts(&probes)?;

    let missed = unconfirmed_forms(comparison.target, &verdicts).into_iter();
    let guesses: BTreeSet<String> =
        missed.filter_map(|(opcode, _)| comparison.target.mnemonic(opcode)).flat_map(guesses).collect();
    probes.extend(guesses.iter().map(String::as_str));
    verdicts.extend(comparison.texts(&probes[verdicts.len()..])?);

    for (opcode, form) in unconfirmed_forms(comparison.target, &verdicts) {
        let text = comparison.target.mnemonic(opcode).unwrap_or(opcode.name());
        let claim = format!("lists the form {form}");
        report.add_disagreement(without_example(processor, Kind::UnconfirmedForm, text, claim))?;
    }

    // Group probes by LLVM's name for the form, or by their spelling if LLVM refuses them.
    let key =
        |text, verdict: &Verdict| verdict.legal.as_ref().map_or_else(|| spelling(text), |legal| legal.form.clone());
    let mut settled = HashSet::new();
    for (text, verdict) in probes.iter().zip(&verdicts).filter(|(_, verdict)| verdict.legal.is_some()) {
        settled.insert(spelling(text));
        settled.extend(verdict.disagreement.is_none().then(|| key(text, verdict)));
    }
    let mut open = BTreeMap::new();
    for (text, mut verdict) in probes.iter().zip(verdicts) {
        let key = key(text, &verdict);
        if let Some(found) = verdict.disagreement.take().filter(|it| it.kind == Kind::Panic || !settled.contains(&key))
        {
            open.entry(key).or_insert(found);
        }
        report.add(verdict)?;
    }
    open.into_values().try_for_each(|found| report.add_disagreement(found))?;
    report.close_processor(processor);
    Ok(())
}

/// Returns extra probes: the mnemonic with each suffix and each list of up to four VGPRs or VGPR pairs. They are needed
/// because the oracle's sweep misses a form that prints like another, and often one that takes few DPP controls.
fn guesses(mnemonic: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for (count, pairs) in (0..=4).flat_map(|count| (0..1 << count).map(move |pairs| (count, pairs))) {
        let operands: Vec<&str> =
            (0..count).map(|index| if pairs >> index & 1 == 1 { "v[2:3]" } else { "v2" }).collect();
        texts.extend(FORM_SUFFIXES.map(|suffix| {
            let control = if suffix.ends_with("_dpp") { "row_share:1" } else { "" };
            format!("{mnemonic}{suffix} {} {control}", operands.join(", "))
        }));
    }
    texts
}

/// The mnemonics of a text, and whether it is DPP8, which shares its suffix with DPP16.
fn spelling(text: &str) -> String {
    let mnemonics: Vec<&str> = text.split("::").map(mnemonic).collect();
    mnemonics.join(" ") + if text.contains("dpp8:") { " dpp8" } else { "" }
}

fn probes_from_vectors(seeds: &Seeds) -> BTreeSet<&str> {
    let mut taken = HashMap::new();
    let seeds = seeds.all().filter(|seed| {
        let count = taken.entry((spelling(&seed.text), &seed.processors[0].name)).or_insert(0);
        *count += 1;
        *count <= PROBES_PER_SPELLING_AND_CHIP
    });
    seeds.map(|seed| seed.text.as_str()).collect()
}

/// The forms that the target lists, but that no probe shows both sides to have.
fn unconfirmed_forms(target: Target, verdicts: &[Verdict]) -> Vec<(Opcode, String)> {
    let mut confirmed = HashSet::new();
    for verdict in verdicts.iter().filter(|verdict| verdict.legal.is_some() && verdict.disagreement.is_none()) {
        // A parsed instruction may not specify its form, but a decoded one always does.
        let Some(Ok((instruction, _))) = verdict.ours.bytes().map(|bytes| target.decode(bytes)) else { continue };
        for opcode in [Some(instruction.opcode()), instruction.partner()].into_iter().flatten() {
            confirmed.extend(instruction.form().map(|form| (opcode, form.to_string())));
        }
    }
    let listed =
        Opcode::ALL.iter().flat_map(|&opcode| target.forms(opcode).map(move |form| (opcode, form.to_string())));
    // Forms that LLVM 22 lacks are tested by tests/vectors/newer instead.
    let is_newer = |(opcode, form): &(Opcode, String)| {
        let (processor, text) =
            (target.chip().name(), format!("{}_{form}", target.mnemonic(*opcode).unwrap_or_default()));
        let text = text.trim_end_matches("_standard");
        is_only_in_manuals(processor, text) || is_new_in_gfx1251(processor, text)
    };
    listed.filter(|entry| !confirmed.contains(entry) && !is_newer(entry)).collect()
}

fn without_example(processor: &Processor, kind: Kind, text: &str, ours: String) -> Disagreement {
    Disagreement {
        processor: processor.clone(),
        kind,
        input: text.into(),
        text: text.into(),
        llvm: Answer::Refused("no example".into()),
        ours: Ours::Refused(ours),
        second_opinion: None,
    }
}
