//! Resolves idioms, cache policies, and counterparts (instructions that correspond to one another).

use std::collections::HashMap;

use super::{Context, Isa, Operation, sequences::number};
use crate::load::{PerGen, Word, schema::idioms as schema};

const TEMPORARIES: [&str; 3] = ["sgpr", "vgpr", "mask"];

/// The values of an entry, each with the indices of the generations that have it.
pub type Variants<T> = Vec<(Vec<usize>, T)>;
pub type Modifiers<'s> = Vec<(&'s Word, Argument)>;

#[derive(Default)]
pub struct Idioms<'s> {
    pub idioms: Vec<Idiom<'s>>,
    pub policies: Vec<(&'s Word, Variants<Modifiers<'s>>)>,
    /// For each entry, pairs of an instruction and its counterpart.
    pub counterparts: Vec<(&'s Word, Vec<[&'s Word; 2]>)>,
}

pub struct Idiom<'s> {
    pub name: &'s Word,
    pub operands: usize,
    pub temporaries: Vec<&'static str>,
    pub instead_of: Option<&'s Word>,
    pub code: Variants<Vec<Line<'s>>>,
}

pub enum Line<'s> {
    Instruction { key: &'s Word, is_for_masks: bool, operands: Vec<Argument>, modifiers: Modifiers<'s> },
    Wait(Vec<&'s Word>),
}

pub enum Argument {
    Number(i64),
    Off,
    Named(String),
    Ttmp(u8),
    /// The index of one of the idiom's operands or temporaries, and optionally a subrange as (first register, count).
    Given(usize, Option<(u8, u8)>),
}

struct Reader<'i, 's> {
    cx: Context<'s>,
    isa: &'i Isa<'s>,
    operations: HashMap<&'s str, &'i Operation<'s>>,
}

pub(super) fn idioms<'s>(cx: Context<'s>, isa: &Isa<'s>) -> Idioms<'s> {
    let reader = Reader { cx, isa, operations: isa.operations.iter().map(|it| (it.key.text.as_str(), it)).collect() };
    let policy = |text: &Word| text.words().map(|word| reader.modifier(&word, &[])).collect();
    Idioms {
        idioms: cx.spec.idioms.iter().map(|(name, entry)| reader.idiom(name, entry)).collect(),
        policies: cx.spec.policies.iter().map(|(name, texts)| (name, reader.variants(texts, &policy))).collect(),
        counterparts: cx.spec.counterparts.iter().map(|(name, it)| (name, reader.counterparts(name, it))).collect(),
    }
}

impl<'i, 's> Reader<'i, 's> {
    /// Parses each text once, however many generations share it.
    fn variants<T>(&self, texts: &PerGen<Word>, read: &dyn Fn(&Word) -> Option<T>) -> Variants<T> {
        let having = |text: &Word| {
            let has = |lineage: &[&str]| texts.at(lineage).is_some_and(|it| it.span == text.span);
            self.isa.generations.iter().filter(|it| has(&it.lineage)).map(|it| it.index).collect()
        };
        texts.values().filter_map(|text| Some((having(text), read(text)?))).collect()
    }

    fn operation(&self, name: &Word) -> Option<&'i Operation<'s>> {
        self.cx.instruction_row(name)?;
        self.operations.get(name.text.as_str()).copied()
    }

