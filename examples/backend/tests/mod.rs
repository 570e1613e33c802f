//! Runs the compiler's output on a model of the GPU.

mod machine;

use std::{collections::HashMap, panic::catch_unwind};

use amdgpu_isa::{Chip, Target, WaveSize, code_object::CodeObject, sequence::Options};
use machine::{Memory, Wave};

use crate::{DEFAULT_EXPRESSION, compiler::compile, expression::Expression};

const PACKET: u64 = 0x1000;
const KERNARGS: u64 = 0x2000;
const GROUPS: u32 = 2;
/// The first work-group loops twice, and the second time only some of its lanes are active.
const COUNT: u32 = 64 * GROUPS + 5;

type Formula = fn(&[f32]) -> f32;

const DEFAULT_FORMULA: Formula = |x| (x[0] * 2.5 + x[1]).max(0.0) - x[2].abs() * x[0];

/// The address of an array element. Each array crosses a multiple of 2^32, so that a lost carry fails the test.
fn address(array: usize, index: u32) -> u64 {
    ((array as u64 + 1) << 32) - 40 + 4 * u64::from(index)
}

fn element(array: usize, index: u32) -> f32 {
    ((index * 7 + array as u32 * 13) % 23) as f32 * 0.75 - 8.0
}

/// The register in which the ABI passes the work-group's id, given that the dispatch and kernarg pointers are enabled.
fn workgroup_id(chip: &str, lanes: u32) -> &'static str {
    match (chip, lanes) {
        ("gfx1100" | "gfx1102" | "gfx11-generic", 32) => "s15",
        _ if chip.starts_with("gfx12") => "ttmp9",
        _ => "s4",
    }
}

/// Compiles `source`, applies `edit` to the listing, runs it, and compares `out` with `formula`.
fn check(target: Target, source: &str, formula: Formula, edit: impl Fn(String) -> String) {
    let expression: Expression = source.parse().unwrap();
    let (kernel, code) = compile(target, &expression).unwrap();
    let resources = CodeObject::new(target).add(&kernel, &code).unwrap();
    assert_eq!(code.check(&Options::new()), [], "{target:?}\n{code}");
    let listing = edit(code.to_string());

    let arrays = expression.arrays.len() + 1;
    let mut memory = Memory::from([(PACKET + 12, 64 * GROUPS), (KERNARGS + 8 * arrays as u64, COUNT)]);
    for array in 0..arrays {
        let (slot, start) = (KERNARGS + 8 * array as u64, address(array, 0));
        memory.extend([(slot, start as u32), (slot + 4, (start >> 32) as u32)]);
        memory.extend((0..COUNT).map(|index| (address(array, index), element(array, index).to_bits())));
    }
    let (chip, lanes) = (target.chip().name(), target.wave_size().lanes());
    for first in (0..64 * GROUPS).step_by(lanes as usize) {
        let mut wave = Wave {
            chip,
            lanes: lanes as usize,
            is_clustered: chip == "gfx1251",
            vgprs: resources.vgprs(),
            sgprs: resources.sgprs(),
            memory: &mut memory,
            registers: HashMap::new(),
            in_flight: Vec::new(),
        };
        wave.set(wave.exec(), u64::MAX);
        wave.set("s[0:1]", PACKET);
        wave.set("s[2:3]", KERNARGS);
        // One cluster holds both work-groups. Without clusters, `ttmp6` means nothing.
        let (id, in_cluster) =
            if wave.is_clustered { (0, (GROUPS - 1) << 12 | (first / 64)) } else { (first / 64, 0x7777) };
        wave.set(workgroup_id(chip, lanes), id.into());
        wave.set("ttmp6", in_cluster.into());
        (0..lanes).for_each(|lane| wave.write("v0", lane as usize, (first % 64 + lane).into()));
        wave.run(&listing);
    }
    for index in 0..COUNT {
        let inputs: Vec<f32> = (1..arrays).map(|array| element(array, index)).collect();
        let out = f32::from_bits(memory[&address(0, index)]);
        assert_eq!(out, formula(&inputs), "element {index} of `{source}` on {target:?}\n{listing}");
    }
}

