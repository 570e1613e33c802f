//! The output of `info --json` for one entry.

use std::io::{self, Write};

use amdgpu_isa_files::Metadata;
use amdgpu_isa_files::code_object::{Argument, Kernel};
use serde_json::{Map, Value, json};

use super::{Subject, fields};

pub fn write(out: &mut impl Write, place: &str, subject: &Subject) -> io::Result<()> {
    let value = match subject {
        Subject::Other(what) => json!({ "place": place, "contents": what }),
        Subject::Code { object, size, kernels, metadata } => json!({
            "place": place,
            "contents": "a code object",
            "size": size,
            "target": object.target().map(|target| target.to_string()),
            "machine": object.machine(),
            "abi": object.abi().to_string(),
            "linked": object.is_linked(),
            "kernels": Vec::from_iter(kernels.iter().map(kernel)),
            "metadata": metadata.as_ref().map(tree),
        }),
    };
    Ok(serde_json::to_writer(out, &value)?)
}

fn kernel(kernel: &Kernel) -> Value {
    let descriptor = kernel
        .descriptor
        .as_ref()
        .map(|descriptor| Map::from_iter(fields(descriptor).map(|(name, value)| (name.to_owned(), value.into()))));
    json!({
        "name": String::from_utf8_lossy(kernel.name),
        "wave_size": kernel.target.wave_size().lanes(),
        "address": kernel.address,
        "size": kernel.size,
        "descriptor": descriptor,
        "arguments": Vec::from_iter(kernel.arguments.iter().map(argument)),
        "metadata": kernel.metadata.as_ref().map(tree),
    })
}

fn argument(Argument { name, type_name, kind, offset, size, .. }: &Argument) -> Value {
    json!({ "name": name, "type_name": type_name, "kind": kind, "offset": offset, "size": size })
}

fn tree(metadata: &Metadata) -> Value {
    // JSON keys must be strings, but PAL metadata uses register numbers as keys.
    let key = |key: &Metadata| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
    match metadata {
        Metadata::Boolean(value) => json!(value),
        Metadata::Integer(value) => json!(value),
        Metadata::Float(value) => json!(value),
        Metadata::String(text) => json!(text),
        Metadata::Bytes(bytes) => json!(bytes),
        Metadata::Array(items) => items.iter().map(tree).collect(),
        Metadata::Map(entries) => entries.iter().map(|(name, value)| (key(name), tree(value))).collect(),
        _ => Value::Null,
    }
}
