//! Divides a section into functions and gaps, by its symbols.

use std::ops::Range;

use amdgpu_isa::Target;
use anyhow::{Result, ensure};

use super::{Part, Role, Span};

/// A named place in a section.
pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub offset: usize,
    /// Zero where the source had no `.size`.
    pub size: usize,
    pub kind: SymbolKind,
}

pub enum SymbolKind {
    Kernel { target: Target, header_bytes: usize },
    Function,
    Data,
    Label,
}

impl Symbol<'_> {
    /// The target of a kernel, in its own wave size.
    pub fn kernel_target(&self) -> Option<Target> {
        match self.kind {
            SymbolKind::Kernel { target, .. } => Some(target),
            _ => None,
        }
    }

    fn is_function(&self) -> bool {
        matches!(self.kind, SymbolKind::Kernel { .. } | SymbolKind::Function)
    }

    /// How much data starts here. `rest` is the distance to the next symbol.
    fn data_bytes(&self, rest: usize) -> usize {
        match self.kind {
            SymbolKind::Kernel { header_bytes, .. } => header_bytes,
            SymbolKind::Data if self.size == 0 => rest,
            SymbolKind::Data => self.size,
            SymbolKind::Function | SymbolKind::Label => 0,
        }
    }
}

/// Parts that cover a section of `size` bytes. `target` is for all but kernels.
pub fn divide(size: usize, mut symbols: Vec<Symbol>, target: Target) -> Result<Vec<Part>> {
    for function in symbols.iter().filter(|symbol| symbol.is_function()) {
        ensure!(
            function.offset.saturating_add(function.size) <= size,
            "the function `{}` runs past its section",
            function.name.escape_ascii()
        );
    }
    symbols.retain(|symbol| symbol.offset < size);
    symbols.sort_by_key(|symbol| symbol.offset);
    let functions: Vec<&Symbol> = symbols.iter().filter(|s| s.is_function()).collect();

    let mut parts = Vec::new();
    let mut add = |role, target, range: Range<usize>| {
        if !range.is_empty() {
            let spans = cut_at_symbols(range, &symbols);
            parts.push(Part { role, target, spans });
        }
    };
    let mut covered = 0;
    let mut groups = functions.chunk_by(|a, b| a.offset == b.offset).peekable();
    while let Some(aliases) = groups.next() {
        let start = aliases[0].offset;
        let next = groups.peek().map_or(size, |next| next[0].offset);
        let end = match aliases.iter().map(|alias| alias.size).max() {
            Some(0) | None => next,
            Some(size) => next.min(start + size),
        };
        add(Role::Gap, target, covered..start);
        match aliases.iter().find_map(|alias| alias.kernel_target()) {
            Some(target) => add(Role::Kernel, target, start..end),
            None => add(Role::Function, target, start..end),
        }
        covered = end;
    }
    add(Role::Gap, target, covered..size);
    Ok(parts)
}

fn cut_at_symbols<'a>(range: Range<usize>, symbols: &[Symbol<'a>]) -> Vec<Span<'a>> {
    let mut symbols = &symbols[symbols.partition_point(|symbol| symbol.offset < range.start)..];
    let mut spans = Vec::new();
    let mut start = range.start;
    let mut data_end = start;
    while start < range.end {
        let here;
        (here, symbols) = symbols.split_at(symbols.partition_point(|s| s.offset <= start));
        let mut end = symbols.first().map_or(range.end, |next| next.offset.min(range.end));
        for symbol in here {
            data_end = data_end.max(start.saturating_add(symbol.data_bytes(end - start)));
        }
        let is_data = start < data_end;
        if is_data {
            end = end.min(data_end);
        }
        spans.push(Span { names: here.iter().map(|symbol| symbol.name).collect(), range: start..end, is_data });
        start = end;
    }
    spans
}
