//! Reads the geometry of a glTF primitive.

use gltf::mesh::Mode;
use gltf::{Accessor, Semantic};

use super::accessor::{read_numbers, read_vectors};
use super::shading::with_normals_and_tangents;
use super::{MAX_METRES, ReadResult};
use crate::{Geometry, Morph, Topology};

/// The most morph targets that Bevy allows in a mesh.
const MAX_MORPHS: usize = 256;
/// The limit on a primitive's vertices times its morph targets.
const MAX_MORPHED_VERTICES: usize = 1 << 24;

/// Reads a primitive, and fills in any normals, texture coordinates and tangents that it needs.
///
/// `joint_count` is the number of joints in the skin of the primitive's node, or 0 with no skin.
pub(super) fn read_geometry(
    primitive: &gltf::Primitive,
    morph_names: &[String],
    joint_count: usize,
    buffers: &[Vec<u8>],
) -> ReadResult<Geometry> {
    let vertex_count = primitive.get(&Semantic::Positions).map_or(0, |accessor| accessor.count());
    let reader = PrimitiveReader { primitive, buffers, vertex_count };

    let (topology, indices) = as_list(primitive.mode(), reader.indices()?);
    let mut geometry = Geometry {
        topology,
        indices,
        positions: reader.attribute(Semantic::Positions)?,
        normals: reader.attribute(Semantic::Normals)?,
        uvs: [reader.attribute(Semantic::TexCoords(0))?, reader.attribute(Semantic::TexCoords(1))?],
        colors: reader.colors()?,
        ..Geometry::default()
    };
    if geometry.positions.as_flattened().iter().any(|metres| metres.abs() > MAX_METRES) {
        return Err("a vertex is more than 10,000 km from the model's origin".into());
    }
    if joint_count > 0 {
        let joints = reader.joints(joint_count)?;
        let weights = reader.attribute(Semantic::Weights(0))?;
        // Either attribute is useless without the other.
        if !joints.is_empty() && !weights.is_empty() {
            geometry.joints = joints;
            geometry.weights = weights;
        }
    }
    geometry.morphs = reader.morphs(morph_names)?;
    if geometry.uvs[0].is_empty() {
        geometry.uvs[0] = vec![[0.0; 2]; vertex_count];
    }
    // glTF says to ignore the tangents of a primitive that has no normals.
    let has_normal_map = primitive.material().normal_texture().is_some();
    if has_normal_map && !geometry.normals.is_empty() {
        geometry.tangents = reader.attribute(Semantic::Tangents)?;
    }
    Ok(with_normals_and_tangents(geometry, has_normal_map))
}

/// Reads a primitive's accessors, and checks each against its number of vertices.
struct PrimitiveReader<'a> {
    primitive: &'a gltf::Primitive<'a>,
    buffers: &'a [Vec<u8>],
    vertex_count: usize,
}

impl PrimitiveReader<'_> {
    /// The index buffer, or each vertex in turn if the primitive has none.
    fn indices(&self) -> ReadResult<Vec<u32>> {
        let Some(accessor) = self.primitive.indices() else {
            // Reading the positions checks their count before so many indices are allocated.
            let positions: Vec<[f32; 3]> = self.attribute(Semantic::Positions)?;
            return Ok((0..positions.len() as u32).collect());
        };
        let indices = read_numbers(&accessor, self.buffers, |index| index as u32)?;
        if indices.iter().any(|&index| index as usize >= self.vertex_count) {
            return Err("a triangle names a vertex that does not exist".into());
        }
        Ok(indices)
    }

    /// A vertex attribute, which is empty if the primitive lacks it.
    fn attribute<const N: usize>(&self, semantic: Semantic) -> ReadResult<Vec<[f32; N]>> {
        self.per_vertex(self.primitive.get(&semantic))
    }

    /// The vertex colours as RGBA, whether or not the file has alpha.
    fn colors(&self) -> ReadResult<Vec<[f32; 4]>> {
        let accessor = self.primitive.get(&Semantic::Colors(0));
        let is_rgb = accessor.as_ref().is_some_and(|rgb| rgb.dimensions().multiplicity() == 3);
        if !is_rgb {
            return self.per_vertex(accessor);
        }
        let colors = self.per_vertex(accessor)?;
        Ok(colors.into_iter().map(|[red, green, blue]| [red, green, blue, 1.0]).collect())
    }

    /// Each vertex's four joint indices, clamped to a skin of `joint_count` joints.
    fn joints(&self, joint_count: usize) -> ReadResult<Vec<[u16; 4]>> {
        let last_joint = joint_count as u16 - 1;
        let joints: Vec<[f32; 4]> = self.attribute(Semantic::Joints(0))?;
        Ok(joints.iter().map(|four| four.map(|joint| (joint as u16).min(last_joint))).collect())
    }

    /// The morph targets, named by `names` as far as that list goes.
    fn morphs(&self, names: &[String]) -> ReadResult<Vec<Morph>> {
        let targets = self.primitive.morph_targets();
        if targets.len() > MAX_MORPHS || targets.len() * self.vertex_count > MAX_MORPHED_VERTICES {
            return Err(format!(
                "a mesh is past the limit of {MAX_MORPHS} morph targets, or 16 million morphed vertices"
            ));
        }
        let mut morphs = Vec::new();
        for (index, target) in targets.enumerate() {
            morphs.push(Morph {
                name: names.get(index).cloned().unwrap_or_default(),
                offsets: [
                    self.per_vertex(target.positions())?,
                    self.per_vertex(target.normals())?,
                    self.per_vertex(target.tangents())?,
                ],
            });
        }
        Ok(morphs)
    }

    /// Reads an accessor that must have an element for each vertex. No accessor gives no elements.
    fn per_vertex<const N: usize>(&self, accessor: Option<Accessor>) -> ReadResult<Vec<[f32; N]>> {
        let Some(accessor) = accessor else { return Ok(Vec::new()) };
        if accessor.count() != self.vertex_count {
            return Err(format!("accessor {} is not as long as its mesh", accessor.index()));
        }
        read_vectors(&accessor, self.buffers)
    }
}

/// Turns strips, loops and fans into lists, and drops an incomplete last line or triangle.
fn as_list(mode: Mode, mut indices: Vec<u32>) -> (Topology, Vec<u32>) {
    match mode {
        Mode::Points => (Topology::Points, indices),
        Mode::Lines => (Topology::Lines, indices.as_chunks::<2>().0.concat()),
        Mode::LineStrip => (Topology::Lines, indices.windows(2).flatten().copied().collect()),
        Mode::LineLoop => {
            if let Some(&first) = indices.first() {
                indices.push(first);
            }
            as_list(Mode::LineStrip, indices)
        }
        Mode::Triangles => (Topology::Triangles, indices.as_chunks::<3>().0.concat()),
        Mode::TriangleStrip => {
            // Every other triangle of a strip winds the opposite way.
            let triangles = indices.array_windows().enumerate().flat_map(|(number, &[a, b, c])| {
                if number % 2 == 0 { [a, b, c] } else { [a, c, b] }
            });
            (Topology::Triangles, triangles.collect())
        }
        Mode::TriangleFan => {
            let triangles = indices.array_windows().skip(1).flat_map(|&[a, b]| [a, b, indices[0]]);
            (Topology::Triangles, triangles.collect())
        }
    }
}
