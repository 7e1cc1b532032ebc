//! Moves a quadtree towards a goal gradually, never breaking what a node rests on.

use wold_core::TileKey;

use super::KeyMap;

/// How long a change takes when there is no hurry.
const MORPH_SECONDS: f32 = 0.4;

/// How far each node of a quadtree has opened, from 0 (absent) to 1.
///
/// A node is above 0 only while all of its supports, which are one level up, are at 1.
#[derive(Debug, Default)]
pub(super) struct Openness {
    nodes: KeyMap<f32>,
    moving: bool,
}

impl Openness {
    pub(super) fn of(&self, node: TileKey) -> f32 {
        self.nodes.get(&node).copied().unwrap_or(0.0)
    }

    pub(super) fn open_nodes(&self) -> impl Iterator<Item = TileKey> {
        self.nodes.keys().copied()
    }

    /// Whether the latest step left anything short of its goal.
    pub(super) fn is_moving(&self) -> bool {
        self.moving
    }

    /// Opens the nodes of `goal`, which gives their urgencies and holds their supports too, and
    /// closes the rest. The farther an urgency is from 1, the faster its node moves.
    pub(super) fn step<S: Iterator<Item = TileKey>>(
        &mut self,
        seconds: f32,
        goal: &KeyMap<f32>,
        supports: impl Fn(TileKey) -> S,
        urgency: impl Fn(TileKey) -> f32,
    ) {
        let advance = |hurry: f32| seconds / MORPH_SECONDS * (hurry * hurry / 2.0).clamp(1.0, 1e3);

        let mut closing: Vec<TileKey> =
            self.open_nodes().filter(|node| !goal.contains_key(node)).collect();
        closing.sort_unstable();
        let mut held = KeyMap::default();
        self.moving = false;
        for node in closing {
            let left = self.of(node)
                - if held.contains_key(&node) { 0.0 } else { advance(1.0 / urgency(node)) };
            if left > 0.0 {
                self.nodes.insert(node, left);
                held.extend(supports(node).map(|support| (support, ())));
                self.moving = true;
            } else {
                self.nodes.remove(&node);
            }
        }

        let mut opening: Vec<TileKey> =
            goal.keys().copied().filter(|&node| self.of(node) < 1.0).collect();
        opening.sort_unstable();
        for node in opening.into_iter().rev() {
            if seconds > 0.0 && supports(node).all(|support| self.of(support) == 1.0) {
                self.nodes.insert(node, (self.of(node) + advance(goal[&node])).min(1.0));
            }
            self.moving |= self.of(node) < 1.0;
        }
    }
}
