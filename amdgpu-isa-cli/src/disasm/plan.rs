//! The first pass over a section. It finds where labels go, and splits the code into pieces for the threads.

use std::cell::RefCell;
use std::ops::Range;

use amdgpu_isa_files::code_object::{Part, Section, Span};

use super::sizes::Sizes;
use super::step::{Step, branch_target, step};
use crate::WORD;
use crate::scan::Code;

/// The bytes of code in one piece. The piece's text is about 15 times as long, and fits in a core's cache.
const PIECE_BYTES: usize = 16 << 10;

thread_local! {
    static SIZES: RefCell<Sizes> = const { RefCell::new(Sizes::new()) };
}

/// A section, ready to print.
pub struct Plan<'a> {
    pub code: &'a Code<'a>,
    pub section_index: usize,
    pub pieces: Vec<Piece<'a>>,
    /// One mark for each 32-bit word of the section.
    marks: Vec<Mark>,
}

/// Consecutive lines of the listing, which one thread prints as a unit.
pub type Piece<'a> = Vec<Run<'a>>;

/// A range of bytes within one span, which starts and ends on a line boundary.
pub struct Run<'a> {
    pub part: &'a Part<'a>,
    pub span: &'a Span<'a>,
    pub range: Range<usize>,
}

impl<'a> Plan<'a> {
    /// Decodes one section of `code`.
    pub fn new(code: &'a Code<'a>, section_index: usize) -> Self {
        let section = &code.sections[section_index];
        let mut marks = vec![Mark::default(); section.bytes.len().div_ceil(WORD)];
        let mut pieces = Vec::new();
        let mut piece = Piece::new();
        let mut room = PIECE_BYTES;
        for part in &section.parts {
            for span in &part.spans {
                let mut offset = span.range.start;
                while offset < span.range.end {
                    let start = offset;
                    let stop = span.range.end.min(start + room);
                    let run = Run { part, span, range: start..stop };
                    offset = SIZES.with_borrow_mut(|sizes| mark_lines(section, &run, sizes, &mut marks));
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
        Self { code, section_index, pieces, marks }
    }

    /// The section that this plan is for.
    pub fn section(&self) -> &'a Section<'a> {
        &self.code.sections[self.section_index]
    }

    /// Returns the mark that the first pass left at `offset`.
    #[inline]
    pub fn mark(&self, offset: usize) -> Mark {
        let mark = self.marks.get(offset / WORD).filter(|_| offset.is_multiple_of(WORD));
        mark.copied().unwrap_or_default()
    }
}

/// The first pass's results for one word: whether a line starts there, whether it is a branch target, and a size.
#[derive(Clone, Copy, Default)]
pub struct Mark(u8);

impl Mark {
    const STARTS_LINE: u8 = 1 << 7;
    const IS_DESTINATION: u8 = 1 << 6;
    const PLAIN_BYTES: u8 = Self::IS_DESTINATION - 1;

    /// Whether a line starts here, and a branch leads to it.
    pub fn has_label(self) -> bool {
        self.0 & !Self::PLAIN_BYTES == Self::STARTS_LINE | Self::IS_DESTINATION
    }

    /// The size of the instruction that starts here, if its bytes alone decide its text. Otherwise 0.
    pub fn plain_bytes(self) -> usize {
        (self.0 & Self::PLAIN_BYTES).into()
    }
}

/// Marks the lines that start in a run, and returns the offset at which the last one ends.
fn mark_lines(section: &Section, run: &Run, sizes: &mut Sizes, marks: &mut [Mark]) -> usize {
    let Run { part, span, range } = run;
    sizes.set_target(part.target);
    let mut offset = range.start;
    while offset < range.end {
        let bytes = &section.bytes[offset..span.range.end];
        if let Some(size) = sizes.get(bytes).filter(|_| !span.is_data && offset.is_multiple_of(WORD)) {
            marks[offset / WORD].0 |= Mark::STARTS_LINE | size as u8;
            offset += size;
            continue;
        }
        let (step, size) = step(section.bytes, part, span, offset);
        let mut mark = if offset.is_multiple_of(WORD) { Mark::STARTS_LINE } else { 0 };
        if let Step::Instruction(instruction) = &step {
            match instruction.branch_offset() {
                None => {
                    mark |= size as u8;
                    sizes.insert(&bytes[..size]);
                }
                Some(words) => {
                    let destination = branch_target(words, offset + size).and_then(|to| marks.get_mut(to / WORD));
                    destination.into_iter().for_each(|it| it.0 |= Mark::IS_DESTINATION);
                }
            }
        }
        marks[offset / WORD].0 |= mark;
        offset += size;
    }
    offset
}
