//! The parts of a forward data-flow analysis: joining facts, and choosing the order in which to visit blocks.

use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::cmp::Reverse;

use super::flow::BlockId;

/// A data-flow fact that holds on some path. Of two facts with the same key, the one with the lower age is stricter.
pub(super) trait Fact: Copy {
    type Key: Ord;

    fn key(&self) -> Self::Key;
    fn age(&self) -> u8;
}

/// Sorts facts by key, and keeps the one with the lowest age for each key.
pub(super) fn normalize<F: Fact>(facts: &mut Vec<F>) {
    facts.sort_unstable_by_key(|fact| (fact.key(), fact.age()));
    facts.dedup_by_key(|fact| fact.key());
}

/// Merges in the facts of another path, and returns whether `facts` changed. Both lists must be normalized.
pub(super) fn join<F: Fact>(facts: &mut Vec<F>, others: &[F]) -> bool {
    let (known, mut position, mut is_changed) = (facts.len(), 0, false);
    for other in others {
        while position < known && facts[position].key() < other.key() {
            position += 1;
        }
        if position == known || facts[position].key() != other.key() {
            facts.push(*other);
        } else if other.age() < facts[position].age() {
            facts[position] = *other;
            is_changed = true;
        }
    }
    if facts.len() > known {
        normalize(facts);
    }
    is_changed || facts.len() > known
}

pub(super) fn are_alike<F: Fact>(facts: &[F], others: &[F]) -> bool {
    facts.len() == others.len() && facts.iter().zip(others).all(|(a, b)| a.key() == b.key() && a.age() == b.age())
}

/// The blocks that are yet to be visited.
///
/// The earliest block goes first, so a loop converges before the code after it is visited. In deeply nested loops, that
/// would revisit the inner blocks once per loop. Once a budget of visits is spent, the target of a backward branch is
/// therefore deferred to the next sweep.
pub(super) struct Worklist {
    now: BinaryHeap<Reverse<BlockId>>,
    next_sweep: Vec<BlockId>,
    is_listed: Vec<bool>,
    current: BlockId,
    budget: usize,
}

impl Worklist {
    const VISITS_FOR_EACH_BLOCK: usize = 3;

    pub fn new(blocks: usize) -> Self {
        let (is_listed, budget) = (vec![false; blocks], Self::VISITS_FOR_EACH_BLOCK * blocks);
        Self { now: BinaryHeap::new(), next_sweep: Vec::new(), is_listed, current: 0, budget }
    }

    pub fn push(&mut self, block: BlockId) {
        if core::mem::replace(&mut self.is_listed[block as usize], true) {
            return;
        }
        match self.budget == 0 && block <= self.current {
            true => self.next_sweep.push(block),
            false => self.now.push(Reverse(block)),
        }
    }

    pub fn pop(&mut self) -> Option<BlockId> {
        if self.now.is_empty() {
            self.now.extend(self.next_sweep.drain(..).map(Reverse));
        }
        Reverse(self.current) = self.now.pop()?;
        self.is_listed[self.current as usize] = false;
        self.budget = self.budget.saturating_sub(1);
        Some(self.current)
    }
}
