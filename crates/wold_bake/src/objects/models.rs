//! Bakes one glTF file into a mesh, and the geometry, materials and textures that it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, Result, WorldPath};
use wold_format::{
    BakedFile, ColliderFile, FileKind, GeometryFile, MaterialFile, ModelFile, Resource,
    ResourceKind,
};
use wold_mesh::tools::{
    AlphaUse, GltfFile, Scene, authored_levels, bounds_at_rest, levels_of_detail, solids,
};
use wold_mesh::{Alpha, Collision, Material, Sampler, TextureMap, TextureSlot};

use super::images::{ImageBaker, ImageEntry, ImageUse};
use super::proxies::proxies_of;
use crate::BAKE_VERSION;
use crate::cache::Shareable;
use crate::inputs::BakeInputs;
use crate::store::StoredFile;

/// About how many bytes an engine keeps for a material or a node.
pub(super) const RECORD_BYTES: u64 = 512;

/// The index's entry for a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ModelEntry {
    bake_version: u32,
    /// What `world.toml` said of this model's collider, and of colliders by default.
    collision: [Option<Collision>; 2],
    /// Whether the world mirrors the model somewhere.
    is_mirrored: bool,
    /// The path of each source file that the model is made from, with its content if it exists.
    sources: Vec<(String, Option<ContentId>)>,
    /// Each baked file with its extension, but for images.
    pub(super) files: Vec<(String, StoredFile)>,
    /// The hash of the inputs of each of the model's images.
    images: Vec<ContentId>,
    pub(super) resources: BTreeMap<ContentId, Resource>,
    pub(super) mesh: ContentId,
    pub(super) collider: Option<ContentId>,
    /// The file of the model's proxy meshes, which only the bake reads.
    pub(super) proxy_file: ContentId,
    pub(super) radius: f32,
    /// The least and the greatest corner of the box around the model, unless it has no triangles.
    pub(super) bounds: Option<[Vec3; 2]>,
    /// The names of the model's material slots.
    pub(super) slots: Vec<String>,
}

impl ModelEntry {
    /// The hash of all that the model is made from.
    pub(super) fn input_hash(&self) -> ContentId {
        input_hash(&self.sources, self.collision, self.is_mirrored)
    }
}

fn input_hash(
    sources: &[(String, Option<ContentId>)],
    collision: [Option<Collision>; 2],
    is_mirrored: bool,
) -> ContentId {
    ContentId::of_value(&(BAKE_VERSION, sources, collision, is_mirrored))
}

impl Shareable for ModelEntry {
    const KIND: &str = "models";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        self.files.iter().map(|(extension, file)| (extension.as_str(), *file)).collect()
    }
}

/// A model's entry, with those of its images.
pub(super) struct BakedModel {
    pub(super) entry: ModelEntry,
    /// By the hash of their inputs.
    pub(super) images: BTreeMap<ContentId, ImageEntry>,
}

/// Bakes a model, unless the last bake has it. `path` is within the world, and `file` is where that leads.
///
/// `is_mirrored` says whether the world mirrors the model somewhere.
pub(super) fn bake(
    inputs: &BakeInputs,
    images: &ImageBaker,
    path: &str,
    file: &Path,
    is_mirrored: bool,
) -> Result<BakedModel> {
    if let Some(old) = reuse(inputs, path).filter(|old| old.entry.is_mirrored == is_mirrored) {
        return Ok(old);
    }
    // Sources are hashed before they are read, so that a change in between is seen next time.
    let mut sources = vec![(path.to_owned(), Some(inputs.fingerprints.of(path)?))];
    let gltf = GltfFile::open(file, inputs.world.folder())?;
    for dependency in gltf.dependencies()? {
        let dependency = WorldPath::from_path(&dependency);
        let content = source_hash(inputs, &dependency);
        sources.push((dependency.into(), content));
    }
    let collision = inputs.world.collision(path);
    if let Some(shared) = fetch(inputs, input_hash(&sources, collision, is_mirrored)) {
        return Ok(shared);
    }
    let scene = gltf.read()?;

    let mut baker = ModelBaker {
        inputs,
        image_baker: images,
        path,
        scene: &scene,
        files: Vec::new(),
        resources: BTreeMap::new(),
        images: BTreeMap::new(),
    };
    let mesh = baker.bake_mesh(is_mirrored)?;
    let (radius, proxy_file) = baker.bake_proxies()?;
    let collider = baker.bake_collider(collision, file)?;

    let ModelBaker { files, resources, images, .. } = baker;
    let entry = ModelEntry {
        bake_version: BAKE_VERSION,
        collision,
        is_mirrored,
        sources,
        files,
        images: images.keys().copied().collect(),
        resources,
        mesh,
        collider,
        proxy_file,
        radius,
        bounds: bounds_at_rest(&scene),
        slots: slot_names(&scene),
    };
    Ok(BakedModel { entry, images })
}

