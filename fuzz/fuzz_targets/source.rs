//! Checks that assembling any source yields a readable ELF file, or errors whose locations are within the source.
//!
//! An input is a byte that picks the target, one that picks the options, and then a source.
#![no_main]

use amdgpu_isa::{Chip, sequence};
use amdgpu_isa_files::source::{Format, Options, Severity, assemble};
use amdgpu_isa_fuzz::{seed, target};

#[allow(dead_code, reason = "the seeds need no answers")]
#[path = "../../amdgpu-isa-files/tests/files/source/case_file.rs"]
mod case_file;

const CASES: [&str; 4] = [
    include_str!("../../amdgpu-isa-files/tests/files/source/cases/data.txt"),
    include_str!("../../amdgpu-isa-files/tests/files/source/cases/kernels.txt"),
    include_str!("../../amdgpu-isa-files/tests/files/source/cases/macros.txt"),
    include_str!("../../amdgpu-isa-files/tests/files/source/cases/symbols.txt"),
];

libfuzzer_sys::fuzz_target!(init: seed("source", seeds()), |input: &[u8]| check(input));

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    CASES.into_iter().flat_map(case_file::cases).zip(0..=u8::MAX).map(|(case, flags)| {
        let chip = Chip::ALL.iter().position(|chip| case.target.split(':').next() == Some(chip.name()));
        [&[chip.unwrap_or(0) as u8, flags], case.source.as_bytes()].concat()
    })
}

fn check(input: &[u8]) {
    let [choice, flags, text @ ..] = input else { return };
    let text = String::from_utf8_lossy(text);
    let format = [Format::Raw, Format::Object, Format::CodeObject, Format::CodeObject][usize::from(flags & 3)];
    // With no folder to include from, the source can read no file.
    let mut options = Options::new(format);
    if flags & 0xe0 != 0xe0 {
        options = options.target(target(*choice));
    }
    if flags & 4 != 0 {
        options = options.with_statements();
    }
    if flags & 0x18 == 0x18 {
        options = options.mend(sequence::Options::new());
    }
    let diagnostics = match assemble("fuzz.s", &text, &options) {
        Ok(assembly) => {
            if format != Format::Raw {
                object::File::parse(assembly.bytes()).expect("the output is an ELF file");
            }
            assembly.diagnostics().to_vec()
        }
        Err(errors) => {
            assert!(errors.diagnostics().iter().any(|it| it.severity() == Severity::Error), "a refusal has no error");
            errors.diagnostics().to_vec()
        }
    };
    let lines = text.split(['\n', '\r']).count();
    for diagnostic in diagnostics {
        let (excerpt, span) = diagnostic.location().excerpt();
        assert!(excerpt.get(span).is_some() && diagnostic.location().line() <= lines, "`{diagnostic}` has no place");
    }
}
