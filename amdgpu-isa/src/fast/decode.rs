//! Decodes by plan.

use super::{
    Lanes, Verdict,
    encode::half_plan,
    has_literal,
    plan::{HIGH_BIT, MAX_MOVES, Plan, Ranged, bit},
};
use crate::{
    DecodeError, Form, Instruction, Modifier, Opcode, Target,
    decode::general,
    instruction::{
        Fault,
        constant::{inline_float, inline_integer},
        slot::{COMMON_SGPRS, Slot},
    },
    isa::{COMMON_REGISTERS, DECODERS, ENABLED_GENERATIONS, OpcodeTable, Place, RequirementId, class, selector},
    operand::{File, Half, Register},
    packed::Dialect,
};

/// For each width of operand, the slot that each selector stands for. One that the fast paths do
/// not handle is empty, which no place accepts.
pub(super) struct SlotTable;

impl SlotTable {
    const WIDTHS: [u32; 6] = [1, 2, 3, 4, 8, 16];
    const LOW_HALVES: usize = 6;
    /// The half is the top bit of the register's number.
    const SPLIT_HALVES: usize = 7;
    const LEN: usize = 8 * 512;

    /// The index of an entry that is empty.
    pub const NOTHING: u16 = COMMON_SGPRS as u16;

    #[allow(long_running_const_eval)]
    const SLOTS: &[Slot; Self::LEN] = &{
        let mut slots = [Slot::EMPTY; Self::LEN];
        each!(index < Self::LEN => { slots[index] = Self::entry(index / 512, index as u16 % 512) });
        slots
    };

    const fn entry(table: usize, code: u16) -> Slot {
        let dwords = if table < Self::WIDTHS.len() { Self::WIDTHS[table] } else { 1 };
        let number = code as u32 & 0xff;
        let slot = match table {
            Self::LOW_HALVES if code >= selector::FIRST_VGPR => {
                Slot::register(Register::new(File::Vgpr, number, 1).with_half(Some(Half::Low)))
            }
            Self::SPLIT_HALVES if code >= selector::FIRST_VGPR => {
                Slot::register(Register::new(File::Vgpr, number % 128, 1).with_half(Some(if number < 128 {
                    Half::Low
                } else {
                    Half::High
                })))
            }
            _ if code >= selector::FIRST_VGPR => Slot::register(Register::new(File::Vgpr, number, dwords)),
            _ if number < COMMON_SGPRS => Slot::register(Register::new(File::Sgpr, number, dwords)),
            _ if code == selector::LITERAL => Slot::LITERAL,
            _ if inline_integer(code).is_some()
                || matches!(inline_float(code), Some(it) if matches!(it.requires, RequirementId::None)) =>
            {
                Slot::INLINE.with_code(code)
            }
            _ => Self::named(code, dwords),
        };
        if slot.0 >> 15 == 0 { slot } else { Slot::EMPTY }
    }

    const fn named(code: u16, dwords: u32) -> Slot {
        each!(&register in COMMON_REGISTERS => {
            if Slot::named(register).code() == code && (register.info().dwords == 0 || register.info().dwords as u32 == dwords) {
                return Slot::named(register);
            }
        });
        Slot::EMPTY
    }

    /// The index for a field of zero.
    pub const fn start(place: &Place, dwords: u32) -> Option<u16> {
        let table = match (place.half.exists(), place.half_is_in_field()) {
            (false, _) => some!(Slot::size_of(dwords)),
            (true, false) => Self::LOW_HALVES as u16,
            (true, true) => Self::SPLIT_HALVES as u16,
        };
        let is_vgpr_only = place.accepts(class::VGPR) && place.field.room() < selector::FIRST_VGPR as u64;
        Some(512 * table + selector::FIRST_VGPR * is_vgpr_only as u16)
    }

    #[inline(always)]
    const fn get(start: u16, code: u16) -> Slot {
        Self::SLOTS[(start + code) as usize % Self::LEN]
    }
}

/// What an instruction's leading bits say before its opcode is known. The size of one instruction
/// is all that the next waits for, so that comes from here, by the shortest way.
#[derive(Clone, Copy)]
struct Head {
    /// The fields that can ask for a literal, and the lowest and the highest bit of each.
    sources: u64,
    lows: u64,
    highs: u64,
    /// Those fields when each does.
    literals: u64,
    opcodes: &'static [Option<Opcode>],
    key_masks: [u16; 2],
    key_rotations: [u8; 2],
    words: u8,
    route: u8,
    is_dual: bool,
}

