//! The entity that draws the sky dome. Its shader keeps it around the camera.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy_wold_world::IgnoreOrigin;

use crate::SkySettings;
use crate::active_sky::ActiveSky;
use crate::materials::{DomeMaterial, SkyUniform};

/// The component by which the dome's entity is known.
type Dome = MeshMaterial3d<DomeMaterial>;

/// Spawns the dome, unless it is there.
pub(crate) fn spawn_if_missing(
    mut commands: Commands,
    domes: Query<(), With<Dome>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<DomeMaterial>>,
    mut active: ResMut<ActiveSky>,
) {
    if !domes.is_empty() {
        return;
    }
    let mesh = Mesh3d(meshes.add(fullscreen_triangle()));
    let material = MeshMaterial3d(materials.add(DomeMaterial::default()));
    commands.spawn((
        mesh,
        material,
        NoFrustumCulling,
        NotShadowCaster,
        IgnoreOrigin,
        Visibility::Hidden,
    ));
    // It gets its colours and visibility as after any change of the sky.
    active.set_changed();
}

/// Passes the sky to the dome's material, and shows or hides it.
pub(crate) fn update_backdrop(
    active: Res<ActiveSky>,
    settings: Res<SkySettings>,
    mut domes: Query<(&Dome, &mut Visibility)>,
    mut materials: ResMut<Assets<DomeMaterial>>,
) {
    if !active.is_changed() && !settings.is_changed() {
        return;
    }
    for (handle, mut visibility) in &mut domes {
        if let Some(mut material) = materials.get_mut(handle) {
            material.sky = SkyUniform::new(&active.sky);
        }
        visibility.set_if_neq(if settings.visible {
            Visibility::Visible
        } else {
            Visibility::Hidden
        });
    }
}

/// One triangle that covers clip space.
fn fullscreen_triangle() -> Mesh {
    let positions = vec![vec3(-1.0, -1.0, 0.0), vec3(3.0, -1.0, 0.0), vec3(-1.0, 3.0, 0.0)];
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
}
