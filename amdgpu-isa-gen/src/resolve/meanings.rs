//! Resolves `[meanings]`, where an instruction behaves differently between targets, and `[equivalents]`, the different
//! ways to write the same behaviour.

use super::{Context, Isa, Requirement, pattern::fits};
use crate::load::{PerGen, Word, schema};

const REGISTER_BITS: u8 = 32;
/// The table of symbols that names the hardware registers.
const HWREG: &str = "hwreg";

#[derive(Default)]
pub struct Meanings<'s> {
    pub changes: Vec<Meaning<'s>>,
    pub equivalents: Vec<Equivalents<'s>>,
}

pub struct Meaning<'s> {
    pub name: &'s Word,
    /// Indices into `Isa::operations`, in ascending order.
    pub operations: Vec<usize>,
    pub tests: Vec<Test<'s>>,
    /// The first reading that applies to a target describes what the instructions do there.
    pub readings: Vec<Reading<'s>>,
}

pub enum Test<'s> {
    Modifier { name: &'s Word, least: u32 },
    Immediate { least: u32 },
    Hwreg { id: u16, is_other: bool, bits: u32 },
    InlineFloat,
    ExceptForm(&'s Word),
}

pub struct Reading<'s> {
    pub generations: Vec<usize>,
    pub requires: Requirement,
    pub text: &'s Word,
}

pub struct Equivalents<'s> {
    pub entry: &'s schema::Equivalents,
    pub operations: Vec<usize>,
    /// For each of the entry's `ways`, the generations on which it is available.
    pub generations: Vec<Vec<usize>>,
}

pub(super) fn meanings<'s>(cx: Context<'s>, isa: &Isa<'s>) -> Meanings<'s> {
    Meanings {
        changes: cx.spec.meanings.iter().filter_map(|(name, entry)| meaning(cx, isa, name, entry)).collect(),
        equivalents: cx.spec.equivalents.iter().filter_map(|(name, entry)| equivalents(cx, isa, name, entry)).collect(),
    }
}

fn meaning<'s>(cx: Context<'s>, isa: &Isa<'s>, name: &'s Word, entry: &'s schema::Meaning) -> Option<Meaning<'s>> {
    cx.need(entry.instructions.first(), name, "instructions")?;
    cx.need(entry.is.values().next(), name, "is")?;
    let mut all = Vec::new();
    for (features, texts) in &entry.with {
        let features: Vec<_> = features.words().collect();
        all.extend(readings(isa, texts, &cx.requirement(&features)));
    }
    all.extend(readings(isa, &entry.is, &Requirement::default()));
    let operations = cx.operations_among(isa, &entry.instructions);
    Some(Meaning { name, operations, tests: tests(cx, isa, name, entry)?, readings: all })
}

fn readings<'s>(isa: &Isa, texts: &'s PerGen<Word>, requires: &Requirement) -> Vec<Reading<'s>> {
    let mut readings: Vec<Reading> = Vec::new();
    for generation in &isa.generations {
        let Some(text) = texts.at(&generation.lineage) else { continue };
        match readings.iter_mut().find(|it| it.text == text) {
            Some(reading) => reading.generations.push(generation.index),
            None => readings.push(Reading { generations: vec![generation.index], requires: requires.clone(), text }),
        }
    }
    readings
}

fn tests<'s>(cx: Context<'s>, isa: &Isa, name: &Word, entry: &'s schema::Meaning) -> Option<Vec<Test<'s>>> {
    if entry.least.is_some() && entry.modifier.is_none() && !entry.immediate {
        return cx.fail(name, "`least` needs `modifier` or `immediate`");
    }
    if let (Some(bits), None) = (&entry.bits, &entry.hwreg) {
        return cx.fail(bits, "`bits` needs `hwreg`");
    }
    let least = entry.least.unwrap_or(1);
    let mut tests = Vec::new();
    if let Some(name) = &entry.modifier {
        check_modifier(cx, isa, name)?;
        tests.push(Test::Modifier { name, least });
    }
    if let Some(register) = &entry.hwreg {
        tests.push(hwreg_test(cx, isa, register, entry.bits.as_ref())?);
    }
    if let Some(form) = &entry.except_form {
        tests.push(Test::ExceptForm(cx.find(&cx.spec.forms, "form", form)?.0));
    }
    tests.extend(entry.immediate.then_some(Test::Immediate { least }));
    tests.extend(entry.inline_float.then_some(Test::InlineFloat));
    Some(tests)
}

