//! A suit of plate armour that leans on its sword.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, vec3, vec4};
use wold_core::noise::{self, mix, smoothstep};
use wold_mesh::Material;

use crate::armour_textures::{GOLD, SCROLLS, STEEL, base_color};
use crate::math::{axes_along, cylindrical, rotation_y, round_corners, unit_circle};
use crate::model_builder::{ModelBuilder, dielectric};
use crate::shape::Shape;

/// The trunk is this much shallower than it is wide.
const TRUNK: Vec3 = vec3(1.0, 1.0, 0.78);
/// The middle of the helmet.
const HELMET: Vec3 = vec3(0.0, 1.68, 0.0);
/// How far in front of the suit the sword stands.
const SWORD_Z: f32 = 0.29;

/// A knight's armour on a low stand, about 2 m tall with its plume, as a `.glb`.
///
/// The slots are `armour`, which is both steel and gold, `plume` and `stand`.
/// [`armour_rtnl`](crate::armour_rtnl) fits the first one's texture coordinates.
pub fn armour() -> Vec<u8> {
    let mut model = ModelBuilder::new("Armour");
    let metal = Material { metallic: 0.9, ..dielectric([1.0; 3], 0.38) };
    let metal = model.textured(metal, "armour", base_color());
    let pieces = [
        helmet().moved(HELMET),
        cuirass(),
        arm().with_mirror_image(),
        leg().with_mirror_image(),
        sword(),
    ];
    model.add("armour", metal, pieces);
    model.add("plume", dielectric([0.55, 0.025, 0.035], 0.8), (0..11).map(feather));
    model.add("stand", dielectric([0.07, 0.035, 0.02], 0.7), [stand()]);
    model.into_glb()
}

/// Maps a shape to one band of the texture.
fn in_band([top, bottom]: [f32; 2], shape: Shape) -> Shape {
    shape.with_uvs(|uv| uv.with_y(mix(top, bottom, uv.y)))
}

/// A shape of revolution whose texture is spread evenly along its height.
fn shell(band: [f32; 2], profile: &[(f32, f32)]) -> Shape {
    let mut shape = Shape::lathe(28, 2, profile);
    let [low, high] = shape.geometry().bounds().map(|corner| corner.y);
    // A short steel plate takes only part of its band, so that its scratches keep their size.
    let span = if band == STEEL { (high - low).max(0.3) } else { high - low };
    for (uv, position) in shape.uvs.iter_mut().zip(&shape.positions) {
        uv.y = (high - position.y) / span;
    }
    in_band(band, shape)
}

/// A rolled gold edge.
fn trim(radius: f32, y: f32) -> Shape {
    let section = [0, 1, 2, 3, 4, 0].map(|step| unit_circle(TAU * step as f32 / 5.0) * 0.006);
    in_band(GOLD, Shape::lathe(28, 0, &section.map(|at| (radius + at.x, y + at.y))))
}

/// A gold ball.
fn stud(at: Vec3, radius: f32) -> Shape {
    in_band(GOLD, Shape::ball(if radius > 0.01 { 14 } else { 6 }, at, Vec3::splat(radius)))
}

/// A level ring of small studs.
fn rivets(count: u32, radius: f32, y: f32) -> Shape {
    (0..count)
        .map(|at| stud(cylindrical(TAU * at as f32 / count as f32, radius, y), 0.0065))
        .collect()
}

/// A steel plate, trimmed along its first edge.
fn plate(profile: &[(f32, f32)]) -> Shape {
    let (edge_radius, edge_height) = profile[0];
    Shape::from_iter([shell(STEEL, profile), trim(edge_radius, edge_height)])
}

/// A plate about a limb, with its radius at each end and in the middle.
fn limb_plate(from: Vec3, to: Vec3, [first, middle, last]: [f32; 3]) -> Shape {
    let length = from.distance(to);
    let profile = [(first, 0.0), (middle, 0.6 * length), (last, length)];
    Shape::from_iter([plate(&profile), trim(last, length)])
        .transformed(axes_along(to - from))
        .moved(from)
}

