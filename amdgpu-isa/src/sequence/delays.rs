//! Inserts `s_delay_alu` hints, which let another wave run while an ALU result is pending.

use alloc::vec::Vec;

use super::{
    access::{Slots, file, flag},
    program::{Program, StepId},
    rules::group,
    waits,
    walker::Line,
};
use crate::{
    abi,
    instruction::Instruction,
    isa::symbol::{Dependency, Skip},
    operand::delay,
};

// Dependencies, indexed by how far back the producer is: in instructions of its unit, or in cycles for the SALU.
const VALU: [Dependency; 4] = [Dependency::ValuDep1, Dependency::ValuDep2, Dependency::ValuDep3, Dependency::ValuDep4];
const TRANS: [Dependency; 3] = [Dependency::Trans32Dep1, Dependency::Trans32Dep2, Dependency::Trans32Dep3];
const SALU: [Dependency; 3] = [Dependency::SaluCycle1, Dependency::SaluCycle2, Dependency::SaluCycle3];
/// Indexed by the distance between the instructions that a hint's two dependencies apply to.
const SKIPS: [Skip; 6] = [Skip::Same, Skip::Next, Skip::Skip1, Skip::Skip2, Skip::Skip3, Skip::Skip4];

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Trans,
    Valu,
    Salu,
}

/// An ALU result that is not ready yet.
struct Result {
    slots: Slots,
    unit: Unit,
    cycles_left: u32,
    /// How many instructions of its unit have been issued since.
    followers: usize,
}

/// Adds hints to a block that has none.
pub(super) fn add_hints(program: &mut Program, lines: &mut Vec<Line>) {
    let Some(opcode) = abi::delay_hint(program.model.target) else { return };
    if lines.iter().any(|line| program.class(line.step).is(group::DELAY_HINT)) {
        return;
    }
    let hint = |program: &mut Program, operand| {
        let step = program.make(&Instruction::new(opcode).with_operand(0, operand))?;
        Some(Line { step, original: None })
    };
    let mut results = Vec::new();
    let mut hinted = Vec::with_capacity(lines.len());
    // The latest hint, if it has room for a second dependency: its index in `hinted`, and its first dependency.
    let mut open: Option<(usize, Dependency)> = None;
    let mut unbreakable = 0;
    for &line in lines.iter() {
        let needs = issue(program, line.step, &mut results);
        let skip = open.and_then(|(position, first)| Some((position, first, *SKIPS.get(hinted.len() - position - 1)?)));
        match (&needs[..], skip) {
            _ if unbreakable != 0 => unbreakable -= 1,
            ([], _) => {}
            (&[second], Some((position, first, skip))) => {
                let both = hint(program, delay().instid0(first).instskip(skip).instid1(second));
                hinted[position] = both.unwrap_or(hinted[position]);
                open = None;
            }
            (&[only], None) => {
                open = Some((hinted.len(), only));
                hinted.extend(hint(program, delay().instid0(only)));
            }
            (&[first, second, ..], _) => {
                hinted.extend(hint(program, delay().instid0(first).instid1(second)));
                open = None;
            }
        }
        // Waits do not count as skipped instructions, so a hint does not reach past one.
        open = open.filter(|_| !program.class(line.step).is(group::WAIT));
        unbreakable = unbreakable.max(followers_to_keep(program, line));
        hinted.push(line);
    }
    *lines = hinted;
}

/// The number of instructions after this one that no hint may be inserted among: a clause, or an address computation.
fn followers_to_keep(program: &Program, line: Line) -> u32 {
    let (target, class) = (program.model.target, program.class(line.step));
    if class.is(group::HARD_CLAUSE) {
        let bits = program.instruction(line.step).and_then(|clause| waits::immediate(target, &clause));
        return bits.map_or(0, |bits| bits % (1 << abi::clause_bits(target)) + 1);
    }
    let read = line.original.filter(|_| class.is(group::READS_PC));
    read.map_or(0, |read| super::addresses::additions(program, read, program.len as StepId).len() as u32)
}

/// Updates the pending results for one instruction, and returns the dependencies that it would stall on.
fn issue(program: &Program, step: StepId, results: &mut Vec<Result>) -> Vec<Dependency> {
    let (target, view) = (program.model.target, program.view(step));
    let (unit, latency) = match view.class {
        class if class.is(group::TRANS) => (Some(Unit::Trans), abi::trans_latency(target)),
        class if class.is(group::VALU) => (Some(Unit::Valu), abi::valu_latency(target)),
        class if class.is(group::SALU) && !class.is(group::BRANCH) => (Some(Unit::Salu), abi::salu_latency(target)),
        _ => (None, 0),
    };
    if view.class.is(group::MEMORY_OR_EXPORT) {
        results.clear();
    }
    let named =
        |role| view.accesses.iter().filter(move |it| it.is(role) && it.operand.is_some() && it.file != file::SCC);
    let is_read = |result: &Result| unit.is_some() && named(flag::READ).any(|it| it.slots.overlaps(result.slots));
    let mut needs = Vec::new();
    for producer in [Unit::Trans, Unit::Valu, Unit::Salu] {
        let latest = results.iter().rev().find(|result| result.unit == producer && is_read(result));
        needs.extend(latest.and_then(|result| match producer {
            Unit::Trans => TRANS.get(result.followers),
            Unit::Valu => VALU.get(result.followers),
            Unit::Salu => SALU.get(result.cycles_left as usize - 1),
        }));
    }

    results.retain_mut(|result| {
        result.cycles_left = result.cycles_left.saturating_sub(view.step.wait_states.into());
        result.followers += usize::from(Some(result.unit) == unit);
        result.cycles_left != 0 && !is_read(result) && !named(flag::WRITE).any(|it| it.slots.overlaps(result.slots))
    });
    if let Some(unit) = unit.filter(|_| latency > 1) {
        results.extend(named(flag::WRITE).map(|it| Result {
            slots: it.slots,
            unit,
            cycles_left: latency - 1,
            followers: 0,
        }));
    }
    needs
}
