//! Generates inputs by mutating the bytes of a legal instruction.

use fastrand::Rng;

use super::{seeds::Picker, values::pick};

/// The size of the longest instruction. Seeds are padded to it, because a mutation can make an instruction longer.
const PADDED_BYTES: usize = 20;

/// Literal values at the boundaries of the inline constants and of the operand widths.
const LITERALS: [u32; 16] = [
    0,
    1,
    64,
    65,
    0x3c00,
    0x4000,
    0x3f80,
    0x7fff,
    0xffff,
    0x3c00_3c00,
    0x3e22_f983,
    0x3f80_0000,
    0x3ff0_0000,
    0x8000_0000,
    0xffff_ffef,
    0xffff_fff0,
];

pub fn mutant(seeds: &Picker, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = seeds.any(rng).bytes.clone();
    let bits = bytes.len() * 8;
    while bytes.len() < PADDED_BYTES {
        bytes.extend(literal(rng).to_le_bytes());
    }
    for _ in 0..pick(rng, &[1, 1, 1, 2, 2, 3]) {
        let (offset, width, value) = field(bits, rng);
        set_bits(&mut bytes, offset, width, value);
    }
    bytes
}

/// Picks a field of an instruction that is `bits` long. Returns its offset, its width and a new value for it.
fn field(bits: usize, rng: &mut Rng) -> (usize, usize, u32) {
    let (any_bit, noise) = (rng.usize(..bits), rng.u32(..));
    let source_fields: &[usize] = if bits > 32 { &[0, 32, 32, 41, 41, 50, 50] } else { &[0] };
    match rng.u8(..20) {
        0..6 => (any_bit, 1, noise),
        6..8 => (any_bit, rng.usize(2..5), noise),
        // Most formats have their modifiers in these bytes.
        8..10 => (pick(rng, &[8, 56]) % bits + rng.usize(..8), 1, noise),
        10..14 => (pick(rng, source_fields), 9, source_code(rng)),
        14..16 => (any_bit / 8 * 8, rng.usize(7..9), source_code(rng)),
        16 => (any_bit / 8 * 8, 8, pick(rng, &[0, 0xfe, 0xff, noise])),
        17 => (bits - 24, 9, 0x100 + rng.u32(..0x70)), // A named DPP control.
        18 => (bits - 32, 32, if bits > 32 { literal(rng) } else { noise }),
        _ => (any_bit / 32 * 32, 32, noise),
    }
}

/// Picks a value for a nine-bit source field. Each kind of operand is about equally likely.
fn source_code(rng: &mut Rng) -> u32 {
    let vgpr = 256..512;
    let last_vgprs = 504..512;
    let sgpr = 0..102;
    let special = 102..128;
    let integer = 128..209;
    let rare = 209..240;
    let float = 240..249;
    let marker = 249..256;
    let literal = 255..256;
    let kind = pick(rng, &[vgpr, last_vgprs, sgpr, special, integer, rare, float, marker, literal]);
    rng.u32(kind)
}

fn literal(rng: &mut Rng) -> u32 {
    match rng.u8(..3) {
        0 => pick(rng, &LITERALS),
        1 => rng.u16(..).into(),
        _ => rng.u32(..),
    }
}

fn set_bits(bytes: &mut [u8], offset: usize, width: usize, value: u32) {
    for (place, bit) in (offset..(offset + width).min(bytes.len() * 8)).enumerate() {
        let cleared = bytes[bit / 8] & !(1 << (bit % 8));
        bytes[bit / 8] = cleared | u8::from(value >> place & 1 == 1) << (bit % 8);
    }
}
