//! The fast paths must never disagree with the generated encoders and decoders.

use core::cell::Cell;

use super::samples::{likely_bytes, stirred, targets};
use crate::{
    decode,
    encode::{by_row, general, known, plain},
    instruction::{Instruction, Parts},
    isa::{Modifier, Opcode},
    operand::{Operand, Register, Value},
    target::Target,
};

/// Counts how often each fast path returned a result, so that a path cannot pass by declining everything.
#[derive(Default)]
struct Tally {
    legal: Cell<u32>,
    answers: [Cell<u32>; 3],
}

fn check_encoding(target: &Target, instruction: &Instruction, tally: &Tally) {
    let parts = Parts::of(instruction);
    assert!(
        parts.finish() == *instruction && parts.finish_inline() == *instruction,
        "{instruction:?} has stale class bits"
    );
    let expected = general::encode(target, &parts).map(|(encoded, _)| encoded);
    let answers = [
        plain::encode(target, target.entries(), instruction).map(|words| words.encoded()),
        by_row::encode(target, instruction),
        known::by_rows(target, &parts),
    ];
    for (answer, count) in answers.into_iter().zip(&tally.answers) {
        assert!(
            answer.is_none_or(|answer| Ok(answer) == expected),
            "{target:?} {instruction:?}: {answers:?}, not {expected:?}"
        );
        count.update(|count| count + u32::from(answer.is_some()));
    }
    // `Instruction::encode` has its own route to the generated encoders, so check that too.
    assert!(answers[2].is_some() || instruction.encode(*target) == expected, "{target:?} {instruction:?}");
    tally.legal.update(|count| count + u32::from(expected.is_ok()));
}

/// Checks the decoding of random bytes and the encoding of the result. It then checks variants: with an operand
/// exchanged with the instruction `before`, and with edge values for a register and a modifier.
fn check(target: &Target, opcode: Opcode, noise: [u128; 4], before: &mut Instruction, tally: &Tally) {
    let bytes = [likely_bytes(target, opcode, noise), noise[0].to_le_bytes()].concat();
    let generally = |bytes| decode::general::decode(target, bytes).map(|(parts, size)| (parts.finish(), size));
    for len in [bytes.len(), 4 * (noise[3] >> 24 & 3) as usize] {
        assert_eq!(target.decode(&bytes[..len]), generally(&bytes[..len]), "{target:?} {bytes:02x?}");
    }
    let Ok((mut instruction, _)) = generally(&bytes) else { return };
    check_encoding(target, &instruction, tally);
    check_encoding(target, &instruction.in_any_form(), tally);

    let (index, other) =
        ((noise[3] >> 32) as usize % instruction.operand_count().max(1), (noise[3] >> 40) as usize % 4);
    if let (Some(own), Some(others)) = (instruction.operand(index), before.operand(other)) {
        check_encoding(target, &instruction.with_operand(index, others).in_any_form(), tally);
        check_encoding(target, &before.in_any_form().with_operand(other, own), tally);
    }
    if let Some(own) = instruction.operand(index)
        && let Some(old) = own.register()
    {
        let first = [100, 102, 104, 106, 127, 128, 254, 255, 256, 258, 512, u32::MAX][(noise[3] >> 48) as usize % 12];
        let moved = Operand::new(Value::Register(Register::new(old.file(), first, old.count()).with_half(old.half())));
        let edged = instruction.with_operand(index, moved);
        check_encoding(target, &edged.in_any_form(), tally);
        assert_eq!(edged.with_operand(index, own), instruction.with_operand(index, own));
    }
    let modifiers: Vec<_> = Modifier::ALL.iter().filter(|&&it| opcode.interface().modifiers.has(it)).collect();
    if let Some(&&modifier) = modifiers.get((noise[3] >> 56) as usize % modifiers.len().max(1)) {
        let value = [1, 1, 2, 3, 7, -1, 255, 4095, 4096, -4097, 1 << 16, 1 << 23][(noise[3] >> 64) as usize % 12];
        check_encoding(target, &instruction.in_any_form().with_modifier(modifier, value), tally);
    }
    core::mem::swap(before, &mut instruction);
}

#[test]
fn fast_paths_agree_with_the_general_ones() {
    let cases = std::env::var("AMDGPU_ISA_CASES").map_or(12, |cases| cases.parse().unwrap());
    for target in targets() {
        let (tally, mut random) = (Tally::default(), fastrand::Rng::with_seed(1));
        for _ in 0..cases {
            let (mut noise, mut before) = ([(); 4].map(|()| random.u128(..)), Instruction::new(Opcode::ALL[0]));
            for &opcode in Opcode::ALL.iter().filter(|&&opcode| target.supports(opcode)) {
                noise = stirred(noise);
                check(&target, opcode, noise, &mut before, &tally);
            }
        }
        for answered in tally.answers.map(Cell::into_inner) {
            assert!(answered >= tally.legal.get() / 4, "{target:?}: {answered} of {}", tally.legal.get());
        }
    }
}

/// The printer relies on this: it stops searching at the first shape that has a different form.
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
