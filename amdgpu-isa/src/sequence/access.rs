//! The registers that an instruction reads and writes.
//!
//! All register files are mapped into one range of numbers, so that a register tuple is an interval. In the sequence
//! analysis, such a number is called a *slot*. It is unrelated to the operand `Slot` of an `Instruction`.

use alloc::vec::Vec;

use super::rules::{MODIFIERS_WITH_FACTS, Named, Operands, Pattern, Profile, Tables, named};
use crate::{
    facts::{Location, Uncertainty},
    instruction::{
        Instruction, Parts, SECOND_HALF,
        slot::{Content, Slot, kind},
    },
    isa::{COMMON_REGISTERS, Opcode, OperandName, WaveSize, selector},
    operand::{NamedRegister, Register, RegisterFile},
    target::Target,
};

/// A bit mask of register files.
pub(crate) type Files = u8;

pub(super) mod file {
    use super::Files;

    pub const VGPR: Files = 1;
    pub const AGPR: Files = 1 << 1;
    pub const SGPR: Files = 1 << 2;
    pub const VCC: Files = 1 << 3;
    pub const EXEC: Files = 1 << 4;
    pub const M0: Files = 1 << 5;
    pub const SCC: Files = 1 << 6;
    pub const HWREG: Files = 1 << 7;
    /// `flat_scratch` is the only implicit register that counts as part of the SGPR file.
    #[allow(dead_code)]
    pub const FLAT_SCRATCH: Files = SGPR;
    pub const VECTOR: Files = VGPR | AGPR;
    pub const SCALAR: Files = SGPR | VCC | EXEC | M0;
    pub const ALL: Files = VECTOR | SCALAR | SCC;
}

// A scalar register's slot is its selector. The slots of the other files come after those.
pub(super) const SCALAR_SLOTS: u16 = 128;
const SCC_SLOT: u16 = SCALAR_SLOTS;
const FIRST_HWREG: u16 = 192;
pub(super) const FIRST_VGPR: u16 = 256;
/// The number of VGPRs in a bank, which is as many as an operand field can address.
pub(super) const BANK_SIZE: u16 = 256;
const FIRST_AGPR: u16 = FIRST_VGPR + 5 * BANK_SIZE;
pub(super) const SLOTS: u16 = FIRST_AGPR + 2 * BANK_SIZE;

/// Consecutive registers, as a half-open range of slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slots {
    pub first: u16,
    pub end: u16,
}

impl Slots {
    pub const NONE: Self = Self { first: 0, end: 0 };

    pub const fn new(first: u16, count: u16) -> Self {
        Self { first, end: first + count }
    }

    pub const fn of_hwreg(id: u16) -> Self {
        Self::new(FIRST_HWREG + id, 1)
    }

    /// Packs the range into one integer that has the same sort order.
    #[inline]
    pub const fn packed(self) -> u32 {
        (self.first as u32) << 16 | self.end as u32
    }

    pub const fn is_empty(self) -> bool {
        self.first >= self.end
    }

    pub const fn len(self) -> u16 {
        self.end - self.first
    }

    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        (self.first < other.end) & (other.first < self.end)
    }

    pub const fn covers(self, other: Self) -> bool {
        self.first <= other.first && other.end <= self.end && !other.is_empty()
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { first: self.first.max(other.first), end: self.end.min(other.end) }
    }
}

pub(super) mod flag {
    pub const READ: u8 = 1;
    pub const WRITE: u8 = 1 << 1;
    /// The access belongs to the second half of a dual-issue pair.
    pub const SECOND_HALF: u8 = 1 << 2;
    /// A run-time index decides which of the slots are accessed.
    pub const INDEXED: u8 = 1 << 3;
    /// The slots come just after a decoded image address, whose real width is unknown and may include them.
    pub const PAST_ADDRESS: u8 = 1 << 4;
    pub const LOW_HALF_ONLY: u8 = 1 << 5;
    pub const HIGH_HALF_ONLY: u8 = 1 << 6;
    pub const UNCERTAIN: u8 = INDEXED | PAST_ADDRESS;
    pub const ONE_HALF: u8 = LOW_HALF_ONLY | HIGH_HALF_ONLY;
}

/// An instruction's use of one register or tuple.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub slots: Slots,
    pub file: Files,
    pub flags: u8,
    /// `None` for an implicit register.
    pub operand: Option<OperandName>,
}

