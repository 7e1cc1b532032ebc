//! Culling, against a test of every vertex of every instance.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DVec2, DVec3, Mat4, Quat, Vec3, Vec3Swizzles, Vec4};
use wold_baked::{Area, BakedWorld, Change, ObjectId, Placement, Shape, Stamp};
use wold_vegetation::cull::{CullView, DrawableCell, LayerCuller, VisibleRuns};
use wold_vegetation::species::Species;
use wold_vegetation::{CellChanges, Instance, LOD_FADE, LodRanges, VegetationLayer};

use crate::scattering::TestWorld;
use crate::{apply_all, random_numbers};

const LAYERS: &str = r#"
[[vegetation]]
name = "willows"
species = "willow"
density = 0.004
in_water = true
variants = 2
scale = [0.3, 2]
sway = 3
distance = 500

[[vegetation]]
name = "tufts"
species = "grass"
detail = true
blades = 4
density = 0.3
in_water = true
"#;
/// The most that `wind.wgsl` can move a vertex downwind, for each metre of sway: a gale, in its strongest gust.
const GALE: f32 = 1.9;

/// The planes of a camera's frustum, or with a `sun`, those of a shadow cascade over what lies before that camera.
fn frustum_planes(eye: Vec3, forward: Vec3, sun: Option<Vec3>) -> [Vec4; 5] {
    let clip_from_world = match sun {
        None => {
            Mat4::perspective_infinite_reverse_rh(0.6, 1.5, 0.1)
                * Mat4::look_to_rh(eye, forward, Vec3::Y)
        }
        Some(sun) => {
            Mat4::orthographic_rh(-30.0, 30.0, -30.0, 30.0, 30.0, -30.0)
                * Mat4::look_to_rh(eye + forward * 30.0, sun, Vec3::Y)
        }
    };
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
    [w + x, w - x, w + y, w - y, z]
}

/// The `x, z` in the world that culling counts from.
const ORIGIN: DVec2 = DVec2::new(256.0, -256.0);
const ROUNDS: usize = 40;

/// An instance, as the slow test sees it.
struct Candidate {
    /// Its index among all instances of its layer.
    number: u32,
    instance: Instance,
    foot: Vec3,
    /// Its place in its chunk, from 0 to 1. Details thin out from the last.
    rank: f32,
}

/// The point on the ground at a position, counted from [`ORIGIN`].
fn on_ground(world: &BakedWorld, at: DVec2) -> Vec3 {
    let height = world.terrain().height(at).unwrap();
    Vec3::new((at.x - ORIGIN.x) as f32, height as f32, (at.y - ORIGIN.y) as f32)
}

/// The layer with an index, ready for culling, and each of its instances that stamps have left.
fn gather(
    world: &BakedWorld,
    index: usize,
    layer: &VegetationLayer,
) -> (LayerCuller, Vec<Candidate>) {
    let area = Area::around(DVec2::ZERO, if layer.is_detail { 130.0 } else { 590.0 });
    let mut cells = Vec::new();
    let mut candidates = Vec::new();
    let mut first = 0;
    for at in layer.cells_in(area).points() {
        let cell = world.vegetation_cell(index, at).unwrap();
        let mut cuts = CellChanges::default();
        cuts.update(layer, (at, &cell), &[layer.area(at)], world, &[]);
        for (number, chunk) in cell.chunks.iter().enumerate() {
            for (bit, own) in chunk.indices().enumerate() {
                if layer.is_detail || cuts.removed_mask(number) >> bit & 1 == 0 {
                    let instance = cell.instances[own];
                    candidates.push(Candidate {
                        number: first + own as u32,
                        instance,
                        foot: on_ground(world, instance.position(layer, at)),
                        rank: (bit as f32 + 0.5) / chunk.indices().len() as f32,
                    });
                }
            }
        }
        cells.push(DrawableCell::new(at, Arc::clone(&cell), Arc::new(cuts)).starting_at(first));
        first += cell.instances.len() as u32;
    }
    (LayerCuller::new(Arc::new(layer.clone()), ORIGIN, cells), candidates)
}

/// The level of detail and number of each instance that culling keeps.
fn kept_by_culling(stand: &LayerCuller, sight: &CullView) -> BTreeSet<(usize, u32)> {
    let mut seen = VisibleRuns::default();
    stand.cull(sight, &mut seen);
    let mut kept = BTreeSet::new();
    for (level, variants) in seen.0.iter().enumerate() {
        for run in variants.iter().flatten() {
            kept.extend((run.first..run.first + run.count).map(|number| (level, number)));
        }
    }
    kept
}

