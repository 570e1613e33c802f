//! The ways in which people write vector instructions, with LLVM's answers.

use super::{REFUSED, check};

#[test]
fn names_from_older_generations() {
    check(&[
        ("gfx1100", "v_add_u32 v0, v1, v2", "0105004a"),
        ("gfx1100", "v_mul_legacy_f32 v0, v1, v2", "0105000e"),
        ("gfx1100", "v_ffbh_u32 v3, v4", "0473067e"),
        ("gfx1100", "v_cvt_pkrtz_f16_f32 v3, v4, v5", "040b065e"),
        ("gfx1200", "v_max_f32 v0, v1, v2", "0105002c"),
        ("gfx942", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", "0080c2d300030204"),
        ("gfx1100", "s_load_dword s1, s[2:3], 8", "410000f4080000f8"),
        ("gfx1200", "s_add_u32 s1, s2, s3", "02030180"),
        ("gfx900", "v_add_nc_u32 v0, v1, v2", REFUSED),
    ]);
}

#[test]
fn with_no_suffix_the_shortest_form_wins() {
    check(&[
        ("gfx900", "v_add_f32 v0, s1, v2", "01040002"),
        ("gfx900", "v_add_f32 v0, v1, s2", "000001d101050000"),
        ("gfx900", "v_add_f32 v0, v1, v2 clamp", "008001d101050200"),
        ("gfx900", "v_add_f32_e64 v0, v1, v2", "000001d101050200"),
        ("gfx900", "v_add_f32_e32 v0, v1, s2", REFUSED),
        ("gfx900", "v_add_f32 v0, v1, v2 src0_sel:WORD_1", "f904000201160506"),
        ("gfx1100", "v_add_f32 v0, v1, v2 row_shl:1", "fa040006010101ff"),
        ("gfx1100", "v_add_f32 v0, v1, v2 clamp row_shl:1", "008003d5fa040200010101ff"),
        ("gfx1100", "v_add_f16 v200.l, v1.l, v2.h", "c81032d501050200"),
    ]);
}

#[test]
fn defaults_may_be_left_out_or_spelt_out() {
    check(&[
        ("gfx900", "v_mov_b32_sdwa v0, v1", "f902007e01160600"),
        ("gfx900", "v_mov_b32_dpp v0, v1 row_mirror", "fa02007e014001ff"),
        ("gfx900", "v_pk_add_f16 v0, v1, v2", "00408fd301050218"),
        ("gfx900", "v_pk_add_f16 v0, v1, v2 op_sel:[0,0] op_sel_hi:[1,1]", "00408fd301050218"),
        ("gfx900", "v_add_f32_e64 v0, v1, v2 mul:1", "000001d101050200"),
        ("gfx1200", "s_prefetch_inst s[2:3], s1, 11", "c18204f400000002"),
        ("gfx1200", "s_prefetch_inst s[2:3], 8, s1", REFUSED),
        ("gfx900", "scratch_load_ubyte off, s9 lds", "006040dc00000900"),
        ("gfx900", "scratch_load_ubyte off, off, s9 lds", REFUSED),
        ("gfx1030", "v_cmp_eq_f32 v1, v2", "0105047c"),
        ("gfx1030", "v_cndmask_b32 v0, v1, v2", "01050002"),
        ("gfx1030", "v_mov_b32_dpp v0, v1 row_mirror bound_ctrl:0", "fa02007e014009ff"),
        ("gfx1100", "v_mov_b32_dpp v0, v1 row_mirror bound_ctrl:0", "fa02007e014001ff"),
    ]);
}

#[test]
fn abs_and_neg() {
    check(&[
        ("gfx900", "v_add_f32 v0, -|v1|, v2", "000101d101050220"),
        ("gfx900", "v_add_f32 v0, neg(abs(v1)), v2", "000101d101050220"),
        ("gfx900", "v_add_f32 v0, -abs(v1), neg(v2)", "000101d101050260"),
        ("gfx900", "v_add_f32 v0, abs(neg(v1)), v2", REFUSED),
        ("gfx900", "v_add_f32 v0, --1, v2", REFUSED),
        ("gfx900", "v_and_b32 v0, -v1, v2", REFUSED),
    ]);
}

#[test]
fn a_form_with_no_modifier_bits_takes_them_into_the_constant() {
    check(&[
        ("gfx900", "v_add_f32 v0, neg(1.0), v2", "f3040002"),
        ("gfx900", "v_add_f32_e64 v0, neg(1.0), v2", "000001d1f2040220"),
        ("gfx700", "v_cvt_f32_f16_e32 v1, neg(1.0)", "f316027e"),
        ("gfx700", "v_cvt_f32_f16_e32 v1, neg(1)", "ff16027e01800000"),
        ("gfx900", "v_add_f32 v0, neg(3), v2", "ff04000203000080"),
        ("gfx900", "v_add_f16 v0, neg(3), v2", "ff04003e03800000"),
        ("gfx942", "v_dot2c_f32_f16_e32 v7, neg(3), v9", "ff120e6e03800000"),
        ("gfx942", "v_pk_fmac_f16_e32 v7, |0x8000b400|, v9", "ff120e7800340080"),
        ("gfx1030", "v_dot2c_f32_f16 v7, neg(3), v9", REFUSED),
    ]);
}

#[test]
fn lit_forces_a_literal() {
    check(&[
        ("gfx1030", "v_add_f32 v0, 1.0, v2", "f2040006"),
        ("gfx1030", "v_add_f32 v0, lit(1.0), v2", "ff0400060000803f"),
        ("gfx1030", "v_add_nc_u32 v0, lit(-1), v2", "ff04004affffffff"),
        ("gfx1030", "v_add_f16 v0, lit(1.0), v2", "ff040064003c0000"),
        ("gfx1030", "v_sqrt_f64 v[0:1], lit(1.0)", "ff68007e0000f03f"),
        ("gfx1250", "v_sqrt_f64 v[0:1], lit64(1.0)", "fe68007e000000000000f03f"),
        ("gfx1030", "v_add_f32 v0, lit(v1), v2", REFUSED),
    ]);
}

#[test]
fn bit_patterns_are_inline_by_the_type_of_the_operand_in_its_form() {
    check(&[
        ("gfx900", "v_ldexp_f16_e64 v0, v4, 0x3800", "000033d104e10100"),
        ("gfx900", "v_ldexp_f16_sdwa v0, v4, 0x3800", REFUSED),
        ("gfx900", "v_ldexp_f16_sdwa v0, v4, 0.5", "f9e0016604160686"),
        ("gfx1200", "v_ldexp_f16 v0.l, v4.l, 0x4400 row_mirror", REFUSED),
    ]);
}

#[test]
fn register_lists_and_ranges() {
    check(&[
        ("gfx900", "v_add_f64 [v0,v1], [s2, s3], v[4:5]", "000080d202080200"),
        ("gfx900", "v_mov_b32 v[7], [v8]", "08030e7e"),
        ("gfx900", "v_mov_b32 v[7:7], s[2*3 : 6]", "06020e7e"),
        ("gfx900", "v_cmp_eq_f32 [vcc_lo, vcc_hi], v1, v2", "0105847c"),
        ("gfx908", "v_accvgpr_write_b32 acc3, v1", "0340d9d301010018"),
        ("gfx900", "v_add_f64 [v0,v2], v[2:3], v[4:5]", REFUSED),
        ("gfx900", "v_add_f64 [v0,s1], v[2:3], v[4:5]", REFUSED),
        ("gfx1250", "v_mov_b64 v[0:1], [v254, v255]", "fe3b007e"),
        ("gfx1250", "v_mov_b64 v[0:1], [[v2, v3]]", REFUSED),
        ("gfx1250", "ds_store_b128 v0, [v254, v255, v256, v257]", REFUSED),
        (
            "gfx1200",
            "image_sample_c_cl_o v0, [v1, v2, v3, [v8, v9]], s[0:7], s[4:7] dmask:0x1 dim:2D",
            "014052e40000000201020308",
        ),
        ("gfx1200", "image_sample_c_cl_o v0, [v1, v2, v3, [v8, v10]], s[0:7], s[4:7] dmask:0x1 dim:2D", REFUSED),
        ("gfx1200", "s_load_b96 ttmp[0:2], s[2:3], 0", REFUSED),
        ("gfx900", "v_add_f64 v[1:0], v[2:3], v[4:5]", REFUSED),
    ]);
}

#[test]
fn constant_expressions() {
    check(&[
        ("gfx900", "v_mov_b32 v0, 4*(3+2)-1", "9302007e"),
        ("gfx900", "v_mov_b32 v0, 1+2|4", "8702007e"),
        ("gfx900", "v_mov_b32 v0, 1<<20", "ff02007e00001000"),
        ("gfx900", "v_mov_b32 v0, ~0", "c102007e"),
        ("gfx900", "v_mov_b32 v0, 2>1", "c102007e"),
        ("gfx900", "v_mov_b32 v0, 017+0b11+10ull", "9c02007e"),
        ("gfx900", "v_mov_b32 v0, 'a'+'\\r'", "ff02007e6e000000"),
        ("gfx900", "v_mov_b32 v0, 0ffh", REFUSED),
        ("gfx900", "v_mov_b32 v0, 10lu", REFUSED),
        ("gfx900", "v_mov_b32 v0, 01.5", REFUSED),
        ("gfx900", "v_mov_b32 v0, 0x1.8p1", "ff02007e00004040"),
        ("gfx900", "v_mov_b32 v0, v1 row_shl:1+2 row_mask:0xf&5", "fa02007e0103015f"),
        ("gfx900", "v_mov_b32 v0, 1<<32", REFUSED),
    ]);
}

#[test]
fn a_plain_vgpr_is_a_half() {
    check(&[
        ("gfx1100", "v_add_f16 v0, v1, v2", "01050064"),
        ("gfx1200", "v_cvt_f32_f16 v0, v1", "0117007e"),
        ("gfx1100", "v_fma_f16 v0, v1, v2, v3 op_sel:[1,0,0,1]", "004848d601050e04"),
        ("gfx1100", "v_mov_b16 [v0.l], v1.l", REFUSED),
        ("gfx1030", "v_add_f16 v0.l, v1.l, v2.l", REFUSED),
    ]);
}

#[test]
fn only_mnemonics_and_numbers_may_be_in_upper_case() {
    check(&[
        ("gfx900", "V_ADD_F32_E64 v0, v1, v2", "000001d101050200"),
        ("gfx900", "V_Mov_B32 v0, 0XABCD", "ff02007ecdab0000"),
        ("gfx900", "v_mov_b32 v0, 1E2", "ff02007e0000c842"),
        ("gfx900", "v_mov_b32 V0, v1", REFUSED),
        ("gfx900", "v_add_f32 v0, v1, v2 CLAMP", REFUSED),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:word_1", REFUSED),
    ]);
}

#[test]
fn spaces_tabs_and_commas() {
    check(&[
        ("gfx900", "\tv_add_f32\tv0 ,v1,v2  ", "01050002"),
        ("gfx900", "v_add_f32 v0 v1 v2", "01050002"),
        ("gfx900", "v_add_f32 v0, - | v1 |, v2, clamp", "008101d101050220"),
        ("gfx1100", "v_dual_mov_b32 v0, v1::v_dual_mov_b32 v3, v2", "010110ca02010200"),
    ]);
}

#[test]
fn the_high_word_of_a_double() {
    check(&[
        ("gfx900", "v_fma_f64 v[0:1], 0x3ff00000, v[150:151], v[0:1]", "0000ccd1f22c0304"),
        ("gfx942", "v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], 0x3ff00000", REFUSED),
        ("gfx1150", "v_wmma_f32_16x16x16_f16 v[209:216], v[96:103], v[161:168], 0x3ff00000", REFUSED),
        ("gfx1250", "v_dual_min_num_f64 v[0:1], 0x3ff00000, v[150:151] :: v_dual_lshlrev_b32 v115, 34, v60", REFUSED),
    ]);
}

#[test]
fn sext_of_a_constant_outside_sdwa() {
    check(&[
        ("gfx900", "v_add_u32_e64 v0, sext(26), v1", "000034d19a020200"),
        ("gfx900", "v_cmp_class_f16_e64 vcc, v0, sext(26)", "6a0014d000350100"),
        ("gfx900", "v_ldexp_f16 v0, v1, sext(26)", REFUSED),
    ]);
}

#[test]
fn a_forced_literal_where_none_fits_is_not_blamed_on_its_value() {
    let error = |text| super::assemble("gfx942".parse().unwrap(), text).unwrap_err();
    let (double, single) = (error("v_cmp_o_f64 vcc, v[254:255], lit(12)"), error("v_cmp_o_f32 vcc, v254, lit(12)"));
    assert_eq!(double, single);
}
