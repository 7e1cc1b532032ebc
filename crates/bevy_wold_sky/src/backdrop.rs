//! The two entities that draw the sky dome and the sea. Their shaders keep them around the camera.

use std::f32::consts::TAU;

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy_wold_world::{IgnoreOrigin, WorldOrigin};

use crate::SkySettings;
use crate::active_sky::ActiveSky;
use crate::materials::{DomeMaterial, SeaMaterial, SkyUniform};

/// The component by which the dome's entity is known.
type Dome = MeshMaterial3d<DomeMaterial>;
/// The component by which the sea's entity is known.
type Sea = MeshMaterial3d<SeaMaterial>;

/// Spawns whichever of the dome and the sea is not there.
pub(crate) fn spawn_if_missing(
    mut commands: Commands,
    domes: Query<(), With<Dome>>,
    seas: Query<(), With<Sea>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut dome_materials: ResMut<Assets<DomeMaterial>>,
    mut sea_materials: ResMut<Assets<SeaMaterial>>,
    mut active: ResMut<ActiveSky>,
) {
    let backdrop = || (NoFrustumCulling, NotShadowCaster, IgnoreOrigin, Visibility::Hidden);
    if domes.is_empty() {
        let material = MeshMaterial3d(dome_materials.add(DomeMaterial::default()));
        commands.spawn((Mesh3d(meshes.add(fullscreen_triangle())), material, backdrop()));
    }
    if seas.is_empty() {
        let material = MeshMaterial3d(sea_materials.add(SeaMaterial::default()));
        commands.spawn((Mesh3d(meshes.add(sea_disc())), material, backdrop()));
    }
    if domes.is_empty() || seas.is_empty() {
        // The new entities get their colours and visibility as after any change of the sky.
        active.set_changed();
    }
}

/// Passes the sky to the dome's and the sea's materials, and shows or hides them.
pub(crate) fn update_backdrop(
    active: Res<ActiveSky>,
    settings: Res<SkySettings>,
    origin: Res<WorldOrigin>,
    mut domes: Query<(&Dome, &mut Visibility)>,
    mut seas: Query<(&Sea, &mut Visibility), Without<Dome>>,
    mut dome_materials: ResMut<Assets<DomeMaterial>>,
    mut sea_materials: ResMut<Assets<SeaMaterial>>,
) {
    if !active.is_changed() && !settings.is_changed() && !origin.is_changed() {
        return;
    }
    let uniform = SkyUniform::new(&active, *origin);
    for (handle, mut visibility) in &mut domes {
        if let Some(mut material) = dome_materials.get_mut(handle) {
            material.sky = uniform;
        }
        visibility.set_if_neq(visible_if(settings.visible));
    }
    for (handle, mut visibility) in &mut seas {
        if let Some(mut material) = sea_materials.get_mut(handle) {
            material.sky = uniform;
        }
        visibility.set_if_neq(visible_if(settings.visible && active.sky.sea_level.is_some()));
    }
}

fn visible_if(is_shown: bool) -> Visibility {
    if is_shown { Visibility::Visible } else { Visibility::Hidden }
}

/// One triangle that covers clip space.
fn fullscreen_triangle() -> Mesh {
    let positions = vec![vec3(-1.0, -1.0, 0.0), vec3(3.0, -1.0, 0.0), vec3(-1.0, 3.0, 0.0)];
    triangle_mesh(positions, vec![0, 1, 2])
}

/// A level disc out to 2,000 km. Each ring has twice the radius of the one inside it, so that
/// interpolated depth stays precise near the centre.
fn sea_disc() -> Mesh {
    const SPOKES: u16 = 12;
    const RINGS: u16 = 19;

    let mut positions = Vec::new();
    for ring in 0..RINGS {
        let radius = if ring == 0 { 0.0 } else { (8 << ring) as f32 };
        for spoke in 0..SPOKES {
            let angle = f32::from(spoke) / f32::from(SPOKES) * TAU;
            positions.push(vec3(angle.cos(), 0.0, angle.sin()) * radius);
        }
    }

    // Two triangles join each pair of neighbouring spokes between a ring and the next.
    let mut indices = Vec::new();
    for ring in 0..RINGS - 1 {
        for spoke in 0..SPOKES {
            let inner = ring * SPOKES + spoke;
            let next_inner = ring * SPOKES + (spoke + 1) % SPOKES;
            let outer = inner + SPOKES;
            let next_outer = next_inner + SPOKES;
            indices.extend([inner, next_inner, outer, next_inner, next_outer, outer]);
        }
    }
    triangle_mesh(positions, indices)
}

fn triangle_mesh(positions: Vec<Vec3>, indices: Vec<u16>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_indices(Indices::U16(indices))
}
