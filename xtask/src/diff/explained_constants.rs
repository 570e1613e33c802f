//! Recognizes our deliberate differences from LLVM in the constants of vector instructions.

use std::sync::LazyLock;

use amdgpu_isa::{EncodeError, OperandRule, text::evaluate};
use regex_lite::{Captures, Regex};

use super::{
    disagreement::{Disagreement, Kind},
    explained::{Predicate, broken_operand_rule, llvm_agrees_when_respelled},
    ours::Ours,
};

pub(super) const DIFFERENCES: &[(&str, Predicate)] = &[
    ("a 64-bit float that no literal holds is refused", inexact_f64_literal),
    ("a float that underflows is refused", underflow),
    ("a constant that is too wide is never cut", truncated_constant),
    ("a float has no place in an expression", float_in_expression),
    ("a bfloat16 has the range of its own type", bfloat16_range),
    ("1/(2*pi) is inline wherever other floats are", inverse_of_two_pi),
    ("a bit pattern is inline in DPP as it is elsewhere", bit_pattern_in_dpp),
    ("an inline float of a packed accumulation is a half in SDWA too", packed_half_in_sdwa),
    ("a negative exponent in SDWA is written with its sign", unsigned_exponent_in_sdwa),
    ("sources share a literal however each spells it", shared_literal),
    ("a constant in a pair takes the modifiers of its own operand", modified_constant_in_pair),
    ("VOP3 never carries a 64-bit literal", vop3_with_64_bit_literal),
    ("lit() gives 32 bits", literal_stays_short),
    ("lit64() needs a 64-bit operand", long_literal_for_short_operand),
    ("lit() holds inside a source modifier", literal_inside_modifier),
    ("lit() is read wherever it is printed", literal_that_llvm_cannot_parse),
    ("lit() spells a modified NaN", modified_not_a_number),
    ("text shows only the half of a literal that a 16-bit operand reads", unread_half_of_literal),
];

const SMALLEST_HALF: f64 = 6.103515625e-5;

/// LLVM drops the low 32 bits, with a warning. We refuse, or find a longer form that is exact.
fn inexact_f64_literal(case: &Disagreement) -> bool {
    let is_exact = || case.ours.reading().is_some_and(|it| it.text.contains("0.15915494309189532"));
    case.llvm_message().contains("exact 64-bit floating-point")
        && (case.kind == Kind::WeRefuse || case.kind == Kind::OtherBytes && is_exact())
}

/// LLVM also refuses a float that underflows, unless it rounds to zero in an operand that takes no literal.
fn underflow(case: &Disagreement) -> bool {
    broken_operand_rule(case) == Some(OperandRule::Unrepresentable)
        && floats(&case.text).any(|it| it > 0.0 && it < SMALLEST_HALF)
        && case
            .llvm
            .accepted()
            .is_some_and(|it| it.text.split([' ', ',', '|', '(', ')']).any(|word| matches!(word, "0" | "0x0")))
}

/// LLVM checks a bfloat16 against the range of an f16, but accepts the same value written as a bit pattern.
fn bfloat16_range(case: &Disagreement) -> bool {
    case.ours.reading().is_some_and(|it| with_bfloat16_patterns(&case.text, &it.text) != case.text)
        && llvm_agrees_when_respelled(case)
}

/// Rewrites each float outside the range of an f16 as the bits of a bfloat16, if `printed` has those bits.
pub(super) fn with_bfloat16_patterns(text: &str, printed: &str) -> String {
    static FLOAT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-?\b\d+((\.\d*)?[eE]-?\d+|\.\d*)").unwrap());
    let respelled = FLOAT.replace_all(text, |float: &Captures| {
        let value: f64 = float[0].parse().unwrap_or_default();
        let single = (value as f32).to_bits();
        let nearest_even = (single + 0x7fff + (single >> 16 & 1)) >> 16;
        // A modifier around the number may have been folded into its sign.
        let is_printed = [0, 0x8000].iter().any(|sign| printed.contains(&format!("{:#x}", nearest_even ^ sign)));
        if printed.contains("bf16") && is_beyond_a_half(value.abs()) && is_printed {
            format!("{nearest_even:#x}")
        } else {
            float[0].to_owned()
        }
    });
    respelled.into_owned()
}

