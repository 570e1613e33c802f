//! Swapping sources.

use amdgpu_isa::{
    Chip, Form, Instruction, Modifier, Opcode, Operand, OperandName, Target, WaveSize,
    facts::{CommuteError, Flag, FormFacts, OperandFacts},
    operand::{Register, RegisterFile, VCC, VCC_LO, Value, literal, s, v},
    ops,
};
use fastrand::Rng;

use crate::{check, parse};

const SEED: u64 = 0x636f_6d6d_7574_6531;

#[test]
fn sources_take_their_modifiers_along() {
    check(
        "gfx900 v_add_f32 v0, v1, v2 => v_add_f32_e32 v0, v2, v1
        gfx900 v_sub_f32 v0, -v1, |v2| clamp mul:2 => v_subrev_f32_e64 v0, |v2|, -v1 clamp mul:2
        gfx900 v_cmp_lt_f32 vcc, s0, v1 => v_cmp_gt_f32_e64 vcc, v1, s0
        gfx900 v_addc_co_u32 v0, vcc, 1, v1, vcc => v_addc_co_u32_e64 v0, vcc, v1, 1, vcc
        gfx1030 v_mul_f32 v0, 0x12345678, v1 => v_mul_f32_e64 v0, v1, 0x12345678
        gfx1030 v_fmaak_f32 v0, v1, v2, 0x1234 => v_fmaak_f32 v0, v2, v1, 0x1234
        gfx900 s_cmp_le_i32 s0, 0x1234 => s_cmp_ge_i32 0x1234, s0
        gfx1100 v_add_f16 v0.l, v1.h, v2.l => v_add_f16_e32 v0.l, v2.l, v1.h
        gfx900 v_mad_u16 v0, v1, v2, v3 op_sel:[1,0,0,1] => v_mad_u16 v0, v2, v1, v3 op_sel:[0,1,0,1]
        gfx900 v_pk_add_f16 v0, v1, v2 op_sel_hi:[0,1] neg_lo:[1,0] neg_hi:[0,1] \
            => v_pk_add_f16 v0, v2, v1 op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[1,0]
        gfx900 v_or_b32_sdwa v0, sext(v1), v2 src0_sel:BYTE_1 \
            => v_or_b32_sdwa v0, v2, sext(v1) dst_sel:DWORD dst_unused:UNUSED_PRESERVE src0_sel:DWORD src1_sel:BYTE_1
        gfx700 v_lshlrev_b32 v0, v1, v2 => v_lshl_b32_e32 v0, v2, v1
        gfx900 v_sub_u16 v0, v1, v2 => v_subrev_u16_e32 v0, v2, v1",
        |line| {
            let (target, instruction) = parse(line);
            target.commute(&instruction).map_or_else(|error| error.to_string(), |it| target.display(&it).to_string())
        },
    );
}

#[test]
fn commute_declines_what_it_cannot_keep_the_same() {
    check(
        "gfx900 v_add_f32 v0, v1, v2 row_shl:1 => Dpp
        gfx1100 v_add_f32 v0, v1, v2 dpp8:[0,0,0,0,0,0,0,0] => Dpp
        gfx1100 v_dual_add_f32 v0, v1, v2 :: v_dual_mov_b32 v3, v4 => Pair
        gfx803 v_lshlrev_b32 v0, v1, v2 => NotCommutable
        gfx1030 v_sub_nc_u16 v0, v1, v2 => NotCommutable
        gfx900 v_cndmask_b32 v0, v1, v2, vcc => NotCommutable
        gfx900 s_min_u32 s0, s1, s2 => NotCommutable
        gfx900 v_mul_f32 v0, 0x12345678, v1 => Illegal
        gfx1030 v_fmaak_f32 v0, s1, v2, 0x1234 => Illegal",
        |line| {
            let (target, instruction) = parse(line);
            format!("{:?}", target.commute(&instruction).unwrap_err()).split('(').next().unwrap().to_owned()
        },
    );
    let absent = Target::GFX600.commute(&ops::v_add_f16(v(0), v(1), v(2)));
    assert_eq!(absent, Err(CommuteError::NotCommutable(Opcode::VAddF16)));
}

#[test]
fn commuting_can_make_an_instruction_legal() {
    let illegal = ops::v_add_f32(v(0), v(1), s(2)).with_form(Form::E32);
    assert_eq!(Target::GFX900.commute(&illegal), Ok(ops::v_add_f32(v(0), s(2), v(1)).with_form(Form::E32)));
}

