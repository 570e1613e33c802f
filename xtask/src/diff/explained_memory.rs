//! Recognizes our deliberate differences from LLVM in scalar, memory and export instructions.
//!
//! In most of them, LLVM accepts a text but emits bytes that mean something else. Those predicates require evidence of
//! that, so that a range or operand class that is too narrow in our library is still reported.

use std::sync::LazyLock;

use amdgpu_isa::{EncodeError, ModifierRule, OperandName, OperandRule};
use regex_lite::Regex;

use super::{
    disagreement::{Disagreement, Kind},
    explained::Predicate,
    ours::Ours,
    statement::Statement,
};

pub(super) const DIFFERENCES: &[(&str, Predicate)] = &[
    ("a number that does not fit its field is refused", truncated_number),
    ("a register that its field cannot name is refused", truncated_register),
    ("a scalar instruction has one literal, forced or not", second_literal),
    ("an operation's name must go with its message", foreign_operation),
    ("a float is no integer immediate", float_for_integer),
    ("a float for a hardware register has 32 bits", float_for_hardware_register),
    ("a modifier that would not be encoded is refused", dropped_modifier),
    ("an atomic that returns needs a destination", returning_atomic_without_result),
    ("a sample with no result takes any dmask", dmask_without_result),
    ("a compressed export names each register twice", unpaired_export),
    ("an address list holds no more than the address", oversized_address_list),
    ("sc1 is encoded on a 64-bit float atomic with AGPRs", dropped_sc1),
    ("LLVM's text leaves out bits that change nothing", lossy_text),
    ("LLVM's placeholders are no processors", placeholder_processor),
];

macro_rules! matches_regex {
    ($pattern:literal, $text:expr) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).unwrap());
        REGEX.is_match($text)
    }};
}

/// Returns the operand and the rule that make us refuse an instruction, unless it is a VALU instruction.
fn broken_rule(case: &Disagreement) -> Option<(OperandName, OperandRule)> {
    match refusal(case)? {
        EncodeError::Operand { name, rule, .. } => Some((name, rule)),
        _ => None,
    }
}

fn refusal(case: &Disagreement) -> Option<EncodeError> {
    case.refusal().filter(|_| !llvm_text(case).starts_with("v_"))
}

fn llvm_text(case: &Disagreement) -> &str {
    case.llvm.accepted().map_or("", |llvm| &llvm.text)
}

fn has_float(text: &str) -> bool {
    matches_regex!(r"(?i)[^\w.](\d+\.\d*|\.\d+|\d+e[-+]?\d+|0x[0-9a-f.]+p[-+]?\d+)", text)
}

fn truncated_number(case: &Disagreement) -> bool {
    match refusal(case) {
        // LLVM truncates this operand before printing it, so its text and its bytes agree.
        Some(EncodeError::Operand { name: OperandName::K, rule: OperandRule::Unrepresentable, .. }) => {
            llvm_text(case).starts_with("s_setreg_imm32")
        }
        // LLVM also prints this operand truncated, if its low word is small.
        Some(EncodeError::Operand { name: OperandName::Simm16, rule: OperandRule::Range { .. }, .. })
            if first_operand(&case.input).is_some_and(|value| !(-0x8000..=0xffff).contains(&value)) =>
        {
            true
        }
        // LLVM's text shows a different number from the input.
        Some(EncodeError::Operand { name: OperandName::Imm, rule: OperandRule::Range { .. }, .. })
            if first_operand(&case.input).zip(first_operand(llvm_text(case))).is_some_and(|(was, is)| was != is) =>
        {
            true
        }
        Some(EncodeError::Operand { rule: OperandRule::Range { .. } | OperandRule::Unrepresentable, .. })
            if lost_long_number(case) =>
        {
            true
        }
        Some(
            EncodeError::Operand { rule: OperandRule::Range { .. }, .. }
            | EncodeError::Modifier { rule: ModifierRule::Range { .. }, .. },
        ) => case.llvm_bytes_differ_from_its_text(),
        _ => false,
    }
}

/// Whether the input has a hexadecimal number of more than 32 bits, and LLVM's text has none.
fn lost_long_number(case: &Disagreement) -> bool {
    let has_one = |text| matches_regex!(r"(?i)[\s,(]-?0x[1-7][0-9a-f]{8,15}\b", text);
    has_one(&case.input) && !has_one(llvm_text(case))
}

