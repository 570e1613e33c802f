//! Encodes an operand's class as a *lane* of twelve bits, so that one mask tests five operands at once.
//!
//! For each operand, a row allows the union of the bits of the classes that it accepts. A class that the row must
//! reject therefore needs a bit outside that union. This is why each width sets two bits out of four: no width is a
//! subset of another.

use super::{Miss, has_constant, is_second_half, room};
use crate::resolve::{Generation, Isa, Place, Register, Shape, Sizing};

pub type Lane = u16;

pub const COUNT: usize = 5;

macro_rules! lanes {
    ($($name:ident = $bits:expr, $about:literal;)*) => {
        $(pub const $name: Lane = $bits;)*
        /// The name, bits and description of each constant.
        pub const ALL: &[(&str, Lane, &str)] = &[$((stringify!($name), $name, $about)),*];
    };
}

// Generated code spells a mask with the first of these constants that fit, so those with more bits come first.
lanes! {
    ANYTHING = 0xfff, "Every bit, for a slot that the opcode does not have.";
    UNUSUAL = 0b1111, "An operand that no row of the core takes, though the general path might.";
    IMMEDIATE = 0b1011, "A number in a field of its own.";
    OFF = 0b0111, "`off`.";
    AGPR = 0b1101, "One accumulation register.";
    DWORDS_1 = 0b0011, "One register.";
    DWORDS_2 = 0b0101, "Two registers.";
    DWORDS_3 = 0b0110, "Three registers.";
    DWORDS_4 = 0b1001, "Four registers.";
    DWORDS_8 = 0b1010, "Eight registers.";
    DWORDS_16 = 0b1100, "Sixteen registers.";
    VGPR = 1 << 4, "Vector registers, or half of one.";
    HALF = 1 << 5, "Half of a VGPR.";
    SCALAR = 1 << 6, "A scalar register or a literal.";
    UPPER = 1 << 7, "One VGPR from v128 up. This is the same bit of its number.";
    NOT_IMPLIED = 1 << 8, "An inline constant, or a scalar register other than the `vcc` that an encoding can imply.";
    CONTROL = 1 << 9, "A register such as `exec` or `m0`, which scalar memory cannot write.";
    NULL = 1 << 10, "`null`, which has any width.";
    CONSTANT = 1 << 11, "An inline constant or a literal.";
}

pub const WIDTHS: [(u8, Lane); 6] =
    [(1, DWORDS_1), (2, DWORDS_2), (3, DWORDS_3), (4, DWORDS_4), (8, DWORDS_8), (16, DWORDS_16)];

/// The forms that get rows, apart from pairs. Each has a class bit above the lanes.
pub const FORMS: [&str; 3] = ["standard", "e32", "e64"];

/// The kinds of operand that the class bits distinguish.
#[derive(Clone, Copy)]
enum Class<'i, 's> {
    Vgpr { dwords: u8, is_upper: bool, is_half: bool },
    Agpr,
    Sgpr { dwords: u8 },
    Named(&'i Register<'s>),
    Inline,
    Literal,
    Immediate,
    Off,
}

/// Whether the generated encoder accepts all, none or only some of a class's operands in a given place.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Takes,
    Refuses,
    Depends,
}

/// A bit mask of classes, in the order of `Classes::all`.
pub type ClassSet = u32;

/// The classes that a row accepts for one operand.
#[derive(Clone, Copy)]
pub struct Fit {
    /// The class bits that the operand may have.
    pub takes: Lane,
    /// The classes that the row rejects, but that the generated encoder might accept in this shape.
    pub unsure: ClassSet,
    /// Whether `takes` wrongly lets a literal through, in which case the row has to decline all literals.
    pub mistakes_literal: bool,
}

impl Fit {
    pub const ABSENT: Self = Self { takes: ANYTHING, unsure: 0, mistakes_literal: false };
}

pub fn common_registers<'i, 's>(isa: &'i Isa<'s>) -> impl Iterator<Item = &'i Register<'s>> {
    isa.registers.iter().filter(|register| register.entry.common)
}

/// Returns the selector that an `Instruction` stores for a common register, which is its selector on the newest
/// generation that has the register.
pub fn stored_code(register: &Register) -> Option<u8> {
    register.codes.iter().rev().find_map(|code| *code)
}

