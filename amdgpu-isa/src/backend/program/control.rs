//! Divergent control flow. A wave runs both sides of a branch, each with its own `exec` mask, and skips a side that has
//! no active lanes.

use super::{Outcome, Program, Step};
use crate::{
    assembler::Label,
    backend::BackendError,
    idiom::{self, Idiom},
    operand::{Operand, int, kind::IsScalarSource},
};

/// An if, an else or a loop that has not ended.
#[derive(Clone, Copy, Debug)]
pub(super) struct Open {
    kind: Kind,
    /// The saved lane mask. For a loop it has the lanes that entered, and for an if or else those of the other side.
    mask: Operand,
    /// The label to branch to when no lane is active.
    end: Label,
    /// Whether it contains a `break_if`, so that lanes may have left the enclosing loop.
    has_break: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    If,
    Else,
    Loop { head: Label },
}

impl Program {
    /// Starts an if, whose body runs only in the lanes that are set in `condition`, a [lane mask](Self::mask).
    ///
    /// ```
    /// use amdgpu_isa::{Target, backend::Program, operand::{int, v}, ops::*, select};
    ///
    /// let mut program = Program::new(Target::GFX1100);
    /// let is_small = program.mask().operand();
    /// program.begin_loop()?;
    /// program.emit(select!(v_cmp_gt_u32(is_small, int(10), v(0))))?;
    /// program.break_if(is_small)?;
    /// program.emit(v_lshrrev_b32(v(0), int(1), v(0)))?;
    /// program.end_loop()?;
    /// # Ok::<(), amdgpu_isa::backend::BackendError>(())
    /// ```
    ///
    /// # Errors
    /// If the condition is not a lane mask. The other control-flow methods also fail if they do not match the if or
    /// loop that is open.
    pub fn begin_if(&mut self, condition: Operand<impl IsScalarSource>) -> Outcome {
        let mask = self.mask().operand();
        self.idiom(&idiom::BEGIN_IF, &[mask, condition.any()])?;
        let end = self.label("else");
        self.open.push(Open { kind: Kind::If, mask, end, has_break: false });
        self.skip_if_no_lanes()
    }

    /// Starts the else, which runs in the lanes that skipped the if.
    pub fn begin_else(&mut self) -> Outcome {
        let open = self.close("begin_else", |kind| kind == Kind::If)?;
        self.idiom(&idiom::BEGIN_ELSE, &[open.mask])?;
        let end = self.label("end_if");
        self.open.push(Open { kind: Kind::Else, end, ..open });
        self.skip_if_no_lanes()
    }

    /// Ends an if or its else, and makes the lanes of both sides active again.
    pub fn end_if(&mut self) -> Outcome {
        let open = self.close("end_if", |kind| matches!(kind, Kind::If | Kind::Else))?;
        self.idiom(&idiom::END_IF, &[open.mask])?;
        match self.open.last_mut().filter(|_| open.has_break) {
            Some(outer) => {
                outer.has_break = true;
                self.skip_if_no_lanes()
            }
            None => Ok(()),
        }
    }

    /// Starts a loop, which runs until every lane has left it by a [`break_if`](Self::break_if).
    pub fn begin_loop(&mut self) -> Outcome {
        let mask = self.mask().operand();
        self.idiom(&idiom::BEGIN_LOOP, &[mask])?;
        let (head, end) = (self.label("loop"), self.label("end_loop"));
        self.bind(head);
        self.open.push(Open { kind: Kind::Loop { head }, mask, end, has_break: false });
        Ok(())
    }

    /// Makes the lanes in `condition` leave the innermost loop. It may be called inside an if.
    pub fn break_if(&mut self, condition: Operand<impl IsScalarSource>) -> Outcome {
        if !self.open.iter().any(|open| matches!(open.kind, Kind::Loop { .. })) {
            return Err(BackendError::Nesting { method: "break_if", open: "no loop" });
        }
        self.idiom(&idiom::BREAK_IF, &[condition.any()])?;
        self.open.iter_mut().rev().take(1).for_each(|innermost| innermost.has_break = true);
        self.skip_if_no_lanes()
    }

    /// Ends a loop. It branches back while any lane is active, and then reactivates every lane that entered the loop.
    pub fn end_loop(&mut self) -> Outcome {
        if let Some(&Open { kind: Kind::Loop { head }, .. }) = self.open.last() {
            self.branch_by(&idiom::BRANCH_IF_LANES, head)?;
        }
        let open = self.close("end_loop", |kind| matches!(kind, Kind::Loop { .. }))?;
        self.idiom(&idiom::END_LOOP, &[open.mask])
    }

    fn close(&mut self, method: &'static str, is_expected: fn(Kind) -> bool) -> Outcome<Open> {
        let open = self.open.pop_if(|open| is_expected(open.kind)).ok_or_else(|| self.misplaced(method))?;
        self.bind(open.end);
        Ok(open)
    }

    pub(super) fn check_closed(&self) -> Outcome {
        if self.open.is_empty() { Ok(()) } else { Err(self.misplaced("assemble")) }
    }

    fn misplaced(&self, method: &'static str) -> BackendError {
        let open = match self.open.last().map(|open| open.kind) {
            None => "nothing",
            Some(Kind::If) => "an if",
            Some(Kind::Else) => "an else",
            Some(Kind::Loop { .. }) => "a loop",
        };
        BackendError::Nesting { method, open }
    }

    /// Branches past the innermost construct if no lane is active, since scalar instructions would run despite `exec`.
    fn skip_if_no_lanes(&mut self) -> Outcome {
        self.open.last().map(|open| open.end).map_or(Ok(()), |end| self.branch_by(&idiom::BRANCH_IF_NO_LANES, end))
    }

    fn branch_by(&mut self, idiom: &Idiom, to: Label) -> Outcome {
        let branches = self.expand(idiom, &[int(0).any()])?;
        self.steps.extend(branches.into_iter().map(|branch| Step::Branch(branch, to)));
        Ok(())
    }
}
