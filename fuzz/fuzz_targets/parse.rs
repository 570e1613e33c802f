//! Checks that every parsed instruction is legal and survives printing and parsing again, and that
//! every error's span is within the text.
//!
//! An input is a byte that picks the target, and then assembly.
#![no_main]

use std::{collections::HashSet, sync::LazyLock};

use amdgpu_isa_fuzz::{check_bytes, check_text, seed, target, vectors};

libfuzzer_sys::fuzz_target!(
    init: seed("parse", vectors().into_iter().map(|(choice, _, text)| [vec![choice], text.into()].concat())),
    |input: &[u8]| check(input)
);

/// The mnemonics that occur in the seeds.
static MNEMONICS: LazyLock<HashSet<String>> =
    LazyLock::new(|| vectors().iter().flat_map(|(_, _, text)| mnemonics(text)).map(String::from).collect());

fn mnemonics(text: &str) -> impl Iterator<Item = &str> {
    text.split("::").filter_map(|half| half.split_ascii_whitespace().next())
}

fn check(input: &[u8]) {
    let [choice, text @ ..] = input else { return };
    let (target, text) = (target(*choice), String::from_utf8_lossy(text));
    // Suggesting a mnemonic takes far longer than parsing, so skip most inputs that have an unknown one.
    let sum: usize = input.iter().copied().map(usize::from).sum();
    if !sum.is_multiple_of(64) && !mnemonics(&text).all(|word| MNEMONICS.contains(word)) {
        return;
    }
    match target.parse(&text) {
        Ok(instruction) => {
            let encoded = target.encode(&instruction).unwrap_or_else(|error| panic!("{target}: `{text}`: {error}"));
            _ = check_bytes(target, &encoded.bytes().collect::<Vec<_>>(), &text);
            check_text(target, &target.display(&instruction).to_string());
        }
        Err(error) => assert!(text.get(error.span()).is_some(), "{target}: `{text}`: `{error}` has no place"),
    }
}
