//! `docs/spec.md` keeps up with the code.

use crate::files_under;

fn read(path: &str) -> String {
    files_under(path.as_ref()).remove(0).1.replace("\r\n", "\n")
}

#[test]
fn every_key_and_built_in_word_is_explained() {
    let (manual, schema) = (read("../docs/spec.md"), read("src/load/schema.rs"));
    let entries = schema.split_once("\nentries! {").unwrap().1.lines();
    let keys = entries.filter_map(|line| Some(line.split_once(':')?.0.trim().trim_start_matches("r#")));

    let vocabulary = read("src/resolve/vocabulary.rs");
    let lists = vocabulary.split_once("\nvocabularies! {").unwrap().1.split_once('}').unwrap().0.split(';');
    let words = lists.filter_map(|list| list.split_once(':')).flat_map(|(_, words)| words.split_whitespace());

    let all: Vec<_> = keys.chain(words).collect();
    assert!(all.len() > 200);
    let is_missing = |word: &&str| !manual.contains(&format!("`{word}`")) && !manual.contains(&format!("`{word}."));
    assert_eq!(all.into_iter().filter(is_missing).collect::<Vec<_>>(), [""; 0], "docs/spec.md lacks these");
}

#[test]
fn the_worked_examples_are_the_files_that_are_run() {
    let manual = read("../docs/spec.md");
    let examples = ["chip", "instruction", "modifier", "correction"].map(|name| format!("overlay/{name}"));
    for name in examples.iter().map(String::as_str).chain([".cargo/config"]) {
        assert!(
            manual.contains(&format!("```toml\n{}```", read(&format!("../tests/dependent/{name}.toml")))),
            "{name}"
        );
    }
}

#[test]
fn every_key_of_a_hazard_is_explained_and_its_example_is_run() {
    let (manual, schema) = (read("../docs/hazard-spec.md"), read("src/load/schema/sequences.rs"));
    let entries = schema.split_once("\nentries! {").unwrap().1.lines();
    let keys: Vec<_> = entries.filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    assert!(keys.len() > 40);
    let missing: Vec<_> = keys.into_iter().filter(|key| !manual.contains(&format!("`{key}`"))).collect();
    assert_eq!(missing, [""; 0], "docs/hazard-spec.md lacks these");
    assert!(manual.contains(&format!("```toml\n{}```", read("../tests/dependent/overlay/hazard.toml"))));
}
