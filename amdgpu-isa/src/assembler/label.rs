//! Labels. Each has a *stamp*, by which an assembler tells its own labels from those of other assemblers.

use alloc::{boxed::Box, vec::Vec};
use core::{fmt, hash, ptr};

/// A position in the code, which may be used before it is bound. It is valid only for the
/// [`Assembler`](super::Assembler) that made it, for later clones of that assembler, and for their
/// [`Code`](super::Code).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(Stamped);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stamped {
    index: usize,
    stamp: usize,
}

impl Label {
    pub(super) const fn index(self) -> usize {
        self.0.index
    }
}

// A stamp differs from run to run, so it is neither shown nor hashed.
impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Label").field(&self.0.index).finish()
    }
}

impl hash::Hash for Label {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.0.index.hash(state);
    }
}

/// The stamp of each label that an assembler made.
#[derive(Clone, Default)]
pub(super) struct Stamps {
    stamps: Vec<usize>,
    /// An allocation whose address identifies this assembler among all that currently exist.
    identity: Option<Box<u8>>,
}

impl Stamps {
    pub const fn new() -> Self {
        Self { stamps: Vec::new(), identity: None }
    }

    pub fn make_label(&mut self, name: &str) -> Label {
        let address = ptr::from_ref::<u8>(self.identity.get_or_insert_default()).addr();
        // A dropped assembler's address may be reused. Hashing the name in still tells most of its labels apart.
        let stamp = name.bytes().fold(address, |stamp, byte| stamp.wrapping_mul(31).wrapping_add(byte.into()));
        self.stamps.push(stamp);
        Label(Stamped { index: self.stamps.len() - 1, stamp })
    }

    pub fn has(&self, label: Label) -> bool {
        self.stamps.get(label.index()) == Some(&label.0.stamp)
    }
}
