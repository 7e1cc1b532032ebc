//! Avian colliders for the ground, objects and vegetation, and buoyancy in water.
//!
//! Add Avian's `PhysicsPlugins`, and nothing else is needed. The ground has colliders around every
//! dynamic and kinematic body, whether a [`Viewer`](bevy_wold_world::Viewer) is near or not. Each spawned
//! object has its model's collider, which is static unless the object has a `RigidBody` of its own.

mod bodies;
mod budget;
mod buoyancy;
mod ground;
#[cfg(feature = "objects")]
mod models;
mod origin;
mod precision;
mod seams;
#[cfg(feature = "vegetation")]
mod trunks;

pub use bodies::AwaitsGround;
pub use buoyancy::IgnoresWater;
pub use ground::GroundCollider;
#[cfg(feature = "objects")]
pub use models::ModelCollider;
#[cfg(feature = "vegetation")]
pub use trunks::VegetationCollider;

use avian3d::collider_tree::{ColliderTrees, update_moved_collider_aabbs};
use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_transform_interpolation::{LastEasingTick, reset_easing_states_on_transform_change};

use bevy_wold_terrain::{StreamedTerrain, TerrainSystems, Views};
use bevy_wold_water::WaterSettings;
use bevy_wold_world::{
    ContentStream, ContentStreamAppExt, FloatingOrigin, StreamSystems, WoldSystems, WorldOrigin,
};

/// Keeps Avian's colliders in step with the world. Without Avian's own plugins it does nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct ColliderPlugin;

/// Where the ground has colliders. Changes apply at once.
#[derive(Resource, Clone, Debug, Reflect)]
#[reflect(Resource, Default)]
pub struct ColliderSettings {
    /// Metres around each body, and around where it will be in a second. Avian's rays meet the
    /// ground only there; [`Ground`](bevy_wold_terrain::Ground)'s meet it everywhere.
    pub reach: f32,
}

impl Default for ColliderSettings {
    fn default() -> Self {
        Self { reach: 16.0 }
    }
}

/// Every system of this plugin. They run only if Avian's plugins are there.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct WithAvian;

/// The steps by which physics follows the ground, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum ColliderSystems {
    /// Gives spawned objects their colliders.
    Models,
    /// Holds the bodies that have no ground yet, and lifts those that it rises through.
    Bodies,
    /// Makes the colliders of ground and vegetation around the bodies that are free.
    AroundBodies,
}

impl Plugin for ColliderPlugin {
    fn build(&self, app: &mut App) {
        use ColliderSystems::{AroundBodies, Bodies, Models};

        let shift_origin = (origin::shift, update_moved_collider_aabbs::<Collider>)
            .chain()
            .run_if(resource_changed::<WorldOrigin>)
            .after(WoldSystems::ShiftOrigin)
            .before(TransformSystems::Propagate);
        app.init_resource::<ColliderSettings>()
            .init_resource::<bodies::Bodies>()
            .init_resource::<Views>()
            .configure_sets(PreUpdate, WithAvian.run_if(resource_exists::<ColliderTrees>))
            .configure_sets(PostUpdate, WithAvian.run_if(resource_exists::<ColliderTrees>))
            .configure_sets(
                PostUpdate,
                (Models, Bodies, AroundBodies)
                    .chain()
                    .in_set(TerrainSystems::Follow)
                    .in_set(WithAvian),
            )
            .add_systems(
                PostUpdate,
                (shift_origin, bodies::find.in_set(TerrainSystems::Prepare)).in_set(WithAvian),
            )
            .add_systems(
                PostUpdate,
                (
                    reset_easing_states_on_transform_change.before(WoldSystems::ShiftOrigin),
                    origin::shift_easing
                        .after(WoldSystems::ShiftOrigin)
                        .after(origin::shift)
                        .before(TransformSystems::Propagate),
                )
                    .run_if(
                        resource_exists::<LastEasingTick>
                            .and_then(resource_exists::<FloatingOrigin>),
                    ),
            )
            .add_systems(
                PhysicsSchedule,
                precision::carry_rounding
                    .after(SolverSystems::Restitution)
                    .before(SolverSystems::Finalize)
                    .ambiguous_with_all(),
            )
            .add_systems(PostUpdate, (bodies::hold, bodies::lift).chain().in_set(Bodies))
            .add_systems(
                PhysicsSchedule,
                seams::drop_ghosts
                    .after(PhysicsStepSystems::NarrowPhase)
                    .before(PhysicsStepSystems::Solver)
                    .ambiguous_with_all(),
            )
            .add_systems(
                PhysicsSchedule,
                buoyancy::float
                    .run_if(resource_exists::<WaterSettings>)
                    .in_set(PhysicsStepSystems::First)
                    .ambiguous_with_all(),
            );
        add_collider_stream::<ground::GroundColliders>(app, AroundBodies);

        #[cfg(feature = "objects")]
        {
            add_collider_stream::<models::ModelColliders>(app, Models);
            let update = StreamSystems::Update(models::ModelColliders::NAME);
            app.add_systems(PostUpdate, models::queue_entities.in_set(Models).before(update));
        }
        #[cfg(feature = "vegetation")]
        {
            use bevy_wold_vegetation::StreamedVegetation;

            add_collider_stream::<trunks::TrunkColliders>(app, AroundBodies);
            let update = StreamSystems::Update(trunks::TrunkColliders::NAME);
            app.configure_sets(
                PostUpdate,
                update.after(StreamSystems::Update(StreamedVegetation::NAME)),
            );
        }
    }
}

/// Adds a stream of colliders, which opens after the ground's, and only if Avian is there.
fn add_collider_stream<S: ContentStream>(app: &mut App, set: ColliderSystems) {
    let open = StreamSystems::Open(S::NAME).after(StreamSystems::Open(StreamedTerrain::NAME));
    app.add_content_stream::<S>(PostUpdate, set).configure_sets(PreUpdate, open.in_set(WithAvian));
}
