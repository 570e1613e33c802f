//! A shape is one way to encode an opcode. It has a *frame* of fixed bits, and a *place* for each operand and modifier.
//! A place says what the value may be, and which fields hold it.

use super::{
    Bit, Encoding, FLAG_SYNTAX, Field, Form, FrameId, Modifier, ModifiersId, OperandName, OperandsId, PlaceId,
    RequirementId, ReservedId, RulesId, SHAPE_STARTS, SHAPES, ShapesId, Syntax,
};

/// The generator rejects an instruction with more operands than this.
pub(crate) const MAX_OPERANDS: usize = 6;

macro_rules! bit_flags {
    ($type:ty, $bit:expr;) => {};
    ($type:ty, $bit:expr; $name:ident $($rest:ident)*) => {
        pub(crate) const $name: $type = 1 << $bit;
        bit_flags!($type, $bit + 1; $($rest)*);
    };
}

/// A set of the constants in [`class`].
pub(crate) type Classes = u16;

/// The operand classes. `spec/registers.toml` puts each named register in one of them.
pub(crate) mod class {
    bit_flags!(super::Classes, 0; VGPR AGPR SGPR VCC EXEC EXEC_HI M0 NULL STATUS APERTURE LDS_DIRECT INLINE LITERAL IMMEDIATE LIST OFF);
}

/// A set of the constants in [`rule`].
pub(crate) type Rules = u64;

/// Checks across operands. `docs/spec-encodings.md` lists them.
#[allow(dead_code, reason = "not every generation or feature needs each")]
pub(crate) mod rule {
    bit_flags!(super::Rules, 0;
        OPTIONAL_VCC SHORT_SUFFIX LONG_ALIAS SIGNED_ALIAS NAMED_HALVES IDLE_MODIFIERS SEXT_OF_REGISTER INDEX_SETS SCALE_FORMATS
        CONSTANT_BUS ONE_SCALAR READS_VCC READS_M0 LANE_SELECT DPP WIDE_DPP DISTINCT_RESULT ACCUMULATOR_OVERLAP
        ACCUMULATOR_CONSTANT SECOND_HALF WIDE_PAIR SHARED_SOURCE FREE_BANKS SCALAR_LOW_HALF PAIRED_SOURCES OPEN_LIST GATHER IMAGE_ATOMIC MSAA
        IMAGE_OFFSET IMAGE_BIAS IMAGE_COMPARE IMAGE_GRADIENTS IMAGE_G16 IMAGE_COORDINATES IMAGE_LOD
        // The generator adds these: the shape is half of a pair, always has a literal, or has a sampler.
        DUAL CONSTANT SAMPLER
    );
}

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub form: Form,
    #[cfg_attr(not(feature = "text"), allow(dead_code))]
    pub has_suffix: bool,
    /// Selects the generated encoder and decoder.
    pub encoding: Encoding,
    pub frame: FrameId,
    pub operands: OperandsId,
    pub modifiers: ModifiersId,
    /// The bits that have no meaning in this shape, but that the hardware might not ignore.
    pub reserved: ReservedId,
    pub rules: RulesId,
    pub requires: RequirementId,
}

impl Shape {
    #[inline]
    pub const fn has(&self, rules: Rules) -> bool {
        *self.rules.get() & rules != 0
    }

    #[inline]
    pub const fn places(&self) -> &'static [PlaceId] {
        self.operands.get().places()
    }

    #[inline]
    pub const fn is_dual(&self) -> bool {
        self.has(rule::DUAL)
    }

    pub const fn position(&self, name: OperandName) -> Option<usize> {
        each!(index, place in self.places() => {
            if place.get().name as u8 == name as u8 {
                return Some(index);
            }
        });
        None
    }

    /// Whether the result is a 16-bit accumulator. That is also the third source, whose element of `op_sel` then
    /// repeats the result's element.
    #[cfg(feature = "text")]
    pub fn repeats_result_half(&self) -> bool {
        let is_tied_half = |place: &Place| matches!(place.role, Role::Tied) && place.half.exists();
        self.places().first().is_some_and(|place| is_tied_half(place.get()))
            && self.modifier(Modifier::OpSel).is_some_and(|list| list.field.room() == 0b1011)
    }

    pub const fn modifier(&self, modifier: Modifier) -> Option<&'static ModifierPlace> {
        self.modifiers.get().find(modifier)
    }
}

