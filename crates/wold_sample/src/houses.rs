//! Timber-framed houses. Each faces +z, and its plinth reaches well into the ground for slopes.

use glam::{Vec2, Vec3, vec3};

use crate::builder::{Builder, CLAY, DARK, PLANKS, Paint, SLATE, STONE, THATCH, TIMBER};
use crate::surfaces::Surface;

/// The height of the ground floor.
const PLINTH: f32 = 0.55;
/// How far the plinth reaches into the ground.
const FOUNDATION: f32 = 2.5;
/// The height of each storey.
const STOREY: f32 = 2.6;
/// About the metres between the posts of a wall.
const BAY: f32 = 1.6;
/// How far each storey juts out over the one beneath.
const JETTY: f32 = 0.3;

/// The plan of one kind of house, in metres.
#[derive(Clone, Copy)]
pub(crate) struct House {
    pub(crate) length: f32,
    pub(crate) width: f32,
    /// The walls of each storey.
    pub(crate) storeys: &'static [Paint],
    pub(crate) roof: Paint,
    /// The colour of the door and shutters. A barn has neither windows nor chimney, and so no colour.
    pub(crate) trim: Option<Vec3>,
}

const WHITE: Paint = Paint::new(Surface::Plaster, vec3(0.9, 0.9, 0.9));
const OCHRE: Paint = Paint::new(Surface::Plaster, vec3(0.9, 0.7, 0.42));
const ROSE: Paint = Paint::new(Surface::Plaster, vec3(0.88, 0.68, 0.58));
const GREEN: Option<Vec3> = Some(vec3(0.3, 0.8, 0.85));
const BLUE: Option<Vec3> = Some(vec3(0.25, 0.62, 1.0));
const RED: Option<Vec3> = Some(vec3(1.0, 0.3, 0.32));

/// Each kind of house, with its model's name.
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
        let mut size = Vec2::new(self.length, self.width);
        let plinth_size = vec3(size.x + 0.24, FOUNDATION + PLINTH, size.y + 0.24);
        builder.block(STONE, Vec3::Y * -FOUNDATION, plinth_size);

        let mut height = PLINTH;
        for (storey, &paint) in self.storeys.iter().enumerate() {
            if storey > 0 {
                size += 2.0 * JETTY;
            }
            builder.block(paint, Vec3::Y * height, vec3(size.x, STOREY, size.y));
            builder.on_walls(size, height, |builder, wall, length| {
                let has_door = storey == 0 && wall == 0;
                self.wall(builder, length, paint, has_door);
            });
            height += STOREY;
        }
        builder.collider(|builder| {
            let walls = vec3(self.length + 0.3, height + FOUNDATION, self.width + 0.3);
            builder.block(STONE, Vec3::Y * -FOUNDATION, walls);
        });
        self.roof(builder, size, height);
    }

    /// Adds the roof with its collider, gable frames and chimney, over a top storey of `size` that ends at `eaves`.
    fn roof(&self, builder: &mut Builder, size: Vec2, eaves: f32) {
        let pitch = if self.roof.surface == Surface::Thatch { 0.62 } else { 0.55 };
        let rise = size.y * pitch;
        let gable = self.storeys[self.storeys.len() - 1];
        builder.roof(self.roof, gable, size, eaves, rise);
        builder.collider(|builder| prism(builder, size, eaves, rise));
        builder.on_walls(size, eaves, |builder, wall, length| {
            if wall % 2 == 1 {
                gable_frame(builder, length, rise);
            }
        });
        if self.trim.is_some() {
            chimney(builder, vec3(0.3 * size.x, eaves, -0.5), rise + 1.2);
        }
    }

    /// Adds the timbers, windows and door of one wall of one storey, bay by bay. A stone wall has no timbers.
    fn wall(&self, builder: &mut Builder, length: f32, paint: Paint, has_door: bool) {
        let bays = (length / BAY).round() as usize;
        let post_x = |index: usize| (index as f32 / bays as f32 - 0.5) * length;
        let is_framed = paint.surface != Surface::Stone;
        if is_framed {
            for y in [0.08, STOREY - 0.1] {
                builder.beam(TIMBER, vec3(post_x(0), y, 0.0), vec3(post_x(bays), y, 0.0), 0.2);
            }
        }

        for bay in 0..bays {
            let left = post_x(bay);
            let right = post_x(bay + 1);
            let middle = left.midpoint(right);
            if is_framed {
                let thickness = if bay == 0 { 0.26 } else { 0.17 };
                builder.beam(TIMBER, Vec3::X * left, vec3(left, STOREY, 0.0), thickness);
            }

            let is_end = bay == 0 || bay == bays - 1;
            let suits_window = if is_framed {
                bay % 2 == 1
            } else {
                let alternates_with_middle = bay % 2 == bays / 2 % 2;
                (alternates_with_middle && !is_end) || (bays < 5 && bay == 0)
            };
            if has_door && bay == bays / 2 {
                match self.trim {
                    Some(trim) => {
                        door(builder, middle, 1.0, trim);
                        let bracket = vec3(middle + 0.85, 2.5, 0.0);
                        builder.beam(TIMBER, bracket, bracket + Vec3::Z * 0.95, 0.06);
                        builder.lantern(bracket + vec3(0.0, -0.54, 0.85));
                    }
                    None => door(builder, middle, 2.9, Vec3::splat(0.5)),
                }
            } else if suits_window && let Some(trim) = self.trim {
                window(builder, middle, trim);
            } else if is_framed && is_end {
                // A brace leans towards the corner.
                let [foot, head] = if bay == 0 { [right, left] } else { [left, right] };
                builder.beam(TIMBER, vec3(foot, 0.1, 0.0), vec3(head, STOREY - 0.15, 0.0), 0.14);
            } else if is_framed {
                builder.beam(TIMBER, vec3(left, 1.1, 0.0), vec3(right, 1.1, 0.0), 0.14);
            }
        }
    }
}

