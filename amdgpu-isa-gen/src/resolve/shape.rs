//! Combines a `Way` with a signature to make a `Shape`.

use std::rc::Rc;

use super::{
    Context, Field, ModifierPlace, Place, Requirement, Set,
    modifiers::Choice,
    signature::{Declaration, Signature, declarations},
    vocabulary::RULES,
    way::Way,
};
use crate::load::{Word, Words};

/// The shapes of some instructions, in order of preference.
pub struct ShapeList<'s> {
    pub shapes: Vec<Shape<'s>>,
    /// The targets that have at least one of the shapes, as a bit mask like `Chip::targets`.
    pub targets: u128,
    /// Each modifier with its default, and whether a commonly used form (the first shape or `e64`) has it.
    pub modifiers: Vec<(&'s str, u32, bool)>,
}

impl<'s> ShapeList<'s> {
    pub(super) fn new(shapes: Vec<Shape<'s>>) -> Self {
        let (mut targets, mut modifiers) = (0, Vec::<(&str, u32, bool)>::new());
        for (index, shape) in shapes.iter().enumerate() {
            targets |= shape.targets;
            let is_plain = index == 0 || shape.form == "e64";
            for place in shape.modifiers.iter() {
                match modifiers.iter_mut().find(|known| known.1 == place.default && known.0 == place.modifier) {
                    Some(known) => known.2 |= is_plain,
                    None => modifiers.push((place.modifier, place.default, is_plain)),
                }
            }
        }
        Self { shapes, targets, modifiers }
    }
}

/// One way to encode the instructions that share a signature.
#[derive(Clone)]
pub struct Shape<'s> {
    pub form: &'s str,
    pub frame: Frame,
    pub operands: Rc<Vec<Place<'s>>>,
    pub modifiers: Rc<Vec<ModifierPlace<'s>>>,
    pub rules: Set,
    pub requires: Requirement,
    /// The generation's targets that meet `requires`, as a bit mask like `Chip::targets`.
    pub targets: u128,
    pub has_suffix: bool,
    /// The way as it is written in the family's `encodings`.
    pub way: &'s str,
    /// The index of the shape's first format in `Isa::layouts`.
    pub layout: usize,
}

/// The bits of a shape that do not depend on any operand or modifier.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    pub size: u8,
    pub literal: u8,
    pub op: Field,
    pub op_offset: u16,
    pub fixed: Vec<(Field, u64)>,
    /// The fields that the hardware ignores, each with the value to write there.
    pub usual: Vec<(Field, u64)>,
    /// The ignored fields that some targets fill with another value, each with that value.
    pub filler: Vec<(Field, u64)>,
}

impl Frame {
    /// Returns the instruction's words with only the opcode and the fixed fields set.
    pub fn words(&self, op: u16) -> [u32; 5] {
        let mut words = self.op.spread(u64::from(op) + u64::from(self.op_offset));
        for (field, value) in &self.fixed {
            words = union(words, field.spread(*value));
        }
        words
    }
}

fn union(a: [u32; 5], b: [u32; 5]) -> [u32; 5] {
    [a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3], a[4] | b[4]]
}

/// Returns `None` if the way does not apply to the signature.
pub(super) fn shape<'s>(
    cx: Context<'s>,
    way: &Way<'s, '_>,
    signature: &Signature<'s>,
    declared: &[Declaration<'s>],
) -> Option<Shape<'s>> {
    let (on, form) = (&way.generation.lineage, &**way.form);
    if !declared.iter().all(|operand| way.places.contains_key(&**operand.name))
        || !way.words(|part| &part.with).all(|name| declared.iter().any(|operand| operand.name == name))
        || is_excluded(way, signature.words(|entry| &entry.without, on))
    {
        return None;
    }
    let replaced = match signature.in_form(form, |entry| &entry.operands, on) {
        Some(written) => declarations(cx, written)?,
        None => Rc::default(),
    };
    for extra in replaced.iter().filter(|extra| declared.iter().all(|operand| operand.name != extra.name)) {
        cx.report.error(extra.written.span, format!("`{}` has no operand `{}` to replace", signature.name, extra.name));
    }
    let operands = declared.iter().map(|operand| {
        let operand = replaced.iter().find(|other| other.name == operand.name).unwrap_or(operand);
        way.place(cx, operand)
    });
    let operands: Vec<_> = operands.collect::<Option<_>>()?;
    let modifiers = modifiers(cx, way, signature)?;

    let in_form = |key| signature.in_form(form, key, on).map_or(&[][..], Words::as_slice);
    let mut rules = way.rules.clone();
    cx.add_words(&mut rules, &RULES, signature.words(|entry| &entry.rules, on).iter().chain(in_form(|it| &it.rules)));
    let requires = (way.words(|part| &part.requires))
        .chain(&cx.spec.forms[way.form].requires)
        .chain(signature.words(|entry| &entry.requires, on))
        .chain(in_form(|it| &it.requires));
    Some(Shape {
        form,
        frame: frame(way, &operands, &modifiers),
        operands: operands.into(),
        modifiers: modifiers.into(),
        rules,
        requires: cx.requirement(requires),
        targets: 0,
        has_suffix: way.has_suffix(),
        way: way.written,
        layout: way.layouts[0].0.index,
    })
}

