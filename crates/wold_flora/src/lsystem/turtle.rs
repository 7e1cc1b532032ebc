//! Reads a word as a turtle's moves, and records the tree that it draws.

use glam::{Vec3, Vec3A};
use wold_core::{Error, Result};

use super::Word;
use crate::Space;
use crate::math::{descend, scatter, sin_cos, unit_or};

/// An index that names nothing.
pub(crate) const NONE: u32 = u32::MAX;
/// Keeps sums of squares finite.
const FARTHEST: f64 = 1e9;

/// The lines and polygons that a word draws, in the turtle's own units.
#[derive(Clone, Debug, Default)]
pub struct Drawing {
    /// Each comes after its parent. The first is the origin.
    pub(crate) nodes: Vec<Node>,
    pub(crate) axes: Vec<Axis>,
    pub(crate) sprays: Vec<Organ>,
    pub(crate) flowers: Vec<Organ>,
    /// Each with the node that bears it.
    pub(crate) polygons: Vec<(u32, Vec<Vec3>)>,
}

/// Where a step ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) position: Vec3A,
    pub(crate) parent: u32,
    /// The child that carries on its axis.
    pub(crate) next: u32,
    /// `NONE` after a step that draws nothing.
    pub(crate) axis: u32,
    /// 0 leaves it to the pipe model.
    pub(crate) width: f32,
    pub(crate) key: u32,
}

/// An unbroken run of steps: a trunk, a branch or a twig.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    /// Where its first step ends.
    pub(crate) first: u32,
    /// 0 for a trunk, 1 for its branches, and so on.
    pub(crate) order: u32,
}

/// A spray of leaves, or a flower.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Organ {
    pub(crate) node: u32,
    pub(crate) heading: Vec3A,
    /// 0 leaves it to the genes.
    pub(crate) size: f32,
    pub(crate) key: u32,
}

#[derive(Clone, Copy)]
struct Turtle {
    heading: Vec3A,
    left: Vec3A,
    node: u32,
    /// The axis that the next step may carry on.
    axis: u32,
    /// The order of the next axis that it starts.
    order: u32,
    width: f32,
    pull: f32,
    wander: f32,
    /// In the plane, rolling only decides to which side turns go.
    roll: f32,
}

impl Word<'_> {
    /// Follows the word with a turtle that starts at the origin and heads up, along y.
    pub fn draw(&self) -> Result<Drawing> {
        let origin = Node {
            position: Vec3A::ZERO,
            parent: NONE,
            next: NONE,
            axis: NONE,
            width: 0.0,
            key: self.seed,
        };
        let mut drawing = Drawing::default();
        drawing.nodes.reserve((self.len() / 4).min(Drawing::MAX_PARTS));
        drawing.axes.reserve((self.len() / 10).min(Drawing::MAX_PARTS));
        drawing.sprays.reserve((self.len() / 10).min(Drawing::MAX_PARTS));
        drawing.nodes.push(origin);
        let [x, y, z, pull] = self.tropism;
        let plane = Vec3A::new(1.0, 1.0, f32::from(self.space == Space::Solid));
        let tropism = unit_or(Vec3A::new(x, y, z), Vec3A::ZERO) * plane;
        let mut turtle = Turtle {
            heading: Vec3A::Y,
            left: Vec3A::NEG_X,
            node: 0,
            axis: NONE,
            order: 0,
            width: 0.0,
            pull: pull.clamp(-1e3, 1e3),
            wander: 0.0,
            roll: 0.0,
        };
        let (mut saved, mut polygons) = (Vec::new(), Vec::<(u32, Vec<Vec3>)>::new());
        // After a `%`, how many brackets must close before anything is drawn again.
        let mut cut = 0_u32;
        for (index, (symbol, parameters)) in self.symbols().enumerate() {
            if cut > 0 {
                cut = cut + u32::from(symbol == '[') - u32::from(symbol == ']');
                if cut > 0 {
                    continue;
                }
            }
            let value = parameters.first().map(|value| value.clamp(-FARTHEST, FARTHEST) as f32);
            let angle = value.unwrap_or(self.angle);
            let key = || {
                self.symbols
                    .keys
                    .get(index)
                    .copied()
                    .unwrap_or_else(|| descend(self.seed, index as u32))
            };
            let organ = |turtle: &Turtle| Organ {
                node: turtle.node,
                heading: turtle.heading,
                size: value.unwrap_or(0.0),
                key: key(),
            };
            match symbol {
                'F' | 'G' | 'f' => {
                    let key = key();
                    let end = drawing.step(
                        &mut turtle,
                        value.unwrap_or(1.0),
                        symbol != 'f' && polygons.is_empty(),
                        key,
                    );
                    if let Some((_, corners)) = polygons.last_mut().filter(|_| symbol != 'G') {
                        if corners.is_empty() {
                            corners.push(drawing.nodes[end.parent as usize].position.into());
                        }
                        corners.push(end.position.into());
                    } else if symbol != 'f' && (turtle.pull != 0.0 || turtle.wander != 0.0) {
                        turtle.bend(tropism * turtle.pull + scatter(key) * plane * turtle.wander);
                    }
                }
                '+' => turtle.turn(angle),
                '-' => turtle.turn(-angle),
                '|' => turtle.turn(180.0),
                '&' | '^' | '/' | '\\' => {
                    let angle = if matches!(symbol, '&' | '/') { angle } else { -angle };
                    match (self.space, symbol) {
                        (Space::Flat, '&' | '^') => turtle.turn(angle),
                        (Space::Flat, _) => turtle.roll = (turtle.roll + angle) % 360.0,
                        (Space::Solid, '&' | '^') => turtle.pitch(angle),
                        (Space::Solid, _) => turtle.spin(angle),
                    }
                }
                '$' if self.space == Space::Solid => {
                    turtle.left = unit_or(Vec3A::Y.cross(turtle.heading), turtle.left)
                }
                '[' => {
                    saved.push(turtle);
                    turtle.order += u32::from(turtle.axis != NONE);
                    turtle.axis = NONE;
                }
                ']' => turtle = saved.pop().unwrap_or(turtle),
                '{' => polygons.push((turtle.node, Vec::new())),
                '.' => polygons.last_mut().into_iter().for_each(|(_, corners)| {
                    corners.push(drawing.nodes[turtle.node as usize].position.into())
                }),
                '}' => drawing.close(polygons.pop()),
                '!' => turtle.width = value.map_or(turtle.width * 0.7, f32::abs),
                '_' => turtle.pull = value.unwrap_or(pull).clamp(-1e3, 1e3),
                '?' => turtle.wander = angle.to_radians().min(1e3),
                '~' if value.is_none_or(|size| size > 0.0) => drawing.sprays.push(organ(&turtle)),
                '@' if value.is_none_or(|size| size > 0.0) => drawing.flowers.push(organ(&turtle)),
                '%' => cut = 1,
                _ => {}
            }
            if drawing.nodes.len() + drawing.sprays.len() + drawing.flowers.len()
                > Drawing::MAX_PARTS
            {
                let cause = format!(
                    "the drawing passes the limit of {} steps, sprays and flowers",
                    Drawing::MAX_PARTS
                );
                return Err(Error::new(
                    &self.grammar.file,
                    cause,
                    "take fewer steps, or shorten the rules",
                ));
            }
        }
        Ok(drawing)
    }
}

