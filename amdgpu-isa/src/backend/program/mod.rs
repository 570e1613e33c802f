//! A kernel's code before its registers are allocated.

mod control;
mod kernel;

use alloc::{borrow::Cow, boxed::Box, vec::Vec};

use self::control::Open;
use super::{BackendError, Constraints, Scope, VirtualInstruction, instruction::assigned, legalize};
use crate::{
    assembler::{AssembleError, Assembler, Label},
    code_object::Kernel,
    idiom::{self, Expanded, Idiom, in_wave32_width, mask_width},
    isa::WaveSize,
    operand::{OFF, Operand, Register, RegisterFile, int, kind::Constant},
    target::Target,
    wait::Wait,
};

type Outcome<T = ()> = Result<T, BackendError>;

/// The largest alignment given to constant data, which is enough for the widest scalar load.
const DATA_ALIGNMENT: usize = 64;

/// Code for one target that uses virtual registers. Each instruction is legalized as it is added.
///
/// Write the code once for all generations, pass its [`steps`](Self::steps) to a register allocator, and
/// [`assemble`](Self::assemble) it. It needs no waits or no-ops, because [`Assembler::mend`] inserts them.
///
/// [`emit`](Self::emit), [`copy`](Self::copy) and scratch accesses preserve `scc`. The idioms for control flow, inputs
/// and addresses may overwrite it. None of them names `vcc`, but a temporary may be [fixed](super::Constraint::fixed)
/// to it.
#[derive(Clone, Debug)]
pub struct Program {
    /// An empty assembler that only creates labels. `assemble` starts from a clone of it.
    labels: Assembler,
    kernel: Option<Kernel>,
    steps: Vec<Step>,
    /// The virtual registers, indexed by id.
    registers: Vec<Register>,
    data: Vec<(Label, Vec<u32>)>,
    scratch_bytes: u32,
    open: Vec<Open>,
}

/// One piece of a [`Program`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Step {
    /// A legal instruction.
    Instruction(VirtualInstruction),
    /// A branch to a label.
    Branch(VirtualInstruction, Label),
    /// A call to a label, with the SGPR pair that receives the return address.
    Call(Register, Label),
    /// Loads the address of a label into an SGPR pair.
    Address(Register, Label),
    /// Binds a label to this position.
    Bind(Label),
    /// A comment for the listing.
    Comment(Cow<'static, str>),
}

impl Step {
    /// The step's allocation constraints, as for [`Target::constraints`]. It is `None` for a label or a comment.
    ///
    /// # Errors
    /// If its instruction is not legal.
    pub fn constraints(&self, target: Target) -> Outcome<Option<Constraints>> {
        match self {
            Self::Instruction(instruction) | Self::Branch(instruction, _) => target.constraints(instruction).map(Some),
            Self::Call(pair, _) | Self::Address(pair, _) => {
                let read = idiom::READ_PC.expand(target, &[pair.operand()], &mut |_, _| OFF);
                let read = read
                    .and_then(|mut code| code.pop())
                    .ok_or(AssembleError::NoIdiom { idiom: idiom::READ_PC.name })?;
                let constraints = target.constraints(&read.join())?;
                Ok(Some(if matches!(self, Self::Address(..)) { constraints.writing_scc() } else { constraints }))
            }
            Self::Bind(_) | Self::Comment(_) => Ok(None),
        }
    }
}

impl Program {
    /// Creates an empty program. It has no kernel, and so no inputs, arguments or scratch memory.
    pub const fn new(target: Target) -> Self {
        Self {
            labels: Assembler::new(target),
            kernel: None,
            steps: Vec::new(),
            registers: Vec::new(),
            data: Vec::new(),
            scratch_bytes: 0,
            open: Vec::new(),
        }
    }

    /// The target that the program is written for.
    pub const fn target(&self) -> Target {
        self.labels.target()
    }

    /// A new virtual register, or a tuple of up to 32.
    pub fn register(&mut self, file: RegisterFile, count: u32) -> Register {
        let register = Register::new_virtual(file, self.registers.len() as u32, count);
        self.registers.push(register);
        register
    }

    /// A new virtual VGPR, or a tuple of them.
    pub fn vgprs(&mut self, count: u32) -> Register {
        self.register(RegisterFile::Vgpr, count)
    }

    /// A new virtual SGPR, or a tuple of them.
    pub fn sgprs(&mut self, count: u32) -> Register {
        self.register(RegisterFile::Sgpr, count)
    }

    /// A new lane mask: virtual SGPRs with one bit for each lane.
    pub fn mask(&mut self) -> Register {
        self.sgprs(mask_width(self.target()))
    }

