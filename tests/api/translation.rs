//! Translating instructions between targets. The expected results are from AMD's manuals or from LLVM's output.

use amdgpu_isa::{
    Target,
    operand::{int, s},
    ops::{s_getreg_b32, s_waitcnt},
    translate::TranslateError,
};

use crate::format::{self, Processor};

fn target(label: &str) -> Target {
    Processor::from(label).target().unwrap()
}

/// Checks each `FROM TO TEXT => ANSWER` line. An answer is the expected code, or `! ` and part of an error message.
#[track_caller]
fn check(table: &str) {
    let mut failures = Vec::new();
    for row in table.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let (input, expected) = row.split_once("=>").unwrap();
        let [from, to, text] = input.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let (from, to) = (target(from), target(to));
        let instruction = from.parse(text).unwrap_or_else(|error| panic!("{row}: {error}"));
        let got = match from.translate(&instruction, to) {
            Ok(all) => all.into_iter().map(|it| to.display(&it).to_string()).collect::<Vec<_>>().join("; "),
            Err(error) => format!("! {error}"),
        };
        let holds = match expected.trim().strip_prefix("! ") {
            Some(part) => got.starts_with('!') && got.contains(part),
            None => got == expected.trim(),
        };
        failures.extend((!holds).then(|| format!("{row}\n    got {got}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_wait_covers_the_same_work() {
    check(
        "gfx900 gfx1030/wave64 s_waitcnt vmcnt(0) => s_waitcnt vmcnt(0); s_waitcnt_vscnt null, 0x0
        gfx900 gfx1030/wave64 s_waitcnt vmcnt(2) lgkmcnt(1) => s_waitcnt vmcnt(0) lgkmcnt(1); s_waitcnt_vscnt null, 0x0
        gfx900 gfx942 s_waitcnt vmcnt(2) => s_waitcnt vmcnt(2)
        gfx900 gfx803 s_waitcnt vmcnt(40) => s_waitcnt vmcnt(14)
        gfx1030 gfx1100 s_waitcnt vmcnt(3) => s_waitcnt vmcnt(3)
        gfx1030/wave64 gfx900 s_waitcnt_vscnt null, 1 => s_waitcnt vmcnt(1)
        gfx1030/wave64 gfx900 s_waitcnt_vscnt s0, 1 => ! gfx900 has no s_waitcnt_vscnt
        gfx1100 gfx1200 s_waitcnt lgkmcnt(1) => s_wait_dscnt 0x0; s_wait_kmcnt 0x0
        gfx1100 gfx1200 s_waitcnt 0xffff =>
        gfx1200 gfx1100 s_wait_loadcnt_dscnt 0x201 => s_waitcnt vmcnt(2) lgkmcnt(1)
        gfx1200 gfx1100 s_waitcnt 0 => ! waits until the wave is idle
        gfx1100 gfx1200 s_wait_event 0 => s_wait_event 0x2
        gfx1200 gfx1100 s_wait_event 0 => s_wait_event 0x1
        gfx1200 gfx1100 s_wait_event 3 => ! if bit 1 is set",
    );
}

#[test]
fn what_has_another_spelling_gets_it() {
    check(
        "gfx1030 gfx1100 v_dot4_i32_i8 v0, v1, v2, v3 clamp => v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,1,0] clamp
        gfx1100 gfx1030 v_dot8_i32_iu4 v0, v1, v2, v3 neg_lo:[1,1,0] => v_dot8_i32_i4 v0, v1, v2, v3
        gfx1100 gfx1030 v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,0,0] => ! gfx1030 has no v_dot4_i32_iu8
        gfx1030 gfx1100 ds_cmpst_rtn_b32 v0, v1, v2, v3 offset:8 => ds_cmpstore_rtn_b32 v0, v1, v3, v2 offset:8
        gfx1100 gfx1030 ds_cmpstore_b64 v1, v[2:3], v[4:5] => ds_cmpst_b64 v1, v[4:5], v[2:3]
        gfx803 gfx900 v_mad_f16 v0, v1, -v2, v3 => v_mad_legacy_f16 v0, v1, -v2, v3
        gfx900 gfx803 v_mad_legacy_f16 v0, v1, v2, v3 => v_mad_f16 v0, v1, v2, v3
        gfx700 gfx900 s_load_dword s0, s[2:3], 0x3 => s_load_dword s0, s[2:3], 0xc
        gfx900 gfx600 s_load_dword s0, s[2:3], 0x10 => s_load_dword s0, s[2:3], 0x4
        gfx900 gfx600 s_load_dword s0, s[2:3], s4 => s_load_dword s0, s[2:3], s4
        gfx900 gfx600 s_load_dword s0, s[2:3], 0x11 => ! a multiple of 4
        gfx900 gfx600 s_load_dword s0, s[2:3], 0x1000 => ! on gfx600
        gfx90a gfx942 global_atomic_add v0, v[2:3], v1, off glc => global_atomic_add v0, v[2:3], v1, off sc0
        gfx1100 gfx1200 global_atomic_or_b32 v[2:3], v1, off => global_atomic_or_b32 v[2:3], v1, off scope:SCOPE_DEV
        gfx1200 gfx1100 global_atomic_or_b32 v0, v[2:3], v1, off th:TH_ATOMIC_RETURN => global_atomic_or_b32 v0, v[2:3], v1, off glc
        gfx1200 gfx1250 global_atomic_or_b32 v[2:3], v1, off => global_atomic_or_b32 v[2:3], v1, off
        gfx1200 gfx1100 global_atomic_or_b32 v[2:3], v1, off scope:SCOPE_SYS => ! scope
        gfx90a gfx942 buffer_wbl2 => buffer_wbl2 sc0 sc1
        gfx1100 gfx1030 v_cvt_f32_f16 v0, v1.l => v_cvt_f32_f16_e32 v0, v1
        gfx1030 gfx1100 v_add_f16_e32 v200, v1, v2 => v_add_f16_e64 v200.l, v1.l, v2.l
        gfx1100 gfx1030 v_pk_fmac_f16 v0, 0x3c003c00, v1 => v_pk_fmac_f16 v0, 0x3c003c00, v1
        gfx1100 gfx1030 s_delay_alu instid0(VALU_DEP_1) =>
        gfx1100 gfx1200 s_delay_alu instid0(VALU_DEP_1) => s_delay_alu instid0(VALU_DEP_1)
        gfx1030 gfx1100 s_clause 1 =>
        gfx1100 gfx1150 s_clause 1 => s_clause 0x1",
    );
}

#[test]
fn a_pair_is_split_only_where_one_half_can_follow_the_other() {
    check(
        "gfx1100 gfx1200 v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2 => v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2
        gfx1100 gfx1030 v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2 => v_mov_b32_e32 v0, v1; v_mov_b32_e32 v3, v2
        gfx1100 gfx1030 v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v0 => v_mov_b32_e32 v3, v0; v_mov_b32_e32 v0, v1
        gfx1100 gfx1030 v_dual_mov_b32 v0, v3 :: v_dual_mov_b32 v3, v0 => ! gfx1030
        gfx1100 gfx1200 v_dual_mov_b32 v0, v1 :: v_dual_max_f32 v3, v2, v4 => ! NaN",
    );
}

#[test]
fn a_change_of_meaning_is_named() {
    check(
        "gfx942 gfx950 v_cvt_pk_fp8_f32 v0, v1, v2 => ! biases of 8 and 16 and no negative zero, but on gfx950
        gfx950 gfx1200/wave64 v_cvt_pk_fp8_f32 v0, v1, v2 => v_cvt_pk_fp8_f32 v0.l, v1, v2
        gfx900 gfx803 v_mad_f16 v0, v1, v2, v3 => ! on gfx803 it clears the high half
        gfx900 gfx1030/wave64 v_add_f16 v0, v1, v2 => ! on gfx900 v_add_f16 clears the high half
        gfx1100 gfx1170 v_max_f32 v0, v1, v2 => ! NaN
        gfx1170 gfx1200 v_max_f32 v0, v1, v2 => v_max_num_f32_e32 v0, v1, v2
        gfx1100 gfx1200 global_atomic_max_f32 v0, v[2:3], v1, off glc => ! NaN
        gfx1100 gfx1200 s_setreg_b32 hwreg(HW_REG_MODE, 0, 8), s0 => s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 8), s0
        gfx1100 gfx1200 s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 1 => ! DX10_CLAMP
        gfx1030 gfx1100 s_getreg_b32 s0, hwreg(HW_REG_STATUS) => ! GFX10's layout
        gfx803 gfx900 ds_swizzle_b32 v0, v1 offset:0xc020 => ! rotates
        gfx803 gfx900 ds_swizzle_b32 v0, v1 offset:0x41f => ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,1)
        gfx1100 gfx1200 ds_bvh_stack_rtn_b32 v0, v1, v2, v[4:7] offset:4096 => ! the stack's size
        gfx900 gfx1100/wave64 ds_bpermute_b32 v0, v1, v2 => ! each half of the wave
        gfx1030 gfx1100 ds_bpermute_b32 v0, v1, v2 => ds_bpermute_b32 v0, v1, v2
        gfx900 gfx906 ds_read_u16_d16 v0, v1 => ! may clear the other half
        gfx1030 gfx1100 global_load_dword v0, v[2:3], off glc dlc => ! `dlc`
        gfx1030 gfx1100 v_pk_fmac_f16 v0, 1.0, v1 => ! both halves
        gfx900 gfx803 ds_read_b32 v0, v1 => ! ds_load_b32 uses m0 on only one of gfx900 and gfx803
        gfx900 gfx1030 s_nop 0 => ! code for wave64 cannot be translated to wave32",
    );
}