fn hwreg_test<'s>(cx: Context, isa: &Isa, register: &Word, bits: Option<&Word>) -> Option<Test<'s>> {
    let key = register.part(register.strip_prefix('!').unwrap_or(register));
    let symbols = || isa.symbols.iter().filter(|(table, _)| table.text == HWREG).flat_map(|(_, symbols)| symbols);
    let Some(symbol) = symbols().find(|symbol| symbol.key == key) else {
        cx.report.unknown("hardware register", &key, symbols().map(|symbol| &*symbol.key));
        return None;
    };
    let id = symbol.spellings.first()?.number;
    if symbol.spellings.iter().any(|spelling| spelling.number != id) {
        return cx.fail(&key, format!("`{key}` must have one number on every generation"));
    }
    let bits = match bits {
        Some(bits) => {
            let ranges = cx.bit_ranges(bits.words(), REGISTER_BITS)?;
            ranges.iter().fold(0, |mask, &(low, width)| mask | u32::MAX >> (REGISTER_BITS - width) << low)
        }
        None => u32::MAX,
    };
    Some(Test::Hwreg { id, is_other: register.starts_with('!'), bits })
}

/// Checks that `name` is a modifier. Variants are rejected, since they have no name of their own at run time.
fn check_modifier(cx: Context, isa: &Isa, name: &Word) -> Option<()> {
    if isa.modifiers.iter().any(|modifier| modifier.name == name) {
        return Some(());
    }
    cx.report.unknown("modifier", name, isa.modifiers.iter().map(|modifier| &**modifier.name));
    None
}

fn equivalents<'s>(cx: Context, isa: &Isa, name: &Word, entry: &'s schema::Equivalents) -> Option<Equivalents<'s>> {
    if entry.ways.len() < 2 {
        return cx.fail(name, format!("`{name}` needs at least two `ways`"));
    }
    for settled in &entry.settles {
        cx.find(&cx.spec.meanings, "meaning", settled)?;
    }
    let mut generations = Vec::new();
    for way in &entry.ways {
        check_way(cx, isa, way)?;
        if way.instruction.is_none() && !way.nothing {
            cx.need(entry.instructions.first(), name, "instructions")?;
        }
        let holding =
            isa.generations.iter().filter(|it| !way.available.is_given() || way.available.at(&it.lineage).is_some());
        generations.push(holding.map(|generation| generation.index).collect());
    }
    Some(Equivalents { entry, operations: cx.operations_among(isa, &entry.instructions), generations })
}

fn check_way(cx: Context, isa: &Isa, way: &schema::Phrasing) -> Option<()> {
    if let Some(instruction) = &way.instruction {
        cx.instruction_row(instruction)?;
    }
    for modifier in way.modifiers.keys() {
        check_modifier(cx, isa, modifier)?;
    }
    for operand in &way.swapped {
        cx.find(&cx.spec.operands, "operand", operand)?;
    }
    match way.swapped.as_slice() {
        [] | [_, _] => Some(()),
        [first, ..] => cx.fail(first, "`swapped` takes two operands"),
    }
}

impl Context<'_> {
    /// Returns the operations whose keys match the patterns. A pattern that starts with `!` removes earlier matches.
    fn operations_among(&self, isa: &Isa, patterns: &[Word]) -> Vec<usize> {
        let mut is_member = vec![false; isa.operations.len()];
        for word in patterns {
            let pattern = word.part(word.strip_prefix('!').unwrap_or(word));
            if !pattern.contains('*') {
                self.instruction_row(&pattern);
            }
            for (operation, is_member) in isa.operations.iter().zip(&mut is_member) {
                if fits(&pattern, operation.key) {
                    *is_member = !word.starts_with('!');
                }
            }
        }
        (0..is_member.len()).filter(|&index| is_member[index]).collect()
    }
}
