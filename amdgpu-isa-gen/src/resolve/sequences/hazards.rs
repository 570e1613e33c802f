//! Resolves the entries of `[hazards]`.

use super::{Condition, Inherited, Members, Pattern, Queue, Resolver, Template};
use crate::{
    load::{self, Constant, Word, schema::sequences as schema},
    resolve::Requirement,
};

/// The runtime stores a set of hazards as a 128-bit mask, and a distance in one byte.
const MAX_HAZARDS: usize = 128;
const MAX_DISTANCE: u8 = 127;

/// A hazard on one generation. The fields correspond to the keys that `docs/hazard-spec.md` explains.
pub struct Hazard<'s> {
    pub name: &'s Word,
    pub doc: &'s str,
    pub advice: Option<&'s str>,
    pub kind: &'static str,
    pub is_warning: bool,
    pub warns_beyond: u8,
    pub requires: Requirement,
    pub chips: &'s [Word],
    pub assuming: Option<Condition>,
    pub during: Option<usize>,
    pub first: Vec<Pattern>,
    pub is_alone: bool,
    pub via: Vec<Pattern>,
    pub second: Vec<Pattern>,
    pub second_within: u8,
    pub then: Vec<Pattern>,
    pub overlap: &'static str,
    pub opcode: &'static str,
    pub last_vgpr: u8,
    pub distance: Option<Distance>,
    /// The instructions that count toward the distance. If this is empty, the distance is in wait states.
    pub of: Vec<Pattern>,
    pub until: Vec<Pattern>,
    pub overwritten_by: Members,
    pub queues: Vec<usize>,
    pub in_order_with: Members,
    pub waits_by_itself: Members,
    pub wait: Vec<usize>,
    pub is_in_order: bool,
    pub remedy: Vec<Template>,
    pub swap_with: Option<&'s Word>,
    pub place: &'static str,
}

pub enum Distance {
    Fixed(u8),
    /// Pairs of the producer's number of passes and the distance that is needed after it.
    ByPasses(Vec<(u8, u8)>),
}

type Row<'s, 'i> = Inherited<'s, 'i, schema::Hazard>;

