//! A randomly damaged spec must produce either Rust or errors with source locations, and never a panic.

use std::{ops::Range, panic, thread};

use amdgpu_isa_gen::Generator;
use fastrand::Rng;

use crate::{SMALL, real_files};

const DAMAGES: u64 = 1000;
const NUMBERS: &str = "0 1 2 3 7 8 9 12 31 32 33 63 64 127 128 255 256 4095 65535 65536 4294967295 4294967296 -1 1.5";
const VALUES: &[&str] =
    &["false", "true", "\"\"", "[]", "{}", "[[]]", "[{}]", "{ gfx9 = false }", "\"+x\"", "\"é\"", "0", "1979-05-27"];
const MARKS: &[&str] =
    &["\"", "'", "[", "]", "{", "}", "=", ",", ".", ":", "*", "+", "-", "!", "?", "\\", "\n", "\0", "é"];

/// Returns the maximal runs of characters that `is_part` accepts.
fn runs(line: &str, is_part: fn(char) -> bool) -> Vec<Range<usize>> {
    let range = |run: &str| run.as_ptr().addr() - line.as_ptr().addr();
    line.split(|letter| !is_part(letter))
        .filter(|run| !run.is_empty())
        .map(|it| range(it)..range(it) + it.len())
        .collect()
}

fn words(line: &str) -> Vec<Range<usize>> {
    runs(line, |letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Returns the ranges of the strings and numbers that follow a key.
fn values(line: &str) -> Vec<Range<usize>> {
    let value = |(at, _): (usize, &str)| {
        let (start, rest) = (at + 2, &line[at + 2..]);
        let length = match rest.strip_prefix('"') {
            Some(text) => text.find('"')? + 2,
            None => rest.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(rest.len()),
        };
        (length > 0).then_some(start..start + length)
    };
    line.match_indices("= ").filter_map(value).collect()
}

/// Applies a random mutation, or returns `None` if it does not apply to the line. Most mutations leave valid TOML, so
/// that they reach the later stages.
fn damage(line: &str, other: &str, rng: &mut Rng) -> Option<String> {
    let (range, text) = match rng.u8(..12) {
        0 => (0..line.len(), ""),
        1 => (0..0, &*format!("{other}\n")),
        2 => (rng.choice(words(line))?, *rng.choice(MARKS)?),
        3 => (line.floor_char_boundary(rng.usize(..line.len()))..line.len(), ""),
        4 => (rng.choice(words(line))?, ""),
        5 | 6 => (rng.choice(words(line))?, &other[rng.choice(words(other))?]),
        7 => (rng.choice(values(line))?, *rng.choice(VALUES)?),
        8 | 9 => (rng.choice(values(line))?, &other[rng.choice(values(other))?]),
        _ => {
            let numbers: Vec<_> =
                words(line).into_iter().filter(|it| line.as_bytes()[it.start].is_ascii_digit()).collect();
            (rng.choice(numbers)?, rng.choice(NUMBERS.split(' ').collect::<Vec<_>>())?)
        }
    };
    Some([&line[..range.start], text, &line[range.end..]].concat()).filter(|damaged| damaged != line)
}

/// Damages one line of the spec, and returns whether the generator accepts the result.
fn try_seed(files: &[(String, String)], generations: &[&str], seed: u64) -> bool {
    let (mut rng, mut files) = (Rng::with_seed(seed), files.to_vec());
    let (name, text) = rng.choice(&mut files).unwrap();
    let mut lines: Vec<&str> = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let (index, damaged) = loop {
        let index = rng.usize(..lines.len());
        if let Some(damaged) = damage(lines[index], rng.choice(&lines).unwrap(), &mut rng) {
            break (index, damaged);
        }
    };
    let about = format!("seed {seed}, {name}:\n- {}\n+ {damaged}", lines[index]);
    // Prefer to enable a generation that the line names, since the damage is most likely to affect it.
    let named: Vec<_> = generations.iter().filter(|name| damaged.contains(&format!("{name} "))).collect();
    let generation = rng.choice(named).or(rng.choice(generations)).unwrap();
    lines[index] = &damaged;
    *text = lines.join("\n");

    let mut generator = Generator::new();
    generator.add_files(files).unwrap();
    let result = panic::catch_unwind(|| generator.generate(&|name| name == *generation));
    let Err(errors) = result.unwrap_or_else(|_| panic!("a panic with {about}")) else { return true };
    let errors = errors.to_string();
    let count = |start| errors.lines().filter(|line| line.trim_start().starts_with(start)).count();
    assert!(count("error: ") > 0 && count("error: ") == count("--> "), "{about}\n{errors}");
    false
}

fn try_all(files: &[(String, String)]) {
    let generations = files.iter().flat_map(|(_, text)| text.lines()).filter(|line| line.contains("{ title = "));
    let generations: Vec<_> = generations.filter_map(|line| line.split(' ').next()).collect();
    let half = |first| (first..DAMAGES).step_by(2).filter(|&seed| try_seed(files, &generations, seed)).count();
    let accepted = thread::scope(|scope| {
        let odd = scope.spawn(|| half(1));
        half(0) + odd.join().unwrap()
    });
    println!("{accepted} of {DAMAGES} damaged specs were accepted");
    assert!((50..500).contains(&accepted), "the damage should reach every stage");
}

#[test]
fn the_small_spec() {
    let block = r#"[[instructions.scalar]]
defaults = { signature = "unary", op = { gfx1 = false }, flags = "Branch" }
s_neg = { op = 8, before = { gfx2 = "s_minus" }, aliases = "s_negate" }
s_abs = { op = { gfx2 = 9 }, since = { gfx2 = "s_magnitude" }, flags = "+Commutable" }
[[instructions.scalar]]"#;
    let text = SMALL.replace("version = 1", "version = 2").replace("[instructions.scalar]", block);
    crate::layers(&[&text]).check().unwrap();
    try_all(&[("small.toml".into(), text)]);
}

#[test]
#[ignore = "it needs an optimized build; .ci/checks/generator runs it"]
fn the_real_spec() {
    try_all(&real_files());
}
