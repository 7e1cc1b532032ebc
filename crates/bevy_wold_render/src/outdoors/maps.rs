//! The texture array that every material can sample: Bevy's tables for area lights, and then Wold's maps.
//!
//! `bindings.wgsl` numbers the layers too.

use std::sync::{Arc, LazyLock};

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::pbr::AreaLightLuts;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;
use half::f16;
use wold_sky::SkyTable;
use wold_sky::land::{LEVEL_TEXELS, MAX_LEVELS};

use super::OutdoorFrame;

pub(super) const MAP_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
/// Texels along the side of each layer. The hook in Bevy's area lights has it too.
pub(super) const MAP_TEXELS: u32 = LEVEL_TEXELS as u32;
const SKY_LAYER: u32 = 2;
const CLOUD_LAYER: u32 = 3;
/// Each level of the land's clipmap has a layer of cover, and then one of shadow.
pub(super) const FIRST_LAND_LAYER: u32 = 4;

/// The texels of the clouds' layer.
static CLOUDS: LazyLock<Vec<[f16; 4]>> = LazyLock::new(|| {
    wold_sky::cloud_map(MAP_TEXELS as usize).into_iter().map(half_floats).collect()
});

fn half_floats(texel: Vec4) -> [f16; 4] {
    texel.to_array().map(f16::from_f32)
}

/// The maps on the GPU.
#[derive(Resource, Default)]
pub(super) struct OutdoorMaps {
    /// Bevy's own tables for area lights.
    area_light_tables: Handle<Image>,
    /// The image of the array, once it has the tables and the clouds.
    pub(super) texture: Option<Texture>,
    sky: Option<Arc<SkyTable>>,
    /// What multiplies the sky's layer to give radiance.
    pub(super) sky_scale: f32,
    /// Whether the land's layers are those of this frame's levels.
    pub(super) has_land: bool,
}

/// Has Bevy bind the maps where it would bind its tables for area lights.
pub(super) fn replace_area_light_tables(app: &mut App) {
    let layers = FIRST_LAND_LAYER + 2 * MAX_LEVELS as u32;
    let size = Extent3d { width: MAP_TEXELS, height: MAP_TEXELS, depth_or_array_layers: layers };
    let mut image =
        Image::new_uninit(size, TextureDimension::D2, MAP_FORMAT, RenderAssetUsages::all());
    image.texture_descriptor.label = Some("wold outdoor maps");
    image.texture_descriptor.usage |= TextureUsages::STORAGE_BINDING;
    let mut sampler = ImageSamplerDescriptor::linear();
    sampler.set_address_mode(ImageAddressMode::Repeat);
    image.sampler = ImageSampler::Descriptor(sampler);
    let maps = app.world_mut().resource_mut::<Assets<Image>>().add(image);

    let render_world = app.sub_app_mut(RenderApp).world_mut();
    let tables = std::mem::replace(&mut render_world.resource_mut::<AreaLightLuts>().image, maps);
    render_world.resource_mut::<OutdoorMaps>().area_light_tables = tables;
}

/// Fills the layers that never change into a new texture, and uploads the sky's table when it has changed.
pub(super) fn prepare_maps(
    mut maps: ResMut<OutdoorMaps>,
    frame: Res<OutdoorFrame>,
    bound: Res<AreaLightLuts>,
    images: Res<RenderAssets<GpuImage>>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
) {
    let Some(GpuImage { texture, .. }) = images.get(&bound.image) else {
        maps.texture = None;
        return;
    };
    if maps.texture.as_ref().is_none_or(|filled| filled.id() != texture.id()) {
        if let Some(tables) = images.get(&maps.area_light_tables) {
            let mut encoder = device.create_command_encoder(&default());
            let source = tables.texture.as_image_copy();
            encoder.copy_texture_to_texture(source, texture.as_image_copy(), tables.texture.size());
            queue.submit([encoder.finish()]);
        }
        write_layer(&queue, texture, CLOUD_LAYER, MAP_TEXELS, bytemuck::cast_slice(&CLOUDS));
        maps.texture = Some(texture.clone());
        maps.sky = None;
    }

    if let Some(sky) = &frame.sky
        && maps.sky.as_ref().is_none_or(|uploaded| !Arc::ptr_eq(uploaded, sky))
    {
        let brightest = sky.0.iter().map(|radiance| radiance.max_element()).fold(1e-9, f32::max);
        let texels: Vec<[f16; 4]> =
            sky.0.iter().map(|radiance| half_floats((radiance / brightest).extend(1.0))).collect();
        write_layer(
            &queue,
            texture,
            SKY_LAYER,
            SkyTable::COLUMNS as u32,
            bytemuck::cast_slice(&texels),
        );
        maps.sky = Some(Arc::clone(sky));
        maps.sky_scale = brightest;
    }
}

/// Writes a square with some texels along its `side` into the corner of a layer.
pub(super) fn write_layer(
    queue: &RenderQueue,
    texture: &Texture,
    layer: u32,
    side: u32,
    bytes: &[u8],
) {
    let origin = Origin3d { x: 0, y: 0, z: layer };
    let bytes_per_row = Some(bytes.len() as u32 / side);
    queue.write_texture(
        TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
        bytes,
        TexelCopyBufferLayout { bytes_per_row, ..default() },
        Extent3d { width: side, height: side, depth_or_array_layers: 1 },
    );
}

/// A view of one layer of a texture array.
pub(super) fn layer_view(texture: &Texture, layer: u32) -> TextureView {
    texture.create_view(&TextureViewDescriptor {
        dimension: Some(TextureViewDimension::D2),
        base_array_layer: layer,
        array_layer_count: Some(1),
        ..default()
    })
}
