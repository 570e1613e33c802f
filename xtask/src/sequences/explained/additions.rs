//! Excuses for what LLVM adds to code that we have mended.

use amdgpu_isa::{Generation, WaveSize};

use super::{Excuse, first_fit, is_transcendental};
use crate::sequences::{
    additions::{Addition, Gap},
    paths::paths,
};

/// These look only at the place of the addition.
const LOCAL: &[Excuse<Addition>] = &[
    ("vccz after any label", vccz_after_label),
    ("Added again", added_again),
    ("Before the label", before_the_label),
    ("An interpolation's own wait", interpolation_waits_itself),
];

/// These look at the whole sequence, so they get one in which every instruction matters.
const REDUCED: &[Excuse<Reduced>] = &[
    ("Drained before a loop", drained_before_loop),
    ("Write-back at every end", write_back_at_every_end),
    ("Passes of another path", passes_of_another_path),
    ("Translations of another path", translations_of_another_path),
    ("A parameter load's own wait", own_wait),
    ("After any transcendental", after_any_transcendental),
    ("Waits merged", waits_merged),
    ("All of a tuple", whole_tuple),
    ("Another counter's register", register_of_another_counter),
];

/// An addition that goes away if any one instruction is removed from the sequence.
pub struct Reduced {
    pub addition: Addition,
    /// Whether LLVM still makes such an addition to some path, when that is written as straight-line code.
    pub is_on_a_path: bool,
}

pub fn local_addition(addition: &Addition) -> Option<&'static str> {
    first_fit(LOCAL, addition)
}

pub fn reduced_addition(reduced: &Reduced) -> Option<&'static str> {
    local_addition(&reduced.addition).or_else(|| first_fit(REDUCED, reduced))
}

impl Addition {
    fn next(&self) -> &str {
        &self.our_gap().next
    }

    fn has_any(&self, is_it: impl Fn(&str) -> bool) -> bool {
        self.ours.iter().any(|gap| is_it(&gap.next))
    }

    fn follows(&self, mnemonic: &str) -> bool {
        self.earlier_in_block().next().is_some_and(|gap| gap.next.starts_with(mnemonic))
    }

    /// The gaps of its block that come before it, from the nearest.
    fn earlier_in_block(&self) -> impl Iterator<Item = &Gap> {
        self.ours[..self.position].iter().rev().take_while(|gap| !ends_block(gap))
    }

    /// For each way to arrive at it, the statements that have run, from the latest.
    fn histories(&self) -> Vec<Vec<String>> {
        const MARK: &str = "here";
        let mut statements = self.statements();
        let earlier: usize = self.ours[..self.position].iter().map(|gap| gap.remedies.len() + 1).sum();
        statements.insert(earlier + self.our_gap().remedies.len(), MARK);
        let mut histories = Vec::new();
        for path in paths(&statements) {
            let arrivals = (0..path.len()).filter(|&position| path[position] == MARK);
            histories.extend(arrivals.map(|end| path[..end].iter().rev().filter(|it| *it != MARK).cloned().collect()));
        }
        histories
    }

    fn adds_only_nops(&self) -> bool {
        self.counters().is_empty() && self.added().iter().all(|remedy| remedy.starts_with("s_nop"))
    }

    fn is_gfx11_wave64(&self) -> bool {
        self.target.generation() == Generation::Gfx11 && self.target.wave_size() == WaveSize::Wave64
    }
}

fn ends_block(gap: &Gap) -> bool {
    gap.next.ends_with(':') || gap.next.contains("branch")
}

/// A bit for each VGPR that the text names.
fn vgprs(text: &str) -> u64 {
    let range = |word: &str| {
        let numbers = word.strip_prefix('v')?.trim_matches(['[', ']']).split('.').next()?;
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
    };
    let words = text.split([' ', ',', '|', '-', '(', ')']).map(|word| word.trim_start_matches('['));
    words.filter_map(range).flatten().fold(0, |bits, number| bits | 1 << (number % u64::BITS))
}

/// The VGPRs of the first operand, unless that is an export's source.
fn result(statement: &str) -> u64 {
    if statement.starts_with("exp") { 0 } else { vgprs(statement.split(',').next().unwrap_or_default()) }
}

