//! The files that hold code, sound and damaged.

use std::io::Cursor;

use amdgpu_isa::Target;
use amdgpu_isa_cli::code_object::Elf;
use amdgpu_isa_cli::container::{self, Kind};

use crate::fixtures::*;
use crate::run::run;

fn small_bundle(kernel: &str) -> Vec<u8> {
    bundle(&[("gfx1100", &small_object(kernel))])
}

/// The kernels that `disasm` finds, in order.
#[track_caller]
fn kernels(options: &str, file: &[u8]) -> String {
    let outcome = run(&format!("disasm - {options}"), file);
    let lines = outcome.code().into_iter();
    lines.filter_map(|line| line.strip_suffix(':')).collect()
}

/// A file of each format. Each holds the one kernel `k`.
fn samples() -> Vec<Vec<u8>> {
    let plain = small_bundle("k");
    let library = host(".hip_fatbin", &plain);
    let mut samples = vec![small_object("k"), archive(&[("k.o", &library)]), library];
    for version in 1..=3 {
        samples.extend([ZLIB, ZSTD].map(|method| compressed(version, method, &plain)));
    }
    samples.push(plain);
    samples
}

#[test]
fn every_format_is_read() {
    for sample in samples() {
        assert_eq!(kernels("", &sample), "k");
    }
}

#[test]
fn a_section_holds_a_run_of_bundles() {
    let section = [
        compressed(1, ZSTD, &small_bundle("a")),
        compressed(1, ZLIB, &small_bundle("b")),
        vec![0; 20_000],
        small_bundle("c"),
        compressed(3, ZSTD, &small_bundle("d")),
        vec![0],
    ];
    assert_eq!(kernels("", &host(".hip_fatbin", &section.concat())), "abcd");
}

#[test]
fn an_archive_may_have_members_without_device_code() {
    let file = archive(&[
        ("notes", b"odd"),
        ("cpu.o", &host(".text", &[0x90])),
        ("a.o", &small_object("a")),
        ("b.o", &host(".hip_fatbin", &small_bundle("b"))),
    ]);
    assert_eq!(kernels("", &file), "ab");
}

#[test]
fn target_selects_by_processor_and_setting() {
    let object = |flags, name| CodeObject::linked(flags).kernel(name, 64, &[NOP]).build();
    let file = bundle(&[
        ("gfx1100", &object(GFX1100, "a")),
        ("gfx900:xnack-", &object(GFX900 | 0x200, "b")),
        ("gfx900:xnack+", &object(GFX900 | 0x300, "c")),
        ("gfx900", &object(GFX900 | 0x100, "d")),
    ]);
    assert_eq!(kernels("", &file), "abcd");
    assert_eq!(kernels("--target gfx900", &file), "bcd");
    assert_eq!(kernels("--target gfx900:xnack+", &file), "cd");
    run("disasm - --target fiji", &file)
        .assert_refused_in_one_line("no code for gfx803, only for gfx1100, gfx900, gfx900:xnack+, gfx900:xnack-");
}

#[test]
fn entries_that_we_cannot_read_are_named_and_skipped() {
    let future = CodeObject::linked(0xfe).kernel("f", 32, &[END]).build();
    let file = bundle(&[("gfx9999", &future), ("gfx900", b"BC\xc0\xde"), ("gfx1100", &small_object("k"))]);
    assert_eq!(kernels("", &file), "k");
    let warnings = run("disasm -", &file).stderr;
    assert!(warnings.contains("unknown processor (0xfe"), "{warnings}");
    assert!(warnings.contains("gfx900, which is not"), "{warnings}");
    run("disasm -", future).assert_refused_in_one_line("unknown processor (0xfe");
}

#[test]
fn target_stands_in_for_empty_flags() {
    let object = CodeObject::linked(0).kernel("k", 32, &[END]).build();
    run("disasm -", &object).assert_refused_in_one_line("give one with --target");
    assert_eq!(kernels("-t gfx1100", &object), "k");
}

fn patched(mut file: Vec<u8>, offset: usize, bytes: &[u8]) -> Vec<u8> {
    file[offset..offset + bytes.len()].copy_from_slice(bytes);
    file
}

