//! Searches for the cheapest order of the sources and the cheapest moves that make an instruction legal.

use alloc::{vec, vec::Vec};

use super::{
    Measured, Planned, Planner, constants,
    copies::{file, width},
};
use crate::{
    backend::{BackendError, VirtualInstruction, trial::Trial},
    facts::{Facts, Flag, Uncertainty, Unit},
    instruction::Parts,
    isa::{Modifier, Number, OperandName, Place, Role, class},
    legality::{Widths, register::class_of},
    operand::{M0, NULL, NamedRegister, Operand, RegisterFile, Value, bits, int},
};

/// The files to try for a temporary. SGPRs come first, because they do not cost a register in every lane.
const FILES: [RegisterFile; 3] = [RegisterFile::Sgpr, RegisterFile::Vgpr, RegisterFile::Agpr];

/// The value that is copied into a temporary: a register, or the words of a constant.
#[derive(Clone, PartialEq)]
enum Content {
    Register(Operand),
    Words(Vec<u32>),
}

/// A temporary that replaces an operand, with the code that fills it and that copies a result back. Sources with the
/// same value share one.
struct Move {
    content: Content,
    is_result: bool,
    temporary: Operand,
    fill: Measured,
    store: Measured,
}

impl Move {
    /// Whether the instruction still has the same effect when operand `index` goes through this temporary.
    fn keeps_meaning(&self, facts: &Facts, index: usize) -> bool {
        let is_vector = |operand| matches!(file(operand), RegisterFile::Vgpr | RegisterFile::Agpr);
        let exec = NamedRegister::Exec.into();

        // A vector move copies only the active lanes, but this instruction may use the others.
        let fetches_inactive_lanes =
            facts.place(index).name == OperandName::Src0 && facts.instruction().modifier(Modifier::Fi) == Some(1);
        if is_vector(self.temporary) && (fetches_inactive_lanes || !facts.reads().overlaps(exec)) {
            return false;
        }
        // The `lwe` status word would be written past the end of the temporary.
        if self.temporary.register().is_some_and(|it| facts.extent(index, it) > it.count()) {
            return false;
        }
        // An `m0` index is relative to the register that the operand names, so that register cannot be replaced.
        let Content::Register(original) = self.content else {
            return facts.reads().uncertainty() != Some(Uncertainty::Indexed);
        };
        if facts.uncertainty() == Some(Uncertainty::Indexed) {
            return false;
        }
        // The copy of a result would be skipped by a jump, and would run in the wrong lanes once `exec` has changed.
        let jumps = facts.flags().contains(Flag::Branch) || facts.flags().contains(Flag::Call);
        self.store.code.is_empty() || !(jumps || is_vector(original) && facts.writes().overlaps(exec))
    }
}

/// One candidate for an operand.
#[derive(Clone, Copy)]
struct Choice {
    /// The replacement, or `None` to keep the operand.
    operand: Option<Operand>,
    /// The index in `Search::moves` of the move that the replacement needs.
    by: Option<usize>,
}

struct Search<'p> {
    planner: &'p mut Planner,
    moves: Vec<Move>,
    /// Whether a virtual lane mask may be fixed to `vcc`.
    may_fix: bool,
    best: Option<Measured>,
}

impl Planner {
    pub(super) fn move_operands(&mut self, instruction: VirtualInstruction) -> Planned {
        let target = self.target;
        let refusal = match Trial::free(target, &instruction) {
            Ok(_) if instruction.form().is_some() => return Ok(vec![instruction]),
            outcome => outcome.err(),
        };
        let open = instruction.in_any_form();
        let orders: Vec<_> = [open].into_iter().chain(open.commuted(target)).collect();
        let legal = orders.iter().filter_map(|it| Measured::new(target, vec![*it]).ok());
        if let Some(shortest) = legal.min_by_key(Measured::cost) {
            return Ok(shortest.code);
        }

        let mut search = Search { planner: self, moves: Vec::new(), may_fix: false, best: None };
        let choices: Vec<_> = orders.iter().map(|it| search.all_choices(it)).collect();
        for may_fix in [false, true] {
            search.may_fix = may_fix;
            orders.iter().zip(&choices).for_each(|(order, choices)| search.visit(*order, choices, &mut Vec::new()));
            if let Some(best) = search.best {
                return Ok(best.code);
            }
        }
        let otherwise = self.with_lane_in_m0(open).or_else(|| self.with_address_in_tuple(open));
        otherwise.ok_or_else(|| refusal.expect("a legal instruction is legal in any form"))
    }

