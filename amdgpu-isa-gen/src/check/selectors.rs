//! Checks that each selector has only one meaning on any target.

use std::ops::RangeInclusive;

use crate::{
    load::{Span, Word},
    report::{Problem, Report},
    resolve::{Generation, Isa, Requirement},
};

/// The inline integers are 0 to 64, and -1 to -16.
const NON_NEGATIVE_INTEGERS: u32 = 65;
const NEGATIVE_INTEGERS: u32 = 16;
const VGPRS: u32 = 256;
/// A source's field has nine bits, and a scalar source's has eight.
const LAST_SELECTOR: u32 = 511;
const LAST_SCALAR_SELECTOR: u32 = 255;
/// Selectors from this value up are not writable registers.
const FIRST_READ_ONLY: u64 = 128;
/// The feature with which the runtime reads the selector `literal64` as a literal.
const WIDE_LITERALS: &str = "Has64BitLiterals";

/// A register, constant or form that uses a range of selectors.
struct Owner {
    what: String,
    span: Span,
    codes: RangeInclusive<u32>,
    /// The operand width at which this meaning applies, or 0 for any. This lets `vcc` and `vcc_lo` share a selector.
    dwords: u8,
    requires: Requirement,
}

impl Owner {
    fn new(what: impl Into<String>, span: Span, first: u32, count: u32) -> Option<Self> {
        let codes = first..=first + count.checked_sub(1)?;
        Some(Self { what: what.into(), span, codes, dwords: 0, requires: Requirement::default() })
    }

    fn shared_code(&self, other: &Self) -> Option<u32> {
        let first = *self.codes.start().max(other.codes.start());
        let is_shared = self.codes.contains(&first) && other.codes.contains(&first);
        let has_same_width = self.dwords == other.dwords || self.dwords == 0 || other.dwords == 0;
        (is_shared && has_same_width && self.requires.allows(&other.requires)).then_some(first)
    }
}

pub fn check(isa: &Isa, report: &Report) {
    // A section over its limit is already an error, and comparing all of its pairs would be slow.
    if isa.registers.len().max(isa.floats.len()) > LAST_SELECTOR as usize {
        let extra = isa.spec.floats.keys().nth(LAST_SELECTOR as usize);
        return extra.into_iter().for_each(|it| report.error(it.span, "there are more floats than selectors"));
    }
    for generation in &isa.generations {
        let mut owners = numbered_registers(generation);
        let has_wide_literals = isa.chips_of(generation).iter().any(|chip| chip.features.contains(WIDE_LITERALS));
        let constants = isa.spec.selectors.iter().filter(|(name, _)| name.text != "literal64" || has_wide_literals);
        owners.extend(constants.filter_map(|(name, code)| constant(name, (*code).into(), report)));
        owners.extend(named(isa, generation));
        owners.extend(extensions(isa, generation));
        for (index, owner) in owners.iter().enumerate() {
            let Some((other, code)) = owners[..index].iter().find_map(|it| Some((it, it.shared_code(owner)?))) else {
                continue;
            };
            let (later, earlier) = if owner.span > other.span { (owner, other) } else { (other, owner) };
            let (name, on) = (&later.what, generation.name);
            let message = format!("on {on} the selector {code} would mean both {name} and {}", earlier.what);
            let problem = Problem::new(later.span, message).related(earlier.span, "this has it too");
            report.add(problem.help("move one of them, or take one away on that generation").follow_on());
        }
    }
}

fn numbered_registers(generation: &Generation) -> Vec<Owner> {
    let Generation { name, sgprs, ttmps, first_ttmp, .. } = *generation;
    // The `values` check reports SGPRs that overlap the trap registers.
    let sgprs = Owner::new("an SGPR", name.span, 0, sgprs.min(first_ttmp).into());
    sgprs.into_iter().chain(Owner::new("a trap register", name.span, first_ttmp.into(), ttmps.into())).collect()
}

/// Returns the selectors of an entry of `[selectors]`.
fn constant(name: &Word, first: u32, report: &Report) -> Option<Owner> {
    let (what, count, last) = match &**name {
        "zero" => ("an inline integer", NON_NEGATIVE_INTEGERS, LAST_SCALAR_SELECTOR),
        "minus_one" => ("a negative inline integer", NEGATIVE_INTEGERS, LAST_SCALAR_SELECTOR),
        "literal" => ("a literal", 1, LAST_SCALAR_SELECTOR),
        "literal64" => ("a 64-bit literal", 1, LAST_SCALAR_SELECTOR),
        "first_vgpr" => ("a VGPR", VGPRS, LAST_SELECTOR),
        _ => return None,
    };
    let mut owner = Owner::new(what, name.span, first, count)?;
    if *owner.codes.end() > last {
        report.error(name.span, format!("`{name}` needs the selector {}, and the last is {last}", owner.codes.end()));
        return None;
    }
    owner.requires.with.extend((name.text == "literal64").then(|| WIDE_LITERALS.into()));
    Some(owner)
}

/// Returns the selectors of the named registers and the inline floats.
fn named(isa: &Isa, generation: &Generation) -> Vec<Owner> {
    let mut owners = Vec::new();
    for register in &isa.registers {
        let Some(code) = register.codes[generation.index] else { continue };
        let span = register.entry.code.span_at(&generation.lineage);
        let owner = Owner::new(format!("`{}`", register.name), span, code.into(), 1);
        owners.extend(owner.map(|it| Owner { dwords: register.dwords, requires: register.requires.clone(), ..it }));
    }
    for (text, requires) in &isa.floats {
        let owner = Owner::new(format!("`{text}`"), text.span, isa.spec.floats[*text].code.into(), 1);
        owners.extend(owner.map(|it| Owner { requires: requires.clone(), ..it }));
    }
    owners
}

/// Returns the selectors that mean that an extra word follows, such as those of DPP and SDWA in the `src0` field.
fn extensions(isa: &Isa, generation: &Generation) -> Vec<Owner> {
    let mut owners: Vec<Owner> = Vec::new();
    for list in &isa.shape_lists {
        let Some((short, others)) = list.shapes.split_first() else { continue };
        if isa.layouts[short.layout].generation != generation.index {
            continue;
        }
        for long in others.iter().filter(|it| it.layout == short.layout && it.frame.size > short.frame.size) {
            for (field, code) in long.frame.fixed.iter().filter(|(_, code)| *code >= FIRST_READ_ONLY) {
                let is_source = short.operands.iter().any(|it| it.field == *field && it.accepts.contains("inline"));
                let code = *code as u32;
                if is_source && owners.iter().all(|it| !it.codes.contains(&code)) {
                    let form = isa.spec.forms.get_key_value(long.form).map(|(name, _)| name.span);
                    owners.extend(form.and_then(|span| Owner::new(format!("the {} form", long.form), span, code, 1)));
                }
            }
        }
    }
    owners
}