impl ShapesId {
    #[inline]
    pub(crate) const fn get(self) -> &'static [Shape] {
        let (start, end) = (SHAPE_STARTS[self as usize] as usize, SHAPE_STARTS[self as usize + 1] as usize);
        SHAPES.split_at(end).0.split_at(start).1
    }
}

/// The places of a shape's operands.
pub(crate) struct Operands {
    places: [PlaceId; MAX_OPERANDS],
    count: u8,
}

impl Operands {
    pub const fn new(places: &[PlaceId]) -> Self {
        let mut operands = Self { places: [PlaceId::None; MAX_OPERANDS], count: places.len() as u8 };
        each!(index, place in places => { operands.places[index] = *place });
        operands
    }

    #[inline]
    pub const fn places(&self) -> &[PlaceId] {
        self.places.split_at(self.count as usize).0
    }
}

/// The bits of a shape that no operand or modifier decides.
pub(crate) struct Frame {
    pub bits: u128,
    /// A mask of the bits, other than the opcode, that distinguish this shape from others.
    pub fixed: u128,
    /// A mask of the bits that the hardware ignores.
    #[cfg(test)]
    pub ignored: u128,
    /// Some targets write a nonzero value, the *filler*, in unused fields. `filled` is the mask of those fields.
    pub filled: u64,
    pub filler: u64,
    pub op: Field,
    pub op_offset: u16,
    pub words: u8,
    /// The widest literal that may follow, in bits.
    pub literal: u8,
}

impl Frame {
    pub const fn new(size: u8, literal: u8, op: Field, op_offset: u16) -> Self {
        Self {
            bits: 0,
            fixed: 0,
            #[cfg(test)]
            ignored: 0,
            filled: 0,
            filler: 0,
            op,
            op_offset,
            words: size / 4,
            literal,
        }
    }

    pub const fn fixed(self, field: Field, value: u64) -> Self {
        Self { bits: self.bits | field.spread(value), fixed: self.fixed | field.spread(u64::MAX), ..self }
    }

    pub const fn usual(self, field: Field, value: u64) -> Self {
        Self {
            bits: self.bits | field.spread(value),
            #[cfg(test)]
            ignored: self.ignored | field.spread(u64::MAX),
            ..self
        }
    }

    #[allow(dead_code, reason = "not every generation has a filler")]
    pub const fn filler(self, field: Field, value: u64) -> Self {
        let (filled, filler) = (field.spread(u64::MAX) as u64, field.spread(value) as u64);
        Self { filled: self.filled | filled, filler: self.filler | filler, ..self }
    }

    pub const fn bits_with(&self, op: u16) -> u128 {
        self.bits | self.op.spread((op + self.op_offset) as u64)
    }
}

/// How an operand reads a constant.
#[derive(Clone, Copy)]
#[allow(clippy::enum_variant_names, dead_code)]
pub(crate) enum Number {
    Int16,
    Float16,
    Bfloat16,
    Int32,
    Float32,
    /// Zero-extends a 32-bit literal.
    Uint64,
    /// Sign-extends a 32-bit literal.
    Int64,
    /// Takes a 32-bit literal as its high word.
    Float64,
    PackedFloat16,
    PackedBfloat16,
    /// Two packed halves. An inline constant supplies both of them.
    SplatFloat16,
    /// An `f32`, or a 16-bit float if `op_sel_hi` selects that.
    MixedFloat16,
    MixedBfloat16,
    /// An immediate in a field of its own.
    Number,
    /// An immediate that is small enough to be stored in the operand's slot.
    Byte,
}

#[derive(Clone, Copy)]
#[allow(dead_code)]
pub(crate) enum Role {
    Use,
    Def,
    Tied,
    /// Read, and also written when the atomic returns the old value.
    Returns,
}

/// What, besides `dwords`, decides an operand's width.
#[derive(Clone, Copy)]
#[allow(dead_code)]
pub(crate) enum Sizing {
    Fixed,
    Where(RequirementId, u8),
    ByModifier(Modifier, [u8; 5]),
    ImageData,
    ImageAddress,
    Ray([u8; 5]),
}

