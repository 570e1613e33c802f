//! Where we differ from LLVM on purpose.
//!
//! Each predicate is as narrow as its reason: a wide one would hide bugs. `cargo xtask vectors`
//! leaves out the rows that these explain.

use std::sync::LazyLock;

use amdgpu_isa::{EncodeError, Modifier, ModifierRule, OperandRule};
use regex_lite::{Captures, Regex};

use super::{
    disagreement::{Disagreement, Kind},
    ours::Ours,
    statement::Statement,
};
use crate::oracle::Accepted;

type Predicate = fn(&Disagreement) -> bool;

const DIFFERENCES: &[(&str, Predicate)] = &[
    ("a 64-bit float that no literal holds is refused", inexact_f64_literal),
    ("GFX12 lets both halves of a VOPD pair read one register", shared_vopd_source),
    ("VOP3 never carries a 64-bit literal", vop3_with_64_bit_literal),
    ("a comparison may leave out vcc whatever follows", comparison_without_vcc),
    ("a plain VGPR stands for a half", llvm_agrees_when_respelled),
    ("1/(2*pi) is inline wherever other floats are", inverse_of_two_pi),
    ("a float that underflows is refused", underflow),
    ("a constant in a pair takes the modifiers of its own operand", modified_constant_in_pair),
    ("a vector modifier that does not fit its field is refused", masked_modifier),
    ("a source modifier that has no bit is refused", dropped_source_modifier),
    ("an operand that the encoding cannot hold is refused", mangled_operand),
    ("lit() gives 32 bits", literal_stays_short),
    ("lit64() needs a 64-bit operand", long_literal_for_short_operand),
    ("lit() holds between bars", literal_between_bars),
    ("a bfloat16 has the range of its own type", bfloat16_range),
    ("an inline float of an integer operand prints as a float", inline_float_of_integer),
    ("text shows only the half of a literal that a 16-bit operand reads", unread_half_of_literal),
    ("some text does not name its form", unnamed_form),
];

/// The name of the deliberate difference that covers this disagreement.
pub fn explanation(case: &Disagreement) -> Option<&'static str> {
    DIFFERENCES.iter().find(|(_, covers)| covers(case)).map(|(name, _)| *name)
}

/// Rewrites the spellings that only we take. `printed` is our text for the same instruction.
pub fn in_llvm_spelling(text: &str, printed: &str) -> Option<String> {
    static VGPR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[v\d+\]|\bv(?:\d+\b|\[[^\]]*\])(\.[lh])?").unwrap());
    let mut printed_vgprs = VGPR.find_iter(printed).map(|found| found.as_str());
    let respelled = VGPR.replace_all(text, |vgpr: &Captures| {
        let half = printed_vgprs.next().filter(|found| found.contains('.') && vgpr.get(1).is_none());
        half.unwrap_or(&vgpr[0]).to_owned()
    });
    let respelled = match (respelled.trim().split_once(char::is_whitespace), printed.split([' ', ',']).nth(1)) {
        (Some((mnemonic, rest)), Some(vcc @ ("vcc" | "vcc_lo"))) if is_terse_comparison(text) => {
            format!("{mnemonic} {vcc}, {rest}")
        }
        _ => respelled.into_owned(),
    };
    (respelled != text).then_some(respelled)
}

/// With `vcc` left out, LLVM takes `row_mirror` for a source, and fails on `lit()`.
fn is_terse_comparison(text: &str) -> bool {
    let operands = Statement::parse(&text.trim().replace('\t', " ")).operands.len();
    text.to_lowercase().contains("v_cmp_") && operands == 2 && (text.contains("mirror") || text.contains("lit("))
}

fn comparison_without_vcc(case: &Disagreement) -> bool {
    is_terse_comparison(&case.text) && llvm_agrees_when_respelled(case)
}

fn llvm_agrees_when_respelled(case: &Disagreement) -> bool {
    case.kind == Kind::WeAccept
        && case.second_opinion.as_ref().is_some_and(|answer| answer.bytes() == case.ours.bytes())
}

