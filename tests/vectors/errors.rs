//! An error names the operand and the rule, says what would work, and points at the text.

use amdgpu_isa::{
    EncodeError, Feature, Modifier, ModifierRule, Opcode, OperandName, OperandRule, Target, WaveSize,
    operand::{OFF, float, hwreg, s, v, v_range, waitcnt},
    ops::{global_atomic_add_u32, s_getreg_b32, s_waitcnt, v_add_f32, v_cmpx_lt_u32, v_fma_f32, v_mac_f32},
    symbol::HwregId,
    text::ParseErrorKind,
};

/// The text has the faulty part between `«` and `»`.
#[track_caller]
fn refusal(chip: &str, marked: &str, message: &str) -> ParseErrorKind {
    let text = marked.replace(['«', '»'], "");
    let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
    let error = chip.parse::<Target>().unwrap().parse(&text).unwrap_err();
    assert_eq!((error.to_string().as_str(), error.span()), (message, span), "{chip}: {marked}");
    error.kind()
}

macro_rules! operand_error {
    ($chip:literal, $marked:literal, $name:ident, $rule:pat, $message:literal) => {{
        use OperandRule::*;
        let kind = refusal($chip, $marked, $message);
        let ParseErrorKind::Illegal(EncodeError::Operand { name: OperandName::$name, rule: $rule, .. }) = kind else {
            panic!("{}: {kind:?}", $marked)
        };
    }};
}

macro_rules! modifier_error {
    ($chip:literal, $marked:literal, $name:ident, $rule:pat, $message:literal) => {{
        use ModifierRule::*;
        let kind = refusal($chip, $marked, $message);
        let ParseErrorKind::Illegal(EncodeError::Modifier { modifier: Modifier::$name, rule: $rule, .. }) = kind else {
            panic!("{}: {kind:?}", $marked)
        };
    }};
}

#[test]
fn constant_bus() {
    operand_error!(
        "gfx900",
        "v_fma_f32 v1, s4, «s5», v2",
        Src1,
        ConstantBus { limit: 1, .. },
        "src1: s5 is a second scalar source, and gfx900 reads only one; move it to a VGPR"
    );
    operand_error!(
        "gfx900",
        "v_cndmask_b32 v1, «s4», v2, vcc",
        Src0,
        ConstantBus { limit: 1, .. },
        "src0: s4 is a second scalar source, and gfx900 reads only one; move it to a VGPR"
    );
    operand_error!(
        "gfx1100",
        "v_fma_f32 v1, s4, s5, «0x7654»",
        Src2,
        ConstantBus { limit: 2, .. },
        "src2: this is a third scalar source, and gfx1100 reads only two; move it to a VGPR"
    );
    operand_error!(
        "gfx1100",
        "v_lshlrev_b64 v[2:3], s4, «s[6:7]»",
        Src1,
        ConstantBus { limit: 1, .. },
        "src1: s[6:7] is a second scalar source, and gfx1100 reads only one in this instruction; move it to a VGPR"
    );
}

#[test]
fn constants() {
    operand_error!(
        "gfx1100",
        "v_fma_f32 v1, 0x1234, «0x1235», v2",
        Src1,
        SecondLiteral,
        "src1: an instruction has one literal, and this is a second; move one of them to a register"
    );
    operand_error!(
        "gfx900",
        "v_max_f32_e64 v3, v1, «0x12345»",
        Src1,
        Class { .. },
        "src1: this cannot go here on gfx900; use a VGPR, an SGPR, vcc, exec, m0 or an inline constant"
    );
    operand_error!(
        "gfx900",
        "v_add_f16 v0, «1e10», v2",
        Src0,
        Unrepresentable,
        "src0: the operand's type cannot hold the value"
    );
}

