//! Ends a pass: resolves the deferred symbols, fixups and descriptors, and writes the output.

use object::elf;

use super::Assembler;
use crate::source::assembly::Assembly;
use crate::source::diagnostic::{Errors, Severity};
use crate::source::expression::evaluate::Stop;
use crate::source::expression::symbols::{Definition, SymbolId, TEMPORARY_PREFIX};
use crate::source::fault::{self, Fault, FaultKind, Result};
use crate::source::limits::{ASSEMBLED_BYTES, PASSES};
use crate::source::options::Format;
use crate::source::output::{self, Home, Module, ModuleSymbol};
use crate::source::read::locate::Locator;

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
        if let Some(options) = self.options.mending.filter(|_| !self.hindsight.is_stale && !self.has_errors()) {
            self.mend(&options, &symbols);
        }
        // A pass that stopped early in order to restart may have reported errors that the next pass will not.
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

    /// Reports that no target was found. Only fatal errors are kept, since they concern the target itself or ended the
    /// search for it. Any other error may have been caused by the placeholder target.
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
        // Evaluating the symbols in order of definition avoids deep recursion for variables that build on each other.
        let ids = (0..self.symbols.all.len()).map(SymbolId);
        let symbols = ids.map(|id| self.module_symbol(id)).collect();
        self.resolve_fixups();
        self.aim_numeric_branches();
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
            (Definition::Undefined, _) => {
                attributes.is_declared |= self.symbols[id].is_captured && !name.text.starts_with(TEMPORARY_PREFIX);
                Home::Undefined
            }
            (Definition::Common { alignment, is_lds }, _) => Home::Common { alignment, is_lds },
            (_, Ok(value)) if let Some(number) = value.as_number() => Home::Absolute(number),
            (_, Ok(value)) if let (Some(place), Some(term)) = (value.as_place(), value.lone_term()) => {
                // An alias inherits the type and size of its symbol, so an alias of a function is a function too.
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
}
