//! Branches, joins, loops and calls, and what cannot be followed.

use amdgpu_isa::{
    Target,
    sequence::{Kind, Options, Sequence},
};

use super::{assert_mends, text, verdicts};

const ALL: Options = Options::new();
const DPP: &str = "v_mov_b32_dpp v0, v1 row_shr:1";

fn load(vgpr: u32) -> String {
    format!("global_load_dword v{vgpr}, v[20:21], off")
}

fn bytes(sequence: &str) -> Vec<u8> {
    text::assemble(Target::GFX900, sequence).finish().unwrap().to_bytes()
}

#[test]
fn the_shorter_arm_of_a_diamond_decides() {
    // The branch is one of the five wait states on the short arm.
    for arms in ["s_cbranch_scc1 L1 ; s_nop 7 ; L1:", "s_cbranch_scc1 L2 ; s_nop 7 ; s_branch L2 ; L2:"] {
        assert_mends("gfx900", ALL, &format!("v_cmpx_eq_u32 vcc, v2, v3 ; {arms} ; +s_nop 3 ; {DPP}"));
    }
}

#[test]
fn the_path_with_the_fewest_younger_loads_decides() {
    let [first, second, third] = [0, 1, 2].map(load);
    let marked =
        format!("{first} ; {second} ; s_cbranch_scc1 L1 ; {third} ; L1: ; +s_waitcnt vmcnt(1) ; v_mov_b32 v9, v0");
    assert_mends("gfx900", ALL, &marked);
}

#[test]
fn a_loop_carries_hazards_and_loads_to_its_start() {
    assert_mends("gfx900", ALL, &format!("L1: ; +s_nop 0 ; {DPP} ; v_mov_b32 v1, 0 ; s_cbranch_scc1 L1"));
    let [first, second] = [0, 1].map(load);
    let marked = format!(
        "L1: ; +s_waitcnt vmcnt(1) ; v_mov_b32 v8, v0 ; {first} ; +s_waitcnt vmcnt(1) ; v_mov_b32 v8, v1 ; {second} ; s_branch L1"
    );
    assert_mends("gfx900", ALL, &marked);
}

#[test]
fn a_subroutine_is_followed_there_and_back() {
    let [first, second] = [0, 1].map(load);
    let marked = format!(
        "{first} ; s_call_b64 s[4:5], L1 ; +s_waitcnt vmcnt(0) ; v_mov_b32 v8, v1 ; s_endpgm ; \
         L1: ; +s_waitcnt vmcnt(0) ; v_mov_b32 v8, v0 ; {second} ; s_setpc_b64 s[4:5]"
    );
    assert_mends("gfx900", ALL, &marked);
}

#[test]
fn subroutines_that_share_a_register_return_to_their_own_callers() {
    let marked = format!(
        "s_call_b64 s[4:5], L1 ; v_mov_b32 v8, v0 ; s_call_b64 s[4:5], L2 ; s_endpgm ; \
         L1: ; s_setpc_b64 s[4:5] ; L2: ; {} ; s_setpc_b64 s[4:5]",
        load(0)
    );
    assert_mends("gfx900", ALL, &marked);
}

#[test]
fn a_jump_by_a_distance_from_the_program_counter_is_followed() {
    let jump = "s_getpc_b64 s[0:1] ; s_add_u32 s0, s0, lit(20) ; s_addc_u32 s1, s1, 0 ; s_setpc_b64 s[0:1] ; s_endpgm";
    assert_eq!(verdicts("gfx900", ALL, &format!("{jump} ; v_mov_b32 v8, v0")), [""; 0]);
    assert_eq!(
        verdicts("gfx900", ALL, &format!("{} ; {jump} ; v_mov_b32 v8, v0", load(0))),
        ["error plain_load_result"]
    );
}

#[test]
fn a_function_waits_when_it_starts_and_before_it_returns() {
    let all = "+s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)";
    assert_mends(
        "gfx900",
        ALL.as_function(),
        &format!("{all} ; {} ; +s_waitcnt vmcnt(0) ; s_setpc_b64 s[30:31]", load(0)),
    );

    let kernel = format!("{} ; s_call_b64 s[30:31], 2 ; v_mov_b32 v8, v0 ; s_endpgm", load(0));
    let code = bytes(&format!("{kernel} ; s_waitcnt 0 ; v_mov_b32 v8, v0 ; s_setpc_b64 s[30:31]"));
    let mut sequence = Sequence::new(Target::GFX900, &code);
    sequence.add_kernel(0);
    sequence.add_function(bytes(&kernel).len());
    assert_eq!(sequence.check(&ALL), []);
}

