//! Emits the constants for the class bits, and the flags for which each generation has to decline an instruction.

use std::fmt::Write;

use super::{
    code::{Code, array},
    targets::Requirements,
};
use crate::{
    case::camel_text,
    lower::{Lowered, flags, lanes, moves, multipliers},
    resolve::Isa,
};

pub fn emit(isa: &Isa, lowered: &Lowered, requirements: &mut Requirements) -> Code {
    let mut text = String::from("/// An operand's class, as bits that a row can reject.\npub(crate) mod lane {\n");
    for (name, bits, about) in lanes::ALL {
        _ = writeln!(text, "    /// {about}\n    pub(crate) const {name}: u16 = {bits:#014b};");
    }
    text +=
        "}\n\n/// Class bits of a whole instruction, which a row and a target can decline.\npub(crate) mod flag {\n";
    for (name, position, about) in flags::ALL {
        _ = writeln!(text, "    /// {about}\n    pub(crate) const {name}: u64 = 1 << {position};");
    }
    text += "}\n\n";

    let (newest, (fewest, most)) = (flags::newest(isa), flags::sgpr_counts(isa));
    let numbers = [
        ("The smallest number of SGPRs of any generation.", "FEWEST_SGPRS: u32", fewest),
        ("The largest number of SGPRs of any generation.", "MOST_SGPRS: u32", most),
        ("The selector that an instruction holds for `ttmp0`.", "STORED_FIRST_TTMP: u32", newest.first_ttmp),
        ("The number of trap registers on the newest generation.", "STORED_TTMPS: u32", newest.ttmps),
        ("Where the first slot's `neg` is stored.", "NEG_SHIFT: u32", moves::NEG),
        ("Where the first slot's `abs` is stored.", "ABS_SHIFT: u32", moves::ABS),
        ("Where the first slot's `sext` is stored.", "SEXT_SHIFT: u32", moves::SEXT),
        ("The core computes its tail this many bits too high.", "TAIL_SHIFT: u32", multipliers::TAIL_SHIFT),
        (
            "The shift before `neg` and `abs` are gathered.",
            "SHIFT_BEFORE_GATHER: u32",
            multipliers::SHIFT_BEFORE_GATHER,
        ),
        ("The shift after they are gathered.", "SHIFT_AFTER_GATHER: u32", multipliers::GATHER_SHIFT),
        ("Where the decoder's multiplication puts a code.", "CODE_SHIFT: u32", multipliers::CODE_SHIFT),
        ("Where the decoder puts the third word's operand.", "THIRD_WORD_AT: u32", multipliers::THIRD_WORD_AT),
    ];
    for (about, name, value) in numbers {
        _ = writeln!(text, "/// {about}\npub(crate) const {name} = {value};");
    }

    let common = lanes::common_registers(isa).map(|register| {
        let code = lanes::stored_code(register);
        let is_renumbered = register.codes.iter().any(|other| *other != code);
        let (name, lane) = (camel_text(register.name), lane_text(lanes::of_register(register), "lane::"));
        let (code, flags) = (code.unwrap_or(0), if is_renumbered { "flag::RENUMBERED" } else { "0" });
        format!("CommonRegister {{ register: NamedRegister::{name}, code: {code}, lane: {lane}, flags: {flags} }}")
    });
    let generations = isa.enabled().map(|generation| {
        let bits = lowered.requirement_bits.flags.iter().filter(|(_, (_, users))| users >> generation.index & 1 != 0);
        let bits =
            bits.map(|(requirement, (flag, _))| format!("(RequirementId::{}, {flag})", requirements.name(requirement)));
        format!(
            "// {}\nCoreLimits {{ has_high_scalars: {}, has_stored_selectors: {}, requirements: &{} }}",
            generation.name,
            flags::has_high_scalars(isa, generation),
            flags::has_newest_selectors(isa, generation),
            array(&bits.collect::<Vec<_>>()),
        )
    });
    Code(text)
        .table("pub(crate) const COMMON_REGISTERS: &[CommonRegister]", &common.collect::<Vec<_>>())
        .table("pub(crate) static CORE_LIMITS: &[CoreLimits; ENABLED_GENERATIONS]", &generations.collect::<Vec<_>>())
}

/// Formats a mask of class bits as an OR of named constants.
pub fn lane_text(mut bits: lanes::Lane, module: &str) -> String {
    let mut names = Vec::new();
    for (name, its_bits, _) in lanes::ALL {
        if its_bits & !bits == 0 {
            names.push(format!("{module}{name}"));
            bits &= !its_bits;
        }
    }
    names.extend((bits != 0 || names.is_empty()).then(|| format!("{bits:#b}")));
    names.join(" | ")
}
