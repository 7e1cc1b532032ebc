//! The bookkeeping of an A* search, for the graph and the mesh alike.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use wold_stream::QuickMap;

/// The nodes that an A* search has reached, each with a `Step` that says how.
pub(crate) struct Frontier<Key, Step> {
    visits: Vec<Visit<Step>>,
    by_key: QuickMap<Key, usize>,
    /// The bits of each open visit's estimate, which sort as the estimates do since none is negative.
    open: BinaryHeap<Reverse<(u64, usize)>>,
}

/// The cheapest known way to one node.
#[derive(Clone, Copy)]
pub(crate) struct Visit<Step> {
    pub(crate) step: Step,
    pub(crate) cost: f64,
    parent: Option<usize>,
    is_closed: bool,
}

impl<Key: Eq + Hash, Step: Copy> Frontier<Key, Step> {
    /// A search that begins at one node.
    pub(crate) fn new(key: Key, step: Step) -> Self {
        let start = Visit { step, cost: 0.0, parent: None, is_closed: false };
        Self {
            visits: vec![start],
            by_key: [(key, 0)].into_iter().collect(),
            open: BinaryHeap::from([Reverse((0, 0))]),
        }
    }

    /// Notes that a node can be reached from the visit `parent`, at a `cost` from the start and an estimate of what is `left`.
    pub(crate) fn reach(&mut self, key: Key, step: Step, parent: usize, cost: f64, left: f64) {
        let visit = Visit { step, cost, parent: Some(parent), is_closed: false };
        let index = match self.by_key.entry(key) {
            Entry::Vacant(vacant) => {
                self.visits.push(visit);
                *vacant.insert(self.visits.len() - 1)
            }
            Entry::Occupied(occupied) => {
                let known = &mut self.visits[*occupied.get()];
                if known.is_closed || known.cost <= cost {
                    return;
                }
                *known = visit;
                *occupied.get()
            }
        };
        self.open.push(Reverse(((cost + left).to_bits(), index)));
    }

    /// Closes the most promising open visit, and returns it with its index.
    pub(crate) fn pop(&mut self) -> Option<(usize, Visit<Step>)> {
        while let Some(Reverse((_, index))) = self.open.pop() {
            let visit = &mut self.visits[index];
            if !visit.is_closed {
                visit.is_closed = true;
                return Some((index, *visit));
            }
        }
        None
    }

    /// The visits that lead from the start to the one with an index.
    pub(crate) fn path_to(&self, index: usize) -> Vec<Visit<Step>> {
        let backwards = std::iter::successors(Some(index), |&index| self.visits[index].parent);
        let mut path: Vec<Visit<Step>> = backwards.map(|index| self.visits[index]).collect();
        path.reverse();
        path
    }

    pub(crate) fn visit_count(&self) -> usize {
        self.visits.len()
    }
}