fn slot_names(scene: &Scene) -> Vec<String> {
    scene.materials.iter().map(|(name, _)| name.clone()).collect()
}

/// The hash of a file's content, if the world has that file.
fn source_hash(inputs: &BakeInputs, path: &str) -> Option<ContentId> {
    if !inputs.world.find(path).ok()?.is_file() {
        return None;
    }
    inputs.fingerprints.of(path).ok()
}

/// The model with these inputs, if a shared cache has it and all of its images.
fn fetch(inputs: &BakeInputs, input_hash: ContentId) -> Option<BakedModel> {
    let entry: ModelEntry = inputs.fetch(input_hash)?;
    let images = entry
        .images
        .iter()
        .map(|&hash| Some((hash, inputs.fetch(hash)?)))
        .collect::<Option<_>>()?;
    Some(BakedModel { entry, images })
}

/// The last bake's model, if its sources are the same and its files are still whole.
fn reuse(inputs: &BakeInputs, path: &str) -> Option<BakedModel> {
    let old = inputs.old.objects.models.get(path)?;
    let mut images = BTreeMap::new();
    for input_hash in &old.images {
        images.insert(*input_hash, inputs.old.objects.images.get(input_hash)?.clone());
    }
    let is_current = old.bake_version == BAKE_VERSION
        && old.collision == inputs.world.collision(path)
        && old.sources.iter().all(|(source, hash)| source_hash(inputs, source) == *hash)
        && old.files.iter().all(|(extension, file)| inputs.has(extension, *file))
        && images.values().all(|image| inputs.has(FileKind::Image.extension(), image.file));
    is_current.then(|| BakedModel { entry: old.clone(), images })
}

/// Writes the files of one model, and gathers its resources.
struct ModelBaker<'a> {
    inputs: &'a BakeInputs<'a>,
    image_baker: &'a ImageBaker<'a>,
    /// The model's path within the world.
    path: &'a str,
    scene: &'a Scene,
    files: Vec<(String, StoredFile)>,
    resources: BTreeMap<ContentId, Resource>,
    images: BTreeMap<ContentId, ImageEntry>,
}

