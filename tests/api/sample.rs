//! The names and signatures that everything else is built around.

use amdgpu_isa::{
    Encoded, Instruction, Opcode, Target, encode,
    operand::{s, v},
    ops::v_add_f32,
};

#[test]
fn builders_and_data_give_the_same_word() -> Result<(), Box<dyn std::error::Error>> {
    const ADD: Encoded = encode!(Target::GFX1100, v_add_f32(v(0), s(1), v(2)));
    assert_eq!(ADD.as_words(), [0x0600_0401]);

    let (dst, a, b) = std::hint::black_box((0, 1, 2));
    let add = v_add_f32(v(dst), s(a), v(b)).encode(Target::GFX1100)?;
    assert_eq!(add, ADD);

    let (bytes, mut words) = ([0x01, 0x04, 0x00, 0x06], Vec::new());
    let target: Target = "gfx1100".parse()?;
    let (instruction, size_in_bytes): (Instruction, usize) = target.decode(&bytes)?;
    let encoded: Encoded = target.encode(&instruction)?;
    encoded.append_to(&mut words);
    assert_eq!((instruction.opcode(), size_in_bytes, words), (Opcode::VAddF32, 4, vec![0x0600_0401]));
    Ok(())
}

#[test]
fn decoding_is_const() {
    const SIZE: usize = match Target::GFX1100.decode(&[0xff, 0x04, 0x00, 0x06, 0x00, 0x00, 0x28, 0x42]) {
        Ok((_, size)) => size,
        Err(_) => 0,
    };
    assert_eq!(SIZE, 8);
}
