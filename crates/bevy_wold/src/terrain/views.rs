//! Where the viewers are, and where they are going.

use bevy::ecs::entity::EntityHashMap;
use bevy::math::DVec3;
use bevy::prelude::*;
use wold_terrain::lod::{Lens, View};

use crate::{Viewer, WorldOrigin};

/// A viewer with no camera sees nothing, and needs exact ground only for some tens of cells around.
const DEFAULT_FOCAL_PIXELS: f32 = 64.0;
/// A viewer faster than this many metres a second has teleported.
const TELEPORT_SPEED: f64 = 5000.0;
/// Velocity is averaged over about this many seconds.
const SMOOTHING: f64 = 0.25;

#[derive(Resource, Default)]
pub(super) struct Views {
    pub(super) now: Vec<View>,
    /// The same, and then each moving view a little later.
    pub(super) now_and_soon: Vec<View>,
    /// Each viewer's last position and its velocity.
    motions: EntityHashMap<(DVec3, DVec3)>,
}

pub(super) fn gather(
    viewers: Query<(Entity, &Viewer, &GlobalTransform, Option<&Camera>)>,
    origin: Res<WorldOrigin>,
    time: Res<Time<Real>>,
    mut views: ResMut<Views>,
) {
    let Views { now, now_and_soon, motions } = &mut *views;
    now.clear();
    now_and_soon.clear();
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
