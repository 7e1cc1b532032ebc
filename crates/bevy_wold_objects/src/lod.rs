//! Where the viewers are, and the LOD that each mesh has for them.

use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold_world::{Viewer, WorldOrigin};
use wold_mesh::LodLevel;

use crate::ObjectSettings;

/// A mesh gets coarser only this many times as far away as it gets finer, so that it does not flicker.
const HYSTERESIS: f32 = 1.15;
/// Anything nearer to a viewer than this many metres counts as this near.
const MIN_DISTANCE: f32 = 0.01;

/// What LOD selection needs to know of one [`Viewer`].
struct LodViewer {
    translation: Vec3,
    /// The pixels that a metre covers from a metre away, divided by the pixels of error allowed.
    /// It is 0 for a viewer that is no camera.
    lod_scale: f32,
    is_orthographic: bool,
}

impl LodViewer {
    fn new(translation: Vec3, camera: Option<&Camera>, error_pixels: f32) -> Self {
        let mut viewer = Self { translation, lod_scale: 0.0, is_orthographic: false };
        if let Some(camera) = camera
            && let Some(viewport) = camera.physical_viewport_size()
        {
            let clip_from_view = camera.clip_from_view();
            let focal_pixels = clip_from_view.y_axis.y.abs() * viewport.y as f32 / 2.0;
            viewer.lod_scale = focal_pixels / error_pixels.max(1e-3);
            viewer.is_orthographic = clip_from_view.w_axis.w == 1.0;
        }
        viewer
    }

    /// The pixels that a metre at `translation` covers, divided by the pixels of error allowed.
    fn pixels_per_metre(&self, translation: Vec3) -> f32 {
        if self.is_orthographic {
            self.lod_scale
        } else {
            self.lod_scale / self.translation.distance(translation).max(MIN_DISTANCE)
        }
    }
}

/// This frame's viewers.
#[derive(Resource, Default)]
pub(crate) struct LodViewers(Vec<LodViewer>);

impl LodViewers {
    /// Where each viewer is, in world metres.
    pub(crate) fn positions(&self, origin: WorldOrigin) -> Vec<DVec3> {
        self.0.iter().map(|viewer| origin.to_world(viewer.translation)).collect()
    }

    /// The most pixels that a metre at `translation` covers for any camera, divided by the pixels of error allowed.
    pub(crate) fn pixels_per_metre(&self, translation: Vec3) -> f32 {
        let cameras = self.0.iter().filter(|viewer| viewer.lod_scale > 0.0);
        cameras.map(|camera| camera.pixels_per_metre(translation)).fold(0.0, f32::max)
    }
}

/// Fills [`LodViewers`]. It runs before transforms propagate, so it works out global transforms itself.
pub(crate) fn gather_viewers(
    viewers: Query<(Entity, Option<&Camera>), With<Viewer>>,
    transforms: TransformHelper,
    settings: Res<ObjectSettings>,
    mut gathered: ResMut<LodViewers>,
) {
    gathered.0.clear();
    for (entity, camera) in &viewers {
        let Ok(transform) = transforms.compute_global_transform(entity) else { continue };
        if transform.translation().is_finite() {
            gathered.0.push(LodViewer::new(transform.translation(), camera, settings.error_pixels));
        }
    }
}

/// The LODs of a mesh that has several, from the finest, and which of them its `Mesh3d` shows.
#[derive(Component)]
pub(crate) struct Lods {
    levels: Arc<[LodLevel<Handle<Mesh>>]>,
    current: usize,
}

impl Lods {
    /// The mesh that a new entity starts with and, if there are several levels, the component that switches them.
    pub(crate) fn initial(
        levels: &Arc<[LodLevel<Handle<Mesh>>]>,
        pixels_per_metre: f32,
    ) -> (Mesh3d, Option<Self>) {
        let current = coarsest_allowed(levels, pixels_per_metre);
        let mesh = Mesh3d(levels[current].shape.clone());
        let lods = (levels.len() > 1).then(|| Self { levels: Arc::clone(levels), current });
        (mesh, lods)
    }
}

/// The index of the coarsest level whose error on screen is within what is allowed.
fn coarsest_allowed(levels: &[LodLevel<Handle<Mesh>>], pixels_per_metre: f32) -> usize {
    levels.iter().rposition(|level| level.error * pixels_per_metre <= 1.0).unwrap_or(0)
}

/// The most that a transform stretches any of its axes.
fn max_scale(transform: &GlobalTransform) -> f32 {
    let matrix = transform.affine().matrix3;
    let squares = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec3A::length_squared);
    Vec3::from(squares).max_element().sqrt()
}

/// Gives each mesh that has [`Lods`] the level that the viewers need.
pub(crate) fn choose_levels(
    mut meshes: Query<(&mut Lods, &mut Mesh3d, &GlobalTransform, &Aabb)>,
    viewers: Res<LodViewers>,
) {
    for (mut lods, mut mesh, transform, bounds) in &mut meshes {
        let centre = transform.transform_point(bounds.center.into());
        let pixels_per_metre = max_scale(transform) * viewers.pixels_per_metre(centre);
        let finest = coarsest_allowed(&lods.levels, pixels_per_metre * HYSTERESIS);
        let coarsest = coarsest_allowed(&lods.levels, pixels_per_metre);
        let level = lods.current.clamp(finest, coarsest);

        // A game that has put in a mesh of its own keeps it.
        if level != lods.current && mesh.0 == lods.levels[lods.current].shape {
            mesh.0 = lods.levels[level].shape.clone();
            lods.current = level;
        }
    }
}
