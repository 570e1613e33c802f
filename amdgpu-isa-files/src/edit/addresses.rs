//! Follows the program counter from `s_getpc_b64` to the constants that make an address of it.
//!
//! Nothing in a linked file marks those constants, so this runs the scalar arithmetic of the code.

use amdgpu_isa::facts::{Facts, Flag, Location};
use amdgpu_isa::operand::{Register, Value};
use amdgpu_isa::{Instruction, Opcode, OperandName};
use anyhow::{Context, Result, bail, ensure};

use super::function::Function;

/// Compilers add to the program counter at once, so a longer search would only cost time.
const MOST_STEPS: usize = 64;

/// A constant operand.
#[derive(Clone, Copy)]
pub struct Term {
    pub slot: usize,
    pub operand: usize,
    pub is_literal: bool,
}

/// An address that some code works out.
#[derive(Clone, Copy)]
pub struct Address {
    /// From the end of the instruction that reads the program counter.
    pub distance: i64,
    /// What gives the distance, or its lower half: it is the distance, perhaps negated, less `bias`.
    pub term: Term,
    pub is_negated: bool,
    pub bias: i64,
    pub width: Width,
    pub is_subtracted: bool,
    /// Whether later code adds to it or loads from it, so that it is more than one place.
    pub is_indexed: bool,
}

#[derive(Clone, Copy)]
pub enum Width {
    /// Two additions, with the constant of the upper one.
    Halves(Term),
    Whole,
}

/// A number in a register, as it comes from one constant: that plus `bias`, and then perhaps negated.
#[derive(Clone, Copy)]
struct Number {
    value: i32,
    term: Term,
    is_negated: bool,
    bias: i64,
}

#[derive(Clone, Copy)]
enum Content {
    PcLow,
    PcHigh,
    Number(Number),
    /// The lower half of the address of this index.
    Address(usize),
}

/// The addresses that count from the instruction in slot `start`, which reads the program counter.
pub fn follow(function: &Function, start: usize) -> Result<Vec<Address>> {
    let mut walk = Walk { function, registers: Vec::new(), carry: None, condition: None, addresses: Vec::new() };
    let instruction = &function.slots[start].instruction;
    if instruction.opcode() == Opcode::SAddPcI64 {
        walk.add_whole(start, 0).context("it jumps by a distance that is not a constant")?;
        return Ok(walk.addresses);
    }
    let pair = result(instruction).context("the program counter goes to a register that is not followed")?;
    walk.registers = vec![(pair.part(0, 1), Content::PcLow), (pair.part(1, 1), Content::PcHigh)];
    walk.run(start)?;
    Ok(walk.addresses)
}

struct Walk<'f> {
    function: &'f Function<'f>,
    registers: Vec<(Register, Content)>,
    /// An address whose upper half is yet to come: what its lower half added, and whether it subtracted that.
    carry: Option<(Number, bool)>,
    /// `scc`, where it is the sign of a known number.
    condition: Option<bool>,
    addresses: Vec<Address>,
}

