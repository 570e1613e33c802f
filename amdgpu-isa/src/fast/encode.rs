//! Encodes by plan.

use super::{
    EACH_LANE, IN_A_PAIR, Lanes, RARE_LANES, SCALAR_BIT, Verdict, has_literal, lanes,
    plan::{ALWAYS, HIGH_BIT, KNOWN_CLASSES, MAX_MOVES, Plan, Ranged, bit},
};
use crate::{
    Encoded, Form, Instruction, Modifier, Opcode, Target,
    instruction::{
        Fault, SECOND_HALF,
        slot::{HIGH_HALF, Slot, kind},
    },
    isa::{COMMON_REGISTERS, selector},
    packed::Dialect,
};

/// Up to three words and their number, in two machine words so that they are returned in registers.
#[derive(Clone, Copy)]
pub(crate) struct Short(u64, u64);

impl Short {
    const NONE: Self = Self(0, 0);

    /// `literal` is zero if there is none.
    #[inline(always)]
    const fn new(bits: u64, third: u32, words: u8, has_literal: bool, literal: u32) -> Self {
        // With one word before it the literal is the second, and otherwise the third.
        let is_second = (words as u64 & 2).wrapping_sub(1) >> 32;
        let (second, last) = (literal as u64 & is_second, literal as u64 & !is_second);
        Self(bits | second << 32, third as u64 | last | (words as u64 + has_literal as u64) << 32)
    }

    #[inline(always)]
    pub const fn encoded(self) -> Option<Encoded> {
        let len = (self.1 >> 32) as u32;
        if len == 0 {
            None
        } else {
            Some(Encoded { words: [self.0 as u32, (self.0 >> 32) as u32, self.1 as u32, 0, 0], len })
        }
    }
}

impl Target {
    #[inline(always)]
    pub(super) const fn has_core_feature(&self, plan: &Plan) -> bool {
        let words = [self.features.0 as u64, (self.features.0 >> 64) as u64, 1 << (ALWAYS % 64), 0];
        words[plan.feature as usize / 64] >> (plan.feature % 64) & 1 != 0
    }

    /// Whether its packed immediates need no translation.
    #[inline(always)]
    const fn speaks(&self, dialect: Dialect) -> bool {
        dialect.0 as u32 * (dialect.0 ^ Dialect::of(self.generation()).0) as u32 == 0
    }
}

#[inline(always)]
const fn is_e64(instruction: &Instruction) -> usize {
    matches!(instruction.form, Some(Form::E64)) as usize
}

#[inline(always)]
const fn allows(instruction: &Instruction, form: Form) -> bool {
    !matches!(instruction.form, Some(asked) if asked as u8 != form as u8)
}

#[inline(always)]
const fn scalar_count(lanes: Lanes, bus: Lanes) -> u64 {
    ((lanes & bus) >> SCALAR_BIT).wrapping_mul(EACH_LANE) >> 48
}

/// The core, with no branch that depends on the opcode or on its operands.
#[inline(never)]
pub(crate) const fn encode(target: &Target, instruction: &Instruction) -> Short {
    let route = target.route(instruction.opcode);
    let plan = target.plan(route.1[is_e64(instruction)]);
    let slots = lanes(&instruction.slots, 0);
    let [literal, immediate] = instruction.words;

    let (mut accepted, mut bits) = (1, plan.bits + route.0 as u64 * plan.op_scale as u64);
    each!(slot < 4 => {
        let operand = instruction.slots[slot].0;
        accepted &= plan.accepts[slot].wrapping_shr((operand >> 9) as u32);
        bits |= ((operand & plan.masks[slot]) as u64).rotate_left(plan.rotations[slot] as u32);
    });
    let has_literal = has_literal(slots);
    let unusual = slots & plan.clear
        | lanes(&instruction.slots, SECOND_HALF)
        | instruction.modifiers[0] ^ plan.required
        | instruction.modifiers[1]
        | accepted ^ 1;
    if unusual == 0
        && scalar_count(slots, plan.bus) + has_literal as u64 <= plan.bus_limit as u64
        && immediate <= plan.core_immediate
        && target.has_core_feature(plan)
        && target.speaks(instruction.dialect)
        && allows(instruction, plan.form)
        && matches!((instruction.partner, instruction.fault), (None, Fault::None))
    {
        return Short::new(
            bits | (immediate as u64).wrapping_shl(plan.immediate.at as u32),
            0,
            plan.words,
            has_literal,
            literal,
        );
    }
    encode_exactly(target, instruction)
}

