//! The text of an [`EncodeError`]. It is built in `const fn`s so that `encode!` can show it.

use core::fmt;

use super::{EncodeError, ModifierRule, OperandClasses, OperandRule};
use crate::{
    isa::{Chip, Classes, GATHER_DMASKS, Generation, Modifier, NAMESAKES, Opcode, class::*},
    message::Message,
    operand::Register,
};

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message().as_str())
    }
}

impl fmt::Display for OperandClasses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Message::new().classes(self.0).as_str())
    }
}

impl EncodeError {
    pub(crate) const fn message(&self) -> Message {
        let mut message = Message::new();
        let m = &mut message;
        match *self {
            Self::Unsupported { chip, opcode } => {
                m.text(chip.name()).text(" has no ").text(opcode.name()).alternative(opcode, chip)
            }
            Self::MissingFeature { chip, opcode, feature } => m
                .text(opcode.name())
                .text(": this needs ")
                .text(feature.name())
                .text(", which ")
                .text(chip.name())
                .text(" lacks"),
            Self::ExcludedByFeature { chip, opcode, feature } => m
                .text(opcode.name())
                .text(": ")
                .text(chip.name())
                .text(" has ")
                .text(feature.name())
                .text(", which rules this out"),
            Self::WaveSize { opcode, needs } => {
                m.text(opcode.name()).text(": this needs wave").number(needs.lanes() as i64)
            }
            Self::NoSuchForm { chip, opcode, form } => {
                m.text(opcode.name()).text(" has no ").text(form.name()).text(" form on ").text(chip.name());
                m.text("; leave the form open to get one that it has")
            }
            Self::CannotPair { chip, opcode, is_second } => {
                m.text(opcode.name()).text(" cannot be the ").text(if is_second { "second" } else { "first" });
                m.text(" half of a dual-issue pair on ").text(chip.name())
            }
            Self::NeedsPartner { opcode } => m.text(opcode.name()).text(" exists only as half of a dual-issue pair"),
            Self::NoSuchOperand { opcode } => m.text(opcode.name()).text(" was given an operand that it does not take"),
            Self::Operand { chip, name, register, rule, .. } => {
                m.text(name.name()).text(": ").operand_rule(rule, register, chip)
            }
            Self::Modifier { chip, modifier, rule } => {
                m.text(modifier.name()).text(": ").modifier_rule(rule, modifier, chip)
            }
        };
        message
    }
}

impl Message {
    const fn alternative(&mut self, opcode: Opcode, chip: Chip) -> &mut Self {
        each!(&[first, second] in NAMESAKES => {
            let other = if first as u16 == opcode as u16 { second } else { first };
            let is_pair = first as u16 == opcode as u16 || second as u16 == opcode as u16;
            if is_pair && other.generations() & chip.generation().bit() != 0 {
                return self.text("; its instruction with the same mnemonic has the builder ").text(other.name());
            }
        });
        self.homes(opcode)
    }

    const fn homes(&mut self, opcode: Opcode) -> &mut Self {
        let mut separator = "; it is on ";
        each!(generation in Generation::ALL => {
            if opcode.generations() & generation.bit() != 0 {
                self.text(separator).text(generation.name());
                separator = ", ";
            }
        });
        self
    }

    const fn classes(&mut self, mut classes: Classes) -> &mut Self {
        const NAMES: [(Classes, &str); 12] = [
            (VGPR, "a VGPR"),
            (AGPR, "an AGPR"),
            (SGPR, "an SGPR"),
            (VCC, "vcc"),
            (EXEC, "exec"),
            (M0, "m0"),
            (NULL, "null"),
            (INLINE, "an inline constant"),
            (LITERAL, "a literal"),
            (IMMEDIATE, "an integer"),
            (LIST, "a list of VGPRs"),
            (OFF, "off"),
        ];
        classes &= !(EXEC_HI | STATUS | APERTURE | LDS_DIRECT);
        each!(&(class, name) in &NAMES => {
            if classes & class != 0 {
                classes &= !class;
                self.text(name).text(match classes.count_ones() {
                    0 => "",
                    1 => " or ",
                    _ => ", ",
                });
            }
        });
        self
    }

    const fn dmasks(&mut self, dmasks: &[u8]) -> &mut Self {
        each!(index, &dmask in dmasks => {
            let separator = if index == 0 { "" } else if index + 1 == dmasks.len() { " or " } else { ", " };
            let digit = "0123456789abcdef".split_at(dmask as usize).1.split_at(1).0;
            self.text(separator).text("0x").text(digit);
        });
        self
    }

    const fn subject(&mut self, register: Option<Register>) -> &mut Self {
        match register {
            Some(register) => self.register(register),
            None => self.text("this"),
        }
    }

    const fn range(&mut self, min: i64, max: i64) -> &mut Self {
        self.text("the value must be from ").number(min).text(" to ").number(max)
    }

