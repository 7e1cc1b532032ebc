//! Lays out the foliage atlas: two sprays of leaves, one of blossom, and a flower.

use glam::{Vec2, Vec3};
use wold_core::noise::mix;
use wold_mesh::{Bitmap, Canvas};

use super::blade::{Blade, BladeKind, paint_cell};
use super::{ATLAS_SIDE, AtlasCell};
use crate::Dna;
use crate::color::{Hsv, POLLEN};
use crate::math::direction;
use crate::random::{child_key, random_signed, random_unit, random_vector};
use crate::spray::SprayLayout;

/// How far blossom reaches to each side of its stalk, whose length is 1.
pub(crate) const BLOSSOM_HALF_WIDTH: f32 = 0.5;
/// Pixels along the side of the square of solid leaf, in the atlas's bottom right corner.
const SOLID_LEAF_PIXELS: usize = 24;

// The random key of what is in each cell.
const FLOWER_KEY: u32 = 0;
const LEAVES_KEY: u32 = 1;
const OTHER_LEAVES_KEY: u32 = 2;
const BLOSSOM_KEY: u32 = 3;

/// The foliage atlas of a species.
pub(super) fn paint(dna: &Dna) -> Bitmap {
    let mut canvas = Canvas::new([ATLAS_SIDE; 2]);
    paint_cell(&mut canvas, AtlasCell::Leaves, &leaf_spray(dna, LEAVES_KEY));
    paint_cell(&mut canvas, AtlasCell::OtherLeaves, &leaf_spray(dna, OTHER_LEAVES_KEY));
    paint_cell(&mut canvas, AtlasCell::Blossom, &blossom_spray(dna));
    paint_cell(&mut canvas, AtlasCell::Flower, &flower(dna, Vec2::Y * 0.5, 0.5, 1.0, FLOWER_KEY));

    let leaf_color = dna.leaf_hsv().linear();
    for y in ATLAS_SIDE - SOLID_LEAF_PIXELS..ATLAS_SIDE {
        for x in ATLAS_SIDE - SOLID_LEAF_PIXELS..ATLAS_SIDE {
            canvas.paint(y * ATLAS_SIDE + x, leaf_color, 1.0);
        }
    }
    canvas.finish(1)
}

/// The foliage atlas of a species in winter.
pub(super) fn paint_bare(dna: &Dna) -> Bitmap {
    let mut canvas = Canvas::new([ATLAS_SIDE; 2]);
    let is_woody = dna.iterations > 0.0;
    if is_woody {
        paint_cell(&mut canvas, AtlasCell::Leaves, &bare_spray(dna, LEAVES_KEY));
        paint_cell(&mut canvas, AtlasCell::OtherLeaves, &bare_spray(dna, OTHER_LEAVES_KEY));
        paint_cell(&mut canvas, AtlasCell::Blossom, &bare_spray(dna, BLOSSOM_KEY));
    }
    canvas.finish(1)
}

/// The shoots of a spray, with a twig in the place of each of some of its leaves.
fn bare_spray(dna: &Dna, key: u32) -> Vec<Blade> {
    const MAX_TWIGS: f32 = 26.0;
    let layout = SprayLayout::new(dna);
    let color = dna.bare_twig_hsv().linear();
    let width = layout.half_width().min(0.25) * 0.06;
    let mut blades = stalks(layout, key, color, width);
    for leaf in layout.leaves(key) {
        if random_unit(leaf.key, 7) < MAX_TWIGS / dna.spray_leaves {
            blades.push(Blade {
                foot: leaf.foot,
                span: leaf.span,
                width: 0.7 * width,
                kind: BladeKind::Stalk,
                colors: [color; 2],
            });
        }
    }
    blades
}

/// A blade for each shoot of a spray.
fn stalks(layout: SprayLayout, key: u32, color: Vec3, width: f32) -> Vec<Blade> {
    let blades = layout.shoots(key).map(|shoot| Blade {
        foot: shoot.foot,
        span: shoot.tip - shoot.foot,
        width,
        kind: BladeKind::Stalk,
        colors: [color; 2],
    });
    blades.collect()
}

