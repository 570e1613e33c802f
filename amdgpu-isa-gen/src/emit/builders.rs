//! Emits a typed builder for each operation. Each is a single call to one of the runtime's `build` functions.

use std::fmt::Write;

use super::{code::Code, docs::Docs};
use crate::{case::camel_text, resolve::Isa};

pub fn emit(isa: &Isa, docs: &[Docs]) -> Code {
    let mut text = String::new();
    for (operation, docs) in isa.operations.iter().zip(docs) {
        let (mut parameters, mut arguments) = (String::new(), String::new());
        for (index, parameter) in operation.interface.parameters.iter().enumerate() {
            if index + 1 == operation.interface.parameters.len() && is_optional(isa, parameter.syntax) {
                arguments += ", crate::operand::int(0)";
                continue;
            }
            _ = write!(parameters, ", {}: Operand<impl Is{}>", parameter.name, camel_text(parameter.kind));
            _ = write!(arguments, ", {}", parameter.name);
        }
        let (name, opcode, count) = (operation.key, &operation.opcode, operation.interface.parameters.len());
        _ = writeln!(text, "{}\n#[inline(always)]", docs.builder);
        _ = writeln!(text, "pub const fn {name}({}) -> Instruction {{", parameters.get(2..).unwrap_or_default());
        _ = writeln!(text, "    build::with_{count}(Opcode::{opcode}{arguments})\n}}");
        for alias in operation.builder_aliases() {
            _ = writeln!(text, "#[doc(no_inline)]\npub use self::{name} as {alias};");
        }
        text.push('\n');
    }
    text.pop();
    Code(text)
}

/// Whether assembly text may omit the operand. If so, the builder has no parameter for it.
fn is_optional(isa: &Isa, syntax: Option<&str>) -> bool {
    syntax.is_some_and(|name| isa.syntaxes.iter().any(|it| it.name.text == name && it.style == "optional"))
}
