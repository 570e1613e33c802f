//! How `Assembler::mend` places what it inserts.

use amdgpu_isa::{
    AssembleError, Assembler, Target,
    operand::{int, s, s_range, v},
    ops::*,
    sequence::{Kind, Options},
};

use super::{assert_mends, text};

const ALL: Options = Options::new();
const DPP: &str = "v_mov_b32_dpp v0, v1 row_shr:1";

fn load(vgpr: u32) -> String {
    format!("global_load_dword v{vgpr}, v[20:21], off")
}

#[test]
fn instructions_in_between_count_and_a_nop_grows() {
    let write = "v_cmpx_eq_u32 vcc, v2, v3";
    assert_mends("gfx900", ALL, &format!("{write} ; s_mov_b32 s0, 0 ; +s_nop 3 ; {DPP}"));
    assert_mends("gfx900", ALL, &format!("{write} ; s_nop 1 => s_nop 4 ; {DPP}"));
    assert_mends("gfx900", ALL, &format!("{} ; {write} ; +s_waitcnt vmcnt(0) ; +s_nop 3 ; {DPP}", load(1)));
    let mfma = "v_mfma_f32_32x32x1f32 a[0:31], v0, v1, a[0:31]";
    assert_mends("gfx90a", ALL, &format!("{mfma} ; s_nop 3 => s_nop 15 ; +s_nop 2 ; v_accvgpr_read_b32 v0, a0"));
}

#[test]
fn a_wait_merges_with_the_one_before_it_and_is_never_weakened() {
    let both = format!("{} ; {} ; ds_read_b32 v2, v9", load(0), load(1));
    assert_mends(
        "gfx900",
        ALL,
        &format!("{both} ; s_waitcnt lgkmcnt(0) => s_waitcnt vmcnt(1) lgkmcnt(0) ; v_mov_b32 v9, v0"),
    );
    assert_mends("gfx900", ALL, &format!("{both} ; s_waitcnt vmcnt(0) expcnt(0) ; v_mov_b32 v9, v0"));
    assert_mends("gfx1200", ALL, &format!("{both} ; s_wait_dscnt 0 => s_wait_loadcnt_dscnt 0x100 ; v_mov_b32 v9, v0"));
    let parameter = "lds_param_load v0, attr0.x wait_vdst:15";
    let interpolate = "v_interp_p10_f32 v1, v0, v2, v0 wait_exp:";
    assert_mends("gfx1100", ALL, &format!("{parameter} ; {interpolate}7 => {interpolate}0"));
}

#[test]
fn a_wait_that_must_come_directly_before_is_not_merged_across_a_nop() {
    // LLVM 22 puts this wait on both sides.
    let wait = "+s_wait_alu depctr_vm_vsrc(0)";
    let arrival = format!("{wait} ; ds_atomic_async_barrier_arrive_b64 v1 ; {wait} ; s_endpgm");
    assert_mends("gfx1250", ALL.only(Kind::Hazards), &format!("s_wait_alu depctr_va_vcc(0) ; s_nop 0 ; {arrival}"));
}

#[test]
fn a_wait_goes_before_a_clause() {
    let clause = format!("s_clause 1 ; {} ; global_load_dword v3, v[0:1], off", load(2));
    assert_mends("gfx1030", ALL, &format!("{} ; +s_waitcnt vmcnt(0) ; {clause}", load(0)));
}

#[test]
fn a_wait_for_a_member_that_could_wait_by_itself_also_goes_before_the_clause() {
    let clause = "s_clause 1 ; v_interp_p10_f32 v2, v1, v0, v1 wait_exp:7 ; v_interp_p10_f32 v3, v1, v0, v1 wait_exp:7";
    assert_mends("gfx1100", ALL, &format!("lds_param_load v1, attr0.x ; +s_waitcnt expcnt(0) ; {clause}"));
}

#[test]
fn a_clause_that_needs_its_own_result_is_cut_short() {
    let dependent = "+s_waitcnt vmcnt(0) ; global_load_dword v3, v[0:1], off";
    assert_mends("gfx1030", ALL, &format!("s_clause 2 => s_clause 1 ; {} ; {} ; {dependent}", load(0), load(1)));
    assert_mends("gfx1030", ALL, &format!("s_clause 1 => s_nop 0 ; {} ; {dependent}", load(0)));
}

