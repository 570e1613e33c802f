//! Cuts a sequence down until every statement is needed for LLVM's addition.
//!
//! An excuse that looks at a whole random sequence can find some instruction of the kind that it asks for by chance.
//! In a reduced sequence, that instruction is a cause of the difference.

use amdgpu_isa::Target;
use anyhow::Result;

use super::{
    additions::{self, Addition},
    explained::Reduced,
    llvm::Llvm,
    paths::paths,
    text,
};

/// A sequence before mending, and something that LLVM adds to it after mending.
pub type Case = (String, Addition);

pub fn reduce(llvm: &Llvm, target: Target, mut cases: Vec<Case>) -> Result<Vec<Reduced>> {
    shorten(llvm, target, &mut cases)?;
    let examine = |(_, addition)| Ok(Reduced { is_on_a_path: is_on_a_path(llvm, &addition)?, addition });
    cases.into_iter().map(examine).collect()
}

/// Whether LLVM adds a wait for the same counters, or no-ops, anywhere in the straight-line code of some path.
fn is_on_a_path(llvm: &Llvm, addition: &Addition) -> Result<bool> {
    let ended = |mut path: Vec<String>| {
        path.retain(|statement| statement != "s_endpgm");
        path.join(text::SEPARATOR) + text::SEPARATOR + "s_endpgm"
    };
    let paths: Vec<_> = paths(&addition.statements()).into_iter().map(ended).collect();
    for (path, theirs) in paths.iter().zip(llvm.mend(addition.target, None, &paths)?) {
        let found = additions::additions(&text::assemble(addition.target, path).finish()?, &theirs);
        let shares_counter = |other: &Addition| other.counters().iter().any(|it| addition.counters().contains(it));
        if found.iter().any(|other| other.counters() == addition.counters() || shares_counter(other)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes all the cases in step, because starting LLVM costs far more than one sequence does.
fn shorten(llvm: &Llvm, target: Target, cases: &mut [Case]) -> Result<()> {
    let length = |case: &Case| case.0.split(text::SEPARATOR).count();
    let mut open: Vec<_> = cases.iter_mut().collect();
    while !open.is_empty() {
        let lengths: Vec<_> = open.iter().map(|case| length(case)).collect();
        for position in (0..lengths.iter().copied().max().unwrap_or(0)).rev() {
            let trials = open.iter_mut().filter_map(|case| Some((without(&case.0, position)?, case)));
            let (shorter, tried): (Vec<_>, Vec<_>) = trials.unzip();
            let found = additions::to_mended(llvm, target, &shorter)?;
            for ((case, sequence), additions) in tried.into_iter().zip(shorter).zip(found) {
                if let Some(addition) = additions.into_iter().find(|addition| addition.is_like(&case.1)) {
                    **case = (sequence, addition);
                }
            }
        }
        // One removal can make another possible.
        open = open.into_iter().zip(lengths).filter(|(case, was)| length(case) < *was).map(|(case, _)| case).collect();
    }
    Ok(())
}

/// Removes a statement that is neither a label nor the last one. A label goes with the last branch to it.
fn without(sequence: &str, position: usize) -> Option<String> {
    let mut statements: Vec<_> = sequence.split(text::SEPARATOR).collect();
    if position + 1 >= statements.len() || statements[position].ends_with(':') {
        return None;
    }
    statements.remove(position);
    let is_named = |label: &str| statements.iter().any(|it| it.rsplit(' ').next() == Some(label));
    let kept = statements.iter().filter(|it| it.strip_suffix(':').is_none_or(is_named));
    Some(kept.copied().collect::<Vec<_>>().join(text::SEPARATOR))
}
