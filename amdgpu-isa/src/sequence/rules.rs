//! The tables generated from `spec/sequences/`, and their types.
//!
//! The fields correspond to the spec's keys. `docs/hazard-spec.md` explains those, and the terms *group*, *pattern*,
//! *producer*, *consumer*, *queue* and *state*. A *rule* is one entry of `[hazards]`.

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

/// The number of a group of instructions.
pub(crate) type Group = u16;
/// A hardware counter, as an index into [`Tables::counters`].
pub(crate) type CounterId = u8;
/// A bit mask of indices into [`Tables::queues`].
pub(crate) type QueueSet = u32;
/// A bit mask of indices into [`Tables::rules`].
pub(crate) type RuleSet = u128;

pub(super) const MAX_RULES: usize = RuleSet::BITS as usize;
pub(super) const MAX_COUNTERS: usize = 16;

/// Iterates over the indices of the set bits, lowest first.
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

/// The instructions that are in at least one group of `any`, every group of `all`, and no group of `none`.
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

    /// Whether an instruction could be a member, given the groups that it is certainly in and those that it may be in.
    #[inline]
    pub fn may_include(&self, sure: &Groups, possible: &Groups) -> bool {
        self.any.iter().any(|&group| possible.has(group))
            && self.all.iter().all(|&group| possible.has(group))
            && !self.none.iter().any(|&group| sure.has(group))
    }
}

/// The definition of a group whose members cannot be determined from the opcode alone.
pub(crate) struct Definition {
    pub group: Group,
    pub members: Members,
    pub conditions: &'static [Condition],
}

/// A test that passes if the subject's masked value is in one of the ranges or, if there are none, is not 0.
pub(crate) struct Condition {
    pub subject: Subject,
    pub mask: u32,
    pub values: &'static [(u32, u32)],
    pub is_negated: bool,
}

// The enabled generations and the overlays decide which variants are used.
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

/// Selects instructions by group, and selects which of their registers matter.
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
    /// All operands, and implicit registers too.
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

/// One entry of `[hazards]`.
pub(crate) struct Rule {
    pub name: &'static str,
    pub doc: &'static str,
    pub advice: Option<&'static str>,
    /// The LLVM pass that also has this rule, if any.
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
    /// The instructions that count toward the distance. If this is empty, the distance is in wait states.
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
    /// Pairs of a producer's number of passes and the distance that it requires.
    ByPasses(&'static [(u8, u8)]),
}

impl Distance {
    pub fn is_bounded(&self) -> bool {
        !matches!(self, Self::Unbounded)
    }

    /// Returns the distance required after a producer with this many passes. It is `None` if such a producer begins no
    /// hazard, and 0 if no distance ends the hazard.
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

/// One kind of operation that a hardware counter counts.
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

/// An opcode that waits for hardware counters, and the layout of its immediate.
pub(crate) struct Waiter {
    pub opcode: Opcode,
    pub register: Option<NamedRegister>,
    pub may_leave_out: bool,
    pub fields: &'static [WaitField],
}

pub(crate) struct WaitField {
    pub counter: CounterId,
    /// The lowest bit and the width of each piece of the field, least significant piece first.
    pub pieces: &'static [(u8, u8)],
    pub requires: Requirement,
}

pub(crate) struct State {
    pub set_by: &'static [Pattern],
    pub cleared_by: Members,
}

type States = &'static [State];
type Passes = &'static [(Members, u8, Requirement)];
/// For each set of instructions, the operands that the four VGPR bank selects apply to: three sources, then the result.
type Banks = &'static [(Members, [&'static [OperandName]; 4])];

/// All of one generation's rules.
pub(crate) struct Tables {
    /// For each hardware counter, the largest count that a wait can encode.
    pub counters: &'static [u8],
    /// Sorted so that the opcodes that wait for the most counters come first.
    pub waiters: &'static [&'static Waiter],
    pub wait_modifiers: &'static [(Modifier, CounterId)],
    pub queues: &'static [&'static Queue],
    /// Sorted so that each definition follows those that it refers to.
    pub definitions: &'static [&'static Definition],
    pub states: &'static States,
    pub passes: &'static Passes,
    pub banks: &'static Banks,
    pub rules: &'static [&'static Rule],
    pub first_ttmp: u8,
}

impl Tables {
    /// The empty tables of a generation that is not enabled.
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

/// An opcode's groups and register usage on one generation.
pub(crate) struct Profile {
    /// Identifies the opcode's list of groups. Opcodes with the same membership are in the same groups.
    pub membership: u16,
    /// Bit masks of the operands that are read, and of those that are written.
    pub read: u8,
    pub written: u8,
    /// The files of the registers that are implicitly read, and of those that are implicitly written.
    pub uses: Files,
    pub defs: Files,
    /// Whether the fields above are incomplete, so that `Target::facts` must supply the registers read and written.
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

    /// The groups that the opcode is in, whatever its operands.
    pub fn groups(&self) -> &'static [Group] {
        MEMBERSHIPS[usize::from(self.membership)]
    }
}

/// The storage behind a named register.
pub(crate) enum Named {
    /// A real register. `selectors` has its selector on each generation.
    Stored { file: Files, count: u8, selectors: &'static [Option<u8>] },
    /// A value that the hardware computes, such as `vccz`, and the register files that it depends on, if any.
    Derived(Files),
}

#[allow(dead_code, unused_imports, clippy::all)]
mod generated {
    use self::group::*;
    use super::*;

    generated!("sequences.rs");
}
