//! Checks for overlaps in instruction fields, packed immediates, hidden arguments and a kernel's initial registers.

use std::collections::BTreeSet;

use crate::{
    load::{Span, Word},
    report::{Problem, Report},
    resolve::{Field, Isa, Shape},
};

pub fn check(isa: &Isa, report: &Report) {
    for shape in isa.shape_lists.iter().flat_map(|list| &list.shapes) {
        instruction(isa, shape, report);
    }
    immediates(isa, report);
    hidden_arguments(isa, report);
    inputs(isa, report);
}

/// Builds an error that points at the later of two words, which is more likely to be the mistake.
fn overlap(a: &Word, b: &Word, what: &str) -> Problem {
    let (later, earlier) = if a.span > b.span { (a, b) } else { (b, a) };
    let problem = Problem::new(later.span, format!("`{later}` and `{earlier}` have the same {what}"));
    problem.related(earlier.span, "this is the other").follow_on()
}

/// Reports claims that overlap. Each claim is a name and the mask of the bits that it uses.
fn disjoint<'w>(report: &Report, claims: impl IntoIterator<Item = (&'w Word, u64)>, what: &str) {
    let mut earlier: Vec<(&Word, u64)> = Vec::new();
    for (name, mask) in claims.into_iter().filter(|(_, mask)| *mask != 0) {
        match earlier.iter().find(|(_, other)| other & mask != 0) {
            Some((other, _)) => report.add(overlap(name, other, what)),
            None => earlier.push((name, mask)),
        }
    }
}

fn mask(pieces: &[(u8, u8)]) -> u64 {
    pieces.iter().fold(0, |mask, (low, width)| mask | ((1 << width) - 1) << low)
}

/// A part of an instruction that uses some of its bits.
#[derive(Clone, Copy, PartialEq)]
enum Claimant<'s> {
    Opcode,
    Fixed,
    Operand(&'s str),
    Modifier(&'s str),
}

impl Claimant<'_> {
    fn describe(self) -> String {
        match self {
            Self::Opcode => "the opcode".into(),
            Self::Fixed => "a fixed field".into(),
            Self::Operand(name) => format!("the operand `{name}`"),
            Self::Modifier(name) => format!("the modifier `{name}`"),
        }
    }
}

/// Checks the fields of one shape. An operand's `neg` or `half` bit is skipped, since it may also belong to a modifier
/// such as `op_sel`.
fn instruction(isa: &Isa, shape: &Shape, report: &Report) {
    let mut claims = vec![(Claimant::Opcode, &shape.frame.op)];
    claims.extend(shape.frame.fixed.iter().map(|(field, _)| (Claimant::Fixed, field)));
    let first_chosen = claims.len();
    claims.extend(shape.operands.iter().map(|it| (Claimant::Operand(it.name), &it.field)));
    claims.extend(shape.modifiers.iter().map(|it| (Claimant::Modifier(it.modifier), &it.field)));
    let may_share = |later, earlier| match (later, earlier) {
        (Claimant::Operand(_), Claimant::Operand(_)) => shape.rules.contains("paired_sources"),
        // `needs` and `forbids` fix a modifier's lowest bit.
        (Claimant::Modifier(name), Claimant::Fixed) => {
            shape.modifiers.iter().any(|it| it.modifier == name && it.pin.is_some())
        }
        _ => false,
    };
    let mut taken = [0; 5];
    for (index, &(claimant, field)) in claims.iter().enumerate() {
        let (is_free, words) = (field.gather(&taken) == 0, field.mask());
        taken = std::array::from_fn(|word| taken[word] | words[word]);
        if is_free || index < first_chosen {
            continue;
        }
        let is_rival = |(other, its): &&(_, &Field)| its.gather(&words) != 0 && !may_share(claimant, *other);
        if let Some(&(other, _)) = claims[..index].iter().find(is_rival) {
            let on = isa.generations[isa.layouts[shape.layout].generation].name;
            let message = format!("on {on} {} has the same bits as {}", claimant.describe(), other.describe());
            let problem = Problem::new(written_in(isa, shape, claimant).max(written_in(isa, shape, other)), message);
            report.add(problem.help(format!("both are in `{}`", shape.way)).follow_on());
        }
    }
}

/// Returns the last span at which the shape's encodings assign the claimant's bits, or else the span of its format.
fn written_in(isa: &Isa, shape: &Shape, claimant: Claimant) -> Span {
    let layout = &isa.layouts[shape.layout];
    let on = &isa.generations[layout.generation].lineage;
    let encodings = shape.way.split('+').filter_map(|part| isa.spec.encodings.get(part.trim()));
    let words = encodings.filter_map(|encoding| match claimant {
        Claimant::Opcode => encoding.op.as_ref(),
        Claimant::Fixed => encoding.fixed.keys().max_by_key(|field| field.span),
        Claimant::Operand(name) => encoding.operands.get(name)?.field.at(on),
        Claimant::Modifier(name) => {
            encoding.modifiers.words(on).iter().find(|it| it.split(['?', '=']).next() == Some(name))
        }
    });
    words.map(|word| word.span).max().unwrap_or(layout.name.span)
}

/// Checks the parts of each syntax, and the counters of each wait.
fn immediates(isa: &Isa, report: &Report) {
    for generation in &isa.generations {
        let what = format!("bits on {}", generation.name);
        for syntax in &isa.syntaxes {
            disjoint(
                report,
                syntax.parts.iter().map(|it| (&it.entry.name, mask(&it.layouts[generation.index]))),
                &what,
            );
        }
        for wait in isa.waits[generation.index].iter().filter(|wait| wait.entry.syntax.is_none()) {
            disjoint(report, wait.fields.iter().map(|field| (field.name, mask(&field.pieces))), &what);
        }
    }
}

fn hidden_arguments(isa: &Isa, report: &Report) {
    let mut owners = [None; 2 << u8::BITS];
    for (name, argument) in &isa.spec.hidden_arguments {
        for owner in &mut owners[argument.offset.into()..][..argument.size.into()] {
            if let Some(other) = owner.replace(name) {
                report.add(overlap(name, other, "bytes among the hidden arguments"));
            }
        }
    }
}

fn inputs(isa: &Isa, report: &Report) {
    for generation in &isa.generations {
        let homes = isa.abi.inputs.iter().filter_map(|it| Some((it, it.homes[generation.index].as_ref()?)));
        let homes: Vec<_> = homes.collect();
        // The inputs are sorted by `order`, so duplicates are adjacent.
        let in_sgprs: Vec<_> = homes.iter().filter(|(_, home)| home.register.is_none()).map(|(it, _)| it).collect();
        for pair in in_sgprs.windows(2).filter(|pair| pair[0].entry.order == pair[1].entry.order) {
            super::warn_from_format2(isa, report, overlap(pair[0].name, pair[1].name, "`order`"));
        }
        let registers: BTreeSet<_> = homes.iter().filter_map(|(_, home)| home.register).collect();
        for register in registers {
            let sharing = homes.iter().filter(|(_, home)| home.register == Some(register));
            let claims = sharing.map(|(it, home)| (it.name, home.bits.map_or(u64::MAX, |bits| mask(&[bits]))));
            disjoint(report, claims, &format!("register on {}", generation.name));
        }
    }
}