    fn idiom(&self, name: &'s Word, entry: &'s schema::Idiom) -> Idiom<'s> {
        let temporaries: Vec<_> = entry.temporaries.iter().filter_map(|word| self.temporary(word)).collect();
        let names: Vec<&str> = entry.operands.iter().map(|it| &**it).chain(temporaries.iter().map(|it| it.0)).collect();
        let lines = |text: &Word| {
            let lines = text.split(';').filter(|line| !line.trim().is_empty());
            lines.map(|line| self.line(&text.part(line.trim()), &names)).collect()
        };
        self.cx.need(entry.code.is_given().then_some(()), name, "code");
        Idiom {
            name,
            operands: entry.operands.len(),
            temporaries: temporaries.iter().map(|it| it.1).collect(),
            instead_of: entry.instead_of.as_ref().and_then(|key| self.taking(key, key, entry.operands.len())),
            code: self.variants(&entry.code, &lines),
        }
    }

    fn temporary(&self, word: &'s Word) -> Option<(&'s str, &'static str)> {
        let known = |(name, kind)| Some((name, TEMPORARIES.into_iter().find(|it| *it == kind)?));
        let expected = "expected a name and then `:sgpr`, `:vgpr` or `:mask`";
        word.split_once(':').and_then(known).or_else(|| self.cx.fail(word, expected))
    }

    /// Returns the instruction's key, or reports an error if it does not take `count` operands.
    fn taking(&self, name: &Word, at: &Word, count: usize) -> Option<&'s Word> {
        let operation = self.operation(name)?;
        match operation.declared.len() {
            expected if expected == count => Some(operation.key),
            expected => self.cx.fail(at, format!("`{name}` takes {expected} operands, and not {count}")),
        }
    }

    fn line(&self, text: &Word, names: &[&str]) -> Option<Line<'s>> {
        let is_for_masks = text.starts_with("mask ");
        let mut clauses = text.trim_start_matches("mask ").split(',').map(|clause| text.part(clause));
        let mut words: Vec<Word> = clauses.next()?.words().collect();
        if words.is_empty() {
            return self.cx.fail(text, "expected an instruction");
        }
        let mnemonic = words.remove(0);
        if *mnemonic == *"wait" {
            let counters = words.iter().map(|word| Some(self.cx.find(&self.cx.spec.counters, "counter", word)?.0));
            return counters.collect::<Option<_>>().map(Line::Wait);
        }
        // Modifiers follow the last operand with no comma.
        let commas = clauses.clone().count();
        words.extend(clauses.flat_map(|clause| clause.words().collect::<Vec<_>>()));
        let has_operands = commas > 0 || !self.operation(&mnemonic)?.declared.is_empty();
        let (operands, modifiers) = words.split_at(words.len().min(commas + usize::from(has_operands)));
        Some(Line::Instruction {
            key: self.taking(&mnemonic, text, operands.len())?,
            is_for_masks,
            operands: operands.iter().map(|word| self.argument(word, names)).collect::<Option<_>>()?,
            modifiers: modifiers.iter().map(|word| self.modifier(word, names)).collect::<Option<_>>()?,
        })
    }

    /// Parses a modifier such as `glc`, `scope:2` or `offset:bytes`.
    fn modifier(&self, word: &Word, names: &[&str]) -> Option<(&'s Word, Argument)> {
        let (name, value) = word.split_once(':').map_or((&**word, None), |(name, value)| (name, Some(value)));
        let chain = self.cx.ancestry(&self.cx.spec.modifiers, "modifier", &word.part(name), |entry| &entry.like)?;
        let argument = match value.map(|value| self.argument(&word.part(value), names)) {
            None => Argument::Number(1),
            Some(Some(argument @ (Argument::Number(_) | Argument::Given(_, None)))) => argument,
            Some(other) => return other.and_then(|_| self.cx.fail(word, "a modifier takes a number or an operand")),
        };
        Some((chain.last()?.0, argument))
    }

    fn argument(&self, word: &Word, names: &[&str]) -> Option<Argument> {
        let position = |name| names.iter().position(|it| *it == name);
        let part = || {
            let (name, range) = word.split_once('.')?;
            let (first, last) = range.split_once("..").unwrap_or((range, range));
            let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
            Some(Argument::Given(position(name)?, Some((first, last.checked_sub(first)?.checked_add(1)?))))
        };
        let argument = (position(word).map(|position| Argument::Given(position, None)))
            .or_else(part)
            .or_else(|| number(word).map(Argument::Number))
            .or_else(|| (**word == *"off").then_some(Argument::Off))
            .or_else(|| word.strip_prefix("ttmp")?.parse().ok().map(Argument::Ttmp))
            .or_else(|| self.cx.spec.registers.contains_key(word).then(|| Argument::Named(word.text.clone())));
        argument.or_else(|| self.cx.fail(word, "expected a number, a named register, or an operand of the idiom"))
    }

    fn counterparts(&self, name: &Word, entry: &schema::Counterpart) -> Vec<[&'s Word; 2]> {
        let has_one_star = |pattern: &Word| pattern.matches('*').count() == 1;
        if entry.of.len() != entry.is.len() || !entry.of.iter().chain(&entry.is).all(has_one_star) {
            self.cx.report.error(name.span, "`of` and `is` must have as many patterns, each with one `*`");
            return Vec::new();
        }
        let counterpart = |key: &Word| {
            entry.of.iter().zip(&entry.is).find_map(|(of, is)| {
                let (head, tail) = of.split_once('*')?;
                let other = is.replace('*', key.strip_prefix(head)?.strip_suffix(tail)?);
                Some(self.operations.get(other.as_str())?.key)
            })
        };
        self.isa.operations.iter().filter_map(|it| Some([it.key, counterpart(it.key)?])).collect()
    }
}