/// Whether `without` names the way's form or one of its parts.
pub(super) fn is_excluded(way: &Way, without: &[Word]) -> bool {
    let is_dpp = |name: &Word| name.text == "dpp" && way.form.contains("dpp");
    // Some parts have the same name as a DPP form. Such a name means the form.
    let is_part = |name: &Word| !name.starts_with("dpp") && way.parts.iter().any(|(part, _)| *part == name);
    without.iter().any(|name| name == way.form || is_dpp(name) || is_part(name))
}

fn modifiers<'s>(cx: Context<'s>, way: &Way<'s, '_>, signature: &Signature<'s>) -> Option<Vec<ModifierPlace<'s>>> {
    let on = &way.generation.lineage;
    let listed = signature.in_form(way.form, |entry| &entry.modifiers, on).map(Words::as_slice);
    let asked = listed.unwrap_or_else(|| signature.words(|entry| &entry.modifiers, on)).iter().map(|word| {
        let (name, picks) = word.split_once('[').map_or((&**word, None), |(name, picks)| (name, Some(picks)));
        Some((cx.modifier(&word.part(name))?, picks.map(|picks| word.part(picks.trim_end_matches(']')))))
    });
    let asked: Vec<(Choice, Option<Word>)> = asked.collect::<Option<_>>()?;
    let is_dropped =
        |base: &str| way.without().iter().chain(signature.words(|it| &it.without, on)).any(|it| **it == *base);

    let mut places = Vec::new();
    for offer in way.modifiers.iter().filter(|offer| !is_dropped(offer.base)) {
        let request = asked.iter().find(|(choice, _)| choice.base() == offer.base);
        let picks = request.and_then(|(_, picks)| picks.as_ref());
        places.extend(match request {
            None if offer.is_optional => None,
            Some((choice, _)) if choice.is_variant() => choice.place(cx, way, &offer.field, picks),
            _ if picks.is_some() => cx.modifier(&offer.name)?.place(cx, way, &offer.field, picks),
            _ => offer.plain.get_or_init(|| cx.modifier(&offer.name)?.place(cx, way, &offer.field, None)).clone(),
        });
    }

    let pins = [
        (false, way.words(|part| &part.forbids).collect::<Vec<_>>()),
        (true, way.words(|part| &part.needs).collect()),
        (false, signature.words(|entry| &entry.forbids, on).iter().collect()),
        (true, signature.words(|entry| &entry.needs, on).iter().collect()),
    ];
    for (step, (is_set, names)) in pins.into_iter().enumerate() {
        for name in names {
            let base = cx.modifier(name)?.base();
            match places.iter_mut().find(|place| place.modifier == base) {
                // A signature cannot override the way's `needs` or `forbids`. If they conflict, the way does not apply.
                Some(place) if step >= 2 && place.pin == Some(!is_set) => return None,
                Some(place) => place.pin = Some(is_set),
                None if is_set => return None,
                None => {}
            }
        }
    }
    for name in way.words(|part| &part.always) {
        let base = cx.modifier(name)?.base();
        places.iter_mut().filter(|place| place.modifier == base).for_each(|place| place.always = true);
    }
    Some(places)
}

fn frame(way: &Way, operands: &[Place], modifiers: &[ModifierPlace]) -> Frame {
    let mut fixed = way.fixed.clone();
    for place in modifiers {
        fixed.extend(place.pin.and_then(|pin| Some((place.field.select([Some(0)])?, pin.into()))));
    }
    let taken = (operands
        .iter()
        .flat_map(|place| place.bits.iter().map(|(_, bit)| bit).chain(&place.list).chain([&place.field])))
    .chain(modifiers.iter().map(|place| &place.field))
    .chain(fixed.iter().map(|(field, _)| field))
    .map(Field::mask)
    .fold(way.op.mask(), union);
    let unused = |field: &Field| {
        let used = field.gather(&taken);
        if used == 0 && field.runs.len() == 1 {
            return Some(field.clone());
        }
        let is_free = |bit: &u8| used >> bit & 1 == 0;
        field.select((0..field.width()).map(|bit| Some(bit).filter(is_free))).filter(|left| !left.runs.is_empty())
    };
    let ignored = way.ignored.iter().filter(|field| way.usual.iter().all(|(other, _)| other != *field));
    let usual = way.usual.iter().map(|(field, value)| (field, *value)).chain(ignored.map(|field| (field, 0)));
    let usual: Vec<_> = usual.filter_map(|(field, value)| Some((unused(field)?, value))).collect();
    // An `Instruction` records its filler and its immediate's packing in the same field, so it cannot have both.
    let has_number = operands.iter().any(|place| place.value == "number");
    let is_ignored = |field: &Field| usual.contains(&(field.clone(), 0)) && field.mask()[2..] == [0; 3];
    let filler = way.filler.iter().filter(|(field, _)| !has_number && is_ignored(field)).cloned().collect();
    Frame { size: way.size, literal: way.literal, op: way.op.clone(), op_offset: way.op_offset, fixed, usual, filler }
}
