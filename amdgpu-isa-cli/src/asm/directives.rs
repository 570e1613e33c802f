//! Assignments, data and alignment.

use std::ops::{Range, RangeInclusive};

use super::Diagnostic;
use super::assembler::{Assembler, LateData};
use super::source::{Fragment, name_length};
use super::symbols::Value;
use crate::WORD;
use crate::limits;

const BYTE_VALUES: RangeInclusive<i64> = -128..=255;

impl<'a> Assembler<'a> {
    /// Carries out the directive `name`.
    pub(super) fn directive(&mut self, name: Fragment<'a>, rest: Fragment<'a>) -> Result<(), Diagnostic> {
        let is = |directive: &str| name.text.eq_ignore_ascii_case(directive);
        let data = [(".long", 4), (".byte", 1), (".short", 2), (".quad", 8)];
        if let Some(&(_, size)) = data.iter().find(|(directive, _)| is(directive)) {
            rest.arguments().try_for_each(|value| self.data(value, size))
        } else if is(".set") || is(".equ") {
            match arguments(name, rest)? {
                [Some(symbol), Some(expression)] => self.assign(symbol, expression),
                _ => Err(name.error("expected a name, a comma and a value")),
            }
        } else if is(".p2align") {
            match arguments(name, rest)? {
                [Some(exponent), fill, most] => self.align(exponent, fill, most),
                _ => Err(name.error("expected the alignment, as a power of two")),
            }
        } else if is(".zero") {
            let [Some(size)] = arguments(name, rest)? else {
                return Err(name.error("expected a number of bytes"));
            };
            let size = self.bounded(size, "the size", 0..=limits::ASSEMBLED_BYTES as i64)?;
            self.program.bytes.resize(self.offset() + size as usize, 0);
            Ok(())
        } else if is(".text") {
            arguments(name, rest).map(|[]| ())
        } else {
            Err(name.error(format_args!("unsupported directive `{}`", name.text)))
        }
    }

    /// `name = expression`.
    pub(super) fn assign(&mut self, name: Fragment<'a>, expression: Fragment<'a>) -> Result<(), Diagnostic> {
        if name_length(name.text.as_bytes()) != name.text.len().max(1) {
            return Err(name.error("expected the name of a symbol"));
        }
        let value = self.symbols.evaluate(expression, self.offset());
        // A name whose value is in error is still defined, or each use would be an error too.
        let stored = value.as_ref().copied().unwrap_or(Value::Constant(0));
        self.symbols.set(name, stored)?;
        value.map(drop)
    }

    fn data(&mut self, expression: Fragment<'a>, size: usize) -> Result<(), Diagnostic> {
        let bytes = self.offset()..self.offset() + size;
        self.program.bytes.resize(bytes.end, 0);
        match self.symbols.constant(expression, bytes.start) {
            Ok(value) => return self.store(value, expression, bytes),
            Err(_) => self.late_data.push(LateData { expression, bytes }),
        }
        Ok(())
    }

    /// Writes `value` over `bytes` of the output, if it fits as signed or as unsigned.
    pub(super) fn store(&mut self, value: i64, expression: Fragment, bytes: Range<usize>) -> Result<(), Diagnostic> {
        let size = bytes.len();
        let bits = 8 * size;
        if !(-1_i128 << (bits - 1)..1 << bits).contains(&value.into()) {
            return Err(expression.error(format_args!("{value} does not fit in {bits} bits")));
        }
        self.program.bytes[bytes].copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }

    /// Pads to a power of two, unless that takes more than `most` bytes.
    fn align(&mut self, exponent: Fragment, fill: Option<Fragment>, most: Option<Fragment>) -> Result<(), Diagnostic> {
        let exponent = self.bounded(exponent, "the exponent", 0..=limits::ALIGNMENT_EXPONENT)?;
        let fill = fill.map(|fill| self.bounded(fill, "the fill", BYTE_VALUES));
        let most = most.map(|most| self.bounded(most, "the most padding", 1..=i64::MAX));
        let (fill, most) = (fill.transpose()?, most.transpose()?);
        let start = self.offset();
        let end = start.next_multiple_of(1 << exponent);
        if most.is_some_and(|most| (end - start) as i64 > most) {
            return Ok(());
        }
        let bytes = &mut self.program.bytes;
        bytes.resize(end, fill.unwrap_or(0) as u8);
        if fill.is_none() {
            let (_, words) = bytes[start..].as_rchunks_mut::<WORD>();
            words.fill(self.target.padding_word().to_le_bytes());
        }
        Ok(())
    }

    fn bounded(&self, expression: Fragment, what: &str, range: RangeInclusive<i64>) -> Result<i64, Diagnostic> {
        let value = self.symbols.constant(expression, self.offset())?;
        if range.contains(&value) {
            return Ok(value);
        }
        let (least, most) = range.into_inner();
        Err(expression.error(format_args!("{what} is {value}, outside the limits of {least} to {most}")))
    }
}

/// The at most `MOST` arguments of the directive `name`. A blank one is absent.
fn arguments<'a, const MOST: usize>(
    name: Fragment,
    rest: Fragment<'a>,
) -> Result<[Option<Fragment<'a>>; MOST], Diagnostic> {
    let mut given = rest.arguments();
    let taken = std::array::from_fn(|_| given.next().filter(|found| !found.text.is_empty()));
    match given.next() {
        Some(extra) => Err(extra.error(format_args!("too many arguments for `{}`", name.text))),
        None => Ok(taken),
    }
}
