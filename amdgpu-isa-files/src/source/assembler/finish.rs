//! The end of a pass: settles what was deferred, and writes the output.

use object::elf;
use rustc_hash::FxHashMap;

use super::Assembler;
use crate::source::assembly::{Assembly, Function, Section, Statement};
use crate::source::diagnostic::{Errors, Severity};
use crate::source::expression::evaluate::Stop;
use crate::source::expression::symbols::{Definition, SymbolId, TEMPORARY_PREFIX};
use crate::source::fault::{self, Fault, FaultKind, Result};
use crate::source::limits::{ASSEMBLED_BYTES, PASSES};
use crate::source::options::Format;
use crate::source::output::{self, Home, Module, ModuleSymbol};
use crate::source::read::locate::Locator;
use crate::source::section::{Content, OpenSection, Record};

impl<'a> Assembler<'a> {
    pub(super) fn format(&self) -> Format {
        if self.is_plain && self.options.is_raw_if_plain { Format::Raw } else { self.options.format }
    }

    pub(super) fn has_errors(&self) -> bool {
        self.faults.iter().any(|fault| fault.severity() == Severity::Error)
    }

    pub(super) fn finish(mut self) -> Option<std::result::Result<Assembly, Errors>> {
        let start = &self.text[..0];
        self.count_registers_if_named();
        if self.hindsight.target.is_none() && !self.hindsight.is_stale {
            self.lack_target();
        }
        let symbols = if self.is_stopped { Vec::new() } else { self.settle() };
        // A pass that stopped to start again may have met errors that the next will not.
        if self.hindsight.is_stale && (self.is_stopped || !self.has_errors()) {
            if self.hindsight.passes < PASSES {
                return None;
            }
            self.report(Fault::new(
                start,
                format_args!("the sizes of the instructions have not settled in {PASSES} passes"),
            ));
        }
        let (format, has_only_code) = (self.format(), self.has_only_code());
        let mut texts = std::mem::take(&mut self.reader.texts);
        let mut locator = Locator::new(&mut texts);
        let (mut bytes, mut sections) = (Vec::new(), Vec::new());
        if !self.has_errors() {
            if self.options.has_statements {
                sections = self.described_sections(&symbols, &mut locator);
            }
            let module = Module {
                target: self.target,
                version: self.version(),
                sections: std::mem::take(&mut self.sections.all),
                symbols,
                significant_addresses: self.significant_addresses.take(),
            };
            bytes = output::write(module, format, &mut self.faults);
        }
        let has_errors = self.has_errors();
        let diagnostics = fault::diagnostics(self.faults, &mut locator);
        if has_errors {
            return Some(Err(Errors(diagnostics)));
        }
        Some(Ok(Assembly { bytes, format, target: self.target, has_only_code, diagnostics, sections }))
    }

    /// Any other error may be due to the stand-in target, unless it is about the target itself or stopped the search.
    fn lack_target(&mut self) {
        self.faults.retain(|fault| fault.kind == FaultKind::Fatal);
        if self.faults.is_empty() {
            self.report(Fault::new(&self.text[..0], "no target was given, and the source has no `.amdgcn_target`"));
        }
        self.stop();
    }

