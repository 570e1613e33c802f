//! Measures how much the library adds to a stripped program, and fails if that has grown.

use std::fs;

use anyhow::{Result, ensure};

use crate::release_library::ReleaseLibrary;

/// The start of every program. Each program adds its own body for `words`.
const MAIN: &str = r#"fn main() { println!("{:?}", words(&std::fs::read("input").unwrap())) }
    fn words(bytes: &[u8]) -> Option<Vec<u32>>"#;
const WITHOUT_LIBRARY: &str = "{ Some(bytes.iter().map(|&byte| byte.into()).collect()) }";
const THREE_BUILDERS: &str = "{
    use amdgpu_isa::{Target, operand::*, ops::*};
    let ([a, b, c], mut words) = (bytes.first_chunk()?.map(u32::from), Vec::new());
    s_add_u32(s(a), s(b), s(c)).encode(Target::GFX1100).ok()?.append_to(&mut words);
    v_add_f32(v(a), s(b), v(c)).encode(Target::GFX1100).ok()?.append_to(&mut words);
    global_load_b32(v(a), v(b), s_range(c, c + 1)).offset(16).encode(Target::GFX1100).ok()?.append_to(&mut words);
    Some(words)
}";
const ANY_INSTRUCTION: &str = "{
    let target: amdgpu_isa::Target = std::env::args().nth(1)?.parse().ok()?;
    Some(target.encode(&target.decode(bytes).ok()?.0).ok()?.as_words().to_vec())
}";

/// Each program's name, body and size limit in KB. The limit is a little above what the library adds to it now.
const PROGRAMS: [(&str, &str, u64); 2] = [
    ("three typed builders", THREE_BUILDERS, 88),
    ("decoding and encoding any instruction of any chip", ANY_INSTRUCTION, 1440),
];

pub fn run() -> Result<()> {
    let (library, scratch) = (ReleaseLibrary::build()?, tempfile::tempdir()?);
    let size = |body: &str| -> Result<u64> {
        let program = scratch.path().join("program");
        library.compile(&[MAIN, body].concat(), &["-Cstrip=symbols"], &program)?;
        Ok(fs::metadata(program)?.len())
    };
    let (base, mut are_within) = (size(WITHOUT_LIBRARY)?, true);
    for (name, body, most) in PROGRAMS {
        let growth = size(body)?.saturating_sub(base) / 1000;
        println!("{name}: {growth} KB, of at most {most}");
        are_within &= (1..=most).contains(&growth);
    }
    ensure!(are_within, "a program has outgrown its limit, or does not use the library");
    Ok(())
}
