//! Reading and changing instructions and targets, as a patcher does.

use amdgpu_isa::{
    Counter, EncodeError, OperandName, OperandRule, Target, TargetError, Wait,
    facts::{Flag, FlagSet},
    operand::*,
    ops::*,
};

#[test]
fn every_register_of_a_pair_or_a_list_is_mapped() {
    let up = |register: Register| register.with_first(register.first() + 4);
    let pair = |n: u32| dual(v_fmaak_f32(v(n), s(n), v(n + 1), int(999)), v_mov_b32(v(n + 1), v(n + 2)));
    assert_eq!(pair(0).map_registers(up), pair(4));

    let load = |n: u32| image_load(v(n), v_list(&[v(n + 9), v(n + 2)]), s_range(n, n + 7)).dmask(1);
    assert_eq!(load(0).map_registers(up), load(4));
    assert_eq!(load(244).map_registers(up).operand(1), Some(Value::Invalid.into()));
}

#[test]
fn an_operand_is_found_by_its_name() {
    let store = global_store_b32(v(0), v(1), s_range(2, 3));
    let names = [OperandName::Vdata, OperandName::Saddr, OperandName::Vdst];
    assert_eq!(names.map(|name| store.operand_index(name)), [Some(1), Some(2), None]);
}

/// The DPP form would reject the constant, but its error must not be reported, since nothing selects that form.
#[test]
fn an_error_is_not_that_of_a_form_that_was_not_meant() {
    for target in [Target::GFX803, Target::GFX1030, Target::GFX1200] {
        let rule = |result| match target.encode(&v_mov_b32(result, int(0))) {
            Err(EncodeError::Operand { name: OperandName::Vdst, rule, .. }) => rule,
            other => panic!("{target}: {other:?}"),
        };
        assert_eq!(rule(v(300)), OperandRule::NoSuchRegister);
        assert!(matches!(rule(v_range(0, 1)), OperandRule::Width { dwords: 1, .. }));
    }
}

#[test]
fn facts_combine_as_sets() {
    let facts = |instruction| Target::GFX900.facts(&instruction).unwrap();
    let load = facts(flat_load_b64(v_range(2, 3), v_range(0, 1), OFF));
    assert_eq!([3, 4].map(|n| load.writes().intersects(&facts(v_mov_b32(v(9), v(n))).reads())), [true, false]);
    assert_eq!(Wait::from(load.counters()), Counter::Load.at_most(0).and(Counter::Ds));

    let memory: FlagSet = [Flag::MayLoad, Flag::MayStore].into_iter().collect();
    assert_eq!(load.flags().intersection(memory).into_iter().collect::<Vec<_>>(), [Flag::MayLoad]);
}

#[test]
fn a_target_id_is_set_without_text() {
    let built = Target::GFX90A.with_sramecc(Some(true)).and_then(|target| target.with_xnack(Some(false)));
    assert_eq!(built, "gfx90a:sramecc+:xnack-".parse());
    assert_eq!(Target::GFX1100.with_xnack(None), Ok(Target::GFX1100));
    assert!(matches!(Target::GFX1100.with_xnack(Some(true)), Err(TargetError::UnsupportedSetting { .. })));
}
