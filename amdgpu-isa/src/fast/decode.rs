//! Decodes by plan. Each function gives the size in bytes, or 0 if it is unsure.

use super::{
    HIGH_BIT,
    heads::{Entry, Head},
    plan::{MAX_MOVES, Plan, Ranged},
    selectors,
};
use crate::{
    Form, Instruction, Modifier, Opcode, Target,
    instruction::{SECOND_HALF, slot::Slot},
    isa::selector,
    packed::Dialect,
};

/// The longest instruction that has a plan.
type Window = [u8; 12];

#[inline(always)]
const fn first_words(window: &Window) -> u64 {
    u64::from_le_bytes(window.as_chunks().0[0])
}

/// The word after the plan's own, if it has one or two.
#[inline(always)]
const fn literal(window: &Window, plan: &Plan, has_literal: bool) -> u32 {
    u32::from_le_bytes(window.as_chunks().0[2 - plan.words as usize % 2]) * has_literal as u32
}

/// Sets all but the literal, and gives the traits that the first four operands must not have.
#[inline(always)]
const fn unpack(target: &Target, opcode: Opcode, plan: &Plan, bits: u64, out: &mut Instruction) -> u16 {
    let dialect = Dialect(Dialect::of(target.generation()).0 & plan.dialect_mask);
    *out = Instruction { form: Some(plan.form), dialect, ..Instruction::new(opcode) };
    out.words[1] = bits.wrapping_shr(plan.immediate.at as u32) as u32 & plan.immediate.ones;
    let mut rejected = 0;
    unrolled!(slot in [0, 1, 2, 3] => {
        rejected |= select(plan, slot, plan.spots[slot].get(bits), &mut out.slots[slot]);
    });
    rejected
}

/// Gives the traits that the operand must not have.
#[inline(always)]
const fn select(plan: &Plan, slot: usize, code: u16, out: &mut Slot) -> u16 {
    let selected = selectors::get(plan.spots[slot].table, code);
    *out = selected.slot();
    selected.traits() & plan.rejects[slot]
}

/// The core, with no branch that depends on the opcode or on its operands.
#[inline(always)]
pub(crate) const fn decode(target: &Target, bytes: &[u8], out: &mut Instruction) -> usize {
    let Some(window) = bytes.first_chunk() else { return decode_last(target, bytes, out) };
    let bits = first_words(window);
    let head = Head::find(target, bits, false);
    let Entry(opcode, id) = head.entry(bits);
    let (plan, literals) = (target.plan(id), head.literals(bits));
    // If this came later, it would be folded into a branch on the literal.
    let size = 4 * (head.words as usize + (literals != 0) as usize);
    if (bits ^ plan.bits) & plan.settled | literals & !plan.sources | target.lacks(plan) == 0
        && !plan.has_extras
        && unpack(target, opcode, plan, bits, out) == 0
        && out.words[1] <= plan.immediate.max as u32
    {
        out.words[0] = literal(window, plan, literals != 0);
        return size;
    }
    match plan.form {
        Form::Vopd => decode_pair(target, opcode, window, out),
        _ => decode_at_length(target, opcode, plan, window, out),
    }
}

/// Near the end of the bytes, pads them to a whole window.
#[inline(never)]
const fn decode_last(target: &Target, bytes: &[u8], out: &mut Instruction) -> usize {
    let mut padded = [0; size_of::<Window>()];
    padded.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
    let size = decode(target, &padded, out);
    if size <= bytes.len() { size } else { 0 }
}

impl Ranged {
    #[inline(always)]
    const fn signed(&self, value: u32) -> i32 {
        if value as i32 > self.max { (value as i32).wrapping_add(2 * self.min) } else { value as i32 }
    }

    /// Takes it out of its pair of words.
    #[inline(always)]
    const fn take(&self, words: &mut u64) -> i32 {
        let value = words.wrapping_shr(self.at as u32) as u32 & self.ones;
        *words ^= (value as u64).wrapping_shl(self.at as u32);
        self.signed(value)
    }
}

