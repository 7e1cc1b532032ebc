//! Renders unlit, orthographic views of a variant on the CPU, for its impostor and its silhouette.

use std::ops::AddAssign;

use glam::{Vec2, Vec3, Vec4};
use wold_mesh::{Bitmap, from_srgb, rasterise};

use super::{ALPHA_CUTOFF, SpeciesMesh, SpeciesVertex, VariantBounds};

/// Samples along a side of a texel.
const SUPERSAMPLING: usize = 2;
pub(super) const SAMPLES_PER_TEXEL: usize = SUPERSAMPLING * SUPERSAMPLING;
/// A view is this many times as large as the variant's bounds.
const PADDING: f32 = 1.04;
/// The mip levels that are smaller than 32 texels a side. They are too blurred to use.
const UNUSED_MIP_LEVELS: usize = 5;
/// Whole repeats that are added to texture coordinates, so that negative ones wrap too.
const UV_OFFSET: f32 = 64.0;

/// Sums over the samples of a texel that the mesh covers.
#[derive(Clone, Copy, Default)]
pub(super) struct TexelSum {
    /// Their linear colours, with their count as w.
    pub(super) color: Vec4,
    /// Their normals, with their depths, each from −1 to 1, as w.
    pub(super) normal_and_depth: Vec4,
}

impl TexelSum {
    /// How many samples were summed.
    pub(super) fn count(&self) -> f32 {
        self.color.w
    }
}

impl AddAssign for TexelSum {
    fn add_assign(&mut self, other: Self) {
        self.color += other.color;
        self.normal_and_depth += other.normal_and_depth;
    }
}

/// Sums over every sample that has been rendered. Each is their linear colours, with their count as w.
#[derive(Default)]
pub(super) struct ColorTally {
    solid: Vec4,
    leaves: Vec4,
}

impl ColorTally {
    /// The mean colour of the leaves, or of everything if there are none.
    pub(super) fn mean_color(&self) -> Vec3 {
        let sum = if self.leaves.w > 0.0 { self.leaves } else { self.solid };
        (sum.truncate() / sum.w.max(1.0)).max(Vec3::splat(0.002))
    }

    /// The share of the samples that showed leaves.
    pub(super) fn leaf_share(&self) -> f32 {
        self.leaves.w / (self.solid.w + self.leaves.w).max(1.0)
    }
}

/// The nearest surface at one sample.
#[derive(Clone, Copy)]
struct Hit {
    /// A greater one is nearer. It is `f32::MIN` where there is no surface.
    depth: f32,
    triangle: usize,
    /// The barycentric weights of the triangle's corners.
    weights: Vec3,
    /// The texture's sRGB colour there.
    texel: [u8; 4],
}

/// One level of a variant, with what it takes to render it.
pub(super) struct VariantRenderer<'a> {
    pub(super) mesh: &'a SpeciesMesh,
    /// What each view is framed on.
    pub(super) bounds: &'a VariantBounds,
    /// The mip levels of each of the species' textures.
    pub(super) mipmaps: &'a [Vec<Bitmap>],
}

