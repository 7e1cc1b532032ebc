//! Reads a glTF primitive.

use gltf::mesh::Mode;
use gltf::{Accessor, Primitive, Semantic};

use super::accessor::{numbers, vectors};
use super::{Checked, shading};
use crate::{Geometry, Morph, Topology};

/// Bevy's limit.
const MAX_MORPHS: usize = 256;

/// `joints` is how many the node's skin has.
pub(super) fn read(
    primitive: &Primitive,
    morph_names: &[String],
    joints: usize,
    buffers: &[Vec<u8>],
) -> Checked<Geometry> {
    let positions = primitive.get(&Semantic::Positions);
    let count = positions.as_ref().map_or(0, Accessor::count);
    let attributes = Attributes { buffers, count };
    let get = |semantic: Semantic| primitive.get(&semantic);
    let indices = match primitive.indices() {
        Some(indices) => numbers(&indices, buffers, |index| index as u32)?,
        None => (0..attributes.read::<3>(positions.clone())?.len() as u32).collect(),
    };
    if indices.iter().any(|&index| index as usize >= count) {
        return Err("a triangle names a vertex that does not exist".into());
    }
    let (topology, indices) = as_list(primitive.mode(), indices);
    let mut geometry = Geometry {
        topology,
        indices,
        positions: attributes.read(positions)?,
        normals: attributes.read(get(Semantic::Normals))?,
        uvs: [
            attributes.read(get(Semantic::TexCoords(0)))?,
            attributes.read(get(Semantic::TexCoords(1)))?,
        ],
        colors: match get(Semantic::Colors(0)) {
            Some(rgb) if rgb.dimensions().multiplicity() == 3 => {
                attributes.read(Some(rgb))?.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect()
            }
            rgba => attributes.read(rgba)?,
        },
        ..Geometry::default()
    };
    if geometry.positions.as_flattened().iter().any(|metres| metres.abs() > 1e7) {
        return Err("a vertex is more than 10,000 km from the model's origin".into());
    }
    if joints > 0 {
        let indices: Vec<[f32; 4]> = attributes.read(get(Semantic::Joints(0)))?;
        geometry.joints = indices
            .iter()
            .map(|four| four.map(|joint| (joint as u16).min(joints as u16 - 1)))
            .collect();
        geometry.weights = attributes.read(get(Semantic::Weights(0)))?;
        if geometry.joints.is_empty() || geometry.weights.is_empty() {
            (geometry.joints, geometry.weights) = (Vec::new(), Vec::new());
        }
    }
    if primitive.morph_targets().len() > MAX_MORPHS
        || primitive.morph_targets().len() * count > 1 << 24
    {
        return Err(format!(
            "a mesh is past the limit of {MAX_MORPHS} morph targets, or 16 million morphed vertices"
        ));
    }
    for (index, target) in primitive.morph_targets().enumerate() {
        let [positions, normals, tangents] =
            [target.positions(), target.normals(), target.tangents()]
                .map(|offsets| attributes.read(offsets));
        geometry.morphs.push(Morph {
            name: morph_names.get(index).cloned().unwrap_or_default(),
            offsets: [positions?, normals?, tangents?],
        });
    }
    if geometry.uvs[0].is_empty() {
        geometry.uvs[0] = vec![[0.0; 2]; count];
    }
    let has_normal_map = primitive.material().normal_texture().is_some();
    if has_normal_map && !geometry.normals.is_empty() {
        geometry.tangents = attributes.read(get(Semantic::Tangents))?;
    }
    Ok(shading::complete(geometry, has_normal_map))
}

struct Attributes<'a> {
    buffers: &'a [Vec<u8>],
    count: usize,
}

impl Attributes<'_> {
    fn read<const N: usize>(&self, accessor: Option<Accessor>) -> Checked<Vec<[f32; N]>> {
        match accessor {
            None => Ok(Vec::new()),
            Some(accessor) if accessor.count() == self.count => vectors(&accessor, self.buffers),
            Some(accessor) => {
                Err(format!("accessor {} is not as long as its mesh", accessor.index()))
            }
        }
    }
}

fn as_list(mode: Mode, mut indices: Vec<u32>) -> (Topology, Vec<u32>) {
    match mode {
        Mode::Points => (Topology::Points, indices),
        Mode::Lines => (Topology::Lines, indices.as_chunks::<2>().0.concat()),
        Mode::LineStrip | Mode::LineLoop => {
            indices.extend(indices.first().copied().filter(|_| mode == Mode::LineLoop));
            (Topology::Lines, indices.windows(2).flatten().copied().collect())
        }
        Mode::Triangles => (Topology::Triangles, indices.as_chunks::<3>().0.concat()),
        Mode::TriangleStrip => {
            let triangles = indices
                .windows(3)
                .enumerate()
                .flat_map(|(i, three)| [three[0], three[1 + i % 2], three[2 - i % 2]]);
            (Topology::Triangles, triangles.collect())
        }
        Mode::TriangleFan => (
            Topology::Triangles,
            indices.windows(2).skip(1).flat_map(|two| [two[0], two[1], indices[0]]).collect(),
        ),
    }
}