/// A cup over a knee or an elbow, with a fan on its outer side.
fn joint(at: Vec3, radius: f32) -> Shape {
    let fan = plate(&[(0.7 * radius, 0.0), (0.4 * radius, 0.004), (0.0, 0.016)]);
    let fan = Shape::from_iter([fan, stud(Vec3::Y * 0.016, 0.009)]);
    let fan = fan.transformed(axes_along(vec3(1.0, 0.0, 0.25))).moved(Vec3::X * 0.93 * radius);
    Shape::from_iter([in_band(STEEL, Shape::ball(20, Vec3::ZERO, Vec3::splat(radius))), fan])
        .moved(at)
}

/// The helmet, about its own middle.
fn helmet() -> Shape {
    let skull =
        [(0.1, -0.14), (0.078, -0.115), (0.112, -0.04), (0.116, 0.06), (0.07, 0.13), (0.0, 0.14)];
    let comb = [(0.06, 0.121), (0.125, 0.08), (0.152, 0.0), (0.125, -0.085), (0.02, -0.125)];
    let comb = Shape::tube(8, 2, &comb.map(|(y, z)| vec4(0.0, y, z, 0.009)));
    let brow = shell(SCROLLS, &[(0.117, 0.032), (0.114, 0.062)]);
    Shape::from_iter([
        Shape::from_iter([plate(&skull), brow]).scaled(vec3(1.0, 1.0, 1.1)),
        in_band(GOLD, comb),
        Shape::from_iter([visor_half(), stud(vec3(0.119, 0.0, 0.0), 0.016)]).with_mirror_image(),
    ])
}

/// A point on the visor. `back` runs from 0 at the beak to 1 at the pivot, and `up` from 0 at the chin to 1 at the eye slit.
fn visor(back: f32, up: f32) -> Vec3 {
    let beak = (0.02 + 0.05 * (1.0 - (up - 0.6).abs() / 0.6)) * (1.0 - back) * (1.0 - back);
    let y = mix(mix(-0.115, -0.03, back * back), 0.008, up);
    cylindrical(back * PI / 2.0, mix(0.108, 0.121, up.max(back)), y) * vec3(1.0, 1.0, 1.1)
        + Vec3::Z * beak
}

/// The left half of the visor, with its gold edges.
fn visor_half() -> Shape {
    let edge = |up: f32| {
        let path = Vec::from_iter((0..=12).map(|step| visor(step as f32 / 12.0, up).extend(0.005)));
        in_band(GOLD, Shape::tube(6, 0, &path))
    };
    Shape::from_iter([in_band(STEEL, Shape::sheet(12, 10, visor)), edge(0.0), edge(1.0)])
}

/// The breastplate, with its belt, skirt and collar.
fn cuirass() -> Shape {
    let breast =
        [(0.15, 1.1), (0.185, 1.18), (0.215, 1.32), (0.2, 1.44), (0.13, 1.51), (0.07, 1.53)];
    let keel = |at: Vec3| {
        let swell = smoothstep(1.1, 1.28, at.y) * smoothstep(1.52, 1.3, at.y);
        at + Vec3::Z * 0.22 * swell * at.z.max(0.0) * (1.0 - at.x.abs() / 0.22)
    };
    let skirt = (0..4).map(|strip| {
        let radius = 0.175 + 0.014 * strip as f32;
        let y = 1.04 - 0.055 * strip as f32;
        let strip = plate(&[(radius, y), (radius - 0.005, y + 0.035), (radius - 0.026, y + 0.07)]);
        Shape::from_iter([strip, rivets(10, radius - 0.003, y + 0.022)])
    });
    let belt = shell(SCROLLS, &[(0.166, 1.085), (0.166, 1.135)]);
    let trunk = skirt.chain([shell(STEEL, &breast).bent(keel), belt]).collect::<Shape>();
    let collar = [plate(&[(0.15, 1.465), (0.125, 1.515), (0.075, 1.55)]), rivets(14, 0.139, 1.487)];
    let collar = Shape::from_iter(collar).scaled(vec3(1.0, 1.0, 0.95)).moved(Vec3::Y * 0.014);
    Shape::from_iter([trunk.scaled(TRUNK), collar, sun().moved(vec3(0.0, 1.35, 0.196))])
}

