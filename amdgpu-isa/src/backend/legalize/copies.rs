//! Moves between registers of any file and width.

use alloc::{vec, vec::Vec};

use super::{Measured, Planned, Planner};
use crate::{
    backend::BackendError,
    idiom::{self, Idiom, is_plain, part},
    isa::class,
    operand::{Operand, RegisterFile, Value, int},
};

/// One candidate for writing a register: an idiom, and the operands that follow its destination.
pub(super) type Way = (&'static Idiom, Vec<Operand>);

impl Planner {
    pub(super) fn copy(&mut self, to: Operand, from: Operand) -> Planned {
        Ok(self.measured_copy(to, from)?.code)
    }

    pub(super) fn measured_copy(&mut self, to: Operand, from: Operand) -> Result<Measured, BackendError> {
        let wrong_width = BackendError::CopyWidth { to, from };
        let widths = 1..=self.target.register_count(RegisterFile::Vgpr);
        let count = width(to).filter(|count| widths.contains(count) && is_plain(to) && is_plain(from));
        let count = count.ok_or(wrong_width.clone())?;
        match from.value() {
            Value::Named(register) if register.info().class == class::NULL => self.measured_copy(to, int(0).any()),
            // A value that the hardware supplies, such as `src_shared_base`, cannot be copied one half at a time.
            Value::Named(register) if register.info().dwords == 0 && count == 2 => {
                let ways = plain_moves(to, from, count);
                self.shortest(to, ways).or_else(|_| self.through(RegisterFile::Sgpr, count, to, from))
            }
            Value::Named(register) if register.info().dwords == 0 && count == 1 => self.copy_word(to, from),
            Value::Register(_) | Value::Named(_) if width(from) == Some(count) => self.copy_registers(to, from, count),
            _ => self.load_words(to, &super::constants::words(from, count).ok_or(wrong_width)?),
        }
    }

    fn copy_registers(&mut self, to: Operand, from: Operand, count: u32) -> Result<Measured, BackendError> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        while done < count {
            let (to_pair, from_pair) = (part(to, done, 2), part(from, done, 2));
            let pair = (done + 2 <= count).then(|| self.shortest(to_pair, plain_moves(to_pair, from_pair, 2)));
            let (piece, width) = match pair {
                Some(Ok(pair)) => (pair, 2),
                _ => (self.copy_word(part(to, done, 1), part(from, done, 1))?, 1),
            };
            pieces.push(piece);
            done += width;
        }
        // Where the two overlap, each register must be read before it is written.
        if to.register().zip(from.register()).is_some_and(|(to, from)| to.overlaps(from) && to.first() > from.first()) {
            pieces.reverse();
        }
        Ok(pieces.into_iter().fold(Measured::default(), Measured::then))
    }

    pub(super) fn copy_word(&mut self, to: Operand, from: Operand) -> Result<Measured, BackendError> {
        match self.shortest(to, plain_moves(to, from, 1)) {
            Err(_)
                if file(to) == RegisterFile::Agpr
                    && self.target.register_count(RegisterFile::Agpr) > 0
                    && file(from) != RegisterFile::Vgpr =>
            {
                self.through(RegisterFile::Vgpr, 1, to, from)
            }
            outcome => outcome,
        }
    }

    fn through(
        &mut self,
        file: RegisterFile,
        count: u32,
        to: Operand,
        from: Operand,
    ) -> Result<Measured, BackendError> {
        let temporary = self.temporary(file, count);
        let first = match from.value() {
            Value::Named(_) => self.shortest(temporary, plain_moves(temporary, from, count))?,
            _ => self.measured_copy(temporary, from)?,
        };
        Ok(first.then(self.measured_copy(to, temporary)?))
    }

    /// Returns the shortest legal candidate, preferring the first on a tie. If none is legal, returns the first error.
    pub(super) fn shortest(&mut self, to: Operand, ways: Vec<Way>) -> Result<Measured, BackendError> {
        let mut best: Option<Result<Measured, BackendError>> = None;
        for (idiom, mut operands) in ways {
            operands.insert(0, to);
            let outcome = self.expand(idiom, &operands).and_then(|code| Measured::new(self.target, code));
            let cost = |it: &Result<Measured, _>| it.as_ref().map_or((usize::MAX, 0), Measured::cost);
            best = best.filter(|best| cost(best) <= cost(&outcome)).or(Some(outcome));
        }
        best.expect("there is a plain move to every file")
    }
}

/// The ordinary move instructions that can copy `count` registers, where `count` is 1 or 2.
pub(super) fn plain_moves(to: Operand, from: Operand, count: u32) -> Vec<Way> {
    let idioms: &[&'static Idiom] = match (file(to), file(from), count) {
        (RegisterFile::Agpr, _, 1) => &[&idiom::WRITE_AGPR, &idiom::MOVE_AGPR],
        (RegisterFile::Vgpr, RegisterFile::Agpr, 1) => &[&idiom::READ_AGPR],
        (RegisterFile::Vgpr, _, 1) => &[&idiom::MOVE_VECTOR],
        (RegisterFile::Vgpr | RegisterFile::Agpr, ..) => &[&idiom::MOVE_VECTOR_PAIR],
        (_, _, 1) => &[&idiom::MOVE_SCALAR],
        _ => &[&idiom::MOVE_SCALAR_PAIR],
    };
    idioms.iter().map(|&idiom| (idiom, vec![from])).collect()
}

/// The operand's register file. Named registers and constants count as SGPRs.
pub(super) fn file(operand: Operand) -> RegisterFile {
    operand.register().map_or(RegisterFile::Sgpr, |register| register.file())
}

pub(super) fn width(operand: Operand) -> Option<u32> {
    match operand.value() {
        Value::Register(register) => Some(register.count()),
        Value::Named(register) => Some(register.info().dwords.into()),
        _ => None,
    }
}
