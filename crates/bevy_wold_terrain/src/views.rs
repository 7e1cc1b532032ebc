//! Where the viewers are, and where they are going.

use bevy::ecs::entity::EntityHashMap;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold_render::terrain::MAX_CLIPMAPS;
use bevy_wold_world::{Quality, Viewer, WorldOrigin};
use wold_terrain::lod::{Lens, LodView};
use wold_terrain::primitives::ClipmapFocus;
use wold_terrain::{Area, Terrain};

/// A viewer with no camera sees nothing, and needs exact ground only for some tens of cells around.
const NO_CAMERA: Lens = Lens::Perspective { focal_pixels: 64.0 };
/// A viewer faster than this many metres a second has teleported.
const TELEPORT_SPEED: f64 = 5000.0;
/// Velocity is averaged over about this many seconds.
const SMOOTHING: f64 = 0.25;

/// A lens whose half height over its focal length is below this is a telescope.
const TELESCOPE: f32 = 0.17;
/// Metres within which a telescope's target is looked for.
const TELESCOPE_RANGE: f64 = 1e6;

/// The views that ground is loaded for in this frame, in world metres.
#[derive(Resource, Default)]
pub struct Views {
    /// Places that need exact ground although no viewer is there, such as those of physics bodies.
    ///
    /// Set it in [`TerrainSystems::Prepare`](crate::TerrainSystems::Prepare).
    pub bodies: Vec<DVec3>,
    /// The areas that those bodies collide with. Their tiles and stamps load first, and past any budget.
    pub body_areas: Vec<Area>,
    cameras: Vec<CameraView>,
    /// The 3D cameras that are no viewers, such as a minimap's. Nothing is loaded for them.
    other_cameras: Vec<(Entity, LodView)>,
    current: Vec<LodView>,
    current_and_predicted: Vec<LodView>,
    motions: EntityHashMap<Motion>,
}

/// A viewer that has a camera.
struct CameraView {
    entity: Entity,
    view: LodView,
    forward: DVec3,
    /// Whether it is orthographic or so narrow that what it looks at matters more than where it is.
    is_telescope: bool,
}

/// A viewer's position in the last frame, and its smoothed velocity.
struct Motion {
    position: DVec3,
    velocity: DVec3,
}

impl Motion {
    fn move_to(&mut self, position: DVec3, seconds: f64) {
        let velocity = (position - self.position) / seconds;
        self.position = position;
        self.velocity = if velocity.length() < TELEPORT_SPEED {
            self.velocity.lerp(velocity, (seconds / SMOOTHING).min(1.0))
        } else {
            DVec3::ZERO
        };
    }
}

impl Views {
    /// One view for each viewer.
    pub fn current(&self) -> &[LodView] {
        &self.current
    }

    /// The views of the bodies and the viewers, and of each moving viewer a little later.
    pub fn current_and_predicted(&self) -> &[LodView] {
        &self.current_and_predicted
    }

    /// The entity and the view of each viewer that has a camera.
    pub fn cameras(&self) -> impl Iterator<Item = (Entity, &LodView)> {
        self.cameras.iter().map(|camera| (camera.entity, &camera.view))
    }

    /// The entity and the view of each 3D camera that is no viewer, and so draws only what is loaded for others.
    pub fn other_cameras(&self) -> impl Iterator<Item = (Entity, &LodView)> {
        self.other_cameras.iter().map(|(entity, view)| (*entity, view))
    }

    /// Where each camera needs the stamps' masks, and how fine.
    pub(crate) fn foci(&self, terrain: &Terrain) -> Vec<ClipmapFocus> {
        self.cameras.iter().take(MAX_CLIPMAPS).map(|camera| camera.focus(terrain)).collect()
    }
}

