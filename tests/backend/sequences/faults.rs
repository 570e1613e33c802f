//! Faults that involve no register conflict, and faults that LLVM 22 does not mend. The remedies are those of the
//! manuals and of the reports that docs/hazards.md lists.

use amdgpu_isa::sequence::{Kind, Options, Placement};

use super::{assert_mends, findings, verdicts};

const ALL: Options = Options::new();
const ENTRY: &str = "global_prefetch_b8 v0, s[0:1] scope:SCOPE_SE ; v_nop ; s_wait_xcnt 0";
const LOAD_INTO_LDS: &str = "buffer_load_dword v0, s[0:3], 0 offen lds";

#[test]
fn a_finding_has_both_instructions_the_register_the_rule_and_the_remedy() {
    let [finding] = &findings("gfx900", ALL, "v_mov_b32 v1, 0 ; s_nop 0 ; v_mov_b32_dpp v0, v1 row_shr:1")[..] else {
        panic!("expected one finding");
    };
    assert_eq!((finding.offset(), finding.earlier().unwrap().0, finding.placement()), (8, 0, Placement::Before));
    assert_eq!(
        finding.to_string(),
        "dpp_source at 0x8 in `v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf`, after `v_mov_b32_e32 v1, 0` \
         at 0x0, on v1: DPP reads a VGPR too soon after it is written. It needs `s_nop 0` before it."
    );
}

#[test]
fn one_missing_wait_is_one_finding() {
    let uses = "v_mov_b32 v2, v0 ; v_mov_b32 v3, v0 ; v_mov_b32 v0, 0";
    assert_eq!(
        verdicts("gfx900", ALL, &format!("global_load_dword v0, v[4:5], off ; {uses}")),
        ["error plain_load_result"]
    );
}

#[test]
fn fresh_halves_of_one_operand_are_a_warning_since_llvm_writes_such_code() {
    let writes = "v_mov_b32 v2, 0 ; s_mov_b64 exec, s[0:1] ; v_mov_b32 v3, 0";
    let verdict = |read| verdicts("gfx1100 wave64", ALL, &format!("{writes} ; {read}"));
    assert_eq!(verdict("v_lshlrev_b64 v[4:5], 2, v[2:3]"), ["warning partial_forward"]);
    assert_eq!(verdict("v_add_f32 v4, v2, v3"), ["error partial_forward"]);
}

#[test]
fn a_load_of_one_half_follows_a_load_of_the_register_in_order() {
    // LLVM 22 adds no wait to these.
    assert_mends(
        "gfx900",
        ALL.only(Kind::Waits),
        "scratch_load_dword v2, v0, off ; scratch_load_short_d16_hi v2, off, s0",
    );
    assert_mends(
        "gfx1100",
        ALL.only(Kind::Waits),
        "scratch_load_b32 v2, v0, off ; scratch_load_d16_hi_b16 v2, off, s0",
    );
}

#[test]
fn what_llvm_adds_in_longer_sequences_is_added() {
    assert_mends("gfx908", ALL, "v_accvgpr_write_b32 a0, v1 ; +s_nop 2 ; v_accvgpr_write_b32 a0, v2");
    let clause = "global_store_dword v[4:5], v3, off ; +s_nop 0 ; global_load_dword v4, v[0:1], off";
    assert_mends("gfx900", ALL, clause);
    assert_mends("gfx1030", ALL, "ds_gws_sema_v gds ; +s_waitcnt lgkmcnt(0) ; s_waitcnt_vscnt null, 0 ; s_endpgm");
    let wait = "s_waitcnt_depctr depctr_va_sdst(0)";
    let writes = format!("v_readlane_b32 s0, v7, s4 ; +{wait} ; v_readlane_b32 s1, v7, s4 ; +{wait}");
    assert_mends("gfx1100 wave64", ALL, &format!("v_cndmask_b32_e64 v4, v5, v6, s[0:1] ; {writes} ; s_endpgm"));
}

#[test]
fn lds_accesses_finish_before_a_barrier() {
    assert_mends("gfx90a", ALL, "ds_write_b32 v0, v1 ; +s_waitcnt lgkmcnt(0) ; s_barrier");
    assert_mends("gfx1030", ALL, "ds_read_b32 v0, v1 ; +s_waitcnt lgkmcnt(0) ; s_barrier");
    assert_mends(
        "gfx1200",
        ALL,
        "flat_store_b32 v[0:1], v2 ; +s_wait_dscnt 0 ; s_barrier_signal -1 ; s_barrier_wait -1",
    );
    assert_mends("gfx1100", ALL, "ds_bpermute_b32 v0, v1, v2 ; global_store_b32 v[2:3], v1, off ; s_barrier");
    assert_mends("gfx90a", ALL.only(Kind::Waits), "ds_write_b32 v0, v1 ; s_barrier");
}

