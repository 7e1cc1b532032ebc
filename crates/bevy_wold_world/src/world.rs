//! The component that makes an entity a world, the asset that it names, and who looks at it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use wold_format::Manifest;

use crate::{IgnoreOrigin, WorldStatus};

/// Streams a baked world around the [`Viewer`]s.
///
/// - The world lies at its own coordinates, whatever this entity's `Transform` is.
/// - This entity's `Visibility` and `RenderLayers` apply to the world's ground, objects and vegetation.
/// - When the asset changes, as after a new bake, only what differs is loaded again.
/// - Despawning the entity, or giving it another handle, unloads the world and forgets the game's
///   changes to it. Save them first.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::world"]
#[require(Transform, Visibility, IgnoreOrigin, WorldOrder, WorldStatus)]
pub struct WoldWorld(pub Handle<BakedWorldAsset>);

/// Orders worlds by when they were spawned.
///
/// Where several worlds exist and a call names none, it means the first.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorldOrder(u64);

impl Default for WorldOrder {
    /// A place after every world that has been spawned so far.
    fn default() -> Self {
        static WORLDS_SPAWNED: AtomicU64 = AtomicU64::new(0);
        Self(WORLDS_SPAWNED.fetch_add(1, Ordering::Relaxed))
    }
}

/// A baked or packed world's manifest: the file `world.wold`.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct BakedWorldAsset {
    pub(crate) manifest: Arc<Manifest>,
    path: AssetPath<'static>,
}

impl BakedWorldAsset {
    /// Wraps a manifest that need not be in a file, such as an editor's preview.
    ///
    /// The world's data files are read from the folder of `path`.
    pub fn new(manifest: Manifest, path: AssetPath<'static>) -> Self {
        Self { manifest: Arc::new(manifest), path }
    }

    /// The world's grid, materials, sky and cameras.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Where the manifest was loaded from. The world's other files are read from the same source.
    pub fn path(&self) -> &AssetPath<'static> {
        &self.path
    }
}

/// Worlds load around each entity that has this: usually the cameras.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::world"]
#[require(Transform)]
pub struct Viewer {
    /// Ground is also loaded for where the viewer will be in this many seconds.
    pub look_ahead: f32,
}

impl Default for Viewer {
    fn default() -> Self {
        Self { look_ahead: 1.5 }
    }
}

/// Loads `.wold` files as [`BakedWorldAsset`]s.
#[derive(TypePath)]
// The `.meta` files of packs name it.
#[type_path = "bevy_wold"]
pub(crate) struct ManifestLoader;

impl AssetLoader for ManifestLoader {
    type Asset = BakedWorldAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<BakedWorldAsset> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let path = context.path().clone();
        let manifest = Manifest::decode(&bytes, path.path())?;
        Ok(BakedWorldAsset::new(manifest, path))
    }

    fn extensions(&self) -> &[&str] {
        &["wold"]
    }
}