    fn settle(&mut self) -> Vec<ModuleSymbol<'a>> {
        if let Some(condition) = self.conditions.last() {
            self.report(Fault::new(condition.at, "this has no matching `.endif`"));
            return Vec::new();
        }
        self.symbols.is_complete = true;
        // In the order of their definitions, variables that build on each other need no deep recursion.
        let ids = (0..self.symbols.all.len()).map(SymbolId);
        let symbols = ids.map(|id| self.module_symbol(id)).collect();
        self.resolve_fixups();
        self.write_descriptors();
        if let Err(fault) = self.check_sections() {
            self.report(fault);
        }
        symbols
    }

    fn module_symbol(&mut self, id: SymbolId) -> ModuleSymbol<'a> {
        let (name, mut attributes, binding) =
            (self.symbols[id].name, self.symbols[id].attributes, self.symbols[id].binding());
        let mut is_listed =
            !attributes.is_private && (binding != elf::STB_LOCAL || !name.text.starts_with(TEMPORARY_PREFIX));
        let home = match (self.symbols[id].definition, self.symbols.value_of(id, name.at)) {
            (Definition::Undefined, _) => Home::Undefined,
            (Definition::Common { alignment, is_lds }, _) => Home::Common { alignment, is_lds },
            (_, Ok(value)) if let Some(number) = value.as_number() => Home::Absolute(number),
            (_, Ok(value)) if let (Some(place), Some(term)) = (value.as_place(), value.lone_term()) => {
                // Another name for a function is a function too.
                let base = self.symbols[term.symbol].attributes;
                attributes.size = attributes.size.or(base.size);
                if attributes.kind == elf::STT_NOTYPE {
                    attributes.kind = base.kind;
                }
                is_listed &= !self.sections.all[place.section].is_dropped;
                Home::Section(place)
            }
            (_, outcome) => {
                match outcome {
                    Err(Stop::Fault(fault)) => self.report(fault),
                    _ if binding == elf::STB_LOCAL => {}
                    Err(stop) => self.report(self.symbols.explain(stop, name.at)),
                    Ok(_) => {
                        self.report(Fault::new(name.at, "a global variable must be a number, or a place in this file"))
                    }
                }
                is_listed = false;
                Home::Undefined
            }
        };
        is_listed &= attributes.is_declared || matches!(home, Home::Absolute(_) | Home::Section(_));
        let size = attributes.size.map_or(Ok(0), |size| self.symbols.constant(*size)).unwrap_or_else(|fault| {
            self.report(fault);
            0
        });
        ModuleSymbol {
            name: name.text,
            home,
            size: size.cast_unsigned(),
            binding,
            kind: attributes.kind,
            visibility: attributes.visibility,
            is_listed,
        }
    }

    fn check_sections(&mut self) -> Result<'a> {
        let mut size = 0;
        for section in &mut self.sections.all {
            section.relocations.sort_by_key(|relocation| relocation.offset);
            if !section.kind.has_bits()
                && (section.bytes.iter().any(|&byte| byte != 0) || !section.relocations.is_empty())
            {
                return Err(Fault::new(
                    section.at,
                    format_args!("`{}` takes no room in the file, so it can hold only zeros", section.name),
                ));
            }
            // Each section but the first may need padding before it.
            size += section.bytes.len() + if size == 0 { 0 } else { section.alignment as usize };
            if size > ASSEMBLED_BYTES {
                return Err(Fault::new(
                    section.at,
                    format_args!("the output passes the limit of {ASSEMBLED_BYTES} bytes here"),
                ));
            }
        }
        Ok(())
    }

    fn has_only_code(&self) -> bool {
        let mut loaded = self.sections.all.iter().filter(|section| section.kind.is_loaded() && section.size() > 0);
        self.kernels.is_empty() && loaded.next().is_none_or(|first| first.kind.is_code()) && loaded.next().is_none()
    }

    /// The functions of each section.
    fn functions(&self, symbols: &[ModuleSymbol]) -> Vec<Vec<Function>> {
        let kernels: FxHashMap<_, _> = self.kernels.iter().filter_map(|it| Some((it.code.0, it.wave_size?))).collect();
        let common_size = kernels.values().copied().next().filter(|first| kernels.values().all(|size| size == first));
        let mut all = vec![Vec::new(); self.sections.all.len()];
        for (index, symbol) in symbols.iter().enumerate() {
            let wave_size = kernels.get(&index).copied();
            if let Home::Section(place) = symbol.home
                && (wave_size.is_some() || symbol.kind == elf::STT_FUNC)
                && let end = self.sections.all[place.section].bytes.len()
                && let Some(start) = usize::try_from(place.offset).ok().filter(|&start| start < end)
            {
                let target = wave_size
                    .or(common_size)
                    .and_then(|size| self.target.with_wave_size(size).ok())
                    .unwrap_or(self.target);
                all[place.section].push(Function {
                    name: symbol.name.to_owned(),
                    bytes: start..end,
                    is_kernel: wave_size.is_some(),
                    target,
                });
            }
        }
        for (functions, section) in all.iter_mut().zip(&self.sections.all) {
            functions.sort_by_key(|function| (function.bytes.start, !function.is_kernel));
            functions.dedup_by_key(|function| function.bytes.start);
            for index in 1..functions.len() {
                functions[index - 1].bytes.end = functions[index].bytes.start;
            }
            if !section.kind.is_code() {
                functions.clear();
            } else if functions.is_empty() {
                functions.push(Function {
                    name: section.name.to_owned(),
                    bytes: 0..section.bytes.len(),
                    is_kernel: true,
                    target: self.target,
                });
            }
        }
        all
    }

    fn described_sections(&self, symbols: &[ModuleSymbol], locator: &mut Locator<'a, '_>) -> Vec<Section> {
        let mut statement = |record: &Record<'a>| {
            let text = match record.content {
                Content::Added(instruction) => self.target.display(&instruction).to_string(),
                _ => record.text.to_owned(),
            };
            Statement { bytes: record.bytes.clone(), text, location: locator.locate(record.text) }
        };
        let describe = |(section, functions): (&OpenSection<'a>, _)| Section {
            name: section.name.to_owned(),
            bytes: section.bytes.clone(),
            is_code: section.kind.is_code(),
            statements: section.records.iter().map(&mut statement).collect(),
            functions,
        };
        let sections = self.sections.all.iter().zip(self.functions(symbols));
        sections.filter(|(section, _)| !section.bytes.is_empty()).map(describe).collect()
    }
}
