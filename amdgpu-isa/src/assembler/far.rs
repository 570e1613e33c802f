//! Label addresses, calls, and far branches, whose destinations are beyond the range of a 16-bit offset.

use alloc::vec::Vec;

use super::{AssembleError, Assembler, Label, PLACEHOLDER, Reference, WORD, replay::Replay};
use crate::{
    facts::Flag,
    idiom::{self, Idiom},
    instruction::Instruction,
    operand::{Operand, Value, int, kind::IsScalar, literal},
};

/// After this many rounds of expansion, branches that are nearly out of range are expanded too. Each expansion can push
/// another branch out of range, so without a margin there could be one round per branch.
const EXACT_ROUNDS: u32 = 3;

impl Assembler {
    /// Lets branches and calls reach any label. One whose 16-bit offset is too small becomes a jump through a register.
    ///
    /// Such a jump overwrites `spare_pair`, so those two SGPRs must not be live across any branch. It preserves `scc`.
    /// Its hazards are mended, with the options passed to [`mend`](Self::mend) if that was called.
    ///
    /// ```
    /// use amdgpu_isa::{Assembler, Target, operand::{int, s_range}, ops::*};
    ///
    /// let mut asm = Assembler::new(Target::GFX1200);
    /// asm.allow_far_branches(s_range(20, 21))?;
    /// let far = asm.label("far");
    /// asm.branch(s_cbranch_scc1, far)?;
    /// (0..40_000).try_for_each(|_| asm.emit(s_nop(int(0))))?;
    /// asm.bind(far)?;
    /// asm.emit(s_endpgm())?;
    /// assert!(asm.finish()?.to_string().contains("s_setpc_b64 s[20:21]"));
    /// # Ok::<(), amdgpu_isa::AssembleError>(())
    /// ```
    ///
    /// # Errors
    /// If `spare_pair` is not an aligned pair of the target's SGPRs.
    pub fn allow_far_branches(&mut self, spare_pair: Operand<impl IsScalar>) -> Result<(), AssembleError> {
        self.idiom(&idiom::ADD_DISTANCE, &[spare_pair.any(), int(0).any(), int(0).any()])?;
        self.idiom(&idiom::READ_PC, &[spare_pair.any()])?;
        self.spare_pair = Some(spare_pair.any());
        Ok(())
    }

    /// Adds instructions that compute a label's address in an SGPR pair. The label may come before or after them. They
    /// overwrite `scc`.
    ///
    /// In a code object, any data at the label and any data at the end of the code get local symbols, so that tools do
    /// not decode them as instructions. The kernel's symbol does not include the data at the end.
    ///
    /// ```
    /// use amdgpu_isa::{Assembler, Target, operand::{int, s, s_range}, ops::*};
    ///
    /// let mut asm = Assembler::new(Target::GFX1200);
    /// let primes = asm.label("primes");
    /// asm.emit_address(s_range(0, 1), primes)?;
    /// asm.emit(s_load_b32(s(2), s_range(0, 1), int(8)))?;
    /// asm.emit(s_endpgm())?;
    /// asm.bind(primes)?;
    /// asm.data(&[2, 3, 5, 7]);
    /// asm.finish()?;
    /// # Ok::<(), amdgpu_isa::AssembleError>(())
    /// ```
    ///
    /// # Errors
    /// If `pair` is not an aligned pair of the target's SGPRs.
    pub fn emit_address(&mut self, pair: Operand<impl IsScalar>, of: Label) -> Result<(), AssembleError> {
        self.emit_address_by(&idiom::ADD_DISTANCE, pair.any(), of)?;
        self.code.has_constants = true;
        Ok(())
    }

    /// Adds a call to a subroutine within the code. The call puts the return address in the SGPR pair `link`, and
    /// preserves `scc`. The subroutine must return with `s_setpc_b64` of that pair.
    ///
    /// # Errors
    /// If `link` is not an aligned pair of the target's SGPRs.
    pub fn call(&mut self, link: Operand<impl IsScalar>, subroutine: Label) -> Result<(), AssembleError> {
        if idiom::CALL.exists_on(self.target()) {
            self.emit_branch_idiom(&idiom::CALL, &[link.any(), int(0).any()], subroutine)
        } else {
            self.emit_jump(&idiom::CALL_ADDRESS, link.any(), subroutine)
        }
    }

