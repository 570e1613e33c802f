//! Times the generator on a spec about the size of the real one, and on one ten times as large.

use std::{
    fmt::Write,
    time::{Duration, Instant},
};

use amdgpu_isa_gen::Generator;

const ROWS_PER_FAMILY: usize = 250;
const ROWS_PER_SIGNATURE: usize = 5;

/// Returns a spec file with one format, one encoding and one family, and that family's signatures and rows.
fn family(index: usize) -> String {
    let prefix = 0b11 << 7 | index;
    let mut text = format!(
        "version = 1
        [formats.f{index}]
        size = 8
        match = {prefix}
        fields = {{ src0 = '7:0', op = '22:12', encoding = '31:23', src1 = '39:32', dst = '46:40' }}
        [families]
        f{index} = {{ unit = 'scalar', encodings = ['scalar_operands + f{index}'] }}
        [encodings]
        f{index} = {{ format = 'f{index}' }}
        [signatures]\n"
    );
    for signature in 0..ROWS_PER_FAMILY / ROWS_PER_SIGNATURE {
        let operands = format!("dst: b32, src0: b32*{}, src1: b32*{}", signature % 8 + 1, signature / 8 + 1);
        _ = writeln!(text, "f{index}_s{signature} = {{ operands = '{operands}', defs = 'scc' }}");
    }
    _ = writeln!(text, "[instructions.f{index}]");
    for row in 0..ROWS_PER_FAMILY {
        let (signature, op) = (row / ROWS_PER_SIGNATURE, format!("{{ gfx1 = {row}, gfx2 = {} }}", row + 1));
        _ = writeln!(
            text,
            "s_f{index}_r{row} = {{ signature = 'f{index}_s{signature}', op = {op}, flags = 'Branch' }}"
        );
    }
    text
}

fn best_time(families: usize) -> Duration {
    let operands = "version = 1
        [encodings.scalar_operands.operands]
        dst = { field = 'dst', accepts = 'scalar' }
        src0 = { field = 'src0', accepts = 'source' }
        src1 = { field = 'src1', accepts = 'source' }";
    let shared = [include_str!("../tests/fixtures/small.toml"), operands].map(String::from);
    let files = shared.into_iter().chain((0..families).map(family));
    let mut generator = Generator::new();
    generator.add_files(files.enumerate().map(|(index, text)| (format!("{index}.toml"), text))).unwrap();
    let time = |_| {
        let start = Instant::now();
        generator.generate(&|_| true).unwrap();
        start.elapsed()
    };
    let best = (0..5).map(time).min().unwrap();
    println!("{:6} rows: {best:.0?}", families * ROWS_PER_FAMILY);
    best
}

fn main() {
    let (small, large) = (best_time(10), best_time(100));
    println!("ten times the spec takes {:.1} times as long", large.div_duration_f64(small));
}
