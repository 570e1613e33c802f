//! The inputs that the code-object writer rejects, and its error messages.

use amdgpu_isa::code_object::{
    Argument, CodeObject, CodeObjectError, Input, Kernel, KernelBuilder, Resources, Version,
};

use crate::{code, target};

fn kernel(name: &str) -> KernelBuilder {
    Kernel::builder(target(name), "k")
}

fn add(description: KernelBuilder, text: &str) -> Result<Resources, CodeObjectError> {
    let kernel = description.build()?;
    CodeObject::new(kernel.target()).add(&kernel, &code(kernel.target(), text))
}

#[track_caller]
fn refuses(description: KernelBuilder, text: &str, message: &str) {
    assert_eq!(add(description, text).unwrap_err().kind().to_string(), message);
}

#[test]
fn a_description_must_be_sound() {
    let layout = "argument \"x\" needs a size above 0, and an alignment that is a power of two up to 4096; \
        `Argument::aligned_value` takes the two apart";
    let bad_name = "a name may not be empty or have a control character";
    let with = |argument| kernel("gfx900").argument(argument);
    for (description, message) in [
        (Kernel::builder(target("gfx900"), ""), bad_name),
        (Kernel::builder(target("gfx900"), "a\0b"), bad_name),
        (with(Argument::value("x", 12)), layout),
        (with(Argument::aligned_value("x", 0, 4)), layout),
        (with(Argument::dynamic_lds("x", 0)), layout),
        (with(Argument::buffer("x")).argument(Argument::buffer("x")), "two arguments are named \"x\""),
        (with(Argument::aligned_value("x", !0, 4)), "it needs 4294967295 bytes of arguments, and may have 1048576"),
        (kernel("gfx1100").input(Input::FlatScratchInit), "the target has no input FlatScratchInit"),
        (kernel("gfx942").lds_bytes(65537), "it needs 65537 bytes of LDS, and may have 65536"),
        (kernel("gfx950").lds_bytes(163_841), "it needs 163841 bytes of LDS, and may have 163840"),
        (
            kernel("gfx900").scratch_bytes(131_057),
            "it needs 131057 bytes of scratch memory for each work-item, and may have 131056",
        ),
        (kernel("gfx1200").named_barriers(1), "it needs 1 named barriers, and may have 0"),
        (kernel("gfx900").workgroup_size([33, 32, 1]), "it needs 1056 work-items in a work-group, and may have 1024"),
        (
            kernel("gfx900").workgroup_size([16, 8, 1]).max_workgroup_size(64),
            "it needs 128 work-items in a work-group, and may have 64",
        ),
        (kernel("gfx900").workgroup_size([!0, !0, 0]), "a work-group needs at least one work-item"),
    ] {
        refuses(description, "s_endpgm", message);
    }
}

#[test]
fn a_declared_count_must_cover_the_code_and_fit_the_chip() {
    let high = "v_mov_b32 v200, s94; s_mov_b64 vcc, 0; s_endpgm";
    refuses(kernel("gfx900").vgprs(4), high, "it declares 4 VGPRs, and its code uses v200");
    refuses(kernel("gfx900").sgprs(94), high, "it declares 94 SGPRs, and its code uses s94");
    refuses(kernel("gfx900").vgprs(257), high, "it needs 257 VGPRs, and may have 256");
    refuses(kernel("gfx900").agprs(1), high, "it needs 1 AGPRs, and may have 0");
    refuses(kernel("gfx900").sgprs(!0), high, "it needs 4294967295 SGPRs, and may have 102");
    refuses(kernel("gfx802"), high, "it needs 95 SGPRs, and may have 94");
    assert_eq!(add(kernel("gfx900").vgprs(210), high).unwrap().vgprs(), 210);
}

#[test]
fn registers_that_the_code_hides_must_be_declared() {
    let vgprs = "so declare its VGPRs with `KernelBuilder::vgprs`";
    let (indexed, jump) = ("a value at run time picks the register", "a register decides where execution goes");
    for (name, text, message) in [
        ("gfx1030", "s_nop 0; v_movreld_b32 v1, v2; s_endpgm", format!("at 0x4 {indexed}, {vgprs}")),
        (
            "gfx1030",
            "s_movrels_b32 s1, s2; s_endpgm",
            format!("at 0x0 {indexed}, so declare its SGPRs with `KernelBuilder::sgprs`"),
        ),
        (
            "gfx1250",
            "s_set_vgpr_msb 1; s_endpgm",
            format!("at 0x0 it changes which VGPRs later instructions name, {vgprs}"),
        ),
        ("gfx900", "s_swappc_b64 s[4:5], s[6:7]; s_endpgm", format!("at 0x0 {jump}, {vgprs}")),
        ("gfx900", ".long 0xbf810000", format!("at 0x0 execution can reach data, {vgprs}")),
        ("gfx900", "s_branch 1; s_endpgm; .long 0x0", format!("at 0x8 execution can reach data, {vgprs}")),
    ] {
        refuses(kernel(name), text, &message);
        assert_eq!(add(kernel(name).vgprs(32).sgprs(32), text).unwrap().vgprs(), 32, "{text}");
    }
    let message = format!("at 0x0 {jump}, so declare its AGPRs with `KernelBuilder::agprs`");
    refuses(kernel("gfx90a").vgprs(8).sgprs(8), "s_setpc_b64 s[0:1]", &message);
    assert_eq!(add(kernel("gfx900"), "s_branch 1; .long 0x7f900280; s_endpgm").unwrap().vgprs(), 1);
}

