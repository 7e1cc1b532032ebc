//! Finds where the water of each cell goes, by Barnes's priority flood.
//!
//! The flood takes cells by their own heights and not by their filled ones. So within a hollow,
//! water follows the lowest ground to the outlet, as it would once it had cut through.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Plan;

/// The receiver of a cell whose water leaves the land.
const NO_RECEIVER: u32 = u32::MAX;

/// How a [`Plan`] drains. Each list but `order` has an entry for each cell.
pub(super) struct Drainage {
    /// The cell that each one's water goes to.
    receivers: Vec<u32>,
    /// Every cell, after its receiver.
    pub(super) order: Vec<u32>,
    /// How many cells drain through each one, with itself.
    pub(super) catchments: Vec<u32>,
    /// The height to which water would stand in each one, if it could not cut.
    pub(super) filled: Vec<f32>,
    pub(super) sea_level: Option<f32>,
}

impl Drainage {
    pub(super) fn of(plan: &Plan, sea_level: Option<f32>) -> Self {
        let count = plan.heights.rect().area();
        let mut drainage = Self {
            receivers: vec![NO_RECEIVER; count],
            order: Vec::with_capacity(count),
            catchments: vec![1; count],
            filled: plan.heights.values().to_vec(),
            sea_level,
        };
        drainage.flood(plan);
        for &cell in drainage.order.iter().rev() {
            if let Some(receiver) = drainage.receiver(cell as usize) {
                drainage.catchments[receiver] += drainage.catchments[cell as usize];
            }
        }
        drainage
    }

    /// The cell that a cell's water goes to, unless it is in the sea or on the world's edge.
    pub(super) fn receiver(&self, cell: usize) -> Option<usize> {
        Some(self.receivers[cell])
            .filter(|&receiver| receiver != NO_RECEIVER)
            .map(|receiver| receiver as usize)
    }

    pub(super) fn is_sea(&self, plan: &Plan, cell: usize) -> bool {
        self.sea_level.is_some_and(|level| plan.height(cell) < level)
    }

    fn flood(&mut self, plan: &Plan) {
        let count = self.receivers.len();
        let mut is_queued = vec![false; count];
        let mut is_done = vec![false; count];
        // Of cells at one height the first queued is taken first, which makes water cross a plain by the shortest way.
        let mut queue = BinaryHeap::new();
        let mut queued_count = 0_u32;
        let mut entry = |cell: usize| {
            queued_count += 1;
            Reverse((sortable(plan.height(cell)), queued_count, cell as u32))
        };
        for cell in (0..count).filter(|&cell| self.is_sea(plan, cell) || plan.is_on_edge(cell)) {
            is_queued[cell] = true;
            let is_open_sea = self.is_sea(plan, cell)
                && plan.neighbours(cell).all(|(other, _)| self.is_sea(plan, other));
            if !is_open_sea {
                queue.push(entry(cell));
            }
        }

        while let Some(Reverse((_, _, cell))) = queue.pop() {
            self.order.push(cell);
            let cell = cell as usize;
            is_done[cell] = true;
            let is_outlet = self.receiver(cell).is_none();
            // It drains to the cell that queued it, unless another that is done lies steeply below it.
            let mut steepest = 0.0;
            for (other, distance) in plan.neighbours(cell) {
                let slope = (plan.height(cell) - plan.height(other)) / distance;
                if !is_queued[other] {
                    is_queued[other] = true;
                    self.receivers[other] = cell as u32;
                    queue.push(entry(other));
                } else if is_done[other] && !is_outlet && slope > steepest {
                    steepest = slope;
                    self.receivers[cell] = other as u32;
                }
            }
            if let Some(receiver) = self.receiver(cell) {
                self.filled[cell] = plan.height(cell).max(self.filled[receiver]);
            }
        }
    }
}

/// An integer that sorts as a height does.
fn sortable(height: f32) -> i32 {
    let bits = height.to_bits() as i32;
    if bits < 0 { bits ^ i32::MAX } else { bits }
}
