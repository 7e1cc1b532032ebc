//! Grows each entity's 2D plants on a background task, and shows them as a mesh or a sprite.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoAutoAabb;
use bevy::ecs::query::QueryData;
use bevy::image::ImageSamplerDescriptor;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use bevy_wold_world::spawn_task;
use wold_flora::{FlatMesh, Planting};

use super::material::{self, SharedMaterial};
use super::{AsSprite, Forest2d, Plant2d, Plants2d};
use crate::dna::DnaAssets;
use crate::parts::PlantParts;
use crate::texture::mipmapped_image;
use crate::wind::MAX_SWAY_FACTOR;
use crate::{PlantDna, PlantStatus};

/// Matches an entity that has any kind of 2D plants.
type HasPlants = Or<(With<Plant2d>, With<Forest2d>, With<Plants2d>)>;

/// The task that grows one entity's 2D plants, and what the latest one was given.
#[derive(Component, Default)]
pub(super) struct GrowthState2d {
    task: Option<Task<wold_flora::Result<GrownPlants>>>,
    /// `None` if a plant component has changed since the latest task started.
    task_inputs: Option<TaskInputs>,
}

/// What an entity's picture depends on, besides its plant components.
#[derive(Clone, Copy, PartialEq)]
struct TaskInputs {
    /// The sum of the revisions of its DNA assets, which rises when any of them changes.
    dna_revisions: u64,
    as_sprite: Option<AsSprite>,
}

/// All of one entity's plants, ready to draw.
struct GrownPlants {
    drawable: Drawable,
    /// The least and greatest corner, at rest.
    bounds: [Vec2; 2],
}

enum Drawable {
    /// There are no triangles.
    Empty,
    Mesh {
        mesh: Mesh,
        /// The most metres that the wind moves a vertex.
        wind_margin: f32,
    },
    Sprite(Image),
}

/// The components that put 2D plants on an entity. It may have several of them.
#[derive(QueryData)]
pub(super) struct PlantComponents {
    single: Option<Ref<'static, Plant2d>>,
    forest: Option<Ref<'static, Forest2d>>,
    list: Option<Ref<'static, Plants2d>>,
    as_sprite: Option<&'static AsSprite>,
}

impl PlantComponentsItem<'_, '_> {
    fn have_plants_changed(&self) -> bool {
        self.single.as_ref().is_some_and(Ref::is_changed)
            || self.forest.as_ref().is_some_and(Ref::is_changed)
            || self.list.as_ref().is_some_and(Ref::is_changed)
    }

    /// What a task would be given now, or else the first DNA asset that has not loaded.
    fn task_inputs(&self, dna_assets: &DnaAssets) -> Result<TaskInputs, AssetId<PlantDna>> {
        let single_dna = self.single.as_ref().map(|plant| plant.dna.id());
        let forest_dna = self.forest.as_ref().map(|forest| forest.0.id());
        let mut dna_revisions = 0;
        for id in [single_dna, forest_dna].into_iter().flatten() {
            dna_revisions += dna_assets.get(id).ok_or(id)?.revision;
        }
        Ok(TaskInputs { dna_revisions, as_sprite: self.as_sprite.copied() })
    }

    /// Every plant of the entity, from back to front: the list, the forest, and the single plant.
    fn plantings(&self, dna_assets: &DnaAssets) -> Vec<Planting> {
        let mut plantings = Vec::new();
        if let Some(list) = &self.list {
            plantings.extend_from_slice(&list.0);
        }
        if let Some(Forest2d(dna, forest)) = self.forest.as_deref()
            && let Some(loaded) = dna_assets.get(dna.id())
        {
            plantings.extend(forest.plant(loaded.dna));
        }
        if let Some(plant) = &self.single
            && let Some(loaded) = dna_assets.get(plant.dna.id())
        {
            let grown = Planting::new(loaded.dna.clone(), plant.seed, Vec2::ZERO);
            plantings.push(Planting { age: plant.age, ..grown });
        }
        plantings
    }
}

