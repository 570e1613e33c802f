//! The body of a macro, split at the places where arguments and counters are substituted.

use std::fmt::Write;

use rustc_hash::FxHashMap;

enum Piece<'a> {
    Text(&'a str),
    Argument(usize),
    /// `\@`
    AllCalls,
    /// `\+`
    OwnCalls,
}

/// The values that one expansion substitutes.
pub struct Filling<'f> {
    pub arguments: &'f [String],
    /// The value of `\@`: how many macro calls came before. `None` leaves `\@` unchanged.
    pub all_calls: Option<usize>,
    /// The value of `\+`: how many times this body has been expanded before.
    pub own_calls: usize,
}

pub struct Template<'a>(Vec<Piece<'a>>);

impl<'a> Template<'a> {
    /// Under `.altmacro`, a parameter needs no backslash, and an `&` after it is dropped.
    pub fn new(body: &'a str, parameters: &FxHashMap<&str, usize>, is_alternate: bool) -> Self {
        let mut pieces = Vec::new();
        let (mut copied, mut at) = (0, 0);
        let find = |from: usize| {
            let rest = &body.as_bytes()[from..];
            if is_alternate {
                rest.iter().position(|&byte| byte == b'\\' || is_in_parameters(byte))
            } else {
                memchr::memchr(b'\\', rest)
            }
        };
        while let Some(start) = find(at).map(|found| at + found) {
            let (piece, length) = match body.as_bytes()[start..] {
                [b'\\', b'@', ..] => (Some(Piece::AllCalls), 2),
                [b'\\', b'+', ..] => (Some(Piece::OwnCalls), 2),
                [b'\\', b'(', b')', ..] => (Some(Piece::Text("")), 3),
                _ => parameter(&body[start..], parameters, is_alternate),
            };
            at = start + length;
            if let Some(piece) = piece {
                pieces.extend([Piece::Text(&body[copied..start]), piece]);
                copied = at;
            }
        }
        pieces.push(Piece::Text(&body[copied..]));
        Self(pieces)
    }

    /// Whether every expansion is the body itself.
    pub fn is_constant(&self) -> bool {
        self.0.len() == 1
    }

    /// Estimates the size of an expansion in bytes. A counter is taken as 2 bytes, and an argument as at least 1.
    pub fn size(&self, arguments: &[String]) -> usize {
        let size = |piece: &Piece| match *piece {
            Piece::Text(text) => text.len(),
            Piece::Argument(index) => arguments[index].len().max(1),
            Piece::AllCalls | Piece::OwnCalls => 2,
        };
        self.0.iter().map(size).fold(0, usize::saturating_add)
    }

    pub fn expand(&self, filling: &Filling, text: &mut String) {
        for piece in &self.0 {
            match (piece, filling.all_calls) {
                (Piece::Text(part), _) => text.push_str(part),
                (Piece::Argument(index), _) => text.push_str(&filling.arguments[*index]),
                (Piece::AllCalls, None) => text.push_str(r"\@"),
                (Piece::AllCalls, Some(calls)) => _ = write!(text, "{calls}"),
                (Piece::OwnCalls, _) => _ = write!(text, "{}", filling.own_calls),
            }
        }
    }
}

fn is_in_parameters(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

/// Returns the parameter that the first word of `text` names, if any, and how many bytes to skip.
fn parameter<'a>(text: &str, parameters: &FxHashMap<&str, usize>, is_alternate: bool) -> (Option<Piece<'a>>, usize) {
    let start = usize::from(text.starts_with('\\'));
    let end = start + text[start..].bytes().take_while(|&byte| is_in_parameters(byte)).count();
    match parameters.get(&text[start..end]) {
        Some(&index) => (Some(Piece::Argument(index)), end + usize::from(is_alternate && text[end..].starts_with('&'))),
        None => (None, end),
    }
}