impl Walk<'_> {
    fn run(&mut self, start: usize) -> Result<()> {
        let (slots, target) = (&self.function.slots, self.function.target);
        let mut next = slots[start].end();
        for _ in 0..MOST_STEPS {
            let Some(index) = self.function.slot_at(next) else { break };
            let instruction = &slots[index].instruction;
            let Ok(facts) = target.facts(instruction) else { break };
            next = slots[index].end();
            if instruction.opcode() == Opcode::SCbranchScc1 && self.condition.is_some() {
                next =
                    facts.branch_target(slots[index].offset).filter(|_| self.condition == Some(true)).unwrap_or(next);
                continue;
            }
            self.step(index, &facts).with_context(|| format!("`{}`", target.display(instruction)))?;
            if facts.flags().contains(Flag::Return) {
                return Ok(());
            }
            let jumps = facts.flags().contains(Flag::Branch) || facts.flags().contains(Flag::Call);
            let is_watching = self.registers.iter().any(|(_, it)| matches!(it, Content::PcLow | Content::Address(_)));
            if jumps || !is_watching {
                break;
            }
        }
        let holds_pc = self.registers.iter().any(|(_, content)| matches!(content, Content::PcLow));
        ensure!(!holds_pc && self.carry.is_none(), "the program counter is kept for later, and not made an address");
        Ok(())
    }

    fn step(&mut self, index: usize, facts: &Facts) -> Result<()> {
        let instruction = facts.instruction();
        let result = result(&instruction);
        let condition = self.sign_test(&instruction);
        let had_carry = self.carry.is_some();
        let content = self.evaluate(index, &instruction);
        if content.is_none() {
            self.note_reads(facts)?;
        }
        if facts.writes().overlaps(Location::Scc) {
            ensure!(!had_carry || self.carry.is_none(), "the carry of an address is lost");
            self.condition = condition;
        }
        self.registers.retain(|&(register, _)| !facts.writes().overlaps(Location::Register(register)));
        self.registers.extend(result.map(|result| result.part(0, 1)).zip(content.flatten()));
        Ok(())
    }

    /// None unless the instruction is a known step towards an address. Then what its result holds, if that matters.
    fn evaluate(&mut self, index: usize, instruction: &Instruction) -> Option<Option<Content>> {
        let is_subtraction = matches!(instruction.opcode(), Opcode::SSubU32 | Opcode::SSubbU32);
        let orders = if is_subtraction { &[(1, 2)][..] } else { &[(1, 2), (2, 1)] };
        let other_of = |is_wanted: fn(Content) -> bool| {
            let order = orders.iter().find(|(own, _)| self.content(instruction, *own).is_some_and(is_wanted));
            order.map(|&(_, other)| other)
        };
        let beside_low = other_of(|content| matches!(content, Content::PcLow));
        let beside_high = other_of(|content| matches!(content, Content::PcHigh));
        match instruction.opcode() {
            // A far branch carries `scc` through the lowest bit of its address.
            Opcode::SAddU32 | Opcode::SAddcU32 | Opcode::SSubU32 if beside_low.is_some() && self.carry.is_none() => {
                self.carry = Some((self.number(index, beside_low?)?, is_subtraction));
                Some(Some(Content::Address(self.addresses.len())))
            }
            Opcode::SAddcU32 | Opcode::SSubbU32 => {
                self.add_halves(index, beside_high?, is_subtraction)?;
                Some(None)
            }
            Opcode::SAddNcU64 => {
                self.add_whole(index, beside_low?)?;
                Some(Some(Content::Address(self.addresses.len() - 1)))
            }
            // From GFX12 the program counter is read as 48 bits.
            Opcode::SSextI32I16 => self.content(instruction, 1).filter(|it| matches!(it, Content::PcHigh)).map(Some),
            Opcode::SMovB32 => Some(Some(Content::Number(self.number(index, 1)?))),
            // Hand-written code takes a label from the literal's own address, and then adds the literal's size.
            Opcode::SAddI32 => {
                let (number, bias) = (self.number(index, 1).filter(|it| !it.is_negated)?, self.constant(index, 2)?.0);
                let value = number.value.wrapping_add(bias as i32);
                Some(Some(Content::Number(Number { value, bias: number.bias.wrapping_add(bias), ..number })))
            }
            Opcode::SAbsI32 => {
                let number = self.number(index, 1)?;
                let is_negated = number.is_negated != (number.value < 0);
                Some(Some(Content::Number(Number { value: number.value.wrapping_abs(), is_negated, ..number })))
            }
            _ => None,
        }
    }

    fn add_halves(&mut self, index: usize, operand: usize, is_subtraction: bool) -> Option<()> {
        let (low, _) = self.carry.filter(|&(_, subtracts)| subtracts == is_subtraction)?;
        let (high, upper_term) = self.constant(index, operand)?;
        let sum = high << 32 | i64::from(low.value.cast_unsigned());
        self.addresses.push(Address {
            distance: if is_subtraction { sum.wrapping_neg() } else { sum },
            term: low.term,
            is_negated: low.is_negated != is_subtraction,
            bias: low.bias,
            width: Width::Halves(upper_term),
            is_subtracted: is_subtraction,
            is_indexed: false,
        });
        self.carry = None;
        Some(())
    }

    fn add_whole(&mut self, index: usize, operand: usize) -> Option<()> {
        let instruction = &self.function.slots[index].instruction;
        let (mut distance, term) = self.constant(index, operand).filter(|_| self.carry.is_none())?;
        // A 32-bit literal is extended with zeros, unless the operand is signed.
        if let (Opcode::SAddNcU64, Value::Literal(word)) = (instruction.opcode(), instruction.operand(operand)?.value())
        {
            distance = word.into();
        }
        self.addresses.push(Address {
            distance,
            term,
            is_negated: false,
            bias: 0,
            width: Width::Whole,
            is_subtracted: false,
            is_indexed: false,
        });
        Some(())
    }

    /// Takes account of an instruction that is no step towards an address.
    fn note_reads(&mut self, facts: &Facts) -> Result<()> {
        let opcode = facts.instruction().opcode();
        let is_arithmetic = matches!(
            opcode,
            Opcode::SAddU32
                | Opcode::SAddI32
                | Opcode::SAddNcU64
                | Opcode::SSubU32
                | Opcode::SSubI32
                | Opcode::SSubNcU64
                | Opcode::VAddCoU32
                | Opcode::VAddNcU64
                | Opcode::VLshlAddU64
        );
        let indexes = is_arithmetic || facts.flags().contains(Flag::MayLoad);
        for &(_, content) in self.registers.iter().filter(|(it, _)| facts.reads().overlaps(Location::Register(*it))) {
            match content {
                Content::PcLow => bail!("it uses the program counter other than by adding a constant"),
                Content::Address(index) => {
                    let address = self.addresses.get_mut(index).context("it uses half of an address")?;
                    address.is_indexed |= indexes;
                }
                Content::PcHigh | Content::Number(_) => {}
            }
        }
        Ok(())
    }

    /// What `s_cmp_ge_i32 number, 0` gives. Edits keep the order of the code, and so the sign of a distance.
    fn sign_test(&self, instruction: &Instruction) -> Option<bool> {
        let Content::Number(number) = self.content(instruction, 0)? else { return None };
        let is_test = instruction.opcode() == Opcode::SCmpGeI32 && instruction.operand(1)?.value() == Value::Int(0);
        is_test.then_some(number.value >= 0)
    }

    fn content(&self, instruction: &Instruction, operand: usize) -> Option<Content> {
        let register = instruction.operand(operand)?.register()?.part(0, 1);
        self.registers.iter().find(|(known, _)| *known == register).map(|&(_, content)| content)
    }

    fn number(&self, slot: usize, operand: usize) -> Option<Number> {
        if let Some(Content::Number(number)) = self.content(&self.function.slots[slot].instruction, operand) {
            return Some(number);
        }
        let (value, term) = self.constant(slot, operand)?;
        Some(Number { value: value as i32, term, is_negated: false, bias: 0 })
    }

    fn constant(&self, slot: usize, operand: usize) -> Option<(i64, Term)> {
        let (value, is_literal) = match self.function.slots[slot].instruction.operand(operand)?.value() {
            Value::Int(value) => (value, false),
            Value::Literal(word) => (word.cast_signed().into(), true),
            Value::Literal64(bits) => (bits.cast_signed(), true),
            _ => return None,
        };
        Some((value, Term { slot, operand, is_literal }))
    }
}

fn result(instruction: &Instruction) -> Option<Register> {
    instruction.operand(instruction.operand_index(OperandName::Sdst)?)?.register()
}
