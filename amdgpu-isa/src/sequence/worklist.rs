//! What a forward analysis needs to reach its fixed point: joins, and an order to visit blocks in.

use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::cmp::Reverse;

use super::flow::BlockId;

/// Something that holds on some path. Of two with one key, the younger is the more demanding.
pub(super) trait Fact: Copy {
    type Key: Ord;

    fn key(&self) -> Self::Key;
    fn age(&self) -> u8;
}

/// Sorts facts by key, and keeps the youngest of each.
pub(super) fn normalize<F: Fact>(facts: &mut Vec<F>) {
    facts.sort_unstable_by_key(|fact| (fact.key(), fact.age()));
    facts.dedup_by_key(|fact| fact.key());
}

/// Adds the facts of another path, and says whether that changed anything. Both lists are normalized.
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
/// The earliest goes first, so a loop settles before the code after it is seen. With many loops around the same
/// blocks, that would visit those once for each. So past a budget, a backward branch waits for the next sweep.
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
