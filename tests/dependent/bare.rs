//! A program with neither `std` nor an allocator, which `.ci/checks/packaging` builds. If the library
//! needed either, it would not link.
#![no_std]
#![no_main]

use core::{hint::black_box, panic::PanicInfo};

use amdgpu_isa::{
    Target,
    operand::{s, v},
    ops::v_add_f32,
};

// The C library starts the program, and has `memcpy`.
#[link(name = "c")]
unsafe extern "C" {
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &PanicInfo) -> ! {
    abort()
}

/// The precompiled `core` refers to this, though nothing unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() -> ! {
    abort()
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let target = black_box(Target::GFX1100);
    let encoded = v_add_f32(v(0), s(1), v(2)).encode(target).unwrap();
    assert_eq!(encoded.as_words(), [0x0600_0401]);
    let (decoded, _) = target.decode(&[0x01, 0x04, 0x00, 0x06]).unwrap();
    assert_eq!(target.parse("v_add_f32 v0, s1, v2"), Ok(decoded));
    0
}