fn first_operand(text: &str) -> Option<i64> {
    let operand = text.trim().split_once(char::is_whitespace)?.1.split(',').next()?;
    amdgpu_isa::text::evaluate(&operand.replace("lit64(", "(").replace("lit(", "("), &mut |_: &str| None).ok()
}

/// LLVM accepts a register that the field cannot hold: the field has only seven bits, or omits the lowest bit, or uses
/// the selector of `null` to mean that there is a vector address.
fn truncated_register(case: &Disagreement) -> bool {
    matches!(broken_rule(case), Some((_, OperandRule::Class { .. } | OperandRule::Width { .. })))
        && matches_regex!(r"\bsrc_|\bnull\b|^s_(get_|wakeup_)?barrier", llvm_text(case))
        && (case.llvm_bytes_differ_from_its_text() || barrier_from_register(case))
}

/// LLVM encodes its internal number for the register as if it were a constant.
fn barrier_from_register(case: &Disagreement) -> bool {
    matches_regex!(r"^s_\w*barrier.* -?\d+$", llvm_text(case))
        && matches_regex!(
            r"[\s,\[](src_)?(null|scc|shared_\w+|private_\w+|flat_scratch_base_\w+)[\s,\]]*$",
            &case.input
        )
}

/// LLVM does not count a literal inside `lit()`, and emits only the first literal.
fn second_literal(case: &Disagreement) -> bool {
    matches!(broken_rule(case), Some((_, OperandRule::SecondLiteral))) && case.llvm_bytes_differ_from_its_text()
}

/// LLVM uses the number of another message's operation, and then prints the result without that operation's name.
fn foreign_operation(case: &Disagreement) -> bool {
    case.kind == Kind::WeRefuse
        && llvm_text(case).starts_with("s_sendmsg")
        && matches_regex!(r"\b(GS|SYSMSG)_OP_", &case.input)
        && !llvm_text(case).contains("_OP_")
}

/// LLVM encodes the low bits of the float's 64-bit pattern.
fn float_for_integer(case: &Disagreement) -> bool {
    use OperandName::*;
    let is_expression = case.kind == Kind::WeRefuse && case.ours.message().starts_with("expected an integer");
    (matches!(broken_rule(case), Some((Simm16 | Imm | Offset | Ioffset | K, _)))
        || is_expression && !llvm_text(case).starts_with("v_"))
        && has_float(&case.input)
        && !has_float(llvm_text(case))
}

fn float_for_hardware_register(case: &Disagreement) -> bool {
    let (llvm, ours) = (case.second_opinion.as_ref().unwrap_or(&case.llvm).accepted(), case.ours.bytes());
    let (Some(llvm), Some(ours)) = (llvm, ours) else { return false };
    matches!(case.kind, Kind::OtherBytes | Kind::LlvmAssemblesOurTextOtherwise)
        && llvm.text.starts_with("s_setreg_imm32")
        && has_float(&case.text)
        && llvm.bytes[..4] == ours[..4]
}

/// LLVM ignores some modifiers, or reads `noX` as `X`. We produce its bytes once the text is changed in the same way.
fn dropped_modifier(case: &Disagreement) -> bool {
    static SUSPECT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\s(no[a-z0-9_]+|dlc|scc|nt)\b").unwrap());
    let (Kind::WeRefuse, Some(bytes), Ok(target)) = (case.kind, case.llvm.bytes(), case.processor.target()) else {
        return false;
    };
    SUSPECT.captures_iter(&case.input).any(|found| {
        let (span, positive) = (found.get(1).unwrap().range(), found[1].strip_prefix("no"));
        let replaced = |word: &str| [&case.input[..span.start], word, &case.input[span.end..]].concat();
        let with = |word: &str| Ours::assemble(target, &replaced(word));
        match positive.map(with).as_ref().and_then(Ours::bytes) {
            Some(when_set) => when_set == bytes,
            None => {
                with("").bytes() == Some(bytes)
                    || truncated_number(&Disagreement { text: replaced(""), ..case.clone() })
            }
        }
    })
}

/// LLVM encodes `v0` as the missing destination.
fn returning_atomic_without_result(case: &Disagreement) -> bool {
    let Some(llvm) = case.llvm.accepted() else { return false };
    case.kind == Kind::WeRefuse
        && matches_regex!(r"^(flat|global)_atomic.*_RETURN", &llvm.text)
        && !llvm.form.contains("_RTN")
}

