//! Smooth surfaces: sheets, shapes of revolution and tubes.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};
use std::ops::{Add, Mul};

use glam::{Mat3, Vec2, Vec3, Vec4, vec2, vec3};
use wold_mesh::Geometry;

/// Triangles. The other lists are as long as `positions`.
#[derive(Clone, Default)]
pub(crate) struct Shape {
    pub(crate) positions: Vec<Vec3>,
    pub(crate) normals: Vec<Vec3>,
    pub(crate) uvs: Vec<Vec2>,
    /// Linear colours that multiply the material's.
    pub(crate) tints: Vec<Vec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

/// The cosine and sine, which are the same on every processor.
pub(crate) fn circle(radians: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(radians);
    vec2(cos, sin)
}

/// A point at `radius` from the vertical, turned from +z towards +x.
pub(crate) fn around(radians: f32, radius: f32, y: f32) -> Vec3 {
    let turned = circle(radians) * radius;
    vec3(turned.y, y, turned.x)
}

/// Axes whose y points along `up`, and whose z stays as near +z as it can.
pub(crate) fn pointing(up: Vec3) -> Mat3 {
    let up = up.normalize();
    let side = up.cross(Vec3::Z).try_normalize().unwrap_or(Vec3::X);
    Mat3::from_cols(side, up, side.cross(up))
}

/// Cuts a line's corners `times` over, and keeps its ends (Chaikin's algorithm).
pub(crate) fn rounded<T>(points: &[T], times: u32) -> Vec<T>
where
    T: Copy + Add<Output = T> + Mul<f32, Output = T>,
{
    (0..times).fold(points.to_vec(), |points, _| {
        let cuts = (points.windows(3))
            .flat_map(|three| [three[0], three[2]].map(|other| three[1] * 0.75 + other * 0.25));
        [points[0]].into_iter().chain(cuts).chain(points.last().copied()).collect()
    })
}

impl Shape {
    /// Adds a vertex that has no normal yet, and gives its index.
    pub(crate) fn vertex(&mut self, position: Vec3, uv: Vec2, tint: Vec3) -> u32 {
        self.positions.push(position);
        self.uvs.push(uv);
        self.tints.push(tint);
        self.positions.len() as u32 - 1
    }

    /// Adds four corners, anticlockwise from the front, less any half that has no area.
    pub(crate) fn quad(&mut self, [a, b, c, d]: [u32; 4]) {
        for triangle in [[a, b, c], [a, c, d]] {
            let [a, b, c] = triangle.map(|index| self.positions[index as usize]);
            if a.distance(b).min(b.distance(c)).min(c.distance(a)) > 1e-6 {
                self.triangles.push(triangle);
            }
        }
    }

