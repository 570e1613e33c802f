//! Encodes by plan.

use super::{
    HIGH_BIT, PLANS, ROUTES, Route, Verdict,
    class::{self, EACH_LANE, Lanes, Traits, has_literal, lanes, scalar_count},
    plan::{MAX_MOVES, Plan, Ranged},
};
use crate::{
    Encoded, Form, Instruction, Modifier, Opcode, Target,
    instruction::{
        Fault, SECOND_HALF,
        slot::{HIGH_HALF, Slot, kind},
    },
    isa::{COMMON_REGISTERS, selector},
    operand::NamedRegister,
    packed::Dialect,
};

/// Up to three words and their number, in two machine words so that they are returned in registers.
#[derive(Clone, Copy)]
pub(crate) struct Short(u64, u64);

impl Short {
    const NONE: Self = Self(0, 0);

    /// `last` is the literal or the third word, if there is either.
    #[inline(always)]
    const fn new(bits: u64, last: u32, plan: &Plan, has_literal: bool) -> Self {
        let second = if plan.words == 1 { (last as u64) << 32 } else { 0 };
        Self(bits | second, last as u64 | (plan.words as u64 + has_literal as u64) << 32)
    }

    #[inline(always)]
    pub const fn encoded(self) -> Option<Encoded> {
        let (words, len) = ([self.0 as u32, (self.0 >> 32) as u32, self.1 as u32, 0, 0], (self.1 >> 32) as u32);
        if len == 0 { None } else { Some(Encoded { words, len }) }
    }
}

