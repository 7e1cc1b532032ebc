//! Faces that react to the game by themselves. [`FacePlugin`] needs nothing else of Wold.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold_face::{Face, Speak};
//!
//! fn setup(mut commands: Commands, assets: Res<AssetServer>) {
//!     let guard = WorldAssetRoot(assets.load("guard.glb#Scene0"));
//!     commands.spawn((guard, Face::new(7), Speak::cues(assets.load("halt.tsv"))));
//! }
//!
//! fn strike(mut face: Single<&mut Face>) {
//!     face.hit();
//!     face.set_health(0.4);
//! }
//! ```

mod animations;
mod assets;
mod binding;
mod component;
mod driving;
mod speaking;

pub use assets::{Cues, FaceMapping, FaceRules};
pub use component::Face;
pub use speaking::Speak;

use bevy::app::AnimationSystems;
use bevy::asset::ReflectHandle;
use bevy::prelude::*;

/// Drives the morph targets beneath each [`Face`], after the body's animation.
#[derive(Clone, Copy, Debug, Default)]
pub struct FacePlugin;

/// Where faces are written, in `PostUpdate`.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FaceSystems;

impl Plugin for FacePlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<Face>()
            .register_type_data::<Handle<FaceRules>, ReflectHandle>()
            .register_type_data::<Handle<FaceMapping>, ReflectHandle>()
            .add_plugins((assets::plugin, bevy_wold_render::morphs::WakeMorphs))
            .configure_sets(
                PostUpdate,
                FaceSystems.after(AnimationSystems).before(TransformSystems::Propagate),
            )
            .add_systems(
                PostUpdate,
                (
                    binding::bind.run_if(resource_exists::<Assets<Mesh>>),
                    speaking::speak,
                    driving::advance,
                    driving::write,
                )
                    .chain()
                    .in_set(FaceSystems),
            );
    }
}
