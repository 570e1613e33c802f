//! Helpers that the fuzz targets share.

use std::{fs, path::Path};

use amdgpu_isa::{Chip, Instruction, Target, WaveSize};

/// Writes the seed inputs to a fuzz target's corpus folder. Each fuzz target calls this when it starts.
pub fn seed(name: &str, inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name);
    fs::create_dir_all(&folder).unwrap();
    for (index, input) in inputs.into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), input).unwrap();
    }
}

/// A sample of the test vectors, each as the byte that picks its target, its bytes and its text.
pub fn vectors() -> Vec<(u8, Vec<u8>, String)> {
    let mut rows = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/vectors")).unwrap() {
        let path = entry.unwrap().path();
        let Some(chip) = Chip::ALL.iter().position(|chip| path.ends_with(format!("{chip}.tsv"))) else { continue };
        for line in fs::read_to_string(path).unwrap().lines().step_by(10) {
            let [bytes, text, ..] = line.split('\t').collect::<Vec<_>>()[..] else { continue };
            rows.push((chip as u8, hex::decode(bytes).unwrap_or_default(), text.into()));
        }
    }
    assert!(!rows.is_empty(), "tests/vectors has no rows");
    rows
}

/// Converts an input byte to a target. The low seven bits pick a chip, and the top bit asks for wave64.
pub fn target(choice: u8) -> Target {
    let target = Target::new(Chip::ALL[usize::from(choice & 0x7f) % Chip::ALL.len()]);
    if choice & 0x80 == 0 { target } else { target.with_wave_size(WaveSize::Wave64).unwrap_or(target) }
}

/// Asserts that a legal instruction's bytes decode, and encode again to the same bytes. Returns the instruction.
pub fn check_bytes(target: Target, bytes: &[u8], text: &str) -> Instruction {
    let decoded = target.decode(bytes);
    let (instruction, size) = decoded.unwrap_or_else(|error| panic!("{target}: `{text}` does not decode: {error}"));
    assert_eq!(size, bytes.len(), "{target}: `{text}` decodes with another size");
    let again = target.encode(&instruction).map(|encoded| encoded.bytes().collect::<Vec<_>>());
    assert_eq!(again.as_deref(), Ok(bytes), "{target}: `{text}` changes when it is decoded and encoded");
    instruction
}

/// Asserts that a legal instruction's text parses, and prints again as the same text.
pub fn check_text(target: Target, text: &str) {
    let parsed = target.parse(text).unwrap_or_else(|error| panic!("{target}: `{text}` does not parse: {error}"));
    let again = target.display(&parsed).to_string();
    // As in LLVM, several swizzle offsets print as the same `BITMASK_PERM`. The offset that this text parses to may
    // then print as a simpler mode.
    if again != text && text.contains("BITMASK_PERM") {
        return assert_eq!(target.parse(&again), Ok(parsed), "{target}: `{text}` changes its meaning");
    }
    assert_eq!(again, text, "{target}: the text changes");
}
