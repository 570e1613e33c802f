//! The fast paths must never disagree with the general ones.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use super::encode;
use crate::{
    Chip, Feature, Instruction, Opcode, Operand, Target, WaveSize,
    decode::general::decode as decode_generally,
    encode::general::encode as encode_generally,
    instruction::slot::Slot,
    operand::{Register, Value},
};

/// A chip of each generation in each wave size, and one whose plans were not made for it.
fn targets() -> impl Iterator<Item = Target> {
    let newest =
        Chip::ALL.chunk_by(|a, b| a.generation() == b.generation()).map(|chips| Target::new(chips[chips.len() / 2]));
    let in_each_wave = |it: Target| [WaveSize::Wave32, WaveSize::Wave64].map(|size| it.with_wave_size(size).ok());
    let custom = Target::new(Chip::ALL[0]).with_feature(Feature::NeedsAlignedVGPRs);
    newest.flat_map(in_each_wave).flatten().chain([custom])
}

/// How often each fast path gave an answer, so that agreeing by declining cannot pass.
#[derive(Default)]
struct Tally {
    legal: core::cell::Cell<u32>,
    fast: core::cell::Cell<u32>,
    inline: core::cell::Cell<u32>,
}

fn check_encoding(target: &Target, instruction: &Instruction, tally: &Tally) {
    let general = encode_generally(target, instruction).map(|(encoded, _)| encoded);
    let answers = [encode::encode(target, instruction).encoded(), encode::encode_inline(target, instruction)];
    for answer in answers.into_iter().flatten() {
        assert_eq!(Ok(answer), general, "{target:?} {instruction:?}");
    }
    tally.legal.update(|count| count + u32::from(general.is_ok()));
    tally.fast.update(|count| count + u32::from(answers[0].is_some()));
    tally.inline.update(|count| count + u32::from(answers[1].is_some()));
}

fn stirred(noise: [u128; 4]) -> [u128; 4] {
    noise.map(|word| {
        (word ^ word >> 67).wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).rotate_left(64) | 1 << 127
    })
}

/// A few instructions of each opcode that the target has.
#[cfg(feature = "text")]
pub(crate) fn samples(target: Target) -> impl Iterator<Item = Instruction> {
    let mut noise = [1, 2, 3, 4];
    let opcodes = Opcode::ALL.iter().filter(move |&&opcode| target.supports(opcode));
    opcodes.flat_map(|&opcode| [opcode; 8]).filter_map(move |opcode| {
        noise = stirred(noise);
        Some(target.decode(&likely_bytes(&target, opcode, noise)).ok()?.0)
    })
}

/// One of the opcode's frames, filled with bits that are mostly clear or sensible.
fn likely_bytes(target: &Target, opcode: Opcode, noise: [u128; 4]) -> [u8; 16] {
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
    ((bits | free) & !identity | frame.bits_with(target.row(opcode).op) & identity).to_le_bytes()
}

/// Decodes, encodes, and then trades operands with the instruction before.
fn check(target: &Target, opcode: Opcode, noise: [u128; 4], before: &mut Instruction, tally: &Tally) {
    let bytes = likely_bytes(target, opcode, noise);
    for len in [bytes.len(), 4 * (noise[3] >> 24 & 3) as usize] {
        assert_eq!(target.decode(&bytes[..len]), decode_generally(target, &bytes[..len]), "{target:?} {bytes:02x?}");
    }
    let Ok((mut instruction, _)) = decode_generally(target, &bytes) else { return };
    check_encoding(target, &instruction, tally);
    check_encoding(target, &instruction.in_any_form(), tally);
    let (index, other) =
        ((noise[3] >> 32) as usize % instruction.operand_count().max(1), (noise[3] >> 40) as usize % 4);
    if let Some(operand) = before.operand(other).filter(|_| instruction.slots[0] != Slot::EMPTY) {
        check_encoding(target, &instruction.with_operand(index, operand).in_any_form(), tally);
        check_encoding(
            target,
            &before.in_any_form().with_operand(other, instruction.operand(index).unwrap_or(operand)),
            tally,
        );
    }
    if let Some(old) = instruction.operand(index).and_then(Operand::register) {
        let first = [100, 102, 104, 106, 127, 128, 254, 255, 256, 258, 512, u32::MAX][(noise[3] >> 48) as usize % 12];
        let moved = Operand::new(Value::Register(Register::new(old.file(), first, old.count()).with_half(old.half())));
        let edged = instruction.with_operand(index, moved);
        check_encoding(target, &edged.in_any_form(), tally);
        assert_eq!(
            edged.with_operand(index, instruction.operand(index).unwrap()),
            instruction.with_operand(index, instruction.operand(index).unwrap())
        );
    }
    core::mem::swap(before, &mut instruction);
}

#[test]
fn fast_paths_agree_with_the_general_ones() {
    let cases = std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap());
    for target in targets() {
        let tally = Tally::default();
        let config = Config {
            cases,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            max_shrink_iters: 0,
            ..Config::default()
        };
        let result = TestRunner::new(config).run(&any::<[u128; 4]>(), |mut noise| {
            let mut before = Instruction::new(Opcode::ALL[0]);
            for &opcode in Opcode::ALL.iter().filter(|&&opcode| target.supports(opcode)) {
                noise = stirred(noise);
                check(&target, opcode, noise, &mut before, &tally);
            }
            Ok(())
        });
        result.unwrap();
        let expected = if target.tuning.id_mask == 0 { 0 } else { tally.legal.get() / 4 };
        for answered in [tally.fast.get(), tally.inline.get()] {
            assert!(answered >= expected, "{target:?}: {answered} of {}", tally.legal.get());
        }
    }
}

/// The printer stops looking for a shape at the first of another form.
#[test]
fn shapes_of_one_form_are_neighbours() {
    for (target, &opcode) in targets().flat_map(|target| Opcode::ALL.iter().map(move |opcode| (target, opcode))) {
        let mut forms: Vec<_> = target.shapes(opcode).iter().map(|shape| shape.form).collect();
        forms.dedup();
        assert!(
            forms.iter().enumerate().all(|(index, form)| !forms[..index].contains(form)),
            "{target:?} {opcode} {forms:?}"
        );
    }
}