#[test]
fn every_chip_computes_the_default_expression_in_each_wave_size() {
    for &chip in Chip::ALL {
        let sizes = [WaveSize::Wave32, WaveSize::Wave64].into_iter();
        for target in sizes.filter_map(|size| Target::new(chip).with_wave_size(size).ok()) {
            check(target, DEFAULT_EXPRESSION, DEFAULT_FORMULA, |listing| listing);
        }
    }
}

#[test]
fn constants_modifiers_and_shared_elements_survive_selection() {
    let cases: [(&str, Formula); 7] = [
        ("a", |x| x[0]),
        ("-(1 + 2) * 0.5", |_| -1.5),
        ("-abs(a)", |x| -x[0].abs()),
        ("a - 3.25", |x| x[0] - 3.25),
        ("1.25 - abs(-a) * 7.5", |x| 1.25 - x[0].abs() * 7.5),
        ("min(a * a, -b) * (b - a) + a", |x| (x[0] * x[0]).min(-x[1]) * (x[1] - x[0]) + x[0]),
        ("a - (b - (c - (d - e)))", |x| x[0] - (x[1] - (x[2] - (x[3] - x[4])))),
    ];
    for target in [Target::GFX600, Target::GFX803, Target::GFX900, Target::GFX1100, Target::GFX1250] {
        cases.iter().for_each(|&(source, formula)| check(target, source, formula, |listing| listing));
    }
}

#[test]
fn more_loads_than_a_counter_holds_are_waited_for() {
    let source = (0..20).map(|index| format!("x{index}")).collect::<Vec<_>>().join(" + ");
    check(Target::GFX600, &source, |x| x.iter().sum(), |listing| listing);
}

#[test]
fn the_kernel_fails_without_any_one_of_its_waits() {
    for target in [Target::GFX600, Target::GFX900, Target::GFX1200] {
        let listing = compile(target, &DEFAULT_EXPRESSION.parse().unwrap()).unwrap().1.to_string();
        let waits: Vec<usize> = listing.match_indices("s_wait").map(|(at, _)| at).collect();
        // The model has no timing, so it cannot detect a missing wait for the ALU.
        let waits: Vec<usize> = waits.into_iter().filter(|&at| !listing[at..].starts_with("s_wait_alu")).collect();
        assert!(waits.len() >= 4, "{listing}");
        for at in waits {
            let without = |listing: String| format!("{}s_nop {}", &listing[..at], &listing[at..]);
            let outcome = catch_unwind(|| check(target, DEFAULT_EXPRESSION, DEFAULT_FORMULA, without));
            assert!(outcome.is_err(), "{target:?} runs without the wait at byte {at} of\n{listing}");
        }
    }
}

#[test]
fn registers_are_reused() {
    let source = vec!["a * b"; 300].join(" + ");
    let (kernel, code) = compile(Target::GFX900, &source.parse().unwrap()).unwrap();
    // The work-item id (never reused), the index, its offset, two elements, a product and the sum.
    assert_eq!(CodeObject::new(Target::GFX900).add(&kernel, &code).unwrap().vgprs(), 7);
}

#[test]
fn bad_expressions_say_why() {
    let many_arrays = (0..60).map(|index| format!("x{index}")).collect::<Vec<_>>().join("+");
    for (source, message) in [
        ("", "expected a number, a name or `(` at column 1 of the expression"),
        ("a / b", "expected `+`, `-`, `*` or the end at column 3 of the expression"),
        ("min(a)", "expected `,` at column 6 of the expression"),
        (&"(".repeat(600), "expected at most 500 levels of nesting at column 501 of the expression"),
        ("out + 1", "kernel \"map\": two arguments are named \"out\""),
        (&many_arrays, "the kernel needs more `s` registers than there are"),
    ] {
        let compiled = source.parse().map_err(Into::into).and_then(|parsed| compile(Target::GFX900, &parsed));
        assert_eq!(compiled.unwrap_err().to_string(), message);
    }
}
