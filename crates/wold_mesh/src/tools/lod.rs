//! Makes levels of detail with meshoptimizer, and orders each for the GPU's vertex cache.

use std::collections::HashMap;

use meshopt::SimplifyOptions;

use super::indexing::{Compacted, vertex_adapter};
use crate::{Geometry, LodLevel, Topology};

const MAX_LEVELS: usize = 5;
/// Below this many triangles, a draw call costs more than they do.
const MIN_TRIANGLES: usize = 64;
/// The most that a level may stray from the original, as a share of the bounding box's diagonal.
const MAX_RELATIVE_ERROR: f32 = 0.08;

/// What the simplifier preserves of a vertex besides its position: normal, texture coordinates and RGB.
type Attributes = [f32; 8];
/// How much a change of each attribute counts against one of position.
const ATTRIBUTE_WEIGHTS: Attributes = [0.03, 0.03, 0.03, 0.5, 0.5, 0.3, 0.3, 0.3];

/// The levels of detail of a geometry, from the finest to the coarsest.
///
/// The first is the geometry itself with equal vertices welded. Each later one has about half the
/// triangles of the one before. Points, lines and meshes with morph targets get only the first.
pub fn levels_of_detail(geometry: &Geometry) -> Vec<LodLevel<Geometry>> {
    let welded = weld_equal_vertices(geometry);
    if welded.topology != Topology::Triangles {
        return vec![LodLevel { error: 0.0, shape: welded }];
    }
    let mut levels = vec![LodLevel { error: 0.0, shape: optimised(&welded, &welded.indices) }];
    // A morph target may need detail where the rest shape is flat.
    if !welded.morphs.is_empty() {
        return levels;
    }

    let vertices = vertex_adapter(&welded.positions);
    let attributes = attributes(&welded);
    let is_locked = vec![false; attributes.len()];
    let [low, high] = welded.bounds();
    let max_error = MAX_RELATIVE_ERROR * low.distance(high);
    let mut options =
        SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive | SimplifyOptions::Prune;
    // Evenly sized triangles deform better under a skin.
    options.set(SimplifyOptions::Regularize, !welded.joints.is_empty());

    // Each level is simplified from the original, so that errors do not add up.
    let mut index_count = welded.indices.len();
    while levels.len() < MAX_LEVELS && index_count / 3 >= 2 * MIN_TRIANGLES {
        let target_count = index_count * 2 / 5;
        let mut error = 0.0;
        let indices = meshopt::simplify_with_attributes_and_locks(
            &welded.indices,
            &vertices,
            attributes.as_flattened(),
            &ATTRIBUTE_WEIGHTS,
            size_of::<Attributes>(),
            &is_locked,
            target_count,
            max_error,
            options,
            Some(&mut error),
        );
        let saves_too_little = indices.len() > index_count * 3 / 4;
        if indices.is_empty() || saves_too_little {
            break;
        }
        index_count = indices.len();
        let finer_error = levels[levels.len() - 1].error;
        levels
            .push(LodLevel { error: error.max(finer_error), shape: optimised(&welded, &indices) });
    }
    levels
}

/// Each vertex's attributes, interleaved for the simplifier.
fn attributes(geometry: &Geometry) -> Vec<Attributes> {
    let of_vertex = |vertex: usize| {
        let [x, y, z] = geometry.normals[vertex];
        let [u, v] = geometry.uvs[0][vertex];
        let [red, green, blue, _] = geometry.colors.get(vertex).copied().unwrap_or_default();
        [x, y, z, u, v, red, green, blue]
    };
    (0..geometry.positions.len()).map(of_vertex).collect()
}

/// Merges the vertices whose attributes and morph offsets are equal, bit for bit.
fn weld_equal_vertices(geometry: &Geometry) -> Geometry {
    let vertex_count = geometry.positions.len();
    let mut first_with_bytes = HashMap::new();
    let first_equal: Vec<u32> = (0..vertex_count)
        .map(|vertex| {
            *first_with_bytes.entry(vertex_bytes(geometry, vertex)).or_insert(vertex as u32)
        })
        .collect();
    let indices = geometry.indices.iter().map(|&vertex| first_equal[vertex as usize]);
    let compacted = Compacted::new(indices, vertex_count);
    geometry.gather(&compacted.old_vertices, compacted.indices)
}

/// The bytes of all that a geometry holds about one vertex.
fn vertex_bytes(geometry: &Geometry, vertex: usize) -> Vec<u8> {
    fn bytes<T: bytemuck::Pod>(attribute: &[T], vertex: usize) -> &[u8] {
        attribute.get(vertex).map_or(&[], bytemuck::bytes_of)
    }
    let mut all = [
        bytes(&geometry.positions, vertex),
        bytes(&geometry.normals, vertex),
        bytes(&geometry.tangents, vertex),
        bytes(&geometry.uvs[0], vertex),
        bytes(&geometry.uvs[1], vertex),
        bytes(&geometry.colors, vertex),
        bytes(&geometry.joints, vertex),
        bytes(&geometry.weights, vertex),
    ]
    .concat();
    for offsets in geometry.morphs.iter().flat_map(|morph| &morph.offsets) {
        all.extend_from_slice(bytes(offsets, vertex));
    }
    all
}

/// The triangles in `indices` as a geometry of their own, ordered for the vertex cache and for vertex fetch.
fn optimised(geometry: &Geometry, indices: &[u32]) -> Geometry {
    let vertex_count = geometry.positions.len();
    let indices = meshopt::optimize_vertex_cache(indices, vertex_count);
    let compacted = Compacted::new(indices, vertex_count);
    geometry.gather(&compacted.old_vertices, compacted.indices)
}
