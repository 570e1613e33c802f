//! Checks that each number fits the bits that have to hold it.

use crate::{
    load::Word,
    report::{Problem, Report},
    resolve::{Detail, Isa, Symbol},
};

/// `EF_AMDGPU_MACH` is the low byte of `e_flags`. The bits above it say whether XNACK and SRAMECC are on.
const MAX_ELF_MACHINE: u16 = 0xff;
/// The operand classes that a named register cannot be in.
const UNNAMED_CLASSES: [&str; 7] = ["vgpr", "agpr", "inline", "literal", "immediate", "list", "off"];

pub fn check(isa: &Isa, report: &Report) {
    for chip in isa.chips.iter().filter(|chip| chip.elf > MAX_ELF_MACHINE) {
        let message = format!("the `elf` of `{}` is {:#x}, and at most {MAX_ELF_MACHINE:#x} fits", chip.name, chip.elf);
        let problem = Problem::new(chip.name.span, message).help("a code object has eight bits for `EF_AMDGPU_MACH`");
        super::refuse_from_format2(isa, report, problem);
    }
    for generation in isa.generations.iter().filter(|generation| generation.constant_bus == 0) {
        report.error(generation.name.span, "`constant_bus` must be at least 1, or no instruction could read `vcc`");
    }
    operands(isa, report);
    modifiers(isa, report);
    parts(isa, report);
    launch(isa, report);
}

fn operands(isa: &Isa, report: &Report) {
    for register in isa.registers.iter().filter(|register| UNNAMED_CLASSES.contains(&register.class)) {
        let message = format!("a named register cannot be in the class `{}`", register.class);
        report.error(register.entry.class.span, message);
    }
    for (text, float) in &isa.spec.floats {
        let Some(value) = text.parse::<f32>().ok().filter(|value| value.is_finite()) else { continue };
        if value.to_bits() != float.f32 {
            let message = format!("the `f32` of {text} must be {:#x}, and not {:#x}", value.to_bits(), float.f32);
            report.add(Problem::new(text.span, message).follow_on());
        }
    }
}

/// Reports the symbols whose numbers need more than `bits` bits. A `generation` of `None` means all generations.
fn symbols_fit(report: &Report, symbols: &[Symbol], generation: Option<usize>, bits: u8, holder: &Word) {
    for symbol in symbols {
        let argument = if let Detail::Argument { max, .. } = symbol.detail { max } else { 0 };
        for spelling in symbol.spellings.iter().filter(|it| generation.is_none_or(|on| it.generations.contains(&on))) {
            let number = u64::from(spelling.number) + u64::from(argument);
            if number >> bits != 0 {
                let (key, most) = (&symbol.key, (1u64 << bits) - 1);
                let message = format!("`{key}` needs the value {number}, and `{holder}` holds at most {most}");
                report.add(Problem::new(symbol.key.span, message).related(holder.span, "this holds it").follow_on());
            }
        }
    }
}

fn modifiers(isa: &Isa, report: &Report) {
    for modifier in &isa.modifiers {
        if let Some(syntax) = isa.syntax_of(modifier).filter(|syntax| syntax.needs_symbol()) {
            symbols_fit(report, isa.symbols_of(syntax.entry.symbols.as_ref()), None, modifier.bits, modifier.name);
        }
    }
    for (name, value) in isa.spec.equivalents.values().flat_map(|it| &it.ways).flat_map(|way| &way.modifiers) {
        if let Some(modifier) = isa.modifiers.iter().find(|it| it.name == name && value >> it.bits != 0) {
            report.error(name.span, format!("{value} does not fit the {} bits of `{name}`", modifier.bits));
        }
    }
}

fn parts(isa: &Isa, report: &Report) {
    // This skips the `version` style, whose flags have values within the whole immediate and not within one part.
    for part in isa.syntaxes.iter().filter(|syntax| syntax.has_dialects()).flat_map(|syntax| &syntax.parts) {
        let name = &part.entry.name;
        for (generation, pieces) in isa.generations.iter().zip(&part.layouts).filter(|(_, it)| !it.is_empty()) {
            let bits = pieces.iter().map(|(_, width)| width).sum();
            symbols_fit(report, isa.symbols_of(part.entry.symbols.as_ref()), Some(generation.index), bits, name);
            let stored = part.entry.default.map_or(Some(0), |default| default.checked_sub(part.entry.first));
            if stored.is_none_or(|stored| u64::from(stored) >> bits != 0) {
                report
                    .error(name.span, format!("the default of `{name}` does not fit its bits on {}", generation.name));
            }
        }
    }
}

fn launch(isa: &Isa, report: &Report) {
    for input in &isa.abi.inputs {
        let (name, enable) = (input.name, &input.entry.enable);
        let Some(field) = isa.spec.descriptor.keys().position(|field| field == enable) else { continue };
        for (generation, home) in isa.generations.iter().zip(&input.homes) {
            let (Some(home), Some((_, bits))) = (home, isa.abi.fields[field][generation.index]) else { continue };
            let on = generation.name;
            if u64::from(input.entry.level.unwrap_or(1)) >> bits != 0 {
                report.error(name.span, format!("the `level` of `{name}` does not fit `{enable}` on {on}"));
            }
            if matches!(home.register, Some(("ttmp", number)) if number >= generation.ttmps) {
                let span = input.entry.register.span_at(&generation.lineage);
                report.error(span, format!("{on} has only {} trap registers", generation.ttmps));
            }
        }
    }
    let block = isa.spec.abi.get("hidden_argument_bytes").and_then(|bytes| bytes.value.values().max());
    for (name, argument) in &isa.spec.hidden_arguments {
        let end = u32::from(argument.offset) + u32::from(argument.size);
        if let Some(block) = block.filter(|block| end > **block) {
            report.error(name.span, format!("`{name}` ends at byte {end}, and the hidden arguments have {block}"));
        }
    }
}
