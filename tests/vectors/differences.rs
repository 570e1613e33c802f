//! One test for each row of `docs/llvm-differences.md`. Where LLVM refuses or misreads a text, the
//! bytes are those that it assembles from another spelling, or bytes that it disassembles to that text.

use amdgpu_isa::{
    DecodeError, Target,
    operand::{int, s_range},
    ops::s_mov_b64,
};

use super::{assemble, encode};

fn target(chip: &str) -> Target {
    chip.parse().unwrap()
}

#[track_caller]
fn gives(chip: &str, text: &str, bytes: &str) {
    assert_eq!(assemble(target(chip), text).as_deref(), Ok(bytes), "{chip}: {text}");
}

#[track_caller]
fn refuses(chip: &str, text: &str, reason: &str) {
    let got = assemble(target(chip), text);
    assert!(got.as_ref().is_err_and(|message| message.contains(reason)), "{chip}: {text}: {got:?}");
}

/// The bytes decode, print as the text, and encode again.
#[track_caller]
fn prints(chip: &str, bytes: &str, text: &str) {
    let (instruction, _) = target(chip).decode(&hex::decode(bytes).unwrap()).unwrap();
    assert_eq!(target(chip).display(&instruction).to_string(), text);
    assert_eq!(encode(target(chip), &instruction).as_deref(), Ok(bytes), "{chip}: {text}");
}

#[track_caller]
fn round_trips(chip: &str, bytes: &str, text: &str) {
    prints(chip, bytes, text);
    gives(chip, text, bytes);
}

#[test]
fn the_page_names_each_test_here_and_no_other() {
    let page = include_str!("../../docs/llvm-differences.md").lines();
    let mut named: Vec<&str> =
        page.filter_map(|row| row.strip_suffix("` |")?.rsplit_once("| `")).map(|it| it.1).collect();
    let tests = include_str!("differences.rs").split("#[test]\nfn ").skip(2);
    let mut tests: Vec<&str> = tests.map(|rest| rest.split_once('(').unwrap().0).collect();
    named.sort_unstable();
    tests.sort_unstable();
    assert_eq!(named, tests);
}

#[test]
fn inexact_double() {
    refuses("gfx900", "v_sqrt_f64 v[2:3], 0.3", "no 32-bit literal gives this value");
    gives("gfx900", "v_sqrt_f64 v[2:3], 0.375", "ff50047e0000d83f");
    gives("gfx1250", "v_sqrt_f64 v[2:3], 0.3", "fe68047e333333333333d33f");
    gives("gfx1030", "v_fract_f64 v[2:3], neg(0.15915494309189532)", "0200bed5f8000020");
}

#[test]
fn underflow() {
    refuses("gfx90a", "v_pk_add_f32 v[0:1], 1e-46, v[2:3]", "cannot hold the value");
}

#[test]
fn wide_constant() {
    refuses("gfx1100", "v_ldexp_f16_e64 v1, v2, 0x12345", "cannot hold the value");
    refuses("gfx942", "v_pk_mul_f32 v[0:1], v[2:3], 0x3ff0000000000000", "cannot hold the value");
    gives("gfx900", "v_cmp_class_f16_sdwa vcc, v1, 0x3f800000", "f9e4297c01000686");
    refuses("gfx950", "v_cvt_scalef32_sr_fp8_f16 v0, 0x10001, s0, s0", "cannot hold the value");
}

#[test]
fn packed_half_in_sdwa() {
    // LLVM gives these bytes for `1.0`.
    gives("gfx908", "v_pk_fmac_f16_sdwa v62, 0x3c00, v7", "f90e7c78f2168606");
    refuses("gfx908", "v_pk_fmac_f16_sdwa v62, 0x3f800000, v7", "cannot go here");
    refuses("gfx908", "v_pk_fmac_f16 v62, v7, 0x3f800000", "src1");
}

#[test]
fn unsigned_exponent_in_sdwa() {
    refuses("gfx906", "v_ldexp_f16_sdwa v0, v25, 65535", "cannot go here");
    gives("gfx906", "v_ldexp_f16_sdwa v0, v25, -1", "f982016619160686");
}

#[test]
fn float_in_expression() {
    refuses("gfx900", "v_cmp_ne_u64_e64 s[0:1], --2.0, v[2:3]", "expected an integer");
    refuses("gfx900", "v_mov_b32 v0, 1e", "expected an integer");
}

