//! The sizes of an image instruction's data and address, which its modifiers decide.

use super::{OperandRule, Widths};
use crate::{
    isa::{Detail, Feature, Modifier, Place, Sizing, class, rule::*},
    target::symbol_for,
};

impl Widths<'_> {
    /// The number of data registers, including the status word if there is one.
    pub(super) const fn image_data(&self) -> u32 {
        let components = match self.modifiers.get(Modifier::Dmask) {
            _ if self.has(GATHER) => 4,
            Some(dmask @ 1..) => dmask.count_ones(),
            _ => 1,
        };
        let is_packed = self.modifiers.has_flag(Modifier::D16) && !self.target.has(Feature::HasUnpackedD16VMem);
        (if is_packed { components.div_ceil(2) } else { components }) + self.modifiers.has_flag(Modifier::Tfe) as u32
    }

    pub const fn address(&self, place: &Place) -> Address {
        let (a16, is_open) = (self.modifiers.has_flag(Modifier::A16), self.has(OPEN_LIST));
        let (dwords, groups) = match (place.sizing, self.places.find(Modifier::Dim)) {
            (Sizing::Ray(mut widths), _) => {
                // With 16-bit components, the direction and its inverse share an entry.
                widths[4] *= !a16 as u8;
                let dwords = (widths[0] + widths[1] + widths[2] + widths[3] + widths[4]) as u32;
                (dwords, if is_open { Some(widths) } else { None })
            }
            (_, Some(place)) => {
                let dim = if let Some(dim) = self.modifiers.get(Modifier::Dim) { dim as u32 } else { 0 };
                match symbol_for(place.syntax.symbols, self.target, dim, None) {
                    Some(symbol) => (self.with_dimension(symbol.detail, a16), None),
                    None => (1, None),
                }
            }
            _ => (self.extras() + 1 + self.has(IMAGE_GRADIENTS) as u32, None),
        };
        let is_ray = matches!(place.sizing, Sizing::Ray(_));
        let (most, is_exact) =
            (if is_ray { dwords } else { self.longest() }, is_ray || self.places.find(Modifier::Dim).is_some());
        let room = place.list.len() + 1;
        let shorter = if room > 5 { room - 4 } else { 1 };
        Address { dwords, most, is_exact, groups, room, shorter, is_open, takes_lists: place.accepts(class::LIST) }
    }

    /// The number of address components that take a whole register even with `a16`.
    const fn extras(&self) -> u32 {
        (self.rules & (IMAGE_OFFSET | IMAGE_BIAS | IMAGE_COMPARE)).count_ones()
    }

    /// The most address registers that the opcode takes with any dimension. Sampling uses up to three coordinates, and
    /// no opcode takes both a sample index and a mip level.
    const fn longest(&self) -> u32 {
        let gradients = self.has(IMAGE_GRADIENTS) as u32 * if self.has(IMAGE_G16) { 5 } else { 6 };
        if self.has(SAMPLER) { self.extras() + gradients + 3 + self.has(IMAGE_LOD) as u32 } else { 4 }
    }

    const fn with_dimension(&self, dim: Detail, a16: bool) -> u32 {
        let Detail::Dim { coordinates, gradients, .. } = dim else { return 1 };
        let components = coordinates as u32 * self.has(IMAGE_COORDINATES) as u32 + self.has(IMAGE_LOD) as u32;
        let gradients = gradients as u32 * self.has(IMAGE_GRADIENTS) as u32;
        // Packed gradients start a new register for each of the two directions.
        let are_packed = self.has(IMAGE_G16) || a16 && !self.target.has(Feature::HasG16);
        self.extras()
            + if a16 { components.div_ceil(2) } else { components }
            + if are_packed { (gradients / 2).next_multiple_of(2) } else { gradients }
    }
}

/// How an address is laid out in one shape.
pub(crate) struct Address {
    /// The number of registers that the address needs. If the instruction does not determine that, this is the minimum.
    pub dwords: u32,
    /// The most registers that the opcode takes, with any dimension.
    most: u32,
    /// Whether `dwords` is exact. Before GFX10 the size depends on the descriptor, and not on the instruction.
    is_exact: bool,
    /// For a ray whose address list has tuples, the width of each entry.
    groups: Option<[u8; 5]>,
    /// The number of list entries that the shape can hold.
    room: usize,
    /// The number of entries that the next shorter shape can hold. That shape is used if the list fits in it.
    shorter: usize,
    is_open: bool,
    takes_lists: bool,
}

impl Address {
    /// The width of the address as one tuple.
    pub const fn tuple_width(&self) -> u32 {
        tuple_for(self.dwords)
    }

    pub const fn check_list(&self) -> Result<(), OperandRule> {
        if self.dwords > self.most { Err(self.too_long()) } else { Ok(()) }
    }

    pub const fn check_tuple(&self, width: u32) -> Result<(), OperandRule> {
        if self.takes_lists && self.entries() > 1 {
            tri!(self.check_list());
            return Err(OperandRule::AddressList { entries: self.entries() as u8, dwords: self.dwords as u8 });
        }
        // Older assemblers wrote a three-register address as four registers, and had no tuples of five to seven.
        let widest = if self.most < 4 { 4 } else { tuple_for(self.most) };
        let is_rounded_up = width == 8 && self.dwords <= 8 && widest > 4 && (self.dwords > 4 || !self.is_exact);
        let allowed = if self.is_exact { self.tuple_width() } else { widest };
        if is_rounded_up {
            Ok(())
        } else if self.dwords > widest {
            Err(self.too_long())
        } else if width < self.tuple_width() || width > allowed {
            Err(OperandRule::Width { dwords: self.tuple_width() as u8 })
        } else {
            Ok(())
        }
    }

    const fn too_long(&self) -> OperandRule {
        OperandRule::AddressTooLong { dwords: self.most as u8 }
    }

    /// The number of entries when the address is written as a list.
    pub const fn entries(&self) -> usize {
        match self.groups {
            Some(widths) => 4 + (widths[4] > 0) as usize,
            None if self.is_open && self.dwords as usize > self.room => self.room,
            None => self.dwords as usize,
        }
    }

    /// Whether this is the shortest shape that can hold the list.
    pub const fn suits_list(&self) -> bool {
        self.shorter < self.entries() && self.entries() <= self.room
    }

    pub const fn entry_width(&self, index: usize) -> u32 {
        match self.groups {
            Some(widths) => widths[index] as u32,
            None if index + 1 == self.entries() => self.dwords - index as u32,
            None => 1,
        }
    }
}

/// Rounds up to the width of a tuple. No tuple has 13 to 15 registers.
const fn tuple_for(dwords: u32) -> u32 {
    if dwords > 12 { 16 } else { dwords }
}
