//! How legalizing fixes each kind of encoding error. The texts are as llvm-mc 22 prints them.

use amdgpu_isa::{
    Form, Instruction, Modifier, Target,
    backend::{BackendError, Program, VirtualInstruction},
    operand::*,
    ops::*,
    select,
};

use crate::{assembled, scalar_model::Wave, text};

fn legalized(target: Target, instruction: impl Into<VirtualInstruction>) -> String {
    let mut program = Program::new(target);
    program.emit(instruction).unwrap();
    text(&assembled(&program).finish().unwrap())
}

#[track_caller]
pub fn check(target: Target, instruction: impl Into<VirtualInstruction>, expected: &str) {
    assert_eq!(legalized(target, instruction), expected);
}

#[test]
fn commuting_or_another_form_needs_no_move() {
    check(Target::GFX900, v_sub_f32(v(0), v(1), float(2.5)), "v_subrev_f32_e32 v0, 0x40200000, v1");
    check(Target::GFX900, v_add_f32(v(0), s(1), int(2)).with_form(Form::E32), "v_add_f32_e64 v0, s1, 2");
    check(Target::GFX900, v_mul_f32(v(0), -float(2.5), v(1)), "v_mul_f32_e32 v0, 0xc0200000, v1");
    check(Target::GFX900, v_add_f32(v(0), v(1), v(2)).with_form(Form::E64), "v_add_f32_e64 v0, v1, v2");
}

#[test]
fn the_fewest_sources_are_moved() {
    check(Target::GFX900, v_fma_f32(v(0), s(0), s(1), s(0)), "v_mov_b32_e32 v40, s1; v_fma_f32 v0, s0, v40, s0");
    check(Target::GFX1030, v_fma_f32(v(0), s(0), s(1), s(2)), "v_mov_b32_e32 v40, s2; v_fma_f32 v0, s0, s1, v40");
    check(
        Target::GFX900,
        v_mad_u32_u24(v(0), int(1000), v(1), int(1000)),
        "s_movk_i32 s40, 0x3e8; v_mad_u32_u24 v0, s40, v1, s40",
    );
    check(Target::GFX900, s_add_u32(s(0), int(70_000), int(1000)), "s_movk_i32 s40, 0x3e8; s_add_u32 s0, 0x11170, s40");
    check(
        Target::GFX900,
        v_fma_f64(v_range(0, 1), v_range(2, 3), float(3.0), v_range(4, 5)),
        "s_brev_b64 s[40:41], 0x1002; v_fma_f64 v[0:1], v[2:3], s[40:41], v[4:5]",
    );
    check(
        Target::GFX900,
        v_writelane_b32(v(0), s(0), s(1)),
        "s_mov_b32 s40, m0; s_mov_b32 m0, s1; v_writelane_b32 v0, s0, m0; s_mov_b32 m0, s40",
    );
    // An `Instruction` has no room for a third literal.
    let three = legalized(Target::GFX1100, select!(v_fma_f32(v(0), float(1.5), float(2.5), float(3.5))));
    assert_eq!(three, "s_bfm_b32 s40, 8, 22; v_mov_b32_e32 v40, 0x40600000; v_fma_f32 v0, s40, 0x40200000, v40");
}

#[test]
fn registers_move_between_files_and_to_aligned_places() {
    check(
        Target::GFX908,
        v_add_f32(a(0), a(1), v(2)),
        "v_accvgpr_read_b32 v40, a1; v_add_f32_e32 v41, v40, v2; v_accvgpr_write_b32 a0, v41",
    );
    check(
        Target::GFX90A,
        ds_store_b64(v(0), v_range(1, 2)),
        "v_mov_b32_e32 v40, v1; v_mov_b32_e32 v41, v2; ds_write_b64 v0, v[40:41]",
    );
    check(Target::GFX900, v_add_co_u32(v(0), NULL, v(1), v(2)), "v_add_co_u32_e64 v0, s[40:41], v1, v2");
}

