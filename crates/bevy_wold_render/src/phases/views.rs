//! The views that geometry is culled for: 3D cameras and shadow maps.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::pbr::LightEntity;
use bevy::prelude::*;
use bevy::render::view::ExtractedView;

/// Every view in which Bevy draws 3D meshes.
pub(crate) type MeshViews<'w, 's> =
    Query<'w, 's, MeshView, Or<(With<Camera3d>, With<LightEntity>)>>;

/// A 3D camera, a cascade of the sun's shadow map, or a face of a lamp's.
#[derive(QueryData)]
pub(crate) struct MeshView {
    pub(crate) entity: Entity,
    pub(crate) extracted: &'static ExtractedView,
    pub(crate) is_shadow: Has<LightEntity>,
    layers: Option<&'static RenderLayers>,
}

impl MeshViewItem<'_, '_> {
    /// The render layers of the camera, or of the light that casts the shadow.
    pub(crate) fn layers(&self) -> &RenderLayers {
        self.layers.unwrap_or_default()
    }

    /// Metres across a pixel if the view is orthographic.
    pub(crate) fn orthographic_texel(&self) -> Option<f32> {
        let clip_from_view = self.extracted.clip_from_view;
        let is_orthographic = clip_from_view.w_axis.w == 1.0;
        let width_in_pixels = self.extracted.viewport.z as f32;
        is_orthographic.then(|| 2.0 / (clip_from_view.x_axis.x.abs() * width_in_pixels))
    }

    /// The frustum's four sides and its far end. The inside is where `plane · (x, y, z, 1)` is not negative.
    ///
    /// There is no near plane, since what lies before a shadow map's still casts shadows.
    pub(crate) fn frustum_planes(&self) -> [Vec4; 5] {
        let view = self.extracted;
        let clip_from_world = view
            .clip_from_world
            .unwrap_or_else(|| view.clip_from_view * view.world_from_view.to_matrix().inverse());
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        [w + x, w - x, w + y, w - y, z]
    }
}

/// Which views see a world's geometry.
#[derive(Default)]
pub(crate) struct WorldVisibility {
    is_visible: bool,
    layers: RenderLayers,
}

impl WorldVisibility {
    /// Takes the components of a world's entity.
    pub(crate) fn new(visibility: &InheritedVisibility, layers: Option<&RenderLayers>) -> Self {
        Self { is_visible: visibility.get(), layers: layers.cloned().unwrap_or_default() }
    }

    /// Whether a camera or light with these layers sees the world.
    pub(crate) fn is_seen_by(&self, view_layers: &RenderLayers) -> bool {
        self.is_visible && self.layers.intersects(view_layers)
    }
}
