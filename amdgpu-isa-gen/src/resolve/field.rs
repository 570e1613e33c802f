//! The positions of a value's bits in an instruction.

use std::hash::{Hash, Hasher};

use super::Context;
use crate::load::Word;

/// The most runs that a field can have in the runtime.
pub(super) const MAX_RUNS: usize = 3;

/// A range of bits that is contiguous both in the value and in the instruction.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The position of the lowest bit in the value.
    pub from: u8,
    /// The position of the lowest bit in the instruction.
    pub at: u8,
    pub width: u8,
    /// The indices of the layout, field and piece that the bits come from.
    pub origin: (usize, usize, usize),
}

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub runs: Vec<Run>,
}

impl Field {
    /// Returns one more than the position of the highest value bit that the field holds.
    pub fn width(&self) -> u8 {
        self.runs.last().map_or(0, |run| run.from + run.width)
    }

    /// Returns the mask of the field's bits in each word of the instruction.
    pub fn mask(&self) -> [u32; 5] {
        self.spread(u64::MAX)
    }

    /// Returns the instruction words with `value` in this field and zeros elsewhere.
    pub fn spread(&self, value: u64) -> [u32; 5] {
        let mut words = [0; 5];
        for run in &self.runs {
            words[usize::from(run.at / 32)] |= ((value >> run.from & ((1 << run.width) - 1)) << (run.at % 32)) as u32;
        }
        words
    }

    pub fn gather(&self, words: &[u32; 5]) -> u64 {
        let bits = |run: &Run| u64::from(words[usize::from(run.at / 32)] >> (run.at % 32)) & ((1 << run.width) - 1);
        let mut value = 0;
        for run in &self.runs {
            value |= bits(run) << run.from;
        }
        value
    }

    /// Returns the field whose bit `i` is this field's bit `picks[i]`.
    pub(super) fn select(&self, picks: impl IntoIterator<Item = Option<u8>>) -> Option<Self> {
        let mut runs: Vec<Run> = Vec::new();
        for (from, pick) in (0..).zip(picks) {
            let Some(pick) = pick else { continue };
            let source = self.runs.iter().find(|run| (run.from..run.from + run.width).contains(&pick))?;
            let at = source.at + (pick - source.from);
            match runs.last_mut() {
                Some(last)
                    if last.origin == source.origin && (last.at + last.width, last.from + last.width) == (at, from) =>
                {
                    last.width += 1;
                }
                _ => runs.push(Run { from, at, width: 1, origin: source.origin }),
            }
        }
        Some(Self { runs })
    }

    /// Returns a field that does not store the lowest `bits` bits of the value.
    pub(super) fn scaled(mut self, bits: u8) -> Self {
        self.runs.iter_mut().for_each(|run| run.from += bits);
        self
    }

    pub(super) fn join(mut self, high: Self) -> Self {
        let width = self.width();
        self.runs.extend(high.scaled(width).runs);
        self
    }

    pub(super) fn checked(self, cx: Context, written: &Word) -> Option<Self> {
        if self.runs.len() > MAX_RUNS || self.width() > 40 {
            return cx.fail(written, format!("a field may have at most {MAX_RUNS} pieces and 40 bits"));
        }
        Some(self)
    }
}

/// Runs are equal if they cover the same bits, whichever format they came from.
impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at && self.from == other.from && self.width == other.width
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.runs == other.runs
    }
}

impl Eq for Field {}

impl Hash for Field {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mut sum = 0u64;
        for run in &self.runs {
            sum = sum << 21 ^ (run.from as u64) << 14 ^ (run.at as u64) << 6 ^ run.width as u64;
        }
        state.write_u64(sum);
    }
}

impl Context<'_> {
    /// Parses bit ranges such as `"3:0"` and `"15"` into their lowest bit and their width.
    pub(super) fn bit_ranges(&self, pieces: impl IntoIterator<Item = Word>, size: u8) -> Option<Vec<(u8, u8)>> {
        let range = |piece: Word| {
            let (high, low) = piece.split_once(':').unwrap_or((&piece, &piece));
            match (high.parse::<u8>(), low.parse::<u8>()) {
                (Ok(high), Ok(low)) if high < low => self.fail(&piece, "the high bit comes first"),
                (Ok(high), Ok(_)) if high >= size => self.fail(&piece, format!("there are only {size} bits")),
                (Ok(high), Ok(low)) if high / 32 != low / 32 => self.fail(&piece, "a piece must lie within one word"),
                (Ok(high), Ok(low)) => Some((low, high - low + 1)),
                _ => self.fail(&piece, "expected a bit, or `high:low`"),
            }
        };
        pieces.into_iter().map(range).collect()
    }
}
