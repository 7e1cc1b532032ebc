//! Opens and closes the nodes of a quadtree gradually, never closing one that another rests on.

use wold_core::TileKey;

use super::KeyMap;

/// How long a node takes to open or close when it is not urgent.
const MORPH_SECONDS: f32 = 0.4;
/// The most times faster than that which an urgent node moves.
const MAX_SPEED_UP: f32 = 1e3;

/// How far each node of a quadtree has opened, from 0 (absent) to 1.
///
/// A node is above 0 only while all of its *supports*, which are one level up, are at 1.
#[derive(Debug, Default)]
pub(super) struct MorphTree {
    openness: KeyMap<f32>,
    is_moving: bool,
}

impl MorphTree {
    /// How far `node` has opened, from 0 to 1.
    pub(super) fn openness(&self, node: TileKey) -> f32 {
        self.openness.get(&node).copied().unwrap_or(0.0)
    }

    /// The nodes that are partly or fully open.
    pub(super) fn open_nodes(&self) -> impl Iterator<Item = TileKey> {
        self.openness.keys().copied()
    }

    /// Whether the latest step left anything short of its goal.
    pub(super) fn is_moving(&self) -> bool {
        self.is_moving
    }

    /// Opens the nodes of `goal` a little, and closes all others a little.
    ///
    /// `goal` gives the urgencies of its nodes, and holds their supports too. `urgency` gives that
    /// of a node that is closing. The farther an urgency is from 1, the faster its node moves.
    pub(super) fn step<S: Iterator<Item = TileKey>>(
        &mut self,
        seconds: f32,
        goal: &KeyMap<f32>,
        supports: impl Fn(TileKey) -> S,
        urgency: impl Fn(TileKey) -> f32,
    ) {
        let change = |urgency: f32| {
            seconds / MORPH_SECONDS * (urgency * urgency / 2.0).clamp(1.0, MAX_SPEED_UP)
        };
        self.is_moving = false;

        // Close from the finest level up. A node that is still open pins its supports.
        let mut closing: Vec<TileKey> =
            self.open_nodes().filter(|node| !goal.contains_key(node)).collect();
        closing.sort_unstable();
        let mut pinned = KeyMap::default();
        for node in closing {
            let mut openness = self.openness(node);
            if !pinned.contains_key(&node) {
                openness -= change(1.0 / urgency(node));
            }
            if openness > 0.0 {
                self.openness.insert(node, openness);
                pinned.extend(supports(node).map(|support| (support, ())));
                self.is_moving = true;
            } else {
                self.openness.remove(&node);
            }
        }

        // Open from the coarsest level down, so that a long step opens several levels.
        let mut opening: Vec<TileKey> =
            goal.keys().copied().filter(|&node| self.openness(node) < 1.0).collect();
        opening.sort_unstable();
        for node in opening.into_iter().rev() {
            if seconds > 0.0 && supports(node).all(|support| self.openness(support) == 1.0) {
                let openness = self.openness(node) + change(goal[&node]);
                self.openness.insert(node, openness.min(1.0));
            }
            self.is_moving |= self.openness(node) < 1.0;
        }
    }
}
