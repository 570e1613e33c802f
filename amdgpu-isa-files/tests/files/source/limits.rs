//! Sources that would never end, or would fill the memory.

use std::fs;

use amdgpu_isa_files::source::{Format, assemble};

use super::case_file::cases;
use super::{assert_one_error, options, words};

#[test]
fn what_passes_a_limit_is_one_error() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("self.inc"), ".include \"self.inc\"\n.include \"self.inc\"").unwrap();
    const DEFERRAL_DEPTH: usize = 256;
    let chain: String = (0..=DEFERRAL_DEPTH + 1).map(|index| format!("x{index} = x{} + 1\n", index + 1)).collect();
    let chain = format!(".long x0\n{chain}x{} = 0", DEFERRAL_DEPTH + 2);
    let metadata = format!(".amdgpu_metadata\na: {}{}\n.end_amdgpu_metadata", "[".repeat(100), "]".repeat(100));
    for (source, cause) in [
        (".macro m\nm\nm\n.endm\nm", "does one call itself"),
        (".include \"self.inc\"", "does one include itself"),
        (".rept 1 << 40\n.endr", "outside the limits of 0 to 16777216"),
        (".rept 1 << 24\n.long 1, 2, 3\n.endr", "limit of 67108864 bytes"),
        (".rept 1000\n.rept 1000\n.rept 1000\n.err\n.endr\n.endr\n.endr", "limit of 67108864 bytes"),
        (
            &format!(".macro m a\nm {}\n.endm\nm {}", r"\a".repeat(1 << 12), "x".repeat(1 << 16)),
            "limit of 67108864 bytes",
        ),
        (".fill 1 << 30, 8, 1", "limit of 268435456 bytes"),
        (".bss\n.zero 1 << 40\n.zero 1", "limit of 1099511627776 bytes"),
        (&format!(".long {}1", "-(".repeat(1000)), "nested more than 64"),
        (&metadata, "nested more than 64"),
        (&chain, "chain of over 256"),
    ] {
        assert_one_error(source, &options(Format::Object, "gfx900").include_folder(folder.path()), cause);
    }
}

#[test]
fn errors_that_repeat_without_end_stop_the_reading() {
    let errors = assemble("a.s", ".rept 1 << 20\n.err\n.endr", &options(Format::Raw, "gfx900")).unwrap_err();
    assert_eq!(errors.diagnostics().len(), 2);
    assert!(errors.to_string().contains("reading stops here"), "{errors}");
}

#[test]
fn repetitions_that_would_be_too_many_may_be_left_out() {
    let nest = |inner: &str| words("gfx900", &format!("n = 10000\n.rept 10000\n{inner}\nn = 0\n.endr")).len();
    assert_eq!(nest(".rept n\n.long 1\n.endr"), 10_000);
    assert_eq!(nest(".if n\n.rept 10000\n.long 1\n.endr\n.endif"), 10_000);
    assert_eq!(nest(".rept 10000\n.long 1\n.endr\n.exitm"), 10_000);
}

#[test]
fn long_chains_below_the_limits_work() {
    let deepest = format!(
        ".macro m n\n.if \\n\nm (\\n - 1) / 1\n.endif\n.endm\nm 30\n.long later {}\nlater = 1",
        "+ 1".repeat(50_000)
    );
    assert_eq!(words("gfx900", &deepest), [50_001]);
    assert_eq!(
        words("gfx900", "x = first\n.rept 5000\nx = x + x - first + 1 - x + first\n.endr\n.long x\nfirst = 7"),
        [5007]
    );
}

/// Inserts a random piece of one case into another case, at a random position.
#[test]
fn a_damaged_source_gives_output_or_located_errors() {
    let files = [
        include_str!("cases/data.txt"),
        include_str!("cases/macros.txt"),
        include_str!("cases/symbols.txt"),
        include_str!("cases/kernels.txt"),
    ];
    let sources: Vec<_> = files.into_iter().flat_map(cases).collect();
    let mut random = fastrand::Rng::with_seed(16);
    let mut taken = 0;
    for _ in 0..1500 {
        let [first, second] = [(); 2].map(|()| &sources[random.usize(..sources.len())]);
        let mut cut = |text: &str| text.floor_char_boundary(random.usize(..=text.len()));
        let (at, from) = (cut(first.source), cut(second.source));
        let piece = second.source[from..].lines().next().unwrap_or("");
        let source = [&first.source[..at], piece, &first.source[at..]].concat();
        let format = random.choice([Format::Raw, Format::Object, Format::CodeObject]).unwrap();
        match assemble("a.s", &source, &options(format, first.target).with_statements()) {
            Ok(_) => taken += 1,
            Err(errors) => {
                let lines = 1..=source.lines().count();
                assert!(!errors.diagnostics().is_empty(), "{source}");
                assert!(
                    errors.diagnostics().iter().all(|it| lines.contains(&it.location().line())),
                    "{source}\n{errors}"
                );
            }
        }
    }
    assert!((100..1400).contains(&taken), "{taken}");
}
