use amdgpu_isa::{Target, encode, operand::{OFF, v, v_range}, ops::global_load_b32};

fn main() {
    let _ = encode!(Target::GFX1030, global_load_b32(v(0), v_range(2, 3), OFF).offset(4096));
}
