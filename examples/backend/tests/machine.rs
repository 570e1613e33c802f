//! An interpreter that runs a kernel's assembly text, one wave at a time. It implements the hardware's rules
//! independently, without using the library.
//!
//! It panics if the code reads an uninitialized register, exceeds its register counts, uses a register before an
//! outstanding memory access has finished with it, or accesses memory outside its arrays.

use std::collections::HashMap;

/// A map from byte addresses to 32-bit words.
pub type Memory = HashMap<u64, u32>;

/// A register, as its file's prefix and its number. `vcc` and `exec` are treated as files of two registers.
type Name = (String, u32);

pub struct Wave<'a> {
    pub chip: &'a str,
    pub lanes: usize,
    pub is_clustered: bool,
    pub vgprs: u32,
    pub sgprs: u32,
    pub memory: &'a mut Memory,
    /// Each register's value in every lane. A scalar register has the same value in all lanes.
    pub registers: HashMap<Name, Vec<Option<u32>>>,
    pub in_flight: Vec<Access>,
}

pub struct Access {
    counter: &'static str,
    registers: Vec<Name>,
    may_be_read: bool,
    is_in_order: bool,
}

fn names(operand: &str) -> Option<Vec<Name>> {
    let (file, numbers) = match operand {
        "vcc" | "exec" => (operand, "0:1"),
        "vcc_lo" | "exec_lo" => (operand.trim_end_matches("_lo"), "0"),
        _ => operand.split_at(operand.find(|it: char| !it.is_ascii_lowercase()).filter(|&at| at > 0)?),
    };
    let numbers = numbers.trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    Some((first.parse().ok()?..=last.parse().ok()?).map(|number| (file.into(), number)).collect())
}

fn constant(text: &str) -> u32 {
    match text.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).unwrap(),
        None if text == "null" => 0,
        None if text.contains('.') => text.parse::<f32>().unwrap().to_bits(),
        None => text.parse::<i32>().unwrap().cast_unsigned(),
    }
}