    /// Passes the lane number in `m0`, which does not count against the constant bus limit. Saves and restores `m0`.
    fn with_lane_in_m0(&mut self, instruction: VirtualInstruction) -> Option<Vec<VirtualInstruction>> {
        let lane = instruction.named(OperandName::Lane).filter(|&it| it != M0.any())?;
        require!((0..instruction.operand_count()).all(|index| instruction.operand(index) != Some(M0.any())));
        let (saved, m0) = (self.temporary(RegisterFile::Sgpr, 1), M0.any());
        let access = self.move_operands(instruction.with_named(OperandName::Lane, m0));
        let parts = [self.copy(saved, m0), self.copy(m0, lane), access, self.copy(m0, saved)];
        Some(parts.into_iter().collect::<Result<Vec<_>, _>>().ok()?.concat())
    }
}

impl Search<'_> {
    fn all_choices(&mut self, instruction: &VirtualInstruction) -> Vec<Vec<Choice>> {
        let mut all = vec![vec![Choice { operand: None, by: None }]; instruction.operand_count()];
        let (target, parts) = (self.planner.target, Parts::of(instruction.base()));
        let shapes = target.shapes(instruction.opcode()).iter().filter(|it| target.meets(it.requires) && !it.is_dual());
        for (shape, (index, place)) in
            shapes.flat_map(|it| it.places().iter().enumerate().map(move |place| (it, place)))
        {
            let (place, Some(operand)) = (place.get(), instruction.operand(index)) else { continue };
            let count = Widths::new(&target, &parts, shape).of(place);
            let rewritten = rewritten(instruction, index, place).map(|it| Choice { operand: Some(it), by: None });
            let files = FILES.into_iter().filter(|&file| place.accepts(class_of(file)));
            // An atomic's data is also a result only with certain modifiers. Try both, and let `sequence` pick.
            let roles: &[bool] = match place.role {
                Role::Use => &[false],
                Role::Returns => &[false, true],
                Role::Def | Role::Tied => &[true],
            };
            let content = self.content(instruction, index, place, count);
            let ways = files.flat_map(|file| roles.iter().map(move |&is_result| (file, is_result)));
            let moved =
                ways.filter_map(|(file, is_result)| self.moved(operand, content.clone()?, file, is_result, count));
            for choice in rewritten.into_iter().chain(moved) {
                if all[index].iter().all(|known| known.operand != choice.operand) {
                    all[index].push(choice);
                }
            }
        }
        all
    }

    fn content(&self, instruction: &VirtualInstruction, index: usize, place: &Place, count: u32) -> Option<Content> {
        match instruction.operand(index)?.value() {
            Value::Register(register) => Some(Content::Register(register.with_half(None).operand())),
            named @ Value::Named(_) => Some(Content::Register(Operand::new(named))),
            _ => {
                let (pattern, number) = constants::pattern(instruction, index, place)?;
                // Only ALU instructions repeat a constant across a tuple. Memory instructions read it as one number.
                let unit = self.planner.target.outline(instruction.opcode())?.0;
                let is_whole = 32 * count <= number.bits().max(32) || pattern == 0;
                require!(is_whole || matches!(unit, Unit::Vector | Unit::Matrix));
                require!(place.name != OperandName::Offset || !self.planner.scales_scalar_offset(instruction));
                Some(Content::Words(constants::repeated(pattern, number, count)))
            }
        }
    }

    fn moved(
        &mut self,
        operand: Operand,
        content: Content,
        file: RegisterFile,
        is_result: bool,
        count: u32,
    ) -> Option<Choice> {
        require!(!self.planner.spent_files.contains(&file));
        require!(!is_result || matches!(content, Content::Register(_)));
        let count = width(operand).filter(|&it| it > 0).unwrap_or(count);
        let is_known = |it: &Move| {
            let is_alike = it.temporary.register().is_some_and(|it| (it.file(), it.count()) == (file, count));
            is_alike && it.content == content && it.is_result == is_result
        };
        let position = match self.moves.iter().position(is_known) {
            Some(position) => position,
            None => {
                let new = self.new_move(content, is_result, file, count).ok()?;
                self.moves.push(new);
                self.moves.len() - 1
            }
        };
        let half = operand.register().and_then(|register| register.half());
        let temporary = self.moves[position].temporary.register()?.with_half(half);
        Some(Choice { operand: Some(operand.with_value(Value::Register(temporary))), by: Some(position) })
    }

    fn new_move(
        &mut self,
        content: Content,
        is_result: bool,
        file: RegisterFile,
        count: u32,
    ) -> Result<Move, BackendError> {
        let temporary = self.planner.temporary(file, count);
        let (fill, store) = match content {
            Content::Words(ref words) => (self.planner.load_words(temporary, words)?, Measured::default()),
            Content::Register(original) if is_result && original != NULL.any() => {
                (self.planner.measured_copy(temporary, original)?, self.planner.measured_copy(original, temporary)?)
            }
            Content::Register(original) => (self.planner.measured_copy(temporary, original)?, Measured::default()),
        };
        Ok(Move { content, is_result, temporary, fill, store })
    }

    /// Tries every combination of choices for the remaining operands. `taken` lists the moves chosen so far, each as
    /// its index in `moves` and the index of its operand.
    fn visit(&mut self, instruction: VirtualInstruction, left: &[Vec<Choice>], taken: &mut Vec<(usize, usize)>) {
        let Some((choices, later)) = left.split_first() else {
            let found = self.sequence(instruction, taken);
            if let Some(found) = found.filter(|it| self.best.as_ref().is_none_or(|best| it.cost() < best.cost())) {
                self.best = Some(found);
            }
            return;
        };
        let index = instruction.operand_count() - left.len();
        for choice in choices {
            taken.extend(choice.by.map(|position| (position, index)));
            if self.best.as_ref().is_none_or(|best| self.least_size(taken) < best.size) {
                self.visit(choice.operand.map_or(instruction, |it| instruction.with_operand(index, it)), later, taken);
            }
            taken.truncate(taken.len() - usize::from(choice.by.is_some()));
        }
    }

    /// The moves in `taken` without duplicates, each with the index of the first operand that uses it.
    fn distinct<'m>(&'m self, taken: &'m [(usize, usize)]) -> impl Iterator<Item = (&'m Move, usize)> {
        let is_first = |&(at, it): &(usize, &(usize, usize))| taken[..at].iter().all(|earlier| earlier.0 != it.0);
        taken.iter().enumerate().filter(is_first).map(|(_, &(position, index))| (&self.moves[position], index))
    }

    fn least_size(&self, taken: &[(usize, usize)]) -> usize {
        self.distinct(taken).map(|(it, _)| if it.is_result { it.store.size } else { it.fill.size }).sum()
    }

    fn sequence(&self, instruction: VirtualInstruction, taken: &[(usize, usize)]) -> Option<Measured> {
        let target = self.planner.target;
        let trial =
            if self.may_fix { Trial::fixing(target, &instruction)? } else { Trial::free(target, &instruction).ok()? };
        let facts = &trial.facts;
        let (mut before, mut after) = (Measured::default(), Measured::default());
        for (it, index) in self.distinct(taken) {
            require!(it.is_result == facts.is_written(index) && it.keeps_meaning(facts, index));
            // A 16-bit result may leave the other half as it was.
            if facts.is_read(index) || facts.place(index).number.bits() == 16 {
                before = before.then(it.fill.clone());
            }
            if facts.is_written(index) {
                after = after.then(it.store.clone());
            }
        }
        Some(before.then(Measured { size: trial.size(), code: vec![instruction] }).then(after))
    }
}

