//! Smooth surfaces: sheets, shapes of revolution and tubes.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use glam::{Mat3, Vec2, Vec3, Vec4, vec2, vec3};
use wold_mesh::Geometry;

use crate::math::{cylindrical, round_corners, unit_circle};

/// Vertices count as one if they round to the same multiple of one over this many metres.
const WELDS_PER_METRE: f32 = 1e5;

/// A triangle mesh under construction. Each vertex attribute is as long as `positions`.
#[derive(Clone, Default)]
pub(crate) struct Shape {
    pub(crate) positions: Vec<Vec3>,
    pub(crate) normals: Vec<Vec3>,
    pub(crate) uvs: Vec<Vec2>,
    /// Linear colours that multiply the material's.
    pub(crate) tints: Vec<Vec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

impl Shape {
    /// Adds a vertex that has no normal yet, and gives its index.
    pub(crate) fn add_vertex(&mut self, position: Vec3, uv: Vec2, tint: Vec3) -> u32 {
        self.positions.push(position);
        self.uvs.push(uv);
        self.tints.push(tint);
        self.positions.len() as u32 - 1
    }

    /// Adds a quad, whose corners run anticlockwise from the front, less any half that has no area.
    pub(crate) fn add_quad(&mut self, [a, b, c, d]: [u32; 4]) {
        for triangle in [[a, b, c], [a, c, d]] {
            let [a, b, c] = triangle.map(|index| self.positions[index as usize]);
            if a.distance(b).min(b.distance(c)).min(c.distance(a)) > 1e-6 {
                self.triangles.push(triangle);
            }
        }
    }

    /// A sheet of quads, whose vertices `at` places by column and row.
    ///
    /// Seen from its front, columns count rightwards and rows upwards.
    pub(crate) fn grid(columns: usize, rows: usize, at: impl Fn(usize, usize) -> Vec3) -> Self {
        let mut shape = Self::default();
        for row in 0..=rows {
            for column in 0..=columns {
                let uv = vec2(column as f32 / columns as f32, 1.0 - row as f32 / rows as f32);
                let vertex = shape.add_vertex(at(column, row), uv, Vec3::ONE);
                if row > 0 && column > 0 {
                    let below = vertex - columns as u32 - 1;
                    shape.add_quad([below - 1, below, vertex, vertex - 1]);
                }
            }
        }
        shape.smoothed()
    }

    /// A sheet of quads, whose vertices `at` places by their shares of the way across and up.
    pub(crate) fn sheet(columns: usize, rows: usize, at: impl Fn(f32, f32) -> Vec3) -> Self {
        Self::grid(columns, rows, |x, y| at(x as f32 / columns as f32, y as f32 / rows as f32))
    }

    /// A surface of revolution about y. `profile` is radii and heights from the bottom up, and its corners are cut `rounding` times.
    pub(crate) fn lathe(sides: usize, rounding: u32, profile: &[(f32, f32)]) -> Self {
        let profile =
            round_corners(&Vec::from_iter(profile.iter().copied().map(Vec2::from)), rounding);
        Self::grid(sides, profile.len() - 1, |side, ring| {
            let angle = TAU * (side % sides) as f32 / sides as f32 - PI;
            cylindrical(angle, profile[ring].x, profile[ring].y)
        })
    }

    /// An ellipsoid.
    pub(crate) fn ball(sides: usize, centre: Vec3, radii: Vec3) -> Self {
        let rings = sides * 2 / 3;
        let mut profile = Vec::new();
        for ring in 0..=rings {
            let on_circle = unit_circle(PI * ring as f32 / rings as f32);
            // The poles close exactly.
            let radius = if on_circle.y < 1e-4 { 0.0 } else { on_circle.y };
            profile.push((radius, -on_circle.x));
        }
        Self::lathe(sides, 0, &profile).scaled(radii).moved(centre)
    }

    /// A tube through points that have their radius as w, with the corners cut `rounding` times.
    pub(crate) fn tube(sides: usize, rounding: u32, path: &[Vec4]) -> Self {
        let path = round_corners(path, rounding);
        let last = path.len() - 1;
        // Each ring's frame is carried on from the one before, so that the tube does not twist.
        let mut front = vec3(0.01, 0.02, 1.0);
        let mut frames = Vec::new();
        for ring in 0..=last {
            let chord = path[(ring + 1).min(last)] - path[ring.saturating_sub(1)];
            let along = chord.truncate().normalize();
            front = front.reject_from_normalized(along).normalize();
            frames.push(Mat3::from_cols(along.cross(front), along, front));
        }
        Self::grid(sides, last, |side, ring| {
            let angle = TAU * (side % sides) as f32 / sides as f32 - PI;
            path[ring].truncate() + frames[ring] * cylindrical(angle, path[ring].w, 0.0)
        })
    }

