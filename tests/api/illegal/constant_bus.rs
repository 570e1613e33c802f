use amdgpu_isa::{Target, encode, operand::{s, v}, ops::v_add_f32};

fn main() {
    let _ = encode!(Target::GFX900, v_add_f32(v(0), s(4), s(5)));
}
