//! Reads the geometry of a glTF primitive.

use glam::{Affine2, Vec3};
use gltf::mesh::Mode;
use gltf::{Accessor, Document, Semantic};

use super::accessor::{read_numbers, read_vectors};
use super::buffers::Buffers;
use super::draco::DracoMesh;
use super::shading::with_normals_and_tangents;
use super::textures::UvSource;
use super::warnings::Warnings;
use super::{MAX_METRES, ReadResult};
use crate::{Geometry, Morph, Topology};

/// The most morph targets that Bevy allows in a mesh.
pub(super) const MAX_MORPHS: usize = 256;
/// The limit on a primitive's vertices times its morph targets.
const MAX_MORPHED_VERTICES: usize = 1 << 24;
/// The most sets of four joint weights that are read.
const MAX_WEIGHT_SETS: u32 = 8;

/// What a primitive's node and material ask of its geometry.
pub(super) struct GeometryNeeds<'a> {
    /// The names of the morph targets, as far as the list goes.
    pub morph_names: &'a [String],
    /// The number of joints in the node's skin, or 0 with no skin.
    pub joint_count: usize,
    /// What each of the two sets of texture coordinates is to hold.
    pub uv_sets: [UvSource; 2],
    /// Which of those a normal map is sampled with, if there is one.
    pub normal_map_set: Option<usize>,
}

impl GeometryNeeds<'_> {
    /// What a collider needs.
    pub(super) const SHAPE_ONLY: Self = Self {
        morph_names: &[],
        joint_count: 0,
        uv_sets: UvSource::UNCHANGED,
        normal_map_set: None,
    };
}

/// Reads a primitive, and fills in any normals, texture coordinates and tangents that it needs.
pub(super) fn read_geometry(
    primitive: &gltf::Primitive,
    needs: &GeometryNeeds,
    document: &Document,
    buffers: &Buffers,
    warnings: &mut Warnings,
) -> ReadResult<Geometry> {
    // glTF says to skip a primitive that has no positions.
    let Some(positions) = primitive.get(&Semantic::Positions) else {
        return Ok(Geometry::default());
    };
    let draco = DracoMesh::of(primitive, document, buffers)?;
    let vertex_count = draco.as_ref().map_or(positions.count(), DracoMesh::vertex_count);
    let reader = PrimitiveReader { primitive, buffers, draco, vertex_count };

    // Reading the positions checks their count before anything else of that length is allocated.
    let positions = reader.attribute(Semantic::Positions)?;
    if positions.as_flattened().iter().any(|metres| metres.abs() > MAX_METRES) {
        return Err("a vertex is more than 10,000 km from the model's origin".into());
    }
    let (topology, indices) = reader.indices()?;
    let mut geometry = Geometry {
        topology,
        indices,
        positions,
        normals: reader.normals()?,
        uvs: [reader.uvs(needs.uv_sets[0])?, reader.uvs(needs.uv_sets[1])?],
        colors: reader.colors()?,
        morphs: reader.morphs(needs.morph_names)?,
        ..Geometry::default()
    };
    if needs.joint_count > 0 {
        reader.add_joints(&mut geometry, needs.joint_count, warnings)?;
    }
    if geometry.uvs[0].is_empty() {
        geometry.uvs[0] = vec![[0.0; 2]; vertex_count];
    }
    // glTF says to ignore the tangents of a primitive that has no normals.
    if needs.normal_map_set.is_some() && !geometry.normals.is_empty() {
        geometry.tangents = reader.attribute(Semantic::Tangents)?;
    }
    Ok(with_normals_and_tangents(geometry, needs.normal_map_set))
}

/// Reads a primitive's accessors, and checks each against its number of vertices.
struct PrimitiveReader<'a> {
    primitive: &'a gltf::Primitive<'a>,
    buffers: &'a Buffers,
    /// What takes the place of the accessors' data, if the primitive is compressed.
    draco: Option<DracoMesh>,
    vertex_count: usize,
}