/// LLVM checks the `dmask` of a sample with no result as if the instruction were an atomic.
fn dmask_without_result(case: &Disagreement) -> bool {
    case.kind == Kind::WeAccept
        && case.llvm_message() == "invalid atomic image dmask"
        && case.ours.reading().is_some_and(|it| matches_regex!(r"^image_sample\w* off,", &it.text))
}

/// LLVM's own text shows that it exports other registers than the input names.
fn unpaired_export(case: &Disagreement) -> bool {
    let Ok(target) = case.processor.target() else { return false };
    // Without `compr` the input has the same four sources, which we print as LLVM would.
    let uncompressed = Ours::assemble(target, &case.input.replace("compr", ""));
    let sources = |text: &str| Statement::parse(&text.replacen(' ', "_", 1)).operands;
    matches!(broken_rule(case), Some((_, OperandRule::Unpaired)))
        && llvm_text(case).contains(" compr")
        && uncompressed.reading().is_some_and(|named| sources(&named.text) != sources(llvm_text(case)))
}

/// LLVM ignores the width of an address list's last entry if one register is enough.
fn oversized_address_list(case: &Disagreement) -> bool {
    matches!(broken_rule(case), Some((_, OperandRule::AddressList { .. })))
        && llvm_text(case).contains("]],")
        && case.llvm_bytes_differ_from_its_text()
}

fn dropped_sc1(case: &Disagreement) -> bool {
    let (llvm, ours) = (case.second_opinion.as_ref().unwrap_or(&case.llvm).accepted(), case.ours.bytes());
    let (Some(llvm), Some(ours)) = (llvm, ours) else { return false };
    let mut with_sc1 = llvm.bytes.clone();
    with_sc1[3] |= 2;
    matches_regex!(r"^(flat|global)_atomic_\w+_f64 .*\ba\[.* sc1$", &llvm.text) && with_sc1 == ours
}

/// Text omits a wait's unused bits, which of two encodings a swizzle has, and the scope of CDNA 2's `buffer_wbl2`.
fn lossy_text(case: &Disagreement) -> bool {
    let (Some(llvm), Some(ours)) = (case.second_opinion.as_ref().and_then(|it| it.bytes()), case.ours.bytes()) else {
        return false;
    };
    // On GFX7 a small offset can be encoded either in the instruction word or as a literal.
    let is_short_offset = matches_regex!(r"^s_(buffer_)?load_dword.*, 0x[0-9a-f]{1,2}( glc)?$", &case.text)
        && case.processor.name.starts_with("gfx7")
        && (llvm.len(), ours.len()) == (4, 8);
    case.kind == Kind::OurTextLosesBits
        && (is_short_offset
            || llvm[2..] == ours[2..] && matches_regex!(r"^s_waitcnt |offset:swizzle\(|^buffer_wbl2$", &case.text))
        && case.llvm.accepted().is_none_or(|decoded| decoded.text == case.text)
}

fn placeholder_processor(case: &Disagreement) -> bool {
    case.kind == Kind::UnknownProcessor && ["generic", "generic-hsa"].contains(&case.processor.name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused(text: &str, llvm_text: &str, llvm_bytes: &str) -> Disagreement {
        Disagreement {
            processor: "gfx900".into(),
            kind: Kind::WeRefuse,
            input: text.into(),
            text: text.into(),
            llvm: format!("ok\t{llvm_bytes}\t{llvm_text}\tFORM\t").parse().unwrap(),
            ours: Ours::Refused(String::new()),
            second_opinion: None,
        }
    }

    #[test]
    fn a_range_is_excused_only_if_llvm_lost_bits() {
        let text = "buffer_load_dword v0, off, s[0:3], 0 offset:8191";
        assert!(truncated_number(&refused(text, text, "ff0f50e000000080")));
        assert!(!truncated_number(&refused(text, &text.replace("8191", "4095"), "ff0f50e000000080")));
    }

    #[test]
    fn an_export_is_excused_only_if_llvm_dropped_a_register() {
        let text = "exp mrt0 v0, v1, v2, v3 compr";
        assert!(unpaired_export(&refused(text, "exp mrt0 v0, v0, v2, v2 compr", "0f0400c400020000")));
        assert!(!unpaired_export(&refused(text, text, "0f0400c400010203")));
    }

    #[test]
    fn a_modifier_is_excused_only_if_it_changed_nothing() {
        let text = "buffer_load_dword v0, off, s[0:3], 0 dlc";
        assert!(dropped_modifier(&refused(text, text, "000050e000000080")));
        assert!(!dropped_modifier(&refused(text, text, "008050e000000080")));
    }
}
