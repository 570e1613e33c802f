//! Far branches, addresses and calls, run on a model of the scalar unit.

use amdgpu_isa::{
    AssembleError, Assembler, Code, Instruction, Label, Operand, Target,
    code_object::{CodeObject, Kernel},
    operand::{int, kind::Constant, s, s_range, v},
    ops::*,
    sequence::Options,
};

use crate::{
    scalar_model::{BASE, Wave},
    target,
};

const TARGETS: [&str; 7] = ["gfx600", "gfx900", "gfx1010", "gfx1100 wave64", "gfx1200", "gfx1200 wave64", "gfx1250"];

fn skip(asm: &mut Assembler, words: usize) {
    asm.data(&vec![0xffff_ffff; words]);
}

fn end_at(asm: &mut Assembler, label: Label) {
    asm.bind(label).unwrap();
    asm.emit(s_endpgm()).unwrap();
}

/// The code, and the labels of its start, of the branch's destination and of what follows the branch.
fn far_branch(target: Target, branch: fn(Operand<Constant>) -> Instruction, is_forward: bool) -> (Code, [Label; 3]) {
    let mut asm = Assembler::new(target);
    asm.allow_far_branches(s_range(20, 21)).unwrap();
    let [start, far, next] = ["start", "far", "next"].map(|name| asm.label(name));
    if !is_forward {
        end_at(&mut asm, far);
        skip(&mut asm, 40_000);
    }
    asm.bind(start).unwrap();
    asm.branch(branch, far).unwrap();
    end_at(&mut asm, next);
    if is_forward {
        skip(&mut asm, 40_000);
        end_at(&mut asm, far);
    }
    (asm.finish().unwrap(), [start, far, next])
}

#[test]
fn a_branch_over_40000_words_lands_on_its_label_and_keeps_scc() {
    for (target, is_forward) in TARGETS.map(target).into_iter().flat_map(|it| [(it, true), (it, false)]) {
        for (branch, needs) in
            [(s_branch as fn(_) -> _, None), (s_cbranch_scc1, Some(true)), (s_cbranch_scc0, Some(false))]
        {
            let (code, [start, far, next]) = far_branch(target, branch, is_forward);
            assert!(code.check(&Options::new()).iter().all(|it| it.rule() == "entry_sequence"), "{target:?}");
            for scc in [false, true] {
                let mut wave = Wave { scc, ..Wave::default() };
                let end = wave.run(&code, code.offset_of(start).unwrap());
                let expected = if needs.is_none_or(|it| it == scc) { far } else { next };
                assert_eq!((Some(end), wave.scc), (code.offset_of(expected), scc), "{target:?}, forward: {is_forward}");
            }
        }
    }
}

#[test]
fn an_address_is_right_on_either_side_of_its_label() {
    for target in TARGETS.map(target) {
        let mut asm = Assembler::new(target);
        let [before, start, after] = ["before", "start", "after"].map(|name| asm.label(name));
        end_at(&mut asm, before);
        skip(&mut asm, 10_000);
        asm.bind(start).unwrap();
        asm.emit_address(s_range(0, 1), before).unwrap();
        asm.emit_address(s_range(2, 3), after).unwrap();
        asm.emit(s_endpgm()).unwrap();
        skip(&mut asm, 10_000);
        asm.bind(after).unwrap();
        asm.mend(&Options::new()).unwrap();
        let code = asm.finish().unwrap();

        let mut wave = Wave::default();
        wave.run(&code, code.offset_of(start).unwrap());
        let addresses = [s_range(0, 1), s_range(2, 3)].map(|pair| wave.get(pair.value(), true));
        assert_eq!(addresses, [before, after].map(|it| BASE + code.offset_of(it).unwrap() as u64), "{target:?}");
    }
}