pub fn of_register(register: &Register) -> Lane {
    let is_plain = register.requires.with.is_empty() && register.requires.without.is_empty();
    let kind = match register.class {
        _ if !is_plain || stored_code(register).is_none() => return UNUSUAL,
        "null" if register.dwords == 0 => return SCALAR | NOT_IMPLIED | NULL,
        "vcc" if is_implied(register, register.dwords) => SCALAR,
        "vcc" | "sgpr" => SCALAR | NOT_IMPLIED,
        "exec" | "exec_hi" | "m0" => SCALAR | NOT_IMPLIED | CONTROL,
        _ => return UNUSUAL,
    };
    width(register.dwords).map_or(UNUSUAL, |width| kind | width)
}

fn is_implied(register: &Register, dwords: u8) -> bool {
    register.name.text == if dwords == 2 { "vcc" } else { "vcc_lo" }
}

fn width(dwords: u8) -> Option<Lane> {
    WIDTHS.iter().find(|(known, _)| *known == dwords).map(|(_, lane)| *lane)
}

/// Returns an operand's width in registers. Fails if the width is uncommon or depends on more than the wave size.
pub fn dwords(place: &Place, is_wave64: bool) -> Result<u8, Miss> {
    let dwords = match &place.sizing {
        Sizing::Fixed => place.dwords,
        Sizing::Where(when, dwords) if when.without.is_empty() && when.with.iter().eq(["Wave64"]) => {
            if is_wave64 {
                *dwords
            } else {
                place.dwords
            }
        }
        _ => return Err("has an operand whose width depends on a modifier or a feature"),
    };
    width(dwords).map(|_| dwords).ok_or("has an operand of an uncommon width")
}

pub fn bit_of(place: &Place, key: &str) -> Option<u8> {
    place.bits.iter().find(|(known, _)| *known == key).map(|(_, bit)| bit.runs[0].at)
}

/// Whether the top bit of the register field selects the VGPR's half, as it does in the 32-bit forms.
pub fn has_half_in_field(place: &Place) -> bool {
    bit_of(place, "half").is_some_and(|at| super::covered(&place.field).unbounded_shr(at.into()) & 1 != 0)
}

pub fn reads_64_bits(place: &Place) -> bool {
    matches!(place.value, "uint64" | "int64" | "float64")
}

pub struct Classes<'i, 's> {
    /// Each class with its bits, in order of priority: `fit` accepts classes greedily in this order.
    all: Vec<(Class<'i, 's>, Lane)>,
}

/// Everything that a `Fit` depends on, other than the place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Setting {
    generation: usize,
    dwords: u8,
    /// The classes that an earlier row rejected although its shape might accept them. This row must reject them too, or
    /// the core could skip the preferred shape.
    inherited: ClassSet,
    is_second_half: bool,
    has_room_for_literal: bool,
    has_rule_on_inline: bool,
    has_rule_on_scalars: bool,
}

impl Setting {
    pub fn new(shape: &Shape, place: &Place, generation: &Generation, dwords: u8, inherited: ClassSet) -> Self {
        Self {
            generation: generation.index,
            dwords,
            inherited,
            is_second_half: is_second_half(shape),
            // A mandatory 64-bit literal takes two words, and so does the literal of a source that shares it.
            has_room_for_literal: shape.frame.size <= 8 && !(reads_64_bits(place) && has_constant(shape)),
            has_rule_on_inline: place.value == "splat_float16" || shape.rules.contains("accumulator_constant"),
            has_rule_on_scalars: shape.rules.contains("scalar_low_half"),
        }
    }
}

impl<'i, 's> Classes<'i, 's> {
    pub fn new(isa: &'i Isa<'s>) -> Self {
        let mut all = Vec::new();
        for (dwords, width) in WIDTHS {
            all.push((Class::Vgpr { dwords, is_upper: false, is_half: false }, VGPR | width));
            all.push((Class::Sgpr { dwords }, SCALAR | NOT_IMPLIED | width));
        }
        for (is_upper, is_half, bits) in [(true, false, UPPER), (false, true, HALF), (true, true, UPPER | HALF)] {
            all.push((Class::Vgpr { dwords: 1, is_upper, is_half }, VGPR | DWORDS_1 | bits));
        }
        all.push((Class::Inline, CONSTANT | NOT_IMPLIED));
        all.push((Class::Literal, CONSTANT | SCALAR));
        all.extend([(Class::Agpr, AGPR), (Class::Immediate, IMMEDIATE), (Class::Off, OFF)]);
        all.extend(common_registers(isa).map(|register| (Class::Named(register), of_register(register))));
        Self { all }
    }

