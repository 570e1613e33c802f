//! Generates inputs by changing the operands, modifiers, numbers and spelling of a legal instruction's text.

use std::sync::LazyLock;

use fastrand::Rng;
use regex_lite::{Captures, Regex};

use super::{
    seeds::Picker,
    statement::{self, FORM_SUFFIXES, Statement, split_suffix},
    values::{self, Registers, pick},
};

static REGISTERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(v|s|a|ttmp)(?:(\d{1,4})\b|\[(\d{1,4}):(\d{1,4})\])").unwrap());
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(^|[:(\[, ])(-?)(?:0x([0-9a-f]+)|(\d+))([^\w.]|$)").unwrap());
static SYMBOL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[A-Z][A-Z0-9_]+\b").unwrap());

/// Returns `None` if the statement has nothing of the kind to change.
type Mutation = fn(&mut Statement, &Picker, &mut Rng) -> Option<()>;

/// The relative weight of each mutation, and the mutation.
const MUTATIONS: &[(usize, Mutation)] = &[
    (6, change_registers),
    (6, replace_operand),
    (3, repeat_operand),
    (1, change_operand_count),
    (4, wrap_operand),
    (1, unwrap_operand),
    (2, change_half),
    (5, change_number),
    (2, change_symbol),
    (3, drop_modifiers),
    (4, borrow_modifier),
    (1, rearrange_modifiers),
    (6, change_suffix),
    (2, borrow_mnemonic),
];

pub fn mutant(seeds: &Picker, rng: &mut Rng) -> String {
    // A VOPD pair has two statements.
    let mut halves: Vec<Statement> = seeds.any(rng).text.split(" :: ").map(Statement::parse).collect();
    let total: usize = MUTATIONS.iter().map(|(weight, _)| weight).sum();
    let mut left = pick(rng, &[1, 1, 1, 2, 2, 3]);
    while left > 0 {
        let mut tickets = MUTATIONS.iter().flat_map(|&(weight, mutation)| std::iter::repeat_n(mutation, weight));
        let mutation = tickets.nth(rng.usize(..total)).expect("the ticket is below the total");
        let half = rng.usize(..halves.len());
        left -= usize::from(mutation(&mut halves[half], seeds, rng).is_some());
    }
    let halves: Vec<String> = halves.iter().map(Statement::to_string).collect();
    change_layout(halves.join(" :: "), rng)
}

fn change_layout(text: String, rng: &mut Rng) -> String {
    let mnemonic = statement::mnemonic(&text);
    match rng.u8(..60) {
        0 => text.replacen(mnemonic, &mnemonic.to_uppercase(), 1),
        1 => text.to_uppercase(),
        2 => text.to_lowercase(),
        3 => text.replace(", ", ","),
        4 => text.replace(',', " ,"),
        5 => format!("\t{}  ", text.replace(' ', "\t")),
        _ => text,
    }
}

fn any<'a>(items: &'a mut [String], rng: &mut Rng) -> Option<&'a mut String> {
    rng.choice(items)
}

/// Picks an operand or modifier in which `pattern` occurs.
fn any_part_with<'a>(statement: &'a mut Statement, pattern: &Regex, rng: &mut Rng) -> Option<&'a mut String> {
    let parts = statement.operands.iter_mut().chain(&mut statement.modifiers);
    rng.choice(parts.filter(|part| pattern.is_match(part)).collect::<Vec<_>>())
}

/// Replaces one occurrence of `pattern`.
fn rewrite(
    part: &mut String,
    pattern: &Regex,
    rng: &mut Rng,
    with: impl FnOnce(&Captures, &mut Rng) -> Option<String>,
) -> Option<()> {
    let found = rng.choice(pattern.captures_iter(part).collect::<Vec<_>>())?;
    let (range, replacement) = (found.get(0)?.range(), with(&found, rng)?);
    part.replace_range(range, &replacement);
    Some(())
}

fn registers(found: &Captures) -> Option<Registers> {
    let number = |group| found.get(group)?.as_str().parse::<u32>().ok();
    let first = number(2).or(number(3))?;
    let file = Registers::FILES.into_iter().find(|file| *file == &found[1])?;
    Some(Registers { file, first, count: number(4).unwrap_or(first).checked_sub(first)? + 1 })
}

fn change_registers(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    rewrite(any_part_with(statement, &REGISTERS, rng)?, &REGISTERS, rng, |found, rng| {
        let old = registers(found)?;
        let count = pick(rng, &[old.count + 1, old.count - 1, old.count * 2, old.count / 2]).max(1);
        Some(match rng.u8(..8) {
            0..4 => old.moved(rng).plain(),
            4 => Registers { count, ..old }.plain(),
            5 => Registers { file: pick(rng, &Registers::FILES), ..old }.moved(rng).plain(),
            _ => old.respelled(rng),
        })
    })
}

fn replace_operand(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    // Most replacements are illegal as a destination, so favour the sources.
    let skipped = usize::from(statement.operands.len() > 1 && rng.u8(..4) > 0);
    let operand = any(&mut statement.operands[skipped..], rng)?;
    let old = REGISTERS.captures(operand).and_then(|found| registers(&found));
    *operand = values::operand(old.map_or(pick(rng, &[1, 1, 2]), |old| old.count), rng);
    Some(())
}

/// Repeats or swaps operands, which tests the rules on the constant bus, shared literals and overlapping registers.
fn repeat_operand(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    let operands = &mut statement.operands;
    let (from, to) = (rng.choice(0..operands.len())?, rng.choice(0..operands.len())?);
    if from == to {
        return None;
    }
    match rng.u8(..3) {
        0 => operands.swap(from, to),
        _ => operands[to] = operands[from].clone(),
    }
    Some(())
}

