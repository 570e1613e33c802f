//! Resolves the facts about instructions: their flags, counters, implicit registers and effects.

use std::collections::BTreeSet;

use super::{
    Context, Set,
    signature::Signature,
    vocabulary::{EFFECTS, IMPLICIT},
};
use crate::load::{Table, Word, schema};

/// The runtime stores a set of flags or of counters as a 32-bit mask.
const MAX_MEMBERS: usize = 32;

/// The facts that a row, a form, a modifier or a named source register contributes to an instruction.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Traits<'s> {
    pub flags: BTreeSet<&'s str>,
    pub counters: BTreeSet<&'s str>,
    pub uses: Set,
    pub defs: Set,
    pub effects: Set,
}

/// The forms, modifiers and registers that add traits to an instruction, each with its name.
pub struct Additions<'s> {
    pub forms: Vec<(&'s Word, Traits<'s>)>,
    pub modifiers: Vec<(&'s Word, Traits<'s>)>,
    pub registers: Vec<(&'s Word, Traits<'s>)>,
}

/// The spec's lists for each kind of trait. A later list adds to the earlier ones, or removes a word with `no_`.
#[derive(Default)]
struct Written<'w> {
    flags: &'w [&'w [Word]],
    counters: &'w [&'w [Word]],
    uses: &'w [&'w [Word]],
    defs: &'w [&'w [Word]],
    effects: &'w [&'w [Word]],
}

impl<'s> Context<'s> {
    fn traits(self, written: Written) -> Traits<'s> {
        let built_in = |vocabulary, lists: &[&[Word]]| {
            let mut set = Set::new();
            self.add_words(&mut set, vocabulary, lists.iter().copied().flatten());
            set
        };
        Traits {
            flags: self.members(&self.spec.flags, "flag", written.flags),
            counters: self.members(&self.spec.counters, "counter", written.counters),
            uses: built_in(&IMPLICIT, written.uses),
            defs: built_in(&IMPLICIT, written.defs),
            effects: built_in(&EFFECTS, written.effects),
        }
    }

    fn members<T>(self, table: &'s Table<T>, what: &str, lists: &[&[Word]]) -> BTreeSet<&'s str> {
        let mut set = BTreeSet::new();
        for word in lists.iter().copied().flatten() {
            match word.strip_prefix("no_") {
                Some(rest) => self.find(table, what, &word.part(rest)).map(|(name, _)| set.remove(&**name)),
                None => self.find(table, what, word).map(|(name, _)| set.insert(&**name)),
            };
        }
        set
    }
}

pub(super) fn of_row<'s>(
    cx: Context<'s>,
    family: &schema::Family,
    signature: &Signature<'s>,
    row: &schema::Instruction,
    on: &[&str],
) -> Traits<'s> {
    cx.traits(Written {
        flags: &[signature.words(|it| &it.flags, on), row.flags.words(on)],
        counters: &[family.counters.words(on), signature.words(|it| &it.counters, on), row.counters.words(on)],
        uses: &[family.uses.words(on), signature.words(|it| &it.uses, on), row.uses.words(on)],
        defs: &[signature.words(|it| &it.defs, on), row.defs.words(on)],
        effects: &[family.effects.words(on), signature.words(|it| &it.effects, on), row.effects.words(on)],
    })
}

pub(super) fn additions(cx: Context<'_>) -> Additions<'_> {
    for extra in [cx.spec.flags.keys().nth(MAX_MEMBERS), cx.spec.counters.keys().nth(MAX_MEMBERS)].into_iter().flatten()
    {
        cx.report.error(extra.span, format!("there may be at most {MAX_MEMBERS} flags, and as many counters"));
    }
    Additions {
        forms: having_traits(&cx.spec.forms, |it| cx.traits(Written { flags: &[&it.flags], ..Written::default() })),
        modifiers: having_traits(&cx.spec.modifiers, |it| {
            cx.traits(Written {
                flags: &[&it.flags],
                counters: &[&it.counters],
                uses: &[&it.uses],
                effects: &[&it.effects],
                ..Written::default()
            })
        }),
        registers: having_traits(&cx.spec.registers, |it| {
            cx.traits(Written { flags: &[&it.flags], uses: &[&it.uses], ..Written::default() })
        }),
    }
}

fn having_traits<'s, T>(table: &'s Table<T>, traits: impl Fn(&T) -> Traits<'s>) -> Vec<(&'s Word, Traits<'s>)> {
    let all = table.iter().map(|(name, entry)| (name, traits(entry)));
    all.filter(|(_, traits)| *traits != Traits::default()).collect()
}
