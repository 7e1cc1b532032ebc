//! Bakes one glTF file into a mesh, and the geometry, materials and textures that it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use glam::{Vec2, Vec4};
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, Result};
use wold_format::{
    ColliderFile, GeometryFile, MaterialFile, ModelFile, Packed, Resource, ResourceKind,
};
use wold_mesh::tools::{GltfFile, Scene, levels_of_detail, sketches, solids};
use wold_mesh::{Alpha, Collision, Map, Material, Sampler, Slot, Wrap, from_srgb};

use super::Inputs;
use super::images::{ImageEntry, Images, Use};
use crate::RECIPE;
use crate::store::Stored;

/// About what an engine keeps for a material or a node.
const RECORD_BYTES: u64 = 512;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ModelEntry {
    recipe: u32,
    /// What `world.toml` said of its collider.
    collision: [Option<Collision>; 2],
    pub(super) collider: Option<ContentId>,
    /// Each source file that it names, with its content if it exists.
    sources: Vec<(String, Option<ContentId>)>,
    /// Each baked file with its extension, but for images.
    pub(super) files: Vec<(String, Stored)>,
    /// The inputs of its images.
    images: Vec<ContentId>,
    pub(super) resources: BTreeMap<ContentId, Resource>,
    pub(super) mesh: ContentId,
    pub(super) sketches: ContentId,
    pub(super) radius: f32,
    pub(super) slots: Vec<String>,
}

pub(super) type BakedModel = (ModelEntry, BTreeMap<ContentId, ImageEntry>);

/// `path` is within the world, and `file` is where that leads.
pub(super) fn bake(
    inputs: &Inputs,
    images: &Images,
    path: &str,
    file: &Path,
) -> Result<BakedModel> {
    if let Some(old) = reuse(inputs, path) {
        return Ok(old);
    }
    let own = (path.to_owned(), Some(inputs.fingerprints.of(path)?));
    let gltf = GltfFile::open(file, inputs.world.folder())?;
    let others =
        gltf.dependencies()?.into_iter().map(|other| other.to_string_lossy().replace('\\', "/"));
    let sources =
        others.map(|other| (other.clone(), fingerprint(inputs, &other))).chain([own]).collect();
    let scene = gltf.read()?;
    let mut baker = Baker {
        inputs,
        images,
        path,
        scene: &scene,
        files: Vec::new(),
        resources: BTreeMap::new(),
        used: BTreeMap::new(),
    };
    let mesh = baker.mesh()?;
    let (radius, sketches) = baker.sketches()?;
    let collision = inputs.world.collision(path);
    let collider = baker.collider(collision, file)?;
    let Baker { files, resources, used, .. } = baker;
    Ok((
        ModelEntry {
            recipe: RECIPE,
            collision,
            collider,
            sources,
            files,
            images: used.keys().copied().collect(),
            resources,
            mesh,
            sketches,
            radius,
            slots: slots(&scene),
        },
        used,
    ))
}

fn slots(scene: &Scene) -> Vec<String> {
    scene.materials.iter().map(|(name, _)| name.clone()).collect()
}

fn fingerprint(inputs: &Inputs, path: &str) -> Option<ContentId> {
    inputs
        .world
        .find(path)
        .ok()
        .filter(|file| file.is_file())
        .and_then(|_| inputs.fingerprints.of(path).ok())
}

fn reuse(inputs: &Inputs, path: &str) -> Option<BakedModel> {
    let old = inputs.old.models.get(path)?;
    let images =
        old.images.iter().map(|input| Some((*input, inputs.old.images.get(input)?.clone())));
    let images: BTreeMap<ContentId, ImageEntry> = images.collect::<Option<_>>()?;
    let is_current = old.recipe == RECIPE
        && old.collision == inputs.world.collision(path)
        && old.sources.iter().all(|(source, id)| fingerprint(inputs, source) == *id)
        && old.files.iter().all(|(extension, file)| inputs.has(extension, *file))
        && images
            .values()
            .all(|image| inputs.has(wold_format::Kind::Image.extension(), image.file));
    is_current.then(|| (old.clone(), images))
}

