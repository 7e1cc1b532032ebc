//! Where the viewers are, and the LOD that each mesh has for them.

use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold_world::{Quality, Viewer, WorldOrigin};
use wold_mesh::LodLevel;

use crate::ObjectSettings;

/// A mesh gets coarser only this many times as far away as it gets finer, so that it does not flicker.
pub(crate) const HYSTERESIS: f32 = 1.15;
/// Anything nearer to a viewer than this many metres counts as this near.
const MIN_DISTANCE: f32 = 0.01;

/// What LOD selection needs to know of one [`Viewer`].
struct LodViewer {
    translation: Vec3,
    /// The pixels that a metre covers from a metre away, divided by the pixels of error allowed.
    /// It is 0 for a viewer that is no camera.
    lod_scale: f32,
    /// The share of the picture's height that a metre covers from a metre away.
    height_share: f32,
    is_orthographic: bool,
}

impl LodViewer {
    fn new(translation: Vec3, camera: Option<&Camera>, error_pixels: f32) -> Self {
        let mut viewer =
            Self { translation, lod_scale: 0.0, height_share: 0.0, is_orthographic: false };
        if let Some(camera) = camera
            && let Some(viewport) = camera.physical_viewport_size()
        {
            let clip_from_view = camera.clip_from_view();
            viewer.height_share = clip_from_view.y_axis.y.abs() / 2.0;
            let focal_pixels = viewer.height_share * viewport.y as f32;
            viewer.lod_scale = focal_pixels / error_pixels.max(1e-3);
            viewer.is_orthographic = clip_from_view.w_axis.w == 1.0;
        }
        viewer
    }

    /// How large a metre at `translation` looks.
    fn apparent_size(&self, translation: Vec3) -> ApparentSize {
        let size = ApparentSize { pixels: self.lod_scale, height_share: self.height_share };
        if self.is_orthographic {
            size
        } else {
            size.times(self.translation.distance(translation).max(MIN_DISTANCE).recip())
        }
    }
}

/// How large a metre looks to a camera.
#[derive(Clone, Copy, Default)]
pub(crate) struct ApparentSize {
    /// The pixels that it covers, divided by the pixels of error allowed.
    pub(crate) pixels: f32,
    /// The share of the picture's height that it covers.
    pub(crate) height_share: f32,
}

impl ApparentSize {
    /// So large that only the finest level of anything will do.
    pub(crate) const CLOSE_UP: Self = Self { pixels: f32::MAX, height_share: f32::MAX };

    /// How large something `factor` times as long looks.
    pub(crate) fn times(self, factor: f32) -> Self {
        Self { pixels: self.pixels * factor, height_share: self.height_share * factor }
    }

    fn max(self, other: Self) -> Self {
        Self {
            pixels: self.pixels.max(other.pixels),
            height_share: self.height_share.max(other.height_share),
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

    /// The largest that a metre at `translation` looks to any camera.
    pub(crate) fn apparent_size(&self, translation: Vec3) -> ApparentSize {
        let sizes = self.0.iter().map(|viewer| viewer.apparent_size(translation));
        sizes.fold(ApparentSize::default(), ApparentSize::max)
    }
}

/// Fills [`LodViewers`]. It runs before transforms propagate, so it works out global transforms itself.
pub(crate) fn gather_viewers(
    viewers: Query<(Entity, Option<&Camera>), With<Viewer>>,
    transforms: TransformHelper,
    settings: Res<ObjectSettings>,
    quality: Res<Quality>,
    mut gathered: ResMut<LodViewers>,
) {
    let error_pixels = settings.error_pixels * quality.error_scale();
    gathered.0.clear();
    for (entity, camera) in &viewers {
        let Ok(transform) = transforms.compute_global_transform(entity) else { continue };
        if transform.translation().is_finite() {
            gathered.0.push(LodViewer::new(transform.translation(), camera, error_pixels));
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
pub(crate) fn max_scale(transform: &GlobalTransform) -> f32 {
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
        let pixels_per_metre = max_scale(transform) * viewers.apparent_size(centre).pixels;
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
