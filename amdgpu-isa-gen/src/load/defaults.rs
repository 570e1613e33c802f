//! Blocks of rows, `[[instructions.FAMILY]]`, and the `defaults` that the rows of one block share.
//!
//! The defaults are copied into each row as it is read, so an overlay cannot tell them from the row's own keys.

use toml::de::{DeTable, DeValue};

use super::{document::Node, merge::Merger, renames};
use crate::report::Problem;

/// Memory use is the number of rows times the size of their defaults, so without a limit a small file could exhaust it.
const MAX_COPIED_BYTES: usize = 32 << 20;

impl Merger<'_> {
    pub fn block<'s>(&mut self, merged: &mut DeTable<'s>, path: &str, block: Node<'s>) {
        let span = block.span();
        let DeValue::Table(mut rows) = block.into_inner() else {
            return self.report.error(span.into(), "expected a table of rows");
        };
        let defaults = rows.remove("defaults").and_then(|defaults| self.checked_defaults(defaults, rows.len()));
        for (key, row) in rows {
            self.entry(merged, path, key, defaults.clone(), row);
        }
    }

    fn checked_defaults<'s>(&mut self, mut defaults: Node<'s>, rows: usize) -> Option<Node<'s>> {
        let span = defaults.span().into();
        self.copied_bytes = self.copied_bytes.saturating_add(size(&defaults).saturating_mul(rows));
        let problem = match defaults.get_mut() {
            _ if rows == 0 => Problem::new(span, "no row has these defaults")
                .help("they hold only up to the next `[[instructions.FAMILY]]`"),
            _ if self.copied_bytes > MAX_COPIED_BYTES => {
                Problem::new(span, format!("defaults may add at most {} MiB to all rows", MAX_COPIED_BYTES >> 20))
            }
            DeValue::Table(keys) => {
                for (key, _) in renames::KEYS.iter().filter_map(|key| keys.remove_entry(*key)) {
                    self.report.error(key.span().into(), format!("`{key}` renames one row, so it cannot be a default"));
                }
                return Some(defaults);
            }
            _ => Problem::new(span, "expected a table with keys of a row"),
        };
        self.report.add(problem);
        None
    }
}

/// Estimates the size of the value, in bytes of TOML.
fn size(node: &Node) -> usize {
    const PUNCTUATION: usize = 4;
    PUNCTUATION
        + match node.get_ref() {
            DeValue::Table(table) => table.iter().map(|(key, value)| key.get_ref().len() + size(value)).sum(),
            DeValue::Array(items) => items.iter().map(size).sum(),
            DeValue::String(text) => text.len(),
            _ => 0,
        }
}
