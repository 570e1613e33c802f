//! The directives for data and alignment.

use std::ops::{Neg, RangeInclusive};
use std::str::FromStr;

use super::Assembler;
use super::fixup::{FixupKind, store};
use crate::source::expression::Form;
use crate::source::expression::parse::float;
use crate::source::fault::{Fault, Result};
use crate::source::limits::{ALIGNMENT_EXPONENT, RESERVED_BYTES};
use crate::source::read::cursor::Cursor;
use crate::source::section::{Content, WORD};

/// How an alignment is written.
#[derive(Clone, Copy)]
pub enum Unit {
    Exponent,
    Bytes,
}

/// Returns the range of values that fit in `size` bytes, as either signed or unsigned.
fn values_of(size: usize) -> RangeInclusive<i64> {
    -1 << (8 * size - 1)..=(1 << (8 * size)) - 1
}

/// Calls `read` for each item of a comma-separated list, which may be empty.
pub fn each_item<'a>(cursor: &mut Cursor<'a>, mut read: impl FnMut(&mut Cursor<'a>) -> Result<'a>) -> Result<'a> {
    while !cursor.is_at_end() {
        read(cursor)?;
        if !cursor.eat(b',') {
            break;
        } else if cursor.is_at_end() {
            return Err(cursor.expected("another value after the comma"));
        }
    }
    Ok(())
}

impl<'a> Assembler<'a> {
    pub(super) fn data_directive(
        &mut self,
        text: &'a str,
        content: Content,
        cursor: &mut Cursor<'a>,
        emit: &dyn Fn(&mut Self, &mut Cursor<'a>) -> Result<'a>,
    ) -> Result<'a> {
        if self.sections.current().is_dropped {
            cursor.take_rest();
            return Ok(());
        }
        self.emitting(text, content, |this| emit(this, cursor))?;
        self.sections.check_size(0, text)
    }

