//! What the spec says of sequences: the types that the generator speaks in, and what it wrote.
//!
//! The fields are the spec's keys, which `docs/hazard-spec.md` explains.

use self::generated::{HISTORIES, MEMBERSHIPS, OPCODES, PROFILES, TABLES};
pub(super) use self::generated::{MODIFIERS_WITH_FACTS, group, named};
use super::{
    access::{Files, file},
    options::Kind,
};
use crate::{
    isa::{Feature, Form, Modifier, Opcode, OperandName, WaveSize},
    operand::{NamedRegister, RegisterFile},
    target::Target,
};

/// A group of instructions, by its number.
pub(crate) type Group = u16;
/// A hardware counter, by its position in [`Tables::counters`].
pub(crate) type CounterId = u8;
/// A bit for each position in [`Tables::queues`].
pub(crate) type QueueSet = u32;
/// A bit for each position in [`Tables::rules`].
pub(crate) type RuleSet = u128;

pub(super) const MAX_RULES: usize = RuleSet::BITS as usize;
pub(super) const MAX_COUNTERS: usize = 16;

/// The positions of a set's bits, from the lowest.
#[inline]
pub(super) fn positions(set: impl Into<u128>) -> impl Iterator<Item = usize> + Clone {
    let mut left: u128 = set.into();
    core::iter::from_fn(move || {
        let position = (left != 0).then(|| left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(position)
    })
}

/// The groups that an instruction is in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Groups([u64; 8]);

impl Groups {
    pub fn of(groups: &[Group]) -> Self {
        let mut set = Self::default();
        groups.iter().for_each(|&group| set.insert(group));
        set
    }

    pub fn insert(&mut self, group: Group) {
        self.0[usize::from(group / 64)] |= 1 << (group % 64);
    }

    #[inline]
    pub fn has(&self, group: Group) -> bool {
        self.0[usize::from(group / 64) % 8] >> (group % 64) & 1 != 0
    }
}

/// The instructions that are in any of some groups, in all of others, and in none of a third list.
pub(crate) struct Members {
    pub any: &'static [Group],
    pub all: &'static [Group],
    pub none: &'static [Group],
}

impl Members {
    const NONE: Self = Self { any: &[], all: &[], none: &[] };

    #[inline]
    pub fn include(&self, groups: &Groups) -> bool {
        self.may_include(groups, groups)
    }

    /// For an instruction that is surely in some groups, and in no others than `possible`.
    #[inline]
    pub fn may_include(&self, sure: &Groups, possible: &Groups) -> bool {
        self.any.iter().any(|&group| possible.has(group))
            && self.all.iter().all(|&group| possible.has(group))
            && !self.none.iter().any(|&group| sure.has(group))
    }
}

/// A group that the opcode alone does not decide.
pub(crate) struct Definition {
    pub group: Group,
    pub members: Members,
    pub conditions: &'static [Condition],
}

/// It holds if the subject's value, under the mask, is in one of the ranges. With no ranges, if it is not 0.
pub(crate) struct Condition {
    pub subject: Subject,
    pub mask: u32,
    pub values: &'static [(u32, u32)],
    pub is_negated: bool,
}

// Which of these the spec uses depends on the generations that are enabled, and on overlays.
#[allow(dead_code)]
pub(crate) enum Subject {
    Size,
    Immediate,
    Constant,
    HasResult,
    OverwritesSource,
    SelectsResult,
    SameParity,
    LowInlineFloat,
    Form(&'static [Form]),
    Modifier(Modifier),
    Registers(OperandName),
    Names(NamedRegister),
    Writes(NamedRegister),
    WritesSgpr(u8),
    Waits(CounterId),
    Has(Feature),
    Assuming(Assumption),
}

#[allow(dead_code)]
#[derive(Clone, Copy)]
pub(crate) enum Assumption {
    Xnack,
    FlatIsGlobal,
    LdsIsDisjoint,
    LikeLlvm,
}

/// An instruction of some groups, and the registers of it that matter.
pub(crate) struct Pattern {
    pub members: Members,
    pub reads: Files,
    pub writes: Files,
    pub operands: Operands,
}

impl Pattern {
    pub fn names_registers(&self) -> bool {
        self.reads | self.writes != 0
    }
}

#[allow(dead_code)]
pub(crate) enum Operands {
    /// Implicit registers too.
    All,
    Explicit,
    SecondHalf,
    Named(&'static [OperandName]),
}

pub(crate) struct Requirement {
    with: &'static [Feature],
    without: &'static [Feature],
    wave64: Option<bool>,
}

impl Requirement {
    const NONE: Self = Self { with: &[], without: &[], wave64: None };

    pub fn is_met_by(&self, target: Target) -> bool {
        self.with.iter().all(|&feature| target.has(feature))
            && !self.without.iter().any(|&feature| target.has(feature))
            && self.wave64.is_none_or(|wave64| wave64 == (target.wave_size() == WaveSize::Wave64))
    }
}

/// One row of `[hazards]`.
pub(crate) struct Rule {
    pub name: &'static str,
    pub doc: &'static str,
    pub advice: Option<&'static str>,
    /// None if neither of LLVM's passes has it.
    pub kind: Option<Kind>,
    pub is_warning: bool,
    pub warns_beyond: u8,
    pub requires: Requirement,
    pub chips: &'static [&'static str],
    pub assuming: Option<Condition>,
    pub during: Option<u8>,
    pub first: &'static [Pattern],
    pub is_alone: bool,
    pub via: &'static [Pattern],
    pub second: &'static [Pattern],
    pub second_within: u8,
    pub then: &'static [Pattern],
    pub overlap: Overlap,
    pub opcodes: Opcodes,
    pub last_vgpr: u8,
    pub distance: Distance,
    /// What counts toward the distance. Wait states do if it is empty.
    pub counts: &'static [Pattern],
    pub until: &'static [Pattern],
    pub overwritten_by: Members,
    pub queues: QueueSet,
    pub in_order_with: Members,
    pub waits_by_itself: Members,
    pub wait: &'static [CounterId],
    pub is_in_order: bool,
    pub remedy: &'static [Template],
    pub swap_with: Option<Opcode>,
    pub place: Place,
}

impl Rule {
    #[allow(dead_code)]
    const NONE: Self = Self {
        name: "",
        doc: "",
        advice: None,
        kind: None,
        is_warning: false,
        warns_beyond: 0,
        requires: Requirement::NONE,
        chips: &[],
        assuming: None,
        during: None,
        first: &[],
        is_alone: false,
        via: &[],
        second: &[],
        second_within: 0,
        then: &[],
        overlap: Overlap::Any,
        opcodes: Opcodes::Any,
        last_vgpr: 0,
        distance: Distance::Unbounded,
        counts: &[],
        until: &[],
        overwritten_by: Members::NONE,
        queues: 0,
        in_order_with: Members::NONE,
        waits_by_itself: Members::NONE,
        wait: &[],
        is_in_order: false,
        remedy: &[],
        swap_with: None,
        place: Place::Before,
    };

    pub fn needs_overlap(&self) -> bool {
        self.overlap != Overlap::None
    }
}

#[allow(dead_code)]
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overlap {
    Any,
    Exact,
    Partial,
    None,
}

#[allow(dead_code)]
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Opcodes {
    Any,
    Same,
    Other,
}

#[allow(dead_code)]
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Before,
    After,
    Start,
}

#[allow(dead_code)]
pub(crate) enum Distance {
    Unbounded,
    Fixed(u8),
    /// A producer's passes, and the distance after it.
    ByPasses(&'static [(u8, u8)]),
}

impl Distance {
    pub fn is_bounded(&self) -> bool {
        !matches!(self, Self::Unbounded)
    }

    /// None if a producer of so many passes begins no hazard, and 0 if no distance ends it.
    pub fn after(&self, passes: u8) -> Option<u8> {
        match *self {
            Self::Unbounded => Some(0),
            Self::Fixed(distance) => Some(distance),
            Self::ByPasses(table) => table.iter().find(|entry| entry.0 == passes).map(|entry| entry.1),
        }
    }
}

/// An instruction that mends a hazard.
pub(crate) struct Template {
    pub opcode: Opcode,
    pub operands: &'static [Argument],
    pub modifiers: &'static [(Modifier, i64)],
}

#[allow(dead_code)]
pub(crate) enum Argument {
    Number(i64),
    Named(NamedRegister),
    Registers(RegisterFile, u8, u8),
    /// The consumer's operand of this name.
    Copied(OperandName),
}

/// Work that one counter counts.
pub(crate) struct Queue {
    pub counter: CounterId,
    pub members: Members,
    pub is_ordered: bool,
    pub stalls_when_full: bool,
    pub with: QueueSet,
    pub implied_by: Option<CounterId>,
    pub unless: QueueSet,
    pub drained_by: Members,
}

/// An instruction that waits.
pub(crate) struct Waiter {
    pub opcode: Opcode,
    pub register: Option<NamedRegister>,
    pub may_leave_out: bool,
    pub fields: &'static [WaitField],
}

pub(crate) struct WaitField {
    pub counter: CounterId,
    /// The lowest bit and the width of each, from the least significant up.
    pub pieces: &'static [(u8, u8)],
    pub requires: Requirement,
}

pub(crate) struct State {
    pub set_by: &'static [Pattern],
    pub cleared_by: Members,
}

type States = &'static [State];
type Passes = &'static [(Members, u8, Requirement)];
/// The operands of each bank, from the first source to the result.
type Banks = &'static [(Members, [&'static [OperandName]; 4])];

