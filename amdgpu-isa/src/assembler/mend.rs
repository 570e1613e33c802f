//! Inserts the waits and no-ops that the code needs.

use alloc::{string::ToString, vec::Vec};

use super::{AssembleError, Assembler, Code, Reference, WORD, replay::Replay};
use crate::sequence::{Finding, Jumps, Options, Placement, Sequence};

impl Code {
    /// Checks the code for missing waits and unresolved hazards, as [`Sequence::check`] does.
    #[must_use]
    pub fn check(&self, options: &Options) -> Vec<Finding> {
        self.sequence(&self.to_bytes()).check(options)
    }

    /// Returns `None` if the code is too large to analyse.
    pub(crate) fn jumps(&self) -> Option<Jumps> {
        self.sequence(&self.to_bytes()).jumps()
    }

    fn sequence<'b>(&self, bytes: &'b [u8]) -> Sequence<'b> {
        let mut sequence = Sequence::new(self.target, bytes);
        self.data.iter().for_each(|words| sequence.add_data(WORD * words.start..WORD * words.end));
        self.images.iter().for_each(|(words, image)| sequence.add_exact(WORD * words.start, *image));
        sequence
    }
}

impl Assembler {
    /// Inserts every wait and no-op that the code so far needs, so that a backend need not emit any. Call it just
    /// before [`finish`](Self::finish). Returns the warnings that no inserted instruction can resolve.
    ///
    /// Labels, branches and alignment are adjusted as the code moves, so earlier results of [`offset`](Self::offset)
    /// become invalid. [`Sequence::mend`] describes what is inserted.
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
    /// As for [`finish`](Self::finish), or if code has to move but adds a fixed number to the program counter instead
    /// of a [distance](Self::emit_with_distance) between labels. In these cases the code is unchanged.
    ///
    /// [`AssembleError::Unmended`] means that a fault has no remedy, or that the analysis cannot follow something, such
    /// as an indirect jump. Everything else is still mended, so a caller that knows the code to be safe can continue.
    pub fn mend(&mut self, options: &Options) -> Result<Vec<Finding>, AssembleError> {
        // Keep a copy to restore on failure. Only with far branches can an error come after the code has moved.
        let original = self.spare_pair.map(|_| self.clone());
        let outcome = self.mend_until_all_reach(options);
        if let (Err(_), Some(original)) = (&outcome, original) {
            *self = original;
        }
        let findings = outcome?;
        self.mended = Some(*options);
        match findings.iter().find(|finding| !finding.is_warning()) {
            Some(finding) => Err(AssembleError::Unmended { offset: finding.offset(), finding: finding.to_string() }),
            None => Ok(findings),
        }
    }

    fn mend_until_all_reach(&mut self, options: &Options) -> Result<Vec<Finding>, AssembleError> {
        let mut rounds = 0;
        self.expand_far_branches(&mut rounds)?;
        let mut findings = self.mend_once(options)?;
        while self.expand_far_branches(&mut rounds)? {
            findings = self.mend_once(options)?;
        }
        Ok(findings)
    }

    /// Mends the code once, and returns the remaining findings. The insertions may put a label out of a branch's range.
    pub(super) fn mend_once(&mut self, options: &Options) -> Result<Vec<Finding>, AssembleError> {
        self.resolve_references()?;
        let bytes = self.code.to_bytes();
        let mut sequence = self.code.sequence(&bytes);
        self.marks.iter().for_each(|mark| sequence.add_padding(WORD * mark.padding.start..WORD * mark.padding.end));
        let mending = sequence.mend(options);

        if mending.edits().iter().any(|edit| edit.placement() != Placement::Replace) {
            self.check_movable(&mending.jumps)?;
        }
        let mut findings = mending.unmended().to_vec();
        if !mending.edits().is_empty() {
            let (mended, moves) = Replay::mending(self, &mending)?;
            let moved = |old| moves.get(moves.partition_point(|it| it.0 < old)).map_or(mended.offset(), |it| it.1);
            findings.iter_mut().for_each(|finding| finding.move_by(moved));
            *self = mended;
        }
        Ok(findings)
    }

    pub(super) fn check_movable(&self, jumps: &Jumps) -> Result<(), AssembleError> {
        let fixed = jumps.distances.iter().find(|&&offset| self.reference_at(offset).is_none());
        fixed.map_or(Ok(()), |&offset| Err(AssembleError::FixedDistance { offset }))
    }

    pub(super) fn reference_at(&self, offset: usize) -> Option<&Reference> {
        let position = self.references.binary_search_by_key(&offset, |it| WORD * it.start).ok()?;
        Some(&self.references[position])
    }
}
