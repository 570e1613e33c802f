//! Files that were written for the first release keep loading.

use amdgpu_isa_gen::{Generator, Output};

use crate::{SMALL, layers};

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
    let output = generator.generate(&|_| true).unwrap_or_else(|errors| panic!("{errors}"));
    assert_eq!(output.warnings(), None);
    assert_has_what_the_overlay_adds(&output);
}

#[test]
fn the_released_overlay_fits_the_present_spec() {
    assert_has_what_the_overlay_adds(&generate_gfx11(&folders(&["../spec", RELEASED_OVERLAY])));
}

#[test]
fn an_overlay_may_define_a_chip_that_came_later() {
    let overlay = r#"
        version = 1
        chips.gfx1154 = { like = "gfx1150", elf = 0x57 }
        chips.gfx1170 = { like = "gfx1150", elf = 0x5d, features = "HasFP8ConversionInsts" }
        chips.gfx1171 = { generation = "gfx11", elf = 0x5e }
        chips.my_gfx1172 = { like = "gfx1150", elf = 0x5c }
        chips.gfx940 = { like = "gfx942", elf = 0x40 }
        chips.gfx942.aliases = "gfx941"
    "#;
    let mut generator = folders(&["../spec"]);
    generator.add_files([("chips.toml", overlay)]).unwrap();
    let output = generate_gfx11(&generator);
    let has = |name: &str| output.files().any(|(_, rust)| rust.contains(&format!("const {name}:")));
    assert_eq!(["GFX1154", "GFX1171", "MY_GFX1172", "GFX1172"].map(has), [true, true, true, false]);
}

#[test]
fn format_1_gets_no_warning_that_came_after_it() {
    for overlay in [
        "symbols.scope.SCOPE_GROUP = 1",
        "inputs.group = { order = 0, enable = 'enable_id' }",
        "features.HasDiv = 'Division.'
        chips.gfx102 = { like = 'gfx100', elf = 0x12, features = 'HasDiv' }
        instructions.scalar.s_div = { signature = 'binary', op = 2, requires = 'HasDiv' }",
    ] {
        let passes = |version| layers(&[SMALL, &format!("version = {version}\n{overlay}")]).check().is_ok();
        assert_eq!([1, 2].map(passes), [true, false], "{overlay}");
    }
}

#[test]
fn an_entry_that_cannot_work_fails_check_but_does_not_stop_a_build_in_format_1() {
    let cases = include_str!("messages/incomplete.txt").split("=== ").skip(1);
    let overlays = cases.map(|case| case.split_once('\n').unwrap().1.split_once("\n---").unwrap().0);
    for overlay in overlays.chain(["chips.gfx102 = { like = 'gfx100', elf = 0x100 }"]) {
        let [old, new] = [1, 2].map(|version| layers(&[SMALL, &format!("version = {version}\n{overlay}")]));
        let output = old.generate(&|_| true).unwrap_or_else(|errors| panic!("{errors}"));
        assert!(output.warnings().is_some() && old.check().is_err(), "{overlay}");
        assert!(new.generate(&|_| true).is_err(), "{overlay}");
    }
}

#[test]
fn the_released_files_pass_check() {
    for names in [&[RELEASED_SPEC][..], &["../spec", RELEASED_OVERLAY]] {
        folders(names).check().unwrap_or_else(|errors| panic!("{names:?}:\n{errors}"));
    }
}