#[test]
fn bfloat16_range() {
    gives("gfx1250", "v_cvt_f32_bf16 v0, 65536.0", "ffe4007e80470000");
}

#[test]
fn inverse_of_two_pi() {
    round_trips(
        "gfx900",
        "f902004cf8168606",
        "v_add_u16_sdwa v0, 0.15915494, v1 dst_sel:DWORD dst_unused:UNUSED_PRESERVE src0_sel:DWORD src1_sel:DWORD",
    );
}

#[test]
fn modified_constant_in_pair() {
    round_trips(
        "gfx1250",
        "135020cff810000009730017",
        "v_dual_mov_b32 v9, s19 :: v_dual_sub_f32 v23, neg(0.15915494), v115",
    );
    refuses("gfx1250", "v_dual_mul_f32 v9, s1, v2 :: v_dual_min_i32 v2, neg(3), v3", "cannot be encoded");
}

#[test]
fn vop3_has_no_long_literal() {
    gives("gfx1250", "v_mul_f64_e64 v[2:3], v[4:5], lit(0x1234)", "020006d504ff010034120000");
    refuses("gfx1250", "v_mul_f64_e64 v[2:3], v[4:5], lit64(3)", "no 64-bit literal here");
}

#[test]
fn lit_gives_32_bits() {
    gives("gfx1250", "v_sqrt_f64 v[2:3], lit(123.0)", "ff68047e00c05e40");
    refuses("gfx1250", "v_sqrt_f64 v[2:3], lit(0.1)", "cannot hold the value");
    refuses("gfx1250", "s_mov_b64 s[2:3], lit(-4294967297)", "cannot hold the value");
    refuses("gfx1250", "v_cmp_le_i64 vcc_lo, lit(0x3fc45f306dc9c882), v[2:3]", "cannot hold the value");
}

#[test]
fn lit64_needs_64_bits() {
    refuses("gfx1250", "v_mov_b32 v0, lit64(0x1234)", "cannot hold the value");
    refuses("gfx900", "v_mov_b32 v0, lit64(0x1234)", "no 64-bit literal");
}

#[test]
fn lit_inside_modifier() {
    gives("gfx1030", "v_add_f32_e64 v0, |lit(1)|, v1", "000103d5ff02020001000000");
    gives("gfx900", "v_add_u16_e32 v0, sext(lit(1)), v1", "ff02004c01000000");
}

#[test]
fn lit_wherever_printed() {
    round_trips("gfx1030", "ff806a7900000000", "v_pk_fmac_f16 v181, lit(0x0), v64");
}

#[test]
fn modified_not_a_number() {
    round_trips("gfx1100", "0001b1d5ff000000f0ffffff", "v_rsq_f64_e64 v[0:1], |lit(0xfffffff0)|");
}

#[test]
fn builder_keeps_a_64_bit_value() {
    gives("gfx1030", "s_mov_b64 s[2:3], -100", "ff0482be9cffffff");
    assert!(Target::GFX1030.encode(&s_mov_b64(s_range(2, 3), int(-100))).is_err());
}

#[test]
fn masked_modifier() {
    refuses("gfx900", "v_mov_b32_dpp v0, v1 row_mirror row_mask:0x1f", "from 0 to 15");
    refuses("gfx906", "v_dot2_u32_u16 v0, v1, v2, v3 op_sel:[0,0,0,1]", "op_sel");
    refuses("gfx1250", "v_cvt_f16_fp8_e64 v1.h, v2 op_sel:[1,1]", "op_sel");
}

#[test]
fn dropped_source_modifier() {
    refuses("gfx1100", "v_div_scale_f32 v4, vcc_lo, v2, v2, |v0|", "cannot be encoded");
    refuses("gfx908", "v_pk_fmac_f16_sdwa v5, v1, sext(v2)", "cannot be encoded");
}

#[test]
fn mangled_operand() {
    refuses("gfx90a", "v_add_f16 v1, v3, v[2:3] row_shl:1", "wrong width");
    refuses("gfx803", "v_cvt_f32_f64 v0, v2 row_mirror", "HasDPALU_DPP");
    refuses("gfx900", "v_add_f32_e64 v0, lit(1.0), v2", "cannot go here");
}

#[test]
fn plain_vgpr() {
    gives("gfx1100", "v_mov_b16 v0, v1.h", "8139007e");
}

#[test]
fn comparison_without_vcc() {
    gives("gfx1100", "v_cmp_eq_f32 v1, v2 row_mirror", "fa04247c014001ff");
    gives("gfx1100", "v_cmp_eq_f32 lit(1.0), v2", "ff04247c0000803f");
}

