//! Checks that any spec yields either Rust that parses, or errors that have source locations.
//!
//! An input is an overlay on a small spec or, if it starts with `#`, a whole spec.
#![no_main]

use amdgpu_isa_gen::Generator;

const SPEC: &str = include_str!("../../amdgpu-isa-gen/tests/fixtures/small.toml");

libfuzzer_sys::fuzz_target!(init: amdgpu_isa_fuzz::seed("spec", seeds()), |input: &[u8]| check(input));

/// The spec, and each of its paragraphs as an overlay.
fn seeds() -> impl Iterator<Item = String> {
    let edit = "[instructions.scalar]\ns_add = { op = { gfx2 = 9 }, flags = { gfx2 = \"+Branch -Commutable\" } }";
    let overlays = SPEC.split("\n\n").skip(1).chain([edit]).map(|paragraph| format!("version = 1\n{paragraph}"));
    overlays.chain([SPEC.into()])
}

fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mut generator = Generator::new();
    if !text.starts_with('#') {
        generator.add_files([("small.toml", SPEC)]).unwrap();
    }
    generator.add_files([("input.toml", text)]).unwrap();
    match generator.generate(&|_| true) {
        Ok(output) => {
            for (name, rust) in output.files() {
                syn::parse_file(rust).map(drop).unwrap_or_else(|error| panic!("{name}: {error}"));
            }
        }
        Err(errors) => assert!(errors.to_string().contains("--> "), "{errors}"),
    }
}
