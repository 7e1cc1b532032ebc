//! Grass and bushes that bend away from whatever walks through them, and spring back.
//!
//! This is a [`VegetationExtension`] like any game's, and uses only what a game can.

use bevy::asset::embedded_asset;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::DVec3;
use bevy::pbr::MaterialExtension;
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, ShaderType};
use bevy::shader::ShaderRef;
use bevy_wold_world::{Viewer, WoldSystems, WorldOrigin, WorldPlugin};

use crate::{VegetationExtension, VegetationExtensionPlugin};

/// The most pushes that the shader gets. Those nearest to a viewer are kept. `bending.wgsl` has it too.
const MAX_PUSHES: usize = 64;
/// The most metres by which a push moves a vertex. `bending.wgsl` has it too.
const MAX_DISPLACEMENT: f32 = 0.8;
/// An entity leaves a footprint each time that it has moved this share of its radius.
const FOOTPRINT_SPACING: f32 = 0.5;
/// The seconds after which a footprint's plants have come to rest.
const SPRING_SECONDS: f32 = 1.6;
/// The radians a second at which they swing back.
const SPRING_FREQUENCY: f32 = 4.0;

/// Makes grass and bushes bend away from each entity that has [`BendsPlants`].
///
/// It is not among `WoldPlugins`, since it takes the place of a game's own [`VegetationExtensionPlugin`].
#[derive(Clone, Copy, Debug, Default)]
pub struct PlantBendingPlugin;

impl Plugin for PlantBendingPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(WorldPlugin);
        if bevy_wold_render::has_renderer(app) {
            embedded_asset!(app, "bending.wgsl");
            app.add_plugins(VegetationExtensionPlugin::<Bending>::moving_vertices_by(
                MAX_DISPLACEMENT,
            ))
            .add_systems(PostUpdate, update_pushes.in_set(WoldSystems::Stream));
        }
    }
}

/// Pushes aside the plants of up to 4 m that are around this entity. It needs [`PlantBendingPlugin`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform)]
pub struct BendsPlants {
    /// The metres from the entity within which plants give way. The default, 1, suits a person.
    pub radius: f32,
}

impl Default for BendsPlants {
    fn default() -> Self {
        Self { radius: 1.0 }
    }
}

/// What bends plants at one place, in this frame and in the one before. `bending.wgsl` mirrors this.
#[derive(ShaderType, Clone, Copy, Debug, Default, PartialEq)]
struct Push {
    position: Vec3,
    /// 1 bends plants all the way, and below 0 they swing past upright.
    strength: f32,
    previous_position: Vec3,
    previous_strength: f32,
    radius: f32,
}

/// The uniform of `bending.wgsl`.
#[derive(Asset, AsBindGroup, TypePath, Clone, PartialEq)]
struct Bending {
    #[uniform(100)]
    pushes: [Push; MAX_PUSHES],
    #[uniform(100)]
    count: u32,
}

impl Default for Bending {
    fn default() -> Self {
        Self { pushes: [Push::default(); MAX_PUSHES], count: 0 }
    }
}

impl MaterialExtension for Bending {
    fn vertex_shader() -> ShaderRef {
        "embedded://bevy_wold_vegetation/bending.wgsl".into()
    }
}

/// A place that an entity has left, where plants are springing back. It is in world metres.
#[derive(Clone, Copy)]
struct Footprint {
    position: DVec3,
    radius: f32,
    /// The seconds since the entity was there.
    age: f32,
}

/// What is remembered of one bending entity.
struct Walker {
    /// Where it was in the frame before.
    latest: Footprint,
    /// Where it last left a footprint.
    last_step: DVec3,
}

/// All bending entities, and the footprints that they have left.
#[derive(Default)]
struct Trails {
    walkers: EntityHashMap<Walker>,
    footprints: Vec<Footprint>,
}

/// The strength of a footprint of some age: a damped spring, which is at rest after [`SPRING_SECONDS`].
fn spring(age: f32) -> f32 {
    let age = age.clamp(0.0, SPRING_SECONDS);
    (1.0 - age / SPRING_SECONDS).powi(2) * (SPRING_FREQUENCY * age).cos()
}

/// Gives the shader a push for each bending entity, and one for each of its recent footprints.
fn update_pushes(
    benders: Query<(Entity, &BendsPlants, &GlobalTransform)>,
    viewers: Query<&GlobalTransform, With<Viewer>>,
    origin: Res<WorldOrigin>,
    time: Res<Time>,
    mut trails: Local<Trails>,
    mut extension: ResMut<VegetationExtension<Bending>>,
) {
    let Trails { walkers, footprints } = &mut *trails;
    let mut pushes = Vec::new();

    let mut previous_walkers = std::mem::take(walkers);
    for (entity, &BendsPlants { radius }, transform) in &benders {
        let position = origin.to_world(transform.translation());
        if !position.is_finite() || !radius.is_normal() || radius < 0.0 {
            continue;
        }
        let latest = Footprint { position, radius, age: 0.0 };
        let mut walker =
            previous_walkers.remove(&entity).unwrap_or(Walker { latest, last_step: position });
        if position.distance(walker.last_step) > f64::from(FOOTPRINT_SPACING * radius) {
            footprints.push(walker.latest);
            walker.last_step = position;
        }
        pushes.push(Push {
            position: transform.translation(),
            strength: 1.0,
            previous_position: origin.to_local(walker.latest.position),
            previous_strength: 1.0,
            radius,
        });
        walkers.insert(entity, Walker { latest, ..walker });
    }
    // Plants spring back from where an entity has gone, too.
    footprints.extend(previous_walkers.values().map(|walker| walker.latest));

    footprints.retain(|footprint| footprint.age < SPRING_SECONDS);
    for footprint in footprints {
        let position = origin.to_local(footprint.position);
        let previous_strength = spring(footprint.age);
        footprint.age += time.delta_secs();
        pushes.push(Push {
            position,
            strength: spring(footprint.age),
            previous_position: position,
            previous_strength,
            radius: footprint.radius,
        });
    }

    if pushes.len() > MAX_PUSHES {
        let distance = |push: &Push| {
            let distances =
                viewers.iter().map(|viewer| viewer.translation().distance(push.position));
            distances.fold(f32::MAX, f32::min)
        };
        pushes.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        pushes.truncate(MAX_PUSHES);
    }
    let mut bending = Bending { count: pushes.len() as u32, ..default() };
    bending.pushes[..pushes.len()].copy_from_slice(&pushes);
    // Writing it would upload it again.
    if extension.0 != bending {
        extension.0 = bending;
    }
}
