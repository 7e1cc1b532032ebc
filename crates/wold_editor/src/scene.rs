//! What the editor reads and changes in the running Bevy world.

use bevy::camera::primitives::Aabb;
use bevy::ecs::system::SystemParam;
use bevy::gizmos::transform_gizmo::{TransformGizmoSettings, TransformGizmoState};
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold::lab::PlantLab;
use bevy_wold::panels::ResourcePanel;
use bevy_wold::prelude::*;
use bevy_wold::sky::Clock;

use crate::EditorPlugin;
use crate::camera::Pivot;
use crate::extend::Registry;
use crate::tools::route::{MeshAnswer, RouteAnswer, RouteToolQuery};

/// A ray that has not met the ground within this many metres has missed it.
const MAX_RAY_METRES: f64 = 3e5;

/// The parts of the Bevy world that panes and tools use.
#[derive(SystemParam)]
pub(crate) struct Scene<'w, 's> {
    pub(crate) commands: Commands<'w, 's>,
    pub(crate) ground: Ground<'w, 's>,
    pub(crate) vegetation: Vegetation<'w, 's>,
    pub(crate) origin: Res<'w, WorldOrigin>,
    pub(crate) objects: Query<'w, 's, (Entity, &'static WorldObject, &'static GlobalTransform)>,
    /// The view's save, by which objects are hidden and switches are tried out.
    pub(crate) saved: Objects<'w>,
    pub(crate) labels: Query<'w, 's, (&'static ObjectLabel, &'static GlobalTransform)>,
    pub(crate) volumes: Query<'w, 's, (Entity, &'static TriggerVolume, &'static GlobalTransform)>,
    pub(crate) route_answers: Query<'w, 's, RouteAnswer<'static>, With<RouteToolQuery>>,
    pub(crate) mesh_answers: Query<'w, 's, MeshAnswer<'static>, With<RouteToolQuery>>,
    pub(crate) object_status: Res<'w, ObjectStatus>,
    pub(crate) children: Query<'w, 's, &'static Children>,
    /// The bounding box of each mesh.
    pub(crate) boxes: Query<'w, 's, (&'static Aabb, &'static GlobalTransform)>,
    pub(crate) pivot: Single<'w, 's, (Entity, &'static mut Transform), With<Pivot>>,
    pub(crate) gizmo_settings: ResMut<'w, TransformGizmoSettings>,
    pub(crate) gizmo_state: Res<'w, TransformGizmoState>,
    pub(crate) sky_settings: ResMut<'w, SkySettings>,
    pub(crate) clock: Option<Res<'w, Clock>>,
    pub(crate) vegetation_settings: ResMut<'w, VegetationSettings>,
    pub(crate) lab: ResMut<'w, PlantLab>,
    pub(crate) resource_panel: ResMut<'w, ResourcePanel>,
    /// The game's reflected types, which give the inspector its components.
    pub(crate) type_registry: Res<'w, AppTypeRegistry>,
    pub(crate) registry: Res<'w, Registry>,
    pub(crate) plugin: Res<'w, EditorPlugin>,
    pub(crate) time: Res<'w, Time<Real>>,
}

impl Scene<'_, '_> {
    /// The ground's height at a place, in a hole too. It is `None` where no ground has loaded.
    pub(crate) fn height(&self, at: DVec2) -> Option<f64> {
        self.ground.height_f64(at).or_else(|| self.untouched_height(at))
    }

    /// The ground's height at a place, without stamps.
    pub(crate) fn untouched_height(&self, at: DVec2) -> Option<f64> {
        self.ground.untouched_height((at - self.origin.0).as_vec2()).map(f64::from)
    }

    /// The ground's height at a place, if the finest ground there has loaded.
    pub(crate) fn exact_height(&self, at: DVec2) -> Option<f64> {
        let is_exact = self.ground.is_exact((at - self.origin.0).as_vec2());
        if is_exact { self.ground.height_f64(at) } else { None }
    }

    /// The point of the ground at a place. Where no ground has loaded, its height is 0.
    pub(crate) fn on_ground(&self, at: DVec2) -> DVec3 {
        DVec3::new(at.x, self.height(at).unwrap_or_default(), at.y)
    }

    /// Where a ray meets the ground. Holes stop it too, so that they can be filled.
    pub(crate) fn hit(&self, from: DVec3, direction: DVec3) -> Option<DVec3> {
        let clearance = |distance: f64| {
            let at = from + direction * distance;
            self.height(at.xz()).map(|height| at.y - height)
        };
        let is_above_ground = |distance: f64| clearance(distance).is_none_or(|metres| metres > 0.0);

        // March along the ray, in longer steps where it is high or far, until it is underground.
        let mut near = 0.0;
        let mut far = 0.0;
        while is_above_ground(far) {
            near = far;
            far += (0.3 * clearance(far).unwrap_or(0.0)).max(0.1 + 0.01 * far);
            if far > MAX_RAY_METRES {
                return None;
            }
        }

        // Bisect the last step.
        for _ in 0..16 {
            let middle = near.midpoint(far);
            if is_above_ground(middle) {
                near = middle;
            } else {
                far = middle;
            }
        }
        Some(self.on_ground((from + direction * far).xz()))
    }
}
