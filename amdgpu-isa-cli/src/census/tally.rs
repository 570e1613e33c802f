//! Counts the instructions of one code object, and adds such counts up.

use std::collections::BTreeMap;

use amdgpu_isa::{Form, Instruction, Opcode, Target};
use amdgpu_isa_files::code_object::{Part, Role, Section};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::WORD;
use crate::scan::Code;

/// The instruction counts of one or more code objects.
#[derive(Default)]
pub struct Tally {
    pub kernels: u64,
    pub other_functions: u64,
    pub instructions: u64,
    pub undecodable_words: u64,
    /// Where the first undecodable word is.
    pub first_undecodable: Option<String>,
    pub mnemonics: BTreeMap<String, Usage>,
    /// The distinct instructions of each generation. The same bytes can mean different things on different generations.
    encodings: BTreeMap<&'static str, Encodings>,
}

/// How much one mnemonic is used.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub kernels: u64,
    pub occurrences: u64,
}

/// A set of encoded instructions. Nearly all fit in a `u64`, and storing them that way saves most of the memory.
#[derive(Default)]
struct Encodings {
    short: FxHashSet<u64>,
    long: FxHashSet<Box<[u8]>>,
}

impl Encodings {
    #[inline]
    fn insert(&mut self, bytes: &[u8]) {
        // The first word determines the length, so a zero-extended one-word instruction cannot equal a two-word one.
        if let Ok(word) = bytes.try_into() {
            self.short.insert(u32::from_le_bytes(word).into());
        } else if let Ok(words) = bytes.try_into() {
            self.short.insert(u64::from_le_bytes(words));
        } else if !self.long.contains(bytes) {
            self.long.insert(bytes.into());
        }
    }
}

impl Tally {
    /// Counts the functions of `code`. With `forms`, mnemonics keep their suffixes.
    pub fn of(code: &Code, forms: bool) -> Self {
        let mut counter = Counter { forms, ..Counter::default() };
        for section in &code.sections {
            for part in section.parts.iter().filter(|part| part.role != Role::Gap) {
                counter.count(code.place, section, part);
            }
        }
        let mut tally = counter.tally;
        let usages = counter.slots.into_iter();
        tally.mnemonics = usages.map(|slot| (slot.mnemonic, slot.usage)).collect();
        let generation = code.target.generation().name();
        tally.encodings.insert(generation, counter.encodings);
        tally
    }

    /// Adds the counts of `other`, which must be for code that comes later in the input.
    pub fn merge(&mut self, other: Self) {
        self.kernels += other.kernels;
        self.other_functions += other.other_functions;
        self.instructions += other.instructions;
        self.undecodable_words += other.undecodable_words;
        self.first_undecodable = self.first_undecodable.take().or(other.first_undecodable);
        for (mnemonic, usage) in other.mnemonics {
            let total = self.mnemonics.entry(mnemonic).or_default();
            total.kernels += usage.kernels;
            total.occurrences += usage.occurrences;
        }
        for (generation, encodings) in other.encodings {
            let all = self.encodings.entry(generation).or_default();
            all.short.extend(encodings.short);
            all.long.extend(encodings.long);
        }
    }

    /// The number of distinct instructions, operands included.
    pub fn unique_instructions(&self) -> u64 {
        let sets = self.encodings.values();
        sets.map(|set| (set.short.len() + set.long.len()) as u64).sum()
    }
}

/// The opcode, the form and a pair's second opcode. On one chip, these determine an instruction's mnemonics.
type Shape = (Opcode, Option<Form>, Option<Opcode>);

#[derive(Default)]
struct Counter {
    forms: bool,
    tally: Tally,
    encodings: Encodings,
    /// For each shape, the index in `slots` of its mnemonic, and of the second mnemonic if it is a pair.
    shapes: FxHashMap<Shape, (usize, Option<usize>)>,
    slots: Vec<Slot>,
}

struct Slot {
    mnemonic: String,
    usage: Usage,
    /// The number of the last kernel that used this mnemonic, counting from 1, so that each kernel counts only once.
    last_kernel: u64,
}

impl Counter {
    fn count(&mut self, place: &str, section: &Section, part: &Part) {
        let is_kernel = part.role == Role::Kernel;
        self.tally.kernels += u64::from(is_kernel);
        self.tally.other_functions += u64::from(!is_kernel);
        for span in part.spans.iter().filter(|span| !span.is_data) {
            let mut offset = span.range.start.next_multiple_of(WORD);
            while offset < span.range.end {
                let bytes = &section.bytes[offset..span.range.end];
                if let Ok((instruction, size)) = part.target.decode(bytes) {
                    self.encodings.insert(&bytes[..size]);
                    self.count_mnemonics(part.target, &instruction, is_kernel);
                    offset += size;
                } else {
                    let address = section.address.wrapping_add(offset as u64);
                    self.tally.undecodable_words += 1;
                    self.tally.first_undecodable.get_or_insert_with(|| format!("{place}, at address {address:#x}"));
                    offset += WORD;
                }
            }
        }
    }

    #[inline]
    fn count_mnemonics(&mut self, target: Target, instruction: &Instruction, is_kernel: bool) {
        let shape = (instruction.opcode(), instruction.form(), instruction.partner());
        let (first, second) = match self.shapes.get(&shape) {
            Some(&slots) => slots,
            None => {
                let slots = self.find_slots(target, instruction);
                self.shapes.insert(shape, slots);
                slots
            }
        };
        self.tally.instructions += 1;
        for index in std::iter::once(first).chain(second) {
            let slot = &mut self.slots[index];
            slot.usage.occurrences += 1;
            if is_kernel {
                slot.usage.kernels += u64::from(slot.last_kernel != self.tally.kernels);
                slot.last_kernel = self.tally.kernels;
            }
        }
    }

    #[cold]
    fn find_slots(&mut self, target: Target, instruction: &Instruction) -> (usize, Option<usize>) {
        fn first_word(text: &str) -> &str {
            text.split_ascii_whitespace().next().unwrap_or_default()
        }
        let text = target.display(instruction).to_string();
        if let Some((first, second)) = text.split_once("::") {
            let first = self.slot(first_word(first));
            return (first, Some(self.slot(first_word(second))));
        }
        let plain = target.mnemonic(instruction.opcode());
        let mnemonic = plain.filter(|_| !self.forms);
        (self.slot(mnemonic.unwrap_or(first_word(&text))), None)
    }

    fn slot(&mut self, mnemonic: &str) -> usize {
        let known = self.slots.iter().position(|slot| slot.mnemonic == mnemonic);
        known.unwrap_or_else(|| {
            self.slots.push(Slot { mnemonic: mnemonic.to_owned(), usage: Usage::default(), last_kernel: 0 });
            self.slots.len() - 1
        })
    }
}