impl Head {
    const NONE: Self = Self {
        sources: 0,
        lows: 0,
        highs: 0,
        literals: 0,
        opcodes: &[],
        key_masks: [0; 2],
        key_rotations: [0; 2],
        words: 0,
        route: 0,
        is_dual: false,
    };

    const fn of(table: &OpcodeTable) -> Self {
        let mut head = Self {
            opcodes: table.opcodes,
            words: table.words,
            route: matches!(table.form, Form::E64) as u8,
            is_dual: matches!(table.form, Form::Vopd),
            ..Self::NONE
        };
        if table.form.info().dual.is_some() && !head.is_dual {
            return Self::NONE;
        }
        each!(index, piece in &table.key.0 => {
            if piece.width > 0 && (index > 1 || piece.at >= 64) {
                return Self::NONE;
            } else if piece.width > 0 {
                head.key_masks[index] = (piece.ones() << piece.from) as u16;
                head.key_rotations[index] = piece.at.wrapping_sub(piece.from) % 64;
            }
        });
        each!(field in table.sources => {
            head.sources |= field.spread(u64::MAX) as u64;
            head.lows |= field.spread(1) as u64;
            head.highs |= field.spread(field.room() / 2 + 1) as u64;
            head.literals |= field.spread(selector::LITERAL as u64) as u64;
        });
        head
    }

    #[inline(always)]
    const fn has_literal(&self, bits: u64) -> bool {
        let differences = (bits ^ self.literals) & self.sources;
        differences.wrapping_sub(self.lows) & !differences & self.highs != 0
    }

    #[inline(always)]
    const fn opcode(&self, bits: u64) -> Option<Opcode> {
        let key = (bits.rotate_right(self.key_rotations[0] as u32) as u16 & self.key_masks[0]
            | bits.rotate_right(self.key_rotations[1] as u32) as u16 & self.key_masks[1]) as usize;
        if key < self.opcodes.len() { self.opcodes[key] } else { None }
    }
}

const MAX_HEADS: usize = 32;

const HEADS: &[[Head; MAX_HEADS]; ENABLED_GENERATIONS] = &{
    let mut heads = [[Head::NONE; MAX_HEADS]; ENABLED_GENERATIONS];
    each!(column, decoder in DECODERS => {
        each!(index, table in decoder.tables => {
            if decoder.tables.len() < MAX_HEADS {
                heads[column][index] = Head::of(table);
            }
        });
    });
    heads
};

#[inline(always)]
const fn head(target: &Target, bits: u64, is_second_half: bool) -> &'static Head {
    let index = DECODERS[target.column()].index(bits as u32) + is_second_half as usize;
    &HEADS[target.column()][index % MAX_HEADS]
}

type Decoded = Result<(Instruction, usize), DecodeError>;

/// The longest instruction that has a plan.
const WINDOW: usize = 12;

/// The core, with no branch that depends on the opcode or on its operands.
#[inline(never)]
pub(crate) const fn decode(target: &Target, bytes: &[u8]) -> Decoded {
    let Some(window) = bytes.first_chunk::<WINDOW>() else { return decode_last(target, bytes) };
    let (bits, _) = words(window);
    let head = head(target, bits, false);
    let has_its_literal = head.has_literal(bits);
    let size = 4 * (head.words as usize + has_its_literal as usize);

    let Some(opcode) = head.opcode(bits) else { return general::decode(target, bytes) };
    let plan = target.plan(target.route(opcode).1[head.route as usize % 2]);
    let (mut accepted, mut slots) = (1, plan.implied);
    each!(slot < 4 => {
        let operand = SlotTable::get(plan.tables[slot], code(plan, slot, bits));
        slots |= (operand.0 as u64) << (16 * slot);
    });
    each!(slot < 4 => { accepted &= plan.accepts[slot].wrapping_shr((slots >> (16 * slot + 9)) as u32) });
    let immediate =
        bits.wrapping_shr(plan.immediate.at as u32) as u32 & !u32::MAX.wrapping_shl(plan.immediate.width as u32);
    if (bits ^ plan.bits) & plan.settled | accepted ^ 1 == 0
        && has_literal(slots) == has_its_literal
        && immediate <= plan.core_immediate
        && target.has_core_feature(plan)
    {
        let literal = literal(window, plan) * has_its_literal as u32;
        return Ok((instruction(target, opcode, plan, [slots, 0], plan.required, [literal, immediate]), size));
    }
    decode_exactly(target, bytes, window)
}

