//! Subroutines within the code, and where their returns lead.
//!
//! A jump is a subroutine's return if it goes through the *link* register, in which the subroutine's callers saved the
//! program counter. Its successors are then the instructions after each of those calls.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use super::{
    access::Slots,
    flow::{BlockId, Node},
};

pub(super) struct Call {
    pub block: BlockId,
    pub callee: BlockId,
    /// The block that the call returns to.
    pub next: Option<BlockId>,
    pub link: Slots,
}

/// Adds the edges from returns to their callers, and returns for each jump whether it can only be a return.
///
/// Each subroutine's returns lead through one synthetic block, so that the number of edges is the sum of the calls and
/// the returns instead of their product.
pub(super) fn connect_returns(
    blocks: &mut Vec<Node>,
    entries: &[BlockId],
    calls: &[Call],
    jumps: &[(BlockId, Slots)],
) -> Vec<bool> {
    if calls.is_empty() {
        return vec![false; jumps.len()];
    }
    let mut outside = Regions::new(blocks, calls);
    entries.iter().for_each(|&entry| outside.flood(entry));
    let mut inside = Regions::new(blocks, calls);
    calls.iter().for_each(|call| inside.flood(call.callee));
    let jumps: Vec<_> = jumps.iter().map(|&(it, link)| (it, link, inside.of(it), outside.of(it).is_some())).collect();
    let regions: Vec<_> = calls.iter().map(|call| inside.of(call.callee)).collect();

    let mut gatherers = BTreeMap::new();
    for (call, region) in calls.iter().zip(regions) {
        let gatherer = *gatherers.entry((region, call.link)).or_insert_with(|| {
            blocks.push(Node { steps: 0..0, successors: Vec::new(), predecessor_count: 0 });
            blocks.len() - 1
        });
        blocks[gatherer].successors.extend(call.next);
    }
    let connect = |(block, link, region, is_outside): (BlockId, _, _, bool)| {
        let gatherer = gatherers.get(&(region, link));
        blocks[block as usize].successors.extend(gatherer.map(|&it| it as BlockId));
        gatherer.is_some() && !is_outside
    };
    jumps.into_iter().map(connect).collect()
}

/// A union-find structure of *regions*: the blocks reachable from a start without entering a callee. Regions that share
/// a block are merged.
struct Regions<'a> {
    blocks: &'a [Node],
    calls: &'a [Call],
    /// Each reached block's parent in its region. A region's representative is its own parent.
    parents: Vec<Option<BlockId>>,
}

impl<'a> Regions<'a> {
    fn new(blocks: &'a [Node], calls: &'a [Call]) -> Self {
        Self { blocks, calls, parents: vec![None; blocks.len()] }
    }

    fn flood(&mut self, start: BlockId) {
        if self.parents[start as usize].is_some() {
            return;
        }
        let mut pending = vec![start];
        while let Some(block) = pending.pop() {
            if let Some(other) = self.of(block) {
                self.parents[other as usize] = Some(start);
                continue;
            }
            self.parents[block as usize] = Some(start);
            match self.calls.binary_search_by_key(&block, |call| call.block) {
                Ok(call) => pending.extend(self.calls[call].next),
                Err(_) => pending.extend(&self.blocks[block as usize].successors),
            }
        }
    }

    /// Returns the representative of a block's region, or `None` if the block was not reached.
    fn of(&mut self, mut block: BlockId) -> Option<BlockId> {
        loop {
            let parent = self.parents[block as usize]?;
            if parent == block {
                return Some(block);
            }
            // Path compression keeps later searches short.
            self.parents[block as usize] = self.parents[parent as usize];
            block = parent;
        }
    }
}
