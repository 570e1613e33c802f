//! Each test case must produce the object that LLVM produced, or be rejected if LLVM rejected it.

use std::fs;
use std::path::{Path, PathBuf};

use amdgpu_isa_files::source::{Format, Options, assemble};

use super::case_file::{Case, DEFINITION, REFUSED, cases};
use super::summary::summary;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/source")
}

/// Checks that each case still has LLVM's answer after `change` is applied to its source.
fn check_cases(change: impl Fn(&str) -> String) {
    let (mut count, mut failures) = (0, Vec::new());
    for entry in fs::read_dir(folder().join("cases")).unwrap() {
        for Case { target, title, source, answer } in cases(&fs::read_to_string(entry.unwrap().path()).unwrap()) {
            let options = Options::new(Format::Object).target(target.parse().unwrap());
            let options = options.define(DEFINITION.0, DEFINITION.1).include_folder(folder().join("include"));
            let (ours, errors) = match assemble("case.s", &change(source), &options) {
                Ok(assembly) => (summary(assembly.bytes()).unwrap(), String::new()),
                Err(errors) => (REFUSED.to_owned(), errors.to_string()),
            };
            if ours != answer {
                let only = |text: &str, other: &str| {
                    Vec::from_iter(text.lines().filter(|line| !other.contains(line))).join("\n")
                };
                failures.push(format!(
                    "{target}: {title}\n{errors}\nours:\n{}\nLLVM's:\n{}",
                    only(&ours, answer),
                    only(answer, &ours)
                ));
            }
            count += 1;
        }
    }
    assert!(count > 100, "there are only {count} cases");
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn each_case_has_llvms_answer() {
    check_cases(str::to_owned);
}

#[test]
fn line_ends_and_blanks_make_no_difference() {
    check_cases(|source| source.replace('\n', "\r\n"));
    check_cases(|source| source.replace('\n', "\r"));
    check_cases(|source| format!("\u{feff}{}", source.replace('\n', " \t\n\n").trim_end()));
}