impl ModelBaker<'_> {
    /// Stores one of the model's files.
    fn write<T: BakedFile>(&mut self, value: &T) -> Result<ContentId> {
        let file = self.inputs.write(value)?;
        self.files.push((T::KIND.extension().to_owned(), file));
        Ok(file.id)
    }

    /// Adds a resource, unless the model has it already.
    fn add_resource(
        &mut self,
        id: ContentId,
        kind: ResourceKind,
        name: String,
        bytes: u64,
        needs: &[ContentId],
    ) {
        let distinct_needs: BTreeSet<ContentId> = needs.iter().copied().collect();
        let needs = distinct_needs.into_iter().collect();
        self.resources.entry(id).or_insert(Resource { kind, name, bytes, needs });
    }

    /// Bakes the model's nodes, with all their geometry and materials. `is_mirrored` is of the whole model.
    fn bake_mesh(&mut self, is_mirrored: bool) -> Result<ContentId> {
        let scene = self.scene;
        let mut needs_mirror_image = vec![is_mirrored; scene.geometries.len()];
        for (node, is_mirrored) in scene.model.nodes.iter().zip(scene.model.mirrored_meshes()) {
            for part in &node.parts {
                needs_mirror_image[part.geometry] |= is_mirrored;
            }
        }
        let mut geometries = Vec::new();
        let mut mirrored_geometries = Vec::new();
        for (index, geometry) in scene.geometries.iter().enumerate() {
            let mut file = GeometryFile(levels_of_detail(geometry));
            geometries.push(self.add_geometry(format!("{}#{index}", self.path), &file)?);
            let mut mirrored = None;
            if needs_mirror_image[index] {
                for level in &mut file.0 {
                    level.shape.reverse_winding();
                }
                mirrored =
                    Some(self.add_geometry(format!("{}#{index} mirrored", self.path), &file)?);
            }
            mirrored_geometries.push(mirrored);
        }
        let mut materials = Vec::new();
        for (name, material) in &scene.materials {
            materials.push(self.bake_material(name, material)?);
        }

        let channels = scene.model.animations.iter().flat_map(|clip| &clip.channels);
        let floats: usize =
            channels.map(|channel| channel.times.len() + channel.values.len()).sum();
        let bytes =
            RECORD_BYTES * scene.model.nodes.len() as u64 + (floats * size_of::<f32>()) as u64;
        let mut needs = [&geometries[..], &materials].concat();
        needs.extend(mirrored_geometries.iter().flatten());
        let file = ModelFile {
            model: scene.model.clone(),
            geometries,
            materials,
            slots: slot_names(scene),
            mirrored_geometries,
            levels: authored_levels(&scene.model),
        };
        let id = self.write(&file)?;
        self.add_resource(id, ResourceKind::Mesh, self.path.to_owned(), bytes, &needs);
        Ok(id)
    }

    /// Stores a geometry's levels of detail as a resource.
    fn add_geometry(&mut self, name: String, file: &GeometryFile) -> Result<ContentId> {
        let bytes = file.0.iter().map(|level| level.shape.bytes()).sum();
        let id = self.write(file)?;
        self.add_resource(id, ResourceKind::Geometry, name, bytes, &[]);
        Ok(id)
    }

    /// Bakes a material, with its textures and the shader that it needs.
    fn bake_material(&mut self, name: &str, material: &Material) -> Result<ContentId> {
        // The file's maps count from its own list of textures, and not from the scene's images.
        let mut file = MaterialFile { material: material.clone(), textures: Vec::new() };
        for map in &mut file.material.maps {
            let texture = self.bake_texture(map, AlphaUse::of(material, map.slot))?;
            map.image = file.textures.len();
            file.textures.push(texture);
        }

        let example = shader_example(material);
        let features = describe_shader(&example);
        let shader = ResourceKind::Shader(Box::new(example));
        let shader_id = ContentId::of_value(&shader);
        self.add_resource(shader_id, shader, features, 0, &[]);

        let mut needs = vec![shader_id];
        needs.extend(file.textures.iter().map(|(id, _)| id));
        let id = self.write(&file)?;
        let name = format!("{}#{name}", self.path);
        self.add_resource(id, ResourceKind::Material, name, RECORD_BYTES, &needs);
        Ok(id)
    }

    /// Bakes the image of one of a material's maps. Returns its resource, and its low-resolution fallback.
    fn bake_texture(&mut self, map: &TextureMap, alpha: AlphaUse) -> Result<(ContentId, Vec<u8>)> {
        let name = self.image_name(map.image);
        let (input_hash, image) = self.image_baker.bake(&ImageUse {
            file: &self.inputs.world.folder().join(&name),
            bytes: &self.scene.images[map.image].bytes,
            slot: map.slot,
            alpha,
        })?;
        let kind = ResourceKind::Texture {
            file: image.file.id,
            sampler: map.sampler,
            is_color: map.slot.is_color(),
        };
        let id = ContentId::of_value(&kind);
        self.add_resource(id, kind, name, image.bytes, &[]);
        let fallback = image.fallback.clone();
        self.images.insert(input_hash, image);
        Ok((id, fallback))
    }

    /// What to call the image with an index: its URI after the model's folder, or else a part of the model.
    fn image_name(&self, index: usize) -> String {
        let image = &self.scene.images[index];
        let Some(uri) = &image.uri else { return format!("{}#{}", self.path, image.name) };
        match self.path.rsplit_once('/') {
            Some((folder, _)) => format!("{folder}/{uri}"),
            None => uri.clone(),
        }
    }

    /// Bakes the model's collider, unless it has none. `collision` is what `world.toml` says for this model, and by default.
    fn bake_collider(
        &mut self,
        collision: [Option<Collision>; 2],
        file: &Path,
    ) -> Result<Option<ContentId>> {
        let [for_this_model, by_default] = collision;
        let has_authored = !self.scene.colliders.is_empty();
        let collision = match for_this_model {
            Some(Collision::Authored) if !has_authored => {
                return Err(Error::new(
                    file,
                    "its collider is to be `authored`, but no node's name ends in `-col` or starts with `UCX_`",
                    "add such a node, or choose another collider in world.toml",
                ));
            }
            Some(chosen) => chosen,
            None if has_authored => Collision::Authored,
            // A skinned model would leave a baked collider behind.
            None if !self.scene.model.skins.is_empty() => Collision::None,
            None => by_default.unwrap_or(Collision::Mesh),
        };
        let solids = solids(self.scene, collision);
        if solids.is_empty() {
            return Ok(None);
        }
        self.write(&ColliderFile(solids)).map(Some)
    }

    /// Bakes the proxy meshes that stand-ins are made of. Returns the model's radius, and their file.
    fn bake_proxies(&mut self) -> Result<(f32, ContentId)> {
        let (radius, levels) = proxies_of(self.scene, |image| {
            let file = self.inputs.world.folder().join(self.image_name(image));
            self.image_baker.decode(&self.scene.images[image].bytes, &file)
        })?;
        Ok((radius, self.write(&levels)?))
    }
}

