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

use crate::table::{compare, report};
use crate::timing::{median, time_frame};

const TREES: u32 = 300;
const COLUMNS: u32 = 25;
const SPECIES: [&str; 6] = ["oak", "birch", "pine", "spruce", "willow", "cherry"];

/// How the trees are drawn.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    Combined,
    Sprites,
    Pieces,
}

/// What one method cost.
struct Cost {
    seconds_to_show: f64,
    median_frame_ms: f64,
    draws: usize,
}

/// One tree of the orchard, in which each is an individual of its species.
fn planting(index: u32) -> Planting {
    let species = Dna::species(SPECIES[index as usize % SPECIES.len()]).unwrap_or_default();
    let at = vec2((index % COLUMNS) as f32 * 16.0 + 8.0, (index / COLUMNS) as f32 * 18.0);
    Planting::new(species.varied(index), index, at)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    let plants: Vec<Planting> = (0..TREES).map(planting).collect();
    report("Triangles in the 300 trees", &(FlatMesh::of(&plants)?.indices.len() / 3).to_string());
    for (backend, name) in [(Backend::NoOp, "no-op GPU"), (Backend::Gpu, "really rendered")] {
        let combined = measure(scratch, &plants, Method::Combined, backend)?;
        let sprites = measure(scratch, &plants, Method::Sprites, backend)?;
        let pieces = measure(scratch, &plants, Method::Pieces, backend)?;
        let frames = [combined.median_frame_ms, pieces.median_frame_ms];
        compare(&format!("Frame, combined against pieces, {name}"), "ms", frames, 0.1);
        report(
            &format!("Frame with sprites, {name}"),
            &format!("{:.2} ms", sprites.median_frame_ms),
        );
        if backend == Backend::NoOp {
            let draws = format!("{} and {}", combined.draws, pieces.draws);
            report("Draws, combined and in pieces", &draws);
            let times = format!(
                "{:.2} s, {:.2} s and {:.2} s",
                combined.seconds_to_show, sprites.seconds_to_show, pieces.seconds_to_show
            );
            report("Time until they show: combined, sprites and pieces", &times);
        }
    }
    Ok(())
}

/// An app whose 2D camera sees the whole orchard.
fn app_2d(scratch: &Path, backend: Backend) -> Result<HeadlessApp> {
    let mut app = HeadlessApp::new(scratch, [1280, 720], backend, |app| {
        app.add_plugins(FloraPlugin);
    })?;
    let world = app.app.world_mut();
    let target = world.entity_mut(app.camera).take::<RenderTarget>();
    let target = target.context("the camera has no target")?;
    world.despawn(app.camera);
    let lens = Projection::Orthographic(OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: 230.0 },
        ..OrthographicProjection::default_2d()
    });
    let place = Transform::from_xyz(200.0, 112.0, 0.0);
    app.camera = world.spawn((Camera2d, target, lens, place, Msaa::Off)).id();
    app.frame()?;
    Ok(app)
}

fn measure(scratch: &Path, plants: &[Planting], method: Method, backend: Backend) -> Result<Cost> {
    let mut app = app_2d(scratch, backend)?;
    let start = Instant::now();
    let world = app.app.world_mut();
    match method {
        Method::Combined => {
            world.spawn(Plants2d(plants.to_vec()));
        }
        Method::Sprites => {
            for plant in plants {
                world.spawn((Plants2d(vec![plant.clone()]), AsSprite { pixels: 128 }));
            }
        }
        Method::Pieces => spawn_pieces(world, &FlatMesh::of(plants)?),
    }
    app.run_until(|app| have_all_grown(app.app.world_mut()) && app.is_compiled())?;
    let seconds_to_show = start.elapsed().as_secs_f64();

    let frame_count = if method == Method::Pieces { 5 } else { 31 };
    let frames: Vec<f64> = (0..frame_count).map(|_| time_frame(&mut app)).collect::<Result<_>>()?;
    Ok(Cost { seconds_to_show, median_frame_ms: median(frames), draws: count_draws(&app) })
}

fn have_all_grown(world: &mut World) -> bool {
    world.query::<&PlantStatus>().iter(world).all(|status| *status != PlantStatus::Growing)
}

/// How many opaque 2D meshes the latest frame drew.
fn count_draws(app: &HeadlessApp) -> usize {
    let phases = app.app.sub_app(RenderApp).world().resource::<ViewBinnedRenderPhases<Opaque2d>>();
    phases.values().map(|phase| phase.batchable_meshes.len() + phase.unbatchable_meshes.len()).sum()
}

/// Spawns an entity and a mesh for each run of triangles that shares no vertex with the rest.
///
/// They have one of Bevy's own materials between them, and no wind.
fn spawn_pieces(world: &mut World, whole: &FlatMesh) {
    let material = world.add_asset::<ColorMaterial>(Color::WHITE);
    let (triangles, _) = whole.indices.as_chunks::<3>();
    // A piece goes on while the next triangle uses a vertex that an earlier one has.
    let mut highest_index = 0;
    let pieces = triangles.chunk_by(|triangle, next| {
        highest_index = triangle.iter().copied().fold(highest_index, u32::max);
        next.iter().any(|&index| index <= highest_index)
    });
    for piece in pieces {
        let indices = piece.as_flattened();
        let first = indices.iter().copied().fold(u32::MAX, u32::min);
        let last = indices.iter().copied().fold(0, u32::max);
        let vertices = first as usize..=last as usize;

        let positions = whole.positions[vertices.clone()].iter().map(|&[x, y]| [x, y, 0.0]);
        let colors = whole.colors[vertices].iter().map(|&[_, [red, green, blue, _]]| {
            Color::srgb_u8(red, green, blue).to_linear().to_f32_array()
        });
        let own_indices = indices.iter().map(|index| (index - first) as u16);
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(positions))
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, Vec::from_iter(colors))
            .with_inserted_indices(Indices::U16(own_indices.collect()));

        let mesh = world.add_asset::<Mesh>(mesh);
        // Later pieces lie in front.
        let depth = Transform::from_xyz(0.0, 0.0, first as f32 * 1e-4);
        world.spawn((Mesh2d(mesh), MeshMaterial2d(material.clone()), depth));
    }
}
