//! The facts of single instructions.

use amdgpu_isa::{
    Target,
    facts::{Location, Uncertainty},
    operand::{Half, NamedRegister, Register, RegisterFile, s, s_range, v},
    ops,
};

use crate::{check, facts, parse, spaced};

/// Each answer is what is written, `<-`, and what is read.
#[track_caller]
fn check_registers(table: &str) {
    check(table, |line| format!("{} <- {}", spaced(facts(line).writes()), spaced(facts(line).reads())));
}

#[test]
fn lane_masks_follow_the_wave_size() {
    check_registers(
        "gfx1030 v_cmp_lt_u32 vcc_lo, v1, v2 => vcc_lo <- v1 v2 exec_lo
        gfx1030/wave64 v_cmp_lt_u32 vcc, v1, v2 => vcc <- v1 v2 exec
        gfx1030 v_cmpx_lt_f32 v1, v2 => exec_lo <- v1 v2 exec_lo mode
        gfx900 v_cmpx_lt_u32 s[2:3], v1, v2 => s[2:3] exec <- v1 v2 exec
        gfx1100 v_div_fmas_f32 v0, v1, v2, v3 => v0 <- v1 v2 v3 exec_lo vcc_lo mode
        gfx1030 s_and_saveexec_b64 s[0:1], vcc => s[0:1] exec scc <- vcc exec
        gfx1030/wave64 s_and_saveexec_b32 s0, s1 => s0 exec_lo scc <- s1 exec_lo
        gfx900 v_readlane_b32 s0, v1, s2 => s0 <- v1 s2",
    );
}

#[test]
fn a_source_that_stands_for_another_is_listed_as_that() {
    check_registers(
        "gfx900 s_mov_b32 s0, src_scc => s0 <- scc
        gfx1030 s_mov_b32 s0, src_vccz => s0 <- vcc_lo
        gfx900 v_mov_b32 v0, src_lds_direct => v0 <- exec m0
        gfx900 s_mov_b64 s[0:1], src_shared_base => s[0:1] <- src_shared_base
        gfx1100 v_add_co_u32 v0, null, v1, null => v0 <- v1 exec_lo
        gfx900 v_and_b32 v0, v1, v1 => v0 <- v1 exec",
    );
}

#[test]
fn a_result_that_may_keep_its_old_value_is_read() {
    check_registers(
        "gfx1030 v_fmac_f32 v0, v1, v2 => v0 <- v0 v1 v2 exec_lo mode
        gfx900 v_swap_b32 v0, v1 => v0 v1 <- v0 v1 exec
        gfx900 s_cmov_b32 s0, s1 => s0 <- s0 s1 scc
        gfx900 global_load_short_d16_hi v0, v[2:3], off => v0 <- v0 v[2:3] exec
        gfx900 v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE => v0 <- v0 v1 exec
        gfx900 v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD => v0 <- v1 exec
        gfx900 v_mov_b32_sdwa v0, v1 dst_sel:DWORD dst_unused:UNUSED_PRESERVE => v0 <- v1 exec
        gfx900 v_mov_b32 v0, v1 row_shr:1 => v0 <- v0 v1 exec
        gfx900 v_mov_b32 v0, v1 row_shr:1 bound_ctrl:1 => v0 <- v1 exec
        gfx900 v_mov_b32 v0, v1 row_shr:1 bank_mask:0x3 bound_ctrl:1 => v0 <- v0 v1 exec
        gfx1100 v_cmp_lt_u32 vcc_lo, v1, v2 row_shr:1 => vcc_lo <- v1 v2 exec_lo
        gfx900 v_mad_u16 v0, v1, v2, v3 op_sel:[0,0,0,1] => v0 <- v0 v1 v2 v3 exec
        gfx900 v_mad_u16 v0, v1, v2, v3 op_sel:[0,0,1,0] => v0 <- v1 v2 v3 exec
        gfx1100 v_add_f16 v0.h, v1.l, v2.h => v0.h <- v1.l v2.h exec_lo mode
        gfx1100 v_add_f16 v0, v1, v2 => v0.l <- v1.l v2.l exec_lo mode",
    );
}

