//! The shell of a building: its footprint, extruded and roofed.

use geo::{Coord, LineString, Polygon, TriangulateEarcut};
use glam::{Vec2, Vec3};

use super::mesh::{ModelBuilder, Paint};
use super::textures::Texture;

/// The metres from one floor to the next.
pub(crate) const STOREY: f32 = 3.0;
/// A wall that is shorter than this many metres has no windows.
const MIN_WINDOWED_WALL: f32 = 2.2;
/// How many metres the foundation reaches below the lowest storey, since roads and rivers may cut the ground away.
const FOUNDATION: f32 = 6.0;
/// The metres by which a pitched roof juts out.
const EAVES: f32 = 0.55;
const ROOF_THICKNESS: f32 = 0.2;
/// The metres of wall above a flat roof's top storey.
const PARAPET: f32 = 0.5;
/// The linear colours of plaster.
const WALL_COLORS: [[f32; 3]; 7] = [
    [0.56, 0.52, 0.44],
    [0.5, 0.38, 0.22],
    [0.27, 0.23, 0.18],
    [0.46, 0.31, 0.21],
    [0.36, 0.34, 0.3],
    [0.42, 0.34, 0.24],
    [0.21, 0.18, 0.15],
];
/// The linear colours of slates and tiles.
const ROOF_COLORS: [[f32; 3]; 4] =
    [[0.06, 0.065, 0.08], [0.1, 0.095, 0.095], [0.24, 0.09, 0.05], [0.15, 0.09, 0.06]];

/// A building in its own frame, whose origin is on the ground.
pub(crate) struct Shell {
    /// The x and z of its corners.
    pub(crate) outline: Vec<Vec2>,
    /// The outlines of the holes in that.
    pub(crate) courtyards: Vec<Vec<Vec2>>,
    /// The length and width of the rectangle about the origin that it is built as, if it has a pitched roof.
    pub(crate) gabled: Option<Vec2>,
    /// The metres from the origin up to its eaves.
    pub(crate) height: f32,
    /// The metres of storeys below the origin, which show on a slope.
    pub(crate) basement: f32,
    /// Any number, which picks its colours.
    pub(crate) style: usize,
}

/// The metres from the eaves to the ridge of a pitched roof of some `width`.
pub(crate) fn ridge_height(width: f32) -> f32 {
    (0.3 * width).min(4.5)
}

impl Shell {
    pub(super) fn build(&self) -> ModelBuilder {
        let mut model = ModelBuilder::default();
        if let Some(size) = self.gabled {
            let corners = [[-1.0, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]]
                .map(|signs| Vec2::from(signs) * size / 2.0);
            self.add_walls(&mut model, &corners, false);
            self.add_pitched_roof(&mut model, size);
        } else {
            self.add_walls(&mut model, &self.outline, false);
            for courtyard in &self.courtyards {
                self.add_walls(&mut model, courtyard, true);
            }
            self.add_flat_roof(&mut model);
        }
        model
    }

    fn plaster(&self, texture: Texture) -> Paint {
        Paint { texture, color: WALL_COLORS[self.style % WALL_COLORS.len()].into() }
    }

    fn roofing(&self) -> Paint {
        Paint {
            texture: Texture::Roof,
            color: ROOF_COLORS[self.style / WALL_COLORS.len() % ROOF_COLORS.len()].into(),
        }
    }

    /// Adds the walls along a ring, which face outwards unless it `is_courtyard`.
    fn add_walls(&self, model: &mut ModelBuilder, ring: &[Vec2], is_courtyard: bool) {
        let edges = || ring.iter().copied().zip(ring.iter().copied().cycle().skip(1));
        // With z towards the south, a ring that runs anticlockwise from above has a negative area.
        let is_anticlockwise = edges().map(|(from, to)| from.perp_dot(to)).sum::<f32>() < 0.0;
        let storeys = ((self.height + self.basement) / STOREY).round().max(1.0);
        for (from, to) in edges() {
            let [left, right] =
                if is_anticlockwise == is_courtyard { [to, from] } else { [from, to] };
            let band = |bottom: f32, top: f32| {
                [(left, bottom), (right, bottom), (right, top), (left, top)]
                    .map(|(at, y)| Vec3::new(at.x, y, at.y))
            };
            let stone = Paint { texture: Texture::Stone, color: Vec3::ONE };
            model.add_tiled_face(stone, &band(-self.basement - FOUNDATION, -self.basement));

            let length = left.distance(right);
            let wall = band(-self.basement, self.height);
            if length < MIN_WINDOWED_WALL {
                model.add_tiled_face(self.plaster(Texture::Plain), &wall);
            } else {
                // The texture has two windows each way, and a wall has a whole number of them.
                let bays = (length / STOREY).round().max(1.0);
                let uvs = [[0.0, storeys], [bays, storeys], [bays, 0.0], [0.0, 0.0]]
                    .map(|windows| Vec2::from(windows) / 2.0);
                model.add_face(
                    self.plaster(Texture::Windows),
                    &Vec::from_iter(wall.into_iter().zip(uvs)),
                );
            }
            if self.gabled.is_none() {
                model.add_tiled_face(
                    self.plaster(Texture::Plain),
                    &band(self.height, self.height + PARAPET),
                );
            }
        }
    }

    fn add_flat_roof(&self, model: &mut ModelBuilder) {
        let to_ring = |ring: &Vec<Vec2>| {
            LineString::from_iter(ring.iter().map(|corner| Coord { x: corner.x, y: corner.y }))
        };
        let roof =
            Polygon::new(to_ring(&self.outline), self.courtyards.iter().map(to_ring).collect());
        for triangle in roof.earcut_triangles() {
            let mut corners = triangle
                .to_array()
                .map(|corner| Vec3::new(corner.x, self.height + PARAPET, corner.y));
            if (corners[1] - corners[0]).cross(corners[2] - corners[0]).y < 0.0 {
                corners.reverse();
            }
            let paint = self.roofing();
            model.add_face(
                paint,
                &corners
                    .map(|corner| (corner, Vec2::new(corner.x, corner.z) / paint.texture.metres())),
            );
        }
    }

    /// Adds two slopes, whose ridge runs along x, and the gables under their ends.
    fn add_pitched_roof(&self, model: &mut ModelBuilder, size: Vec2) {
        let half = size / 2.0;
        let rise = ridge_height(size.y);
        let timber = Paint { texture: Texture::Plain, color: Vec3::new(0.12, 0.08, 0.05) };
        for side in [1.0, -1.0] {
            // A half turn about y gives the second slope and the second gable.
            let at = |x: f32, y: f32, z: f32| Vec3::new(side * x, self.height + y, side * z);
            model.add_tiled_face(
                self.plaster(Texture::Plain),
                &[at(half.x, 0.0, half.y), at(half.x, 0.0, -half.y), at(half.x, rise, 0.0)],
            );

            let [end, edge] = [half.x + EAVES, half.y + EAVES];
            let drop = -rise * EAVES / half.y;
            let mut underside = [
                at(-end, drop, edge),
                at(end, drop, edge),
                at(end, rise, 0.0),
                at(-end, rise, 0.0),
            ];
            let top = underside.map(|corner| corner + Vec3::Y * ROOF_THICKNESS);
            model.add_tiled_face(self.roofing(), &top);
            for [from, to] in [[3, 0], [0, 1], [1, 2]] {
                model.add_tiled_face(timber, &[underside[from], underside[to], top[to], top[from]]);
            }
            underside.reverse();
            model.add_tiled_face(timber, &underside);
        }
    }
}
