//! Inserting the waits and nops that the code needs.

use alloc::{collections::BTreeMap, string::ToString, vec::Vec};
use core::{iter::Peekable, slice};

use super::{AssembleError, Assembler, Code, CodeItem, Label, Mark, Purpose, WORD};
use crate::{
    instruction::Instruction,
    sequence::{Edit, Finding, Options, Placement, Sequence},
};

impl Code {
    /// Its faults, as for [`Sequence::check`].
    #[must_use]
    pub fn check(&self, options: &Options) -> Vec<Finding> {
        self.sequence(&self.to_bytes()).check(options)
    }

    fn sequence<'b>(&self, bytes: &'b [u8]) -> Sequence<'b> {
        let mut sequence = Sequence::new(self.target, bytes);
        self.data.iter().for_each(|words| sequence.add_data(WORD * words.start..WORD * words.end));
        self.images.iter().for_each(|(words, image)| sequence.add_exact(WORD * words.start, *image));
        sequence
    }
}

impl Assembler {
    /// Inserts every wait and nop that the code so far needs, so that a backend writes none. Call it just before
    /// [`finish`](Self::finish). It gives the warnings that no instruction can mend.
    ///
    /// Labels, branches and alignment move with the code, so an earlier [`offset`](Self::offset) no longer holds.
    /// [`Sequence::mend`] says what is inserted.
    ///
    /// ```
    /// use amdgpu_isa::{Assembler, Target, operand::{s_range, v}, ops::*, sequence::Options};
    ///
    /// let mut asm = Assembler::new(Target::GFX942);
    /// asm.emit(global_load_b32(v(1), v(0), s_range(0, 1)))?;
    /// asm.emit(v_rcp_f32(v(2), v(1)))?;
    /// asm.emit(v_add_f32(v(3), v(2), v(1)))?;
    /// asm.mend(&Options::new())?;
    /// let listing = asm.finish()?.to_string();
    /// let mnemonics: Vec<_> = listing.lines().filter_map(|line| line.split_whitespace().next()).collect();
    /// assert_eq!(mnemonics, ["global_load_dword", "s_waitcnt", "v_rcp_f32_e32", "s_nop", "v_add_f32_e32"]);
    /// # Ok::<(), amdgpu_isa::AssembleError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`finish`](Self::finish), or if the code adds a number to the program counter where it should add the
    /// [distance](Self::emit_with_distance) between labels. Nothing changes then.
    ///
    /// [`AssembleError::Unmended`] says that something cannot be followed, such as an indirect jump. The rest is
    /// mended even so, and a caller who knows better may go on.
    pub fn mend(&mut self, options: &Options) -> Result<Vec<Finding>, AssembleError> {
        self.resolve_references()?;
        let bytes = self.code.to_bytes();
        let mut sequence = self.code.sequence(&bytes);
        self.marks.iter().for_each(|mark| sequence.add_padding(WORD * mark.padding.start..WORD * mark.padding.end));
        let mending = sequence.mend(options);

        let is_fixed = |&offset: &usize| self.references.binary_search_by_key(&offset, |it| WORD * it.start).is_err();
        let moves_code = mending.edits().iter().any(|edit| edit.placement() != Placement::Replace);
        if let Some(offset) = mending.distances().iter().copied().find(is_fixed).filter(|_| moves_code) {
            return Err(AssembleError::FixedDistance { offset });
        }
        let mut findings = mending.unmended().to_vec();
        if !mending.edits().is_empty() {
            let (mended, moves) = self.edited(mending.edits())?;
            let moved = |old| moves.get(moves.partition_point(|it| it.0 < old)).map_or(mended.offset(), |it| it.1);
            findings.iter_mut().for_each(|finding| finding.move_by(moved));
            *self = mended;
        }
        match findings.iter().find(|finding| !finding.is_warning()) {
            Some(finding) => Err(AssembleError::Unmended { offset: finding.offset(), finding: finding.to_string() }),
            None => Ok(findings),
        }
    }

