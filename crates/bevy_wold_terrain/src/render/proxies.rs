//! The two entities through which a world is drawn, and their materials.

use std::marker::PhantomData;
use std::sync::Arc;

use bevy::asset::AssetEventSystems;
use bevy::camera::visibility::RenderLayers;
use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::prelude::*;
use bevy::render::RenderApp;

use bevy::render::render_resource::AsBindGroup;

use super::material::TerrainMaterial;
use crate::StreamedTerrain;
use crate::{TerrainSettings, TerrainSystems};
use bevy_wold_world::{ContentStream, StreamSystems};

type Extended<E> = ExtendedMaterial<TerrainMaterial, E>;

/// Gives the ground a fragment shader of the game's, with the bindings of a [`TerrainExtension`].
///
/// `E` numbers its bindings from 100, and names only a fragment shader. That starts like this, and
/// changes `pbr` as it would a `StandardMaterial`'s:
///
/// ```wgsl
/// #import wold::terrain::{bindings::Varyings, shading::{ground_color, ground_pbr}}
///
/// @fragment
/// fn fragment(in: Varyings) -> @location(0) vec4<f32> {
///     var pbr = ground_pbr(in);
///     return ground_color(in, pbr);
/// }
/// ```
///
/// `in.world_position` is relative to the origin. An app has at most one extension.
#[derive(Debug)]
pub struct TerrainExtensionPlugin<E>(PhantomData<E>);

impl<E> Default for TerrainExtensionPlugin<E> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

/// The values that a [`TerrainExtensionPlugin`]'s shader gets. Changes apply at once.
#[derive(Resource, Clone, Debug, Default, Deref, DerefMut)]
pub struct TerrainExtension<E: MaterialExtension>(pub E);

impl<E: MaterialExtension + Default> Plugin for TerrainExtensionPlugin<E>
where
    E::Data: Copy + Eq + std::hash::Hash,
{
    fn build(&self, app: &mut App) {
        app.insert_resource(IsExtended);
        draw_with::<E, _>(app, resource_exists::<IsExtended>);
    }
}

#[derive(Resource)]
struct IsExtended;

#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
struct Unextended {}

impl MaterialExtension for Unextended {}

pub(super) fn build(app: &mut App) {
    draw_with::<Unextended, _>(app, not(resource_exists::<IsExtended>));
    app.add_systems(PreUpdate, remove_orphans.after(StreamSystems::Open(StreamedTerrain::NAME)));
}

fn draw_with<E: MaterialExtension + Default, M>(app: &mut App, condition: impl SystemCondition<M>)
where
    E::Data: Copy + Eq + std::hash::Hash,
{
    app.init_resource::<TerrainExtension<E>>();
    if bevy_wold_render::has_renderer(app) {
        let attach = attach::<E>
            .run_if(condition)
            .after(TerrainSystems::Stream)
            .before(AssetEventSystems)
            .before(super::frame::describe);
        app.add_plugins(MaterialPlugin::<Extended<E>>::default()).add_systems(PostUpdate, attach);
        bevy_wold_render::instancing::swap_for::<Extended<E>, super::draw::Batches>(
            app.sub_app_mut(RenderApp),
        );
    }
}

/// On a world's entity: what draws its patches without holes, and what draws those with.
#[derive(Component)]
pub(super) struct Proxies(pub(super) [Entity; 2]);

fn remove_orphans(
    mut commands: Commands,
    orphans: Query<(Entity, &Proxies), Without<StreamedTerrain>>,
) {
    for (entity, proxies) in &orphans {
        proxies.0.iter().for_each(|&proxy| commands.entity(proxy).try_despawn());
        commands.entity(entity).remove::<Proxies>();
    }
}

fn attach<E: MaterialExtension>(
    mut commands: Commands,
    worlds: Query<(Entity, &StreamedTerrain, Option<&Proxies>, Option<&RenderLayers>)>,
    proxies: Query<(&MeshMaterial3d<Extended<E>>, &RenderLayers)>,
    (settings, extension): (Res<TerrainSettings>, Res<TerrainExtension<E>>),
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<Extended<E>>>),
) {
    for (entity, world, old, layers) in &worlds {
        let Some(gpu) = &world.gpu else { continue };
        let layers = layers.cloned().unwrap_or_default();
        let wanted = [false, true].map(|has_holes| ExtendedMaterial {
            base: TerrainMaterial {
                gpu: Arc::clone(gpu),
                masks: world.masks.gpu.clone(),
                show: settings.show,
                has_holes,
            },
            extension: extension.0.clone(),
        });
        let Some(Proxies(old)) =
            old.filter(|old| old.0.iter().all(|&proxy| proxies.contains(proxy)))
        else {
            old.into_iter()
                .flat_map(|old| old.0)
                .for_each(|proxy| commands.entity(proxy).try_despawn());
            let mesh = Mesh3d(meshes.add(Triangle3d::default()));
            let spawned = wanted.map(|material| {
                let proxy = bevy_wold_render::instancing::proxy(
                    mesh.clone(),
                    materials.add(material),
                    layers.clone(),
                );
                commands.spawn((proxy, super::frame::TerrainFrame::default(), ChildOf(entity))).id()
            });
            commands.entity(entity).insert(Proxies(spawned)).insert_if_new(Visibility::default());
            continue;
        };
        for ((&proxy, (handle, own_layers)), wanted) in
            old.iter().zip(proxies.iter_many(old)).zip(wanted)
        {
            if extension.is_changed()
                || materials.get(handle).is_none_or(|material| material.base != wanted.base)
            {
                materials.insert(handle, wanted).ok();
            }
            if *own_layers != layers {
                commands.entity(proxy).insert(layers.clone());
            }
        }
    }
}
