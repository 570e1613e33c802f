//! Small sets that `const` code can ask about.

use core::fmt;

use super::Flag;
use crate::{Counter, Feature};

macro_rules! sets {
    ($($set:ident($bits:ty) of $member:ident;)*) => {$(
        #[doc = concat!("A set of [`", stringify!($member), "`]s.")]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $set(pub(super) $bits);

        impl $set {
            /// The set of these.
            pub const fn of(members: &[$member]) -> Self {
                let mut bits = 0;
                each!(member in members => { bits |= 1 << *member as u32 });
                Self(bits)
            }

            /// Whether it has the member.
            #[inline]
            pub const fn contains(self, member: $member) -> bool {
                self.0 >> member as u32 & 1 != 0
            }

            /// Whether it has no members.
            #[inline]
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// The members of either.
            #[inline]
            #[must_use]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// All of its members but one.
            #[inline]
            #[must_use]
            pub const fn without(self, member: $member) -> Self {
                Self(self.0 & !(1 << member as u32))
            }

            /// Its members.
            pub fn iter(self) -> impl Iterator<Item = $member> + Clone {
                $member::ALL.iter().copied().filter(move |&member| self.contains(member))
            }
        }

        impl fmt::Debug for $set {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_set().entries(self.iter()).finish()
            }
        }
    )*};
}

sets! {
    FlagSet(u32) of Flag;
    CounterSet(u32) of Counter;
    FeatureSet(u128) of Feature;
}
