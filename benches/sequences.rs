//! Measures the time per instruction to check and to mend code, and how it grows with the size of the code.
//!
//! `AMDGPU_ISA_STREAMS` names a folder of other streams to use in place of `benches/streams`.

#[path = "support/streams.rs"]
mod streams;

use std::{env, hint::black_box, path::PathBuf};

use amdgpu_isa::{
    Assembler, Instruction, Target,
    operand::{s_range, v},
    ops::*,
    sequence::{Options, Sequence},
};
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use streams::{MEASURED_TARGETS, Stream};

fn folder() -> PathBuf {
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/streams");
    env::var_os("AMDGPU_ISA_STREAMS").map_or_else(|| committed.into(), PathBuf::from)
}

/// Rebuilds the code as a backend would emit it: with labels, and without waits, no-ops or delay hints. Also returns
/// the number of instructions.
fn without_waits(target: Target, instructions: &[Instruction]) -> (Assembler, usize) {
    let size = |instruction| target.encode(instruction).expect("it was decoded").size();
    let advance = |end: &mut usize, instruction| {
        *end += size(instruction);
        Some(*end)
    };
    let ends: Vec<usize> = instructions.iter().scan(0, advance).collect();
    let destination = |index: usize| {
        let offset = ends[index].checked_add_signed(4 * isize::from(instructions[index].branch_offset()?))?;
        if offset == 0 { Some(0) } else { ends.binary_search(&offset).ok().map(|before| before + 1) }
    };
    let mut asm = Assembler::new(target);
    let mut labels = vec![None; instructions.len() + 1];
    for index in (0..instructions.len()).filter_map(destination) {
        labels[index].get_or_insert_with(|| asm.label("block"));
    }
    let is_kept =
        |it: &Instruction| !["s_wait", "s_nop", "s_delay"].iter().any(|name| it.opcode().name().starts_with(name));
    // Drop `s_getpc_b64` too. A real backend would express the offsets added to it as distances between labels.
    let is_kept = |it: &Instruction| is_kept(it) && it.opcode() != amdgpu_isa::Opcode::SGetpcB64;
    for (index, label) in labels.iter().enumerate() {
        label.iter().for_each(|&label| asm.bind(label).expect("it is bound once"));
        let Some(&instruction) = instructions.get(index).filter(|it| is_kept(it)) else { continue };
        match destination(index).and_then(|it| labels[it]) {
            Some(label) => asm.emit_branch(instruction, label).expect("it was decoded"),
            None => asm.emit(instruction).expect("it was decoded"),
        }
    }
    (asm, instructions.iter().filter(|it| is_kept(it)).count())
}

/// Benchmarks checking `mended`, and mending `bare`, which is the same code without its waits.
fn measure(criterion: &mut Criterion, name: &str, mended: &[u8], (bare, bare_count): (Assembler, usize)) {
    let (target, options) = (bare.target(), Options::new());
    let check = || Sequence::new(target, black_box(mended)).check(&options);
    let count = target.instructions(mended).count();
    let memory = allocation_counter::measure(|| drop(check())).bytes_max;
    println!("{name}: {count} instructions, and checking takes {} bytes for each", memory / count as u64);

    let mut group = criterion.benchmark_group(name);
    group.sample_size(10).throughput(Throughput::Elements(count as u64));
    group.bench_function("check", |bencher| bencher.iter(check));
    group.throughput(Throughput::Elements(bare_count as u64)).bench_function("mend", |bencher| {
        bencher.iter_batched_ref(|| bare.clone(), |asm| asm.mend(&options), BatchSize::LargeInput);
    });
    group.finish();
}

fn kernels(criterion: &mut Criterion) {
    for name in MEASURED_TARGETS {
        let stream = Stream::read(&folder(), name).unwrap_or_else(|error| panic!("{error}"));
        let instructions = stream.instructions().unwrap_or_else(|error| panic!("{error}"));
        for (name, times) in [(stream.name.clone(), 1), (format!("{name} ten times"), 10)] {
            measure(
                criterion,
                &name,
                &stream.bytes.repeat(times),
                without_waits(stream.target, &instructions.repeat(times)),
            );
        }
    }
}

/// Builds blocks that each load one register and read another, in loops that repeatedly nest `depth` deep.
fn nested_loops(blocks: u32, depth: u32) -> Assembler {
    let mut asm = Assembler::new(Target::GFX1100);
    let mut open = Vec::new();
    for block in 0..blocks {
        let is_opening = (block / depth).is_multiple_of(2);
        if is_opening {
            open.push(asm.label("loop"));
            asm.bind(open[open.len() - 1]).expect("it is new");
        }
        asm.emit(global_load_b32(v(1 + block % 61), v(0), s_range(0, 1))).expect("it is legal");
        asm.emit(v_mov_b32(v(100), v(1 + (block + 40) % 61))).expect("it is legal");
        if let Some(label) = open.pop_if(|_| !is_opening) {
            asm.branch(s_cbranch_scc1, label).expect("it is legal");
        }
    }
    asm
}

fn loops(criterion: &mut Criterion) {
    // A branch can reach back over about 6,000 of these blocks, which limits the depth.
    for (blocks, depth) in [(1_000, 10), (10_000, 10), (1_000, 250), (10_000, 2_500)] {
        let bare = nested_loops(blocks, depth);
        let mut mended = bare.clone();
        mended.mend(&Options::new()).expect("it can be followed");
        let name = format!("{blocks} blocks in loops {depth} deep");
        let count = bare.clone().finish().expect("its branches reach").items().count();
        measure(criterion, &name, &mended.finish().expect("its branches reach").to_bytes(), (bare, count));
    }
}

criterion_group!(benches, kernels, loops);
criterion_main!(benches);
