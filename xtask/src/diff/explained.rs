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

type Predicate = fn(&Disagreement) -> bool;

const DIFFERENCES: &[(&str, Predicate)] = &[
    ("a 64-bit float that no literal holds is refused", inexact_f64_literal),
    ("GFX12 lets both halves of a VOPD pair read one register", shared_vopd_source),
    ("VOP3 never carries a 64-bit literal", vop3_with_64_bit_literal),
    ("a plain VGPR stands for its low half", plain_vgpr_for_low_half),
    ("a vector modifier that does not fit its field is refused", masked_modifier),
    ("a source modifier that has no bit is refused", dropped_source_modifier),
    ("an operand that the encoding cannot hold is refused", mangled_operand),
    ("lit() gives 32 bits", literal_stays_short),
    ("lit64() needs a 64-bit operand", long_literal_for_short_operand),
    ("lit() holds between bars", literal_between_bars),
    ("a bfloat16 has the range of its own type", bfloat16_range),
    ("an inline float of an integer operand prints as a float", inline_float_of_integer),
    ("text shows only the half of a literal that a 16-bit operand reads", unread_half_of_literal),
    ("text does not name the form of a pair", form_of_pair),
];

/// The name of the deliberate difference that covers this disagreement.
pub fn explanation(case: &Disagreement) -> Option<&'static str> {
    DIFFERENCES.iter().find(|(_, covers)| covers(case)).map(|(name, _)| *name)
}

/// Rewrites the spellings that only we take. `printed` is our text for the same instruction.
pub fn in_llvm_spelling(text: &str, printed: &str) -> Option<String> {
    static VGPR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bv(?:\d+\b|\[[^\]]*\])(\.[lh])?").unwrap());
    let mut printed_vgprs = VGPR.find_iter(printed);
    let respelled = VGPR.replace_all(text, |vgpr: &Captures| {
        let is_low_half = printed_vgprs.next().is_some_and(|found| found.as_str().ends_with(".l"));
        format!("{}{}", &vgpr[0], if is_low_half && vgpr.get(1).is_none() { ".l" } else { "" })
    });
    (respelled != text).then(|| respelled.into_owned())
}

fn plain_vgpr_for_low_half(case: &Disagreement) -> bool {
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
            matches!((modifier, max), (RowMask | BankMask, 15) | (Fi, 1))
                || matches!(modifier, OpSel | OpSelHi | NegLo | NegHi | Neg) && llvm_ignores_list(case, modifier)
                || matches!(modifier, Cbsz | Abid | Blgp | Bitop3) && case.llvm_bytes_differ_from_its_text()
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
        let is_set = |element| amdgpu_isa::text::evaluate(element, &mut |_| None) == Ok(1);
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
    static FLOAT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b\d+(\.\d*|(\.\d*)?[eE]-?\d+)").unwrap());
    let is_beyond_a_half = |it: f64| it != 0.0 && !(6.103515625e-5..65520.0).contains(&it);
    case.kind == Kind::WeAccept
        && case.text.to_lowercase().contains("bf16")
        && FLOAT.find_iter(&case.text).any(|float| float.as_str().parse().is_ok_and(is_beyond_a_half))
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

/// As in LLVM, a pair that fits both VOPD and VOPD3 has one text.
fn form_of_pair(case: &Disagreement) -> bool {
    let again = case.second_opinion.as_ref().and_then(|it| it.accepted());
    case.kind == Kind::OurTextLosesBits && case.text.contains("::") && again.is_some_and(|it| it.text == case.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_vgprs_that_we_read_as_halves_are_respelled() {
        let printed = "op v1.l, v1, v2.h, v3.l";
        assert_eq!(in_llvm_spelling("op v1, v1, v2.h, v[3]", printed).unwrap(), "op v1.l, v1, v2.h, v[3].l");
        assert_eq!(in_llvm_spelling(printed, printed), None);
    }
}
