//! Runs of instructions: the decoding iterator, and encoding a slice.

use amdgpu_isa::{
    DecodeError, Target,
    operand::{s, v},
    ops::v_add_f32,
};

#[test]
fn compiled_kernels_encode_back_to_clangs_bytes() {
    for stream in crate::compiled_kernels() {
        let instructions: Vec<_> = stream.target.instructions(&stream.bytes).map(|it| it.unwrap().0).collect();
        assert_eq!(instructions, stream.instructions().unwrap());
        let mut words = Vec::new();
        stream.target.encode_slice(&instructions, &mut words).unwrap();
        assert!(words.iter().flat_map(|word| word.to_le_bytes()).eq(stream.bytes), "{}", stream.name);
    }
}

#[test]
fn the_iterator_agrees_with_single_decodes_on_damaged_code() {
    for mut stream in crate::compiled_kernels() {
        stream.bytes.iter_mut().step_by(37).for_each(|byte| *byte = byte.wrapping_mul(167) ^ 0x5a);
        stream.bytes.pop();
        let (mut run, mut errors) = (stream.target.instructions(&stream.bytes), 0);
        while run.offset() < stream.bytes.len() {
            let single = stream.target.decode(&stream.bytes[run.offset()..]);
            errors += usize::from(single.is_err());
            assert_eq!(run.next(), Some(single));
        }
        assert_eq!(run.next(), None);
        assert!(errors > 10, "{}", stream.name);
    }
}

#[test]
fn a_cut_instruction_is_truncated() {
    let with_literal = [0xff, 0x04, 0x00, 0x06, 0x00, 0x00, 0x28, 0x42];
    for len in 0..with_literal.len() {
        assert!(matches!(Target::GFX1100.decode(&with_literal[..len]), Err(DecodeError::Truncated { .. })), "{len}");
    }
}

#[test]
fn a_refused_slice_names_the_instruction_and_writes_nothing() {
    let mut instructions = [v_add_f32(v(0), s(1), v(2)); 200];
    instructions[150] = v_add_f32(v(0), s(1), s(2));
    let mut words = vec![7];
    let error = Target::GFX900.encode_slice(&instructions, &mut words).unwrap_err();
    assert_eq!((error.index(), error.error()), (150, Target::GFX900.encode(&instructions[150]).unwrap_err()));
    assert_eq!(words, [7]);
}
