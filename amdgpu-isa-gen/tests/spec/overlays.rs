//! An overlay produces the same output as the same edit to the spec.

use amdgpu_isa_gen::Generator;

use crate::{SMALL, assert_same, generate, layers, overlaid};

#[track_caller]
fn assert_edits(overlay: &str, from: &str, to: &str) {
    assert_eq!(SMALL.matches(from).count(), 1, "{from}");
    let edited = generate(&layers(&[&SMALL.replace(from, to)]));
    assert!(edited != generate(&layers(&[SMALL])), "{to} has no effect");
    assert_same(&generate(&overlaid(overlay)), &edited);
}

#[test]
fn a_plain_value_replaces_every_generation() {
    assert_edits("instructions.scalar.s_add.op = 7", "op = { gfx1 = 0, gfx2 = 1 }", "op = 7");
}

#[test]
fn a_table_of_generations_changes_only_those() {
    assert_edits("instructions.scalar.s_add.op.gfx2 = 7", "gfx1 = 0, gfx2 = 1", "gfx1 = 0, gfx2 = 7");
    assert_edits("instructions.scalar.s_mul.op.gfx2 = 7", "op = 2", "op = { gfx1 = 2, gfx2 = 7 }");
    assert_edits("instructions.scalar.s_add.op.gfx2 = false", "gfx1 = 0, gfx2 = 1", "gfx1 = 0, gfx2 = false");
}

#[test]
fn a_list_is_replaced_or_edited() {
    let (row, flags) = ("instructions.scalar.s_add.flags", "flags = \"Commutable\"");
    assert_edits(&format!("{row} = 'Branch'"), flags, "flags = 'Branch'");
    assert_edits(&format!("{row} = '+Branch'"), flags, "flags = 'Branch Commutable'");
    assert_edits(&format!("{row} = ['-Commutable', '+Branch']"), flags, "flags = 'Branch'");
    assert_edits(
        &format!("{row}.gfx2 = '+Branch'"),
        flags,
        "flags = { gfx1 = 'Commutable', gfx2 = 'Branch Commutable' }",
    );
    assert_edits("chips.gfx100.aliases = '+uno'", "\"first\"", "'first uno'");
    assert_edits("chips.gfx101.aliases = '+uno'", "elf = 0x11", "elf = 0x11, aliases = 'uno'");
}

#[test]
fn an_edit_reaches_the_lists_of_descendants() {
    let with = |flags: &str| SMALL.replace("flags = \"Commutable\"", &format!("flags = {flags}"));
    let expected = generate(&layers(&[&with("{ gfx1 = 'Commutable Branch', gfx2 = 'Branch' }")]));
    for edit in ["'+Branch'", "{ gfx1 = '+Branch' }"] {
        let overlay = format!("version = 1\ninstructions.scalar.s_add.flags = {edit}");
        assert_same(&generate(&layers(&[&with("{ gfx1 = 'Commutable', gfx2 = false }"), &overlay])), &expected);
    }
    assert_same(&generate(&layers(&[&with("{ gfx1 = 'Commutable Branch', gfx2 = '-Commutable' }")])), &expected);
}

#[test]
fn tables_merge_at_every_depth() {
    let place = "operands.src1 = { field = \"src1\", accepts = \"source\" }";
    assert_edits("encodings.scalar.operands.src1.accepts = 'scalar'", place, &place.replace("source", "scalar"));
}

#[test]
fn a_symbol_may_be_short_in_one_layer_and_long_in_another() {
    assert_edits("symbols.scope.SCOPE_ALL = 2", "value = 3", "value = 2");
    assert_edits("symbols.scope.SCOPE_WAVE.aliases = 'W'", "WAVE = 0", "WAVE = { value = 0, aliases = 'W' }");
}

#[test]
fn a_later_overlay_corrects_an_earlier_one() {
    let [first, second] = [7, 8].map(|op| format!("version = 1\ninstructions.scalar.s_add.op = {op}"));
    assert_same(&generate(&layers(&[SMALL, &first, &second])), &generate(&layers(&[SMALL, &second])));
}

#[test]
fn a_new_generation_goes_with_its_parents_cargo_feature() {
    let generator = overlaid(
        "generations.gfx3 = { title = 'Three', parent = 'gfx2' }
        generations.gfx2.title = 'Corrected'
        chips.gfx300 = { like = 'gfx200', generation = 'gfx3', elf = 0x30 }",
    );
    for (feature, has_chip) in [("gfx1", false), ("gfx2", true)] {
        let output = generator.generate(&|name| name == feature).unwrap();
        assert_eq!(output.files().any(|(_, rust)| rust.contains("const GFX300")), has_chip);
    }
}

#[test]
fn a_generation_needs_no_chip_if_a_descendant_has_one() {
    let generations = "generations = { gfx3.parent = 'gfx2', gfx4.parent = 'gfx3' }";
    overlaid(&format!("{generations}\nchips.gfx400 = {{ generation = 'gfx4', elf = 0x40 }}")).check().unwrap();
}

#[test]
fn an_overlay_may_leave_a_generation_or_a_modifier_of_the_spec_without_a_use() {
    overlaid("chips.gfx200.generation = 'gfx1'").check().unwrap();
    overlaid("encodings.long.modifiers = '-clamp?'").check().unwrap();
}

#[test]
fn registers_may_share_a_selector_at_other_widths_or_on_other_chips() {
    overlaid("registers.vcc_lo = { code = 106, class = 'vcc' }").check().unwrap();
    overlaid("registers.m0.requires = 'HasMul'\nregisters.m1 = { code = 124, class = 'm0', requires = '!HasMul' }")
        .check()
        .unwrap();
}

#[test]
fn a_wait_counter_has_its_own_bits_on_each_generation() {
    let with = |bits: &str| {
        let output = generate(&overlaid(&format!("waits.s_add.counters.loads = {bits}")));
        let file = |wanted| output.files().find(|(name, _)| *name == wanted).unwrap().1.replace([' ', '\n'], "");
        let count = |file: &str| ["(8,3)", "(8,5)"].map(|piece| file.matches(piece).count());
        [count(&file("waits.rs")), count(&file("sequences.rs"))]
    };
    assert_eq!(with("{ gfx1 = '10:8', gfx2 = '12:8' }"), [[1, 1]; 2]);
    assert_eq!(with("{ gfx1 = '10:8', gfx2 = false }"), [[1, 0]; 2]);
    assert_eq!(with("{ gfx2 = '12:8' }"), [[0, 1]; 2]);
}

#[test]
fn the_overlay_of_the_first_release_loads_and_is_documented() {
    let mut generator = Generator::new();
    generator.add_folder("../spec").unwrap();
    generator.add_folder("../tests/dependent/overlay").unwrap();
    let output = generate(&generator);
    assert_eq!(output.warnings(), None);
    for file in ["ops.rs", "opcodes.rs"] {
        let (_, rust) = output.files().find(|(name, _)| *name == file).unwrap();
        let docs = &rust[rust.find("#[doc = \"`v_cbrt_f32 vdst, src0`").unwrap()..];
        let docs: Vec<_> = docs[..docs.find("\"]").unwrap()].lines().collect();
        for line in [
            "- `src0: f32`: the first source",
            "- Chips: gfx11demo",
            "- Features: `HasDemoInsts`",
            "- Defined in `overlay/instruction.toml`",
        ] {
            assert!(docs.contains(&line), "{file} lacks {line}: {docs:#?}");
        }
    }
}
