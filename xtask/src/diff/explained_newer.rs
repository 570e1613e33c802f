//! Recognizes the differences in which we follow AMD's manuals or LLVM 23 instead of LLVM 22.

use amdgpu_isa::{EncodeError, Feature, Modifier, ModifierRule, OperandRule};

use super::{
    disagreement::{Disagreement, Kind},
    explained::{Predicate, broken_operand_rule, explanation},
    ours::{Ours, Reading},
    statement::{Statement, mnemonic, split_suffix},
};

pub(super) const DIFFERENCES: &[(&str, Predicate)] = &[
    ("the old names of the signed dot products are signed", signed_dot_product),
    ("a mixed source is a float unless op_sel_hi makes it a half", mixed_constant),
    ("GFX12.5 lacks RDNA 4's matrix instructions and paired dot products", missing_instruction),
    ("a float WMMA of GFX12.5 negates only its accumulator", negated_matrix),
    ("a scale's format must suit its matrix", scale_format),
    ("GFX12.5 has LLVM 23's messages", message_number),
    ("a packed shift of GFX12.5 has a 16-bit result", packed_shift),
    ("DPP on a 64-bit result needs 64-bit DPP", wide_result_in_dpp),
    ("a conversion in several passes does not overwrite its sources", overlapping_conversion),
    ("a short image descriptor may be four SGPRs", short_descriptor),
    ("what only AMD's manuals or XML have is taken", manual_only),
    ("what LLVM 23 adds is taken", added_by_llvm_23),
    ("unused sources hold 0x80 only with FillsUnusedSources", filler),
];

fn is_gfx125(case: &Disagreement) -> bool {
    case.processor.name.starts_with("gfx125")
}

/// Returns LLVM's text, if LLVM accepts an input that we refuse to assemble, decode or encode.
fn only_theirs(case: &Disagreement) -> Option<&str> {
    let is_refused = matches!(case.kind, Kind::WeRefuse | Kind::WeCannotDecode | Kind::WeCannotEncode);
    Some(&case.llvm.accepted().filter(|_| is_refused)?.text)
}

/// Our text, if LLVM refuses it.
fn only_ours(case: &Disagreement) -> Option<&str> {
    let is_refused = matches!(case.kind, Kind::WeAccept | Kind::LlvmRefusesOurText);
    Some(&case.ours.reading().filter(|_| is_refused)?.text)
}

fn stem(text: &str) -> &str {
    split_suffix(mnemonic(text)).0
}

fn has_modifier(text: &str, name: &str) -> bool {
    Statement::parse(text).modifiers.iter().any(|it| it.split(':').next() == Some(name))
}

/// Our bytes differ from LLVM's only in the two bits that mark the sources as signed.
fn signed_dot_product(case: &Disagreement) -> bool {
    let is_alias = matches!(stem(&case.text.to_lowercase()), "v_dot4_i32_i8" | "v_dot8_i32_i4");
    let Some(theirs) = case.llvm.accepted().filter(|it| is_alias && it.text.contains("_iu")) else { return false };
    let mut signed = theirs.bytes.clone();
    signed[7] |= 0b0110_0000;
    case.ours.bytes() == Some(&signed) || case.kind == Kind::WeRefuse && case.ours.message().contains("no neg_lo")
}

/// LLVM always reads a constant in a mixed-precision instruction as an f16. If both sides encode the instruction, at
/// least one must use a literal, and the first words must be equal.
fn mixed_constant(case: &Disagreement) -> bool {
    let is_mixed = |text: &str| text.starts_with("v_fma_mix") || text.starts_with("v_mad_mix");
    let has_literal = |bytes: &[u8]| bytes.len() == 12;
    let is_of_constant =
        |message: &str| ["literal", "cannot hold the value", "scalar source"].iter().any(|it| message.contains(it));
    match (case.llvm.accepted(), case.ours.reading(), case.ours.bytes()) {
        (Some(theirs), Some(ours), Some(bytes)) => {
            is_mixed(&ours.text)
                && bytes[..4] == theirs.bytes[..4]
                && (has_literal(bytes) || has_literal(&theirs.bytes))
        }
        (Some(theirs), ..) => {
            is_mixed(&theirs.text)
                && case.kind == Kind::WeRefuse
                && has_written_constant(&case.text)
                && (is_of_constant(case.ours.message())
                    // On chips with no VOP3 literal, the bit pattern of an inline f16 cannot be encoded.
                    || case.ours.message().ends_with("an inline constant") && case.we_agree_on_llvm_text())
        }
        (None, Some(ours), _) => {
            is_mixed(&ours.text) && has_written_constant(&case.text) && case.llvm_message().contains("operand")
        }
        _ => false,
    }
}