/// Which vector registers must be even, on a chip that needs any to be.
#[derive(Clone, Copy)]
#[allow(dead_code)]
pub(crate) enum Alignment {
    Tuples,
    Even,
    Unaligned,
}

pub(crate) struct Place {
    pub name: OperandName,
    pub number: Number,
    pub role: Role,
    pub accepts: Classes,
    pub dwords: u8,
    pub sizing: Sizing,
    pub wider_with: Option<Modifier>,
    pub alignment: Alignment,
    pub field: Field,
    pub neg: Bit,
    pub abs: Bit,
    pub sext: Bit,
    /// The bit that selects the high half of a VGPR. If there is none, the operand takes only whole registers.
    pub half: Bit,
    /// The bit that selects an AGPR.
    pub acc: Bit,
    /// The bit that is set for anything but a VGPR.
    pub scalar: Bit,
    /// The fields for the entries of an address list after the first.
    pub list: &'static [Field],
    pub syntax: &'static Syntax,
    pub min: i32,
    pub max: i64,
    #[cfg_attr(not(feature = "text"), allow(dead_code))]
    pub hidden: bool,
    #[cfg_attr(not(feature = "text"), allow(dead_code))]
    pub comma: bool,
}

impl Place {
    pub const PLAIN: Self = Self {
        name: OperandName::Src0,
        number: Number::Int32,
        role: Role::Use,
        accepts: 0,
        dwords: 1,
        sizing: Sizing::Fixed,
        wider_with: None,
        alignment: Alignment::Tuples,
        field: Field::new(&[]),
        neg: Bit::NONE,
        abs: Bit::NONE,
        sext: Bit::NONE,
        half: Bit::NONE,
        acc: Bit::NONE,
        scalar: Bit::NONE,
        list: &[],
        syntax: &FLAG_SYNTAX,
        min: 0,
        max: 0,
        hidden: false,
        comma: true,
    };

    #[inline]
    pub const fn accepts(&self, classes: Classes) -> bool {
        self.accepts & classes != 0
    }

    /// Whether this is the unused result operand of an atomic that returns nothing.
    pub const fn is_absent_result(&self) -> bool {
        self.accepts == class::OFF && matches!(self.role, Role::Def)
    }

    /// Whether the top bit of the register number selects the half, as it does in the 32-bit forms.
    pub const fn half_is_in_field(&self) -> bool {
        self.field.holds(self.half) != 0
    }
}

#[cfg_attr(not(feature = "text"), allow(dead_code))]
pub(crate) struct ModifierPlace {
    pub modifier: Modifier,
    pub field: Field,
    /// Where the modifier's bits lie within the encoding's field for it.
    pub within: Field,
    pub syntax: &'static Syntax,
    pub min: i32,
    pub max: i32,
    pub default: i32,
    /// The number of bits, or of elements in a list.
    pub length: u8,
    /// The modifier is printed even when it has its default value.
    pub always: bool,
    /// The value that the modifier's lowest bit must have in this shape, if the shape fixes it.
    pub pin: Option<bool>,
    /// In text, the modifier may swap positions with neighbours that are also unordered.
    pub unordered: bool,
    /// The features that a target needs for any value other than the default.
    pub requires: RequirementId,
}

pub(crate) struct ModifierList {
    /// The modifiers, in the order in which they are written.
    pub places: &'static [&'static ModifierPlace],
    /// The mask of these modifiers in an instruction's storage.
    pub mask: u128,
    /// The stored bits that must be clear, and those that must be set.
    pub pinned: [u128; 2],
    /// At least one of the modifiers is printed even at its default.
    #[cfg_attr(not(feature = "text"), allow(dead_code))]
    pub always_shows: bool,
}

impl ModifierList {
    pub const fn new(places: &'static [&'static ModifierPlace]) -> Self {
        let mut list = Self { places, mask: 0, pinned: [0; 2], always_shows: false };
        each!(place in places => {
            list.mask |= place.modifier.mask();
            list.always_shows |= place.always;
            if let Some(pin) = place.pin {
                list.pinned[pin as usize] |= 1 << place.modifier.info().shift;
            }
        });
        list
    }

    pub const fn find(&self, modifier: Modifier) -> Option<&'static ModifierPlace> {
        each!(&place in self.places => {
            if place.modifier as u8 == modifier as u8 {
                return Some(place);
            }
        });
        None
    }
}
