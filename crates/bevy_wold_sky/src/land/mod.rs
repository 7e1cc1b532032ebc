//! Keeps the clipmap of the land round the first camera, for far shadows, sky visibility and shelter.

mod occluders;
mod sources;

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold_render::outdoors::Occluder;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_world::{Quality, Season, SnowCover, Viewer, WorldOrigin};
use wold_core::noise::smoothstep;
use wold_sky::land::{FINEST_TEXEL, LEVEL_REACH, Land, LandClipmap, LandLevel};
use wold_terrain::{Area, Terrain};

use self::sources::{KnownTiles, KnownTrees, Trees};
use crate::cameras::GivenBySky;
use crate::world_sky::WorldSky;

/// The blocks of the clipmap that are filled in a second, and at least in each frame.
const BLOCKS_PER_SECOND: f32 = 4000.0;
const MIN_BLOCKS_PER_FRAME: usize = 32;
/// The most that are filled in a frame. That many are whenever the camera does not draw.
const MAX_BLOCKS_PER_FRAME: usize = 1200;
/// The ground's colour is averaged over about this many metres round the camera.
const BOUNCE_RADIUS: f64 = 25.0;
/// The eye adapts to the canopy within this many metres.
const METERING_RADIUS: f64 = 14.0;
const SNOW_COLOR: Vec3 = Vec3::splat(0.7);

/// The systems that keep [`LandAround`] up to date, in `Last`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LandSystems;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<occluders::OccluderSearch>()
        .add_observer(occluders::note_new_mesh)
        .add_systems(Last, (update_land, occluders::find_occluders).chain().in_set(LandSystems));
}

/// How the sky is doing.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct SkyStatus {
    /// Whether far shadows, shade and shelter have yet to catch up with what is loaded.
    pub is_shading: bool,
    /// Whether the land beyond the world's edge is still being made.
    pub is_making_distant_land: bool,
}

impl SkyStatus {
    /// Whether a picture that is taken now is complete.
    pub fn is_settled(&self) -> bool {
        !self.is_shading && !self.is_making_distant_land
    }
}

/// The land round the first camera.
#[derive(Resource)]
pub(crate) struct LandAround {
    /// The x and z in the world that the clipmap is centred on.
    pub(crate) focus: DVec2,
    /// The camera's height.
    eye_height: f32,
    /// The number of the first of `levels`.
    pub(crate) finest_level: usize,
    /// The levels of the clipmap that can be used, from the finest.
    pub(crate) levels: Vec<LandLevel>,
    pub(crate) occluders: Arc<[Occluder]>,
    /// The mean linear colour of the ground round the focus, which it bounces into the shade.
    pub(crate) ground_color: Vec3,
    /// The share of the leaves that have fallen.
    fallen_leaves: f32,
    /// Whether the camera that it follows is active.
    is_seen: bool,
}

impl Default for LandAround {
    fn default() -> Self {
        Self {
            focus: DVec2::ZERO,
            eye_height: 0.0,
            finest_level: 0,
            levels: Vec::new(),
            occluders: default(),
            ground_color: vec3(0.14, 0.15, 0.08),
            fallen_leaves: 0.0,
            is_seen: false,
        }
    }
}

impl LandAround {
    /// The share of a light that hills let through to the camera. It fades over a few degrees.
    pub(crate) fn light_at_eye(&self, to_light: Vec3) -> f32 {
        let bearing = to_light.xz().normalize_or(Vec2::X).as_dvec2();
        let mut horizon_slope = -1.0_f32;
        // Each level gives the outer half of its reach.
        for level in &self.levels {
            for texels in (LEVEL_REACH as u32 / 2..LEVEL_REACH as u32).step_by(4) {
                let metres = f64::from(texels) * level.texel_metres;
                let rise = level.nearest(self.focus + bearing * metres).height - self.eye_height;
                horizon_slope = horizon_slope.max(rise / metres as f32);
            }
        }
        smoothstep(-0.06, 0.02, to_light.y / to_light.xz().length().max(1e-3) - horizon_slope)
    }

    /// The share of the sky that leaves or rock hide from an eye. It changes smoothly as the eye moves.
    pub(crate) fn cover_over(&self, eye: DVec3) -> f32 {
        let has_single_trees = |level: &&LandLevel| level.texel_metres == 1.0;
        let Some(level) = self.levels.iter().find(has_single_trees) else { return 0.0 };
        if level.area().distance(eye.xz()) > 0.0 {
            return 0.0;
        }
        let mut cover = 0.0;
        let mut total_weight = 0.0;
        // Every second texel is enough.
        let around = Area::around(eye.xz() / 2.0, METERING_RADIUS / 2.0);
        let places = wold_core::Rect {
            first: around.low.as_ivec2().into(),
            last: around.high.as_ivec2().into(),
        };
        for place in places.points() {
            let position = 2.0 * IVec2::from(place).as_dvec2();
            let weight =
                (1.0 - position.distance(eye.xz()) / (METERING_RADIUS - 2.0)).max(0.0) as f32;
            let land = level.nearest(position);
            let above_ground = eye.y as f32 - land.height;
            let under_crowns =
                smoothstep(land.canopy_metres() + 0.1, 0.4 * land.canopy_metres(), above_ground);
            let underground = smoothstep(-1.0, -4.0, above_ground);
            cover += weight * (land.cover(self.fallen_leaves) * under_crowns).max(underground);
            total_weight += weight;
        }
        smoothstep(0.1, 0.8, cover / total_weight)
    }
}

