//! Legalizes random operands on every opcode, and gives the result random registers within its constraints.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use amdgpu_isa::{
    Form, Generation, Instruction, Modifier, Opcode, Operand, OperandName, Target,
    backend::{Constraint, VirtualInstruction},
    facts::{Role, Uncertainty, Unit, ValueType},
    operand::{NamedRegister, OFF, Register, RegisterFile, Value, bits, named},
};
use fastrand::Rng;

use crate::{
    scalar_model::Wave,
    vectors::{self, Expected, Section},
};

/// Every opcode is tested on these chips. Any other chip tests only the opcodes that no earlier chip has.
const CHIPS: [&str; 7] = ["gfx600", "gfx803", "gfx908", "gfx950", "gfx1030", "gfx1100", "gfx1250"];

/// For each opcode, one of the instructions that LLVM assembles, or else the plainest that encodes.
fn samples(sections: &[Section], target: Target, random: &mut Rng) -> Vec<Instruction> {
    let sections = sections.iter().filter(|it| it.processors.iter().any(|it| it.target() == Ok(target)));
    let mut by_opcode: BTreeMap<Opcode, Vec<Instruction>> = BTreeMap::new();
    for row in sections.flat_map(|section| &section.rows) {
        let (Expected::RoundTrips(bytes) | Expected::Assembles(bytes)) = &row.expected else { continue };
        let (instruction, _) = target.decode(bytes).unwrap();
        if instruction.partner().is_none() && target.encode(&instruction).is_ok() {
            by_opcode.entry(instruction.opcode()).or_default().push(instruction);
        }
    }
    let sample = |opcode: &Opcode| {
        by_opcode.get(opcode).map(|all| all[random.usize(..all.len())]).or_else(|| plainest(target, *opcode))
    };
    Opcode::ALL.iter().filter_map(sample).collect()
}

fn plainest(target: Target, opcode: Opcode) -> Option<Instruction> {
    let form = target.form_facts(opcode, target.forms(opcode).next()?)?;
    let with_width = |usual: u32| {
        form.operands().enumerate().fold(Instruction::new(opcode), |instruction, (index, place)| {
            let file = [RegisterFile::Vgpr, RegisterFile::Sgpr].into_iter().find(|&file| place.accepts_file(file));
            let operand = match (file, place.name()) {
                (Some(_), OperandName::Vaddr) if usual == 0 => OFF,
                (Some(file), _) => {
                    Register::new(file, 16 * index as u32, place.dwords().unwrap_or(usual.max(1))).operand()
                }
                (None, _) => bits(0).any(),
            };
            instruction.with_operand(index, operand)
        })
    };
    let candidates = [0, 1, 2, 4].map(with_width).into_iter().flat_map(|it| [it, it.with_modifier(Modifier::Dmask, 1)]);
    candidates.into_iter().find(|it| target.encode(it).is_ok())
}

struct Case<'r> {
    target: Target,
    random: &'r mut Rng,
    /// The virtual registers, indexed by id.
    registers: Vec<Register>,
}

