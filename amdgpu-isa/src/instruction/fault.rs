//! Here a *fault* is a change to an instruction that could not be stored. The instruction records it, and encoding
//! reports it as an error.

use crate::isa::Modifier;

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    None,
    NoSuchOperand,
    NoSuchModifier(Modifier),
    ModifierOutOfRange(Modifier),
}

/// A fault packed into one byte. The generator limits the number of modifiers so that every fault fits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct StoredFault(u8);

impl Fault {
    #[inline(always)]
    pub const fn stored(self) -> StoredFault {
        StoredFault(match self {
            Self::None => 0,
            Self::NoSuchOperand => 1,
            Self::NoSuchModifier(modifier) => 2 * modifier as u8 + 2,
            Self::ModifierOutOfRange(modifier) => 2 * modifier as u8 + 3,
        })
    }
}

impl StoredFault {
    pub const fn get(self) -> Fault {
        match (self.0 as usize / 2, self.0 % 2) {
            (0, 0) => Fault::None,
            (0, _) => Fault::NoSuchOperand,
            (next, 0) => Fault::NoSuchModifier(Modifier::ALL[next - 1]),
            (next, _) => Fault::ModifierOutOfRange(Modifier::ALL[next - 1]),
        }
    }

    #[inline(always)]
    pub const fn is(self, fault: Fault) -> bool {
        self.0 == fault.stored().0
    }

    #[inline(always)]
    pub const fn is_none(self) -> bool {
        self.is(Fault::None)
    }
}
