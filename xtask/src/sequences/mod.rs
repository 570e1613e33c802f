//! Puts seeded random sequences to us and to LLVM's hazard and wait passes.
//!
//! LLVM must add nothing to what we have mended, and we must find no fault in what LLVM has mended.

mod additions;
mod answers;
mod explained;
#[path = "../../../examples/kernels/kernels/mod.rs"]
mod kernels;
mod llvm;
mod paths;
#[path = "../../../tests/backend/sequences/random.rs"]
mod random;
mod reduce;
#[path = "../../../tests/backend/sequences/text.rs"]
mod text;

use std::collections::BTreeMap;

use amdgpu_isa::{Code, Target, sequence};
use anyhow::{Result, anyhow, bail, ensure};

use self::llvm::Llvm;

#[derive(clap::Args)]
pub struct Options {
    /// How many sequences to try on each target
    #[arg(long, default_value_t = 500)]
    count: usize,
    /// The most instructions in one, apart from branches
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(2..))]
    length: u16,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Chips, with commas between. Each is tried in both wave sizes
    #[arg(long, default_value = random::CHIPS)]
    targets: String,
    /// How many unexplained differences to show for each target, from the shortest
    #[arg(long, default_value_t = 2)]
    show: usize,
    /// Remake tests/backend/sequences/answers.tsv from LLVM's answers
    #[arg(long)]
    write: bool,
    /// Try the kernels of examples/kernels, and no random sequences
    #[arg(long, conflicts_with = "write")]
    kernels: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let llvm = Llvm::new()?;
    let targets = random::targets(&options.targets);
    if options.write {
        return answers::write(&llvm, &targets, options.seed);
    }
    if options.kernels {
        return targets.into_iter().try_for_each(|target| compare_kernels(&llvm, target));
    }
    let mut tally = Tally::default();
    for &target in &targets {
        let mut unexplained = compare(&llvm, target, options, &mut tally)?;
        unexplained.sort_by_key(String::len);
        unexplained.iter().take(options.show).for_each(|it| println!("{target:?}, one of {}: {it}", unexplained.len()));
        tally.unexplained += unexplained.len();
    }
    println!("{} sequences, of which we changed {}", options.count * targets.len(), tally.changed);
    tally.explained.iter().for_each(|(name, count)| println!("{count:>7}  {name}"));
    ensure!(tally.unexplained == 0, "{} differences are not explained", tally.unexplained);
    Ok(())
}

/// LLVM's hazard passes must add nothing at all.
fn compare_kernels(llvm: &Llvm, target: Target) -> Result<()> {
    for (kernel, code) in kernels::all(target).map_err(|error| anyhow!("{target:?}: {error}"))? {
        let shown = text::show(&code);
        let statements: Vec<_> = shown.split(text::SEPARATOR).filter(|it| !it.starts_with(".long")).collect();
        // LLVM's machine IR has no call of a label. A subroutine with one caller can be reached and left by branches.
        let has_call = shown.contains("s_call_");
        let as_branch = |statement: &str| match statement.rsplit_once(' ') {
            Some((call, label)) if call.starts_with("s_call_") => format!("s_branch {label}{}Lback:", text::SEPARATOR),
            Some(("s_setpc_b64" | "s_set_pc_i64", _)) if has_call => "s_branch Lback".into(),
            // It would make an inline constant of a short distance.
            Some((addition, distance)) if distance.starts_with("lit(") => format!("{addition} 0x1000"),
            _ => statement.into(),
        };
        let statements: Vec<_> = statements.into_iter().map(as_branch).collect();
        let ours = text::assemble(target, &statements.join(text::SEPARATOR)).finish()?;
        let theirs = llvm.mend(target, Some(sequence::Kind::Hazards), &[text::show(&ours)])?;
        if let Some(addition) = additions::additions(&ours, &theirs[0]).first() {
            bail!("{} on {target:?}: LLVM has {addition}", kernel.name());
        }
    }
    println!("{target:?}: LLVM adds nothing to the example's kernels");
    Ok(())
}

#[derive(Default)]
struct Tally {
    changed: usize,
    explained: BTreeMap<&'static str, usize>,
    unexplained: usize,
}

/// Gives a description of each difference that is not explained.
fn compare(llvm: &Llvm, target: Target, options: &Options, tally: &mut Tally) -> Result<Vec<String>> {
    let mut generator = random::Generator::new(target, options.seed);
    let mut given = Vec::new();
    for _ in 0..options.count {
        let code = text::assemble(target, &generator.sequence(options.length.into())).finish()?;
        let sequence = text::show(&code);
        tally.changed += usize::from(additions::mended(target, &sequence)?.as_words() != code.as_words());
        given.push(sequence);
    }

    let mut unexplained = Vec::new();
    let mut note = |explanation: Option<&'static str>, describe: &dyn Fn() -> String| match explanation {
        Some(name) => *tally.explained.entry(name).or_default() += 1,
        None => unexplained.push(describe()),
    };
    let mut cases = Vec::new();
    for (sequence, additions) in given.iter().zip(additions::to_mended(llvm, target, &given)?) {
        for addition in additions {
            match explained::local_addition(&addition) {
                None => cases.push((sequence.clone(), addition)),
                name => note(name, &String::new),
            }
        }
    }
    for reduced in reduce::reduce(llvm, target, cases)? {
        let ours = reduced.addition.statements().join(text::SEPARATOR);
        note(explained::reduced_addition(&reduced), &|| format!("LLVM has {}\n  {ours}", reduced.addition));
    }
    for theirs in &llvm.mend(target, None, &given)? {
        for finding in faults(theirs) {
            let describe = || format!("in LLVM's result, {finding}\n  {}", text::show(theirs));
            note(explained::fault(&examine(llvm, theirs, &finding)?), &describe);
        }
    }
    Ok(unexplained)
}

/// By the rules that LLVM's passes have.
fn faults(code: &Code) -> impl Iterator<Item = sequence::Finding> {
    let kinds = [sequence::Kind::Waits, sequence::Kind::Hazards].into_iter();
    kinds.flat_map(|kind| code.check(&sequence::Options::new().only(kind))).filter(|finding| !finding.is_warning())
}

fn examine(llvm: &Llvm, code: &Code, finding: &sequence::Finding) -> Result<explained::Fault> {
    let target = code.target();
    let (Some((start, earlier)), Some(later)) = (finding.earlier(), finding.instruction()) else {
        return Ok(explained::Fault::default());
    };
    let blocks = sequence::Sequence::new(target, &code.to_bytes()).blocks();
    let mut destinations = blocks.iter().enumerate().flat_map(|(index, block)| {
        block.successors().iter().filter(move |&&next| next != index + 1).map(|&next| blocks[next].range().start)
    });
    let crosses_label = start >= finding.offset() || destinations.any(|it| start < it && it <= finding.offset());
    let [earlier, later] = [earlier, later].map(|it| target.display(&it).to_string());
    let bytes = code.to_bytes();
    let from_earlier = target.instructions(bytes.get(start..finding.offset()).unwrap_or_default());
    let between = from_earlier.skip(1).flatten().map(|(it, _)| target.display(&it).to_string()).collect();
    let pair = [&earlier, &later, "s_endpgm"].join(text::SEPARATOR);
    let is_known_to_llvm = crosses_label && {
        let mended = llvm.mend(target, Some(sequence::Kind::Hazards), std::slice::from_ref(&pair))?;
        text::show(&mended[0]) != pair
    };
    Ok(explained::Fault { rule: finding.rule(), earlier, later, between, crosses_label, is_known_to_llvm })
}