/// An equivalent operand that needs no move, such as `0` for `null`.
fn rewritten(instruction: &VirtualInstruction, index: usize, place: &Place) -> Option<Operand> {
    let operand = instruction.operand(index).filter(|_| matches!(place.role, Role::Use))?;
    if operand == NULL.any() {
        return Some(int(0).any());
    }
    let (pattern, number) = constants::pattern(instruction, index, place)?;
    if pattern == 0 && place.name == OperandName::Soffset && place.accepts(class::NULL) {
        return Some(NULL.any());
    }
    // The 32-bit forms have no source modifiers, so fold `neg` and `abs` into the constant's sign bit.
    let is_float = matches!(place.number, Number::Float16 | Number::Float32 | Number::Float64);
    require!(is_float && (operand.is_neg() || operand.is_abs()) && !operand.is_sext());
    // If a modifier selects part of the constant, the sign is in a different bit.
    let selects = |it: (Modifier, i64)| matches!(it.0, Modifier::Src0Sel | Modifier::Src1Sel | Modifier::OpSel);
    require!(!instruction.base().modifiers().any(selects));
    let sign = 1 << (number.bits() - 1);
    let magnitude = pattern & if operand.is_abs() { sign - 1 } else { sign | (sign - 1) };
    Some(bits(magnitude ^ if operand.is_neg() { sign } else { 0 }).any())
}