/// Whether a gale from any side brings any vertex of an instance's coarsest mesh into the frustum.
fn can_sway_into_view(
    candidate: &Candidate,
    layer: &VegetationLayer,
    species: &Species,
    sight: &CullView,
) -> bool {
    let Candidate { instance, foot, .. } = *candidate;
    let scale = instance.scale();
    let turn = Quat::from_rotation_y(instance.yaw());
    let sway = GALE * layer.summary.sway.element_sum() * scale;
    let is_inside = |at: Vec3| sight.planes.iter().all(|plane| plane.dot(at.extend(1.0)) >= 0.0);

    let coarsest = species.variants[instance.variant()].last().unwrap();
    let vertices = coarsest.vertices.iter().step_by(if layer.is_detail { 1 } else { 7 });
    vertices.map(|vertex| Vec3::from(vertex.position)).any(|at| {
        let reach = sway * (at.y / layer.summary.height()).powi(2);
        let winds = [Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z];
        winds.into_iter().any(|wind| is_inside(foot + turn * at * scale + wind * reach))
    })
}

/// The levels of detail in which an instance must be drawn: none, one, or two that cross-fade.
fn visible_levels(
    candidate: &Candidate,
    layer: &VegetationLayer,
    species: &Species,
    sight: &CullView,
) -> Vec<usize> {
    let ranges = &sight.ranges;
    let metres = candidate.foot.distance(sight.eye);
    let is_thinned_out = layer.is_detail && candidate.rank >= ranges.kept_share(metres);
    if metres >= ranges.draw_distance
        || is_thinned_out
        || !can_sway_into_view(candidate, layer, species, sight)
    {
        return Vec::new();
    }
    let distance = if layer.is_detail { metres } else { metres / candidate.instance.scale() };
    let shows_at = |&level: &usize| {
        let start = ranges.start(level);
        let end = ranges.ends[level];
        start < end && (start * (1.0 - LOD_FADE)..end).contains(&distance)
    };
    (0..=LodRanges::IMPOSTOR).filter(shows_at).collect()
}

#[test]
fn culling_drops_no_instance_that_any_swaying_vertex_of_shows() {
    let wood = TestWorld::new(2.0, None, LAYERS);
    let mut world = wood.baked();
    let mut random = random_numbers(3);
    // Culling must allow for stamps that take the ground far from where it was baked.
    for (x, level, depth) in [(-40.0, None, 30.0), (40.0, Some(90.0), 0.0)] {
        let mut stamp = Stamp::new(Shape::Circle { radius: 45.0 });
        stamp.level = level;
        stamp.depth = depth;
        stamp.soft = Some(40.0);
        apply_all(
            &mut world,
            Change::stamp(ObjectId::random(), &stamp, Placement::at(DVec3::X * x)),
        );
    }

    for (index, layer) in world.vegetation_layers().unwrap().iter().enumerate() {
        let name = &layer.name;
        let species: Species = world.read(layer.species).unwrap();
        let (stand, candidates) = gather(&world, index, layer);
        let mut shown = 0;
        let mut drawn = 0;
        let mut shadows_from_behind = 0;
        for round in 0..ROUNDS {
            let beneath = DVec2::new(random(-100.0, 100.0), random(-100.0, 100.0));
            let eye = on_ground(&world, beneath) + Vec3::Y * random(1.0, 25.0) as f32;
            let forward = DVec3::new(random(-1.0, 1.0), random(-0.6, 0.3), random(-1.0, 1.0));
            let forward = forward.as_vec3().normalize();
            // Every other round is a shadow cascade, with a low sun behind the camera.
            let sun = (round % 2 == 1)
                .then(|| (forward.with_y(0.0).normalize() - Vec3::Y * 0.2).normalize());
            let sight = CullView {
                planes: &frustum_planes(eye, forward, sun),
                margin: 0.0,
                eye,
                ranges: LodRanges::new(layer, 900.0, [0, 4], 1.0),
            };

            let kept = kept_by_culling(&stand, &sight);
            drawn += kept.len();
            for candidate @ &Candidate { number, foot, .. } in &candidates {
                for level in visible_levels(candidate, layer, &species, &sight) {
                    assert!(
                        kept.contains(&(level, number)),
                        "round {round} drops level {level} of `{name}` at {foot}"
                    );
                    shown += 1;
                    if sun.is_some() && (foot - eye).xz().dot(forward.xz()) < -10.0 {
                        shadows_from_behind += 1;
                    }
                }
            }
        }
        assert!(shown > 3000, "{shown} of `{name}` show");
        assert!(shadows_from_behind > 50, "{shadows_from_behind} of `{name}` show from behind");
        assert!(drawn < ROUNDS * candidates.len() / 3, "{drawn} of `{name}` are drawn for {shown}");
    }
}
