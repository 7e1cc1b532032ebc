//! Rasterises leaves, petals and stalks into a cell of the foliage atlas.

use glam::{Vec2, Vec3};
use wold_core::noise::{mix, smoothstep};
use wold_mesh::{Canvas, rasterise};

use super::{ATLAS_SIDE, AtlasCell};
use crate::math::sin_cos;

/// A leaf, petal or stalk, in the plane of its spray.
pub(super) struct Blade {
    pub(super) foot: Vec2,
    /// The vector from its foot to its tip.
    pub(super) span: Vec2,
    pub(super) width: f32,
    pub(super) kind: BladeKind,
    /// The linear colour at its foot, and that at its tip.
    pub(super) colors: [Vec3; 2],
}

/// What gives a blade its outline and shading. The numbers are as the genes have them.
#[derive(Clone, Copy)]
pub(super) enum BladeKind {
    Stalk,
    Leaf {
        shape: f32,
        lobes: f32,
    },
    Petal {
        shape: f32,
    },
    /// The centre of a flower.
    Disc,
}

/// Paints `blades` in order, stretched so that they fill the cell with the stalk's foot at the bottom.
pub(super) fn paint_cell(canvas: &mut Canvas, cell: AtlasCell, blades: &[Blade]) {
    let extent = if cell == AtlasCell::Flower { Vec2::new(0.5, 1.0) } else { extent_of(blades) };
    let to_pixels =
        |at: Vec2| Vec2::from(cell.uv(at.x / extent.x, at.y / extent.y)) * ATLAS_SIDE as f32;
    for blade in blades {
        blade.paint(canvas, cell, to_pixels);
    }
}

/// About how far some blades reach from the origin, to the side and up.
fn extent_of(blades: &[Blade]) -> Vec2 {
    let mut extent = Vec2::splat(1e-3);
    for blade in blades {
        let widest = blade.foot + blade.span * 0.65;
        let side = blade.span.normalize().perp() * blade.width * 0.55;
        for point in [blade.foot + blade.span, widest + side, widest - side] {
            extent = extent.max(point.abs());
        }
    }
    extent
}

impl Blade {
    /// Rasterises a quad round the blade, clipped to `cell`, and cuts its outline out with alpha.
    fn paint(&self, canvas: &mut Canvas, cell: AtlasCell, to_pixels: impl Fn(Vec2) -> Vec2) {
        let side = self.span.normalize().perp() * self.width * 0.5;
        let half_width_in_pixels = to_pixels(side).distance(to_pixels(Vec2::ZERO));
        let [foot_color, tip_color] = self.colors;

        // The quad is a pixel wider than the blade, for its soft edge.
        let edge = 1.0 + 1.0 / half_width_in_pixels;
        let quad = [[-edge, 0.0], [edge, 0.0], [edge, 1.0], [-edge, 1.0]].map(Vec2::from);
        for [a, b, c] in [[quad[0], quad[1], quad[2]], [quad[0], quad[2], quad[3]]] {
            let corners = [a, b, c].map(|at| to_pixels(self.foot + side * at.x + self.span * at.y));
            rasterise([ATLAS_SIDE; 2], corners, |index, weights| {
                let at = a * weights.x + b * weights.y + c * weights.z;
                let pixels_inside = (self.kind.half_width(at) - at.x.abs()) * half_width_in_pixels;
                let alpha = (pixels_inside + 0.5).min(1.0);
                if alpha > 0.0 && cell.contains_pixel(index) {
                    canvas.paint(
                        index,
                        foot_color.lerp(tip_color, at.y) * self.kind.shade(at),
                        alpha,
                    );
                }
            });
        }
    }
}

impl BladeKind {
    /// How far the outline is from the midrib, at a point from −1 to 1 across the blade and from 0 to 1 along it.
    fn half_width(self, at: Vec2) -> f32 {
        match self {
            Self::Stalk => 1.0 - 0.6 * at.y,
            Self::Disc => semicircle(at.y * 2.0 - 1.0),
            Self::Leaf { shape, lobes } => leaf_half_width(shape, lobes, at),
            Self::Petal { shape } => leaf_half_width(0.25 + 0.75 * shape, 0.0, at),
        }
    }

    /// What multiplies the colour, at a point from −1 to 1 across the blade and from 0 to 1 along it.
    fn shade(self, at: Vec2) -> f32 {
        match self {
            Self::Stalk => 1.0,
            Self::Disc => 1.0 - 0.25 * at.x * at.x,
            Self::Petal { .. } => 1.0 - 0.07 * ripple(at.x * 3.0) - 0.1 * at.x * at.x,
            Self::Leaf { .. } => {
                let midrib = smoothstep(0.12, 0.02, at.x.abs());
                let veins = smoothstep(0.25, 0.0, ripple(at.y * 6.0 - at.x.abs() * 1.2));
                // It is folded along the midrib, so one half catches more light.
                let fold = if at.x < 0.0 { 0.84 } else { 1.04 };
                fold + 0.3 * midrib + 0.12 * veins
            }
        }
    }
}

/// A leaf's outline: from its widest point, each end is a blend of a pointed curve and a round one.
fn leaf_half_width(shape: f32, lobes: f32, at: Vec2) -> f32 {
    let widest = mix(0.28, 0.68, shape);
    let is_near_foot = at.y < widest;
    // This runs from 0 at the widest point to 1 at either end.
    let t = if is_near_foot { 1.0 - at.y / widest } else { (at.y - widest) / (1.0 - widest) };
    let roundness = if is_near_foot { 0.7 - 0.7 * shape } else { shape * shape };
    let pointed = (1.0 - t * t) * (1.0 - 0.3 * t);

    let lobe_count = mix(3.0, 6.0, lobes * lobes);
    let notch = 1.0 - ripple((at.y - 0.06 * at.x.abs()) * lobe_count);
    mix(pointed, semicircle(t), roundness) * (1.0 - lobes * 0.55 * notch)
}

/// The height of the unit circle at `x`.
fn semicircle(x: f32) -> f32 {
    (1.0 - x * x).max(0.0).sqrt()
}

/// Rises from 0 to 1 and falls again, once in each whole `x`.
fn ripple(x: f32) -> f32 {
    let (sin, _) = sin_cos(x * 180.0);
    sin.abs()
}
