//! The keys of the metadata that a runtime reads. Any other key is passed on as it is.

use super::{Content, Node, Scalar};
use crate::source::fault::{Fault, Result};

#[derive(Clone, Copy)]
enum Type {
    Integer,
    Boolean,
    String,
    OneOf(&'static [&'static str]),
    /// An argument's `.value_kind`. Any `hidden_*` kind is accepted, because there are many and more keep being added.
    ValueKind,
    /// A list's item type, and its length if that is fixed.
    List(&'static Type, Option<usize>),
    Map {
        required: Entries,
        optional: Entries,
    },
}

type Entries = &'static [(&'static str, Type)];

const ACCESS: Type = Type::OneOf(&["read_only", "write_only", "read_write"]);
const VALUE_KINDS: &[&str] =
    &["by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue"];

const ARGUMENT: Type = Type::Map {
    required: &[(".size", Type::Integer), (".offset", Type::Integer), (".value_kind", Type::ValueKind)],
    optional: &[
        (".name", Type::String),
        (".type_name", Type::String),
        (".pointee_align", Type::Integer),
        (".address_space", Type::OneOf(&["private", "global", "constant", "local", "generic", "region"])),
        (".access", ACCESS),
        (".actual_access", ACCESS),
        (".is_const", Type::Boolean),
        (".is_restrict", Type::Boolean),
        (".is_volatile", Type::Boolean),
        (".is_pipe", Type::Boolean),
    ],
};

const KERNEL: Type = Type::Map {
    required: &[
        (".name", Type::String),
        (".symbol", Type::String),
        (".kernarg_segment_size", Type::Integer),
        (".kernarg_segment_align", Type::Integer),
        (".group_segment_fixed_size", Type::Integer),
        (".private_segment_fixed_size", Type::Integer),
        (".wavefront_size", Type::Integer),
        (".sgpr_count", Type::Integer),
        (".vgpr_count", Type::Integer),
        (".max_flat_workgroup_size", Type::Integer),
    ],
    optional: &[
        (".args", Type::List(&ARGUMENT, None)),
        (".language", Type::OneOf(&["OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"])),
        (".language_version", Type::List(&Type::Integer, Some(2))),
        (".reqd_workgroup_size", Type::List(&Type::Integer, Some(3))),
        (".workgroup_size_hint", Type::List(&Type::Integer, Some(3))),
        (".vec_type_hint", Type::String),
        (".device_enqueue_symbol", Type::String),
        (".uses_dynamic_stack", Type::Boolean),
        (".workgroup_processor_mode", Type::Integer),
        (".uniform_work_group_size", Type::Integer),
        (".agpr_count", Type::Integer),
        (".sgpr_spill_count", Type::Integer),
        (".vgpr_spill_count", Type::Integer),
    ],
};

const ROOT: Type = Type::Map {
    required: &[("amdhsa.version", Type::List(&Type::Integer, Some(2))), ("amdhsa.kernels", Type::List(&KERNEL, None))],
    optional: &[("amdhsa.printf", Type::List(&Type::String, None))],
};

/// Checks the known keys. Where a string is expected, a value such as `inf` or `12` is converted to one.
pub(super) fn check<'a>(root: &mut Node<'a>) -> Result<'a> {
    check_node(root, ROOT)
}

fn check_node<'a>(node: &mut Node<'a>, expected: Type) -> Result<'a> {
    let at = node.at;
    match (expected, &mut node.content) {
        (Type::Integer, Content::Scalar(Scalar::Signed(_) | Scalar::Unsigned(_), _)) => {}
        (Type::Boolean, Content::Scalar(Scalar::Boolean(_), _)) => {}
        (Type::String, Content::Scalar(scalar, text)) => *scalar = Scalar::String(text.clone()),
        (Type::OneOf(names), Content::Scalar(_, text)) if names.contains(&text.as_str()) => {}
        (Type::ValueKind, Content::Scalar(_, text))
            if VALUE_KINDS.contains(&text.as_str()) || text.starts_with("hidden_") => {}
        (Type::List(item, length), Content::List(items)) if length.is_none_or(|length| length == items.len()) => {
            items.iter_mut().try_for_each(|node| check_node(node, *item))?;
        }
        (Type::Map { required, optional }, Content::Map(entries)) => {
            for (index, &(key, expected)) in required.iter().chain(optional).enumerate() {
                match entries.get_mut(&Scalar::String(key.to_owned())) {
                    Some(value) => check_node(value, expected)?,
                    None if index < required.len() => {
                        return Err(Fault::new(at, format_args!("this part of the metadata lacks `{key}`")));
                    }
                    None => {}
                }
            }
        }
        _ => return Err(Fault::new(at, format_args!("the metadata must have {} here", describe(expected)))),
    }
    Ok(())
}

fn describe(expected: Type) -> String {
    match expected {
        Type::Integer => "an integer".to_owned(),
        Type::Boolean => "`true` or `false`".to_owned(),
        Type::String => "a string".to_owned(),
        Type::OneOf(names) => format!("one of {}", names.join(", ")),
        Type::ValueKind => format!("one of {}, or a kind that starts with hidden_", VALUE_KINDS.join(", ")),
        Type::List(_, Some(length)) => format!("a list of {length}"),
        Type::List(_, None) => "a list".to_owned(),
        Type::Map { .. } => "a map".to_owned(),
    }
}
