//! 3D plants.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoAutoAabb, VisibilityRange};
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use wold_flora::{Dna, Geometry};

use crate::asset::Genomes;
use crate::looks::Looks;
use crate::wind::MOST_SWAY;
use crate::{Parts, PlantDna, PlantStatus};

/// Where each level of detail gives way to the next, in heights of the grown plant.
const HANDOVERS: [f32; 3] = [4.0, 9.0, 22.0];

/// A 3D plant, with its foot at the entity's origin. Plants alike in every field share meshes.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::flora::solid"]
#[require(Transform, Visibility, PlantStatus, Progress)]
#[non_exhaustive]
pub struct Plant {
    /// What it is. Each DNA asset has textures of its own, of 7 MB.
    pub dna: Handle<PlantDna>,
    /// Which individual.
    pub seed: u32,
    /// From 0, a seedling, to 1.
    pub age: f32,
    /// The most that its finest level of detail has.
    pub triangles: usize,
}

impl Plant {
    /// A grown one, in all its detail.
    pub fn new(dna: Handle<PlantDna>) -> Self {
        Self { dna, seed: 1, age: 1.0, triangles: usize::MAX }
    }

    /// Another individual.
    #[must_use]
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// The same one, at an age from 0 to 1.
    #[must_use]
    pub fn age(self, age: f32) -> Self {
        Self { age, ..self }
    }

    /// The same one, within a budget.
    #[must_use]
    pub fn triangles(self, triangles: usize) -> Self {
        Self { triangles, ..self }
    }
}

impl Default for Plant {
    fn default() -> Self {
        Self::new(default())
    }
}

/// All that a plant's meshes depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Recipe {
    dna: AssetId<PlantDna>,
    revision: u64,
    seed: u32,
    age: u32,
    triangles: usize,
}

struct Grown<M> {
    /// The wood and the foliage of each, where it has any.
    levels: Vec<[Option<M>; 2]>,
    bounds: [Vec3; 2],
    height: f32,
    /// The farthest that wind moves a vertex.
    sway: f32,
}

type Outcome = Arc<wold_flora::Result<Grown<Handle<Mesh>>>>;

/// What is growing, and what some plant still shows.
#[derive(Resource, Default)]
pub(crate) struct Nursery {
    growing: HashMap<Recipe, Task<wold_flora::Result<Grown<Mesh>>>>,
    grown: HashMap<Recipe, Outcome>,
}

#[derive(Component, Default)]
pub(crate) struct Progress {
    /// It is seen through before another is started, so a plant that changes in every frame still shows.
    awaited: Option<Recipe>,
    outcome: Option<(Recipe, Outcome)>,
    is_shown: bool,
}

fn recipe<'a>(plant: &Plant, genomes: &'a Genomes) -> Option<(Recipe, &'a Dna)> {
    let (dna, revision) = genomes.get(plant.dna.id())?;
    Some((
        Recipe {
            dna: plant.dna.id(),
            revision,
            seed: plant.seed,
            age: plant.age.to_bits(),
            triangles: plant.triangles,
        },
        dna,
    ))
}

pub(crate) fn sow(
    mut plants: Query<(Ref<Plant>, &mut Progress)>,
    genomes: Genomes,
    mut nursery: ResMut<Nursery>,
    mut looks: ResMut<Looks>,
) {
    for (plant, mut progress) in &mut plants {
        // It may have been here before, and had its meshes taken away.
        progress.is_shown &= !plant.is_added();
        let Some((recipe, dna)) = recipe(&plant, &genomes) else { continue };
        if progress.awaited.is_some()
            || progress.outcome.as_ref().is_some_and(|(had, _)| *had == recipe)
        {
            continue;
        }
        progress.awaited = Some(recipe);
        looks.want(recipe.dna);
        if !nursery.grown.contains_key(&recipe) {
            nursery.growing.entry(recipe).or_insert_with(|| {
                let dna = dna.clone();
                AsyncComputeTaskPool::get().spawn(async move { grow(&dna, recipe) })
            });
        }
    }
}

