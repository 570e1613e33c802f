//! Support for one compiler backend that serves every generation: virtual registers, legalizing and portable idioms.
//!
//! | To | Use |
//! |---|---|
//! | Build an instruction with virtual registers | [`select!`](crate::select), [`Register::new_virtual`] |
//! | Get the constraints on register allocation | [`Target::constraints`] |
//! | Replace virtual registers with physical ones | [`VirtualInstruction::assign`] |
//! | Rewrite an instruction that the target rejects | [`Target::legalize`], [`Target::load_constant`] |
//! | Say how an access uses the caches | [`Target::apply_cache_policy`] |
//! | Do all of that, and add control flow, fences, inputs and scratch memory | [`Program`] |
//!
//! ```
//! use amdgpu_isa::{Target, backend::Program, operand::{float, v}, ops::v_fma_f32, select};
//!
//! let mut program = Program::new(Target::GFX900);
//! let (sum, factor) = (program.vgprs(1), program.sgprs(1));
//! // GFX9 has no room for a literal here, so the constant is moved to a third register.
//! program.emit(select!(v_fma_f32(sum.operand(), factor.operand(), float(0.3), -v(0))))?;
//!
//! let chosen = [v(5).any(), amdgpu_isa::operand::s(8).any(), v(6).any()];
//! let code = program.assemble(|id| chosen.get(id as usize).copied())?.finish()?;
//! assert_eq!(code.to_string(), "\tv_mov_b32_e32 v6, 0x3e99999a\n\tv_fma_f32 v5, s8, v6, -v0\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The repository's `docs/backend.md` is the guide. None of this has run on a GPU.

mod constraints;
mod error;
mod instruction;
mod legalize;
mod memory_model;
mod program;
mod trial;

pub use constraints::{Constraint, Constraints};
pub use error::BackendError;
pub use instruction::VirtualInstruction;
pub use memory_model::{CachePolicy, Scope};
pub use program::{Program, Step};

#[cfg(doc)]
use crate::{operand::Register, target::Target};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/backend.md")]
struct Manual;

/// Calls a builder from [`ops`](crate::ops) with operands that may be virtual registers, and returns a
/// [`VirtualInstruction`]. Method calls, such as those that set modifiers, may be chained to the builder.
///
/// ```
/// use amdgpu_isa::{operand::{Register, RegisterFile, float}, ops::v_mul_f32, select};
///
/// let [x, y] = [0, 1].map(|id| Register::new_virtual(RegisterFile::Vgpr, id, 1).operand());
/// let half = select!(v_mul_f32(y, float(0.5), -x).clamp());
/// assert_eq!(half.operand(2), Some(-x));
/// ```
///
/// A method that changes operands must be called outside the macro:
///
/// ```compile_fail
/// use amdgpu_isa::{operand::v, ops::v_not_b32, select};
///
/// let _ = select!(v_not_b32(v(0), v(1)).with_operand(1, v(2)));
/// ```
#[macro_export]
macro_rules! select {
    // The macro sets the builder's operands again at the end, which would undo the effect of these methods.
    (@method with_operand) => { $crate::select!(@refuse) };
    (@method map_registers) => { $crate::select!(@refuse) };
    (@method with_branch_offset) => { $crate::select!(@refuse) };
    (@method $other:ident) => {};
    (@refuse) => { ::core::compile_error!("a method that changes operands goes after `select!`, not within it") };
    ($($builder:ident)::+ () $(.$method:ident($($argument:tt)*))*) => {
        $crate::backend::VirtualInstruction::from($($builder)::+() $(.$method($($argument)*))*)
    };
    ($($builder:ident)::+ ($($operand:expr),+ $(,)?) $(.$method:ident($($argument:tt)*))*) => {{
        $($crate::select!(@method $method);)*
        let mut operands = [::core::option::Option::None; 8];
        let mut places = operands.iter_mut();
        let instruction = $($builder)::+($({
            let operand = $operand;
            if let ::core::option::Option::Some(place) = places.next() {
                *place = ::core::option::Option::Some($crate::Operand::any(operand));
            }
            operand
        }),+) $(.$method($($argument)*))*;
        $crate::backend::VirtualInstruction::from(instruction).with_operands(operands.into_iter().flatten())
    }};
}
