//! Timber-framed houses. Each faces +z, and its plinth reaches well into the ground for slopes.

use glam::{Vec2, Vec3, vec3};

use crate::builder::{Builder, CLAY, DARK, PLANKS, Paint, SLATE, STONE, THATCH, TIMBER};
use crate::surfaces::Surface;

const PLINTH: f32 = 0.55;
const STOREY: f32 = 2.6;
const BAY: f32 = 1.6;
/// How far each storey juts out over the one beneath.
const JETTY: f32 = 0.3;

#[derive(Clone, Copy)]
pub(crate) struct House {
    pub(crate) length: f32,
    pub(crate) width: f32,
    /// The walls of each storey.
    pub(crate) storeys: &'static [Paint],
    pub(crate) roof: Paint,
    /// Of the door and shutters. A barn has neither windows nor chimney, and so no colour.
    pub(crate) trim: Option<Vec3>,
}

const WHITE: Paint = Paint(Surface::Plaster, vec3(0.9, 0.9, 0.9));
const OCHRE: Paint = Paint(Surface::Plaster, vec3(0.9, 0.7, 0.42));
const ROSE: Paint = Paint(Surface::Plaster, vec3(0.88, 0.68, 0.58));
const GREEN: Option<Vec3> = Some(vec3(0.3, 0.8, 0.85));
const BLUE: Option<Vec3> = Some(vec3(0.25, 0.62, 1.0));
const RED: Option<Vec3> = Some(vec3(1.0, 0.3, 0.32));

pub(crate) const KINDS: [(&str, House); 6] = [
    ("cottage", House { length: 8.0, width: 5.2, storeys: &[WHITE], roof: THATCH, trim: GREEN }),
    ("longhouse", House { length: 11.2, width: 5.4, storeys: &[OCHRE], roof: THATCH, trim: RED }),
    (
        "townhouse",
        House { length: 6.6, width: 5.6, storeys: &[STONE, WHITE], roof: CLAY, trim: BLUE },
    ),
    ("workshop", House { length: 8.0, width: 5.6, storeys: &[ROSE], roof: CLAY, trim: GREEN }),
    ("inn", House { length: 11.2, width: 6.8, storeys: &[STONE, OCHRE], roof: SLATE, trim: RED }),
    ("barn", House { length: 11.2, width: 7.4, storeys: &[PLANKS], roof: THATCH, trim: None }),
];

impl House {
    pub(crate) fn build(&self, builder: &mut Builder) {
        let (mut size, mut y) = (Vec2::new(self.length, self.width), PLINTH);
        builder.block(STONE, Vec3::Y * -2.5, vec3(size.x + 0.24, 2.5 + PLINTH, size.y + 0.24));
        for (storey, &walls) in self.storeys.iter().enumerate() {
            size += if storey > 0 { 2.0 * JETTY } else { 0.0 };
            builder.block(walls, Vec3::Y * y, vec3(size.x, STOREY, size.y));
            builder.on_walls(size, y, |builder, wall, length| {
                self.wall(builder, length, walls, (storey, wall) == (0, 0))
            });
            y += STOREY;
        }
        let (rise, gable) = (
            size.y * if self.roof.0 == Surface::Thatch { 0.62 } else { 0.55 },
            self.storeys[self.storeys.len() - 1],
        );
        builder.roof(self.roof, gable, size, y, rise);
        builder.collider(|builder| {
            builder.block(STONE, Vec3::Y * -2.5, vec3(self.length + 0.3, y + 2.5, self.width + 0.3))
        });
        builder.collider(|builder| {
            for side in [-1.0, 1.0] {
                let corner = |x: f32, up: f32, z: f32| {
                    vec3(side * x * size.x / 2.0, y + up * rise, side * z * size.y / 2.0)
                };
                builder.polygon(
                    STONE,
                    &[corner(1.0, 0.0, 1.0), corner(1.0, 0.0, -1.0), corner(1.0, 1.0, 0.0)],
                );
                builder.polygon(
                    STONE,
                    &[
                        corner(-1.0, 0.0, 1.0),
                        corner(1.0, 0.0, 1.0),
                        corner(1.0, 1.0, 0.0),
                        corner(-1.0, 1.0, 0.0),
                    ],
                );
            }
        });
        builder.on_walls(size, y, |builder, wall, length| {
            if wall % 2 == 1 {
                builder.beam(TIMBER, Vec3::ZERO, Vec3::Y * (rise - 0.1), 0.18);
                builder.beam(
                    TIMBER,
                    vec3(-0.27 * length, 0.45 * rise, 0.0),
                    vec3(0.27 * length, 0.45 * rise, 0.0),
                    0.16,
                );
                [-0.25, 0.25].into_iter().for_each(|x| {
                    builder.beam(
                        TIMBER,
                        Vec3::X * x * length,
                        vec3(x * length, 0.45 * rise, 0.0),
                        0.14,
                    )
                });
            }
        });
        if self.trim.is_some() {
            let foot = vec3(0.3 * size.x, y, -0.5);
            builder.block(STONE, foot, vec3(0.8, rise + 1.2, 0.8));
            builder.block(
                Paint(Surface::Stone, Vec3::splat(0.55)),
                foot + Vec3::Y * (rise + 1.2),
                vec3(1.0, 0.18, 1.0),
            );
        }
    }