    /// Makes every call again, with the edits between. It also gives each item's old and new offsets.
    fn edited(&self, edits: &[Edit]) -> Result<(Self, Vec<(usize, usize)>), AssembleError> {
        let mut code = Code::new(self.target());
        code.labels = alloc::vec![None; self.names.len()];
        code.stamps = self.code.stamps.clone();
        code.words.reserve(self.code.words.len() + edits.len());
        let mut replay = Replay {
            new: Self { code, names: self.names.clone(), ..Self::new(self.target()) },
            edits: edits.iter().peekable(),
            marks: self.marks.iter().peekable(),
            destinations: BTreeMap::new(),
        };
        let items: Vec<_> = self.code.items().collect();
        let mut references = self.references.iter().peekable();
        replay.label_numeric_branches(&items, self);

        let (mut moves, mut padding_end) = (Vec::with_capacity(items.len()), 0);
        for &(offset, item) in &items {
            replay.insert(offset, Placement::Start)?;
            padding_end = padding_end.max(replay.repeat_marks(offset)?);
            if offset < padding_end {
                continue;
            }
            replay.insert(offset, Placement::Before)?;
            moves.push((offset, replay.new.offset()));
            let replacement = replay.take(offset, Placement::Replace);
            match (item, references.next_if(|reference| WORD * reference.start == offset)) {
                (CodeItem::Data(word), _) => replay.new.data(&[word]),
                (_, Some(it)) => replay.new.refer(replacement.unwrap_or(it.instruction), it.to, it.distance)?,
                (CodeItem::Instruction(instruction, size), None) => {
                    replay.emit(replacement.unwrap_or(instruction), offset + size)?;
                }
            }
            replay.insert(offset, Placement::After)?;
        }
        replay.repeat_marks(self.offset())?;
        Ok((replay.new, moves))
    }
}

struct Replay<'a> {
    new: Assembler,
    edits: Peekable<slice::Iter<'a, Edit>>,
    marks: Peekable<slice::Iter<'a, Mark>>,
    /// By old offset, a label for each place that a branch leads to by a number.
    destinations: BTreeMap<usize, Label>,
}

/// Where a branch that ends at `end` leads.
fn destination(instruction: &Instruction, end: usize) -> Option<usize> {
    end.checked_add_signed(WORD.cast_signed() * isize::from(instruction.branch_offset()?))
}

impl Replay<'_> {
    fn label_numeric_branches(&mut self, items: &[(usize, CodeItem)], old: &Assembler) {
        let is_start = |it: &usize| *it == old.offset() || items.binary_search_by_key(it, |item| item.0).is_ok();
        for &(offset, item) in items {
            let CodeItem::Instruction(instruction, size) = item else { continue };
            let has_label = || old.references.binary_search_by_key(&offset, |it| WORD * it.start).is_ok();
            if let Some(destination) =
                destination(&instruction, offset + size).filter(|it| !has_label() && is_start(it))
            {
                self.destinations
                    .entry(destination)
                    .or_insert_with(|| self.new.label(alloc::format!("{destination:#x}")));
            }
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

    /// Binds and aligns as was done at an offset. It gives the offset at which their padding ended.
    fn repeat_marks(&mut self, offset: usize) -> Result<usize, AssembleError> {
        let mut padding_end = 0;
        while let Some(mark) = self.marks.next_if(|mark| WORD * mark.padding.start <= offset) {
            match mark.purpose {
                Purpose::Bind(label) => self.new.bind(label)?,
                Purpose::Align(bytes) => self.new.align(bytes)?,
            }
            padding_end = WORD * mark.padding.end;
        }
        if let Some(&label) = self.destinations.get(&offset) {
            self.new.bind(label)?;
        }
        Ok(padding_end)
    }

    fn emit(&mut self, instruction: Instruction, old_end: usize) -> Result<(), AssembleError> {
        let is_numeric = !self.destinations.is_empty();
        match is_numeric.then(|| self.destinations.get(&destination(&instruction, old_end)?)).flatten() {
            Some(&label) => self.new.emit_branch(instruction, label),
            None => Ok(self.new.emit(instruction)?),
        }
    }
}
