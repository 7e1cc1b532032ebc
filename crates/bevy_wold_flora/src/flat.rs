//! 2D plants. Each component is one mesh and one draw, in which a unit is a metre.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoAutoAabb;
use bevy::image::ImageSamplerDescriptor;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use wold_flora::{FlatMesh, Forest, Planting};

use crate::asset::Genomes;
use crate::flat_material::{self, Shared};
use crate::wind::MOST_SWAY;
use crate::{Parts, PlantDna, PlantStatus, looks};

/// A 2D plant, with its foot at the entity's origin.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::flora::flat"]
#[require(Transform, Visibility, PlantStatus, Progress)]
#[non_exhaustive]
pub struct Plant2d {
    /// What it is.
    pub dna: Handle<PlantDna>,
    /// Which individual.
    pub seed: u32,
    /// From 0, a seedling, to 1.
    pub age: f32,
}

impl Plant2d {
    /// A grown one.
    pub fn new(dna: Handle<PlantDna>) -> Self {
        Self { dna, seed: 1, age: 1.0 }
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
}

impl Default for Plant2d {
    fn default() -> Self {
        Self::new(default())
    }
}

/// A row of one species, with young plants beside the large ones.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility, PlantStatus, Progress)]
pub struct Forest2d(pub Handle<PlantDna>, pub Forest);

/// Any plants at all, such as a whole background, each in front of those before it.
#[derive(Component, Clone, Debug, Default)]
#[require(Transform, Visibility, PlantStatus, Progress)]
pub struct Plants2d(pub Vec<Planting>);

/// Swaps this entity's 2D plants for one still sprite, for as long as it is there.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::flora::flat"]
pub struct AsSprite {
    /// Along its longer side, up to 8192.
    pub pixels: usize,
}

impl Default for AsSprite {
    fn default() -> Self {
        Self { pixels: 512 }
    }
}

enum Shape {
    Nothing,
    /// With the farthest that wind moves a vertex.
    Mesh(Mesh, f32),
    Sprite(Image),
}

/// A shape, and its bounds.
type Outcome = wold_flora::Result<(Shape, [Vec2; 2])>;

#[derive(Component, Default)]
pub(crate) struct Progress {
    growing: Option<Task<Outcome>>,
    /// The DNA's revision and the sprite that it was last started with, unless it has changed since.
    started: Option<(u64, Option<AsSprite>)>,
}

type Kinds<'a> = AnyOf<(Ref<'a, Plant2d>, Ref<'a, Forest2d>, Ref<'a, Plants2d>)>;

pub(crate) fn sow(
    mut plants: Query<(Kinds, Option<&AsSprite>, &mut Progress, &mut PlantStatus)>,
    genomes: Genomes,
) {
    for ((plant, forest, plants), sprite, mut progress, mut status) in &mut plants {
        if plant.as_ref().is_some_and(Ref::is_changed)
            || forest.as_ref().is_some_and(Ref::is_changed)
            || plants.as_ref().is_some_and(Ref::is_changed)
        {
            progress.started = None;
        }
        let handles = [
            plant.as_ref().map(|plant| plant.dna.id()),
            forest.as_ref().map(|forest| forest.0.id()),
        ];
        if let Some(&missing) = handles.iter().flatten().find(|&&id| genomes.get(id).is_none()) {
            status.set_if_neq(genomes.waiting(missing));
            continue;
        }
        let [own, species] = handles.map(|id| genomes.get(id?));
        let wanted = Some((
            own.into_iter().chain(species).map(|(_, revision)| revision).sum(),
            sprite.copied(),
        ));
        if progress.started == wanted {
            continue;
        }
        status.set_if_neq(PlantStatus::Growing);
        // What is growing is seen through, so a plant that changes in every frame still shows.
        if progress.growing.is_none() {
            let mut all = plants.map(|plants| plants.0.clone()).unwrap_or_default();
            all.extend(
                forest.zip(species).into_iter().flat_map(|(forest, (dna, _))| forest.1.plant(dna)),
            );
            all.extend(plant.zip(own).map(|(plant, (dna, _))| {
                let mut planting = Planting::new(dna.clone(), plant.seed, Vec2::ZERO);
                planting.age = plant.age;
                planting
            }));
            let sprite = sprite.copied();
            *progress = Progress {
                growing: Some(AsyncComputeTaskPool::get().spawn(async move { grow(&all, sprite) })),
                started: wanted,
            };
        }
    }
}

fn grow(plants: &[Planting], sprite: Option<AsSprite>) -> Outcome {
    let flat = FlatMesh::of(plants)?;
    let bounds = flat.bounds();
    Ok(match sprite {
        _ if flat.indices.is_empty() => (Shape::Nothing, bounds),
        Some(AsSprite { pixels }) => {
            let sprite = flat.sprite(pixels);
            (
                Shape::Sprite(looks::image(
                    sprite.bitmap.mipmaps(true),
                    true,
                    ImageSamplerDescriptor::linear(),
                )),
                sprite.bounds,
            )
        }
        None => {
            let sway =
                flat.sways.iter().map(|sway| sway.iter().sum()).fold(0.0, f32::max) * MOST_SWAY;
            (Shape::Mesh(flat_material::mesh(flat), sway), bounds)
        }
    })
}

type IsFlat = Or<(With<Plant2d>, With<Forest2d>, With<Plants2d>)>;

pub(crate) fn harvest(
    mut plants: Query<(Entity, Option<&AsSprite>, &mut Progress, &mut PlantStatus), IsFlat>,
    material: Res<Shared>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut images: ResMut<Assets<Image>>,
    mut parts: Parts,
) {
    for (entity, sprite, mut progress, mut status) in &mut plants {
        let Some(outcome) = progress.growing.as_mut().and_then(check_ready) else { continue };
        progress.growing = None;
        let (shape, [low, high]) = match outcome {
            Ok(grown) => grown,
            Err(error) => {
                error!("{error}");
                *status = PlantStatus::Failed(error.to_string());
                continue;
            }
        };
        parts.clear(entity);
        let bounds = [low, high].map(|corner| corner.extend(0.0));
        match shape {
            Shape::Nothing => {}
            Shape::Mesh(mesh, sway) => {
                let aabb = Aabb::from_min_max(bounds[0] - sway, bounds[1] + sway);
                parts.add(
                    entity,
                    (
                        Mesh2d(meshes.add(mesh)),
                        MeshMaterial2d(material.0.clone()),
                        aabb,
                        NoAutoAabb,
                    ),
                );
            }
            Shape::Sprite(image) => {
                let sprite =
                    Sprite { image: images.add(image), custom_size: Some(high - low), ..default() };
                parts.add(
                    entity,
                    (sprite, Transform::from_translation(bounds[0].midpoint(bounds[1]))),
                );
            }
        }
        if progress.started.is_some_and(|(_, started)| started == sprite.copied()) {
            *status = PlantStatus::Grown { bounds };
        }
    }
}
