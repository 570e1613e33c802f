//! Parses LLVM's description of one instruction, and lists how our facts differ from it.

use amdgpu_isa::{
    Counter, Form, Instruction, Target,
    facts::{CounterSet, Facts, Flag, FlagSet, Location, RegisterSet, Role},
    operand::{NamedRegister, RegisterFile, Value},
};

/// LLVM's name for each implicit register, and ours.
const IMPLICIT: [(&str, Location); 6] = [
    ("EXEC", Location::Named(NamedRegister::Exec)),
    ("VCC", Location::Named(NamedRegister::Vcc)),
    ("SCC", Location::Scc),
    ("M0", Location::Named(NamedRegister::M0)),
    ("MODE", Location::Mode),
    ("FLAT_SCR", Location::Named(NamedRegister::FlatScratch)),
];

/// The flags that mean the same here and in LLVM. `SideEffects` is left out, because LLVM sets it on most real
/// (non-pseudo) opcodes.
const FLAGS: [Flag; 9] = [
    Flag::Branch,
    Flag::Call,
    Flag::Commutable,
    Flag::Compare,
    Flag::Convergent,
    Flag::MayLoad,
    Flag::MayStore,
    Flag::Return,
    Flag::Terminator,
];

/// The columns of one row that are compared. Lists are comma-separated.
pub struct Description<'r> {
    bytes: &'r str,
    pub text: &'r str,
    results: &'r str,
    flags: &'r str,
    uses: &'r str,
    defs: &'r str,
    operands: &'r str,
    /// The flags of the pseudo opcode, where one was found.
    pseudo_flags: Option<&'r str>,
}

impl<'r> Description<'r> {
    pub fn parse(line: &'r str) -> Option<Self> {
        let [bytes, text, _, results, _, flags, uses, defs, operands, pseudo, pseudo_flags] =
            *line.split('\t').collect::<Vec<_>>()
        else {
            return None;
        };
        Some(Self {
            bytes,
            text,
            results,
            flags,
            uses,
            defs,
            operands,
            pseudo_flags: (pseudo != "-").then_some(pseudo_flags),
        })
    }

    /// Returns each fact that only we have, such as `+use M0`, or that only LLVM has, such as `-MayLoad`.
    pub fn differences(&self, target: Target) -> Vec<String> {
        let Some(ours) = self.ours(target) else { return vec!["-instruction".to_owned()] };
        let mut differences = Vec::new();
        let mut compare = |fact: &dyn std::fmt::Display, ours: bool, theirs: bool| {
            if ours != theirs {
                differences.push(format!("{}{fact}", if ours { '+' } else { '-' }));
            }
        };
        for (verb, set, listed) in [("use", &ours.reads, self.uses), ("def", &ours.writes, self.defs)] {
            for (name, location) in IMPLICIT {
                // Where an operand names the register, LLVM may or may not list it as well.
                if has(listed, name) || !names(&ours.instruction, location) {
                    compare(
                        &format_args!("{verb} {name}"),
                        set.iter().any(|it| it.overlaps(location)),
                        has(listed, name),
                    );
                }
            }
        }
        for (name, counter) in [("ASYNCcnt", Counter::Async), ("TENSORcnt", Counter::Tensor)] {
            compare(&name, ours.counters.contains(counter), has(self.defs, name));
        }
        for flag in FLAGS {
            let theirs = has(self.flags, flag.name()) || has(self.pseudo_flags.unwrap_or_default(), flag.name());
            // LLVM's real opcodes drop these three flags, so their absence counts only if there is a pseudo opcode.
            let is_lost = matches!(flag, Flag::Commutable | Flag::Compare | Flag::Convergent);
            if theirs || !is_lost || self.pseudo_flags.is_some() {
                compare(&flag, ours.flags.contains(flag), theirs);
            }
        }
        if let Some(facts) = ours.facts {
            compare(&"vector result", has_vector(facts.writes()), self.has_vector_result());
            if ours.instruction.partner().is_none() {
                let constraints = target.constraints(&ours.instruction.into()).ok();
                // An encodable instruction has constraints, unless its early-clobber result overlaps a source.
                let is_early =
                    constraints.as_ref().is_none_or(|it| it.registers().iter().any(|it| it.is_early_clobber()));
                compare(&"early clobber", is_early, self.operands.contains("earlyclobber"));
                for fact in constraints.iter().flat_map(|it| super::constraints::unmatched(it, self.operands)) {
                    compare(&fact, true, false);
                }
            }
            // LLVM ties every DPP and SDWA result, whatever the modifiers.
            if !facts.form().name().contains("dpp") && facts.form() != Form::Sdwa {
                compare(&"tied", is_tied(target, &ours.instruction, &facts), self.operands.contains("tied"));
            }
        }
        differences
    }

