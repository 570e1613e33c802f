//! The spec's built-in words, which name things that the runtime itself implements.

use super::{Context, MAX_DEPTH};
use crate::load::{Word, names, version1};

pub struct Vocabulary {
    what: &'static str,
    words: &'static [&'static str],
}

/// A set of words from one vocabulary.
pub type Set = std::collections::BTreeSet<&'static str>;

macro_rules! vocabularies {
    ($($name:ident, $what:literal: $($word:ident)*;)*) => {
        $(pub const $name: Vocabulary = Vocabulary { what: $what, words: &[$(stringify!($word)),*] };)*
    };
}

vocabularies! {
    CLASSES, "class": vgpr agpr sgpr vcc exec exec_hi m0 null status aperture lds_direct inline literal immediate list off;
    KINDS, "kind": vector scalar scalar_source source constant;
    ROLES, "role": use def tied returns;
    SOURCE_MODIFIERS, "source modifier": neg abs sext;
    VALUES, "value type":
        int16 float16 bfloat16 int32 float32 uint64 int64 float64 packed_float16 packed_bfloat16 splat_float16
        mixed_float16 mixed_bfloat16 number byte;
    STYLES, "style":
        flag keyword unwritten decimal aliased hex signed_hex small truth_table branch optional word list lanes
        attribute bound_ctrl symbol
        dim symbol_or_number hint choice set swizzle version counters dependencies delay hwreg sendmsg buffer_format;
    SWIZZLE_MODES, "swizzle mode": quad bitmask swap reverse broadcast fft rotate;
    IMPLICIT, "implicit register": exec vcc scc m0 mode flat_scratch;
    UNITS, "unit": scalar control scalar_memory vector matrix data_share vector_memory export;
    EFFECTS, "effect":
        indexed_reads indexed_writes remaps_vgprs returns_half returns_ray exec_as_result adds_to_pc keeps_result
        accesses_scratch early_clobber early_clobber_if_wide;
    RULES, "rule":
        optional_vcc short_suffix long_alias signed_alias named_halves idle_modifiers sext_of_register index_sets scale_formats
        constant_bus one_scalar lane_select dpp wide_dpp distinct_result accumulator_overlap accumulator_constant
        second_half wide_pair shared_source free_banks scalar_low_half paired_sources open_list gather image_atomic msaa image_offset image_bias
        image_compare image_gradients image_g16 image_coordinates image_lod;
}

impl Vocabulary {
    pub fn get(&self, word: &str) -> Option<&'static str> {
        self.words.iter().find(|known| **known == word).copied()
    }

    fn is_retired(&self, word: &str) -> bool {
        self.what == RULES.what && version1::RETIRED_RULES.contains(&word)
    }

    pub fn all(&self) -> Set {
        self.words.iter().copied().collect()
    }
}

impl Context<'_> {
    pub(super) fn word(&self, vocabulary: &Vocabulary, word: &Word) -> Option<&'static str> {
        let found = vocabulary.get(word);
        if found.is_none() {
            self.report.unknown(vocabulary.what, word, vocabulary.words.iter().copied());
        }
        found
    }

    /// Adds each word to `set` in turn, or removes it if it starts with `no_`.
    pub(super) fn add_words<'w>(
        &self,
        set: &mut Set,
        vocabulary: &Vocabulary,
        words: impl IntoIterator<Item = &'w Word>,
    ) {
        let is_current = |word: &&Word| !vocabulary.is_retired(word.trim_start_matches("no_"));
        for word in words.into_iter().filter(is_current) {
            match word.strip_prefix("no_") {
                Some(rest) => self.word(vocabulary, &word.part(rest)).map(|word| set.remove(word)),
                None => self.word(vocabulary, word).map(|word| set.insert(word)),
            };
        }
    }

    /// Expands class names to a set of built-in classes. A list with only `no_` words subtracts from the full set.
    pub(super) fn classes(&self, words: &[Word]) -> Set {
        self.nested_classes(words, &mut Vec::new())
    }

    /// Expands one class. `open` is the stack of classes that are being expanded, for detecting cycles.
    fn class(&self, word: &Word, open: &mut Vec<String>) -> Set {
        let Some((name, union)) = self.spec.classes.get_key_value(word) else {
            if CLASSES.get(word).is_none() {
                self.report.unknown("class", word, CLASSES.words.iter().copied().chain(names(&self.spec.classes)));
            }
            return CLASSES.get(word).into_iter().collect();
        };
        if let Some(known) = self.cache.classes.borrow().get(&name.span) {
            return known.clone();
        }
        if open.contains(&name.text) || open.len() == MAX_DEPTH {
            let message = format!("the class `{word}` contains itself, or is more than {MAX_DEPTH} levels deep");
            return self.fail(word, message).unwrap_or_default();
        }
        open.push(name.text.clone());
        let classes = self.nested_classes(union, open);
        open.pop();
        self.cache.classes.borrow_mut().insert(name.span, classes.clone());
        classes
    }

    fn nested_classes(&self, words: &[Word], open: &mut Vec<String>) -> Set {
        let mut expand = |word: &Word| self.class(word, open);
        let mut added = words.iter().filter(|word| !word.starts_with("no_")).peekable();
        let mut classes = if added.peek().is_some() { added.flat_map(&mut expand).collect() } else { CLASSES.all() };
        for removed in words.iter().filter_map(|word| Some(word.part(word.strip_prefix("no_")?))) {
            classes = &classes - &expand(&removed);
        }
        classes
    }
}
