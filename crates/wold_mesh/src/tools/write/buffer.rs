//! Lays out a `.glb` file's binary chunk, with the buffer views and accessors that describe it.

use std::collections::BTreeMap;

use glam::Vec3;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType, Type, sparse};
use gltf::json::buffer::View;
use gltf::json::mesh::{Mode, MorphTarget, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::validation::USize64;
use gltf::json::{self, Accessor, Index};

use crate::{Geometry, Morph, Topology};

/// Every buffer view starts at a multiple of this many bytes, which suits any component type.
const ALIGNMENT: usize = 4;

/// The binary chunk so far, and what describes it.
#[derive(Default)]
pub(super) struct BufferWriter {
    bytes: Vec<u8>,
    views: Vec<View>,
    accessors: Vec<Accessor>,
}

impl BufferWriter {
    /// Appends a geometry, and returns a primitive that draws it with no material.
    pub(super) fn add_geometry(&mut self, geometry: &Geometry) -> json::mesh::Primitive {
        let positions = self.add_floats(geometry.positions.as_flattened(), Type::Vec3);
        set_bounds(&mut self.accessors[positions.value()], &geometry.positions);
        let mut attributes = BTreeMap::from([(Valid(Semantic::Positions), positions)]);

        let optional_attributes = [
            (Semantic::Normals, geometry.normals.as_flattened(), Type::Vec3),
            (Semantic::TexCoords(0), geometry.uvs[0].as_flattened(), Type::Vec2),
            (Semantic::TexCoords(1), geometry.uvs[1].as_flattened(), Type::Vec2),
            (Semantic::Tangents, geometry.tangents.as_flattened(), Type::Vec4),
            (Semantic::Colors(0), geometry.colors.as_flattened(), Type::Vec4),
        ];
        for (semantic, floats, element_type) in optional_attributes {
            if !floats.is_empty() {
                attributes.insert(Valid(semantic), self.add_floats(floats, element_type));
            }
        }

        let indices = self.add_indices(&geometry.indices);
        let targets: Vec<_> =
            geometry.morphs.iter().map(|morph| self.add_morph(morph, geometry)).collect();
        json::mesh::Primitive {
            attributes,
            indices: Some(indices),
            mode: Valid(match geometry.topology {
                Topology::Triangles => Mode::Triangles,
                Topology::Lines => Mode::Lines,
                Topology::Points => Mode::Points,
            }),
            targets: if targets.is_empty() { None } else { Some(targets) },
            material: None,
            extensions: None,
            extras: None,
        }
    }

    /// Appends bytes as a buffer view of their own.
    pub(super) fn add_view(&mut self, bytes: &[u8]) -> Index<View> {
        let view = View {
            buffer: Index::new(0),
            byte_offset: Some(self.bytes.len().into()),
            byte_length: bytes.len().into(),
            byte_stride: None,
            name: None,
            target: None,
            extensions: None,
            extras: None,
        };
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT), 0);
        Index::push(&mut self.views, view)
    }

    /// Puts the buffer, its views and the accessors into `root`, and returns the binary chunk.
    pub(super) fn finish(self, root: &mut json::Root) -> Vec<u8> {
        root.buffer_views = self.views;
        root.accessors = self.accessors;
        root.push(json::Buffer {
            byte_length: self.bytes.len().into(),
            uri: None,
            name: None,
            extensions: None,
            extras: None,
        });
        self.bytes
    }

    fn add_floats(&mut self, floats: &[f32], element_type: Type) -> Index<Accessor> {
        let count = floats.len() / element_type.multiplicity();
        let mut accessor = new_accessor(ComponentType::F32, element_type, count);
        accessor.buffer_view = Some(self.add_view(bytemuck::cast_slice(floats)));
        Index::push(&mut self.accessors, accessor)
    }

    fn add_indices(&mut self, indices: &[u32]) -> Index<Accessor> {
        let mut accessor = new_accessor(ComponentType::U32, Type::Scalar, indices.len());
        accessor.buffer_view = Some(self.add_view(bytemuck::cast_slice(indices)));
        Index::push(&mut self.accessors, accessor)
    }

    /// Appends one of the morph targets of `geometry`.
    fn add_morph(&mut self, morph: &Morph, geometry: &Geometry) -> MorphTarget {
        let [positions, normals, tangents] = &morph.offsets;
        // A model with no normal map is read without tangents, and glTF cannot morph what is not there.
        let has_tangents = !geometry.tangents.is_empty();
        MorphTarget {
            positions: self.add_sparse_offsets(positions),
            normals: self.add_sparse_offsets(normals),
            tangents: if has_tangents { self.add_sparse_offsets(tangents) } else { None },
        }
    }

    /// Appends the offsets that are not zero, since a morph target leaves most vertices alone.
    fn add_sparse_offsets(&mut self, offsets: &[[f32; 3]]) -> Option<Index<Accessor>> {
        if offsets.is_empty() {
            return None;
        }
        let mut indices: Vec<u32> = Vec::new();
        let mut values = Vec::new();
        for (index, &offset) in (0..).zip(offsets) {
            // glTF has no empty sparse accessor, so the first offset is always kept.
            if index == 0 || offset != [0.0; 3] {
                indices.push(index);
                values.push(offset);
            }
        }

        let mut accessor = new_accessor(ComponentType::F32, Type::Vec3, offsets.len());
        set_bounds(&mut accessor, offsets);
        accessor.sparse = Some(sparse::Sparse {
            count: indices.len().into(),
            indices: sparse::Indices {
                buffer_view: self.add_view(bytemuck::cast_slice(&indices)),
                byte_offset: USize64(0),
                component_type: Valid(IndexComponentType(ComponentType::U32)),
                extensions: None,
                extras: None,
            },
            values: sparse::Values {
                buffer_view: self.add_view(bytemuck::cast_slice(&values)),
                byte_offset: USize64(0),
                extensions: None,
                extras: None,
            },
            extensions: None,
            extras: None,
        });
        Some(Index::push(&mut self.accessors, accessor))
    }
}

/// An accessor of `count` elements that has no data yet.
fn new_accessor(component_type: ComponentType, element_type: Type, count: usize) -> Accessor {
    Accessor {
        component_type: Valid(GenericComponentType(component_type)),
        type_: Valid(element_type),
        count: count.into(),
        buffer_view: None,
        byte_offset: None,
        sparse: None,
        normalized: false,
        min: None,
        max: None,
        name: None,
        extensions: None,
        extras: None,
    }
}

/// States the bounding box of an accessor's `values`, which glTF requires for positions.
fn set_bounds(accessor: &mut Accessor, values: &[[f32; 3]]) {
    let vectors = values.iter().copied().map(Vec3::from);
    let min = vectors.clone().fold(Vec3::INFINITY, Vec3::min);
    let max = vectors.fold(Vec3::NEG_INFINITY, Vec3::max);
    accessor.min = Some(min.to_array().into());
    accessor.max = Some(max.to_array().into());
}