    pub(super) fn integers(&mut self, size: usize, statement: &'a str, cursor: &mut Cursor<'a>) -> Result<'a> {
        each_item(cursor, |cursor| {
            let expression = self.expression(cursor)?;
            let bytes = &mut self.sections.current_mut().bytes;
            let start = bytes.len();
            bytes.resize(start + size, 0);
            match expression.form {
                Form::Number(value) => store(value, &mut bytes[start..], expression.text)?,
                Form::Steps(_) => self.add_fixup(start, expression, FixupKind::Data, statement),
            }
            Ok(())
        })
    }

    pub(super) fn floats<T: FromStr + Neg<Output = T>, const SIZE: usize>(
        &mut self,
        cursor: &mut Cursor<'a>,
        bytes_of: fn(T) -> [u8; SIZE],
    ) -> Result<'a> {
        each_item(cursor, |cursor| {
            let is_negative = !cursor.eat(b'+') && cursor.eat(b'-');
            let start = *cursor;
            let value: T = float(cursor).ok_or_else(|| start.expected("a float"))?;
            let mut bytes = bytes_of(if is_negative { -value } else { value });
            // LLVM's NaN has every bit of its fraction set.
            if cursor.since(start).eq_ignore_ascii_case("nan") {
                bytes[..SIZE - 1].fill(u8::MAX);
            }
            self.sections.current_mut().bytes.extend(bytes);
            Ok(())
        })
    }

    pub(super) fn strings(&mut self, cursor: &mut Cursor<'a>, terminator: &[u8]) -> Result<'a> {
        let bytes = &mut self.sections.current_mut().bytes;
        each_item(cursor, |cursor| {
            bytes.extend(cursor.string()?);
            while terminator.is_empty() && cursor.peek() == b'"' {
                bytes.extend(cursor.string()?);
            }
            bytes.extend(terminator);
            Ok(())
        })
    }

    pub(super) fn leb128s(&mut self, cursor: &mut Cursor<'a>, is_signed: bool) -> Result<'a> {
        each_item(cursor, |cursor| {
            let value = self.constant(cursor)?;
            let bytes = &mut self.sections.current_mut().bytes;
            let written = if is_signed {
                leb128::write::signed(bytes, value)
            } else {
                leb128::write::unsigned(bytes, value.cast_unsigned())
            };
            written.map(drop).map_err(|error| Fault::new(cursor.rest(), error))
        })
    }

    /// `.space size[, fill]`
    pub(super) fn space(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let start = *cursor;
        let size = self.bounded(cursor, "the size", 0..=self.sections.most_size())?;
        let fill = self.optional_fill(cursor, 1)?.unwrap_or(0);
        self.repeat_bytes(&[fill as u8], size, cursor.since(start))
    }

    /// `.org offset[, fill]`
    pub(super) fn origin(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let (expression, here) = (self.expression(cursor)?, self.here());
        let offset = match self.symbols.evaluate(expression)?.as_place() {
            Some(place) if place.section == here.section => place.offset,
            _ => self.symbols.constant(expression)?,
        };
        if offset < here.offset {
            return Err(Fault::new(expression.text, format_args!("the section already has {} bytes", here.offset)));
        }
        let fill = self.optional_fill(cursor, 1)?.unwrap_or(0);
        self.repeat_bytes(&[fill as u8], offset - here.offset, expression.text)
    }

    /// `.fill count[, size[, value]]`
    pub(super) fn fill_directive(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let start = *cursor;
        let count = self.bounded(cursor, "the count", i64::MIN..=RESERVED_BYTES)?;
        let size = if cursor.eat(b',') { self.bounded(cursor, "the size", 0..=8)? as usize } else { 1 };
        let value = if cursor.eat(b',') { self.constant(cursor)? } else { 0 };
        let at = cursor.since(start);
        if count < 0 {
            self.warn(at, "a negative count fills nothing");
        }
        if size > WORD && u32::try_from(value).is_err() {
            self.warn(at, "only the low 32 bits of the value are used");
        }
        self.repeat_bytes(&u64::from(value as u32).to_le_bytes()[..size], count.max(0), at)
    }

    fn optional_fill(&mut self, cursor: &mut Cursor<'a>, size: usize) -> Result<'a, Option<i64>> {
        let is_given = cursor.eat(b',') && !matches!(cursor.peek(), 0 | b',');
        is_given.then(|| self.bounded(cursor, "the fill", values_of(size))).transpose()
    }

    pub(super) fn repeat_bytes(&mut self, pattern: &[u8], count: i64, at: &'a str) -> Result<'a> {
        let size = count.cast_unsigned().saturating_mul(pattern.len() as u64);
        let is_zero = pattern.iter().all(|&byte| byte == 0);
        let section = self.sections.current_mut();
        if is_zero && !section.kind.has_bits() {
            section.reserved = section.reserved.saturating_add(size);
            return self.sections.check_size(0, at);
        }
        self.sections.check_size(size, at)?;
        let bytes = &mut self.sections.current_mut().bytes;
        if is_zero {
            bytes.resize(bytes.len() + size as usize, 0);
        } else {
            bytes.extend(pattern.repeat(count as usize));
        }
        Ok(())
    }

    /// `.p2align exponent[, fill[, most]]` and its variants. `fill_size` is the size of `fill` in bytes.
    pub(super) fn align_directive(
        &mut self,
        text: &'a str,
        cursor: &mut Cursor<'a>,
        unit: Unit,
        fill_size: usize,
    ) -> Result<'a> {
        self.data_directive(text, Content::Padding, cursor, &|this, cursor| {
            let alignment = this.alignment(cursor, unit)?;
            let fill = this.optional_fill(cursor, fill_size)?;
            let is_limited = cursor.eat(b',') && !cursor.is_at_end();
            let most = if is_limited { this.bounded(cursor, "the most padding", 1..=i64::MAX)? } else { i64::MAX };
            let section = this.sections.current_mut();
            section.alignment = section.alignment.max(alignment);
            let size = (section.size().next_multiple_of(alignment) - section.size()).cast_signed();
            let (pattern, pattern_size) = match fill {
                _ if size > most => return Ok(()),
                Some(_) if size % fill_size as i64 != 0 => {
                    return Err(Fault::new(text, format_args!("{size} bytes cannot be filled {fill_size} at a time")));
                }
                Some(fill) => (fill, fill_size),
                None if section.kind.is_code() => (this.target.padding_word().into(), WORD),
                None => (0, 1),
            };
            this.repeat_bytes(&[0], size % pattern_size as i64, text)?;
            this.repeat_bytes(&pattern.to_le_bytes()[..pattern_size], size / pattern_size as i64, text)
        })
    }

    /// Reads an alignment, and returns it in bytes.
    pub(super) fn alignment(&mut self, cursor: &mut Cursor<'a>, unit: Unit) -> Result<'a, u64> {
        let start = *cursor;
        let bytes = match unit {
            Unit::Exponent => 1 << self.bounded(cursor, "the exponent", 0..=ALIGNMENT_EXPONENT)?,
            Unit::Bytes => self.bounded(cursor, "the alignment", 0..=1 << ALIGNMENT_EXPONENT)?.max(1).cast_unsigned(),
        };
        if bytes.is_power_of_two() {
            Ok(bytes)
        } else {
            Err(Fault::new(cursor.since(start), "the alignment must be a power of two"))
        }
    }
}