impl CameraView {
    fn focus(&self, terrain: &Terrain) -> ClipmapFocus {
        let position = self.view.position;
        if self.is_telescope
            && let Some(hit) = terrain.untouched().cast_ray(position, self.forward, TELESCOPE_RANGE)
        {
            return ClipmapFocus {
                nearest: hit.position.xz(),
                ahead: DVec2::ZERO,
                pixels_per_metre: self.pixels_per_metre(hit.distance),
            };
        }
        let beneath = terrain.nearest_inside(position.xz());
        let ground = terrain.height(beneath).or(terrain.untouched_height(beneath));
        let altitude = ground.map_or(0.0, |ground| (position.y - ground).max(0.0));
        // The higher a camera is, the farther ahead lies the nearest ground that it shows.
        ClipmapFocus {
            nearest: position.xz() + self.forward.xz() * altitude / 2.0,
            ahead: self.forward.xz(),
            pixels_per_metre: self.pixels_per_metre(altitude),
        }
    }

    /// Pixels across a metre that is `distance` metres away.
    fn pixels_per_metre(&self, distance: f64) -> f32 {
        match self.view.lens {
            Lens::Perspective { focal_pixels } => focal_pixels / distance.max(0.01) as f32,
            Lens::Orthographic { pixels_per_metre, .. } => pixels_per_metre,
        }
    }
}

type IsOtherCamera = (With<Camera3d>, Without<Viewer>);

/// Fills [`Views`] from the viewers' transforms and cameras.
pub(crate) fn gather(
    viewers: Query<(Entity, &Viewer, &GlobalTransform, Option<&Camera>)>,
    others: Query<(Entity, &GlobalTransform, &Camera), IsOtherCamera>,
    quality: Res<Quality>,
    origin: Res<WorldOrigin>,
    time: Res<Time<Real>>,
    mut views: ResMut<Views>,
) {
    let Views { bodies, cameras, other_cameras, current, current_and_predicted, motions, .. } =
        &mut *views;
    cameras.clear();
    current.clear();
    current_and_predicted.clear();
    current_and_predicted
        .extend(bodies.iter().map(|&position| LodView { position, lens: NO_CAMERA }));
    motions.retain(|&entity, _| viewers.contains(entity));

    for (entity, viewer, transform, camera) in &viewers {
        let position = origin.to_world(transform.translation());
        if !position.is_finite() {
            continue;
        }
        let lens =
            camera.and_then(|camera| lens_of(camera, transform, *quality)).unwrap_or(NO_CAMERA);
        let view = LodView { position, lens };
        current.push(view);
        current_and_predicted.push(view);

        let motion = motions.entry(entity).or_insert(Motion { position, velocity: DVec3::ZERO });
        motion.move_to(position, time.delta_secs_f64());
        let ahead = motion.velocity * f64::from(viewer.look_ahead);
        if ahead.length() > 1.0 {
            current_and_predicted.push(LodView { position: position + ahead, lens });
        }

        let forward = transform.forward().as_dvec3();
        if let Some(camera) = camera
            && forward.is_finite()
        {
            let is_narrow = camera.clip_from_view().y_axis.y.abs() * TELESCOPE > 1.0;
            let is_telescope = is_narrow || matches!(lens, Lens::Orthographic { .. });
            cameras.push(CameraView { entity, view, forward, is_telescope });
        }
    }

    other_cameras.clear();
    for (entity, transform, camera) in &others {
        let position = origin.to_world(transform.translation());
        if let Some(lens) = lens_of(camera, transform, *quality)
            && camera.is_active
            && position.is_finite()
        {
            other_cameras.push((entity, LodView { position, lens }));
        }
    }
}

/// A camera's lens, once it knows the size of its viewport. A picture counts as no taller than `quality` allows.
fn lens_of(camera: &Camera, transform: &GlobalTransform, quality: Quality) -> Option<Lens> {
    let true_size = camera.physical_viewport_size()?.as_vec2();
    let size = true_size * (quality.max_rows() / true_size.y).min(1.0);
    let clip_from_view = camera.clip_from_view();
    let pixels = clip_from_view.y_axis.y.abs() * size.y / 2.0;
    let is_orthographic = clip_from_view.w_axis.w == 1.0;
    Some(if is_orthographic {
        Lens::Orthographic {
            pixels_per_metre: pixels,
            forward: transform.forward().as_dvec3(),
            radius: size.length() / 2.0 / pixels,
        }
    } else {
        Lens::Perspective { focal_pixels: pixels }
    })
}
