//! Checks that reading any file yields code objects that lie within it, or an error that names the file. Also checks
//! that an edited code object can be read back once it is written.
#![no_main]

#[allow(dead_code, reason = "the command's tests use the rest")]
#[path = "../../amdgpu-isa-cli/tests/cli/fixtures.rs"]
mod fixtures;

use std::io::Cursor;

use amdgpu_isa::Target;
use amdgpu_isa::{
    operand::{int, v},
    ops::v_mov_b32,
};
use amdgpu_isa_files::edit::Program;
use amdgpu_isa_files::source::{Format, Options, assemble};
use amdgpu_isa_files::{CodeObject, Error, container};

libfuzzer_sys::fuzz_target!(init: amdgpu_isa_fuzz::seed("bundle", seeds()), |input: &[u8]| check(input));

/// A seed with each kind of reference that editing must keep up to date.
const SOURCE: &str = r#"
    .globl k
    .type k,@function
k:  s_getpc_b64 s[0:1]
    s_add_u32 s0, s0, table@rel32@lo+4
    s_addc_u32 s1, s1, table@rel32@hi+12
    s_getpc_b64 s[2:3]
    s_add_u32 s2, s2, foreign@gotpcrel32@lo+4
    s_addc_u32 s3, s3, foreign@gotpcrel32@hi+12
    s_getpc_b64 s[4:5]
1:  s_add_i32 s6, f-1b-4, 4
    s_add_u32 s4, s4, s6
    s_addc_u32 s5, s5, 0
    s_swappc_b64 s[30:31], s[4:5]
    s_cbranch_scc1 k
    s_endpgm
    .size k, .-k
    .p2align 5
    .type f,@function
f:  s_setpc_b64 s[30:31]
    .data
table: .quad f, table+4
    .rodata
    .p2align 6
    .amdhsa_kernel k
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 32
    .end_amdhsa_kernel
    .amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .vgpr_count: 4, .sgpr_count: 38, .max_flat_workgroup_size: 1024, .wavefront_size: 64,
     .kernarg_segment_size: 4, .kernarg_segment_align: 4, .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,
     .args: [{.offset: 0, .size: 4, .value_kind: by_value}]}
    .end_amdgpu_metadata
"#;

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = fixtures::samples();
    for target in [Target::GFX900, Target::GFX1200] {
        for format in [Format::Object, Format::CodeObject] {
            seeds.push(assemble("seed", SOURCE, &Options::new(format).target(target)).unwrap().into_bytes());
        }
    }
    seeds
}

fn check(input: &[u8]) {
    let result = container::read(Cursor::new(input), "input", |entry| {
        assert!(entry.progress <= input.len() as u64);
        if let Some(Ok(object)) = entry.code_object().map(CodeObject::parse) {
            check_code_object(&object.assuming(Target::GFX900));
            check_editing(&object);
        }
        Ok::<(), Error>(())
    });
    if let Err(error) = result {
        assert!(error.to_string().starts_with("input: "), "{error}");
    }
}

fn assert_is_text(text: &str) {
    assert!(!text.contains(|it: char| it.is_control() && !"\n\t".contains(it)), "{text:?}");
}

fn check_editing(object: &CodeObject) {
    let Ok(mut program) = Program::new(object) else { return };
    for function in program.functions_mut() {
        function.prepend([v_mov_b32(v(70), int(0))]).unwrap();
    }
    let Ok(source) = program.to_source() else { return };
    assert_is_text(&source);
    // Writing may fail, because the assembler rejects damaged metadata.
    if let Ok(bytes) = program.to_bytes() {
        CodeObject::parse(&bytes).and_then(|written| written.sections()).unwrap();
    }
}

fn check_code_object(object: &CodeObject) {
    if let (Ok(_), Ok(Some(metadata))) = (object.kernels(), object.metadata()) {
        assert_is_text(&metadata.to_string());
    }
    for section in object.sections().unwrap_or_default() {
        let mut end = 0;
        for span in section.parts.iter().flat_map(|part| &part.spans) {
            assert_eq!(span.range.start, end, "the spans have a gap or overlap");
            end = span.range.end;
        }
        assert_eq!(end, section.bytes.len(), "the spans do not cover the section");
    }
}
