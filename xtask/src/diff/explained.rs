//! Where we differ from LLVM on purpose.
//!
//! Each predicate is as narrow as its reason: a wide one would hide bugs. `cargo xtask vectors`
//! leaves out the rows that these explain.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{
    disagreement::{Disagreement, Kind},
    statement::Statement,
};

type Predicate = fn(&Disagreement) -> bool;

const DIFFERENCES: &[(&str, Predicate)] = &[
    ("a 64-bit float that no literal holds is refused", inexact_f64_literal),
    ("GFX12 lets both halves of a VOPD pair read one register", shared_vopd_source),
    ("VOP3 never carries a 64-bit literal", vop3_with_64_bit_literal),
    ("a plain VGPR stands for its low half", plain_vgpr_for_low_half),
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
    matches!(case.kind, Kind::WeAccept | Kind::LlvmRefusesOurText)
        && case.processor.name.starts_with("gfx12")
        && case.llvm_message().contains("must use different VGPR banks")
        && x.operands[1..].iter().any(|source| source.starts_with('v') && y.operands[1..].contains(source))
}

/// LLVM emits the literal, although VOP3 has no room for it.
fn vop3_with_64_bit_literal(case: &Disagreement) -> bool {
    let is_vop3_and_8_more_bytes = |bytes: &[u8]| bytes.len() == 16 && bytes[3] >> 2 == 0b110101;
    matches!(case.kind, Kind::WeRefuse | Kind::OtherBytes | Kind::WeCannotDecode)
        && case.llvm.bytes().is_some_and(is_vop3_and_8_more_bytes)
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
