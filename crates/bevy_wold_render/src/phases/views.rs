//! The views that geometry is culled and drawn for: 3D cameras and shadow maps.

use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::material::OpaqueRendererMethod;
use bevy::pbr::{
    DefaultOpaqueRendererMethod, ExtractedDirectionalLight, ExtractedPointLight, LightEntity,
    ScreenSpaceReflectionsUniform, Shadow,
};
use bevy::prelude::*;
use bevy::render::camera::{ExtractedCamera, TemporalJitter};
use bevy::render::render_phase::ViewBinnedRenderPhases;
use bevy::render::view::{ExtractedView, RetainedViewEntity};

use crate::culling::volumes;

/// Every view in which Bevy draws 3D meshes in this frame, but for the shadow maps of unlit lights.
#[derive(Resource, Default)]
pub(crate) struct GeometryViews {
    pub(crate) views: Vec<GeometryView>,
    /// Whether any world has foliage, which needs a depth pass under every camera. Vegetation sets it.
    pub(crate) has_foliage: bool,
}

/// A 3D camera, a cascade of the sun's shadow map, or a face of a lamp's.
pub(crate) struct GeometryView {
    /// Its entity in the render world.
    pub(crate) entity: Entity,
    pub(super) retained: RetainedViewEntity,
    pub(crate) kind: ViewKind,
    /// The render layers of the camera, or of the light that casts the shadow.
    pub(crate) layers: RenderLayers,
    /// Planes with unit normals, round all that it has to draw. The inside is where `plane · (x, y, z, 1)` is not negative.
    pub(crate) planes: Vec<Vec4>,
    pub(crate) position: Vec3,
    /// The pixels that one metre covers: at any distance if it is orthographic, and else from one metre.
    pub(crate) focal_pixels: f32,
    pub(crate) is_orthographic: bool,
}

/// What a view is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ViewKind {
    Camera(CameraFeatures),
    /// One cascade of a directional light's shadow map, for one camera.
    Cascade,
    /// A spot light's shadow map, or one face of a point light's.
    Lamp,
}

/// What a camera's components ask of the geometry that it draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CameraFeatures {
    /// Whether geometry is drawn in depth passes before the main pass, and so can be culled by occlusion.
    pub(crate) has_depth_passes: bool,
    pub(crate) has_motion_vectors: bool,
    /// Whether the depth passes have a G-buffer among their targets.
    pub(crate) has_gbuffer: bool,
    /// Whether it has a G-buffer, and materials are deferred unless they say otherwise.
    pub(crate) defers_materials: bool,
    /// Whether it has screen-space reflections, which show only what is in the G-buffer.
    pub(crate) has_reflections: bool,
    /// Whether it is jittered for temporal anti-aliasing.
    pub(crate) is_jittered: bool,
}

impl GeometryView {
    /// The camera's features, or none of them for a shadow map.
    pub(crate) fn features(&self) -> CameraFeatures {
        match self.kind {
            ViewKind::Camera(features) => features,
            ViewKind::Cascade | ViewKind::Lamp => CameraFeatures::default(),
        }
    }

    /// The main world's entity of the camera that it is, or that it is a cascade for.
    pub(crate) fn camera(&self) -> Option<Entity> {
        match self.kind {
            ViewKind::Camera(_) => Some(self.retained.main_entity.id()),
            ViewKind::Cascade => Some(self.retained.auxiliary_entity.id()),
            ViewKind::Lamp => None,
        }
    }

    pub(crate) fn is_shadow_map(&self) -> bool {
        self.kind == ViewKind::Cascade || self.kind == ViewKind::Lamp
    }

    /// Metres across one of its pixels, `distance` metres away.
    pub(crate) fn pixel_metres(&self, distance: f32) -> f32 {
        if self.is_orthographic { 1.0 / self.focal_pixels } else { distance / self.focal_pixels }
    }

    fn new(view: &ViewItem, kind: ViewKind, planes: Vec<Vec4>) -> Self {
        let extracted = view.extracted;
        Self {
            entity: view.entity,
            retained: extracted.retained_view_entity,
            kind,
            layers: view.layers.cloned().unwrap_or_default(),
            planes,
            position: extracted.world_from_view.translation(),
            focal_pixels: focal_pixels(extracted),
            is_orthographic: extracted.clip_from_view.w_axis.w == 1.0,
        }
    }
}

