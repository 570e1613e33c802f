//! The value of an expression: a number, plus multiples of the addresses of up to two symbols.

use super::symbols::SymbolId;

/// An offset in a section. The section's address is not known yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub section: usize,
    pub offset: i64,
}

/// A relocation specifier: the suffix of a symbol, such as `@rel32@lo`, that selects a relocation type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Specifier {
    Abs32Lo,
    Abs32Hi,
    Abs64,
    Rel32Lo,
    Rel32Hi,
    Rel64,
    GotPcRel,
    GotPcRel32Lo,
    GotPcRel32Hi,
}

impl Specifier {
    pub const NAMES: [(&str, Self); 9] = [
        ("@abs32@lo", Self::Abs32Lo),
        ("@abs32@hi", Self::Abs32Hi),
        ("@abs64", Self::Abs64),
        ("@rel32@lo", Self::Rel32Lo),
        ("@rel32@hi", Self::Rel32Hi),
        ("@rel64", Self::Rel64),
        ("@gotpcrel", Self::GotPcRel),
        ("@gotpcrel32@lo", Self::GotPcRel32Lo),
        ("@gotpcrel32@hi", Self::GotPcRel32Hi),
    ];
}

/// A symbol's address, multiplied by `factor`.
#[derive(Clone, Copy)]
pub struct Term {
    pub symbol: SymbolId,
    pub factor: i64,
    /// `None` if the symbol is undefined or common.
    pub place: Option<Place>,
    pub specifier: Option<Specifier>,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub number: i64,
    pub terms: [Option<Term>; 2],
    /// Whether the value was computed from labels, so that it may change when code moves.
    pub has_labels: bool,
}

impl Value {
    pub fn number(number: i64) -> Self {
        Self { number, terms: [None; 2], has_labels: false }
    }

    pub fn address(symbol: SymbolId, place: Option<Place>, specifier: Option<Specifier>) -> Self {
        Self { number: 0, terms: [Some(Term { symbol, factor: 1, place, specifier }), None], has_labels: true }
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> + use<> {
        self.terms.into_iter().flatten()
    }

    pub fn as_number(&self) -> Option<i64> {
        self.terms().next().is_none().then_some(self.number)
    }

    /// Returns the only term, if the value is one plain symbol plus a number.
    pub fn lone_term(&self) -> Option<Term> {
        match self.terms {
            [Some(term), None] | [None, Some(term)] if term.factor == 1 && term.specifier.is_none() => Some(term),
            _ => None,
        }
    }

    pub fn as_place(&self) -> Option<Place> {
        let place = self.lone_term()?.place?;
        Some(Place { offset: place.offset.wrapping_add(self.number), ..place })
    }

    pub fn times(self, factor: i64) -> Self {
        let scale = |term: Term| Some(Term { factor: term.factor.wrapping_mul(factor), ..term });
        let terms = self.terms.map(|term| term.and_then(scale).filter(|term| term.factor != 0));
        Self { number: self.number.wrapping_mul(factor), terms, ..self }
    }

    /// Adds two values. Returns `None` if the sum would need more than two terms.
    pub fn plus(mut self, other: Self) -> Option<Self> {
        self.number = self.number.wrapping_add(other.number);
        self.has_labels |= other.has_labels;
        other.terms().try_fold(self, Self::plus_term)
    }

    /// Adds one term. Two labels in the same section are a known distance apart, so they merge into one term.
    fn plus_term(mut self, new: Term) -> Option<Self> {
        for slot in &mut self.terms {
            let Some(term) = slot.as_mut().filter(|term| term.specifier.is_none() && new.specifier.is_none()) else {
                continue;
            };
            let distance = match (term.place, new.place) {
                (Some(from), Some(to)) if from.section == to.section => to.offset.wrapping_sub(from.offset),
                _ if term.symbol == new.symbol => 0,
                _ => continue,
            };
            self.number = self.number.wrapping_add(distance.wrapping_mul(new.factor));
            term.factor = term.factor.wrapping_add(new.factor);
            slot.take_if(|term| term.factor == 0);
            return Some(self);
        }
        *self.terms.iter_mut().find(|slot| slot.is_none())? = Some(new);
        Some(self)
    }
}
