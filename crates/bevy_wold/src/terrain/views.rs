//! Where the viewers are, and where they are going.

use bevy::ecs::entity::EntityHashMap;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use wold_terrain::Terrain;
use wold_terrain::lod::{Lens, View};
use wold_terrain::marks::Focus;

use crate::{Viewer, WorldOrigin};

/// A viewer with no camera sees nothing, and needs exact ground only for some tens of cells around.
const DEFAULT_FOCAL_PIXELS: f32 = 64.0;
/// A viewer faster than this many metres a second has teleported.
const TELEPORT_SPEED: f64 = 5000.0;
/// Velocity is averaged over about this many seconds.
const SMOOTHING: f64 = 0.25;

/// The most cameras that get masks of their own. Any more see those of the first.
pub(super) const MAX_CAMERAS: usize = 4;
/// A lens whose half height over its focal length is below this is a telescope.
const TELESCOPE: f32 = 0.17;

/// A viewer with a camera.
struct Sight {
    #[cfg_attr(not(feature = "vegetation"), expect(dead_code, reason = "only vegetation asks"))]
    entity: Entity,
    view: View,
    forward: DVec3,
    is_telescope: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Views {
    /// Places that need exact ground although no viewer is there.
    pub(crate) bodies: Vec<DVec3>,
    cameras: Vec<Sight>,
    pub(super) now: Vec<View>,
    /// The same, and then each moving view a little later.
    pub(super) now_and_soon: Vec<View>,
    /// Each viewer's last position and its velocity.
    motions: EntityHashMap<(DVec3, DVec3)>,
}

impl Views {
    /// What each camera needs masks for.
    pub(super) fn foci(&self, terrain: &Terrain) -> Vec<Focus> {
        let focus =
            |&Sight { view: View { position, lens }, forward, is_telescope, .. }: &Sight| {
                let pixels_at = |metres: f64| match lens {
                    Lens::Perspective { focal_pixels } => focal_pixels / metres.max(0.01) as f32,
                    Lens::Orthographic { pixels_per_metre, .. } => pixels_per_metre,
                };
                if let Some(hit) = is_telescope
                    .then(|| terrain.untouched().cast_ray(position, forward, 1e6))
                    .flatten()
                {
                    return Focus {
                        nearest: hit.position.xz(),
                        ahead: DVec2::ZERO,
                        pixels_per_metre: pixels_at(hit.distance),
                    };
                }
                let beneath = terrain.nearest_inside(position.xz());
                let altitude = (position.y
                    - terrain
                        .height(beneath)
                        .or(terrain.untouched_height(beneath))
                        .unwrap_or(position.y))
                .max(0.0);
                Focus {
                    nearest: position.xz() + forward.xz() * altitude / 2.0,
                    ahead: forward.xz(),
                    pixels_per_metre: pixels_at(altitude),
                }
            };
        self.cameras.iter().take(MAX_CAMERAS).map(focus).collect()
    }
}

#[cfg(feature = "vegetation")]
impl Views {
    /// Where vegetation is wanted from, and then each camera's own eye.
    pub(crate) fn eyes(
        &self,
        terrain: &Terrain,
    ) -> (Vec<wold_vegetation::Eye>, Vec<(Entity, wold_vegetation::Eye)>) {
        /// An orthographic camera counts as one with this focal length, above the ground that it looks at.
        const FOCAL_PIXELS: f32 = 1000.0;
        let eye = |&View { position, lens }: &View| match lens {
            Lens::Perspective { focal_pixels } => wold_vegetation::Eye { position, focal_pixels },
            Lens::Orthographic { pixels_per_metre, forward, .. } => {
                let ground = terrain
                    .untouched()
                    .cast_ray(position, forward, 1e6)
                    .map_or(position, |hit| hit.position);
                wold_vegetation::Eye {
                    position: ground + DVec3::Y * f64::from(FOCAL_PIXELS / pixels_per_metre),
                    focal_pixels: FOCAL_PIXELS,
                }
            }
        };
        (
            self.now_and_soon.iter().map(eye).collect(),
            self.cameras.iter().map(|sight| (sight.entity, eye(&sight.view))).collect(),
        )
    }
}

pub(crate) fn gather(
    viewers: Query<(Entity, &Viewer, &GlobalTransform, Option<&Camera>)>,
    origin: Res<WorldOrigin>,
    time: Res<Time<Real>>,
    mut views: ResMut<Views>,
) {
    let Views { bodies, cameras, now, now_and_soon, motions } = &mut *views;
    cameras.clear();
    now.clear();
    now_and_soon.clear();
    let blind = Lens::Perspective { focal_pixels: DEFAULT_FOCAL_PIXELS };
    now_and_soon.extend(bodies.iter().map(|&position| View { position, lens: blind }));
    motions.retain(|&entity, _| viewers.contains(entity));
    for (entity, viewer, transform, camera) in &viewers {
        let position = origin.to_world(transform.translation());
        if !position.is_finite() {
            continue;
        }
        let (last, velocity) = motions.entry(entity).or_insert((position, DVec3::ZERO));
        let seconds = time.delta_secs_f64();
        let latest = (position - *last) / seconds;
        *velocity = match latest.length() < TELEPORT_SPEED {
            true => velocity.lerp(latest, (seconds / SMOOTHING).min(1.0)),
            false => DVec3::ZERO,
        };
        *last = position;

        let view = View { position, lens: lens(camera, transform) };
        now.push(view);
        if let Some(clip_from_view) =
            camera.map(Camera::clip_from_view).filter(|_| transform.forward().is_finite())
        {
            let is_telescope = matches!(view.lens, Lens::Orthographic { .. })
                || clip_from_view.y_axis.y.abs() * TELESCOPE > 1.0;
            cameras.push(Sight {
                entity,
                view,
                forward: transform.forward().as_dvec3(),
                is_telescope,
            });
        }
        now_and_soon.push(view);
        let ahead = *velocity * f64::from(viewer.look_ahead);
        if ahead.length() > 1.0 {
            now_and_soon.push(View { position: position + ahead, ..view });
        }
    }
}

fn lens(camera: Option<&Camera>, transform: &GlobalTransform) -> Lens {
    let Some((clip_from_view, size)) =
        camera.and_then(|camera| Some((camera.clip_from_view(), camera.physical_viewport_size()?)))
    else {
        return Lens::Perspective { focal_pixels: DEFAULT_FOCAL_PIXELS };
    };
    let pixels = clip_from_view.y_axis.y.abs() * size.y as f32 / 2.0;
    if clip_from_view.w_axis.w == 1.0 {
        let radius = size.as_vec2().length() / 2.0 / pixels;
        Lens::Orthographic {
            pixels_per_metre: pixels,
            forward: transform.forward().as_dvec3(),
            radius,
        }
    } else {
        Lens::Perspective { focal_pixels: pixels }
    }
}