pub(crate) fn harvest(
    mut plants: Query<(Entity, &Plant, &mut Progress, &mut PlantStatus)>,
    (genomes, looks): (Genomes, Res<Looks>),
    mut nursery: ResMut<Nursery>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut parts: Parts,
) {
    let Nursery { growing, grown } = &mut *nursery;
    growing.retain(|recipe, task| {
        let Some(outcome) = check_ready(task) else { return true };
        let stored = outcome.inspect_err(|error| error!("{error}")).map(
            |Grown { levels, bounds, height, sway }| {
                let levels = levels
                    .into_iter()
                    .map(|level| level.map(|mesh| mesh.map(|mesh| meshes.add(mesh))))
                    .collect();
                Grown { levels, bounds, height, sway }
            },
        );
        grown.insert(*recipe, Arc::new(stored));
        false
    });
    for (entity, plant, mut progress, mut status) in &mut plants {
        if let Some((recipe, outcome)) =
            progress.awaited.and_then(|recipe| Some((recipe, grown.get(&recipe)?)))
        {
            *progress = Progress {
                awaited: None,
                outcome: Some((recipe, Arc::clone(outcome))),
                is_shown: false,
            };
        }
        let Progress { outcome, is_shown, .. } = &mut *progress;
        let look = outcome.as_ref().and_then(|(recipe, _)| looks.get(recipe.dna));
        if let (false, Some(Ok(grown)), Some((materials, _))) =
            (*is_shown, outcome.as_ref().map(|(_, outcome)| &**outcome), look)
        {
            *is_shown = true;
            parts.clear(entity);
            let aabb =
                Aabb::from_min_max(grown.bounds[0] - grown.sway, grown.bounds[1] + grown.sway);
            for (level, meshes) in grown.levels.iter().enumerate() {
                for (mesh, material) in meshes
                    .iter()
                    .zip(materials)
                    .filter_map(|(mesh, material)| Some((mesh.clone()?, material.clone())))
                {
                    parts.add(
                        entity,
                        (
                            Mesh3d(mesh),
                            MeshMaterial3d(material),
                            range(level, grown.height),
                            aabb,
                            NoAutoAabb,
                        ),
                    );
                }
            }
        }
        let wanted = recipe(plant, &genomes).map(|(recipe, _)| recipe);
        status.set_if_neq(
            match outcome
                .as_ref()
                .filter(|(had, _)| Some(*had) == wanted)
                .map(|(_, outcome)| &**outcome)
            {
                _ if wanted.is_none() => genomes.waiting(plant.dna.id()),
                Some(Err(error)) => PlantStatus::Failed(error.to_string()),
                Some(Ok(grown)) if look.is_some_and(|(_, is_painting)| !is_painting) => {
                    PlantStatus::Grown { bounds: grown.bounds }
                }
                _ => PlantStatus::Growing,
            },
        );
    }
    grown.retain(|_, outcome| Arc::strong_count(outcome) > 1);
}

fn range(level: usize, height: f32) -> VisibilityRange {
    // Bevy keeps every range that it has ever seen, so there must be few.
    let height = ((height.max(0.5).log2() * 2.0).round() / 2.0).exp2();
    let handover = |level: usize| {
        HANDOVERS.get(level).map_or(1e30..1e30, |heights| heights * height..heights * height * 1.1)
    };
    VisibilityRange {
        start_margin: level.checked_sub(1).map_or(0.0..0.0, handover),
        end_margin: handover(level),
        use_aabb: false,
    }
}

fn grow(dna: &Dna, recipe: Recipe) -> wold_flora::Result<Grown<Mesh>> {
    let levels = dna.grow(recipe.seed, f32::from_bits(recipe.age))?.levels(recipe.triangles);
    let bounds = levels[0].bounds();
    // Coarser levels reach a little farther than the first.
    let sway =
        dna.sway().iter().sum::<f32>() * MOST_SWAY + (bounds[1] - bounds[0]).max_element() * 0.1;
    let levels = levels.into_iter().map(|level| [level.wood, level.foliage].map(mesh)).collect();
    Ok(Grown { levels, bounds, height: dna.height, sway })
}

fn mesh(geometry: Geometry) -> Option<Mesh> {
    let is_small = geometry.fits_u16_indices();
    let Geometry { indices, positions, normals, tangents, uvs: [uvs, weights], colors, .. } =
        geometry;
    if indices.is_empty() {
        return None;
    }
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_1, weights)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
        .with_inserted_indices(if is_small {
            Indices::U16(indices.into_iter().map(|index| index as u16).collect())
        } else {
            Indices::U32(indices)
        });
    if !tangents.is_empty() {
        mesh.insert_attribute(Mesh::ATTRIBUTE_TANGENT, tangents);
    }
    Some(mesh)
}
