//! `info`: a file's code objects, with their kernels, descriptors, arguments and metadata.

mod json;
mod readable;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use amdgpu_isa::abi::{DescriptorField, KernelDescriptor};
use amdgpu_isa_files::code_object::Kernel;
use amdgpu_isa_files::container::{self, Contents, Entry};
use amdgpu_isa_files::{CodeObject, Metadata};
use anyhow::{Context, Result, bail};

use crate::arguments::Info;
use crate::files;
use crate::filter::{NameFilter, Skipped, TargetFilter};

/// The information to print about one entry of a file.
enum Subject<'a> {
    Code { object: CodeObject<'a>, size: usize, kernels: Vec<Kernel<'a>>, metadata: Option<Metadata> },
    Other(&'static str),
}

/// Describes each entry of a file.
pub fn run(arguments: &Info) -> Result<ExitCode> {
    let name = files::name(&arguments.file);
    let input = files::open(&arguments.file).with_context(|| name.clone())?;
    let mut output = BufWriter::new(io::stdout().lock());
    let mut targets = TargetFilter::new(arguments.target);
    let mut names = NameFilter::new(&arguments.kernel);
    let mut is_first = true;
    container::read(input, &name, |entry| -> Result<()> {
        let subject = match entry.code_object() {
            Some(bytes) => {
                let is_whole_file = entry.place == name;
                let subject = describe(bytes, is_whole_file, arguments, &mut targets, &mut names);
                subject.with_context(|| entry.place.clone())?
            }
            None => Some(Subject::Other(other_contents(&entry)?)).filter(|_| arguments.is_unfiltered()),
        };
        let Some(subject) = subject else { return Ok(()) };
        if arguments.json {
            output.write_all(if is_first { b"[\n" } else { b",\n" })?;
            json::write(&mut output, &entry.place, &subject)?;
        } else {
            output.write_all(if is_first { b"" } else { b"\n" })?;
            readable::write(&mut output, &entry.place, &subject, arguments)?;
        }
        is_first = false;
        Ok(())
    })?;
    if arguments.json && !is_first {
        output.write_all(b"\n]\n")?;
    }
    output.flush()?;

    if is_first && names.keeps_all() {
        targets.explain_nothing(&name)?;
        Skipped::default().explain_nothing(&name)?;
    }
    names.finish(&name, "kernel")?;
    Ok(ExitCode::SUCCESS)
}

/// Reads the details of a code object. Returns `None` if the filters reject it.
fn describe<'a>(
    bytes: &'a [u8],
    is_whole_file: bool,
    arguments: &Info,
    targets: &mut TargetFilter,
    names: &mut NameFilter,
) -> Result<Option<Subject<'a>>> {
    let mut object = CodeObject::parse(bytes)?;
    if let Some(target) = arguments.target.filter(|_| is_whole_file) {
        object = object.assuming(target);
    }
    if !targets.keeps(&object) {
        return Ok(None);
    }
    let mut kernels = if object.target().is_some() { object.kernels()? } else { Vec::new() };
    kernels.retain(|kernel| names.keeps(&[kernel.name]));
    if kernels.is_empty() && !names.keeps_all() {
        return Ok(None);
    }
    let metadata = if arguments.metadata { object.metadata()? } else { None };
    Ok(Some(Subject::Code { object, size: bytes.len(), kernels, metadata }))
}

/// Describes an entry that is not a code object. Fails if the whole file is text or is in no known format.
pub fn other_contents(entry: &Entry) -> Result<&'static str> {
    match entry.contents {
        Contents::Other(what) => Ok(what),
        Contents::Text => bail!("{}: this is text, and holds no code object", entry.place),
        _ => bail!("{}: this is in no known format; it may be raw code, which `disasm --target` reads", entry.place),
    }
}

/// The fields that the descriptor has on its target.
fn fields(descriptor: &KernelDescriptor) -> impl Iterator<Item = (&'static str, u32)> {
    DescriptorField::ALL.iter().filter_map(|&field| Some((field.name(), descriptor.get(field)?)))
}
