//! Parses one file, and makes the checks that do not depend on the schema.

use std::{collections::HashSet, ops::Range};

use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};
use toml_parser::lexer::TokenKind;

use super::{Source, Span, Word};
use crate::{
    errors::is_control,
    report::{Problem, Report},
};

/// The newest version of the file format that this generator reads.
const VERSION: i64 = 2;
const MAX_DEPTH: usize = 16;
const MAX_STRING_BYTES: usize = 4096;
const MAX_ARRAY_ITEMS: usize = 256;

pub type Node<'s> = Spanned<DeValue<'s>>;
pub type Key<'s> = Spanned<DeString<'s>>;

/// Pairs of a key and a string or key that appears under it. `check::unused` uses them to find unused definitions.
pub type Mentions = HashSet<(String, String)>;

pub fn word(key: &Key) -> Word {
    Word { text: key.get_ref().to_string(), span: key.span().into() }
}

/// Whether a name looks like a generation's. Files are merged before the schema applies, so only the name can tell.
pub fn is_generation(name: &str) -> bool {
    matches!(name.as_bytes(), [b'g', b'f', b'x', b'0'..=b'9', ..])
}

/// Returns the file's format version and its sections, or `None` if it cannot be read. The spans are converted to the
/// offsets that all files share.
pub fn parse<'s>(file: &'s Source, report: &Report, mentions: &mut Mentions) -> Option<(i64, DeTable<'s>)> {
    let mut parser = Parser { file, report, mentions };
    parser.check_depth()?;
    let (document, errors) = DeTable::parse_recoverable(&file.text);
    let mut document = document.into_inner();
    // A newer format may have different syntax, so check the version before reporting any syntax error.
    let version = match document.remove("version") {
        Some(version) => Some(parser.check_version(&version)?),
        None => None,
    };
    // Report only the first syntax error, since the parser's later ones are unreliable.
    if let Some(error) = errors.iter().min_by_key(|error| error.span().map_or(usize::MAX, |span| span.start)) {
        return parser.fail(error.span().unwrap_or(0..0), error.message().into());
    }
    let Some(version) = version else {
        return parser.fail(0..0, format!("the file must start with `version = {VERSION}`"));
    };
    Some((version, parser.table(document, None)))
}

struct Parser<'p> {
    file: &'p Source,
    report: &'p Report<'p>,
    mentions: &'p mut Mentions,
}

impl Parser<'_> {
    fn shift(&self, range: Range<usize>) -> Range<usize> {
        self.file.start + range.start..self.file.start + range.end
    }

    fn fail<T>(&self, range: Range<usize>, message: String) -> Option<T> {
        self.report.error(self.shift(range).into(), message);
        None
    }

    /// Limits the total nesting depth. The TOML parser limits brackets and dotted keys separately, and together they
    /// can nest deeply enough to overflow the stack.
    fn check_depth(&self) -> Option<()> {
        let (mut depth, mut open) = (0, Vec::new());
        for token in toml_parser::Source::new(&self.file.text).lex() {
            match token.kind() {
                TokenKind::Dot => depth += 1,
                TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                    depth += 1;
                    open.push(depth);
                }
                TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => depth = open.pop().unwrap_or(1) - 1,
                TokenKind::Comma | TokenKind::Newline => depth = open.last().copied().unwrap_or(0),
                _ => {}
            }
            if depth > MAX_DEPTH {
                let message = format!("tables and arrays may be nested at most {MAX_DEPTH} deep");
                return self.fail(token.span().start()..token.span().end(), message);
            }
        }
        Some(())
    }

    fn check_version(&self, node: &Node) -> Option<i64> {
        match node.get_ref().as_integer().and_then(|it| i64::from_str_radix(it.as_str(), it.radix()).ok()) {
            Some(version @ 1..=VERSION) => Some(version),
            Some(newer) if newer > VERSION => {
                let message =
                    format!("the file is in format {newer}, and this amdgpu-isa reads up to format {VERSION}");
                let problem = Problem::new(Span::from(self.shift(node.span())), message);
                self.report.add(problem.help("use a newer amdgpu-isa"));
                None
            }
            _ => self.fail(node.span(), format!("expected a format's number, such as {VERSION}")),
        }
    }

    fn mention(&mut self, under: &str, text: &str) {
        self.mentions.insert((under.into(), text.into()));
    }

    /// `under` is the nearest enclosing key that is not a generation, or `None` at the top level of the file.
    fn table<'s>(&mut self, table: DeTable<'s>, under: Option<&str>) -> DeTable<'s> {
        let mut placed = DeTable::new();
        for (key, node) in table {
            let (span, name) = (self.shift(key.span()), key.into_inner());
            let inner = match under {
                // Do not record an entry's own name as a reference to that entry.
                None => "",
                Some(under) if is_generation(&name) => under,
                Some(under) => {
                    self.mention(under, &name);
                    &name
                }
            };
            if let Some(node) = self.node(node, inner) {
                placed.insert(Spanned::new(span, name), node);
            }
        }
        placed
    }

    fn node<'s>(&mut self, node: Node<'s>, under: &str) -> Option<Node<'s>> {
        let mut span = node.span();
        let value = match node.into_inner() {
            DeValue::Table(table) => DeValue::Table(self.table(table, Some(under))),
            DeValue::Array(items) if items.len() > MAX_ARRAY_ITEMS => {
                return self.fail(span, format!("an array may have at most {MAX_ARRAY_ITEMS} items"));
            }
            DeValue::Array(items) => DeValue::Array(items.into_iter().filter_map(|it| self.node(it, under)).collect()),
            DeValue::String(text) if text.len() > MAX_STRING_BYTES => {
                return self.fail(span, format!("a string may have at most {MAX_STRING_BYTES} bytes"));
            }
            DeValue::String(mut text) => {
                span = self.within_quotes(span, &text);
                if text.contains(is_control) {
                    text = text.replace(['\n', '\t'], " ").into();
                    if text.contains(is_control) {
                        return self.fail(span, "a string may not have control characters".into());
                    }
                }
                self.mention(under, &text);
                DeValue::String(text)
            }
            DeValue::Datetime(_) => return self.fail(span, "the spec has no use for a date or a time".into()),
            other => other,
        };
        Some(Spanned::new(self.shift(span), value))
    }

    /// Narrows a string's span to exclude the quotes, unless escapes make the source differ from the text.
    fn within_quotes(&self, whole: Range<usize>, text: &str) -> Range<usize> {
        let written = &self.file.text[whole.clone()];
        let end = whole.end - if written.starts_with("\"\"\"") || written.starts_with("'''") { 3 } else { 1 };
        let inner = end.saturating_sub(text.len()).max(whole.start)..end;
        if !text.is_empty() && self.file.text.get(inner.clone()) == Some(text) { inner } else { whole }
    }
}
