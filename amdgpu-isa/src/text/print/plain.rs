//! Prints registers and inline constants from ready-made pieces, with no branch on which they are.
//!
//! Each is a head, such as `v[4:` or `0.5`, and a tail, such as `7]` or nothing.

use super::{Printer, writer::Snippet};
use crate::{
    instruction::{
        ABS, NEG, SEXT,
        constant::inline_integer,
        slot::{COMMON_SGPRS, Content, Slot, kind},
    },
    isa::{BY_OPERANDSID, COMMON_REGISTERS, INLINE_FLOATS, Number, RequirementId, Shape, Style, selector},
    operand::{Half, Register, RegisterFile},
};

const SLOTS: usize = 4;

/// What about an operand may call for the general printer.
type Quirks = u8;
/// It has no pieces.
const ODD: Quirks = 1;
/// A place for a half prints it as one.
const WHOLE_VGPR: Quirks = 1 << 1;
/// Some types print an inline constant in their own way.
const INLINE: Quirks = 1 << 2;
/// It is missing, if there is a place for it.
const EMPTY: Quirks = 1 << 3;
/// It shows in `op_sel` too, but is no reason to leave this path.
const HIGH_HALF: Quirks = 1 << 4;

/// For each list of operands, the quirks that matter at each place that is shown. None if the
/// list has more of those than `SLOTS`, or is not simply separated by commas.
const LAYOUTS: &[Option<[Quirks; SLOTS]>; BY_OPERANDSID.len()] = &{
    let mut layouts = [None; BY_OPERANDSID.len()];
    each!(index, places in BY_OPERANDSID => {
        let (mut layout, mut is_simple, mut may_go_on) = ([0; SLOTS], true, true);
        each!(slot, place in *places => {
            let place = place.get();
            is_simple &= place.hidden || may_go_on && slot < SLOTS && !matches!(place.syntax.get().style, Style::Optional);
            may_go_on = !place.hidden && place.comma;
            if is_simple && !place.hidden {
                let is_splat = matches!(place.number, Number::SplatFloat16);
                layout[slot] = ODD | EMPTY | (WHOLE_VGPR * place.half.exists() as u8) | (INLINE * is_splat as u8);
            }
        });
        layouts[index] = if is_simple { Some(layout) } else { None };
    });
    layouts
};

/// How the slots of one kind and size are printed.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Class {
    /// What to add to the code for an index into the heads.
    head: u16,
    /// The same for the tails, once the code is masked.
    tail: u16,
    tail_mask: u8,
    quirks: Quirks,
}

const CODES: u16 = Slot::CODE + 1;
/// Where the heads of tuples start.
const TUPLES: u16 = CODES;
/// No register or inline constant has this code.
const NO_HEAD: u16 = selector::LITERAL;
/// It follows the tails that close a tuple, and those of the two halves follow it.
const NO_TAIL: u16 = 256;

struct Pieces {
    classes: [Class; 128],
    heads: [Snippet; 2 * CODES as usize],
    tails: [Snippet; CODES as usize],
}

const PIECES: &Pieces = &{
    let mut pieces = Pieces {
        classes: [Class { head: 0, tail: NO_TAIL, tail_mask: 0, quirks: ODD }; _],
        heads: [Snippet::EMPTY; _],
        tails: [Snippet::EMPTY; _],
    };
    *pieces.class(Slot::EMPTY) = Class { head: NO_HEAD, tail: NO_TAIL, tail_mask: 0, quirks: EMPTY };
    pieces.add_numbered();
    pieces.add_named();
    pieces.add_constants();
    pieces
};

impl Pieces {
    const fn class(&mut self, slot: Slot) -> &mut Class {
        &mut self.classes[(slot.0 / CODES) as usize]
    }

