//! Prepares each world's frame in the render world, and draws it.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParamItem;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::pbr::{LightEntity, MATERIAL_BIND_GROUP_INDEX};
use bevy::prelude::*;
use bevy::render::render_phase::*;
use bevy::render::render_resource::{IndexFormat, PipelineCache};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::sync_world::MainEntity;
use bevy::render::view::ExtractedView;
use bevy::render::{Extract, Render, RenderSystems};
use wold_vegetation::InstanceChunk;

use super::batches::Batches;
use super::bindings::Bindings;
use super::material::PlantMaterial;
use super::scenery::{Drawn, Frame, Proxies};
use bevy_wold_render::instancing::{self, DrawsMeshes, Proxied};

pub(super) fn build(render_app: &mut SubApp) {
    instancing::add_commands::<Worlds>(render_app);
    instancing::swap_for::<PlantMaterial<false>, Worlds>(render_app);
    instancing::swap_for::<PlantMaterial<true>, Worlds>(render_app);
    // By the time of bind groups, the terrain has written its uniform and drawn its masks.
    let each_frame = (
        prepare.in_set(RenderSystems::PrepareBindGroups),
        finish_frame.in_set(RenderSystems::Cleanup),
    );
    render_app
        .init_resource::<Worlds>()
        .add_systems(ExtractSchedule, extract)
        .add_systems(Render, each_frame);
}

/// By their entities in the main world.
#[derive(Resource, Default)]
struct Worlds(EntityHashMap<Drawing>);

struct Drawing {
    proxies: [Entity; 2],
    frame: Option<Arc<Frame>>,
    batches: Batches,
    bindings: Option<Bindings>,
    is_ready: bool,
    drawn: Mutex<Drawn>,
}

impl Proxied for Worlds {
    type Draw = DrawPlants;

    fn proxies(&self) -> impl Iterator<Item = MainEntity> {
        self.0.values().flat_map(|world| world.proxies.map(MainEntity::from))
    }
}

fn extract(
    proxies: Extract<Query<(Entity, &Proxies)>>,
    device: Res<RenderDevice>,
    mut worlds: ResMut<Worlds>,
) {
    worlds.0.retain(|&entity, _| proxies.contains(entity) && !device.is_changed());
    for (entity, Proxies { entities, frame }) in &proxies {
        let world = worlds.0.entry(entity).or_insert_with(|| Drawing {
            proxies: *entities,
            frame: None,
            batches: default(),
            bindings: None,
            is_ready: false,
            drawn: default(),
        });
        (world.proxies, world.frame, world.is_ready) = (*entities, frame.clone(), false);
    }
}

fn prepare(
    mut worlds: ResMut<Worlds>,
    views: Query<(Entity, &ExtractedView, Has<LightEntity>), DrawsMeshes>,
    (pipelines, assets): (Res<PipelineCache>, Res<AssetServer>),
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
) {
    for world in worlds.0.values_mut() {
        let Some(frame) = &world.frame else { continue };
        world.batches.fill(frame, views.iter());
        let bindings =
            world.bindings.get_or_insert_with(|| Bindings::new(frame, &pipelines, &assets));
        world.is_ready = bindings.prepare(frame, &world.batches, &pipelines, (&device, &queue));
    }
}

fn finish_frame(mut worlds: ResMut<Worlds>) {
    for world in worlds.0.values_mut() {
        let drawn = std::mem::take(&mut world.drawn).into_inner().unwrap_or_default();
        if let Some(frame) = world.frame.take().filter(|_| !world.batches.draws.is_empty()) {
            *frame.drawn.lock().unwrap_or_else(PoisonError::into_inner) = drawn;
        }
    }
}

struct DrawPlants;

impl<P: PhaseItem> RenderCommand<P> for DrawPlants {
    type Param = SRes<Worlds>;
    type ViewQuery = Entity;
    type ItemQuery = ();

    fn render<'w>(
        item: &P,
        view: Entity,
        _: Option<()>,
        worlds: SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        let found =
            worlds.into_inner().0.values().filter(|world| world.is_ready).find_map(|world| {
                let (kind, bindings) = (
                    world.proxies.iter().position(|&proxy| proxy == item.main_entity().id())?,
                    world.bindings.as_ref()?,
                );
                Some((
                    world,
                    bindings,
                    kind,
                    bindings.instance_buffers()[kind]?,
                    &world.batches.draws.get(&view)?[kind],
                ))
            });
        let Some((world, bindings, kind, instances, draws)) = found else {
            return RenderCommandResult::Skip;
        };
        let mut drawn = world.drawn.lock().unwrap_or_else(PoisonError::into_inner);
        pass.set_vertex_buffer(0, instances.slice(..));
        for draw in draws {
            let (species, groups) = &bindings.groups[draw.stand];
            pass.set_bind_group(MATERIAL_BIND_GROUP_INDEX, &groups[kind], &[]);
            let (indices, base, triangles) =
                match species.meshes[draw.variant].get(draw.level).filter(|_| kind == 0) {
                    Some((indices, base)) => {
                        pass.set_vertex_buffer(1, species.vertices.slice(..));
                        pass.set_index_buffer(species.indices.slice(..), IndexFormat::Uint32);
                        (indices.clone(), *base, indices.len() as u64 / 3)
                    }
                    None => {
                        pass.set_index_buffer(bindings.quads.slice(..), IndexFormat::Uint16);
                        (0..6 * InstanceChunk::SIZE as u32, 0, 2)
                    }
                };
            pass.draw_indexed(indices, base, draw.range.clone());
            drawn.instances[draw.level] += u64::from(draw.instances);
            drawn.triangles += triangles * u64::from(draw.instances);
            drawn.draws += 1;
        }
        RenderCommandResult::Success
    }
}
