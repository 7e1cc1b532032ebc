//! Draws the nearest back faces of refracting meshes, so that their shader can find where light leaves them.
//!
//! Each camera draws them just before its transmissive pass. A material has one bind group for all
//! cameras, so the cameras take turns with one image.

mod pass;

use std::marker::PhantomData;

use bevy::asset::{AssetEventSystems, RenderAssetUsages, embedded_asset, uuid_handle};
use bevy::camera::visibility::VisibilitySystems;
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat, TextureUsages};

/// The image that a material binds to read the back faces.
///
/// Each pixel has the world-space normal of the nearest back face, and then its metres along the
/// view. It is all zeros where there is none. A camera's viewport starts at the image's corner.
pub const BACK_FACES_IMAGE: Handle<Image> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a14");
const DEPTH_IMAGE: Handle<Image> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a15");

const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba32Float;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// Draws the back faces of each rigid mesh whose material is an `M` into [`BACK_FACES_IMAGE`].
///
/// While there is such a mesh, it gives each 3D camera a `DepthPrepass`. It needs a renderer, and
/// an app can have it for only one material.
pub struct BackFacesPlugin<M>(PhantomData<M>);

impl<M> Default for BackFacesPlugin<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

/// Looks for meshes that need back faces, in `PostUpdate`. Assign materials before it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BackFacesSystems;

impl<M: Material> Plugin for BackFacesPlugin<M> {
    fn build(&self, app: &mut App) {
        embedded_asset!(app, "back_faces.wgsl");
        resize_images(&mut app.world_mut().resource_mut::<Assets<Image>>(), UVec2::ONE);
        app.add_systems(
            PostUpdate,
            fit_to_cameras::<M>
                .in_set(BackFacesSystems)
                .before(AssetEventSystems)
                .before(VisibilitySystems::CheckVisibility),
        );
        pass::build::<M>(app.sub_app_mut(RenderApp));
    }
}

/// Replaces the pass's two targets with empty ones of `size` pixels.
fn resize_images(images: &mut Assets<Image>, size: UVec2) {
    for (handle, format) in [(BACK_FACES_IMAGE, COLOR_FORMAT), (DEPTH_IMAGE, DEPTH_FORMAT)] {
        let mut image = Image::new_uninit(
            Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            TextureDimension::D2,
            format,
            RenderAssetUsages::default(),
        );
        image.texture_descriptor.usage =
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        images.insert(&handle, image).expect("a UUID handle is always valid");
    }
}

/// Makes the images as large as the largest viewport, and gives each camera a depth prepass.
///
/// While no mesh needs them, the images are one pixel.
fn fit_to_cameras<M: Material>(
    mut commands: Commands,
    cameras: Query<(Entity, &Camera, Has<DepthPrepass>), With<Camera3d>>,
    meshes: Query<(), With<MeshMaterial3d<M>>>,
    mut images: ResMut<Assets<Image>>,
    mut materials: ResMut<Assets<M>>,
) {
    let mut size = UVec2::ONE;
    if !meshes.is_empty() {
        for (entity, camera, has_depth_prepass) in &cameras {
            size = size.max(camera.physical_viewport_size().unwrap_or_default());
            if !has_depth_prepass {
                commands.entity(entity).try_insert(DepthPrepass);
            }
        }
    }
    if images.get(&BACK_FACES_IMAGE).is_none_or(|image| image.size() != size) {
        resize_images(&mut images, size);
        // Their bind groups hold the old image. Visiting a material mutably has Bevy prepare it again.
        for _material in materials.iter_mut() {}
    }
}
