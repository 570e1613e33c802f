//! Checks the library against LLVM's answers in `tests/vectors/`, and those of newer references in `newer/` there.
#![cfg(feature = "text")]

#[cfg(feature = "all-generations")]
#[path = "vectors/differences.rs"]
mod differences;
#[cfg(feature = "all-generations")]
#[path = "vectors/errors.rs"]
mod errors;
#[path = "vectors/format.rs"]
mod format;
#[cfg(feature = "all-generations")]
#[path = "vectors/spellings/mod.rs"]
mod spellings;

use std::{fmt::Debug, path::Path, sync::LazyLock};

use amdgpu_isa::{Instruction, Target};
use format::{Expected, Row, Section};

const FAILURES_SHOWN: usize = 20;

static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vectors");
    [format::read(&folder).unwrap(), format::read(&folder.join("newer")).unwrap()].into_iter().flatten().collect()
});

fn encode(target: Target, instruction: &Instruction) -> Result<String, String> {
    let encoded = target.encode(instruction).map_err(|error| error.to_string())?;
    Ok(hex::encode(encoded.bytes().collect::<Vec<u8>>()))
}

fn assemble(target: Target, text: &str) -> Result<String, String> {
    encode(target, &target.parse(text).map_err(|error| error.to_string())?)
}

fn expect<T: PartialEq + Debug>(step: &str, got: Result<T, String>, wanted: T) -> Result<(), String> {
    match got {
        Ok(got) if got == wanted => Ok(()),
        Ok(got) => Err(format!("{step} gives {got:?}")),
        Err(error) => Err(format!("{step} fails: {error}")),
    }
}

fn check(target: Target, row: &Row) -> Result<(), String> {
    let assembled = assemble(target, &row.text);
    let (Expected::RoundTrips(bytes) | Expected::Assembles(bytes)) = &row.expected else {
        return assembled.map_or(Ok(()), |bytes| Err(format!("assembles to {bytes}")));
    };
    expect("assembling", assembled, hex::encode(bytes))?;

    let (instruction, size) = target.decode(bytes).map_err(|error| format!("decoding fails: {error}"))?;
    expect("measuring", Ok(size), bytes.len())?;
    if let Expected::RoundTrips(_) = row.expected {
        expect("printing", Ok(&target.display(&instruction).to_string()), &row.text)?;
    }
    expect("encoding what was decoded", encode(target, &instruction), hex::encode(bytes))
}

/// Checks the processor's rows in both wave sizes.
fn check_processor(name: &str) {
    let mut checked = 0;
    let mut failures = Vec::new();
    for section in SECTIONS.iter() {
        for processor in section.processors.iter().filter(|processor| processor.name == name) {
            let target = processor.target().unwrap();
            checked += section.rows.len();
            for row in &section.rows {
                failures.extend(check(target, row).err().map(|why| format!("{processor}\t{row}\n    {why}")));
            }
        }
    }
    assert!(checked > 0, "there are no vectors for {name}");
    // Neighbouring rows tend to fail for one reason, so show an even spread.
    let stride = failures.len().div_ceil(FAILURES_SHOWN).max(1);
    let shown: Vec<&str> = failures.iter().step_by(stride).map(String::as_str).collect();
    assert!(failures.is_empty(), "{} of {checked} rows fail:\n{}", failures.len(), shown.join("\n"));
}

macro_rules! processors {
    ($($name:ident)*) => {
        $(
            #[test]
            fn $name() {
                check_processor(&stringify!($name).replace('_', "-"));
            }
        )*

        #[test]
        fn every_processor_with_vectors_has_a_test() {
            for processor in SECTIONS.iter().flat_map(|section| &section.processors) {
                assert!([$(stringify!($name)),*].contains(&processor.name.replace('-', "_").as_str()), "{processor}");
            }
        }
    };
}

processors! {
    gfx600 gfx700 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950
    gfx1010 gfx1030 gfx1100 gfx1150 gfx1154 gfx1170 gfx1200 gfx1250 gfx1251 gfx12_5_generic
}