#[test]
fn an_image_address_counts_in_full_unless_it_was_decoded() {
    let target = target("gfx900");
    let whole = code(target, "image_load v0, v[4:6], s[0:7] dmask:0x1; s_endpgm");
    let kernel = kernel("gfx900").build().unwrap();
    assert_eq!(CodeObject::new(target).add(&kernel, &whole).unwrap().vgprs(), 7);

    let mut asm = amdgpu_isa::Assembler::new(target);
    target.instructions(&whole.to_bytes()).for_each(|decoded| asm.emit(decoded.unwrap().0).unwrap());
    let error = CodeObject::new(target).add(&kernel, &asm.finish().unwrap()).unwrap_err();
    assert!(error.to_string().contains("the image address may be wider"), "{error}");
}

#[test]
fn execution_must_stay_within_the_code() {
    for text in ["", "s_nop 0", "s_cbranch_scc0 65535", "s_cbranch_scc0 1; s_endpgm; s_nop 0"] {
        refuses(kernel("gfx900"), text, "execution can run past the end of its code");
    }
    for text in ["s_branch 0", "s_branch 65534", "s_branch 1; s_mov_b32 s0, 1000; s_endpgm"] {
        refuses(kernel("gfx900"), text, "the branch at 0x0 leads to no instruction of its code");
    }
    assert!(add(kernel("gfx900"), "s_endpgm; s_nop 0").is_ok());
}

/// LLVM gives 97 VGPRs an occupancy of 2 waves on gfx900, 4 on gfx90a, 9 on gfx1030 and 12 on gfx1100.
#[test]
fn a_work_group_must_fit_beside_its_registers() {
    let text = "v_mov_b32 v96, 0; s_endpgm";
    let most = |description| add(description, text).unwrap().max_workgroup_size();
    assert_eq!([most(kernel("gfx900")), most(kernel("gfx90a")), most(kernel("gfx1030"))], [2 * 4 * 64, 1024, 1024]);
    assert_eq!(["gfx1030", "gfx1100"].map(|name| most(kernel(name).cu_mode(true))), [9 * 2 * 32, 12 * 2 * 32]);
    let message = "with 97 vector registers a work-group may have 512 work-items, and not 1024";
    refuses(kernel("gfx900").workgroup_size([32, 32, 1]), text, message);
}

#[test]
fn kernel_code_and_file_must_agree() {
    let mut object = CodeObject::new(target("gfx1010"));
    let mut add = |name: &str, kernel_for: &str, code_for: &str| {
        let kernel = Kernel::builder(target(kernel_for), name).build().unwrap();
        let before = object.to_bytes();
        let error = object.add(&kernel, &code(target(code_for), "s_endpgm")).err()?;
        assert_eq!(object.to_bytes(), before);
        Some(error.to_string())
    };
    assert_eq!(add("a", "gfx1010", "gfx1010"), None);
    for (name, kernel_for, code_for, message) in [
        ("b", "gfx1010", "gfx1010 wave64", "it is for gfx1010 wave32, and its code for gfx1010 wave64"),
        ("b", "gfx1030", "gfx1030", "it is for gfx1030, and the file for gfx1010"),
        ("b", "gfx1010:xnack+", "gfx1010:xnack+", "it is for gfx1010:xnack+, and the file for gfx1010"),
        ("a", "gfx1010", "gfx1010", "another kernel of the file has the symbol \"a\""),
        ("a.kd", "gfx1010", "gfx1010", "another kernel of the file has the symbol \"a.kd\""),
    ] {
        assert_eq!(add(name, kernel_for, code_for), Some(format!("kernel {name:?}: {message}")));
    }
}

#[test]
fn a_generic_target_needs_version_6() {
    let object = CodeObject::new(target("gfx12-generic"));
    assert_eq!(object.version(), Version::V6);
    assert_eq!(object.with_version(Version::V5).unwrap_err().to_string(), "gfx12-generic needs code object version 6");
}

#[test]
fn a_scratch_access_needs_scratch_memory() {
    let text = "s_nop 0; scratch_load_b32 v0, off, off; s_endpgm";
    let message = "at 0x4 it accesses scratch memory, so ask for some with `KernelBuilder::scratch_bytes`";
    refuses(kernel("gfx1100"), text, message);
    assert!(add(kernel("gfx1100").scratch_bytes(4), text).is_ok());
    assert!(add(kernel("gfx1100").dynamic_stack(true), text).is_ok());
}