#[test]
fn a_subroutine_returns_to_each_caller_and_its_registers_are_counted() {
    for (target, distance) in TARGETS.map(target).into_iter().flat_map(|it| [(it, 0), (it, 40_000)]) {
        let mut asm = Assembler::new(target);
        asm.allow_far_branches(s_range(20, 21)).unwrap();
        let subroutine = asm.label("subroutine");
        for mark in [1, 2] {
            asm.call(s_range(8, 9), subroutine).unwrap();
            asm.emit(s_trap(int(mark))).unwrap();
        }
        asm.emit(s_endpgm()).unwrap();
        skip(&mut asm, distance);
        asm.bind(subroutine).unwrap();
        [v_mov_b32(v(9), int(0)), s_trap(int(9)), s_setpc_b64(s_range(8, 9))]
            .into_iter()
            .for_each(|it| asm.emit(it).unwrap());
        asm.mend(&Options::new()).unwrap();
        let code = asm.finish().unwrap();

        let mut wave = Wave::default();
        wave.run(&code, 0);
        assert_eq!(wave.traps.iter().map(|it| it.0).collect::<Vec<_>>(), [9, 1, 9, 2], "{target:?}");
        let kernel = Kernel::builder(target, "k").build().unwrap();
        assert_eq!(CodeObject::new(target).add(&kernel, &code).unwrap().vgprs(), 10, "{target:?}");
    }
}

#[test]
fn a_far_branch_has_its_hazards_mended_and_keeps_its_distance() {
    // A VALU has read the spare pair, so from GFX11 a scalar write of it needs a wait.
    for target in ["gfx1100 wave64", "gfx1200 wave64"].map(target) {
        let mut asm = Assembler::new(target);
        asm.allow_far_branches(s_range(20, 21)).unwrap();
        let [start, far] = ["start", "far"].map(|name| asm.label(name));
        asm.emit(v_cndmask_b32(v(0), v(1), v(2), s_range(20, 21))).unwrap();
        asm.bind(start).unwrap();
        asm.branch(s_branch, far).unwrap();
        skip(&mut asm, 40_000);
        end_at(&mut asm, far);
        let code = asm.finish().unwrap();
        assert!(code.to_string().contains("sa_sdst(0)"), "{target:?}");
        assert_eq!(code.check(&Options::new()), []);
        assert_eq!(Some(Wave::default().run(&code, code.offset_of(start).unwrap())), code.offset_of(far));
    }
}

#[test]
fn one_far_branch_may_push_others_out_of_reach() {
    // Each branch is only just in range, and spans all the later ones. At first only the last is out of range.
    const COUNT: usize = 200;
    let mut asm = Assembler::new(Target::GFX900);
    asm.allow_far_branches(s_range(20, 21)).unwrap();
    let labels: Vec<_> = (0..COUNT).map(|_| [asm.label("start"), asm.label("far")]).collect();
    for &[start, far] in &labels {
        asm.bind(start).unwrap();
        asm.branch(s_branch, far).unwrap();
    }
    skip(&mut asm, 32_773 - 5 * COUNT);
    for &[_, far] in &labels {
        end_at(&mut asm, far);
        skip(&mut asm, 4);
    }
    let code = asm.finish().unwrap();
    assert!(code.to_string().matches("s_setpc_b64").count() > 10);
    for &[start, far] in labels.iter().step_by(20) {
        assert_eq!(Some(Wave::default().run(&code, code.offset_of(start).unwrap())), code.offset_of(far));
    }
}

#[test]
fn no_spare_pair_is_an_error_that_says_so() {
    let mut asm = Assembler::new(Target::GFX900);
    let far = asm.label("far");
    asm.branch(s_branch, far).unwrap();
    skip(&mut asm, 40_000);
    end_at(&mut asm, far);
    assert!(asm.clone().finish().unwrap_err().to_string().contains("with a spare SGPR pair"));
    for unfit in [s(20), s_range(21, 22), s_range(104, 105)] {
        assert!(matches!(asm.allow_far_branches(unfit), Err(AssembleError::Encode(_))), "{unfit:?}");
    }
}

#[test]
fn mending_that_fails_leaves_far_branches_as_they_were() {
    let mut asm = Assembler::new(Target::GFX900);
    asm.allow_far_branches(s_range(20, 21)).unwrap();
    let [far, unbound] = ["far", "unbound"].map(|name| asm.label(name));
    asm.branch(s_branch, far).unwrap();
    skip(&mut asm, 40_000);
    asm.bind(far).unwrap();
    asm.branch(s_branch, unbound).unwrap();
    let size = asm.offset();
    assert!(matches!(asm.mend(&Options::new()), Err(AssembleError::Unbound { .. })));
    assert_eq!(asm.offset(), size);
}
