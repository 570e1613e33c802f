//! Classes of instructions that every rule treats alike.
//!
//! Real code has only a few dozen classes, so the rules are matched once per class instead of once per instruction.

use alloc::{vec, vec::Vec};

use super::{
    access::{Access, Files, Profiles, file, flag},
    conditions::Candidate,
    model::Model,
    rules::{Group, Groups, MAX_RULES, Pattern, Profile, QueueSet, RuleSet, group, positions},
};

/// Flags for the effects that an instruction can have on a hazard that an earlier instruction began.
pub(super) mod effect {
    pub const CONSUMES: u8 = 1;
    pub const COUNTS: u8 = 1 << 1;
    pub const ENDS: u8 = 1 << 2;
    pub const LEADS_ON: u8 = 1 << 3;
    pub const IS_SECOND: u8 = 1 << 4;
    pub const OVERWRITES: u8 = 1 << 5;
}

pub(super) type ClassId = u32;

pub(super) struct Class {
    pub groups: Groups,
    files: FilesUsed,
    pub produces: RuleSet,
    pub consumes: RuleSet,
    /// The subset of `consumes` that applies even if no registers overlap.
    pub consumes_any: RuleSet,
    /// The rules on which the class has an effect other than `CONSUMES`.
    pub affects: RuleSet,
    /// The rules whose hazards the class always ends, whichever registers the instruction uses.
    pub surely_ends: RuleSet,
    /// The `effect` flags for each rule.
    pub effects: [u8; MAX_RULES],
    pub queues: QueueSet,
    pub drains: QueueSet,
    /// Bit masks of the spec's states that the class sets, and of those that it clears.
    pub sets: u8,
    pub clears: u8,
    pub passes: u8,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct FilesUsed {
    read: Files,
    written: Files,
}

impl Class {
    fn new(model: &Model, groups: Groups, mut files: FilesUsed) -> Self {
        files.read |= if groups.has(group::READS_ITS_RESULT) { files.written & file::VECTOR } else { 0 };
        files.read |= if groups.has(group::READS_HWREG) { file::HWREG } else { 0 };
        files.written |= if groups.has(group::WRITES_HWREG) { file::HWREG } else { 0 };
        let tables = model.tables;
        let passes =
            tables.passes.iter().filter(|(it, _, requires)| it.include(&groups) && requires.is_met_by(model.target));
        let mut class = Self {
            groups,
            files,
            produces: 0,
            consumes: 0,
            consumes_any: 0,
            affects: 0,
            surely_ends: 0,
            effects: [0; MAX_RULES],
            queues: 0,
            drains: 0,
            sets: 0,
            clears: 0,
            passes: passes.map(|&(_, passes, _)| passes).max().unwrap_or(0),
        };
        for (index, queue) in tables.queues.iter().enumerate() {
            class.queues |= QueueSet::from(queue.members.include(&groups)) << index;
            class.drains |= QueueSet::from(queue.drained_by.include(&groups)) << index;
        }
        for (index, state) in tables.states.iter().enumerate() {
            class.sets |= u8::from(class.fits_any(state.set_by)) << index;
            class.clears |= u8::from(state.cleared_by.include(&groups)) << index;
        }
        positions(model.rules).for_each(|index| class.add_rule(model, index));
        class
    }

    fn add_rule(&mut self, model: &Model, index: usize) {
        let (rule, bit) = (model.tables.rules[index], 1 << index);
        let is_queued = rule.queues == 0 || rule.queues & self.queues != 0;
        let is_measured = rule.distance.is_bounded() || rule.warns_beyond != 0;
        let effects = [
            (effect::CONSUMES, self.fits_any(rule.then)),
            (effect::COUNTS, is_measured && (rule.counts.is_empty() || self.fits_any(rule.counts))),
            (effect::ENDS, self.fits_any(rule.until)),
            (effect::LEADS_ON, is_queued && self.fits_any(rule.via)),
            (effect::IS_SECOND, self.fits_any(rule.second)),
            (effect::OVERWRITES, self.files.written != 0 && rule.overwritten_by.include(&self.groups)),
        ];
        let effects = effects.into_iter().fold(0, |all, (effect, has)| all | if has { effect } else { 0 });
        self.effects[index] = effects;
        if effects & !effect::CONSUMES != 0 {
            self.affects |= bit;
        }
        let may_go_on = rule.queues != 0 || effects & (effect::LEADS_ON | effect::IS_SECOND) != 0;
        if !may_go_on && rule.until.iter().any(|pattern| !pattern.names_registers() && self.fits(pattern)) {
            self.surely_ends |= bit;
        }
        if (is_queued || !rule.via.is_empty()) && self.fits_any(rule.first) {
            self.produces |= bit;
        }
        if effects & effect::CONSUMES != 0 {
            self.consumes |= bit;
            let mut patterns = rule.first.iter().chain(rule.then.iter().filter(|pattern| self.fits(pattern)));
            if !rule.needs_overlap() || patterns.any(|pattern| !pattern.names_registers()) {
                self.consumes_any |= bit;
            }
        }
    }