    /// Returns our facts. LLVM also describes instructions that break a rule across operands, and for those this falls
    /// back to the facts of the form.
    fn ours(&self, target: Target) -> Option<Ours> {
        let bytes = hex::decode(self.bytes).ok()?;
        let decoded = target.decode(&bytes).ok().filter(|&(_, size)| size == bytes.len());
        let instruction = decoded.map(|(instruction, _)| instruction).or_else(|| target.parse(self.text).ok())?;
        let (reads, writes, flags, counters) = Default::default();
        let mut ours = Ours { instruction, facts: target.facts(&instruction).ok(), reads, writes, flags, counters };
        if let Some(facts) = ours.facts {
            ours.add(facts.reads(), facts.writes(), facts.flags(), facts.counters());
            return Some(ours);
        }
        for opcode in [Some(instruction.opcode()), instruction.partner()].into_iter().flatten() {
            let form = target.form_facts(opcode, instruction.form()?)?;
            ours.add(form.implicit_uses(), form.implicit_defs(), form.flags(), form.counters());
        }
        // A pair reads `vcc` through an operand that its text does not show.
        if instruction.partner().is_some() && names(&instruction, NamedRegister::Vcc.into()) {
            ours.reads.push(NamedRegister::Vcc.into());
        }
        Some(ours)
    }

    fn has_vector_result(&self) -> bool {
        self.results != "0" && self.operands.starts_with(['V', 'A'])
    }
}

struct Ours {
    instruction: Instruction,
    facts: Option<Facts>,
    reads: Vec<Location>,
    writes: Vec<Location>,
    flags: FlagSet,
    counters: CounterSet,
}

impl Ours {
    fn add(&mut self, reads: RegisterSet, writes: RegisterSet, flags: FlagSet, counters: CounterSet) {
        self.reads.extend(reads);
        self.writes.extend(writes);
        (self.flags, self.counters) = (self.flags.union(flags), self.counters.union(counters));
    }
}

fn has(list: &str, name: &str) -> bool {
    list.split(',').any(|item| item == name)
}

fn has_vector(set: RegisterSet) -> bool {
    set.iter()
        .any(|location| matches!(location, Location::Register(it) if matches!(it.file(), RegisterFile::Vgpr | RegisterFile::Agpr)))
}

fn names(instruction: &Instruction, location: Location) -> bool {
    instruction.operands().any(|operand| match operand.value() {
        Value::Named(NamedRegister::SrcScc) => location == Location::Scc,
        Value::Named(NamedRegister::SrcVccz) => location == NamedRegister::Vcc.into(),
        Value::Named(NamedRegister::SrcExecz) => location == NamedRegister::Exec.into(),
        Value::Named(named) => location.overlaps(named.into()),
        _ => false,
    })
}

fn is_tied(target: Target, instruction: &Instruction, facts: &Facts) -> bool {
    let opcodes = [Some(instruction.opcode()), instruction.partner()].into_iter().flatten();
    let mut operands = opcodes.filter_map(|it| target.form_facts(it, facts.form())).flat_map(|form| form.operands());
    operands.any(|it| it.role() == Role::Tied || it.role() == Role::Returns && !facts.writes().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_on_one_side_is_reported() {
        let differences = |line| Description::parse(line).unwrap().differences(Target::GFX900);
        assert_eq!(differences("\ts_not_b32 s0, s1\t\t1\t2\t-\t-\tSCC\tSReg_32\t-\t-"), [""; 0]);
        let wrong = "\ts_not_b32 s0, s1\t\t1\t2\tMayLoad\tM0\t-\tSReg_32\t-\t-";
        assert_eq!(differences(wrong), ["-use M0", "+def SCC", "-MayLoad"]);
    }
}