impl Case<'_> {
    fn register(&mut self, file: RegisterFile, count: u32) -> Register {
        self.registers.push(Register::new_virtual(file, self.registers.len() as u32, count));
        self.registers[self.registers.len() - 1]
    }

    /// Makes every register virtual, and replaces each source with a random operand that a move can legalize.
    fn scramble(&mut self, sample: Instruction) -> VirtualInstruction {
        let (target, facts) = (self.target, self.target.facts(&sample).unwrap());
        let form = target.form_facts(sample.opcode(), facts.form()).unwrap();
        let mut instruction = VirtualInstruction::from(sample).map_registers(|it| match it.file() {
            RegisterFile::Ttmp => it,
            _ => self
                .register(it.file(), it.count() + 1 - u32::from(sample.modifier(Modifier::Lwe) != Some(1)))
                .part(0, it.count())
                .with_half(it.half()),
        });
        // A compressed export repeats its registers. A move cannot copy what an index or a lane selects at run time.
        let is_masked = facts.reads().overlaps(NamedRegister::Exec.into());
        if sample.modifier(Modifier::Compr) == Some(1) {
            return sample.into();
        } else if facts.uncertainty() == Some(Uncertainty::Indexed) || !is_masked && facts.unit() == Unit::Vector {
            return instruction;
        }
        for (index, place) in form.operands().enumerate().filter(|(_, it)| it.role() == Role::Use) {
            // No move reaches inactive lanes, and a scaled register does not mean what a constant would.
            let is_scaled =
                sample.opcode().name().starts_with("s_scratch") || sample.modifier(Modifier::ScaleOffset) == Some(1);
            if place.name() == OperandName::Src0 && sample.modifier(Modifier::Fi) == Some(1)
                || place.name() == OperandName::Offset && is_scaled
            {
                continue;
            }
            let operand = instruction.operand(index).unwrap();
            let Some(old) = operand.register().filter(|it| it.half().is_none()) else { continue };
            let (is_vector, count) =
                (old.file() != RegisterFile::Sgpr && old.file() != RegisterFile::Ttmp, old.count());
            let takes_number = count == 1
                || count == 2 && matches!(place.value_type(), ValueType::B64 | ValueType::I64 | ValueType::F64);
            let width = match place.value_type() {
                ValueType::B16 | ValueType::F16 | ValueType::Bf16 => 16,
                ValueType::Immediate => 12,
                _ => 32 * count.min(2),
            };
            let new = match self.random.u8(..6) {
                0 if takes_number => bits(self.random.u64(..) >> (64 - width)).value(),
                1 if takes_number => bits(self.random.u64(..8) * 4).value(),
                2 if count <= 4 => Value::Register(self.register(RegisterFile::Sgpr, count)),
                3 if is_vector && target.register_count(RegisterFile::Agpr) > 0 => {
                    Value::Register(self.register(RegisterFile::Agpr, count))
                }
                4 if count <= 4 => Value::Register(self.register(old.file(), count + 1).part(1, count)),
                _ => continue,
            };
            instruction = instruction.with_operand(index, operand.with_value(new));
        }
        instruction
    }

    /// Any assignment that the constraints allow, with no two registers shared. It favours the ends of each range.
    fn allocate(&mut self, code: &[VirtualInstruction]) -> Vec<Option<Operand>> {
        let constraints: Vec<Constraint> =
            code.iter().flat_map(|it| self.target.constraints(it).unwrap().registers().to_vec()).collect();
        let mut taken: Vec<Register> =
            constraints.iter().map(Constraint::register).filter(|it| it.virtual_id().is_none()).collect();
        let mut physical = Vec::new();
        for whole in self.registers.clone() {
            let own: Vec<_> = constraints.iter().filter(|it| it.register().overlaps(whole)).collect();
            let is_allowed = |first: &u32| {
                let fits = |it: &&Constraint| {
                    first.is_multiple_of(it.alignment())
                        && it.range().contains(&(first + it.register().first() - whole.first()))
                };
                own.iter().all(fits) && !taken.iter().any(|it| it.overlaps(whole.with_first(*first)))
            };
            let allowed: Vec<u32> = (0..256).filter(is_allowed).collect();
            physical.push(match own.iter().find_map(|it| it.fixed()) {
                _ if own.is_empty() => None,
                Some(register) => Some(named(register).any()),
                None => {
                    let position =
                        [0, allowed.len() - 1, self.random.usize(..allowed.len().min(8))][self.random.usize(..3)];
                    taken.push(whole.with_first(allowed[position]));
                    taken.last().map(|it| it.operand())
                }
            });
        }
        physical
    }
}

/// The words of each source that is a whole register or a number. The model has no halves and no tuples past two.
fn sources(
    wave: &Wave,
    target: Target,
    opcode: Opcode,
    operand: &dyn Fn(usize) -> Operand,
) -> BTreeSet<(u64, bool, bool)> {
    let form = target.forms(opcode).find_map(|form| target.form_facts(opcode, form)).unwrap();
    let compared =
        form.operands().enumerate().filter(|(_, it)| it.role() == Role::Use && it.name() != OperandName::Carry);
    let compared = compared.filter_map(|(index, place)| match (place.value_type(), place.dwords()?) {
        (ValueType::B32 | ValueType::F32, 1) => Some((operand(index), false, place.value_type() == ValueType::F32)),
        (ValueType::B64, 2) => Some((operand(index), true, false)),
        _ => None,
    });
    let read = |(operand, is_wide, is_float): (Operand, bool, bool)| {
        let value =
            if let Value::Off | Value::List(_) = operand.value() { 0 } else { wave.get(operand.value(), is_wide) };
        match is_float {
            true => ((value & !(u64::from(operand.is_abs()) << 31)) ^ u64::from(operand.is_neg()) << 31, false, false),
            false => (value, operand.is_abs(), operand.is_neg()),
        }
    };
    compared.map(read).collect()
}

