//! Where a dab acts, and how strongly.

use std::sync::Arc;

use glam::{DVec2, Vec2};
use wold_core::noise::{self, mix, smoothstep};
use wold_core::{Error, Grid, Raster, Rect, Result};

use crate::SourceWorld;

/// The most cells from a brush's middle to its edge.
const MAX_RADIUS_CELLS: f64 = 8192.0;
/// The texels from the middle of a built-in tip to its edge.
const TIP_RADIUS_TEXELS: usize = 64;

/// Where one dab of a stroke acts, and how strongly.
#[derive(Clone, Debug)]
pub struct Brush {
    /// The x and z of the brush's middle.
    pub at: [f64; 2],
    /// The brush's radius, in metres.
    pub radius: f64,
    /// The share of the radius over which the brush fades out, from 0 to 1.
    pub falloff: f32,
    /// How strongly the brush acts in its middle, from 0 to 1.
    pub strength: f32,
    /// The brush's shape. With `None`, it is round.
    pub tip: Option<BrushTip>,
    /// Degrees by which the tip is turned.
    pub angle: f32,
    /// The x and z of the other end of a brush that is a line.
    pub from: Option<[f64; 2]>,
}

/// A brush's shape: an image in which 1 is full strength.
#[derive(Clone, Debug)]
pub struct BrushTip(pub Arc<Raster<f32>>);

impl BrushTip {
    /// The tips that every world has, by name.
    pub fn built_in() -> [(&'static str, Self); 3] {
        [
            ("blotches", Self::draw(blotches)),
            ("peak", Self::draw(peak)),
            ("ridge", Self::draw(ridge)),
        ]
    }

    /// Makes a tip from its `strength` at each place from −1 to 1.
    fn draw(strength: fn(Vec2) -> f32) -> Self {
        let side = 2 * TIP_RADIUS_TEXELS + 1;
        let texel = |[x, z]: [i32; 2]| {
            let at = Vec2::new(x as f32, z as f32) / TIP_RADIUS_TEXELS as f32 - 1.0;
            strength(at).clamp(0.0, 1.0)
        };
        Self(Arc::new(Raster::from_fn(Rect::sized([0; 2], side, side), texel)))
    }

    /// The tip's strength at a place from −1 to 1, by bilinear interpolation.
    fn sample(&self, at: Vec2) -> f32 {
        let Self(image) = self;
        let rect = image.rect();
        let texel = (at * 0.5 + 0.5) * Vec2::new(rect.last[0] as f32, rect.last[1] as f32);
        let [x, z] = texel.floor().as_ivec2().to_array();
        let share = texel.fract_gl();
        let row = |z: i32| mix(image[rect.clamp([x, z])], image[rect.clamp([x + 1, z])], share.x);
        mix(row(z), row(z + 1), share.y)
    }
}

/// Patches of fractal noise, with soft edges.
fn blotches(at: Vec2) -> f32 {
    smoothstep(-0.05, 0.3, noise::fractal(3, 3.0 * at.x, 3.0 * at.y, 4))
}

/// A cone, with valleys of ridged noise that fade out towards its summit.
fn peak(at: Vec2) -> f32 {
    let octaves = (0..4).map(|octave| {
        let scale = 1.4 * (1 << octave) as f32;
        noise::gradient(octave, scale * at.x, scale * at.y).abs() / scale
    });
    let valleys: f32 = octaves.sum();
    let cone = 1.0 - 0.6 * at.length();
    cone * (1.0 - 1.3 * valleys * smoothstep(0.0, 0.3, at.length()))
}

/// A crest along x, which noise bends from side to side.
fn ridge(at: Vec2) -> f32 {
    let from_crest = at.y + 0.25 * noise::fractal(7, 1.5 * at.x, 0.3, 3);
    1.0 - 2.2 * from_crest.abs()
}

impl Brush {
    /// A round brush that has full strength in its middle, and fades all the way to its edge.
    pub fn new(at: [f64; 2], radius: f64) -> Self {
        Self { at, radius, falloff: 1.0, strength: 1.0, tip: None, angle: 0.0, from: None }
    }

    /// Refuses a brush that would do nothing in this `world`, or is past the limits.
    pub fn check(&self, world: &SourceWorld) -> Result<()> {
        let refuse = |cause: String, help: &str| Err(Error::new(world.folder(), cause, help));
        let spacing = world.grid().spacing;
        crate::layers::check_inside(world, self.at, self.radius, "")?;
        let Some(samples) = self.samples(world.grid()) else {
            let cause =
                format!("the stroke falls between the samples, which are {spacing} m apart");
            return refuse(cause, "give a larger --radius");
        };
        if samples.area() as f64 > (2.0 * MAX_RADIUS_CELLS + 1.0).powi(2) {
            let most = MAX_RADIUS_CELLS * spacing;
            let cause = format!("a brush's radius is at most {most} m in this world");
            return refuse(cause, "make several strokes");
        }
        if !(0.0..=1.0).contains(&self.strength) {
            let cause = format!("a strength of {} is not from 0 to 1", self.strength);
            return refuse(cause, "give another --strength");
        }
        if !(0.0..=1.0).contains(&self.falloff) {
            let cause = format!("a falloff of {} is not from 0 to 1", self.falloff);
            return refuse(cause, "give another --falloff");
        }
        Ok(())
    }

    /// The samples of a `grid` that the brush may reach, if there are any.
    pub(crate) fn samples(&self, grid: &Grid) -> Option<Rect> {
        let at = DVec2::from(self.at);
        let from = DVec2::from(self.from.unwrap_or(self.at));
        let low = grid.to_samples((at.min(from) - self.radius).into());
        let high = grid.to_samples((at.max(from) + self.radius).into());
        let reached = Rect {
            first: low.map(|index| index.ceil() as i32),
            last: high.map(|index| index.floor() as i32),
        };
        reached.intersection(&grid.samples)
    }

    /// How far along a line brush the place nearest to `position` is: 0 at `from`, and 1 at `at`.
    pub(crate) fn along(&self, position: DVec2) -> f64 {
        let from = DVec2::from(self.from.unwrap_or(self.at));
        let line = DVec2::from(self.at) - from;
        ((position - from).dot(line) / line.length_squared().max(1e-12)).clamp(0.0, 1.0)
    }

    /// How strongly the brush acts on each sample of `rect`, from 0 to 1.
    pub(crate) fn weights(&self, grid: &Grid, rect: Rect) -> Raster<f32> {
        let (sin, cos) = libm::sincosf(self.angle.to_radians());
        let tip_from_world = Vec2::new(cos, sin);
        Raster::from_fn(rect, |sample| {
            let position = DVec2::from(grid.position(sample));
            let nearest = match self.from {
                Some(from) => DVec2::from(from).lerp(self.at.into(), self.along(position)),
                None => self.at.into(),
            };
            let offset = ((position - nearest) / self.radius).as_vec2();
            let shape =
                self.tip.as_ref().map_or(1.0, |tip| tip.sample(tip_from_world.rotate(offset)));
            let fade = smoothstep(1.0, 1.0 - self.falloff.max(1e-4), offset.length());
            self.strength * shape * fade
        })
    }
}