#[inline(always)]
const fn has_literal(instruction: &Instruction, count: usize) -> bool {
    let mut is_there = false;
    each!(slot < count => { is_there |= instruction.slots[slot].0 == Slot::LITERAL.0 });
    is_there
}

#[inline(never)]
const fn decode_at_length(
    target: &Target,
    opcode: Opcode,
    mut plan: &Plan,
    window: &Window,
    out: &mut Instruction,
) -> usize {
    let bits = first_words(window);
    while (bits ^ plan.bits) & plan.frame.get().fixed as u64 != 0 {
        plan = target.plan(plan.next);
    }
    let mut rejected = unpack(target, opcode, plan, bits, out);
    rejected |= select(plan, 4, plan.spots[4].get(bits), &mut out.slots[4]);
    let has_literal = has_literal(out, 5);
    out.words = [literal(window, plan, has_literal), plan.immediate.signed(out.words[1]) as u32];

    let (mut unread, mut offset) = ((bits ^ plan.bits) & plan.settled, 0);
    if plan.words == 3 {
        let mut third =
            (u32::from_le_bytes(window.as_chunks().0[2]) & !((plan.frame.get().ignored >> 64) as u32)) as u64;
        let (slot, code) = (plan.third_slot as usize, plan.third.get(third));
        if slot < 5 {
            rejected |= select(plan, slot, code, &mut out.slots[slot]);
        }
        if plan.offset.at >= 64 {
            offset = plan.offset.take(&mut third);
        }
        if has_literal || third != plan.third.put(code) {
            return 0;
        }
    }
    let mut stored = plan.required;
    if unread != 0 {
        if plan.offset.at < 64 {
            offset = plan.offset.take(&mut unread);
        }
        each!(index < MAX_MOVES => {
            if unread == 0 {
                break;
            }
            let it = plan.moves[index];
            let changed = unread.wrapping_shr(it.at as u32) & it.mask as u64;
            stored |= changed.wrapping_shl(it.from as u32);
            unread ^= changed.wrapping_shl(it.at as u32);
        });
        if unread != 0 && take_halves(plan, unread, out) != 0 {
            return 0;
        }
    }
    let info = Modifier::Offset.info();
    out.modifiers[0] = stored | (offset as u64).wrapping_shl(info.shift as u32) & Modifier::Offset.mask() as u64;
    let is_sure = rejected == 0 && offset <= plan.offset.max && target.can_use(plan);
    if is_sure { 4 * (plan.words as usize + has_literal as usize) } else { 0 }
}

/// Gives the bits that are left.
#[cold]
const fn take_halves(plan: &Plan, mut unread: u64, out: &mut Instruction) -> u64 {
    each!(slot, half in &plan.halves => {
        if half.exists() && unread >> half.0 & 1 != 0 && out.slots[slot].code() >= selector::FIRST_VGPR {
            (out.slots[slot].0, unread) = (out.slots[slot].0 | HIGH_BIT, unread ^ 1 << half.0);
        }
    });
    unread
}

#[inline(never)]
const fn decode_pair(target: &Target, opcode: Opcode, window: &Window, out: &mut Instruction) -> usize {
    let bits = first_words(window);
    let Entry(partner, 1..) = Head::find(target, bits, true).entry(bits) else { return 0 };
    let (first, second) = (target.half_plan(opcode, false), target.half_plan(partner, true));
    let mut rejected = unpack(target, opcode, first, bits, out);
    // The second result's low bit is the opposite of the first's.
    let low_bit = !out.slots[0].0 & !second.spots[0].mask & 1;
    unrolled!(slot in [0, 1, 2, 3] => {
        let code = second.spots[slot].get(bits) | if slot == 0 { low_bit } else { 0 };
        rejected |= select(second, slot, code, &mut out.slots[SECOND_HALF + slot]);
    });
    let has_literal = has_literal(out, 8);
    (out.partner, out.words[0]) = (Some(partner), literal(window, first, has_literal));
    let unread = (bits ^ first.bits) & first.settled | (bits ^ second.bits) & second.settled;
    let is_sure = rejected == 0 && unread == 0 && target.can_use(first) && target.can_use(second);
    if is_sure { 4 * (first.words as usize + has_literal as usize) } else { 0 }
}
