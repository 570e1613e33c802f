//! Reassembles the code with edits applied, so that labels, branches and alignment stay correct.

use alloc::{collections::BTreeMap, format, vec, vec::Vec};
use core::{iter::Peekable, ops::Range, slice};

use super::{AssembleError, Assembler, Code, Label, Mark, Purpose, Reference, WORD};
use crate::{
    instruction::Instruction,
    sequence::{Edit, Finding, Jumps, Mending, Placement},
};

/// Pairs of an old offset and its new offset, sorted by the old one.
type Moves = Vec<(usize, usize)>;

/// Copies the code of `old` into `new`. All offsets in this struct refer to the old code.
pub(super) struct Replay<'a> {
    old: &'a Assembler,
    new: Assembler,
    /// The offset up to which the old code has been processed.
    done: usize,
    edits: Peekable<slice::Iter<'a, Edit>>,
    marks: Peekable<slice::Iter<'a, Mark>>,
    references: Peekable<slice::Iter<'a, Reference>>,
    /// The branches that had a numeric offset instead of a label, each with a new label for its destination.
    branches: BTreeMap<usize, Label>,
    destinations: BTreeMap<usize, Label>,
    /// The sorted offsets of the branches to expand into far branches.
    far: &'a [usize],
}

impl<'a> Replay<'a> {
    /// Applies the edits. Also returns the new offsets of the instructions that the findings refer to.
    pub fn mending(old: &'a Assembler, mending: &'a Mending) -> Result<(Assembler, Moves), AssembleError> {
        Self::run(Self::new(old, mending.edits()), &mending.jumps, mending.unmended())
    }

    pub fn with_far_branches(old: &'a Assembler, jumps: &Jumps, far: &'a [usize]) -> Result<Assembler, AssembleError> {
        Ok(Self::run(Self { far, ..Self::new(old, &[]) }, jumps, &[])?.0)
    }

    fn run(mut replay: Self, jumps: &Jumps, findings: &[Finding]) -> Result<(Assembler, Moves), AssembleError> {
        jumps.branches.iter().for_each(|&offset| replay.label_if_numeric(offset));
        let mut moves = Vec::new();
        for offset in replay.stops(findings) {
            replay.copy_until(offset);
            replay.insert(offset, Placement::Start)?;
            replay.repeat_marks(offset)?;
            if offset == replay.done {
                replay.insert(offset, Placement::Before)?;
                moves.push((offset, replay.new.offset()));
                replay.repeat_instruction(offset)?;
                replay.insert(offset, Placement::After)?;
            }
        }
        Ok((replay.new, moves))
    }

    fn new(old: &'a Assembler, edits: &'a [Edit]) -> Self {
        let mut code = Code::new(old.target());
        code.labels = vec![None; old.names.len()];
        code.stamps = old.code.stamps.clone();
        code.has_constants = old.code.has_constants;
        code.words.reserve(old.code.words.len() + edits.len());
        let &Assembler { spare_pair, mended, .. } = old;
        Self {
            old,
            new: Assembler { code, names: old.names.clone(), spare_pair, mended, ..Assembler::new(old.target()) },
            done: 0,
            edits: edits.iter().peekable(),
            marks: old.marks.iter().peekable(),
            references: old.references.iter().peekable(),
            branches: BTreeMap::new(),
            destinations: BTreeMap::new(),
            far: &[],
        }
    }

    fn label_if_numeric(&mut self, offset: usize) {
        if self.old.reference_at(offset).is_some() {
            return;
        }
        let (branch, size) = self.old.code.instruction_at(offset / WORD);
        let distance = branch.branch_offset().map(|words| WORD.cast_signed() * isize::from(words));
        let destination = distance.and_then(|distance| (offset + size).checked_add_signed(distance));
        if let Some(destination) = destination.filter(|&it| it <= self.old.offset()) {
            let make_label = || self.new.label(format!("{destination:#x}"));
            self.branches.insert(offset, *self.destinations.entry(destination).or_insert_with(make_label));
        }
    }