/// All of one generation's rules.
pub(crate) struct Tables {
    /// The largest count that a wait can name for each.
    pub counters: &'static [u8],
    /// Those with the most counters come first.
    pub waiters: &'static [&'static Waiter],
    pub wait_modifiers: &'static [(Modifier, CounterId)],
    pub queues: &'static [&'static Queue],
    /// Each comes after those that it refers to.
    pub definitions: &'static [&'static Definition],
    pub states: &'static States,
    pub passes: &'static Passes,
    pub banks: &'static Banks,
    pub rules: &'static [&'static Rule],
    pub first_ttmp: u8,
}

impl Tables {
    /// For a generation that is not enabled.
    #[allow(dead_code)]
    const NONE: Self = Self {
        counters: &[],
        waiters: &[],
        wait_modifiers: &[],
        queues: &[],
        definitions: &[],
        states: &(&[] as States),
        passes: &(&[] as Passes),
        banks: &(&[] as Banks),
        rules: &[],
        first_ttmp: 0,
    };

    pub fn of(target: Target) -> &'static Self {
        &TABLES[target.generation() as usize]
    }
}

/// What an opcode is on one generation.
pub(crate) struct Profile {
    /// Opcodes with the same number are in the same groups.
    pub membership: u16,
    /// A bit for each operand.
    pub read: u8,
    pub written: u8,
    /// Implicit registers.
    pub uses: Files,
    pub defs: Files,
    /// Its operands' roles do not say all that it reads and writes.
    pub needs_facts: bool,
}

impl Profile {
    const NONE: Self = Self { membership: 0, read: 0, written: 0, uses: 0, defs: 0, needs_facts: false };

    #[inline]
    pub fn of(target: Target, opcode: Opcode) -> &'static Self {
        let history = &HISTORIES[usize::from(OPCODES[opcode as usize])];
        &PROFILES[usize::from(history[target.generation() as usize])]
    }

    pub fn membership_count() -> usize {
        MEMBERSHIPS.len()
    }

    /// The groups that it is in whatever its operands.
    pub fn groups(&self) -> &'static [Group] {
        MEMBERSHIPS[usize::from(self.membership)]
    }
}

/// What a register's name stands for.
pub(crate) enum Named {
    /// `selectors` has an entry for each generation.
    Stored { file: Files, count: u8, selectors: &'static [Option<u8>] },
    /// The hardware supplies it, perhaps from these registers.
    Derived(Files),
}

#[allow(dead_code, unused_imports, clippy::all)]
mod generated {
    use self::group::*;
    use super::*;

    generated!("sequences.rs");
}
