//! Splits the arguments of a macro call, as LLVM does.

use super::cursor::{Cursor, name_length, quoted_length};
use crate::source::fault::{Fault, Result};

/// Reads one argument, up to a comma or whitespace. Whitespace inside parentheses or next to an operator does not end
/// it. Strings lose their quotes. Returns `None` if there is no argument.
pub fn argument<'a>(cursor: &mut Cursor<'a>) -> Result<'a, Option<String>> {
    let whole = cursor.rest();
    let (mut rest, mut value, mut depth) = (whole, String::new(), 0_usize);
    loop {
        if depth == 0 {
            let next = rest.trim_ascii_start();
            if let length @ 1.. = operator_length(next) {
                value.push_str(&next[..length]);
                rest = next[length..].trim_ascii_start();
                continue;
            }
            if next.len() < rest.len() || next.starts_with(',') {
                break;
            }
        }
        let Some(first) = rest.chars().next() else { break };
        let length = match rest.as_bytes() {
            [b'"', ..] => {
                quoted_length(rest.as_bytes()).ok_or_else(|| Fault::new(rest, "this string has no closing quote"))?
            }
            [b'\'', _, b'\'', ..] => 3,
            _ => name_length(rest).max(first.len_utf8()),
        };
        match first {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        value.push_str(if first == '"' { &rest[1..length - 1] } else { &rest[..length] });
        rest = &rest[length..];
    }
    if depth > 0 {
        return Err(Fault::new(whole, "this argument has a `(` that is not closed"));
    }
    *cursor = Cursor::new(rest);
    Ok((rest.len() < whole.len()).then_some(value))
}

fn operator_length(text: &str) -> usize {
    match text.bytes().next() {
        Some(b'+' | b'-' | b'~' | b'/' | b'*' | b'=' | b'|' | b'^' | b'&' | b'!' | b'<' | b'>') => 1,
        Some(b'.') => usize::from(name_length(text) == 1),
        _ => 0,
    }
}

/// Reads the `<text>` argument of `.altmacro`, in which `!` escapes the next character.
pub fn bracketed(cursor: &mut Cursor) -> Option<String> {
    let mut characters = cursor.rest().strip_prefix('<')?.chars();
    let mut value = String::new();
    loop {
        match characters.next()? {
            '>' => break,
            '!' => value.push(characters.next()?),
            other => value.push(other),
        }
    }
    *cursor = Cursor::new(characters.as_str());
    Some(value)
}

/// Consumes `name =` if that comes next, and returns the name.
pub fn keyword<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let mut ahead = *cursor;
    let name = ahead.word();
    let is_name = name.bytes().next().is_some_and(|first| !first.is_ascii_digit());
    (is_name && !ahead.rest().starts_with("==") && ahead.eat(b'=')).then(|| {
        *cursor = ahead;
        name
    })
}
