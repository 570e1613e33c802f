//! Resolves the HSA ABI for each generation: its constants, kernel descriptor fields and initial registers.

use super::{Context, Generation, Requirement};
use crate::{
    load::{PerGen, Word, schema},
    order::sort_by_key,
};

const DESCRIPTOR_BYTES: u8 = 64;
const WORD_BITS: u8 = 32;

/// The lowest bit and the width.
type Bits = (u8, u8);

pub struct Abi<'s> {
    /// For each entry of `spec.abi`, the requirements under its `with` key.
    pub requirements: Vec<Vec<Requirement>>,
    /// For each field of `spec.descriptor`, its bits on each generation.
    pub fields: Vec<Vec<Option<Bits>>>,
    /// The kernel inputs, in the order in which they are assigned SGPRs.
    pub inputs: Vec<Input<'s>>,
}

pub struct Input<'s> {
    pub name: &'s Word,
    pub entry: &'s schema::Input,
    /// The input's location on each generation, or `None` where the generation lacks it.
    pub homes: Vec<Option<Home>>,
}

pub struct Home {
    /// A fixed register, as its file and number. `None` means the next free SGPR.
    pub register: Option<(&'static str, u8)>,
    pub bits: Option<Bits>,
}

pub(super) fn abi<'s>(cx: Context<'s>, generations: &[Generation]) -> Abi<'s> {
    for instruction in cx.spec.abi.values().flat_map(|entry| entry.instruction.values()) {
        cx.instruction_row(instruction);
    }
    let requirement = |words: &Word| cx.requirement(&words.words().collect::<Vec<_>>());
    let requirements = cx.spec.abi.values().map(|entry| entry.with.keys().map(requirement).collect()).collect();
    let mut inputs: Vec<_> = cx.spec.inputs.iter().filter_map(|(name, it)| input(cx, generations, name, it)).collect();
    sort_by_key(&mut inputs, |input| input.entry.order);
    Abi { requirements, fields: fields(cx, generations), inputs }
}

fn bits(cx: Context, written: &PerGen<Word>, generation: &Generation) -> Option<Bits> {
    cx.bit_ranges([written.at(&generation.lineage)?.clone()], WORD_BITS)?.pop()
}

fn fields(cx: Context, generations: &[Generation]) -> Vec<Vec<Option<Bits>>> {
    let mut taken = vec![[0u64; DESCRIPTOR_BYTES as usize]; generations.len()];
    let mut place = |name: &Word, field: &schema::DescriptorField, generation: &Generation| {
        if field.byte >= DESCRIPTOR_BYTES || !field.byte.is_multiple_of(4) {
            return cx.fail(name, format!("`byte` must be a multiple of 4 below {DESCRIPTOR_BYTES}"));
        }
        let (low, width) = bits(cx, &field.bits, generation)?;
        let (word, ones) = (&mut taken[generation.index][usize::from(field.byte)], (1 << width) - 1);
        if *word & ones << low != 0 {
            return cx.fail(name, format!("`{name}` overlaps another field on {}", generation.name));
        }
        if u64::from(field.default.max(field.directive_default.unwrap_or(0))) > ones {
            return cx.fail(name, format!("the default of `{name}` does not fit its bits"));
        }
        *word |= ones << low;
        Some((low, width))
    };
    let fields = cx.spec.descriptor.iter();
    fields.map(|(name, field)| generations.iter().map(|it| place(name, field, it)).collect()).collect()
}

fn input<'s>(cx: Context, generations: &[Generation], name: &'s Word, entry: &'s schema::Input) -> Option<Input<'s>> {
    let (_, enable) = cx.find(&cx.spec.descriptor, "descriptor field", &entry.enable)?;
    let home = |generation: &Generation| {
        enable.bits.at(&generation.lineage)?;
        if entry.available.is_given() {
            entry.available.at(&generation.lineage)?;
        }
        let register = entry.register.at(&generation.lineage).and_then(|name| register(cx, name));
        Some(Home { register, bits: bits(cx, &entry.bits, generation) })
    };
    Some(Input { name, entry, homes: generations.iter().map(home).collect() })
}

fn register(cx: Context, name: &Word) -> Option<(&'static str, u8)> {
    let parse = |(prefix, file)| Some((file, name.strip_prefix(prefix)?.parse().ok()?));
    let register = [("v", "vgpr"), ("ttmp", "ttmp")].into_iter().find_map(parse);
    register.or_else(|| cx.fail(name, "expected a register such as `v0` or `ttmp9`"))
}
