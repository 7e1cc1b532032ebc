//! The buildings of stone. Each faces +z, and has foundations deep enough for a hillside.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use glam::{Mat3, Vec2, Vec3, vec3};

use crate::builder::{Builder, CLAY, DARK, Paint, SLATE, STONE, TIMBER};
use crate::houses::door;
use crate::math::{rotation_y, unit_circle};
use crate::props::Recipe;
use crate::surfaces::Surface;

pub(crate) const ALL: &[Recipe] = &[
    ("tower", tower),
    ("wall", wall),
    ("gatehouse", gatehouse),
    ("keep", keep),
    ("chapel", chapel),
];
/// The length of a wall or a gatehouse.
pub(crate) const WALL_LENGTH: f32 = 26.0;

/// The radius of the arch over the gate, which is half the width of the passage.
const GATE_RADIUS: f32 = 2.0;
/// The height at which that arch springs from the walls.
const GATE_SPRING: f32 = 3.4;
const VAULT_SEGMENTS: u32 = 12;
/// How far foundations reach into the ground.
const FOUNDATION: f32 = 9.0;
/// How much longer a parapet is than its wall, so that two meet at a corner.
const PARAPET_OVERHANG: f32 = 0.88;
/// Darker, cut stone, for edges and trim.
const DRESSED: Paint = Paint::new(Surface::Stone, vec3(0.72, 0.72, 0.74));
const BANNER: Paint = Paint::new(Surface::Plaster, vec3(0.55, 0.04, 0.04));

/// Adds a block of masonry that rises `height` from the ground, on foundations and a plinth.
fn masonry(builder: &mut Builder, size: Vec2, height: f32) {
    builder.block(STONE, Vec3::Y * -FOUNDATION, vec3(size.x, FOUNDATION + height, size.y));
    builder.block(
        DRESSED,
        Vec3::Y * -FOUNDATION,
        vec3(size.x + 0.5, FOUNDATION + 0.12 * height, size.y + 0.5),
    );
}

/// Adds a parapet that juts out on corbels, along a wall's top.
fn battlements(builder: &mut Builder, length: f32) {
    builder.block(DRESSED, vec3(0.0, -0.3, 0.15), vec3(length + PARAPET_OVERHANG, 1.3, 0.6));
    let count = (length / 2.0).round();
    for merlon in 0..count as u32 {
        let x = ((merlon as f32 + 0.5) / count - 0.5) * (length + 0.8);
        builder.block(STONE, vec3(x, 1.0, 0.15), vec3(1.2, 1.0, 0.6));
        builder.block(DRESSED, vec3(x, -0.9, 0.12), vec3(0.4, 0.6, 0.5));
    }
}

/// Adds a round-headed opening in a surround, on the wall at z = 0.
fn arch(builder: &mut Builder, fill: Paint, foot: Vec3, width: f32, height: f32) {
    for (paint, radius, out) in [(DRESSED, width * 0.56 + 0.16, 0.08), (fill, width / 2.0, 0.12)] {
        let mut corners = vec![foot + vec3(-radius, 0.0, out), foot + vec3(radius, 0.0, out)];
        for step in 0..=8 {
            let on_arc = unit_circle(PI * step as f32 / 8.0) * radius;
            corners.push(foot + vec3(on_arc.x, height - width / 2.0 + on_arc.y, out));
        }
        builder.polygon(paint, &corners);
    }
}

/// Adds a round tower with a conical roof and a flag. `height` is that of its eaves.
fn turret(builder: &mut Builder, foot: Vec3, radius: f32, height: f32) {
    let top = radius * 1.14;
    builder.lathe(
        STONE,
        foot,
        20,
        &[(radius * 1.3, -FOUNDATION), (radius, 3.0), (radius, height - 3.2)],
    );
    builder.lathe(DRESSED, foot, 20, &[(radius, height - 3.2), (top, height - 2.4), (top, height)]);
    let roof = [
        (top, 0.0),
        (top + 0.55, -0.15),
        (top * 0.72, radius * 0.75),
        (top * 0.36, radius * 1.65),
        (0.0, radius * 2.7),
    ];
    builder.lathe(SLATE, foot + Vec3::Y * height, 20, &roof);
    // Each side has a window under the eaves, and an arrow slit lower down.
    for side in 0..10 {
        builder.within(rotation_y(TAU * (side as f32 + 0.25) / 10.0), foot, |builder| {
            builder.block(DARK, vec3(0.0, height - 1.7, top - 0.1), vec3(0.14 * radius, 1.0, 0.3));
            let slit_height = height * if side % 2 == 0 { 0.35 } else { 0.6 };
            builder.block(DARK, vec3(0.0, slit_height, radius - 0.1), vec3(0.22, 1.5, 0.25));
        });
    }
    flag(builder, foot + Vec3::Y * (height + radius * 2.7));
}

