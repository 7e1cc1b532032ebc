//! Grows 3D plants on background tasks, shares their meshes, and shows them when they are ready.

use std::sync::Arc;

use bevy::camera::visibility::NoAutoAabb;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use bevy_wold_world::spawn_task;
use wold_flora::Dna;

use super::Plant;
use super::lod::LodChain;
use super::material::{MaterialCache, PlantMaterials};
use crate::dna::DnaAssets;
use crate::parts::PlantParts;
use crate::{PlantDna, PlantStatus};

/// All that a plant's meshes depend on. Plants with equal keys share meshes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MeshKey {
    dna: AssetId<PlantDna>,
    dna_revision: u64,
    seed: u32,
    /// The bits of the age, since a float cannot be hashed.
    age_bits: u32,
    triangles: usize,
}

impl MeshKey {
    fn new(plant: &Plant, dna_revision: u64) -> Self {
        Self {
            dna: plant.dna.id(),
            dna_revision,
            seed: plant.seed,
            age_bits: plant.age.to_bits(),
            triangles: plant.triangles,
        }
    }
}

/// What growing for one key came to.
struct GrownPlant {
    key: MeshKey,
    lods: wold_flora::Result<LodChain<Handle<Mesh>>>,
}

/// The meshes that are being grown, and those that some plant still uses.
#[derive(Resource, Default)]
pub(super) struct MeshCache {
    growing: HashMap<MeshKey, Task<wold_flora::Result<LodChain<Mesh>>>>,
    grown: HashMap<MeshKey, Arc<GrownPlant>>,
}

impl MeshCache {
    /// Starts a task that grows the meshes for `key`, unless they are grown or growing already.
    fn request(&mut self, key: MeshKey, dna: &Dna) {
        if self.grown.contains_key(&key) || self.growing.contains_key(&key) {
            return;
        }
        let dna = dna.clone();
        let age = f32::from_bits(key.age_bits);
        let task = spawn_task(async move { LodChain::grow(&dna, key.seed, age, key.triangles) });
        self.growing.insert(key, task);
    }
}

/// Which meshes one [`Plant`] has, and which it waits for.
#[derive(Component, Default)]
pub(super) struct GrowthState {
    /// The meshes that it waits for. It asks for no others until they arrive, so that a plant
    /// which changes in every frame still shows.
    pending: Option<MeshKey>,
    /// The meshes that arrived last.
    latest: Option<Arc<GrownPlant>>,
    /// Whether the entity's children draw `latest`.
    is_shown: bool,
}

impl GrowthState {
    /// The meshes that arrived last, if they were grown for `key`.
    fn grown_for(&self, key: MeshKey) -> Option<&GrownPlant> {
        self.latest.as_deref().filter(|grown| grown.key == key)
    }
}

/// Requests meshes and materials for each plant that is new, or whose component or DNA has changed.
pub(super) fn start_growing(
    mut plants: Query<(Ref<Plant>, &mut GrowthState)>,
    dna_assets: DnaAssets,
    mut mesh_cache: ResMut<MeshCache>,
    mut material_cache: ResMut<MaterialCache>,
) {
    for (plant, mut state) in &mut plants {
        // The entity may have had a `Plant` before, whose removal despawned its meshes.
        if plant.is_added() {
            state.is_shown = false;
        }
        let Some(loaded) = dna_assets.get(plant.dna.id()) else { continue };
        let key = MeshKey::new(&plant, loaded.revision);
        if state.pending.is_some() || state.grown_for(key).is_some() {
            continue;
        }
        state.pending = Some(key);
        material_cache.request(key.dna);
        mesh_cache.request(key, loaded.dna);
    }
}

/// Turns the results of finished tasks into mesh assets, and logs those that failed.
pub(super) fn collect_meshes(mut cache: ResMut<MeshCache>, mut meshes: ResMut<Assets<Mesh>>) {
    let MeshCache { growing, grown } = &mut *cache;
    growing.retain(|&key, task| {
        let Some(result) = check_ready(task) else { return true };
        if let Err(error) = &result {
            error!("{error}");
        }
        let lods = result.map(|lods| lods.into_assets(&mut meshes));
        grown.insert(key, Arc::new(GrownPlant { key, lods }));
        false
    });
}

/// Gives each plant the meshes that it waits for, shows them once their materials exist, and sets its status.
pub(super) fn show_plants(
    mut plants: Query<(Entity, &Plant, &mut GrowthState, &mut PlantStatus)>,
    dna_assets: DnaAssets,
    material_cache: Res<MaterialCache>,
    mut mesh_cache: ResMut<MeshCache>,
    mut parts: PlantParts,
) {
    for (entity, plant, mut state, mut status) in &mut plants {
        if let Some(key) = state.pending
            && let Some(grown) = mesh_cache.grown.get(&key)
        {
            *state = GrowthState { pending: None, latest: Some(grown.clone()), is_shown: false };
        }
        if !state.is_shown
            && let Some(grown) = &state.latest
            && let Ok(lods) = &grown.lods
            && let Some(materials) = material_cache.get(grown.key.dna)
        {
            parts.despawn_all(entity);
            spawn_lods(&mut parts, entity, lods, materials);
            state.is_shown = true;
        }
        status.set_if_neq(status_of(plant, &state, &dna_assets, &material_cache));
    }
    // Meshes that only the cache holds are dropped.
    mesh_cache.grown.retain(|_, grown| Arc::strong_count(grown) > 1);
}

/// Spawns a child of `plant` for each mesh of each level of detail.
fn spawn_lods(
    parts: &mut PlantParts,
    plant: Entity,
    lods: &LodChain<Handle<Mesh>>,
    materials: &PlantMaterials,
) {
    for (index, lod) in lods.levels.iter().enumerate() {
        for (mesh, material) in [(&lod.wood, &materials.wood), (&lod.foliage, &materials.foliage)] {
            let Some(mesh) = mesh else { continue };
            let part = (
                Mesh3d(mesh.clone()),
                MeshMaterial3d(material.clone()),
                lods.visibility_range(index),
                lods.culling_box,
                NoAutoAabb,
            );
            parts.spawn(plant, part);
        }
    }
}

/// A plant is grown once both its meshes and its textures match its component and its DNA.
fn status_of(
    plant: &Plant,
    state: &GrowthState,
    dna_assets: &DnaAssets,
    material_cache: &MaterialCache,
) -> PlantStatus {
    let dna = plant.dna.id();
    let Some(loaded) = dna_assets.get(dna) else { return dna_assets.status_while_missing(dna) };
    let Some(grown) = state.grown_for(MeshKey::new(plant, loaded.revision)) else {
        return PlantStatus::Growing;
    };
    match &grown.lods {
        Err(error) => PlantStatus::Failed(error.to_string()),
        Ok(lods) if material_cache.is_ready(dna) => PlantStatus::Grown { bounds: lods.bounds },
        Ok(_) => PlantStatus::Growing,
    }
}