impl<'s> Resolver<'s, '_> {
    pub(super) fn hazards(&mut self, queues: &[Queue]) -> Vec<Hazard<'s>> {
        let hazards: Vec<_> = self.cx.spec.hazards.keys().filter_map(|name| self.hazard(name, queues)).collect();
        if let Some(extra) = hazards.get(MAX_HAZARDS) {
            self.cx.report.error(extra.name.span, format!("a generation may have at most {MAX_HAZARDS} hazards"));
        }
        hazards
    }

    /// Returns `None` if the generation does not have the hazard, or if the entry is invalid.
    fn hazard(&mut self, name: &'s Word, all_queues: &[Queue]) -> Option<Hazard<'s>> {
        let (cx, spec) = (self.cx, self.cx.spec);
        let row = self.inherited(&spec.hazards, "hazard", name, |it| &it.like)?;
        let doc = cx.need(row.get(|it| &it.doc), name, "doc")?;
        cx.need(row.given(|it| &it.then), name, "then")?;
        self.check_keys(name, &row)?;

        let named = row.words(|it| &it.queues).iter().filter_map(|name| cx.find(&spec.queues, "queue", name));
        let queues: Vec<_> = named.filter_map(|(name, _)| all_queues.iter().position(|it| it.name == name)).collect();
        let is_elsewhere = row.is_elsewhere(|it| &it.available)
            || row.is_elsewhere(|it| &it.wait_states)
            || row.is_elsewhere(|it| &it.between)
            || row.is_elsewhere(|it| &it.first)
            || row.is_elsewhere(|it| &it.then)
            || row.given(|it| &it.queues).is_some() && queues.is_empty();
        if is_elsewhere {
            return None;
        }

        let distance = row.at(|it| &it.wait_states).or(row.at(|it| &it.between));
        let chips = row.words(|it| &it.chips);
        chips.iter().for_each(|chip| _ = cx.find(&spec.chips, "chip", chip));
        let state = row.get(|it| &it.during).and_then(|name| cx.find(&spec.states, "state", name));
        let swap_with = row.get(|it| &it.swap_with).filter(|name| cx.instruction_row(name).is_some());
        Some(Hazard {
            name,
            doc,
            advice: row.get(|it| &it.advice).map(|it| &**it),
            kind: self.choice(row.get(|it| &it.kind), "kind of hazard", &["hazards", "waits", "other"]),
            is_warning: row.flag(|it| &it.warning),
            warns_beyond: row.get(|it| &it.warns_beyond).map_or(0, |&it| it.min(MAX_DISTANCE)),
            requires: cx.requirement(row.words(|it| &it.requires)),
            chips,
            assuming: row.get(|it| &it.assuming).map(|word| self.assumption(word)),
            during: state.and_then(|(name, _)| load::names(&spec.states).position(|other| other == &**name)),
            first: self.optional_patterns(row.at(|it| &it.first)),
            is_alone: row.flag(|it| &it.alone),
            via: self.optional_patterns(row.at(|it| &it.via)),
            second: self.optional_patterns(row.at(|it| &it.second)),
            second_within: row.get(|it| &it.second_within).copied().unwrap_or(u8::MAX),
            then: self.optional_patterns(row.at(|it| &it.then)),
            overlap: self.choice(row.get(|it| &it.overlap), "overlap", &["any", "exact", "partial", "none"]),
            opcode: self.choice(row.get(|it| &it.opcode), "comparison", &["any", "same", "other"]),
            last_vgpr: row.get(|it| &it.last_vgpr).copied().unwrap_or(0),
            distance: distance.and_then(|written| self.distance(name, written)),
            of: self.optional_patterns(row.at(|it| &it.of)),
            until: self.optional_patterns(row.at(|it| &it.until)),
            overwritten_by: self.members(row.words(|it| &it.overwritten_by)),
            queues,
            in_order_with: self.members(row.words(|it| &it.in_order_with)),
            waits_by_itself: self.members(row.words(|it| &it.waits_by_itself)),
            wait: row.words(|it| &it.wait).iter().filter_map(|name| self.needed_counter(name)).collect(),
            is_in_order: row.flag(|it| &it.in_order),
            remedy: row.words(|it| &it.remedy).iter().filter_map(|text| self.template(text)).collect(),
            swap_with,
            place: self.choice(row.get(|it| &it.place), "place", &["before", "after", "start"]),
        })
    }

    /// Rejects keys that contradict one another, and a hazard that nothing could end.
    fn check_keys(&self, name: &Word, row: &Row) -> Option<()> {
        let has_first = row.given(|it| &it.first).is_some();
        let (has_between, has_queues) = (row.given(|it| &it.between).is_some(), row.given(|it| &it.queues).is_some());
        let has_wait_states = row.given(|it| &it.wait_states).is_some();
        let (has_wait, has_remedy) = (row.given(|it| &it.wait).is_some(), row.given(|it| &it.remedy).is_some());
        let measures = [has_wait_states, has_between, has_queues].into_iter().filter(|has| *has).count();
        let has_end = measures != 0 || has_wait || row.given(|it| &it.until).is_some();
        let place = row.get(|it| &it.place).map(|it| &**it);
        let mistakes = [
            (measures > 1, "may have only one of `wait_states`, `between` and `queues`"),
            (has_queues && has_wait, "cannot have both `queues` and `wait`, since the queues decide the wait"),
            (has_between != row.given(|it| &it.of).is_some(), "needs both `between` and `of`, or neither"),
            (has_first && !has_end, "never ends: it needs `wait_states`, `between`, `queues`, `wait` or `until`"),
            (!has_first && (has_end || has_remedy), "needs `first`"),
            (has_remedy && (has_wait || has_queues), "is mended by a wait, so it cannot have a `remedy`"),
            (place == Some("after") && !has_wait, "needs `wait`, since only a wait can come after the consumer"),
            (place == Some("start") && !has_remedy, "needs a `remedy` to put at the start"),
            (row.given(|it| &it.second).is_some() && row.given(|it| &it.via).is_none(), "needs `via` before `second`"),
        ];
        match mistakes.into_iter().find(|(is_made, _)| *is_made) {
            Some((_, mistake)) => self.cx.fail(name, format!("`{name}` {mistake}")),
            None => Some(()),
        }
    }

    fn optional_patterns(&mut self, text: Option<&Word>) -> Vec<Pattern> {
        text.map_or_else(Vec::new, |text| self.patterns(text))
    }

    fn needed_counter(&self, name: &Word) -> Option<usize> {
        let errors = self.cx.report.errors();
        let counter = self.counter(name);
        if counter.is_none() && self.cx.report.errors() == errors {
            let message = format!("{} cannot wait for `{name}`; `available` can leave it out", self.generation.name);
            self.cx.report.error(name.span, message);
        }
        counter
    }

    fn distance(&self, name: &Word, written: &Constant) -> Option<Distance> {
        let in_range = |number: u32| u8::try_from(number).ok().filter(|it| (1..=MAX_DISTANCE).contains(it));
        let entry = |word: &str| {
            let (passes, distance) = word.split_once(':')?;
            Some((passes.parse().ok()?, in_range(distance.parse().ok()?)?))
        };
        let (distance, place) = match written {
            Constant::Number(number) => (in_range(*number).map(Distance::Fixed), name),
            Constant::Register(text) => {
                (text.split_whitespace().map(entry).collect::<Option<_>>().map(Distance::ByPasses), text)
            }
        };
        let message = format!("a distance is from 1 to {MAX_DISTANCE}, or a list of `PASSES:DISTANCE`");
        distance.or_else(|| self.cx.fail(place, message))
    }
}
