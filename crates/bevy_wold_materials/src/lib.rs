//! Materials for characters and props: Cook-Torrance and glass, and the files that put them on a model.
//!
//! [`ShadingPlugin`] needs nothing else of Wold.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold_materials::{CookTorrance, CookTorranceMaterial, SlotMaterials};
//!
//! fn setup(mut commands: Commands, assets: Res<AssetServer>, mut materials: ResMut<Assets<CookTorranceMaterial>>) {
//!     let mut gold = CookTorrance::default();
//!     (gold.roughness, gold.tint, gold.reflectance) = (0.15, 1.0, 1.0);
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
mod slots;
mod textures;

pub use cook_torrance::{CookTorrance, CookTorranceMaterial};
pub use file::MaterialFile;
pub use glass::GlassMaterial;
pub use slots::SlotMaterials;
#[doc(hidden)]
pub use textures::image;
pub use wold_material::Highlight;

use bevy::asset::{AssetEventSystems, ReflectHandle, embedded_asset};
use bevy::prelude::*;
use bevy::shader::load_shader_library;
use bevy_wold_render::back_faces::{BackFacesPlugin, BackFacesSystems};
use wold_material::Ramp;

/// Adds [`CookTorranceMaterial`], [`GlassMaterial`] and [`SlotMaterials`].
///
/// While there is glass, it gives each 3D camera a `DepthPrepass`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShadingPlugin;

impl Plugin for ShadingPlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<SlotMaterials>()
            .register_type::<Handle<MaterialFile>>()
            .register_type_data::<Handle<MaterialFile>, ReflectHandle>();
        if !bevy_wold_render::has_renderer(app) {
            return;
        }
        load_shader_library!(app, "lighting.wgsl");
        embedded_asset!(app, "cook_torrance.wgsl");
        embedded_asset!(app, "glass.wgsl");
        app.add_plugins((
            MaterialPlugin::<CookTorranceMaterial>::default(),
            MaterialPlugin::<GlassMaterial>::default(),
            BackFacesPlugin::<GlassMaterial>::default(),
            glass::plugin,
        ))
        .init_asset::<MaterialFile>()
        .preregister_asset_loader::<file::MaterialLoader>(file::MaterialLoader::EXTENSIONS)
        .register_asset_loader(textures::TextureLoader)
        .add_observer(slots::forget)
        .add_systems(
            PostUpdate,
            slots::assign
                .before(BackFacesSystems)
                .before(AssetEventSystems)
                .before(TransformSystems::Propagate),
        );
        let mut images = app.world_mut().resource_mut::<Assets<Image>>();
        for (handle, ramp) in
            [(CookTorrance::SKIN_RAMP, Ramp::Skin), (CookTorrance::FEATHER_RAMP, Ramp::Feathers)]
        {
            images.insert(&handle, image(ramp.texture())).ok();
        }
    }

    fn finish(&self, app: &mut App) {
        #[cfg(feature = "video")]
        let plays_films = app.is_plugin_added::<bevy_wold_video::VideoPlugin>();
        #[cfg(not(feature = "video"))]
        let plays_films = false;
        if app.is_plugin_added::<MaterialPlugin<GlassMaterial>>() {
            app.register_asset_loader(file::MaterialLoader { plays_films });
        }
    }
}
