//! Fences, barriers, cache policies and occupancy are those that clang 22 gives, as `idioms.tsv` records.

use std::collections::BTreeSet;

use amdgpu_isa::{
    Instruction, Modifier, Target,
    backend::{CachePolicy, Program, Scope},
    code_object::{CodeObject, Kernel},
    operand::{OFF, v, v_range},
    ops::*,
};

use crate::{assembled, code, text};

/// Returns the rows of `idioms.tsv` of these kinds, each as a target, the words of a query, and clang's result.
fn answers(kinds: &[&str]) -> Vec<(Target, Vec<&'static str>, &'static str)> {
    let rows = include_str!("idioms.tsv").lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let rows = rows.map(|row| (row[0].parse().unwrap(), row[1].split(' ').collect::<Vec<_>>(), row[2]));
    let rows: Vec<_> = rows.filter(|row| kinds.contains(&row.1[0])).collect();
    assert!(rows.len() >= 14 * kinds.len());
    rows
}

fn scope(name: &str) -> Scope {
    let scopes =
        [("wave", Scope::Wave), ("workgroup", Scope::Workgroup), ("agent", Scope::Agent), ("system", Scope::System)];
    scopes.into_iter().find(|it| it.0 == name).unwrap().1
}

/// Splits code into its instructions other than waits and, between them, the sets of counters that are waited for.
/// The order and grouping of adjacent waits therefore make no difference.
fn steps(text: &str) -> Vec<BTreeSet<String>> {
    let mut steps = vec![BTreeSet::new()];
    for statement in text.split(';').map(str::trim).filter(|it| !it.is_empty()) {
        if statement.starts_with("s_wait") {
            assert!(statement.ends_with("(0)") || statement.ends_with("0x0"), "{statement}");
            let words = statement.split([' ', '_', '(']).filter(|word| word.ends_with("cnt") && *word != "waitcnt");
            steps.last_mut().unwrap().extend(words.map(String::from));
        } else {
            steps.extend([[statement.into()].into(), BTreeSet::new()]);
        }
    }
    steps
}

#[test]
fn fences_and_barriers_are_clangs() {
    for (target, question, answer) in answers(&["barrier", "acquire", "release"]) {
        let mut program = Program::new(target);
        match question[0] {
            "barrier" => program.barrier().unwrap(),
            "acquire" => program.acquire(scope(question[1])).unwrap(),
            _ => program.release(scope(question[1])).unwrap(),
        }
        let ours = text(&assembled(&program).finish().unwrap());
        // The compiler writes as -1 what the disassembler prints as 0xffff.
        let theirs = text(&code(target, answer));
        assert_eq!(steps(&ours), steps(&theirs), "{target} {question:?}");
    }
}

#[test]
fn cache_policies_are_clangs() {
    let policy_of = |instruction: Instruction| {
        let addressing = [Modifier::Offset, Modifier::Addr64, Modifier::ScaleOffset];
        (instruction.opcode(), instruction.modifiers().filter(|it| !addressing.contains(&it.0)).collect::<Vec<_>>())
    };
    for (target, question, answer) in answers(&["load", "store", "atomic", "returning"]) {
        let address = v_range(2, 3);
        let access = match question[0] {
            "load" => global_load_b32(v(0), address, OFF),
            "store" => global_store_b32(address, v(0), OFF),
            "atomic" => global_atomic_add_u32(OFF, address, v(0), OFF),
            _ => global_atomic_add_u32(v(1), address, v(0), OFF),
        };
        let policy =
            if question[1] == "streaming" { CachePolicy::Streaming } else { CachePolicy::Coherent(scope(question[1])) };
        let mut program = Program::new(target);
        program.emit(target.apply_cache_policy(access, policy).unwrap()).unwrap();
        let ours = text(&assembled(&program).finish().unwrap());
        let ours = ours.split("; ").find(|it| !it.starts_with(['s', 'v'])).unwrap();
        let [ours, theirs] = [ours, answer].map(|text| policy_of(target.parse(text).unwrap()));
        assert_eq!(ours, theirs, "{target} {question:?}");
    }
}

#[test]
fn a_policy_is_refused_where_it_means_nothing() {
    let refusal = |instruction, policy| Target::GFX942.apply_cache_policy(instruction, policy).unwrap_err().to_string();
    assert_eq!(refusal(ds_load_b32(v(0), v(1)), CachePolicy::Streaming), "ds_load_b32 is not a vector memory access");
    let load = global_load_b32(v(0), v_range(2, 3), OFF);
    assert_eq!(refusal(load, CachePolicy::Returning), "global_load_b32 is not an atomic");
}

#[test]
fn occupancy_is_clangs() {
    let mut differences = Vec::new();
    for (target, question, answer) in answers(&["occupancy"]) {
        let [vgprs, sgprs, lds, items] = [1, 2, 3, 4].map(|index| question[index].parse::<u32>().unwrap());
        let kernel =
            Kernel::builder(target, "k").vgprs(vgprs).sgprs(sgprs).lds_bytes(lds).workgroup_size([items, 1, 1]);
        let resources = CodeObject::new(target).add(&kernel.build().unwrap(), &code(target, "s_endpgm")).unwrap();
        if resources.waves_per_simd().to_string() != answer {
            differences.push(format!("{target} {question:?}: {} for {answer}", resources.waves_per_simd()));
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}
