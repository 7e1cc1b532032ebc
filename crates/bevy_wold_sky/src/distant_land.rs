//! Makes and shows the land beyond the oldest world's edge.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::math::{DVec2, DVec3};
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_world::{InWorld, Manifest, Placement, Season, WorldAnchor, WorldOrigin, spawn_task};
use wold_core::{Grid, TileKey};
use wold_sky::{DistantLand, WorldOverview};
use wold_terrain::{Terrain, Tile, TileSource};

use crate::world_sky::WorldSky;
use crate::{SkyDome, SkySettings, SkyStatus};

/// Texels along the side of the picture of the world that distant land is coloured from.
const COLOR_TEXELS: u32 = 256;
/// The colour of ground that was baked with no materials.
const BARE_COLOR: Vec3 = Vec3::splat(0.25);
/// What multiplies the colour of distant land once the grass has dried.
const DRY_GAIN: Vec3 = Vec3::new(1.35, 0.95, 0.85);

/// The mean linear colour of each of a world's materials.
pub(crate) fn palette(manifest: &Manifest) -> Vec<Vec3> {
    manifest.materials.iter().map(|material| material.color.into()).collect()
}

/// All that distant land is made from.
#[derive(Clone)]
struct Source {
    world: Entity,
    grid: Grid,
    roots: Vec<(TileKey, Arc<Tile>)>,
    palette: Vec<Vec3>,
    sea_level: Option<f32>,
}

impl TileSource for Source {
    fn tile(&self, key: TileKey) -> Option<Arc<Tile>> {
        self.roots.iter().find(|(root, _)| *root == key).map(|(_, tile)| Arc::clone(tile))
    }
}

impl Source {
    /// A world's root tiles, once all have loaded.
    fn of(world: Entity, streamed: &StreamedTerrain, sea_level: Option<f32>) -> Option<Self> {
        let terrain = streamed.stream().terrain();
        let grid = *terrain.grid();
        let roots =
            grid.roots().map(|key| Some((key, terrain.tile(key)?))).collect::<Option<_>>()?;
        Some(Self { world, grid, roots, palette: palette(streamed.manifest()), sea_level })
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let mut roots = self.roots.iter().zip(&other.roots);
        self.world == other.world
            && self.sea_level == other.sea_level
            && roots.all(|((_, mine), (_, theirs))| Arc::ptr_eq(mine, theirs))
    }

    /// The land's mesh and its colours, unless the sea covers it all.
    fn build(&self) -> Option<(Mesh, Image)> {
        let terrain = Terrain::new(&self.grid, self);
        let area = terrain.area();
        let height =
            |position: DVec2| terrain.untouched_height(position).unwrap_or_default() as f32;
        let land =
            DistantLand::new(&WorldOverview { area, height: &height, sea_level: self.sea_level });
        if land.indices.is_empty() {
            return None;
        }
        let usage = RenderAssetUsages::RENDER_WORLD;
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, usage)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, land.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, land.uvs)
            .with_inserted_indices(Indices::U32(land.indices))
            .with_computed_smooth_normals();

        let mut texels = Vec::new();
        for index in 0..COLOR_TEXELS * COLOR_TEXELS {
            let uv = (uvec2(index % COLOR_TEXELS, index / COLOR_TEXELS).as_dvec2() + 0.5)
                / f64::from(COLOR_TEXELS);
            let color = terrain
                .distant_color(area.low + uv * area.size(), &self.palette)
                .unwrap_or(BARE_COLOR);
            texels.extend(Srgba::from(LinearRgba::from_vec3(color)).to_u8_array());
        }
        let size = Extent3d { width: COLOR_TEXELS, height: COLOR_TEXELS, depth_or_array_layers: 1 };
        let mut image =
            Image::new(size, TextureDimension::D2, texels, TextureFormat::Rgba8UnormSrgb, usage);
        image.sampler = bevy::image::ImageSampler::linear();
        Some((mesh, image))
    }
}

/// The distant land that is shown, and any that is being made.
#[derive(Default)]
pub(crate) struct DistantLandState {
    source: Option<Source>,
    task: Option<Task<Option<(Mesh, Image)>>>,
    entity: Option<Entity>,
}

/// Marks the entity of the distant land.
#[derive(Component)]
pub(crate) struct DistantLandMesh;

/// What it takes to show distant land.
#[derive(SystemParam)]
pub(crate) struct Spawner<'w, 's> {
    commands: Commands<'w, 's>,
    meshes: ResMut<'w, Assets<Mesh>>,
    images: ResMut<'w, Assets<Image>>,
    materials: ResMut<'w, Assets<StandardMaterial>>,
    origin: Res<'w, WorldOrigin>,
}

impl Spawner<'_, '_> {
    fn spawn(&mut self, source: &Source, mesh: Mesh, colors: Image) -> Entity {
        let material = StandardMaterial {
            base_color_texture: Some(self.images.add(colors)),
            perceptual_roughness: 1.0,
            reflectance: 0.1,
            ..default()
        };
        let middle = Terrain::new(&source.grid, source).area().centre();
        let placement = Placement::at(DVec3::new(middle.x, 0.0, middle.y));
        let drawn = (Mesh3d(self.meshes.add(mesh)), MeshMaterial3d(self.materials.add(material)));
        let anchor = WorldAnchor::with_transform(placement, *self.origin);
        self.commands
            .spawn((DistantLandMesh, drawn, anchor, NotShadowCaster, InWorld(source.world)))
            .id()
    }

    fn despawn(&mut self, entity: Option<Entity>) {
        if let Some(mut entity) = entity.and_then(|entity| self.commands.get_entity(entity).ok()) {
            entity.try_despawn();
        }
    }
}

/// Makes the distant land again whenever the world's root tiles change. The old land stays until then.
pub(crate) fn update_distant_land(
    mut state: Local<DistantLandState>,
    mut status: ResMut<SkyStatus>,
    mut spawner: Spawner,
    terrains: Query<&StreamedTerrain>,
    world: Res<WorldSky>,
    settings: Res<SkySettings>,
    dome: Res<SkyDome>,
) {
    let entity = world.entity.filter(|_| settings.visible && dome.draws_distant_land);
    let wanted = entity
        .and_then(|entity| Source::of(entity, terrains.get(entity).ok()?, world.sky.sea_level));
    let Some(wanted) = wanted else {
        spawner.despawn(std::mem::take(&mut *state).entity);
        status.is_making_distant_land = false;
        return;
    };

    if state.source.as_ref().is_none_or(|source| !source.is_same_as(&wanted)) {
        let source = wanted.clone();
        state.task = Some(spawn_task(async move { source.build() }));
        state.source = Some(wanted.clone());
    }
    if let Some(built) = state.task.as_mut().and_then(check_ready) {
        state.task = None;
        spawner.despawn(state.entity);
        state.entity = built.map(|(mesh, colors)| spawner.spawn(&wanted, mesh, colors));
    }
    status.is_making_distant_land = state.task.is_some();
}

/// Has the distant land dry out with the grass.
pub(crate) fn tint_for_season(
    lands: Query<&MeshMaterial3d<StandardMaterial>, With<DistantLandMesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    season: Res<Season>,
) {
    // Rounding spares the material a change in every frame.
    let dryness = (season.state().dryness * 64.0).round() / 64.0;
    let tint = LinearRgba::from_vec3(Vec3::ONE.lerp(DRY_GAIN, dryness)).into();
    for handle in &lands {
        if let Some(mut material) = materials.get_mut(handle)
            && material.base_color != tint
        {
            material.base_color = tint;
        }
    }
}
