//! Checks how much real code the fast paths handle. An instruction that they decline takes ten times as long.

use std::fs;

use crate::{
    decode::{self, window::Window},
    encode,
    isa::Feature,
    target::Target,
};

/// The minimum share of a stream, in thousandths, that the core must handle, alone and together with `by_row`.
const LEAST_SHARES: [usize; 2] = [900, 980];

fn shares(target: Target, mut bytes: &[u8]) -> [[usize; 2]; 3] {
    let (mut counts, mut total) = ([[0; 2]; 3], 0);
    while let Some(window) = bytes.first_chunk().map(Window) {
        let (instruction, size) = target.decode(bytes).unwrap();
        let [given, open] = [instruction, instruction.in_any_form()].map(|it| {
            let is_plain = encode::plain::encode(&target, target.entries(), &it).is_some();
            [is_plain, is_plain || encode::by_row::encode(&target, &it).is_some()]
        });
        let is_plain = decode::plain::decode(&target, &window).is_some();
        let decoded = [is_plain, is_plain || decode::by_row::decode(&target, &window).is_some()];
        for (count, is_taken) in counts.as_flattened_mut().iter_mut().zip([given, open, decoded].as_flattened()) {
            *count += usize::from(*is_taken);
        }
        (bytes, total) = (&bytes[size..], total + 1);
    }
    counts.map(|pair| pair.map(|count| 1000 * count / total))
}

fn stream(name: &str) -> Vec<u8> {
    fs::read(format!("{}/benches/streams/{name}.bin", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_fast_paths_take_nearly_all_of_compiled_code() {
    for name in ["gfx900", "gfx1030", "gfx1100", "gfx1200"] {
        let shares = shares(name.parse().unwrap(), &stream(name));
        let is_enough = |pair: &[usize; 2]| pair.iter().zip(LEAST_SHARES).all(|(share, least)| *share >= least);
        assert!(shares.iter().all(is_enough), "{name}: {shares:?} to encode, to encode in any form, and to decode");
    }
}

/// On such a target the core should decline only instructions with an odd-aligned tuple, which are illegal there.
#[test]
fn a_custom_target_that_needs_aligned_vgprs_keeps_the_core() {
    let (target, bytes) = (Target::GFX1100.with_feature(Feature::NeedsAlignedVGPRs), stream("gfx1100"));
    let all = Target::GFX1100.instructions(&bytes).map(|decoded| decoded.unwrap().0);
    let legal: Vec<_> = all.filter(|instruction| target.encode(instruction).is_ok()).collect();
    assert!(legal.len() > 1000);
    for instruction in legal {
        let [usual, custom] =
            [Target::GFX1100, target].map(|it| encode::plain::encode(&it, it.entries(), &instruction).is_some());
        assert_eq!(usual, custom, "{instruction:?}");
    }
}