/// Near the end of the bytes, pads them to a whole window.
#[inline(never)]
const fn decode_last(target: &Target, bytes: &[u8]) -> Decoded {
    let mut window = [0; WINDOW];
    window.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
    decode_exactly(target, bytes, &window)
}

#[inline(never)]
const fn decode_exactly(target: &Target, bytes: &[u8], window: &[u8; WINDOW]) -> Decoded {
    let (bits, _) = words(window);
    let head = head(target, bits, false);
    let Some(opcode) = head.opcode(bits) else { return general::decode(target, bytes) };
    let mut plan = target.plan(target.route(opcode).1[head.route as usize % 2]);
    let decoded = loop {
        if head.is_dual {
            break decode_pair(target, opcode, window);
        }
        match apply(target, opcode, plan, window) {
            Verdict::Done(decoded) => break Some(decoded),
            Verdict::Misfit => plan = target.plan(plan.next),
            Verdict::Unsure => break None,
        }
    };
    match decoded {
        Some((instruction, size)) if size <= bytes.len() => Ok((instruction, size)),
        _ => general::decode(target, bytes),
    }
}

#[inline(always)]
const fn words(window: &[u8; WINDOW]) -> (u64, u32) {
    let [a, b, c, d, e, f, g, h, i, j, k, l] = *window;
    (u64::from_le_bytes([a, b, c, d, e, f, g, h]), u32::from_le_bytes([i, j, k, l]))
}

/// The word after the plan's own, if it has one or two.
#[inline(always)]
const fn literal(window: &[u8; WINDOW], plan: &Plan) -> u32 {
    u32::from_le_bytes(window.as_chunks::<4>().0[2 - plan.words as usize % 2])
}

#[inline(always)]
const fn code(plan: &Plan, slot: usize, bits: u64) -> u16 {
    bits.rotate_right(plan.rotations[slot] as u32) as u16 & plan.masks[slot]
}

#[inline(always)]
const fn instruction(
    target: &Target,
    opcode: Opcode,
    plan: &Plan,
    lanes: [Lanes; 2],
    modifiers: u64,
    words: [u32; 2],
) -> Instruction {
    let mut slots = [Slot::EMPTY; 8];
    each!(slot < 8 => { slots[slot] = Slot((lanes[slot / 4] >> (16 * (slot % 4))) as u16) });
    let dialect = Dialect(Dialect::of(target.generation()).0 & plan.dialect_mask);
    Instruction {
        opcode,
        partner: None,
        form: Some(plan.form),
        dialect,
        fault: Fault::None,
        slots,
        modifiers: [modifiers, 0],
        words,
    }
}

/// One operand, or none if the plan is unsure of it.
#[inline(always)]
const fn operand(target: &Target, plan: &Plan, slot: usize, code: u16) -> Option<Slot> {
    let implied = (plan.implied >> (16 * if slot < 4 { slot } else { 1 })) as u16;
    let is_implied = plan.masks[slot] == 0 && plan.accepts[slot] != bit(Slot::EMPTY);
    let operand = Slot(SlotTable::get(plan.tables[slot], code).0 | (implied * is_implied as u16));
    if plan.accepts[slot] & bit(operand) != 0 {
        return Some(operand);
    } else if plan.halves[slot].exists() && operand.code() >= selector::FIRST_VGPR && operand.0 & HIGH_BIT != 0 {
        return Some(operand);
    }
    let mut renumbered = plan.renumbered[slot];
    while renumbered != 0 {
        let register = COMMON_REGISTERS[renumbered.trailing_zeros() as usize];
        if matches!(register.info().codes[target.generation() as usize], Some(its) if its as u16 == code) {
            return Some(Slot::named(register));
        }
        renumbered &= renumbered - 1;
    }
    None
}