impl Access {
    #[inline]
    pub const fn is(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    #[inline]
    pub fn fits(&self, pattern: &Pattern) -> bool {
        let reads = if self.is(flag::READ) { pattern.reads } else { 0 };
        let writes = if self.is(flag::WRITE) { pattern.writes } else { 0 };
        (reads | writes) & self.file != 0
            && match pattern.operands {
                Operands::All => true,
                Operands::Explicit => self.operand.is_some(),
                Operands::SecondHalf => self.is(flag::SECOND_HALF),
                Operands::Named(names) => self.operand.is_some_and(|name| names.contains(&name)),
            }
    }

    /// Marks the access as indexed, and extends it to the end of its register file.
    pub fn index(&mut self, target: Target) {
        self.flags |= flag::INDEXED;
        self.slots.end = self.slots.end.max(match self.file {
            file::VGPR => FIRST_AGPR,
            file::AGPR => SLOTS,
            _ => target.register_count(RegisterFile::Sgpr) as u16,
        });
    }
}

/// Converts between one target's registers and slots.
pub(super) struct Layout {
    target: Target,
    first_ttmp: u16,
    /// The registers that an instruction can use without naming them.
    implicit: [(Files, Slots); 5],
    /// A lookup table, indexed by an operand's kind and size. `None` means that the operand needs the slow path.
    common: [Option<CommonOperand>; OPERAND_KINDS],
}

const OPERAND_KINDS: usize = 1 << (u16::BITS - Slot::CODE.count_ones());

/// The registers named by operands of one kind and size. With this, most operands convert to slots without a branch.
#[derive(Clone, Copy, Default)]
struct CommonOperand {
    /// 0 for a constant.
    file: Files,
    /// The bits of the operand's code that hold the register number.
    number_mask: u8,
    at_zero: Slots,
}

impl Layout {
    pub fn new(target: Target) -> Self {
        let first_ttmp = Tables::of(target).first_ttmp.into();
        let implicit = [(file::SCC, Slots::new(SCC_SLOT, 1)); 5];
        let mut layout = Self { target, first_ttmp, implicit, common: [None; OPERAND_KINDS] };
        let (exec, vcc) = match target.wave_size() {
            WaveSize::Wave32 => (NamedRegister::ExecLo, NamedRegister::VccLo),
            WaveSize::Wave64 => (NamedRegister::Exec, NamedRegister::Vcc),
        };
        for (index, name) in [exec, vcc, NamedRegister::M0, NamedRegister::FlatScratch].into_iter().enumerate() {
            layout.implicit[index] = layout.stored(name).unwrap_or_default();
        }
        layout.common = core::array::from_fn(|index| layout.common_operand(Slot(index as u16 * (Slot::CODE + 1))));
        layout
    }

    fn common_operand(&self, operand: Slot) -> Option<CommonOperand> {
        let numbered = |code| match operand.with_code(code).content() {
            Content::Register(register) => Some((self.numbered(register), u8::MAX)),
            _ => None,
        };
        let ((file, at_zero), number_mask) = match operand.kind() {
            kind::OTHER => return (operand != Slot::LIST).then(CommonOperand::default),
            kind::VGPR | kind::AGPR => numbered(selector::FIRST_VGPR)?,
            kind::SGPR => numbered(0)?,
            kind::NAMED => (self.stored(COMMON_REGISTERS.get(usize::from(operand.size()))?.register)?, 0),
            _ => return None,
        };
        Some(CommonOperand { file, number_mask, at_zero })
    }

    /// Returns a named register's file and slots, or `None` if the hardware computes its value or the target lacks it.
    pub fn stored(&self, register: NamedRegister) -> Option<(Files, Slots)> {
        let Named::Stored { file, count, selectors } = named(register) else { return None };
        Some((file, Slots::new(selectors[self.target.generation() as usize]?.into(), count.into())))
    }

    #[inline]
    pub fn numbered(&self, register: Register) -> (Files, Slots) {
        let (file, first) = match register.file() {
            RegisterFile::Vgpr => (file::VGPR, FIRST_VGPR),
            RegisterFile::Agpr => (file::AGPR, FIRST_AGPR),
            RegisterFile::Sgpr => (file::SGPR, 0),
            RegisterFile::Ttmp => (file::SGPR, self.first_ttmp),
        };
        (file, Slots::new(first + register.first() as u16, register.count() as u16))
    }