impl VariantRenderer<'_> {
    /// A view of `texels` a side, in rows from the top. Angles are in radians. What it shows is added to `tally`.
    pub(super) fn render(
        &self,
        texels: usize,
        azimuth: f32,
        elevation: f32,
        tally: &mut ColorTally,
    ) -> Vec<TexelSum> {
        let side = texels * SUPERSAMPLING;
        let projected = self.project(side, azimuth, elevation);
        let hits = self.nearest_hits(side, &projected);

        let (triangles, _) = self.mesh.indices.as_chunks::<3>();
        let mut sums = vec![TexelSum::default(); texels * texels];
        for (sample, hit) in hits.iter().enumerate().filter(|(_, hit)| hit.depth > f32::MIN) {
            let [a, b, c] =
                triangles[hit.triangle].map(|index| &self.mesh.vertices[index as usize]);
            let interpolate = |attribute: fn(&SpeciesVertex) -> Vec3| {
                attribute(a) * hit.weights.x
                    + attribute(b) * hit.weights.y
                    + attribute(c) * hit.weights.z
            };
            let [red, green, blue, _] = hit.texel;
            let albedo = Vec3::from([red, green, blue].map(from_srgb));
            let color = (albedo * interpolate(SpeciesVertex::tint)).extend(1.0);
            let normal = interpolate(SpeciesVertex::unit_normal).normalize_or_zero();

            if a.is_leaf() {
                tally.leaves += color;
            } else {
                tally.solid += color;
            }
            let row = sample / side / SUPERSAMPLING;
            let column = sample % side / SUPERSAMPLING;
            sums[row * texels + column] +=
                TexelSum { color, normal_and_depth: normal.extend(hit.depth) };
        }
        sums
    }

    /// Where each vertex lies in a view of `side` samples a side, with its depth from −1 to 1 as z.
    fn project(&self, side: usize, azimuth: f32, elevation: f32) -> Vec<Vec3> {
        let (sin_azimuth, cos_azimuth) = libm::sincosf(azimuth);
        let (sin_elevation, cos_elevation) = libm::sincosf(elevation);
        let to_viewer =
            Vec3::new(sin_azimuth * cos_elevation, sin_elevation, cos_azimuth * cos_elevation);
        let right = Vec3::new(cos_azimuth, 0.0, -sin_azimuth);
        let down = right.cross(to_viewer);

        // Frame the cylinder round what is above the ground.
        let VariantBounds { radius, heights: [_, top], .. } = *self.bounds;
        let half_height = top / 2.0;
        let centre = Vec3::Y * half_height;
        let half_height_in_view =
            (half_height * cos_elevation + radius * sin_elevation).min(radius.hypot(half_height));
        let half_extent = Vec3::new(radius, half_height_in_view, radius.max(half_height)) * PADDING;

        let project = |vertex: &SpeciesVertex| {
            let offset = Vec3::from(vertex.position) - centre;
            let in_view =
                Vec3::new(offset.dot(right), offset.dot(down), offset.dot(to_viewer)) / half_extent;
            ((in_view.truncate() * 0.5 + 0.5) * side as f32).extend(in_view.z)
        };
        self.mesh.vertices.iter().map(project).collect()
    }

    /// Rasterises the mesh with depth and alpha tests. What is underground is left out.
    fn nearest_hits(&self, side: usize, projected: &[Vec3]) -> Vec<Hit> {
        let miss = Hit { depth: f32::MIN, triangle: 0, weights: Vec3::ZERO, texel: [0; 4] };
        let mut hits = vec![miss; side * side];
        let (triangles, _) = self.mesh.indices.as_chunks::<3>();
        for (triangle, indices) in triangles.iter().enumerate() {
            let corners = indices.map(|index| projected[index as usize]);
            let vertices = indices.map(|index| &self.mesh.vertices[index as usize]);
            let on_screen = corners.map(Vec3::truncate);
            let depths = Vec3::from(corners.map(|corner| corner.z));
            let heights = Vec3::from(vertices.map(|vertex| Vec3::from(vertex.position).y));
            let uvs = vertices.map(|vertex| Vec2::from(vertex.uv));
            let bitmap = mip_level(&self.mipmaps[vertices[0].color_texture()], uvs, on_screen);

            rasterise([side; 2], on_screen, |sample, weights| {
                let depth = depths.dot(weights);
                if depth > hits[sample].depth && heights.dot(weights) >= 0.0 {
                    let uv = uvs[0] * weights.x + uvs[1] * weights.y + uvs[2] * weights.z;
                    let texel @ [.., alpha] = nearest_texel(bitmap, uv);
                    if alpha >= ALPHA_CUTOFF {
                        hits[sample] = Hit { depth, triangle, weights, texel };
                    }
                }
            });
        }
        hits
    }
}

/// The mip level that has about one texel for each sample of a triangle.
fn mip_level(levels: &[Bitmap], uvs: [Vec2; 3], on_screen: [Vec2; 3]) -> &Bitmap {
    let area = |[a, b, c]: [Vec2; 3]| (b - a).perp_dot(c - a).abs();
    let texels_per_sample = area(uvs) * levels[0].pixels.len() as f32 / area(on_screen).max(1e-6);
    let level = (texels_per_sample as u32).max(1).ilog2() as usize / 2;
    &levels[level.min(levels.len().saturating_sub(UNUSED_MIP_LEVELS + 1))]
}

/// The nearest texel of a repeating square, whose side is a power of two.
#[inline]
fn nearest_texel(bitmap: &Bitmap, uv: Vec2) -> [u8; 4] {
    let [side, _] = bitmap.size;
    let [x, y] = ((uv + UV_OFFSET) * side as f32).to_array().map(|at| at as usize & (side - 1));
    bitmap.pixels[y * side + x]
}
