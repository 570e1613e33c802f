//! Renames and defaults produce the same output as their expanded forms, with and without an overlay.

use crate::{SMALL, assert_same, generate, layers, real_files};

/// `gfx3` and `gfx4` are siblings.
const MORE_GENERATIONS: &str = "
    [generations.gfx3]
    parent = 'gfx2'
    [generations.gfx4]
    parent = 'gfx2'
    [chips.gfx300]
    like = 'gfx200'
    generation = 'gfx3'
    elf = 0x30
    [chips.gfx400]
    like = 'gfx200'
    generation = 'gfx4'
    elf = 0x40";

/// Corrections that an overlay might make to the row `s_new`.
const CORRECTIONS: [&str; 10] = [
    "",
    "name = 's_mine'",
    "name.gfx2 = 's_mine'",
    "name.gfx3 = false",
    "aliases = '+s_mine'",
    "aliases.gfx3 = 's_mine'",
    "flags = '+Branch'",
    "flags.gfx2 = false",
    "op.gfx1 = 20",
    "op.gfx4 = false",
];

#[track_caller]
fn assert_means(short: &str, long: &str) {
    let base = format!("{SMALL}{MORE_GENERATIONS}");
    for correction in CORRECTIONS {
        let overlay = format!("version = 1\n[instructions.scalar.s_new]\n{correction}");
        let with = |rows| generate(&layers(&[&base, &format!("version = 2\n{rows}"), &overlay]));
        assert_same(&with(short), &with(long));
    }
}

#[track_caller]
fn assert_row_means(op: &str, short: &str, long: &str) {
    let row = |keys| format!("instructions.scalar.s_new = {{ signature = 'unary', op = {op}, {keys} }}");
    assert_means(&row(short), &row(long));
}

#[test]
fn before_names_the_generations_up_to_the_rename() {
    let long = "name = { gfx1 = 's_old', gfx3 = false }, aliases.gfx3 = 's_old'";
    assert_row_means("9", "before.gfx3 = 's_old'", long);
    assert_row_means("{ gfx2 = 9 }", "before.gfx3 = 's_old'", &long.replace("gfx1", "gfx2"));
}

#[test]
fn since_names_the_generations_from_the_rename() {
    assert_row_means("9", "since.gfx2 = 's_next'", "name.gfx2 = 's_next', aliases.gfx2 = 's_new'");
}

#[test]
fn two_branches_may_both_rename() {
    assert_row_means(
        "9",
        "before = { gfx3 = 's_old', gfx4 = 's_old' }",
        "name = { gfx1 = 's_old', gfx3 = false, gfx4 = false }, aliases = { gfx3 = 's_old', gfx4 = 's_old' }",
    );
}

#[test]
fn every_earlier_name_stays_an_alias() {
    assert_row_means(
        "9",
        "before.gfx2 = 's_old', since.gfx3 = 's_next', aliases = 's_other'",
        "name = { gfx1 = 's_old', gfx2 = false, gfx3 = 's_next' },
         aliases = { gfx1 = 's_other', gfx2 = 's_other s_old', gfx3 = 's_other s_old s_new' }",
    );
    assert_row_means(
        "9",
        "since = { gfx3 = 's_last', gfx2 = 's_next' }",
        "name = { gfx2 = 's_next', gfx3 = 's_last' }, aliases = { gfx2 = 's_new', gfx3 = 's_new s_next' }",
    );
}

#[test]
fn an_overlay_may_rename_a_row_or_a_symbol_of_the_spec() {
    let base = format!("{SMALL}{MORE_GENERATIONS}");
    let with = |overlay: &str| generate(&layers(&[&base, &format!("version = 2\n{overlay}")]));
    for (entry, short, long) in [
        ("instructions.scalar.s_mul", "since.gfx3 = 's_times'", "name.gfx3 = 's_times', aliases.gfx3 = 's_mul_lo'"),
        (
            "symbols.scope.SCOPE_CHIP",
            "before.gfx3 = 'OLD'",
            "name = { gfx2 = 'OLD', gfx3 = false }, aliases.gfx3 = 'OLD'",
        ),
    ] {
        let renamed = with(&format!("{entry} = {{ {short} }}"));
        assert!(renamed != with(""), "{short} has no effect");
        assert_same(&renamed, &with(&format!("{entry} = {{ {long} }}")));
    }
}

#[test]
fn a_row_corrects_the_defaults_of_its_own_block() {
    assert_means(
        "[[instructions.scalar]]
        defaults = { signature = 'binary', op.gfx3 = false, flags = 'Commutable' }
        s_new = { op.gfx2 = 9 }
        s_edits = { op.gfx1 = 10, flags = '+Branch' }
        s_replaces = { op = 11, signature = 'unary', flags = [] }
        [[instructions.scalar]]
        s_apart = { signature = 'binary', op.gfx1 = 12 }",
        "[instructions.scalar]
        s_new = { signature = 'binary', op = { gfx2 = 9, gfx3 = false }, flags = 'Commutable' }
        s_edits = { signature = 'binary', op = { gfx1 = 10, gfx3 = false }, flags = 'Commutable Branch' }
        s_replaces = { signature = 'unary', op = 11 }
        s_apart = { signature = 'binary', op.gfx1 = 12 }",
    );
}

#[test]
fn defaults_in_an_overlay_correct_the_rows_that_its_block_lists() {
    let row = "instructions.scalar.s_new = { signature = 'unary', op = 9 }";
    let block = "[[instructions.scalar]]\ndefaults.flags = '+Branch'\ns_add = {}\ns_mul = { op = 8 }";
    let long = "[instructions.scalar]\ns_add.flags = 'Commutable Branch'\ns_mul = { op = 8, flags = 'Branch' }";
    let with = |rows| generate(&layers(&[SMALL, &format!("version = 2\n{rows}"), &format!("version = 1\n{row}")]));
    assert_same(&with(block), &with(long));
}

#[test]
fn outside_a_block_defaults_is_a_mnemonic_like_any_other() {
    let output =
        generate(&layers(&[SMALL, "version = 1\ninstructions.scalar.defaults = { signature = 'unary', op = 9 }"]));
    assert!(output.files().any(|(_, rust)| rust.contains("pub const fn defaults(")));
}

#[test]
fn a_rename_beside_an_unknown_parent_gives_an_error() {
    let mut files = real_files();
    let (_, generations) = files.iter_mut().find(|(name, _)| name.ends_with("generations.toml")).unwrap();
    *generations = generations.replace("parent = \"gfx6\"", "parent = \"gfx5\"");
    let mut generator = amdgpu_isa_gen::Generator::new();
    generator.add_files(files).unwrap();
    let errors = generator.generate(&|_| true).err().unwrap().to_string();
    assert!(errors.contains("`gfx5`"), "{errors}");
}

#[test]
fn no_line_of_the_real_spec_is_over_120_columns() {
    let files = real_files();
    assert!(files.len() > 50);
    let mut long = Vec::new();
    for (name, text) in &files {
        let lines = text.lines().zip(1..).filter(|(line, _)| line.chars().count() > 120);
        long.extend(lines.map(|(_, number)| format!("{name}:{number}")));
    }
    assert_eq!(long, [""; 0], "an inline table may go on over several lines");
}
