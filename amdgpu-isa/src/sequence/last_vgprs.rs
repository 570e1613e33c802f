//! The highest VGPR that each kernel uses. The wave may have no VGPRs allocated beyond it.

use alloc::vec::Vec;

use super::{
    access::{Access, FIRST_VGPR, file},
    program::{Program, Role, StepId},
    rules::group,
};

/// For each kernel or function, its first step and the slot after its highest VGPR.
#[derive(Default)]
pub(super) struct LastVgprs(Vec<(StepId, u16)>);

impl LastVgprs {
    pub fn new(program: &Program) -> Self {
        let mut ends = alloc::vec![(0, 0)];
        for step in 0..program.len as StepId {
            if program.step(step).role == Role::Entry {
                ends.push((step, 0));
            }
            let vgprs = program.accesses(step).iter().filter(|access| access.file == file::VGPR);
            // A callee may use any VGPR.
            let end =
                if program.class(step).is(group::CALL) { Some(u16::MAX) } else { vgprs.map(|it| it.slots.end).max() };
            if let Some(((_, known), end)) = ends.last_mut().zip(end) {
                *known = end.max(*known);
            }
        }
        Self(ends)
    }

    /// Whether an access ends at its kernel's highest VGPR, and that VGPR is the last of an allocation granule.
    pub fn ends_wave(&self, step: StepId, access: &Access, granule: u8) -> bool {
        let kernel = self.0[..self.0.partition_point(|&(start, _)| start <= step)].last();
        access.file == file::VGPR
            && kernel.is_some_and(|&(_, end)| end == access.slots.end)
            && (access.slots.end - FIRST_VGPR).is_multiple_of(granule.into())
    }
}
