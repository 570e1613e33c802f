//! The values that an operand can have.

use core::{fmt, ops::Range};

use super::Packed;
pub use crate::isa::NamedRegister;
use crate::message::Message;

/// What an operand is, apart from its source modifiers.
///
/// An instruction stores a constant in the way that it will be encoded. When you read the operand back, you get
/// an [`Int`](Self::Int) or a [`Float`](Self::Float) for an inline constant, and otherwise a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value {
    /// A numbered register, or a tuple of them.
    Register(Register),
    /// A register with a name, such as `vcc`.
    Named(NamedRegister),
    /// The registers of a non-sequential image address.
    List(RegisterList),
    /// An integer.
    Int(i64),
    /// A float, which is rounded to its operand's type.
    Float(Float),
    /// A bit pattern as wide as its operand.
    Bits(u64),
    /// The word that follows the instruction, even where an inline constant has that value.
    Literal(u32),
    /// The two words that follow the instruction, on a chip with 64-bit literals.
    Literal64(u64),
    /// An immediate with named parts, such as the counters of a wait.
    Packed(Packed),
    /// `off`: the operand is not used.
    Off,
    /// A value that no instruction can hold, such as `v300`. Encoding reports what was wrong.
    Invalid,
}

/// An `f64` that is compared by its bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float(u64);

impl Float {
    /// Wraps the number.
    #[inline]
    pub const fn new(value: f64) -> Self {
        Self(value.to_bits())
    }

    /// The number.
    #[inline]
    pub const fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// A set of numbered registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum RegisterFile {
    /// Vector registers: `v0`.
    Vgpr,
    /// Accumulation registers: `a0`.
    Agpr,
    /// Scalar registers: `s0`.
    Sgpr,
    /// The trap handler's scalar registers: `ttmp0`.
    Ttmp,
}

impl RegisterFile {
    /// The prefix of its registers' names in assembly, such as `v`.
    pub const fn prefix(self) -> &'static str {
        match self {
            Self::Vgpr => "v",
            Self::Agpr => "a",
            Self::Sgpr => "s",
            Self::Ttmp => "ttmp",
        }
    }
}

/// Sixteen bits of a VGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Half {
    /// `v0.l`
    Low,
    /// `v0.h`
    High,
}

/// Virtual registers are numbered from here, far above any chip's. Each reserves enough numbers for the widest tuple.
const FIRST_VIRTUAL: u32 = 1 << 30;
const WIDEST_TUPLE: u32 = 32;
/// Ids from this one up are for the legalizer's provisional temporaries, which the caller has not yet been asked for.
pub(crate) const VIRTUAL_IDS: u32 = 1 << 24;

/// One numbered register, half of one, or a tuple of consecutive registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    file: RegisterFile,
    first: u32,
    count: u32,
    half: Option<Half>,
}

impl Register {
    /// `count` registers from number `first`.
    #[inline(always)]
    pub const fn new(file: RegisterFile, first: u32, count: u32) -> Self {
        Self { file, first, count, half: None }
    }

    /// A virtual register, or a tuple of up to 32, for an allocator to assign. `id` must be below 2^24, and unique
    /// across all register files. Beyond those limits the result is an invalid register.
    ///
    /// [`part`](Self::part), [`with_half`](Self::with_half) and [`overlaps`](Self::overlaps) work as they do for a
    /// physical register. An [`Instruction`](crate::Instruction) cannot hold a virtual register, but the `backend`
    /// module's `VirtualInstruction` can.
    pub const fn new_virtual(file: RegisterFile, id: u32, count: u32) -> Self {
        if id < VIRTUAL_IDS { Self::with_id(file, id, count) } else { Self::new(file, 0, 0) }
    }

    pub(crate) const fn with_id(file: RegisterFile, id: u32, count: u32) -> Self {
        Self::new(file, FIRST_VIRTUAL + id * WIDEST_TUPLE, if count <= WIDEST_TUPLE { count } else { 0 })
    }

    /// The id of this virtual register, or of the virtual tuple that it is part of. `None` for a physical register.
    pub const fn virtual_id(self) -> Option<u32> {
        if self.first / FIRST_VIRTUAL == 1 { Some((self.first - FIRST_VIRTUAL) / WIDEST_TUPLE) } else { None }
    }

    /// The index of this part's first register within its virtual tuple.
    pub(crate) const fn virtual_offset(self) -> u32 {
        self.first % WIDEST_TUPLE
    }

    /// The file that it is in.
    #[inline(always)]
    pub const fn file(self) -> RegisterFile {
        self.file
    }

    /// The number of the first register.
    #[inline(always)]
    pub const fn first(self) -> u32 {
        self.first
    }

    /// How many registers it has.
    #[inline(always)]
    pub const fn count(self) -> u32 {
        self.count
    }

    /// The numbers of its registers.
    #[inline]
    pub const fn numbers(self) -> Range<u32> {
        self.first..self.first.saturating_add(self.count)
    }

