//! Records clang 22's code for fences, barriers and cache policies, and the occupancy that it reports.

use std::{fmt::Write, fs, process::Command};

use anyhow::{Context, Result};

use crate::workspace;

const ANSWERS: &str = "tests/backend/idioms.tsv";
const CHIPS: &str =
    "gfx600 gfx700 gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1150 gfx1200 gfx1250";
/// Our name for each scope, its name in clang's fence builtin, and its `__MEMORY_SCOPE_` suffix for atomics.
const SCOPES: [(&str, &str, &str); 4] = [
    ("wave", "wavefront", "WVFRNT"),
    ("workgroup", "workgroup", "WRKGRP"),
    ("agent", "agent", "DEVICE"),
    ("system", "", "SYSTEM"),
];
/// Nothing is in flight at the start of a kernel, so the wait pass adds nothing to this barrier.
const BARRIER: &str = r#"kernel void k() {
    __asm__ volatile("; BEGIN barrier all"); __builtin_amdgcn_s_barrier(); __asm__ volatile("; END");
}"#;
/// The kernels whose occupancy is recorded, as counts of VGPRs, SGPRs, bytes of LDS and work-items.
const KERNELS: [[u32; 4]; 8] = [
    [2, 8, 0, 64],
    [41, 20, 0, 256],
    [97, 20, 0, 64],
    [200, 20, 0, 128],
    [8, 70, 0, 64],
    [8, 20, 30720, 256],
    [8, 20, 10240, 64],
    [24, 20, 0, 768],
];

pub fn run() -> Result<()> {
    let mut table = String::from("# Made by `cargo xtask idioms` from clang 22. Chip, question and answer.\n");
    for chip in CHIPS.split(' ') {
        // Without optimization, clang keeps a wait even if nothing is outstanding.
        let fences = compile(chip, "-O0", &fences())?;
        let barrier = compile(chip, "-O2", BARRIER)?;
        for (question, code) in marked(&fences).into_iter().chain(marked(&barrier).into_iter().take(1)) {
            writeln!(table, "{chip}\t{question}\t{}", code.join(" ; "))?;
        }
        for (question, code) in marked(&compile(chip, "-O2", &accesses())?) {
            let access = code.iter().find(|line| ["global_", "flat_", "buffer_"].iter().any(|it| line.starts_with(it)));
            writeln!(table, "{chip}\t{question}\t{}", access.context("clang made no access")?)?;
        }
        let assembly = compile(chip, "-O2", &sized_kernels())?;
        let reports = assembly.split("; Kernel info:").skip(1);
        for ([vgprs, sgprs, lds, items], report) in KERNELS.iter().zip(reports) {
            let waves = report.lines().find_map(|line| line.strip_prefix("; Occupancy: ")).context("no occupancy")?;
            writeln!(table, "{chip}\toccupancy {vgprs} {sgprs} {lds} {items}\t{waves}")?;
        }
    }
    Ok(fs::write(workspace::path(ANSWERS), table)?)
}

/// Returns a function in which marker comments, labelled with `question`, surround the code for `statement`.
fn marking(question: &str, statement: &str) -> String {
    let name = question.replace(' ', "_");
    format!(
        "int {name}(global int *p, int x) {{ __asm__ volatile(\"; BEGIN {question}\" ::: \"memory\"); {statement}; \
         __asm__ volatile(\"; END\" ::: \"memory\"); return x; }}\n"
    )
}

fn fences() -> String {
    let mut source = String::new();
    for (scope, name, _) in SCOPES {
        source += &marking(&format!("acquire {scope}"), &format!("__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, {name:?})"));
        source += &marking(&format!("release {scope}"), &format!("__builtin_amdgcn_fence(__ATOMIC_RELEASE, {name:?})"));
    }
    source
}

fn accesses() -> String {
    let mut source = marking("load streaming", "x = __builtin_nontemporal_load(p)");
    source += &marking("store streaming", "__builtin_nontemporal_store(x, p)");
    for (scope, _, name) in SCOPES {
        let order = format!("__ATOMIC_RELAXED, __MEMORY_SCOPE_{name}");
        source += &marking(&format!("load {scope}"), &format!("x = __scoped_atomic_load_n(p, {order})"));
        source += &marking(&format!("store {scope}"), &format!("__scoped_atomic_store_n(p, x, {order})"));
        source += &marking(&format!("atomic {scope}"), &format!("__scoped_atomic_fetch_add(p, x, {order})"));
        source += &marking(&format!("returning {scope}"), &format!("x = __scoped_atomic_fetch_add(p, x, {order})"));
    }
    source
}

fn sized_kernels() -> String {
    let kernel = |(index, [vgprs, sgprs, lds, items]): (usize, &[u32; 4])| {
        let array = if *lds > 0 { format!("volatile local char lds[{lds}]; lds[i] = 1;") } else { String::new() };
        format!(
            "__attribute__((reqd_work_group_size({items}, 1, 1))) kernel void k{index}(int i) {{ {array} \
             __asm__ volatile(\"\" ::: \"v{}\", \"s{}\"); }}\n",
            vgprs - 1,
            sgprs - 1,
        )
    };
    KERNELS.iter().enumerate().map(kernel).collect()
}

fn compile(chip: &str, level: &str, source: &str) -> Result<String> {
    let file = tempfile::Builder::new().suffix(".cl").tempfile()?;
    fs::write(&file, source)?;
    let mut clang = Command::new("clang-22");
    clang.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-w", "-S", "-o", "-", level, &format!("-mcpu={chip}")]);
    workspace::output(clang.arg(file.path()))
}

/// Returns the label of each pair of marker comments, with the instructions between them.
fn marked(assembly: &str) -> Vec<(&str, Vec<&str>)> {
    let parts = assembly.split("; BEGIN ").skip(1).filter_map(|part| part.split("; END").next()?.split_once('\n'));
    let is_instruction = |line: &&str| !line.is_empty() && !line.starts_with(';');
    parts.map(|(question, code)| (question, code.lines().map(str::trim).filter(is_instruction).collect())).collect()
}
