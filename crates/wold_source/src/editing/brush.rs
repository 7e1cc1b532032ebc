//! Where a dab acts, and how strongly.

use std::sync::Arc;

use glam::{DVec2, Vec2};
use wold_core::noise::{self, mix, smoothstep};
use wold_core::{Error, Grid, Raster, Rect, Result};

use crate::SourceWorld;

/// The most cells from a brush's middle to its edge.
const MOST_CELLS: f64 = 8192.0;

/// One dab.
#[derive(Clone, Debug)]
pub struct Brush {
    /// The x and z of its middle.
    pub at: [f64; 2],
    /// In metres.
    pub radius: f64,
    /// From 0 to 1: the share of its radius over which it fades out.
    pub falloff: f32,
    /// From 0 to 1.
    pub strength: f32,
    /// With none, it is round.
    pub tip: Option<Tip>,
    /// Degrees by which its tip is turned.
    pub angle: f32,
    /// The other end of a brush that is a line.
    pub from: Option<[f64; 2]>,
}

/// A brush's shape: an image in which 1 is full strength.
#[derive(Clone, Debug)]
pub struct Tip(pub Arc<Raster<f32>>);

impl Tip {
    /// The tips that every world has, by name.
    pub fn built_in() -> [(&'static str, Self); 3] {
        let drawn = |at: fn(Vec2) -> f32| {
            let texel =
                |[x, z]: [i32; 2]| at(Vec2::new(x as f32, z as f32) / 64.0 - 1.0).clamp(0.0, 1.0);
            Self(Arc::new(Raster::from_fn(Rect::sized([0; 2], 129, 129), texel)))
        };
        [
            (
                "blotches",
                drawn(|at| smoothstep(-0.05, 0.3, noise::fractal(3, 3.0 * at.x, 3.0 * at.y, 4))),
            ),
            (
                "peak",
                drawn(|at| {
                    let ridges = (0..4).map(|octave| {
                        let scale = 1.4 * (1 << octave) as f32;
                        noise::gradient(octave, scale * at.x, scale * at.y).abs() / scale
                    });
                    (1.0 - 0.6 * at.length())
                        * (1.0 - 1.3 * ridges.sum::<f32>() * smoothstep(0.0, 0.3, at.length()))
                }),
            ),
            (
                "ridge",
                drawn(|at| 1.0 - 2.2 * (at.y + 0.25 * noise::fractal(7, 1.5 * at.x, 0.3, 3)).abs()),
            ),
        ]
    }

    /// At a place from −1 to 1.
    fn sample(&self, at: Vec2) -> f32 {
        let (rect, map) = (self.0.rect(), &self.0);
        let texel = (at * 0.5 + 0.5) * Vec2::new(rect.last[0] as f32, rect.last[1] as f32);
        let ([x, z], share) = (texel.floor().as_ivec2().to_array(), texel.fract_gl());
        let row = |z: i32| mix(map[rect.clamp([x, z])], map[rect.clamp([x + 1, z])], share.x);
        mix(row(z), row(z + 1), share.y)
    }
}

impl Brush {
    /// Round, at full strength in its middle, and fading all the way.
    pub fn new(at: [f64; 2], radius: f64) -> Self {
        Self { at, radius, falloff: 1.0, strength: 1.0, tip: None, angle: 0.0, from: None }
    }

    /// Refuses one that would do nothing, or is past the limits.
    pub fn check(&self, world: &SourceWorld) -> Result<()> {
        let (spacing, fault) = (world.grid().spacing, |cause: String, help: &str| {
            Err(Error::new(world.folder(), cause, help))
        });
        crate::layers::check_inside(world, self.at, self.radius, "")?;
        match self.samples(world.grid()) {
            None => fault(
                format!("the stroke falls between the samples, which are {spacing} m apart"),
                "give a larger --radius",
            ),
            Some(samples) if samples.area() as f64 > (2.0 * MOST_CELLS + 1.0).powi(2) => fault(
                format!("a brush's radius is at most {} m in this world", MOST_CELLS * spacing),
                "make several strokes",
            ),
            Some(_) if !(0.0..=1.0).contains(&self.strength) => fault(
                format!("a strength of {} is not from 0 to 1", self.strength),
                "give another --strength",
            ),
            Some(_) if !(0.0..=1.0).contains(&self.falloff) => fault(
                format!("a falloff of {} is not from 0 to 1", self.falloff),
                "give another --falloff",
            ),
            Some(_) => Ok(()),
        }
    }

    /// The world's samples that it may reach.
    pub(crate) fn samples(&self, grid: &Grid) -> Option<Rect> {
        let [at, from] = [self.at, self.from.unwrap_or(self.at)].map(DVec2::from);
        let [first, last] = [at.min(from) - self.radius, at.max(from) + self.radius]
            .map(|corner| grid.to_samples(corner.into()));
        Rect {
            first: first.map(|index| index.ceil() as i32),
            last: last.map(|index| index.floor() as i32),
        }
        .intersection(&grid.samples)
    }

    /// From 0 at the other end of a line to 1 at its middle: how far along the place nearest to `position` is.
    pub(crate) fn along(&self, position: DVec2) -> f64 {
        let from = DVec2::from(self.from.unwrap_or(self.at));
        let line = DVec2::from(self.at) - from;
        ((position - from).dot(line) / line.length_squared().max(1e-12)).clamp(0.0, 1.0)
    }

    pub(crate) fn weights(&self, grid: &Grid, rect: Rect) -> Raster<f32> {
        let (sin, cos) = libm::sincosf(self.angle.to_radians());
        Raster::from_fn(rect, |sample| {
            let position = DVec2::from(grid.position(sample));
            let nearest = self.from.map_or(self.at.into(), |from| {
                DVec2::from(from).lerp(self.at.into(), self.along(position))
            });
            let offset = ((position - nearest) / self.radius).as_vec2();
            let shape =
                self.tip.as_ref().map_or(1.0, |tip| tip.sample(Vec2::new(cos, sin).rotate(offset)));
            self.strength * shape * smoothstep(1.0, 1.0 - self.falloff.max(1e-4), offset.length())
        })
    }
}