#[inline(never)]
const fn encode_exactly(target: &Target, instruction: &Instruction) -> Short {
    if let Some(partner) = instruction.partner {
        return encode_pair(target, instruction, partner);
    }
    let route = target.route(instruction.opcode);
    let mut plan = target.plan(route.1[is_e64(instruction)]);
    loop {
        match apply(target, instruction, plan, route.0) {
            Verdict::Done(short) => return short,
            Verdict::Misfit => plan = target.plan(plan.next),
            Verdict::Unsure => return Short::NONE,
        }
    }
}

/// Tries the first two plans with no loop, so that constants fold all the way through.
#[inline(always)]
pub(crate) const fn encode_inline(target: &Target, instruction: &Instruction) -> Short {
    if instruction.partner.is_some() {
        return Short::NONE;
    }
    let route = target.route(instruction.opcode);
    let plan = target.plan(route.1[is_e64(instruction)]);
    let verdict = match apply(target, instruction, plan, route.0) {
        Verdict::Misfit => apply(target, instruction, target.plan(plan.next), route.0),
        verdict => verdict,
    };
    if let Verdict::Done(short) = verdict { short } else { Short::NONE }
}

#[inline(always)]
const fn is_plain(target: &Target, instruction: &Instruction, plan: &Plan) -> bool {
    plan.words != 0
        && matches!(instruction.fault, Fault::None)
        && instruction.modifiers[1] == 0
        && target.speaks(instruction.dialect)
        && target.meets(plan.requires)
}

#[inline(always)]
const fn apply(target: &Target, instruction: &Instruction, plan: &Plan, op: u16) -> Verdict<Short> {
    let (first, rest) = (lanes(&instruction.slots, 0), lanes(&instruction.slots, SECOND_HALF));
    if !is_plain(target, instruction, plan) || (first | rest) & RARE_LANES != 0 || rest >> 16 != 0 {
        return Verdict::Unsure;
    } else if matches!(plan.form, Form::Vopd) {
        return Verdict::Unsure;
    }
    let stored = instruction.modifiers[0];
    if !allows(instruction, plan.form) || stored & !plan.modifiers != 0 || stored & plan.required != plan.required {
        return Verdict::Misfit;
    } else if stored & !plan.required & !plan.movable != 0 {
        return Verdict::Unsure;
    }

    let mut words = (plan.bits + op as u64 * plan.op_scale as u64) as u128;
    macro_rules! put_operands {
        ($($slot:literal)*) => {$(
            match operand(target, plan, $slot, instruction.slots[$slot]) {
                Verdict::Done(bits) if plan.third_slot == $slot => words |= (bits as u128) << 64,
                Verdict::Done(bits) => words |= bits as u128,
                Verdict::Misfit => return Verdict::Misfit,
                Verdict::Unsure => return Verdict::Unsure,
            }
        )*};
    }
    put_operands!(0 1 2 3 4);

    let [literal, immediate] = instruction.words;
    let (Some(offset), Some(immediate)) =
        (ranged(plan.offset, offset(stored, plan)), ranged(plan.immediate, immediate as i32))
    else {
        return Verdict::Unsure;
    };
    let has_literal = has_literal(first) | has_literal(rest);
    let buses = [plan.bus, (plan.fifth_uses_bus as u64) << SCALAR_BIT];
    if !fits_the_bus([first, rest], buses, has_literal, plan.bus_limit) || has_literal && plan.words == 3 {
        return Verdict::Unsure;
    }
    words = (words | offset | immediate) ^ moved(plan, stored) as u128;
    Verdict::Done(Short::new(words as u64, (words >> 64) as u32, plan.words, has_literal, literal))
}

/// The operand's bits, in place within their pair of words.
#[inline(always)]
const fn operand(target: &Target, plan: &Plan, slot: usize, operand: Slot) -> Verdict<u64> {
    let (accepts, half) = (plan.accepts[slot], plan.halves[slot]);
    let (size, is_named) = (operand.0 >> 9 & 7, operand.0 >> 12 == kind::NAMED);
    let (mut code, mut bits) = (operand.code(), 0);
    if accepts & bit(operand) != 0 {
    } else if half.exists() && size == HIGH_HALF && !is_named && accepts & bit(Slot(operand.0 ^ HIGH_BIT)) != 0 {
        bits = 1u64.wrapping_shl(half.0 as u32);
    } else if is_named && plan.renumbered[slot] >> size & 1 != 0 {
        let Some(its) = COMMON_REGISTERS[size as usize].info().codes[target.generation() as usize] else {
            return Verdict::Unsure;
        };
        code = its as u16;
    } else {
        return if bit(operand) & KNOWN_CLASSES != 0 { Verdict::Misfit } else { Verdict::Unsure };
    }
    // Where the half is the top bit of the number, only the lower VGPRs fit.
    if slot < 4 && code >= selector::FIRST_VGPR && code & (plan.clear >> (16 * slot)) as u16 != 0 {
        return Verdict::Misfit;
    }
    Verdict::Done(bits | ((code & plan.masks[slot]) as u64).rotate_left(plan.rotations[slot] as u32))
}

