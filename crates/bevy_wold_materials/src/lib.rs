//! Materials for characters and props: Cook-Torrance and glass, and the files that put them on a model.
//!
//! [`ShadingPlugin`] needs nothing else of Wold.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold_materials::{CookTorrance, CookTorranceMaterial, SlotMaterials};
//!
//! fn setup(mut commands: Commands, assets: Res<AssetServer>, mut materials: ResMut<Assets<CookTorranceMaterial>>) {
//!     let gold = CookTorrance { roughness: 0.15, tint: 1.0, reflectance: 1.0, ..default() };
//!     let gold = materials.add(gold.over(Color::srgb(1.0, 0.77, 0.34).into()));
//!     commands.spawn((Mesh3d(assets.add(Sphere::default().into())), MeshMaterial3d(gold)));
//!
//!     let knight = WorldAssetRoot(assets.load("knight.glb#Scene0"));
//!     commands.spawn((knight, SlotMaterials::new("armour", assets.load("armour.toml"))));
//! }
//! ```

mod cook_torrance;
mod file;
mod glass;
mod instances;
mod slots;
mod textures;

pub use cook_torrance::{CookTorrance, CookTorranceKey, CookTorranceMaterial};
pub use file::MaterialFile;
pub use glass::GlassMaterial;
pub use slots::SlotMaterials;
pub use textures::texture_to_image;
pub use wold_material::{
    CookTorranceSettings, FileUsage, Glass as GlassSettings, Highlight, MaterialDefinition, Ramp,
    Texture,
};

use bevy::asset::{AssetEventSystems, ReflectHandle};
use bevy::image::{CompressedImageFormatSupport, CompressedImageFormats};
use bevy::prelude::*;
use bevy::shader::load_shader_library;
use bevy_wold_render::back_faces::BackFacesSystems;

use self::file::MaterialLoader;
use self::textures::BakedTextureLoader;

/// Adds [`CookTorranceMaterial`], [`GlassMaterial`] and [`SlotMaterials`].
///
/// While there is glass, it gives each 3D camera a `DepthPrepass`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShadingPlugin;

impl Plugin for ShadingPlugin {
    fn build(&self, app: &mut App) {
        // A server draws nothing, and still reads objects that have `SlotMaterials`.
        app.register_type::<SlotMaterials>()
            .register_type::<Handle<MaterialFile>>()
            .register_type_data::<Handle<MaterialFile>, ReflectHandle>();
        if !bevy_wold_render::has_renderer(app) {
            return;
        }
        app.add_plugins(bevy_wold_render::OutdoorShadersPlugin);
        load_shader_library!(app, "lighting.wgsl");
        let assign_materials = slots::assign_materials
            .before(BackFacesSystems)
            .before(AssetEventSystems)
            .before(TransformSystems::Propagate);
        app.add_plugins((cook_torrance::plugin, glass::plugin))
            .init_asset::<MaterialFile>()
            .preregister_asset_loader::<MaterialLoader>(MaterialLoader::EXTENSIONS)
            .preregister_asset_loader::<BakedTextureLoader>(BakedTextureLoader::EXTENSIONS)
            .add_observer(slots::clear_on_mesh_removal)
            .add_systems(PostUpdate, assign_materials);
    }

    /// Registers the loaders, which must know whether the video plugin was added, and what the GPU can sample.
    fn finish(&self, app: &mut App) {
        #[cfg(feature = "video")]
        let can_play_films = app.is_plugin_added::<bevy_wold_video::VideoPlugin>();
        #[cfg(not(feature = "video"))]
        let can_play_films = false;
        let has_materials = app.is_plugin_added::<MaterialPlugin<GlassMaterial>>();
        if has_materials {
            let support = app.world().get_resource::<CompressedImageFormatSupport>();
            let formats = support.map_or(CompressedImageFormats::NONE, |support| support.0);
            app.register_asset_loader(MaterialLoader { can_play_films })
                .register_asset_loader(BakedTextureLoader { formats });
        }
    }
}
