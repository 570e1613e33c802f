//! Modifiers: their variants, their places in an encoding, and their storage in an `Instruction`.

use std::{
    cmp::Reverse,
    collections::HashMap,
    hash::{Hash, Hasher},
};

use super::{Context, Field, Isa, Requirement, way::Way};
use crate::{
    load::{PerGen, Word, schema},
    order::sort_by_key,
};

/// The bits that modifiers may use, of the 128 in an `Instruction`. The operands' own modifiers use the lower ones.
const STORAGE: std::ops::Range<u8> = 24..128;
const MAX_MODIFIERS: usize = 127;
const MAX_BITS: u8 = 30;

/// A modifier that is not a variant of another.
pub struct ModifierInfo<'s> {
    pub name: &'s Word,
    pub entry: &'s schema::Modifier,
    /// 0 if the spec defines the modifier, 1 if the first overlay does, and so on.
    pub layer: usize,
    pub bits: u8,
    /// The modifier's lowest bit in an `Instruction`'s modifier storage.
    pub shift: u8,
}

impl ModifierInfo<'_> {
    /// A required modifier needs an extra bit to record that it has not been set.
    pub fn stored_bits(&self) -> u8 {
        self.bits + u8::from(self.entry.required)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModifierPlace<'s> {
    pub modifier: &'s str,
    pub field: Field,
    /// The encoding's whole field, of which `field` may be only some bits.
    pub offered: Field,
    pub syntax: &'s str,
    pub range: (i64, i64),
    pub default: u32,
    /// The number of elements in a list.
    pub length: u8,
    pub always: bool,
    /// The value that the lowest bit must have, if `needs` or `forbids` fixes it.
    pub pin: Option<bool>,
    pub is_unordered: bool,
    pub requires: Requirement,
}

/// As with `Place`, hashing a few fields is enough to tell most values apart.
impl Hash for ModifierPlace<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.modifier.as_bytes());
        self.field.hash(state);
    }
}

pub(super) fn modifiers<'s>(cx: Context<'s>) -> Vec<ModifierInfo<'s>> {
    let mut modifiers = Vec::new();
    for (name, entry) in &cx.spec.modifiers {
        cx.modifier(name);
        if let Some(syntax) = &entry.syntax {
            cx.find(&cx.spec.syntaxes, "syntax", syntax);
        }
        match entry.bits.unwrap_or(1) {
            0 | 31.. => cx.report.error(name.span, format!("a modifier has from 1 to {MAX_BITS} bits")),
            _ if entry.like.is_some() => {}
            _ if modifiers.len() == MAX_MODIFIERS => {
                cx.report.error(name.span, format!("there may be at most {MAX_MODIFIERS} modifiers"));
            }
            bits => {
                modifiers.push(ModifierInfo { name, entry, layer: cx.origin(name).layer, bits, shift: STORAGE.start })
            }
        }
    }
    modifiers
}

/// A modifier or a variant, with the entries that it inherits from.
pub(super) struct Choice<'s> {
    chain: Vec<(&'s Word, &'s schema::Modifier)>,
}

impl<'s> Context<'s> {
    pub(super) fn modifier(&self, name: &Word) -> Option<Choice<'s>> {
        Some(Choice { chain: self.ancestry(&self.spec.modifiers, "modifier", name, |entry| &entry.like)? })
    }

    /// Returns the least and greatest values that `range` allows in a field of `width` bits.
    pub(super) fn range(&self, range: Option<&Word>, width: u8) -> Option<(i64, i64)> {
        let (all, half) = ((1 << width) - 1, (1 << width) / 2);
        let Some(range) = range else { return Some((0, all)) };
        match &**range {
            "signed" | "either" if width > 32 => self.fail(range, "a signed value may have at most 32 bits"),
            "unsigned" => Some((0, all)),
            "signed" => Some((-half, half - 1)),
            "positive" => Some((0, half - 1)),
            "either" => Some((-half, all)),
            bounds => match bounds.split_once("..").map(|(min, max)| (min.parse::<u16>(), max.parse())) {
                Some((Ok(min), Ok(max))) if i64::from(min) <= max => Some((min.into(), i64::min(max, all))),
                _ => self.fail(range, "expected `unsigned`, `signed`, `positive`, `either` or a range such as `0..3`"),
            },
        }
    }
}

