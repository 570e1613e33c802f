//! The MessagePack note, from which a runtime learns how to call each kernel.

use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};

use rmp::encode::{self, ByteBuf, RmpWrite, ValueWriteError};

use super::{Argument, CodeObject, Entry, Kernel, argument::Kind, descriptor::descriptor};
use crate::abi;
use crate::abi::DescriptorField;

/// The version of the metadata, which is the same in code object versions 5 and 6.
const VERSION: [u32; 2] = [1, 2];

/// A map that is sorted by key, because LLVM writes the keys in that order.
type Map = BTreeMap<&'static str, Node>;

enum Node {
    Flag(bool),
    Number(u32),
    Text(String),
    List(Vec<Node>),
    Map(Map),
}

use Node::{Flag, List, Number, Text};

pub(super) fn encode(object: &CodeObject) -> Vec<u8> {
    let root = Node::Map(Map::from([
        ("amdhsa.kernels", List(object.entries.iter().map(kernel).collect())),
        ("amdhsa.target", Text(format!("amdgcn-amd-amdhsa--{}", object.target))),
        ("amdhsa.version", List(VERSION.map(Number).into())),
    ]));
    let mut bytes = ByteBuf::new();
    root.write(&mut bytes).expect("a growing buffer has room");
    bytes.into_vec()
}

fn kernel(&Entry { ref kernel, resources, .. }: &Entry) -> Node {
    let (target, description, [name, symbol]) = (kernel.target(), &kernel.description, kernel.symbols());
    let mut map = Map::from([
        (".name", Text(name)),
        (".symbol", Text(symbol)),
        (".kernarg_segment_size", Number(kernel.layout.size)),
        (".kernarg_segment_align", Number(kernel.layout.alignment)),
        (".group_segment_fixed_size", Number(description.lds_bytes)),
        (".private_segment_fixed_size", Number(description.scratch_bytes)),
        (".uses_dynamic_stack", Flag(description.has_dynamic_stack)),
        (".wavefront_size", Number(target.wave_size().lanes())),
        (".sgpr_count", Number(resources.sgprs())),
        (".vgpr_count", Number(resources.vector_registers())),
        (".max_flat_workgroup_size", Number(resources.max_workgroup_size())),
        (".args", List(arguments(kernel))),
    ]);
    let processor_mode = descriptor(kernel, resources, 0).get(DescriptorField::WorkgroupProcessorMode);
    let optional = [
        (".agpr_count", (abi::most_agprs(target) > 0).then_some(Number(resources.agprs()))),
        (".reqd_workgroup_size", description.workgroup_size.map(|size| List(size.map(Number).into()))),
        (".workgroup_processor_mode", processor_mode.map(Number)),
    ];
    map.extend(optional.into_iter().filter_map(|(key, node)| Some((key, node?))));
    Node::Map(map)
}

fn arguments(kernel: &Kernel) -> Vec<Node> {
    let hidden = kernel.description.hidden.iter().map(|argument| {
        let info = argument.info();
        slot(kernel.layout.hidden_start + info.offset, info.size, info.value_kind)
    });
    kernel.arguments().map(|(offset, it)| argument(offset, it)).chain(hidden).map(Node::Map).collect()
}

fn argument(offset: u32, argument: &Argument) -> Map {
    let space = |name: &str| (".address_space", Text(name.into()));
    let (value_kind, details) = match argument.kind {
        Kind::Value => ("by_value", vec![]),
        Kind::Buffer => ("global_buffer", vec![space("global")]),
        Kind::DynamicLds { pointee_alignment } => {
            ("dynamic_shared_pointer", vec![space("local"), (".pointee_align", Number(pointee_alignment))])
        }
    };
    let mut map = slot(offset, argument.size, value_kind);
    map.extend(details);
    map.extend((!argument.name.is_empty()).then(|| (".name", Text(argument.name.clone()))));
    map
}

fn slot(offset: u32, size: u32, value_kind: &str) -> Map {
    Map::from([(".offset", Number(offset)), (".size", Number(size)), (".value_kind", Text(value_kind.into()))])
}

impl Node {
    fn write<Out: RmpWrite>(&self, out: &mut Out) -> Result<(), ValueWriteError<Out::Error>> {
        match self {
            Flag(flag) => encode::write_bool(out, *flag).map_err(ValueWriteError::InvalidMarkerWrite),
            Number(number) => encode::write_uint(out, (*number).into()).map(drop),
            Text(text) => encode::write_str(out, text),
            List(items) => {
                encode::write_array_len(out, items.len() as u32)?;
                items.iter().try_for_each(|item| item.write(out))
            }
            Self::Map(map) => {
                encode::write_map_len(out, map.len() as u32)?;
                map.iter().try_for_each(|(key, node)| encode::write_str(out, key).and_then(|()| node.write(out)))
            }
        }
    }
}