    /// [Legalizes](Target::legalize) an instruction and adds the result. Any temporaries are new virtual registers.
    ///
    /// # Errors
    /// If the instruction cannot be legalized, uses a virtual register that this program did not create, or branches by
    /// a numeric offset, which legalizing could invalidate. Nothing is added on error.
    pub fn emit(&mut self, instruction: impl Into<VirtualInstruction>) -> Outcome {
        let (instruction, target) = (instruction.into(), self.target());
        instruction.registers().try_for_each(|(_, register)| self.check_own(register))?;
        if instruction.base().with_branch_offset(0).branch_offset().is_some() {
            let expected = "for `emit`; give it a label with `branch` or `call`";
            return Err(BackendError::WrongKind { opcode: instruction.opcode(), expected });
        }
        let code = target.legalize(instruction, |file, count| Some(self.register(file, count)))?;
        self.steps.extend(code.into_iter().map(Step::Instruction));
        Ok(())
    }

    /// Adds a scalar operation on [lane masks](Self::mask) that is written for wave64, such as `s_and_b64`. In wave32
    /// it becomes the 32-bit operation, and uses the low halves of `exec` and `vcc`.
    ///
    /// # Errors
    /// As for [`emit`](Self::emit), or if it has no 32-bit counterpart.
    pub fn emit_on_masks(&mut self, instruction: impl Into<VirtualInstruction>) -> Outcome {
        let (instruction, expected) = (instruction.into(), "a 64-bit scalar operation with a 32-bit counterpart");
        let opcode = instruction.opcode();
        let narrow = idiom::in_wave32(opcode).ok_or(BackendError::WrongKind { opcode, expected })?;
        if self.target().wave_size() == WaveSize::Wave64 {
            return self.emit(instruction);
        }
        let operands = (0..).map_while(|index| instruction.operand(index)).map(in_wave32_width);
        self.emit(instruction.with_opcode(narrow).with_operands(operands))
    }

    /// Copies registers of any width and file, or loads a constant in the [shortest way](Target::load_constant). A pair
    /// gets the constant's 64-bit value. A wider tuple gets the 32-bit value in each register.
    ///
    /// # Errors
    /// If the widths differ, or the copy is from a vector register to a scalar register.
    pub fn copy<To, From>(&mut self, to: Operand<To>, from: Operand<From>) -> Outcome {
        [to.register(), from.register()].into_iter().flatten().try_for_each(|it| self.check_own(it))?;
        let code =
            legalize::copy(self.target(), to.any(), from.any(), &mut |file, count| Some(self.register(file, count)))?;
        self.steps.extend(code.into_iter().map(Step::Instruction));
        Ok(())
    }

    /// Adds an explicit wait, for a dependency that mending cannot infer from the registers.
    pub fn wait(&mut self, wait: impl Into<Wait>) {
        self.steps.extend(self.target().wait(wait).map(|it| Step::Instruction(it.into())));
    }

    /// Adds a barrier that waits for every wave of the work-group. Mending makes earlier LDS accesses finish first. For
    /// other memory, put a [`release`](Self::release) before the barrier and an [`acquire`](Self::acquire) after.
    ///
    /// # Errors
    /// Only if an overlay has removed the idiom. The same applies to the fences.
    pub fn barrier(&mut self) -> Outcome {
        self.idiom(&idiom::BARRIER, &[])
    }

    /// Adds an acquire fence. If the wave has read an atomic, later accesses see the writes that were released within
    /// `scope` before that atomic was written.
    pub fn acquire(&mut self, scope: Scope) -> Outcome {
        scope.acquire().map_or(Ok(()), |fence| self.idiom(fence, &[]))
    }

    /// Adds a release fence, which makes the wave's earlier accesses visible within `scope` before any later atomic.
    pub fn release(&mut self, scope: Scope) -> Outcome {
        scope.release().map_or(Ok(()), |fence| self.idiom(fence, &[]))
    }

    /// Makes a label, as for [`Assembler::label`].
    pub fn label(&mut self, name: impl Into<Cow<'static, str>>) -> Label {
        self.labels.label(name)
    }

    /// Binds a label to the current position.
    pub fn bind(&mut self, label: Label) {
        self.steps.push(Step::Bind(label));
    }

    /// Adds a uniform branch, which all lanes take together, as for [`Assembler::branch`].
    pub fn branch<Branch: Into<VirtualInstruction>>(
        &mut self,
        build: impl FnOnce(Operand<Constant>) -> Branch,
        to: Label,
    ) {
        self.steps.push(Step::Branch(build(int(0)).into(), to));
    }

