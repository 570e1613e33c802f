//! Checks that a decoded instruction means what was requested. The value that the hardware reads from a constant is
//! computed by the manuals' rules, with none of the library's code.

use amdgpu_isa::{
    Instruction, Modifier, Operand, OperandName, Target,
    facts::{OperandFacts, ValueType},
    operand::{Half, NamedRegister, Register, Value},
};

use super::Request;

pub struct Float {
    pub value: f64,
    half: u64,
    bfloat: u64,
}

/// Floats that every float type represents exactly.
pub const FLOATS: &[Float] = &[
    Float { value: 0.0, half: 0, bfloat: 0 },
    Float { value: -0.0, half: 0x8000, bfloat: 0x8000 },
    Float { value: 1.0, half: 0x3c00, bfloat: 0x3f80 },
    Float { value: -0.5, half: 0xb800, bfloat: 0xbf00 },
    Float { value: 3.0, half: 0x4200, bfloat: 0x4040 },
    Float { value: 10.0, half: 0x4900, bfloat: 0x4120 },
];

pub fn compare(target: Target, request: &Request, decoded: &Instruction) -> Result<(), String> {
    let (asked, text) = (&request.instruction, target.display(decoded).to_string());
    let differs = |what: &str| Err(format!("{what} differs in `{text}`"));
    if (decoded.opcode(), decoded.partner()) != (asked.opcode(), asked.partner()) {
        return differs("the opcode");
    }
    if asked.form().is_some_and(|form| decoded.form() != Some(form)) {
        return differs("the form");
    }
    let opcodes = [Some(decoded.opcode()), decoded.partner()].into_iter().flatten();
    let places = opcodes.flat_map(|opcode| target.form_facts(opcode, decoded.form().unwrap()).unwrap().operands());
    for ((&asked, got), place) in request.operands.iter().zip(decoded.operands()).zip(places) {
        if !(Site { target, request, place }).agree(asked, got) {
            return differs(place.name().name());
        }
    }
    for &modifier in Modifier::ALL {
        let number = request.numbers.iter().find(|it| it.0 == modifier).map(|it| it.1).or(asked.modifier(modifier));
        // If the operands name register halves, the halves carry the same information as `op_sel`.
        let is_in_halves = modifier == Modifier::OpSel && text.contains(".h");
        if decoded.modifier(modifier) != number && !is_in_halves {
            return differs(modifier.name());
        }
    }
    let missing = request.names.iter().find(|&&name| !text.split(' ').any(|word| word == name));
    missing.map_or(Ok(()), |name| differs(name))
}

struct Site<'r> {
    target: Target,
    request: &'r Request,
    place: OperandFacts,
}

impl Site<'_> {
    fn agree(&self, asked: Operand, got: Operand) -> bool {
        let modifiers = |it: Operand| (it.is_neg(), it.is_abs(), it.is_sext());
        let is_same = match (asked.value(), got.value()) {
            (Value::Register(asked), Value::Register(got)) => self.registers_agree(asked, got),
            // An image sample with no result is encoded as if its result were v0.
            (Value::Off, Value::Register(got)) => self.place.name() == OperandName::Vdata && got.first() == 0,
            // `null` adds nothing to an address, so `off` and an offset of 0 are encoded as `null`.
            (Value::Named(NamedRegister::Null), Value::Off) => self.place.name() == OperandName::Saddr,
            (Value::Named(NamedRegister::Null), Value::Int(0)) => self.place.name() == OperandName::Offset,
            // One register is also a list of one.
            (Value::Register(asked), Value::List(got)) => got.iter().flat_map(Register::numbers).eq(asked.numbers()),
            (asked, got) if self.place.value_type() == ValueType::Immediate => self.immediates_agree(asked, got),
            (asked, got) => asked == got || self.bits(asked).is_some_and(|bits| self.bits(got) == Some(bits)),
        };
        is_same && modifiers(asked) == modifiers(got)
    }

    fn registers_agree(&self, asked: Register, got: Register) -> bool {
        let is_picked = self.modifier(Modifier::OpSel) != 0;
        let has_half =
            asked.half() == got.half() || asked.half().is_none() && (got.half() == Some(Half::Low) || is_picked);
        // The bytes of an image instruction do not always give the width of its address.
        let is_image = self.request.instruction.opcode().name().starts_with("image_");
        let has_width = asked.count() == got.count() || is_image && self.place.name() == OperandName::Vaddr;
        (asked.file(), asked.first()) == (got.file(), got.first()) && has_half && has_width
    }

    fn immediates_agree(&self, asked: Value, got: Value) -> bool {
        let number = match got {
            Value::Int(number) => number,
            Value::Packed(packed) => packed.bits_for(self.target).unwrap().into(),
            _ => return asked == got,
        };
        match asked {
            // An unsigned field accepts -1 to mean all ones.
            Value::Int(asked) => number == asked || asked < 0 && number == asked & 0xffff,
            Value::Bits(asked) => number == asked as i64 || number & 0xffff == asked as i64,
            _ => false,
        }
    }

    fn modifier(&self, modifier: Modifier) -> i64 {
        self.request.instruction.modifier(modifier).unwrap_or(0)
    }

    /// Returns the operand's type and its bit offset in the word. A source of a mixed-precision operation has 16 bits
    /// only if its `op_sel_hi` bit is set.
    fn reading(&self) -> (ValueType, u32) {
        let opcode = self.request.instruction.opcode().name();
        let sources = [OperandName::Src0, OperandName::Src1, OperandName::Src2];
        let index = sources.iter().position(|&name| name == self.place.name()).filter(|_| opcode.contains("_mix"));
        let is_set = |modifier, index: usize| self.modifier(modifier) >> index & 1 == 1;
        match index {
            Some(index) if is_set(Modifier::OpSelHi, index) => {
                let half = if opcode.contains("bf16") { ValueType::Bf16 } else { ValueType::F16 };
                (half, 16 * u32::from(is_set(Modifier::OpSel, index)))
            }
            Some(_) => (ValueType::F32, 0),
            None => (self.place.value_type(), 0),
        }
    }

    /// Returns the bits that the hardware reads for a constant, or `None` if they cannot represent its value.
    fn bits(&self, value: Value) -> Option<u64> {
        use ValueType::*;
        let (value_type, shift) = self.reading();
        let width = match value_type {
            B16 | F16 | Bf16 => 16,
            B64 | I64 | F64 => 64,
            _ => 32,
        };
        let bits = match (value, value_type) {
            (Value::Int(number), _) => {
                let room = if self.request.instruction.opcode().name().contains("_mix") { 32 } else { width };
                (-(1 << (room - 1))..1 << room).contains(&i128::from(number)).then_some(number as u64 >> shift)?
            }
            (Value::Bits(bits) | Value::Literal64(bits), _) => bits >> shift,
            (Value::Literal(word), I64) => word as i32 as u64,
            (Value::Literal(word), F64) => u64::from(word) << 32,
            (Value::Literal(word), _) => u64::from(word) >> shift,
            (Value::Float(float), _) => float_bits(float.get(), value_type)?,
            _ => return None,
        };
        Some(bits & u64::MAX >> (64 - width))
    }
}

fn float_bits(value: f64, value_type: ValueType) -> Option<u64> {
    use ValueType::*;
    let known = || FLOATS.iter().find(|float| float.value.to_bits() == value.to_bits());
    match value_type {
        F16 | PackedF16 => Some(known()?.half),
        Bf16 | PackedBf16 => Some(known()?.bfloat),
        B64 | I64 | F64 => Some(value.to_bits()),
        _ => Some((value as f32).to_bits().into()),
    }
}