/// The emblem on the breast: a sun with twelve rays.
fn sun() -> Shape {
    let ray = |number: i32| {
        let tip =
            unit_circle(TAU * number as f32 / 12.0) * if number % 2 == 0 { 0.07 } else { 0.05 };
        let tip = tip.extend(-0.25 * tip.x.abs() - 0.17 * tip.y.max(0.0) - 0.002);
        in_band(GOLD, Shape::tube(6, 0, &[vec4(0.0, 0.0, 0.0, 0.012), tip.extend(0.0)]))
    };
    (0..12).map(ray).chain([stud(Vec3::ZERO, 0.026).scaled(vec3(1.0, 1.0, 0.7))]).collect()
}

/// The left arm, from the shoulder to the fist on the sword.
fn arm() -> Shape {
    let shoulder = vec3(0.235, 1.44, 0.0);
    let elbow = vec3(0.3, 1.18, 0.06);
    let wrist = vec3(0.1, 1.13, 0.245);
    let strips = [(0.088, -0.085), (0.1, -0.045)].map(|(radius, y)| {
        plate(&[(radius, y), (radius + 0.002, y + 0.03), (radius - 0.01, y + 0.06)])
    });
    let dome = [
        shell(STEEL, &[(0.116, 0.0), (0.115, 0.06), (0.065, 0.105), (0.0, 0.11)]),
        shell(SCROLLS, &[(0.119, -0.005), (0.117, 0.028)]),
    ];
    let shoulder_guard = Shape::from_iter(strips.into_iter().chain(dome));
    let fist = Shape::ball(14, vec3(0.042, 1.125, SWORD_Z - 0.005), vec3(0.055, 0.045, 0.045));
    let knuckles =
        (0..4).map(|at| stud(vec3(0.045, 1.098 + 0.018 * at as f32, SWORD_Z + 0.035), 0.008));
    Shape::from_iter([
        shoulder_guard.transformed(axes_along(vec3(0.45, 1.0, -0.1))).moved(shoulder),
        limb_plate(elbow, shoulder, [0.052, 0.066, 0.06]),
        joint(elbow, 0.066),
        limb_plate(wrist, elbow, [0.036, 0.056, 0.05]),
        limb_plate(wrist.lerp(elbow, 0.3), wrist.lerp(elbow, -0.12), [0.063, 0.04, 0.038]),
        in_band(STEEL, fist),
        knuckles.collect(),
    ])
}

/// The left leg, with its shoe.
fn leg() -> Shape {
    let hip = vec3(0.095, 0.95, 0.0);
    let knee = vec3(0.12, 0.58, 0.015);
    let ankle = vec3(0.135, 0.17, -0.01);
    let shoe = (0..4).map(|strip| {
        let size = 1.0 - 0.16 * strip as f32;
        let radii = vec3(0.06 * size, 0.095 * size * size, 0.085);
        let centre = vec3(0.135 + 0.012 * strip as f32, 0.11, 0.045 * strip as f32);
        in_band(if strip == 3 { GOLD } else { STEEL }, Shape::ball(14, centre, radii))
    });
    let plates = [
        limb_plate(knee + Vec3::Y * 0.04, hip, [0.066, 0.095, 0.09]),
        joint(knee + Vec3::Z * 0.008, 0.072),
        limb_plate(ankle, knee - Vec3::Y * 0.04, [0.045, 0.076, 0.058]),
    ];
    shoe.chain(plates).collect()
}