/// LLVM drops the low 32 bits, with a warning.
fn inexact_f64_literal(case: &Disagreement) -> bool {
    case.kind == Kind::WeRefuse && case.llvm_message().contains("exact 64-bit floating-point")
}

/// LLVM 22 takes one register in both halves for a bank conflict.
fn shared_vopd_source(case: &Disagreement) -> bool {
    let Some(reading) = case.ours.reading() else { return false };
    let Some((x, y)) = reading.text.split_once(" :: ") else { return false };
    let (x, y) = (Statement::parse(x), Statement::parse(y));
    // The third port reads an accumulator, which is written as the result.
    let (is_third, port) =
        (case.llvm_message().starts_with("src2"), 1 + usize::from(case.llvm_message().starts_with("src1")));
    let is_shared = |source: &String| y.operands.contains(source);
    matches!(case.kind, Kind::WeAccept | Kind::LlvmRefusesOurText)
        && case.processor.name.starts_with("gfx120")
        && case.llvm_message().contains("must use different VGPR banks")
        && if is_third { x.operands.iter().any(is_shared) } else { x.operands.get(port) == y.operands.get(port) }
}

/// LLVM emits the literal, although VOP3 has no room for it.
fn vop3_with_64_bit_literal(case: &Disagreement) -> bool {
    let is_vop3_and_8_more_bytes = |bytes: &[u8]| bytes.len() == 16 && bytes[3] >> 2 == 0b110101;
    matches!(case.kind, Kind::WeRefuse | Kind::OtherBytes | Kind::WeCannotDecode)
        && case.llvm.bytes().is_some_and(is_vop3_and_8_more_bytes)
}

fn broken_operand_rule(case: &Disagreement) -> Option<OperandRule> {
    match case.refusal()? {
        EncodeError::Operand { rule, .. } if case.text.trim_start().to_lowercase().starts_with("v_") => Some(rule),
        _ => None,
    }
}

/// LLVM keeps the bits that fit, as in `row_mask:0x1f`, or ignores elements beyond a list's end.
fn masked_modifier(case: &Disagreement) -> bool {
    use Modifier::*;
    match case.refusal() {
        Some(EncodeError::Modifier { modifier, rule: ModifierRule::Range { min: 0, max, .. }, .. }) => {
            matches!((modifier, max), (RowMask | BankMask, 15) | (Fi, 1) | (Bitop3, 255))
                || matches!(modifier, OpSel | OpSelHi | NegLo | NegHi | Neg) && llvm_ignores_list(case, modifier)
                || matches!(modifier, Cbsz | Abid | Blgp) && case.llvm_bytes_differ_from_its_text()
        }
        Some(EncodeError::Modifier {
            modifier: it @ (OpSel | OpSelHi | NegLo | NegHi),
            rule: ModifierRule::NoSuchValue,
            ..
        }) => llvm_ignores_list(case, it),
        _ => false,
    }
}

/// Whether LLVM's text lacks an element that the input set.
fn llvm_ignores_list(case: &Disagreement, modifier: Modifier) -> bool {
    let elements = |text: &str| -> Vec<bool> {
        let list = text.split_once(&format!("{}:[", modifier.name())).and_then(|(_, rest)| rest.split_once(']'));
        let is_set = |element| amdgpu_isa::text::evaluate(element, |_| None) == Ok(1);
        list.map_or(Vec::new(), |(list, _)| list.split(',').map(is_set).collect())
    };
    let theirs = elements(case.llvm.accepted().map_or("", |it| &it.text));
    elements(&case.text).iter().enumerate().any(|(index, is_set)| *is_set && theirs.get(index) != Some(&true))
}

