//! Cases in which naive legalizing would produce code that encodes, but does something else.

use amdgpu_isa::{
    Instruction, Modifier, Target,
    backend::{BackendError, CachePolicy, Program},
    operand::*,
    ops::*,
    select,
    symbol::{Dim, Select},
};

use crate::{legalizing::check, target};

#[track_caller]
fn assert_refused(target: Target, instruction: Instruction) {
    let outcome = target.legalize(instruction, |file, count| Some(Register::new(file, 40, count)));
    assert_eq!(outcome.unwrap_err(), target.encode(&instruction).unwrap_err().into());
}

#[test]
fn a_result_is_not_moved_after_a_jump_or_a_change_of_exec() {
    // The callee would need the return address before the move has run.
    assert_refused(Target::GFX900, s_swappc_b64(s_range(1, 2), s_range(4, 5)));
    assert_refused(Target::GFX900, s_call_b64(s_range(1, 2), int(4)));
    assert_refused(Target::GFX900, s_and_saveexec_b64(v_range(0, 1).any(), VCC));
    assert_refused(Target::GFX900, s_or_saveexec_b64(v_range(0, 1).any(), VCC));
    // A scalar move runs whatever `exec` is.
    let misaligned = s_and_saveexec_b64(s_range(1, 2), VCC);
    check(Target::GFX900, misaligned, "s_and_saveexec_b64 s[40:41], vcc; s_mov_b32 s1, s40; s_mov_b32 s2, s41");
}

#[test]
fn a_source_that_is_fetched_from_inactive_lanes_is_not_moved() {
    let shifted = v_mov_b32(v(0), s(1)).row_shr(1);
    assert_refused(Target::GFX1030, shifted.with_modifier(Modifier::Fi, 1));
    let expected = "v_mov_b32_e32 v40, s1; v_mov_b32_dpp v0, v40 row_shr:1 row_mask:0xf bank_mask:0xf";
    check(Target::GFX1030, shifted, expected);
}

#[test]
fn a_constant_is_not_moved_to_a_register_that_is_indexed() {
    assert_refused(Target::GFX1030, v_movrels_b32(v(0), int(5).any()));
    assert_refused(Target::GFX1030, s_movrels_b32(s(0), int(5).any()));
}

#[test]
fn a_sign_is_not_folded_into_a_constant_of_which_a_part_is_read() {
    // SDWA selects first and negates after. With its sign flipped, this constant would be an inline one.
    let add = select!(v_add_f32(v(0), -bits(0x8000_0001), v(1)).src0_sel(Select::Word0));
    let expected =
        "v_add_f32_sdwa v0, -s40, v1 dst_sel:DWORD dst_unused:UNUSED_PRESERVE src0_sel:WORD_0 src1_sel:DWORD";
    check(Target::GFX900, add, &format!("s_mov_b32 s40, 0x80000001; {expected}"));
}

#[test]
fn the_status_word_of_an_image_load_gets_a_register() {
    // With `lwe` the hardware returns one more word than the text names.
    assert_refused(Target::GFX90A, image_load(v_range(1, 2), v(8), s_range(0, 7)).dmask(3).lwe());

    let (target, result) = (Target::GFX1030, Register::new_virtual(RegisterFile::Vgpr, 0, 2));
    let load = select!(image_load(result.operand(), v(8), s_range(0, 7)).dmask(3).dim(Dim::D1).lwe());
    let constraints = target.constraints(&load).unwrap();
    assert_eq!((constraints.registers()[0].register().count(), constraints.registers()[0].range()), (3, 0..254));
    assert!(load.assign(target, |_| Some(v_range(0, 2).any())).is_ok());
    assert!(matches!(load.assign(target, |_| Some(v_range(0, 1).any())), Err(BackendError::UnfitAssignment { .. })));
}

#[test]
fn an_offset_in_bytes_stays_out_of_a_register_that_is_scaled() {
    // AMD's CDNA manuals: a scalar scratch access multiplies an SGPR's offset by 64, and takes a constant as bytes.
    let expected = "s_cselect_b32 s40, 1, 0; s_add_u32 s42, s2, 0x200000; s_addc_u32 s43, s3, 0; s_cmp_lg_u32 s40, 0; \
                    s_scratch_load_dword s0, s[42:43], 0x0";
    check(Target::GFX90A, s_scratch_load_dword(s(0), s_range(2, 3), int(0x20_0000)), expected);
    assert_refused(Target::GFX90A, s_scratch_load_dword(s(0), s_range(2, 3), int(8)).offset(16));

    let scaled = s_load_b32(s(0), s_range(2, 3), int(0x100_0000)).scale_offset();
    let expected = "s_add_nc_u64 s[40:41], s[2:3], 0x1000000; s_load_b32 s0, s[40:41], 0x0 scale_offset";
    check(Target::GFX1250, scaled, expected);
}

#[test]
fn a_scalar_offset_of_more_than_32_bits_goes_to_the_base() {
    let expected = "s_cselect_b32 s40, 1, 0; s_add_u32 s42, s2, 4; s_addc_u32 s43, s3, 2; s_cmp_lg_u32 s40, 0; \
                    s_load_dword s0, s[42:43], 0x0";
    check(Target::GFX900, s_load_b32(s(0), s_range(2, 3), int(0x2_0000_0004)), expected);
}

