//! Instructions per second from typed builders, beside hand-written shifts with the same range checks.

#[path = "support/typed.rs"]
mod typed;

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const COUNT: u32 = 1024;

fn builders(criterion: &mut Criterion) {
    let inputs: Vec<typed::Numbers> =
        (0..COUNT).map(|n| [n * 7 % 106, n * 11 % 106, n * 13 % 53 * 2, n * 17 % 256]).collect();
    assert!(typed::build_constant().is_some());
    for (name, builder, manual) in typed::PAIRS {
        let mut group = criterion.benchmark_group(*name);
        group.throughput(Throughput::Elements(COUNT.into()));
        let [built, shifted] = [("typed", builder), ("manual", manual)].map(|(way, pass)| {
            let mut outputs = vec![0; inputs.len()];
            assert!(pass(&inputs, &mut outputs));
            group.bench_function(way, |bencher| bencher.iter(|| pass(black_box(&inputs), black_box(&mut outputs))));
            outputs
        });
        assert!(built == shifted, "{name}: the two ways disagree");
        group.finish();
    }
}

criterion_group!(benches, builders);
criterion_main!(benches);
