//! The materials that all 3D plants of one DNA share.

use bevy::material::OpaqueRendererMethod;
use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, ShaderType};
use bevy::shader::ShaderRef;
use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use bevy_wold_render::Renderer;
use bevy_wold_render::wind::WindUniform;
use bevy_wold_world::spawn_task;
use wold_flora::Dna;

use super::textures::PlantTextures;
use crate::PlantDna;
use crate::dna::DnaAssets;

const SHADER: &str = "embedded://bevy_wold_flora/plant_3d/plant.wgsl";

/// Bevy's standard material, with vertices that sway in the wind.
pub(super) type PlantMaterial = ExtendedMaterial<StandardMaterial, WindExtension>;

/// Replaces the vertex shader of every pass with one that applies the wind.
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
pub(super) struct WindExtension {
    #[uniform(100)]
    plant: PlantUniform,
}

impl MaterialExtension for WindExtension {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        SHADER.into()
    }
}

/// What the vertex shader needs to sway the plants of one DNA. `plant.wgsl` mirrors it.
#[derive(ShaderType, Clone, Copy, Debug, PartialEq)]
struct PlantUniform {
    wind: WindUniform,
    /// The metres that a gale moves the top of the trunk (x), the tip of a branch (y) and a leaf (z).
    sway: Vec3,
    /// The height of a grown plant, in metres.
    grown_height: f32,
}

impl PlantUniform {
    fn new(dna: &Dna, wind: WindUniform) -> Self {
        Self { wind, sway: dna.sway().into(), grown_height: dna.height.max(0.1) }
    }
}

/// The two materials of one DNA. The handles stay the same when the DNA changes.
pub(super) struct PlantMaterials {
    pub(super) wood: Handle<PlantMaterial>,
    pub(super) foliage: Handle<PlantMaterial>,
}

/// The materials of each DNA asset that a 3D plant has used, for as long as that asset lives.
#[derive(Resource, Default)]
pub(super) struct MaterialCache(HashMap<AssetId<PlantDna>, CacheEntry>);

impl MaterialCache {
    /// Has the materials of `dna` made, unless they are there already.
    pub(super) fn request(&mut self, dna: AssetId<PlantDna>) {
        self.0.entry(dna).or_default();
    }

    /// The materials of `dna`, or `None` until its first textures have been generated.
    pub(super) fn get(&self, dna: AssetId<PlantDna>) -> Option<&PlantMaterials> {
        self.0.get(&dna)?.materials.as_ref()
    }

    /// Whether the materials of `dna` exist, and no newer textures for them are being generated.
    pub(super) fn is_ready(&self, dna: AssetId<PlantDna>) -> bool {
        let Some(entry) = self.0.get(&dna) else { return false };
        entry.materials.is_some() && entry.texture_task.is_none()
    }
}

/// The materials of one DNA, and how up to date they are.
#[derive(Default)]
struct CacheEntry {
    materials: Option<PlantMaterials>,
    /// The DNA from which the latest textures were, or are being, generated.
    textured_dna: Option<Dna>,
    texture_task: Option<Task<PlantTextures>>,
    /// The DNA's revision when it was last compared with `textured_dna`.
    revision: u64,
}

impl CacheEntry {
    /// Starts a task that generates textures, unless the latest ones suit `dna` too.
    fn request_textures(&mut self, dna: &Dna, anisotropy: u16) {
        if self.textured_dna.as_ref().is_some_and(|textured| textured.has_textures_of(dna)) {
            return;
        }
        self.textured_dna = Some(dna.clone());
        let dna = dna.clone();
        let generate = async move { PlantTextures::generate(&dna, anisotropy) };
        self.texture_task = Some(spawn_task(generate));
    }

    /// Makes both materials from new textures, in place of any older ones.
    fn set_textures(
        &mut self,
        textures: PlantTextures,
        uniform: PlantUniform,
        images: &mut Assets<Image>,
        assets: &mut Assets<PlantMaterial>,
    ) {
        let wood = wood_material(images.add(textures.bark), images.add(textures.bark_normals));
        let foliage = foliage_material(images.add(textures.foliage));
        let handles = self.materials.get_or_insert_with(|| PlantMaterials {
            wood: assets.reserve_handle(),
            foliage: assets.reserve_handle(),
        });
        for (handle, base) in [(&handles.wood, wood), (&handles.foliage, foliage)] {
            let material = PlantMaterial { base, extension: WindExtension { plant: uniform } };
            assets.insert(handle, material).expect("a strong handle keeps its asset's id valid");
        }
    }

    /// Writes `uniform` to each material that has another. Writing makes Bevy upload the material again.
    fn set_uniform(&self, uniform: PlantUniform, assets: &mut Assets<PlantMaterial>) {
        let Some(handles) = &self.materials else { return };
        for handle in [&handles.wood, &handles.foliage] {
            if let Some(mut material) = assets.get_mut(handle)
                && material.extension.plant != uniform
            {
                material.extension.plant = uniform;
            }
        }
    }
}

/// Keeps each DNA's materials in step with that DNA and the wind, and drops them when the DNA goes.
pub(super) fn update_materials(
    mut cache: ResMut<MaterialCache>,
    dna_assets: DnaAssets,
    wind: Res<WindUniform>,
    renderer: Renderer,
    mut images: ResMut<Assets<Image>>,
    mut materials: ResMut<Assets<PlantMaterial>>,
) {
    cache.0.retain(|&id, entry| {
        let Some(loaded) = dna_assets.get(id) else { return false };
        let uniform = PlantUniform::new(loaded.dna, *wind);
        if let Some(textures) = entry.texture_task.as_mut().and_then(check_ready) {
            entry.texture_task = None;
            entry.set_textures(textures, uniform, &mut images, &mut materials);
        }
        let has_dna_changed = entry.revision != loaded.revision;
        if has_dna_changed || wind.is_changed() {
            entry.set_uniform(uniform, &mut materials);
        }
        // A running task finishes first, so that DNA which changes in every frame still gets textures.
        if has_dna_changed && entry.texture_task.is_none() {
            entry.revision = loaded.revision;
            entry.request_textures(loaded.dna, renderer.anisotropy());
        }
        true
    });
}

/// What wood and foliage have in common: a rough surface with little gloss.
fn matte_material() -> StandardMaterial {
    StandardMaterial {
        perceptual_roughness: 0.9,
        reflectance: 0.15,
        opaque_render_method: OpaqueRendererMethod::Forward,
        ..default()
    }
}

fn wood_material(bark: Handle<Image>, normal_map: Handle<Image>) -> StandardMaterial {
    StandardMaterial {
        base_color_texture: Some(bark),
        normal_map_texture: Some(normal_map),
        ..matte_material()
    }
}

fn foliage_material(atlas: Handle<Image>) -> StandardMaterial {
    StandardMaterial {
        // Bevy takes what passes through a leaf from what it reflects, so this gives some back.
        base_color: LinearRgba::gray(1.3).into(),
        base_color_texture: Some(atlas),
        alpha_mode: AlphaMode::Mask(0.5),
        diffuse_transmission: 0.25,
        // Both sides are drawn, and `double_sided` is left off so that neither flips the normal.
        cull_mode: None,
        ..matte_material()
    }
}
