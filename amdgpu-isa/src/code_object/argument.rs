//! A kernel's arguments, and their layout in the kernarg segment.

use alloc::{collections::BTreeSet, string::String, vec::Vec};

use super::{ErrorKind, HiddenArgument, Quantity, generated::HIDDEN_ARGUMENTS};
use crate::{abi, target::Target};

/// A limit far above what any runtime accepts, and low enough that no offset overflows.
const MAX_KERNARG_BYTES: u32 = 1 << 20;
const MAX_ALIGNMENT: u32 = 4096;
/// Scalar loads read whole words.
const LEAST_KERNARG_ALIGNMENT: u32 = 4;

/// One of the arguments that the host passes to a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) size: u32,
    alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Value,
    Buffer,
    DynamicLds { pointee_alignment: u32 },
}

impl Argument {
    /// The 64-bit address of a buffer in global memory.
    pub fn buffer(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: Kind::Buffer, size: 8, alignment: 8 }
    }

    /// A number of 1, 2, 4 or 8 bytes, or a vector, aligned to its size.
    pub fn value(name: impl Into<String>, size: u32) -> Self {
        Self::aligned_value(name, size, size)
    }

    /// A value of any size, such as a struct.
    pub fn aligned_value(name: impl Into<String>, size: u32, alignment: u32) -> Self {
        Self { name: name.into(), kind: Kind::Value, size, alignment }
    }

    /// The 32-bit address of LDS whose size the host chooses at each dispatch.
    pub fn dynamic_lds(name: impl Into<String>, pointee_alignment: u32) -> Self {
        Self { name: name.into(), kind: Kind::DynamicLds { pointee_alignment }, size: 4, alignment: 4 }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its size in bytes.
    pub const fn size(&self) -> u32 {
        self.size
    }

    fn check(&self) -> Result<(), ErrorKind> {
        let is_alignment = |bytes: u32| bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT;
        let is_pointee_odd = matches!(self.kind, Kind::DynamicLds { pointee_alignment: it } if !is_alignment(it));
        if self.size == 0 || !is_alignment(self.alignment) || is_pointee_odd {
            return Err(ErrorKind::ArgumentLayout { argument: self.name.clone(), most_alignment: MAX_ALIGNMENT });
        }
        Ok(())
    }
}

pub(super) struct HiddenInfo {
    pub value_kind: &'static str,
    pub offset: u32,
    pub size: u32,
}

impl HiddenArgument {
    /// Its size in bytes.
    pub const fn size(self) -> u32 {
        self.info().size
    }

    pub(super) const fn info(self) -> &'static HiddenInfo {
        &HIDDEN_ARGUMENTS[self as usize]
    }
}

/// The layout of the kernarg segment, which is the memory that holds a kernel's arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub offsets: Vec<u32>,
    /// Where the block of hidden arguments starts, if there is one.
    pub hidden_start: u32,
    pub size: u32,
    pub alignment: u32,
}

impl Layout {
    pub fn new(target: Target, arguments: &[Argument], has_hidden: bool) -> Result<Self, ErrorKind> {
        let mut layout = Self { offsets: Vec::new(), hidden_start: 0, size: 0, alignment: LEAST_KERNARG_ALIGNMENT };
        let mut names = BTreeSet::new();
        for argument in arguments {
            argument.check()?;
            if !argument.name.is_empty() && !names.insert(&argument.name) {
                return Err(ErrorKind::ArgumentTwice { argument: argument.name.clone() });
            }
            let offset = layout.place(argument.size, argument.alignment)?;
            layout.offsets.push(offset);
        }
        if has_hidden {
            let (size, alignment) = (abi::hidden_argument_bytes(target), abi::hidden_argument_alignment(target));
            layout.hidden_start = layout.place(size, alignment)?;
        }
        layout.size = layout.size.next_multiple_of(LEAST_KERNARG_ALIGNMENT);
        Ok(layout)
    }

    fn place(&mut self, size: u32, alignment: u32) -> Result<u32, ErrorKind> {
        let offset = self.size.next_multiple_of(alignment);
        self.size = Quantity::KernargBytes.limit(u64::from(offset) + u64::from(size), MAX_KERNARG_BYTES)?;
        self.alignment = self.alignment.max(alignment);
        Ok(offset)
    }
}