#[test]
fn labels_numeric_branches_data_and_alignment_move_with_the_code() {
    let mut asm = text::assemble(Target::GFX900, &format!("s_cbranch_scc1 3 ; {} ; v_mov_b32 v1, v0", load(0)));
    let (here, table) = (asm.label("here"), asm.label("table"));
    asm.emit(s_getpc_b64(s_range(0, 1))).unwrap();
    asm.bind(here).unwrap();
    asm.emit_with_distance(|distance| s_add_u32(s(0), s(0), distance), here, table).unwrap();
    asm.emit(s_endpgm()).unwrap();
    asm.align(32).unwrap();
    asm.bind(table).unwrap();
    asm.data(&[0xffff_ffff, 7]);
    asm.mend(&ALL).unwrap();

    let code = asm.finish().unwrap();
    assert_eq!((code.offset_of(here), code.offset_of(table), code.alignment()), (Some(24), Some(64), 32));
    assert_eq!(
        (code.as_words()[0] & 0xffff, code.as_words()[7], &code.as_words()[16..]),
        (4, 40, &[0xffff_ffff, 7][..])
    );
}

#[test]
fn padding_is_not_counted_on() {
    let mut asm = text::assemble(Target::GFX900, "v_mov_b32 v1, 0");
    asm.align(16).unwrap();
    asm.emit(Target::GFX900.parse(DPP).unwrap()).unwrap();
    asm.mend(&ALL).unwrap();
    assert!(text::show(&asm.finish().unwrap()).contains("s_nop 0 ; s_nop 1 ; v_mov_b32_dpp"));
}

#[test]
fn a_label_after_the_program_counter_is_read_stays_there() {
    let mut asm = text::assemble(Target::GFX1200, "v_mov_b32 v0, s0 ; s_getpc_b64 s[0:1]");
    let (here, end) = (asm.label("here"), asm.label("end"));
    asm.bind(here).unwrap();
    asm.emit_with_distance(|distance| s_add_u32(s(0), s(0), distance), here, end).unwrap();
    asm.bind(end).unwrap();
    asm.mend(&ALL).unwrap();
    let shown = text::show(&asm.finish().unwrap());
    assert!(
        shown.ends_with("s_getpc_b64 s[0:1] ; s_wait_alu depctr_sa_sdst(0) ; s_add_co_u32 s0, s0, lit(0xc)"),
        "{shown}"
    );
}

#[test]
fn a_distance_that_is_a_number_is_refused() {
    let sequence = format!("s_getpc_b64 s[0:1] ; s_add_u32 s0, s0, 0x100 ; {} ; v_mov_b32 v1, v0", load(0));
    let mut asm = text::assemble(Target::GFX900, &sequence);
    let size = asm.offset();
    assert!(matches!(asm.mend(&ALL), Err(AssembleError::FixedDistance { offset: 4, .. })));
    assert_eq!(asm.offset(), size);
}

#[test]
fn an_indirect_jump_is_an_error_and_leaves_with_no_load_in_flight() {
    let mut asm = text::assemble(Target::GFX900, &format!("{} ; s_setpc_b64 s[0:1]", load(0)));
    let error = asm.mend(&ALL).unwrap_err();
    assert!(matches!(error, AssembleError::Unmended { offset: 12, .. }), "{error}");
    assert!(text::show(&asm.finish().unwrap()).ends_with("s_waitcnt vmcnt(0) ; s_setpc_b64 s[0:1]"));
}

#[test]
fn a_mended_branch_avoids_the_faulty_offset() {
    let mut asm = Assembler::new(Target::GFX1010);
    let end = asm.label("end");
    asm.branch(s_cbranch_scc1, end).unwrap();
    asm.emit(global_load_b32(v(0), v(2), s_range(0, 1))).unwrap();
    (0..60).for_each(|_| asm.emit(v_mov_b32(v(1), v(0))).unwrap());
    asm.bind(end).unwrap();
    asm.emit(s_mov_b32(s(4), int(0))).unwrap();
    asm.mend(&ALL).unwrap();
    assert_eq!(asm.finish().unwrap().as_words()[0] & 0xffff, 0x40);
}

/// The hints are those of `llc-22 -run-pass=amdgpu-insert-delay-alu`.
#[test]
fn delay_hints_are_added_on_request() {
    let hints = ALL.with_delay_hints();
    let add = "v_add_nc_u32 v0, v0, v0";
    assert_mends("gfx1100", hints, &format!("{add} ; +s_delay_alu instid0(VALU_DEP_1) ; {add}"));
    assert_mends("gfx1100", hints, &format!("{add} ; v_mov_b32 v1, 0 ; +s_delay_alu instid0(VALU_DEP_2) ; {add}"));
    let both = "+s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)";
    assert_mends("gfx1200", hints, &format!("{add} ; {both} ; {add} ; {add}"));
    assert_mends("gfx1150", hints, &format!("v_exp_f32 v0, v0 ; +s_delay_alu instid0(TRANS32_DEP_1) ; {add}"));
    assert_mends("gfx1100", hints, "s_mov_b32 s0, 0 ; +s_delay_alu instid0(SALU_CYCLE_1) ; v_add_nc_u32 v0, s0, v0");
    assert_mends("gfx1030", hints, &format!("{add} ; {add}"));
    assert_mends("gfx1100", ALL, &format!("{add} ; {add}"));
}
