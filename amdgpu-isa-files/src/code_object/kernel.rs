//! Collects each kernel's entry point, descriptor, metadata and arguments.

use amdgpu_isa::Target;
use amdgpu_isa::abi::KernelDescriptor;
use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::elf::{Place, Tables};
use super::symbols::{self, Kind};
use super::{Abi, metadata, shader};
use crate::Metadata;

/// An HSA kernel, or a PAL or Mesa shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel<'a> {
    /// The name of the kernel's symbol, which need not be UTF-8.
    pub name: &'a [u8],
    /// The code object's target, with this kernel's wave size.
    pub target: Target,
    /// The address of the kernel's symbol. In a relocatable object, every section starts at address 0.
    pub address: u64,
    /// The size of the kernel's code in bytes, or 0 if its symbol has no size.
    pub size: usize,
    /// The kernel descriptor. Shaders have none, and neither do kernels in a version 2 code object.
    pub descriptor: Option<KernelDescriptor>,
    /// The kernel's entry in the metadata's `amdhsa.kernels` list or, for a PAL shader, in `.hardware_stages`.
    pub metadata: Option<Metadata>,
    /// The arguments that the metadata lists, including the hidden ones that the runtime adds.
    pub arguments: Vec<Argument>,
}

/// An argument of a [`Kernel`]. Its other properties are under `.args` in the kernel's metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// The argument's name, if the compiler recorded it.
    pub name: Option<String>,
    /// The argument's type in the source language, if the compiler recorded it.
    pub type_name: Option<String>,
    /// Its `.value_kind`, such as `global_buffer`, `by_value` or `hidden_block_count_x`.
    pub kind: String,
    /// The argument's byte offset in the kernarg segment.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
}

pub fn list<'a>(tables: &Tables<'a>, target: Target, abi: Abi) -> Result<Vec<Kernel<'a>>> {
    let metadata = metadata(tables)?;
    let mut descriptions = FxHashMap::default();
    for item in metadata.iter().flat_map(|metadata| metadata.list("amdhsa.kernels")) {
        descriptions.extend(symbol_of(item).map(|name| (name.as_bytes().to_vec(), item)));
    }
    let stages = shader::pal_stages(tables, metadata.as_ref());
    descriptions.extend(stages.into_iter().filter_map(|(name, stage)| Some((name, stage.metadata?))));

    let mut kernels = Vec::new();
    for symbol in symbols::classify(tables, target, abi)? {
        let Kind::Kernel { target, descriptor, .. } = symbol.kind else { continue };
        let metadata = descriptions.remove(symbol.name).cloned();
        let arguments = metadata.iter().flat_map(|metadata| metadata.list(".args")).map(argument);
        let arguments = arguments.collect::<Option<_>>().with_context(|| {
            format!("an argument of `{}` lacks its .offset, .size or .value_kind", symbol.name.escape_ascii())
        })?;
        let address = tables.address_of(Place { section: symbol.section, offset: symbol.offset as u64 });
        kernels.push(Kernel { name: symbol.name, target, address, size: symbol.size, descriptor, metadata, arguments });
    }
    Ok(kernels)
}

/// Returns the kernel's symbol name from an entry of `amdhsa.kernels`.
/// The entry's `.name` is not used, because it may be the name in the source language.
pub fn symbol_of(item: &Metadata) -> Option<&str> {
    item.text(".symbol")?.strip_suffix(".kd")
}

fn argument(metadata: &Metadata) -> Option<Argument> {
    Some(Argument {
        name: metadata.text(".name").map(str::to_owned),
        type_name: metadata.text(".type_name").map(str::to_owned),
        kind: metadata.text(".value_kind")?.to_owned(),
        offset: metadata.number(".offset")?,
        size: metadata.number(".size")?,
    })
}
