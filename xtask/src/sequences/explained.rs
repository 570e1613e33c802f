//! The differences from LLVM that `docs/hazards.md` lists. Each must show that a case is of its kind.

use std::collections::BTreeSet;

use amdgpu_isa::{Generation, WaveSize};

use super::additions::{Addition, Gap};

type Test<T> = (&'static str, fn(&T) -> bool);

/// What LLVM adds to code that we have mended.
const ADDITIONS: &[Test<Addition>] = &[
    ("vccz after any label", vccz_after_label),
    ("Drained before a loop", drained_before_loop),
    ("Added again", added_again),
    ("Before the label", before_the_label),
    ("Write-back at every end", write_back_at_every_end),
    ("Passes of another path", passes_of_another_path),
    ("A parameter load's own wait", own_wait),
    ("After any transcendental", after_any_transcendental),
    ("Waits merged", waits_merged),
    ("All of a tuple", whole_tuple),
    ("Another counter's register", register_of_another_counter),
];

/// What we find in code that LLVM has mended.
const FAULTS: &[Test<Fault>] = &[
    ("A path not followed", path_not_followed),
    ("A GDS access", gds_access),
    ("A flat load is overtaken", flat_load_overtaken),
    ("A transcendental beside a WMMA", transcendental_beside_wmma),
    ("Translations where paths meet", translations_across_label),
];

#[derive(Default)]
pub struct Fault {
    pub rule: &'static str,
    pub earlier: String,
    pub later: String,
    /// Whether a label stands between the two instructions, or the later one comes first.
    pub crosses_label: bool,
    /// Whether LLVM's hazard pass parts the two when they stand together.
    pub is_known_to_llvm: bool,
}

pub fn addition(addition: &Addition) -> Option<&'static str> {
    ADDITIONS.iter().find(|(_, fits)| fits(addition)).map(|(name, _)| *name)
}

pub fn fault(fault: &Fault) -> Option<&'static str> {
    FAULTS.iter().find(|(_, fits)| fits(fault)).map(|(name, _)| *name)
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

fn translations_across_label(it: &Fault) -> bool {
    it.rule == "replay_source" && it.crosses_label && it.earlier.starts_with("s_") != it.later.starts_with("s_")
}

fn is_transcendental(statement: &str) -> bool {
    ["v_s_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_", "v_sin_", "v_cos_"]
        .iter()
        .any(|it| statement.starts_with(it))
}

impl Addition {
    fn has_any(&self, is_it: impl Fn(&str) -> bool) -> bool {
        self.ours.iter().any(|gap| is_it(&gap.next))
    }

    fn our_gap(&self) -> &Gap {
        &self.ours[self.position]
    }

    fn counters(&self) -> Vec<&str> {
        self.theirs.stricter_counters(self.our_gap())
    }

    fn added(&self) -> Vec<&String> {
        self.theirs.remedies.iter().filter(|remedy| !self.our_gap().remedies.contains(remedy)).collect()
    }

    fn follows(&self, mnemonic: &str) -> bool {
        self.earlier_in_block().next().is_some_and(|gap| gap.next.starts_with(mnemonic))
    }

    /// The gaps of its block that come before it, from the nearest.
    fn earlier_in_block(&self) -> impl Iterator<Item = &Gap> {
        self.ours[..self.position].iter().rev().take_while(|gap| !ends_block(gap))
    }
}

fn ends_block(gap: &Gap) -> bool {
    gap.next.ends_with(':') || gap.next.contains("branch")
}

fn vccz_after_label(it: &Addition) -> bool {
    let writes_vcc = |gap: &Gap| gap.next.split_once(' ').is_some_and(|(_, operands)| operands.starts_with("vcc,"));
    it.target.generation() < Generation::Gfx10
        && it.counters().is_empty()
        && it.theirs.remedies.last().is_some_and(|last| last == "s_mov_b64 vcc, vcc")
        && !it.earlier_in_block().any(writes_vcc)
}

fn drained_before_loop(it: &Addition) -> bool {
    let next = &it.our_gap().next;
    let is_flushed = |name: &&str| it.theirs.counts()[name] == 0 && name.ends_with("cnt");
    let is_backward = |(position, gap): (usize, &Gap)| {
        let label = gap.next.rsplit_once(" L").map(|(_, number)| format!("L{number}:"));
        it.ours[..position].iter().any(|earlier| Some(&earlier.next) == label.as_ref())
    };
    (next.ends_with(':') || next.contains("branch"))
        && !it.counters().is_empty()
        && it.counters().iter().all(is_flushed)
        && it.ours.iter().enumerate().any(is_backward)
}