#[test]
fn a_load_into_lds_finishes_before_lds_is_used() {
    for user in ["ds_read_b32 v1, v2", "s_barrier"] {
        assert_mends("gfx942", ALL, &format!("{LOAD_INTO_LDS} ; +s_waitcnt vmcnt(0) ; {user}"));
        assert_eq!(verdicts("gfx942", ALL, &format!("{LOAD_INTO_LDS} ; {user}")), ["error first_lds_load"]);
        // With two buffers, one is read while the other fills.
        let pipelined = format!("{LOAD_INTO_LDS} ; {LOAD_INTO_LDS} ; s_waitcnt vmcnt(1) ; {user}");
        assert_eq!(verdicts("gfx942", ALL, &pipelined), ["warning lds_load"]);
        assert_mends("gfx942", ALL, &pipelined.replace("vmcnt(1)", "vmcnt(1) => s_waitcnt vmcnt(0)"));
        assert_mends("gfx942", ALL.assume_lds_is_disjoint(), &pipelined);
    }
    let copy = "global_load_async_to_lds_b32 v1, v[2:3], off ; +s_wait_asynccnt 0 ; s_barrier_signal -1";
    assert_mends("gfx1250", ALL, &format!("{ENTRY} ; {copy}"));
}

#[test]
fn a_flat_access_may_go_to_lds_unless_the_caller_says_otherwise() {
    let loads = "flat_load_dword v0, v[2:3] ; flat_load_dword v1, v[2:3]";
    assert_mends("gfx803", ALL, &format!("{loads} ; +s_waitcnt vmcnt(0) lgkmcnt(0) ; v_mov_b32 v4, v0"));
    assert_mends("gfx803", ALL.assume_flat_is_global(), &format!("{loads} ; +s_waitcnt vmcnt(1) ; v_mov_b32 v4, v0"));
}

#[test]
fn m0_is_set_once_before_lds_is_accessed() {
    assert_mends("gfx803", ALL, "+s_mov_b32 m0, -1 ; L1: ; ds_write_b32 v0, v1 ; s_cbranch_scc1 L1");
    assert_mends("gfx600", ALL, "s_mov_b32 m0, 0x100 ; ds_write_b32 v0, v1");
    assert_mends("gfx900", ALL, "ds_write_b32 v0, v1");
    let on_one_path = "s_cbranch_scc1 L1 ; s_mov_b32 m0, -1 ; L1: ; ds_write_b32 v0, v1";
    assert_eq!(verdicts("gfx700", ALL, on_one_path), ["error m0_unset"]);
}

#[test]
fn vccz_is_refreshed_and_scalar_stores_are_written_back() {
    assert_mends("gfx900", ALL, "s_mov_b32 vcc_lo, 0 ; +s_mov_b64 vcc, vcc ; s_cbranch_vccz L1 ; L1:");
    let load = "s_load_dword s0, s[0:1], 0 ; s_mov_b64 vcc, 0";
    assert_mends(
        "gfx700",
        ALL,
        &format!("{load} ; +s_waitcnt lgkmcnt(0) ; +s_mov_b64 vcc, vcc ; s_cbranch_vccz L1 ; L1:"),
    );
    assert_mends("gfx803", ALL, &format!("{load} ; s_cbranch_vccz L1 ; L1:"));
    assert_mends("gfx900", ALL, "s_store_dword s2, s[0:1], 0 ; +s_dcache_wb ; s_endpgm");
}

#[test]
fn a_gfx1250_kernel_starts_with_a_lone_prefetch() {
    assert_eq!(verdicts("gfx1250", ALL, "s_endpgm"), ["warning entry_sequence"]);
    assert_mends("gfx1250", ALL, "+global_prefetch_b8 v0, s[0:1] scope:SCOPE_SE ; +v_nop ; s_endpgm");
    assert_mends("gfx1250", ALL.as_function(), "+s_wait_loadcnt_dscnt 0 ; +s_wait_kmcnt 0 ; s_set_pc_i64 s[30:31]");
}

