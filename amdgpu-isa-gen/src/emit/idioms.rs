//! Emits a constant for each idiom and cache policy, and a function for each entry of the spec's `[counterparts]`.

use super::{
    code::{Code, block, line},
    targets::generation_set,
};
use crate::{
    case::{camel_text, upper_text},
    load::Word,
    resolve::{
        Isa,
        idioms::{Argument, Idiom, Line, Modifiers, Variants},
    },
};

pub fn emit(isa: &Isa) -> Code {
    let all = &isa.idioms;
    let idioms = all.idioms.iter().map(|it| idiom(isa, it));
    let policies = all.policies.iter().map(|(name, it)| {
        format!("pub const {}: Policy = Policy(&{});\n", upper_text(name), variants(isa, it, modifiers))
    });
    let policies = Code(policies.collect()).indented();
    let counterparts = all.counterparts.iter().map(|(name, pairs)| {
        by_opcode(name, "Opcode", pairs.iter().map(|[key, other]| (*key, format!("Opcode::{}", camel_text(other)))))
    });
    let substitutes = all.idioms.iter().filter_map(|it| Some((it.instead_of?, format!("&{}", upper_text(it.name)))));
    let others = [
        by_opcode("substitute", "&'static Idiom", substitutes),
        format!("pub mod policy {{\n    use super::*;\n\n{policies}}}\n"),
    ];
    idioms.chain(counterparts).chain(others).map(Code).fold(Code::default(), Code::then)
}

fn by_opcode<'w>(name: &str, result: &str, arms: impl Iterator<Item = (&'w Word, String)>) -> String {
    let mut arms: Vec<_> = arms.map(|(key, value)| format!("Opcode::{} => Some({value})", camel_text(key))).collect();
    arms.push("_ => None".into());
    let body = Code(format!("match opcode {}", block('{', &arms, '}'))).indented();
    format!("pub const fn {name}(opcode: Opcode) -> Option<{result}> {{\n{body}}}\n")
}

fn idiom(isa: &Isa, idiom: &Idiom) -> String {
    let lines = |lines: &Vec<Line>| format!("&{}", block('[', &lines.iter().map(one_line).collect::<Vec<_>>(), ']'));
    let fields = [
        format!("name: {:?}", idiom.name.text),
        format!("operands: {}", idiom.operands),
        format!("temporaries: {}", list(&idiom.temporaries, |kind| format!("Temporary::{}", camel_text(kind)))),
        format!("code: &{}", variants(isa, &idiom.code, lines)),
    ];
    format!("pub const {}: Idiom = Idiom {};\n", upper_text(idiom.name), block('{', &fields, '}'))
}

fn variants<T>(isa: &Isa, variants: &Variants<T>, show: impl Fn(&T) -> String) -> String {
    let rows = variants.iter().map(|(indices, it)| format!("({}, {})", line(generation_set(isa, indices)), show(it)));
    block('[', &rows.collect::<Vec<_>>(), ']')
}

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    format!("&[{}]", items.iter().map(show).collect::<Vec<_>>().join(", "))
}

fn one_line(line: &Line) -> String {
    match line {
        Line::Wait(counters) => format!("Line::Wait({})", list(counters, |it| format!("Counter::{}", camel_text(it)))),
        Line::Instruction { key, is_for_masks, operands, modifiers: given } => {
            let kind = if *is_for_masks { "OnMasks" } else { "Plain" };
            format!("Line::{kind}(Opcode::{}, {}, {})", camel_text(key), list(operands, argument), modifiers(given))
        }
    }
}

fn modifiers(modifiers: &Modifiers) -> String {
    list(modifiers, |(name, value)| format!("(Modifier::{}, {})", camel_text(name), argument(value)))
}

fn argument(argument: &Argument) -> String {
    match argument {
        Argument::Number(number) => format!("Number({number})"),
        Argument::Off => "Off".into(),
        Argument::Named(name) => format!("Named(NamedRegister::{})", camel_text(name)),
        Argument::Ttmp(number) => format!("Ttmp({number})"),
        Argument::Given(position, None) => format!("Given({position})"),
        Argument::Given(position, Some((first, count))) => format!("Part({position}, {first}, {count})"),
    }
}