#[test]
fn an_atomic_writes_only_what_it_returns() {
    check_registers(
        "gfx900 buffer_atomic_add v1, off, s[4:7], s8 => <- v1 s[4:7] s8 exec
        gfx900 buffer_atomic_add v1, off, s[4:7], s8 glc => v1 <- v1 s[4:7] s8 exec
        gfx942 buffer_atomic_add v1, off, s[4:7], s8 sc0 => v1 <- v1 s[4:7] s8 exec
        gfx942 buffer_atomic_add v1, off, s[4:7], s8 sc1 => <- v1 s[4:7] s8 exec
        gfx1200 buffer_atomic_add_u32 v1, off, s[4:7], s8 th:TH_ATOMIC_RETURN => v1 <- v1 s[4:7] s8 exec_lo
        gfx1200 buffer_atomic_add_u32 v1, off, s[4:7], s8 th:TH_ATOMIC_NT => <- v1 s[4:7] s8 exec_lo
        gfx900 buffer_atomic_cmpswap_x2 v[0:3], off, s[4:7], 0 glc => v[0:1] <- v[0:3] s[4:7] exec
        gfx900 s_atomic_cmpswap s[0:1], s[2:3], 0 glc => s0 <- s[0:1] s[2:3]
        gfx1030 image_atomic_cmpswap v[0:1], v2, s[0:7] dmask:3 dim:1D glc => v0 <- v[0:1] v2 s[0:7] exec_lo
        gfx900 global_atomic_add v0, v1, v2, s[0:1] glc => v0 <- v1 v2 s[0:1] exec
        gfx900 global_atomic_add v[0:1], v2, off => <- v[0:1] v2 exec",
    );
}

#[test]
fn modifiers_and_lists_decide_a_memory_access() {
    check_registers(
        "gfx900 buffer_load_dword v1, s[4:7], 0 offen lds => <- v1 s[4:7] exec m0
        gfx1030 ds_read_b32 v0, v1 => v0 <- v1 exec_lo
        gfx1030 ds_read_b32 v0, v1 gds => v0 <- v1 exec_lo m0
        gfx803 ds_read_b32 v0, v1 => v0 <- v1 exec m0
        gfx1100 exp mrt0 v0, off, v2, off row_en => <- v0 v2 exec_lo m0
        gfx900 flat_load_dword v0, v[2:3] => v0 <- v[2:3] exec flat_scratch
        gfx1030 image_load v[0:2], [v9, v4], s[0:7] dmask:0xb dim:2D => v[0:2] <- v9 v4 s[0:7] exec_lo
        gfx1030 image_load v[0:1], v4, s[0:7] dmask:1 dim:1D tfe => v[0:1] <- v[0:1] v4 s[0:7] exec_lo
        gfx1030 image_load v0, v4, s[0:7] dmask:1 dim:1D lwe => v[0:1] <- v[0:1] v4 s[0:7] exec_lo
        gfx1200 image_bvh8_intersect_ray v[0:9], [v[10:11], v[12:13], v[14:16], v[17:19], v20], s[0:3] \
            => v[0:9] v[14:16] v[17:19] <- v[10:11] v[12:13] v[14:16] v[17:19] v20 s[0:3] exec_lo",
    );
}

#[test]
fn a_pair_has_the_registers_of_both_halves() {
    check_registers(
        "gfx1100 v_dual_fmac_f32 v0, v1, v2 :: v_dual_cndmask_b32 v3, v4, v5 \
            => v0 v3 <- v0 v1 v2 v4 v5 vcc_lo exec_lo mode",
    );
}

#[test]
fn what_cannot_be_known_is_marked() {
    let name = |uncertainty: Option<Uncertainty>| uncertainty.map_or("-", Uncertainty::name);
    check(
        "gfx900 s_movrels_b32 s0, s1 => indexed - indexed
        gfx1030 v_movreld_b32 v0, v1 => - indexed indexed
        gfx1030 v_movrelsd_b32 v0, v1 => indexed indexed indexed
        gfx1250 s_set_vgpr_msb 1 => - - remaps_vgprs
        gfx900 s_set_gpr_idx_on s0, gpr_idx(SRC0) => - - remaps_vgprs
        gfx900 image_load v0, v4, s[0:7] dmask:1 => image_address - image_address
        gfx900 image_load v0, v[4:5], s[0:7] dmask:1 => - - -
        gfx1030 image_load v0, v4, s[0:7] dmask:1 dim:1D => - - -",
        |line| {
            let facts = facts(line);
            spaced([facts.reads().uncertainty(), facts.writes().uncertainty(), facts.uncertainty()].map(name))
        },
    );
    let built = ops::image_load(v(0), v(4), s_range(0, 7)).dmask(1);
    assert_eq!(Target::GFX900.facts(&built).unwrap().uncertainty(), None);
}

#[test]
fn counters_follow_the_generation_and_the_modifiers() {
    check(
        "gfx600 buffer_store_dword v0, off, s[0:3], 0 => export store
        gfx700 buffer_store_dword v0, off, s[0:3], 0 => store
        gfx1030 global_atomic_add v[0:1], v2, off => store
        gfx1030 global_atomic_add v3, v[0:1], v2, off glc => load
        gfx1030 buffer_load_dword v1, s[4:7], 0 offen lds => load
        gfx1030 flat_store_dword v[0:1], v2 => ds store
        gfx1030 ds_write_b32 v0, v1 gds => ds export
        gfx1030 buffer_gl0_inv =>
        gfx1200 s_prefetch_data s[0:1], 0, s2, 1 =>
        gfx90a buffer_wbl2 => store
        gfx1100 lds_param_load v0, attr0.x => export
        gfx1100 s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) => km
        gfx1200 global_inv => load
        gfx1200 image_get_resinfo v0, v0, s[0:7] dmask:1 dim:1D => load
        gfx1200 image_msaa_load v[0:3], [v0, v1, v2], s[0:7] dmask:1 dim:2D_MSAA => sample
        gfx1250 s_load_b32 s0, s[0:1], 0 => km translation
        gfx1250 global_load_async_to_lds_b32 v0, v[2:3], off => async translation
        gfx1250 v_add_f32 v0, v1, v2 =>",
        |line| spaced(facts(line).counters().iter()),
    );
}

