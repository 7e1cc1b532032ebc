//! Simplifies a whole model to proxy meshes of flat-coloured triangles.
//!
//! The shape is simplified with no regard to seams, which would stop the simplifier early. Each new
//! triangle then takes the colour of the nearest original surface that faces its way.

mod color_samples;

use glam::{Vec2, Vec3, Vec4};
use meshopt::SimplifyOptions;

use self::color_samples::ColorSamples;
use super::Scene;
use super::indexing::{Compacted, vertex_adapter};
use super::pieces::Pieces;
use crate::{LodLevel, MeshPrimitive, ProxyMesh, Topology};

const MAX_TRIANGLES: usize = 4000;
const MAX_INDICES: usize = 3 * MAX_TRIANGLES;
/// The model's radius over the error of each level that is tried, from the coarsest.
const RADIUS_OVER_ERROR: [f32; 7] = [4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0];
/// The barycentric coordinates at which a new triangle's colour is looked up.
const COLOR_PROBES: [[f32; 3]; 4] =
    [[0.34, 0.33, 0.33], [0.66, 0.17, 0.17], [0.17, 0.66, 0.17], [0.17, 0.17, 0.66]];

/// A triangle of the original model, in its rest pose.
struct SourceTriangle {
    /// Positions relative to the model, anticlockwise from the front.
    corners: [Vec3; 3],
    /// The geometry and material that the triangle comes from.
    primitive: MeshPrimitive,
    /// Each corner's index in that geometry.
    vertices: [usize; 3],
}

/// A model's radius about its origin, and its proxy meshes from the coarsest to the finest.
///
/// `texel` gives the linear RGBA of one of the scene's images at a texture coordinate.
pub fn proxy_meshes(
    scene: &Scene,
    texel: impl Fn(usize, Vec2) -> Vec4,
) -> (f32, Vec<LodLevel<ProxyMesh>>) {
    let triangles = source_triangles(scene);
    let corners: Vec<[f32; 3]> =
        triangles.iter().flat_map(|triangle| triangle.corners.map(Into::into)).collect();
    let radius = corners.iter().map(|&corner| Vec3::from(corner).length()).fold(0.0, f32::max);
    if !radius.is_finite() {
        return (0.0, Vec::new());
    }
    let samples = ColorSamples::new(scene, &triangles, radius, texel);
    if samples.is_empty() || !radius.is_normal() {
        return (radius, Vec::new());
    }

    // Weld by position and compact: even an unused twin of a vertex would count as a seam.
    let remap = meshopt::generate_position_remap(&vertex_adapter(&corners));
    let welded = Compacted::new(remap, corners.len());
    let positions = welded.gather(&corners);
    let vertices = vertex_adapter(&positions);
    let pieces = Pieces::new(&positions, &welded.indices);

    let mut levels: Vec<LodLevel<ProxyMesh>> = Vec::new();
    for divisor in RADIUS_OVER_ERROR {
        let error = radius / divisor;
        // A piece that is thinner than the error lends only its colour.
        let visible = pieces.without_thinner_than(error);
        let options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::Prune;
        let mut indices = meshopt::simplify(&visible, &vertices, 0, error, options, None);
        if indices.len() > MAX_INDICES && levels.is_empty() {
            // Every model needs one level, even if that takes ignoring its topology.
            indices =
                meshopt::simplify_sloppy(&welded.indices, &vertices, MAX_INDICES / 8, 1.0, None);
        }
        if indices.len() > MAX_INDICES {
            break;
        }
        if indices.is_empty() {
            continue;
        }
        if let Some(coarser) = levels.last_mut()
            && 3 * coarser.shape.triangles.len() >= indices.len()
        {
            // The smaller error takes no more triangles, so the coarser level serves for it too.
            coarser.error = error;
        } else {
            levels.push(LodLevel { error, shape: colored_mesh(&positions, indices, &samples) });
        }
    }
    (radius, levels)
}

/// Every triangle that the scene draws at its coarsest.
fn source_triangles(scene: &Scene) -> Vec<SourceTriangle> {
    let mut triangles = Vec::new();
    for (transform, primitive) in scene.primitives_at_rest(u8::MAX) {
        let geometry = &scene.geometries[primitive.geometry];
        if geometry.topology != Topology::Triangles {
            continue;
        }
        let is_mirrored = transform.determinant() < 0.0;
        for &[a, b, c] in geometry.indices.as_chunks().0 {
            let vertices = if is_mirrored { [a, c, b] } else { [a, b, c] };
            let vertices = vertices.map(|vertex| vertex as usize);
            let corners = vertices
                .map(|vertex| transform.transform_point3(geometry.positions[vertex].into()));
            triangles.push(SourceTriangle { corners, primitive, vertices });
        }
    }
    triangles
}

/// The corners of each of a scene's triangles at rest.
pub fn triangles_at_rest(scene: &Scene) -> Vec<[Vec3; 3]> {
    source_triangles(scene).into_iter().map(|triangle| triangle.corners).collect()
}

/// The least and the greatest corner of the box around a scene's triangles at rest, unless it has none.
pub fn bounds_at_rest(scene: &Scene) -> Option<[Vec3; 2]> {
    let corners = triangles_at_rest(scene).into_iter().flatten();
    let bounds = corners
        .map(|corner| [corner; 2])
        .reduce(|[low, high], [corner, _]| [low.min(corner), high.max(corner)]);
    bounds.filter(|[low, high]| low.is_finite() && high.is_finite())
}

/// Makes a proxy mesh of simplified triangles, each with the mean colour at [`COLOR_PROBES`].
fn colored_mesh(positions: &[[f32; 3]], indices: Vec<u32>, samples: &ColorSamples) -> ProxyMesh {
    let compacted = Compacted::new(indices, positions.len());
    let positions = compacted.gather(positions);
    let mut triangles = Vec::new();
    for vertices in compacted.indices.as_chunks::<3>().0 {
        let [a, b, c] = vertices.map(|vertex| Vec3::from(positions[vertex as usize]));
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let probed = COLOR_PROBES
            .iter()
            .map(|&[x, y, z]| samples.nearest_color(a * x + b * y + c * z, normal));
        let color = probed.sum::<Vec3>() / COLOR_PROBES.len() as f32;
        let encoded_color = color.to_array().map(|channel| (channel.sqrt() * 255.0 + 0.5) as u8);
        triangles.push((vertices.map(|vertex| vertex as u16), encoded_color));
    }
    ProxyMesh { positions, triangles }
}