/// Whether a source is a number other than a small integer.
fn has_written_constant(text: &str) -> bool {
    let is_other_number = |operand: &String| {
        let bare = operand.replace("neg", "").replace("abs", "").replace("lit", "");
        let bare = bare.trim_start_matches(['-', '+', '~', '|', '(', ' ']);
        bare.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            && !matches!(operand.parse(), Ok(-16..=64))
    };
    Statement::parse(text.trim()).operands.iter().any(is_other_number)
}

fn missing_instruction(case: &Disagreement) -> bool {
    let is_of_rdna_4 = |text: &str| {
        let name = stem(text);
        name.starts_with("v_wmma") && name.contains("_16x16x16_")
            || name.starts_with("v_swmmac") && name.contains("_16x16x32_")
            || name.contains("mma") && name.ends_with("_iu4")
            || text.contains("v_dual_dot2acc_")
    };
    is_gfx125(case) && only_theirs(case).is_some_and(is_of_rdna_4)
}

fn negated_matrix(case: &Disagreement) -> bool {
    let negates_a_or_b = |text: &str| {
        let lists = Statement::parse(text).modifiers.into_iter().filter(|it| it.starts_with("neg_"));
        lists.into_iter().any(|list| !list.contains("[0,0"))
    };
    let is_float = |text: &str| stem(text).contains("mma") && !stem(text).contains("_iu");
    is_gfx125(case) && only_theirs(case).is_some_and(|text| is_float(text) && negates_a_or_b(text))
}

fn scale_format(case: &Disagreement) -> bool {
    let is_scaled = |text: &str| text.starts_with("v_wmma_scale") && text.contains("_scale_fmt:");
    let refusal = |text| case.processor.target().ok()?.parse(text).err();
    only_theirs(case).filter(|text| is_scaled(text)).and_then(refusal).is_some_and(|error| {
        matches!(
            error.kind(),
            amdgpu_isa::text::ParseErrorKind::Illegal(EncodeError::Modifier { rule: ModifierRule::ScaleFormat, .. })
        )
    })
}

fn message_number(case: &Disagreement) -> bool {
    let texts = [case.llvm.accepted().map(|it| &it.text), case.ours.reading().map(|it| &it.text)];
    is_gfx125(case) && texts.into_iter().flatten().any(|text| text.contains("WAVE_HAS_TDM"))
}

/// We name the half of the VGPR that is written, and LLVM 22 names the whole register.
fn packed_shift(case: &Disagreement) -> bool {
    let Some(ours) = case.ours.reading().filter(|it| is_gfx125(case) && it.text.starts_with("v_ashr_pk_")) else {
        return false;
    };
    let (before, after) = ours.text.split_once(',').unwrap_or_default();
    let whole = format!("{},{after}", before.trim_end_matches(".l").trim_end_matches(".h"));
    match case.kind {
        Kind::OtherText => case.llvm.accepted().is_some_and(|theirs| theirs.text == whole),
        _ => only_ours(case).is_some() && whole != ours.text,
    }
}

fn wide_result_in_dpp(case: &Disagreement) -> bool {
    let has_wide_result = |text: &str| {
        let is_wide = Statement::parse(text).operands.first().is_some_and(|result| result.starts_with("v["));
        mnemonic(text).ends_with("_dpp") && stem(text).starts_with("v_cvt_f64_") && is_wide
    };
    only_theirs(case).is_some_and(has_wide_result)
}

