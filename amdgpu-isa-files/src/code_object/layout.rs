//! Uses the symbols to divide each executable section into functions and the gaps between them.

use std::ops::Range;

use amdgpu_isa::Target;
use anyhow::{anyhow, ensure};

use super::elf::Tables;
use super::symbols::{CodeSymbol, Kind};
use super::{Relocation, WORD};
use crate::Error;

/// An executable section.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Section<'a> {
    /// The section's name, or `None` for raw code.
    pub name: Option<&'a [u8]>,
    /// The address of its first byte.
    pub address: u64,
    /// Its contents.
    pub bytes: &'a [u8],
    /// The section's functions and the gaps between them, in address order. They do not overlap.
    pub parts: Vec<Part<'a>>,
    /// The relocations that a linker or a loader has yet to apply, sorted by offset.
    pub relocations: Vec<Relocation<'a>>,
}

/// A piece of a [`Section`]: a function, or a gap between functions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part<'a> {
    /// Whether this is a kernel, another function or a gap.
    pub role: Role,
    /// The target to decode this part with, including its wave size.
    pub target: Target,
    /// The part's bytes, split at each symbol. The first span has the function's names.
    pub spans: Vec<Span<'a>>,
}

/// The kind of a [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// A function with a kernel descriptor, or a shader. Raw code is treated as one kernel.
    Kernel,
    /// Any other function.
    Function,
    /// Bytes that belong to no function, which are usually padding.
    Gap,
}

/// A run of bytes in a [`Part`] that has symbols only at its start. No instruction crosses its end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Span<'a> {
    /// The names of the symbols at the start of the span.
    pub names: Vec<&'a [u8]>,
    /// The span's byte range in the section.
    pub range: Range<usize>,
    /// Whether the symbols mark the span as data.
    pub is_data: bool,
}

impl<'a> Section<'a> {
    /// Wraps raw machine code in a section that consists of one kernel.
    ///
    /// # Errors
    /// Fails if the length of `bytes` is not a multiple of 4.
    pub fn raw(bytes: &'a [u8], target: Target) -> Result<Self, Error> {
        if !bytes.len().is_multiple_of(WORD) {
            let error = anyhow!("raw code is a whole number of {WORD}-byte words, but the length is {}", bytes.len());
            return Err(Error::new(error));
        }
        let span = Span { names: Vec::new(), range: 0..bytes.len(), is_data: false };
        let parts = vec![Part { role: Role::Kernel, target, spans: vec![span] }];
        Ok(Self { name: None, address: 0, bytes, parts, relocations: Vec::new() })
    }
}

/// Returns the executable sections, each with its section index. `symbols` must be sorted by section and offset.
pub fn sections<'a>(
    tables: &Tables<'a>,
    symbols: Vec<CodeSymbol<'a>>,
    target: Target,
) -> anyhow::Result<Vec<(usize, Section<'a>)>> {
    // A function that is not a kernel runs in the wave size of the kernels that call it.
    let mut kernels = symbols.iter().filter_map(CodeSymbol::kernel_target);
    let shared = kernels.next().filter(|first| kernels.all(|other| other.wave_size() == first.wave_size()));

    let mut sections = Vec::new();
    let mut symbols = &symbols[..];
    for (index, header) in tables.sections.iter().enumerate().filter(|(_, header)| header.is_code()) {
        let own;
        (own, symbols) = symbols.split_at(symbols.partition_point(|symbol| symbol.section == index));
        let relocations = header.relocations.iter().map(|relocation| Relocation {
            offset: relocation.offset.try_into().unwrap_or(usize::MAX),
            kind: relocation.kind,
            symbol: relocation.symbol.map_or(&[], |symbol| symbol.name),
            addend: relocation.addend,
        });
        let section = Section {
            name: Some(header.name),
            address: header.address,
            bytes: header.bytes,
            parts: divide(header.bytes.len(), own, shared.unwrap_or(target))?,
            relocations: relocations.collect(),
        };
        sections.push((index, section));
    }
    Ok(sections)
}

/// Divides a section of `size` bytes into parts. Kernels have their own targets, and all other parts get `target`.
fn divide<'a>(size: usize, symbols: &[CodeSymbol<'a>], target: Target) -> anyhow::Result<Vec<Part<'a>>> {
    for function in symbols.iter().filter(|symbol| symbol.is_function()) {
        ensure!(
            function.offset.saturating_add(function.size) <= size,
            "the function `{}` runs past its section",
            function.name.escape_ascii()
        );
    }
    let symbols = &symbols[..symbols.partition_point(|symbol| symbol.offset < size)];
    let functions: Vec<&CodeSymbol> = symbols.iter().filter(|s| s.is_function()).collect();

    let mut parts = Vec::new();
    let mut add = |role, target, range: Range<usize>| {
        if !range.is_empty() {
            let spans = cut_at_symbols(range, symbols);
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

fn cut_at_symbols<'a>(range: Range<usize>, symbols: &[CodeSymbol<'a>]) -> Vec<Span<'a>> {
    let mut symbols = &symbols[symbols.partition_point(|symbol| symbol.offset < range.start)..];
    let mut spans = Vec::new();
    let mut start = range.start;
    let mut data_end = start;
    while start < range.end {
        let here;
        (here, symbols) = symbols.split_at(symbols.partition_point(|s| s.offset <= start));
        let mut end = symbols.first().map_or(range.end, |next| next.offset.min(range.end));
        for symbol in here {
            data_end = data_end.max(start.saturating_add(data_bytes(symbol, end - start)));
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

/// Returns how many bytes of data start at `symbol`. `rest` is the distance to the next symbol.
fn data_bytes(symbol: &CodeSymbol, rest: usize) -> usize {
    match symbol.kind {
        Kind::Kernel { header_bytes, .. } => header_bytes,
        Kind::Data if symbol.size == 0 => rest,
        Kind::Data => symbol.size,
        Kind::Function | Kind::Label => 0,
    }
}
