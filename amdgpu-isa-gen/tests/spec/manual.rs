//! Checks that the documentation of the spec matches the code, and that its examples work.

use std::{fs, process::Command};

use crate::{files_under, real_files};

const PAGES: [&str; 5] = ["spec.md", "spec-reference.md", "spec-encodings.md", "hazard-spec.md", "idiom-spec.md"];

fn read(path: &str) -> String {
    files_under(path.as_ref()).remove(0).1.replace("\r\n", "\n")
}

fn page(name: &str) -> String {
    read(&format!("../docs/{name}"))
}

/// Returns the fenced code blocks in one language, from all the pages.
fn samples(language: &str) -> Vec<String> {
    let text = PAGES.map(page).concat();
    let blocks = text.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.into())).collect()
}

fn keys(schema: &str) -> Vec<&str> {
    let entries = schema.split_once("\nentries! {").unwrap().1.lines();
    entries.filter_map(|line| Some(line.split_once(':')?.0.trim().trim_start_matches("r#"))).collect()
}

#[track_caller]
fn assert_explained(words: Vec<&str>, pages: &[&str]) {
    let manual: String = pages.iter().map(|name| page(name)).collect();
    let is_missing = |word: &&str| !manual.contains(&format!("`{word}`")) && !manual.contains(&format!("`{word}."));
    assert_eq!(words.into_iter().filter(is_missing).collect::<Vec<_>>(), [""; 0], "{pages:?} lack these");
}

#[test]
fn every_key_and_built_in_word_is_explained() {
    let (schema, vocabulary) = (read("src/load/schema.rs"), read("src/resolve/vocabulary.rs"));
    let lists = vocabulary.split_once("\nvocabularies! {").unwrap().1.split_once('}').unwrap().0.split(';');
    let words = lists.filter_map(|list| list.split_once(':')).flat_map(|(_, words)| words.split_whitespace());
    let all: Vec<_> = keys(&schema).into_iter().chain(words).collect();
    assert!(all.len() > 200);
    assert_explained(all, &["spec-reference.md", "spec-encodings.md"]);
}

#[test]
fn every_key_of_a_hazard_is_explained() {
    let schema = read("src/load/schema/sequences.rs");
    assert!(keys(&schema).len() > 40);
    assert_explained(keys(&schema), &["hazard-spec.md"]);
}

#[test]
fn every_key_of_an_idiom_is_explained() {
    let schema = read("src/load/schema/idioms.rs");
    assert!(keys(&schema).len() > 5);
    assert_explained(keys(&schema), &["idiom-spec.md"]);
}

/// `.ci/checks/overlay` builds and runs the project in `tests/dependent`, so this proves that the examples work.
#[test]
fn the_worked_examples_are_the_files_of_the_dependent() {
    let overlay = files_under("../tests/dependent/overlay".as_ref()).into_iter().map(|(name, _)| name);
    let others = [".cargo/config.toml", "src/generation.rs"].map(|name| format!("../tests/dependent/{name}"));
    let mut files: Vec<_> = overlay.filter(|name| name.ends_with(".toml")).chain(others).map(|it| read(&it)).collect();
    let is_whole_file = |sample: &String| sample.starts_with("version") || sample.starts_with("[env]");
    let mut shown: Vec<_> = samples("toml").into_iter().filter(is_whole_file).chain(samples("rust")).collect();
    files.sort();
    shown.sort();
    assert_eq!(shown, files);
}

#[test]
fn every_other_sample_is_from_the_real_spec() {
    let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let real: Vec<_> = real_files().iter().flat_map(|(_, text)| text.lines()).map(squeezed).collect();
    let excerpts = samples("toml").into_iter().filter(|it| !it.starts_with("version") && !it.starts_with("[env]"));
    let lines: Vec<_> = excerpts.flat_map(|sample| sample.lines().map(squeezed).collect::<Vec<_>>()).collect();
    assert!(lines.len() > 20);
    assert_eq!(Vec::from_iter(lines.iter().filter(|line| !real.contains(line))), [""; 0]);
}

#[test]
#[ignore = "it is slow unless optimized; .ci/checks/generator runs it"]
fn every_command_runs() {
    let (commands, out) = (samples("sh").concat(), tempfile::tempdir().unwrap());
    assert!(commands.lines().count() >= 4);
    for line in commands.lines() {
        let arguments = line.strip_prefix("cargo run -p amdgpu-isa-gen -- ").expect(line).split(' ');
        let arguments = arguments.map(|it| if it.starts_with("target/") { out.path().join(it) } else { it.into() });
        let mut command = Command::new(env!("CARGO_BIN_EXE_amdgpu-isa-gen"));
        let output = command.args(arguments).current_dir("..").output().unwrap();
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn a_new_generation_changes_no_other_chip() {
    let mut spec = amdgpu_isa_gen::Generator::new();
    spec.add_folder("../spec").unwrap();
    let mut overlaid = spec.clone();
    overlaid.add_files([("generation.toml", read("../tests/dependent/overlay/generation.toml"))]).unwrap();
    let changes = spec.diff(&overlaid).unwrap();
    assert!(changes.starts_with("gfx11x0\n  new chip, with ") && changes.lines().count() == 2, "{changes}");
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    for name in PAGES {
        for link in page(name).split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { name } else { file };
            assert!(fs::exists(format!("../docs/{file}")).unwrap(), "{name} links to {link}");
            let has_it = || page(file).lines().any(|line| line.starts_with('#') && anchor(line) == section);
            assert!(section.is_empty() || has_it(), "{name} links to {link}");
        }
    }
}
