//! Where the viewers are, and the level of detail that each mesh has for them.

use std::sync::Arc;

use bevy::math::DVec3;
use bevy::prelude::*;
use wold_mesh::LodLevel;

use crate::ObjectSettings;
use bevy_wold_world::{Viewer, WorldOrigin};

/// A mesh gets coarser only this far past where it gets finer, so that it does not flicker.
const MARGIN: f32 = 1.15;

struct Eye {
    translation: Vec3,
    /// Pixels across a metre that is a metre away, over the pixels of error allowed.
    sharpness: f32,
    is_orthographic: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Eyes(Vec<Eye>);

impl Eyes {
    pub(crate) fn positions(&self, origin: WorldOrigin) -> Vec<DVec3> {
        self.0.iter().map(|eye| origin.to_world(eye.translation)).collect()
    }

    /// How many times the allowed error a metre at `translation` is, for whoever sees it best.
    pub(crate) fn pixels_per_metre(&self, translation: Vec3) -> f32 {
        let seen = |eye: &Eye| {
            eye.sharpness
                / if eye.is_orthographic {
                    1.0
                } else {
                    eye.translation.distance(translation).max(0.01)
                }
        };
        self.0.iter().filter(|eye| eye.sharpness > 0.0).map(seen).fold(0.0, f32::max)
    }
}

pub(crate) fn find_eyes(
    viewers: Query<(Entity, Option<&Camera>), With<Viewer>>,
    transforms: TransformHelper,
    settings: Res<ObjectSettings>,
    mut eyes: ResMut<Eyes>,
) {
    let found = viewers.iter().filter_map(|(entity, camera)| {
        let translation = transforms.compute_global_transform(entity).ok()?.translation();
        let lens = camera.and_then(|camera| {
            Some((camera.clip_from_view(), camera.physical_viewport_size()?.y as f32))
        });
        let pixels = lens
            .map_or(0.0, |(clip_from_view, height)| clip_from_view.y_axis.y.abs() * height / 2.0);
        let is_orthographic =
            lens.is_some_and(|(clip_from_view, _)| clip_from_view.w_axis.w == 1.0);
        translation.is_finite().then_some(Eye {
            translation,
            sharpness: pixels / settings.error_pixels.max(1e-3),
            is_orthographic,
        })
    });
    eyes.0 = found.collect();
}

/// The levels of a mesh that has several.
#[derive(Component)]
pub(crate) struct Lods {
    levels: Arc<[LodLevel<Handle<Mesh>>]>,
    current: usize,
}

impl Lods {
    pub(crate) fn first(
        levels: &Arc<[LodLevel<Handle<Mesh>>]>,
        pixels_per_metre: f32,
    ) -> (Mesh3d, Option<Self>) {
        let current = coarsest(levels, pixels_per_metre);
        (
            Mesh3d(levels[current].shape.clone()),
            (levels.len() > 1).then(|| Self { levels: Arc::clone(levels), current }),
        )
    }
}

fn coarsest(levels: &[LodLevel<Handle<Mesh>>], pixels_per_metre: f32) -> usize {
    levels.iter().rposition(|level| level.error * pixels_per_metre <= 1.0).unwrap_or(0)
}

pub(crate) fn choose_levels(
    mut meshes: Query<(&mut Lods, &mut Mesh3d, &GlobalTransform, &bevy::camera::primitives::Aabb)>,
    eyes: Res<Eyes>,
) {
    for (mut lods, mut mesh, transform, bounds) in &mut meshes {
        let matrix = transform.affine().matrix3;
        let scale = matrix
            .x_axis
            .length_squared()
            .max(matrix.y_axis.length_squared())
            .max(matrix.z_axis.length_squared())
            .sqrt();
        let pixels = scale * eyes.pixels_per_metre(transform.transform_point(bounds.center.into()));
        let level = lods
            .current
            .clamp(coarsest(&lods.levels, pixels * MARGIN), coarsest(&lods.levels, pixels));
        // A game that has put in a mesh of its own keeps it.
        if level != lods.current && mesh.0 == lods.levels[lods.current].shape {
            (mesh.0, lods.current) = (lods.levels[level].shape.clone(), level);
        }
    }
}
