//! The list of sections, and the directives that move between them.

use object::elf;
use rustc_hash::FxHashMap;

use super::Assembler;
use crate::source::expression::symbols::SymbolId;
use crate::source::fault::{Fault, Result};
use crate::source::limits::{ASSEMBLED_BYTES, RESERVED_BYTES, SECTIONS};
use crate::source::read::cursor::{Cursor, Name};
use crate::source::section::{Group, OpenSection, SectionKind, WORD};

const FLAGS: [(char, &str, elf::SectionFlags); 8] = [
    ('a', "alloc", elf::SHF_ALLOC),
    ('w', "write", elf::SHF_WRITE),
    ('x', "execinstr", elf::SHF_EXECINSTR),
    ('e', "exclude", elf::SHF_EXCLUDE),
    ('M', "merge", elf::SHF_MERGE),
    ('S', "strings", elf::SHF_STRINGS),
    ('G', "group", elf::SHF_GROUP),
    ('R', "retain", elf::SHF_GNU_RETAIN),
];

const TYPES: [(&str, elf::SectionType); 5] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
];

/// The identity of a section: its name, its group's signature, and the number after `unique`.
type Key<'a> = (&'a str, Option<SymbolId>, Option<i64>);

#[derive(Clone, Copy)]
struct Position {
    current: usize,
    previous: Option<usize>,
}

pub struct Sections<'a> {
    pub all: Vec<OpenSection<'a>>,
    keys: FxHashMap<Key<'a>, usize>,
    position: Position,
    pushed: Vec<Position>,
    /// The total size of all sections except the current one.
    other_bytes: usize,
}

impl<'a> Sections<'a> {
    /// A source starts in `.text`.
    pub fn new(at: &'a str) -> Self {
        let text =
            OpenSection { alignment: WORD as u64, ..OpenSection::new(".text", at, SectionKind::usual(".text"), None) };
        let keys = FxHashMap::from_iter([((text.name, None, None), 0)]);
        Self {
            all: vec![text],
            keys,
            position: Position { current: 0, previous: None },
            pushed: Vec::new(),
            other_bytes: 0,
        }
    }

    pub fn index(&self) -> usize {
        self.position.current
    }

