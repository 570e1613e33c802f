//! A linear-scan register allocator, and the steps from a program to finished code. It never spills, so a program that
//! needs too many registers is an error. So is one with a register that must be `vcc`, such as a carry under DPP.

use std::{collections::BTreeMap, error::Error};

use amdgpu_isa::{
    Code, Label,
    backend::{Program, Step},
    code_object::Kernel,
    operand::{Register, RegisterFile},
    sequence::Options,
};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Allocates registers, assembles and mends. Returns the code, and the kernel with its scratch size set.
pub fn finish(kernel: &Kernel, program: &Program) -> Result<(Kernel, Code)> {
    let physical = allocate(kernel, program)?;
    let mut asm = program.assemble(|id| physical[id as usize])?;

    let sgprs = physical.iter().flatten().filter(|it| it.file() == RegisterFile::Sgpr).map(|it| it.numbers().end);
    let spare = sgprs.fold(kernel.first_free(RegisterFile::Sgpr), u32::max).next_multiple_of(2);
    if spare + 2 <= kernel.target().register_count(RegisterFile::Sgpr) {
        asm.allow_far_branches(Register::new(RegisterFile::Sgpr, spare, 2).operand())?;
    }
    asm.mend(&Options::new().with_delay_hints())?;
    Ok((kernel.with_scratch_bytes(program.scratch_bytes())?, asm.finish()?))
}

/// A virtual register's live range, and the constraints on its first physical register. Step `n` reads at time `2n` and
/// writes at `2n + 1`.
#[derive(Clone, Copy)]
struct Need {
    first: usize,
    last: usize,
    alignment: u32,
    end: u32,
}

/// Returns the physical register for each virtual id, or `None` for an id that the program does not use.
fn allocate(kernel: &Kernel, program: &Program) -> Result<Vec<Option<Register>>> {
    let mut needs: Vec<(u32, Need)> = needs(program)?.into_iter().collect();
    needs.sort_by_key(|(_, need)| need.first);

    let mut physical = vec![None; program.registers().len()];
    let mut live: Vec<(Register, usize)> = Vec::new();
    for (id, need) in needs {
        live.retain(|&(_, last)| last >= need.first);
        let wanted = program.registers()[id as usize];
        let starts = kernel.first_free(wanted.file()).next_multiple_of(need.alignment)..need.end;
        let mut candidates = starts.step_by(need.alignment as usize).map(|first| wanted.with_first(first));
        let Some(free) = candidates.find(|it| live.iter().all(|(taken, _)| !taken.overlaps(*it))) else {
            return Err(format!("the kernel needs more `{}` registers than there are", wanted.file().prefix()).into());
        };
        live.push((free, need.last));
        physical[id as usize] = Some(free);
    }
    Ok(physical)
}

fn needs(program: &Program) -> Result<BTreeMap<u32, Need>> {
    let mut needs: BTreeMap<u32, Need> = BTreeMap::new();
    for (index, step) in program.steps().iter().enumerate() {
        let Some(constraints) = step.constraints(program.target())? else { continue };
        for it in constraints.registers() {
            let Some(id) = it.register().virtual_id() else { continue };
            let offset = it.register().first() - program.registers()[id as usize].first();
            let first = 2 * index + usize::from(!it.is_read() && !it.is_early_clobber());
            let need = needs.entry(id).or_insert(Need { first, last: first, alignment: 1, end: u32::MAX });
            need.first = need.first.min(first);
            need.last = need.last.max(2 * index + usize::from(it.is_written()));
            need.alignment = need.alignment.max(it.alignment());
            need.end = need.end.min(it.range().end.saturating_sub(offset));
        }
    }
    follow_control_flow(program.steps(), &mut needs);
    Ok(needs)
}

/// Extends the live ranges to account for calls and loops.
fn follow_control_flow(steps: &[Step], needs: &mut BTreeMap<u32, Need>) {
    let timed = || steps.iter().enumerate().map(|(index, step)| (2 * index, step));
    let labels: BTreeMap<Label, usize> = timed()
        .filter_map(|(time, step)| if let Step::Bind(label) = step { Some((*label, time)) } else { None })
        .collect();
    // Subroutines come after the kernel's own code, so treat their registers as live from the first call on.
    for (time, step) in timed() {
        if let Step::Call(_, label) = step
            && let Some(&start) = labels.get(label)
        {
            needs.values_mut().filter(|it| it.last >= start).for_each(|it| it.first = it.first.min(time));
        }
    }
    // A value that enters or leaves a loop is live throughout it. Inner loops end first, so one pass is enough.
    for (time, step) in timed() {
        if let Step::Branch(_, label) = step
            && let Some(&head) = labels.get(label).filter(|&&head| head < time)
        {
            let crosses = |it: &&mut Need| it.first <= time && it.last >= head && (it.first < head || it.last > time);
            needs
                .values_mut()
                .filter(crosses)
                .for_each(|it| (it.first, it.last) = (it.first.min(head), it.last.max(time)));
        }
    }
}