#[test]
fn a_result_that_is_written_early_is_kept_from_its_sources() {
    let mad = v_mad_u64_u32(v_range(0, 1), s(0), v(1), v(2), int(0));
    check(Target::GFX1100, mad, "v_mov_b32_e32 v40, v1; v_mad_u64_u32 v[0:1], s0, v40, v2, 0");
    check(Target::GFX1200, mad, "v_mad_co_u64_u32 v[0:1], s0, v1, v2, 0");
}

#[test]
fn an_offset_is_split() {
    check(
        Target::GFX900,
        ds_load_b32(v(0), v(1)).offset(65_540),
        "v_add_u32_e32 v40, 20, v1; ds_read_b32 v0, v40 offset:65520",
    );
    check(
        Target::GFX900,
        buffer_load_b32(v(0), OFF, s_range(0, 3), int(0)).offset(4100),
        "v_mov_b32_e32 v40, 20; buffer_load_dword v0, v40, s[0:3], 0 offen offset:4080",
    );
    check(
        Target::GFX900,
        buffer_load_b32(v(0), v(1), s_range(0, 3), int(0)).idxen().offset(4100),
        "v_mov_b32_e32 v40, v1; v_mov_b32_e32 v41, 20; buffer_load_dword v0, v[40:41], s[0:3], 0 idxen offen offset:4080",
    );
    check(
        Target::GFX1030,
        global_load_b32(v(0), v_range(2, 3), OFF).offset(-5000),
        "v_add_co_u32 v40, s40, v2, 0xffffec78; v_add_co_ci_u32_e64 v41, s40, v3, -1, s40; global_load_dword v0, v[40:41], off",
    );
    check(
        Target::GFX600,
        s_load_b32(s(0), s_range(2, 3), int(2048)),
        "s_movk_i32 s40, 0x800; s_load_dword s0, s[2:3], s40",
    );
    check(
        Target::GFX1100,
        scratch_load_b32(v(0), OFF, OFF).offset(4100),
        "v_mov_b32_e32 v40, 20; scratch_load_b32 v0, v40, off offset:4080",
    );
}

#[test]
fn a_scalar_base_gets_its_part_of_an_offset_and_scc_stays() {
    for (target, offset) in [Target::GFX900, Target::GFX1100, Target::GFX1200]
        .into_iter()
        .flat_map(|it| [(it, 9_000_000), (it, -9_000_000)])
    {
        for scc in [false, true] {
            let mut program = Program::new(target);
            program.emit(global_load_b32(v(0), v(1), s_range(2, 3)).offset(offset)).unwrap();
            let code = assembled(&program).finish().unwrap();
            let mut wave = Wave { scc, ..Wave::default() };
            wave.set(s_range(2, 3).value(), 0x5_ffff_ff00);
            let mut instructions: Vec<Instruction> =
                text(&code).split("; ").map(|it| target.parse(it).unwrap()).collect();
            let load = instructions.pop().unwrap();
            instructions.iter().for_each(|it| _ = wave.step(target, it, 0));
            let address =
                wave.get(load.operand(2).unwrap().value(), true) as i64 + load.modifier(Modifier::Offset).unwrap();
            assert_eq!((address, wave.scc), (0x5_ffff_ff00 + i64::from(offset), scc), "{code}");
        }
    }
}

#[test]
fn an_offset_that_is_more_than_a_term_of_an_address_is_not_split() {
    let into_lds = buffer_load_b32(OFF, v(0), s_range(0, 3), int(0)).offen().lds().offset(5000);
    for instruction in [into_lds, ds_swizzle_b32(v(0), v(1)).offset(70_000)] {
        let refusal = Program::new(Target::GFX900).emit(instruction).unwrap_err();
        assert_eq!(refusal, Target::GFX900.encode(&instruction).unwrap_err().into());
    }
}

