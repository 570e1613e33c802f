//! Defaults for keys that the first release's spec did not have, so that a spec without them keeps its meaning.

pub const RESULT_BANKS: u8 = 2;
pub const SOURCE_BANKS: &[u8] = &[4, 4, 2];
pub const WIDE_SOURCE_BANKS: &[u8] = &[4, 4, 4];
pub const GATHER_DMASKS: &[u8] = &[1, 2, 4, 8];
pub const ATOMIC_DMASKS: &[u8] = &[1, 3, 15];

/// These rules reproduced an LLVM bug in instructions that no chip has. A spec may still name them, to no effect.
pub const RETIRED_RULES: [&str; 2] = ["inline_integers", "skewed_ports"];

/// Returns the fields of a swizzle mode's arguments, each as its lowest bit and its width.
pub fn swizzle_fields(mode: &str) -> &'static [(u8, u8)] {
    match mode {
        "quad" => &[(0, 2), (2, 2), (4, 2), (6, 2)],
        "fft" => &[(0, 5)],
        "rotate" => &[(10, 1), (5, 5)],
        _ => &[(0, 5), (5, 5), (10, 5)],
    }
}
