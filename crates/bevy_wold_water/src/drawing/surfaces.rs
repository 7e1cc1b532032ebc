//! The entities that draw water.

use bevy::camera::primitives::{Aabb, Frustum};
use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::ecs::entity::EntityHashMap;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_wold_world::{IgnoreOrigin, WorldOrigin};
use wold_water::BakedWater;

use super::material::{WaterKind, WaterMaterial, WaterMaterials};
use super::meshes;
use crate::chunks::{LoadedWater, WaterChunk};
use crate::ponds::Ponds;
use crate::sea::ActiveSea;
use crate::{SkyOverWater, WaterSettings};

/// The shader lifts a surface by up to this many metres, to draw the wet ground beside it.
const MAX_LIFT: f32 = 0.1;

/// One of the two entities that their shader keeps around the camera: the sea, or the view from under water.
#[derive(Component)]
pub(super) struct Backdrop(WaterKind);

/// Spawns whichever of the backdrops is not there, as after a game has despawned every root entity.
pub(super) fn spawn_backdrops(
    mut commands: Commands,
    backdrops: Query<&Backdrop>,
    materials: Res<WaterMaterials>,
    mut mesh_assets: ResMut<Assets<Mesh>>,
) {
    let mut spawn = |kind: WaterKind, material: &Handle<WaterMaterial>, mesh: fn() -> Mesh| {
        if backdrops.iter().all(|backdrop| backdrop.0 != kind) {
            let drawn = (Mesh3d(mesh_assets.add(mesh())), MeshMaterial3d(material.clone()));
            commands.spawn((
                Backdrop(kind),
                drawn,
                NoFrustumCulling,
                NotShadowCaster,
                IgnoreOrigin,
                Visibility::Hidden,
            ));
        }
    };
    spawn(WaterKind::Sea, &materials.sea, meshes::sea);
    spawn(WaterKind::Underwater, &materials.underwater, meshes::fullscreen_triangle);
}

/// Shows the sea while there is one, and the view from under water while a camera is there.
pub(super) fn show_backdrops(
    mut backdrops: Query<(&Backdrop, &MeshMaterial3d<WaterMaterial>, &mut Visibility)>,
    materials: Res<Assets<WaterMaterial>>,
    sea: Res<ActiveSea>,
    sky: Res<SkyOverWater>,
    settings: Res<WaterSettings>,
) {
    let draws_sea = settings.draws_sea && !sky.is_hidden;
    for (backdrop, material, mut visibility) in &mut backdrops {
        let is_shown = match backdrop.0 {
            WaterKind::Underwater => {
                materials.get(material).is_some_and(|material| material.uniform.diver_count > 0)
            }
            _ => draws_sea && sea.level.is_some(),
        };
        visibility.set_if_neq(visible_if(is_shown));
    }
}

/// The boxes around runs of a sheet's triangles, from its corner. They fit a winding river far better than one box.
#[derive(Component)]
pub(super) struct SheetBoxes(Vec<Aabb>);

/// Gives each new sheet its mesh.
pub(super) fn attach_sheets(
    mut commands: Commands,
    new_chunks: Query<(Entity, &WaterChunk), Added<WaterChunk>>,
    materials: Res<WaterMaterials>,
    mut mesh_assets: ResMut<Assets<Mesh>>,
) {
    const TRIANGLES_IN_BOX: usize = 24;

    for (entity, chunk) in &new_chunks {
        let BakedWater::Sheet(sheet) = &*chunk.0 else { continue };
        let box_around = |triangles: &[[u32; 3]]| {
            let vertices = triangles
                .as_flattened()
                .iter()
                .filter_map(|&index| sheet.vertices().get(index as usize));
            let mut bounds = Aabb::enclosing(vertices.map(|vertex| vertex.position))?;
            bounds.half_extents.y += MAX_LIFT;
            Some(bounds)
        };
        let Some(bounds) = box_around(sheet.triangles()) else { continue };
        let boxes =
            SheetBoxes(sheet.triangles().chunks(TRIANGLES_IN_BOX).filter_map(box_around).collect());
        let mesh = Mesh3d(mesh_assets.add(meshes::inland(sheet.vertices(), sheet.triangles())));
        let material = MeshMaterial3d(materials.inland.clone());
        commands.entity(entity).try_insert((
            mesh,
            material,
            bounds,
            boxes,
            NotShadowCaster,
            Visibility::Hidden,
        ));
    }
}

