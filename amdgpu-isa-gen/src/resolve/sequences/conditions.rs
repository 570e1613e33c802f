//! The tests in a group's `when`, and a hazard's `assuming`.

use super::{Resolver, number};
use crate::{case::camel_text, load::Word};

/// A test that passes if the subject's value, ANDed with the mask, is in one of the ranges. With no ranges, it passes
/// if that value is not 0.
#[derive(Clone)]
pub struct Condition {
    pub subject: Subject,
    pub mask: u32,
    pub values: Vec<(u32, u32)>,
    pub is_negated: bool,
}

/// The value that a condition tests. It is emitted as a variant of the runtime's `Subject` enum.
#[derive(Clone)]
pub enum Subject {
    Plain(String),
    /// The name of the `Subject` variant, and then the public enum and the variant that it holds.
    Named(&'static str, &'static str, String),
    Forms(Vec<String>),
    Waits(usize),
    WritesSgpr(u8),
}

const PLAIN: &[&str] = &[
    "size",
    "immediate",
    "constant",
    "has_result",
    "overwrites_source",
    "selects_result",
    "same_parity",
    "low_inline_float",
];
const WITH_NAME: &[&str] = &["form", "modifier", "registers", "names", "writes", "waits", "has", "assuming"];
const ASSUMPTIONS: &[&str] = &["xnack", "flat_is_global", "lds_is_disjoint", "like_llvm"];

impl<'s> Resolver<'s, '_> {
    /// Parses tests that are joined by `and`. Returns `None` if one is invalid or cannot pass on this generation.
    pub(super) fn conditions(&mut self, when: &Word) -> Option<Vec<Condition>> {
        let words: Vec<_> = when.words().collect();
        let conditions: Vec<_> = words.split(|word| **word == *"and").map(|it| self.condition(when, it)).collect();
        conditions.into_iter().collect()
    }

    pub(super) fn assumption(&self, word: &Word) -> Condition {
        let name = word.part(word.strip_prefix('!').unwrap_or(word));
        let subject =
            Subject::Named("Assuming", "Assumption", self.choice(Some(&name), "assumption", ASSUMPTIONS).into());
        Condition { subject, mask: u32::MAX, values: Vec::new(), is_negated: word.starts_with('!') }
    }

    fn condition(&self, when: &Word, words: &[Word]) -> Option<Condition> {
        let Some((first, rest)) = words.split_first() else { return self.cx.fail(when, "a test is missing") };
        let keyword = first.part(first.strip_prefix('!').unwrap_or(first));
        let (names, rest) = rest.split_at(rest.iter().position(|it| matches!(&**it, "&" | "=")).unwrap_or(rest.len()));
        let subject = self.subject(&keyword, names);
        let (mask, rest) = match rest {
            [sign, mask, rest @ ..] if **sign == *"&" => (self.unsigned(mask)?, rest),
            _ => (u32::MAX, rest),
        };
        let values = match rest {
            [] => Vec::new(),
            [sign, values @ ..] if **sign == *"=" && !values.is_empty() => {
                let values: Vec<_> = values.iter().filter_map(|value| self.values(value)).collect();
                (!values.is_empty()).then_some(values)?
            }
            [other, ..] => return self.cx.fail(other, "expected `& MASK`, or `=` and values"),
        };
        Some(Condition { subject: subject?, mask, values, is_negated: first.starts_with('!') })
    }

    fn subject(&self, keyword: &Word, names: &[Word]) -> Option<Subject> {
        let (cx, spec) = (self.cx, self.cx.spec);
        let named = |variant, of, found: Option<&Word>| Some(Subject::Named(variant, of, found?.text.clone()));
        let register = |name| cx.find(&spec.registers, "register", name).map(|it| it.0);
        match (&**keyword, names) {
            (_, []) if PLAIN.contains(&&**keyword) => Some(Subject::Plain(camel_text(keyword))),
            ("form", [_, ..]) => {
                let forms = names.iter().filter_map(|name| cx.find(&spec.forms, "form", name));
                Some(Subject::Forms(forms.map(|(name, _)| name.text.clone()).collect()))
            }
            ("modifier", [name]) => named("Modifier", "Modifier", self.modifier(name)),
            ("registers", [name]) => {
                named("Registers", "OperandName", cx.find(&spec.operands, "operand", name).map(|it| it.0))
            }
            ("names", [name]) => named("Names", "NamedRegister", register(name)),
            ("writes", [name]) => match name.strip_prefix('s').and_then(|digits| digits.parse().ok()) {
                Some(number) => Some(Subject::WritesSgpr(number)),
                None => named("Writes", "NamedRegister", register(name)),
            },
            ("waits", [name]) => self.counter(name).map(Subject::Waits),
            ("has", [name]) => named("Has", "Feature", cx.find(&spec.features, "feature", name).map(|it| it.0)),
            ("assuming", [name]) => Some(self.assumption(name).subject),
            (known, _) if PLAIN.contains(&known) => cx.fail(keyword, format!("`{known}` takes no name")),
            (known, _) if WITH_NAME.contains(&known) => cx.fail(keyword, format!("`{known}` takes one name")),
            _ => {
                cx.report.unknown("test", keyword, PLAIN.iter().chain(WITH_NAME).copied());
                None
            }
        }
    }

    /// Returns the modifier that `name` refers to, or the base modifier if `name` is a variant.
    pub(super) fn modifier(&self, name: &Word) -> Option<&'s Word> {
        let chain = self.cx.ancestry(&self.cx.spec.modifiers, "modifier", name, |entry| &entry.like)?;
        Some(chain.last()?.0)
    }

    fn unsigned(&self, word: &Word) -> Option<u32> {
        number(word).and_then(|it| it.try_into().ok()).or_else(|| self.cx.fail(word, "expected a number"))
    }

    /// Parses a number, a range or a symbol into inclusive bounds. Returns `None` if the generation lacks the symbol.
    fn values(&self, word: &Word) -> Option<(u32, u32)> {
        if let Some((least, most)) = word.split_once("..") {
            return Some((self.unsigned(&word.part(least))?, self.unsigned(&word.part(most))?));
        }
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            return self.unsigned(word).map(|value| (value, value));
        }
        let symbols = || self.isa.symbols.iter().flat_map(|(_, symbols)| symbols);
        let Some(symbol) = symbols().find(|symbol| symbol.key == *word) else {
            self.cx.report.unknown("symbol", word, symbols().map(|symbol| &*symbol.key));
            return None;
        };
        let spelling = symbol.spellings.iter().find(|it| it.generations.contains(&self.generation.index))?;
        Some((spelling.number.into(), spelling.number.into()))
    }
}