/// Adds a pole with a pennant that shows from both sides.
fn flag(builder: &mut Builder, foot: Vec3) {
    builder.beam(TIMBER, foot - Vec3::Y * 0.6, foot + Vec3::Y * 2.6, 0.1);
    let bottom = foot + vec3(0.0, 1.5, 0.0);
    let tip = foot + vec3(2.6, 1.9, -0.5);
    let top = foot + vec3(0.0, 2.5, 0.0);
    builder.polygon(BANNER, &[bottom, tip, top]);
    builder.polygon(BANNER, &[bottom, top, tip]);
}

fn tower(builder: &mut Builder) {
    turret(builder, Vec3::ZERO, 4.0, 17.0);
}

/// Adds a length of curtain wall along x, with battlements on its outer side.
fn curtain(builder: &mut Builder, length: f32) {
    let size = Vec2::new(length, 2.6);
    // Nothing juts out at its ends, so that copies meet with no gap.
    builder.block(STONE, Vec3::Y * -FOUNDATION, vec3(length, FOUNDATION + 9.0, size.y));
    builder.block(DRESSED, Vec3::Y * -FOUNDATION, vec3(length, FOUNDATION + 1.1, size.y + 0.5));
    builder.within(Mat3::IDENTITY, vec3(0.0, 9.0, size.y / 2.0), |builder| {
        battlements(builder, length - PARAPET_OVERHANG)
    });
}

fn wall(builder: &mut Builder) {
    curtain(builder, WALL_LENGTH);
    for x in [-6.0, 0.0, 6.0] {
        builder.block(DARK, vec3(x, 5.0, 1.3), vec3(0.2, 1.4, 0.1));
    }
}

/// A gatehouse takes the place of a wall, and has a vaulted passage.
fn gatehouse(builder: &mut Builder) {
    let size = Vec2::new(9.0, 8.0);
    let height = 13.0;
    for side in [-1.0, 1.0] {
        gate_flank(builder, size, side);
    }
    let upper_storey = vec3(size.x, height - GATE_SPRING - GATE_RADIUS, size.y);
    builder.solid_block(STONE, Vec3::Y * (GATE_SPRING + GATE_RADIUS), upper_storey);

    // The passage's ceiling.
    let front = size.y / 2.0;
    for step in 0..VAULT_SEGMENTS {
        let from = |z: f32| vault_point(step, GATE_RADIUS, z);
        let to = |z: f32| vault_point(step + 1, GATE_RADIUS, z);
        builder.polygon(DRESSED, &[from(front), to(front), to(-front), from(-front)]);
    }
    builder.on_walls(size, height, |builder, _, length| battlements(builder, length));
    builder.on_walls(size, 0.0, |builder, wall, _| {
        if wall % 2 == 0 {
            gate_front(builder);
        }
    });
}

/// Adds what stands on one side, −1 or 1, of the passage through a gatehouse of `size`.
fn gate_flank(builder: &mut Builder, size: Vec2, side: f32) {
    let pier_width = size.x / 2.0 - GATE_RADIUS;
    let pier_foot = vec3(side * (GATE_RADIUS + pier_width / 2.0), -FOUNDATION, 0.0);
    builder.solid_block(
        STONE,
        pier_foot,
        vec3(pier_width, FOUNDATION + GATE_SPRING + GATE_RADIUS, size.y),
    );

    let wall_length = (WALL_LENGTH - size.x) / 2.0;
    builder.within(Mat3::IDENTITY, Vec3::X * side * (size.x + wall_length) / 2.0, |builder| {
        curtain(builder, wall_length);
        let collider_size = vec3(wall_length, FOUNDATION + 10.0, 3.1);
        builder.collider(|builder| builder.block(STONE, Vec3::Y * -FOUNDATION, collider_size));
    });

    let turret_foot = vec3(side * 5.4, 0.0, 3.0);
    turret(builder, turret_foot, 2.4, 15.0);
    let collider_profile = [(0.0, -FOUNDATION), (2.7, -FOUNDATION), (2.5, 15.0), (0.0, 21.0)];
    builder.collider(|builder| builder.lathe(STONE, turret_foot, 10, &collider_profile));

    // A leaf of the gate, open against the passage's side.
    let leaf_foot = vec3(side * (GATE_RADIUS - 0.1), 0.0, 1.2);
    builder.block(TIMBER, leaf_foot, vec3(0.16, GATE_SPRING, GATE_RADIUS));
}