struct Baker<'a> {
    inputs: &'a Inputs<'a>,
    images: &'a Images<'a>,
    path: &'a str,
    scene: &'a Scene,
    files: Vec<(String, Stored)>,
    resources: BTreeMap<ContentId, Resource>,
    used: BTreeMap<ContentId, ImageEntry>,
}

impl Baker<'_> {
    fn store<T: Packed>(&mut self, value: &T) -> Result<ContentId> {
        let file = self.inputs.pack(value)?;
        self.files.push((T::KIND.extension().to_owned(), file));
        Ok(file.id)
    }

    fn add(
        &mut self,
        id: ContentId,
        kind: ResourceKind,
        name: String,
        bytes: u64,
        needs: &[ContentId],
    ) -> ContentId {
        let needs = BTreeSet::from_iter(needs.iter().copied()).into_iter().collect();
        self.resources.entry(id).or_insert(Resource { kind, name, bytes, needs });
        id
    }

    fn mesh(&mut self) -> Result<ContentId> {
        let (scene, path) = (self.scene, self.path);
        let geometries = scene.geometries.iter().enumerate().map(|(index, geometry)| {
            let file = GeometryFile(levels_of_detail(geometry));
            let (id, bytes) =
                (self.store(&file)?, file.0.iter().map(|level| level.shape.bytes()).sum());
            Ok(self.add(id, ResourceKind::Geometry, format!("{path}#{index}"), bytes, &[]))
        });
        let geometries: Vec<ContentId> = geometries.collect::<Result<_>>()?;
        let materials: Vec<ContentId> = scene
            .materials
            .iter()
            .map(|(name, material)| self.material(name, material))
            .collect::<Result<_>>()?;
        let channels = scene.model.animations.iter().flat_map(|clip| &clip.channels);
        let keyframes: usize =
            channels.map(|channel| 4 * (channel.times.len() + channel.values.len())).sum();
        let (needs, bytes) = (
            [&geometries[..], &materials].concat(),
            RECORD_BYTES * scene.model.nodes.len() as u64 + keyframes as u64,
        );
        let id = self.store(&ModelFile {
            model: scene.model.clone(),
            geometries,
            materials,
            slots: slots(scene),
        })?;
        Ok(self.add(id, ResourceKind::Mesh, path.to_owned(), bytes, &needs))
    }

    /// A skinned model would leave a baked collider behind, so by default it has none.
    fn collider(
        &mut self,
        [named, default]: [Option<Collision>; 2],
        file: &Path,
    ) -> Result<Option<ContentId>> {
        let is_authored = !self.scene.colliders.is_empty();
        if named == Some(Collision::Authored) && !is_authored {
            return Err(Error::new(
                file,
                "its collider is to be `authored`, but no node's name ends in `-col`",
                "add such a node, or choose another collider in world.toml",
            ));
        }
        let usual = if self.scene.model.skins.is_empty() {
            default.unwrap_or(Collision::Mesh)
        } else {
            Collision::None
        };
        let solids = solids(
            self.scene,
            named.or(is_authored.then_some(Collision::Authored)).unwrap_or(usual),
        );
        (!solids.is_empty()).then(|| self.store(&ColliderFile(solids))).transpose()
    }

    fn material(&mut self, name: &str, material: &Material) -> Result<ContentId> {
        let mut file = MaterialFile { material: material.clone(), textures: Vec::new() };
        for (index, map) in file.material.maps.iter_mut().enumerate() {
            let (name, path) = self.image_name(map.image);
            let (input, image) = self.images.bake(&Use {
                file: &path,
                bytes: &self.scene.images[map.image].bytes,
                slot: map.slot,
            })?;
            let kind = ResourceKind::Texture {
                file: image.file.id,
                sampler: map.sampler,
                is_color: map.slot.is_color(),
            };
            file.textures.push((
                self.add(ContentId::of_value(&kind), kind, name, image.bytes, &[]),
                image.tiny.clone(),
            ));
            self.used.insert(input, image);
            map.image = index;
        }
        let (example, features) = shader_example(material);
        let kind = ResourceKind::Shader(Box::new(example));
        let mut needs = vec![self.add(ContentId::of_value(&kind), kind, features, 0, &[])];
        needs.extend(file.textures.iter().map(|(id, _)| id));
        let id = self.store(&file)?;
        Ok(self.add(
            id,
            ResourceKind::Material,
            format!("{}#{name}", self.path),
            RECORD_BYTES,
            &needs,
        ))
    }

    /// An image's name within the world, and its file.
    fn image_name(&self, index: usize) -> (String, PathBuf) {
        let image = &self.scene.images[index];
        let name = match &image.uri {
            Some(uri) => {
                format!("{}{uri}", &self.path[..self.path.rfind('/').map_or(0, |slash| slash + 1)])
            }
            None => format!("{}#{}", self.path, image.name),
        };
        (name.clone(), self.inputs.world.folder().join(name))
    }

    fn sketches(&mut self) -> Result<(f32, ContentId)> {
        let mut colors = BTreeMap::new();
        for map in
            self.scene.materials.iter().filter_map(|(_, material)| material.map(Slot::BaseColor))
        {
            let image = Use {
                file: &self.image_name(map.image).1,
                bytes: &self.scene.images[map.image].bytes,
                slot: map.slot,
            };
            colors.insert(map.image, (self.images.decode(&image)?, map.sampler));
        }
        let (radius, levels) = sketches(self.scene, |image, uv: Vec2| {
            let (image, sampler) = &colors[&image];
            let texel = |at: f32, wrap: Wrap, side: u32| {
                let unit = if wrap == Wrap::Clamp { at } else { at.rem_euclid(1.0) };
                ((unit * side as f32) as u32).min(side - 1)
            };
            let [red, green, blue, alpha] = image
                .get_pixel(
                    texel(uv.x, sampler.wrap[0], image.width()),
                    texel(uv.y, sampler.wrap[1], image.height()),
                )
                .0;
            Vec4::new(from_srgb(red), from_srgb(green), from_srgb(blue), f32::from(alpha) / 255.0)
        });
        Ok((radius, self.store(&levels)?))
    }
}

