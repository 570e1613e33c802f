//! Runs scalar instructions as AMD's manuals define them. It panics at one that it does not know.

use std::collections::HashMap;

use amdgpu_isa::{
    Code, CodeItem, Generation, Instruction, Target,
    operand::{NamedRegister, Value},
};

/// The code crosses a multiple of 2^32, so that a lost carry shows, and its address has bit 47 set.
pub const BASE: u64 = 0xffff_8000_ffff_0000;

#[derive(Default)]
pub struct Wave {
    /// The value of each 32-bit register, by name.
    pub registers: HashMap<String, u32>,
    pub scc: bool,
    /// The immediate of each `s_trap` that ran, with `exec`.
    pub traps: Vec<(u64, u64)>,
}

/// Returns the names of an operand's 32-bit registers, or `None` if it is not a register.
fn names(value: Value) -> Option<Vec<String>> {
    match value {
        Value::Register(it) => Some(it.numbers().map(|number| format!("{}{number}", it.file().prefix())).collect()),
        Value::Named(it @ (NamedRegister::Exec | NamedRegister::Vcc)) => {
            Some(["lo", "hi"].map(|half| format!("{}_{half}", it.name())).into())
        }
        Value::Named(it) => Some(vec![it.name().into()]),
        _ => None,
    }
}

impl Wave {
    pub fn set(&mut self, value: Value, bits: u64) {
        self.registers.extend(names(value).unwrap().into_iter().zip([bits as u32, (bits >> 32) as u32]));
    }

    pub fn get(&self, value: Value, is_wide: bool) -> u64 {
        let bits = match value {
            Value::Int(number) => number.cast_unsigned(),
            Value::Float(float) if is_wide => float.get().to_bits(),
            Value::Float(float) => (float.get() as f32).to_bits().into(),
            Value::Literal(word) => word.into(),
            Value::Literal64(bits) | Value::Bits(bits) => bits,
            _ => names(value)
                .unwrap()
                .iter()
                .rev()
                .fold(0, |bits, name| bits << 32 | u64::from(self.registers.get(name).copied().unwrap_or(0))),
        };
        if is_wide { bits } else { bits & 0xffff_ffff }
    }

    fn exec(&self) -> u64 {
        self.get(Value::Named(NamedRegister::Exec), true)
    }

    /// Runs from an offset until `s_endpgm`, and returns that instruction's offset.
    pub fn run(&mut self, code: &Code, start: usize) -> usize {
        let items: HashMap<usize, CodeItem> = code.items().collect();
        let mut offset = start;
        for _ in 0..10_000 {
            let Some(&CodeItem::Instruction(instruction, size)) = items.get(&offset) else {
                panic!("{offset:#x} is no instruction")
            };
            if instruction.opcode().name() == "s_endpgm" {
                return offset;
            }
            offset = self.step(code.target(), &instruction, BASE + (offset + size) as u64).wrapping_sub(BASE) as usize;
        }
        panic!("the code does not end");
    }

    /// Runs one instruction, and returns the address to continue at. `next` is the address of the following one.
    pub fn step(&mut self, target: Target, instruction: &Instruction, next: u64) -> u64 {
        let name = instruction.opcode().name();
        let is_wide = name.ends_with("64");
        let value = |index| instruction.operand(index).unwrap().value();
        let sources = [0, 1, 2]
            .map(|index| instruction.operand(index).filter(|_| !name.contains("wait") && !name.contains("delay")));
        let [first, a, b] = sources.map(|it| it.map_or(0, |it| self.get(it.value(), is_wide)));
        let label = next.wrapping_add_signed(4 * i64::from(instruction.branch_offset().unwrap_or(0)));
        let branch = |is_taken| if is_taken { label } else { next };
        let (exec, exec_register) =
            (self.exec(), Value::Named(if is_wide { NamedRegister::Exec } else { NamedRegister::ExecLo }));
        let sum = |carry: bool| a + b + u64::from(carry);
        let (result, scc) = match name.trim_end_matches("_b32").trim_end_matches("_b64") {
            "s_nop" | "s_delay_alu" | "s_waitcnt_depctr" | "s_wait_alu" | "v_nop" | "global_prefetch_b8" => {
                return next;
            }
            "s_branch" => return label,
            "s_cbranch_scc0" => return branch(!self.scc),
            "s_cbranch_scc1" => return branch(self.scc),
            "s_cbranch_execz" => return branch(exec == 0),
            "s_cbranch_execnz" => return branch(exec != 0),
            "s_setpc" => return first,
            "s_call" | "s_swappc" => {
                self.set(value(0), next);
                return if name == "s_call_b64" { label } else { a };
            }
            "s_trap" => {
                self.traps.push((first, exec));
                return next;
            }
            "s_bitcmp1" | "s_cmp_lg_u32" => {
                self.scc = if name == "s_cmp_lg_u32" { first != a } else { first >> a & 1 == 1 };
                return next;
            }
            "s_getpc" if target.generation() == Generation::Gfx12 => (next & 0xffff_ffff_ffff, None),
            "s_getpc" => (next, None),
            "s_mov" | "v_mov" | "v_accvgpr_write" | "v_accvgpr_read" | "v_accvgpr_mov" => (a, None),
            "s_movk_i32" | "s_sext_i32_i16" => (i64::from(a as i16).cast_unsigned(), None),
            "s_brev" | "v_bfrev" => (a.reverse_bits() >> if is_wide { 0 } else { 32 }, None),
            "v_not" => (!a, None),
            "s_bfm" => (((1 << a) - 1) << b, None),
            "s_pack_ll_b32_b16" => (b << 16 | a & 0xffff, None),
            "s_bitset0" => (first & !(1 << a), None),
            "s_cselect" => (if self.scc { a } else { b }, None),
            "s_add_nc_u64" => (a.wrapping_add(b), None),
            "s_add_u32" => (sum(false), Some(sum(false) >> 32 != 0)),
            "s_addc_u32" => (sum(self.scc), Some(sum(self.scc) >> 32 != 0)),
            "s_lshr" => (a >> b, Some(a >> b != 0)),
            "s_and" => (a & b, Some(a & b != 0)),
            "s_or" => (a | b, Some(a | b != 0)),
            "s_xor" => (a ^ b, Some(a != b)),
            "s_and_not1" => (a & !b, Some(a & !b != 0)),
            operation @ ("s_and_saveexec" | "s_or_saveexec") => {
                let lanes = if operation == "s_or_saveexec" { a | exec } else { a & exec };
                self.set(exec_register, lanes);
                (exec, Some(lanes != 0))
            }
            _ => panic!("the model has no {name}"),
        };
        self.set(value(0), result);
        self.scc = scc.unwrap_or(self.scc);
        next
    }
}
