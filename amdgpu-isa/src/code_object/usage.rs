//! Scans a kernel's code to find the registers that it uses, and checks that execution stays within it.

use alloc::vec::Vec;

use super::{ErrorKind, UndeclaredCause};
use crate::{
    assembler::{Code, CodeItem},
    facts::{Facts, Flag, Location, Uncertainty},
    operand::{NamedRegister, RegisterFile},
};

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub vgprs: FileUsage,
    pub agprs: FileUsage,
    pub sgprs: FileUsage,
    pub has_vcc: bool,
    pub has_xnack_mask: bool,
    pub has_flat_scratch: bool,
    /// The offset of the first instruction that accesses scratch memory.
    pub scratch_access: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct FileUsage {
    /// One past the highest register that the code names.
    pub end: u32,
    /// The first reason why the code may use more registers than `end`, and the offset at which it occurs.
    pub unknown: Option<(UndeclaredCause, usize)>,
}

impl Usage {
    pub fn of(code: &Code) -> Result<Self, ErrorKind> {
        let Branches { destinations, unfollowed } = Branches::of(code)?;
        let mut usage = Self::default();
        // Every branch target counts as reachable, so this may overestimate which code can run.
        let mut is_reachable = true;
        let mut ends_in_data = false;
        for (offset, item) in code.items() {
            is_reachable |= destinations.binary_search(&offset).is_ok();
            ends_in_data = matches!(item, CodeItem::Data(_));
            match item {
                CodeItem::Instruction(instruction, _) => {
                    let facts =
                        code.target().facts(&instruction).map_err(|error| ErrorKind::Illegal { offset, error })?;
                    usage.add(&facts, offset);
                    if unfollowed.binary_search(&offset).is_ok() {
                        usage.lose_track(UndeclaredCause::Jump, offset);
                    }
                    is_reachable &= facts.falls_through();
                }
                CodeItem::Data(_) if is_reachable => usage.lose_track(UndeclaredCause::Data, offset),
                CodeItem::Data(_) => {}
            }
        }
        // Reachable data at the end may encode the instruction that ends the program.
        if is_reachable && !ends_in_data { Err(ErrorKind::RunsPastEnd) } else { Ok(usage) }
    }

    fn add(&mut self, facts: &Facts, offset: usize) {
        let mut indexed_file = RegisterFile::Sgpr;
        for location in facts.reads().iter().chain(facts.writes().iter()) {
            if let Location::Register(register) = location {
                if let Some(usage) = self.file(register.file()) {
                    usage.end = usage.end.max(register.first() + register.count());
                }
                if register.file() == RegisterFile::Vgpr {
                    indexed_file = RegisterFile::Vgpr;
                }
            }
            self.has_vcc |= location.overlaps(NamedRegister::Vcc.into());
            self.has_xnack_mask |= location.overlaps(NamedRegister::XnackMask.into());
            self.has_flat_scratch |= location.overlaps(NamedRegister::FlatScratch.into());
        }
        if let Some(uncertainty) = facts.uncertainty() {
            let file = if uncertainty == Uncertainty::Indexed { indexed_file } else { RegisterFile::Vgpr };
            if let Some(usage) = self.file(file) {
                usage.unknown.get_or_insert((UndeclaredCause::Instruction(uncertainty), offset));
            }
        }
        if facts.accesses_scratch() {
            self.scratch_access.get_or_insert(offset);
        }
    }

    /// Records that execution may reach unknown instructions, which could use any register.
    fn lose_track(&mut self, cause: UndeclaredCause, offset: usize) {
        for usage in [&mut self.vgprs, &mut self.agprs, &mut self.sgprs] {
            usage.unknown.get_or_insert((cause, offset));
        }
        (self.has_vcc, self.has_flat_scratch) = (true, true);
    }

    fn file(&mut self, file: RegisterFile) -> Option<&mut FileUsage> {
        match file {
            RegisterFile::Vgpr => Some(&mut self.vgprs),
            RegisterFile::Agpr => Some(&mut self.agprs),
            RegisterFile::Sgpr => Some(&mut self.sgprs),
            RegisterFile::Ttmp => None,
        }
    }
}

/// The control flow of the code, as sorted lists of byte offsets.
struct Branches {
    /// The targets of branches and calls.
    destinations: Vec<usize>,
    /// The indirect jumps and calls whose targets may be outside the code.
    unfollowed: Vec<usize>,
}

impl Branches {
    fn of(code: &Code) -> Result<Self, ErrorKind> {
        let (mut starts, mut direct, mut unfollowed) = (Vec::new(), Vec::new(), Vec::new());
        for (offset, item) in code.items() {
            starts.push(offset);
            let CodeItem::Instruction(instruction, _) = item else { continue };
            let Ok(facts) = code.target().facts(&instruction) else { continue };
            let jumps = facts.flags().contains(Flag::Branch) || facts.flags().contains(Flag::Call);
            match facts.branch_target(offset as u64) {
                Some(to) => direct.push((offset, to)),
                None => unfollowed.extend(jumps.then_some(offset)),
            }
        }
        let within = |(offset, to): (usize, u64)| {
            let to = usize::try_from(to).ok();
            to.filter(|to| starts.binary_search(to).is_ok()).ok_or(ErrorKind::StrayBranch { offset })
        };
        let mut destinations: Vec<usize> = direct.into_iter().map(within).collect::<Result<_, _>>()?;
        if let Some(mut jumps) = unfollowed.first().and_then(|_| code.jumps()) {
            if jumps.destinations.contains(&code.size()) {
                return Err(ErrorKind::RunsPastEnd);
            }
            jumps.unfollowed.sort_unstable();
            unfollowed.retain(|offset| jumps.unfollowed.binary_search(offset).is_ok());
            destinations.extend(jumps.destinations);
        }
        destinations.sort_unstable();
        Ok(Self { destinations, unfollowed })
    }
}
