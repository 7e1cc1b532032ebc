//! Avian colliders for the ground, objects and vegetation.
//!
//! Add Avian's `PhysicsPlugins`, and nothing else is needed. The ground has colliders around every
//! dynamic and kinematic body, whether a [`Viewer`](crate::Viewer) is near or not. Each spawned
//! object has its model's collider, which is static unless the object has a `RigidBody` of its own.

mod bodies;
mod ground;
#[cfg(feature = "objects")]
mod models;
mod origin;
mod seams;
#[cfg(feature = "vegetation")]
mod trunks;

pub use bodies::AwaitsGround;
pub use ground::GroundCollider;
#[cfg(feature = "objects")]
pub(crate) use models::BakedCollider;
#[cfg(feature = "objects")]
pub use models::ModelCollider;
#[cfg(feature = "vegetation")]
pub use trunks::VegetationCollider;

use avian3d::collider_tree::{ColliderTrees, update_moved_collider_aabbs};
use avian3d::prelude::*;
use bevy::prelude::*;

use crate::terrain::{Step, views};
use crate::{WoldSystems, WorldOrigin};

/// Keeps Avian's colliders in step with the world. Without Avian's own plugins it does nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct ColliderPlugin;

/// Where the ground has colliders. Changes apply at once.
#[derive(Resource, Clone, Debug, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct ColliderSettings {
    /// Metres around each body, and around where it will be in a second. Avian's rays meet the
    /// ground only there; [`Ground`](crate::terrain::Ground)'s meet it everywhere.
    pub reach: f32,
}

impl Default for ColliderSettings {
    fn default() -> Self {
        Self { reach: 16.0 }
    }
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct WithAvian;

impl Plugin for ColliderPlugin {
    fn build(&self, app: &mut App) {
        let shifting = (origin::shift, update_moved_collider_aabbs::<Collider>)
            .chain()
            .run_if(resource_changed::<WorldOrigin>);
        app.init_resource::<ColliderSettings>()
            .init_resource::<bodies::Bodies>()
            .configure_sets(PostUpdate, WithAvian.run_if(resource_exists::<ColliderTrees>))
            .add_systems(
                PostUpdate,
                (
                    shifting.after(WoldSystems::ShiftOrigin).before(TransformSystems::Propagate),
                    bodies::find.before(views::gather).in_set(Step::Gather),
                    (bodies::hold, bodies::lift, ground::stream).chain().in_set(Step::Follow),
                )
                    .in_set(WithAvian),
            )
            .add_systems(
                PhysicsSchedule,
                seams::drop_ghosts
                    .after(PhysicsStepSystems::NarrowPhase)
                    .before(PhysicsStepSystems::Solver)
                    .ambiguous_with_all(),
            );
        #[cfg(feature = "vegetation")]
        app.add_systems(
            PostUpdate,
            trunks::stream
                .after(bodies::hold)
                .after(crate::vegetation::Growing)
                .in_set(Step::Follow)
                .in_set(WithAvian),
        );
        #[cfg(feature = "objects")]
        app.add_systems(
            PostUpdate,
            models::attach.before(bodies::hold).in_set(Step::Follow).in_set(WithAvian),
        );
    }
}
