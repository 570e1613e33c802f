//! Encoding, decoding, printing and parsing allocate nothing, whether they succeed or fail.

use std::{fmt::Write, hint::black_box};

use allocation_counter::measure;
use amdgpu_isa::Target;

#[test]
fn the_counter_counts() {
    assert_eq!(measure(|| drop(black_box(Box::new(1)))).count_total, 1);
}

#[test]
fn real_code_allocates_nothing() {
    let mut line = String::with_capacity(1024);
    for stream in crate::compiled_kernels() {
        let counted = measure(|| {
            for decoded in stream.target.instructions(&stream.bytes) {
                let (instruction, size) = decoded.unwrap();
                line.clear();
                write!(line, "{}", stream.target.display(&instruction)).unwrap();
                let parsed = stream.target.parse(&line).unwrap();
                assert_eq!(stream.target.encode(&parsed).unwrap().size(), size, "{line}");
            }
        });
        assert_eq!(counted.count_total, 0, "{}", stream.name);
    }
}

#[test]
fn errors_and_their_messages_allocate_nothing() {
    let (target, mut line) = (Target::GFX900, String::with_capacity(4096));
    let counted = measure(|| {
        for text in ["v_ad_f32 v0, v1, v2", "v_add_f32 v0, s1, s2", "s_waitcnt vmcnt(99)", "v_mov_b32 v0, (1"] {
            write!(line, "{}", target.parse(text).unwrap_err()).unwrap();
        }
        write!(line, "{}", target.decode(&[0xff; 8]).unwrap_err()).unwrap();
        let newer = Target::GFX1200.parse("s_add_f32 s0, s1, s2").unwrap();
        write!(line, "{}", target.encode(&newer).unwrap_err()).unwrap();
    });
    assert_eq!(counted.count_total, 0);
}
