use amdgpu_isa::{
    Counter, Generation, Instruction, Opcode, Target,
    operand::{M0, s, v},
    ops::{s_brev_b32, s_mov_b32, s_not_b32, s_swap_bytes_b32, v_mov_b32},
};

const NEW: Target = Target::GFX11X0;

fn assert_is(instruction: Instruction, word: u32, text: &str) {
    assert_eq!(NEW.encode(&instruction).unwrap().as_words(), [word], "{text}");
    assert_eq!(NEW.encode(&NEW.parse(text).unwrap()).unwrap().as_words(), [word], "{text}");
    let (decoded, _) = NEW.decode(&word.to_le_bytes()).unwrap();
    assert_eq!(NEW.display(&decoded).to_string(), text);
}

pub fn check() {
    assert_eq!(NEW.chip().generation(), Generation::Gfx11x);
    assert_is(s_mov_b32(M0, s(1)), 0xbefc_0001, "s_mov_b32 m0, s1");
    assert_is(v_mov_b32(v(5), v(2)), 0x7e02_0b02, "v_mov_b32_e32 v5, v2");
    assert_is(s_not_b32(s(0), s(1)), 0xbe80_7001, "s_not_b32 s0, s1");
    assert_is(s_brev_b32(s(0), s(1)), 0xbe80_0401, "s_reverse_b32 s0, s1");
    assert_is(s_swap_bytes_b32(s(0), s(1)), 0xbe80_7101, "s_swap_bytes_b32 s0, s1");
    assert!(!NEW.supports(Opcode::SBrevB64));

    let wait = NEW.wait(Counter::Store.at_most(100)).next().unwrap();
    assert_is(wait, 0xbc7d_0064, "s_waitcnt_vscnt null, 0x64");

    // The parent keeps its own encodings.
    assert_eq!(Target::GFX1100.encode(&v_mov_b32(v(5), v(2))).unwrap().as_words(), [0x7e0a_0302]);
}
