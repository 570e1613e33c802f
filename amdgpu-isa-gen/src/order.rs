//! Sorting that is quick to compile. The standard sort is instantiated for each type and closure, which would add to
//! the build time of every user of `amdgpu-isa`.

use std::cmp::Ordering;

/// A stable sort.
pub fn sort_by_key<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let mut keys = Vec::with_capacity(items.len());
    let mut taken = Vec::with_capacity(items.len());
    for item in std::mem::take(items) {
        keys.push(key(&item));
        taken.push(Some(item));
    }
    for index in sorted_indices(keys.len(), &|a, b| keys[a].cmp(&keys[b])) {
        items.push(taken[index].take().expect("each index comes once"));
    }
}

fn sorted_indices(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}
