//! Generates random operands and numbers, legal or nearly legal, as people might write them.

use fastrand::Rng;

const SPECIAL_REGISTERS: &str = "vcc vcc_lo vcc_hi exec exec_lo exec_hi m0 null off scc vccz execz src_scc \
    src_vccz src_execz flat_scratch flat_scratch_lo flat_scratch_hi xnack_mask xnack_mask_lo xnack_mask_hi tba \
    tba_lo tma tma_hi lds_direct src_lds_direct shared_base src_shared_base src_shared_limit src_private_base \
    private_limit src_pops_exiting_wave_id src_flat_scratch_base_lo src_flat_scratch_base_hi";

const FLOATS: &str = "0.0 -0.0 0.5 -0.5 1.0 -1.0 2.0 -2.0 4.0 -4.0 0.15915494 0.15915494309189532 -0.15915494 \
    0.1 0.3 1.5 -3.25 3.0 100.0 3.14159 65504.0 65536.0 1e-5 1e-10 1e10 1e39 1e-46 2.5e0 .5 1. 0x1.8p1";

/// The bit patterns of inline floats in each floating-point type, and some other wide values.
const FLOAT_BITS: &str = "0x3800 0x3c00 0xbc00 0x4400 0x3118 0x3f80 0x4080 0x3e22 0x3c003c00 0x3f803f80 0x3c000000 \
    0x3f000000 0x3f800000 0xc0800000 0x3e22f983 0x3ff00000 0x3ff0000000000000 0xc010000000000000 \
    0x3fc45f306dc9c882 0x4008000000000000 0x123456789abcdef0 0xffffffffffffffff 0xffffffff80000000";

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn pick_word(rng: &mut Rng, words: &str) -> String {
    pick(rng, &words.split_whitespace().collect::<Vec<_>>()).to_owned()
}

/// Consecutive registers of one file.
#[derive(Clone, Copy)]
pub struct Registers {
    pub file: &'static str,
    pub first: u32,
    pub count: u32,
}

impl Registers {
    pub const FILES: [&str; 4] = ["v", "s", "a", "ttmp"];

    /// Moves the registers within their file: anywhere, up by one, to an aligned position, or to the end of the file.
    pub fn moved(self, rng: &mut Rng) -> Self {
        let end = match self.file {
            "s" => pick(rng, &[102, 104, 106]),
            "ttmp" => pick(rng, &[12, 16]),
            _ => pick(rng, &[128, 256, 256]),
        };
        let first = match rng.u8(..5) {
            0 => rng.u32(..end),
            1 => self.first + 1,
            2 => (end + rng.u32(..2)).saturating_sub(self.count),
            _ => rng.u32(..end) / 4 * 4,
        };
        Self { first, ..self }
    }

    pub fn plain(self) -> String {
        let Self { file, first, count } = self;
        if count == 1 { format!("{file}{first}") } else { format!("{file}[{first}:{}]", first + count - 1) }
    }

    /// The same registers in a spelling that LLVM does not print.
    pub fn respelled(self, rng: &mut Rng) -> String {
        let Self { file, first, count } = self;
        let last = first + count - 1;
        match rng.u8(..5) {
            0 if count == 1 => format!("{file}[{first}]"),
            1 => format!("{file}[{first}:{first}+{}]", count - 1),
            2 => format!("{file}[{first:#x} : {last}]"),
            3 => self.plain().to_uppercase(),
            _ => {
                let each: Vec<String> = (first..=last).map(|index| format!("{file}{index}")).collect();
                format!("[{}]", each.join(pick(rng, &[",", ", "])))
            }
        }
    }
}

/// Returns a random operand. If it is a range of registers, it has `count` of them.
pub fn operand(count: u32, rng: &mut Rng) -> String {
    match rng.u8(..10) {
        0..3 => Registers { file: pick(rng, &["v", "s", "s", "a", "ttmp"]), first: 0, count }.moved(rng).plain(),
        3..5 => pick_word(rng, SPECIAL_REGISTERS),
        _ => constant(rng),
    }
}

pub fn constant(rng: &mut Rng) -> String {
    match rng.u8(..7) {
        0..2 => pick_word(rng, FLOATS),
        2 => pick_word(rng, FLOAT_BITS),
        3 => rng.i64(-18..=66).to_string(),
        4 => format!("{:#x}", rng.u32(..) >> pick(rng, &[0, 16])),
        _ => spell_integer(edge_integer(rng), rng),
    }
}

/// Returns an integer at or just past the limit of a signed or unsigned field.
pub fn edge_integer(rng: &mut Rng) -> i64 {
    let width = pick(rng, &[1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 15, 16, 16, 19, 20, 21, 23, 24, 31, 32, 32]);
    pick(rng, &[1, 1, -1]) * (1 << width) - pick(rng, &[0, 1, 1])
}

/// Formats an integer in a random radix, or as a constant expression.
pub fn spell_integer(value: i64, rng: &mut Rng) -> String {
    let (sign, magnitude) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
    let part = rng.i64(1..9);
    match rng.u8(..16) {
        0..3 => format!("{sign}{magnitude:#x}"),
        3 => format!("{value:#x}"),
        4 => format!("{sign}0X{magnitude:X}"),
        5 => format!("{sign}{magnitude:#b}"),
        6 => format!("{sign}0{magnitude:o}"),
        7 => format!("{}+{part}", value.wrapping_sub(part)),
        8 => format!("({}*{part}+{})", value / part, value % part),
        9 => format!("({}<<1|{})", value >> 1, value & 1),
        10 => format!("~{}", !value),
        _ => value.to_string(),
    }
}