    /// Converts slots back to a register as assembly names it. Returns `None` for a hardware register.
    pub fn location(&self, slots: Slots) -> Option<Location> {
        let numbered =
            |file, first: u16| Some(Register::new(file, (slots.first - first).into(), slots.len().into()).into());
        let end_of = |file, first: u16| first + self.target.register_count(file) as u16;
        match slots.first {
            _ if slots.is_empty() => None,
            FIRST_AGPR.. => numbered(RegisterFile::Agpr, FIRST_AGPR),
            FIRST_VGPR.. => numbered(RegisterFile::Vgpr, FIRST_VGPR),
            FIRST_HWREG.. => None,
            SCC_SLOT => Some(Location::Scc),
            first if first < end_of(RegisterFile::Sgpr, 0) => numbered(RegisterFile::Sgpr, 0),
            first if (self.first_ttmp..end_of(RegisterFile::Ttmp, self.first_ttmp)).contains(&first) => {
                numbered(RegisterFile::Ttmp, self.first_ttmp)
            }
            _ => {
                let is_it = |name: &&NamedRegister| self.stored(**name).is_some_and(|(_, stored)| stored == slots);
                NamedRegister::ALL.iter().find(is_it).map(|&name| name.into())
            }
        }
    }

    /// Appends an access for each register that the instruction reads or writes.
    #[inline]
    pub fn add_accesses(&self, instruction: &Instruction, profiles: Profiles, accesses: &mut Vec<Access>) {
        // Unpack the instruction once, because each accessor of `Instruction` would do so again.
        let (parts, start) = (Parts::of(instruction), accesses.len());
        let (mut uses, mut defs) = (profiles.0.uses, profiles.0.defs);
        uses |= self.add_operands(&parts, parts.opcode, profiles.0, 0, accesses);
        if let Some((partner, profile)) = parts.partner.zip(profiles.1) {
            uses |= profile.uses | self.add_operands(&parts, partner, profile, SECOND_HALF, accesses);
            defs |= profile.defs;
        }
        for (file, slots) in self.implicit {
            // Few instructions use `m0` or `flat_scratch`, so a branch to skip them is well predicted.
            if (uses | defs) & file == 0 && file & (file::M0 | file::FLAT_SCRATCH) != 0 {
                continue;
            }
            let flags = u8::from(uses & file != 0) * flag::READ + u8::from(defs & file != 0) * flag::WRITE;
            push_if(accesses, flags != 0, Access { slots, file, flags, operand: None });
        }
        let is_set = |&modifier| parts.modifier(modifier).is_some_and(|value| value != 0);
        if profiles.0.needs_facts || parts.modifier_bits() != 0 && MODIFIERS_WITH_FACTS.iter().any(is_set) {
            self.correct_by_facts(instruction, accesses, start);
        }
    }

    /// Appends the accesses of one instruction's operands, or of one half of a pair. Returns the register files that it
    /// reads indirectly, through values such as `vccz`.
    #[inline(always)]
    fn add_operands(
        &self,
        parts: &Parts,
        opcode: Opcode,
        profile: &Profile,
        first_slot: usize,
        accesses: &mut Vec<Access>,
    ) -> Files {
        let (half, mut derived) = (if first_slot == 0 { 0 } else { flag::SECOND_HALF }, 0);
        for (index, (parameter, &slot)) in
            opcode.interface().parameters.iter().zip(&parts.slots[first_slot..]).enumerate()
        {
            let flags = half + (profile.read >> index & 1) * flag::READ + (profile.written >> index & 1) * flag::WRITE;
            let access = |(file, slots)| Access { slots, file, flags, operand: Some(parameter.name) };
            if let Some(CommonOperand { file, number_mask, at_zero }) =
                self.common[usize::from(slot.0 / (Slot::CODE + 1))]
            {
                let number = slot.0 & u16::from(number_mask);
                let slots = Slots { first: at_zero.first + number, end: at_zero.end + number };
                push_if(accesses, file != 0, access((file, slots)));
                continue;
            }
            match slot.content() {
                Content::Register(register) => accesses.push(access(self.numbered(register))),
                Content::List(len) => accesses.extend(parts.list(len).iter().map(|it| access(self.numbered(it)))),
                Content::Named(register) => match named(register) {
                    Named::Stored { .. } => accesses.extend(self.stored(register).map(access)),
                    Named::Derived(files) => derived |= files,
                },
                _ => {}
            }
        }
        derived
    }

