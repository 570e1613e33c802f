//! The stack of files and expansions that statements are read from.

use std::ops::Range;
use std::path::PathBuf;

use bumpalo::Bump;

use super::cursor::name_length;
use super::lines::{Lines, Syntax};
use super::locate::{Origin, Text, offset_in};
use crate::source::fault::{Fault, Result};
use crate::source::limits::{EXPANDED_BYTES, INCLUDE_DEPTH, MACRO_DEPTH};

pub enum FrameKind<'a> {
    /// `folder` is the folder that contains an included file.
    File {
        folder: Option<PathBuf>,
    },
    Expansion(Expansion<'a>),
}

#[derive(Default)]
pub struct Expansion<'a> {
    /// How many `.if` blocks were open when the expansion began.
    pub conditions: usize,
    /// How many more times the current text is to be read.
    pub repeats: usize,
    /// The texts to read after that, such as the remaining iterations of an `.irp`.
    pub following: std::vec::IntoIter<&'a str>,
    /// How many times in total the text is certain to be read, counting enclosing repetitions. 0 if that is not known.
    pub sure_readings: usize,
}

struct Frame<'a> {
    lines: Lines<'a>,
    kind: FrameKind<'a>,
}

pub struct Reader<'a> {
    arena: &'a Bump,
    current: Frame<'a>,
    outer: Vec<Frame<'a>>,
    open_files: usize,
    expanded_bytes: usize,
    comments: Vec<Range<usize>>,
    pub texts: Vec<Text<'a>>,
}

impl<'a> Reader<'a> {
    pub fn new(arena: &'a Bump, name: &'a str, text: &'a str) -> Self {
        Self {
            arena,
            current: Frame { lines: Lines::new(text), kind: FrameKind::File { folder: None } },
            outer: Vec::new(),
            open_files: 0,
            expanded_bytes: 0,
            comments: Vec::new(),
            texts: vec![Text { text, origin: Origin::File { name, included_at: None } }],
        }
    }

    /// Returns the next non-empty line, without its comments and surrounding whitespace.
    #[inline(always)]
    pub fn statement(&mut self) -> Result<'a, Option<&'a str>> {
        loop {
            if self.current.lines.is_at_end() && !self.find_more() {
                return Ok(None);
            }
            let statement = self.line(Syntax::Assembly)?.trim_ascii();
            if statement.bytes().next().is_some_and(|first| first != b'#') {
                return Ok(Some(statement));
            }
        }
    }

    /// The next line of metadata, with its indentation.
    pub fn yaml_line(&mut self) -> Result<'a, Option<&'a str>> {
        if self.find_more() { self.line(Syntax::Yaml).map(Some) } else { Ok(None) }
    }

    #[inline(always)]
    fn line(&mut self, syntax: Syntax) -> Result<'a, &'a str> {
        let line = self.current.lines.next(syntax, &mut self.comments)?;
        Ok(if self.comments.is_empty() { line } else { self.blank_comments(line) })
    }

    #[cold]
    fn blank_comments(&mut self, original: &'a str) -> &'a str {
        let mut blanked = String::with_capacity(original.len() + 1);
        for comment in self.comments.drain(..) {
            blanked.push_str(&original[blanked.len()..comment.start]);
            blanked.extend(std::iter::repeat_n(' ', comment.len()));
        }
        blanked.push_str(&original[blanked.len()..]);
        self.keep(&mut blanked, Origin::Blanked { original })
    }

    /// Moves on to the next text that has a line left, if there is one.
    #[inline(never)]
    fn find_more(&mut self) -> bool {
        while self.current.lines.is_at_end() {
            if let FrameKind::Expansion(Expansion { repeats, following, .. }) = &mut self.current.kind {
                let again = repeats.checked_sub(1).map(|left| {
                    *repeats = left;
                    self.current.lines.text()
                });
                if let Some(text) = again.or_else(|| following.next()) {
                    self.current.lines = Lines::new(text);
                    continue;
                }
            }
            if self.leave().is_none() {
                return false;
            }
        }
        true
    }

    fn leave(&mut self) -> Option<FrameKind<'a>> {
        let left = std::mem::replace(&mut self.current, self.outer.pop()?).kind;
        self.open_files -= usize::from(matches!(left, FrameKind::File { .. }));
        Some(left)
    }

