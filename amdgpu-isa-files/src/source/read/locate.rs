//! Finds the file, line and column of a slice of source text, from its address in memory.

use std::sync::Arc;

use memchr::memchr2_iter;
use rustc_hash::FxHashMap;

use crate::source::diagnostic::Location;

/// How many bytes of a line an excerpt keeps on each side of the start of the location.
const CONTEXT_BYTES: usize = 200;

/// A file or an expansion that statements are read from. Every text stays in memory until the pass ends.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub text: &'a str,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    File {
        name: &'a str,
        included_at: Option<&'a str>,
    },
    /// An expansion of `body`, line for line. `call` is the name of the macro or directive at the call site.
    Expansion {
        body: &'a str,
        call: &'a str,
    },
    /// A statement with blanks in place of its comments.
    Blanked {
        original: &'a str,
    },
}

/// The offset of `part`, which is a slice of `whole`.
pub fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr().saturating_sub(whole.as_ptr().addr()).min(whole.len())
}

/// Whether `inner` starts within `outer`. Both are slices of one text.
pub fn is_inside(inner: &str, outer: &str) -> bool {
    outer.as_bytes().as_ptr_range().contains(&inner.as_ptr())
}

pub struct Locator<'a, 't> {
    /// In order of address.
    texts: &'t [Text<'a>],
    line_starts: FxHashMap<usize, Vec<usize>>,
    callers: FxHashMap<usize, Arc<(String, Location)>>,
    names: FxHashMap<&'a str, Arc<str>>,
}

impl<'a, 't> Locator<'a, 't> {
    pub fn new(texts: &'t mut [Text<'a>]) -> Self {
        texts.sort_unstable_by_key(|it| it.text.as_ptr());
        Self { texts, line_starts: FxHashMap::default(), callers: FxHashMap::default(), names: FxHashMap::default() }
    }

    /// Returns the name of the file and the number of the line in which `at` is written.
    pub fn line(&mut self, mut at: &'a str) -> (&'a str, usize) {
        let mut line = 1;
        loop {
            let (index, offset) = self.find(at);
            line += self.line_at(index, offset).0;
            match self.texts[index].origin {
                Origin::File { name, .. } => return (name, line),
                Origin::Expansion { body: outer, .. } | Origin::Blanked { original: outer } => at = outer,
            }
        }
    }

    pub fn locate(&mut self, at: &'a str) -> Location {
        let (file, line) = self.line(at);
        let (index, offset) = self.find(at);
        let text = self.texts[index].text;
        let line_start = self.line_at(index, offset).1;
        let first = text.floor_char_boundary(offset.saturating_sub(CONTEXT_BYTES)).max(line_start);
        let rest = &text[offset..text.floor_char_boundary(offset + CONTEXT_BYTES)];
        let rest = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        let start = offset - first;
        Location {
            file: self.names.entry(file).or_insert_with(|| file.into()).clone(),
            line,
            column: first - line_start + text[first..offset].chars().count() + 1,
            excerpt: text[first..offset + rest.len()].into(),
            span: start..start + rest.floor_char_boundary(at.len()),
            caller: self.caller(index),
        }
    }

    fn caller(&mut self, index: usize) -> Option<Arc<(String, Location)>> {
        if let Some(known) = self.callers.get(&index) {
            return Some(known.clone());
        }
        let (how, at) = match self.texts[index].origin {
            Origin::File { name, included_at } => {
                (included_at.map(|_| format!("in the included file {name}"))?, included_at?)
            }
            Origin::Expansion { call, .. } => (format!("in the expansion of `{call}`"), call),
            Origin::Blanked { .. } => return None,
        };
        let caller = Arc::new((how, self.locate(at)));
        self.callers.insert(index, caller.clone());
        Some(caller)
    }

    /// Returns the index of the text that contains `at`, and the offset in it. A blanked copy maps to its original.
    fn find(&self, at: &str) -> (usize, usize) {
        let index = self.texts.partition_point(|it| it.text.as_ptr() <= at.as_ptr()).saturating_sub(1);
        let Text { text, origin } = self.texts[index];
        let offset = text.floor_char_boundary(offset_in(text, at));
        match origin {
            Origin::Blanked { original } => self.find(&original[original.floor_char_boundary(offset)..]),
            _ => (index, offset),
        }
    }

    /// Returns the zero-based number of the line that contains `offset`, and the offset of that line's start.
    fn line_at(&mut self, index: usize, offset: usize) -> (usize, usize) {
        let bytes = self.texts[index].text.as_bytes();
        let starts = self.line_starts.entry(index).or_insert_with(|| {
            let ends = memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|end| end + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset) - 1;
        (line, starts[line])
    }
}