    /// Whether the class's instructions are members of the pattern, and use a register file that it names.
    #[inline]
    pub fn fits(&self, pattern: &Pattern) -> bool {
        let shared = pattern.reads & self.files.read | pattern.writes & self.files.written;
        (shared != 0 || !pattern.names_registers()) && pattern.members.include(&self.groups)
    }

    fn fits_any(&self, patterns: &[Pattern]) -> bool {
        patterns.iter().any(|pattern| self.fits(pattern))
    }

    #[inline]
    pub fn is(&self, group: Group) -> bool {
        self.groups.has(group)
    }
}

/// The classes of the opcodes that share a `Profile::membership`. For dual-issue pairs, `partner` is the membership of
/// the second half. This is unrelated to the spec's families.
struct Family {
    partner: u16,
    groups: Groups,
    /// The indices of the conditional group definitions that these instructions might satisfy.
    tests: Vec<u8>,
    /// The classes seen so far, keyed by the bit mask of tests passed and by the register files used.
    classes: Vec<(u64, FilesUsed, ClassId)>,
}

pub(super) struct Classes {
    pub all: Vec<Class>,
    /// Indexed by membership.
    families: Vec<Vec<Family>>,
    /// The cache of `extend`: a class, the group added to it, and the resulting class.
    extended: Vec<(ClassId, Group, ClassId)>,
}

impl Classes {
    /// The class of steps that are not instructions.
    pub const EMPTY: ClassId = 0;

    pub fn new(model: &Model) -> Self {
        let mut families = Vec::new();
        families.resize_with(Profile::membership_count(), Vec::new);
        Self { all: vec![Class::new(model, Groups::default(), FilesUsed::default())], families, extended: Vec::new() }
    }

    #[inline]
    pub fn classify(&mut self, model: &Model, profiles: Profiles, candidate: &Candidate) -> ClassId {
        let partner = profiles.1.map_or(0, |profile| profile.membership);
        let families = &mut self.families[usize::from(profiles.0.membership)];
        let position = families.iter().position(|family| family.partner == partner).unwrap_or_else(|| {
            families.push(Family::new(model, profiles, partner));
            families.len() - 1
        });
        let family = &mut families[position];

        let mut outcomes = 0;
        for &test in &family.tests {
            let conditions = model.tables.definitions[usize::from(test)].conditions;
            outcomes |= u64::from(conditions.iter().all(|condition| condition.holds(model, candidate))) << test;
        }
        let files = files_used(candidate.accesses);
        match family.classes.iter().find(|known| known.0 == outcomes && known.1 == files) {
            Some(&(.., class)) => class,
            None => family.add_class(model, outcomes, files, &mut self.all),
        }
    }

    /// Returns the class that results from adding a control-flow group to `class`.
    pub fn extend(&mut self, model: &Model, class: ClassId, group: Group) -> ClassId {
        if let Some(&(.., known)) = self.extended.iter().find(|known| known.0 == class && known.1 == group) {
            return known;
        }
        let Class { mut groups, files, .. } = self.all[class as usize];
        groups.insert(group);
        let extended = self.all.len() as ClassId;
        self.all.push(Class::new(model, groups, files));
        self.extended.push((class, group, extended));
        extended
    }
}

#[inline]
fn files_used(accesses: &[Access]) -> FilesUsed {
    let having = |role| accesses.iter().fold(0, |files, access| files | if access.is(role) { access.file } else { 0 });
    FilesUsed { read: having(flag::READ), written: having(flag::WRITE) }
}

impl Family {
    #[cold]
    fn new(model: &Model, profiles: Profiles, partner: u16) -> Self {
        let mut groups = Groups::of(profiles.0.groups());
        profiles.1.iter().flat_map(|profile| profile.groups()).for_each(|&group| groups.insert(group));
        let (mut possible, mut tests) = (groups, Vec::new());
        for (index, definition) in model.tables.definitions.iter().enumerate() {
            if definition.members.may_include(&groups, &possible) {
                possible.insert(definition.group);
                tests.extend((!definition.conditions.is_empty()).then_some(index as u8));
            }
        }
        Self { partner, groups, tests, classes: Vec::new() }
    }

    #[cold]
    fn add_class(&mut self, model: &Model, outcomes: u64, files: FilesUsed, all: &mut Vec<Class>) -> ClassId {
        let mut groups = self.groups;
        for (index, definition) in model.tables.definitions.iter().enumerate() {
            if (definition.conditions.is_empty() || outcomes >> index & 1 != 0) && definition.members.include(&groups) {
                groups.insert(definition.group);
            }
        }
        let class = all.len() as ClassId;
        all.push(Class::new(model, groups, files));
        self.classes.push((outcomes, files, class));
        class
    }
}