impl Wave<'_> {
    /// Sets a scalar register or pair, by writing the value to every lane.
    pub fn set(&mut self, operand: &str, value: u64) {
        (0..self.lanes).for_each(|lane| self.write(operand, lane, value));
    }

    pub fn write(&mut self, operand: &str, lane: usize, value: u64) {
        for (word, name) in names(operand).unwrap().into_iter().enumerate() {
            let limit = [("v", self.vgprs), ("s", self.sgprs)].into_iter().find(|(file, _)| *file == name.0);
            assert!(limit.is_none_or(|(_, count)| name.1 < count), "{operand} was not allocated");
            assert!(!self.in_flight.iter().any(|it| it.registers.contains(&name)), "{operand} is written too soon");
            self.registers.entry(name).or_insert(vec![None; self.lanes])[lane] = Some((value >> (32 * word)) as u32);
        }
    }

    /// Reads an operand in one lane. For a buffer descriptor, it returns the base address.
    fn read(&self, operand: &str, lane: usize) -> u64 {
        const SIGN: u64 = 1 << 31;
        match (operand.strip_prefix('-'), operand.strip_prefix('|')) {
            (Some(inner), _) if inner.starts_with(['v', '|']) => return self.read(inner, lane) ^ SIGN,
            (_, Some(inner)) => return self.read(inner.trim_end_matches('|'), lane) & !SIGN,
            _ => {}
        }
        let Some(names) = names(operand) else { return constant(operand).into() };
        names.iter().rev().fold(0, |value, name| {
            let is_early = self.in_flight.iter().any(|it| !it.may_be_read && it.registers.contains(name));
            assert!(!is_early, "{operand} is read too soon");
            value << 32 | u64::from(self.registers[name][lane].expect("it has a value"))
        })
    }

    pub fn exec(&self) -> &'static str {
        if self.lanes == 64 { "exec" } else { "exec_lo" }
    }

    fn active(&self) -> Vec<usize> {
        let mask = self.read(self.exec(), 0);
        (0..self.lanes).filter(|lane| mask >> lane & 1 != 0).collect()
    }

    pub fn run(&mut self, listing: &str) {
        let lines: Vec<&str> = listing.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let mut next = 0;
        for _ in 0..100_000 {
            let words: Vec<&str> = lines[next].split([' ', ',']).filter(|word| !word.is_empty()).collect();
            let find = |label| lines.iter().position(|line| line.strip_suffix(':') == Some(label)).unwrap();
            next += 1;
            match words[..] {
                ["s_endpgm"] => return,
                ["s_branch", to] => next = find(to),
                ["s_cbranch_execz", to] if self.active().is_empty() => next = find(to),
                ["s_cbranch_execnz", to] if !self.active().is_empty() => next = find(to),
                ["s_cbranch_execz" | "s_cbranch_execnz" | "s_nop" | "s_setreg_imm32_b32", ..] => {}
                ["s_delay_alu" | "s_wait_alu" | "s_waitcnt_depctr" | "v_nop" | "global_prefetch_b8", ..] => {}
                ["s_mov_b32", "null", _] | [";", ..] => {}
                [label] if label.ends_with(':') => {}
                _ => self.execute(words[0].trim_end_matches("_e32").trim_end_matches("_e64"), &words[1..]),
            }
        }
        panic!("the kernel does not end");
    }

    fn execute(&mut self, mnemonic: &str, operands: &[&str]) {
        match (mnemonic, operands) {
            ("s_waitcnt", counters) => {
                for (counter, count) in counters.iter().map(|it| it.trim_end_matches(')').split_once('(').unwrap()) {
                    self.wait(counter, constant(count));
                }
            }
            (_, [count]) if let Some(counter) = mnemonic.strip_prefix("s_wait_") => self.wait(counter, constant(count)),
            ("s_mov_b32" | "s_mov_b64", [to, a]) => self.set(to, self.read(a, 0)),
            ("s_getreg_b32", [to, "hwreg(HW_REG_IB_STS2", "6", "4)"]) => self.set(to, self.is_clustered.into()),
            ("s_cmp_eq_u32", [a, b]) => self.set("scc0", (self.read(a, 0) == self.read(b, 0)).into()),
            ("s_cselect_b32", [to, a, b]) => self.set(to, self.read(if self.read("scc0", 0) == 1 { a } else { b }, 0)),
            (_, [to, a, b]) if let Some(operation) = scalar_operation(mnemonic) => {
                self.set(to, operation(self.read(a, 0), self.read(b, 0)));
            }
            ("v_cmp_le_u32", [to, a, b]) => {
                let set = self.active().into_iter().filter(|&lane| self.read(a, lane) <= self.read(b, lane));
                self.set(to, set.map(|lane| 1 << lane).sum());
            }
            ("v_add_i32" | "v_add_u32" | "v_addc_u32", [to, carry, a, b, carry_in @ ..]) => {
                let mut carries = 0;
                for lane in self.active() {
                    let carry_in = carry_in.first().map_or(0, |mask| self.read(mask, lane) >> lane & 1);
                    let sum = self.read(a, lane) + self.read(b, lane) + carry_in;
                    self.write(to, lane, sum);
                    carries |= sum >> 32 << lane;
                }
                self.set(carry, carries);
            }
            (_, [to, base, offset]) if mnemonic.starts_with("s_load") => {
                let scale = if self.is(&["gfx6", "gfx7"]) { 4 } else { 1 };
                let address = self.read(base, 0) + scale * self.read(offset, 0);
                let words = (0..names(to).unwrap().len() as u64).rev().map(|word| self.memory[&(address + 4 * word)]);
                self.set(to, words.fold(0, |value, word| value << 32 | u64::from(word)));
                self.start(if self.is(&["gfx12"]) { "kmcnt" } else { "lgkmcnt" }, &[to], false, false);
            }
            _ if mnemonic.contains("_load_") || mnemonic.contains("_store_") => self.access(mnemonic, operands),
            (_, [to, sources @ ..]) => {
                for lane in self.active() {
                    let sources: Vec<u32> = sources.iter().map(|source| self.read(source, lane) as u32).collect();
                    self.write(to, lane, arithmetic(mnemonic, &sources).into());
                }
            }
            _ => panic!("unknown instruction {mnemonic}"),
        }
    }

    fn access(&mut self, mnemonic: &str, operands: &[&str]) {
        let (is_load, is_flat) = (mnemonic.contains("_load_"), mnemonic.starts_with("flat"));
        let data = usize::from(!is_load && !mnemonic.starts_with("buffer"));
        let mut addends: Vec<&str> = operands.iter().copied().filter(|&it| it != "offen").collect();
        let data = addends.remove(data);
        if is_load {
            // Addresses are translated in order, so earlier accesses can no longer replay when this load writes.
            let reads_data = |it: &Access| it.counter == "xcnt" && it.registers.contains(&names(data).unwrap()[0]);
            self.finish_translations_before(self.in_flight.iter().rposition(reads_data).map_or(0, |last| last + 1));
        }
        for lane in self.active() {
            let address = addends.iter().map(|it| self.read(it, lane)).sum();
            let old = self.memory[&address];
            if is_load {
                self.write(data, lane, old.into());
            } else {
                self.memory.insert(address, self.read(data, lane) as u32);
            }
        }
        if self.is(&["gfx125"]) {
            addends.push(self.exec());
            addends.extend((!is_load).then_some(data));
            self.start("xcnt", &addends, true, true);
        }
        if is_load {
            self.start(if self.is(&["gfx12"]) { "loadcnt" } else { "vmcnt" }, &[data], false, !is_flat);
            if is_flat {
                self.start("lgkmcnt", &[data], false, false);
            }
        } else if self.is(&["gfx6"]) {
            self.start("expcnt", &[data], true, true);
        }
    }

    fn finish_translations_before(&mut self, position: usize) {
        self.in_flight.extract_if(..position, |access| access.counter == "xcnt").for_each(drop);
    }

    fn is(&self, families: &[&str]) -> bool {
        families.iter().any(|family| self.chip.starts_with(family))
    }

    fn start(&mut self, counter: &'static str, operands: &[&str], may_be_read: bool, is_in_order: bool) {
        let registers = operands.iter().flat_map(|operand| names(operand).unwrap()).collect();
        self.in_flight.push(Access { counter, registers, may_be_read, is_in_order });
    }

    /// Completes only the accesses that this wait guarantees to have finished.
    fn wait(&mut self, counter: &str, count: u32) {
        let counted = || self.in_flight.iter().filter(|access| access.counter == counter);
        if count == 0 || counted().all(|access| access.is_in_order) {
            let finished = counted().count().saturating_sub(count as usize);
            let positions = (0..self.in_flight.len()).filter(|&it| self.in_flight[it].counter == counter);
            // A load that has finished has had its address translated, and so have all earlier accesses.
            let translated = positions.take(finished).last().filter(|_| counter == "loadcnt");
            self.finish_translations_before(translated.unwrap_or(0));
            self.in_flight.extract_if(.., |access| access.counter == counter).take(finished).for_each(drop);
        }
    }
}

