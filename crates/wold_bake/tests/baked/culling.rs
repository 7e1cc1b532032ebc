//! Culling, against a test of every vertex of every instance.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DVec2, DVec3, Mat4, Quat, Vec3, Vec3Swizzles, Vec4};
use wold_baked::{Area, Change, ObjectId, Placement, Shape, Stamp};
use wold_vegetation::cull::{Seen, Sight, Stand, Standing};
use wold_vegetation::species::Species;
use wold_vegetation::{Cuts, FADE, Ranges};

use crate::lots;
use crate::scattering::Wood;

const LAYERS: &str = r#"
[[vegetation]]
name = "willows"
species = "willow"
density = 0.004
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
"#;
/// The most that `wind.wgsl` can move a vertex downwind, for each metre of sway: a gale, in its strongest gust.
const GALE: f32 = 1.9;

/// A camera, or else a shadow cascade over what lies before one, in a low sun.
fn planes(eye: Vec3, forward: Vec3, sun: Option<Vec3>) -> [Vec4; 5] {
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

#[test]
fn culling_drops_no_instance_that_any_swaying_vertex_of_shows() {
    let wood = Wood::new(2.0, None, LAYERS);
    let (mut world, mut lot, origin) = (wood.baked(), lots(3), DVec2::new(256.0, -256.0));
    // Culling must allow for stamps that take the ground far from where it was baked.
    for (x, level, depth) in [(-40.0, None, 30.0), (40.0, Some(90.0), 0.0)] {
        let mut stamp = Stamp::new(Shape::Circle { radius: 45.0 });
        (stamp.level, stamp.depth, stamp.soft) = (level, depth, Some(40.0));
        Change::stamp(ObjectId::random(), &stamp, Placement::at(DVec3::X * x))
            .iter()
            .for_each(|change| world.apply(change));
    }
    let terrain = world.terrain();
    let local = |at: DVec2| {
        Vec3::new(
            (at.x - origin.x) as f32,
            terrain.height(at).unwrap() as f32,
            (at.y - origin.y) as f32,
        )
    };
    for (index, layer) in world.layers().unwrap().iter().enumerate() {
        let (species, area) = (
            world.read::<Species>(layer.species).unwrap(),
            Area::around(DVec2::ZERO, if layer.is_detail { 130.0 } else { 590.0 }),
        );
        // Each instance's number, its foot, and its rank in its chunk.
        let (mut plots, mut instances, mut first) = (Vec::new(), Vec::new(), 0);
        for at in layer.plots(area).points() {
            let (plot, mut cuts) = (world.plot(index, at).unwrap(), Cuts::default());
            cuts.update(layer, (at, &plot), &[layer.area(at)], &world, &[]);
            for (number, chunk) in plot.chunks.iter().enumerate() {
                let standing = chunk
                    .indices()
                    .enumerate()
                    .filter(|(bit, _)| layer.is_detail || cuts.gone(number) >> bit & 1 == 0);
                instances.extend(standing.map(|(bit, own)| {
                    (
                        first + own as u32,
                        plot.instances[own],
                        local(plot.instances[own].position(layer, at)),
                        (bit as f32 + 0.5) / chunk.indices().len() as f32,
                    )
                }));
            }
            plots.push(Standing::new(at, Arc::clone(&plot), Arc::new(cuts)).starting_at(first));
            first += plot.instances.len() as u32;
        }
        let stand = Stand::new(Arc::new(layer.clone()), origin, plots);
        let (mut shown, mut drawn, mut behind) = (0, 0, 0);
        for round in 0..40 {
            let eye = local(DVec2::new(lot(-100.0, 100.0), lot(-100.0, 100.0)))
                + Vec3::Y * lot(1.0, 25.0) as f32;
            let forward =
                Vec3::new(lot(-1.0, 1.0) as f32, lot(-0.6, 0.3) as f32, lot(-1.0, 1.0) as f32)
                    .normalize();
            let sun = (round % 2 == 1)
                .then(|| (forward.with_y(0.0).normalize() - Vec3::Y * 0.2).normalize());
            let sight = Sight {
                planes: planes(eye, forward, sun),
                eye,
                ranges: Ranges::new(layer, 900.0, [0, 4], 1.0),
            };
            let mut seen = Seen::default();
            stand.cull(&sight, &mut seen);
            let culled: BTreeSet<(usize, u32)> = seen
                .0
                .iter()
                .enumerate()
                .flat_map(|(level, variants)| {
                    variants.iter().flatten().flat_map(move |run| {
                        (run.first..run.first + run.count).map(move |number| (level, number))
                    })
                })
                .collect();
            drawn += culled.len();
            for &(number, instance, foot, rank) in &instances {
                let (metres, scale) = (foot.distance(eye), instance.scale());
                if metres >= sight.ranges.reach
                    || layer.is_detail && rank >= sight.ranges.kept(metres)
                {
                    continue;
                }
                let (turn, sway) = (
                    Quat::from_rotation_y(instance.yaw()),
                    GALE * layer.summary.sway.element_sum() * scale,
                );
                let vertices = species.variants[instance.variant()]
                    .last()
                    .unwrap()
                    .vertices
                    .iter()
                    .step_by(if layer.is_detail { 1 } else { 7 });
                let is_inside =
                    |at: Vec3| sight.planes.iter().all(|plane| plane.dot(at.extend(1.0)) >= 0.0);
                let shows = vertices.map(|vertex| Vec3::from(vertex.position)).any(|at| {
                    let reach = sway * (at.y / layer.summary.height()).powi(2);
                    [Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z]
                        .into_iter()
                        .any(|wind| is_inside(foot + turn * at * scale + wind * reach))
                });
                let away = if layer.is_detail { metres } else { metres / scale };
                for level in (0..=Ranges::IMPOSTOR)
                    .filter(|&level| shows && sight.ranges.start(level) < sight.ranges.ends[level])
                {
                    if (sight.ranges.start(level) * (1.0 - FADE)..sight.ranges.ends[level])
                        .contains(&away)
                    {
                        assert!(
                            culled.contains(&(level, number)),
                            "round {round} drops level {level} of `{}` at {foot}",
                            layer.name
                        );
                        (shown, behind) = (
                            shown + 1,
                            behind
                                + usize::from(
                                    sun.is_some() && (foot - eye).xz().dot(forward.xz()) < -10.0,
                                ),
                        );
                    }
                }
            }
        }
        assert!(
            shown > 3000 && behind > 50,
            "{shown} of `{}` show, and {behind} from behind",
            layer.name
        );
        assert!(
            drawn < 40 * instances.len() / 3,
            "{drawn} of `{}` are drawn for {shown}",
            layer.name
        );
    }
}