#[test]
fn idioms_stand_in_for_what_a_target_lacks() {
    check(Target::GFX803, v_add_nc_u32(v(0), v(1), v(2)), "v_add_u32_e64 v0, s[40:41], v1, v2");
    check(Target::GFX803, v_sub_nc_u32(v(0), v(1), v(2)).clamp(), "v_sub_u32_e64 v0, s[40:41], v1, v2 clamp");
    check(Target::GFX1200, buffer_load_b32(v(0), OFF, s_range(0, 3), int(0)), "buffer_load_b32 v0, off, s[0:3], null");
    check(Target::GFX900, buffer_load_b32(v(0), OFF, s_range(0, 3), NULL), "buffer_load_dword v0, off, s[0:3], 0");
    check(Target::GFX803, global_store_b32(v_range(0, 1), v(2), OFF), "flat_store_dword v[0:1], v2");
    let atomic = global_atomic_cmpswap_b32(v(0), v(1), v_range(2, 3), s_range(0, 1)).offset(8);
    check(Target::GFX942, atomic, "global_atomic_cmpswap v0, v1, v[2:3], s[0:1] offset:8 sc0");
    check(
        Target::GFX600,
        atomic,
        "s_mov_b64 s[40:41], s[0:1]; s_mov_b32 s42, -1; s_mov_b32 s43, 0x100f000; v_mov_b32_e32 v40, v2; v_mov_b32_e32 v41, v3; \
         buffer_atomic_cmpswap v[40:41], v1, s[40:43], 0 offen offset:8 glc; v_mov_b32_e32 v0, v40",
    );
}

#[test]
fn an_address_list_is_gathered_where_there_is_none() {
    let entries = [9, 4].map(|number| Register::new(RegisterFile::Vgpr, number, 1));
    let load = select!(image_load(v(0), OFF, s_range(0, 7)).dmask(1)).with_address_list(&entries);
    let expected = "v_mov_b32_e32 v40, v9; v_mov_b32_e32 v41, v4; image_load v0, v[40:41], s[0:7] dmask:0x1";
    check(Target::GFX900, load, expected);
}

#[test]
fn a_pair_is_split_in_an_order_that_keeps_its_sources() {
    check(
        Target::GFX1030,
        dual(v_mov_b32(v(0), v(2)), v_mov_b32(v(1), v(0))),
        "v_mov_b32_e32 v1, v0; v_mov_b32_e32 v0, v2",
    );
    let swap = legalized(Target::GFX1030, dual(v_mov_b32(v(0), v(1)), v_mov_b32(v(1), v(0))));
    assert_eq!(swap, "v_mov_b32_e32 v40, v1; v_mov_b32_e32 v1, v0; v_mov_b32_e32 v0, v40");
}

#[test]
fn temporaries_are_asked_for_only_as_needed_and_are_checked() {
    let (target, mad) = (Target::GFX900, v_mad_u32_u24(v(0), int(1000), v(1), v(2)));
    let refusal = |temporary: Option<Register>| target.legalize(mad, |_, _| temporary).unwrap_err().to_string();
    assert_eq!(refusal(None), "no temporary is left, and 1 of the `s` registers are needed");
    assert_eq!(
        refusal(s_range(0, 1).register()),
        "the temporary s[0:1] is in use, or is not of the file and width that were asked for"
    );
    let only_vgprs = |first| move |file, count| (file == RegisterFile::Vgpr).then(|| Register::new(file, first, count));
    assert_eq!(target.legalize(mad, only_vgprs(9)).unwrap()[0].operand(0), Some(v(9).any()));
    assert!(matches!(target.legalize(mad, only_vgprs(2)), Err(BackendError::UnfitTemporary { .. })));
    assert_eq!(target.legalize(v_add_f32(v(0), v(1), s(2)), |_, _| panic!()).unwrap().len(), 1);
}

#[test]
fn what_no_move_can_mean_is_refused() {
    // No move can fix these: a VGPR is not uniform, a move skips inactive lanes, and a run-time index is relative to
    // the original register.
    let (target, any) = (Target::GFX1030, |file, count| Some(Register::new(file, 40, count)));
    for instruction in
        [s_add_u32(s(0), v(0).any(), s(1)), v_readlane_b32(s(0), s(1), int(3)), v_movrels_b32(v(0), s(1))]
    {
        assert_eq!(target.legalize(instruction, any).unwrap_err(), target.encode(&instruction).unwrap_err().into());
    }
}

