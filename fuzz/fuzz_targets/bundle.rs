//! Any file gives code objects that lie within it, or an error that names it.
#![no_main]

#[allow(dead_code, reason = "the command's tests use the rest")]
#[path = "../../amdgpu-isa-cli/tests/cli/fixtures.rs"]
mod fixtures;

use std::io::Cursor;

use amdgpu_isa::Target;
use amdgpu_isa_files::{CodeObject, Error, container};

libfuzzer_sys::fuzz_target!(init: amdgpu_isa_fuzz::seed("bundle", fixtures::samples()), |input: &[u8]| check(input));

fn check(input: &[u8]) {
    let result = container::read(Cursor::new(input), "input", |entry| {
        assert!(entry.progress <= input.len() as u64);
        if let Some(Ok(object)) = entry.code_object().map(CodeObject::parse) {
            check_code_object(&object.assuming(Target::GFX900));
        }
        Ok::<(), Error>(())
    });
    if let Err(error) = result {
        assert!(error.to_string().starts_with("input: "), "{error}");
    }
}

fn check_code_object(object: &CodeObject) {
    for section in object.sections().unwrap_or_default() {
        let mut end = 0;
        for span in section.parts.iter().flat_map(|part| &part.spans) {
            assert_eq!(span.range.start, end, "the spans have a gap or overlap");
            end = span.range.end;
        }
        assert_eq!(end, section.bytes.len(), "the spans do not cover the section");
    }
}