    /// Returns the sorted offsets at which the replay must do more than copy words.
    fn stops(&self, findings: &[Finding]) -> Vec<usize> {
        let mut stops: Vec<_> = self.edits.clone().map(Edit::offset).collect();
        stops.extend(self.old.marks.iter().flat_map(|mark| [WORD * mark.padding.start, WORD * mark.padding.end]));
        stops.extend(self.old.references.iter().map(|reference| WORD * reference.start));
        stops.extend(self.branches.keys().chain(self.destinations.keys()));
        for finding in findings {
            stops.push(finding.offset());
            stops.extend(finding.earlier().map(|(offset, _)| offset));
        }
        stops.push(self.old.offset());
        stops.sort();
        stops.dedup();
        stops
    }

    fn copy_until(&mut self, offset: usize) {
        if self.done < offset {
            self.new.code.append(&self.old.code, self.done / WORD..offset / WORD);
            self.done = offset;
        }
    }

    fn take(&mut self, offset: usize, placement: Placement) -> Option<Instruction> {
        self.edits.next_if(|edit| (edit.offset(), edit.placement()) == (offset, placement)).map(Edit::instruction)
    }

    fn insert(&mut self, offset: usize, placement: Placement) -> Result<(), AssembleError> {
        while let Some(instruction) = self.take(offset, placement) {
            self.new.emit(instruction)?;
        }
        Ok(())
    }

    /// Repeats the calls of `bind`, `align` and `comment` that were made at an offset, and skips their old padding.
    fn repeat_marks(&mut self, offset: usize) -> Result<(), AssembleError> {
        while let Some(mark) = self.marks.next_if(|mark| WORD * mark.padding.start <= offset) {
            match mark.purpose {
                Purpose::Bind(label) => self.new.bind(label)?,
                Purpose::Align(bytes) => self.new.align(bytes)?,
                Purpose::Comment(position) => self.new.comment(self.old.comments[position].clone()),
            }
            self.done = self.done.max(WORD * mark.padding.end);
        }
        self.destinations.get(&offset).map_or(Ok(()), |&label| self.new.bind(label))
    }

    /// Emits the instruction at `offset` if it has an edit or refers to a label. Any other is left for `copy_until`.
    fn repeat_instruction(&mut self, offset: usize) -> Result<(), AssembleError> {
        let replacement = self.take(offset, Placement::Replace);
        if let Some(reference) = self.references.next_if(|reference| WORD * reference.start == offset) {
            self.done = WORD * reference.end;
            if self.far.binary_search(&offset).is_ok() {
                return self.new.emit_far_branch(reference.instruction, reference.to);
            }
            return self.new.refer(replacement.unwrap_or(reference.instruction), reference.to, reference.distance);
        }
        let label = self.branches.get(&offset).copied();
        let is_followed = self.edits.peek().is_some_and(|edit| edit.offset() == offset);
        if replacement.is_none() && label.is_none() && !is_followed {
            return Ok(());
        }
        let (instruction, size) = self.old.code.instruction_at(offset / WORD);
        match (replacement, label) {
            (_, Some(label)) => self.new.emit_branch(replacement.unwrap_or(instruction), label)?,
            (Some(replacement), None) => self.new.emit(replacement)?,
            (None, None) => self.copy_until(offset + size),
        }
        self.done = offset + size;
        Ok(())
    }
}

impl Code {
    /// Appends a range of another `Code`'s words, with its records of image instructions and data.
    fn append(&mut self, other: &Self, words: Range<usize>) {
        let start = self.words.len();
        let moved = |it: Range<usize>| start + it.start - words.start..start + it.end - words.start;
        self.words.extend_from_slice(&other.words[words.clone()]);

        let images = &other.images[other.images.partition_point(|image| image.0.start < words.start)..];
        let images = images.iter().take_while(|image| image.0.start < words.end);
        self.images.extend(images.map(|(range, image)| (moved(range.clone()), *image)));

        let data = &other.data[other.data.partition_point(|run| run.end <= words.start)..];
        for run in data.iter().take_while(|run| run.start < words.end) {
            self.mark_as_data(moved(run.start.max(words.start)..run.end.min(words.end)));
        }
    }

    fn instruction_at(&self, position: usize) -> (Instruction, usize) {
        match self.images.binary_search_by_key(&position, |image| image.0.start).map(|found| &self.images[found]) {
            Ok((words, image)) => (*image, WORD * words.len()),
            Err(_) => self.decode(position),
        }
    }
}
