//! Typed builders with run-time registers, each paired with equivalent hand-written shifts and range checks for
//! gfx1100. `cargo xtask zero-cost` inspects the machine code that the builders compile to.

use amdgpu_isa::{
    Encoded, Instruction, Target,
    operand::{s, s_range, v},
    ops::{global_load_b32, s_add_u32, v_add_f32, v_fma_f32},
};

/// Four numbers for an instruction's operands.
pub type Numbers = [u32; 4];

/// Encodes an instruction for each set of numbers, and returns whether all were legal.
pub type Pass = fn(&[Numbers], &mut [u64]) -> bool;

macro_rules! pairs {
    ($($name:literal: $typed:ident = $builder:ident, $manual:ident = $shifts:ident;)*) => {
        pub const PAIRS: &[(&str, Pass, Pass)] = &[$(($name, $typed, $manual)),*];
        $(pairs!($typed = $builder); pairs!($manual = $shifts);)*
    };
    ($pass:ident = $encode:ident) => {
        #[inline(never)]
        pub fn $pass(inputs: &[Numbers], outputs: &mut [u64]) -> bool {
            for (&numbers, output) in inputs.iter().zip(outputs) {
                let Some(bits) = $encode(numbers) else { return false };
                *output = bits;
            }
            true
        }
    };
}

pairs! {
    "scalar": typed_scalar = build_scalar, manual_scalar = shift_scalar;
    "vop2": typed_vop2 = build_vop2, manual_vop2 = shift_vop2;
    "vop3": typed_vop3 = build_vop3, manual_vop3 = shift_vop3;
    "memory": typed_memory = build_memory, manual_memory = shift_memory;
}

/// Encodes an instruction into a `u64`, with its first word in the low half. Returns `None` if it is illegal.
#[inline(always)]
fn bits(instruction: Instruction) -> Option<u64> {
    let encoded: Encoded = instruction.encode(Target::GFX1100).ok()?;
    match *encoded.as_words() {
        [only] => Some(only.into()),
        [low, high] => Some(u64::from(low) | u64::from(high) << 32),
        _ => None,
    }
}

#[inline(always)]
pub fn build_scalar([dst, a, b, _]: Numbers) -> Option<u64> {
    bits(s_add_u32(s(dst), s(a), s(b)))
}

#[inline(always)]
pub fn build_vop2([dst, a, b, _]: Numbers) -> Option<u64> {
    bits(v_add_f32(v(dst), s(a), v(b)))
}

#[inline(always)]
pub fn build_vop3([dst, a, b, c]: Numbers) -> Option<u64> {
    bits(v_fma_f32(v(dst), v(a), s(b), v(c)))
}

#[inline(always)]
pub fn build_memory([dst, address, base, offset]: Numbers) -> Option<u64> {
    bits(global_load_b32(v(dst), v(address), s_range(base, base.wrapping_add(1))).offset(offset as i32))
}

#[inline(always)]
pub fn build_constant() -> Option<u64> {
    bits(v_fma_f32(v(1), -v(2), s(3), v(4)).clamp())
}

const SGPRS: u32 = 106;
const VGPRS: u32 = 256;

#[inline(always)]
fn shift_scalar([dst, a, b, _]: Numbers) -> Option<u64> {
    (dst < SGPRS && a < SGPRS && b < SGPRS).then(|| u64::from(0x8000_0000 | dst << 16 | b << 8 | a))
}

#[inline(always)]
fn shift_vop2([dst, a, b, _]: Numbers) -> Option<u64> {
    (dst < VGPRS && a < SGPRS && b < VGPRS).then(|| u64::from(0x0600_0000 | dst << 17 | b << 9 | a))
}

#[inline(always)]
fn shift_vop3([dst, a, b, c]: Numbers) -> Option<u64> {
    (dst < VGPRS && a < VGPRS && b < SGPRS && c < VGPRS)
        .then(|| u64::from(0xd613_0000 | dst) | u64::from(0x0400_0100 | c << 18 | b << 9 | a) << 32)
}

#[inline(always)]
fn shift_memory([dst, address, base, offset]: Numbers) -> Option<u64> {
    let is_pair = base < SGPRS && base.is_multiple_of(2);
    (dst < VGPRS && address < VGPRS && is_pair && (-4096..4096).contains(&(offset as i32)))
        .then(|| u64::from(0xdc52_0000 | offset & 0x1fff) | u64::from(dst << 24 | base << 16 | address) << 32)
}
