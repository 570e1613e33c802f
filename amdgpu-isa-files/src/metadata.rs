//! The tree of values that describes a code object's kernels to the runtime.

use std::fmt::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use rmpv::ValueRef;

use crate::limits;

/// A value in a code object's metadata. It displays as YAML that `.amdgpu_metadata` reads.
///
/// LLVM's "User Guide for AMDGPU Backend" lists the keys.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Metadata {
    /// No value.
    Nil,
    /// True or false.
    Boolean(bool),
    /// A signed or an unsigned number of up to 64 bits.
    Integer(i128),
    /// A floating-point number.
    Float(f64),
    /// Text.
    String(String),
    /// Bytes, or a string that is not UTF-8.
    Bytes(Vec<u8>),
    /// A list.
    Array(Vec<Metadata>),
    /// Keys and their values, in the file's order.
    Map(Vec<(Metadata, Metadata)>),
}

impl Metadata {
    /// Returns the value of a key, such as `.vgpr_count`, if this is a map that has the key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(it, _)| it.as_str() == Some(key)).map(|(_, value)| value)
    }

    /// Returns the text if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// Returns the value if this is a non-negative integer.
    pub fn as_u64(&self) -> Option<u64> {
        if let Self::Integer(value) = *self { value.try_into().ok() } else { None }
    }

    /// Returns the items if this is a list, and otherwise an empty slice.
    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    pub(crate) fn entries(&self) -> &[(Self, Self)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter_mut().find(|(it, _)| it.as_str() == Some(key)).map(|(_, value)| value)
    }

    /// The items of the list under `key`.
    pub(crate) fn list(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    pub(crate) fn number(&self, key: &str) -> Option<u64> {
        self.get(key)?.as_u64()
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// Reads MessagePack.
    pub(crate) fn parse(mut bytes: &[u8]) -> Result<Self> {
        const MOST: usize = limits::METADATA_BYTES;
        ensure!(bytes.len() <= MOST, "it has {} bytes, over the limit of {MOST}", bytes.len());
        // `rmpv` counts two units of depth for each level of nesting, and three for a string.
        match rmpv::decode::read_value_ref_with_max_depth(&mut bytes, 2 * limits::METADATA_DEPTH + 3) {
            Ok(value) => Self::from_value(value),
            Err(rmpv::decode::Error::DepthLimitExceeded) => bail!("it nests over {} deep", limits::METADATA_DEPTH),
            Err(_) => bail!("its MessagePack is cut short"),
        }
    }

    fn from_value(value: ValueRef) -> Result<Self> {
        Ok(match value {
            ValueRef::Nil => Self::Nil,
            ValueRef::Boolean(value) => Self::Boolean(value),
            ValueRef::Integer(value) => {
                let wide = value.as_u64().map(i128::from).or(value.as_i64().map(i128::from));
                Self::Integer(wide.context("it has an integer out of range")?)
            }
            ValueRef::F32(value) => Self::Float(value.into()),
            ValueRef::F64(value) => Self::Float(value),
            ValueRef::String(text) => match text.as_str() {
                Some(text) => Self::String(text.to_owned()),
                None => Self::Bytes(text.as_bytes().to_vec()),
            },
            ValueRef::Binary(bytes) => Self::Bytes(bytes.to_vec()),
            ValueRef::Array(items) => Self::Array(items.into_iter().map(Self::from_value).collect::<Result<_>>()?),
            ValueRef::Map(entries) => {
                let entry = |(key, value): (ValueRef, ValueRef)| {
                    ensure!(!matches!(key, ValueRef::Array(_) | ValueRef::Map(_)), "it has a list or a map as a key");
                    Ok((Self::from_value(key)?, Self::from_value(value)?))
                };
                Self::Map(entries.into_iter().map(entry).collect::<Result<_>>()?)
            }
            ValueRef::Ext(..) => bail!("it has a MessagePack extension"),
        })
    }

    /// Whether the value can be written as YAML without loss, which means that it contains no `Bytes`.
    pub(crate) fn is_text(&self) -> bool {
        match self {
            Self::Bytes(_) => false,
            Self::Array(items) => items.iter().all(Self::is_text),
            Self::Map(entries) => entries.iter().all(|(key, value)| key.is_text() && value.is_text()),
            _ => true,
        }
    }

    fn is_block(&self) -> bool {
        !self.items().is_empty() || !self.entries().is_empty()
    }

    /// Writes the value as YAML, continuing the current line. Later lines are indented by `indent` columns.
    fn write_yaml(&self, out: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        let start_line = |out: &mut fmt::Formatter<'_>, indent: usize| write!(out, "\n{:indent$}", "");
        match self {
            Self::Nil => out.write_str("!nil \"\""),
            Self::Boolean(value) => write!(out, "{value}"),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Float(value) => write!(out, "{value:?}"),
            Self::String(text) => write_string(out, text),
            Self::Bytes(bytes) => write_string(out, &String::from_utf8_lossy(bytes)),
            Self::Array(items) if items.is_empty() => out.write_str("[]"),
            Self::Map(entries) if entries.is_empty() => out.write_str("{}"),
            Self::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
                if index > 0 {
                    start_line(out, indent)?;
                }
                out.write_str("- ")?;
                item.write_yaml(out, indent + 2)
            }),
            Self::Map(entries) => entries.iter().enumerate().try_for_each(|(index, (key, value))| {
                if index > 0 {
                    start_line(out, indent)?;
                }
                key.write_yaml(out, indent)?;
                out.write_char(':')?;
                if value.is_block() { start_line(out, indent + 2) } else { out.write_char(' ') }?;
                value.write_yaml(out, indent + 2)
            }),
        }
    }
}

impl fmt::Display for Metadata {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_yaml(formatter, 0)
    }
}

/// Writes a string, quoted and escaped if YAML or the enclosing assembler could read it as anything else.
fn write_string(out: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    const OTHER_TYPES: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    let stem = text.trim_start_matches('.');
    let is_word = stem.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && !OTHER_TYPES.iter().any(|word| word.eq_ignore_ascii_case(stem));
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    if is_word && is_plain && !text.starts_with(".end_") {
        return out.write_str(text);
    }
    // LLVM infers the type of a value even if it is quoted, unless it has a tag.
    out.write_str(if is_word { "\"" } else { "!str \"" })?;
    for character in text.chars() {
        match u32::from(character) {
            0x20..0x7f if !"\"\\;/#".contains(character) => out.write_char(character)?,
            code @ ..0x80 => write!(out, "\\x{code:02x}")?,
            code @ ..0x1_0000 => write!(out, "\\u{code:04x}")?,
            code => write!(out, "\\U{code:08x}")?,
        }
    }
    out.write_char('"')
}
