//! Parses a hazard's `remedy`: the instructions that are inserted to resolve it, such as `s_mov_b32 m0, -1`.

use super::{Resolver, number};
use crate::load::Word;

pub struct Template {
    pub instruction: String,
    pub operands: Vec<Argument>,
    pub modifiers: Vec<(String, i64)>,
}

pub enum Argument {
    Number(i64),
    Named(String),
    /// A register file, the first register, and the number of registers.
    Registers(&'static str, u8, u8),
    /// A copy of the operand with this name in the hazard's consumer (the instruction that `then` matches).
    Copied(String),
}

impl Resolver<'_, '_> {
    pub(super) fn template(&self, text: &Word) -> Option<Template> {
        let mut words = text.split([' ', ',']).filter(|piece| !piece.is_empty()).map(|piece| text.part(piece));
        let instruction = words.next().or_else(|| self.cx.fail(text, "expected an instruction"))?;
        if self.cx.instruction_row(&instruction)?.op.at(self.lineage()).is_none() {
            return self.cx.fail(&instruction, format!("{} has no `{instruction}`", self.generation.name));
        }
        let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
        for word in words {
            match word.split_once(':').filter(|_| !word.contains('[')) {
                Some((name, value)) => {
                    let value = number(value).or_else(|| self.cx.fail(&word.part(value), "expected a number"))?;
                    modifiers.push((self.modifier(&word.part(name))?.text.clone(), value));
                }
                None => operands.push(self.argument(&word)?),
            }
        }
        let expected = self.isa.operations.iter().find(|it| *it.key == instruction)?.declared.len();
        if operands.len() != expected {
            return self.cx.fail(text, format!("`{instruction}` takes {expected} operands"));
        }
        Some(Template { instruction: instruction.text, operands, modifiers })
    }

    fn argument(&self, word: &Word) -> Option<Argument> {
        let spec = self.cx.spec;
        let named = || spec.registers.contains_key(word).then(|| Argument::Named(word.text.clone()));
        let copied = || spec.operands.contains_key(word).then(|| Argument::Copied(word.text.clone()));
        let argument = number(word).map(Argument::Number).or_else(named).or_else(copied).or_else(|| registers(word));
        argument.or_else(|| self.cx.fail(word, "expected a number, a register, or one of the consumer's operands"))
    }
}

/// Parses registers such as `v3` or `s[0:1]`.
fn registers(text: &str) -> Option<Argument> {
    let (file, numbers) = match text.split_at_checked(1)? {
        ("v", numbers) => ("Vgpr", numbers),
        ("s", numbers) => ("Sgpr", numbers),
        _ => return None,
    };
    let range = numbers.strip_prefix('[').and_then(|it| it.strip_suffix(']')?.split_once(':'));
    let (first, last) = range.unwrap_or((numbers, numbers));
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    Some(Argument::Registers(file, first, last.checked_sub(first)?.checked_add(1)?))
}