/// The stalks and leaves of a spray, from back to front.
fn leaf_spray(dna: &Dna, key: u32) -> Vec<Blade> {
    // A frond's stalk is green, and a twig's is nearly bark.
    let layout = SprayLayout::new(dna);
    let woodiness = if layout.fork_count == 0 { 0.1 } else { 0.85 };
    let green = dna.leaf_hsv().lit(0.3, 20.0).linear();
    let stalk_color = green.lerp(dna.twig_hsv().linear(), woodiness);
    let mut blades = stalks(layout, key, stalk_color, layout.half_width().min(0.25) * 0.05);

    // Those painted first lie behind, in the others' shade.
    let mut leaves: Vec<_> =
        layout.leaves(key).map(|leaf| (random_signed(leaf.key, 2), leaf)).collect();
    leaves.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let depth_contrast = 0.2 + 0.45 * dna.leaf_scatter.max(dna.color_variation);
    let hue_shift = 4.0 + 30.0 * dna.color_variation;
    for (nearness, leaf) in leaves {
        let reach = (leaf.foot + leaf.span).length();
        let light = nearness * depth_contrast + (reach - 0.6) * 0.7;
        let mut color = dna.leaf_hsv();
        color.hue += random_signed(leaf.key, 3) * 22.0 * dna.color_variation;
        blades.push(Blade {
            foot: leaf.foot,
            span: leaf.span,
            width: leaf.width,
            kind: BladeKind::Leaf { shape: dna.leaf_shape, lobes: dna.leaf_lobes },
            colors: [light - 0.3, light + 0.2].map(|light| color.lit(light, hue_shift).linear()),
        });
    }
    blades
}

/// Flowers that crowd along the shoots of a spray, with a few young leaves behind them.
fn blossom_spray(dna: &Dna) -> Vec<Blade> {
    // The flowers take the places of the leaves in a spray of round leaves of their size.
    let radius = (dna.petal_size * 0.42).min(0.02 + 0.05 / dna.spray_size);
    let layout = SprayLayout::new(&Dna {
        spray_forks: 4.0,
        max_leaf_size: radius * 1.2,
        leaf_aspect_ratio: 1.0,
        spray_leaves: 0.3 / (radius * radius),
        ..Dna::default()
    });
    let mut blades = stalks(layout, BLOSSOM_KEY, dna.bark_hsv().linear(), 0.016);
    let mut places: Vec<_> = layout.leaves(BLOSSOM_KEY).collect();
    // Keys are random, so this shuffles them from back to front.
    places.sort_by_key(|place| place.key);

    for (index, place) in places.iter().enumerate() {
        let nearness = index as f32 / places.len() as f32;
        if nearness < 0.08 {
            blades.push(Blade {
                foot: place.foot,
                span: place.span * 1.6,
                width: radius,
                kind: BladeKind::Leaf { shape: 0.3, lobes: 0.0 },
                colors: [dna.leaf_hsv().linear(); 2],
            });
        }
        let centre = place.foot + place.span * random_unit(place.key, 4) * 1.5;
        let radius = radius * mix(0.7, 1.0, random_unit(place.key, 5));
        blades.extend(flower(dna, centre, radius, nearness, place.key));
    }
    blades
}

/// The petals and centre of a flower. `nearness` is 0 for one at the back, where colour is deeper, and 1 in front.
fn flower(dna: &Dna, centre: Vec2, radius: f32, nearness: f32, key: u32) -> Vec<Blade> {
    let petal_count = dna.petal_count as u32;
    let mut blades = Vec::new();
    for layer in 0..dna.petal_layers as u32 {
        let petal_color = dna.petal_hsv(layer);
        let hue = petal_color.hue;
        let saturation = petal_color.saturation * mix(1.9, 0.75, nearness);
        for index in 0..petal_count {
            // Each layer is shorter than the one behind it, and is turned by half a petal.
            let jitter = random_vector(child_key(key, layer * 32 + index));
            let petals_round =
                index as f32 + 0.5 * layer as f32 + 0.08 * jitter.x + random_unit(key, 6);
            let length = radius * (1.0 - 0.2 * layer as f32) * (0.96 + 0.04 * jitter.y);
            let value = petal_color.value * mix(0.8, 1.0, nearness) * (0.98 + 0.02 * jitter.z);
            let foot_color =
                Hsv { hue: hue - 6.0, saturation: saturation * 1.3 + 0.08, value: value * 0.8 };
            let tip_color = Hsv { hue, saturation: saturation * 0.85, value };
            blades.push(Blade {
                foot: centre,
                span: direction(petals_round * 360.0 / petal_count as f32) * length,
                width: length * petal_breadth(dna),
                kind: BladeKind::Petal { shape: dna.petal_shape },
                colors: [foot_color.linear(), tip_color.linear()],
            });
        }
    }

    let disc_radius = radius * if key == FLOWER_KEY { 0.22 } else { 0.12 };
    blades.push(Blade {
        foot: centre - Vec2::Y * disc_radius,
        span: Vec2::Y * 2.0 * disc_radius,
        width: 2.0 * disc_radius,
        kind: BladeKind::Disc,
        colors: [POLLEN.lit(-0.7, 14.0).linear(), POLLEN.linear()],
    });
    blades
}

/// A petal's width over its length, at which neighbours just meet.
pub(crate) fn petal_breadth(dna: &Dna) -> f32 {
    (mix(3.0, 4.4, dna.petal_shape) / dna.petal_count).min(0.9)
}
