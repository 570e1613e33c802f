//! Each expected descriptor is what llvm-mc makes from the `.amdhsa_` directives for that kernel.

use amdgpu_isa::code_object::{CodeObject, Input, Kernel, KernelBuilder};

use crate::{code, files::section, target};

/// The sizes of LDS, scratch and arguments, and then RSRC3, RSRC1, RSRC2 and the code properties.
fn descriptor(description: KernelBuilder, text: &str) -> ([u32; 3], [u32; 4]) {
    let kernel = description.build().unwrap();
    let mut object = CodeObject::new(kernel.target());
    object.add(&kernel, &code(kernel.target(), &format!("{text}; s_endpgm"))).unwrap();
    let words = section(&object.to_bytes(), ".rodata");
    assert_eq!([words[3], words[6], words[7], words[8], words[9], words[10], words[15]], [0; 7]);
    (words[..3].try_into().unwrap(), words[11..15].try_into().unwrap())
}

fn kernel(name: &str) -> KernelBuilder {
    Kernel::builder(target(name), "k")
}

#[test]
fn register_counts_come_from_the_code() {
    for (name, text, expected) in [
        ("gfx900", "v_mov_b32 v200, 0", [0, 0x00af_0032, 0x84, 8]),
        ("gfx900:xnack-", "v_mov_b32 v3, s7", [0, 0x00af_0000, 0x84, 8]),
        // An implicit vcc takes two more SGPRs, and so another granule.
        ("gfx900:xnack-", "v_div_fmas_f32 v3, v0, v0, v0; s_mov_b32 s7, 0", [0, 0x00af_0040, 0x84, 8]),
        ("gfx700", "flat_load_dwordx4 v[1:4], v[0:1]; s_mov_b32 s12, 0", [0, 0x00af_0081, 0x84, 8]),
        ("gfx802", "", [0, 0x00af_02c0, 0x84, 8]),
        ("gfx908", "v_accvgpr_write_b32 a39, v8", [0, 0x00af_0009, 0x84, 8]),
        ("gfx90a", "v_accvgpr_write_b32 a39, v8", [2, 0x00af_0006, 0x84, 8]),
        ("gfx942", "v_accvgpr_write_b32 a255, v255", [0x3f, 0x00af_007f, 0x84, 8]),
        ("gfx1030", "v_mov_b32 v32, 0", [0, 0xe0af_0004, 0x84, 0x408]),
        ("gfx1030 wave64", "v_mov_b32 v32, 0", [0, 0xe0af_0008, 0x84, 8]),
    ] {
        assert_eq!(descriptor(kernel(name), text).1, expected, "{name}: {text}");
    }
}

#[test]
fn declared_registers_reach_past_v255() {
    let description = kernel("gfx1250").vgprs(1024).named_barriers(5);
    assert_eq!(descriptor(description, "s_set_vgpr_msb 3").1, [0x8000, 0xc00f_003f, 0x84, 0x408]);
}

fn with_everything(name: &str) -> KernelBuilder {
    let available = Input::ALL.iter().copied().filter(|&input| target(name).has_input(input));
    available.fold(kernel(name), KernelBuilder::input).lds_bytes(4096).scratch_bytes(48).dynamic_stack(true)
}

#[test]
fn inputs_and_memory_set_their_bits() {
    for (name, expected) in [
        ("gfx803", [0, 0x00af_00c0, 0x179f, 0x87f]),
        ("gfx942", [0, 0x00af_0080, 0x1793, 0x85e]),
        ("gfx1100", [0, 0xe0af_0000, 0x1799, 0xc5e]),
        ("gfx1200", [0, 0xe00f_0000, 0x1793, 0xc5e]),
    ] {
        assert_eq!(descriptor(with_everything(name), ""), ([4096, 48, 0], expected), "{name}");
    }
}

#[test]
fn modes_clear_their_bits() {
    for name in ["gfx1030", "gfx1200"] {
        let flushing = kernel(name).flush_f32_denormals(true).flush_f16_f64_denormals(true);
        let description = flushing.ieee_mode(false).dx10_clamp(false).cu_mode(true);
        assert_eq!(descriptor(description, "").1, [0, 0xc000_0000, 0x84, 0x408], "{name}");
    }
}

fn entry(description: KernelBuilder) -> String {
    let kernel = description.build().unwrap();
    let places = Input::ALL.iter().filter_map(|&input| kernel.input(input));
    let spell =
        places.map(|it| format!("{}{}", it.register(), it.bits().map_or(String::new(), |b| format!("({b:?})"))));
    spell.collect::<Vec<_>>().join(" ")
}

#[test]
fn inputs_are_where_the_hardware_puts_them() {
    let packed = "v0(0..10) v0(10..20) v0(20..30)";
    for (name, scalars, vectors) in [
        ("gfx803", "s[0:3] s[4:5] s[6:7] s[8:9] s[10:11] s[12:13] s14 s15 s16 s17 s18 s19", "v0 v1 v2"),
        ("gfx942", "s[0:1] s[2:3] s[4:5] s[6:7] s8 s9 s10 s11 s12", packed),
        ("gfx1100", "s[0:1] s[2:3] s[4:5] s[6:7] s8 s12 s13 s14 s15", packed),
        ("gfx1100 wave64", "s[0:1] s[2:3] s[4:5] s[6:7] s8 s9 s10 s11 s12", packed),
        ("gfx1200", "s[0:1] s[2:3] s[4:5] s[6:7] s8 ttmp9 ttmp7(0..16) ttmp7(16..32) s9", packed),
    ] {
        assert_eq!(entry(with_everything(name)), format!("{scalars} {vectors}"), "{name}");
    }
    assert_eq!(entry(kernel("gfx1101")), "s[0:1] s2 v0");
    assert_eq!(entry(kernel("gfx1200").input(Input::WorkgroupIdZ)), "s[0:1] ttmp9 ttmp7(16..32) v0");
    assert_eq!(entry(kernel("gfx1030").input(Input::WorkitemIdZ)), "s[0:1] s2 v0 v1 v2");
    assert_eq!(entry(kernel("gfx900").scratch_bytes(4)), "s[0:3] s[4:5] s[6:7] s8 s9 v0");
}