    pub fn fit(&self, place: &Place, setting: Setting) -> Fit {
        let verdict = |(index, (class, lane)): (usize, &(Class, Lane))| match verdict(*class, place, setting) {
            Verdict::Takes if setting.inherited >> index & 1 != 0 || *lane == UNUSUAL => Verdict::Depends,
            verdict => verdict,
        };
        let verdicts: Vec<_> = self.all.iter().enumerate().map(verdict).collect();
        let classes = || self.all.iter().zip(&verdicts);
        let mistakes = |takes: Lane| {
            classes().filter(move |((_, lane), verdict)| **verdict != Verdict::Takes && lane & !takes == 0)
        };
        let mut takes = 0;
        for ((_, lane), _) in classes().filter(|(_, verdict)| **verdict == Verdict::Takes) {
            let wider = takes | lane;
            if wider & UNUSUAL != UNUSUAL && mistakes(wider).all(|((class, _), _)| matches!(class, Class::Literal)) {
                takes = wider;
            }
        }
        let mut unsure = setting.inherited;
        for (index, ((_, lane), verdict)) in classes().enumerate() {
            unsure |= ClassSet::from(lane & !takes != 0 && *verdict != Verdict::Refuses) << index;
        }
        Fit { takes, unsure, mistakes_literal: mistakes(takes).next().is_some() }
    }
}

fn verdict(class: Class, place: &Place, setting: Setting) -> Verdict {
    let (accepts, room) = (|name: &str| place.accepts.contains(name), room(&place.field));
    let has_field = room != 0;
    let (is_accepted, is_sure) = match class {
        Class::Vgpr { dwords, is_upper, is_half } => {
            let fits_half = !(is_half && bit_of(place, "half").is_none() || is_upper && has_half_in_field(place));
            // The destination of a pair's second half omits its low bit, which follows from the bank rule.
            let has_room = (room | u64::from(setting.is_second_half)) & 0xff == 0xff;
            (accepts("vgpr") && dwords == setting.dwords && fits_half, has_room)
        }
        Class::Agpr => (accepts("agpr") && setting.dwords == 1, room & 0xff == 0xff && bit_of(place, "acc").is_none()),
        Class::Sgpr { dwords } => {
            let has_room = !room & 0x7f < u64::from(if dwords > 2 { 4 } else { dwords });
            (accepts("sgpr") && dwords == setting.dwords, has_room && !setting.has_rule_on_scalars)
        }
        Class::Named(register) if !has_field && place.accepts.len() == 1 && accepts("vcc") => {
            (is_implied(register, setting.dwords), register.dwords == setting.dwords)
        }
        Class::Named(register) => {
            let codes = [register.codes[setting.generation], stored_code(register)];
            let has_room = has_field && codes.into_iter().flatten().all(|code| u64::from(code) & !room == 0);
            let has_width = register.dwords == 0 || register.dwords == setting.dwords || setting.dwords > 2;
            let is_plain = setting.dwords <= 2 && (!setting.has_rule_on_scalars || register.class == "null");
            (accepts(register.class) && has_width, has_room && is_plain)
        }
        Class::Inline => (accepts("inline"), room & 0xff == 0xff && !setting.has_rule_on_inline),
        Class::Literal => (accepts("literal"), (!has_field || room & 0xff == 0xff) && setting.has_room_for_literal),
        Class::Immediate => (accepts("immediate"), place.accepts.len() == 1),
        Class::Off => (accepts("off"), !has_field && place.accepts.len() == 1),
    };
    match (is_accepted, is_sure) {
        (false, _) => Verdict::Refuses,
        (true, true) => Verdict::Takes,
        (true, false) => Verdict::Depends,
    }
}
