//! 300 different 2D trees: as one mesh, as a sprite each, and as a mesh for each leaf and branch.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use bevy::asset::RenderAssetUsages;
use bevy::camera::{RenderTarget, ScalingMode};
use bevy::core_pipeline::core_2d::Opaque2d;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_phase::ViewBinnedRenderPhases;
use bevy_wold::prelude::*;
use wold_flora::FlatMesh;
use wold_headless::{Backend, HeadlessApp};

use crate::run::{compare, median, report};

const TREES: u32 = 300;
const COLUMNS: u32 = 25;
const SPECIES: [&str; 6] = ["oak", "birch", "pine", "spruce", "willow", "cherry"];

#[derive(Clone, Copy)]
enum Way {
    Combined,
    Sprites,
    Pieces,
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    let plants: Vec<Planting> = (0..TREES)
        .map(|index| {
            let dna = Dna::species(SPECIES[index as usize % SPECIES.len()])
                .unwrap_or_default()
                .varied(index);
            Planting::new(
                dna,
                index,
                vec2((index % COLUMNS) as f32 * 16.0 + 8.0, (index / COLUMNS) as f32 * 18.0),
            )
        })
        .collect();
    report("Triangles in the 300 trees", &(FlatMesh::of(&plants)?.indices.len() / 3).to_string());
    for (backend, name) in [(Backend::NoOp, "no-op GPU"), (Backend::Gpu, "really rendered")] {
        let [combined, sprites, pieces] = [Way::Combined, Way::Sprites, Way::Pieces]
            .map(|way| measure(scratch, &plants, way, backend));
        let ([made, frame, draws], sprites, pieces) = (combined?, sprites?, pieces?);
        compare(&format!("Frame, combined against pieces, {name}"), "ms", [frame, pieces[1]], 0.1);
        report(&format!("Frame with sprites, {name}"), &format!("{:.2} ms", sprites[1]));
        if backend == Backend::NoOp {
            report("Draws, combined and in pieces", &format!("{draws} and {}", pieces[2]));
            report(
                "Time until they show: combined, sprites and pieces",
                &format!("{made:.2} s, {:.2} s and {:.2} s", sprites[0], pieces[0]),
            );
        }
    }
    Ok(())
}

/// Seconds until the trees show, milliseconds a frame, and meshes drawn.
fn measure(scratch: &Path, plants: &[Planting], way: Way, backend: Backend) -> Result<[f64; 3]> {
    let mut stage =
        HeadlessApp::new(scratch, [1280, 720], backend, |app| _ = app.add_plugins(FloraPlugin))?;
    let world = stage.app.world_mut();
    let target = world
        .entity_mut(stage.camera)
        .take::<RenderTarget>()
        .context("the camera has no target")?;
    world.despawn(stage.camera);
    let lens = OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: 230.0 },
        ..OrthographicProjection::default_2d()
    };
    stage.camera = world
        .spawn((
            Camera2d,
            target,
            Projection::Orthographic(lens),
            Transform::from_xyz(200.0, 112.0, 0.0),
            Msaa::Off,
        ))
        .id();
    stage.frame()?;

    let (start, world) = (Instant::now(), stage.app.world_mut());
    match way {
        Way::Combined => _ = world.spawn(Plants2d(plants.to_vec())),
        Way::Sprites => plants.iter().for_each(|plant| {
            _ = world.spawn((Plants2d(vec![plant.clone()]), AsSprite { pixels: 128 }))
        }),
        Way::Pieces => spawn_pieces(world, &FlatMesh::of(plants)?),
    }
    stage.run_until(|stage| {
        let world = stage.app.world_mut();
        !world.query::<&PlantStatus>().iter(world).any(|status| *status == PlantStatus::Growing)
            && stage.is_compiled()
    })?;
    let made = start.elapsed().as_secs_f64();
    let mut frames = Vec::new();
    for _ in 0..if matches!(way, Way::Pieces) { 5 } else { 31 } {
        let start = Instant::now();
        stage.frame()?;
        frames.push(start.elapsed().as_secs_f64() * 1e3);
    }
    let phases =
        stage.app.sub_app(RenderApp).world().resource::<ViewBinnedRenderPhases<Opaque2d>>();
    let draws: usize = phases
        .values()
        .map(|phase| phase.batchable_meshes.len() + phase.unbatchable_meshes.len())
        .sum();
    Ok([made, median(frames), draws as f64])
}

/// An entity and a mesh for each run of triangles that shares no vertex with the rest. They have
/// one of Bevy's own materials between them, and no wind.
fn spawn_pieces(world: &mut World, all: &FlatMesh) {
    let material = world.add_asset::<ColorMaterial>(Color::WHITE);
    let mut last = 0;
    let pieces = all.indices.as_chunks::<3>().0.chunk_by(|before, next| {
        last = before.iter().copied().fold(last, u32::max);
        next.iter().any(|&index| index <= last)
    });
    for indices in pieces.map(<[[u32; 3]]>::as_flattened) {
        let (first, last) = indices
            .iter()
            .fold((u32::MAX, 0), |(first, last), &index| (first.min(index), last.max(index)));
        let vertices = first as usize..=last as usize;
        let color = |&[_, [red, green, blue, _]]: &[[u8; 4]; 2]| {
            Color::srgb_u8(red, green, blue).to_linear().to_f32_array()
        };
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_POSITION,
                Vec::from_iter(all.positions[vertices.clone()].iter().map(|&[x, y]| [x, y, 0.0])),
            )
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_COLOR,
                Vec::from_iter(all.colors[vertices].iter().map(color)),
            )
            .with_inserted_indices(Indices::U16(
                indices.iter().map(|index| (index - first) as u16).collect(),
            ));
        let mesh = world.add_asset::<Mesh>(mesh);
        world.spawn((
            Mesh2d(mesh),
            MeshMaterial2d(material.clone()),
            Transform::from_xyz(0.0, 0.0, first as f32 * 1e-4),
        ));
    }
}