/// Adds the two gables and two slopes of a roof's plain shape, in stone.
fn prism(builder: &mut Builder, size: Vec2, eaves: f32, rise: f32) {
    for side in [-1.0, 1.0] {
        let corner = |x: f32, up: f32, z: f32| {
            vec3(side * x * size.x / 2.0, eaves + up * rise, side * z * size.y / 2.0)
        };
        let front_left = corner(-1.0, 0.0, 1.0);
        let front_right = corner(1.0, 0.0, 1.0);
        let back_right = corner(1.0, 0.0, -1.0);
        let ridge_left = corner(-1.0, 1.0, 0.0);
        let ridge_right = corner(1.0, 1.0, 0.0);
        builder.polygon(STONE, &[front_right, back_right, ridge_right]);
        builder.polygon(STONE, &[front_left, front_right, ridge_right, ridge_left]);
    }
}

/// Adds the timbers of a gable: a king post, a collar beam, and a stud beneath each end of that.
fn gable_frame(builder: &mut Builder, width: f32, rise: f32) {
    let collar = 0.45 * rise;
    builder.beam(TIMBER, Vec3::ZERO, Vec3::Y * (rise - 0.1), 0.18);
    builder.beam(TIMBER, vec3(-0.27 * width, collar, 0.0), vec3(0.27 * width, collar, 0.0), 0.16);
    for x in [-0.25, 0.25] {
        builder.beam(TIMBER, Vec3::X * x * width, vec3(x * width, collar, 0.0), 0.14);
    }
}

fn chimney(builder: &mut Builder, foot: Vec3, height: f32) {
    let sooty_stone = Paint::new(Surface::Stone, Vec3::splat(0.55));
    builder.block(STONE, foot, vec3(0.8, height, 0.8));
    builder.block(sooty_stone, foot + Vec3::Y * height, vec3(1.0, 0.18, 1.0));
}

/// Adds a door in the colour `trim`, with its frame, hinges and steps, at `x` along the wall that lies at z = 0.
pub(crate) fn door(builder: &mut Builder, x: f32, width: f32, trim: Vec3) {
    builder.block(Paint::new(Surface::Wood, trim), Vec3::X * x, vec3(width, 2.05, 0.23));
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

/// Adds a window with shutters in the colour `trim`, at `x` along the wall that lies at z = 0.
fn window(builder: &mut Builder, x: f32, trim: Vec3) {
    builder.glowing(|builder| builder.block(STONE, vec3(x, 1.05, 0.0), vec3(0.66, 0.95, 0.06)));
    builder.block(PLANKS, vec3(x, 1.05, 0.0), vec3(0.05, 0.95, 0.11));
    builder.block(PLANKS, vec3(x, 1.56, 0.0), vec3(0.66, 0.05, 0.1));
    for (side, y) in [(-1.0, 0.95), (1.0, 2.0)] {
        builder.block(TIMBER, vec3(x, y, 0.0), vec3(1.0, 0.1, 0.26));
        builder.block(
            Paint::new(Surface::Wood, trim),
            vec3(x + side * 0.5, 1.05, 0.0),
            vec3(0.34, 0.95, 0.15),
        );
    }
}