/// The number, and the bits that it takes.
#[inline(always)]
const fn ranged(place: Ranged, words: u128) -> (i32, u128) {
    let ones = !u32::MAX.wrapping_shl(place.width as u32);
    let value = ((words >> (place.at % 128)) as u32 & ones) as i32;
    (if value > place.max { value.wrapping_add(2 * place.min) } else { value }, (ones as u128) << (place.at % 128))
}

#[inline(always)]
const fn apply(target: &Target, opcode: Opcode, plan: &Plan, window: &[u8; WINDOW]) -> Verdict<(Instruction, usize)> {
    let ((bits, third), frame) = (words(window), plan.frame.get());
    if plan.words == 0 || !target.meets(plan.requires) {
        return Verdict::Unsure;
    } else if (bits ^ frame.bits as u64) & frame.fixed as u64 != 0 {
        return Verdict::Misfit;
    }
    let third = if plan.words == 3 { third & !((frame.ignored >> 64) as u32) } else { 0 };
    let words = bits as u128 | (third as u128) << 64;
    let mut unread = ((bits ^ plan.bits) & plan.settled) as u128 | (third as u128) << 64;

    let mut lanes = [0; 2];
    macro_rules! read_operands {
        ($($slot:literal)*) => {$(
            let selector = code(plan, $slot, if plan.third_slot == $slot { third as u64 } else { bits });
            let Some(mut found) = operand(target, plan, $slot, selector) else { return Verdict::Unsure };
            if plan.third_slot == $slot {
                unread &= !(((selector as u64).rotate_left(plan.rotations[$slot] as u32) as u128) << 64);
            }
            let half = plan.halves[$slot];
            if half.exists() && found.code() >= selector::FIRST_VGPR && unread >> (half.0 % 64) & 1 != 0 {
                (found.0, unread) = (found.0 | HIGH_BIT, unread & !(1 << (half.0 % 64)));
            }
            lanes[$slot / 4] |= (found.0 as u64) << (16 * ($slot % 4));
        )*};
    }
    read_operands!(0 1 2 3 4);

    let ((offset, offset_bits), (immediate, _)) = (ranged(plan.offset, words), ranged(plan.immediate, words));
    let mut stored = plan.required
        | ((offset as u64).wrapping_shl(Modifier::Offset.info().shift as u32) & Modifier::Offset.mask() as u64);
    unread &= !offset_bits;
    each!(index < MAX_MOVES => {
        let it = plan.moves[index];
        let changed = (unread as u64).wrapping_shr(it.at as u32) & it.mask as u64;
        stored |= changed.wrapping_shl(it.from as u32);
        unread ^= changed.wrapping_shl(it.at as u32) as u128;
    });
    let has_literal = has_literal(lanes[0]) | has_literal(lanes[1]);
    if unread != 0 || offset > plan.offset.max || has_literal && plan.words == 3 {
        return Verdict::Unsure;
    }
    let words = [literal(window, plan) * has_literal as u32, immediate as u32];
    Verdict::Done((
        instruction(target, opcode, plan, lanes, stored, words),
        4 * (plan.words as usize + has_literal as usize),
    ))
}

#[inline(always)]
const fn decode_pair(target: &Target, opcode: Opcode, window: &[u8; WINDOW]) -> Option<(Instruction, usize)> {
    let (bits, _) = words(window);
    let partner = some!(head(target, bits, true).opcode(bits));
    let (plans, mut lanes) = ([half_plan(target, opcode, false), half_plan(target, partner, true)], [0; 2]);
    each!(half, plan in &plans => {
        if plan.words == 0 || (bits ^ plan.bits) & plan.settled != 0 || !target.meets(plan.requires) {
            return None;
        }
        each!(slot < 4 => {
            // The second result's low bit is the opposite of the first's.
            let implied_bit = if half == 1 && slot == 0 { !lanes[0] as u16 & 1 & !plan.masks[0] } else { 0 };
            lanes[half] |= (some!(operand(target, plan, slot, code(plan, slot, bits) | implied_bit)).0 as u64) << (16 * slot);
        });
    });
    let has_literal = has_literal(lanes[0]) | has_literal(lanes[1]);
    let first = instruction(target, opcode, plans[0], lanes, 0, [literal(window, plans[0]) * has_literal as u32, 0]);
    Some((Instruction { partner: Some(partner), ..first }, 4 * (plans[0].words as usize + has_literal as usize)))
}