    /// Leaves the innermost expansion, and returns how many `.if` blocks were open when it began.
    pub fn leave_expansion(&mut self) -> Option<usize> {
        while self.is_expanding() {
            if let FrameKind::Expansion(Expansion { conditions, .. }) = self.leave()? {
                return Some(conditions);
            }
        }
        None
    }

    /// Returns how many times in total the last statement is certain to be read.
    /// `conditions` is the number of open `.if` blocks.
    pub fn sure_readings(&self, conditions: usize) -> usize {
        match &self.current.kind {
            FrameKind::Expansion(expansion) if expansion.conditions == conditions => expansion.sure_readings.max(1),
            _ => 1,
        }
    }

    pub fn is_expanding(&self) -> bool {
        self.outer.len() > self.open_files
    }

    /// Discards all remaining input.
    pub fn stop(&mut self) {
        while self.leave().is_some() {}
        self.current.lines = Lines::new("");
    }

    /// The folder of the included file that is being read.
    pub fn folder(&self) -> Option<&PathBuf> {
        self.outer.iter().chain([&self.current]).rev().find_map(|frame| match &frame.kind {
            FrameKind::File { folder } => folder.as_ref(),
            FrameKind::Expansion(_) => None,
        })
    }

    /// Reads the body of the directive `opener`, which was just read, up to the matching one of `closers`.
    /// Each of `openers` starts a nested block.
    pub fn body(&mut self, opener: &'a str, openers: &[&str], closers: &[&str]) -> Result<'a, &'a str> {
        let rest = self.current.lines.rest();
        let mut depth = 0_usize;
        while !self.current.lines.is_at_end() {
            let length = offset_in(rest, self.current.lines.rest());
            let line = self.current.lines.next(Syntax::Assembly, &mut self.comments)?.trim_ascii_start();
            self.comments.clear();
            if !line.starts_with('.') {
                continue;
            }
            let is_it = |directive: &&str| directive.eq_ignore_ascii_case(&line[..name_length(line)]);
            if openers.iter().any(is_it) {
                depth += 1;
            } else if closers.iter().any(is_it) {
                let Some(outer) = depth.checked_sub(1) else { return Ok(&rest[..length]) };
                depth = outer;
            }
        }
        Err(Fault::new(opener, format_args!("this has no matching `{}`", closers[0])).fatal())
    }

    /// Counts `bytes` more toward the limit on expanded text.
    pub fn charge(&mut self, bytes: usize, at: &'a str) -> Result<'a> {
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        if self.expanded_bytes > EXPANDED_BYTES {
            let message =
                format_args!("macros, repetitions and included files pass the limit of {EXPANDED_BYTES} bytes here");
            return Err(Fault::new(at, message).fatal());
        }
        Ok(())
    }

    /// Copies `text` into the arena, and records its origin.
    pub fn keep(&mut self, text: &mut String, origin: Origin<'a>) -> &'a str {
        // A separator byte ensures that the end of one text never has the same address as the start of another.
        text.push('\n');
        let kept = &self.arena.alloc_str(text)[..text.len() - 1];
        self.texts.push(Text { text: kept, origin });
        kept
    }

    /// Starts reading `text` as a nested file or expansion. `at` is the statement that caused it, for errors.
    pub fn enter(&mut self, text: &'a str, kind: FrameKind<'a>, at: &'a str) -> Result<'a> {
        let is_file = matches!(kind, FrameKind::File { .. });
        if is_file && self.open_files == INCLUDE_DEPTH {
            let message = format_args!("files are included more than {INCLUDE_DEPTH} deep; does one include itself?");
            return Err(Fault::new(at, message).fatal());
        }
        if !is_file && self.outer.len() - self.open_files == MACRO_DEPTH {
            let message =
                format_args!("macros are nested more than {MACRO_DEPTH} deep; does one call itself without end?");
            return Err(Fault::new(at, message).fatal());
        }
        self.open_files += usize::from(is_file);
        self.outer.push(std::mem::replace(&mut self.current, Frame { lines: Lines::new(text), kind }));
        Ok(())
    }
}
