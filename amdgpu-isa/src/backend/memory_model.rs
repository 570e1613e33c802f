//! Scopes, fences and cache policies, as in LLVM's memory model for AMD GPUs.

use super::{BackendError, VirtualInstruction};
use crate::{
    facts::{Flag, Unit},
    idiom::{self, Idiom, Policy, policy::*},
    isa::OperandName,
    legality::EncodeError,
    target::Target,
};

/// The set of work-items to which a memory access must be visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The work-items of one wave.
    Wave,
    /// The work-items of one work-group.
    Workgroup,
    /// The work-items of one GPU.
    Agent,
    /// The work-items of every GPU, and the host.
    System,
}

/// How a vector memory access uses the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CachePolicy {
    /// A relaxed atomic load, store or update within a scope. Use fences to order it with other accesses.
    Coherent(Scope),
    /// A load or store whose data will not be used again soon.
    Streaming,
    /// An atomic that returns the old value. [Legalizing](Target::legalize) adds this if the atomic has a `vdst`.
    Returning,
}

impl Scope {
    /// Selects this scope's item. `Wave` needs none, because a wave sees its own accesses in order.
    fn pick<T>(self, [workgroup, agent, system]: [T; 3]) -> Option<T> {
        match self {
            Self::Wave => None,
            Self::Workgroup => Some(workgroup),
            Self::Agent => Some(agent),
            Self::System => Some(system),
        }
    }

    pub(super) fn acquire(self) -> Option<&'static Idiom> {
        self.pick([&idiom::ACQUIRE_WORKGROUP, &idiom::ACQUIRE_AGENT, &idiom::ACQUIRE_SYSTEM])
    }

    pub(super) fn release(self) -> Option<&'static Idiom> {
        self.pick([&idiom::RELEASE_WORKGROUP, &idiom::RELEASE_AGENT, &idiom::RELEASE_SYSTEM])
    }
}

impl VirtualInstruction {
    /// Whether it has the modifiers that make an atomic return the old value.
    pub(super) fn is_returning(&self, target: Target) -> bool {
        RETURNING.modifiers(target).all(|(name, value)| self.modifier(name).unwrap_or(0) & value == value)
    }
}

impl Target {
    /// Adds the modifiers that implement a cache policy on this target to a vector memory access. Existing modifiers
    /// are kept, so policies can be combined.
    ///
    /// ```
    /// use amdgpu_isa::{Modifier, Target, backend::{CachePolicy, Scope}, operand::{s_range, v}, ops::global_load_b32};
    ///
    /// let (load, policy) = (global_load_b32(v(0), v(1), s_range(0, 1)), CachePolicy::Coherent(Scope::Agent));
    /// assert_eq!(Target::GFX942.apply_cache_policy(load, policy)?.modifier(Modifier::Sc1), Some(1));
    /// assert_eq!(Target::GFX1100.apply_cache_policy(load, policy)?.modifier(Modifier::Glc), Some(1));
    /// # Ok::<(), amdgpu_isa::backend::BackendError>(())
    /// ```
    ///
    /// # Errors
    /// If the target has neither the instruction nor a substitute for it, or the policy does not apply to it.
    pub fn apply_cache_policy(
        &self,
        instruction: impl Into<VirtualInstruction>,
        policy: CachePolicy,
    ) -> Result<VirtualInstruction, BackendError> {
        let instruction = instruction.into();
        let opcode = instruction.opcode();
        let mut opcodes = [Some(opcode), idiom::as_flat(opcode), idiom::as_buffer(opcode)].into_iter().flatten();
        let unsupported = EncodeError::Unsupported { chip: self.chip(), opcode };
        let (unit, flags) = opcodes.find_map(|it| self.outline(it)).ok_or(unsupported)?;
        let wrong_kind = |expected| Err(BackendError::WrongKind { opcode, expected });

        let is_access = |flag| unit == Unit::VectorMemory && flags.contains(flag);
        let stores = is_access(Flag::MayStore) && instruction.index_of(OperandName::Vdata).is_some();
        let entry: Option<&Policy> = match (policy, is_access(Flag::MayLoad), stores) {
            (_, false, false) => return wrong_kind("a vector memory access"),
            (CachePolicy::Coherent(scope), true, false) => scope.pick([&LOAD_WORKGROUP, &LOAD_AGENT, &LOAD_SYSTEM]),
            (CachePolicy::Coherent(scope), false, true) => scope.pick([&STORE_WORKGROUP, &STORE_AGENT, &STORE_SYSTEM]),
            (CachePolicy::Coherent(scope), true, true) => {
                scope.pick([&ATOMIC_WORKGROUP, &ATOMIC_AGENT, &ATOMIC_SYSTEM])
            }
            (CachePolicy::Streaming, true, false) => Some(&LOAD_STREAMING),
            (CachePolicy::Streaming, false, true) => Some(&STORE_STREAMING),
            (CachePolicy::Streaming, true, true) => return wrong_kind("a load or a store"),
            (CachePolicy::Returning, true, true) => Some(&RETURNING),
            (CachePolicy::Returning, ..) => return wrong_kind("an atomic"),
        };
        let modifiers = entry.into_iter().flat_map(|entry| entry.modifiers(*self));
        Ok(modifiers
            .fold(instruction, |it, (name, value)| it.with_modifier(name, value | it.modifier(name).unwrap_or(0))))
    }
}