    /// Which half it is, if it is only half of a register.
    #[inline(always)]
    pub const fn half(self) -> Option<Half> {
        self.half
    }

    /// The same file, width and half, but starting at register number `first`.
    #[inline(always)]
    #[must_use]
    pub const fn with_first(self, first: u32) -> Self {
        Self { first, ..self }
    }

    /// `count` registers of this tuple, starting at `index`. A part that runs past the end of the tuple is an
    /// invalid register, which fails to encode.
    #[inline]
    #[must_use]
    pub const fn part(self, index: u32, count: u32) -> Self {
        let is_within = index <= self.count && count <= self.count - index;
        Self::new(self.file, self.first.saturating_add(index), if is_within { count } else { 0 })
    }

    /// The register as an operand, which any builder takes.
    #[inline(always)]
    pub const fn operand(self) -> super::Operand {
        super::Operand::new(Value::Register(self))
    }

    /// Selects one 16-bit half of the register, or with `None` the whole register.
    #[inline(always)]
    #[must_use]
    pub const fn with_half(self, half: Option<Half>) -> Self {
        Self { half, ..self }
    }

    /// Whether the two have a register in common. Halves count as their whole register.
    pub const fn overlaps(self, other: Self) -> bool {
        self.file as u8 == other.file as u8
            && (self.first as u64) < other.first as u64 + other.count as u64
            && (other.first as u64) < self.first as u64 + self.count as u64
    }
}

impl Message {
    pub const fn register(&mut self, register: Register) -> &mut Self {
        let (first, count) = (register.first() as i64, register.count() as i64);
        if let Some(id) = register.virtual_id() {
            let offset = register.virtual_offset() as i64;
            self.text("%").text(register.file().prefix()).number(id as i64);
            if (offset + count) != 1 {
                self.text("[").number(offset).text(":").number(offset + count - 1).text("]");
            }
        } else if count == 1 {
            self.text(register.file().prefix()).number(first);
        } else {
            self.text(register.file().prefix());
            self.text("[").number(first).text(":").number(first + count - 1).text("]");
        }
        self.text(match register.half() {
            Some(Half::Low) => ".l",
            Some(Half::High) => ".h",
            None => "",
        })
    }
}

/// Prints it as in assembly. A virtual register is `%v7`, and part of a virtual tuple is `%v7[0:1]`.
impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Message::new().register(*self).as_str())
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The VGPRs of a non-sequential image address: up to 13 single registers, or up to 5 tuples.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegisterList {
    /// The first register of each entry. A list of up to five entries also stores their widths, from index `WIDTHS`.
    pub(crate) bytes: [u8; 16],
    pub(crate) len: u8,
}

impl RegisterList {
    const WIDTHS: usize = 8;
    const MAX_TUPLES: usize = 5;
    pub(crate) const MAX_LEN: usize = 13;

    /// A list of these entries, or `None` if they are not all whole VGPRs or do not fit in a list.
    pub const fn new(entries: &[Register]) -> Option<Self> {
        if entries.is_empty() || entries.len() > Self::MAX_LEN {
            return None;
        }
        let mut list = Self { bytes: [0; 16], len: entries.len() as u8 };
        let max_width = if entries.len() <= Self::MAX_TUPLES { 16 } else { 1 };
        each!(index, entry in entries => {
            let is_whole_vgprs = matches!((entry.file, entry.half), (RegisterFile::Vgpr, None));
            if !is_whole_vgprs || entry.count == 0 || entry.count > max_width || entry.first > 256 - entry.count {
                return None;
            }
            list.bytes[index] = entry.first as u8;
            if max_width > 1 {
                list.bytes[Self::WIDTHS + index] = entry.count as u8;
            }
        });
        Some(list)
    }

    /// The number of entries, which is never 0.
    #[allow(clippy::len_without_is_empty)]
    pub const fn len(&self) -> usize {
        self.len as usize
    }

    /// The entry at `index`, or `None` if that is past the end.
    pub const fn get(&self, index: usize) -> Option<Register> {
        if index >= self.len() {
            return None;
        }
        let count = if self.len() <= Self::MAX_TUPLES { self.bytes[Self::WIDTHS + index] } else { 1 };
        Some(Register::new(RegisterFile::Vgpr, self.bytes[index] as u32, count as u32))
    }

    /// The entries in order.
    pub fn iter(&self) -> impl Iterator<Item = Register> + Clone + use<> {
        let list = *self;
        (0..self.len()).filter_map(move |index| list.get(index))
    }

    /// Applies `map` to each entry. Returns `None` if the results do not form a valid list.
    pub(crate) fn map(&self, map: impl FnMut(Register) -> Register) -> Option<Self> {
        let mut entries = [Register::new(RegisterFile::Vgpr, 0, 0); Self::MAX_LEN];
        entries.iter_mut().zip(self.iter().map(map)).for_each(|(entry, mapped)| *entry = mapped);
        Self::new(&entries[..self.len()])
    }
}

impl fmt::Debug for RegisterList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
