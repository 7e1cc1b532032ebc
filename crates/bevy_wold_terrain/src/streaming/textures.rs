//! Loads the textures of a world's ground materials, as sharp as their pool allows.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_wold_render::Renderer;
use bevy_wold_render::terrain::MaterialTextures;
use bevy_wold_world::StreamContext;
use wold_core::ContentId;
use wold_format::{Manifest, TexelEncoding, TextureLayout};
use wold_stream::Pool;

use super::{StreamedTerrain, TerrainKey};
use crate::loading;

/// The textures of one world's ground materials.
pub(crate) struct GroundTextures {
    pub(crate) gpu: Arc<MaterialTextures>,
    /// A bit for each material whose texture has been uploaded.
    pub(crate) uploaded: u32,
    /// The file that each material's texture has been, or is being, loaded from.
    files: Vec<Option<ContentId>>,
    /// The manifest and the hard limit that it was last brought up to date with.
    manifest: Arc<Manifest>,
    hard_limit: u64,
}

impl GroundTextures {
    /// Brings `textures` up to date with the world's latest bake and budget, and starts the loads that this takes.
    pub(super) fn update(
        textures: &mut Option<Self>,
        context: &mut StreamContext<StreamedTerrain>,
        renderer: &Renderer,
    ) {
        let manifest = Arc::clone(context.manifest());
        let hard_limit = context.limits(Pool::GROUND_TEXTURES).hard;
        let is_current =
            |old: &Self| Arc::ptr_eq(&old.manifest, &manifest) && old.hard_limit == hard_limit;
        if textures.as_ref().is_some_and(is_current) {
            return;
        }

        let layout = layout_of(&manifest, hard_limit, renderer);
        let mut updated = match textures.take().filter(|old| *old.gpu.layout() == layout) {
            Some(old) => Self { manifest, hard_limit, ..old },
            None => Self::allocate(layout, manifest, hard_limit, renderer),
        };
        for (index, material) in updated.manifest.materials.iter().enumerate() {
            if updated.files[index].replace(material.texture) != Some(material.texture) {
                let key = TerrainKey::Texture(index);
                context.drop_loads(|loading| loading == key);
                let job = loading::texture(
                    context.files(),
                    Arc::clone(&updated.gpu),
                    index,
                    material.texture,
                );
                context.start_load(key, job);
            }
        }
        *textures = Some(updated);
    }

    /// Makes room for every texture, and says so if the budget has lowered any.
    fn allocate(
        layout: TextureLayout,
        manifest: Arc<Manifest>,
        hard_limit: u64,
        renderer: &Renderer,
    ) -> Self {
        let authored =
            manifest.materials.iter().map(|material| (&*material.name, material.texture_size));
        if let Some((cause, help)) = layout.lowering(authored) {
            warn!("{cause}\n  help: {help}");
        }
        Self {
            gpu: Arc::new(MaterialTextures::new(renderer, layout)),
            uploaded: 0,
            files: vec![None; manifest.materials.len()],
            manifest,
            hard_limit,
        }
    }

    /// The graphics memory that they take.
    pub(super) fn bytes(&self) -> u64 {
        self.gpu.layout().bytes()
    }

    /// How many of them are drawn smaller than they were baked.
    pub(super) fn lowered_count(&self) -> usize {
        let pairs = self.manifest.materials.iter().zip(&self.gpu.layout().places);
        pairs.filter(|(material, place)| place.size < material.texture_size).count()
    }
}

/// How a world's textures lie on this GPU, within `budget` bytes.
fn layout_of(manifest: &Manifest, budget: u64, renderer: &Renderer) -> TextureLayout {
    let sizes: Vec<u32> = manifest.materials.iter().map(|material| material.texture_size).collect();
    let encoding = if renderer.prefers_block_compression() {
        manifest.texture_encoding
    } else {
        TexelEncoding::Plain
    };
    TextureLayout::new(&sizes, encoding, budget)
}
