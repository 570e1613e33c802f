//! Rewrites an instruction that is illegal on the target as a legal sequence.
//!
//! Candidate sequences (*plans*) use placeholder temporaries. The caller is asked for real registers only for the plan
//! that is chosen.

mod constants;
mod copies;
mod offsets;
mod operands;
mod substitutes;

use alloc::{vec, vec::Vec};

use super::{BackendError, CachePolicy, VirtualInstruction, trial::Trial};
use crate::{
    assembler::AssembleError,
    idiom::{Expanded, Idiom},
    isa::OperandName,
    operand::{Operand, Register, RegisterFile, VIRTUAL_IDS, bits},
    target::Target,
};

type Sequence = Vec<VirtualInstruction>;
type Planned = Result<Sequence, BackendError>;

/// Limits recursion. The spec's idioms need three levels, but an overlay's could expand to each other forever.
const MAX_DEPTH: u32 = 8;

impl Target {
    /// Returns the shortest legal sequence with the instruction's effect. Registers may be virtual or physical. Even a
    /// legal instruction is commuted if that is shorter, unless its form is fixed.
    ///
    /// `temporaries` is called with a file and a width, and must return a register or aligned tuple that is not live
    /// here, and a different one each time. Apart from these, the sequence writes only what the instruction would. It
    /// therefore preserves `scc` and `vcc`, although a virtual temporary may be [fixed](super::Constraint::fixed) to
    /// `vcc`. Moves to vector registers copy only the lanes that are active in `exec`.
    ///
    /// | If the target rejects | The remedy is |
    /// |---|---|
    /// | The order of the sources, or the form | Commuting, or another form |
    /// | A literal, a second scalar, a wrong file or alignment, or a result that overlaps a source | A move |
    /// | An offset that is out of range, or that the hardware may misapply | Adding some or all of it to the address |
    /// | `0` or `null` as `soffset`, or `null` as a result | The other of the two, or a temporary |
    /// | An atomic's `vdst` | The modifier that returns the old value |
    /// | `global_*` | `flat_*` or `buffer_*` |
    /// | `v_add_nc_u32` or `v_sub_nc_u32` | The instruction with a carry-out, which goes to a temporary |
    /// | An image's address list | Gathering it into a tuple |
    /// | A dual-issue pair | Its halves |
    ///
    /// ```
    /// use amdgpu_isa::{Target, operand::{Register, s, v}, ops::v_fma_f32};
    ///
    /// let target = Target::GFX900;
    /// let code = target.legalize(v_fma_f32(v(0), s(0), s(1), s(1)), |file, count| Some(Register::new(file, 9, count)))?;
    /// let physical = code.iter().map(|it| it.assign(target, |_| None::<Register>)).collect::<Result<Vec<_>, _>>()?;
    /// let text: Vec<_> = physical.iter().map(|it| target.display(it).to_string()).collect();
    /// assert_eq!(text, ["v_mov_b32_e32 v9, s1", "v_fma_f32 v0, s0, v9, v9"]);
    /// # Ok::<(), amdgpu_isa::backend::BackendError>(())
    /// ```
    ///
    /// # Errors
    /// If no temporary is left, or if no remedy applies, in which case the error is the encoder's. An `offset` modifier
    /// must be at least -2^24 and below 2^24, because an instruction cannot store other values.
    pub fn legalize(
        &self,
        instruction: impl Into<VirtualInstruction>,
        mut temporaries: impl FnMut(RegisterFile, u32) -> Option<Register>,
    ) -> Result<Vec<VirtualInstruction>, BackendError> {
        let instruction = instruction.into();
        let used: Vec<_> = instruction.registers().map(|it| it.1).collect();
        plan(*self, &used, &mut temporaries, &|planner| planner.legalize(instruction))
    }

    /// Returns the shortest sequence that loads a bit pattern into one register or a pair. It preserves `scc`.
    ///
    /// ```
    /// use amdgpu_isa::{Opcode, Target, operand::s};
    ///
    /// let code = Target::GFX900.load_constant(s(0), 0x00ff_0000, |_, _| None)?;
    /// assert_eq!(code[0].opcode(), Opcode::SBfmB32);
    /// # Ok::<(), amdgpu_isa::backend::BackendError>(())
    /// ```
    ///
    /// # Errors
    /// If the pattern is wider than the register, or a temporary is needed and none is left. Only loading a literal
    /// into an AGPR needs one. `temporaries` works as for [`legalize`](Self::legalize).
    pub fn load_constant<Kind>(
        &self,
        to: Operand<Kind>,
        pattern: u64,
        mut temporaries: impl FnMut(RegisterFile, u32) -> Option<Register>,
    ) -> Result<Vec<VirtualInstruction>, BackendError> {
        copy(*self, to.any(), bits(pattern).any(), &mut temporaries)
    }
}

type Temporaries<'t> = dyn FnMut(RegisterFile, u32) -> Option<Register> + 't;

pub(super) fn copy(target: Target, to: Operand, from: Operand, temporaries: &mut Temporaries) -> Planned {
    let used: Vec<_> = [to, from].into_iter().filter_map(Operand::register).collect();
    plan(target, &used, temporaries, &|planner| planner.copy(to, from))
}