/// Starts a task for each entity whose plants are new, or whose components or DNA have changed.
pub(super) fn start_growing(
    mut entities: Query<(PlantComponents, &mut GrowthState2d, &mut PlantStatus), HasPlants>,
    dna_assets: DnaAssets,
) {
    for (components, mut state, mut status) in &mut entities {
        if components.have_plants_changed() {
            state.task_inputs = None;
        }
        let inputs = match components.task_inputs(&dna_assets) {
            Ok(inputs) => inputs,
            Err(missing_dna) => {
                status.set_if_neq(dna_assets.status_while_missing(missing_dna));
                continue;
            }
        };
        if state.task_inputs == Some(inputs) {
            continue;
        }
        status.set_if_neq(PlantStatus::Growing);
        // A running task finishes first, so that a plant which changes in every frame still shows.
        if state.task.is_none() {
            let plantings = components.plantings(&dna_assets);
            let work = async move { grow(&plantings, inputs.as_sprite) };
            state.task = Some(spawn_task(work));
            state.task_inputs = Some(inputs);
        }
    }
}

/// Grows `plantings` into one mesh, and rasterises that if a sprite is wanted.
fn grow(plantings: &[Planting], as_sprite: Option<AsSprite>) -> wold_flora::Result<GrownPlants> {
    let geometry = FlatMesh::of(plantings)?;
    let bounds = geometry.bounds();
    if geometry.indices.is_empty() {
        return Ok(GrownPlants { drawable: Drawable::Empty, bounds });
    }
    if let Some(AsSprite { pixels }) = as_sprite {
        let sprite = geometry.sprite(pixels);
        let levels = sprite.bitmap.mipmaps(true);
        let sampler = ImageSamplerDescriptor::linear();
        let image = mipmapped_image(levels, TextureFormat::Rgba8UnormSrgb, sampler);
        return Ok(GrownPlants { drawable: Drawable::Sprite(image), bounds: sprite.bounds });
    }
    let total_sways = geometry.sways.iter().map(|sway| sway.iter().sum());
    let wind_margin = total_sways.fold(0.0, f32::max) * MAX_SWAY_FACTOR;
    let mesh = material::to_mesh(geometry);
    Ok(GrownPlants { drawable: Drawable::Mesh { mesh, wind_margin }, bounds })
}

/// Replaces the child that draws an entity's plants when its task finishes, and sets its status.
pub(super) fn show_plants(
    mut entities: Query<(Entity, &mut GrowthState2d, &mut PlantStatus), HasPlants>,
    sprite_settings: Query<&AsSprite>,
    material: Res<SharedMaterial>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut images: ResMut<Assets<Image>>,
    mut parts: PlantParts,
) {
    for (entity, mut state, mut status) in &mut entities {
        let Some(result) = state.task.as_mut().and_then(check_ready) else { continue };
        state.task = None;
        let grown = match result {
            Ok(grown) => grown,
            Err(error) => {
                error!("{error}");
                *status = PlantStatus::Failed(error.to_string());
                continue;
            }
        };

        parts.despawn_all(entity);
        let [min, max] = grown.bounds.map(|corner| corner.extend(0.0));
        match grown.drawable {
            Drawable::Empty => {}
            Drawable::Mesh { mesh, wind_margin } => {
                let mesh = Mesh2d(meshes.add(mesh));
                let material = MeshMaterial2d(material.0.clone());
                let culling_box = Aabb::from_min_max(min - wind_margin, max + wind_margin);
                parts.spawn(entity, (mesh, material, culling_box, NoAutoAabb));
            }
            Drawable::Sprite(image) => {
                let custom_size = Some((max - min).xy());
                let sprite = Sprite { image: images.add(image), custom_size, ..default() };
                parts.spawn(entity, (sprite, Transform::from_translation(min.midpoint(max))));
            }
        }

        // If the components changed while the task ran, the plants must grow once more.
        let as_sprite = sprite_settings.get(entity).ok().copied();
        if state.task_inputs.is_some_and(|inputs| inputs.as_sprite == as_sprite) {
            *status = PlantStatus::Grown { bounds: [min, max] };
        }
    }
}
