//! Each excuse takes a case of its kind, and refuses a similar one in which we really lack a wait.

use amdgpu_isa::Target;

use super::{Reduced, reduced_addition};
use crate::sequences::{additions::additions, text};

/// LLVM adds the statements that start with `+`, and lacks those that start with `-`.
fn excuse(target: Target, sequence: &str, is_on_a_path: bool) -> Option<&'static str> {
    let side = |own: char, other: char| {
        let statements = sequence.split(text::SEPARATOR).filter(|it| !it.starts_with(other));
        let statements: Vec<_> = statements.map(|it| it.trim_start_matches(own)).chain(["s_endpgm"]).collect();
        text::assemble(target, &statements.join(text::SEPARATOR)).finish().unwrap()
    };
    let addition = additions(&side('-', '+'), &side('+', '-')).remove(0);
    reduced_addition(&Reduced { addition, is_on_a_path })
}

#[track_caller]
fn assert_tells_apart(name: &str, target: Target, excused: &str, real: &str) {
    assert_eq!(excuse(target, excused, true), Some(name));
    assert_eq!(excuse(target, real, true), None);
}

#[test]
fn an_addition_that_a_straight_path_needs_is_not_blamed_on_control_flow() {
    let product = "v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[6:7], a[4:7]";
    let products = format!("{product} ; L1: ; +s_nop 5 ; {product} ; s_branch L1");
    let load = "scratch_load_dword v4, v1, off ; +s_waitcnt vmcnt(0) ; L1: ; v_mov_b32 v0, v4 ; s_branch L1";
    for (name, sequence) in [("Passes of another path", products.as_str()), ("Drained before a loop", load)] {
        assert_eq!(excuse(Target::GFX942, sequence, false), Some(name));
        assert_eq!(excuse(Target::GFX942, sequence, true), None);
    }
}

#[test]
fn a_parameter_load_must_wait_for_a_user_of_its_register() {
    let load = "-lds_param_load v6, attr0.x wait_vdst:15 ; +lds_param_load v6, attr0.x wait_vdst:0";
    let (drain, user) = ("lds_param_load v2, attr0.x wait_vdst:0", "v_add_f32 v2, -v6, v1");
    let (excused, real) = (format!("{user} ; {drain} ; {load}"), format!("{drain} ; {user} ; {load}"));
    assert_tells_apart("A parameter load's own wait", Target::GFX1100, &excused, &real);
    let (excused, real) = (format!("v_exp_f32 v5, v1 ; {load}"), format!("v_sqrt_f64 v[0:1], v[5:6] ; {load}"));
    assert_tells_apart("After any transcendental", Target::GFX1100, &excused, &real);
}

#[test]
fn a_load_must_wait_for_a_sample_into_its_tuple() {
    let sample = "image_sample v2, v6, s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_1D";
    let load = "global_load_b32 v0, v[6:7], off";
    let tuple = "-s_waitcnt vmcnt(1) ; +s_waitcnt vmcnt(0) ; global_load_b128 v[0:3], v1, s[4:5]";
    let (excused, real) = (format!("{sample} ; {load} ; {tuple}"), format!("{load} ; {sample} ; {tuple}"));
    assert_tells_apart("All of a tuple", Target::GFX1100, &excused, &real);
}

#[test]
fn a_write_must_wait_for_an_export_that_reads_the_register() {
    let start = "lds_param_load v3, attr0.x ; exp mrt0 v4, off, off, off ; +s_waitcnt expcnt(0)";
    let (excused, real) = (format!("{start} ; v_mov_b32 v0, v4"), format!("{start} ; v_mov_b32 v4, v0"));
    assert_tells_apart("Another counter's register", Target::GFX1100, &excused, &real);
}

#[test]
fn a_scalar_store_that_reaches_the_end_must_be_written_back() {
    let sequence = |branch| format!("s_store_dword s7, s[0:1], 0 ; L1: ; {branch} L1 ; +s_dcache_wb");
    assert_tells_apart("Write-back at every end", Target::GFX942, &sequence("s_branch"), &sequence("s_cbranch_scc1"));
}

#[test]
fn only_a_remedy_that_is_there_can_be_added_again() {
    let sequence = |nops| format!("{nops} ; +v_nop ; s_setreg_b32 hwreg(1, 0, 1), s0");
    assert_tells_apart("Added again", Target::GFX1250, &sequence("v_nop ; v_nop"), &sequence("v_nop"));
}

#[test]
fn an_interpolation_must_wait_as_long_as_llvm_would() {
    let sequence = |count| format!("+s_waitcnt expcnt(0) ; v_interp_p10_f32 v0, v5, v4, v0 wait_exp:{count}");
    assert_tells_apart("An interpolation's own wait", Target::GFX1100, &sequence(0), &sequence(1));
}
