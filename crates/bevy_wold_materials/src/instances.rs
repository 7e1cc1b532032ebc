//! Makes a Bevy material from a material file and a mesh's original material, and shares it.

use bevy::asset::UntypedAssetId;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
#[cfg(feature = "video")]
use bevy_wold_video::{Video, VideoMaterial};
use wold_material::{CookTorranceSettings, FileUsage, MaterialDefinition};

use crate::{CookTorrance, CookTorranceMaterial, GlassMaterial, MaterialFile};

/// The component of each kind of material that a file can give a mesh.
#[cfg(feature = "video")]
pub(crate) type InstanceComponents = (
    MeshMaterial3d<CookTorranceMaterial>,
    MeshMaterial3d<GlassMaterial>,
    MeshMaterial3d<VideoMaterial>,
);
/// The component of each kind of material that a file can give a mesh.
#[cfg(not(feature = "video"))]
pub(crate) type InstanceComponents =
    (MeshMaterial3d<CookTorranceMaterial>, MeshMaterial3d<GlassMaterial>);

/// A material that was made from a file.
pub(crate) enum MaterialInstance {
    CookTorrance(Handle<CookTorranceMaterial>),
    Glass(Handle<GlassMaterial>),
    #[cfg(feature = "video")]
    Video(Handle<VideoMaterial>),
}

impl MaterialInstance {
    /// Inserts the `MeshMaterial3d` of this material's kind.
    pub(crate) fn insert_into(self, mesh: &mut EntityCommands) {
        match self {
            Self::CookTorrance(handle) => mesh.try_insert(MeshMaterial3d(handle)),
            Self::Glass(handle) => mesh.try_insert(MeshMaterial3d(handle)),
            #[cfg(feature = "video")]
            Self::Video(handle) => mesh.try_insert(MeshMaterial3d(handle)),
        };
    }
}

/// All that an instance depends on. Meshes with equal keys share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct InstanceKey {
    original: AssetId<StandardMaterial>,
    file: AssetId<MaterialFile>,
}

/// The instances that have been made. It holds no handles, so each goes with the last mesh that uses it.
#[derive(Default)]
struct InstanceCache(HashMap<InstanceKey, UntypedAssetId>);

impl InstanceCache {
    /// The instance for `key` if it is still alive, or else a new one from `make`.
    fn get_or_add<M: Asset>(
        &mut self,
        key: InstanceKey,
        assets: &mut Assets<M>,
        make: impl FnOnce() -> M,
    ) -> Handle<M> {
        if let Some(id) = self.0.get(&key)
            && let Ok(id) = id.try_typed()
            && let Some(handle) = assets.get_strong_handle(id)
        {
            return handle;
        }
        let handle = assets.add(make());
        self.0.insert(key, handle.id().untyped());
        handle
    }
}

/// Gives the material that results from laying a file over a mesh's original material.
#[derive(SystemParam)]
pub(crate) struct MaterialInstances<'w, 's> {
    files: Res<'w, Assets<MaterialFile>>,
    standard: Res<'w, Assets<StandardMaterial>>,
    cook_torrance: ResMut<'w, Assets<CookTorranceMaterial>>,
    glass: ResMut<'w, Assets<GlassMaterial>>,
    /// `None` in an app without the video plugin.
    #[cfg(feature = "video")]
    video: Option<ResMut<'w, Assets<VideoMaterial>>>,
    cache: Local<'s, InstanceCache>,
}

impl MaterialInstances<'_, '_> {
    /// Forgets the instances of `files`, so that they are made afresh.
    pub(crate) fn invalidate(&mut self, files: &HashSet<AssetId<MaterialFile>>) {
        if !files.is_empty() {
            self.cache.0.retain(|key, _| !files.contains(&key.file));
        }
    }

    /// The instance of `file` over `original`, or `None` until both have loaded.
    pub(crate) fn get(
        &mut self,
        original: AssetId<StandardMaterial>,
        file: AssetId<MaterialFile>,
    ) -> Option<MaterialInstance> {
        let key = InstanceKey { original, file };
        let file = self.files.get(file)?;
        let original = self.standard.get(original)?;
        match file.definition {
            MaterialDefinition::CookTorrance(settings) => {
                let make = || cook_torrance_material(settings, file, original.clone());
                let handle = self.cache.get_or_add(key, &mut self.cook_torrance, make);
                Some(MaterialInstance::CookTorrance(handle))
            }
            MaterialDefinition::Glass(settings) => {
                let make = || GlassMaterial::from_settings(settings);
                Some(MaterialInstance::Glass(self.cache.get_or_add(key, &mut self.glass, make)))
            }
            #[cfg(feature = "video")]
            MaterialDefinition::Video(settings) => {
                let film = file.handle(FileUsage::Film).unwrap_or_default();
                let make = || Video::from_settings(film, settings).over(original.clone());
                let handle = self.cache.get_or_add(key, self.video.as_mut()?, make);
                Some(MaterialInstance::Video(handle))
            }
            #[cfg(not(feature = "video"))]
            MaterialDefinition::Video(_) => None,
        }
    }
}

/// A file's Cook-Torrance material. Its colour and textures replace those of `base`, where it has any.
fn cook_torrance_material(
    settings: CookTorranceSettings,
    file: &MaterialFile,
    mut base: StandardMaterial,
) -> CookTorranceMaterial {
    if let Some(albedo) = file.handle(FileUsage::Albedo) {
        base.base_color_texture = Some(albedo);
        // The model's own colour was chosen for its own texture, so it does not tint this one.
        base.base_color = Color::WHITE;
    }
    if let Some(color) = settings.color {
        base.base_color = LinearRgba::from_f32_array_no_alpha(color).into();
    }
    if let Some(normal_map) = file.handle(FileUsage::Normal) {
        base.normal_map_texture = Some(normal_map);
    }

    let mut lighting = CookTorrance::from_settings(settings);
    lighting.rtnl = file.handle(FileUsage::Rtnl);
    if let Some(ramp) = file.handle(FileUsage::Ramp) {
        lighting.ramp = Some(ramp);
    }
    lighting.over(base)
}