#[test]
fn modifiers_and_operands_add_flags_and_features() {
    check(
        "gfx900 buffer_load_dword v0, off, s[4:7], 0 => MayLoad
        gfx900 buffer_load_dword off, s[4:7], 0 lds => MayLoad MayStore
        gfx900 ds_read_b32 v0, v1 gds => MayLoad HasGDS
        gfx900 v_mov_b32 v0, src_lds_direct => MayLoad
        gfx900 v_mov_b32 v0, 0.15915494 => HasInv2PiInlineImm
        gfx700 v_mov_b32 v0, 0.15915494 =>
        gfx1250 s_mov_b64 s[0:1], 0x123456789 => Has64BitLiterals
        gfx1100 v_add_f32 v0, v1, v2 dpp8:[0,1,2,3,4,5,6,7] => Convergent HasDPP8",
        |line| format!("{} {}", spaced(facts(line).flags().iter()), spaced(facts(line).requires().iter())),
    );
}

#[test]
fn a_branch_knows_its_target() {
    check(
        "gfx900 s_branch -1 => Some(1000) false
        gfx900 s_cbranch_execz 3 => Some(1010) true
        gfx900 s_call_b64 s[0:1], 0x8000 => Some(fffffffffffe1004) true
        gfx900 s_setpc_b64 s[0:1] => None false
        gfx900 s_endpgm => None false
        gfx900 s_nop 3 => None true
        gfx1250 s_add_pc_i64 -8 => Some(ffc) false
        gfx1250 s_add_pc_i64 0x100 => Some(1108) false
        gfx1250 s_add_pc_i64 0x100000000 => Some(10000100c) false
        gfx1250 s_add_pc_i64 s[0:1] => None false",
        |line| format!("{:x?} {}", facts(line).branch_target(0x1000), facts(line).falls_through()),
    );
}

#[test]
fn an_illegal_instruction_has_no_facts() {
    let add = ops::v_add_f32(v(0), s(1), s(2));
    assert_eq!(Target::GFX900.facts(&add).unwrap_err(), Target::GFX900.encode(&add).unwrap_err());
    let (target, legal) = parse("gfx1100 v_add_f32 v0, s1, s2");
    assert_eq!(target.facts(&legal).unwrap().encoded(), target.encode(&legal).unwrap());
}

#[test]
fn locations_overlap_where_they_share_bits() {
    use NamedRegister::{ExecLo, FlatScratch, Vcc, VccHi, VccLo, XnackMaskLo};
    let overlap = |a: NamedRegister, b: NamedRegister| Location::from(a).overlaps(b.into());
    assert!(overlap(Vcc, VccHi) && overlap(VccLo, Vcc));
    assert!(!overlap(VccLo, VccHi) && !overlap(Vcc, ExecLo) && !overlap(FlatScratch, XnackMaskLo));

    let v1 = |half| Location::from(Register::new(RegisterFile::Vgpr, 1, 1).with_half(half));
    assert!(v1(Some(Half::Low)).overlaps(Register::new(RegisterFile::Vgpr, 0, 2).into()));
    assert!(!v1(Some(Half::Low)).overlaps(v1(Some(Half::High))));
    assert!(!v1(None).overlaps(Register::new(RegisterFile::Sgpr, 1, 1).into()));
}

const _: () = match Target::GFX900.facts(&ops::s_add_u32(s(0), s(1), s(2))) {
    Ok(facts) => assert!(facts.writes().overlaps(Location::Scc) && !facts.reads().overlaps(Location::Scc)),
    Err(_) => panic!(),
};

#[test]
fn the_bytes_decide_where_the_text_says_otherwise() {
    check_registers(
        "gfx1100 image_sample off, v4, s[8:15], s[4:7] dmask:0xf dim:1D => v[0:3] <- v4 s[8:15] s[4:7] exec_lo
        gfx1100 image_sample off, v4, s[8:15], s[4:7] dim:1D => <- v4 s[8:15] s[4:7] exec_lo
        gfx1030 image_load v0, v4, s[8:15] dmask:0x1 dim:1D r128 => v0 <- v4 s[8:11] exec_lo
        gfx900 s_setvskip s0, s1 => mode <- s0 s1 mode",
    );
}
