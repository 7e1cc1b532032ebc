//! Turtle graphics: reads a word as moves, and records the tree that they draw.
//!
//! The symbols are those of *The Algorithmic Beauty of Plants*, and `docs/l-systems.md` lists them.

use glam::Vec3A;
use wold_core::{Error, Result};

use super::drawing::{Axis, Drawing, DrawnPolygon, Organ, StepNode};
use super::{NONE, Word};
use crate::Space;
use crate::math::{normalize_or, sin_cos};
use crate::random::{child_key, random_vector};

/// Parameters are clamped to this magnitude, which keeps sums of squares finite.
const MAX_PARAMETER: f64 = 1e9;
/// The strongest tropism or wander.
const MAX_BENDING: f32 = 1e3;
/// What a `!` with no parameter multiplies the width by.
const DEFAULT_THINNING: f32 = 0.7;

/// The state that `[` saves and `]` restores.
#[derive(Clone, Copy)]
struct Turtle {
    heading: Vec3A,
    left: Vec3A,
    /// The index of the node that it stands on.
    node: u32,
    /// The axis that the next step may carry on, or [`NONE`].
    axis: u32,
    /// The order of the next axis that it starts.
    order: u32,
    width: f32,
    tropism_strength: f32,
    /// About how many radians each step strays at random.
    wander: f32,
    /// Degrees rolled in 2D, where rolling only decides to which side turns go.
    flat_roll: f32,
}

/// Follows one word, symbol by symbol.
struct Interpreter<'a> {
    word: &'a Word<'a>,
    /// Multiplies a vector to take out its z in 2D, and leaves it alone in 3D.
    space_mask: Vec3A,
    tropism_direction: Vec3A,
    turtle: Turtle,
    /// The turtle at each `[` that is still open.
    stack: Vec<Turtle>,
    /// The polygon of each `{` that is still open.
    open_polygons: Vec<DrawnPolygon>,
    /// After a `%`, how many brackets must close before anything is drawn again.
    cut_depth: u32,
    drawing: Drawing,
}

impl Word<'_> {
    /// Follows the word with a turtle that starts at the origin and heads up, along y.
    pub fn draw(&self) -> Result<Drawing> {
        let mut interpreter = Interpreter::new(self);
        for (index, (symbol, parameters)) in self.symbols().enumerate() {
            if interpreter.skips(symbol) {
                continue;
            }
            let parameter =
                parameters.first().map(|value| value.clamp(-MAX_PARAMETER, MAX_PARAMETER) as f32);
            interpreter.interpret(index, symbol, parameter);
            if interpreter.drawing.part_count() > Drawing::MAX_PARTS {
                let cause = format!(
                    "the drawing passes the limit of {} steps, sprays and flowers",
                    Drawing::MAX_PARTS
                );
                let help = "take fewer steps, or shorten the rules";
                return Err(Error::new(&self.grammar.file, cause, help));
            }
        }
        Ok(interpreter.drawing)
    }

    /// The random key of the symbol at `index`.
    #[inline]
    fn key_at(&self, index: usize) -> u32 {
        match self.symbols.keys.get(index) {
            Some(&key) => key,
            None => child_key(self.seed, index as u32),
        }
    }
}

impl<'a> Interpreter<'a> {
    fn new(word: &'a Word<'a>) -> Self {
        let mut drawing = Drawing::default();
        drawing.nodes.reserve((word.len() / 4).min(Drawing::MAX_PARTS));
        drawing.axes.reserve((word.len() / 10).min(Drawing::MAX_PARTS));
        drawing.sprays.reserve((word.len() / 10).min(Drawing::MAX_PARTS));
        drawing.nodes.push(StepNode {
            position: Vec3A::ZERO,
            parent: NONE,
            next: NONE,
            axis: NONE,
            width: 0.0,
            key: word.seed,
        });
        let turtle = Turtle {
            heading: Vec3A::Y,
            left: Vec3A::NEG_X,
            node: 0,
            axis: NONE,
            order: 0,
            width: 0.0,
            tropism_strength: word.tropism_strength.clamp(-MAX_BENDING, MAX_BENDING),
            wander: 0.0,
            flat_roll: 0.0,
        };
        let space_mask = Vec3A::new(1.0, 1.0, f32::from(word.space == Space::Solid));
        Self {
            word,
            space_mask,
            tropism_direction: normalize_or(word.tropism_direction, Vec3A::ZERO) * space_mask,
            turtle,
            stack: Vec::new(),
            open_polygons: Vec::new(),
            cut_depth: 0,
            drawing,
        }
    }

    /// Whether `symbol` is in the rest of a branch that `%` has cut off. The bracket that ends the branch is not.
    #[inline]
    fn skips(&mut self, symbol: char) -> bool {
        if self.cut_depth == 0 {
            return false;
        }
        match symbol {
            '[' => self.cut_depth += 1,
            ']' => self.cut_depth -= 1,
            _ => {}
        }
        self.cut_depth > 0
    }

