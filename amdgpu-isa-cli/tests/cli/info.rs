//! `info` and `extract`.

use std::fs;

use rmpv::Value;
use serde_json::json;

use crate::fixtures::*;
use crate::run::{run, run_in};

/// The metadata of one kernel with one argument.
fn metadata(kernel: &str, argument: &str) -> Value {
    let argument = map([
        (".name", argument.into()),
        (".offset", 8.into()),
        (".size", 4.into()),
        (".value_kind", "by_value".into()),
    ]);
    let kernel =
        map([(".args", vec![argument].into()), (".symbol", format!("{kernel}.kd").into()), (".vgpr_count", 3.into())]);
    map([("amdhsa.kernels", vec![kernel].into())])
}

/// Two kernels, each with a note of its own, as a linker leaves them.
fn two_kernels() -> Vec<u8> {
    let object = CodeObject::linked(GFX1100).kernel("a", 32, &[ADD, END]).kernel("b", 64, &[END]);
    object.metadata(&metadata("a", "count")).metadata(&metadata("b", "n")).build()
}

#[test]
fn info_lists_each_member_with_its_kernels_and_arguments() {
    let object = two_kernels();
    let expected = format!(
        "\
<stdin>: cpu.o
  code for the host

<stdin>: gpu.o
  gfx1100, HSA version 5, linked, {} bytes, 2 kernels

  a
    wave32, 8 bytes of code at 0x1000
    3 VGPRs, 0 LDS bytes, 0 scratch bytes, 0 kernarg bytes
    offset  size  argument
         8     4  by_value                 count

  b
    wave64, 4 bytes of code at 0x1008
    3 VGPRs, 0 LDS bytes, 0 scratch bytes, 0 kernarg bytes
    offset  size  argument
         8     4  by_value                 n
",
        object.len()
    );
    assert_eq!(run("info -", archive(&[("cpu.o", &host(".text", &[0x90])), ("gpu.o", &object)])).text(), expected);
}

#[test]
fn info_adds_descriptors_and_metadata() {
    let outcome = run("info - --kernel a --descriptors --metadata", two_kernels());
    let lines = Vec::from_iter(outcome.text().lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    // Without the `!str` tag, LLVM's YAML parser would read `n` as false.
    for line in ["wavefront_size32 1", "amdhsa.kernels:", "- .name: count", "- .name: !str \"n\""] {
        assert!(lines.iter().any(|found| found == line), "{line}: {lines:#?}");
    }
    assert!(!lines.iter().any(|line| line == "b"));
}

#[test]
fn info_writes_json() {
    let outcome = run("info - --json -k b", bundle(&[("gfx1100", &two_kernels())]));
    let entries: serde_json::Value = serde_json::from_slice(outcome.bytes()).unwrap();
    let (entry, kernel) = (&entries[0], &entries[0]["kernels"][0]);
    assert_eq!([&entry["target"], &kernel["name"], &kernel["wave_size"]], [&json!("gfx1100"), &json!("b"), &json!(64)]);
    let argument = json!({ "name": "n", "type_name": null, "kind": "by_value", "offset": 8, "size": 4 });
    assert_eq!(kernel["arguments"], json!([argument]));
    assert_eq!([&kernel["metadata"][".vgpr_count"], &kernel["descriptor"]["wavefront_size32"]], [3, 0]);
}

#[test]
fn names_and_metadata_stay_text() {
    let name = "k\n\x1b[2J\u{202e}\"";
    let object = CodeObject::linked(GFX1100).kernel(name, 32, &[END]).metadata(&metadata(name, name)).build();
    let outcome = run("info - --metadata", &object);
    assert!(!outcome.text().contains(['\x1b', '\u{202e}']) && !outcome.text().contains("k\n"), "{}", outcome.text());
    let entries: serde_json::Value = serde_json::from_slice(run("info - --json", &object).bytes()).unwrap();
    assert_eq!(entries[0]["kernels"][0]["arguments"][0]["name"], name);
}

#[test]
fn info_says_why_it_has_nothing_to_list() {
    let nested = |depth| (0..depth).fold(Value::from("x"), |inner, _| vec![inner].into());
    let with = |metadata: &Value| CodeObject::linked(GFX1100).metadata(metadata).build();
    assert!(run("info -", with(&nested(32))).text().contains("0 kernels"));
    for (options, file, cause) in [
        ("", with(&nested(33)), "it nests over 32 deep"),
        ("", b"s_nop 0".to_vec(), "this is text"),
        ("", words(&[END]), "may be raw code"),
        ("-t gfx900", two_kernels(), "no code for gfx900, only for gfx1100"),
        ("-k c", two_kernels(), "no kernel is named `c`"),
    ] {
        run(&format!("info - {options}"), file).assert_refused_in_one_line(cause);
    }
}

#[test]
fn extract_writes_each_code_object_under_a_name_of_its_own_making() {
    let (linked, relocatable) = (small_object("k"), CodeObject::relocatable(GFX900 | 0x200).build());
    let unknown = CodeObject::linked(0xfe).build();
    let entries = [("../up", &linked[..]), ("gfx900:xnack-", &relocatable), ("b", b"BC\xc0\xde"), ("c", &unknown)];
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libk.so.1"), host(".hip_fatbin", &bundle(&entries))).unwrap();

    let outcome = run_in(&folder, "extract libk.so.1 -o out", "");
    let paths = Vec::from_iter(outcome.text().lines().map(|line| line.replace('\\', "/")));
    assert_eq!(paths, ["out/libk-1-gfx1100.hsaco", "out/libk-2-gfx900_xnack-.o", "out/libk-3-unknownfe.hsaco"]);
    for (path, bytes) in paths.iter().zip([linked, relocatable, unknown]) {
        assert_eq!(fs::read(folder.path().join(path)).unwrap(), bytes);
    }
    assert!(outcome.stderr.contains("skipped LLVM bitcode"));

    let outcome = run_in(&folder, "extract libk.so.1 -t gfx900", "");
    assert!(outcome.text().trim_end().ends_with("libk-2-gfx900_xnack-.o") && outcome.text().lines().count() == 1);
    run_in(&folder, "extract libk.so.1 -t gfx803", "").assert_refused_in_one_line("no code for gfx803");
}
