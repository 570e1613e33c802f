//! Any file gives code objects that lie within it, or an error that names it.
#![no_main]

#[allow(dead_code, reason = "the command's tests use the rest")]
#[path = "../../amdgpu-isa-cli/tests/cli/fixtures.rs"]
mod fixtures;

use std::io::Cursor;

use amdgpu_isa::Target;
use amdgpu_isa_cli::{code_object::Elf, container};

libfuzzer_sys::fuzz_target!(init: amdgpu_isa_fuzz::seed("bundle", seeds()), |input: &[u8]| check(input));

fn seeds() -> Vec<Vec<u8>> {
    let object = fixtures::small_object("kernel");
    let relocatable = fixtures::CodeObject::relocatable(fixtures::GFX1100).function("f", &[fixtures::END]).build();
    let bundle = fixtures::bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx1100", &object)]);
    let host = fixtures::host(".hip_fatbin", &bundle);
    let mut seeds = vec![fixtures::archive(&[("host.o", &host), ("device.o", &relocatable)])];
    seeds.extend([(1, 0), (2, 1), (3, 1)].map(|(version, method)| fixtures::compressed(version, method, &bundle)));
    seeds.extend([object, relocatable, bundle, host]);
    seeds
}

fn check(input: &[u8]) {
    let result = container::read(&mut Cursor::new(input), "input", &mut |item| {
        assert!(item.progress <= input.len() as u64);
        if let Ok(elf) = Elf::parse(&item.bytes) {
            check_code_object(&elf);
        }
        Ok(())
    });
    if let Err(error) = result {
        assert!(error.to_string().starts_with("input: "), "{error:#}");
    }
}

fn check_code_object(elf: &Elf) {
    let target = elf.target_id().map_or(Target::GFX900, |id| Target::new(id.chip));
    for section in elf.sections(target).unwrap_or_default() {
        let mut end = 0;
        for span in section.parts.iter().flat_map(|part| &part.spans) {
            assert_eq!(span.range.start, end, "the spans have a gap or overlap");
            end = span.range.end;
        }
        assert_eq!(end, section.bytes.len(), "the spans do not cover the section");
    }
}
