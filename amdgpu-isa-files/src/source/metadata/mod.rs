//! Converts the YAML of an `.amdgpu_metadata` block to the ELF note that holds it as MessagePack.

mod schema;
mod yaml;

use std::collections::BTreeMap;

use rmp::encode::{self, ByteBuf};

use super::fault::Result;
use super::section::WORD;

const NOTE_OWNER: &[u8] = b"AMDGPU\0";
const NT_AMDGPU_METADATA: u32 = 32;

/// The variants are in the order in which LLVM sorts the keys of a map.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Scalar {
    Signed(i64),
    Unsigned(u64),
    Nil,
    Boolean(bool),
    /// The bits of a double.
    Float(u64),
    String(String),
}

struct Node<'a> {
    at: &'a str,
    content: Content<'a>,
}

enum Content<'a> {
    /// A scalar with its source text, which is used as its value where the schema expects a string.
    Scalar(Scalar, String),
    List(Vec<Node<'a>>),
    Map(BTreeMap<Scalar, Node<'a>>),
}

/// Builds the ELF note from the lines of a block. `at` is the block's directive, for errors.
pub fn note<'a>(lines: &[&'a str], at: &'a str) -> Result<'a, Vec<u8>> {
    let mut root = yaml::parse(lines, at)?;
    schema::check(&mut root)?;
    let mut packed = ByteBuf::new();
    write_node(&root, &mut packed);
    let header = [NOTE_OWNER.len() as u32, packed.as_slice().len() as u32, NT_AMDGPU_METADATA];
    let mut note = header.map(u32::to_le_bytes).concat();
    for part in [NOTE_OWNER, packed.as_slice()] {
        note.extend_from_slice(part);
        note.resize(note.len().next_multiple_of(WORD), 0);
    }
    Ok(note)
}

// Writing to memory cannot fail.
fn write_node(node: &Node, out: &mut ByteBuf) {
    match &node.content {
        Content::Scalar(scalar, _) => write_scalar(scalar, out),
        Content::List(items) => {
            let _ = encode::write_array_len(out, items.len() as u32);
            items.iter().for_each(|item| write_node(item, out));
        }
        Content::Map(entries) => {
            let _ = encode::write_map_len(out, entries.len() as u32);
            for (key, value) in entries {
                write_scalar(key, out);
                write_node(value, out);
            }
        }
    }
}

fn write_scalar(scalar: &Scalar, out: &mut ByteBuf) {
    match scalar {
        Scalar::Signed(value) => _ = encode::write_sint(out, *value),
        Scalar::Unsigned(value) => _ = encode::write_uint(out, *value),
        Scalar::Nil => _ = encode::write_nil(out),
        Scalar::Boolean(value) => _ = encode::write_bool(out, *value),
        Scalar::String(text) => _ = encode::write_str(out, text),
        // As in LLVM, a value in the normal range of `f32` is written as an `f32`.
        Scalar::Float(bits) => match f64::from_bits(*bits) {
            value if (f32::MIN_POSITIVE.into()..=f32::MAX.into()).contains(&value.abs()) => {
                _ = encode::write_f32(out, value as f32)
            }
            value => _ = encode::write_f64(out, value),
        },
    }
}