    /// Expands an idiom, and checks that all of its instructions are legal on the target.
    pub(crate) fn idiom(&self, idiom: &Idiom, operands: &[Operand]) -> Result<Vec<Instruction>, AssembleError> {
        let code = idiom.instructions(self.target(), operands).ok_or(AssembleError::NoIdiom { idiom: idiom.name })?;
        code.iter().try_for_each(|instruction| self.target().encode(instruction).map(drop))?;
        Ok(code)
    }

    pub(crate) fn emit_branch_idiom(
        &mut self,
        idiom: &Idiom,
        operands: &[Operand],
        to: Label,
    ) -> Result<(), AssembleError> {
        self.idiom(idiom, operands)?.into_iter().try_for_each(|branch| self.emit_branch(branch, to))
    }

    fn emit_address_by(&mut self, addition: &Idiom, pair: Operand, of: Label) -> Result<(), AssembleError> {
        // A label that is already bound is at a lower address, so the distance is negative.
        let high_word = if self.position(of)?.is_some() { -1 } else { 0 };
        let read = self.idiom(&idiom::READ_PC, &[pair])?;
        let extension = self.idiom(&idiom::EXTEND_PC, &[pair])?;
        let addition = self.idiom(addition, &[pair, literal(PLACEHOLDER).any(), int(high_word).any()])?;

        read.into_iter().try_for_each(|instruction| self.emit(instruction))?;
        let pc = self.label("pc");
        self.bind(pc)?;
        for instruction in extension.into_iter().chain(addition) {
            match instruction.operands().position(|it| it.value() == Value::Literal(PLACEHOLDER)) {
                Some(index) => self.refer(instruction, of, Some((index, pc)))?,
                None => self.emit(instruction)?,
            }
        }
        Ok(())
    }

    fn emit_jump(&mut self, jump: &Idiom, pair: Operand, to: Label) -> Result<(), AssembleError> {
        let jump = self.idiom(jump, &[pair])?;
        self.emit_address_by(&idiom::ADD_DISTANCE_KEEPING_SCC, pair, to)?;
        Ok(jump.into_iter().try_for_each(|instruction| self.emit(instruction))?)
    }

    pub(super) fn emit_far_branch(&mut self, branch: Instruction, to: Label) -> Result<(), AssembleError> {
        let flags = self.target().facts(&branch)?.flags();
        let spare_pair = self.spare_pair.expect("only then is a branch made far");
        if let (true, Some(link)) = (flags.contains(Flag::Call), branch.operand(0)) {
            return self.emit_jump(&idiom::CALL_ADDRESS, link, to);
        } else if flags.contains(Flag::Unconditional) {
            return self.emit_jump(&idiom::JUMP_TO_ADDRESS, spare_pair, to);
        }
        // Not every condition has an inverse, so the conditional branch is kept, and targets the far jump.
        let (taken, not_taken) = (self.label("taken"), self.label("not_taken"));
        self.emit_branch(branch, taken)?;
        self.emit_branch_idiom(&idiom::BRANCH, &[int(0).any()], not_taken)?;
        self.bind(taken)?;
        self.emit_jump(&idiom::JUMP_TO_ADDRESS, spare_pair, to)?;
        self.bind(not_taken)
    }

    /// If far branches are allowed, expands branches until all are in range. Returns whether the code changed.
    ///
    /// `rounds` accumulates across calls, because the mending between them can also push branches out of range.
    pub(super) fn expand_far_branches(&mut self, rounds: &mut u32) -> Result<bool, AssembleError> {
        let first_round = *rounds;
        while self.spare_pair.is_some() && self.references.iter().any(|it| self.is_far(it, 0)) {
            // The margin is capped so that the short branches within a far branch are never expanded themselves.
            let margin = rounds.checked_sub(EXACT_ROUNDS).map_or(0, |extra| 256 << extra.min(6));
            let far = self.references.iter().filter(|it| self.is_far(it, margin));
            let far: Vec<_> = far.map(|it| WORD * it.start).collect();
            let jumps = self.code.jumps().unwrap_or_default();
            self.check_movable(&jumps)?;
            *self = Replay::with_far_branches(self, &jumps, &far)?;
            *rounds += 1;
        }
        Ok(*rounds > first_round)
    }

    fn is_far(&self, reference: &Reference, margin: i64) -> bool {
        let Some(position) = self.code.labels[reference.to.index()] else { return false };
        let reach = i64::from(i16::MIN) + margin..=i64::from(i16::MAX) - margin;
        reference.distance.is_none() && !reach.contains(&(position as i64 - reference.end as i64))
    }
}
