//! Inspects the machine code that typed builders compile to in a dependent crate's release build.

mod function;

use std::{fmt::Write, fs, path::Path};

use anyhow::{Context, Result, ensure};
use function::Function;
use object::{Object, ObjectSection, SectionKind, read::archive::ArchiveFile};

use crate::{release_library::ReleaseLibrary, workspace};

const BUILDERS: [&str; 4] = ["scalar", "vop2", "vop3", "memory"];

/// LLVM's encoding of `v_fma_f32 v1, -v2, s3, v4 clamp` on gfx1100, as an immediate.
const CONSTANT: u64 = 0x2410_0702_d613_8001;

/// Positive controls: the check must detect the call and the table load in these functions, or it proves nothing.
const CONTROLS: &str = "
    #[unsafe(no_mangle)]
    pub fn calls(text: &str) -> bool {
        amdgpu_isa::Target::GFX1100.parse(text).is_ok()
    }
    #[unsafe(no_mangle)]
    pub fn loads(index: u8) -> amdgpu_isa::Opcode {
        amdgpu_isa::Opcode::ALL[usize::from(index)]
    }";

pub fn run() -> Result<()> {
    ensure!(cfg!(all(target_arch = "x86_64", target_os = "linux")), "this reads only x86-64 Linux's machine code");
    let library = ReleaseLibrary::build()?;
    let assembly = compile_probes(&library)?;
    let read = |name| Function::find(&assembly, name);

    ensure!(read("calls")?.without_calls().is_empty(), "a call went unseen");
    ensure!(read("loads")?.without_calls().iter().any(|line| refers_to_data(line)), "a table went unseen");

    // Only the general path returns errors, and it is reached by a call. A call-free path to `ret` is thus a success.
    for name in BUILDERS {
        let success = read(name)?.without_calls();
        ensure!(!success.is_empty(), "{name}: every path has a call");
        ensure!(!success.iter().any(|line| refers_to_data(line)), "{name} reads a table:\n{}", success.join("\n"));
        println!("{name}: {} instructions, with no call and no table", success.len());
    }

    let constant = read("constant")?;
    let is_move = |line: &&str| line.starts_with("mov") && !line.contains('[') || *line == "ret";
    let lines: Vec<_> = constant.instructions().collect();
    let has_words = lines.iter().any(|line| line.ends_with(&format!(", {CONSTANT}")));
    ensure!(lines.iter().all(is_move) && has_words, "constant operands give more than a constant:\n{lines:#?}");
    println!("constant: {}", lines.join("; ").replace('\t', " "));

    check_statics(&library.path)
}

fn refers_to_data(line: &str) -> bool {
    line.contains("[rip")
}

fn compile_probes(library: &ReleaseLibrary) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    let mut source = format!("#[path = {:?}] pub mod typed;{CONTROLS}", workspace::path("benches/support/typed.rs"));
    for name in BUILDERS {
        let signature = format!("pub fn {name}(a: u32, b: u32, c: u32, d: u32) -> Option<u64>");
        writeln!(source, "#[unsafe(no_mangle)] {signature} {{ typed::build_{name}([a, b, c, d]) }}")?;
    }
    source += "#[unsafe(no_mangle)] pub fn constant() -> Option<u64> { typed::build_constant() }";
    let listing = scratch.path().join("probes.s");
    library.compile(&source, &["--crate-type=lib", "--emit=asm", "-Cllvm-args=-x86-asm-syntax=intel"], &listing)?;
    Ok(fs::read_to_string(listing)?)
}

fn check_statics(library: &Path) -> Result<()> {
    let archive = fs::read(library)?;
    let mut sections = 0;
    for member in ArchiveFile::parse(&*archive)?.members() {
        let member = member?;
        if !member.name().ends_with(b".o") {
            continue;
        }
        for section in object::File::parse(member.data(&*archive)?)?.sections() {
            let name = section.name().context("a section has no name")?;
            let is_writable = matches!(
                section.kind(),
                SectionKind::Data | SectionKind::UninitializedData | SectionKind::Tls | SectionKind::UninitializedTls
            );
            // Only the loader writes to these: constants that hold pointers, and the unwinder's personality pointer.
            let is_relocated = name.starts_with(".data.rel.ro") || name.starts_with(".data.DW.ref.");
            ensure!(!is_writable || is_relocated || section.size() == 0, "the library has a writable static: {name}");
            sections += 1;
        }
    }
    ensure!(sections > 0, "{} has no code", library.display());
    println!("none of the library's {sections} sections is a writable static");
    Ok(())
}