/// The plainest material that needs the same pipelines, and what sets it apart in words.
fn shader_example(material: &Material) -> (Material, String) {
    let (has_normal_map, is_glass, has_coat) = (
        material.map(Slot::Normal).is_some(),
        material.transmission > 0.0,
        material.clearcoat[0] > 0.0,
    );
    let normal_map =
        Map { slot: Slot::Normal, image: 0, uses_second_uv: false, sampler: Sampler::default() };
    let (alpha, word) = match material.alpha {
        Alpha::Opaque => (Alpha::Opaque, "opaque"),
        Alpha::Mask(_) => (Alpha::Mask(0.5), "masked"),
        Alpha::Blend => (Alpha::Blend, "blended"),
    };
    let example = Material {
        alpha,
        is_double_sided: material.is_double_sided,
        is_mirrored: material.is_mirrored,
        transmission: is_glass.into(),
        clearcoat: [has_coat.into(), 0.0],
        maps: has_normal_map.then_some(normal_map).into_iter().collect(),
        ..Material::default()
    };
    let features = [
        (true, word),
        (example.is_double_sided, "double-sided"),
        (example.is_mirrored, "mirrored"),
        (has_normal_map, "normal-mapped"),
        (is_glass, "transmissive"),
        (has_coat, "clear-coated"),
    ];
    (
        example,
        features
            .into_iter()
            .filter_map(|(has, word)| has.then_some(word))
            .collect::<Vec<_>>()
            .join(", "),
    )
}