/// The plainest material that needs the same pipelines as `material`.
fn shader_example(material: &Material) -> Material {
    let [clearcoat, _roughness] = material.clearcoat;
    let mut maps = Vec::new();
    if material.map(TextureSlot::Normal).is_some() {
        maps.push(TextureMap {
            slot: TextureSlot::Normal,
            image: 0,
            uses_second_uv: false,
            sampler: Sampler::default(),
        });
    }
    Material {
        alpha: match material.alpha {
            Alpha::Mask(_) => Alpha::Mask(0.5),
            other => other,
        },
        is_double_sided: material.is_double_sided,
        transmission: f32::from(material.transmission > 0.0),
        clearcoat: [f32::from(clearcoat > 0.0), 0.0],
        maps,
        ..Material::default()
    }
}

/// What sets a material's pipelines apart, in words.
fn describe_shader(material: &Material) -> String {
    let [clearcoat, _roughness] = material.clearcoat;
    let mut words = vec![match material.alpha {
        Alpha::Opaque => "opaque",
        Alpha::Mask(_) => "masked",
        Alpha::Blend => "blended",
    }];
    for (has_feature, word) in [
        (material.is_double_sided, "double-sided"),
        (material.map(TextureSlot::Normal).is_some(), "normal-mapped"),
        (material.transmission > 0.0, "transmissive"),
        (clearcoat > 0.0, "clear-coated"),
    ] {
        if has_feature {
            words.push(word);
        }
    }
    words.join(", ")
}