impl<'s> Choice<'s> {
    pub fn base(&self) -> &'s str {
        self.chain[self.chain.len() - 1].0
    }

    pub fn is_variant(&self) -> bool {
        self.chain.len() > 1
    }

    fn get<T>(&self, key: impl Fn(&'s schema::Modifier) -> Option<T>) -> Option<T> {
        self.chain.iter().find_map(|(_, entry)| key(entry))
    }

    fn given<T>(&self, key: fn(&'s schema::Modifier) -> &'s PerGen<T>) -> Option<&'s PerGen<T>> {
        self.get(|entry| Some(key(entry)).filter(|value| value.is_given()))
    }

    /// Places the modifier in `field`. `picks` is the list of bits in a signature's brackets, as in `op_sel[0,1,3]`.
    pub fn place(&self, cx: Context<'s>, way: &Way, field: &Field, picks: Option<&Word>) -> Option<ModifierPlace<'s>> {
        let on = &way.generation.lineage;
        if self.given(|entry| &entry.available).is_some_and(|available| available.at(on).is_none()) {
            return None;
        }
        let bits = self.get(|entry| entry.bits).unwrap_or(1).min(MAX_BITS);
        let offered = field.clone();
        let (field, length) = match picks {
            Some(picks) => (pick(cx, field, picks)?, picks.split(',').count() as u8),
            None => (field.select((0..field.width().min(bits)).map(Some))?, field.width().min(bits)),
        };
        let range = self.given(|entry| &entry.range).and_then(|range| range.at(on));
        let is_required = self.get(|entry| entry.required.then_some(())).is_some();
        let default = self.get(|entry| entry.default).unwrap_or(0) & ((1 << length) - 1);
        Some(ModifierPlace {
            modifier: self.base(),
            syntax: self.get(|entry| entry.syntax.as_deref()).unwrap_or("flag"),
            range: cx.range(range, if field.runs.is_empty() { 1 } else { length })?,
            default: if is_required { 1 << bits } else { default },
            length,
            always: is_required || self.get(|entry| entry.always).unwrap_or(false),
            pin: None,
            is_unordered: self.get(|entry| entry.group.as_ref()).is_some(),
            requires: cx.requirement(self.given(|entry| &entry.requires).map_or(&[][..], |words| words.words(on))),
            field,
            offered,
        })
    }
}

fn pick(cx: Context, field: &Field, picks: &Word) -> Option<Field> {
    let bit = |pick: &str| if pick == "-" { Some(None) } else { pick.parse().ok().map(Some) };
    let bits: Option<Vec<_>> = picks.split(',').map(bit).collect();
    let picked = bits.filter(|bits| bits.len() <= 8).and_then(|bits| field.select(bits));
    let width = field.width();
    picked.or_else(|| cx.fail(picks, format!("expected up to eight bits below {width}, or `-`")))?.checked(cx, picks)
}

/// Assigns storage bits to each modifier. Two modifiers may share bits only if no instruction has both.
pub(super) fn allot_storage(cx: Context, isa: &mut Isa) {
    let positions: HashMap<&str, usize> = isa.modifiers.iter().map(|it| &**it.name).zip(0..).collect();
    let (mut neighbours, mut uses) = (vec![0u128; isa.modifiers.len()], vec![0usize; isa.modifiers.len()]);
    for interface in isa.operations.iter().map(|operation| &operation.interface) {
        let together: Vec<usize> = interface.modifiers.keys().filter_map(|name| positions.get(name).copied()).collect();
        let set = together.iter().fold(0, |set, index| set | 1 << index);
        for index in together {
            neighbours[index] |= set;
            uses[index] += usize::from(interface.plain_modifiers.contains(&**isa.modifiers[index].name));
        }
    }
    // Assign the most used modifiers first, so that they share one word of the storage.
    let mut order: Vec<usize> = (0..isa.modifiers.len()).collect();
    sort_by_key(&mut order, |&index| Reverse(uses[index]));

    for (done, &index) in order.iter().enumerate() {
        let (name, bits) = (isa.modifiers[index].name, isa.modifiers[index].stored_bits());
        let taken = (order[..done].iter().filter(|&&other| neighbours[index] >> other & 1 != 0))
            .map(|&other| &isa.modifiers[other])
            .fold(0u128, |taken, other| taken | ((1 << other.stored_bits()) - 1) << other.shift);
        match (STORAGE.start..=STORAGE.end - bits).find(|shift| taken >> shift & ((1 << bits) - 1) == 0) {
            Some(shift) => isa.modifiers[index].shift = shift,
            None => cx.report.error(name.span, format!("an instruction has no room left for `{name}`")),
        }
    }
}