    /// Rebuilds the accesses from [`Target::facts`], which knows every special case but is too slow for routine use.
    #[cold]
    fn correct_by_facts(&self, instruction: &Instruction, accesses: &mut Vec<Access>, start: usize) {
        let Ok(facts) = self.target.facts(instruction) else { return };
        let (reads, writes) = (facts.reads(), facts.writes());
        let listed = accesses.split_off(start);
        let explicit_reads = listed.iter().filter(|access| access.is(flag::READ) && access.operand.is_some());
        for access in explicit_reads {
            let mut access = Access { flags: access.flags & !flag::WRITE, ..*access };
            match reads.uncertainty() {
                Some(Uncertainty::Indexed) => access.index(self.target),
                Some(Uncertainty::ImageAddress) if access.operand == Some(OperandName::Vaddr) => {
                    accesses.push(self.past_address(instruction, access));
                }
                _ => {}
            }
            accesses.push(access);
        }
        let implicit_reads = reads.iter().filter(|location| !matches!(location, Location::Register(_)));
        for (file, slots) in implicit_reads.filter_map(|location| self.slots_of(location)) {
            accesses.push(Access { slots, file, flags: flag::READ, operand: None });
        }
        for (file, slots) in writes.iter().filter_map(|location| self.slots_of(location)) {
            let operand = listed.iter().find(|access| access.slots.first == slots.first).and_then(|it| it.operand);
            let mut access = Access { slots, file, flags: flag::WRITE, operand };
            if writes.uncertainty() == Some(Uncertainty::Indexed) && operand.is_some() {
                access.index(self.target);
            }
            // A tied operand stays one access, so that it does not conflict with an earlier load in the same queue.
            let is_tied = |read: &&mut Access| (read.operand, read.slots, read.flags) == (operand, slots, flag::READ);
            match accesses[start..]
                .iter_mut()
                .find(is_tied)
                .filter(|_| operand.is_some() && access.flags == flag::WRITE)
            {
                Some(read) => read.flags |= flag::WRITE,
                None => accesses.push(access),
            }
        }
    }

    fn slots_of(&self, location: Location) -> Option<(Files, Slots)> {
        match location {
            Location::Register(register) => Some(self.numbered(register)),
            Location::Named(register) => self.stored(register),
            Location::Scc => Some((file::SCC, Slots::new(SCC_SLOT, 1))),
            _ => None,
        }
    }

    /// Returns an access to the VGPRs that the widest legal image address has beyond the decoded one.
    fn past_address(&self, instruction: &Instruction, address: Access) -> Access {
        const WIDEST: u16 = 16;
        let index = instruction.operand_index(OperandName::Vaddr).unwrap_or_default();
        let is_legal = |count: &u16| {
            let wider = Register::new(RegisterFile::Vgpr, (address.slots.first - FIRST_VGPR).into(), (*count).into());
            self.target.encode(&instruction.with_operand(index, wider.operand())).is_ok()
        };
        let widest = (address.slots.len()..=WIDEST).take_while(is_legal).last().unwrap_or(address.slots.len());
        let slots = Slots { first: address.slots.end, end: address.slots.first + widest };
        Access { slots, flags: address.flags | flag::PAST_ADDRESS, ..address }
    }
}

/// Pushes `access` if `condition` holds. It avoids a branch, which would often be mispredicted.
#[inline(always)]
fn push_if(accesses: &mut Vec<Access>, condition: bool, access: Access) {
    accesses.push(access);
    accesses.truncate(accesses.len() - usize::from(!condition));
}

/// An instruction's profile, and that of the second half if it is a pair.
#[derive(Clone, Copy)]
pub(super) struct Profiles(pub &'static Profile, pub Option<&'static Profile>);

impl Profiles {
    #[inline]
    pub fn of(target: Target, instruction: &Instruction) -> Self {
        Self(Profile::of(target, instruction.opcode()), instruction.partner().map(|it| Profile::of(target, it)))
    }
}

/// A set of slots.
#[derive(Clone, Copy)]
pub(super) struct SlotSet([u64; SLOTS as usize / 64]);

impl SlotSet {
    pub const EMPTY: Self = Self([0; SLOTS as usize / 64]);

    #[inline]
    pub fn insert(&mut self, slots: Slots) {
        let (first, mask, rest) = split_off_word(slots);
        self.0[first] |= mask;
        if !rest.is_empty() {
            self.insert(rest);
        }
    }

    #[inline]
    pub fn overlaps(&self, slots: Slots) -> bool {
        let (first, mask, rest) = split_off_word(slots);
        self.0[first] & mask != 0 || !rest.is_empty() && self.overlaps(rest)
    }
}

/// Splits slots at a word boundary of a `SlotSet`. Returns the first word's index and mask, and the remaining slots.
#[inline]
fn split_off_word(slots: Slots) -> (usize, u64, Slots) {
    let count = slots.end.saturating_sub(slots.first).min(64 - slots.first % 64);
    let mask = (((1u128 << count) - 1) as u64) << (slots.first % 64);
    (usize::from(slots.first / 64), mask, Slots { first: slots.first + count, end: slots.end })
}
