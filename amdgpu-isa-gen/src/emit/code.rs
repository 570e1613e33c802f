//! Builds the text of a generated file.
//!
//! Items are formatted by `syn` and `prettyplease`. Tables are instead written one row per line: they are most of the
//! output, and the formatter would put each cell on a line of its own.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

const INDENT: &str = "    ";
const WIDTH: usize = 120;

#[derive(Default)]
pub struct Code(pub String);

impl From<TokenStream> for Code {
    fn from(items: TokenStream) -> Self {
        Self::default().items(items)
    }
}

impl Code {
    pub fn items(self, items: TokenStream) -> Self {
        let file = syn::parse2(items).expect("the generator emits valid Rust");
        self.then(Self(prettyplease::unparse(&file)))
    }

    pub fn then(mut self, next: Self) -> Self {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.0.push_str(&next.0);
        self
    }

    /// Returns the text indented by one level, for use as the body of a module or function.
    pub fn indented(&self) -> String {
        self.0.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("{INDENT}{line}\n") }).collect()
    }

    /// Appends `head = &[rows];`, where `head` is a declaration such as `const NAME: &[Type]`.
    pub fn table(self, head: &str, rows: &[String]) -> Self {
        self.then(Self(format!("{head} = &{};\n", block('[', rows, ']'))))
    }
}

/// Formats rows between brackets, starting each row on a new line.
pub fn block(open: char, rows: &[String], close: char) -> String {
    let mut text = format!("{open}\n");
    for row in rows {
        text.push_str(INDENT);
        text.push_str(&row.replace('\n', "\n    "));
        text.push_str(",\n");
    }
    text.push(close);
    text
}

/// Joins short cells into rows that fill the line width when indented by `depth` levels.
pub fn filled(cells: &[String], depth: usize) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for cell in cells {
        match rows.last_mut() {
            Some(row) if depth * INDENT.len() + row.len() + cell.len() + 3 <= WIDTH => {
                row.push_str(", ");
                row.push_str(cell);
            }
            _ => rows.push(cell.clone()),
        }
    }
    rows
}

/// Formats an array, on one line if it has at most one row.
pub fn array(rows: &[String]) -> String {
    match rows {
        [] => "[]".into(),
        [only] => format!("[{only}]"),
        _ => block('[', rows, ']'),
    }
}

/// Formats an expression or a type on one line, with the spacing that rustfmt would use.
pub fn line(tokens: TokenStream) -> String {
    let mut text = String::new();
    write_line(tokens, &mut text);
    text
}

fn write_line(tokens: TokenStream, text: &mut String) {
    let mut is_joined = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Brace => (" { ", " }"),
                    Delimiter::Bracket if text.ends_with("'static") => (" [", "]"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                };
                text.push_str(open);
                write_line(group.stream(), text);
                text.truncate(text.trim_end_matches([',', ' ']).len());
                text.push_str(close);
            }
            TokenTree::Punct(punct) => {
                let is_alone = !is_joined && punct.spacing() == Spacing::Alone;
                match punct.as_char() {
                    '|' if is_alone => text.push_str(" | "),
                    ':' if is_alone => text.push_str(": "),
                    ',' => text.push_str(", "),
                    ';' => text.push_str("; "),
                    other => text.push(other),
                }
            }
            TokenTree::Ident(_) | TokenTree::Literal(_) => {
                if text.ends_with(|last: char| last.is_alphanumeric() || last == '_') {
                    text.push(' ');
                }
                text.push_str(&token.to_string());
            }
        }
        is_joined = matches!(&token, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint);
    }
}
