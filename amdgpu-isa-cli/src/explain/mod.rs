//! `explain`: prints an instruction's bit fields and facts, as text or as JSON.

mod json;
mod readable;

use std::io::{self, Write};
use std::process::ExitCode;

use amdgpu_isa::facts::{Facts, OperandFacts, Uncertainty};
use amdgpu_isa::operand::Value;
use amdgpu_isa::{Instruction, Opcode, Target};
use anyhow::{Context, Result};

use crate::arguments::Explain;
use crate::hex::{self, Bare};
use crate::{lines, report};

/// Explains the instruction in the arguments, or each line of standard input.
pub fn run(arguments: &Explain) -> Result<ExitCode> {
    let target = arguments.target.resolve();
    let bare = Bare::new(arguments.words);
    if arguments.lines {
        return lines::run(|line, answer| json::write(&Subject::read(target, line, bare)?, answer));
    } else if arguments.instruction.is_empty() {
        return lines::run(|line, answer| match line {
            "" => Ok(()),
            _ => Ok(readable::write(&Subject::read(target, line, bare)?, answer)?),
        });
    }
    let mut answer = String::new();
    let line = arguments.instruction.join(" ");
    readable::write(&Subject::read(target, line.trim_ascii(), bare)?, &mut answer)?;
    io::stdout().write_all(answer.as_bytes())?;
    // Listings print words in upper case and we print bytes in lower case, so upper case suggests a missing `--words`.
    let looks_like_words = bare == Bare::Bytes && line.contains(|it: char| it.is_ascii_uppercase());
    if let Some(other) = lines::as_words(target, line.trim_ascii()).filter(|_| looks_like_words) {
        let other = target.display(&other);
        report::warning(format_args!("read as bytes in memory order; as words, with --words, it is `{other}`"));
    }
    Ok(ExitCode::SUCCESS)
}

/// The instruction that is being explained.
struct Subject {
    target: Target,
    instruction: Instruction,
    facts: Facts,
    /// The machine code. If the input was hex, these are its bytes, including any bits that the hardware ignores.
    bytes: Vec<u8>,
    uncertainty: Option<Uncertainty>,
}

impl Subject {
    fn read(target: Target, line: &str, bare: Bare) -> Result<Self> {
        if hex::is_hex(line) {
            let mut bytes = Vec::new();
            let instruction = lines::decode_hex(target, line, bare, &mut bytes)?;
            let facts = target.facts(&instruction);
            let facts = facts.with_context(|| format!("`{}` is not legal", target.display(&instruction)));
            let facts = facts.map_err(|error| lines::with_words_hint(error, target, line, bare))?;
            return Ok(Self { target, instruction, facts, bytes, uncertainty: facts.uncertainty() });
        }
        let instruction = lines::parse_text(target, line)?;
        let facts = target.facts(&instruction)?;
        // Text, unlike bytes, says how wide an image address is.
        let uncertainty = facts.uncertainty().filter(|&it| it != Uncertainty::ImageAddress);
        Ok(Self { target, instruction, facts, bytes: facts.encoded().bytes().collect(), uncertainty })
    }

    fn text(&self) -> String {
        self.target.display(&self.instruction).to_string()
    }

    /// Returns the opcode, followed by the second opcode if the instruction is a pair.
    fn opcodes(&self) -> impl Iterator<Item = Opcode> {
        [Some(self.instruction.opcode()), self.instruction.partner()].into_iter().flatten()
    }

    /// Returns the facts and the text of each operand.
    fn operands(&self) -> impl Iterator<Item = (OperandFacts, String)> {
        let forms = self.opcodes().filter_map(|opcode| self.target.form_facts(opcode, self.facts.form()));
        forms.flat_map(|form| form.operands()).zip((0..).map(|index| self.operand_text(index)))
    }

    /// Returns the text of an operand, without its source modifiers.
    fn operand_text(&self, index: usize) -> String {
        match self.instruction.operand(index).map(|operand| operand.value()) {
            Some(Value::Register(register)) => register.to_string(),
            Some(Value::Named(register)) => register.to_string(),
            Some(Value::List(list)) => format!("{list:?}"),
            Some(Value::Int(value)) => value.to_string(),
            Some(Value::Float(value)) => format!("{value:?}"),
            Some(Value::Literal(word)) => format!("{word:#x}"),
            Some(Value::Literal64(bits) | Value::Bits(bits)) => format!("{bits:#x}"),
            Some(Value::Packed(packed)) => format!("{packed:?}"),
            _ => "off".to_owned(),
        }
    }

    /// Returns the distance to a branch's target, in bytes from the start of the branch.
    fn branch_distance(&self) -> Option<i64> {
        self.facts.branch_target(0).map(u64::cast_signed)
    }

    fn commuted(&self) -> Option<String> {
        let commuted = self.target.commute(&self.instruction).ok()?;
        Some(self.target.display(&commuted).to_string())
    }

    fn word(&self, index: u32) -> u32 {
        u32::from_le_bytes(self.bytes.as_chunks().0[index as usize])
    }

    fn bits(&self, low: u32, width: u32) -> u32 {
        self.word(low / 32) >> (low % 32) & u32::MAX >> (32 - width)
    }
}

fn strings(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
