//! From an expression to a kernel that does this:
//!
//! ```text
//! kernel map(float *out, float *a, float *b, ..., uint count)
//!     for (i = global_id; i < count; i += grid_size)
//!         out[i] = expression(a[i], b[i], ...)
//! ```
//!
//! Offsets into the arrays have 32 bits, so `count` and the grid may each be up to 2^30.

mod arithmetic;
mod memory;

use amdgpu_isa::{
    Assembler, Code, Generation, Instruction, Opcode, Operand, Target, WaveSize,
    code_object::{Argument, Input, Kernel},
    operand::{RegisterFile, hwreg, int},
    ops::*,
    sequence::Options,
    symbol::HwregId,
};

use self::memory::Addressing;
use crate::{Result, expression::Expression, registers::Pool};

const WORKGROUP_SIZE: u32 = 64;
/// Where a dispatch packet has the grid's size along X.
const GRID_SIZE_OFFSET: u32 = 12;

pub fn compile(target: Target, expression: &Expression) -> Result<(Kernel, Code)> {
    let kernel = Kernel::builder(target, "map")
        .argument(Argument::buffer("out"))
        .arguments(expression.arrays.iter().map(Argument::buffer))
        .argument(Argument::value("count", 4))
        .input(Input::DispatchPointer)
        .workgroup_size([WORKGROUP_SIZE, 1, 1])
        .build()?;
    let code = Compiler::new(&kernel).map(expression)?;
    Ok((kernel, code))
}

struct Compiler<'a> {
    kernel: &'a Kernel,
    target: Target,
    addressing: Addressing,
    asm: Assembler,
    sgprs: Pool,
    vgprs: Pool,
}

impl<'a> Compiler<'a> {
    fn new(kernel: &'a Kernel) -> Self {
        let target = kernel.target();
        let addressing = Addressing::of(target);
        let (sgprs, vgprs) = (Pool::new(kernel, RegisterFile::Sgpr), Pool::new(kernel, RegisterFile::Vgpr));
        Self { kernel, target, addressing, asm: Assembler::new(target), sgprs, vgprs }
    }

    fn map(mut self, expression: &Expression) -> Result<Code> {
        if self.target.generation() == Generation::Gfx1250 {
            // LLVM starts every kernel in this replay mode, and its translation waits go with it.
            self.emit(s_setreg_imm32_b32(hwreg(HwregId::Mode).offset(25).size(1), int(1)))?;
        }
        let out = self.array("out")?;
        let arrays = expression.arrays.iter().map(|name| self.array(name)).collect::<Result<Vec<_>>>()?;
        let count = self.load_scalar(self.kernel.kernarg_pointer().operand(), self.offset_of("count"))?;
        let packet = self.kernel.input(Input::DispatchPointer).expect("the kernel asks for it");
        let grid_size = self.load_scalar(packet.operand(), GRID_SIZE_OFFSET)?;
        let index = self.global_id()?;

        let (next, done) = (self.asm.label("next"), self.asm.label("done"));
        self.asm.bind(next)?;
        self.keep_lanes_below(count, index)?;
        self.asm.branch(s_cbranch_execz, done)?;

        let offset = self.vgprs.take(1)?.operand();
        self.emit(v_lshlrev_b32(offset, int(2), index))?;
        // All the loads go first, so that they are in flight together.
        let elements = arrays.iter().map(|&array| self.load(array, offset)).collect::<Result<Vec<_>>>()?;
        let result = self.evaluate(&expression.steps, &elements)?;
        self.store(out, offset, result)?;

        self.advance(index, grid_size)?;
        self.asm.branch(s_branch, next)?;
        self.asm.bind(done)?;
        self.emit(s_endpgm())?;

        // Nothing above has written a wait or a nop.
        self.asm.mend(&Options::new().with_delay_hints())?;
        Ok(self.asm.finish()?)
    }

    fn emit(&mut self, instruction: Instruction) -> Result<()> {
        Ok(self.asm.emit(instruction)?)
    }

    // The loop.

    fn global_id(&mut self) -> Result<Operand> {
        let (group, item) = (self.kernel.workgroup_id_x().operand(), self.kernel.workitem_id_x().operand());
        let first = self.sgprs.take(1)?.operand();
        self.emit(s_lshl_b32(first, group, int(WORKGROUP_SIZE.ilog2().into())))?;
        self.emit(v_or_b32(item, first, item))?;
        Ok(item)
    }

    fn keep_lanes_below(&mut self, count: Operand, index: Operand) -> Result<()> {
        let wave = self.target.wave_size();
        let s_and = if wave == WaveSize::Wave64 { s_and_b64 } else { s_and_b32 };
        self.emit(v_cmp_gt_u32(wave.vcc(), count, index))?;
        self.emit(s_and(wave.exec(), wave.exec(), wave.vcc()))
    }

    fn advance(&mut self, index: Operand, step: Operand) -> Result<()> {
        // Before GFX9 every vector addition writes a carry.
        self.emit(match self.target.supports(Opcode::VAddNcU32) {
            true => v_add_nc_u32(index, step, index),
            false => v_add_co_u32(index, self.target.wave_size().vcc(), step, index),
        })
    }
}
