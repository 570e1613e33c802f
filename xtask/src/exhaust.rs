//! Decodes every possible first word.

use std::{
    fmt::Write,
    num::ParseIntError,
    panic::{self, AssertUnwindSafe},
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use amdgpu_isa::{DecodeError, Target};
use anyhow::{Error, Result, anyhow, ensure};

use crate::vector_format::Processor;

#[derive(clap::Args)]
pub struct Options {
    /// A processor, such as gfx1100 or gfx1100/wave64
    #[arg(long)]
    target: Processor,
    /// The first word to try, in hex
    #[arg(long, default_value = "0", value_parser = word)]
    from: u32,
    /// The last word to try, in hex
    #[arg(long, default_value = "ffffffff", value_parser = word)]
    to: u32,
    /// Also encode and print whatever decodes
    #[arg(long)]
    print: bool,
}

fn word(text: &str) -> Result<u32, ParseIntError> {
    u32::from_str_radix(text.trim_start_matches("0x"), 16)
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(options.from <= options.to, "--from is past --to");
    let target = options.target.target().map_err(Error::msg)?;
    let threads = thread::available_parallelism()?.get();
    let stop = AtomicBool::new(false);
    let share = |index| {
        let words = (options.from..=options.to).skip(index).step_by(threads);
        let words = words.take_while(|_| !stop.load(Ordering::Relaxed));
        count_decoded(target, words, options.print).inspect_err(|_| stop.store(true, Ordering::Relaxed))
    };
    let decoded: u64 = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|index| scope.spawn(move || share(index))).collect();
        workers.into_iter().map(|worker| worker.join().expect("panics are caught")).sum::<Result<_>>()
    })?;
    let words = u64::from(options.to - options.from) + 1;
    println!("{}: {words} first words, no panic; {decoded} start an instruction", options.target);
    Ok(())
}

fn count_decoded(target: Target, words: impl Iterator<Item = u32>, print: bool) -> Result<u64> {
    let (mut decoded, mut line) = (0, print.then(String::new));
    for word in words {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| starts_an_instruction(target, word, &mut line)));
        decoded += u64::from(outcome.map_err(|_| anyhow!("panic on the first word {word:08x}"))?);
    }
    Ok(decoded)
}

/// Decodes the word alone. If the decoder needs more bytes, retries with zeros and then with random words after it.
fn starts_an_instruction(target: Target, word: u32, line: &mut Option<String>) -> bool {
    match decode(target, &word.to_le_bytes(), line) {
        Err(DecodeError::Truncated { .. }) => {}
        alone => return alone.is_ok(),
    }
    let mut bytes = [0; 20];
    bytes[..4].copy_from_slice(&word.to_le_bytes());
    let before_zeros = decode(target, &bytes, line).is_ok();
    fastrand::Rng::with_seed(word.into()).fill(&mut bytes[4..]);
    decode(target, &bytes, line).is_ok() || before_zeros
}

fn decode(target: Target, bytes: &[u8], line: &mut Option<String>) -> Result<(), DecodeError> {
    let (instruction, size) = target.decode(bytes)?;
    assert!((4..=bytes.len()).contains(&size), "decoded {size} bytes");
    if let Some(line) = line {
        line.clear();
        write!(line, "{}", target.display(&instruction)).expect("a decoded instruction prints");
        // Decoded bytes may break a rule across operands, so encoding may fail. It only must not panic.
        std::hint::black_box(target.encode(&instruction).is_ok());
    }
    Ok(())
}