#[test]
fn registers() {
    operand_error!(
        "gfx900",
        "v_add_f32_e32 v0, v1, «s2»",
        Src1,
        Class { .. },
        "src1: s2 cannot go here on gfx900; use a VGPR"
    );
    operand_error!(
        "gfx900",
        "v_add_f64 v[0:1], «v2», v[4:5]",
        Src0,
        Width { dwords: 2, .. },
        "src0: v2 has the wrong width; use 2 registers"
    );
    operand_error!(
        "gfx1100",
        "v_cmp_eq_f32 «vcc», v1, v2",
        Sdst,
        Width { dwords: 1, .. },
        "sdst: this has the wrong width; use a single register, such as vcc_lo"
    );
    operand_error!(
        "gfx90a",
        "v_add_f64 «v[1:2]», v[2:3], v[4:5]",
        Vdst,
        Alignment { multiple: 2, .. },
        "vdst: v[1:2] is misaligned on gfx90a; start at a multiple of 2"
    );
    operand_error!(
        "gfx900",
        "v_mov_b32 v0, «s102»",
        Src0,
        BeyondFile { count: 102, .. },
        "src0: s102 is out of range; the last on gfx900 is number 101"
    );
    operand_error!("gfx900", "v_mov_b32 v0, «null»", Src0, LacksRegister { .. }, "src0: gfx900 has no null");
    operand_error!(
        "gfx90a",
        "v_mfma_f32_16x16x1f32 a[0:15], v0, v1, «a[2:17]»",
        Src2,
        Overlap,
        "src2: a[2:17] overlaps the result; use other registers"
    );
    operand_error!(
        "gfx900",
        "v_and_b32 v0, «-v1», v2",
        Src0,
        SourceModifier,
        "src0: this neg, abs or sext cannot be encoded here; leave it out"
    );
}

#[test]
fn halves() {
    operand_error!(
        "gfx900",
        "v_add_f16 «v0.l», v1, v2",
        Vdst,
        Half,
        "vdst: v0.l is half of a VGPR; use a whole one here"
    );
    operand_error!(
        "gfx1100",
        "v_add_f16_e32 «v200.l», v1.l, v2.l",
        Vdst,
        HalfOutOfRange,
        "vdst: the 32-bit forms have halves of v0 to v127 only; use one of those, or a 64-bit form"
    );
    operand_error!(
        "gfx1100",
        "v_add_f16_e64 v0.l, «v1.l», v2.l op_sel:[1,0,0]",
        Src0,
        HalfConflict,
        "src0: v1.l is not the half that op_sel picks; leave op_sel out"
    );
}

#[test]
fn pairs() {
    operand_error!(
        "gfx1100",
        "v_dual_mul_f32 v10, v4, v1 :: v_dual_add_f32 v11, «v8», v2",
        Src0,
        Bank { banks: 4, .. },
        "src0: v8 is in the same VGPR bank as its match in the first half; use a register whose number differs modulo 4"
    );
    operand_error!(
        "gfx1100",
        "v_dual_mul_f32 v10, v4, v1 :: v_dual_add_f32 «v12», v5, v2",
        Vdst,
        Bank { banks: 2, .. },
        "vdst: v12 is in the same VGPR bank as its match in the first half; use a register whose number differs modulo 2"
    );
    refusal("gfx1100", "v_dual_mul_f32 v10, v4, v1«»", "expected `::` and the second half of the pair");
    refusal(
        "gfx1100",
        "«v_dual_and_b32» v10, v4, v1 :: v_dual_add_f32 v11, v5, v2",
        "v_and_b32 cannot be the first half of a dual-issue pair on gfx1100",
    );
    refusal(
        "gfx1100",
        "v_dual_mul_f32 v10, v4, v1 :: «v_dual_min_i32» v11, v5, v2",
        "v_min_i32 cannot be the second half of a dual-issue pair on gfx1100",
    );

    let wave64 = Target::GFX1100.with_wave_size(WaveSize::Wave64).unwrap();
    let kind = wave64.parse("v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2").unwrap_err().kind();
    assert!(matches!(kind, ParseErrorKind::Illegal(EncodeError::WaveSize { needs: WaveSize::Wave32, .. })));
}

#[test]
fn a_decoded_pair_is_held_to_the_constant_bus() {
    // v_dual_cndmask_b32 v14, s0, v0 :: v_dual_mul_f32 v139, vcc_lo, v182, which LLVM refuses.
    let (pair, _) = Target::GFX1100.decode(&hex::decode("000046ca6a6c8b0e").unwrap()).unwrap();
    let error = Target::GFX1100.encode(&pair).unwrap_err();
    assert!(matches!(error, EncodeError::Operand { rule: OperandRule::ConstantBus { .. }, .. }), "{error}");
}

