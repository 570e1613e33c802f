//! Instructions per second on compiled kernels: build, encode, decode, print and parse.
//!
//! `AMDGPU_ISA_STREAMS` names a folder of other streams to use in place of `benches/streams`.

#[path = "support/passes.rs"]
mod passes;
#[path = "support/selected.rs"]
mod selected;
#[path = "support/streams.rs"]
mod streams;

use std::{env, hint::black_box, path::PathBuf};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use streams::{MEASURED_TARGETS, Stream};

fn folder() -> PathBuf {
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/streams");
    env::var_os("AMDGPU_ISA_STREAMS").map_or_else(|| committed.into(), PathBuf::from)
}

fn measure(criterion: &mut Criterion, stream: &Stream) {
    let target = stream.target;
    let instructions = stream.instructions().unwrap_or_else(|error| panic!("{error}"));
    let lines: Vec<String> = instructions.iter().map(|one| target.display(one).to_string()).collect();

    let mut group = criterion.benchmark_group(&stream.name);
    group.throughput(Throughput::Elements(instructions.len() as u64)).sample_size(20);
    group.bench_function("encode", |bencher| {
        let mut words = Vec::with_capacity(stream.bytes.len() / 4);
        bencher.iter(|| passes::encode(target, &instructions, &mut words));
    });
    group.bench_function("encode slice", |bencher| {
        let mut words = Vec::with_capacity(stream.bytes.len() / 4);
        bencher.iter(|| passes::encode_slice(target, &instructions, &mut words));
    });
    group.bench_function("encode open form", |bencher| {
        let (open, mut words) = (passes::in_any_form(&instructions), Vec::with_capacity(stream.bytes.len() / 4));
        bencher.iter(|| passes::encode(target, &open, &mut words));
    });
    group.bench_function("decode", |bencher| bencher.iter(|| passes::decode(target, &stream.bytes)));
    group.bench_function("decode iterator", |bencher| bencher.iter(|| passes::decode_iterator(target, &stream.bytes)));
    group.bench_function("print", |bencher| {
        let mut line = String::new();
        bencher.iter(|| passes::print(target, &instructions, &mut line));
    });
    group.bench_function("parse", |bencher| {
        let target = black_box(target);
        bencher.iter(|| {
            for line in &lines {
                black_box(&target.parse(line).unwrap_or_else(|error| panic!("{line}: {error}")));
            }
        });
    });
    let selected = selected::select(&instructions);
    assert!(selected.len() > instructions.len() / 20, "{}: too few instructions to build", stream.name);
    group.throughput(Throughput::Elements(selected.len() as u64)).bench_function("build and encode", |bencher| {
        let mut words = Vec::with_capacity(stream.bytes.len() / 4);
        bencher.iter(|| selected::build_and_encode(target, &selected, &mut words));
    });
    group.finish();
}

fn all_targets(criterion: &mut Criterion) {
    for name in MEASURED_TARGETS {
        let stream = Stream::read(&folder(), name).unwrap_or_else(|error| panic!("{error}"));
        measure(criterion, &stream);
    }
}

criterion_group!(benches, all_targets);
criterion_main!(benches);
