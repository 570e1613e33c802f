//! The parts of a program that depend on its kernel. The sequences and descriptors are those of clang 22.

use amdgpu_isa::{
    Code, Target,
    abi::{DescriptorField, KernelDescriptor},
    backend::{BackendError, Program},
    code_object::{Argument, CodeObject, ErrorKind, Input, Kernel},
    operand::{Half, Register, RegisterFile, v_range},
    ops::*,
};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::{assembled, code, text};

fn listing(program: &Program) -> String {
    text(&assembled(program).finish().unwrap())
}

#[test]
fn scratch_memory_is_set_up_and_reached_as_clang_does() {
    let buffer = "s_add_u32 s0, s0, s9; s_addc_u32 s1, s1, 0; buffer_store_dword v2, off, s[0:3], 0 offset:4; \
                  buffer_store_dword v3, off, s[0:3], 0 offset:8";
    for (target, expected) in [
        (
            Target::GFX803,
            format!("s_mov_b32 flat_scratch_lo, s7; s_add_i32 s6, s6, s9; s_lshr_b32 flat_scratch_hi, s6, 8; {buffer}"),
        ),
        (Target::GFX90A, format!("s_add_u32 flat_scratch_lo, s6, s9; s_addc_u32 flat_scratch_hi, s7, 0; {buffer}")),
        (
            Target::GFX1030,
            format!(
                "s_add_u32 s6, s6, s9; s_addc_u32 s7, s7, 0; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6; \
                 s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7; {buffer}"
            ),
        ),
        (Target::GFX942, "scratch_store_dword off, v2, off offset:4; scratch_store_dword off, v3, off offset:8".into()),
    ] {
        let mut program =
            Program::for_kernel(&Kernel::builder(target, "k").reserve_scratch().build().unwrap()).unwrap();
        let (_, slot) = (program.allocate_scratch(1), program.allocate_scratch(2));
        program.store_scratch(slot, v_range(2, 3).register().unwrap()).unwrap();
        assert_eq!((listing(&program), program.scratch_bytes()), (expected, 12));
    }
}

#[test]
fn sizing_scratch_memory_moves_no_input() {
    let kernel = Kernel::builder(Target::GFX900, "k").reserve_scratch().build().unwrap();
    for bytes in [0, 64] {
        let sized = kernel.with_scratch_bytes(bytes).unwrap();
        assert!(Input::ALL.iter().all(|&input| sized.input(input) == kernel.input(input)));
        let descriptor = written(&sized, "s_endpgm").0;
        let fields = [DescriptorField::PrivateSegmentFixedSize, DescriptorField::EnablePrivateSegment];
        assert_eq!(fields.map(|field| descriptor.get(field)), [Some(bytes), Some(1)]);
    }
    let plain = Kernel::builder(Target::GFX900, "k").build().unwrap();
    assert_eq!(plain.with_scratch_bytes(4).unwrap_err().kind(), &ErrorKind::ScratchNotReserved);
    let refusal = Program::for_kernel(&plain).unwrap().load_scratch(v_range(2, 3).register().unwrap(), 0).unwrap_err();
    assert_eq!(refusal.to_string(), "the program has no kernel that is built with `reserve_scratch`");
}

#[test]
fn reserved_scratch_memory_must_get_a_size() {
    let kernel = Kernel::builder(Target::GFX900, "k").reserve_scratch().build().unwrap();
    let refusal = CodeObject::new(Target::GFX900).add(&kernel, &code(Target::GFX900, "s_endpgm")).unwrap_err();
    assert_eq!(refusal.kind(), &ErrorKind::ScratchNotSized);
}

#[test]
fn spills_follow_the_kernels_own_scratch_memory_and_stay_within_theirs() {
    let kernel = Kernel::builder(Target::GFX900, "k").scratch_bytes(62).build().unwrap();
    let mut program = Program::for_kernel(&kernel).unwrap();
    assert_eq!((program.allocate_scratch(2), program.scratch_bytes()), (64, 72));
    let (pair, length) = (program.vgprs(2), program.steps().len());
    let half = pair.part(0, 1).with_half(Some(Half::High));
    for (register, offset) in [(pair, 68), (pair, 62), (pair, u32::MAX - 3), (half, 64)] {
        let refusal = program.load_scratch(register, offset).unwrap_err();
        assert!(matches!(refusal, BackendError::StraySpill { .. }), "{refusal}");
    }
    // The second word is past the last VGPR.
    assert!(program.store_scratch(64, Register::new(RegisterFile::Vgpr, 255, 2)).is_err());
    assert_eq!(program.steps().len(), length);
}

fn written(kernel: &Kernel, source: &str) -> (KernelDescriptor, Vec<u8>) {
    written_code(kernel, &code(kernel.target(), source))
}