#[test]
fn modifiers() {
    modifier_error!(
        "gfx900",
        "v_add_f32 v0, v1, v2 «glc»",
        Glc,
        NotAllowed,
        "glc: no form of the instruction on gfx900 takes it with these operands and modifiers; leave it out"
    );
    modifier_error!(
        "gfx900",
        "«v_mov_b32_dpp» v0, v1",
        DppCtrl,
        Missing,
        "dpp_ctrl: a DPP form needs a control; add one such as row_shl:1 or quad_perm:[0,1,2,3]"
    );
    modifier_error!(
        "gfx90a",
        "v_floor_f64_dpp v[4:5], v[6:7] «row_shl:3»",
        DppCtrl,
        WideControl,
        "dpp_ctrl: a 64-bit operation can only read one lane of each row; use row_newbcast or row_share"
    );
    modifier_error!(
        "gfx900",
        "global_load_dword v0, v[2:3], off «offset:4096»",
        Offset,
        Range { max: 4095, .. },
        "offset: the value must be from -4096 to 4095 on gfx900"
    );
    refusal("gfx900", "v_mov_b32 v0, v1 row_shl:«16»", "the value must be from 1 to 15");
    refusal("gfx900", "v_add_f32 v0, v1, v2 mul:2 «clamp»", "this modifier must come before omod");
    refusal("gfx900", "v_add_f32 v0, v1, v2 clamp «clamp»", "this is given twice");
}

#[test]
fn a_missing_feature_is_named() {
    let pair = "«v_dual_mov_b32» v0, v1 :: v_dual_mov_b32 v3, v2";
    for (chip, marked, name, missing) in [
        ("gfx900", "«v_dot2_f32_f16» v0, v1, v2, v3", "v_dot2_f32_f16", Feature::HasDot10Insts),
        ("gfx1100", "«v_mov_b32_sdwa» v0, v1", "v_mov_b32", Feature::HasSDWA),
        ("gfx1100", "«v_floor_f64_dpp» v[4:5], v[6:7] row_share:3", "v_floor_f64", Feature::HasDPALU_DPP),
        ("gfx1030", pair, "v_mov_b32", Feature::HasVOPD),
    ] {
        let kind = refusal(chip, marked, &format!("{name}: this needs {}, which {chip} lacks", missing.name()));
        assert!(
            matches!(kind, ParseErrorKind::Illegal(EncodeError::MissingFeature { feature, .. }) if feature == missing)
        );
    }
}

#[test]
fn another_generations_instruction() {
    let kind = refusal("gfx900", "«v_add_nc_u32» v0, v1, v2", "gfx900 calls this instruction v_add_u32");
    assert!(matches!(kind, ParseErrorKind::Renamed { mnemonic: "v_add_u32", .. }));
    refusal("gfx900", "«global_load_b32» v0, v[2:3], off", "gfx900 calls this instruction global_load_dword");

    let error = Target::GFX1100.encode(&v_mac_f32(v(0), v(1), v(2))).unwrap_err();
    assert!(matches!(error, EncodeError::Unsupported { opcode: Opcode::VMacF32, .. }));
    assert_eq!(error.to_string(), "gfx1100 has no v_mac_f32; it is on gfx6, gfx7, gfx8, gfx9, gfx90a, gfx10");
}

#[test]
fn the_nearest_name_is_suggested() {
    let kind = refusal("gfx1100", "  «v_fmma_f32» v0, v1, v2, v3", "unknown instruction; did you mean v_fma_f32?");
    assert!(matches!(kind, ParseErrorKind::UnknownMnemonic { nearest: Some("v_fma_f32"), .. }));
    refusal("gfx1100", "«V_SQRT_F33_e64» v0, v1", "unknown instruction; did you mean v_sqrt_f32?");
    refusal("gfx1100", "«frobnicate» v0", "unknown instruction");
    refusal("gfx900", "v_mov_b32 v0, v1 dst_sel:«DWROD»", "gfx900 has no value of that name here");
    refusal(
        "gfx900",
        "v_mov_b32 v0, v1 dst_sel:«WORD1»",
        "gfx900 has no value of that name here; did you mean WORD_1?",
    );
}

