//! The constraints that a register allocator is given, and the errors for an assignment that violates them.

use amdgpu_isa::{
    Form, Instruction, Opcode, Target,
    backend::{Program, VirtualInstruction},
    operand::*,
    ops::*,
    select,
    symbol::Dim,
};

fn vgprs(id: u32, count: u32) -> Register {
    Register::new_virtual(RegisterFile::Vgpr, id, count)
}

fn sgprs(id: u32, count: u32) -> Register {
    Register::new_virtual(RegisterFile::Sgpr, id, count)
}

#[test]
fn reads_and_writes_name_virtual_registers_and_their_parts() {
    let (quad, address, base) = (vgprs(70_000, 4), vgprs(1, 1), sgprs(2, 2));
    let load = select!(global_load_b64(quad.part(2, 2).operand(), address.operand(), base.operand()));
    let constraints = Target::GFX90A.constraints(&load).unwrap();
    assert_eq!(format!("{:?} {:?}", constraints.writes(), constraints.reads()), "{%v70000[2:3]} {%v1, %s2[0:1], exec}");
    let found: Vec<_> =
        constraints.registers().iter().map(|it| (it.register().count(), it.alignment(), it.range())).collect();
    assert_eq!(found, [(2, 2, 0..255), (1, 1, 0..256), (2, 2, 0..101)]);
}

#[test]
fn an_operand_of_the_wrong_width_is_told_its_width() {
    let load = select!(flat_load_b32(vgprs(0, 1).operand(), vgprs(1, 1).operand(), OFF));
    assert_eq!(
        Target::GFX900.constraints(&load).unwrap_err().to_string(),
        "vaddr: %v1 has the wrong width; use 2 registers"
    );
}

#[test]
fn a_tied_or_partly_kept_result_is_read() {
    let (sum, a) = (vgprs(0, 1).operand(), vgprs(1, 1).operand());
    for (instruction, is_read) in [
        (select!(v_fmac_f32(sum, a, a)), true),
        (select!(v_mul_f32(sum, a, a)), false),
        (select!(v_mov_b32(sum, a).row_shr(1)), true),
        (select!(v_mov_b32(sum, a).row_shr(1).bound_ctrl()), false),
    ] {
        let constraints = Target::GFX1030.constraints(&instruction).unwrap();
        assert_eq!(
            (constraints.registers()[0].is_read(), constraints.registers()[0].is_written()),
            (is_read, true),
            "{instruction:?}"
        );
    }
}

#[test]
fn a_range_is_halved_only_where_no_longer_form_will_do() {
    let half = vgprs(0, 1).with_half(Some(Half::High)).operand();
    let end = |instruction| Target::GFX1100.constraints(&instruction).unwrap().registers()[0].range().end;
    assert_eq!(end(select!(v_add_f16(half, half, half))), 256);
    assert_eq!(end(select!(v_add_f16(half, half, half).with_form(Form::E32))), 128);
}

#[test]
fn a_lane_mask_is_fixed_only_where_no_form_names_it() {
    let (x, carry) = (vgprs(0, 1).operand(), sgprs(1, 2).operand());
    let fixed = |instruction| Target::GFX900.constraints(&instruction).unwrap().registers()[1].fixed();
    assert_eq!(fixed(select!(v_add_co_u32(x, carry, x, x))), None);
    let dpp = select!(v_add_co_u32(x, carry, x, x).row_shr(1));
    assert_eq!(fixed(dpp), Some(NamedRegister::Vcc));
    let assigned = dpp.assign(Target::GFX900, |id| Some([v(3).any(), VCC.any()][id as usize]));
    assert_eq!(assigned, Ok(v_add_co_u32(v(3), VCC, v(3), v(3)).row_shr(1)));
}

#[test]
fn an_address_list_has_a_constraint_for_each_entry() {
    let load = select!(image_load(vgprs(0, 1).operand(), OFF, sgprs(1, 8).operand()).dmask(1).dim(Dim::D2));
    let load = load.with_address_list(&[vgprs(3, 1), vgprs(2, 1)]);
    let constraints = Target::GFX1100.constraints(&load).unwrap();
    assert_eq!(constraints.registers().iter().map(|it| it.index()).collect::<Vec<_>>(), [0, 1, 1, 2]);
    let physical = [v(0).any(), s_range(8, 15).any(), v(9).any(), v(4).any()];
    let text =
        Target::GFX1100.display(&load.assign(Target::GFX1100, |id| Some(physical[id as usize])).unwrap()).to_string();
    assert_eq!(text, "image_load v0, [v4, v9], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D");
}

#[test]
fn a_wrong_assignment_is_named() {
    let operands = [vgprs(0, 8), vgprs(1, 8), vgprs(2, 8), vgprs(3, 8)].map(Register::operand);
    let wmma = VirtualInstruction::from(Instruction::new(Opcode::VWmmaF32_16x16x16F16)).with_operands(operands);
    let assign = |firsts: &[u32], count| {
        let outcome = wmma
            .assign(Target::GFX1100, |id| Some(Register::new(RegisterFile::Vgpr, *firsts.get(id as usize)?, count)));
        outcome.map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(assign(&[0, 8, 16, 0], 8), Ok(()));
    let clobber = |source| {
        Err(format!("v_wmma_f32_16x16x16_f16 writes %v0[0:7] before it has read {source}, so the two must not overlap"))
    };
    assert_eq!(assign(&[0, 0, 16, 24], 8), clobber("%v1[0:7]"));
    assert_eq!(assign(&[20, 0, 8, 24], 8), clobber("%v3[0:7]"));
    assert_eq!(assign(&[0, 8, 16], 8), Err("%v3[0:7] is not assigned".into()));
    assert_eq!(assign(&[0, 8, 16, 24], 4), Err("%v0[0:7] is not within Register(v[0:3]), its assignment".into()));
    assert!(assign(&[0, 8, 250, 24], 8).unwrap_err().starts_with("%v2[0:7] cannot have its assignment: src1: "));
}

#[test]
fn a_program_names_the_step_and_refuses_what_is_not_its_own() {
    let mut program = Program::new(Target::GFX900);
    let own = program.vgprs(1).operand();
    program.comment("first");
    program.emit(select!(v_not_b32(own, own))).unwrap();
    assert_eq!(program.assemble(|_| None::<Register>).unwrap_err().to_string(), "step 1: %v0 is not assigned");
    let foreign = program.emit(select!(v_not_b32(own, vgprs(5, 1).operand()))).unwrap_err();
    assert_eq!(foreign.to_string(), "%v5 is not a register of this program");
    assert!(program.emit(v_not_b32(own, own)).unwrap_err().to_string().ends_with("only within `select!`"));
}
