//! Converts the violations at each instruction into findings, without the redundant ones.

use alloc::vec::Vec;

use super::{
    access::FIRST_VGPR,
    edit::Placement,
    finding::Finding,
    program::{Program, StepId},
    remedies,
    rules::{Place, group},
    violation::{Need, Violation},
    waits,
};
use crate::instruction::Instruction;

pub(super) fn add_findings(program: &Program, reports: &[(StepId, Violation)], findings: &mut Vec<Finding>) {
    for reports in reports.chunk_by(|a, b| a.0 == b.0) {
        let step = reports[0].0;
        // These violations depend on the jump's destination, and a finding already reports that it is unknown.
        if program.class(step).is(group::UNKNOWN_JUMP) {
            continue;
        }
        let mut kept: Vec<Violation> = Vec::new();
        for &(_, violation) in reports {
            if kept.iter().any(|other| covers(program, other, &violation)) {
                continue;
            }
            kept.retain(|other| !covers(program, &violation, other));
            // A flat load needs waits on two counters, which are reported as one finding.
            let is_twin = |other: &&mut Violation| (other.origin, other.rule) == (violation.origin, violation.rule);
            let twin = kept.iter_mut().find(is_twin).filter(|twin| twin.severity == violation.severity);
            match twin.and_then(|twin| Some((twin.need.limits()?.and(violation.need.limits()?), twin))) {
                Some((both, twin)) => twin.need = Need::Wait(both),
                None => kept.push(violation),
            }
        }
        findings.extend(kept.iter().map(|violation| finding(program, step, violation)));
    }
}

/// Whether `other` is redundant: mending `violation` also mends it, and it is no more severe.
fn covers(program: &Program, violation: &Violation, other: &Violation) -> bool {
    let (rule, other_rule) = (program.model.rule(violation.rule), program.model.rule(other.rule));
    let has_same_remedy = rule.remedy.iter().map(|it| it.opcode).eq(other_rule.remedy.iter().map(|it| it.opcode));
    let is_enough = match (violation.need, other.need) {
        (Need::WaitStates(ours), Need::WaitStates(theirs)) => ours >= theirs,
        (Need::Remedy(ours), Need::Remedy(theirs)) => has_same_remedy && ours >= theirs,
        (ours, theirs) => match ours.limits().zip(theirs.limits()) {
            Some((ours, theirs)) => ours.satisfies(&theirs),
            None => violation.rule == other.rule,
        },
    };
    is_enough && rule.place == other_rule.place && violation.severity >= other.severity
}

fn finding(program: &Program, step: StepId, violation: &Violation) -> Finding {
    let (model, instruction) = (&program.model, program.instruction(step));
    let rule = model.rule(violation.rule);
    let earlier = violation.origin.filter(|_| !rule.is_alone);
    let (remedy, placement) = remedy(program, instruction.as_ref(), violation);
    Finding {
        target: model.target,
        severity: violation.severity,
        rule: rule.name,
        description: rule.doc,
        offset: program.step(step).offset as usize,
        instruction,
        earlier: earlier.and_then(|it| Some((program.step(it).offset as usize, program.instruction(it)?))),
        register: model.layout.location(violation.slots),
        remedy,
        placement,
        advice: violation.doubt.advice().or(rule.advice),
    }
}

fn remedy(program: &Program, consumer: Option<&Instruction>, violation: &Violation) -> (Vec<Instruction>, Placement) {
    let (target, rule) = (program.model.target, program.model.rule(violation.rule));
    let placement = match rule.place {
        Place::Before => Placement::Before,
        Place::After => Placement::After,
        Place::Start => Placement::Start,
    };
    let instructions = match violation.need {
        Need::Wait(limits) | Need::ImpliedWait(limits) => waits::instructions(target, limits),
        Need::WaitStates(wait_states) => remedies::nops(target, wait_states).collect(),
        Need::Remedy(missing) => remedies::of_rule(rule, consumer).unwrap_or_default().repeat(missing.max(1).into()),
        Need::Swap => {
            let vgpr = u32::from(violation.slots.end - 1 - FIRST_VGPR);
            let swapped = consumer.zip(rule.swap_with).and_then(|(it, opcode)| remedies::swap_away(opcode, it, vgpr));
            let all = swapped.map(|(swaps, renamed)| [&swaps[..], &[renamed], &swaps].concat());
            return (all.unwrap_or_default(), Placement::Replace);
        }
        Need::Advice => Vec::new(),
    };
    (instructions, placement)
}
