//! Recognizes the disagreements in which we differ from LLVM on purpose.
//!
//! Each predicate must match no more than its reason covers, or it would hide bugs. `cargo xtask vectors` leaves out
//! the rows that these predicates explain.

use std::sync::LazyLock;

use amdgpu_isa::{EncodeError, Modifier, ModifierRule, OperandRule};
use regex_lite::{Captures, Regex};

use super::{
    disagreement::{Disagreement, Kind},
    explained_constants, explained_memory, explained_newer,
    ours::Ours,
    statement::Statement,
};
use crate::oracle::Accepted;

pub(super) type Predicate = fn(&Disagreement) -> bool;

const DIFFERENCES: &[(&str, Predicate)] = &[
    ("GFX12 lets both halves of a VOPD pair read one register", shared_vopd_source),
    ("a comparison may leave out vcc whatever follows", comparison_without_vcc),
    ("scc is a register wherever an operand is due", scc_as_operand),
    ("a named value belongs to its own operand", foreign_symbol),
    ("a plain VGPR stands for a half", plain_vgpr_for_half),
    ("a vector modifier that does not fit its field is refused", masked_modifier),
    ("a source modifier that has no bit is refused", dropped_source_modifier),
    ("an operand that the encoding cannot hold is refused", mangled_operand),
    ("a hardware value may be the accumulator of a scaled WMMA", hardware_value_as_accumulator),
    ("some text does not name its form", unnamed_form),
];

/// The name of the deliberate difference that covers this disagreement.
pub fn explanation(case: &Disagreement) -> Option<&'static str> {
    let mut all =
        [explained_constants::DIFFERENCES, DIFFERENCES, explained_memory::DIFFERENCES, explained_newer::DIFFERENCES]
            .into_iter()
            .flatten();
    all.find(|(_, covers)| covers(case)).map(|(name, _)| *name)
}

static SCC_OPERAND: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(,\s*)scc\b").unwrap());

/// Rewrites the spellings that only we accept into LLVM's, or returns `None` if there are none. `printed` is our text
/// for the same instruction, and `refusal` is LLVM's error message.
pub fn in_llvm_spelling(text: &str, printed: &str, refusal: &str) -> Option<String> {
    static VGPR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[v(?:\d+|\[[^\]]*\])\]|\bv(?:\d+\b|\[[^\]]*\])(\.[lh])?").unwrap());
    if explained_constants::has_modified_constant_in_pair(text)
        || explained_constants::is_dot_product_in_dpp(printed)
        || explained_constants::is_packed_accumulation_in_sdwa(printed)
        || explained_constants::has_negative_twin(text, refusal)
    {
        return Some(printed.to_owned());
    }
    let with_patterns = explained_constants::with_bfloat16_patterns(text, printed);
    let with_scc = SCC_OPERAND.replace(&with_patterns, "${1}src_scc");
    let mut printed_vgprs = VGPR.find_iter(printed).map(|found| found.as_str());
    let respelled = VGPR.replace_all(&with_scc, |vgpr: &Captures| {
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

/// Detects a comparison without `vcc` that LLVM refuses: it reads `row_mirror` as a source, and fails on `lit()`.
fn is_terse_comparison(text: &str) -> bool {
    let operands = Statement::parse(&text.trim().replace('\t', " ")).operands.len();
    text.to_lowercase().contains("v_cmp_") && operands == 2 && (text.contains("mirror") || text.contains("lit("))
}

fn comparison_without_vcc(case: &Disagreement) -> bool {
    is_terse_comparison(&case.text) && llvm_agrees_when_respelled(case)
}

/// In a memory instruction, LLVM reads the operand `scc` as the cache policy bit.
fn scc_as_operand(case: &Disagreement) -> bool {
    SCC_OPERAND.is_match(&case.text) && llvm_agrees_when_respelled(case)
}

/// LLVM defines the names of microcode versions as symbols, so it accepts them in any expression.
fn foreign_symbol(case: &Disagreement) -> bool {
    let is_elsewhere = |theirs: &Accepted| !theirs.text.starts_with("s_version");
    case.kind == Kind::WeRefuse && case.text.contains("UC_VERSION_") && case.llvm.accepted().is_some_and(is_elsewhere)
}

fn plain_vgpr_for_half(case: &Disagreement) -> bool {
    !case.text.contains("::") && llvm_agrees_when_respelled(case)
}

pub(super) fn llvm_agrees_when_respelled(case: &Disagreement) -> bool {
    case.kind == Kind::WeAccept
        && case.second_opinion.as_ref().is_some_and(|answer| answer.bytes() == case.ours.bytes())
}

/// LLVM 22 reports a bank conflict when both halves read the same register.
fn shared_vopd_source(case: &Disagreement) -> bool {
    let Some(reading) = case.ours.reading() else { return false };
    let Some((x, y)) = reading.text.split_once(" :: ") else { return false };
    let (x, y) = (Statement::parse(x), Statement::parse(y));
    // The third port may read an accumulator, which the text names as the result.
    let (is_third, port) =
        (case.llvm_message().starts_with("src2"), 1 + usize::from(case.llvm_message().starts_with("src1")));
    let is_shared = |source: &String| y.operands.contains(source);
    matches!(case.kind, Kind::WeAccept | Kind::LlvmRefusesOurText)
        && case.processor.name.starts_with("gfx120")
        && case.llvm_message().contains("must use different VGPR banks")
        && if is_third { x.operands.iter().any(is_shared) } else { x.operands.get(port) == y.operands.get(port) }
}

pub(super) fn broken_operand_rule(case: &Disagreement) -> Option<OperandRule> {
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
        }) => llvm_ignores_list(case, it) || it == OpSel && llvm_prints_op_sel_that_it_drops(case),
        Some(EncodeError::Modifier { modifier: OpSel, rule: ModifierRule::NotAllowed, .. }) => {
            llvm_prints_op_sel_that_it_drops(case)
        }
        _ => false,
    }
}