/// An instruction's opcode number, and the plan to try first.
#[derive(Clone, Copy)]
pub(crate) struct Start(u16, &'static Plan);

impl Target {
    /// It is a chain of loads, so a loop does well to run it an instruction ahead.
    #[inline(always)]
    pub(crate) const fn start(&self, instruction: &Instruction) -> Start {
        let route = self.route(instruction.opcode);
        Start(route.0, self.plan(route.1[matches!(instruction.form, Some(Form::E64)) as usize]))
    }

    /// The bits in which the plan's packed immediate, if it has one, is in another generation's way.
    #[inline(always)]
    const fn foreign(&self, instruction: &Instruction, plan: &Plan) -> u8 {
        (instruction.dialect.0 ^ Dialect::of(self.generation()).0) & plan.dialect_mask
    }
}

#[inline(always)]
const fn allows(instruction: &Instruction, form: Form) -> bool {
    !matches!(instruction.form, Some(asked) if asked as u8 != form as u8)
}

#[inline(always)]
const fn slot_lanes(instruction: &Instruction, base: usize) -> Lanes {
    let slots = &instruction.slots;
    lanes(&[slots[base].0, slots[base + 1].0, slots[base + 2].0, slots[base + 3].0])
}

#[inline(always)]
const fn traits(instruction: &Instruction, base: usize) -> Lanes {
    let mut traits = 0;
    unrolled!(slot in [0, 1, 2, 3] => { traits |= class::in_lane(instruction.slots[base + slot], slot) });
    traits
}

/// The bits of four slots, if their codes go in as they are.
#[inline(always)]
const fn pack<const FOLDS: bool>(instruction: &Instruction, base: usize, plan: &Plan) -> u64 {
    let mut bits = 0;
    unrolled!(slot in [0, 1, 2, 3] => {
        let (spot, code) = (&plan.spots[slot], instruction.slots[base + slot].0);
        bits |= if FOLDS { spot.shift(code) } else { spot.put(code) };
    });
    bits
}

#[inline]
pub(crate) const fn encode(target: &Target, instruction: &Instruction) -> Short {
    encode_from(target, instruction, target.start(instruction))
}

/// The core, with no branch that depends on the opcode or on its operands.
#[inline(always)]
pub(crate) const fn encode_from(target: &Target, instruction: &Instruction, Start(op, plan): Start) -> Short {
    if let Some(partner) = instruction.partner {
        return encode_pair(target, instruction, partner);
    }
    // These need no plan, so a wrong guess at the branch is found out early.
    let extras = instruction.modifiers[0] | instruction.modifiers[1] | instruction.slots[4].0 as u64;
    if extras == 0 && instruction.fault.is_none() {
        let (traits, [literal, immediate]) = (traits(instruction, 0), instruction.words);
        if traits & plan.awkward | target.lacks(plan) == 0
            && target.foreign(instruction, plan) | plan.has_extras as u8 == 0
            && allows(instruction, plan.form)
            && immediate <= plan.immediate.max as u32
            && scalar_count(traits, plan.bus) <= plan.bus_limit as u32
        {
            let bits = plan.bits_with(op)
                | pack::<false>(instruction, 0, plan)
                | (immediate as u64).wrapping_shl(plan.immediate.at as u32);
            return Short::new(bits, literal, plan, has_literal(traits));
        }
    }
    encode_at_length(target, instruction, op, plan)
}

#[inline(never)]
const fn encode_at_length(target: &Target, instruction: &Instruction, op: u16, plan: &Plan) -> Short {
    let traits = [traits(instruction, 0), class::in_lane(instruction.slots[4], 0)];
    match apply::<false>(target, instruction, traits, plan, op) {
        Verdict::Done((short, true)) => short,
        Verdict::Misfit => encode_by_next(target, instruction, op, plan),
        _ => Short::NONE,
    }
}

/// A call, since a loop would hoist work that the first plan seldom needs.
#[inline(never)]
const fn encode_by_next(target: &Target, instruction: &Instruction, op: u16, plan: &Plan) -> Short {
    encode_at_length(target, instruction, op, target.plan(plan.next))
}

/// Tries the first two plans with no loop and no table, so that constants fold all the way through.
#[inline(always)]
pub(crate) const fn encode_inline(target: &Target, instruction: &Instruction) -> Option<Encoded> {
    if instruction.partner.is_some() {
        return None;
    }
    let Route(op, ids) = ROUTES[target.column()][instruction.opcode as usize];
    let plan = &PLANS[target.plan_index(ids[matches!(instruction.form, Some(Form::E64)) as usize])];
    // With all range checks in one condition, the optimizer moves what only a failure needs out of the way.
    let mut is_sure = !instruction.has_overflow & instruction.fault.is_none();
    let (mut instruction, mut traits) = (Instruction { fault: Fault::None.stored(), ..*instruction }, [0; 2]);
    unrolled!(slot in [0, 1, 2, 3, 4] => {
        let folded = class::fold(instruction.slots[slot], target.generation().info().sgprs);
        (instruction.slots[slot], is_sure) = (folded.slot, is_sure & folded.exists);
        traits[slot / 4] |= (folded.traits as Lanes) << (16 * slot % 64);
    });
    let verdict = match apply::<true>(target, &instruction, traits, plan, op) {
        Verdict::Misfit => apply::<true>(target, &instruction, traits, &PLANS[target.plan_index(plan.next)], op),
        verdict => verdict,
    };
    match verdict {
        Verdict::Done((short, is_in_range)) if is_sure & is_in_range => short.encoded(),
        _ => None,
    }
}

#[inline(always)]
const fn is_sound(instruction: &Instruction) -> bool {
    instruction.modifiers[1] == 0 && instruction.fault.is_none()
}

/// Gives the words, and whether the immediate and the offset are in range.
#[inline(always)]
const fn apply<const FOLDS: bool>(
    target: &Target,
    instruction: &Instruction,
    [mut traits, fifth]: [Lanes; 2],
    plan: &Plan,
    op: u16,
) -> Verdict<(Short, bool)> {
    let (stored, [mut last, immediate]) = (instruction.modifiers[0], instruction.words);
    let is_foreign = target.foreign(instruction, plan) != 0 && instruction.dialect.0 != Dialect::RAW.0;
    if !target.can_use(plan) || !is_sound(instruction) || is_foreign || matches!(plan.form, Form::Vopd) {
        return Verdict::Unsure;
    } else if !allows(instruction, plan.form) || stored & !plan.modifiers | !stored & plan.required != 0 {
        return Verdict::Misfit;
    }

    let mut bits = pack::<FOLDS>(instruction, 0, plan);
    unrolled!(slot in [0, 1, 2, 3] => {
        let operand = instruction.slots[slot];
        if traits & plan.awkward & 0xffff << (16 * slot) != 0 || FOLDS && is_high(operand) {
            let lane = (traits >> (16 * slot)) as Traits;
            let low = if !FOLDS && is_high(operand) { class::traits(Slot(operand.0 ^ HIGH_BIT)) } else { lane };
            match mend(target, plan, slot, operand, low) {
                Verdict::Done(change) => (traits, bits) = (traits & !change.0, bits ^ change.1),
                Verdict::Misfit => return Verdict::Misfit,
                Verdict::Unsure => return Verdict::Unsure,
            }
        }
    });
    if fifth as Traits & plan.rejects[4] != 0 {
        return if fifth as Traits == class::UNKNOWN { Verdict::Unsure } else { Verdict::Misfit };
    }
    let has_literal = has_literal(traits | fifth);
    let scalars = [traits & plan.bus, fifth & plan.fifth_uses_bus as Lanes];
    let mut is_in_range = plan.immediate.holds(immediate as i32);
    if !fits_the_bus::<FOLDS>(instruction, scalars, plan.bus_limit) {
        return Verdict::Unsure;
    }
    bits |= plan.bits_with(op) | plan.spots[4].put(instruction.slots[4].0) | plan.immediate.placed(immediate as i32);
    if plan.words == 3 {
        if has_literal {
            return Verdict::Unsure;
        }
        last = plan.third.put(instruction.slots[plan.third_slot as usize % 8].0) as u32;
    }
    if FOLDS || stored != 0 {
        let offset = offset(stored, plan);
        if stored & !plan.required & !plan.movable != 0 {
            return Verdict::Unsure;
        }
        is_in_range &= plan.offset.holds(offset);
        let placed = plan.offset.placed(offset);
        if plan.offset.at < 64 {
            bits |= placed
        } else {
            last |= placed as u32
        }
        bits ^= moved(plan, stored);
    }
    Verdict::Done((Short::new(bits, last, plan, has_literal), is_in_range))
}

#[inline(always)]
const fn is_high(operand: Slot) -> bool {
    (operand.size() == HIGH_HALF) & operand.is_in(kind::VGPR)
}

/// For an awkward operand, the traits that it has not after all, and the bits to flip. `traits` are
/// those that it would have as a low half.
#[inline(always)]
const fn mend(target: &Target, plan: &Plan, slot: usize, operand: Slot, traits: Traits) -> Verdict<(Lanes, u64)> {
    let (half, size, is_named) = (plan.halves[slot], operand.size(), operand.kind() == kind::NAMED);
    let is_high = is_high(operand);
    if traits == class::UNKNOWN || is_high && !half.exists() {
        Verdict::Unsure
    } else if traits & plan.rejects[slot] != 0 {
        Verdict::Misfit
    } else if is_high {
        Verdict::Done((0xffff << (16 * slot), 1u64.wrapping_shl(half.0 as u32)))
    } else if is_named {
        match COMMON_REGISTERS[size as usize].info().codes[target.generation() as usize] {
            Some(code) => Verdict::Done((0, plan.spots[slot].put(code as u16 ^ operand.0))),
            None => Verdict::Unsure,
        }
    } else if operand.code() < selector::FIRST_VGPR + 128 {
        Verdict::Done((0, 0))
    } else {
        // The half is the top bit of the number, so only the lower VGPRs fit.
        Verdict::Misfit
    }
}

#[inline(always)]
const fn offset(stored: u64, plan: &Plan) -> i32 {
    let info = Modifier::Offset.info();
    let offset = ((stored >> (info.shift % 64)) as i32) << (32 - info.bits) >> (32 - info.bits);
    offset * (plan.offset.ones != 0) as i32
}

impl Ranged {
    #[inline(always)]
    const fn holds(&self, value: i32) -> bool {
        (self.min <= value) & (value <= self.max)
    }

    /// Its bits within their pair of words.
    #[inline(always)]
    const fn placed(&self, value: i32) -> u64 {
        ((value as u32 & self.ones) as u64).wrapping_shl(self.at as u32)
    }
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

/// `scalars` has the lowest bit of each slot's lane that takes the bus. It may count too many, but never too few.
#[inline(always)]
const fn fits_the_bus<const FOLDS: bool>(instruction: &Instruction, scalars: [Lanes; 2], limit: u8) -> bool {
    scalar_count(scalars[0] + scalars[1], Lanes::MAX) <= limit as u32
        || !FOLDS && distinct_count(instruction, scalars) <= limit
}

#[inline(never)]
const fn distinct_count(instruction: &Instruction, scalars: [Lanes; 2]) -> u8 {
    let (mut left, mut seen, mut count) = (scalars[0] as u128 | (scalars[1] as u128) << 64, [0; 8], 0);
    while left != 0 {
        let (operand, mut is_new) = (instruction.slots[left.trailing_zeros() as usize / 16].0, true);
        each!(&earlier in &seen => { is_new &= earlier != operand });
        (seen[count as usize % 8], count, left) = (operand, count + is_new as u8, left & (left - 1));
    }
    count
}

#[inline(never)]
const fn encode_pair(target: &Target, instruction: &Instruction, partner: Opcode) -> Short {
    const VCC_LO: Slot = Slot::named(NamedRegister::VccLo);
    let (first, second) = (target.half_plan(instruction.opcode, false), target.half_plan(partner, true));
    let (x, y) = (traits(instruction, 0), traits(instruction, SECOND_HALF));
    if x & first.awkward | y & second.awkward | instruction.modifiers[0] == 0
        && is_sound(instruction)
        && target.can_use(first)
        && target.can_use(second)
        && allows(instruction, first.form)
        && !may_share_a_bank(slot_lanes(instruction, 0), slot_lanes(instruction, SECOND_HALF))
        && fits_the_bus::<false>(instruction, [x & first.bus, y & second.bus], first.bus_limit)
        // As a source, `vcc_lo` is another value on the bus than the `vcc` that a select implies.
        && instruction.slots[1].0 != VCC_LO.0
        && instruction.slots[SECOND_HALF + 1].0 != VCC_LO.0
    {
        let ops = first.bits_with(target.route(instruction.opcode).0) | second.bits_with(target.route(partner).0);
        let bits = ops | pack::<false>(instruction, 0, first) | pack::<false>(instruction, SECOND_HALF, second);
        return Short::new(bits, instruction.words[0], first, has_literal(x | y));
    }
    Short::NONE
}

/// The results and the third ports have two banks, and the first two sources four. A half with no
/// third source may be an accumulation, which reads its result there.
#[inline(always)]
const fn may_share_a_bank(x: Lanes, y: Lanes) -> bool {
    const fn with_third_port(half: Lanes) -> Lanes {
        if half >> 48 == 0 { half | half << 48 } else { half }
    }
    let (x, y) = (with_third_port(x), with_third_port(y));
    let both_vgprs = (x & y) >> selector::FIRST_VGPR.trailing_zeros() & EACH_LANE;
    let differences = (x ^ y) & 0x0001_0003_0003_0001;
    both_vgprs & !(differences | differences >> 1) != 0
}
