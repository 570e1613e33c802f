//! The last VGPR of each kernel, past which a wave may have none.

use alloc::vec::Vec;

use super::{
    access::{Access, FIRST_VGPR, file},
    program::{Program, Role, StepId},
    rules::group,
};

/// Where each kernel or function starts, and the slot after its last VGPR.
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
            // A callee may use any.
            let end =
                if program.class(step).is(group::CALL) { Some(u16::MAX) } else { vgprs.map(|it| it.slots.end).max() };
            if let Some(((_, known), end)) = ends.last_mut().zip(end) {
                *known = end.max(*known);
            }
        }
        Self(ends)
    }

    /// Whether a step's access ends at the last VGPR of its kernel, and that is the last of a granule.
    pub fn ends_wave(&self, step: StepId, access: &Access, granule: u8) -> bool {
        let kernel = self.0[..self.0.partition_point(|&(start, _)| start <= step)].last();
        access.file == file::VGPR
            && kernel.is_some_and(|&(_, end)| end == access.slots.end)
            && (access.slots.end - FIRST_VGPR).is_multiple_of(granule.into())
    }
}
