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
];

/// What we find in code that LLVM has mended.
const FAULTS: &[Test<Fault>] = &[("A path not followed", path_not_followed)];

pub struct Fault {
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

impl Addition {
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
    let mnemonics = it.ours.iter().filter_map(|gap| gap.next.split(' ').next());
    let products: BTreeSet<_> = mnemonics.filter(|name| name.contains("mfma")).collect();
    let block_start = it.position - it.earlier_in_block().count();
    let follows_branching = it.ours[..block_start].iter().any(|gap| gap.next.ends_with(':'));
    products.len() > 1 && follows_branching && it.added().iter().all(|remedy| remedy.starts_with("s_nop"))
}

fn own_wait(it: &Addition) -> bool {
    matches!(it.counters()[..], ["va_vdst" | "vdst"]) && it.ours.iter().any(|gap| gap.next.contains(" wait_vdst:0"))
}
