//! Temporal hints that are set by name.
//!
//! Loads, stores and atomics use the same numbers for different hints, and one number means a different hint in the
//! widest scope. An instruction stores only the number. If the name is not valid in the current scope, the instruction
//! records a fault, which setting the scope may clear.

use super::{Fault, Instruction, Parts};
use crate::isa::{Modifier, SCOPED_HINTS, SyntaxId};

const WRONG_HINT: Fault = Fault::ModifierOutOfRange(Modifier::Th);

/// Sets a hint. `syntax` is the syntax that defines its name, and `scopes` is a bit mask of the scopes in which
/// `number` has that name.
#[inline(always)]
#[allow(dead_code, reason = "a spec need not have hints")]
pub(super) const fn with_hint(instruction: Instruction, number: u16, syntax: SyntaxId, scopes: u32) -> Instruction {
    let mut parts = Parts::of(&instruction);
    let interface = parts.last_opcode().folding_interface();
    if parts.fault.is(WRONG_HINT) {
        parts.fault = Fault::None.stored();
    }
    let is_foreign = matches!(interface.hints, Some(own) if own as u8 != syntax as u8);
    parts.store_modifier(&interface.modifiers, Modifier::Th, if is_foreign { -1 } else { number as i64 });
    if parts.fault.is_none() && scopes >> stored(&parts, Modifier::Scope) & 1 == 0 {
        parts.fault = WRONG_HINT.stored();
    }
    parts.finish_inline()
}

#[inline(always)]
#[allow(dead_code, reason = "a spec need not have hints")]
pub(super) const fn with_scope(instruction: Instruction, scope: u16) -> Instruction {
    let before = Parts::of(&instruction);
    let mut parts = Parts::of(&instruction.with_modifier(Modifier::Scope, scope as i64));
    if before.fault.is_none() && parts.fault.is_none() && renames_hint(&before, scope as i64) {
        parts.fault = WRONG_HINT.stored();
    }
    parts.finish_inline()
}

impl Parts {
    /// Returns the value to store for a modifier that the opcode has. Clears the fault if a new scope suits the hint.
    #[inline(always)]
    pub(super) const fn keeping_hint(&mut self, modifier: Modifier, value: i64) -> i64 {
        match modifier {
            Modifier::Scope if self.fault.is(WRONG_HINT) && renames_hint(self, value) => {
                self.fault = Fault::None.stored()
            }
            // Return an out-of-range value, so that setting the scope later cannot clear the fault.
            Modifier::Th if value >> Modifier::Th.info().bits != 0 || self.fault.is(WRONG_HINT) => {
                return 1 << Modifier::Th.info().bits;
            }
            _ => {}
        }
        value
    }
}

/// Whether the stored hint number has a different name in `scope` than in the current scope.
#[inline(always)]
const fn renames_hint(parts: &Parts, scope: i64) -> bool {
    let (hint, present) = (stored(parts, Modifier::Th), stored(parts, Modifier::Scope));
    each!(&(number, scopes) in SCOPED_HINTS => {
        if number as u32 == hint && (scopes >> present ^ scopes.wrapping_shr(scope as u32)) & 1 != 0 {
            return true;
        }
    });
    false
}

#[inline(always)]
const fn stored(parts: &Parts, modifier: Modifier) -> u32 {
    ((parts.modifier_bits() & modifier.mask()) >> modifier.info().shift) as u32
}