/// What is kept from frame to frame of one world's ground.
#[derive(Default)]
struct ClipmapState {
    /// The [`StreamedTerrain::generation`] that it is of, and the height beyond that world's edge.
    source: (u64, f32),
    clipmap: LandClipmap,
    tiles: KnownTiles,
    trees: KnownTrees,
}

/// What the clipmap follows, and what it is made from.
#[derive(SystemParam)]
struct LandInputs<'w, 's> {
    cameras: Query<
        'w,
        's,
        (&'static Camera, &'static GlobalTransform, &'static GivenBySky, Has<Viewer>),
    >,
    terrains: Query<'w, 's, &'static StreamedTerrain>,
    trees: Trees<'w, 's>,
    world: Res<'w, WorldSky>,
    origin: Res<'w, WorldOrigin>,
    quality: Res<'w, Quality>,
    season: Res<'w, Season>,
    snow: Res<'w, SnowCover>,
    time: Res<'w, Time<Real>>,
}

fn update_land(
    mut around: ResMut<LandAround>,
    mut status: ResMut<SkyStatus>,
    mut state: Local<ClipmapState>,
    inputs: LandInputs,
) {
    // Of several cameras, an active viewer with the lowest order counts.
    let outdoors = inputs.cameras.iter().filter(|(_, _, given, _)| given.is_outdoors);
    let first = outdoors
        .min_by_key(|(camera, .., is_viewer)| (!camera.is_active, !is_viewer, camera.order));
    let streamed =
        inputs.world.entity.and_then(|world| Some((world, inputs.terrains.get(world).ok()?)));
    let Some(((camera, transform, ..), (world, streamed))) = first.zip(streamed) else {
        *state = default();
        *around = default();
        status.is_shading = false;
        return;
    };
    let source = (streamed.generation(), inputs.world.lowland());
    if state.source != source {
        *state = ClipmapState { source, ..default() };
    }

    let ClipmapState { clipmap, tiles, trees, .. } = &mut *state;
    let terrain = streamed.stream().terrain();
    let eye = inputs.origin.to_world(transform.translation());
    if !eye.is_finite() {
        return;
    }
    let focus = terrain.nearest_inside(eye.xz());
    tiles.mark_changes(streamed.stream(), clipmap);
    let ground = terrain.untouched_height(focus).unwrap_or_default();
    let finest_wanted =
        finest_level_from(eye.distance(DVec3::new(focus.x, ground, focus.y)), *inputs.quality);
    let are_trees_known = finest_wanted > 1
        || trees.mark_changes(&inputs.trees, world, streamed, focus, camera.is_active, clipmap);

    let land = Land { terrain, floor: inputs.world.lowland(), crowns: &|area| trees.within(area) };
    let by_time = (BLOCKS_PER_SECOND * inputs.time.delta_secs()) as usize;
    let budget = if camera.is_active { by_time } else { usize::MAX };
    let budget = budget.clamp(MIN_BLOCKS_PER_FRAME, MAX_BLOCKS_PER_FRAME);
    clipmap.update(&land, focus, finest_wanted, budget);
    status.is_shading = !clipmap.is_settled() || !are_trees_known;

    (around.finest_level, around.levels) = clipmap.usable_levels(focus);
    around.focus = focus;
    around.eye_height = eye.y as f32;
    around.is_seen = camera.is_active;
    around.fallen_leaves = inputs.season.state().fallen;
    let snow = inputs.snow.depth.max(smoothstep(-200.0, 200.0, ground as f32 - inputs.snow.line));
    let bare_color =
        ground_color(&terrain, streamed, focus).unwrap_or(LandAround::default().ground_color);
    around.ground_color = bare_color.lerp(SNOW_COLOR, snow);
}

/// The finest level that is worth keeping, for an eye that is some metres from the ground.
fn finest_level_from(metres: f64, quality: Quality) -> usize {
    let finest_reach = FINEST_TEXEL * LEVEL_REACH;
    let by_distance = (metres / finest_reach).log2().max(0.0) as usize;
    by_distance.max(quality.pick([1, 0, 0, 0]))
}

/// The mean colour of the ground round a place.
fn ground_color(terrain: &Terrain, streamed: &StreamedTerrain, place: DVec2) -> Option<Vec3> {
    let palette = crate::distant_land::palette(streamed.manifest());
    let offsets = wold_core::Rect::sized([-1; 2], 3, 3);
    let colors = offsets.points().map(|offset| {
        let position = place + IVec2::from(offset).as_dvec2() * BOUNCE_RADIUS;
        terrain.distant_color(terrain.nearest_inside(position), &palette)
    });
    Some(colors.sum::<Option<Vec3>>()? / offsets.area() as f32)
}
