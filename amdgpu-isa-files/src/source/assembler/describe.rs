//! Builds the public `Section`s, which map the bytes of each section to statements and functions.

use object::elf;
use rustc_hash::FxHashMap;

use super::Assembler;
use crate::source::assembly::{Function, Section, Statement};
use crate::source::output::{Home, ModuleSymbol};
use crate::source::read::locate::Locator;
use crate::source::section::{Content, OpenSection, Record, WORD};

impl<'a> Assembler<'a> {
    /// Returns the non-empty sections, with their statements.
    pub(super) fn described_sections(&self, symbols: &[ModuleSymbol], locator: &mut Locator<'a, '_>) -> Vec<Section> {
        let mut statement = |record: &Record<'a>| {
            let text = match record.content {
                Content::Added(instruction) | Content::Replaced(instruction) => {
                    self.target.display(&instruction).to_string()
                }
                _ => record.text.to_owned(),
            };
            Statement { bytes: record.bytes.clone(), text, location: locator.locate(record.text) }
        };
        let sections =
            self.outlines(symbols).into_iter().zip(&self.sections.all).filter(|(outline, _)| !outline.bytes.is_empty());
        sections
            .map(|(outline, open)| Section { statements: open.records.iter().map(&mut statement).collect(), ..outline })
            .collect()
    }

    /// Returns every section with its functions, data and padding, but without its statements.
    pub(super) fn outlines(&self, symbols: &[ModuleSymbol]) -> Vec<Section> {
        let mut sections: Vec<Section> = self.sections.all.iter().map(outline).collect();
        let kernels: FxHashMap<_, _> = self.kernels.iter().filter_map(|it| Some((it.code.0, it.wave_size?))).collect();
        let common_size = kernels.values().copied().next().filter(|first| kernels.values().all(|size| size == first));
        for (index, symbol) in symbols.iter().enumerate() {
            let Home::Section(place) = symbol.home else { continue };
            let section = &mut sections[place.section];
            let end = section.bytes.len();
            let Some(start) = usize::try_from(place.offset).ok().filter(|&start| start < end && section.is_code) else {
                continue;
            };
            let own_size = kernels.get(&index).copied();
            if own_size.is_some() || symbol.kind == elf::STT_FUNC {
                let target = own_size
                    .or(common_size)
                    .and_then(|size| self.target.with_wave_size(size).ok())
                    .unwrap_or(self.target);
                section.functions.push(Function {
                    name: symbol.name.to_owned(),
                    bytes: start..end,
                    is_kernel: own_size.is_some(),
                    target,
                });
            } else if symbol.kind == elf::STT_OBJECT {
                section.data.push(start..start.saturating_add(symbol.size as usize).min(end));
            }
        }
        for Section { name, bytes, functions, .. } in sections.iter_mut().filter(|section| section.is_code) {
            functions.sort_by_key(|function| (function.bytes.start, !function.is_kernel));
            functions.dedup_by_key(|function| function.bytes.start);
            for index in 1..functions.len() {
                functions[index - 1].bytes.end = functions[index].bytes.start;
            }
            if functions.is_empty() {
                functions.push(Function {
                    name: name.clone(),
                    bytes: 0..bytes.len(),
                    is_kernel: true,
                    target: self.target,
                });
            }
        }
        sections
    }
}

fn outline(section: &OpenSection) -> Section {
    let (mut data, mut padding) = (Vec::new(), Vec::new());
    for Record { bytes, content, .. } in &section.records {
        let is_aligned = bytes.start.is_multiple_of(WORD) && bytes.end.is_multiple_of(WORD);
        match content {
            Content::Padding if is_aligned => padding.push(bytes.clone()),
            Content::Numbers if is_aligned => {}
            Content::Data | Content::Numbers | Content::Padding => data.push(bytes.clone()),
            Content::Instruction | Content::Added(_) | Content::Replaced(_) => {}
        }
    }
    let (name, bytes, is_code) = (section.name.to_owned(), section.bytes.clone(), section.kind.is_code());
    Section { name, bytes, is_code, statements: Vec::new(), functions: Vec::new(), data, padding }
}