/// The pixels that one metre covers in a view, from one metre away.
fn focal_pixels(view: &ExtractedView) -> f32 {
    view.clip_from_view.y_axis.y.abs() * view.viewport.w as f32 / 2.0
}

#[derive(QueryData)]
pub(super) struct View {
    entity: Entity,
    extracted: &'static ExtractedView,
    layers: Option<&'static RenderLayers>,
}

#[derive(QueryData)]
pub(super) struct CameraView {
    view: View,
    has_depth_prepass: Has<DepthPrepass>,
    has_normal_prepass: Has<NormalPrepass>,
    has_motion_vectors: Has<MotionVectorPrepass>,
    has_gbuffer: Has<DeferredPrepass>,
    has_reflections: Has<ScreenSpaceReflectionsUniform>,
    is_jittered: Has<TemporalJitter>,
}

/// The render world's cameras and lights.
#[derive(SystemParam)]
pub(super) struct CamerasAndLights<'w, 's> {
    cameras: Query<'w, 's, CameraView, (With<Camera3d>, With<ExtractedCamera>)>,
    suns: Query<'w, 's, &'static ExtractedDirectionalLight>,
    lamps: Query<'w, 's, &'static ExtractedPointLight>,
}

impl CamerasAndLights<'_, '_> {
    /// The view of a shadow map, or `None` if its light gives no light.
    fn shadow_view(&self, view: &ViewItem, light: &LightEntity) -> Option<GeometryView> {
        let extracted = view.extracted;
        match *light {
            LightEntity::Directional { light_entity, cascade_index } => {
                let sun = self.suns.get(light_entity).ok()?;
                if is_unlit(sun.color, sun.illuminance) {
                    return None;
                }
                let owner = extracted.retained_view_entity.auxiliary_entity;
                let mut cameras = self.cameras.iter().map(|camera| camera.view.extracted);
                let camera =
                    cameras.find(|camera| camera.retained_view_entity.main_entity == owner)?;
                let planes = volumes::shadow_casters(
                    &volumes::cascade_slice(camera, &sun.cascade_shadow_config, cascade_index)?,
                    *extracted.world_from_view.forward(),
                    1.0 / focal_pixels(extracted),
                );
                Some(GeometryView::new(view, ViewKind::Cascade, planes))
            }
            LightEntity::Point { light_entity, .. } | LightEntity::Spot { light_entity } => {
                let lamp = self.lamps.get(light_entity).ok()?;
                if is_unlit(lamp.color, lamp.intensity) {
                    return None;
                }
                Some(GeometryView::new(view, ViewKind::Lamp, volumes::lamp(extracted, lamp.range)))
            }
        }
    }
}

fn is_unlit(color: LinearRgba, intensity: f32) -> bool {
    intensity == 0.0 || color.to_vec3() == Vec3::ZERO
}

/// Lists this frame's [`GeometryViews`].
pub(super) fn gather_views(
    mut gathered: ResMut<GeometryViews>,
    scene: CamerasAndLights,
    shadow_maps: Query<(View, &LightEntity)>,
    shadow_phases: Res<ViewBinnedRenderPhases<Shadow>>,
    default_method: Res<DefaultOpaqueRendererMethod>,
) {
    // Bevy keeps the method in a private field, and offers only reflection to read it.
    let is_deferred_by_default =
        default_method.get_field(0) == Some(&OpaqueRendererMethod::Deferred);

    gathered.views.clear();
    for camera in &scene.cameras {
        let has_prepass = camera.has_depth_prepass
            || camera.has_normal_prepass
            || camera.has_motion_vectors
            || camera.has_gbuffer;
        let features = CameraFeatures {
            has_depth_passes: has_prepass || gathered.has_foliage,
            has_motion_vectors: camera.has_motion_vectors,
            has_gbuffer: camera.has_gbuffer,
            defers_materials: camera.has_gbuffer && is_deferred_by_default,
            has_reflections: camera.has_gbuffer && camera.has_reflections,
            is_jittered: camera.is_jittered,
        };
        let planes = volumes::camera(camera.view.extracted);
        gathered.views.push(GeometryView::new(&camera.view, ViewKind::Camera(features), planes));
    }
    for (view, light) in &shadow_maps {
        if shadow_phases.contains_key(&view.extracted.retained_view_entity) {
            gathered.views.extend(scene.shadow_view(&view, light));
        }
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
