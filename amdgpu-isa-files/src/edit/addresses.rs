//! Traces the result of `s_getpc_b64` to find the constants that are added to it to form an address.
//!
//! Nothing in a linked file marks those constants, so this module interprets the code's scalar arithmetic.
//!
//! Nothing in a linked file marks those constants, so this runs the scalar arithmetic of the code.

use amdgpu_isa::facts::{Facts, Flag, Location};
use amdgpu_isa::operand::{Register, Value};
use amdgpu_isa::{Instruction, Opcode, OperandName};
use anyhow::{Context, Result, bail, ensure};

use super::function::Function;

/// How many instructions to trace. Compilers add to the program counter right away, so tracing further only costs time.
const MOST_STEPS: usize = 64;

/// A constant operand: the instruction's index in `Function::slots`, and the operand's index in the instruction.
#[derive(Clone, Copy)]
pub struct Term {
    pub slot: usize,
    pub operand: usize,
    pub is_literal: bool,
}

/// A PC-relative address that the code computes.
#[derive(Clone, Copy)]
pub struct Address {
    /// The distance in bytes from the end of the instruction that reads the program counter.
    pub distance: i64,
    /// The constant that supplies the distance, or its low half.
    /// Its value is the distance, negated if `is_negated`, minus `bias`.
    pub term: Term,
    pub is_negated: bool,
    pub bias: i64,
    pub width: Width,
    pub is_subtracted: bool,
    /// Whether later code adds to the address or loads from it, so that it may be the base of a table.
    pub is_indexed: bool,
}

#[derive(Clone, Copy)]
pub enum Width {
    /// The address takes two 32-bit additions. This is the constant of the one for the high half.
    Halves(Term),
    Whole,
}

/// A register value that is derived from one constant: `term` plus `bias`, and then negated if `is_negated`.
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
    /// The low half of the address that has this index in `Walk::addresses`.
    Address(usize),
}

/// Returns the addresses that are computed from the program counter which the instruction in slot `start` reads.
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
    /// Set between the additions of an address's low and high halves: the low operand, and whether it was subtracted.
    carry: Option<(Number, bool)>,
    /// The value of `scc`, if it comes from testing the sign of a known number.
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

    /// Interprets one instruction. Returns `None` if it is not a recognized step in computing an address.
    /// Otherwise the inner option is the content of its destination register, if that needs tracking.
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
            // A far branch may use `s_addc_u32` for the low half, to save `scc` in the lowest bit of the address.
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
            // From GFX12, `s_getpc_b64` returns 48 bits, so code sign-extends the high half.
            Opcode::SSextI32I16 => self.content(instruction, 1).filter(|it| matches!(it, Content::PcHigh)).map(Some),
            Opcode::SMovB32 => Some(Some(Content::Number(self.number(index, 1)?))),
            // Hand-written code uses a label's distance from the literal itself, and then adds the literal's size.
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
        // A 32-bit literal is zero-extended, unless the operand is signed.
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

    /// Checks how an instruction that is not part of an address computation uses the tracked registers.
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

    /// Returns the result of `s_cmp_ge_i32 number, 0` if the number is known.
    /// Edits never reorder code, so they cannot change the sign of a distance.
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