fn llvm_prints_op_sel_that_it_drops(case: &Disagreement) -> bool {
    let has_no_bit =
        |text: &str| ["v_cvt_f16_fp8", "v_cvt_f16_bf8", "v_pk_fmac_f16"].iter().any(|it| text.contains(it));
    case.llvm.accepted().is_some_and(|it| has_no_bit(&it.text)) && case.llvm_bytes_differ_from_its_text()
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
    let Some(theirs) = case.llvm.accepted().map(|it| &it.text) else { return false };
    let bars = |text: &str| text.matches('|').count() / 2 + text.matches("abs(").count();
    let extensions = |text: &str| text.matches("sext(").count();
    // Our error may come from a shorter form that fails for another reason, so compare the bytes without `sext`.
    let agrees_without_sext = || {
        let ours =
            case.processor.target().map(|target| Ours::assemble(target, &theirs.replace("sext(", "").replace(')', "")));
        ours.is_ok_and(|ours| ours.bytes() == case.llvm.bytes())
    };
    if case.kind == Kind::WeRefuse
        && theirs.starts_with("v_cvt_pk_f32_")
        && extensions(theirs) == 1
        && agrees_without_sext()
    {
        return true;
    }
    broken_operand_rule(case) == Some(OperandRule::SourceModifier)
        && (case.llvm_bytes_differ_from_its_text()
            || theirs.starts_with("v_div_scale") && bars(theirs) < bars(&case.text)
            || ["v_pk_fmac_f16", "v_cvt_pk_f32_"].iter().any(|it| theirs.starts_with(it))
                && extensions(theirs) < extensions(&case.text))
}

/// LLVM truncates a register's number, encodes a literal's selector without the literal, or itself prints that the
/// register is invalid.
fn mangled_operand(case: &Disagreement) -> bool {
    use OperandRule::*;
    let is_invalid = |theirs: &Accepted| theirs.text.starts_with("v_") && theirs.text.contains("/*Invalid register");
    matches!(broken_operand_rule(case), Some(Class { .. } | Width { .. } | LacksRegister { .. } | SecondLiteral))
        && case.llvm_bytes_differ_from_its_text()
        || case.kind == Kind::WeRefuse && case.llvm.accepted().is_some_and(is_invalid)
}

/// LLVM does not count a `src_*` accumulator on the constant bus, and disassembles only the instruction's first half.
fn hardware_value_as_accumulator(case: &Disagreement) -> bool {
    let text = if case.kind == Kind::WeRefuse { case.llvm.accepted().map_or("", |it| &it.text) } else { &case.text };
    text.starts_with("v_wmma_scale")
        && Statement::parse(text).operands.get(3).is_some_and(|it| it.starts_with("src_"))
        && (case.kind == Kind::OtherSize || matches!(broken_operand_rule(case), Some(OperandRule::ConstantBus { .. })))
}

/// As in LLVM, a pair prints the same in VOPD and VOPD3, and some 8-bit conversions print the same in VOP1 and VOP3.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_vgprs_that_we_read_as_halves_are_respelled() {
        let printed = "op v1.l, v1, v2.h, v3.l";
        assert_eq!(in_llvm_spelling("op v1, v1, v2.h, v[3]", printed, "").unwrap(), "op v1.l, v1, v2.h, v3.l");
        assert_eq!(in_llvm_spelling(printed, printed, ""), None);
    }
}