#[inline(always)]
const fn offset(stored: u64, plan: &Plan) -> i32 {
    let info = Modifier::Offset.info();
    if plan.offset.width == 0 {
        0
    } else {
        ((stored >> (info.shift % 64)) as i32) << (32 - info.bits) >> (32 - info.bits)
    }
}

#[inline(always)]
const fn ranged(place: Ranged, value: i32) -> Option<u128> {
    if value < place.min || value > place.max {
        return None;
    }
    Some(((value as u64 & ((1 << place.width) - 1)) as u128) << (place.at % 128))
}

/// How the stored modifiers change the bits from their defaults.
#[inline(always)]
const fn moved(plan: &Plan, stored: u64) -> u64 {
    let mut bits = 0;
    each!(index < MAX_MOVES => {
        let it = plan.moves[index];
        bits |= (stored.wrapping_shr(it.from as u32) & it.mask as u64).wrapping_shl(it.at as u32);
    });
    bits
}

/// It may count too many, but never too few.
#[inline(always)]
const fn fits_the_bus(slots: [Lanes; 2], buses: [Lanes; 2], has_literal: bool, limit: u8) -> bool {
    let count = scalar_count(slots[0], buses[0]) + scalar_count(slots[1], buses[1]) + has_literal as u64;
    count <= limit as u64 || count - repeats(slots, buses) <= limit as u64
}

/// How many of the scalar sources repeat an earlier one.
#[inline]
const fn repeats(slots: [Lanes; 2], buses: [Lanes; 2]) -> u64 {
    let (mut seen, mut len, mut repeats) = ([0; 8], 0, 0);
    let (slots, mut scalars) = (
        slots[0] as u128 | (slots[1] as u128) << 64,
        (slots[0] & buses[0]) as u128 | ((slots[1] & buses[1]) as u128) << 64,
    );
    while scalars != 0 {
        let operand = (slots >> (scalars.trailing_zeros() - SCALAR_BIT)) as u16;
        let mut is_repeat = false;
        each!(index < len => { is_repeat |= seen[index % 8] == operand });
        (seen[len % 8], len, repeats, scalars) =
            (operand, len + 1, repeats + is_repeat as u64, scalars & (scalars - 1));
    }
    repeats
}

/// The plan for one half of a pair. That of the second follows that of the first, if there is one.
#[inline(always)]
pub(super) const fn half_plan(target: &Target, opcode: Opcode, is_second: bool) -> &'static Plan {
    let plan = target.plan(target.route(opcode).1[IN_A_PAIR]);
    match (plan.is_second_half, is_second) {
        (false, true) => target.plan(plan.next),
        (true, false) => target.plan(0),
        _ => plan,
    }
}

#[inline(never)]
const fn encode_pair(target: &Target, instruction: &Instruction, partner: Opcode) -> Short {
    let plans = [half_plan(target, instruction.opcode, false), half_plan(target, partner, true)];
    let [x, y] = [lanes(&instruction.slots, 0), lanes(&instruction.slots, SECOND_HALF)];
    let has_literal = has_literal(x) | has_literal(y);
    let is_simple = is_plain(target, instruction, plans[0])
        && is_plain(target, instruction, plans[1])
        && allows(instruction, plans[0].form)
        && instruction.modifiers[0] | (x | y) & RARE_LANES == 0;
    if !is_simple
        || may_share_a_bank(x, y)
        || !fits_the_bus([x, y], [plans[0].bus, plans[1].bus], has_literal, plans[0].bus_limit)
    {
        return Short::NONE;
    }
    let mut bits = 0;
    each!(half, plan in &plans => {
        bits |= plan.bits + target.route(if half == 0 { instruction.opcode } else { partner }).0 as u64 * plan.op_scale as u64;
        each!(slot < 4 => {
            let Verdict::Done(its) = operand(target, plan, slot, instruction.slots[4 * half + slot]) else { return Short::NONE };
            bits |= its;
        });
    });
    Short::new(bits, 0, plans[0].words, has_literal, instruction.words[0])
}

/// The results and the third ports have two banks, and the first two sources four. A half with no
/// third source may be an accumulation, which reads its result there.
#[inline(always)]
const fn may_share_a_bank(x: Lanes, y: Lanes) -> bool {
    const fn with_third_port(half: Lanes) -> Lanes {
        if half >> 48 == 0 { half | half << 48 } else { half }
    }
    let (x, y) = (with_third_port(x), with_third_port(y));
    let both_vgprs = (x & y) >> 8 & EACH_LANE;
    let differences = (x ^ y) & 0x0001_0003_0003_0001;
    both_vgprs & !(differences | differences >> 1) != 0
}