#[test]
fn pair_may_share_a_source() {
    let text = "v_dual_mul_f32 v10, v4, v1 :: v_dual_add_f32 v11, v4, v2";
    round_trips("gfx1200", "0403c8c804050a0a", text);
    refuses("gfx1100", text, "same VGPR bank");
    refuses("gfx1200", &text.replace("v11, v4", "v11, v8"), "same VGPR bank");
}

#[test]
fn hardware_value_as_accumulator() {
    let text = "v_wmma_scale_f32_16x16x128_f8f6f4 v[80:87], v[0:15], v[184:199], src_scc, v62, v4";
    round_trips("gfx1250", "000035cc3e090204500033cc0071f703", text);
    refuses("gfx1250", &text.replace("v62, v4", "s62, s4"), "third scalar source");
}

#[test]
fn reserved_values() {
    let decode = |bytes| Target::GFX900.decode(&hex::decode(bytes).unwrap()).unwrap_err();
    // v_mov_b32 from selector 209, and SDWA with a dst_sel of 7.
    assert!(matches!(decode("d102007e"), DecodeError::ReservedOperand { .. }));
    assert!(matches!(decode("f902007e01070600"), DecodeError::ReservedModifier { .. }));
}

#[test]
fn inline_float_of_an_integer() {
    round_trips("gfx900", "f408064c", "v_add_u16_e32 v3, 2.0, v4");
}

#[test]
fn literal_that_looks_inline() {
    round_trips("gfx1100", "ff68007e0000f03f", "v_sqrt_f64_e32 v[0:1], lit(0x3ff00000)");
    round_trips("gfx1250", "fe2c3046000000000f000000", "v_fmamk_f64 v[24:25], lit(0xf), 0xf, v[22:23]");
}

#[test]
fn early_generations_decode() {
    round_trips("gfx600", "01040006", "v_add_f32_e32 v0, s1, v2");
}

#[test]
fn early_divide_scale() {
    let text = "v_div_scale_f32 v4, vcc, v2, v1, v0";
    gives("gfx600", "v_div_scale_f32 v4, vcc, v2, |v1|, v0 clamp", "046adad202030204");
    prints("gfx600", "046adad202030204", text);
    gives("gfx600", "s_branch -3", "fdff82bf");
    prints("gfx600", "fdff82bf", "s_branch 65533");
}

#[test]
fn unread_half_of_literal() {
    let shared = "v_alignbit_b32 v138, 0x40001234, 18, 0x1234 clamp";
    prints("gfx1200", "8a8016d6ff24fd0334120040", shared);
    refuses("gfx1200", shared, "one literal");
    prints("gfx900", "ff02003e3412cdab", "v_add_f16_e32 v0, 0x1234, v1");
}

