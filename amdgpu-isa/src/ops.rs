//! A typed `const fn` builder for each operation.
//!
//! A builder is named after the operation's GFX11 mnemonic, or after its newest one if GFX11 lacks it, and
//! takes its operands in assembly order. The mnemonics of other generations are aliases. Modifiers are methods
//! of the [`Instruction`] that it returns. A builder never fails: errors are reported when the instruction is
//! encoded for a target.
//!
//! A builder takes every operand that the operation has on any generation. Pass [`OFF`](crate::operand::OFF) for one
//! that the target's assembly omits, such as the result of an atomic that returns nothing, or the scalar base of a flat
//! access. [`s_endpgm`] takes no operands, and its exit code defaults to 0.
//!
//! ```
//! use amdgpu_isa::{Target, operand::{OFF, v, v_range}, ops::global_load_b32};
//!
//! let load = global_load_b32(v(0), v_range(2, 3), OFF).offset(16);
//! assert_eq!(Target::GFX900.display(&load).to_string(), "global_load_dword v0, v[2:3], off offset:16");
//! ```

use crate::{
    instruction::{Instruction, build},
    isa::Opcode,
    operand::{
        Operand,
        kind::{IsConstant, IsScalar, IsScalarSource, IsSource, IsVector},
    },
};

/// Pairs two vector operations for dual issue: `v_dual_... :: v_dual_...`.
///
/// The pair's operands are those of `x` and then those of `y`. It is encoded as VOPD, or as VOPD3
/// if VOPD cannot express it.
///
/// ```
/// use amdgpu_isa::{Target, operand::v, ops::{dual, v_add_f32, v_mov_b32}};
///
/// let pair = dual(v_mov_b32(v(0), v(2)), v_add_f32(v(1), v(3), v(4)));
/// assert_eq!(Target::GFX1100.encode(&pair)?.size(), 8);
/// # Ok::<(), amdgpu_isa::EncodeError>(())
/// ```
#[inline(always)]
pub const fn dual(x: Instruction, y: Instruction) -> Instruction {
    build::pair(&x, &y)
}

generated!("ops.rs");