    const fn add_numbered(&mut self) {
        each!(number < 256 => {
            self.tails[number] = Snippet::EMPTY.number(number as i64).text("]");
            each!(&file in &[RegisterFile::Vgpr, RegisterFile::Sgpr] => {
                if matches!(file, RegisterFile::Vgpr) || number < COMMON_SGPRS as usize {
                    let code = Slot::register(Register::new(file, number as u32, 1)).code() as usize;
                    let prefix = Snippet::EMPTY.text(file.prefix());
                    self.heads[code] = prefix.number(number as i64);
                    self.heads[TUPLES as usize + code] = prefix.text("[").number(number as i64).text(":");
                }
            });
        });
        self.tails[NO_TAIL as usize + 1] = Snippet::EMPTY.text(".l");
        self.tails[NO_TAIL as usize + 2] = Snippet::EMPTY.text(".h");
        each!(index < 3 * 8 => {
            let slot = Slot::new([kind::VGPR, kind::ODD_VGPR, kind::SGPR][index / 8], index as u16 % 8, 0);
            let (Content::Register(register), class) = (slot.content(), self.class(slot)) else { continue };
            if register.count() > 1 {
                (class.head, class.tail, class.tail_mask) = (TUPLES, register.count() as u16 - 1, u8::MAX);
            }
            match register.half() {
                Some(Half::Low) => (class.tail, class.quirks) = (NO_TAIL + 1, 0),
                Some(Half::High) => (class.tail, class.quirks) = (NO_TAIL + 2, HIGH_HALF),
                None => class.quirks = WHOLE_VGPR * matches!(register.file(), RegisterFile::Vgpr) as u8,
            }
        });
    }

    const fn add_named(&mut self) {
        each!(&register in COMMON_REGISTERS => {
            let (slot, head) = (Slot::named(register), TUPLES * (register.info().dwords > 1) as u16);
            let piece = &mut self.heads[(head + slot.code()) as usize];
            if piece.len() == 0 && register.name().len() <= Snippet::ROOM {
                *piece = Snippet::EMPTY.text(register.name());
                (self.class(slot).head, self.class(slot).quirks) = (head, 0);
            }
        });
    }

    const fn add_constants(&mut self) {
        each!(code < selector::FIRST_VGPR => {
            if let Some(integer) = inline_integer(code) {
                self.heads[code as usize] = Snippet::EMPTY.number(integer);
            }
        });
        // One that some chips lack is in a class of its own.
        each!(float in INLINE_FLOATS => {
            if matches!(float.requires, RequirementId::None) {
                if float.text.len() > Snippet::ROOM || !float.text.eq_ignore_ascii_case(float.short) {
                    return;
                }
                self.heads[float.code as usize] = Snippet::EMPTY.text(float.text);
            }
        });
        self.class(Slot::INLINE).quirks = INLINE;
    }
}

impl Printer<'_, '_> {
    /// Gives whether any operand may be a high half, or None if the shape is not for this path.
    #[inline(always)]
    pub(super) fn plain_operands(&mut self, shape: &Shape, base: usize) -> Option<bool> {
        let (layout, instruction) = (LAYOUTS[shape.operands as usize]?, self.instruction);
        let mut seen = 0;
        unrolled!(index in [0, 1, 2, 3] => {
            let (slot, separator) = (base + index, if index == 0 { " " } else { ", " });
            let operand = instruction.slots[slot].0 * u16::from(layout[index] != 0);
            let (class, code) = (PIECES.classes[usize::from(operand / CODES)], operand % CODES);
            seen |= class.quirks;
            if u64::from(class.quirks & layout[index]) | instruction.modifiers[0] & (NEG | ABS | SEXT) << slot == 0 {
                let head = PIECES.heads[usize::from(class.head + code) % PIECES.heads.len()];
                let tail = PIECES.tails[usize::from(class.tail + (code & u16::from(class.tail_mask))) % PIECES.tails.len()];
                self.out.snippets(separator, head, tail);
            } else if layout[index] != 0 {
                self.out.text(separator);
                self.operand(shape, slot, shape.places()[index].get());
            }
        });
        Some(seen & HIGH_HALF != 0)
    }
}