/// LLVM parses `abs`, `neg` or `sext`, and leaves it out of the bytes.
fn dropped_source_modifier(case: &Disagreement) -> bool {
    let wrappers = |text: &str| text.matches('|').count() / 2 + text.matches("abs(").count();
    broken_operand_rule(case) == Some(OperandRule::SourceModifier)
        && (case.llvm_bytes_differ_from_its_text()
            || case
                .llvm
                .accepted()
                .is_some_and(|it| it.text.contains("v_div_scale") && wrappers(&it.text) < wrappers(&case.text)))
}

/// LLVM cuts a register's number to fit, or names a literal that it does not emit.
fn mangled_operand(case: &Disagreement) -> bool {
    use OperandRule::*;
    matches!(broken_operand_rule(case), Some(Class { .. } | Width { .. } | LacksRegister { .. } | SecondLiteral))
        && case.llvm_bytes_differ_from_its_text()
}

/// With 64-bit literals, LLVM widens the word, and so moves a float's high word to the low one.
fn literal_stays_short(case: &Disagreement) -> bool {
    let theirs = case.second_opinion.as_ref().unwrap_or(&case.llvm).bytes();
    let is_widened = |(theirs, ours): (&[u8], &[u8])| {
        theirs.len() == ours.len() + 4 && theirs[ours.len() - 4..] == [&ours[ours.len() - 4..], &[0; 4]].concat()
    };
    case.text.contains("lit(")
        && match case.kind {
            Kind::OtherBytes | Kind::LlvmAssemblesOurTextOtherwise => {
                theirs.zip(case.ours.bytes()).is_some_and(is_widened)
            }
            _ => false,
        }
}

/// LLVM reads it as `lit()`.
fn long_literal_for_short_operand(case: &Disagreement) -> bool {
    let as_short = || Some(Ours::assemble(case.processor.target().ok()?, &case.text.replace("lit64(", "lit(")));
    case.kind == Kind::WeRefuse
        && case.text.contains("lit64(")
        && (as_short().is_some_and(|ours| ours.bytes() == case.llvm.bytes()) || case.llvm_bytes_differ_from_its_text())
}

/// LLVM prints `|lit(0x1)|`, and reads that as `|1|`.
fn literal_between_bars(case: &Disagreement) -> bool {
    static FORCED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\|lit(?:64)?(\(.*\))\|").unwrap());
    let theirs = case.second_opinion.as_ref().unwrap_or(&case.llvm).bytes();
    let unforced = || {
        let inner = FORCED.captures(&case.text)?.get(1)?.as_str();
        let text = FORCED.replace(&case.text, format!("abs{inner}"));
        Some(Ours::assemble(case.processor.target().ok()?, &text))
    };
    theirs.is_some() && unforced().is_some_and(|ours| ours.bytes() == theirs)
}

/// LLVM checks a bfloat16 against the range of a half.
fn bfloat16_range(case: &Disagreement) -> bool {
    let is_beyond_a_half = |it: f64| it != 0.0 && !(SMALLEST_HALF..65520.0).contains(&it);
    case.kind == Kind::WeAccept && case.text.to_lowercase().contains("bf16") && floats(&case.text).any(is_beyond_a_half)
}

/// LLVM prints the bits of the half, which it then assembles to a literal.
fn inline_float_of_integer(case: &Disagreement) -> bool {
    const HALVES: [(&str, &str); 9] = [
        ("0x3800", "0.5"),
        ("0xb800", "-0.5"),
        ("0x3c00", "1.0"),
        ("0xbc00", "-1.0"),
        ("0x4000", "2.0"),
        ("0xc000", "-2.0"),
        ("0x4400", "4.0"),
        ("0xc400", "-4.0"),
        ("0x3118", "0.15915494"),
    ];
    let as_floats = |text: &str| HALVES.iter().fold(text.to_owned(), |text, (bits, float)| text.replace(bits, float));
    case.kind == Kind::WeDropBitsThatLlvmReads
        && case.llvm.accepted().is_some_and(|it| it.text != case.text && as_floats(&it.text) == as_floats(&case.text))
}

