//! The rules that apply to one target, under the caller's options.

use super::{
    access::Layout,
    options::Options,
    rules::{Assumption, CounterId, MAX_COUNTERS, Profile, QueueSet, Rule, RuleSet, Subject, Tables, group, positions},
    waits::{self, Limits},
};
use crate::{instruction::Instruction, target::Target};

pub(super) struct Model {
    pub target: Target,
    pub tables: &'static Tables,
    pub layout: Layout,
    pub options: Options,
    pub is_mending: bool,
    pub rules: RuleSet,
    /// For each counter, the queues that it counts.
    counted: [QueueSet; MAX_COUNTERS],
    unordered: QueueSet,
}

impl Model {
    pub fn new(target: Target, options: Options, is_mending: bool) -> Self {
        let (tables, layout) = (Tables::of(target), Layout::new(target));
        let counted = [0; MAX_COUNTERS];
        let mut model = Self { target, tables, layout, options, is_mending, rules: 0, counted, unordered: 0 };
        for (index, rule) in tables.rules.iter().enumerate() {
            model.rules |= RuleSet::from(model.has(rule)) << index;
        }
        for (index, queue) in tables.queues.iter().enumerate() {
            model.counted[usize::from(queue.counter)] |= 1 << index;
            model.unordered |= QueueSet::from(!queue.is_ordered) << index;
        }
        model
    }

    fn has(&self, rule: &Rule) -> bool {
        let is_assumed = rule.assuming.as_ref().is_none_or(|condition| match condition.subject {
            Subject::Assuming(assumption) => condition.accepts(Some(self.assumes(assumption).into())),
            _ => false,
        });
        is_assumed
            && (self.options.only.is_none() || self.options.only == rule.kind)
            && rule.requires.is_met_by(self.target)
            && (rule.chips.is_empty() || rule.chips.contains(&self.target.chip().name()))
    }

    pub fn assumes(&self, assumption: Assumption) -> bool {
        match assumption {
            Assumption::Xnack => self.target.xnack() != Some(false),
            Assumption::FlatIsGlobal => self.options.flat_is_global,
            Assumption::LdsIsDisjoint => self.options.lds_is_disjoint,
            // A plain check accepts some code that later compilers emit. Mending keeps to LLVM 22's stricter rules.
            Assumption::LikeLlvm => self.is_mending || self.options.only.is_some(),
        }
    }

    #[inline]
    pub fn rule(&self, index: u8) -> &'static Rule {
        self.tables.rules[usize::from(index)]
    }

    pub fn limits(&self, instruction: &Instruction) -> Limits {
        match Profile::of(self.target, instruction.opcode()).groups().contains(&group::WAITS_FOR_ALL) {
            true => Limits::all_zero(self.tables),
            false => waits::limits(self.target, instruction),
        }
    }

    #[inline]
    pub fn queues_of(&self, counter: CounterId) -> QueueSet {
        self.counted[usize::from(counter)]
    }

    /// Whether a wait for a count above 0 shows which operations have finished, while the `busy` queues have work.
    pub fn is_in_order(&self, counter: CounterId, busy: QueueSet) -> bool {
        let linked = positions(busy).fold(busy, |all, queue| all | self.tables.queues[queue].with);
        let counted = linked & self.queues_of(counter);
        counted.count_ones() <= 1 && counted & self.unordered == 0
    }
}
