//! Tests of the generator's public interface. `UPDATE_EXPECT=1 cargo test -p amdgpu-isa-gen` rewrites the snapshots.

mod binary;
mod damage;
mod injection;
mod limits;
mod manual;
mod messages;
mod methods;
mod overlays;
mod released;
mod shorthands;
mod styles;

use std::{fs, path::Path};

use amdgpu_isa_gen::{Generator, Output};

const SMALL: &str = include_str!("../fixtures/small.toml");

/// Returns a generator with the first text as the spec, and each later one as an overlay.
fn layers(texts: &[&str]) -> Generator {
    let mut generator = Generator::new();
    for (text, name) in texts.iter().zip(["spec.toml", "overlay.toml", "second.toml"]) {
        generator.add_files([(name, *text)]).unwrap();
    }
    generator
}

/// Returns a generator for the small spec and an overlay. It adds the overlay's `version` line.
fn overlaid(overlay: &str) -> Generator {
    layers(&[SMALL, &format!("version = 1\n{overlay}\n")])
}

fn generate(generator: &Generator) -> Output {
    generator.generate(&|_| true).unwrap()
}

/// Returns the name and contents of each file of the real spec.
fn real_files() -> Vec<(String, String)> {
    let mut files = files_under(Path::new("../spec"));
    files.sort();
    files
}

fn files_under(path: &Path) -> Vec<(String, String)> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    }
    vec![(path.to_str().unwrap().replace('\\', "/"), fs::read_to_string(path).unwrap())]
}

/// Asserts that two outputs are equal. It shows only the first line that differs, since the outputs are long.
#[track_caller]
fn assert_same(left: &Output, right: &Output) {
    if let Some(((name, left), (_, right))) = left.files().zip(right.files()).find(|(left, right)| left != right) {
        panic!("{name} differs: {:?}", left.lines().zip(right.lines()).find(|(left, right)| left != right));
    }
}
