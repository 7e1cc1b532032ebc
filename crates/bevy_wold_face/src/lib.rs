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

mod assets;
mod binding;
mod bones;
mod clips;
mod component;
mod rigs;
mod speech;
mod update;

pub use assets::{Cues, FaceMapping, FaceRules};
pub use component::Face;
pub use speech::Speak;
pub use wold_face::{Face as FaceSimulation, Layers, Mapping, MoodStatus, Rules, Speech, TextFile};

use bevy::app::AnimationSystems;
use bevy::asset::ReflectHandle;
use bevy::prelude::*;

/// Drives the morph targets beneath each [`Face`], after the body's animation.
#[derive(Clone, Copy, Debug, Default)]
pub struct FacePlugin;

/// The systems that advance faces and write their morph weights, in `PostUpdate` after animation.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FaceSystems;

impl Plugin for FacePlugin {
    fn build(&self, app: &mut App) {
        let systems = (
            binding::bind_faces.run_if(resource_exists::<Assets<Mesh>>),
            speech::update_speech,
            update::advance_faces,
            update::write_poses,
        );
        app.register_type::<Face>()
            .register_type_data::<Handle<FaceRules>, ReflectHandle>()
            .register_type_data::<Handle<FaceMapping>, ReflectHandle>()
            .add_plugins((assets::plugin, bevy_wold_render::morphs::WakeMorphs))
            .configure_sets(
                PostUpdate,
                FaceSystems.after(AnimationSystems).before(TransformSystems::Propagate),
            )
            .add_systems(PostUpdate, systems.chain().in_set(FaceSystems));
    }
}