#[test]
fn every_commutable_form_commutes_there_and_back() {
    let (mut random, mut checked) = (Rng::with_seed(SEED), 0);
    for target in targets() {
        for form in commutable_forms(target) {
            let instruction = random_instruction(target, &form, &mut random);
            let context = format!("{target:?} {instruction:?}");
            let commuted = target.commute(&instruction).unwrap_or_else(|error| panic!("{context}: {error}"));
            assert!(target.encode(&commuted).is_ok(), "{context}");
            assert_eq!(Some(commuted.opcode()), form.commuted_opcode(), "{context}");
            let first = form.operands().position(|it| matches!(it.name(), OperandName::Src0 | OperandName::Ssrc0));
            let mut swapped: Vec<Operand> = instruction.operands().collect();
            swapped.swap(first.unwrap(), first.unwrap() + 1);
            assert_eq!(commuted.operands().collect::<Vec<_>>(), swapped, "{context}");
            assert_eq!(target.commute(&commuted), Ok(instruction), "{context}");
            checked += 1;
        }
    }
    assert!(checked > 20_000, "only {checked} forms");
}

/// Commuting twice would pass even if `lt` were its own reverse, so the expected opcode is derived from the name.
#[test]
fn an_ordered_operation_commutes_to_its_reverse() {
    const REVERSES: [(&str, &str); 9] = [
        ("_lt_", "_gt_"),
        ("_le_", "_ge_"),
        ("_nlt_", "_ngt_"),
        ("_nle_", "_nge_"),
        ("_sub_", "_subrev_"),
        ("_lshl_b", "_lshlrev_b"),
        ("_lshr_", "_lshrrev_"),
        ("_ashr_", "_ashrrev_"),
        ("_fp8_bf8", "_bf8_fp8"),
    ];
    for target in targets() {
        for form in commutable_forms(target) {
            let name = target.mnemonic(form.opcode()).unwrap();
            let reverse = REVERSES.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|(from, _)| name.contains(from));
            let expected = reverse.map_or(name.to_owned(), |(from, to)| name.replace(from, to));
            let expected = match name {
                _ if name.contains("_subb_") => name.replace("_subb_", "_subbrev_"),
                _ if name.contains("_subbrev_") => name.replace("_subbrev_", "_subb_"),
                _ => expected,
            };
            assert_eq!(target.mnemonic(form.commuted_opcode().unwrap()), Some(&*expected), "{target}");
        }
    }
}

/// Every chip, with those that have wave64 as well in both sizes.
fn targets() -> impl Iterator<Item = Target> {
    let sizes = |&chip| [WaveSize::Wave32, WaveSize::Wave64].map(|size| Target::new(chip).with_wave_size(size));
    Chip::ALL.iter().flat_map(sizes).flatten()
}

fn commutable_forms(target: Target) -> impl Iterator<Item = FormFacts> {
    let forms = move |&opcode| target.forms(opcode).map(move |form| target.form_facts(opcode, form).unwrap());
    Opcode::ALL.iter().flat_map(forms).filter(|form| form.flags().contains(Flag::Commutable))
}

/// VGPR sources wherever the form takes them, and whichever random modifiers it accepts.
fn random_instruction(target: Target, form: &FormFacts, random: &mut Rng) -> Instruction {
    let mut instruction = Instruction::new(form.opcode()).with_form(form.form());
    for (index, operand) in form.operands().enumerate() {
        instruction = instruction.with_operand(index, random_operand(&operand, random));
    }
    assert_eq!(target.encode(&instruction).err(), None, "{target:?} {instruction:?}");
    let mut keep_if_legal = |change: &dyn Fn(Instruction) -> Instruction| {
        if target.encode(&change(instruction)).is_ok() {
            instruction = change(instruction);
        }
    };
    for index in 0..form.operand_count() {
        let changes: [fn(Operand) -> Operand; 4] = [Operand::neg, Operand::abs, Operand::sext, high_half];
        let change = changes[random.usize(..changes.len())];
        keep_if_legal(&|it| it.with_operand(index, change(it.operand(index).unwrap())));
    }
    for &modifier in Modifier::ALL {
        if let Some(range) = form.modifier_range(modifier) {
            let value = random.i64(range.min()..=range.max());
            keep_if_legal(&|it| it.with_modifier(modifier, value));
        }
    }
    instruction
}

fn random_operand(operand: &OperandFacts, random: &mut Rng) -> Operand {
    let Some(dwords) = operand.dwords() else { return literal(random.u32(0x100..0x3000)).any() };
    match [RegisterFile::Vgpr, RegisterFile::Sgpr].into_iter().find(|&file| operand.accepts_file(file)) {
        Some(file) => Register::new(file, 2 * random.u32(..50), dwords).into(),
        None if dwords == 2 => VCC.any(),
        None => VCC_LO.any(),
    }
}

fn high_half(operand: Operand) -> Operand {
    match operand.value() {
        Value::Register(register) if register.file() == RegisterFile::Vgpr && register.count() == 1 => {
            v(register.first()).h().any()
        }
        _ => operand,
    }
}