impl Turtle {
    fn turn(&mut self, degrees: f32) {
        let is_over = (90.0..270.0).contains(&self.roll.abs());
        let (sin, cos) = sin_cos(if is_over { -degrees } else { degrees });
        (self.heading, self.left) =
            (self.heading * cos + self.left * sin, self.left * cos - self.heading * sin);
    }

    fn pitch(&mut self, degrees: f32) {
        let (sin, cos) = sin_cos(degrees);
        self.heading = unit_or(self.heading * cos - self.heading.cross(self.left) * sin, Vec3A::Y);
    }

    fn spin(&mut self, degrees: f32) {
        let (sin, cos) = sin_cos(degrees);
        self.left = self.left * cos + self.heading.cross(self.left) * sin;
    }

    /// Leans towards `force`, by as much of it as is square to the heading.
    fn bend(&mut self, force: Vec3A) {
        // Both are worked out from the old frame, so neither waits for the other.
        let (up, force) =
            (self.heading.cross(self.left), force - self.heading * force.dot(self.heading));
        let heading = self.heading + force;
        self.left = unit_or(up.cross(heading), self.left);
        self.heading = unit_or(heading, Vec3A::Y);
    }
}

impl Drawing {
    /// A drawing with more steps, sprays and flowers is refused.
    pub const MAX_PARTS: usize = 500_000;

    /// The ends of each line.
    pub fn lines(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.nodes
            .iter()
            .filter(|node| node.axis != NONE)
            .map(|node| [self.nodes[node.parent as usize].position.into(), node.position.into()])
    }

    /// The corners of each polygon.
    pub fn polygons(&self) -> impl Iterator<Item = &[Vec3]> {
        self.polygons.iter().map(|(_, corners)| &corners[..])
    }

    /// The least and greatest corner of all that is drawn, unless nothing is.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let points = self.lines().flatten().chain(self.polygons().flatten().copied());
        points.map(|at| [at; 2]).reduce(|[low, high], [at, _]| [low.min(at), high.max(at)])
    }

    fn step(&mut self, turtle: &mut Turtle, length: f32, is_drawn: bool, key: u32) -> Node {
        let index = self.nodes.len() as u32;
        let parent = &mut self.nodes[turtle.node as usize];
        if !is_drawn {
            turtle.axis = NONE;
        } else if turtle.axis == NONE {
            turtle.axis = self.axes.len() as u32;
            self.axes.push(Axis { first: index, order: turtle.order });
        } else {
            parent.next = index;
        }
        let position = parent.position + turtle.heading * length;
        let node = Node {
            position,
            parent: turtle.node,
            next: NONE,
            axis: turtle.axis,
            width: turtle.width,
            key,
        };
        self.nodes.push(node);
        turtle.node = index;
        node
    }

    fn close(&mut self, polygon: Option<(u32, Vec<Vec3>)>) {
        let Some((node, mut corners)) = polygon else { return };
        corners.dedup();
        if corners.len() >= 3 {
            self.polygons.push((node, corners));
        }
    }
}