#[test]
fn grammar() {
    refusal("gfx900", "v_add_f32 v0, v1«»", "too few operands: src1 is missing");
    refusal("gfx900", "v_add_f32 v0, v1, v2, «v3»", "too many operands");
    refusal("gfx900", "v_add_f32 v0, |v1«,» v2", "expected `|`");
    refusal("gfx900", "v_mov_b32 v0, «1/0»", "division by zero");
    refusal("gfx900", "v_mov_b32 v0, «é»", "the character U+00E9 is not printable ASCII");
    refusal(
        "gfx900",
        "v_mov_b32 v0, «count»",
        "this is not a register, a modifier of the instruction, or a defined symbol",
    );
}

#[test]
fn builders_meet_the_same_rules() {
    let error = Target::GFX1100.encode(&v_fma_f32(v(0), s(1), s(2), float(0.3))).unwrap_err();
    assert!(matches!(error, EncodeError::Operand { index: 3, rule: OperandRule::ConstantBus { .. }, .. }), "{error}");
    let error = Target::GFX900.encode(&v_add_f32(v(0), s(102), v(1))).unwrap_err();
    let EncodeError::Operand { index: 1, register: Some(register), rule: OperandRule::BeyondFile { .. }, .. } = error
    else {
        panic!("{error:?}")
    };
    assert_eq!(register.first(), 102);
}

#[test]
fn a_returning_atomic_is_told_its_own_modifier() {
    let replaced = |chip, own| {
        format!("glc: {chip} has no such bit here; its cache policy, and whether an atomic returns, are in {own}")
    };
    refusal("gfx942", "global_atomic_add v0, v[2:3], v1, off «glc»", &replaced("gfx942", "sc0"));
    refusal("gfx1200", "global_atomic_add_u32 v0, v[2:3], v1, off «glc»", &replaced("gfx1200", "th"));

    let atomic = global_atomic_add_u32(v(0), v_range(2, 3), v(1), OFF);
    let message = |target: Target, instruction| target.encode(&instruction).unwrap_err().to_string();
    assert_eq!(message(Target::GFX942, atomic), "sc0: the instruction needs it here; add sc0");
    assert_eq!(message(Target::GFX942, atomic.glc()), replaced("gfx942", "sc0"));
    assert!(message(Target::GFX1200, atomic).ends_with("add th:TH_ATOMIC_RETURN"));
    let text = Target::GFX942.parse("global_atomic_add v0, v[2:3], v1, off").unwrap_err().to_string();
    assert!(text.ends_with("add sc0"), "{text}");
}

#[test]
fn a_missing_opcode_names_the_builder_of_its_namesake() {
    assert_eq!(
        Target::GFX900.encode(&v_cmpx_lt_u32(v(0), v(1))).unwrap_err().to_string(),
        "gfx900 has no v_cmpx_lt_u32; its instruction with the same mnemonic has the builder v_cmpx_lt_u32_sdst"
    );
}

#[test]
fn a_part_that_is_out_of_range_is_named() {
    let message = |target: Target, instruction| target.encode(&instruction).unwrap_err().to_string();
    assert_eq!(
        message(Target::GFX1100, s_waitcnt(waitcnt().vmcnt(64))),
        "simm16: vmcnt must be from 0 to 63 on gfx1100"
    );
    assert_eq!(message(Target::GFX803, s_waitcnt(waitcnt().vmcnt(16))), "simm16: vmcnt must be from 0 to 15 on gfx803");
    let empty = s_getreg_b32(s(0), hwreg(HwregId::Mode).size(0));
    assert_eq!(message(Target::GFX900, empty), "simm16: size must be from 1 to 32 on gfx900");
    refusal(
        "gfx900",
        "v_interp_p1_f32 v0, v1, «attr40.x»",
        "attr: the attribute's number must be from 0 to 32 on gfx900",
    );
}

#[test]
fn causes_that_are_hard_to_see() {
    refusal("gfx900", "v_mov_b32 «V0», v1", "expected this register in lower case");
    refusal("gfx900", "s_mov_b64 s[0:1], «EXEC»", "expected this register in lower case");
    refusal("gfx900", "s_mov_b64 «S»[0:1], 0", "expected this register in lower case");
    refusal("gfx900", "ds_read_b32 v0, v1 «OFFSET»:4", "expected this modifier in lower case");
    let no_break = "the character U+00A0 is a no-break space; retype it as a plain one";
    refusal("gfx900", "v_mov_b32«\u{a0}»v0, v1", no_break);
    refusal("gfx900", "v_mov_b32 v0,«\u{a0}»v1", no_break);
}