fn check(target: Target, sample: Instruction, random: &mut Rng) -> Result<usize, String> {
    let mut case = Case { target, random, registers: Vec::new() };
    let asked = case.scramble(sample);
    let describe = |problem: &dyn std::fmt::Display| format!("{target}: {asked:?}: {problem}");
    let code =
        target.legalize(asked, |file, count| Some(case.register(file, count))).map_err(|error| describe(&error))?;
    let physical = case.allocate(&code);
    let assign =
        |it: &VirtualInstruction| it.assign(target, |id| physical[id as usize]).map_err(|error| describe(&error));
    let code = code.iter().map(assign).collect::<Result<Vec<_>, _>>()?;

    // The moves must bring the instruction the values that it was asked to read.
    let mut wave = Wave::default();
    for register in physical
        .iter()
        .flatten()
        .filter_map(|it| it.register())
        .flat_map(|it| (0..it.count()).map(move |at| it.part(at, 1)))
    {
        wave.set(Value::Register(register), case.random.u64(..));
    }
    let placed = asked.map_registers(|it| {
        match it.virtual_id().and_then(|id| Some((case.registers[id as usize], physical[id as usize]?.register()?))) {
            Some((whole, place)) => it.with_first(place.first() + it.first() - whole.first()),
            None => it,
        }
    });
    let expected = sources(&wave, target, asked.opcode(), &|index| placed.operand(index).unwrap());
    let reversed =
        target.forms(asked.opcode()).find_map(|form| target.form_facts(asked.opcode(), form)?.commuted_opcode());
    let position = code.iter().rposition(|it| it.opcode() == asked.opcode() || Some(it.opcode()) == reversed).unwrap();
    code[..position].iter().for_each(|it| _ = wave.step(target, it, 0));
    let found = sources(&wave, target, code[position].opcode(), &|index| code[position].operand(index).unwrap());
    let listing: Vec<_> = code.iter().map(|it| target.display(it).to_string()).collect();
    if found == expected { Ok(code.len()) } else { Err(describe(&format!("{listing:?} reads other values"))) }
}

/// Removes an offset that the hardware misapplies. Legalizing would add it to the address, which would then differ
/// from the requested one.
fn without_misapplied_offset(target: Target, sample: Instruction) -> Instruction {
    let name = sample.opcode().name();
    let is_misapplied = name.starts_with("flat_") && target.generation() == Generation::Gfx10
        || name.starts_with("scratch_") && sample.modifier(Modifier::Offset) < Some(0);
    if is_misapplied { sample.without_modifier(Modifier::Offset) } else { sample }
}

#[test]
fn random_operands_on_every_opcode_are_legalized() {
    let mut random = Rng::with_seed(15);
    let (mut failures, mut opcodes, mut moved) = (Vec::new(), BTreeSet::new(), 0);
    let sections = vectors::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vectors")).unwrap();
    let others =
        ["gfx700", "gfx900", "gfx906", "gfx90a", "gfx942", "gfx1010", "gfx1150", "gfx1170", "gfx1200", "gfx1251"];
    for chip in CHIPS.into_iter().chain(others) {
        let (target, is_whole) = (chip.parse().unwrap(), CHIPS.contains(&chip));
        let samples = samples(&sections, target, &mut random);
        for sample in samples.into_iter().filter(|it| opcodes.insert(it.opcode()) || is_whole) {
            let sample = if sample.form() == Some(Form::E64) { sample.in_any_form() } else { sample };
            let sample = without_misapplied_offset(target, sample);
            match check(target, sample, &mut random) {
                Ok(length) => moved += usize::from(length > 1),
                Err(failure) => failures.push(failure),
            }
        }
    }
    assert!(failures.is_empty(), "{} failures, such as {:#?}", failures.len(), &failures[..failures.len().min(30)]);
    let missed: Vec<_> = Opcode::ALL.iter().filter(|it| !opcodes.contains(it)).map(|it| it.name()).collect();
    // `v_bitop2_b32` exists only as half of a pair.
    assert_eq!(missed, ["v_bitop2_b32"]);
    assert!(moved > 2000, "only {moved} needed moves");
}
