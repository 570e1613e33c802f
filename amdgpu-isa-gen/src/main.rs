//! The command that checks specs, compares them and generates code, without building the runtime crate.

use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    process::ExitCode,
    slice,
};

use amdgpu_isa_gen::{Errors, Generator};

const USAGE: &str = "\
Usage: amdgpu-isa-gen COMMAND

  check DIR [OVERLAY...]          Report every error and warning in a spec
  check --core DIR [OVERLAY...]   Also list the forms that miss the fast core, and why
  emit DIR [OVERLAY...] OUT       Write the generated Rust into the folder OUT
  diff OLD NEW [OVERLAY...]       List per chip what NEW adds, removes or re-encodes
";

// Arguments are parsed by hand, since every user of amdgpu-isa would otherwise have to compile an argument parser.
fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let command = arguments.first().and_then(|command| command.to_str());
    let result = match (command, arguments.get(1..).unwrap_or_default()) {
        _ if arguments.iter().any(|it| it == "--help" || it == "-h") => Ok(USAGE.into()),
        (Some("--version" | "-V"), []) => Ok(format!("amdgpu-isa-gen {}\n", env!("CARGO_PKG_VERSION"))),
        (Some("check"), [flag, folders @ ..]) if flag == "--core" && !folders.is_empty() => check_core(folders),
        (Some("check"), folders @ [_, ..]) if folders.iter().all(|it| it != "--core") => check(folders),
        (Some("emit"), [folders @ .., out]) if !folders.is_empty() => emit(folders, out),
        (Some("diff"), [old, new @ ..]) if !new.is_empty() => diff(old, new),
        _ => {
            eprint!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match result.map(|text| io::stdout().write_all(text.as_bytes())) {
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => eprintln!("error: cannot print: {error}"),
        Ok(_) => return ExitCode::SUCCESS,
        Err(errors) => eprintln!("{errors}"),
    }
    ExitCode::FAILURE
}

fn read(folders: &[OsString]) -> Result<Generator, Errors> {
    let mut generator = Generator::new();
    folders.iter().try_for_each(|folder| generator.add_folder(folder))?;
    Ok(generator)
}

fn check(folders: &[OsString]) -> Result<String, Errors> {
    read(folders)?.check().map(|()| String::new())
}

fn check_core(folders: &[OsString]) -> Result<String, Errors> {
    let generator = read(folders)?;
    generator.check()?;
    generator.forms_outside_the_core()
}

fn emit(folders: &[OsString], out: &OsString) -> Result<String, Errors> {
    let output = read(folders)?.generate(&|_| true)?;
    if let Some(warnings) = output.warnings() {
        eprintln!("{warnings}");
    }
    output.write(out).map(|()| String::new())
}

fn diff(old: &OsString, new: &[OsString]) -> Result<String, Errors> {
    read(slice::from_ref(old))?.diff(&read(new)?)
}
