//! Paints sprays of leaves, blossom and a flower.

use glam::{Vec2, Vec3};
use wold_core::noise::{mix, smoothstep};
use wold_mesh::{Bitmap, Canvas, rasterise};

use super::Cell;
use crate::Dna;
use crate::color::{Hsv, POLLEN};
use crate::math::{descend, lot, scatter, signed_lot, sin_cos};
use crate::spray::SprayPlan;

const SIDE: usize = 1024;
/// How far blossom reaches to each side of its stalk, whose length is 1.
pub(crate) const BLOSSOM_HALF_WIDTH: f32 = 0.5;

/// A leaf, petal or stalk.
struct Blade {
    foot: Vec2,
    span: Vec2,
    width: f32,
    outline: Outline,
    /// At its foot and at its tip.
    colors: [Vec3; 2],
}

#[derive(Clone, Copy)]
enum Outline {
    Stalk,
    /// Its shape and lobes, as the genes have them.
    Leaf(f32, f32),
    Petal(f32),
    Disc,
}

pub(super) fn paint(dna: &Dna) -> Bitmap {
    let mut canvas = Canvas::new([SIDE; 2]);
    fit(&mut canvas, Cell::Leaves, &leaves(dna, 1));
    fit(&mut canvas, Cell::OtherLeaves, &leaves(dna, 2));
    fit(&mut canvas, Cell::Blossom, &blossom(dna));
    fit(&mut canvas, Cell::Flower, &flower(dna, Vec2::Y * 0.5, 0.5, 1.0, 0));
    for (x, y) in (SIDE - 24..SIDE).flat_map(|x| (SIDE - 24..SIDE).map(move |y| (x, y))) {
        canvas.paint(y * SIDE + x, dna.leaf_hsv().linear(), 1.0);
    }
    canvas.finish(1)
}

fn stalks(plan: &SprayPlan, key: u32, color: Vec3, width: f32) -> impl Iterator<Item = Blade> {
    plan.shoots(key).map(move |[foot, tip]| Blade {
        foot,
        span: tip - foot,
        width,
        outline: Outline::Stalk,
        colors: [color; 2],
    })
}

fn leaves(dna: &Dna, key: u32) -> Vec<Blade> {
    let plan = SprayPlan::of(dna);
    let woody = if plan.forks == 0 { 0.1 } else { 0.85 };
    let bark = Hsv(dna.bark_color, dna.bark_saturation.max(0.3), dna.bark_lightness.min(0.36));
    let mut blades: Vec<Blade> = stalks(
        &plan,
        key,
        dna.leaf_hsv().lit(0.3, 20.0).linear().lerp(bark.linear(), woody),
        plan.half_width().min(0.25) * 0.05,
    )
    .collect();
    let mut leaves: Vec<_> = plan.leaves(key).map(|leaf| (signed_lot(leaf.key, 2), leaf)).collect();
    // Those painted first lie behind, in the others' shade.
    leaves.sort_by(|a, b| a.0.total_cmp(&b.0));
    blades.extend(leaves.into_iter().map(|(depth, leaf)| {
        let light = depth * (0.2 + 0.45 * dna.leaf_scatter.max(dna.color_variation))
            + ((leaf.foot + leaf.span).length() - 0.6) * 0.7;
        let mut color = dna.leaf_hsv();
        color.0 += signed_lot(leaf.key, 3) * 22.0 * dna.color_variation;
        let colors = [-0.3, 0.2]
            .map(|along| color.lit(light + along, 4.0 + 30.0 * dna.color_variation).linear());
        Blade {
            foot: leaf.foot,
            span: leaf.span,
            width: leaf.width,
            outline: Outline::Leaf(dna.leaf_shape, dna.leaf_lobes),
            colors,
        }
    }));
    blades
}

/// Flowers crowd along the shoots of a spray, with a few young leaves behind them.
fn blossom(dna: &Dna) -> Vec<Blade> {
    let radius = (dna.petal_size * 0.42).min(0.02 + 0.05 / dna.spray_size);
    let plan = SprayPlan::of(&Dna {
        spray_forks: 4.0,
        max_leaf_size: radius * 1.2,
        leaf_aspect_ratio: 1.0,
        spray_leaves: 0.3 / (radius * radius),
        ..Dna::default()
    });
    let mut blades: Vec<Blade> = stalks(&plan, 3, dna.bark_hsv().linear(), 0.016).collect();
    let mut places: Vec<_> = plan.leaves(3).collect();
    places.sort_by_key(|leaf| leaf.key);
    for (index, place) in places.iter().enumerate() {
        let (middle, depth) =
            (place.foot + place.span * lot(place.key, 4) * 1.5, index as f32 / places.len() as f32);
        if depth < 0.08 {
            let colors = [dna.leaf_hsv().linear(); 2];
            blades.push(Blade {
                foot: place.foot,
                span: place.span * 1.6,
                width: radius,
                outline: Outline::Leaf(0.3, 0.0),
                colors,
            });
        }
        blades.extend(flower(
            dna,
            middle,
            radius * mix(0.7, 1.0, lot(place.key, 5)),
            depth,
            place.key,
        ));
    }
    blades
}

