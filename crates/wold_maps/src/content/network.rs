//! Lines that share a point where they meet, and smooth heights along all of them at once.

use std::collections::HashMap;

use glam::DVec2;

/// Heights are solved until the residual is this small a share of the first.
const TOLERANCE: f64 = 1e-7;
const MAX_ITERATIONS: usize = 4000;
/// A line that ignores the ground still has this much of a pull towards it, so that it has some height.
const LEAST_PULL: f64 = 1e-4;

/// A graph whose nodes are the points of some lines.
#[derive(Default)]
pub(super) struct Network {
    pub(super) positions: Vec<DVec2>,
    /// The nodes of each line, in order.
    pub(super) lines: Vec<Vec<usize>>,
    /// The node at each place, to the centimetre.
    nodes: HashMap<[i64; 2], usize>,
}

/// How one line's heights are found.
#[derive(Clone, Copy)]
pub(super) struct Smoothing {
    /// The metres over which it evens out the ground.
    pub(super) length: f64,
    /// Whether it follows the ground at all. A bridge or a tunnel runs straight between its ends.
    pub(super) follows_ground: bool,
}

impl Network {
    pub(super) fn add_line(&mut self, points: &[DVec2]) {
        let mut line = Vec::new();
        for &point in points {
            let node = *self
                .nodes
                .entry((point * 100.0).round().as_i64vec2().into())
                .or_insert_with(|| {
                    self.positions.push(point);
                    self.positions.len() - 1
                });
            line.push(node);
        }
        self.lines.push(line);
    }

    /// The values at the nodes of the line with an index.
    pub(super) fn along(&self, line: usize, values: &[f64]) -> Vec<f64> {
        self.lines[line].iter().map(|&node| values[node]).collect()
    }

    /// The height of each node that best trades its distance from the `ground` against the grades of its lines.
    ///
    /// That is a least-squares problem, which is solved by preconditioned conjugate gradients.
    pub(super) fn smooth_heights(&self, ground: &[f64], smoothing: &[Smoothing]) -> Vec<f64> {
        let mut pulls = vec![0.0; ground.len()];
        let mut springs = Vec::new();
        for (line, smoothing) in self.lines.iter().zip(smoothing) {
            for &[from, to] in line.array_windows() {
                let metres = self.positions[from].distance(self.positions[to]).max(0.5);
                springs.push((from, to, smoothing.length.powi(2) / metres));
                for end in [from, to] {
                    pulls[end] +=
                        metres / 2.0 * if smoothing.follows_ground { 1.0 } else { LEAST_PULL };
                }
            }
        }
        let mut diagonal = pulls.clone();
        for &(from, to, stiffness) in &springs {
            diagonal[from] += stiffness;
            diagonal[to] += stiffness;
        }
        let forces = |heights: &[f64]| {
            let mut forces: Vec<f64> =
                heights.iter().zip(&pulls).map(|(height, pull)| height * pull).collect();
            for &(from, to, stiffness) in &springs {
                let force = stiffness * (heights[from] - heights[to]);
                forces[from] += force;
                forces[to] -= force;
            }
            forces
        };
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let preconditioned = |residual: &[f64]| -> Vec<f64> {
            residual.iter().zip(&diagonal).map(|(value, own)| value / own).collect()
        };

        let mut heights = ground.to_vec();
        let mut residual = forces(&heights);
        for (node, value) in residual.iter_mut().enumerate() {
            *value = pulls[node] * ground[node] - *value;
        }
        let mut direction = preconditioned(&residual);
        let mut size = dot(&residual, &direction);
        let small_enough = size * TOLERANCE * TOLERANCE;
        for _ in 0..MAX_ITERATIONS {
            if size <= small_enough {
                break;
            }
            let change = forces(&direction);
            let step = size / dot(&direction, &change);
            for node in 0..heights.len() {
                heights[node] += step * direction[node];
                residual[node] -= step * change[node];
            }
            let next = preconditioned(&residual);
            let next_size = dot(&residual, &next);
            for (own, next) in direction.iter_mut().zip(next) {
                *own = next + *own * next_size / size;
            }
            size = next_size;
        }
        heights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tunnel_of_two_ways_runs_straight_under_a_hill_between_its_portals() {
        let stretch = |from: i32, to: i32| {
            Vec::from_iter((from..=to).map(|step| DVec2::new(f64::from(step) * 10.0, 0.0)))
        };
        let mut network = Network::default();
        for [from, to] in [[0, 40], [40, 60], [60, 80], [80, 120]] {
            network.add_line(&stretch(from, to));
        }
        let ground: Vec<f64> = network
            .positions
            .iter()
            .map(|at| at.x / 100.0 + (190.0 - (at.x - 600.0).abs()).max(0.0))
            .collect();
        let smoothing = [true, false, false, true]
            .map(|follows_ground| Smoothing { length: 40.0, follows_ground });
        let heights = network.smooth_heights(&ground, &smoothing);
        assert!((heights[60] - 6.0).abs() < 0.3, "{}", heights[60]);
    }
}