#[test]
fn constants_take_the_shortest_way_and_keep_scc() {
    let mut random = fastrand::Rng::with_seed(15);
    let pattern = |random: &mut fastrand::Rng| {
        let small = random.i64(-20..70).cast_unsigned();
        let ones = (u64::MAX >> random.u32(..64)) << random.u32(..64);
        let floats = [0.5, -4.0, 3.0][random.usize(..3)];
        let kinds = [
            small,
            small.reverse_bits(),
            !small,
            ones,
            random.u64(..),
            random.i16(..) as u64,
            f64::to_bits(floats),
            small << 16 | 3,
        ];
        kinds[random.usize(..kinds.len())].rotate_left(32 * random.u32(..2))
    };
    for target in [Target::GFX600, Target::GFX908, Target::GFX942, Target::GFX1100, Target::GFX1250]
        .into_iter()
        .cycle()
        .take(1500)
    {
        let files = [RegisterFile::Sgpr, RegisterFile::Vgpr, RegisterFile::Agpr];
        let file = files[random.usize(..if target.register_count(files[2]) > 0 { 3 } else { 2 })];
        let to = Register::new(file, 2, random.u32(1..3));
        let value = pattern(&mut random) & u64::MAX >> (64 - 32 * to.count());
        let (mut wave, mut next) = (Wave { scc: true, ..Wave::default() }, 10..);
        for step in target
            .load_constant(to.operand(), value, |file, count| Some(Register::new(file, next.next()?, count)))
            .unwrap()
        {
            let bytes: Vec<u8> =
                target.encode(&step.assign(target, |_| None::<Register>).unwrap()).unwrap().bytes().collect();
            wave.step(target, &target.decode(&bytes).unwrap().0, 0);
        }
        assert_eq!((wave.get(to.operand().value(), true), wave.scc), (value, true), "{to} on {target}");
    }

    let size = |to: Operand, value| {
        let code = Target::GFX900.load_constant(to, value, |_, _| None).unwrap();
        code.iter()
            .map(|it| Target::GFX900.encode(&it.assign(Target::GFX900, |_| None::<Register>).unwrap()).unwrap().size())
            .sum::<usize>()
    };
    let (sgpr, pair, vgpr) = (s(0).any(), s_range(0, 1).any(), v(0).any());
    for (to, value, bytes) in [
        (sgpr, 0xffff_8000, 4),
        (sgpr, 0x8000_0000, 4),
        (sgpr, 0x00ff_ff00, 4),
        (sgpr, 0x0005_0007, 4),
        (sgpr, 0x1234_5678, 8),
        (vgpr, 0x8000_0000, 4),
        (vgpr, 0xffff_ffc0, 4),
        (vgpr, 1000, 8),
        (pair, 1 << 63, 4),
        (pair, 0xffff << 24, 4),
        (pair, 0x1234_5678, 8),
        (pair, 0x1234_5678_1234_5678, 12),
        (pair, 0x1234_5678_9abc_def1, 16),
    ] {
        assert_eq!(size(to, value), bytes, "{value:#x} in {to:?}");
    }
    assert!(matches!(Target::GFX900.load_constant(s(0), 1 << 32, |_, _| None), Err(BackendError::CopyWidth { .. })));
}

#[test]
fn a_copy_reads_each_register_before_it_overwrites_it() {
    let mut program = Program::new(Target::GFX900);
    program.copy(v_range(1, 3), v_range(0, 2)).unwrap();
    program.copy(v_range(4, 5), VCC).unwrap();
    let expected = "v_mov_b32_e32 v3, v2; v_mov_b32_e32 v2, v1; v_mov_b32_e32 v1, v0; v_mov_b32_e32 v4, vcc_lo; v_mov_b32_e32 v5, vcc_hi";
    assert_eq!(text(&assembled(&program).finish().unwrap()), expected);
    assert_eq!(
        program.copy(v(0), v_range(0, 1)).unwrap_err().to_string(),
        "Register(v[0:1]) does not have the width of Register(v0)"
    );
}