    fn wall(&self, builder: &mut Builder, length: f32, walls: Paint, has_door: bool) {
        let bays = (length / BAY).round() as usize;
        let (post, is_framed) =
            (|index: usize| (index as f32 / bays as f32 - 0.5) * length, walls.0 != Surface::Stone);
        if is_framed {
            [0.08, STOREY - 0.1].into_iter().for_each(|y| {
                builder.beam(TIMBER, vec3(post(0), y, 0.0), vec3(post(bays), y, 0.0), 0.2)
            });
        }
        for bay in 0..bays {
            let (left, right, middle) =
                (post(bay), post(bay + 1), post(bay).midpoint(post(bay + 1)));
            if is_framed {
                builder.beam(
                    TIMBER,
                    Vec3::X * left,
                    vec3(left, STOREY, 0.0),
                    if bay == 0 { 0.26 } else { 0.17 },
                );
            }
            let is_end = bay == 0 || bay == bays - 1;
            match self.trim {
                Some(trim) if has_door && bay == bays / 2 => door(builder, middle, 1.0, trim),
                None if has_door && bay == bays / 2 => door(builder, middle, 2.9, Vec3::splat(0.5)),
                Some(trim)
                    if if is_framed {
                        bay % 2 == 1
                    } else {
                        bay % 2 == bays / 2 % 2 && !is_end || bays < 5 && bay == 0
                    } =>
                {
                    window(builder, middle, trim)
                }
                _ if is_framed && is_end => {
                    let (foot, head) = if bay == 0 { (right, left) } else { (left, right) };
                    builder.beam(
                        TIMBER,
                        vec3(foot, 0.1, 0.0),
                        vec3(head, STOREY - 0.15, 0.0),
                        0.14,
                    );
                }
                _ if is_framed => {
                    builder.beam(TIMBER, vec3(left, 1.1, 0.0), vec3(right, 1.1, 0.0), 0.14)
                }
                _ => {}
            }
        }
    }
}

pub(crate) fn door(builder: &mut Builder, x: f32, width: f32, trim: Vec3) {
    builder.block(Paint(Surface::Wood, trim), Vec3::X * x, vec3(width, 2.05, 0.23));
    builder.block(TIMBER, vec3(x, 2.05, 0.0), vec3(width + 0.44, 0.18, 0.34));
    for side in [-1.0, 1.0] {
        builder.block(TIMBER, Vec3::X * (x + side * (width / 2.0 + 0.06)), vec3(0.13, 2.05, 0.3));
        builder.block(DARK, vec3(x, 1.0 + 0.6 * side, 0.0), vec3(width, 0.06, 0.26));
    }
    for step in [0.0, 1.0] {
        builder.block(
            STONE,
            vec3(x, -2.0, 0.3 + 0.2 * step),
            vec3(width + 0.5 + 0.3 * step, 1.95 - 0.24 * step, 0.6 + 0.4 * step),
        );
    }
}

fn window(builder: &mut Builder, x: f32, trim: Vec3) {
    builder.block(DARK, vec3(x, 1.05, 0.0), vec3(0.66, 0.95, 0.06));
    builder.block(PLANKS, vec3(x, 1.05, 0.0), vec3(0.05, 0.95, 0.11));
    builder.block(PLANKS, vec3(x, 1.56, 0.0), vec3(0.66, 0.05, 0.1));
    for (side, y) in [(-1.0, 0.95), (1.0, 2.0)] {
        builder.block(TIMBER, vec3(x, y, 0.0), vec3(1.0, 0.1, 0.26));
        builder.block(
            Paint(Surface::Wood, trim),
            vec3(x + side * 0.5, 1.05, 0.0),
            vec3(0.34, 0.95, 0.15),
        );
    }
}
