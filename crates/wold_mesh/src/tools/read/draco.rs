//! Decodes primitives that Draco has compressed.

use std::collections::BTreeMap;

use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};
use gltf::{Accessor, Document, Semantic};
use serde::Deserialize;

use super::ReadResult;
use super::accessor::{MAX_NUMBERS, float_conversion};
use super::buffers::Buffers;

/// The object of `KHR_draco_mesh_compression`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension {
    buffer_view: usize,
    /// Draco's id for each attribute, by glTF's name for it.
    attributes: BTreeMap<String, u32>,
}

/// The decoded triangles and attributes of one primitive.
pub(super) struct DracoMesh {
    mesh: Mesh,
    attribute_ids: BTreeMap<String, u32>,
}

impl DracoMesh {
    /// Decodes a primitive. It is `None` if the primitive is not compressed with Draco.
    pub(super) fn of(
        primitive: &gltf::Primitive,
        document: &Document,
        buffers: &Buffers,
    ) -> ReadResult<Option<Self>> {
        let Some(json) = primitive.extension_value("KHR_draco_mesh_compression") else {
            return Ok(None);
        };
        let extension = Extension::deserialize(json).map_err(undecodable)?;
        let view = document.views().nth(extension.buffer_view);
        let view = view.ok_or_else(|| undecodable("its buffer view does not exist"))?;

        let limits = DecodeLimits::default()
            .with_max_points(MAX_NUMBERS as u64 / 4)
            .with_max_faces(MAX_NUMBERS as u64 / 3)
            .with_max_decoded_bytes(1 << 30);
        let mut input = DecoderBuffer::new(buffers.view(&view)?).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new().decode(&mut input, &mut mesh).map_err(undecodable)?;
        Ok(Some(Self { mesh, attribute_ids: extension.attributes }))
    }

    pub(super) fn vertex_count(&self) -> usize {
        self.mesh.num_points()
    }

    /// Three vertex indices for each triangle.
    pub(super) fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// The components of an attribute, which `accessor` describes. It is `None` if Draco does not hold it.
    pub(super) fn attribute(
        &self,
        semantic: &Semantic,
        accessor: &Accessor,
    ) -> ReadResult<Option<Vec<f32>>> {
        let name = semantic.to_string();
        let Some(&id) = self.attribute_ids.get(&name) else { return Ok(None) };
        let attribute = self.mesh.attribute_by_unique_id(id);
        let attribute = attribute.ok_or_else(|| undecodable(format!("it lacks its {name}")))?;
        let stored = attribute.read_f32s(self.vertex_count(), accessor.dimensions().multiplicity());
        let convert = float_conversion(accessor);
        let floats = stored
            .into_iter()
            .map(|number| if number.is_finite() { convert(number.into()) } else { 0.0 });
        Ok(Some(floats.collect()))
    }
}

fn undecodable(cause: impl std::fmt::Display) -> String {
    format!("a mesh's Draco compression cannot be decoded: {cause}")
}
