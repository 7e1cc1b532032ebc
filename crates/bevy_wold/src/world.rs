//! The baked world as an asset, and who is looking at it.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use wold_format::Manifest;

use crate::origin::{self, OriginShifted, WorldOrigin};
use crate::reloading::{self, LiveReload};

/// Loads `.wold` files and keeps the origin. Every other Wold plugin needs it.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorldPlugin;

impl Plugin for WorldPlugin {
    fn build(&self, app: &mut App) {
        app.init_asset::<WorldAsset>()
            .register_asset_loader(WorldLoader)
            .init_resource::<WorldOrigin>()
            .init_resource::<crate::Budgets>()
            .add_message::<OriginShifted>()
            .configure_sets(
                PostUpdate,
                (
                    WoldSystems::ShiftOrigin.before(TransformSystems::Propagate),
                    WoldSystems::Stream.after(TransformSystems::Propagate),
                ),
            )
            .add_systems(
                First,
                (
                    reloading::follow_bakes.run_if(resource_exists::<LiveReload>),
                    reloading::ask_servers_again,
                ),
            )
            .add_systems(PostUpdate, origin::shift.in_set(WoldSystems::ShiftOrigin));
    }
}

/// Wold's work in each frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WoldSystems {
    /// Records the game's changes to objects, and spawns and despawns them, in `SpawnScene`.
    Objects,
    /// Moves the floating origin, in `PostUpdate` before transforms propagate.
    ShiftOrigin,
    /// Loads ground, applies this frame's stamps and chooses what to draw, in `PostUpdate` after
    /// transforms propagate.
    Stream,
}

/// Streams a baked world around the [`Viewer`]s.
///
/// The world lies at its own coordinates, whatever this entity's `Transform` is. When the asset
/// changes, only what differs is loaded again.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[require(Transform, crate::IgnoreOrigin)]
pub struct WoldWorld(pub Handle<WorldAsset>);

/// A baked world's manifest: the file `world.wold`.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct WorldAsset {
    manifest: Manifest,
    path: AssetPath<'static>,
}

impl WorldAsset {
    /// One that is in no file. Its other files lie beside `path`.
    #[doc(hidden)]
    pub fn new(manifest: Manifest, path: AssetPath<'static>) -> Self {
        Self { manifest, path }
    }

    /// The world's grid, materials, sky and cameras.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Where it was loaded from. Its other files are read from the same source.
    pub fn path(&self) -> &AssetPath<'static> {
        &self.path
    }
}

/// The world loads around each entity that has this: usually the cameras.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[reflect(Component, Default)]
#[require(Transform)]
#[non_exhaustive]
pub struct Viewer {
    /// Ground is also loaded for where the viewer will be in this many seconds.
    pub look_ahead: f32,
}

impl Default for Viewer {
    fn default() -> Self {
        Self { look_ahead: 1.5 }
    }
}

#[derive(TypePath)]
struct WorldLoader;

impl AssetLoader for WorldLoader {
    type Asset = WorldAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<WorldAsset> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let path = context.path().clone();
        Ok(WorldAsset { manifest: Manifest::decode(&bytes, path.path())?, path })
    }

    fn extensions(&self) -> &[&str] {
        &["wold"]
    }
}