fn is_parameter_load(statement: &str) -> bool {
    statement.contains("_param_load ") || statement.contains("_direct_load ")
}

fn vccz_after_label(it: &Addition) -> bool {
    let writes_vcc = |gap: &Gap| gap.next.split_once(' ').is_some_and(|(_, operands)| operands.starts_with("vcc,"));
    it.target.generation() < Generation::Gfx10
        && it.counters().is_empty()
        && it.added() == ["s_mov_b64 vcc, vcc"]
        && !it.earlier_in_block().any(writes_vcc)
}

/// LLVM adds these remedies without looking whether they are there.
fn added_again(it: &Addition) -> bool {
    let is_gfx1250 = it.target.generation() == Generation::Gfx1250;
    let is_arrival = it.next().starts_with("ds_atomic_async_barrier") || it.follows("ds_atomic_async_barrier");
    let repeats_wait = it.is_gfx11_wave64() || is_gfx1250 && (it.next().starts_with("s_getreg") || is_arrival);
    let has_nops = it.our_gap().remedies.iter().filter(|remedy| *remedy == "v_nop").count() >= 2;
    let repeats_nops = is_gfx1250 && it.next().starts_with("s_setreg") && has_nops;
    let is_repeated = |remedy: &&str| repeats_wait && remedy.contains("depctr_") || repeats_nops && *remedy == "v_nop";
    it.counters().is_empty() && !it.added().is_empty() && it.added().iter().all(is_repeated)
}

fn before_the_label(it: &Addition) -> bool {
    it.counters() == ["lgkmcnt"] && waits_for_wave_sync_after_label(it)
}

fn waits_for_wave_sync_after_label(it: &Addition) -> bool {
    let later = &it.ours[it.position..];
    let labels = later.iter().take_while(|gap| gap.next.ends_with(':')).count();
    it.follows("ds_gws") && labels != 0 && later[labels].counts().get("lgkmcnt") == Some(&0)
}

fn interpolation_waits_itself(it: &Addition) -> bool {
    it.counters() == ["expcnt"]
        && it.our_gap().counts().get("exp").is_some_and(|own| *own <= it.theirs.counts()["expcnt"])
}

fn drained_before_loop(Reduced { addition: it, is_on_a_path }: &Reduced) -> bool {
    let is_drained = |name: &&str| match *name {
        "vmcnt" | "loadcnt" | "samplecnt" | "bvhcnt" | "dscnt" => it.theirs.counts()[name] == 0,
        "lgkmcnt" => waits_for_wave_sync_after_label(it),
        _ => false,
    };
    let is_backward = |(position, gap): (usize, &Gap)| {
        let label = gap.next.rsplit_once(" L").map(|(_, number)| format!("L{number}:"));
        it.ours[..position].iter().any(|earlier| Some(&earlier.next) == label.as_ref())
    };
    !is_on_a_path
        && ends_block(it.our_gap())
        && !it.counters().is_empty()
        && it.counters().iter().all(is_drained)
        && it.ours.iter().enumerate().any(is_backward)
}

fn write_back_at_every_end(Reduced { addition: it, .. }: &Reduced) -> bool {
    let is_store = |statement: &String| statement.starts_with("s_") && statement.contains("_store_");
    it.next() == "s_endpgm" && it.added() == ["s_dcache_wb"] && !it.histories().iter().flatten().any(is_store)
}

fn passes_of_another_path(Reduced { addition: it, is_on_a_path }: &Reduced) -> bool {
    !is_on_a_path && it.adds_only_nops() && it.ours.iter().filter(|gap| gap.next.contains("mfma")).count() > 1
}

fn translations_of_another_path(Reduced { addition: it, is_on_a_path }: &Reduced) -> bool {
    !is_on_a_path && it.counters() == ["xcnt"] && it.has_any(|it| it.starts_with("s_") && it.contains("_load_"))
}

/// Whether LLVM makes an instruction wait for VALU instructions, although none that is running uses its VGPRs.
fn waits_for_no_user(it: &Addition) -> bool {
    let has_no_user = |history: &Vec<String>| {
        let mut running = history.iter().take_while(|statement| !waits_for_every_valu(statement));
        !running.any(|statement| statement.starts_with("v_") && vgprs(statement) & vgprs(it.next()) != 0)
    };
    matches!(it.counters()[..], ["va_vdst" | "vdst"]) && it.histories().iter().all(has_no_user)
}

