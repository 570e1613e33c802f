//! Typed builders with run-time registers, each beside the shifts and range checks that a person
//! would write for gfx1100. `cargo xtask zero-cost` reads the machine code of the builders.

use amdgpu_isa::{
    Encoded, Instruction, Target,
    operand::{s, s_range, v},
    ops::{global_load_b32, s_add_u32, v_add_f32, v_fma_f32},
};

/// An instruction's words with the first in the low half, or None if it is illegal.
pub type Encoder = fn(u32, u32, u32, u32) -> Option<u64>;

pub const PAIRS: [(&str, Encoder, Encoder); 4] = [
    ("scalar", typed_scalar, manual_scalar),
    ("vop2", typed_vop2, manual_vop2),
    ("vop3", typed_vop3, manual_vop3),
    ("memory", typed_memory, manual_memory),
];

#[inline(always)]
fn bits(instruction: Instruction) -> Option<u64> {
    let encoded: Encoded = instruction.encode(Target::GFX1100).ok()?;
    match *encoded.as_words() {
        [only] => Some(only.into()),
        [low, high] => Some(u64::from(low) | u64::from(high) << 32),
        _ => None,
    }
}

#[inline(never)]
pub fn typed_scalar(dst: u32, a: u32, b: u32, _: u32) -> Option<u64> {
    bits(s_add_u32(s(dst), s(a), s(b)))
}

#[inline(never)]
pub fn typed_vop2(dst: u32, a: u32, b: u32, _: u32) -> Option<u64> {
    bits(v_add_f32(v(dst), s(a), v(b)))
}

#[inline(never)]
pub fn typed_vop3(dst: u32, a: u32, b: u32, c: u32) -> Option<u64> {
    bits(v_fma_f32(v(dst), v(a), s(b), v(c)))
}

#[inline(never)]
pub fn typed_memory(dst: u32, address: u32, base: u32, offset: u32) -> Option<u64> {
    bits(global_load_b32(v(dst), v(address), s_range(base, base.wrapping_add(1))).offset(offset as i32))
}

#[inline(never)]
pub fn typed_constant() -> Option<u64> {
    bits(v_fma_f32(v(1), -v(2), s(3), v(4)).clamp())
}

const SGPRS: u32 = 106;
const VGPRS: u32 = 256;

#[inline(never)]
fn manual_scalar(dst: u32, a: u32, b: u32, _: u32) -> Option<u64> {
    (dst < SGPRS && a < SGPRS && b < SGPRS).then(|| u64::from(0x8000_0000 | dst << 16 | b << 8 | a))
}

#[inline(never)]
fn manual_vop2(dst: u32, a: u32, b: u32, _: u32) -> Option<u64> {
    (dst < VGPRS && a < SGPRS && b < VGPRS).then(|| u64::from(0x0600_0000 | dst << 17 | b << 9 | a))
}

#[inline(never)]
fn manual_vop3(dst: u32, a: u32, b: u32, c: u32) -> Option<u64> {
    (dst < VGPRS && a < VGPRS && b < SGPRS && c < VGPRS)
        .then(|| u64::from(0xd613_0000 | dst) | u64::from(0x0400_0100 | c << 18 | b << 9 | a) << 32)
}

#[inline(never)]
fn manual_memory(dst: u32, address: u32, base: u32, offset: u32) -> Option<u64> {
    let is_pair = base < SGPRS && base.is_multiple_of(2);
    (dst < VGPRS && address < VGPRS && is_pair && (-4096..4096).contains(&(offset as i32)))
        .then(|| u64::from(0xdc52_0000 | offset & 0x1fff) | u64::from(dst << 24 | base << 16 | address) << 32)
}