/// llc 22 keeps the offset in the instruction in the same cases.
#[test]
fn an_offset_that_the_hardware_misapplies_goes_to_the_address() {
    let flat = flat_load_b32(v(0), v_range(2, 3), OFF).offset(16);
    check(Target::GFX900, flat, "flat_load_dword v0, v[2:3] offset:16");
    check(Target::GFX1100, flat, "flat_load_b32 v0, v[2:3] offset:16");
    let sum = "v_add_co_u32 v40, s40, v2, 16; v_add_co_ci_u32_e64 v41, s40, v3, 0, s40";
    check(Target::GFX1010, flat, &format!("{sum}; flat_load_dword v0, v[40:41]"));
    let global = global_load_b32(v(0), v_range(2, 3), OFF).offset(-16);
    check(Target::GFX1010, global, "global_load_dword v0, v[2:3], off offset:-16");

    let scratch = scratch_load_u8(v(0), v(1), OFF).offset(-1);
    check(Target::GFX942, scratch, "v_add_u32_e32 v40, -1, v1; scratch_load_ubyte v0, v40, off");
    check(Target::GFX1010, scratch, "v_add_nc_u32_e32 v40, -1, v1; scratch_load_ubyte v0, v40, off");
    check(Target::GFX1100, scratch, "scratch_load_u8 v0, v1, off offset:-1");
    check(Target::GFX942, scratch.offset(1), "scratch_load_ubyte v0, v1, off offset:1");
}

#[test]
fn a_global_access_takes_the_same_operands_on_every_generation() {
    let base = s_range(2, 3);
    let accepted = [
        select!(global_load_b32(v(0), int(0).any(), base)),
        select!(global_load_b32(v(0), v(1), int(0).any())),
        select!(global_atomic_add_u32(OFF, v(1), int(1).any(), base)),
        select!(global_atomic_add_u32(OFF, v(1), s(0).any(), base)),
        select!(global_atomic_add_u64(v_range(2, 3), v(1), s_range(0, 1).any(), base)),
    ];
    for target in ["gfx600", "gfx803", "gfx900", "gfx1200"].map(target) {
        for instruction in accepted {
            Program::new(target).emit(instruction).unwrap_or_else(|error| panic!("{target} {instruction:?}: {error}"));
        }
        let no_result = target.apply_cache_policy(global_atomic_add_u32(OFF, v(1), v(2), base), CachePolicy::Returning);
        let refused = [
            no_result.unwrap(),
            select!(global_load_b32(v(0), v(1), s_range(4, 7))),
            select!(global_load_b32(v(0), -v_range(2, 3).any(), OFF).offset(9_000_000)),
        ];
        for instruction in refused {
            assert!(Program::new(target).emit(instruction).is_err(), "{target} {instruction:?}");
        }
    }
}

#[test]
fn an_atomics_data_is_moved_back_only_if_it_returns() {
    let atomic = buffer_atomic_add_u32(a(0), OFF, s_range(0, 3), int(0));
    let there = "v_accvgpr_read_b32 v40, a0; buffer_atomic_add v40, off, s[0:3], 0";
    check(Target::GFX908, atomic, there);
    check(Target::GFX908, atomic.glc(), &format!("{there} glc; v_accvgpr_write_b32 a0, v40"));
    assert_refused(Target::GFX908, atomic.glc().with_operand(0, int(1)));
}

#[test]
fn an_assignment_is_whole_registers_of_the_right_file() {
    let source = Register::new_virtual(RegisterFile::Vgpr, 0, 1).operand();
    let add = select!(v_add_f16(v(0), source, v(1)));
    assert!(add.assign(Target::GFX1100, |_| Some(v(5).any())).is_ok());
    for unfit in [s(5).any(), M0.any(), v(5).h().any(), -v(5).any()] {
        let outcome = add.assign(Target::GFX1100, |_| Some(unfit));
        assert!(matches!(outcome, Err(BackendError::UnfitAssignment { .. })), "{unfit:?}");
    }
}

#[test]
fn a_program_refuses_a_branch_by_a_number_and_tuples_that_cannot_be() {
    let mut program = Program::new(Target::GFX900);
    for branch in [s_branch(int(2)).into(), select!(s_call_b64(s_range(0, 1), int(2)))] {
        let refusal = program.emit(branch).unwrap_err().to_string();
        assert!(refusal.ends_with("is not for `emit`; give it a label with `branch` or `call`"), "{refusal}");
    }
    let too_wide = program.vgprs(33).operand();
    assert!(program.copy(too_wide, int(0)).unwrap_err().to_string().contains("a tuple has 1 to 32 registers"));
    let endless = Register::new(RegisterFile::Vgpr, 0, u32::MAX).operand();
    assert!(matches!(program.copy(endless, int(0)), Err(BackendError::CopyWidth { .. })));
    assert!(program.steps().is_empty());
}