    /// Carries out the word's `index`th symbol, given its first parameter.
    #[inline]
    fn interpret(&mut self, index: usize, symbol: char, parameter: Option<f32>) {
        let space = self.word.space;
        let angle = parameter.unwrap_or(self.word.angle);
        let turtle = &mut self.turtle;
        match symbol {
            'F' | 'G' | 'f' => self.step(symbol, parameter.unwrap_or(1.0), self.word.key_at(index)),
            '+' => turtle.turn(angle),
            '-' => turtle.turn(-angle),
            '|' => turtle.turn(180.0),
            '&' => turtle.pitch(angle, space),
            '^' => turtle.pitch(-angle, space),
            '/' => turtle.roll(angle, space),
            '\\' => turtle.roll(-angle, space),
            '$' if space == Space::Solid => turtle.level(),
            '[' => {
                self.stack.push(*turtle);
                turtle.order += u32::from(turtle.axis != NONE);
                turtle.axis = NONE;
            }
            ']' => {
                if let Some(saved) = self.stack.pop() {
                    *turtle = saved;
                }
            }
            '{' => self.open_polygons.push(DrawnPolygon { node: turtle.node, corners: Vec::new() }),
            '.' => {
                if let Some(polygon) = self.open_polygons.last_mut() {
                    polygon.corners.push(self.drawing.nodes[turtle.node as usize].position.into());
                }
            }
            '}' => self.close_polygon(),
            '!' => turtle.width = parameter.map_or(turtle.width * DEFAULT_THINNING, f32::abs),
            '_' => {
                let strength = parameter.unwrap_or(self.word.tropism_strength);
                turtle.tropism_strength = strength.clamp(-MAX_BENDING, MAX_BENDING);
            }
            '?' => turtle.wander = angle.to_radians().min(MAX_BENDING),
            '~' | '@' if parameter.is_none_or(|size| size > 0.0) => {
                let organ = Organ {
                    node: turtle.node,
                    heading: turtle.heading,
                    size: parameter.unwrap_or(0.0),
                    key: self.word.key_at(index),
                };
                if symbol == '~' {
                    self.drawing.sprays.push(organ);
                } else {
                    self.drawing.flowers.push(organ);
                }
            }
            '%' => self.cut_depth = 1,
            _ => {}
        }
    }

    /// Moves forward for an `F`, `G` or `f`, and then marks a polygon's corner or bends the heading.
    #[inline]
    fn step(&mut self, symbol: char, length: f32, key: u32) {
        let draws_line = symbol != 'f' && self.open_polygons.is_empty();
        let end = self.add_node(length, draws_line, key);

        let turtle = &mut self.turtle;
        if symbol != 'G'
            && let Some(polygon) = self.open_polygons.last_mut()
        {
            if polygon.corners.is_empty() {
                polygon.corners.push(self.drawing.nodes[end.parent as usize].position.into());
            }
            polygon.corners.push(end.position.into());
        } else if symbol != 'f' && (turtle.tropism_strength != 0.0 || turtle.wander != 0.0) {
            let tropism = self.tropism_direction * turtle.tropism_strength;
            let wander = random_vector(key) * self.space_mask * turtle.wander;
            turtle.bend(tropism + wander);
        }
    }

    /// Moves the turtle onto a new node, which starts an axis, carries one on, or ends it.
    #[inline]
    fn add_node(&mut self, length: f32, draws_line: bool, key: u32) -> StepNode {
        let Self { turtle, drawing, .. } = self;
        let index = drawing.nodes.len() as u32;
        let parent = &mut drawing.nodes[turtle.node as usize];
        if !draws_line {
            turtle.axis = NONE;
        } else if turtle.axis == NONE {
            turtle.axis = drawing.axes.len() as u32;
            drawing.axes.push(Axis { first_node: index, order: turtle.order });
        } else {
            parent.next = index;
        }
        let node = StepNode {
            position: parent.position + turtle.heading * length,
            parent: turtle.node,
            next: NONE,
            axis: turtle.axis,
            width: turtle.width,
            key,
        };
        drawing.nodes.push(node);
        turtle.node = index;
        node
    }

    /// Ends the innermost polygon, and keeps it if it has three corners or more.
    fn close_polygon(&mut self) {
        let Some(mut polygon) = self.open_polygons.pop() else { return };
        polygon.corners.dedup();
        if polygon.corners.len() >= 3 {
            self.drawing.polygons.push(polygon);
        }
    }
}

impl Turtle {
    /// Turns to the left.
    #[inline]
    fn turn(&mut self, degrees: f32) {
        let is_upside_down = (90.0..270.0).contains(&self.flat_roll.abs());
        let (sin, cos) = sin_cos(if is_upside_down { -degrees } else { degrees });
        let Self { heading, left, .. } = *self;
        self.heading = heading * cos + left * sin;
        self.left = left * cos - heading * sin;
    }

    /// Pitches down. In 2D it turns instead.
    #[inline]
    fn pitch(&mut self, degrees: f32, space: Space) {
        match space {
            Space::Flat => self.turn(degrees),
            Space::Solid => {
                let (sin, cos) = sin_cos(degrees);
                self.heading = normalize_or(self.heading * cos - self.up() * sin, Vec3A::Y);
            }
        }
    }

    /// Rolls about the heading.
    #[inline]
    fn roll(&mut self, degrees: f32, space: Space) {
        match space {
            Space::Flat => self.flat_roll = (self.flat_roll + degrees) % 360.0,
            Space::Solid => {
                let (sin, cos) = sin_cos(degrees);
                self.left = self.left * cos + self.up() * sin;
            }
        }
    }

    /// Rolls until its left is horizontal.
    #[inline]
    fn level(&mut self) {
        self.left = normalize_or(Vec3A::Y.cross(self.heading), self.left);
    }

    /// Leans towards `force`, by as much of it as is perpendicular to the heading.
    #[inline]
    fn bend(&mut self, force: Vec3A) {
        let up = self.up();
        let sideways_force = force - self.heading * force.dot(self.heading);
        let heading = self.heading + sideways_force;
        // Both come from the heading before it is normalised, so neither square root waits for the other.
        self.left = normalize_or(up.cross(heading), self.left);
        self.heading = normalize_or(heading, Vec3A::Y);
    }

    #[inline]
    fn up(&self) -> Vec3A {
        self.heading.cross(self.left)
    }
}
