//! Finds the opcode and the forms that a mnemonic names.

use super::ParseErrorKind;
use crate::{
    EncodeError, Form, Opcode, Target,
    isa::{self, BUCKET_BITS, BUCKET_STARTS, SPELLINGS, Shape, Spelling, rule},
};

/// No mnemonic is half as long, and this bounds the search for a near one.
const MAX_LEN: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Mnemonic {
    pub opcode: Opcode,
    pub is_dual: bool,
    /// It is not the name that the target prints.
    pub is_alias: bool,
    /// A bit for each form that its suffix allows.
    forms: u32,
}

impl Mnemonic {
    pub fn allows(&self, shape: &Shape) -> bool {
        if shape.has(rule::LONG_ALIAS) && self.is_alias && shape.form != Form::E64 {
            return false;
        }
        self.allows_form(if shape.has(rule::SHORT_SUFFIX) { Form::E32 } else { shape.form })
    }

    pub fn has_suffix(&self) -> bool {
        self.forms != u32::MAX
    }

    fn allows_form(&self, form: Form) -> bool {
        self.forms >> form as u32 & 1 != 0 && form.info().dual.is_some() == self.is_dual
    }

    /// A form that its suffix asks for, to name in an error.
    pub fn asked_form(&self) -> Option<Form> {
        let asked = Form::ALL.iter().filter(|form| self.allows_form(**form) && !form.info().suffix.is_empty());
        asked.copied().next().filter(|_| self.has_suffix())
    }

    pub fn find(target: &Target, word: &str) -> Result<Self, ParseErrorKind> {
        let (name, forms) = split_suffix(word);
        let here = spellings(name).filter(|spelling| spelling.3 & target.generation().bit() != 0);
        // Chips of one generation may give a name to different opcodes.
        let mut rivals = here.clone();
        let spelling = match (rivals.next(), rivals.next()) {
            (first, Some(_)) => here.clone().find(|spelling| target.supports(spelling.1)).or(first),
            (first, None) => first,
        };
        match spelling {
            Some(&Spelling(name, opcode, is_dual, _)) => {
                Ok(Self { opcode, is_dual, is_alias: name != target.row(opcode).name, forms })
            }
            None => Err(unknown(target, name)),
        }
    }
}

/// Each distinct suffix, longest first, with the forms that answer to it.
const SUFFIXES: [(&str, u32); Form::ALL.len()] = {
    let (mut suffixes, mut count, mut done) = ([("", 0); Form::ALL.len()], 0, 0);
    each!(shortfall < 32 => {
        each!(index, form in Form::ALL => {
            let suffix = form.info().answers_to;
            if suffix.len() + shortfall == 32 && done >> index & 1 == 0 {
                each!(other_index, other in Form::ALL => {
                    suffixes[count].1 |= (other.info().answers_to.eq_ignore_ascii_case(suffix) as u32) << other_index;
                });
                suffixes[count].0 = suffix;
                done |= suffixes[count].1;
                count += 1;
            }
        });
    });
    suffixes
};

fn split_suffix(word: &str) -> (&str, u32) {
    for (suffix, forms) in SUFFIXES {
        if let Some((name, end)) = word.split_at_checked(word.len().wrapping_sub(suffix.len()))
            && !suffix.is_empty()
            && end.eq_ignore_ascii_case(suffix)
        {
            return (name, forms);
        }
    }
    (word, u32::MAX)
}

/// The generator files each spelling under the same hash.
fn spellings(name: &str) -> impl Iterator<Item = &'static Spelling> + Clone {
    let hash = name.as_bytes().chunks(8).fold(0u64, |hash, chunk| {
        let word = chunk.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
        (hash.rotate_left(23) ^ (word | 0x2020_2020_2020_2020)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    let bucket = (hash >> (64 - BUCKET_BITS)) as usize;
    let filed = &SPELLINGS[BUCKET_STARTS[bucket].into()..BUCKET_STARTS[bucket + 1].into()];
    filed.iter().filter(move |spelling| isa::mnemonic(spelling.0).eq_ignore_ascii_case(name))
}

#[cold]
fn unknown(target: &Target, name: &str) -> ParseErrorKind {
    let chip = target.chip();
    let as_half = |opcode| {
        let found = SPELLINGS.iter().find(|it| it.1 == opcode && it.2 && it.3 & target.generation().bit() != 0)?;
        Some(isa::mnemonic(found.0))
    };
    let renamed = spellings(name).find_map(|it| if it.2 { as_half(it.1) } else { target.mnemonic(it.1) });
    match (renamed, spellings(name).next()) {
        (Some(mnemonic), _) => ParseErrorKind::Renamed { chip, mnemonic },
        (None, Some(&Spelling(_, opcode, true, _))) => {
            ParseErrorKind::Illegal(EncodeError::CannotPair { chip, opcode, is_second: false })
        }
        (None, Some(&Spelling(_, opcode, ..))) => ParseErrorKind::Illegal(EncodeError::Unsupported { chip, opcode }),
        (None, None) => {
            let known = SPELLINGS.iter().filter(|spelling| spelling.3 & target.generation().bit() != 0);
            ParseErrorKind::UnknownMnemonic { nearest: nearest(name, known.map(|spelling| isa::mnemonic(spelling.0))) }
        }
    }
}

/// The known name that is fewest edits away, if it is near enough to have been meant.
pub(super) fn nearest(name: &str, known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let most = (name.len() / 4).clamp(1, 3);
    let near = known.filter(|it| it.len().abs_diff(name.len()) <= most && it.len() < MAX_LEN);
    let (edits, nearest) = near.map(|it| (edit_distance(name, it), it)).min()?;
    (edits <= most).then_some(nearest)
}

fn edit_distance(typed: &str, known: &str) -> usize {
    let mut row: [usize; MAX_LEN] = core::array::from_fn(|index| index);
    for (done, letter) in typed.bytes().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], done + 1);
        for (index, other) in known.bytes().enumerate() {
            let cost =
                (diagonal + usize::from(!letter.eq_ignore_ascii_case(&other))).min(row[index].min(row[index + 1]) + 1);
            diagonal = core::mem::replace(&mut row[index + 1], cost);
        }
    }
    row[known.len()]
}
