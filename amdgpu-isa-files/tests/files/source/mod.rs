//! Assembling whole source files.

mod case_file;
mod directives;
mod errors;
mod limits;
mod linking;
mod literals;
mod mending;
mod summary;

use amdgpu_isa_files::source::{Assembly, Format, Options, assemble};

fn options(format: Format, target: &str) -> Options {
    Options::new(format).target(target.parse().unwrap())
}

#[track_caller]
fn assembled(source: &str, options: &Options) -> Assembly {
    assemble("a.s", source, options).unwrap_or_else(|errors| panic!("{errors}"))
}

/// Assembles `source` to raw code, and returns its words.
#[track_caller]
fn words(target: &str, source: &str) -> Vec<u32> {
    let assembly = assembled(source, &options(Format::Raw, target));
    assembly.bytes().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Asserts that the source has exactly one error, and that its message contains `cause`.
#[track_caller]
fn assert_one_error(source: &str, options: &Options, cause: &str) {
    let Err(errors) = assemble("a.s", source, options) else { panic!("this is taken: {source:.200}") };
    assert_eq!(errors.diagnostics().len(), 1, "{errors}");
    assert!(errors.to_string().contains(cause), "{errors}");
}

/// Returns an `.amdhsa_kernel` block with the required keys, followed by those in `more`.
fn descriptor(kernel: &str, more: &str) -> String {
    let registers = ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8";
    format!(
        ".pushsection .rodata\n.p2align 6\n.amdhsa_kernel {kernel}\n{registers}\n{more}\n.end_amdhsa_kernel\n.popsection\n"
    )
}