    #[inline(always)]
    pub fn current(&self) -> &OpenSection<'a> {
        &self.all[self.position.current]
    }

    #[inline(always)]
    pub fn current_mut(&mut self) -> &mut OpenSection<'a> {
        &mut self.all[self.position.current]
    }

    /// Returns the maximum size of the current section in bytes.
    pub fn most_size(&self) -> i64 {
        if self.current().kind.has_bits() { ASSEMBLED_BYTES as i64 } else { RESERVED_BYTES }
    }

    /// Checks that there is room for `more` bytes.
    #[inline]
    pub fn check_size(&self, more: u64, at: &'a str) -> Result<'a> {
        let passes =
            |most: u64| Err(Fault::new(at, format_args!("the output passes the limit of {most} bytes here")).fatal());
        match self.current() {
            section
                if more.saturating_add((self.other_bytes + section.bytes.len()) as u64) > ASSEMBLED_BYTES as u64 =>
            {
                passes(ASSEMBLED_BYTES as u64)
            }
            section if section.reserved > RESERVED_BYTES as u64 => passes(RESERVED_BYTES as u64),
            _ => Ok(()),
        }
    }

    fn move_to(&mut self, position: Position) {
        self.other_bytes += self.current().bytes.len();
        self.position = position;
        self.other_bytes -= self.current().bytes.len();
    }

    /// Switches to `section`, adding it if it is new.
    fn open(&mut self, section: OpenSection<'a>, unique: Option<i64>) -> Result<'a> {
        let key = (section.name, section.group.map(|group| group.signature), unique);
        if self.all.len() == SECTIONS && !self.keys.contains_key(&key) {
            return Err(Fault::new(section.at, format_args!("a source may have at most {SECTIONS} sections")).fatal());
        }
        let index = *self.keys.entry(key).or_insert(self.all.len());
        if index == self.all.len() {
            self.all.push(section);
        }
        self.move_to(Position { current: index, previous: Some(self.position.current) });
        Ok(())
    }

    pub fn pop(&mut self, at: &'a str) -> Result<'a> {
        let position = self.pushed.pop().ok_or_else(|| Fault::new(at, "there is no `.pushsection` for this to end"))?;
        self.move_to(position);
        Ok(())
    }

    pub fn go_back(&mut self, at: &'a str) -> Result<'a> {
        let previous = self.position.previous.ok_or_else(|| Fault::new(at, "no section came before this one"))?;
        self.move_to(Position { current: previous, previous: Some(self.position.current) });
        Ok(())
    }
}

impl<'a> Assembler<'a> {
    pub(super) fn named_section(&mut self, name: &'static str, at: &'a str) -> Result<'a> {
        self.sections.open(OpenSection::new(name, at, SectionKind::usual(name), None), None)
    }

    /// Switches to another section, calls `write`, and switches back.
    pub(super) fn in_section<T>(
        &mut self,
        name: &'static str,
        kind: SectionKind,
        at: &'a str,
        write: impl FnOnce(&mut Self) -> Result<'a, T>,
    ) -> Result<'a, T> {
        let position = self.sections.position;
        self.sections.open(OpenSection::new(name, at, kind, None), None)?;
        let outcome = write(self);
        self.sections.move_to(position);
        self.sections.check_size(0, at)?;
        outcome
    }

    pub(super) fn push_section(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        self.sections.pushed.push(self.sections.position);
        self.section_directive(cursor)
    }

    /// `.section name[, flags[, @type[, entry size][, group[, comdat]][, unique, number]]]`
    pub(super) fn section_directive(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let name = self.section_name(cursor)?;
        let mut kind = SectionKind::usual(name.text);
        let has_flags = cursor.eat(b',');
        if has_flags {
            kind.flags |= section_flags(cursor)?;
        }
        let has_type = cursor.eat(b',');
        if has_type {
            kind.sh_type = section_type(cursor)?;
        }
        if kind.has(elf::SHF_MERGE) {
            cursor.expect(b',')?;
            kind.entry_size = self.bounded(cursor, "the size of an entry", 1..=u32::MAX.into())?.cast_unsigned();
        }
        let group = kind.has(elf::SHF_GROUP).then(|| self.group(cursor)).transpose()?;
        let is_unique = eat_keyword(cursor, "unique");
        let unique = is_unique.then(|| cursor.expect(b',').and_then(|()| self.constant(cursor))).transpose()?;

        self.sections.open(OpenSection::new(name.text, name.at, kind, group), unique)?;
        let OpenSection { kind: known, is_dropped, .. } = *self.sections.current();
        if is_dropped {
            self.drop_debug_information(name.at);
        }
        if has_flags && (known.flags, known.entry_size) != (kind.flags, kind.entry_size)
            || has_type && known.sh_type != kind.sh_type
        {
            return Err(Fault::new(name.at, format_args!("`{}` already has other flags or another type", name.text)));
        }
        Ok(())
    }

    fn section_name(&self, cursor: &mut Cursor<'a>) -> Result<'a, Name<'a>> {
        if cursor.peek() == b'"' {
            return cursor.name(self.arena);
        }
        match cursor.rest().find([',', ' ', '\t']).unwrap_or(cursor.rest().len()) {
            0 => Err(cursor.expected("the name of a section")),
            length => {
                let text = cursor.take(length);
                Ok(Name { text, at: text })
            }
        }
    }

    fn group(&mut self, cursor: &mut Cursor<'a>) -> Result<'a, Group> {
        cursor.expect(b',')?;
        let signature = self.symbols.intern(cursor.name(self.arena)?);
        Ok(Group { signature, is_comdat: eat_keyword(cursor, "comdat") })
    }

    /// `.ident "text"`
    pub(super) fn ident(&mut self, at: &'a str, cursor: &mut Cursor<'a>) -> Result<'a> {
        let text = cursor.string()?;
        let kind = SectionKind { sh_type: elf::SHT_PROGBITS, flags: elf::SHF_MERGE | elf::SHF_STRINGS, entry_size: 1 };
        self.in_section(".comment", kind, at, |this| {
            let bytes = &mut this.sections.current_mut().bytes;
            if bytes.is_empty() {
                bytes.push(0);
            }
            bytes.extend(text.into_iter().chain([0]));
            Ok(())
        })
    }
}

/// Consumes `, keyword` if that comes next.
fn eat_keyword(cursor: &mut Cursor, keyword: &str) -> bool {
    let mut ahead = *cursor;
    let is_there = ahead.eat(b',') && ahead.word() == keyword;
    if is_there {
        *cursor = ahead;
    }
    is_there
}

/// Reads section flags, written as `"ax"` or as `#alloc, #execinstr`.
fn section_flags<'a>(cursor: &mut Cursor<'a>) -> Result<'a, elf::SectionFlags> {
    let unknown = |at| {
        Fault::new(at, format_args!("the flags of a section are among `{}`", String::from_iter(FLAGS.map(|it| it.0))))
    };
    let mut flags = elf::SectionFlags(0);
    if cursor.peek() != b'#' {
        let letters = cursor.quoted()?;
        return letters.chars().try_fold(flags, |all, letter| {
            Ok(all | FLAGS.iter().find(|it| it.0 == letter).ok_or_else(|| unknown(letters))?.2)
        });
    }
    while cursor.eat(b'#') {
        let word = cursor.word();
        flags |= FLAGS.iter().find(|it| it.1 == word).ok_or_else(|| unknown(word))?.2;
        let mut ahead = *cursor;
        if ahead.eat(b',') && ahead.peek() == b'#' {
            *cursor = ahead;
        }
    }
    Ok(flags)
}

/// Reads a type, written as `@name`, `%name`, `#name`, `"name"` or just `name`.
pub fn type_name<'a>(cursor: &mut Cursor<'a>) -> Result<'a, &'a str> {
    if cursor.peek() == b'"' {
        return cursor.quoted();
    }
    let _ = cursor.eat(b'@') || cursor.eat(b'%') || cursor.eat(b'#');
    Ok(cursor.word())
}

fn section_type<'a>(cursor: &mut Cursor<'a>) -> Result<'a, elf::SectionType> {
    let name = type_name(cursor)?;
    let known = TYPES.iter().find(|it| it.0 == name).map(|it| it.1);
    known.ok_or_else(|| Fault::new(name, format_args!("expected one of @{}", TYPES.map(|it| it.0).join(", @"))))
}
