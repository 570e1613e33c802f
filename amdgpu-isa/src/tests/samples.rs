//! Random instructions, most of which are legal or nearly so.

use crate::{
    instruction::Instruction,
    isa::{Chip, Feature, Opcode, WaveSize},
    target::Target,
};

/// A chip of each generation in each wave size, and custom ones with features turned on and off.
pub(crate) fn targets() -> impl Iterator<Item = Target> {
    let generations = || Chip::ALL.chunk_by(|a, b| a.generation() == b.generation());
    let middle = generations().map(|chips| Target::new(chips[chips.len() / 2]));
    let in_each_wave = |it: Target| [WaveSize::Wave32, WaveSize::Wave64].map(|size| it.with_wave_size(size).ok());
    let aligned = Target::new(Chip::ALL[0]).with_feature(Feature::NeedsAlignedVGPRs);
    let unaligned = Target::new(Chip::ALL[Chip::ALL.len() - 1]).without_feature(Feature::NeedsAlignedVGPRs);
    let unaligned = unaligned.with_feature(Feature::FillsUnusedSources);
    middle.flat_map(in_each_wave).flatten().chain([aligned, unaligned])
}

pub(super) fn stirred(noise: [u128; 4]) -> [u128; 4] {
    noise.map(|word| {
        (word ^ word >> 67).wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).rotate_left(64) | 1 << 127
    })
}

/// A few instructions of each opcode that the target has.
#[cfg_attr(not(feature = "text"), allow(dead_code))]
pub(crate) fn instructions(target: Target) -> impl Iterator<Item = Instruction> {
    let mut noise = [1, 2, 3, 4];
    let opcodes = Opcode::ALL.iter().filter(move |&&opcode| target.supports(opcode));
    opcodes.flat_map(|&opcode| [opcode; 8]).filter_map(move |opcode| {
        noise = stirred(noise);
        Some(target.decode(&likely_bytes(&target, opcode, noise)).ok()?.0)
    })
}

/// Random bytes that are likely to decode as `opcode`: the fixed bits of one of its shapes, plausible operand fields,
/// and other bits that are mostly 0.
pub(super) fn likely_bytes(target: &Target, opcode: Opcode, noise: [u128; 4]) -> [u8; 16] {
    let shapes = target.shapes(opcode);
    let shape = &shapes[(noise[3] as usize % shapes.len()).min((noise[3] >> 8) as usize % shapes.len())];
    let frame = shape.frame.get();
    let mut bits =
        noise[0] & noise[1] & noise[2] & noise[0].rotate_left(17) & if noise[3] >> 16 & 1 == 0 { 0 } else { u128::MAX };
    for (index, place) in shape.places().iter().enumerate() {
        let random = (noise[1] >> (16 * index)) as u64;
        let codes = [
            random & 0x1ff,
            random & 0xfc | 0x100,
            random & 0x5c,
            124 + random % 4,
            106,
            255,
            128 + random % 80,
            random,
        ];
        bits |= place.get().field.spread(codes[(noise[2] >> (3 * index)) as usize % codes.len()]);
    }
    let identity = frame.fixed | frame.op.spread(u64::MAX);
    let own = u128::MAX >> (128 - 32 * u32::from(frame.words.min(4)));
    let free = if shape.is_dual() { noise[0] & frame.ignored } else { 0 } | noise[0] & !own;
    if noise[3] >> 17 & 3 != 0 {
        bits = bits & !u128::from(frame.filled)
            | u128::from(frame.filler * u64::from(target.fills == (noise[3] >> 19 & 7 != 0)));
    }
    ((bits | free) & !identity | frame.bits_with(target.entry(opcode).op()) & identity).to_le_bytes()
}
