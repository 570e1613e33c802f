//! Checks that streams decode completely, encode back to the same bytes, and print text that parses back.

use std::{
    collections::{BTreeSet, HashSet},
    path::PathBuf,
};

use amdgpu_isa::{Instruction, Target};
use anyhow::{Result, ensure};

use crate::{streams::Stream, workspace};

#[derive(clap::Args)]
pub struct Options {
    /// A folder of TARGET.bin or TARGET.bin.xz files
    folder: PathBuf,
    /// Differences to print for each stream
    #[arg(long, default_value_t = 20)]
    show: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let names: BTreeSet<String> = workspace::files(&options.folder, &["bin", "xz"])?
        .iter()
        .filter_map(|path| Some(path.file_name()?.to_str()?.split_once(".bin")?.0.to_owned()))
        .collect();
    ensure!(!names.is_empty(), "{} holds no TARGET.bin or TARGET.bin.xz", options.folder.display());

    let mut failed = 0;
    for name in &names {
        let stream = Stream::read(&options.folder, name)?;
        let (instructions, differences) = compare(stream.target, &stream.bytes);
        println!("{name}: {} of {instructions} instructions differ", differences.len());
        for difference in differences.iter().take(options.show) {
            println!("  {difference}");
        }
        failed += usize::from(!differences.is_empty());
    }
    ensure!(failed == 0, "{failed} of {} streams do not round-trip", names.len());
    Ok(())
}

/// Returns the number of instructions, and a message for each one that does not round-trip.
fn compare(target: Target, code: &[u8]) -> (usize, Vec<String>) {
    let (mut offset, mut instructions, mut differences) = (0, 0, Vec::new());
    let mut sound = HashSet::new();
    while offset < code.len() {
        let (size, difference) = compare_first(target, &code[offset..], &mut sound);
        differences.extend(difference.map(|difference| format!("{offset:#08x}  {difference}")));
        instructions += 1;
        offset += size;
    }
    (instructions, differences)
}

/// Checks the first instruction, and returns its size and any difference. Real code is repetitive, so `sound` caches
/// the instructions that have passed.
fn compare_first<'a>(target: Target, code: &'a [u8], sound: &mut HashSet<&'a [u8]>) -> (usize, Option<String>) {
    let (instruction, size) = match target.decode(code) {
        Ok(decoded) => decoded,
        Err(error) => {
            let start = hex::encode(&code[..code.len().min(8)]);
            return (4, Some(format!("{start}  does not decode: {error}")));
        }
    };
    if sound.contains(&code[..size]) {
        return (size, None);
    }
    let outcome = match target.encode(&instruction).map(|encoded| encoded.bytes().collect::<Vec<u8>>()) {
        Ok(bytes) if bytes == code[..size] => match reads_back(target, &instruction) {
            Ok(()) => {
                sound.insert(&code[..size]);
                return (size, None);
            }
            Err(error) => format!("does not parse back: {error}"),
        },
        Ok(bytes) => format!("encodes to {}", hex::encode(bytes)),
        Err(error) => format!("does not encode: {error}"),
    };
    let (bytes, text) = (hex::encode(&code[..size]), target.display(&instruction));
    (size, Some(format!("{bytes}  {text}  {outcome}")))
}

/// Checks that the printed text assembles to bytes that print the same. The bytes may differ, as text can omit bits.
fn reads_back(target: Target, instruction: &Instruction) -> Result<()> {
    let text = target.display(instruction).to_string();
    let bytes: Vec<u8> = target.encode(&target.parse(&text)?)?.bytes().collect();
    let again = target.display(&target.decode(&bytes)?.0).to_string();
    ensure!(again == text, "it becomes {again}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::streams::MEASURED_TARGETS;

    #[test]
    fn the_committed_streams_round_trip() {
        for name in MEASURED_TARGETS {
            let stream = Stream::read(&workspace::path("benches/streams"), name).unwrap();
            let (instructions, differences) = compare(stream.target, &stream.bytes);
            assert_eq!(differences, [""; 0], "{name}");
            assert!(instructions > 20_000, "{name} has only {instructions} instructions");
        }
    }

    #[test]
    fn a_bad_word_is_reported_with_its_offset() {
        let code = hex::decode("01040006ffffffff01040006").unwrap();
        let (instructions, differences) = compare(Target::GFX1100, &code);
        assert_eq!((instructions, differences.len()), (3, 1));
        assert!(differences[0].starts_with("0x000004  ffffffff"), "{differences:?}");
    }
}
