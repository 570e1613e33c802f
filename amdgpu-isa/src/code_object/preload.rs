//! The header that loads a kernel's preloaded arguments on firmware that cannot preload them.
//!
//! Firmware that supports preloading skips the header, and older firmware runs it.

use alloc::vec::Vec;

use super::{Kernel, WORD};
use crate::{
    abi,
    assembler::{AssembleError, Assembler},
    idiom,
    isa::Counter,
    operand::{int, s},
};

/// Returns the header's machine code, which is empty if the kernel needs no header.
pub(super) fn header(kernel: &Kernel) -> Result<Vec<u32>, AssembleError> {
    let (target, sgprs) = (kernel.target(), kernel.entry.preloaded.clone());
    let size = abi::preload_header_bytes(target) as usize;
    if size == 0 || sgprs.is_empty() {
        return Ok(Vec::new());
    }
    let mut asm = Assembler::new(target);
    for (offset, sgpr) in (0..).step_by(WORD).zip(sgprs) {
        let operands = [s(sgpr).any(), kernel.kernarg_pointer().operand(), int(offset).any()];
        asm.idiom(&idiom::LOAD_SCALAR, &operands)?.into_iter().try_for_each(|load| asm.emit(load))?;
    }
    asm.wait(Counter::Km);
    let body = asm.label("body");
    asm.emit_branch_idiom(&idiom::BRANCH, &[int(0).any()], body)?;
    asm.align(size)?;
    asm.bind(body)?;
    Ok(asm.finish()?.as_words().to_vec())
}