/// Plans with `make`, and assigns the temporaries. If a file runs out of them, plans again without moves to that file.
fn plan(
    target: Target,
    used: &[Register],
    source: &mut Temporaries,
    make: &dyn Fn(&mut Planner) -> Planned,
) -> Planned {
    let (mut granted, mut spent_files, mut shortage) = (Vec::new(), Vec::new(), None);
    loop {
        let mut planner = Planner { target, provisional: Vec::new(), spent_files: spent_files.clone(), depth: 0 };
        let code = make(&mut planner).map_err(|error| shortage.clone().unwrap_or(error))?;
        match planner.settle(code, used, &mut granted, source) {
            Err(error @ BackendError::NoTemporary { file, .. }) if !spent_files.contains(&file) => {
                spent_files.push(file);
                shortage.get_or_insert(error);
            }
            outcome => return outcome,
        }
    }
}

struct Planner {
    target: Target,
    provisional: Vec<Register>,
    spent_files: Vec<RegisterFile>,
    depth: u32,
}

impl Planner {
    fn temporary(&mut self, file: RegisterFile, count: u32) -> Operand {
        let register = Register::with_id(file, VIRTUAL_IDS + self.provisional.len() as u32, count);
        self.provisional.push(register);
        register.operand()
    }

    /// Replaces the placeholder temporaries with registers from `source`. Those in `granted`, which an earlier plan
    /// already obtained, are reused first.
    fn settle(
        &self,
        code: Sequence,
        used: &[Register],
        granted: &mut Vec<Register>,
        source: &mut Temporaries,
    ) -> Planned {
        let position_of = |register: Register| Some(register.virtual_id()?.checked_sub(VIRTUAL_IDS)? as usize);
        let mut chosen: Vec<Option<Register>> = vec![None; self.provisional.len()];
        for position in code.iter().flat_map(VirtualInstruction::registers).filter_map(|it| position_of(it.1)) {
            let Some(wanted) = self.provisional.get(position).filter(|_| chosen[position].is_none()) else { continue };
            let (file, count) = (wanted.file(), wanted.count());
            let fits = |it: &Register| (it.file(), it.count(), it.half()) == (file, count, None);
            chosen[position] = granted.iter().copied().find(|it| fits(it) && !chosen.contains(&Some(*it)));
            if chosen[position].is_none() {
                let register = source(file, count).ok_or(BackendError::NoTemporary { file, count })?;
                if !fits(&register) || used.iter().chain(&*granted).any(|it| it.overlaps(register)) {
                    return Err(BackendError::UnfitTemporary { register });
                }
                granted.push(register);
                chosen[position] = Some(register);
            }
        }
        if chosen.iter().all(Option::is_none) {
            return Ok(code);
        }
        let real = |it: Register| match position_of(it).and_then(|position| *chosen.get(position)?) {
            Some(whole) => it.with_first(whole.first() + it.virtual_offset()),
            None => it,
        };
        // A physical temporary may be misaligned, or beyond what a form can name.
        code.into_iter().map(|it| it.map_registers(real)).map(|it| Trial::new(self.target, &it).map(|_| it)).collect()
    }

    fn legalize(&mut self, instruction: VirtualInstruction) -> Planned {
        if self.depth == MAX_DEPTH {
            return Trial::new(self.target, &instruction).map(|_| vec![instruction]);
        }
        self.depth += 1;
        let code = self.rewrite(instruction);
        self.depth -= 1;
        code
    }

    fn rewrite(&mut self, mut instruction: VirtualInstruction) -> Planned {
        if instruction.is_pair() {
            return self.split_pair(instruction);
        }
        let has_both = instruction.named(OperandName::Vdst).and(instruction.named(OperandName::Vdata)).is_some();
        if has_both && let Ok(returning) = self.target.apply_cache_policy(instruction, CachePolicy::Returning) {
            instruction = returning;
        }
        let rewritten = match self.target.supports(instruction.opcode()) {
            true => self.split_offset(instruction, instruction.opcode()),
            false => self.substitute(instruction),
        };
        rewritten.unwrap_or_else(|| self.move_operands(instruction))
    }

    /// Expands an idiom without legalizing it.
    fn expand(&mut self, idiom: &Idiom, operands: &[Operand]) -> Planned {
        let code = idiom.expand(self.target, operands, &mut |file, count| self.temporary(file, count));
        Ok(code.ok_or(AssembleError::NoIdiom { idiom: idiom.name })?.into_iter().map(Expanded::join).collect())
    }

    /// Expands an idiom, appends `then`, and legalizes every instruction.
    fn idiom(&mut self, idiom: &Idiom, operands: &[Operand], then: &[VirtualInstruction]) -> Planned {
        let mut code = Vec::new();
        for instruction in self.expand(idiom, operands)?.into_iter().chain(then.iter().copied()) {
            code.extend(self.legalize(instruction)?);
        }
        Ok(code)
    }
}

/// Legal code and its size in bytes.
#[derive(Clone, Default)]
struct Measured {
    size: usize,
    code: Sequence,
}

impl Measured {
    fn new(target: Target, code: Sequence) -> Result<Self, BackendError> {
        let sizes = code.iter().map(|it| Trial::free(target, it).map(|trial| trial.size()));
        Ok(Self { size: sizes.sum::<Result<_, _>>()?, code })
    }

    fn cost(&self) -> (usize, usize) {
        (self.size, self.code.len())
    }

    fn then(mut self, next: Self) -> Self {
        self.code.extend(next.code);
        Self { size: self.size + next.size, ..self }
    }
}