#[test]
fn unnamed_form() {
    let text = "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2";
    prints("gfx1250", "018120cf0201000000000003", text);
    gives("gfx1250", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2", "010110ca02010200");
}

#[test]
fn truncated_number() {
    refuses("gfx900", "buffer_load_dword v0, off, s[0:3], 0 offset:8191", "from 0 to 4095");
    refuses("gfx900", "s_setreg_imm32_b32 hwreg(1), 0x100000001", "cannot hold the value");
}

#[test]
fn truncated_register() {
    refuses("gfx900", "s_mov_b32 src_scc, s0", "cannot go here");
    refuses("gfx1200", "buffer_load_b32 v1, off, s[4:7], src_scc", "cannot go here");
    gives("gfx1200", "buffer_load_b32 v1, off, s[4:7], m0", "7d0005c40108800000000000");
    refuses("gfx1010", "scratch_load_dword v1, off, null", "saddr");
    gives("gfx1010", "scratch_load_dword v1, v0, off", "004030dc00007d01");
}

#[test]
fn second_scalar_literal() {
    refuses("gfx900", "s_add_u32 s0, lit(1), lit(2)", "one literal");
}

#[test]
fn foreign_operation() {
    refuses("gfx900", "s_sendmsg sendmsg(1, GS_OP_CUT)", "");
}

#[test]
fn float_for_integer() {
    refuses("gfx900", "s_nop 1.0", "simm16");
}

#[test]
fn float_for_hardware_register() {
    gives("gfx900", "s_setreg_imm32_b32 hwreg(1), 1.0", "01f800ba0000803f");
}

#[test]
fn dropped_modifier() {
    refuses("gfx900", "buffer_load_dword v[0:1], off, s[0:3], 0 notfe", "not a register, a modifier");
    refuses("gfx700", "v_cmp_lg_f32_e64 s[2:3], v1, v2 noclamp", "not a register, a modifier");
}

#[test]
fn returning_atomic() {
    refuses("gfx1200", "global_atomic_add_u32 v[6:7], v3, off th:TH_ATOMIC_RETURN", "");
}

#[test]
fn unpaired_export() {
    refuses("gfx900", "exp mrt0 v0, v1, v2, v3 compr", "each register twice");
}

#[test]
fn oversized_address_list() {
    refuses("gfx1100", "image_sample_c_b_cl v0, [v1, v2, v3, v4, v[5:6]], s[0:7], s[8:11] dmask:0x1 dim:2D", "entries");
}

#[test]
fn sc1_with_agprs() {
    // LLVM gives 00803ddd0204ff00. With VGPRs it sets bit 25 too.
    round_trips("gfx942", "00803ddf0204ff00", "global_atomic_add_f64 a[0:1], v[2:3], a[4:5], off sc0 sc1");
}

#[test]
fn bits_that_text_leaves_out() {
    prints("gfx900", "8c198cbf", "s_waitcnt vmcnt(12) expcnt(0) lgkmcnt(9)");
    prints("gfx700", "ff4a30c0aa000000", "s_load_dword s96, s[74:75], 0xaa");
}

#[test]
fn placeholder_processors() {
    assert!(["generic", "generic-hsa"].iter().all(|name| name.parse::<Target>().is_err()));
}

#[test]
fn shared_literal() {
    gives("gfx1150", "v_add3_u32 v0, -2147483648, 0x80000000, s0", "000055d6fffe010000000080");
}

#[test]
fn dmask_without_result() {
    gives("gfx1100", "image_sample off, [v2, v4], s[12:19], s[96:99] dmask:0x7 dim:2D", "05076cf00200036004000000");
}

#[test]
fn bit_pattern_in_dpp() {
    gives("gfx1200", "v_dot2_f16_f16 v0.l, v1, 0x3800, v2.l row_mirror", "000066d6fae00904014001ff");
}

#[test]
fn foreign_symbol() {
    refuses("gfx1030", "s_setprio UC_VERSION_W64_BIT", "a defined symbol");
}

#[test]
fn scc_as_operand() {
    gives("gfx1030", "buffer_load_ubyte v0, off, s[4:7], scc", "000020e0000001fd");
}

#[test]
fn signed_dot_product() {
    gives("gfx1100", "v_dot4_i32_i8 v3, v4, v5, v6", "034016cc040b1a7c");
    gives("gfx1200", "v_dot8_i32_i4 v3, v4, v5, v6", "034018cc040b1a7c");
    refuses("gfx1100", "v_dot4_i32_i8 v3, v4, v5, v6 neg_lo:[1,0,0]", "this name has signed sources");
}

#[test]
fn own_name_of_dot_product() {
    round_trips("gfx1170", "034016cc040b1a7c", "v_dot4_i32_iu8 v3, v4, v5, v6 neg_lo:[1,1,0]");
}

#[test]
fn mixed_constant() {
    gives("gfx1100", "v_fma_mix_f32 v2, v1, 10.0, v5", "020020cc01ff150400002041");
    round_trips("gfx1100", "020020cc01ff150400002041", "v_fma_mix_f32 v2, v1, lit(0x41200000), v5");
    round_trips("gfx1100", "020020cc01ff150478563412", "v_fma_mix_f32 v2, v1, 0x12345678, v5");
    gives("gfx1100", "v_fma_mix_f32 v2, v1, 10.0, v5 op_sel_hi:[0,1,0]", "020020cc01ff151400490000");
    refuses("gfx900", "v_mad_mix_f32 v2, v1, 0x3c00, v5", "cannot go here");
}

#[test]
fn missing_instruction() {
    refuses("gfx1250", "v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[4:7], v[8:15]", "gfx1250 has no");
    refuses("gfx1250", "v_swmmac_f32_16x16x32_f16 v[16:23], v[0:3], v[4:11], v12", "gfx1250 has no");
    refuses("gfx1250", "v_dual_dot2acc_f32_f16 v2, v4, v9 :: v_dual_mul_f32 v3, v7, v14", "cannot be the first half");
}

#[test]
fn negated_matrix() {
    refuses("gfx1250", "v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], v[16:23] neg_lo:[1,0,0]", "neg_lo");
}

#[test]
fn scale_format() {
    let wide = "v_wmma_scale_f32_16x16x128_f8f6f4 v[32:39], v[0:15], v[16:31], v[32:39], v40, v41";
    let narrow = "v_wmma_scale_f32_32x16x128_f4 v[32:47], v[0:15], v[16:23], v[32:47], v50, v51";
    let (a, b) = ("matrix_a_scale_fmt:MATRIX_SCALE_FMT_E4M3", "matrix_b_scale_fmt:MATRIX_SCALE_FMT_E4M3");
    for text in [format!("{wide} {a}"), format!("{wide} {b}"), format!("{narrow} {a}")] {
        refuses("gfx1250", &text, "only an FP4 matrix takes a scale other than E8");
    }
    assert!(assemble(target("gfx1250"), &format!("{narrow} {a} {b}")).is_ok());
}

#[test]
fn message_number() {
    refuses("gfx1250", "s_sendmsg sendmsg(MSG_SAVEWAVE_HAS_TDM)", "no value of that name");
    round_trips("gfx1250", "984c83be", "s_sendmsg_rtn_b32 s3, sendmsg(MSG_RTN_SAVE_WAVE_HAS_TDM)");
}

#[test]
fn packed_shift() {
    gives("gfx1250", "v_ashr_pk_i8_i32 v3.h, v4, v5, v6", "034090d6040b1a04");
    round_trips("gfx1250", "030090d6040b1a04", "v_ashr_pk_i8_i32 v3.l, v4, v5, v6");
}

#[test]
fn wide_result_in_dpp() {
    for chip in ["gfx803", "gfx900"] {
        refuses(chip, "v_cvt_f64_i32_dpp v[2:3], v4 row_shl:1", chip);
    }
}

#[test]
fn overlapping_conversion() {
    refuses("gfx950", "v_cvt_scalef32_2xpk16_fp6_f32 v[0:5], v[0:15], v[16:31], v32", "overlaps the result");
    refuses("gfx1250", "v_cvt_scale_pk8_f16_fp8 v[0:3], v[2:3], v8", "overlaps the result");
}

#[test]
fn short_descriptor() {
    let load = |descriptor| assemble(target("gfx803"), &format!("image_load v0, v1, {descriptor} dmask:0x1 r128"));
    assert_eq!([load("s[4:7]"), load("s[4:11]")], [(); 2].map(|()| Ok("008100f001000100".to_owned())));
    refuses("gfx803", "image_load v0, v1, s[4:7] dmask:0x1", "use 8 registers");
}

/// `newer/manuals.tsv` has the others.
#[test]
fn manual_only() {
    round_trips("gfx900", "0080ffd101050e04", "v_add3_u32 v0, v1, v2, v3 clamp");
}

#[test]
fn added_by_llvm_23() {
    gives("gfx1030", "exp mrt1 v4, v5, v6, v7 nodone", "1f0000f804050607");
    gives("gfx1030", "exp mrt1, v4, v5, v6, v7", "1f0000f804050607");
    gives("gfx1100", "s_wait_event { dont_wait_export_ready: 1 }", "01008bbf");
    gives("gfx1200", "s_wait_event { export_ready: 1 }", "02008bbf");
    gives("gfx1200", "s_wait_event { export_ready: 0 }", "00008bbf");
    refuses("gfx1100", "s_wait_event { export_ready: 1 }", "no value of that name");
}

#[test]
fn repeated_source_modifier() {
    let (instruction, _) = target("gfx1100").decode(&hex::decode("040003d5fa040220011211ff").unwrap()).unwrap();
    let text = "v_add_f32_e64_dpp v4, -v1, v2 row_shr:2 row_mask:0xf bank_mask:0xf";
    assert_eq!(target("gfx1100").display(&instruction).to_string(), text);
}

#[test]
fn unused_sources() {
    let (text, plain, filled) = ("v_add_f32_e64 v0, v1, v2", "000003d501050200", "000003d501050202");
    round_trips("gfx1100", plain, text);
    round_trips("gfx1154", filled, text);
    prints("gfx1100", filled, text);
    prints("gfx1154", plain, text);
    let custom = target("gfx1100").with_feature(amdgpu_isa::Feature::FillsUnusedSources);
    assert_eq!(assemble(custom, text).as_deref(), Ok(filled));
}