fn change_operand_count(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    if rng.u8(..4) == 0 {
        statement.operands.push(values::operand(1, rng));
    } else {
        statement.operands.remove(rng.choice(0..statement.operands.len())?);
    }
    Some(())
}

fn wrap_operand(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    let operand = any(&mut statement.operands, rng)?;
    let wrappers = ["-@", "|@|", "-|@|", "abs(@)", "neg(@)", "-abs(@)", "neg(abs(@))", "sext(@)"];
    *operand = match rng.u8(..10) {
        0..2 => format!("{}({})", pick(rng, &["lit", "lit", "lit64"]), values::constant(rng)),
        2 => pick(rng, &wrappers).replace('@', &values::constant(rng)),
        _ => pick(rng, &wrappers).replace('@', bare(operand)),
    };
    Some(())
}

fn bare(operand: &str) -> &str {
    let call = ["neg(", "abs(", "sext("].iter().find_map(|name| operand.strip_prefix(name)?.strip_suffix(')'));
    call.unwrap_or(operand).trim_start_matches('-').trim_matches('|')
}

fn unwrap_operand(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    let operand = any(&mut statement.operands, rng).filter(|operand| bare(operand) != *operand)?;
    *operand = bare(operand).to_owned();
    Some(())
}

fn change_half(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    let has_half = |operand: &String| operand.contains(".l") || operand.contains(".h");
    let with_half = |operand: &str, half| operand.replace(".h", ".l").replace(".l", half);
    if !statement.operands.iter().any(has_half) {
        any(&mut statement.operands, rng).filter(|_| rng.u8(..8) == 0)?.push_str(".l");
    } else if rng.u8(..4) == 0 {
        statement.operands.iter_mut().for_each(|operand| *operand = with_half(operand, ""));
    } else {
        let operand = any(&mut statement.operands, rng).filter(|operand| has_half(operand))?;
        *operand = with_half(operand, pick(rng, &["", ".l", ".h"]));
    }
    Some(())
}

fn change_number(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    let part = any_part_with(statement, &NUMBER, rng).filter(|part| !REGISTERS.is_match(part))?;
    rewrite(part, &NUMBER, rng, |found, rng| {
        let (digits, radix) = found.get(3).map(|hex| (hex, 16)).or(found.get(4).map(|decimal| (decimal, 10)))?;
        let old = i64::from_str_radix(&format!("{}{}", &found[2], digits.as_str()), radix).ok()?;
        let (edge, small) = (values::edge_integer(rng), rng.i64(0..17));
        let new = pick(rng, &[old, old ^ 1, old.wrapping_add(1), old.wrapping_neg(), 0, small, edge, edge]);
        Some(format!("{}{}{}", &found[1], values::spell_integer(new, rng), &found[5]))
    })
}

/// Replaces a name such as `WORD_1` with a number, or with a similar name from another seed.
fn change_symbol(statement: &mut Statement, seeds: &Picker, rng: &mut Rng) -> Option<()> {
    let text = statement.to_string();
    rewrite(any_part_with(statement, &SYMBOL, rng)?, &SYMBOL, rng, |found, rng| {
        if rng.u8(..4) == 0 {
            return Some(rng.u8(..20).to_string());
        }
        let donors: Vec<&str> = (0..12).map(|_| seeds.relative(&text, rng).text.as_str()).collect();
        let names: Vec<&str> =
            donors.iter().flat_map(|donor| SYMBOL.find_iter(donor)).map(|name| name.as_str()).collect();
        let alike = names.iter().find(|name| **name != &found[0] && name[..2] == found[0][..2]);
        Some(alike.or(names.first())?.to_string())
    })
}

fn drop_modifiers(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    let index = rng.choice(0..statement.modifiers.len())?;
    let end = pick(rng, &[index + 1, statement.modifiers.len()]);
    statement.modifiers.drain(index..end);
    Some(())
}

fn borrow_modifier(statement: &mut Statement, seeds: &Picker, rng: &mut Rng) -> Option<()> {
    let donor = if rng.u8(..6) == 0 { seeds.any(rng) } else { seeds.relative(&statement.mnemonic, rng) };
    let modifier = rng.choice(Statement::parse(donor.text.rsplit(" :: ").next()?).modifiers)?;
    let name = |modifier: &str| modifier.split([':', '(']).next().map(String::from);
    let modifiers = &mut statement.modifiers;
    match modifiers.iter().position(|old| name(old) == name(&modifier)) {
        Some(index) => modifiers[index] = modifier,
        None => modifiers.insert(rng.usize(..=modifiers.len()), modifier),
    }
    Some(())
}

fn rearrange_modifiers(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    let modifiers = &mut statement.modifiers;
    let index = rng.choice(0..modifiers.len())?;
    match rng.u8(..4) {
        0 => modifiers.push(modifiers[index].clone()),
        1 if !modifiers[index].contains(':') => modifiers[index].insert_str(0, "no"),
        _ => rng.shuffle(modifiers),
    }
    Some(())
}

fn change_suffix(statement: &mut Statement, _: &Picker, rng: &mut Rng) -> Option<()> {
    let (stem, old) = split_suffix(&statement.mnemonic);
    if old.is_empty() && rng.u8(..8) > 0 {
        return None;
    }
    let new = if old.is_empty() || rng.u8(..4) == 0 { pick(rng, &FORM_SUFFIXES) } else { "" };
    statement.mnemonic = format!("{stem}{new}");
    Some(())
}

fn borrow_mnemonic(statement: &mut Statement, seeds: &Picker, rng: &mut Rng) -> Option<()> {
    let donor = seeds.relative(&statement.mnemonic, rng);
    statement.mnemonic = statement::mnemonic(&donor.text).to_owned();
    Some(())
}
