//! Orders geometry for the GPU, and makes its levels of detail.

use std::collections::HashMap;

use meshopt::{SimplifyOptions, VertexDataAdapter};

use crate::{Geometry, Level, Topology};

const MAX_LEVELS: usize = 5;
/// Below this many triangles, a draw costs more than they do.
const MIN_TRIANGLES: usize = 64;
/// How much a change of normal, texture coordinate and colour counts against one of position.
const ATTRIBUTE_WEIGHTS: [f32; 8] = [0.03, 0.03, 0.03, 0.5, 0.5, 0.3, 0.3, 0.3];

/// The geometry itself with equal vertices joined, and then versions of about half the triangles.
pub fn levels_of_detail(geometry: &Geometry) -> Vec<Level<Geometry>> {
    let joined = join_equal_vertices(geometry);
    if joined.topology != Topology::Triangles {
        return vec![Level { error: 0.0, shape: joined }];
    }
    let mut levels = vec![Level { error: 0.0, shape: ordered(&joined, &joined.indices) }];
    // A morph may need detail where the resting shape is flat.
    if !joined.morphs.is_empty() {
        return levels;
    }
    let attributes: Vec<[f32; 8]> = (0..joined.positions.len())
        .map(|index| {
            let ([x, y, z], [u, v]) = (joined.normals[index], joined.uvs[0][index]);
            let [r, g, b, _] = joined.colors.get(index).copied().unwrap_or_default();
            [x, y, z, u, v, r, g, b]
        })
        .collect();
    let (vertices, mut count) = (adapter(&joined.positions), joined.indices.len());
    let [low, high] = joined.bounds();
    let mut options =
        SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive | SimplifyOptions::Prune;
    options.set(SimplifyOptions::Regularize, !joined.joints.is_empty());
    while levels.len() < MAX_LEVELS && count >= 6 * MIN_TRIANGLES {
        let mut error = 0.0;
        let indices = meshopt::simplify_with_attributes_and_locks(
            &joined.indices,
            &vertices,
            attributes.as_flattened(),
            &ATTRIBUTE_WEIGHTS,
            size_of::<[f32; 8]>(),
            &vec![false; attributes.len()],
            count * 2 / 5,
            0.08 * low.distance(high),
            options,
            Some(&mut error),
        );
        if indices.is_empty() || indices.len() > count * 3 / 4 {
            break;
        }
        count = indices.len();
        levels.push(Level {
            error: error.max(levels[levels.len() - 1].error),
            shape: ordered(&joined, &indices),
        });
    }
    levels
}

pub(super) fn adapter(positions: &[[f32; 3]]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<[f32; 3]>(), 0)
        .expect("the stride is the vertex")
}

fn join_equal_vertices(geometry: &Geometry) -> Geometry {
    fn bytes<T: bytemuck::Pod>(values: &[T], index: usize) -> &[u8] {
        values.get(index).map_or(&[], bytemuck::bytes_of)
    }
    let Geometry { positions, normals, tangents, uvs, colors, joints, weights, morphs, .. } =
        geometry;
    let mut firsts = HashMap::new();
    let first_equal: Vec<u32> = (0..positions.len())
        .map(|i| {
            let own = [
                bytes(positions, i),
                bytes(normals, i),
                bytes(tangents, i),
                bytes(&uvs[0], i),
                bytes(&uvs[1], i),
                bytes(colors, i),
                bytes(joints, i),
                bytes(weights, i),
            ];
            let morphed =
                morphs.iter().flat_map(|morph| &morph.offsets).map(|offsets| bytes(offsets, i));
            let vertex: Vec<u8> = own.into_iter().chain(morphed).flatten().copied().collect();
            *firsts.entry(vertex).or_insert(i as u32)
        })
        .collect();
    let (order, indices) = by_first_use(
        geometry.indices.iter().map(|&index| first_equal[index as usize]),
        positions.len(),
    );
    geometry.gather(&order, indices)
}

fn ordered(geometry: &Geometry, indices: &[u32]) -> Geometry {
    let count = geometry.positions.len();
    let (order, indices) = by_first_use(meshopt::optimize_vertex_cache(indices, count), count);
    geometry.gather(&order, indices)
}

/// The vertices that are used, in the order of their first use, and the indices into those.
pub(super) fn by_first_use(
    indices: impl IntoIterator<Item = u32>,
    vertices: usize,
) -> (Vec<u32>, Vec<u32>) {
    let (mut order, mut places) = (Vec::new(), vec![None; vertices]);
    let indices = indices.into_iter().map(|index| {
        *places[index as usize].get_or_insert_with(|| {
            order.push(index);
            order.len() as u32 - 1
        })
    });
    let indices = indices.collect();
    (order, indices)
}