fn scalar_operation(mnemonic: &str) -> Option<fn(u64, u64) -> u64> {
    Some(match mnemonic {
        "s_lshl_b32" => |a, b| a << b,
        "s_lshl2_add_u32" => |a, b| 4 * a + b,
        "s_add_co_i32" => |a, b| a + b,
        "s_sub_co_i32" => |a, b| a - b,
        "s_mul_i32" => |a, b| a * b,
        "s_bfe_u32" => |a, field| a >> (field & 31) & ((1 << (field >> 16)) - 1),
        "s_andn2_b32" | "s_andn2_b64" | "s_and_not1_b32" | "s_and_not1_b64" => |a, b| a & !b,
        _ => return None,
    })
}

fn arithmetic(mnemonic: &str, sources: &[u32]) -> u32 {
    let float = |index: usize| f32::from_bits(sources[index]);
    match mnemonic {
        "v_mov_b32" => sources[0],
        "v_or_b32" => sources[0] | sources[1],
        "v_lshlrev_b32" => sources[1] << sources[0],
        "v_add_u32" | "v_add_nc_u32" => sources[0].wrapping_add(sources[1]),
        "v_add_f32" => (float(0) + float(1)).to_bits(),
        "v_sub_f32" => (float(0) - float(1)).to_bits(),
        "v_subrev_f32" => (float(1) - float(0)).to_bits(),
        "v_mul_f32" => (float(0) * float(1)).to_bits(),
        "v_min_f32" | "v_min_num_f32" => float(0).min(float(1)).to_bits(),
        "v_max_f32" | "v_max_num_f32" => float(0).max(float(1)).to_bits(),
        _ => panic!("unknown instruction {mnemonic}"),
    }
}
