//! Finished code.

use alloc::{borrow::Cow, vec::Vec};
use core::{fmt, hash, iter, ops::Range};

use super::{Label, Mark, Reference, WORD, label::Stamps};
use crate::{
    encode::{Encoded, MAX_WORDS},
    instruction::Instruction,
    isa::Modifier,
    target::Target,
};

/// The output of an [`Assembler`](super::Assembler): legal instructions for one target, and data.
///
/// With the Cargo feature `text`, it displays as assembly that `llvm-mc` assembles to the same bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    pub(super) target: Target,
    pub(super) words: Vec<u32>,
    pub(super) alignment: usize,
    /// The position of each label, once it is bound. All positions in this struct are in words.
    pub(super) labels: Vec<Option<usize>>,
    pub(super) stamps: Incidental<Stamps>,
    pub(super) data: Vec<Range<usize>>,
    /// The image instructions and their positions. Before GFX10, the machine code does not give the address's width.
    pub(super) images: Vec<(Range<usize>, Instruction)>,
    /// Whether the code takes a label's address. Data at its end then counts as constants, outside the kernel's symbol.
    pub(super) has_constants: bool,
    pub(super) notes: Incidental<Notes>,
}

/// The label names, comments and other source details that the listing needs.
#[derive(Clone)]
#[cfg_attr(not(feature = "text"), allow(dead_code))]
pub(super) struct Notes {
    pub names: Vec<Cow<'static, str>>,
    pub comments: Vec<Cow<'static, str>>,
    pub marks: Vec<Mark>,
    pub references: Vec<Reference>,
}

/// A wrapper for a field that is ignored when `Code` is compared or hashed.
#[derive(Clone)]
pub(super) struct Incidental<T>(pub T);

impl<T> PartialEq for Incidental<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Incidental<T> {}

impl<T> hash::Hash for Incidental<T> {
    fn hash<H: hash::Hasher>(&self, _: &mut H) {}
}

impl<T> fmt::Debug for Incidental<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// One instruction or data word of [`Code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CodeItem {
    /// An instruction, and its size in bytes.
    Instruction(Instruction, usize),
    /// A word of data.
    Data(u32),
}

impl Code {
    pub(super) const fn new(target: Target) -> Self {
        Self {
            target,
            words: Vec::new(),
            alignment: WORD,
            labels: Vec::new(),
            stamps: Incidental(Stamps::new()),
            data: Vec::new(),
            images: Vec::new(),
            has_constants: false,
            notes: Incidental(Notes {
                names: Vec::new(),
                comments: Vec::new(),
                marks: Vec::new(),
                references: Vec::new(),
            }),
        }
    }

    /// Records the instruction that is about to be appended, if decoding might not fully recover it.
    #[inline]
    pub(super) fn remember(&mut self, instruction: &Instruction, encoded: &Encoded) {
        if instruction.opcode().interface().modifiers.has(Modifier::Dmask) {
            self.images.push((self.words.len()..self.words.len() + encoded.as_words().len(), *instruction));
        }
    }

    /// The target that the code was encoded for.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The code as 32-bit words. In GPU memory, each is little-endian.
    pub fn as_words(&self) -> &[u32] {
        &self.words
    }

    /// The code as bytes, in memory order.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The size of the code in bytes.
    pub const fn size(&self) -> usize {
        WORD * self.words.len()
    }

    /// The alignment in bytes that the code's address needs, so that every `align` in it holds.
    pub const fn alignment(&self) -> usize {
        self.alignment
    }

    /// The byte offset of a label, or `None` if it was never bound or is from another assembler.
    pub fn offset_of(&self, label: Label) -> Option<usize> {
        Some(WORD * self.stamps.0.has(label).then(|| self.labels[label.index()])??)
    }

    /// Iterates over the instructions and data in order, each with its byte offset.
    pub fn items(&self) -> impl Iterator<Item = (usize, CodeItem)> + Clone {
        let (mut data, mut images) = (self.data.iter().peekable(), self.images.iter().peekable());
        let mut next = 0;
        iter::from_fn(move || {
            let (position, &word) = (next, self.words.get(next)?);
            data.next_if(|run| run.end <= position);
            if data.peek().is_some_and(|run| run.contains(&position)) {
                next += 1;
                return Some((WORD * position, CodeItem::Data(word)));
            }
            let (instruction, size) = match images.next_if(|(words, _)| words.start == position) {
                Some((words, image)) => (*image, WORD * words.len()),
                None => self.decode(position),
            };
            next += size / WORD;
            Some((WORD * position, CodeItem::Instruction(instruction, size)))
        })
    }

    /// The size in bytes, without the constants at the end.
    #[cfg(feature = "code-object")]
    pub(crate) fn size_before_constants(&self) -> usize {
        let mut end = self.words.len();
        for run in self.data.iter().rev().filter(|_| self.has_constants) {
            if self.words[run.end..end].iter().any(|&word| word != self.target.padding_word()) {
                break;
            }
            end = run.start;
        }
        WORD * end
    }

    /// The byte range of each run of data that is at the end of the code, or whose address the code takes.
    #[cfg(feature = "code-object")]
    pub(crate) fn constants(&self) -> impl Iterator<Item = Range<usize>> {
        let distances = self.notes.0.references.iter().filter(|it| self.has_constants && it.distance.is_some());
        let mut addressed: Vec<usize> = distances.filter_map(|it| self.offset_of(it.to)).collect();
        addressed.sort_unstable();
        let end = self.size_before_constants();
        self.data.iter().map(|run| WORD * run.start..WORD * run.end).filter(move |run| {
            let next = addressed.get(addressed.partition_point(|&offset| offset < run.start));
            run.start >= end || next.is_some_and(|offset| run.contains(offset))
        })
    }

    pub(super) fn mark_as_data(&mut self, words: Range<usize>) {
        match self.data.last_mut() {
            Some(last) if last.end == words.start => last.end = words.end,
            _ if words.is_empty() => {}
            _ => self.data.push(words),
        }
    }

    pub(super) fn decode(&self, position: usize) -> (Instruction, usize) {
        let mut bytes = [[0; WORD]; MAX_WORDS];
        iter::zip(&mut bytes, &self.words[position..]).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        self.target.decode(bytes.as_flattened()).expect("what was encoded decodes")
    }
}

impl AsRef<[u32]> for Code {
    fn as_ref(&self) -> &[u32] {
        self.as_words()
    }
}