#[test]
fn faults_that_llvm_leaves_are_warnings_and_are_mended() {
    let mfmas = [
        "v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[4:7], a[0:3]",
        "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]",
    ];
    let wmma = format!("{ENTRY} ; v_wmma_f32_16x16x32_f16 v[0:7], v[16:23], v[24:31], v[8:15]");
    let pair = "v_dual_mul_f32 v4, v0, v8 :: v_dual_mul_f32 v5, v2, v9";
    for (name, rule, first, remedy, then) in [
        (
            "gfx942",
            "wide_store_with_offset",
            "buffer_store_dwordx4 v[0:3], off, s[0:3], s4",
            "+s_nop 0",
            "v_mov_b32 v1, 0",
        ),
        ("gfx950", "mixed_accumulator", mfmas[0], "+s_nop 4", mfmas[1]),
        ("gfx1250", "wmma_accumulator_overwrite", &wmma, "+v_nop ; +v_nop ; +v_nop ; +v_nop", "v_mov_b32 v8, 0"),
        ("gfx1100", "pair_parity", "v_mov_b32 v2, 0", "+s_waitcnt_depctr depctr_va_vdst(0)", pair),
        (
            "gfx700",
            "vmem_sgpr_early",
            "v_readfirstlane_b32 s4, v0",
            "+s_nop 4",
            "buffer_load_dword v0, off, s[0:3], s4",
        ),
    ] {
        assert_eq!(verdicts(name, ALL, &format!("{first} ; {then}")), [format!("warning {rule}")]);
        assert_mends(name, ALL, &format!("{first} ; {remedy} ; {then}"));
    }
}

#[test]
fn faults_of_one_instruction_are_warnings_with_advice() {
    let pair = |source| format!("v_dual_add_f64 v[0:1], v[4:5], v[8:9] :: v_dual_mov_b32 v6, {source}");
    for (faulty, sound, rule) in [
        (&*pair("v15"), &*pair("v14"), "wide_pair_last_vgpr"),
        ("v_rcp_bf16_e64 v0.l, 1.0", "v_rcp_bf16_e64 v0.l, 1.0 op_sel:[1,0]", "bfloat16_constant"),
    ] {
        let found = findings("gfx1250", ALL, &format!("{ENTRY} ; {faulty}"));
        assert!(
            matches!(&found[..], [it] if it.rule() == rule && it.is_warning() && it.advice().is_some()),
            "{found:?}"
        );
        assert_eq!(findings("gfx1250", ALL, &format!("{ENTRY} ; {sound}")), []);
    }
}

/// The expected code is how clang-22 ends a kernel.
#[test]
fn a_nop_comes_before_the_vgprs_are_freed() {
    let end = "global_store_b32 v2, v0, s[0:1] ; +s_nop 0 ; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) ; s_endpgm";
    assert_mends("gfx1100", ALL, end);
    assert_mends("gfx1200", ALL, end);
}

#[test]
fn expert_scheduling_mode_needs_two_more_waits() {
    let set = |mode| format!("s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), {mode}");
    let marked = "v_mov_b32 v0, 0 ; +s_wait_alu depctr_va_vdst(0) ; global_store_b32 v0, v1, s[0:1] ; \
                  +s_wait_alu depctr_vm_vsrc(0) ; v_mov_b32 v1, 0";
    assert_mends("gfx1200", ALL, &format!("{} ; {marked}", set(2)));
    let usual = "v_mov_b32 v0, 0 ; global_store_b32 v0, v1, s[0:1] ; v_mov_b32 v1, 0";
    assert_mends("gfx1200", ALL, &format!("{} ; {} ; {usual}", set(2), set(0)));
}

#[test]
fn a_shift_moves_off_the_last_vgpr() {
    let swap = "+v_swap_b32 v5, v7";
    assert_mends(
        "gfx90a",
        ALL,
        &format!("{swap} ; v_lshlrev_b64 v[0:1], v7, v[2:3] => v_lshlrev_b64 v[0:1], v5, v[2:3] ; {swap}"),
    );
    let swaps = "+v_swap_b32 v2, v6 ; +v_swap_b32 v3, v7";
    assert_mends(
        "gfx90a",
        ALL,
        &format!("{swaps} ; v_lshlrev_b64 v[6:7], v7, v[4:5] => v_lshlrev_b64 v[2:3], v3, v[4:5] ; {swaps}"),
    );
    assert_mends("gfx90a", ALL, "v_lshlrev_b64 v[0:1], v7, v[2:3] ; v_mov_b32 v8, 0");
}

#[test]
fn a_clause_matters_only_where_xnack_may_be_on() {
    let clause = "global_load_dword v0, v[2:3], off ; +s_nop 0 ; global_load_dword v2, v[4:5], off";
    assert_mends("gfx900", ALL, clause);
    assert_mends("gfx900:xnack-", ALL, &clause.replace("+s_nop 0 ; ", ""));
}

#[test]
fn each_half_of_a_vgpr_is_waited_for_alone() {
    let halves = "ds_load_u16_d16 v0, v1 ; ds_load_u16_d16_hi v0, v1 ; s_waitcnt lgkmcnt(1)";
    assert_eq!(verdicts("gfx1100", ALL, &format!("{halves} ; global_store_b16 v[2:3], v0, off")), [""; 0]);
    assert_eq!(
        verdicts("gfx1100", ALL, &format!("{halves} ; global_store_d16_hi_b16 v[2:3], v0, off")),
        ["error load_result"]
    );
}
