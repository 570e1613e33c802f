//! Divides the executable sections into functions and gaps, by their symbols.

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
    /// Its name, or nothing for raw code.
    pub name: Option<&'a [u8]>,
    /// The address of its first byte.
    pub address: u64,
    /// Its contents.
    pub bytes: &'a [u8],
    /// Its parts, in order and without overlap.
    pub parts: Vec<Part<'a>>,
    /// What a linker or a loader has yet to fill in, in order.
    pub relocations: Vec<Relocation<'a>>,
}

/// A function, or what lies between two of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part<'a> {
    /// Which of those it is.
    pub role: Role,
    /// The target to decode it for, in the right wave size.
    pub target: Target,
    /// Its bytes, cut at each symbol. The first span has the function's names.
    pub spans: Vec<Span<'a>>,
}

/// What a [`Part`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// A function with a kernel descriptor, or a shader. Raw code counts as one.
    Kernel,
    /// Any other function.
    Function,
    /// Bytes that no function claims: mostly padding.
    Gap,
}

/// Bytes with no symbol inside. No instruction crosses its end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Span<'a> {
    /// The symbols at its start.
    pub names: Vec<&'a [u8]>,
    /// Its offsets in the section.
    pub range: Range<usize>,
    /// Whether the symbols say that it holds data.
    pub is_data: bool,
}

impl<'a> Section<'a> {
    /// Takes bytes without a container as one kernel.
    ///
    /// # Errors
    /// If they are not whole words.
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

/// The executable sections, each with its number. `symbols` are in order.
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

/// Parts that cover a section of `size` bytes. `target` is for all but kernels.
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

/// How much data starts at a symbol. `rest` is the distance to the next one.
fn data_bytes(symbol: &CodeSymbol, rest: usize) -> usize {
    match symbol.kind {
        Kind::Kernel { header_bytes, .. } => header_bytes,
        Kind::Data if symbol.size == 0 => rest,
        Kind::Data => symbol.size,
        Kind::Function | Kind::Label => 0,
    }
}