    const fn operand_rule(&mut self, rule: OperandRule, register: Option<Register>, chip: Chip) -> &mut Self {
        let (generation, chip) = (chip.generation(), chip.name());
        match rule {
            OperandRule::Missing => self.text("the operand is missing"),
            OperandRule::Class { accepts: OperandClasses(OFF) } => {
                self.text("with these modifiers and operands, it must be off on ").text(chip)
            }
            OperandRule::Class { accepts: OperandClasses(accepts) } => {
                self.subject(register).text(" cannot go here on ").text(chip).text("; use ").classes(accepts)
            }
            OperandRule::NoSuchRegister => {
                self.text("there is no such register; numbers end at 255, and a tuple has 1 to 12, 16 or 32 registers")
            }
            OperandRule::BeyondFile { count } => self
                .subject(register)
                .text(" is out of range; the last on ")
                .text(chip)
                .text(" is number ")
                .number(count as i64 - 1),
            OperandRule::LacksRegister { register } => self.text(chip).text(" has no ").text(register.name()),
            OperandRule::Width { dwords: dwords @ (1 | 2) } if register.is_none() => {
                self.text("this has the wrong width; use ");
                self.text(if dwords == 1 { "a single register, such as vcc_lo" } else { "2 registers, such as vcc" })
            }
            OperandRule::Width { dwords: 1 } => {
                self.subject(register).text(" has the wrong width; use a single register")
            }
            OperandRule::Width { dwords } => {
                self.subject(register).text(" has the wrong width; use ").number(dwords as i64).text(" registers")
            }
            OperandRule::Alignment { multiple } => self
                .subject(register)
                .text(" is misaligned on ")
                .text(chip)
                .text("; start at a multiple of ")
                .number(multiple as i64),
            OperandRule::Half => self.subject(register).text(" is half of a VGPR; use a whole one here"),
            OperandRule::HalfOutOfRange => {
                self.text("the 32-bit forms have halves of v0 to v127 only; use one of those, or a 64-bit form")
            }
            OperandRule::HalfConflict => {
                self.subject(register).text(" is not the half that op_sel picks; leave op_sel out")
            }
            OperandRule::MixedFiles => self.text("the data and the result must be all VGPRs or all AGPRs"),
            OperandRule::SourceModifier => self.text("this neg, abs or sext cannot be encoded here; leave it out"),
            OperandRule::Unrepresentable => self.text("the operand's type cannot hold the value"),
            OperandRule::Range { min, max } => self.range(min as i64, max).text(" on ").text(chip),
            OperandRule::Part { name, min, max } => {
                self.text(name.as_str()).text(" must be from ").number(min as i64).text(" to ").number(max as i64);
                self.text(" on ").text(chip)
            }
            OperandRule::Granularity { multiple } => {
                self.text("the value must be a multiple of ").number(multiple as i64).text(" on ").text(chip)
            }
            OperandRule::NoSuchValue => self.text(chip).text(" has no such value, or no room for one of its parts"),
            OperandRule::InlineFloat => self.text("this form takes no inline float; move it to a register"),
            OperandRule::SecondLiteral => {
                self.text("an instruction has one literal, and this is a second; move one of them to a register")
            }
            OperandRule::Literal64 => {
                self.text("no 32-bit literal gives this value, and ").text(chip);
                self.text(" has no 64-bit literal here; move it to a register pair")
            }
            OperandRule::ConstantBus { limit } => {
                let (nth, most) = if limit == 1 { ("second", "one") } else { ("third", "two") };
                self.subject(register).text(" is a ").text(nth).text(" scalar source, and ").text(chip);
                self.text(" reads only ").text(most);
                self.text(if limit < generation.info().constant_bus { " in this instruction" } else { "" });
                self.text("; move it to a VGPR")
            }
            OperandRule::ScalarHalves => self
                .text("a scalar source gives only its low half on ")
                .text(chip)
                .text("; clear its op_sel and op_sel_hi"),
            OperandRule::Overlap => self.subject(register).text(" overlaps the result; use other registers"),
            OperandRule::Unpaired => self.text("a compressed export names each register twice, as in v0, v0, v1, v1"),
            OperandRule::Bank { banks } => {
                self.subject(register).text(" is in the same VGPR bank as its match in the first half; ");
                self.text("use a register whose number differs modulo ").number(banks as i64)
            }
            OperandRule::AddressTooLong { dwords } => {
                self.text("the instruction takes an address of at most ").number(dwords as i64);
                self.text(" registers; use a dim with fewer coordinates, or a16")
            }
            OperandRule::AddressList { entries, dwords } => {
                self.text("with these modifiers the address is ")
                    .number(dwords as i64)
                    .text(" registers; on ")
                    .text(chip);
                self.text(" a list must hold them in ").number(entries as i64).text(" entries")
            }
        }
    }

    const fn modifier_rule(&mut self, rule: ModifierRule, modifier: Modifier, chip: Chip) -> &mut Self {
        match rule {
            ModifierRule::NotAllowed => {
                self.text("no form of the instruction on ").text(chip.name());
                self.text(" takes it with these operands and modifiers; leave it out")
            }
            ModifierRule::Missing if matches!(modifier, Modifier::DppCtrl) => {
                self.text("a DPP form needs a control; add one such as row_shl:1 or quad_perm:[0,1,2,3]")
            }
            ModifierRule::WideControl => {
                self.text("a 64-bit operation can only read one lane of each row; use row_newbcast or row_share")
            }
            ModifierRule::Missing if matches!(modifier, Modifier::Th) => {
                self.text("an atomic with a result needs a hint that returns it; add th:TH_ATOMIC_RETURN")
            }
            ModifierRule::Replaced { modifier } => {
                self.text(chip.name())
                    .text(" has no such bit here; its cache policy, and whether an atomic returns, are in ");
                self.text(modifier.name())
            }
            ModifierRule::ScaleFormat => {
                self.text("only an FP4 matrix takes a scale other than E8, and two of them take the same one")
            }
            ModifierRule::Missing => self.text("the instruction needs it here; add ").text(modifier.name()),
            ModifierRule::Range { min, max } => self.range(min as i64, max as i64).text(" on ").text(chip.name()),
            ModifierRule::NoSuchValue => self.text("the instruction does not take this value on ").text(chip.name()),
            ModifierRule::OneComponent => self.text("the instruction reads one component; use ").dmasks(GATHER_DMASKS),
            ModifierRule::AtomicComponents => {
                self.text("an atomic takes 0x1 or 0x3, and a compare-and-swap 0x3 or 0xf")
            }
        }
    }
}
