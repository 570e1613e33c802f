//! Bit sets of flags, counters and features that can be used in `const` code.

use core::{fmt, iter::FusedIterator};

use super::Flag;
use crate::isa::{Counter, Feature};

macro_rules! sets {
    ($($set:ident($bits:ty) of $member:ident;)*) => {$(
        #[doc = concat!("A set of [`", stringify!($member), "`]s.")]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $set(pub(super) $bits);

        impl $set {
            /// The set with these members.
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

            /// The members that are in either set.
            #[inline]
            #[must_use]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// The members that are in both sets.
            #[inline]
            #[must_use]
            pub const fn intersection(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }

            /// The same set without `member`.
            #[inline]
            #[must_use]
            pub const fn without(self, member: $member) -> Self {
                Self(self.0 & !(1 << member as u32))
            }

            /// Its members.
            pub fn iter(self) -> Members<$member> {
                Members { all: $member::ALL, left: self.0.into() }
            }
        }

        impl IntoIterator for $set {
            type Item = $member;
            type IntoIter = Members<$member>;

            fn into_iter(self) -> Self::IntoIter {
                self.iter()
            }
        }

        impl FromIterator<$member> for $set {
            fn from_iter<I: IntoIterator<Item = $member>>(members: I) -> Self {
                members.into_iter().fold(Self(0), |set, member| set.union(Self::of(&[member])))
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

/// The iterator over a [`FlagSet`], a [`CounterSet`] or a [`FeatureSet`].
#[derive(Clone)]
#[must_use]
pub struct Members<T: 'static> {
    all: &'static [T],
    left: u128,
}

impl<T: Copy> Iterator for Members<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let member = *self.all.get(self.left.trailing_zeros() as usize)?;
        self.left &= self.left - 1;
        Some(member)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.left.count_ones() as usize;
        (len, Some(len))
    }
}

impl<T: Copy> ExactSizeIterator for Members<T> {}
impl<T: Copy> FusedIterator for Members<T> {}

impl<T: Copy + fmt::Debug> fmt::Debug for Members<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