fn overlapping_conversion(case: &Disagreement) -> bool {
    only_theirs(case).is_some_and(|text| text.starts_with("v_cvt_scale"))
        && (broken_operand_rule(case) == Some(OperandRule::Overlap)
            || case.ours.message().contains("overlaps the result"))
}

/// With `r128` we accept a descriptor of four SGPRs. LLVM requires eight for the same bytes.
fn short_descriptor(case: &Disagreement) -> bool {
    let is_short = |text: &str| text.starts_with("image_") && has_modifier(text, "r128");
    let (Some(ours), Ok(target)) = (only_ours(case).filter(|text| is_short(text)), case.processor.target()) else {
        return false;
    };
    let descriptor = target
        .parse(ours)
        .ok()
        .and_then(|it| it.operand(it.operand_index(amdgpu_isa::OperandName::Srsrc)?)?.register());
    descriptor.is_some_and(|register| register.count() == 4)
}

fn manual_only(case: &Disagreement) -> bool {
    only_ours(case).is_some_and(|text| is_only_in_manuals(&case.processor.name, text))
}

/// Whether the text uses an opcode, form or modifier that the spec marks as `manual_only`.
pub(super) fn is_only_in_manuals(processor: &str, text: &str) -> bool {
    let (name, suffix) = split_suffix(mnemonic(text));
    match name {
        "v_readfirstlane_b32" | "v_readlane_b32" | "v_writelane_b32" | "v_swap_b32" | "v_accvgpr_mov_b32" => {
            suffix == "_e64"
        }
        "v_add3_u32" => has_modifier(text, "clamp"),
        "image_gather4h_pck" | "image_gather8h_pck" | "buffer_atomic_rsub" | "buffer_atomic_rsub_x2" => true,
        "s_set_valu_coexec_mode" => true,
        _ if name.starts_with("tbuffer_load_") => has_modifier(text, Modifier::Tfe.name()),
        _ => processor.starts_with("gfx11") && name.contains("_load_lds_"),
    }
}

fn added_by_llvm_23(case: &Disagreement) -> bool {
    only_ours(case).is_some_and(|text| {
        let has_any = |names: &[&str]| names.iter().any(|name| has_modifier(text, name));
        let is_transcendental = ["tanh", "rcp", "sqrt", "rsq", "log", "exp", "sin", "cos"]
            .iter()
            .any(|it| stem(text) == format!("v_{it}_bf16"));
        let is_hint = text.starts_with("s_") && (stem(text).contains("prefetch") || stem(text).contains("atc_probe"));
        is_transcendental && has_any(&["clamp", "mul", "div"])
            || is_hint && has_any(&["th", "scope", "nv"])
            || text.starts_with("exp") && (case.text.contains("nodone") || case.text.contains("norow_en"))
            || text.starts_with("s_wait_event") && case.text.contains('{')
            || is_new_in_gfx1251(&case.processor.name, text)
    })
}

pub(super) fn is_new_in_gfx1251(processor: &str, text: &str) -> bool {
    let name = stem(text);
    processor == "gfx1251" && (name.starts_with("v_pk_") && name.ends_with("64") || name.starts_with("v_wmma_f64"))
}

/// Decoding and re-encoding preserves 0x80 in unused source fields, but text does not. With those bits cleared, the
/// bytes must agree or differ in another listed way.
fn filler(case: &Disagreement) -> bool {
    let (Ok(target), Ours::Read(reading)) = (case.processor.target(), &case.ours) else { return false };
    let [plain, filled] =
        [target, target.with_feature(Feature::FillsUnusedSources)].map(|it| Ours::assemble(it, &case.text));
    let (Some(plain), Some(filled), Ok(ours)) = (plain.bytes(), filled.bytes(), &reading.bytes) else { return false };
    let mut unfilled = ours.clone();
    unfilled.iter_mut().zip(plain.iter().zip(filled)).for_each(|(byte, (plain, filled))| *byte &= !(plain ^ filled));
    if case.kind != Kind::OurTextLosesBits || unfilled == *ours {
        return false;
    }
    let is_all = unfilled == plain;
    let ours = Ours::Read(Reading { bytes: Ok(unfilled), ..reading.clone() });
    is_all || explanation(&Disagreement { ours, ..case.clone() }).is_some()
}