    /// A box with sharp edges, whose texture coordinates are metres.
    pub(crate) fn block(centre: Vec3, size: Vec3) -> Self {
        let mut shape = Self::default();
        for (across, up) in [(Vec3::X, Vec3::Y), (Vec3::Z, Vec3::Y), (Vec3::X, Vec3::Z)] {
            for across in [across, -across] {
                let at = |u: f32, v: f32| {
                    centre + size * (across * (u - 0.5) + up * (v - 0.5) + across.cross(up) * 0.5)
                };
                let mut face = Self::sheet(1, 1, at);
                face.uvs = face.positions.iter().map(|p| vec2(p.dot(across), -p.dot(up))).collect();
                shape.join(face);
            }
        }
        shape
    }

    /// Appends another shape's vertices and triangles.
    pub(crate) fn join(&mut self, other: Self) {
        let first = self.positions.len() as u32;
        self.triangles
            .extend(other.triangles.iter().map(|triangle| triangle.map(|index| index + first)));
        self.positions.extend(other.positions);
        self.normals.extend(other.normals);
        self.uvs.extend(other.uvs);
        self.tints.extend(other.tints);
    }

    pub(crate) fn moved(mut self, by: Vec3) -> Self {
        for position in &mut self.positions {
            *position += by;
        }
        self
    }

    pub(crate) fn scaled(self, by: Vec3) -> Self {
        self.transformed(Mat3::from_diagonal(by))
    }

    pub(crate) fn transformed(mut self, axes: Mat3) -> Self {
        let for_normals = axes.inverse().transpose();
        for position in &mut self.positions {
            *position = axes * *position;
        }
        for normal in &mut self.normals {
            *normal = (for_normals * *normal).normalize();
        }
        // A reflection turns triangles inside out.
        if axes.determinant() < 0.0 {
            for triangle in &mut self.triangles {
                triangle.reverse();
            }
        }
        self
    }

    /// Moves each vertex to where `to` says, and works the normals out afresh.
    pub(crate) fn bent(mut self, to: impl Fn(Vec3) -> Vec3) -> Self {
        for position in &mut self.positions {
            *position = to(*position);
        }
        self.smoothed()
    }

    /// Adds the shape's mirror image across x = 0.
    pub(crate) fn with_mirror_image(mut self) -> Self {
        self.join(self.clone().scaled(vec3(-1.0, 1.0, 1.0)));
        self
    }

    pub(crate) fn tinted(mut self, tint: Vec3) -> Self {
        self.tints.fill(tint);
        self
    }

    /// Maps each vertex's texture coordinates.
    pub(crate) fn with_uvs(mut self, from_old: impl Fn(Vec2) -> Vec2) -> Self {
        for uv in &mut self.uvs {
            *uv = from_old(*uv);
        }
        self
    }

    /// Works the normals out afresh, and shares them across seams.
    pub(crate) fn smoothed(mut self) -> Self {
        self.normals = self.normals_at(&self.positions, &self.welds());
        self
    }

    /// For each vertex, the first one that lies in the same place.
    pub(crate) fn welds(&self) -> Vec<usize> {
        let mut firsts = BTreeMap::new();
        let key = |at: &Vec3| (*at * WELDS_PER_METRE).round().as_ivec3().to_array();
        (self.positions.iter().enumerate())
            .map(|(index, at)| *firsts.entry(key(at)).or_insert(index))
            .collect()
    }

    /// The area-weighted normals that the shape would have with its vertices at `positions`, given its [`Self::welds`].
    pub(crate) fn normals_at(&self, positions: &[Vec3], welds: &[usize]) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; positions.len()];
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|index| positions[index as usize]);
            let area = (b - a).cross(c - a);
            for &index in triangle {
                sums[welds[index as usize]] += area;
            }
        }
        welds.iter().map(|&first| sums[first].normalize_or(Vec3::Z)).collect()
    }

    /// The shape as a primitive. It has vertex colours only if some tint is not white.
    pub(crate) fn geometry(&self) -> Geometry {
        let is_tinted = self.tints.iter().any(|&tint| tint != Vec3::ONE);
        let tints: &[Vec3] = if is_tinted { &self.tints } else { &[] };
        Geometry {
            indices: self.triangles.concat(),
            positions: self.positions.iter().map(Vec3::to_array).collect(),
            normals: self.normals.iter().map(Vec3::to_array).collect(),
            uvs: [self.uvs.iter().map(Vec2::to_array).collect(), Vec::new()],
            colors: tints.iter().map(|tint| tint.saturate().extend(1.0).into()).collect(),
            ..Geometry::default()
        }
    }
}

impl FromIterator<Self> for Shape {
    fn from_iter<T: IntoIterator<Item = Self>>(shapes: T) -> Self {
        let mut all = Self::default();
        for shape in shapes {
            all.join(shape);
        }
        all
    }
}
