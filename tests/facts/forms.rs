//! The facts of opcodes and of targets.

use amdgpu_isa::{
    Form, Modifier, Opcode, Target,
    facts::{Unit, ValueType},
    operand::{RegisterFile, bits, float, int, literal, v},
};

use crate::{check, spaced, target};

fn opcode(name: &str) -> Opcode {
    *Opcode::ALL.iter().find(|opcode| opcode.name() == name).unwrap()
}

#[test]
fn a_form_gives_its_size_and_operands() {
    check(
        "gfx1030 v_fmac_f32 e32 => 4 vdst:tied:f32:1 src0:use:f32:1 src1:use:f32:1
        gfx1030 v_fmaak_f32 e32 => 8 vdst:def:f32:1 src0:use:f32:1 src1:use:f32:1 k:use:f32:-
        gfx1030 v_cmp_lt_i64 e64 => 8 sdst:def:b32:1 src0:use:i64:2 src1:use:i64:2
        gfx1030/wave64 v_cmp_lt_f16 sdwa => 8 sdst:def:b32:2 src0:use:f16:1 src1:use:f16:1
        gfx1100 v_mov_b32 e64_dpp8 => 12 vdst:def:b32:1 src0:use:b32:1
        gfx900 global_load_b128 standard => 8 vdst:def:b32:4 vaddr:use:b32:- saddr:use:b32:2
        gfx900 s_atomic_add standard => 8 sdata:returns:b32:1 sbase:use:b64:2 offset:use:immediate:1
        gfx1100 v_add_f32 sdwa => none
        gfx1100/wave64 v_add_f32 vopd => none",
        |line| {
            let [label, name, form] = *line.split(' ').collect::<Vec<_>>() else { panic!("{line}") };
            let form = *Form::ALL.iter().find(|it| it.name() == form).unwrap();
            let Some(facts) = target(label).form_facts(opcode(name), form) else { return "none".to_owned() };
            let operands = facts.operands().map(|it| {
                let dwords = it.dwords().map_or("-".to_owned(), |dwords| dwords.to_string());
                format!("{}:{}:{}:{dwords}", it.name(), it.role(), it.value_type())
            });
            format!("{} {}", facts.size(), spaced(operands))
        },
    );
}

#[test]
fn a_form_gives_its_limits() {
    let add = |target: Target, form| target.form_facts(Opcode::VAddF32, form).unwrap();
    let src1 = |target, form| add(target, form).operand(2).unwrap();
    assert!(!src1(Target::GFX900, Form::E32).accepts_file(RegisterFile::Sgpr));
    assert!(src1(Target::GFX900, Form::E64).accepts_inline_constant());
    assert!(!src1(Target::GFX1100, Form::E64Dpp16).accepts_file(RegisterFile::Sgpr));
    assert!(src1(Target::GFX1150, Form::E64Dpp16).accepts_file(RegisterFile::Sgpr));
    assert!(!src1(Target::GFX900, Form::E64).accepts_literal() && src1(Target::GFX1010, Form::E64).accepts_literal());
    assert_eq!(add(Target::GFX900, Form::E64).modifier_range(Modifier::Omod).map(|it| it.max()), Some(3));
    assert_eq!(add(Target::GFX900, Form::E32).modifier_range(Modifier::Omod), None);

    let limit = |opcode, form| Target::GFX1030.form_facts(opcode, form).unwrap().constant_bus_limit();
    assert_eq!(limit(Opcode::VAddF32, Form::E64), Some(2));
    assert_eq!(limit(Opcode::VLshlrevB64, Form::E64), Some(1));
    assert_eq!(limit(Opcode::SAddU32, Form::Standard), None);
}

#[test]
fn a_form_gives_its_unit_and_implicit_registers() {
    let cmpx = Target::GFX1030.form_facts(Opcode::VCmpxLtF32, Form::E32).unwrap();
    assert_eq!([cmpx.implicit_uses(), cmpx.implicit_defs()].map(spaced), ["exec_lo mode", "exec_lo"]);
    assert_eq!((cmpx.unit(), cmpx.commuted_opcode()), (Unit::Vector, Some(Opcode::VCmpxGtF32)));
    let atomic = Target::GFX1030.form_facts(Opcode::GlobalAtomicAddU32, Form::Standard).unwrap();
    assert_eq!((atomic.unit(), spaced(atomic.counters().iter())), (Unit::VectorMemory, "load store".to_owned()));
}

#[test]
fn a_target_counts_its_registers() {
    check(
        "gfx600 => 256 0 104 12 1
        gfx908 => 256 256 102 16 1
        gfx1100 => 256 0 106 16 2",
        |label| {
            let counts = [RegisterFile::Vgpr, RegisterFile::Agpr, RegisterFile::Sgpr, RegisterFile::Ttmp]
                .map(|file| target(label).register_count(file));
            format!("{} {}", spaced(counts), target(label).constant_bus_limit())
        },
    );
}

#[test]
fn offset_ranges_follow_the_generation() {
    check(
        "gfx900 global_load_b32 => -4096 4095 1
        gfx1200 global_load_b32 => -8388608 8388607 1
        gfx900 flat_load_b32 => 0 4095 1
        gfx803 flat_load_b32 => none
        gfx900 buffer_load_b32 => 0 4095 1
        gfx900 ds_load_b32 => 0 65535 1
        gfx900 ds_swizzle_b32 => none
        gfx600 s_load_b32 => 0 1020 4
        gfx700 s_load_b32 => 0 17179869180 4
        gfx900 s_load_b32 => -1048576 1048575 1
        gfx900 v_add_f32 => none",
        |line| {
            let (label, name) = line.split_once(' ').unwrap();
            let range = target(label).offset_range(opcode(name));
            range.map_or("none".to_owned(), |range| spaced([range.min(), range.max(), range.step().into()]))
        },
    );
    let range = Target::GFX600.offset_range(Opcode::SLoadB32).unwrap();
    assert_eq!([-4, 2, 1020, 1024].map(|offset| range.contains(offset)), [false, false, true, false]);
}

#[test]
fn inline_constants_depend_on_the_type() {
    let is_inline = |constant, value_type| Target::GFX1030.is_inline_constant(constant, value_type);
    assert_eq!([-17, -16, 64, 65].map(|it| is_inline(int(it), ValueType::B32)), [false, true, true, false]);
    assert!(is_inline(bits(0x3c00), ValueType::F16) && !is_inline(bits(0x3c00), ValueType::F32));
    assert!(is_inline(bits(0xffff_ffff), ValueType::B32) && !is_inline(bits(0xffff_ffff), ValueType::B64));
    assert!(is_inline(float(0.0), ValueType::F64) && !is_inline(float(-0.0), ValueType::F64));
    assert!(!is_inline(literal(1), ValueType::B32) && !is_inline(int(1), ValueType::Immediate));
    assert!(!Target::GFX1030.is_inline_constant(v(0), ValueType::B32));
}

#[test]
fn an_operand_accepts_only_named_registers_of_its_width_that_the_target_has() {
    let accepts = |target: Target, opcode| {
        let source = target.form_facts(opcode, Form::Standard).unwrap().operand(1).unwrap();
        source.accepts().to_string()
    };
    assert_eq!(accepts(Target::GFX900, Opcode::SMovB32), "an SGPR, vcc, exec, m0, an inline constant or a literal");
    assert_eq!(accepts(Target::GFX900, Opcode::SMovB64), "an SGPR, vcc, exec, an inline constant or a literal");
    assert_eq!(accepts(Target::GFX1100, Opcode::SMovB64), "an SGPR, vcc, exec, null, an inline constant or a literal");
}