fn waits_for_every_valu(statement: &str) -> bool {
    statement.split(' ').any(|word| word.ends_with("_vdst:0") || word.ends_with("va_vdst(0)"))
}

fn own_wait(Reduced { addition: it, .. }: &Reduced) -> bool {
    waits_for_no_user(it) && it.histories().iter().flatten().any(|statement| waits_for_every_valu(statement))
}

fn after_any_transcendental(Reduced { addition: it, .. }: &Reduced) -> bool {
    is_parameter_load(it.next()) && waits_for_no_user(it) && it.has_any(is_transcendental)
}

/// LLVM's wait pass runs first, and takes out no more wait states than its hazard pass then adds.
fn waits_merged(Reduced { addition: it, .. }: &Reduced) -> bool {
    let waits = |gap: &Gap| gap.remedies.iter().filter(|remedy| remedy.starts_with("s_waitcnt ")).count() as u32;
    let merged: u32 = it.ours.iter().map(|gap| waits(gap).saturating_sub(1)).sum();
    let restores_distance = it.adds_only_nops() && it.theirs.wait_states() <= it.our_gap().wait_states() + merged;
    // The earlier wait still holds, if no VALU instruction since then names a register that its counter covers.
    let is_done = |name: &&str| {
        let register = if *name == "va_vcc" { "vcc" } else { " s" };
        let mut since =
            it.earlier_in_block().take_while(|gap| !(gap.next.starts_with("v_") && gap.next.contains(register)));
        since.any(|gap| gap.counts().get(name) == Some(&0))
    };
    let repeats_earlier_wait = it.is_gfx11_wave64()
        && !it.counters().is_empty()
        && it.counters().iter().all(|name| matches!(*name, "va_vcc" | "va_sdst") && is_done(name));
    restores_distance && merged != 0 || repeats_earlier_wait
}

/// Our count must cover every access of another kind. LLVM's also covers one of the same kind.
fn whole_tuple(Reduced { addition: it, .. }: &Reduced) -> bool {
    let kind = |statement: &str| match statement.split_once('_')? {
        ("image", rest) if rest.starts_with("bvh") => Some("ray"),
        ("image", rest) if rest.starts_with("sample") || rest.starts_with("gather") => Some("sample"),
        ("image" | "buffer" | "global" | "scratch" | "flat", rest) if !rest.starts_with("store") => Some("load"),
        _ => None,
    };
    let count = it.our_gap().counts().get("vmcnt").copied().unwrap_or(u32::MAX);
    let overlapping_in_flight = |history: &Vec<String>| {
        let since_drain = history.iter().take_while(|statement| !statement.contains("vmcnt(0)"));
        let in_flight = since_drain.filter(|statement| kind(statement).is_some()).take(count as usize);
        let overlapping = in_flight.filter(|statement| result(statement) & result(it.next()) != 0);
        overlapping.map(|statement| kind(statement)).collect::<Vec<_>>()
    };
    let kinds: Vec<_> = it.histories().iter().flat_map(overlapping_in_flight).collect();
    let own = kind(it.next());
    let has_other_kind = it.has_any(|statement| kind(statement).is_some_and(|other| Some(other) != own));
    it.counters() == ["vmcnt"] && has_other_kind && !kinds.is_empty() && kinds.iter().all(|other| *other == own)
}

fn register_of_another_counter(Reduced { addition: it, .. }: &Reduced) -> bool {
    let is_export = |statement: &str| statement.starts_with("exp") || statement.ends_with(" gds");
    match it.counters()[..] {
        ["expcnt"] => {
            let only_read = vgprs(it.next()) & !result(it.next());
            it.has_any(|earlier| is_export(earlier) && vgprs(earlier) & only_read != 0)
                && it.has_any(|earlier| is_parameter_load(earlier) && result(earlier) & vgprs(it.next()) == 0)
        }
        ["xcnt"] => it.next().starts_with("s_") && it.has_any(|it| it.starts_with("s_barrier_signal_isfirst")),
        _ => false,
    }
}