/// `depth` is 0 for one at the back, where colour is deeper, and 1 for one in front.
fn flower(dna: &Dna, middle: Vec2, radius: f32, depth: f32, key: u32) -> Vec<Blade> {
    let count = dna.petal_count as u32;
    let mut blades = Vec::new();
    for (layer, index) in
        (0..dna.petal_layers as u32).flat_map(|layer| (0..count).map(move |index| (layer, index)))
    {
        let stray = scatter(descend(key, layer * 32 + index));
        let (sin, cos) = sin_cos(
            (index as f32 + 0.5 * layer as f32 + 0.08 * stray.x + lot(key, 6)) * 360.0
                / count as f32,
        );
        let length = radius * (1.0 - 0.2 * layer as f32) * (0.96 + 0.04 * stray.y);
        let Hsv(hue, saturation, value) = dna.petal_hsv(layer);
        let [saturation, value] = [
            saturation * mix(1.9, 0.75, depth),
            value * mix(0.8, 1.0, depth) * (0.98 + 0.02 * stray.z),
        ];
        let colors = [
            Hsv(hue - 6.0, saturation * 1.3 + 0.08, value * 0.8),
            Hsv(hue, saturation * 0.85, value),
        ]
        .map(Hsv::linear);
        blades.push(Blade {
            foot: middle,
            span: Vec2::new(cos, sin) * length,
            width: length * petal_breadth(dna),
            outline: Outline::Petal(dna.petal_shape),
            colors,
        });
    }
    let colors = [POLLEN.lit(-0.7, 14.0).linear(), POLLEN.linear()];
    let eye = radius * if key == 0 { 0.22 } else { 0.12 };
    blades.push(Blade {
        foot: middle - Vec2::Y * eye,
        span: Vec2::Y * 2.0 * eye,
        width: 2.0 * eye,
        outline: Outline::Disc,
        colors,
    });
    blades
}

/// A petal's width over its length, at which neighbours just meet.
pub(crate) fn petal_breadth(dna: &Dna) -> f32 {
    (mix(3.0, 4.4, dna.petal_shape) / dna.petal_count).min(0.9)
}

/// Paints `blades`, stretched so that they fill the cell with the stalk's foot at the bottom.
fn fit(canvas: &mut Canvas, cell: Cell, blades: &[Blade]) {
    let ends = blades.iter().flat_map(|blade| {
        let (middle, side) =
            (blade.foot + blade.span * 0.65, blade.span.normalize().perp() * blade.width * 0.55);
        [blade.foot + blade.span, middle + side, middle - side]
    });
    let reach = ends.fold(Vec2::splat(1e-3), |reach, at| reach.max(at.abs()));
    let reach = if cell == Cell::Flower { Vec2::new(0.5, 1.0) } else { reach };
    let pixel = |at: Vec2| Vec2::from(cell.uv(at.x / reach.x, at.y / reach.y)) * SIDE as f32;
    let own_half = [cell as usize % 2, cell as usize / 2];
    for blade in blades {
        let side = blade.span.normalize().perp() * blade.width * 0.5;
        let half_pixels = pixel(side).distance(pixel(Vec2::ZERO));
        // The quad is a pixel wider than the blade, for its soft edge.
        let beyond = 1.0 + 1.0 / half_pixels;
        let corners =
            [[-beyond, 0.0], [beyond, 0.0], [beyond, 1.0], [-beyond, 1.0]].map(Vec2::from);
        for triangle in [[0, 1, 2], [0, 2, 3]].map(|indices| indices.map(|index| corners[index])) {
            rasterise(
                [SIDE; 2],
                triangle.map(|at| pixel(blade.foot + side * at.x + blade.span * at.y)),
                |index, weights| {
                    let at =
                        triangle[0] * weights.x + triangle[1] * weights.y + triangle[2] * weights.z;
                    let alpha =
                        ((blade.outline.half_width(at) - at.x.abs()) * half_pixels + 0.5).min(1.0);
                    if alpha > 0.0 && [index % SIDE, index / SIDE].map(|v| v * 2 / SIDE) == own_half
                    {
                        canvas.paint(
                            index,
                            blade.colors[0].lerp(blade.colors[1], at.y) * blade.outline.shade(at),
                            alpha,
                        );
                    }
                },
            );
        }
    }
}

/// Rises from 0 to 1 and falls again, once in each whole `x`.
fn ripple(x: f32) -> f32 {
    sin_cos(x * 180.0).0.abs()
}

/// Places run from −1 to 1 across a blade, and from 0 to 1 along it.
impl Outline {
    fn half_width(self, at: Vec2) -> f32 {
        let round = |t: f32| (1.0 - t * t).max(0.0).sqrt();
        let (shape, lobes) = match self {
            Self::Stalk => return 1.0 - 0.6 * at.y,
            Self::Disc => return round(at.y * 2.0 - 1.0),
            Self::Leaf(shape, lobes) => (shape, lobes),
            Self::Petal(shape) => (0.25 + 0.75 * shape, 0.0),
        };
        let widest = mix(0.28, 0.68, shape);
        let (t, roundness) = if at.y < widest {
            (1.0 - at.y / widest, 0.7 - 0.7 * shape)
        } else {
            ((at.y - widest) / (1.0 - widest), shape * shape)
        };
        let cut = 1.0
            - lobes
                * 0.55
                * (1.0 - ripple((at.y - 0.06 * at.x.abs()) * mix(3.0, 6.0, lobes * lobes)));
        mix((1.0 - t * t) * (1.0 - 0.3 * t), round(t), roundness) * cut
    }

    fn shade(self, at: Vec2) -> f32 {
        match self {
            Self::Stalk => 1.0,
            Self::Disc => 1.0 - 0.25 * at.x * at.x,
            Self::Petal(_) => 1.0 - 0.07 * ripple(at.x * 3.0) - 0.1 * at.x * at.x,
            Self::Leaf(..) => {
                let (midrib, veins) = (
                    smoothstep(0.12, 0.02, at.x.abs()),
                    smoothstep(0.25, 0.0, ripple(at.y * 6.0 - at.x.abs() * 1.2)),
                );
                // It is folded along the midrib, so one half catches more light.
                (if at.x < 0.0 { 0.84 } else { 1.04 }) + 0.3 * midrib + 0.12 * veins
            }
        }
    }
}
