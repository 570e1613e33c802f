//! Loads and stores, where generations differ most.

use amdgpu_isa::{
    Opcode, Operand, Target,
    operand::{OFF, Register, bits, int},
    ops::*,
};

use super::Compiler;
use crate::Result;

/// How a target reaches global memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Addressing {
    /// From GFX9: a base in SGPRs, and an offset in a VGPR.
    Global,
    /// GFX7 and GFX8: a whole address in VGPRs.
    Flat,
    /// GFX6: a buffer descriptor in SGPRs, and an offset in a VGPR.
    Buffer,
}

impl Addressing {
    pub fn of(target: Target) -> Self {
        if target.supports(Opcode::GlobalLoadB32) {
            Self::Global
        } else if target.supports(Opcode::FlatLoadB32) {
            Self::Flat
        } else {
            Self::Buffer
        }
    }
}

impl Compiler<'_> {
    pub(super) fn offset_of(&self, argument: &str) -> u32 {
        self.kernel.argument_offset(argument).expect("the kernel has that argument")
    }

    pub(super) fn load_scalar(&mut self, base: Operand, offset: u32) -> Result<Operand> {
        let value = self.sgprs.take(1)?.operand();
        self.emit(s_load_b32(value, base, int(offset.into())))?;
        Ok(value)
    }

    /// Loads an array's address, which is also how its buffer descriptor starts.
    pub(super) fn array(&mut self, name: &str) -> Result<Register> {
        const NO_LIMIT: u64 = 0xffff_ffff;
        const RAW_WORDS: u64 = 0x0100_f000;
        let array = self.sgprs.take(if self.addressing == Addressing::Buffer { 4 } else { 2 })?;
        let offset = int(self.offset_of(name).into());
        self.emit(s_load_b64(array.part(0, 2).operand(), self.kernel.kernarg_pointer().operand(), offset))?;
        if self.addressing == Addressing::Buffer {
            self.emit(s_mov_b32(array.part(2, 1).operand(), bits(NO_LIMIT)))?;
            self.emit(s_mov_b32(array.part(3, 1).operand(), bits(RAW_WORDS)))?;
        }
        Ok(array)
    }

    pub(super) fn load(&mut self, array: Register, offset: Operand) -> Result<Register> {
        let element = self.vgprs.take(1)?;
        let load = match self.addressing {
            Addressing::Global => global_load_b32(element.operand(), offset, array.operand()),
            Addressing::Flat => flat_load_b32(element.operand(), self.flat_address(array, offset)?, OFF),
            Addressing::Buffer => buffer_load_b32(element.operand(), offset, array.operand(), int(0)).offen(),
        };
        self.emit(load)?;
        Ok(element)
    }

    pub(super) fn store(&mut self, array: Register, offset: Operand, value: Operand) -> Result<()> {
        let store = match self.addressing {
            Addressing::Global => global_store_b32(offset, value, array.operand()),
            Addressing::Flat => flat_store_b32(self.flat_address(array, offset)?, value, OFF),
            Addressing::Buffer => buffer_store_b32(value, offset, array.operand(), int(0)).offen(),
        };
        self.emit(store)
    }

    /// The sum is for the next instruction alone.
    fn flat_address(&mut self, base: Register, offset: Operand) -> Result<Operand> {
        let (address, carry) = (self.vgprs.take(2)?, self.target.wave_size().vcc());
        let [low, high] = [0, 1].map(|word| address.part(word, 1).operand());
        self.emit(v_mov_b32(high, base.part(1, 1).operand()))?;
        self.emit(v_add_co_u32(low, carry, base.part(0, 1).operand(), offset))?;
        self.emit(v_add_co_ci_u32(high, carry, int(0), high, carry))?;
        self.vgprs.release(address);
        Ok(address.operand())
    }
}
