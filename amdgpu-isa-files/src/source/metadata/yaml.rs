//! Builds a tree from YAML, and gives its scalars the types that LLVM would.

use std::collections::BTreeMap;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};

use super::{Content, Node, Scalar};
use crate::source::fault::{Fault, Result};
use crate::source::limits::NESTING;

struct Builder<'a, 't> {
    parser: Parser<'t, StrInput<'t>>,
    lines: &'t [&'a str],
    /// The block's directive, which is the location of errors that belong to no line.
    at: &'a str,
}

pub(super) fn parse<'a>(lines: &[&'a str], at: &'a str) -> Result<'a, Node<'a>> {
    let text = lines.join("\n");
    let mut builder = Builder { parser: Parser::new_from_str(&text), lines, at };
    builder.next()?;
    let root = match builder.next()? {
        (Event::DocumentStart(_), _) => builder.node(0)?,
        _ => None,
    };
    let root = root.ok_or_else(|| Fault::new(at, "the metadata is empty"))?;
    builder.next()?;
    match builder.next()? {
        (Event::StreamEnd, _) => Ok(root),
        (_, at) => Err(Fault::new(at, "the metadata must be one YAML document")),
    }
}

impl<'a, 't> Builder<'a, 't> {
    fn place(&self, marker: &Marker) -> &'a str {
        let Some(line) = self.lines.get(marker.line().wrapping_sub(1)) else { return self.at };
        &line[line.floor_char_boundary(marker.col())..]
    }

    fn next(&mut self) -> Result<'a, (Event<'t>, &'a str)> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.place(&span.start))),
            Some(Err(error)) => {
                Err(Fault::new(self.place(error.marker()), format_args!("the metadata is not YAML: {}", error.info())))
            }
            None => Ok((Event::StreamEnd, self.at)),
        }
    }

    /// Reads the next node. Returns `None` at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<'a, Option<Node<'a>>> {
        let (event, at) = self.next()?;
        if depth > NESTING {
            return Err(Fault::new(at, format_args!("the metadata is nested more than {NESTING} deep")));
        }
        let content = match event {
            // LLVM reads a key with no value as an empty list.
            Event::Scalar(text, ScalarStyle::Plain, _, None) if text.is_empty() => Content::List(Vec::new()),
            Event::Scalar(text, _, _, tag) => {
                let scalar = scalar(&text, tag.as_deref())
                    .ok_or_else(|| Fault::new(at, "the value does not go with its tag"))?;
                Content::Scalar(scalar, text.into_owned())
            }
            Event::SequenceStart(..) => {
                Content::List(std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_>>()?)
            }
            Event::MappingStart(..) => self.map(depth + 1)?,
            Event::Alias(_) => return Err(Fault::new(at, "metadata cannot have aliases")),
            _ => return Ok(None),
        };
        Ok(Some(Node { at, content }))
    }

    fn map(&mut self, depth: usize) -> Result<'a, Content<'a>> {
        let mut entries = BTreeMap::new();
        while let Some(Node { at, content }) = self.node(depth)? {
            let Content::Scalar(key, text) = content else {
                return Err(Fault::new(at, "a key must be a string or a number"));
            };
            let value = self.node(depth)?.ok_or_else(|| Fault::new(at, "this key has no value"))?;
            if entries.insert(key, Node { at, ..value }).is_some() {
                return Err(Fault::new(at, format_args!("the key `{text}` is given twice")));
            }
        }
        Ok(Content::Map(entries))
    }
}

/// Infers a scalar's type from its text and tag. As in LLVM, only a `!str` tag forces a string, and quotes do not.
fn scalar(text: &str, tag: Option<&Tag>) -> Option<Scalar> {
    let boolean = || match text {
        "true" => Some(Scalar::Boolean(true)),
        "false" => Some(Scalar::Boolean(false)),
        _ => None,
    };
    let float = || text.parse::<f64>().ok().map(|value| Scalar::Float(value.to_bits()));
    let string = || Some(Scalar::String(text.to_owned()));
    match tag.map(|tag| tag.suffix.as_str()) {
        None => integer(text).or_else(boolean).or_else(float).or_else(string),
        Some("int") => integer(text),
        Some("bool") => boolean(),
        Some("float") => float(),
        Some("nil") => Some(Scalar::Nil),
        Some("str") => string(),
        Some(_) => None,
    }
}

fn integer(text: &str) -> Option<Scalar> {
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    let (digits, radix) = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&magnitude[2..], 16),
        [b'0', b'b' | b'B', ..] => (&magnitude[2..], 2),
        [b'0', b'o', ..] => (&magnitude[2..], 8),
        [b'0', _, ..] => (magnitude, 8),
        _ => (magnitude, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if magnitude.len() == text.len() {
        Some(Scalar::Unsigned(value))
    } else {
        0_i64.checked_sub_unsigned(value).map(Scalar::Signed)
    }
}
