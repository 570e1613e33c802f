//! Files that were written for the first release keep loading.

use amdgpu_isa_gen::{Generator, Output};

const RELEASED_SPEC: &str = "../tests/released/spec";
const RELEASED_OVERLAY: &str = "../tests/released/overlay";

fn folders(folders: &[&str]) -> Generator {
    let mut generator = Generator::new();
    folders.iter().for_each(|folder| generator.add_folder(folder).unwrap());
    generator
}

fn generate_gfx11(generator: &Generator) -> Output {
    let output = generator.generate(&|name| name == "gfx11").unwrap_or_else(|errors| panic!("{errors}"));
    assert_eq!(output.warnings(), None);
    output
}

#[track_caller]
fn assert_has_what_the_overlay_adds(output: &Output) {
    for name in ["GFX11DEMO", "HasDemoInsts", "v_cbrt_f32", "v_root_f32", "fn ordered"] {
        assert!(output.files().any(|(_, rust)| rust.contains(name)), "the output lacks {name}");
    }
}

#[test]
fn the_released_spec_and_overlay_load() {
    let generator = folders(&[RELEASED_SPEC, RELEASED_OVERLAY]);
    generator.check().unwrap_or_else(|errors| panic!("{errors}"));
    assert_has_what_the_overlay_adds(&generate_gfx11(&generator));
}

#[test]
fn the_released_overlay_fits_the_present_spec() {
    assert_has_what_the_overlay_adds(&generate_gfx11(&folders(&["../spec", RELEASED_OVERLAY])));
}
