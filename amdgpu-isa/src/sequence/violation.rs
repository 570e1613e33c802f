//! Matches a consumer against a hazard that an earlier instruction began.

use super::{
    access::{Access, Slots, flag},
    finding::Severity,
    program::{StepId, View},
    rules::{Overlap, Rule},
    waits::Limits,
};

/// A rule that an instruction breaks.
#[derive(Clone, Copy)]
pub(super) struct Violation {
    pub rule: u8,
    /// The instruction that began the hazard.
    pub origin: Option<StepId>,
    pub slots: Slots,
    pub doubt: Doubt,
    pub severity: Severity,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Wait(Limits),
    /// A wait that may become unnecessary once another required wait is inserted.
    ImpliedWait(Limits),
    /// The rule's remedy, repeated to cover this remaining distance. It is 0 if the remedy itself ends the hazard.
    Remedy(u8),
    WaitStates(u8),
    Swap,
    /// No inserted instruction can help.
    Advice,
}

impl Need {
    pub fn limits(self) -> Option<Limits> {
        match self {
            Self::Wait(limits) | Self::ImpliedWait(limits) => Some(limits),
            _ => None,
        }
    }
}

/// A reason why a violation may not be a real fault.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    None,
    Indexed,
    ImageAddress,
    FullCounter,
    BeyondLlvm,
    OneOperand,
}

impl Violation {
    pub fn new(rule: (u8, &Rule), origin: Option<StepId>, conflict: Conflict, doubt: Doubt, need: Need) -> Self {
        let doubt = match conflict.flags {
            flags if flags & flag::PAST_ADDRESS != 0 => Doubt::ImageAddress,
            flags if flags & flag::INDEXED != 0 && doubt == Doubt::None => Doubt::Indexed,
            _ => doubt,
        };
        let severity = match doubt {
            Doubt::None if !rule.1.is_warning => Severity::Error,
            Doubt::Indexed if !rule.1.is_warning => Severity::Unknown,
            _ => Severity::Warning,
        };
        Self { rule: rule.0, origin, slots: conflict.slots, doubt, severity, need }
    }
}

impl Doubt {
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Indexed => Some("A value at run time picks the register, so this cannot be ruled out."),
            Self::ImageAddress => Some("It matters only if the image address is wider than its bytes show."),
            Self::FullCounter => Some("More work follows it than the counter holds, so it has probably finished."),
            Self::BeyondLlvm => Some("LLVM does not look this far back."),
            Self::OneOperand => Some("The two are parts of one operand, which LLVM does not count as two."),
        }
    }
}

/// The registers on which two instructions conflict.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub slots: Slots,
    /// The `flag::UNCERTAIN` bits of both accesses.
    pub flags: u8,
}

impl Conflict {
    /// Finds an instruction's conflict with the producer's registers in `slots`. It ignores accesses that `counts`
    /// rejects, and prefers a certain conflict to an uncertain one.
    #[inline]
    pub fn find(rule: &Rule, slots: Slots, flags: u8, view: View, counts: impl Fn(&Access) -> bool) -> Option<Self> {
        let mut uncertain = None;
        for pattern in rule.then.iter().filter(|pattern| view.class.fits(pattern)) {
            if !pattern.names_registers() {
                return Some(Self { slots, flags: flags & flag::UNCERTAIN });
            }
            for access in view.accesses.iter().filter(|access| access.fits(pattern) && counts(access)) {
                let shared = match rule.overlap {
                    _ if slots.is_empty() => access.slots,
                    Overlap::None => access.slots,
                    Overlap::Exact if access.slots != slots => continue,
                    Overlap::Partial if access.slots == slots => continue,
                    _ => access.slots.intersection(slots),
                };
                let conflict = Self { slots: shared, flags: (flags | access.flags) & flag::UNCERTAIN };
                match conflict.flags {
                    _ if shared.is_empty() => {}
                    0 => return Some(conflict),
                    _ => uncertain = Some(conflict),
                }
            }
        }
        uncertain
    }
}
