//! Exceeding each documented limit causes an error that names the limit.

use std::{fs, path::Path};

use amdgpu_isa_gen::Generator;

use crate::{SMALL, layers, overlaid};

/// Repeats `line` for each number from 1 to `count`. It replaces `@` with the number, `%` with the previous number, and
/// `#` with the number padded to two digits.
fn repeated(count: usize, line: &str) -> String {
    (1..=count)
        .map(|index| (index, line.replace('#', &format!("{index:02}"))))
        .map(|(index, line)| line.replace('@', &index.to_string()).replace('%', &(index - 1).to_string()) + "\n")
        .collect()
}

#[track_caller]
fn assert_refused(overlay: &str, message: &str) {
    let errors = overlaid(overlay).generate(&|_| true).expect_err(message).to_string();
    assert!(errors.contains(message) && errors.contains("--> "), "{errors:.2000}");
}

#[test]
fn counts() {
    for (most, line, message) in [
        (
            30,
            "generations.gfx9x@.parent = 'gfx2'\nchips.gfx9x@ = { generation = 'gfx9x@', elf = 1# }",
            "at most 32 generations",
        ),
        (124, "features.Has@ = 'A.'", "at most 126 features"),
        (62, "chips.gfx1x@ = { like = 'gfx100', elf = 1# }", "at most 64 chips"),
        (253, "registers.r@ = { code = false, class = 'vcc' }", "at most 255 named registers"),
        (6, "registers.r@ = { code = false, class = 'vcc', common = true }", "at most 7 common registers"),
        (116, "formats.f@.size = 4", "at most 120 formats"),
        (124, "modifiers.m@ = {}", "at most 127 modifiers"),
        (30, "flags.F@ = 'A.'", "at most 32 flags"),
        (31, "counters.c@.counted_by = false", "as many counters"),
        (252, "symbols.scope.SCOPE_S@ = false", "at most 255 symbols"),
    ] {
        overlaid(&repeated(most, line)).generate(&|_| true).unwrap();
        assert_refused(&repeated(most + 1, line), message);
    }
    let aliases = repeated(700, "a@").replace('\n', " ");
    let row = format!("instructions.scalar.s_x@ = {{ signature = 'unary', op = 1@, aliases = '{aliases}' }}");
    assert_refused(&repeated(90, &row), "at most 60000 mnemonics");
}

#[test]
fn sizes() {
    let feature = |bytes| format!("features.HasMul = '{}'", "a".repeat(bytes));
    overlaid(&feature(4096)).check().unwrap();
    assert_refused(&feature(4097), "a string may have at most 4096 bytes");
    let aliases = |count| format!("chips.gfx100.aliases = [{}]", repeated(count, "'a@',"));
    overlaid(&aliases(256)).check().unwrap();
    assert_refused(&aliases(257), "an array may have at most 256 items");
}

#[test]
fn defaults() {
    let aliases = format!("'{}',", "a".repeat(4096)).repeat(256);
    let block = format!("version = 2\n[[instructions.scalar]]\ndefaults.aliases = [{aliases}]\n");
    let errors = layers(&[SMALL, &(block + &repeated(32, "s_x@ = {}"))]).check().unwrap_err().to_string();
    assert!(errors.contains("defaults may add at most 32 MiB") && errors.contains("--> "), "{errors:.2000}");
}

#[test]
fn nesting() {
    let likes = |count| format!("signatures.s0.like = 'unary'\n{}", repeated(count, "signatures.s@.like = 's%'"));
    let row = |count| format!("{}instructions.scalar.s_not.signature = 's{count}'", likes(count));
    overlaid(&row(30)).check().unwrap();
    assert_refused(&row(31), "at most 32 levels");
    let classes = repeated(40, "classes.c@ = 'c% c%'");
    assert_refused(&format!("classes.c0 = 'sgpr'\n{classes}classes.scalar = 'c40'"), "more than 32 levels deep");
    let deep = 100_000;
    assert_refused(&format!("a = {}{}", "[".repeat(deep), "]".repeat(deep)), "nested at most 16 deep");
    assert_refused(&format!("a = {}1{}", "{a=".repeat(deep), "}".repeat(deep)), "nested at most 16 deep");
    assert_refused(&format!("{}a = 1", "a.".repeat(deep)), "nested at most 16 deep");
    let dotted = format!("{}a = {{", "a.".repeat(70));
    assert_refused(&format!("chips.{}{}", dotted.repeat(70), "}".repeat(70)), "nested at most 16 deep");
}

#[test]
fn many_errors_are_cut_short() {
    let errors = overlaid(&repeated(5000, "chips.gfx100.key@ = 1")).check().unwrap_err().to_string();
    assert_eq!(errors.matches("error: ").count(), 100);
    assert!(errors.ends_with("note: these are the first 100, and there may be more"));
}

#[test]
fn files_and_folders() {
    let refusal = |fill: &dyn Fn(&Path)| {
        let folder = tempfile::tempdir().unwrap();
        fill(folder.path());
        let errors = Generator::new().add_folder(folder.path()).unwrap_err().to_string();
        assert!(errors.contains(folder.path().to_str().unwrap()), "{errors}");
        errors.rsplit(": ").next().unwrap().to_owned()
    };
    let sparse = |path: &Path, name: &str, bytes| fs::File::create(path.join(name)).unwrap().set_len(bytes).unwrap();
    assert_eq!(refusal(&|_| {}), "the folder has no .toml files");
    assert_eq!(refusal(&|path| sparse(path, "a.toml", (4 << 20) + 1)), "a file may have at most 4 MiB");
    assert_eq!(
        refusal(&|path| (0..9).for_each(|index| sparse(path, &format!("{index}.toml"), 4 << 20))),
        "a spec or an overlay may have at most 32 MiB"
    );
    assert_eq!(
        refusal(&|path| (0..=10_000).for_each(|index| sparse(path, &index.to_string(), 0))),
        "a spec or an overlay may have at most 10000 files"
    );
    assert_eq!(
        refusal(&|path| fs::create_dir_all(path.join("a/".repeat(9))).unwrap()),
        "folders may be nested at most 8 deep"
    );
    assert_eq!(
        refusal(&|path| fs::write(path.join("a.toml"), b"version = 1\n# Gr\xf6\xdfe").unwrap()),
        "line 2 is not UTF-8, which TOML must be"
    );
}
