//! Tests of the container formats, with both valid and damaged files.

use std::io::Cursor;

use amdgpu_isa::Target;
use amdgpu_isa_files::{CodeObject as Parsed, container};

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
    let warnings = "warning: skipped code for the host: cpu.o\nwarning: skipped text: notes\n";
    assert_eq!(run("disasm -", &file).stderr, warnings);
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
    assert!(warnings.contains("LLVM bitcode: hipv4-amdgcn-amd-amdhsa--gfx900"), "{warnings}");
    run("disasm -", future).assert_refused_in_one_line("unknown processor (0xfe");
}

#[test]
fn target_stands_in_for_empty_flags() {
    let object = CodeObject::linked(0).kernel("k", 32, &[END]).build();
    run("disasm -", &object).assert_refused_in_one_line("give one with --target");
    assert_eq!(kernels("-t gfx1100", &object), "k");
}

#[test]
fn target_stands_in_for_unknown_flags_unless_known_code_is_beside_them() {
    let retired = CodeObject::linked(0xfe).kernel("r", 32, &[END]).build();
    for file in [retired.clone(), bundle(&[("gfx9999", &retired)])] {
        assert_eq!(kernels("-t gfx1100", &file), "r");
        let warning = run("disasm - -t gfx1100", &file).stderr;
        assert!(warning.ends_with("reading code for an unknown processor (0xfe in e_flags) as gfx1100\n"), "{warning}");
    }
    assert_eq!(kernels("-t gfx1100", &bundle(&[("gfx9999", &retired), ("gfx1100", &small_object("k"))])), "k");
}

#[test]
fn a_file_that_is_not_code_is_named_unless_raw_is_given() {
    let utf16 = Vec::from_iter("\u{feff}s_nop 0".encode_utf16().flat_map(u16::to_le_bytes));
    for (mut file, cause) in [
        (b"s_nop 0\r\ns_endpgm ; \xe9\r\n  ".to_vec(), "this is text"),
        ("s_nop 0 ; плохо!!!".as_bytes().to_vec(), "this is text"),
        (utf16, "this is text"),
        (dll(".text", &[0x90; 4]), "this Windows DLL or program is for X86_64"),
        (coff(".text", &[0x90; 4]), "this COFF object is for X86_64"),
        (host(".rocm_kpack_ref", &[1]), "moved to .kpack files"),
        (b"PK\x03\x04".to_vec(), "a zip file"),
        (b"!<thin>\n".to_vec(), "a thin archive"),
    ] {
        file.resize(file.len().next_multiple_of(4), b' ');
        run("disasm - -t gfx1100", &file).assert_refused_in_one_line(cause);
        assert!(!run("disasm - -t gfx1100 --raw", &file).code().is_empty());
    }
    // These words are valid instructions that begin with the magic numbers of a DLL and a COFF object.
    for first in [0x0600_5a4d, 0x0600_8664] {
        assert_eq!(run("disasm - -t gfx1100", words(&[first, END, NOP, NOP, NOP, NOP])).code().len(), 6);
    }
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
        (offload_binary(3, &object), "unknown version 3 of offload binary"),
        (patched(offload_binary(2, &object), 24, &[0xff; 8]), "the table of entries"),
        (patched(kernel_pack(true, &object), 4, &[2]), "unknown version 2 of ROCm's kernel pack"),
        (patched(kernel_pack(true, &object), 24, b"?"), "cannot decompress"),
        ((0..9).fold(object.clone(), |inner, _| archive(&[("a", &inner)])), "archives nest over 8 deep"),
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
    container::read(Cursor::new(file), "file", |entry| -> anyhow::Result<()> {
        let Some(bytes) = entry.code_object() else { return Ok(()) };
        for section in Parsed::parse(bytes)?.assuming(Target::GFX1100).sections()? {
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
    for sample in samples() {
        // A file that is cut within its magic number is read as raw code, so start after that.
        let magic_bytes = if sample.starts_with(b"MZ") { 68 } else { 24 };
        assert_eq!(read_sections(&sample).unwrap(), 1);
        // An archive's last byte may be padding.
        for size in magic_bytes..sample.len() - 1 {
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
