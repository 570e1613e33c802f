//! The first pass over a section: where labels go, and where threads may start.

use std::ops::Range;

use super::step::{Step, branch_target, step};
use crate::code_object::{Part, Section, Span, WORD};
use crate::scan::Code;

/// The code that one thread prints at a time. Its text, 15 times as long, fits in a core's cache.
const PIECE_BYTES: usize = 16 << 10;

/// A section, ready to print.
pub struct Plan<'a> {
    pub code: &'a Code<'a>,
    pub section_index: usize,
    pub pieces: Vec<Piece<'a>>,
    /// The words that a line starts at and a branch leads to.
    labels: WordSet,
}

/// Consecutive lines of the listing.
pub type Piece<'a> = Vec<Run<'a>>;

/// Whole lines of one span.
pub struct Run<'a> {
    pub part: &'a Part<'a>,
    pub span: &'a Span<'a>,
    pub range: Range<usize>,
}

impl<'a> Plan<'a> {
    /// Decodes one section of `code`.
    pub fn new(code: &'a Code<'a>, section_index: usize) -> Self {
        let section = &code.sections[section_index];
        let mut line_starts = WordSet::new(section.bytes.len());
        let mut labels = WordSet::new(section.bytes.len());
        let mut pieces = Vec::new();
        let mut piece = Piece::new();
        let mut room = PIECE_BYTES;
        for part in &section.parts {
            for span in &part.spans {
                let mut offset = span.range.start;
                while offset < span.range.end {
                    let start = offset;
                    let stop = span.range.end.min(start + room);
                    while offset < stop {
                        line_starts.insert(offset);
                        let (step, size) = step(section.bytes, part, span, offset);
                        offset += size;
                        if let Step::Instruction(instruction) = &step
                            && let Some(target) = branch_target(instruction, offset)
                        {
                            labels.insert(target);
                        }
                    }
                    let range = start..offset;
                    room = room.saturating_sub(range.len());
                    piece.push(Run { part, span, range });
                    if room == 0 {
                        pieces.push(std::mem::take(&mut piece));
                        room = PIECE_BYTES;
                    }
                }
            }
        }
        pieces.push(piece);
        labels.intersect(&line_starts);
        Self { code, section_index, pieces, labels }
    }

    /// The section that this plan is for.
    pub fn section(&self) -> &'a Section<'a> {
        &self.code.sections[self.section_index]
    }

    /// Whether the listing has a label at `offset`.
    #[inline]
    pub fn has_label(&self, offset: usize) -> bool {
        self.labels.contains(offset)
    }
}

/// A set of a section's word offsets. Other offsets are never in it.
struct WordSet(Vec<u64>);

impl WordSet {
    const BYTES_PER_BLOCK: usize = WORD * u64::BITS as usize;

    fn new(section_bytes: usize) -> Self {
        Self(vec![0; section_bytes.div_ceil(Self::BYTES_PER_BLOCK)])
    }

    fn bit(offset: usize) -> u64 {
        u64::from(offset.is_multiple_of(WORD)) << (offset % Self::BYTES_PER_BLOCK / WORD)
    }

    fn insert(&mut self, offset: usize) {
        if let Some(block) = self.0.get_mut(offset / Self::BYTES_PER_BLOCK) {
            *block |= Self::bit(offset);
        }
    }

    fn contains(&self, offset: usize) -> bool {
        let block = self.0.get(offset / Self::BYTES_PER_BLOCK);
        block.is_some_and(|block| block & Self::bit(offset) != 0)
    }

    fn intersect(&mut self, other: &Self) {
        for (block, other) in self.0.iter_mut().zip(&other.0) {
            *block &= other;
        }
    }
}
