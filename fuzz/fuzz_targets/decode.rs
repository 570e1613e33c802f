//! Checks that every decoded instruction either encodes to equivalent bytes, or fails with the rule that it breaks.
//!
//! An input is a byte that picks the target, and then machine code.
#![no_main]

use amdgpu_isa::{DecodeError, EncodeError};
use amdgpu_isa_fuzz::{check_bytes, check_text, seed, target, vectors};

libfuzzer_sys::fuzz_target!(
    init: seed("decode", vectors().into_iter().map(|(choice, bytes, _)| [vec![choice], bytes].concat())),
    |input: &[u8]| check(input)
);

fn check(input: &[u8]) {
    let [choice, bytes @ ..] = input else { return };
    let target = target(*choice);
    let (instruction, size) = match target.decode(bytes) {
        Ok(decoded) => decoded,
        Err(DecodeError::Truncated { needs, .. }) => return assert!(usize::from(needs) > bytes.len()),
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let text = target.display(&instruction).to_string();
    assert_eq!(target.decode(&bytes[..size]), Ok((instruction, size)), "{target}: `{text}` depends on later bytes");
    match target.encode(&instruction) {
        Ok(encoded) => {
            let again: Vec<u8> = encoded.bytes().collect();
            assert_eq!(again.len(), size, "{target}: `{text}` encodes with another size");
            assert_eq!(check_bytes(target, &again, &text), instruction, "{target}: `{text}` encodes as another");
            if !shows_literal_and_its_half(encoded.as_words(), &text) {
                check_text(target, &text);
            }
        }
        Err(error @ (EncodeError::Unsupported { .. } | EncodeError::NoSuchForm { .. })) => {
            panic!("{target}: `{text}` decodes, but {error}")
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

/// Whether the text shows both a 32-bit literal and its low half. As in LLVM, that happens when a 16-bit operand shares
/// a literal that is too large for it, so the text appears to have two literals.
fn shows_literal_and_its_half(words: &[u32], text: &str) -> bool {
    let shows = |value: u32| text.split([' ', ',', '(', ')', '|']).any(|word| word == format!("{value:#x}"));
    words.last().is_some_and(|&word| word > 0xffff && shows(word) && shows(word & 0xffff))
}
