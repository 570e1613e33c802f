//! Subroutines within the code, and where their returns lead.
//!
//! A jump is a subroutine's return if it goes by the register in which that subroutine's callers saved the
//! program counter. It then leads to the instruction after each of those calls.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use super::{
    access::Slots,
    flow::{BlockId, Node},
};

pub(super) struct Call {
    pub block: BlockId,
    pub callee: BlockId,
    /// Where it returns to.
    pub next: Option<BlockId>,
    pub link: Slots,
}

/// Says for each jump whether it is only ever a return. One block gathers the returns of each subroutine, so that
/// the edges grow with the sum of the calls and the returns and not with their product.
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

/// Sets of blocks that are reached from some starts without entering a call. Sets that meet become one.
struct Regions<'a> {
    blocks: &'a [Node],
    calls: &'a [Call],
    /// For a block that is reached, another of its region. One block of each region has itself.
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

    /// The block that stands for a block's region.
    fn of(&mut self, mut block: BlockId) -> Option<BlockId> {
        loop {
            let parent = self.parents[block as usize]?;
            if parent == block {
                return Some(block);
            }
            // Skipping a level keeps later searches short.
            self.parents[block as usize] = self.parents[parent as usize];
            block = parent;
        }
    }
}