impl PrimitiveReader<'_> {
    /// The index buffer as a list. A primitive that has none takes each vertex in turn.
    fn indices(&self) -> ReadResult<(Topology, Vec<u32>)> {
        let mode = self.primitive.mode();
        let (topology, indices) = match (&self.draco, self.primitive.indices()) {
            (Some(draco), _) if mode != Mode::Points => (Topology::Triangles, draco.indices()),
            (None, Some(accessor)) => {
                as_list(mode, read_numbers(&accessor, self.buffers, |index| index as u32)?)
            }
            _ => as_list(mode, (0..self.vertex_count as u32).collect()),
        };
        if indices.iter().any(|&index| index as usize >= self.vertex_count) {
            return Err("a triangle names a vertex that does not exist".into());
        }
        Ok((topology, indices))
    }

    /// A vertex attribute, which is empty if the primitive lacks it.
    fn attribute<const N: usize>(&self, semantic: Semantic) -> ReadResult<Vec<[f32; N]>> {
        let accessor = self.primitive.get(&semantic);
        if let Some(draco) = &self.draco
            && let Some(accessor) = &accessor
            && accessor.dimensions().multiplicity() == N
            && let Some(floats) = draco.attribute(&semantic, accessor)?
        {
            return Ok(floats.as_chunks().0.to_vec());
        }
        self.per_vertex(accessor)
    }

    /// The normals. Quantized ones are brought back to unit length.
    fn normals(&self) -> ReadResult<Vec<[f32; 3]>> {
        let mut normals = self.attribute(Semantic::Normals)?;
        for normal in &mut normals {
            let vector = Vec3::from(*normal);
            if !vector.is_normalized() {
                *normal = vector.normalize_or(Vec3::Y).into();
            }
        }
        Ok(normals)
    }

    /// One of the file's sets of texture coordinates, through a transform.
    fn uvs(&self, source: UvSource) -> ReadResult<Vec<[f32; 2]>> {
        let mut uvs = self.attribute(Semantic::TexCoords(source.set))?;
        if source.transform != Affine2::IDENTITY {
            for uv in &mut uvs {
                *uv = source.transform.transform_point2((*uv).into()).into();
            }
        }
        Ok(uvs)
    }

    /// The vertex colours as RGBA, whether or not the file has alpha.
    fn colors(&self) -> ReadResult<Vec<[f32; 4]>> {
        let accessor = self.primitive.get(&Semantic::Colors(0));
        let is_rgb = accessor.is_some_and(|rgb| rgb.dimensions().multiplicity() == 3);
        if !is_rgb {
            return self.attribute(Semantic::Colors(0));
        }
        let colors = self.attribute(Semantic::Colors(0))?;
        Ok(colors.into_iter().map(|[red, green, blue]| [red, green, blue, 1.0]).collect())
    }

    /// Gives each vertex its four strongest joints, of a skin of `joint_count`, with weights that sum to 1.
    fn add_joints(
        &self,
        geometry: &mut Geometry,
        joint_count: usize,
        warnings: &mut Warnings,
    ) -> ReadResult<()> {
        let last_joint = joint_count as u16 - 1;
        let mut has_more_than_four = false;
        for set in 0..MAX_WEIGHT_SETS {
            let joints: Vec<[f32; 4]> = self.attribute(Semantic::Joints(set))?;
            let weights: Vec<[f32; 4]> = self.attribute(Semantic::Weights(set))?;
            // Either attribute is useless without the other.
            if joints.is_empty() || weights.is_empty() {
                break;
            }
            let joints = joints.iter().map(|four| four.map(|joint| (joint as u16).min(last_joint)));
            if set == 0 {
                geometry.joints = joints.collect();
                geometry.weights = weights;
                continue;
            }
            for (vertex, (joints, weights)) in joints.zip(weights).enumerate() {
                for (joint, weight) in joints.into_iter().zip(weights) {
                    has_more_than_four |= keep_if_stronger(geometry, vertex, joint, weight) > 0.0;
                }
            }
        }
        if has_more_than_four {
            let cause = "some vertices follow more than four joints, and keep the strongest four";
            warnings.add(cause, "check how it bends, or limit its weights to four");
        }

        // Weights that sum to less than 1 would pull a vertex towards the origin.
        for weights in &mut geometry.weights {
            let sum: f32 = weights.iter().sum();
            *weights =
                if sum > 0.0 { weights.map(|weight| weight / sum) } else { [1.0, 0.0, 0.0, 0.0] };
        }
        Ok(())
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

/// Puts a joint in place of a vertex's weakest, if it is stronger. Returns the weight that is left out.
fn keep_if_stronger(geometry: &mut Geometry, vertex: usize, joint: u16, weight: f32) -> f32 {
    let weights = &mut geometry.weights[vertex];
    let weakest = (0..4).min_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or_default();
    if weight <= weights[weakest] {
        return weight;
    }
    geometry.joints[vertex][weakest] = joint;
    std::mem::replace(&mut weights[weakest], weight)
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
