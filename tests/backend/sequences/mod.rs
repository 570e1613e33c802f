//! Checking and mending sequences.

mod answers;
mod faults;
mod flow;
mod mending;
mod properties;
mod random;
mod text;

use amdgpu_isa::sequence::{Finding, Options};

use crate::target;

fn findings(name: &str, options: Options, sequence: &str) -> Vec<Finding> {
    text::assemble(target(name), sequence).finish().unwrap().check(&options)
}

/// Each finding as its severity and its rule.
fn verdicts(name: &str, options: Options, sequence: &str) -> Vec<String> {
    findings(name, options, sequence).iter().map(|it| format!("{} {}", it.severity().name(), it.rule())).collect()
}

/// In `marked`, a statement that starts with `+` is one that mending must add, and `old => new` one that it must change.
#[track_caller]
fn assert_mends(name: &str, options: Options, marked: &str) {
    let statements = || marked.split(text::SEPARATOR);
    let given = statements().filter(|it| !it.starts_with('+')).map(|it| it.split_once(" => ").map_or(it, |it| it.0));
    let wanted = statements().map(|it| it.split_once(" => ").map_or(it.trim_start_matches('+'), |it| it.1));
    let [given, wanted] = [given.collect::<Vec<_>>(), wanted.collect()].map(|it| it.join(text::SEPARATOR));

    let mut asm = text::assemble(target(name), &given);
    asm.mend(&options).unwrap();
    let (mended, wanted) = (asm.finish().unwrap(), text::assemble(target(name), &wanted).finish().unwrap());
    assert_eq!(text::show(&mended), text::show(&wanted), "{name}");
    assert_eq!(mended.check(&options), [], "{name}: {marked}");
}
