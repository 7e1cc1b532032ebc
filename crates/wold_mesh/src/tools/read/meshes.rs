//! Reads the meshes that a scene uses, and each geometry and material only once.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::ReadResult;
use super::buffers::Buffers;
use super::derived_images::ImageRecipe;
use super::document::ParsedFile;
use super::material::{ReadMaterial, read_material};
use super::primitive::{GeometryNeeds, read_geometry};
use super::textures::UvSource;
use super::vrm::Expressions;
use super::warnings::{LEAVE_OUT, Warnings};
use crate::{Geometry, Material, MeshPrimitive, TextureSlot};

/// The most joints that Bevy allows in a skin.
const MAX_JOINTS: usize = 256;

/// The geometries, materials and images of a scene that is being read.
pub(super) struct MeshReader<'a> {
    file: &'a ParsedFile,
    buffers: &'a Buffers,
    expressions: Expressions,
    pub geometries: Vec<Geometry>,
    pub materials: Vec<(String, Material)>,
    pub images: Vec<ImageRecipe>,
    pub warnings: Warnings,
    /// The primitives of each mesh, by its index in the file and the number of joints in its skin.
    /// Joint indices are clamped to the skin, so each size of skin gets its own copy.
    known_meshes: BTreeMap<(usize, usize), Vec<MeshPrimitive>>,
    /// Each material's index in the scene and its texture coordinates, by its index in the file.
    /// glTF's default material has no index there.
    known_materials: BTreeMap<Option<usize>, (usize, [UvSource; 2])>,
}

impl<'a> MeshReader<'a> {
    pub(super) fn new(file: &'a ParsedFile, buffers: &'a Buffers) -> Self {
        let mut warnings = file.warnings.clone();
        Self {
            file,
            buffers,
            expressions: Expressions::read(&file.json, &mut warnings),
            geometries: Vec::new(),
            materials: Vec::new(),
            images: Vec::new(),
            warnings,
            known_meshes: BTreeMap::new(),
            known_materials: BTreeMap::new(),
        }
    }

    /// The geometry of a mesh that is not drawn.
    pub(super) fn read_shapes(&mut self, mesh: &gltf::Mesh) -> ReadResult<Vec<Geometry>> {
        let read = |primitive| self.read_geometry(&primitive, &GeometryNeeds::SHAPE_ONLY);
        mesh.primitives().map(read).collect()
    }

    /// The primitives of a mesh whose skin has `joint_count` joints. Empty ones are left out.
    pub(super) fn read_primitives(
        &mut self,
        mesh: &gltf::Mesh,
        joint_count: usize,
    ) -> ReadResult<Vec<MeshPrimitive>> {
        if joint_count > MAX_JOINTS {
            return Err(format!("a skin has {joint_count} joints, and the limit is {MAX_JOINTS}"));
        }
        let key = (mesh.index(), joint_count);
        if let Some(known) = self.known_meshes.get(&key) {
            return Ok(known.clone());
        }
        let mesh_json = &self.file.json["meshes"][mesh.index()];
        let morph_names = morph_names(mesh_json);
        self.warn_of_unused_morph_attributes(mesh_json);

        let mut parts = Vec::new();
        for primitive in mesh.primitives() {
            let (material, uv_sets) = self.material(&primitive.material())?;
            let normal_map = self.materials[material].1.map(TextureSlot::Normal);
            let normal_map_set = normal_map.map(|map| usize::from(map.uses_second_uv));
            let needs =
                GeometryNeeds { morph_names: &morph_names, joint_count, uv_sets, normal_map_set };
            let mut geometry = self.read_geometry(&primitive, &needs)?;
            if geometry.indices.is_empty() {
                continue;
            }
            self.expressions.append_morphs(mesh.index(), &mut geometry, &mut self.warnings);
            parts.push(MeshPrimitive { geometry: self.geometries.len(), material });
            self.geometries.push(geometry);
        }
        self.known_meshes.insert(key, parts.clone());
        Ok(parts)
    }

    fn read_geometry(
        &mut self,
        primitive: &gltf::Primitive,
        needs: &GeometryNeeds,
    ) -> ReadResult<Geometry> {
        read_geometry(primitive, needs, &self.file.document, self.buffers, &mut self.warnings)
    }

    /// The scene's index of a material, which is read on first use, and the texture coordinates that it needs.
    fn material(&mut self, source: &gltf::Material) -> ReadResult<(usize, [UvSource; 2])> {
        if let Some(&known) = self.known_materials.get(&source.index()) {
            return Ok(known);
        }
        let ReadMaterial { mut material, images, uv_sets } =
            read_material(source, self.file, &mut self.warnings)?;
        for map in &mut material.maps {
            map.image = self.image_index(images[map.image]);
        }
        let known = (self.materials.len(), uv_sets);
        self.materials.push((source.name().unwrap_or("material").to_owned(), material));
        self.known_materials.insert(source.index(), known);
        Ok(known)
    }

    /// The scene's index of an image, which is listed on first use.
    fn image_index(&mut self, image: ImageRecipe) -> usize {
        if let Some(index) = self.images.iter().position(|&listed| listed == image) {
            return index;
        }
        self.images.push(image);
        self.images.len() - 1
    }

    /// Warns if a mesh's morph targets move colours or texture coordinates.
    fn warn_of_unused_morph_attributes(&mut self, mesh_json: &Value) {
        let targets = primitives(mesh_json).filter_map(|primitive| primitive["targets"].as_array());
        for (name, _) in targets.flatten().filter_map(Value::as_object).flatten() {
            if name.starts_with("COLOR_") || name.starts_with("TEXCOORD_") {
                let cause = format!("a morph target changes {name}, which Wold does not show");
                self.warnings.add(cause, LEAVE_OUT);
            }
        }
    }
}

fn primitives(mesh_json: &Value) -> impl Iterator<Item = &Value> {
    mesh_json["primitives"].as_array().into_iter().flatten()
}

/// The names of a mesh's morph targets. Exporters put them in `extras.targetNames`, of the mesh or
/// of its primitives.
fn morph_names(mesh_json: &Value) -> Vec<String> {
    let mut owners = std::iter::once(mesh_json).chain(primitives(mesh_json));
    let names = owners.find_map(|owner| Vec::deserialize(&owner["extras"]["targetNames"]).ok());
    names.unwrap_or_default()
}
