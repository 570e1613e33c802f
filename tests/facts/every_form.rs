//! What must hold for every instruction in `tests/vectors/`.

use std::path::Path;

use amdgpu_isa::{
    Instruction, Target,
    facts::{FieldUse, Flag, Location, Unit},
    operand::Value,
};

use crate::format;

#[test]
fn the_facts_of_every_vector_are_consistent() {
    let mut checked = 0;
    for section in format::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vectors")).unwrap() {
        let target = section.processors[0].target().unwrap();
        for row in &section.rows {
            // The vector tests check that exactly the right rows are legal.
            if let Ok(instruction) = target.parse(&row.text)
                && target.encode(&instruction).is_ok()
            {
                assert_eq!(check(target, &instruction), Ok(()), "{target:?} {}", row.text);
                checked += 1;
            }
        }
    }
    assert!(checked > 30_000, "only {checked} rows");
}

fn check(target: Target, instruction: &Instruction) -> Result<(), &'static str> {
    let holds = |is_so: bool, what| if is_so { Ok(()) } else { Err(what) };
    let facts = target.facts(instruction).map_err(|_| "it has facts")?;
    let form = target.form_facts(instruction.opcode(), facts.form()).ok_or("its form has facts")?;
    let (flags, reads, writes) = (facts.flags(), facts.reads(), facts.writes());
    holds(form.size() <= facts.encoded().size(), "the form's size is the least")?;
    holds(form.flags().union(flags) == flags, "it has its form's flags")?;
    holds(form.implicit_uses().iter().all(|it| reads.overlaps(it)), "it reads what its form does")?;
    holds(facts.requires().iter().all(|it| target.has(it)), "the target has what it requires")?;
    holds(!facts.form().name().contains("dpp") || flags.contains(Flag::Convergent), "DPP is convergent")?;

    let is_memory = matches!(facts.unit(), Unit::ScalarMemory | Unit::DataShare | Unit::VectorMemory | Unit::Export);
    let is_hint = flags.contains(Flag::SideEffects) && writes.is_empty();
    holds(!is_memory || is_hint || !facts.counters().is_empty(), "a memory access advances a counter")?;
    let is_listed = |location: Location| reads.overlaps(location) || writes.overlaps(location);
    for operand in instruction.operands() {
        match operand.value() {
            Value::Register(register) => holds(is_listed(register.into()), "each register is read or written")?,
            Value::List(list) => holds(list.iter().all(|it| is_listed(it.into())), "each entry is read")?,
            _ => {}
        }
    }

    let (mut words, mut bits, mut opcodes) = (vec![0; facts.encoded().size() / 4], 0, 0);
    for field in facts.fields() {
        holds(field.low() == bits, "the fields leave no gap")?;
        words[bits as usize / 32] |= field.value() << (bits % 32);
        bits += field.width();
        opcodes += usize::from(field.usage() == FieldUse::Opcode);
    }
    holds(words == facts.encoded().as_words(), "the fields make up the words")?;
    holds(instruction.partner().is_none() || opcodes == 2, "a pair has two opcodes")
}
