//! Finds the opcode and the forms that a mnemonic names.

use super::{ParseErrorKind, advice::nearest};
use crate::{
    isa::{self, BUCKET_BITS, BUCKET_STARTS, Feature, Form, Opcode, SPELLINGS, Shape, Spelling, rule},
    legality::EncodeError,
    target::Target,
};

const DUAL_FORMS: u32 = {
    let mut forms = 0;
    each!(index, form in Form::ALL => { forms |= (form.info().dual.is_some() as u32) << index });
    forms
};

#[derive(Clone, Copy)]
pub(super) struct Mnemonic {
    pub opcode: Opcode,
    pub is_dual: bool,
    /// Whether the text used a name other than the one that the target prints.
    pub is_alias: bool,
    /// A bit mask of the forms that the suffix allows.
    forms: u32,
}

impl Mnemonic {
    #[inline(always)]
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
        (self.forms & if self.is_dual { DUAL_FORMS } else { !DUAL_FORMS }) >> form as u32 & 1 != 0
    }

    /// Returns a form that the suffix requests, for use in an error message.
    pub fn asked_form(&self) -> Option<Form> {
        let asked = Form::ALL.iter().filter(|form| self.allows_form(**form) && !form.info().suffix.is_empty());
        asked.copied().next().filter(|_| self.has_suffix())
    }

    pub fn find(target: &Target, word: &str, is_second: bool) -> Result<Self, ParseErrorKind> {
        Self::lookup(target, word).ok_or_else(|| unknown(target, split_suffix(word).0, is_second))
    }

    #[inline(always)]
    pub fn lookup(target: &Target, word: &str) -> Option<Self> {
        let (name, forms) = split_suffix(word);
        let mut found: Option<&Spelling> = None;
        for spelling in bucket(name) {
            // Chips of one generation may use a name for different opcodes, so prefer one that the target supports.
            if spelling.3 & target.generation().bit() != 0
                && spells(spelling, name)
                && found.is_none_or(|earlier| !target.supports(earlier.1) && target.supports(spelling.1))
            {
                found = Some(spelling);
            }
        }
        let &Spelling(name, opcode, is_dual, _) = found?;
        Some(Self { opcode, is_dual, is_alias: name != opcode.mnemonic_number(target.column()), forms })
    }
}

/// Each distinct suffix, longest first, with a bit mask of the forms that it selects.
const SUFFIXES: &[(&str, u32); Form::ALL.len()] = &{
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

/// Loads eight bytes from `at`, with letters folded to lower case. A shorter name goes in the high bytes.
#[inline(always)]
const fn folded(name: &[u8], at: usize) -> u64 {
    let mut word = 0;
    match name.split_at(at).1.first_chunk() {
        Some(&bytes) => word = u64::from_le_bytes(bytes),
        None => each!(&byte in name => { word = word >> 8 | (byte as u64) << 56 }),
    }
    word | 0x2020_2020_2020_2020
}

/// The last eight bytes of each suffix, and a mask that selects the bytes in use if the suffix is shorter.
const ENDINGS: &[(u64, u64); SUFFIXES.len()] = &{
    let mut endings = [(1, 0); SUFFIXES.len()];
    each!(index, (suffix, _) in SUFFIXES => {
        if !suffix.is_empty() {
            let mask = !u64::MAX.unbounded_shr(8 * suffix.len() as u32);
            endings[index] = (folded(suffix.as_bytes(), suffix.len().saturating_sub(8)) & mask, mask);
        }
    });
    endings
};

#[inline(always)]
fn split_suffix(word: &str) -> (&str, u32) {
    let ending = folded(word.as_bytes(), word.len().saturating_sub(8));
    let Some(index) = ENDINGS.iter().position(|&(bytes, mask)| ending & mask == bytes) else { return (word, u32::MAX) };
    let (suffix, forms) = SUFFIXES[index];
    match word.split_at_checked(word.len().wrapping_sub(suffix.len())) {
        Some((name, end)) if suffix.len() <= 8 || end.eq_ignore_ascii_case(suffix) => (name, forms),
        _ => (word, u32::MAX),
    }
}

/// Returns the hash bucket for `name`. The hash covers its start, middle and end, and must match the generator's.
#[inline(always)]
fn bucket(name: &str) -> &'static [Spelling] {
    let last = name.len().saturating_sub(8);
    let mut hash = 0u64;
    unrolled!(at in [0, last / 2, last] => {
        hash = (hash.rotate_left(23) ^ folded(name.as_bytes(), at)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    });
    let bucket = (hash >> (64 - BUCKET_BITS)) as usize;
    &SPELLINGS[BUCKET_STARTS[bucket].into()..BUCKET_STARTS[bucket + 1].into()]
}

#[inline(always)]
fn spells(spelling: &Spelling, name: &str) -> bool {
    let known = &isa::MNEMONICS.as_bytes()[isa::mnemonic_span(spelling.0)];
    known == name.as_bytes() || known.eq_ignore_ascii_case(name.as_bytes())
}

fn spellings(name: &str) -> impl Iterator<Item = &'static Spelling> {
    bucket(name).iter().filter(move |spelling| spells(spelling, name))
}

#[cold]
fn unknown(target: &Target, name: &str, is_second: bool) -> ParseErrorKind {
    let chip = target.chip();
    let as_half = |opcode| {
        let found = SPELLINGS.iter().find(|it| it.1 == opcode && it.2 && it.3 & target.generation().bit() != 0)?;
        Some(isa::mnemonic(found.0))
    };
    let renamed = spellings(name).find_map(|it| if it.2 { as_half(it.1) } else { target.mnemonic(it.1) });
    match (renamed, spellings(name).next()) {
        (Some(mnemonic), _) => ParseErrorKind::Renamed { chip, mnemonic },
        (None, Some(&Spelling(_, opcode, true, _))) if !target.has(Feature::HasVOPD) => {
            ParseErrorKind::Illegal(EncodeError::MissingFeature { chip, opcode, feature: Feature::HasVOPD })
        }
        (None, Some(&Spelling(_, opcode, true, _))) => {
            ParseErrorKind::Illegal(EncodeError::CannotPair { chip, opcode, is_second })
        }
        (None, Some(&Spelling(_, opcode, ..))) => ParseErrorKind::Illegal(EncodeError::Unsupported { chip, opcode }),
        (None, None) => {
            let known = SPELLINGS.iter().filter(|spelling| spelling.3 & target.generation().bit() != 0);
            ParseErrorKind::UnknownMnemonic { nearest: nearest(name, known.map(|spelling| isa::mnemonic(spelling.0))) }
        }
    }
}