fn sword() -> Shape {
    let flank = Shape::grid(1, 2, |edge, row| {
        let (half_width, y) = [(0.0, 0.1), (0.024, 0.22), (0.034, 1.0)][row];
        if edge == 0 { vec3(0.0, y, 0.25 * half_width) } else { vec3(half_width, y, 0.0) }
    });
    let face = in_band(STEEL, flank.with_uvs(|uv| uv.with_x(0.08 * uv.x))).with_mirror_image();
    let guard = [(-0.14, 0.975), (-0.07, 1.01), (0.07, 1.01), (0.14, 0.975)];
    Shape::from_iter([
        face.clone().scaled(vec3(1.0, 1.0, -1.0)),
        face,
        in_band(GOLD, Shape::tube(8, 2, &guard.map(|(x, y)| vec4(x, y, 0.0, 0.013)))),
        stud(vec3(0.14, 0.975, 0.0), 0.019).with_mirror_image(),
        shell(GOLD, &[(0.016, 1.0), (0.014, 1.19)]),
        stud(Vec3::Y * 1.2, 0.028),
    ])
    .moved(Vec3::Z * SWORD_Z)
}

/// One of the plume's feathers: a curved vane, ribbed and ragged with barbs.
fn feather(number: i32) -> Shape {
    let reach = 0.2 + 0.12 * noise::unit(2, number, 0);
    let rise = 0.2 - 0.011 * number as f32;
    let spine = [
        Vec3::ZERO,
        vec3(0.0, rise, 0.0),
        vec3(0.0, rise, -0.8 * reach),
        vec3(0.0, rise - 0.17, -reach),
    ];
    let spine = round_corners(&spine, 4);
    let last = spine.len() - 1;
    let vane = Shape::grid(8, last, |side, ring| {
        let along = (spine[(ring + 1).min(last)] - spine[ring.max(1) - 1]).normalize();
        let fullness = unit_circle(PI * ring as f32 / last as f32).y.max(0.0).sqrt();
        let section = unit_circle(TAU * (side % 8) as f32 / 8.0) * fullness;
        let barb = if ring % 2 == 0 { 0.046 } else { 0.038 };
        let droop = 0.026 * section.x * section.x;
        spine[ring]
            + Vec3::X * section.x * barb
            + along.cross(Vec3::X) * (0.008 * section.y + droop)
    });
    // Feathers fan out to the two sides in turn.
    let fan = (number % 2 * 2 - 1) as f32 * 0.13 * number as f32;
    let axes = axes_along(vec3(-0.25 * fan, 1.0, 0.1)) * rotation_y(0.6 * fan);
    vane.transformed(axes).moved(HELMET + vec3(0.0, 0.115, -0.045))
}

/// The base, and the dark that shows through the helmet's slit and breaths.
fn stand() -> Shape {
    let base = [
        (0.45, 0.0),
        (0.45, 0.045),
        (0.42, 0.05),
        (0.42, 0.1),
        (0.39, 0.11),
        (0.37, 0.11),
        (0.0, 0.11),
    ];
    let slit = Shape::sheet(16, 1, |u, v| {
        cylindrical(2.4 * (u - 0.5), 0.1155, 0.035 * v) * vec3(1.0, 1.0, 1.1)
    });
    let breath = |at: i32| {
        let centre = visor(0.14 + 0.1 * (at / 2) as f32, 0.28 + 0.17 * (at % 2) as f32);
        Shape::ball(6, centre, Vec3::splat(0.005)).with_mirror_image()
    };
    let hollows = Shape::from_iter((0..8).map(breath).chain([slit])).tinted(Vec3::splat(0.05));
    let hips = Shape::ball(12, Vec3::Y * 0.93, vec3(0.18, 0.11, 0.13));
    Shape::from_iter([
        Shape::lathe(36, 1, &base).moved(Vec3::Z * 0.07),
        hollows.moved(HELMET),
        hips,
    ])
}
