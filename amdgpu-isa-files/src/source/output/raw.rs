//! Writes raw code: the bytes of the one code section.

use super::{Home, Module};
use crate::source::fault::{Fault, FaultKind};

pub fn write<'a>(mut module: Module<'a>, faults: &mut Vec<Fault<'a>>) -> Vec<u8> {
    let filled = module.sections.iter().enumerate().filter(|(_, section)| section.size() > 0);
    let (code, others): (Vec<_>, Vec<_>) = filled.partition(|(_, section)| section.kind.is_code());
    if let [(_, first), (_, second), ..] = code[..] {
        let message =
            format_args!("raw code is one section, and there is code in both `{}` and `{}`", first.name, second.name);
        faults.push(Fault::new(second.at, message));
    }
    if let Some((_, section)) = others.iter().find(|(_, section)| section.kind.is_loaded()) {
        let message = format_args!("raw code leaves out `{}`, and all other sections that are not code", section.name);
        faults.push(Fault::new(section.at, message).of_kind(FaultKind::Warning));
    }
    let index = code.first().map_or(0, |(index, _)| *index);
    let mut section = module.sections.swap_remove(index);
    for relocation in &section.relocations {
        let applied = match module.symbols[relocation.symbol.0].home {
            Home::Section(place)
                if place.section == index && !relocation.kind.is_absolute() && !relocation.kind.uses_got() =>
            {
                relocation.apply(&mut section.bytes, 0, place.offset.cast_unsigned())
            }
            _ => Err(Fault::new(relocation.at, "raw code has no addresses; take the difference of two of its labels")),
        };
        faults.extend(applied.err());
    }
    section.bytes
}