/// As in LLVM, the text then assembles to a literal with its usual high half.
fn unread_half_of_literal(case: &Disagreement) -> bool {
    let Some((theirs, ours)) = case.second_opinion.as_ref().and_then(|it| it.bytes()).zip(case.ours.bytes()) else {
        return false;
    };
    let Some((start, [low, high, _, _])) = ours.split_last_chunk() else { return false };
    case.kind == Kind::OurTextLosesBits
        && theirs == [start, &[*low, *high, 0, 0]].concat()
        && case.text.contains(&format!("{:#x}", u16::from_le_bytes([*low, *high])))
}

/// As in LLVM, a pair has one text in VOPD and VOPD3, and some 8-bit conversions have one in VOP1 and VOP3.
fn unnamed_form(case: &Disagreement) -> bool {
    let again = case.second_opinion.as_ref().and_then(|it| it.accepted());
    let is_conversion = ["_fp8 ", "_bf8 "].iter().any(|end| case.text.contains(end));
    let is_other_form = |again: &Accepted| {
        case.text.contains("::") && again.text == case.text
            || is_conversion
                && again.form.contains("_e32")
                && case.llvm.accepted().is_some_and(|it| it.form.contains("_e64"))
    };
    case.kind == Kind::OurTextLosesBits && again.is_some_and(is_other_form)
}

/// In SDWA and DPP, LLVM takes every inline float but this one for a 16-bit integer.
fn inverse_of_two_pi(case: &Disagreement) -> bool {
    let Some(printed) = case.ours.reading().map(|it| &it.text) else { return false };
    let has_any = |parts: &[&str]| parts.iter().any(|part| printed.contains(part));
    matches!(case.kind, Kind::WeAccept | Kind::LlvmRefusesOurText)
        && printed.contains("0.15915494")
        && has_any(&["src0_sel", "row_mask", "dpp8"])
        && has_any(&["_i16", "_u16", "_b16", "v_align"])
}

fn floats(text: &str) -> impl Iterator<Item = f64> {
    static FLOAT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b\d+((\.\d*)?[eE]-?\d+|\.\d*)").unwrap());
    FLOAT.find_iter(text).filter_map(|float| float.as_str().parse().ok())
}

const SMALLEST_HALF: f64 = 6.103515625e-5;

/// LLVM refuses it too, unless it rounds to zero in an operand that takes no literal.
fn underflow(case: &Disagreement) -> bool {
    broken_operand_rule(case) == Some(OperandRule::Unrepresentable)
        && floats(&case.text).any(|it| it > 0.0 && it < SMALLEST_HALF)
        && case.llvm.accepted().is_some_and(|it| it.text.split([' ', ',', '|', '(', ')']).any(|word| word == "0"))
}

/// On gfx1250 LLVM goes by the first mnemonic: after it, any constant takes a float's modifiers, and
/// after a move they are folded before VOPD3 is tried.
fn modified_constant_in_pair(case: &Disagreement) -> bool {
    static MODIFIED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(neg\(|abs\(|\|)([-~(.\d]|lit)").unwrap());
    let Some((x, y)) = case.text.split_once("::") else { return false };
    case.processor.name.starts_with("gfx125")
        && MODIFIED.is_match(y)
        && (broken_operand_rule(case) == Some(OperandRule::SourceModifier)
            || x.contains("v_dual_mov_b32")
                && matches!(
                    case.kind,
                    Kind::WeAccept | Kind::OtherBytes | Kind::LlvmRefusesOurText | Kind::LlvmAssemblesOurTextOtherwise
                ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_vgprs_that_we_read_as_halves_are_respelled() {
        let printed = "op v1.l, v1, v2.h, v3.l";
        assert_eq!(in_llvm_spelling("op v1, v1, v2.h, v[3]", printed).unwrap(), "op v1.l, v1, v2.h, v3.l");
        assert_eq!(in_llvm_spelling(printed, printed), None);
    }
}
