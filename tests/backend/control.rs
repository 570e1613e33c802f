//! Runs if, else and loops on a model of the scalar unit, and compares the result with running each lane alone.

use amdgpu_isa::{
    Operand, Target, WaveSize,
    backend::Program,
    operand::{EXEC, Register, RegisterFile, VCC, int},
    ops::*,
    select,
};

use crate::{assembled, scalar_model::Wave, target, text};

const CONDITIONS: u32 = 8;

/// A condition is an SGPR pair.
enum Statement {
    Mark(u64),
    If(u32, Vec<Statement>, Option<Vec<Statement>>),
    /// A loop that ends after two iterations.
    Loop(Vec<Statement>),
    Break(u32),
}

fn random_block(random: &mut fastrand::Rng, depth: u32, is_in_loop: bool) -> Vec<Statement> {
    let statement = |random: &mut fastrand::Rng| match random.u8(..if depth == 0 { 2 } else { 5 }) {
        1 if is_in_loop => Statement::Break(random.u32(..CONDITIONS)),
        0 | 1 => Statement::Mark(random.u64(..200)),
        2 => Statement::Loop(random_block(random, depth - 1, true)),
        _ => {
            let otherwise = random.bool().then(|| random_block(random, depth - 1, is_in_loop));
            Statement::If(random.u32(..CONDITIONS), random_block(random, depth - 1, is_in_loop), otherwise)
        }
    };
    (0..random.usize(1..4)).map(|_| statement(random)).collect()
}

fn mask(target: Target, first: u32) -> Operand {
    Register::new(RegisterFile::Sgpr, first, target.wave_size().lanes() / 32).operand()
}

fn emit(program: &mut Program, block: &[Statement], loops: u32) {
    let target = program.target();
    for statement in block {
        match statement {
            Statement::Mark(mark) => program.emit(s_trap(int(*mark as i64))).unwrap(),
            Statement::Break(condition) => program.break_if(mask(target, 2 * condition)).unwrap(),
            Statement::If(condition, then, otherwise) => {
                program.begin_if(mask(target, 2 * condition)).unwrap();
                emit(program, then, loops);
                if let Some(otherwise) = otherwise {
                    program.begin_else().unwrap();
                    emit(program, otherwise, loops);
                }
                program.end_if().unwrap();
            }
            Statement::Loop(body) => {
                let is_second_pass = mask(target, 2 * (CONDITIONS + loops));
                program.emit_on_masks(select!(s_mov_b64(is_second_pass, int(0)))).unwrap();
                program.begin_loop().unwrap();
                emit(program, body, loops + 1);
                program.break_if(is_second_pass).unwrap();
                program.emit_on_masks(select!(s_mov_b64(is_second_pass, int(-1)))).unwrap();
                program.end_loop().unwrap();
            }
        }
    }
}

/// Adds the marks that one lane passes. Returns whether the lane leaves the loop.
fn run_lane(block: &[Statement], is_set: &dyn Fn(u32) -> bool, marks: &mut Vec<u64>) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Mark(mark) => {
            marks.push(*mark);
            false
        }
        Statement::Break(condition) => is_set(*condition),
        Statement::If(condition, then, _) if is_set(*condition) => run_lane(then, is_set, marks),
        Statement::If(_, _, otherwise) => otherwise.as_ref().is_some_and(|block| run_lane(block, is_set, marks)),
        Statement::Loop(body) => {
            let _ = run_lane(body, is_set, marks) || run_lane(body, is_set, marks);
            false
        }
    })
}

#[test]
fn each_lane_passes_what_it_would_alone_and_nothing_runs_without_lanes() {
    let mut random = fastrand::Rng::with_seed(15);
    for target in ["gfx803", "gfx1030", "gfx1200 wave64"].map(target).into_iter().cycle().take(150) {
        let block = random_block(&mut random, 3, false);
        let mut program = Program::new(target);
        emit(&mut program, &block, 0);
        program.emit(s_endpgm()).unwrap();
        if program.registers().len() > 25 {
            continue;
        }
        let code = assembled(&program).finish().unwrap();

        let lanes = target.wave_size().lanes();
        let entered = (random.u64(..) | 1) >> (64 - lanes) | 1;
        let conditions: Vec<u64> =
            (0..CONDITIONS).map(|_| [0, u64::MAX, random.u64(..), random.u64(..)][random.usize(..4)]).collect();
        let mut wave = Wave::default();
        wave.set(EXEC.value(), entered);
        (0..).zip(&conditions).for_each(|(index, &bits)| wave.set(mask(target, 2 * index).value(), bits));
        wave.run(&code, 0);

        assert_eq!(wave.get(EXEC.value(), true), entered, "{code}");
        assert!(wave.traps.iter().all(|&(_, exec)| exec != 0 && exec & !entered == 0), "{code}");
        for lane in (0..lanes).filter(|lane| entered >> lane & 1 == 1) {
            let mut expected = Vec::new();
            run_lane(&block, &|condition| conditions[condition as usize] >> lane & 1 == 1, &mut expected);
            let passed: Vec<_> = wave.traps.iter().filter(|it| it.1 >> lane & 1 == 1).map(|it| it.0).collect();
            assert_eq!(passed, expected, "lane {lane} of\n{code}");
        }
    }
}

#[test]
fn mask_operations_take_the_waves_width() {
    for (size, expected) in
        [(WaveSize::Wave32, "s_and_b32 s40, exec_lo, vcc_lo"), (WaveSize::Wave64, "s_and_b64 s[40:41], exec, vcc")]
    {
        let mut program = Program::new(Target::GFX1100.with_wave_size(size).unwrap());
        let both = program.mask().operand();
        program.emit_on_masks(select!(s_and_b64(both, EXEC, VCC))).unwrap();
        assert_eq!(text(&assembled(&program).finish().unwrap()), expected);
        let refusal = program.emit_on_masks(select!(s_and_b32(both, EXEC, VCC))).unwrap_err();
        assert_eq!(refusal.to_string(), "s_and_b32 is not a 64-bit scalar operation with a 32-bit counterpart");
    }
}

#[test]
fn wrong_nesting_is_named() {
    let mut program = Program::new(Target::GFX900);
    assert_eq!(program.end_if().unwrap_err().to_string(), "`end_if` was called while nothing is open");
    program.begin_if(VCC).unwrap();
    assert_eq!(program.break_if(VCC).unwrap_err().to_string(), "`break_if` was called while no loop is open");
    assert_eq!(program.end_loop().unwrap_err().to_string(), "`end_loop` was called while an if is open");
    program.begin_else().unwrap();
    assert_eq!(program.begin_else().unwrap_err().to_string(), "`begin_else` was called while an else is open");
    let unfinished = program.assemble(|_| None::<Register>).unwrap_err();
    assert_eq!(unfinished.to_string(), "`assemble` was called while an else is open");
}