/// For a 16-bit integer or bfloat16 operand in SDWA and DPP, LLVM accepts every inline float except 1/(2*pi).
fn inverse_of_two_pi(case: &Disagreement) -> bool {
    let Some(printed) = case.ours.reading().map(|it| &it.text) else { return false };
    let has_any = |parts: &[&str]| parts.iter().any(|part| printed.contains(part));
    matches!(case.kind, Kind::WeAccept | Kind::LlvmRefusesOurText)
        && printed.contains("0.15915494")
        && has_any(&["src0_sel", "row_mask", "dpp8"])
        && has_any(&["_i16", "_u16", "_b16", "v_align", "v_ldexp_f16", "_bf16"])
}

pub(super) fn is_dot_product_in_dpp(printed: &str) -> bool {
    printed.starts_with("v_dot2_") && printed.contains("_dpp ") && !printed.contains("0.15915494")
}

/// LLVM refuses an inline constant's bit pattern here, but accepts the same constant in its printed spelling.
fn bit_pattern_in_dpp(case: &Disagreement) -> bool {
    case.ours.reading().is_some_and(|it| is_dot_product_in_dpp(&it.text))
        && integers(&case.text).any(|it| !(-16..=64).contains(&it))
        && llvm_agrees_when_respelled(case)
}

pub(super) fn is_packed_accumulation_in_sdwa(printed: &str) -> bool {
    printed.starts_with("v_pk_fmac_f16_sdwa ")
}

/// LLVM treats the sources as packed integers, whose inline floats have 32-bit patterns. Both sides agree if the
/// constant is written as a float.
fn packed_half_in_sdwa(case: &Disagreement) -> bool {
    let theirs = case.llvm.accepted().filter(|it| is_packed_accumulation_in_sdwa(&it.text));
    let has_float = |text: &str| floats(text).next().is_some();
    match (theirs, case.ours.reading()) {
        (Some(theirs), None) => {
            has_float(&theirs.text) && integers(&case.text).any(|it| !fits(it, 16)) && case.we_agree_on_llvm_text()
        }
        (None, Some(ours)) => {
            is_packed_accumulation_in_sdwa(&ours.text) && has_float(&ours.text) && llvm_agrees_when_respelled(case)
        }
        _ => false,
    }
}

/// LLVM sign-extends this one 16-bit operand, although SDWA can select the high bits that this sets.
fn unsigned_exponent_in_sdwa(case: &Disagreement) -> bool {
    case.kind == Kind::WeRefuse
        && case.llvm.accepted().is_some_and(|it| it.text.starts_with("v_ldexp_f16_sdwa "))
        && integers(&case.text).any(|it| (0xfff0..=0xffff).contains(&it))
        && case.we_agree_on_llvm_text()
}

/// LLVM compares literals as written, so it counts a negative number and its unsigned bit pattern as two literals.
pub(super) fn has_negative_twin(text: &str, refusal: &str) -> bool {
    refusal.contains("unique literal") && integers(text).any(|it| it < -16)
}

fn shared_literal(case: &Disagreement) -> bool {
    has_negative_twin(&case.text, case.llvm.message()) && llvm_agrees_when_respelled(case)
}

