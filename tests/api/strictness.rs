//! A built instruction encodes exactly as requested, or fails. The expected words are LLVM's, for text that gives
//! constants as explicit bits.

use amdgpu_isa::{
    Feature, Instruction, Target,
    operand::*,
    ops::*,
    symbol::{Hint, Scope},
};

#[track_caller]
fn gives(target: Target, instruction: Instruction, words: &[u32]) {
    assert_eq!(target.encode(&instruction).unwrap().as_words(), words, "{instruction:?}");
}

#[track_caller]
fn refuses(target: Target, instruction: Instruction, message: &str) {
    assert_eq!(target.encode(&instruction).unwrap_err().to_string(), message);
}

#[test]
fn a_signed_immediate_takes_signed_numbers_and_raw_bits() {
    let (target, range) = (Target::GFX1100, "simm16: the value must be from -32768 to 32767 on gfx1100");
    refuses(target, s_movk_i32(s(0), int(40_000)), range);
    refuses(target, s_cmpk_lt_i32(s(0), int(0x8000)), range);
    refuses(target, s_branch(int(0xffff)), range);
    gives(target, s_movk_i32(s(0), int(-25_536)), &[0xb000_9c40]);
    gives(target, s_movk_i32(s(0), bits(40_000)), &[0xb000_9c40]);
    gives(target, s_cmpk_lt_u32(s(0), int(40_000)), &[0xb680_9c40]);

    let (decoded, _) = target.decode(&0xb000_9c40_u32.to_le_bytes()).unwrap();
    assert_eq!(decoded.operand(1), Some(int(-25_536).any()));
}

#[test]
fn a_hint_must_be_the_instructions_own_and_go_with_its_scope() {
    let (target, load) = (Target::GFX1200, global_load_b32(v(0), v_range(2, 3), OFF));
    let message = "th: the instruction does not take this value on gfx1200";
    refuses(target, load.th(Hint::AtomicNt), message);
    refuses(target, load.th(Hint::StoreNt), message);
    refuses(target, load.th(Hint::LoadBypass), message);
    refuses(target, load.th(Hint::LoadLu).scope(Scope::Sys), message);
    refuses(target, load.scope(Scope::Sys).th(Hint::LoadLu), message);

    let bypass = [0xee05_007c, 0x003c_0000, 2];
    gives(target, load.th(Hint::LoadBypass).scope(Scope::Sys), &bypass);
    gives(target, load.scope(Scope::Sys).th(Hint::LoadBypass), &bypass);
}

#[test]
fn a_float_fills_only_the_low_half_of_a_packed_operand() {
    gives(Target::GFX1100, v_pk_fmac_f16(v(0), float(1.0), v(1)), &[0x7800_02ff, 0x3c00]);
    gives(Target::GFX1100, v_pk_fmac_f16(v(0), float(3.0), v(1)), &[0x7800_02ff, 0x4200]);
    gives(Target::GFX1100, v_pk_fmac_f16(v(0), bits(0x3c00_3c00), v(1)), &[0x7800_02f2]);
    gives(Target::GFX1030, v_pk_fmac_f16(v(0), float(1.0), v(1)), &[0x7800_02f2]);
}

#[test]
fn a_mixed_source_has_the_type_that_its_modifiers_give_it() {
    let (target, mix) = (Target::GFX1100, v_fma_mix_f32(v(2), v(1), float(10.0), v(5)));
    gives(target, mix, &[0xcc20_0002, 0x0415_ff01, 0x4120_0000]);
    gives(target, mix.op_sel_hi([0, 1, 0]), &[0xcc20_0002, 0x1415_ff01, 0x4900]);
    gives(target, mix.op_sel_hi([0, 1, 0]).op_sel([0, 1, 0]), &[0xcc20_1002, 0x1415_ff01, 0x4900_0000]);
    gives(target, mix.with_operand(2, bits(0x3c00)), &[0xcc20_0002, 0x0415_ff01, 0x3c00]);
    gives(target, mix.with_operand(2, bits(0x3f80_0000)), &[0xcc20_0002, 0x0415_e501]);
}

#[test]
fn a_feature_takes_away_what_had_its_encodings() {
    let target = Target::GFX900.with_feature(Feature::HasFmaMixInsts);
    let message = "v_mad_mix_f32: gfx900 has HasFmaMixInsts, which rules this out";
    refuses(target, v_mad_mix_f32(v(0), v(1), v(2), v(3)), message);
    gives(target, v_fma_mix_f32(v(0), v(1), v(2), v(3)), &[0xd3a0_0000, 0x040e_0501]);
}

#[test]
fn a_small_double_prints_as_the_number_that_it_is() {
    let (target, reciprocal) = (Target::GFX1250, v_rcp_f64(v_range(0, 1), bits(0x3c00)));
    assert_eq!(target.display(&reciprocal).to_string(), "v_rcp_f64_e32 v[0:1], lit64(0x3c00)");
    gives(target, reciprocal, &[0x7e00_5efe, 0x3c00, 0]);
}