/// LLVM adds these remedies without looking whether they are there.
fn added_again(it: &Addition) -> bool {
    let is_mask_write = it.target.generation() == Generation::Gfx11 && it.target.wave_size() == WaveSize::Wave64;
    let next = &it.our_gap().next;
    let is_beside = |mnemonic: &str| next.starts_with(mnemonic) || it.follows(mnemonic);
    let is_unconditional = it.target.generation() == Generation::Gfx1250
        && (next.starts_with("s_getreg") || next.starts_with("s_setreg") || is_beside("ds_atomic_async_barrier"));
    it.counters().is_empty()
        && (is_mask_write || is_unconditional)
        && it.added().iter().all(|remedy| remedy.contains("depctr_"))
}

fn before_the_label(it: &Addition) -> bool {
    let later = &it.ours[it.position..];
    let labels = later.iter().take_while(|gap| gap.next.ends_with(':')).count();
    it.follows("ds_gws")
        && labels != 0
        && it.counters() == ["lgkmcnt"]
        && later[labels].counts().get("lgkmcnt") == Some(&0)
}

fn write_back_at_every_end(it: &Addition) -> bool {
    let is_store = |gap: &Gap| gap.next.starts_with("s_store");
    it.our_gap().next == "s_endpgm"
        && it.added() == ["s_dcache_wb"]
        && it.ours.iter().any(|gap| gap.next.starts_with("s_branch"))
        && !it.earlier_in_block().any(is_store)
}

fn passes_of_another_path(it: &Addition) -> bool {
    let with_results = it.ours.iter().filter_map(|gap| gap.next.split(',').next());
    let products: BTreeSet<_> = with_results.filter(|name| name.contains("mfma")).collect();
    let block_start = it.position - it.earlier_in_block().count();
    let follows_branching = it.ours[..block_start].iter().any(|gap| gap.next.ends_with(':'));
    products.len() > 1 && follows_branching && it.added().iter().all(|remedy| remedy.starts_with("s_nop"))
}

fn own_wait(it: &Addition) -> bool {
    let drains = |gap: &Gap| gap.counts().iter().any(|(name, &count)| name.ends_with("vdst") && count == 0);
    let is_load_after_drain = it.our_gap().next.contains("_load ") && it.ours.iter().any(drains);
    matches!(it.counters()[..], ["va_vdst" | "vdst"])
        && (is_load_after_drain || it.has_any(|it| it.contains("_vdst:0")))
}

fn after_any_transcendental(it: &Addition) -> bool {
    let load = &it.our_gap().next;
    matches!(it.counters()[..], ["va_vdst" | "vdst"])
        && (load.contains("_param_load ") || load.contains("_direct_load "))
        && it.theirs.counts().values().any(|&count| count == 0)
        && it.has_any(is_transcendental)
}

/// LLVM's wait pass runs first, and takes out no more wait states than its hazard pass then adds.
fn waits_merged(it: &Addition) -> bool {
    let waits = |gap: &Gap| gap.remedies.iter().filter(|remedy| remedy.starts_with("s_waitcnt ")).count() as u32;
    let merged: u32 = it.ours.iter().map(|gap| waits(gap).saturating_sub(1)).sum();
    let adds_nops = it.counters().is_empty()
        && it.added().iter().all(|remedy| remedy.starts_with("s_nop"))
        && it.theirs.wait_states() <= it.our_gap().wait_states() + merged;
    let was_earlier = |name: &&str| it.earlier_in_block().any(|gap| gap.counts().contains_key(name));
    let repeats_earlier_wait = it.target.generation() == Generation::Gfx11
        && it.target.wave_size() == WaveSize::Wave64
        && !it.counters().is_empty()
        && it.counters().iter().all(|name| name.starts_with("va_") && was_earlier(name));
    adds_nops && merged != 0 || repeats_earlier_wait
}

fn whole_tuple(it: &Addition) -> bool {
    let (mnemonic, operands) = it.our_gap().next.split_once(' ').unwrap_or_default();
    it.counters() == ["vmcnt"]
        && it.our_gap().counts().contains_key("vmcnt")
        && (mnemonic.contains("_load_") || mnemonic.starts_with("image_"))
        && operands.starts_with("v[")
        && it.has_any(|it| it.starts_with("image_"))
}

fn register_of_another_counter(it: &Addition) -> bool {
    let next = &it.our_gap().next;
    match it.counters()[..] {
        ["expcnt"] => {
            it.has_any(|it| it.starts_with("exp") || it.ends_with(" gds"))
                && it.has_any(|it| it.contains("_param_load "))
        }
        ["xcnt"] => next.starts_with("s_") && it.has_any(|it| it.starts_with("s_barrier_signal_isfirst")),
        _ => false,
    }
}
