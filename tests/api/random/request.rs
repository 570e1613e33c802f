//! Generates a random instruction, and records the operands and modifiers that were requested.

use amdgpu_isa::{
    Form, Instruction, Modifier, Opcode, Operand, Target,
    facts::{FormFacts, ImmediateRange, OperandFacts, ValueType},
    operand::*,
    ops,
    symbol::{Dim, Hint, Scope, Select},
};
use fastrand::Rng;

use super::meaning::FLOATS;

/// Integers at the limits of the inline constants and of each width, and the bit patterns of inline floats.
const INTEGERS: &[i64] = &[
    0,
    1,
    64,
    65,
    -1,
    -16,
    -17,
    0x3c00,
    0x3f80,
    0x4248,
    0x7fff,
    0x8000,
    40_000,
    0xffff,
    -0x8000,
    -80_000,
    0x1_0000,
    0x3c00_3c00,
    0x3f80_0000,
    0x3ff0_0000,
    0x4120_0000,
    0x8000_0000,
    0xffff_ffff,
    -0x8000_0000,
    1 << 32,
    0x3ff0 << 48,
    0x4008 << 48,
    0x1234_5678_9abc,
    i64::MIN,
];

type Setter = (Modifier, &'static str, fn(Instruction) -> Instruction);

/// Setters that take a name, each with the text that must then be printed.
const SETTERS: &[Setter] = &[
    (Modifier::Th, "th:TH_LOAD_NT", |it| it.th(Hint::LoadNt)),
    (Modifier::Th, "th:TH_LOAD_LU", |it| it.th(Hint::LoadLu)),
    (Modifier::Th, "th:TH_LOAD_BYPASS", |it| it.th(Hint::LoadBypass)),
    (Modifier::Th, "th:TH_STORE_HT", |it| it.th(Hint::StoreHt)),
    (Modifier::Th, "th:TH_STORE_WB", |it| it.th(Hint::StoreWb)),
    (Modifier::Th, "th:TH_STORE_BYPASS", |it| it.th(Hint::StoreBypass)),
    (Modifier::Th, "th:TH_ATOMIC_NT", |it| it.th(Hint::AtomicNt)),
    (Modifier::Th, "th:TH_ATOMIC_RETURN", |it| it.th(Hint::AtomicReturn)),
    (Modifier::Scope, "scope:SCOPE_SE", |it| it.scope(Scope::Se)),
    (Modifier::Scope, "scope:SCOPE_SYS", |it| it.scope(Scope::Sys)),
    (Modifier::DppCtrl, "quad_perm:[3,2,1,0]", |it| it.quad_perm([3, 2, 1, 0])),
    (Modifier::DppCtrl, "row_shl:15", |it| it.row_shl(15)),
    (Modifier::DppCtrl, "row_shr:16", |it| it.row_shr(16)),
    (Modifier::DppCtrl, "row_ror:0", |it| it.row_ror(0)),
    (Modifier::DppCtrl, "wave_rol:1", |it| it.wave_rol(1)),
    (Modifier::DppCtrl, "row_bcast:31", |it| it.row_bcast(31)),
    (Modifier::DppCtrl, "row_xmask:3", |it| it.row_xmask(3)),
    (Modifier::Dpp8, "dpp8:[7,6,5,4,3,2,1,0]", |it| it.dpp8([7, 6, 5, 4, 3, 2, 1, 0])),
    (Modifier::Omod, "mul:4", |it| it.mul(4)),
    (Modifier::Omod, "div:4", |it| it.div(4)),
    (Modifier::Src0Sel, "src0_sel:WORD_1", |it| it.src0_sel(Select::Word1)),
    (Modifier::Dim, "dim:SQ_RSRC_IMG_CUBE", |it| it.dim(Dim::Cube)),
];

#[derive(Debug)]
pub struct Request {
    pub instruction: Instruction,
    pub operands: Vec<Operand>,
    /// The modifiers that were set by number.
    pub numbers: Vec<(Modifier, i64)>,
    /// The text of those that were set by name.
    pub names: Vec<&'static str>,
}

impl Request {
    pub fn random(rng: &mut Rng, target: Target, opcodes: &[Opcode]) -> Self {
        let opcode = opcodes[rng.usize(..opcodes.len())];
        let form = rng.choice(target.forms(opcode).collect::<Vec<_>>()).unwrap();
        if !is_dual(form) {
            let request = Self::in_form(rng, target.form_facts(opcode, form).unwrap());
            let instruction = if rng.bool() { request.instruction.with_form(form) } else { request.instruction };
            return Self { instruction, ..request };
        }
        let partners: Vec<_> = opcodes.iter().filter_map(|&opcode| target.form_facts(opcode, form)).collect();
        let [x, y] = [(); 2].map(|()| {
            let facts = partners[rng.usize(..partners.len())];
            Self::in_form(rng, facts)
        });
        let operands = [x.operands, y.operands].concat();
        Self { instruction: ops::dual(x.instruction, y.instruction), operands, ..y }
    }

    fn in_form(rng: &mut Rng, form: FormFacts) -> Self {
        let operands: Vec<Operand> = form.operands().map(|facts| operand(rng, facts)).collect();
        let set = |instruction: Instruction, (index, &operand)| instruction.with_operand(index, operand);
        let instruction = operands.iter().enumerate().fold(Instruction::new(form.opcode()), set);
        let mut request = Self { instruction, operands, numbers: Vec::new(), names: Vec::new() };

        let mut modifiers: Vec<_> =
            Modifier::ALL.iter().filter_map(|&it| Some((it, form.modifier_range(it)?))).collect();
        rng.shuffle(&mut modifiers);
        for (modifier, range) in modifiers {
            let is_needed = request.instruction.modifier(modifier).is_none();
            if is_needed || rng.u8(..4) == 0 {
                request.set(rng, modifier, range);
            }
        }
        request
    }

    fn set(&mut self, rng: &mut Rng, modifier: Modifier, range: ImmediateRange) {
        let setters: Vec<&Setter> = SETTERS.iter().filter(|setter| setter.0 == modifier).collect();
        if let Some(&(_, name, set)) = rng.choice(setters).filter(|_| rng.u8(..4) != 0) {
            self.instruction = set(self.instruction);
            self.names.push(name);
        } else {
            let number = number_near(rng, range);
            self.instruction = self.instruction.with_modifier(modifier, number);
            self.numbers.push((modifier, number));
        }
    }
}

fn is_dual(form: Form) -> bool {
    matches!(form, Form::Vopd | Form::Vopd3)
}

fn number_near(rng: &mut Rng, range: ImmediateRange) -> i64 {
    match rng.u8(..16) {
        0 => range.min() - 1,
        1 => range.max() + 1,
        2 => range.min(),
        3 => range.max(),
        _ => rng.i64(range.min()..=range.max()),
    }
}

fn operand(rng: &mut Rng, facts: OperandFacts) -> Operand {
    let takes_constants = facts.accepts_inline_constant() || facts.accepts_literal();
    let operand = match (rng.u8(..8), facts.range()) {
        (0, Some(range)) => bits(number_near(rng, range) as u64).any(),
        (1..4, Some(range)) => int(number_near(rng, range)).any(),
        (0..3, None) if takes_constants => constant(rng),
        _ => match (register(rng, facts), facts.range()) {
            (Some(register), _) => register,
            (None, Some(_)) => int(rng.i64(0..64)).any(),
            (None, None) if takes_constants => constant(rng),
            (None, None) => OFF,
        },
    };
    match rng.u8(..40) {
        0..3 => operand.neg(),
        3..5 => operand.abs(),
        5 => operand.sext(),
        _ => operand,
    }
}

fn constant(rng: &mut Rng) -> Operand {
    let integer = INTEGERS[rng.usize(..INTEGERS.len())];
    let constant = match rng.u8(..12) {
        0..4 => float(FLOATS[rng.usize(..FLOATS.len())].value),
        4..8 => int(integer),
        8..10 => bits(integer as u64),
        10 => literal(integer as u32),
        _ => literal64(integer as u64),
    };
    constant.any()
}

fn register(rng: &mut Rng, facts: OperandFacts) -> Option<Operand> {
    let accepts = facts.accepts().to_string();
    let count = facts.dwords().unwrap_or_else(|| rng.choice([1, 1, 1, 2, 2, 3, 4]).unwrap());
    let files = [RegisterFile::Vgpr, RegisterFile::Vgpr, RegisterFile::Agpr, RegisterFile::Sgpr];
    let file = rng.choice(files.into_iter().filter(|&file| facts.accepts_file(file)).collect::<Vec<_>>());
    if accepts.contains("off") && rng.bool() {
        return Some(OFF);
    } else if accepts.contains("vcc") && (file.is_none() || rng.u8(..8) == 0) {
        let [vcc, exec] = if count == 1 { [VCC_LO, EXEC_HI] } else { [VCC, EXEC] };
        return rng.choice([vcc, vcc, vcc, vcc, exec, M0, NULL]).map(Operand::any);
    }
    let alignment = if count == 1 || rng.u8(..16) == 0 { 1 } else { 4 };
    let end = if file? == RegisterFile::Sgpr { 108 } else { rng.choice([128, 258]).unwrap() };
    let register = Register::new(file?, rng.u32(..end) / alignment * alignment, count);
    let is_half = matches!(facts.value_type(), ValueType::B16 | ValueType::F16 | ValueType::Bf16) && rng.u8(..4) == 0;
    Some(register.with_half(rng.choice([Half::Low, Half::High]).filter(|_| is_half)).operand())
}