    /// A sheet of quads. Seen from its front, columns count rightwards and rows upwards.
    pub(crate) fn grid(columns: usize, rows: usize, at: impl Fn(usize, usize) -> Vec3) -> Self {
        let mut shape = Self::default();
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |x| (row, x))) {
            let uv = vec2(column as f32 / columns as f32, 1.0 - row as f32 / rows as f32);
            let last = shape.vertex(at(column, row), uv, Vec3::ONE);
            if row > 0 && column > 0 {
                let below = last - columns as u32 - 1;
                shape.quad([below - 1, below, last, last - 1]);
            }
        }
        shape.smoothed()
    }

    /// The same, from the shares of the way across and up.
    pub(crate) fn sheet(columns: usize, rows: usize, at: impl Fn(f32, f32) -> Vec3) -> Self {
        Self::grid(columns, rows, |x, y| at(x as f32 / columns as f32, y as f32 / rows as f32))
    }

    /// Spins radii and heights, from the bottom up, with the corners cut `rounding` times.
    pub(crate) fn lathe(sides: usize, rounding: u32, profile: &[(f32, f32)]) -> Self {
        let profile = rounded(&Vec::from_iter(profile.iter().copied().map(Vec2::from)), rounding);
        Self::grid(sides, profile.len() - 1, |side, ring| {
            let angle = TAU * (side % sides) as f32 / sides as f32 - PI;
            around(angle, profile[ring].x, profile[ring].y)
        })
    }

    /// An ellipsoid.
    pub(crate) fn ball(sides: usize, centre: Vec3, radii: Vec3) -> Self {
        let rings = sides * 2 / 3;
        let profile = (0..=rings).map(|ring| circle(PI * ring as f32 / rings as f32));
        let profile = profile.map(|at| (if at.y < 1e-4 { 0.0 } else { at.y }, -at.x));
        Self::lathe(sides, 0, &Vec::from_iter(profile)).scaled(radii).moved(centre)
    }

    /// A tube through places that have their radius last, with the corners cut `rounding` times.
    pub(crate) fn tube(sides: usize, rounding: u32, path: &[Vec4]) -> Self {
        let path = rounded(path, rounding);
        let (last, mut front) = (path.len() - 1, vec3(0.01, 0.02, 1.0));
        let frames = Vec::from_iter((0..=last).map(|ring| {
            let along = (path[(ring + 1).min(last)] - path[ring.max(1) - 1]).truncate().normalize();
            front = front.reject_from_normalized(along).normalize();
            Mat3::from_cols(along.cross(front), along, front)
        }));
        Self::grid(sides, last, |side, ring| {
            let angle = TAU * (side % sides) as f32 / sides as f32 - PI;
            path[ring].truncate() + frames[ring] * around(angle, path[ring].w, 0.0)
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

    pub(crate) fn join(&mut self, other: Self) {
        let first = self.positions.len() as u32;
        self.triangles.extend(other.triangles.iter().map(|three| three.map(|at| at + first)));
        self.positions.extend(other.positions);
        self.normals.extend(other.normals);
        self.uvs.extend(other.uvs);
        self.tints.extend(other.tints);
    }

    pub(crate) fn moved(mut self, by: Vec3) -> Self {
        self.positions.iter_mut().for_each(|position| *position += by);
        self
    }

    pub(crate) fn scaled(self, by: Vec3) -> Self {
        self.transformed(Mat3::from_diagonal(by))
    }

    pub(crate) fn transformed(mut self, axes: Mat3) -> Self {
        let for_normals = axes.inverse().transpose();
        self.positions.iter_mut().for_each(|position| *position = axes * *position);
        self.normals.iter_mut().for_each(|normal| *normal = (for_normals * *normal).normalize());
        if axes.determinant() < 0.0 {
            self.triangles.iter_mut().for_each(|triangle| triangle.reverse());
        }
        self
    }

    /// With each vertex moved to where `to` says.
    pub(crate) fn bent(mut self, to: impl Fn(Vec3) -> Vec3) -> Self {
        self.positions.iter_mut().for_each(|position| *position = to(*position));
        self.smoothed()
    }

    /// Together with its mirror image across x = 0.
    pub(crate) fn paired(mut self) -> Self {
        self.join(self.clone().scaled(vec3(-1.0, 1.0, 1.0)));
        self
    }

    pub(crate) fn tinted(mut self, tint: Vec3) -> Self {
        self.tints.fill(tint);
        self
    }

    pub(crate) fn with_uvs(mut self, from_old: impl Fn(Vec2) -> Vec2) -> Self {
        self.uvs.iter_mut().for_each(|uv| *uv = from_old(*uv));
        self
    }

    /// With normals worked out afresh, and shared across seams.
    pub(crate) fn smoothed(mut self) -> Self {
        self.normals = self.normals_at(&self.positions, &self.welds());
        self
    }

    /// For each vertex, the first one that lies in the same place.
    pub(crate) fn welds(&self) -> Vec<usize> {
        let mut firsts = BTreeMap::new();
        let key = |at: &Vec3| (*at * 1e5).round().as_ivec3().to_array();
        (self.positions.iter().enumerate())
            .map(|(index, at)| *firsts.entry(key(at)).or_insert(index))
            .collect()
    }

    /// The normals that it would have with its vertices at `positions`.
    pub(crate) fn normals_at(&self, positions: &[Vec3], welds: &[usize]) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; positions.len()];
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|index| positions[index as usize]);
            let area = (b - a).cross(c - a);
            triangle.iter().for_each(|&index| sums[welds[index as usize]] += area);
        }
        welds.iter().map(|&first| sums[first].normalize_or(Vec3::Z)).collect()
    }

    pub(crate) fn geometry(&self) -> Geometry {
        let is_tinted = self.tints.iter().any(|&tint| tint != Vec3::ONE);
        let tints = self.tints.iter().filter(|_| is_tinted);
        Geometry {
            indices: self.triangles.concat(),
            positions: self.positions.iter().map(Vec3::to_array).collect(),
            normals: self.normals.iter().map(Vec3::to_array).collect(),
            uvs: [self.uvs.iter().map(Vec2::to_array).collect(), Vec::new()],
            colors: tints.map(|tint| tint.saturate().extend(1.0).into()).collect(),
            ..Geometry::default()
        }
    }
}

impl FromIterator<Self> for Shape {
    fn from_iter<T: IntoIterator<Item = Self>>(shapes: T) -> Self {
        let mut all = Self::default();
        shapes.into_iter().for_each(|shape| all.join(shape));
        all
    }
}
