//! Converts between the `swizzle(...)` syntax and the offset of `ds_swizzle_b32`, which encodes a lane pattern.
//!
//! Four of the modes use the same mechanism: a lane reads from `(lane & and | or) ^ xor`, where each five-bit mask has
//! its own field. The swap, reverse and broadcast modes are special cases of the bitmask mode.

use crate::{
    isa::{Detail, SwizzleMode, Syntax},
    target::Target,
};

const LANE: u32 = 31;

/// The lowest bit and the width of each of a mode's fields.
type Fields = [(u8, u8); 4];

/// A mode's arguments.
#[derive(Clone, Copy)]
pub(super) enum Swizzle {
    Numbers([u8; 4], usize),
    /// One letter for each bit of the lane ID, highest first: `0`, `1`, `p` to preserve or `i` to invert.
    Mask([u8; 5]),
}

/// Packs a mode's arguments into its fields. The error describes the arguments that the mode expects.
pub(super) fn pack(mode: SwizzleMode, fields: Fields, arguments: Swizzle) -> Result<u32, &'static str> {
    let place = |values: &[u32]| values.iter().zip(fields).map(|(value, (low, _))| value << low).sum();
    let masks = |and, or, xor| place(&[and, or, xor]);
    let numbers = match &arguments {
        Swizzle::Numbers(numbers, count) => (numbers.map(u32::from), *count),
        Swizzle::Mask(_) => ([0; 4], 0),
    };
    let is_group = |size: u32, min, max| size.is_power_of_two() && (min..=max).contains(&size);
    match (mode, numbers) {
        (SwizzleMode::Quad, ([a @ ..4, b @ ..4, c @ ..4, d @ ..4], 4)) => Ok(place(&[a, b, c, d])),
        (SwizzleMode::Quad, _) => Err("four lanes from 0 to 3"),
        (SwizzleMode::Swap, ([size, ..], 1)) if is_group(size, 1, 16) => Ok(masks(LANE, 0, size)),
        (SwizzleMode::Swap, _) => Err("a group size of 1, 2, 4, 8 or 16"),
        (SwizzleMode::Reverse, ([size, ..], 1)) if is_group(size, 2, 32) => Ok(masks(LANE, 0, size - 1)),
        (SwizzleMode::Reverse, _) => Err("a group size of 2, 4, 8, 16 or 32"),
        (SwizzleMode::Broadcast, ([size, lane, ..], 2)) if is_group(size, 2, 32) && lane < size => {
            Ok(masks(32 - size, lane, 0))
        }
        (SwizzleMode::Broadcast, _) => Err("a group size of 2, 4, 8, 16 or 32, and a lane within the group"),
        (SwizzleMode::Fft, ([mask @ ..32, ..], 1)) => Ok(place(&[mask])),
        (SwizzleMode::Fft, _) => Err("a number from 0 to 31"),
        (SwizzleMode::Rotate, ([way @ ..2, by @ ..32, ..], 2)) => Ok(place(&[way, by])),
        (SwizzleMode::Rotate, _) => Err("a direction of 0 or 1, and a distance from 0 to 31"),
        (SwizzleMode::Bitmask, _) => match arguments {
            Swizzle::Mask(letters) if letters.iter().all(|letter| b"01pi".contains(letter)) => {
                let mask = |wanted: &[u8]| {
                    letters.iter().fold(0, |mask, letter| mask << 1 | u32::from(wanted.contains(letter)))
                };
                Ok(masks(mask(b"pi"), mask(b"1"), mask(b"i")))
            }
            _ => Err("five of the letters 0, 1, p and i, in quotes"),
        },
    }
}

/// Returns the mode's name and arguments, if `bits` is a valid pattern on the target.
pub(super) fn unpack(syntax: &Syntax, target: &Target, bits: u32) -> Option<(&'static str, Swizzle)> {
    let symbol = |mode| {
        syntax.symbols.iter().find(|it| matches!(it.detail, Detail::Swizzle(its, _) if its == mode) && it.is_on(target))
    };
    let reaches = |mode| symbol(mode).is_some_and(|it| bits >= it.number.into());
    let numbers = |numbers: &[u32]| {
        Swizzle::Numbers(core::array::from_fn(|index| numbers.get(index).map_or(0, |&it| it as u8)), numbers.len())
    };
    let values = |mode| match symbol(mode).map(|it| it.detail) {
        Some(Detail::Swizzle(_, fields)) => fields.map(|(low, width)| bits >> low & ((1 << width) - 1)),
        _ => [0; 4],
    };
    let [and, or, xor, _] = values(SwizzleMode::Bitmask);
    let (mode, arguments) = if reaches(SwizzleMode::Fft) {
        (SwizzleMode::Fft, numbers(&values(SwizzleMode::Fft)[..1]))
    } else if reaches(SwizzleMode::Rotate) {
        (SwizzleMode::Rotate, numbers(&values(SwizzleMode::Rotate)[..2]))
    } else if reaches(SwizzleMode::Quad) {
        let (quad, lanes) = (symbol(SwizzleMode::Quad)?, numbers(&values(SwizzleMode::Quad)));
        let Detail::Swizzle(mode, fields) = quad.detail else { return None };
        (pack(mode, fields, lanes) == Ok(bits ^ u32::from(quad.number))).then_some(())?;
        (mode, lanes)
    } else if (and, or) == (LANE, 0) && xor.is_power_of_two() {
        (SwizzleMode::Swap, numbers(&[xor]))
    } else if (and, or) == (LANE, 0) && xor > 0 && (xor + 1).is_power_of_two() {
        (SwizzleMode::Reverse, numbers(&[xor + 1]))
    } else if and < LANE && (32 - and).is_power_of_two() && or < 32 - and && xor == 0 {
        (SwizzleMode::Broadcast, numbers(&[32 - and, or]))
    } else {
        let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
        let letter = |bit: u32| b"0pi1"[((from_zero >> bit & 1) << 1 | from_one >> bit & 1) as usize];
        (SwizzleMode::Bitmask, Swizzle::Mask([4, 3, 2, 1, 0].map(letter)))
    };
    Some((symbol(mode)?.name.get(), arguments))
}
