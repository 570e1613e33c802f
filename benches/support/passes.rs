//! One timed pass over a stream, for each kind of work. Criterion and `cargo xtask peer` share them.
//!
//! The target is hidden from the optimizer, as it is in a backend that chooses one at run time.

use std::hint::black_box;

use amdgpu_isa::{Instruction, Target};

/// Encodes each instruction into `words`, with every legality check.
pub fn encode(target: Target, instructions: &[Instruction], words: &mut Vec<u32>) {
    let target = black_box(target);
    words.clear();
    for instruction in instructions {
        target.encode(instruction).expect("the stream encoded before").append_to(words);
    }
    black_box(words);
}

/// Clears each instruction's form, so that the encoder must choose it, as it does for a backend's instructions.
pub fn in_any_form(instructions: &[Instruction]) -> Vec<Instruction> {
    instructions.iter().map(|instruction| instruction.in_any_form()).collect()
}

/// Like [`encode`], but with one call for the whole slice.
pub fn encode_slice(target: Target, instructions: &[Instruction], words: &mut Vec<u32>) {
    words.clear();
    black_box(target).encode_slice(instructions, words).expect("the stream encoded before");
    black_box(words);
}

/// Decodes `bytes`, with one call for each instruction.
pub fn decode(target: Target, mut bytes: &[u8]) {
    let target = black_box(target);
    while !bytes.is_empty() {
        let decoded = target.decode(bytes);
        let (instruction, size) = decoded.as_ref().expect("the stream decoded before");
        black_box(instruction);
        bytes = &bytes[*size..];
    }
}

/// Like [`decode`], but through the iterator.
pub fn decode_iterator(target: Target, bytes: &[u8]) {
    for decoded in black_box(target).instructions(bytes) {
        let (instruction, _) = decoded.as_ref().expect("the stream decoded before");
        black_box(instruction);
    }
}

/// Prints each instruction into `line`, which is reused.
pub fn print(target: Target, instructions: &[Instruction], line: &mut String) {
    let target = black_box(target);
    for instruction in instructions {
        line.clear();
        target.display(instruction).write_to(line).expect("a String takes any text");
        black_box(&*line);
    }
}
