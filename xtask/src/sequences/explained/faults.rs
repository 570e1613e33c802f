//! Excuses for what we find in code that LLVM has mended.

use super::{Excuse, first_fit, is_transcendental};

const FAULTS: &[Excuse<Fault>] = &[
    ("A path not followed", path_not_followed),
    ("A GDS access", gds_access),
    ("A flat load is overtaken", flat_load_overtaken),
    ("A transcendental beside a WMMA", transcendental_beside_wmma),
    ("Only the nearest matrix instruction", only_nearest_matrix_instruction),
    ("A pair overwrites a source", pair_overwrites_source),
    ("Translations where paths meet", translations_across_label),
];

#[derive(Default)]
pub struct Fault {
    pub rule: &'static str,
    pub earlier: String,
    pub later: String,
    /// The instructions that stand between the two.
    pub between: Vec<String>,
    /// Whether a label stands between the two instructions, or the later one comes first.
    pub crosses_label: bool,
    /// Whether LLVM's hazard pass parts the two when they stand together.
    pub is_known_to_llvm: bool,
}

pub fn fault(fault: &Fault) -> Option<&'static str> {
    first_fit(FAULTS, fault)
}

fn path_not_followed(it: &Fault) -> bool {
    it.crosses_label && it.is_known_to_llvm
}

fn gds_access(it: &Fault) -> bool {
    match it.rule {
        "accvgpr_read_memory" => it.later.ends_with(" gds"),
        "vmem_salu_overwrite" => it.earlier.ends_with(" gds") && it.later.contains(" m0,"),
        "before_wave_sync" | "end_after_wave_sync" => it.earlier.ends_with(" gds"),
        _ => false,
    }
}

fn flat_load_overtaken(it: &Fault) -> bool {
    it.rule == "plain_load_result" && it.earlier.starts_with("flat_") && it.later.starts_with("image_")
}

fn transcendental_beside_wmma(it: &Fault) -> bool {
    matches!(it.rule, "wmma_result" | "wmma_factor_overwrite") && is_transcendental(&it.later)
}

fn only_nearest_matrix_instruction(it: &Fault) -> bool {
    let is_matrix = |statement: &String| statement.contains("mma") || statement.contains("mfma");
    is_matrix(&it.earlier) && it.between.iter().any(is_matrix)
}

fn pair_overwrites_source(it: &Fault) -> bool {
    matches!(it.rule, "trans_source" | "wmma_factor_overwrite") && it.later.starts_with("v_dual_")
}

fn translations_across_label(it: &Fault) -> bool {
    it.rule == "replay_source" && it.crosses_label && it.earlier.starts_with("s_") != it.later.starts_with("s_")
}
