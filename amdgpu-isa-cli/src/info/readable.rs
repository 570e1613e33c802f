//! The text output of `info`.

use std::io::{self, Write};

use amdgpu_isa::abi::DescriptorField;
use amdgpu_isa_files::code_object::{Argument, Kernel};

use super::{Subject, fields};
use crate::arguments::Info;
use crate::escape::Inert;
use crate::filter::processor;
use crate::report::counted;

pub fn write(out: &mut impl Write, place: &str, subject: &Subject, arguments: &Info) -> io::Result<()> {
    writeln!(out, "{}", Inert(place))?;
    let (object, size, kernels, metadata) = match subject {
        Subject::Code { object, size, kernels, metadata } => (object, size, kernels, metadata),
        Subject::Other(what) => return writeln!(out, "  {what}"),
    };
    let state = if object.is_linked() { "linked" } else { "relocatable" };
    write!(out, "  {}, {}, {state}, {size} bytes", processor(object), object.abi())?;
    match object.target() {
        Some(_) => writeln!(out, ", {}", counted(kernels.len() as u64, "kernel"))?,
        None => writeln!(out)?,
    }
    for kernel in kernels {
        write_kernel(out, kernel)?;
        if let Some(descriptor) = kernel.descriptor.as_ref().filter(|_| arguments.descriptors) {
            writeln!(out, "    descriptor")?;
            fields(descriptor).try_for_each(|(name, value)| writeln!(out, "      {name:40} {value}"))?;
        }
    }
    match metadata {
        Some(metadata) => writeln!(out, "\n---\n{metadata}\n..."),
        None => Ok(()),
    }
}

fn write_kernel(out: &mut impl Write, kernel: &Kernel) -> io::Result<()> {
    writeln!(out, "\n  {}", Inert(String::from_utf8_lossy(kernel.name)))?;
    let size = if kernel.size == 0 { String::new() } else { format!("{} bytes of ", kernel.size) };
    writeln!(out, "    {}, {size}code at {:#x}", kernel.target.wave_size(), kernel.address)?;

    let stated = |key| kernel.metadata.as_ref()?.get(key)?.as_u64();
    let described = |field| kernel.descriptor?.get(field).map(u64::from);
    let figures = [
        ("VGPRs", stated(".vgpr_count").or(kernel.descriptor.map(|descriptor| descriptor.vgprs().into()))),
        ("AGPRs", stated(".agpr_count")),
        ("SGPRs", stated(".sgpr_count").or(kernel.descriptor.and_then(|it| it.sgprs()).map(u64::from))),
        ("LDS bytes", described(DescriptorField::GroupSegmentFixedSize).or(stated(".lds_size"))),
        ("scratch bytes", described(DescriptorField::PrivateSegmentFixedSize).or(stated(".scratch_memory_size"))),
        ("kernarg bytes", stated(".kernarg_segment_size").or(described(DescriptorField::KernargSize))),
        ("work-items at most", stated(".max_flat_workgroup_size")),
    ];
    let figures = Vec::from_iter(figures.into_iter().filter_map(|(name, value)| Some(format!("{} {name}", value?))));
    if !figures.is_empty() {
        writeln!(out, "    {}", figures.join(", "))?;
    }

    if !kernel.arguments.is_empty() {
        writeln!(out, "    offset  size  argument")?;
    }
    for Argument { name, type_name, kind, offset, size, .. } in &kernel.arguments {
        let declaration = Vec::from_iter([type_name, name].into_iter().flatten().map(String::as_str)).join(" ");
        let row = format!("{offset:10}{size:6}  {kind:24} {declaration}");
        writeln!(out, "{}", Inert(row.trim_end()))?;
    }
    Ok(())
}