/// The descriptor, and the bytes of the kernel's symbol.
fn written_code(kernel: &Kernel, code: &Code) -> (KernelDescriptor, Vec<u8>) {
    let mut object = CodeObject::new(kernel.target());
    object.add(kernel, code).unwrap();
    let bytes = object.to_bytes();
    let file = object::File::parse(&*bytes).unwrap();
    let symbol = |name| {
        let symbol = file.symbol_by_name(name).unwrap();
        let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
        section.data_range(symbol.address(), symbol.size()).unwrap().unwrap().to_vec()
    };
    (KernelDescriptor::from_bytes(kernel.target(), &symbol("k.kd").try_into().unwrap()), symbol("k"))
}

fn preloading(target: Target, arguments: impl IntoIterator<Item = Argument>) -> Kernel {
    Kernel::builder(target, "k").arguments(arguments).preload_arguments().build().unwrap()
}

#[test]
fn preloaded_arguments_follow_the_user_sgprs_and_older_firmware_loads_them() {
    let arguments = [Argument::buffer("out"), Argument::value("count", 4)];
    for (target, header) in [(Target::GFX942, 256), (Target::GFX1250, 0)] {
        let kernel = preloading(target, arguments.clone());
        assert_eq!(["out", "count"].map(|name| kernel.preloaded(name).unwrap().to_string()), ["s[2:3]", "s4"]);
        let (descriptor, bytes) = written(&kernel, "s_endpgm");
        let fields = [DescriptorField::UserSgprCount, DescriptorField::KernargPreloadLength];
        assert_eq!((fields.map(|field| descriptor.get(field)), bytes.len()), ([Some(5), Some(3)], header + 4));
    }
    let kernel = preloading(Target::GFX942, arguments.clone());
    assert_eq!(
        (kernel.workgroup_id_x().register().to_string(), kernel.first_free(RegisterFile::Sgpr)),
        ("s5".into(), 6)
    );
    let header = "s_load_dword s2, s[0:1], 0; s_load_dword s3, s[0:1], 4; s_load_dword s4, s[0:1], 8; s_waitcnt lgkmcnt(0); s_branch 56";
    assert!(written(&kernel, "s_endpgm").1.starts_with(&code(Target::GFX942, header).to_bytes()));
    assert_eq!(preloading(Target::GFX1100, arguments).preloaded("out"), None);
}

#[test]
fn only_whole_arguments_that_fit_are_preloaded() {
    let kernel = preloading(Target::GFX942, (0..8).map(|index| Argument::buffer(format!("a{index}"))));
    let mut program = Program::for_kernel(&kernel).unwrap();
    assert_eq!(program.argument("a6").unwrap().to_string(), "s[14:15]");
    program.argument("a7").unwrap();
    assert_eq!(listing(&program), "s_load_dwordx2 s[40:41], s[0:1], 0x38");
}

#[test]
fn a_small_argument_is_extracted() {
    let kernel = Kernel::builder(Target::GFX900, "k")
        .arguments([Argument::value("a", 2), Argument::value("b", 1)])
        .build()
        .unwrap();
    let mut program = Program::for_kernel(&kernel).unwrap();
    program.argument("b").unwrap();
    assert_eq!(listing(&program), "s_load_dword s40, s[0:1], 0x0; s_lshr_b32 s41, s40, 16; s_and_b32 s41, s41, 0xff");
    assert!(program.argument("c").unwrap_err().to_string().contains("no argument \"c\""));
}

#[test]
fn an_id_is_extracted_only_where_it_is_packed() {
    let ids = |target| {
        let kernel = Kernel::builder(target, "k").input(Input::WorkitemIdY).input(Input::WorkgroupIdZ).build().unwrap();
        let mut program = Program::for_kernel(&kernel).unwrap();
        let registers =
            [Input::WorkitemIdY, Input::WorkgroupIdZ].map(|input| program.input(input).unwrap().to_string());
        assert!(program.input(Input::QueuePointer).unwrap_err().to_string().ends_with("the input QueuePointer"));
        (registers.join(" "), listing(&program))
    };
    assert_eq!(ids(Target::GFX900), ("v1 s3".into(), String::new()));
    let packed = "v_bfe_u32 v40, v0, 10, 10; s_lshr_b32 s40, ttmp7, 16; s_and_b32 s40, s40, 0xffff";
    assert_eq!(ids(Target::GFX1200), ("%v0 %s1".into(), packed.into()));
}

#[test]
fn constant_data_follows_the_code_and_is_no_part_of_its_symbol() {
    let kernel = Kernel::builder(Target::GFX900, "k").build().unwrap();
    let mut program = Program::for_kernel(&kernel).unwrap();
    let table = program.data("table", &[1, 2, 3]);
    program.address(table);
    program.emit(s_endpgm()).unwrap();
    let finished = assembled(&program).finish().unwrap();
    assert_eq!((finished.offset_of(table), &finished.as_words()[8..]), (Some(32), &[1, 2, 3][..]));
    assert_eq!(written_code(&kernel, &finished).1.len(), 32);
}
