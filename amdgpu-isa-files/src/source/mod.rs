//! Assembles whole source files, as `llvm-mc` reads them: sections, symbols, macros, kernels and metadata.
//!
//! ```
//! use amdgpu_isa_files::source::{Format, Options, assemble};
//!
//! let text = r#"
//!     .amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
//!     .rept COUNT
//!         s_nop 0
//!     .endr
//!     s_endpgm
//! "#;
//! let assembly = assemble("nops.s", text, &Options::new(Format::Raw).define("COUNT", 2))?;
//! assert_eq!(assembly.bytes().len(), 12);
//!
//! let errors = assemble("nops.s", text, &Options::new(Format::Raw)).unwrap_err();
//! assert_eq!(errors.to_string(), "nops.s:3:11: `COUNT` is not defined");
//! # Ok::<(), amdgpu_isa_files::source::Errors>(())
//! ```

mod assembler;
mod assembly;
mod descriptor;
mod diagnostic;
mod expression;
mod fault;
mod limits;
mod metadata;
mod options;
mod output;
mod read;
mod section;

use bumpalo::Bump;

use self::assembler::{Assembler, Hindsight};
pub use self::assembly::{Assembly, Function, Section, Statement};
pub(crate) use self::descriptor::directives as descriptor_directives;
pub use self::diagnostic::{Diagnostic, Errors, Location, Severity};
pub use self::options::{Format, Options};

/// Assembles `text`. Diagnostics use `name` as its file name.
///
/// # Errors
/// Returns every error in the source, each reported once.
/// Assembly stops at an error that would only cause others, such as a missing file.
pub fn assemble(name: &str, text: &str, options: &Options) -> Result<Assembly, Errors> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut hindsight = Hindsight::new(options);
    loop {
        let arena = Bump::new();
        if let Some(outcome) = Assembler::new(&arena, name, text, options, &mut hindsight).run() {
            return outcome;
        }
    }
}
