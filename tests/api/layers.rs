//! Each module imports only from those before it, and by their paths, so that there is no import cycle.

use std::{
    fs,
    path::{Path, PathBuf},
};

const RUNTIME: &str = "message isa target operand instruction legality ops encode decode text facts wait translate abi \
                       idiom sequence assembler code_object backend tests";
const GENERATOR: &str = "case order errors sources word report load resolve check lower emit diff";

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The first name of each path that starts with `crate::`, outside comments, strings and exported macros.
fn imports(source: &str) -> Vec<String> {
    let code: String = source.lines().flat_map(|line| line.split("//").next().unwrap().split('"').step_by(2)).collect();
    let mut names = Vec::new();
    for (at, prefix) in code.match_indices("crate::").filter(|(at, _)| !code[..*at].ends_with(['$', '`'])) {
        let rest = &code[at + prefix.len()..];
        let (mut starts, mut depth) = (vec![rest.trim_start_matches('{')], 0);
        for (index, letter) in rest.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (0, _) => break,
                (1, ',') => starts.push(&rest[index + 1..]),
                _ => {}
            }
        }
        let name =
            |start: &str| start.trim_start().chars().take_while(|it| it.is_alphanumeric() || *it == '_').collect();
        names.extend(starts.into_iter().map(name).filter(|name: &String| !name.is_empty()));
    }
    names
}

fn check(folder: &str, layers: &str) {
    let (folder, layers): (_, Vec<_>) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), layers.split(' ').collect());
    let mut faults = Vec::new();
    for entry in fs::read_dir(&folder).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main", "macros"].contains(&module) {
            continue;
        }
        let position =
            layers.iter().position(|layer| *layer == module).unwrap_or_else(|| panic!("{module} has no layer"));
        for file in rust_files(&path).iter().filter(|file| !file.ends_with("tests.rs")) {
            let wrong = imports(&fs::read_to_string(file).unwrap())
                .into_iter()
                .filter(|it| !layers[..=position].contains(&&**it));
            faults.extend(wrong.map(|name| format!("{} imports crate::{name}", file.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn modules_import_only_from_earlier_ones() {
    check("amdgpu-isa/src", RUNTIME);
    check("amdgpu-isa-gen/src", GENERATOR);
}

#[test]
fn imports_are_found_however_they_are_written() {
    let source = "use crate::{\n a::{b, c},\n D,\n};\nfn f() { crate::e::g(1, h) } // crate::i";
    assert_eq!(imports(source), ["a", "D", "e"]);
}
