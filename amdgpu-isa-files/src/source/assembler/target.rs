//! The target, the code object version, and the predefined `.amdgcn.*` symbols.

use amdgpu_isa::abi::values as abi;
use amdgpu_isa::operand::{Register, RegisterFile, Value};
use amdgpu_isa::{Instruction, Target};
use memchr::memmem;

use super::Assembler;
use crate::source::expression::symbols::Definition;
use crate::source::expression::{Expression, Form};
use crate::source::fault::{Fault, Result};
use crate::source::limits::REPEATED_MESSAGES;
use crate::source::read::cursor::{Cursor, Name};

const TRIPLE: &str = "amdgcn-amd-amdhsa-";
const OLDEST_VERSION: u8 = 4;
/// This is also the first version that supports generic targets.
const NEWEST_VERSION: u8 = 6;

const NEXT_FREE_PREFIX: &str = ".amdgcn.next_free_";
const NEXT_FREE: [(&str, RegisterFile); 2] =
    [(".amdgcn.next_free_vgpr", RegisterFile::Vgpr), (".amdgcn.next_free_sgpr", RegisterFile::Sgpr)];
const GENERATION: [&str; 3] =
    [".amdgcn.gfx_generation_number", ".amdgcn.gfx_generation_minor", ".amdgcn.gfx_generation_stepping"];

/// Returns the major, minor and stepping numbers in a chip's name: 9, 0 and 10 for gfx90a.
fn generation_numbers(target: Target) -> Option<[i64; 3]> {
    let digits = target.chip().name().strip_prefix("gfx")?;
    let Some(family) = digits.strip_suffix("-generic") else {
        let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
        let rest = i64::from_str_radix(rest, 16).ok()?;
        return Some([major.parse().ok()?, rest >> 4, rest & 15]);
    };
    Some(match family.split_once('-') {
        Some((major, minor)) => [major.parse().ok()?, minor.parse().ok()?, 0],
        None => [family.parse().ok()?, 0, abi::generic_stepping(target).into()],
    })
}

impl<'a> Assembler<'a> {
    pub(super) fn choose_wave_size(&mut self) -> Result<'a> {
        if let (Some(size), Some(target)) = (self.options.wave_size, self.hindsight.target) {
            self.target = target.with_wave_size(size).map_err(|error| Fault::new(&self.text[..0], error))?;
        }
        Ok(())
    }

    pub(super) fn predefine_symbols(&mut self) -> Result<'a> {
        let at = &self.text[..0];
        let generation =
            generation_numbers(self.target).into_iter().flat_map(|numbers| GENERATION.into_iter().zip(numbers));
        let counters = NEXT_FREE.map(|(name, _)| (name, 0)).into_iter().filter(|_| self.hindsight.counts_registers);
        let builtin: Vec<_> = generation.chain(counters).map(|(name, value)| (name, value, true)).collect();
        let given = self.options.definitions.iter().map(|(name, value)| (name.as_str(), *value, false));
        for (text, value, is_private) in builtin.into_iter().chain(given) {
            if text.is_empty() || text.contains('\0') {
                return Err(Fault::new(at, format_args!("`{text}` cannot be the name of a symbol")));
            }
            let id = self.symbols.set(Name { text, at }, Some(Expression { text: at, form: Form::Number(value) }))?;
            self.symbols[id].attributes.is_private = is_private;
        }
        Ok(())
    }

    /// Restarts assembly with register counting on, if it is off and `file` mentions `.amdgcn.next_free_*`.
    pub(super) fn count_registers_if_read(&mut self, file: &str) {
        if !self.hindsight.counts_registers && memmem::find(file.as_bytes(), NEXT_FREE_PREFIX.as_bytes()).is_some() {
            self.count_registers_next_time();
        }
    }

    /// Makes the same check on the symbol table at the end of a pass, to catch a name that a macro built from pieces.
    pub(super) fn count_registers_if_named(&mut self) {
        if !self.hindsight.counts_registers && NEXT_FREE.iter().any(|(name, _)| self.symbols.find(name).is_some()) {
            self.count_registers_next_time();
        }
    }

    fn count_registers_next_time(&mut self) {
        self.hindsight.counts_registers = true;
        self.hindsight.is_stale = true;
        self.stop();
    }

    #[inline(never)]
    pub(super) fn count_registers(&mut self, instruction: &Instruction) {
        let mut ends = [0; NEXT_FREE.len()];
        let mut count = |register: Register| {
            if let Some(index) = NEXT_FREE.iter().position(|(_, file)| *file == register.file()) {
                ends[index] = register.numbers().end.max(ends[index]);
            }
        };
        let (first, second) =
            instruction.halves().map_or((*instruction, None), |(first, second)| (first, Some(second)));
        for operand in first.operands().chain(second.iter().flat_map(Instruction::operands)) {
            match operand.value() {
                Value::Register(register) => count(register),
                Value::List(list) => list.iter().for_each(&mut count),
                _ => {}
            }
        }
        for ((name, _), end) in NEXT_FREE.into_iter().zip(ends) {
            if let Some(id) = self.symbols.find(name).filter(|_| end > 0)
                && let Definition::Number(next_free) = &mut self.symbols[id].definition
            {
                *next_free = i64::from(end).max(*next_free);
            }
        }
    }

    /// `.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"`
    pub(super) fn target_directive(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let at = cursor.quoted()?;
        let id = at.strip_prefix(TRIPLE).and_then(|rest| Some(rest.split_once('-')?.1));
        let id = id.ok_or_else(|| {
            Fault::new(at, format_args!("expected `{TRIPLE}-` and a target ID; only HSA code objects are written"))
        })?;
        let named: Target = id.parse().map_err(|error| Fault::new(id, error))?;
        let asked = self.hindsight.target.unwrap_or(named);
        let agrees = |asked: Option<bool>, named: Option<bool>| asked.is_none() || named.is_none() || asked == named;
        if asked.chip() != named.chip()
            || !agrees(asked.xnack(), named.xnack())
            || !agrees(asked.sramecc(), named.sramecc())
        {
            return Err(Fault::new(id, format_args!("the source is for {named}, and is being assembled for {asked}")));
        }
        let target = asked
            .with_xnack(asked.xnack().or(named.xnack()))
            .and_then(|it| it.with_sramecc(asked.sramecc().or(named.sramecc())));
        let target = Some(target.map_err(|error| Fault::new(id, error))?);
        if self.hindsight.target != target {
            self.hindsight.target = target;
            self.hindsight.is_stale = true;
            self.stop();
        }
        Ok(())
    }

    /// `.amdhsa_code_object_version 5`
    pub(super) fn version_directive(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let oldest = if abi::generic_version(self.target) == 0 { OLDEST_VERSION } else { NEWEST_VERSION };
        self.version = Some(self.bounded(cursor, "the version", oldest.into()..=NEWEST_VERSION.into())? as u8);
        Ok(())
    }

    pub(super) fn version(&self) -> u8 {
        self.version.unwrap_or(NEWEST_VERSION)
    }

    pub(super) fn note_wave_size_fault(&mut self, fault: Fault<'a>) {
        if self.wave_size_faults.len() < REPEATED_MESSAGES {
            self.wave_size_faults.push(fault);
        }
    }
}