#[test]
fn what_cannot_be_followed_is_never_clean() {
    let indexed = "s_set_gpr_idx_on s0, gpr_idx(SRC0) ; v_mov_b32 v0, v4 ; s_set_gpr_idx_off";
    let banks = "s_cbranch_scc1 L1 ; s_set_vgpr_msb 1 ; L1: ; v_mov_b32 v0, v1";
    for (name, sequence, verdict) in [
        ("gfx900", "s_setpc_b64 s[0:1]", "unknown indirect_jump"),
        ("gfx900", "s_setpc_b64 s[30:31]", "unknown indirect_jump"),
        ("gfx900", "s_call_b64 s[4:5], L1 ; L1: ; s_setpc_b64 s[6:7]", "unknown indirect_jump"),
        ("gfx900", "s_branch 100", "unknown stray_branch"),
        ("gfx900", "s_branch 1 ; s_mov_b32 s0, 0x1234", "unknown stray_branch"),
        ("gfx900", "s_swappc_b64 s[30:31], s[0:1]", "warning unknown_callee"),
        ("gfx1030", &format!("{} ; v_movrels_b32 v0, v4", load(7)), "unknown plain_load_result"),
        ("gfx900", &format!("{} ; {indexed}", load(7)), "unknown plain_load_result"),
        ("gfx1250", banks, "unknown unknown_banks"),
        ("gfx1250", "s_setreg_b32 hwreg(HW_REG_MODE), s0 ; v_mov_b32 v0, v1", "unknown unknown_banks"),
    ] {
        assert_eq!(verdicts(name, ALL.only(Kind::Waits), sequence), [verdict], "{sequence}");
    }
    // A run-time index reaches only the registers from its base upwards.
    assert_eq!(verdicts("gfx1030", ALL, &format!("{} ; v_movrels_b32 v0, v4", load(3))), [""; 0]);
}

#[test]
fn words_that_do_not_decode_matter_only_if_control_reaches_them() {
    for (start, rules) in [("s_nop 0", &["not_code"][..]), ("s_endpgm", &[])] {
        for junk in [&[0xff; 8][..], &[0]] {
            let code = [&bytes(start), junk].concat();
            let found: Vec<_> = Sequence::new(Target::GFX900, &code).check(&ALL).iter().map(|it| it.rule()).collect();
            assert_eq!(found, rules);
        }
    }
}

#[test]
fn banks_decide_which_vgpr_an_operand_is() {
    let options = ALL.only(Kind::Waits);
    // The load's result is v256, which the move reads only with bank 1 for its first source.
    let load = "s_set_vgpr_msb 0x40 ; global_load_b32 v0, v[2:3], off";
    assert_mends("gfx1250", options, &format!("{load} ; s_set_vgpr_msb 0 ; v_mov_b32 v1, v0"));
    assert_mends("gfx1250", options, &format!("{load} ; s_set_vgpr_msb 1 ; +s_wait_loadcnt 0 ; v_mov_b32 v1, v0"));
}

#[test]
fn an_image_address_may_be_wider_than_its_bytes_show() {
    let sequence = format!("{} ; s_nop 0 ; image_load v8, v[0:1], s[0:7] dmask:0x1", load(1));
    assert_eq!(verdicts("gfx900", ALL, &sequence), ["error plain_load_result"]);
    let found = Sequence::new(Target::GFX900, &bytes(&sequence)).check(&ALL);
    assert!(matches!(&found[..], [only] if only.is_warning()), "{found:?}");
}

#[test]
fn blocks_give_the_control_flow_graph() {
    let code = bytes(
        "s_nop 0 ; L1: ; s_nop 0 ; s_cbranch_scc1 L1 ; s_call_b64 s[0:1], L2 ; s_setpc_b64 s[4:5] ; L2: ; s_setpc_b64 s[0:1]",
    );
    let blocks = Sequence::new(Target::GFX900, &code).blocks();
    let blocks: Vec<_> = blocks.iter().map(|it| (it.range(), it.successors().to_vec(), it.is_complete())).collect();
    let expected = [
        (0..4, vec![1], true),
        (4..12, vec![2, 1], true),
        (12..16, vec![4], true),
        (16..20, vec![], false),
        (20..24, vec![3], true),
    ];
    assert_eq!(blocks, expected);
}