/// Shows only the sheets whose water some camera may see. Any water that is drawn costs a copy of the whole picture.
pub(super) fn show_sheets(
    mut sheets: Query<(&Aabb, &SheetBoxes, &GlobalTransform, &mut Visibility)>,
    cameras: Query<&Frustum, With<Camera3d>>,
    settings: Res<WaterSettings>,
) {
    for (bounds, SheetBoxes(boxes), transform, mut visibility) in &mut sheets {
        let sees_water = |frustum: &Frustum| {
            let sees =
                |bounds: &Aabb| frustum.intersects_obb(bounds, &transform.affine(), true, false);
            sees(bounds) && boxes.iter().any(sees)
        };
        visibility
            .set_if_neq(visible_if(settings.draws_inland_water && cameras.iter().any(sees_water)));
    }
}

/// The disc that draws each pond, by the pond's entity, and the mesh that they share.
#[derive(Default)]
pub(super) struct PondDiscs {
    discs: EntityHashMap<Entity>,
    mesh: Option<Handle<Mesh>>,
}

/// Marks the disc of a pond. It is no child of that, since it stays level and unscaled.
#[derive(Component)]
pub(super) struct PondDisc;

type OwnerParts<'a> = (&'a InheritedVisibility, Option<&'a RenderLayers>);
type DiscParts<'a> = (&'a mut GlobalTransform, &'a mut Visibility, &'a mut RenderLayers);

/// Keeps a disc at each pond.
pub(super) fn place_ponds(
    mut commands: Commands,
    (ponds, origin, settings): (Res<Ponds>, Res<WorldOrigin>, Res<WaterSettings>),
    owners: Query<OwnerParts, Without<PondDisc>>,
    mut discs: Query<DiscParts, With<PondDisc>>,
    materials: Res<WaterMaterials>,
    mut mesh_assets: ResMut<Assets<Mesh>>,
    mut known: Local<PondDiscs>,
) {
    let mut unused = std::mem::take(&mut known.discs);
    for pond in &ponds.0 {
        let Ok((inherited, layers)) = owners.get(pond.entity) else { continue };
        let middle = origin.to_local(pond.centre.extend(pond.level).xzy());
        let transform = Transform::from_translation(middle).with_scale(vec3(
            pond.radius as f32,
            1.0,
            pond.radius as f32,
        ));
        let visibility = visible_if(inherited.get() && settings.draws_inland_water);
        let layers = layers.cloned().unwrap_or_default();

        let disc = unused.remove(&pond.entity).filter(|&disc| discs.contains(disc));
        if let Some(Ok((mut own_transform, mut own_visibility, mut own_layers))) =
            disc.map(|disc| discs.get_mut(disc))
        {
            own_transform.set_if_neq(transform.into());
            own_visibility.set_if_neq(visibility);
            own_layers.set_if_neq(layers);
        }
        let disc = disc.unwrap_or_else(|| {
            let mesh =
                Mesh3d(known.mesh.get_or_insert_with(|| mesh_assets.add(meshes::pond())).clone());
            let bounds = Aabb { center: Vec3A::ZERO, half_extents: Vec3A::new(1.0, MAX_LIFT, 1.0) };
            let material = MeshMaterial3d(materials.inland.clone());
            commands
                .spawn((
                    PondDisc,
                    mesh,
                    material,
                    bounds,
                    NotShadowCaster,
                    IgnoreOrigin,
                    Visibility::Hidden,
                    RenderLayers::default(),
                ))
                .id()
        });
        known.discs.insert(pond.entity, disc);
    }
    for &disc in unused.values() {
        commands.entity(disc).try_despawn();
    }
}

/// Gives each 3D camera a depth prepass while there is water, which reads how deep it is from that.
pub(super) fn add_depth_prepass(
    mut commands: Commands,
    cameras: Query<Entity, (With<Camera3d>, Without<DepthPrepass>)>,
    loaded: Res<LoadedWater>,
    ponds: Res<Ponds>,
    sea: Res<ActiveSea>,
) {
    if sea.level.is_some() || loaded.has_sheets() || !ponds.0.is_empty() {
        for camera in cameras {
            commands.entity(camera).try_insert(DepthPrepass);
        }
    }
}

fn visible_if(is_shown: bool) -> Visibility {
    if is_shown { Visibility::Inherited } else { Visibility::Hidden }
}