    /// Adds a call, as for [`Assembler::call`]. `link` is an SGPR pair, and the subroutine returns with
    /// `s_setpc_b64(link)`.
    pub fn call(&mut self, link: Register, subroutine: Label) {
        self.steps.push(Step::Call(link, subroutine));
    }

    /// Loads the address of a label into a new SGPR pair, and returns the pair.
    pub fn address(&mut self, of: Label) -> Register {
        let pair = self.sgprs(2);
        self.steps.push(Step::Address(pair, of));
        pair
    }

    /// Adds constant data, which is placed after the code, and returns its label.
    pub fn data(&mut self, name: impl Into<Cow<'static, str>>, words: &[u32]) -> Label {
        let label = self.label(name);
        self.data.push((label, words.to_vec()));
        label
    }

    /// Adds a comment to the listing at the current position.
    pub fn comment(&mut self, text: impl Into<Cow<'static, str>>) {
        self.steps.push(Step::Comment(text.into()));
    }

    /// The steps added so far.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The steps, for reordering or rewriting. To insert spills, take the steps out and push them back one by one,
    /// emitting the spills in between.
    pub const fn steps_mut(&mut self) -> &mut Vec<Step> {
        &mut self.steps
    }

    /// The program's virtual registers, as whole tuples, indexed by id.
    pub fn registers(&self) -> &[Register] {
        &self.registers
    }

    /// Returns an assembler that holds the code and data, ready to be [mended](Assembler::mend) and finished.
    /// `assignment` maps each id to physical registers, as for [`VirtualInstruction::assign`]. The program's labels are
    /// also valid in the assembler.
    ///
    /// # Errors
    /// If an if or a loop is still open, a register is not assigned, a constraint is broken, or a label is bound twice.
    pub fn assemble<Physical: Into<Operand>>(
        &self,
        mut assignment: impl FnMut(u32) -> Option<Physical>,
    ) -> Outcome<Assembler> {
        self.check_closed()?;
        let mut asm = self.labels.clone();
        for (index, step) in self.steps.iter().enumerate() {
            let at_step = |error| BackendError::AtStep { index, error: Box::new(error) };
            assemble_step(&mut asm, step, &mut assignment).map_err(at_step)?;
        }
        for (label, words) in &self.data {
            asm.align((4 * words.len()).next_power_of_two().clamp(4, DATA_ALIGNMENT))?;
            asm.bind(*label)?;
            asm.data(words);
        }
        Ok(asm)
    }

    fn check_own(&self, register: Register) -> Outcome {
        let is_within = |whole: &Register| whole.overlaps(register) && register.numbers().end <= whole.numbers().end;
        match register.virtual_id() {
            Some(id) if !self.registers.get(id as usize).is_some_and(is_within) => {
                Err(BackendError::ForeignRegister { register })
            }
            _ => Ok(()),
        }
    }

    fn expand(&mut self, idiom: &Idiom, operands: &[Operand]) -> Outcome<Vec<VirtualInstruction>> {
        let code = idiom.expand(self.target(), operands, &mut |file, count| self.register(file, count).operand());
        Ok(code.ok_or(AssembleError::NoIdiom { idiom: idiom.name })?.into_iter().map(Expanded::join).collect())
    }

    fn idiom(&mut self, idiom: &Idiom, operands: &[Operand]) -> Outcome {
        let code = self.expand(idiom, operands)?;
        self.all_or_nothing(|program| code.into_iter().try_for_each(|instruction| program.emit(instruction)))
    }

    fn all_or_nothing(&mut self, add: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let start = self.steps.len();
        add(self).inspect_err(|_| self.steps.truncate(start))
    }
}

fn assemble_step<Physical: Into<Operand>>(
    asm: &mut Assembler,
    step: &Step,
    assignment: &mut impl FnMut(u32) -> Option<Physical>,
) -> Outcome {
    let target = asm.target();
    match step {
        Step::Instruction(instruction) => asm.emit(instruction.assign(target, assignment)?)?,
        Step::Branch(branch, to) => asm.emit_branch(branch.assign(target, assignment)?, *to)?,
        Step::Call(link, to) => asm.call(Operand::new(assigned(*link, assignment)?), *to)?,
        Step::Address(pair, of) => asm.emit_address(Operand::new(assigned(*pair, assignment)?), *of)?,
        Step::Bind(label) => asm.bind(*label)?,
        Step::Comment(text) => asm.comment(text.clone()),
    }
    Ok(())
}
