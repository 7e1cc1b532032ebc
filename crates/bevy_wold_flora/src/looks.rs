//! The textures and materials that all 3D plants of one DNA share.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::material::OpaqueRendererMethod;
use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, Extent3d, TextureDimension, TextureFormat};
use bevy::render::renderer::RenderAdapterInfo;
use bevy::shader::ShaderRef;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use wold_flora::{Bitmap, Dna};

use crate::PlantDna;
use crate::asset::Genomes;
use crate::wind::Blowing;

pub(crate) type PlantMaterial = ExtendedMaterial<StandardMaterial, Swaying>;

/// `solid.wgsl` mirrors this.
#[derive(Asset, AsBindGroup, Reflect, Clone, Debug, Default, PartialEq)]
pub(crate) struct Swaying {
    #[uniform(100)]
    wind: Blowing,
    #[uniform(100)]
    sway: Vec4,
}

impl MaterialExtension for Swaying {
    fn vertex_shader() -> ShaderRef {
        "embedded://bevy_wold_flora/solid.wgsl".into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        Self::vertex_shader()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        Self::vertex_shader()
    }
}

#[derive(Resource, Default)]
pub(crate) struct Looks(HashMap<AssetId<PlantDna>, Look>);

#[derive(Default)]
struct Look {
    /// The wood's and the foliage's.
    materials: Option<[Handle<PlantMaterial>; 2]>,
    /// What the latest textures were, or are being, painted from.
    painted: Option<Dna>,
    painting: Option<Task<[Image; 3]>>,
    /// The DNA's revision that all is up to date with.
    revision: u64,
}

impl Looks {
    pub(crate) fn want(&mut self, dna: AssetId<PlantDna>) {
        self.0.entry(dna).or_default();
    }

    /// Its materials, once it has any, and whether they are being painted again.
    pub(crate) fn get(
        &self,
        dna: AssetId<PlantDna>,
    ) -> Option<(&[Handle<PlantMaterial>; 2], bool)> {
        let look = self.0.get(&dna)?;
        Some((look.materials.as_ref()?, look.painting.is_some()))
    }
}

pub(crate) fn paint(
    mut looks: ResMut<Looks>,
    genomes: Genomes,
    wind: Res<Blowing>,
    adapter: Res<RenderAdapterInfo>,
    mut images: ResMut<Assets<Image>>,
    mut materials: ResMut<Assets<PlantMaterial>>,
) {
    looks.0.retain(|&id, look| {
        let Some((dna, revision)) = genomes.get(id) else { return false };
        let swaying =
            || Swaying { wind: *wind, sway: Vec3::from(dna.sway()).extend(dna.height.max(0.1)) };
        if let Some(painted) = look.painting.as_mut().and_then(check_ready) {
            let handles =
                look.materials.get_or_insert_with(|| [(); 2].map(|()| materials.reserve_handle()));
            for (handle, base) in
                handles.iter().zip(surfaces(painted.map(|image| images.add(image))))
            {
                materials.insert(handle, PlantMaterial { base, extension: swaying() }).ok();
            }
            look.painting = None;
        }
        if wind.is_changed() || look.revision != revision {
            for handle in look.materials.iter().flatten() {
                if let Some(mut material) =
                    materials.get_mut(handle).filter(|material| material.extension != swaying())
                {
                    material.extension = swaying();
                }
            }
        }
        if look.revision != revision && look.painting.is_none() {
            look.revision = revision;
            if !look.painted.as_ref().is_some_and(|painted| painted.has_textures_of(dna)) {
                let (dna, anisotropy) = (
                    look.painted.insert(dna.clone()).clone(),
                    bevy_wold_render::filtering::anisotropy(&adapter),
                );
                look.painting = Some(AsyncComputeTaskPool::get().spawn(async move {
                    let textures = dna.textures();
                    let sampler = ImageSamplerDescriptor {
                        address_mode_u: ImageAddressMode::Repeat,
                        address_mode_v: ImageAddressMode::Repeat,
                        ..ImageSamplerDescriptor::linear()
                    };
                    let bark =
                        ImageSamplerDescriptor { anisotropy_clamp: anisotropy, ..sampler.clone() };
                    // Below 32 pixels the atlas's cells run together, and cards would show as squares.
                    let foliage = ImageSamplerDescriptor { lod_max_clamp: 5.0, ..sampler };
                    [
                        image(textures.bark.mipmaps(true), true, bark.clone()),
                        image(textures.bark_normals.mipmaps(false), false, bark),
                        image(textures.foliage.masked_mipmaps(), true, foliage),
                    ]
                }));
            }
        }
        true
    });
}

fn surfaces([bark, normals, foliage]: [Handle<Image>; 3]) -> [StandardMaterial; 2] {
    let matte = StandardMaterial {
        perceptual_roughness: 0.9,
        reflectance: 0.15,
        opaque_render_method: OpaqueRendererMethod::Forward,
        ..default()
    };
    [
        StandardMaterial {
            base_color_texture: Some(bark),
            normal_map_texture: Some(normals),
            ..matte.clone()
        },
        StandardMaterial {
            // Bevy takes what passes through a leaf from what it reflects, so this gives some back.
            base_color: LinearRgba::gray(1.3).into(),
            base_color_texture: Some(foliage),
            alpha_mode: AlphaMode::Mask(0.5),
            diffuse_transmission: 0.25,
            // Both sides are drawn, and `double_sided` is left off so that neither flips the normal.
            cull_mode: None,
            ..matte
        },
    ]
}

pub(crate) fn image(levels: Vec<Bitmap>, is_srgb: bool, sampler: ImageSamplerDescriptor) -> Image {
    let size = Extent3d {
        width: levels[0].size[0] as u32,
        height: levels[0].size[1] as u32,
        depth_or_array_layers: 1,
    };
    let format = if is_srgb { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let mut image =
        Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::RENDER_WORLD);
    image.texture_descriptor.mip_level_count = levels.len() as u32;
    image.data = Some(
        levels.into_iter().map(|level| level.pixels.into_flattened()).collect::<Vec<_>>().concat(),
    );
    image.sampler = ImageSampler::Descriptor(sampler);
    image
}