#[test]
fn each_kind_of_bad_input_gets_one_message() {
    let (object, plain) = (small_object("k"), small_bundle("k"));
    let packed = compressed(3, ZSTD, &plain);
    let overlong = CodeObject::linked(GFX1100).named("f", 2, 8, &[END]);
    let twice = bundle(&[("a", &object), ("b", &object)]);
    let second_offset = 32 + (24 + 25) + (24 + 26);
    for (file, cause) in [
        (vec![], "the file is empty"),
        (vec![1, 2, 3, 4, 5], "the length is 5"),
        (b"BC\xc0\xde".to_vec(), "LLVM bitcode"),
        (host(".text", &[0x90]), "for X86_64, not for an AMD GPU"),
        (host(".hip_fatbin", &[0; 8]), "no AMD GPU code"),
        (host(".hip_fatbin", b"junk"), "no offload bundle starts"),
        (object[..10].to_vec(), "truncated or corrupt ELF"),
        (object[..100].to_vec(), "truncated or corrupt ELF"),
        (patched(object.clone(), 4, &[1]), "32-bit"),
        (overlong.build(), "`f` runs past its section"),
        (plain[..600].to_vec(), "gfx1100 takes"),
        (patched(plain.clone(), 24, &[0xff; 8]), "does not fit"),
        (patched(plain.clone(), 512, b"?"), "neither an ELF file"),
        (patched(twice, second_offset, &[0, 2]), "entries overlap"),
        (packed[..40].to_vec(), "truncated or corrupt"),
        (patched(packed.clone(), 4, &[9]), "unknown version 9"),
        (patched(packed.clone(), 6, &[9]), "unknown method 9"),
        (patched(packed.clone(), 16, &[9, 0]), "not the 9 bytes"),
        (patched(packed.clone(), 21, &[1]), "over the limit"),
        (patched(packed.clone(), 24, &[1; 8]), "header's hash"),
        (compressed(3, ZSTD, &packed), "no offload bundle starts"),
    ] {
        for command in ["disasm", "census"] {
            let outcome = run(&format!("{command} - -t gfx1100"), &file);
            outcome.assert_refused_in_one_line(cause);
            assert!(outcome.stderr.starts_with("error: <stdin>: "));
        }
    }
    run("disasm -", words(&[END])).assert_refused_in_one_line("name the processor with --target");
    run("disasm no-such-file", "").assert_refused_in_one_line("no-such-file: ");
}

/// Reads a file in process, and checks that the spans of each section cover it exactly.
fn read_sections(file: &[u8]) -> anyhow::Result<usize> {
    let mut count = 0;
    container::read(&mut Cursor::new(file), "file", &mut |item| {
        if item.kind != Kind::CodeObject {
            return Ok(());
        }
        let target: Target = "gfx1100".parse()?;
        for section in Elf::parse(&item.bytes)?.sections(target)? {
            let mut end = 0;
            for span in section.parts.iter().flat_map(|part| &part.spans) {
                assert!(span.range.start == end && !span.range.is_empty());
                end = span.range.end;
            }
            assert_eq!(end, section.bytes.len());
            count += 1;
        }
        Ok(())
    })?;
    Ok(count)
}

#[test]
fn every_truncation_is_an_error() {
    // A file that ends within its magic number is raw code.
    const LONGEST_MAGIC: usize = 24;
    for sample in samples() {
        assert_eq!(read_sections(&sample).unwrap(), 1);
        // An archive's last byte may be padding.
        for size in LONGEST_MAGIC..sample.len() - 1 {
            assert!(read_sections(&sample[..size]).is_err(), "{size}");
        }
    }
}

#[test]
fn damage_to_any_byte_is_survived() {
    for sample in samples() {
        let damaged =
            (0..sample.len()).flat_map(|offset| [1, 0x80, 0xff].map(|byte| patched(sample.clone(), offset, &[byte])));
        assert!(damaged.filter(|file| read_sections(file).is_err()).count() > 0);
    }
}
