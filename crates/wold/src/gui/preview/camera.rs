//! The camera of a preview, which frames the model or a part of it, and orbits that.

use bevy::prelude::*;
use wold_mesh::MeshPrimitive;
use wold_mesh::tools::Scene;

/// The box that the camera frames, and how the user has moved the camera about it.
#[derive(Resource, Clone, Copy)]
pub(super) struct OrbitCamera {
    /// The centre of the framed box.
    pub(super) center: Vec3,
    pub(super) half_size: Vec3,
    /// The radius round `center` that holds the whole model.
    pub(super) model_radius: f32,
    /// Radians round the vertical axis.
    pub(super) yaw: f32,
    /// Radians by which the camera looks up.
    pub(super) pitch: f32,
    /// Multiplies the distance at which the box just fits the picture.
    pub(super) zoom: f32,
}

impl OrbitCamera {
    /// Frames the meshes of `slot`, or else those with morph targets if `frames_face`, or else
    /// all. The model is turned by `yaw_degrees`.
    pub(super) fn framing(
        scene: &Scene,
        slot: Option<&str>,
        frames_face: bool,
        yaw_degrees: f32,
    ) -> Self {
        let is_framed = |primitive: &MeshPrimitive| {
            let (material_name, _) = &scene.materials[primitive.material];
            let has_morphs = !scene.geometries[primitive.geometry].morphs.is_empty();
            match slot {
                Some(slot) => material_name == slot,
                None => has_morphs || !frames_face,
            }
        };
        let world_from_model = Mat4::from_rotation_y(yaw_degrees.to_radians());
        let [min, max] = bounds(scene, world_from_model, is_framed);
        let [model_min, model_max] = bounds(scene, world_from_model, |_| true);
        let center = min.midpoint(max);
        Self {
            center,
            half_size: ((max - min) / 2.0).max(Vec3::splat(1e-4)),
            model_radius: (center - model_min).max(model_max - center).length().max(1e-3),
            yaw: 0.0,
            pitch: 0.0,
            zoom: 1.0,
        }
    }
}

/// The least and greatest corner of the primitives that `is_included`. With none, it is a box of 2 metres.
fn bounds(
    scene: &Scene,
    world_from_model: Mat4,
    is_included: impl Fn(&MeshPrimitive) -> bool,
) -> [Vec3; 2] {
    let mut min = Vec3::INFINITY;
    let mut max = Vec3::NEG_INFINITY;
    for (model_from_mesh, primitive) in scene.primitives_at_rest(0) {
        if !is_included(&primitive) {
            continue;
        }
        let world_from_mesh = world_from_model * model_from_mesh;
        for &position in &scene.geometries[primitive.geometry].positions {
            let position = world_from_mesh.transform_point3(position.into());
            min = min.min(position);
            max = max.max(position);
        }
    }
    let is_empty = min.x > max.x;
    if is_empty { [Vec3::NEG_ONE, Vec3::ONE] } else { [min, max] }
}

/// Puts the camera where the framed box fills the picture, turned and zoomed as the user has it.
pub(super) fn place_camera(
    orbit: Res<OrbitCamera>,
    camera: Single<(&mut Transform, &mut Projection), With<Camera3d>>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    let Projection::Perspective(perspective) = &mut *projection else { return };
    // The box's width or its height fits with a margin, at a depth near its front.
    let half_height = orbit.half_size.y.max(orbit.half_size.x / perspective.aspect_ratio);
    let fitting_distance = 1.15 * half_height / (perspective.fov / 2.0).tan();
    let distance = orbit.zoom * (fitting_distance + 0.7 * orbit.half_size.z);

    let rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, orbit.pitch, 0.0);
    let position = orbit.center + rotation * Vec3::Z * distance;
    *transform = Transform::from_translation(position).with_rotation(rotation);
    perspective.near = 0.02 * distance;
}
