//! A kernel's entry point, descriptor, metadata and arguments, brought together.

use amdgpu_isa::Target;
use amdgpu_isa::abi::KernelDescriptor;
use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::elf::{Place, Tables};
use super::symbols::{self, Kind};
use super::{Abi, metadata, shader};
use crate::Metadata;

/// A kernel, or a shader of PAL or Mesa.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel<'a> {
    /// Its symbol, which need not be UTF-8.
    pub name: &'a [u8],
    /// The object's target, in this kernel's wave size.
    pub target: Target,
    /// The address of its symbol. The sections of a relocatable object all start at 0.
    pub address: u64,
    /// The bytes of its code, or 0 if its symbol does not say.
    pub size: usize,
    /// Its descriptor. Shaders, and code objects of version 2, have none.
    pub descriptor: Option<KernelDescriptor>,
    /// Its item in `amdhsa.kernels`, or a PAL shader's hardware stage.
    pub metadata: Option<Metadata>,
    /// Its arguments as the metadata lists them, with those that the runtime adds.
    pub arguments: Vec<Argument>,
}

/// An argument of a [`Kernel`]. Its other properties are under `.args` in the kernel's metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name, if the compiler kept that.
    pub name: Option<String>,
    /// Its type in the source language, if the compiler kept that.
    pub type_name: Option<String>,
    /// Its `.value_kind`, such as `global_buffer`, `by_value` or `hidden_block_count_x`.
    pub kind: String,
    /// Its offset in the kernarg segment.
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

/// The name of the kernel that an item of `amdhsa.kernels` describes. Its `.name` may be the one in the source.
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