pub(super) fn has_modified_constant_in_pair(text: &str) -> bool {
    static MODIFIED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(neg\(|abs\(|[ ,\t-]\|)([-~(.\d]|lit)|--\d").unwrap());
    text.contains("::") && MODIFIED.is_match(text)
}

/// On gfx1250, LLVM uses a pair's first mnemonic to decide whether any constant in the pair may have float modifiers.
/// That mnemonic also decides whether the modifiers are folded into the constant before VOPD3 is tried.
fn modified_constant_in_pair(case: &Disagreement) -> bool {
    let after_move = case.text.trim_start().to_lowercase().starts_with("v_dual_mov_b32");
    case.processor.name.starts_with("gfx125")
        && has_modified_constant_in_pair(&case.text)
        && match case.kind {
            Kind::WeRefuse => broken_operand_rule(case) == Some(OperandRule::SourceModifier),
            Kind::WeAccept => after_move || llvm_agrees_when_respelled(case),
            Kind::OtherBytes | Kind::LlvmRefusesOurText | Kind::LlvmAssemblesOurTextOtherwise => after_move,
            _ => false,
        }
}

/// LLVM emits the literal, although VOP3 has no room for it.
fn vop3_with_64_bit_literal(case: &Disagreement) -> bool {
    let is_vop3_and_8_more_bytes = |bytes: &[u8]| bytes.len() == 16 && bytes[3] >> 2 == 0b110101;
    matches!(case.kind, Kind::WeRefuse | Kind::OtherBytes | Kind::WeCannotDecode)
        && case.llvm.bytes().is_some_and(is_vop3_and_8_more_bytes)
}

/// On chips with 64-bit literals, LLVM widens the 32-bit literal of `lit()`, which leaves a float's high word in the
/// low position. If the number needs 64 bits, LLVM keeps only half of them.
fn literal_stays_short(case: &Disagreement) -> bool {
    let theirs = case.second_opinion.as_ref().unwrap_or(&case.llvm).bytes();
    let is_widened = |(theirs, ours): (&[u8], &[u8])| {
        theirs.len() == ours.len() + 4 && theirs[ours.len() - 4..] == [&ours[ours.len() - 4..], &[0; 4]].concat()
    };
    let is_cut = case.processor.name.starts_with("gfx125")
        && case.text.split("lit(").skip(1).any(|rest| needs_64_bits(argument(rest)));
    case.text.contains("lit(")
        && match case.kind {
            Kind::OtherBytes | Kind::LlvmAssemblesOurTextOtherwise => {
                theirs.zip(case.ours.bytes()).is_some_and(is_widened) || is_cut
            }
            Kind::WeRefuse => {
                is_cut
                    && matches!(case.refusal(), Some(EncodeError::Operand { rule: OperandRule::Unrepresentable, .. }))
            }
            _ => false,
        }
}

/// LLVM reads `lit64()` as `lit()` if the operand has fewer than 64 bits.
fn long_literal_for_short_operand(case: &Disagreement) -> bool {
    let as_short = || Some(Ours::assemble(case.processor.target().ok()?, &case.text.replace("lit64(", "lit(")));
    case.kind == Kind::WeRefuse
        && case.text.contains("lit64(")
        && (as_short().is_some_and(|ours| ours.bytes() == case.llvm.bytes()) || case.llvm_bytes_differ_from_its_text())
}

/// LLVM prints `|lit(0x1)|`, and reads that as `|1|`. It drops `lit()` inside `sext()` too.
fn literal_inside_modifier(case: &Disagreement) -> bool {
    static IN_BARS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\|lit(?:64)?(\(.*?\))\|").unwrap());
    static IN_SEXT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"sext\(lit(?:64)?\((.*?)\)\)").unwrap());
    let Ok(target) = case.processor.target() else { return false };
    let unforced = IN_SEXT.replace_all(&IN_BARS.replace_all(&case.text, "abs$1"), "sext($1)").into_owned();
    let theirs = case.second_opinion.as_ref().unwrap_or(&case.llvm).bytes();
    // Between `abs` bars, LLVM parses only a single term and not an expression, even inside `lit()`.
    let is_expression = case.kind == Kind::WeAccept && case.llvm.message() == "expected closing parentheses";
    unforced != case.text && (is_expression || theirs.is_some() && Ours::assemble(target, &unforced).bytes() == theirs)
}

/// LLVM prints `lit()` for these instructions, which have source modifiers only in DPP, but cannot parse it.
fn literal_that_llvm_cannot_parse(case: &Disagreement) -> bool {
    let Some(printed) = case.ours.reading().map(|it| &it.text) else { return false };
    matches!(case.kind, Kind::WeAccept | Kind::LlvmRefusesOurText)
        && case.llvm_message() == "failed parsing operand."
        && case.text.contains("lit(")
        && ["v_dot2c_f32_f16", "v_dot2acc_f32_f16", "v_pk_fmac_f16"].iter().any(|it| printed.starts_with(it))
}

/// LLVM has no text for the literal of a 64-bit NaN or infinity under `neg` or `abs`.
fn modified_not_a_number(case: &Disagreement) -> bool {
    static MODIFIED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\||neg\()lit\(0x[7f]ff[0-9a-f]{5}\)").unwrap());
    let Some(printed) = case.ours.reading().map(|it| &it.text) else { return false };
    matches!(case.kind, Kind::WeAccept | Kind::LlvmRefusesOurText)
        && case.llvm_message() == "invalid operand for instruction"
        && printed.contains("_f64")
        && MODIFIED.is_match(printed)
}

/// LLVM evaluates the expression with the float's 64 bits as an integer.
fn float_in_expression(case: &Disagreement) -> bool {
    static TWO_MINUSES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"--\d*\.\d").unwrap());
    case.kind == Kind::WeRefuse && TWO_MINUSES.is_match(&case.text) && case.refusal().is_none()
}