/// Adds the masonry round one end of the passage, on the wall at z = 0, and a banner over it.
fn gate_front(builder: &mut Builder) {
    for step in 0..VAULT_SEGMENTS {
        let from = |radius: f32, z: f32| vault_point(step, radius, z);
        let to = |radius: f32, z: f32| vault_point(step + 1, radius, z);
        // Fill the spandrel, between the arch and the nearer corner of the square opening.
        let corner_x = if step < VAULT_SEGMENTS / 2 { GATE_RADIUS } else { -GATE_RADIUS };
        let corner = vec3(corner_x, GATE_SPRING + GATE_RADIUS, 0.0);
        builder.polygon(STONE, &[to(GATE_RADIUS, 0.0), from(GATE_RADIUS, 0.0), corner]);

        let outer = GATE_RADIUS + 0.5;
        let arch_stone =
            [from(GATE_RADIUS, 0.06), from(outer, 0.06), to(outer, 0.06), to(GATE_RADIUS, 0.06)];
        builder.polygon(DRESSED, &arch_stone);
    }
    builder.block(BANNER, Vec3::Y * 7.4, vec3(1.8, 4.0, 0.1));
}

/// The point so many segments round a semicircle over the gate, from +x.
fn vault_point(step: u32, radius: f32, z: f32) -> Vec3 {
    let on_arc = unit_circle(PI * step as f32 / VAULT_SEGMENTS as f32) * radius;
    vec3(on_arc.x, GATE_SPRING + on_arc.y, z)
}

fn keep(builder: &mut Builder) {
    let size = Vec2::new(22.0, 16.0);
    let height = 23.0;
    masonry(builder, size, height);
    builder.roof(CLAY, STONE, size - 5.0, height, 7.5);
    builder.on_walls(size, height, |builder, _, length| battlements(builder, length));
    builder.on_walls(size, 0.0, |builder, wall, length| {
        for y in [8.0, 13.0, 18.0] {
            for x in [-0.24, 0.0, 0.24] {
                arch(builder, DARK, vec3(x * length, y, 0.0), 1.0, 2.3);
            }
        }
        for y in [6.8, 16.8] {
            builder.block(DRESSED, Vec3::Y * y, vec3(length, 0.35, 0.4));
        }
        if wall == 0 {
            arch(builder, TIMBER, vec3(0.0, -1.0, 0.25), 2.6, 5.0);
        }
        // Each corner has a turret, of which one is the greatest.
        let corner = Vec3::X * length / 2.0;
        if wall == 1 {
            turret(builder, corner, 3.6, height + 14.0);
        } else {
            turret(builder, corner, 2.5, height + 5.0);
        }
    });
}

fn chapel(builder: &mut Builder) {
    builder.within(rotation_y(FRAC_PI_2), Vec3::Z * -2.0, nave);
    builder.within(Mat3::IDENTITY, Vec3::Z * 6.5, belfry);
}

/// Adds the chapel's hall, along x, with a buttress beside each window.
fn nave(builder: &mut Builder) {
    let size = Vec2::new(14.0, 7.0);
    masonry(builder, size, 5.5);
    builder.roof(SLATE, STONE, size, 5.5, 4.4);
    builder.on_walls(size, 0.0, |builder, wall, _| {
        let windows: &[f32] = if wall % 2 == 0 { &[-4.4, 0.0, 4.4] } else { &[0.0] };
        for &x in windows {
            arch(builder, DARK, vec3(x, 1.9, 0.0), 1.0, 2.7);
            builder.block(DRESSED, vec3(x + 2.2, -2.0, 0.3), vec3(0.6, 6.2, 0.7));
        }
    });
}

/// Adds the chapel's tower, with its door and spire.
fn belfry(builder: &mut Builder) {
    let size = Vec2::splat(4.6);
    builder.block(STONE, Vec3::Y * -3.0, vec3(size.x, 17.0, size.y));
    builder.on_walls(size, 0.0, |builder, wall, length| {
        for x in [-0.8, 0.8] {
            arch(builder, DARK, vec3(x, 10.8, 0.0), 0.8, 2.2);
        }
        builder.block(DRESSED, Vec3::Y * 10.0, vec3(length + 0.28, 0.3, 0.3));
        if wall == 0 {
            let red = vec3(1.0, 0.3, 0.32);
            builder.within(Mat3::IDENTITY, Vec3::Y * 0.4, |builder| door(builder, 0.0, 1.5, red));
            arch(builder, DARK, Vec3::Y * 5.0, 0.9, 2.0);
        }
    });
    let spire = [(0.0, 0.0), (3.8, -0.1), (2.3, 1.6), (0.0, 9.5)];
    builder.within(rotation_y(FRAC_PI_4), Vec3::Y * 14.0, |builder| {
        builder.lathe(SLATE, Vec3::ZERO, 4, &spire);
    });
}