#[test]
fn a_raw_number_means_what_it_does_on_its_own_target() {
    let (from, to) = (Target::GFX1030, Target::GFX1100);
    let moved = from.translate(&s_waitcnt(int(0x3f70)), to).unwrap();
    assert_eq!(to.encode(&moved.as_slice()[0]).unwrap().as_words(), [0xbf89_03f7]);
    assert!(matches!(from.translate(&s_getreg_b32(s(0), int(0xf803)), to), Err(TranslateError::Meaning { .. })));
    assert!(matches!(from.translate(&s_getreg_b32(s(200), int(1)), to), Err(TranslateError::Illegal { .. })));
}

#[test]
fn each_vector_stays_on_its_own_target_and_is_legal_where_it_goes() {
    let sections = format::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vectors").as_ref()).unwrap();
    let others =
        ["gfx700", "gfx900", "gfx950", "gfx1030/wave64", "gfx1030", "gfx1170", "gfx1200/wave64", "gfx1250"].map(target);
    let mut moved = 0;
    for section in sections {
        let from = section.processors[0].target().unwrap();
        for row in section.rows.iter().step_by(7) {
            let Ok(instruction) = from.parse(&row.text) else { continue };
            let same = from.translate(&instruction, from).unwrap();
            let encoded: Vec<_> = same.into_iter().map(|it| from.encode(&it)).collect();
            assert_eq!(encoded, [from.encode(&instruction)], "{from:?} {}", row.text);
            for to in others {
                for instruction in from.translate(&instruction, to).into_iter().flatten() {
                    assert!(to.encode(&instruction).is_ok(), "{from:?} to {to:?}: {}", row.text);
                    moved += 1;
                }
            }
        }
    }
    assert!(moved > 5_000, "only {moved} were moved");
}