/// For a few operands LLVM checks a number against a wider type than it then encodes.
fn truncated_constant(case: &Disagreement) -> bool {
    static PACKED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^V_(PK_\w+_[FB]32_|PERM_PK16)").unwrap());
    let Some(form) = case.llvm.accepted().map(|it| &it.form) else { return false };
    let mut integers = integers(&case.text);
    let is_unfit = broken_operand_rule(case) == Some(OperandRule::Unrepresentable);
    if PACKED.is_match(form) {
        is_unfit && (integers.any(|it| !fits(it, 32)) || floats(&case.text).any(|it| it > f32::MAX.into()))
    } else if form.starts_with("V_CVT_PK_BF8_F16") || form.starts_with("V_CVT_PK_FP8_F16") {
        is_unfit && floats(&case.text).any(is_beyond_a_half)
    } else if form.starts_with("V_LDEXP_F16_fake16") || form.starts_with("V_CVT_SCALEF32_SR_") && form.contains("F16_")
    {
        is_unfit && integers.any(|it| !fits(it, 16))
    } else {
        form.contains("_CLASS_F16_sdwa") && case.kind == Kind::OtherBytes && integers.any(|it| !fits(it, 16))
    }
}

/// As in LLVM, the text shows only the low half of a 16-bit operand's literal, so assembling it clears the high half.
fn unread_half_of_literal(case: &Disagreement) -> bool {
    let Some((start, &word @ [low, high, _, _])) = case.ours.bytes().and_then(<[u8]>::split_last_chunk) else {
        return false;
    };
    let theirs = case.second_opinion.as_ref().and_then(|it| it.bytes());
    let shows = |value: u32| case.text.contains(&format!("{value:#x}"));
    shows(u16::from_le_bytes([low, high]).into())
        && match case.kind {
            Kind::OurTextLosesBits => theirs == Some(&[start, &[low, high, 0, 0]].concat()),
            // A wider operand shows the whole literal, so the text seems to have two different literals.
            Kind::LlvmRefusesOurText => {
                shows(u32::from_le_bytes(word)) && word[2..] != [0, 0] && case.llvm_message().contains("unique literal")
            }
            _ => false,
        }
}

fn floats(text: &str) -> impl Iterator<Item = f64> {
    static FLOAT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b\d+((\.\d*)?[eE]-?\d+|\.\d*)").unwrap());
    FLOAT.find_iter(text).filter_map(|float| float.as_str().parse().ok())
}

/// Returns the values of the operands that are integer expressions.
fn integers(text: &str) -> impl Iterator<Item = i64> {
    let words = text.split([',', ' ', '\t']);
    words.filter_map(|word| evaluate(word.trim_start_matches(char::is_alphabetic), |_| None).ok())
}

fn is_beyond_a_half(magnitude: f64) -> bool {
    magnitude != 0.0 && !(SMALLEST_HALF..65520.0).contains(&magnitude)
}

fn fits(value: i64, bits: u32) -> bool {
    (-1 << (bits - 1)..1 << bits).contains(&value)
}

/// Returns the text before the parenthesis that closes the current call.
fn argument(rest: &str) -> &str {
    let mut depth = 1;
    let end = rest.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    });
    &rest[..end.unwrap_or(rest.len())]
}

/// Whether the number is an integer that does not fit 32 bits, or a double whose low word is not zero.
fn needs_64_bits(number: &str) -> bool {
    match evaluate(number, |_| None) {
        Ok(integer) => !fits(integer, 32),
        Err(_) => number.parse::<f64>().is_ok_and(|float| float.to_bits() as u32 != 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bfloat16_is_excused_only_if_llvm_gives_our_bytes_for_its_pattern() {
        let (text, printed) = ("v_cvt_f32_bf16 v0, 65536.0", "v_cvt_f32_bf16_e32 v0, 0x4780");
        assert_eq!(with_bfloat16_patterns(text, printed), "v_cvt_f32_bf16 v0, 0x4780");
        assert_eq!(with_bfloat16_patterns(text, "v_cvt_f32_bf16_e32 v0, 0x7c00"), text);

        let case = |second_opinion: &str| Disagreement {
            processor: "gfx1250".into(),
            kind: Kind::WeAccept,
            input: text.into(),
            text: text.into(),
            llvm: crate::oracle::Answer::Refused("invalid operand for instruction".into()),
            ours: Ours::assemble(amdgpu_isa::Target::GFX1250, text),
            second_opinion: format!("ok\t{second_opinion}\t{printed}\tFORM\t").parse().ok(),
        };
        assert!(bfloat16_range(&case("ffe4007e80470000")));
        assert!(!bfloat16_range(&case("ffe4007e007c0000")));
        assert!(!bfloat16_range(&Disagreement { second_opinion: None, ..case("ffe4007e80470000") }));
    }
}
