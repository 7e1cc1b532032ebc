//! Finds which films some mesh shows, whether a camera sees them, and how loud they are.

use bevy::camera::primitives::Aabb;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::sound::stereo_gains;
use crate::{Film, VideoMaterial};

/// What all the screens of one film need of its player.
pub(crate) struct FilmDemand {
    /// Whether any camera sees any of the screens.
    pub(crate) is_visible: bool,
    /// Whether the first of the screens loops.
    pub(crate) loops: bool,
    /// The greatest gain of any screen, for the left (x) and the right (y) ear.
    pub(crate) gains: Vec2,
}

/// A mesh that shows a film.
#[derive(QueryData)]
struct Screen {
    material: &'static MeshMaterial3d<VideoMaterial>,
    transform: &'static GlobalTransform,
    visibility: &'static ViewVisibility,
    bounds: Option<&'static Aabb>,
}

/// Every screen, and whatever may listen to them.
#[derive(SystemParam)]
pub(crate) struct Screens<'w, 's> {
    screens: Query<'w, 's, Screen>,
    materials: Res<'w, Assets<VideoMaterial>>,
    listeners: Query<'w, 's, &'static GlobalTransform, With<SpatialListener>>,
    cameras: Query<'w, 's, (&'static GlobalTransform, &'static Camera), With<Camera3d>>,
}

impl Screens<'_, '_> {
    /// The demand for each film that some mesh shows.
    pub(crate) fn demands(&self) -> HashMap<AssetId<Film>, FilmDemand> {
        let listener = self.listener().map(GlobalTransform::to_isometry);
        let mut demands = HashMap::new();
        for screen in &self.screens {
            let Some(material) = self.materials.get(screen.material) else { continue };
            let video = &material.extension;
            let demand = demands.entry(video.film.id()).or_insert(FilmDemand {
                is_visible: false,
                loops: video.loops,
                gains: Vec2::ZERO,
            });
            demand.is_visible |= screen.visibility.get();
            if let Some(listener) = listener {
                let local_center = screen.bounds.map_or(Vec3::ZERO, |bounds| bounds.center.into());
                let center = screen.transform.transform_point(local_center);
                let heard_at = listener.inverse_transform_point(center).into();
                demand.gains = demand.gains.max(video.volume * stereo_gains(heard_at, video.reach));
            }
        }
        demands
    }

    /// Where sound is heard from: a `SpatialListener`, or else the first active 3D camera.
    fn listener(&self) -> Option<&GlobalTransform> {
        if let Some(listener) = self.listeners.iter().next() {
            return Some(listener);
        }
        let (transform, _) = self.cameras.iter().find(|(_, camera)| camera.is_active)?;
        Some(transform)
    }
}
