//! The buildings of stone. Each faces +z, and has foundations deep enough for a hillside.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use glam::{Mat3, Vec2, Vec3, vec3};

use crate::builder::{Builder, CLAY, DARK, Paint, SLATE, STONE, TIMBER, turn};
use crate::houses::door;
use crate::props::Recipe;
use crate::surfaces::Surface;

pub(crate) const ALL: &[Recipe] = &[
    ("tower", tower),
    ("wall", wall),
    ("gatehouse", gatehouse),
    ("keep", keep),
    ("chapel", chapel),
];
pub(crate) const WALL_LENGTH: f32 = 26.0;

const GATE_WIDTH: f32 = 4.0;
const DEPTH: f32 = 9.0;
const DRESSED: Paint = Paint(Surface::Stone, vec3(0.72, 0.72, 0.74));
const BANNER: Paint = Paint(Surface::Plaster, vec3(0.55, 0.04, 0.04));

fn founded(builder: &mut Builder, size: Vec2, height: f32) {
    builder.block(STONE, Vec3::Y * -DEPTH, vec3(size.x, DEPTH + height, size.y));
    builder.block(
        DRESSED,
        Vec3::Y * -DEPTH,
        vec3(size.x + 0.5, DEPTH + 0.12 * height, size.y + 0.5),
    );
}

/// A parapet that juts out on corbels, along a wall's top.
fn battlements(builder: &mut Builder, length: f32) {
    builder.block(DRESSED, vec3(0.0, -0.3, 0.15), vec3(length + 0.88, 1.3, 0.6));
    let count = (length / 2.0).round();
    for x in (0..count as u32).map(|merlon| ((merlon as f32 + 0.5) / count - 0.5) * (length + 0.8))
    {
        builder.block(STONE, vec3(x, 1.0, 0.15), vec3(1.2, 1.0, 0.6));
        builder.block(DRESSED, vec3(x, -0.9, 0.12), vec3(0.4, 0.6, 0.5));
    }
}

/// A round-headed opening in a surround, on the wall at z = 0.
fn arch(builder: &mut Builder, fill: Paint, foot: Vec3, width: f32, height: f32) {
    for (paint, radius, out) in [(DRESSED, width * 0.56 + 0.16, 0.08), (fill, width / 2.0, 0.12)] {
        let curve = (0..=8)
            .map(|step| libm::sincosf(PI * step as f32 / 8.0))
            .map(|(sin, cos)| vec3(cos * radius, height - width / 2.0 + sin * radius, out));
        let corners: Vec<Vec3> = [vec3(-radius, 0.0, out), vec3(radius, 0.0, out)]
            .into_iter()
            .chain(curve)
            .map(|corner| foot + corner)
            .collect();
        builder.polygon(paint, &corners);
    }
}

fn turret(builder: &mut Builder, foot: Vec3, radius: f32, height: f32) {
    let top = radius * 1.14;
    builder.lathe(
        STONE,
        foot,
        20,
        &[(radius * 1.3, -DEPTH), (radius, 3.0), (radius, height - 3.2)],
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
    for side in 0..10 {
        builder.within(turn(TAU * (side as f32 + 0.25) / 10.0), foot, |builder| {
            builder.block(DARK, vec3(0.0, height - 1.7, top - 0.1), vec3(0.14 * radius, 1.0, 0.3));
            builder.block(
                DARK,
                vec3(0.0, height * [0.35, 0.6][side % 2], radius - 0.1),
                vec3(0.22, 1.5, 0.25),
            );
        });
    }
    let tip = foot + Vec3::Y * (height + radius * 2.7);
    builder.beam(TIMBER, tip - Vec3::Y * 0.6, tip + Vec3::Y * 2.6, 0.1);
    let flag =
        [vec3(0.0, 1.5, 0.0), vec3(2.6, 1.9, -0.5), vec3(0.0, 2.5, 0.0)].map(|corner| tip + corner);
    builder.polygon(BANNER, &flag);
    builder.polygon(BANNER, &[flag[0], flag[2], flag[1]]);
}

fn tower(builder: &mut Builder) {
    turret(builder, Vec3::ZERO, 4.0, 17.0);
}

fn curtain(builder: &mut Builder, length: f32) {
    let size = Vec2::new(length, 2.6);
    founded(builder, size, 9.0);
    builder.within(Mat3::IDENTITY, vec3(0.0, 9.0, size.y / 2.0), |builder| {
        battlements(builder, length)
    });
}

fn wall(builder: &mut Builder) {
    curtain(builder, WALL_LENGTH);
    [-6.0, 0.0, 6.0]
        .into_iter()
        .for_each(|x| builder.block(DARK, vec3(x, 5.0, 1.3), vec3(0.2, 1.4, 0.1)));
}

/// It takes the place of a wall, and has a vaulted passage.
fn gatehouse(builder: &mut Builder) {
    let (size, height) = (Vec2::new(9.0, 8.0), 13.0);
    let (half, spring) = (GATE_WIDTH / 2.0, 3.4);
    let (pier, wing) = (size.x / 2.0 - half, (WALL_LENGTH - size.x) / 2.0);
    for side in [-1.0, 1.0] {
        builder.solid_block(
            STONE,
            vec3(side * (half + pier / 2.0), -DEPTH, 0.0),
            vec3(pier, DEPTH + spring + half, size.y),
        );
        builder.within(Mat3::IDENTITY, Vec3::X * side * (size.x + wing) / 2.0, |builder| {
            curtain(builder, wing);
            builder.collider(|builder| {
                builder.block(STONE, Vec3::Y * -DEPTH, vec3(wing, DEPTH + 10.0, 3.1))
            });
        });
        let foot = vec3(side * 5.4, 0.0, 3.0);
        turret(builder, foot, 2.4, 15.0);
        builder.collider(|builder| {
            builder.lathe(
                STONE,
                foot,
                10,
                &[(0.0, -DEPTH), (2.7, -DEPTH), (2.5, 15.0), (0.0, 21.0)],
            )
        });
        // A leaf of the gate, open against the passage's side.
        builder.block(TIMBER, vec3(side * (half - 0.1), 0.0, 1.2), vec3(0.16, spring, half));
    }
    builder.solid_block(
        STONE,
        Vec3::Y * (spring + half),
        vec3(size.x, height - spring - half, size.y),
    );
    let vault = |step: u32, radius: f32, z: f32| {
        let (sin, cos) = libm::sincosf(PI * step as f32 / 12.0);
        vec3(cos * radius, spring + sin * radius, z)
    };
    for step in 0..12 {
        let z = size.y / 2.0;
        builder.polygon(
            DRESSED,
            &[
                vault(step, half, z),
                vault(step + 1, half, z),
                vault(step + 1, half, -z),
                vault(step, half, -z),
            ],
        );
    }
    builder.on_walls(size, height, |builder, _, length| battlements(builder, length));
    builder.on_walls(size, 0.0, |builder, wall, _| {
        for step in (0..12).filter(|_| wall % 2 == 0) {
            let corner = vec3(if step < 6 { half } else { -half }, spring + half, 0.0);
            builder.polygon(STONE, &[vault(step + 1, half, 0.0), vault(step, half, 0.0), corner]);
            builder.polygon(
                DRESSED,
                &[
                    vault(step, half, 0.06),
                    vault(step, half + 0.5, 0.06),
                    vault(step + 1, half + 0.5, 0.06),
                    vault(step + 1, half, 0.06),
                ],
            );
        }
        if wall % 2 == 0 {
            builder.block(BANNER, Vec3::Y * 7.4, vec3(1.8, 4.0, 0.1));
        }
    });
}

fn keep(builder: &mut Builder) {
    let (size, height) = (Vec2::new(22.0, 16.0), 23.0);
    founded(builder, size, height);
    builder.roof(CLAY, STONE, size - 5.0, height, 7.5);
    builder.on_walls(size, height, |builder, _, length| battlements(builder, length));
    builder.on_walls(size, 0.0, |builder, wall, length| {
        for (y, x) in
            [8.0, 13.0, 18.0].into_iter().flat_map(|y| [-0.24, 0.0, 0.24].map(|x| (y, x * length)))
        {
            arch(builder, DARK, vec3(x, y, 0.0), 1.0, 2.3);
        }
        [6.8, 16.8]
            .into_iter()
            .for_each(|y| builder.block(DRESSED, Vec3::Y * y, vec3(length, 0.35, 0.4)));
        if wall == 0 {
            arch(builder, TIMBER, vec3(0.0, -1.0, 0.25), 2.6, 5.0);
        }
        let (radius, extra) = if wall == 1 { (3.6, 14.0) } else { (2.5, 5.0) };
        turret(builder, Vec3::X * length / 2.0, radius, height + extra);
    });
}

fn chapel(builder: &mut Builder) {
    let (nave, belfry) = (Vec2::new(14.0, 7.0), Vec2::splat(4.6));
    builder.within(turn(FRAC_PI_2), Vec3::Z * -2.0, |builder| {
        founded(builder, nave, 5.5);
        builder.roof(SLATE, STONE, nave, 5.5, 4.4);
        builder.on_walls(nave, 0.0, |builder, wall, _| {
            for x in [-4.4, 0.0, 4.4].into_iter().filter(|&x| wall % 2 == 0 || x == 0.0) {
                arch(builder, DARK, vec3(x, 1.9, 0.0), 1.0, 2.7);
                builder.block(DRESSED, vec3(x + 2.2, -2.0, 0.3), vec3(0.6, 6.2, 0.7));
            }
        });
    });
    builder.within(Mat3::IDENTITY, Vec3::Z * 6.5, |builder| {
        builder.block(STONE, Vec3::Y * -3.0, vec3(belfry.x, 17.0, belfry.y));
        builder.on_walls(belfry, 0.0, |builder, wall, length| {
            [-0.8, 0.8].into_iter().for_each(|x| arch(builder, DARK, vec3(x, 10.8, 0.0), 0.8, 2.2));
            builder.block(DRESSED, Vec3::Y * 10.0, vec3(length + 0.28, 0.3, 0.3));
            if wall == 0 {
                builder.within(Mat3::IDENTITY, Vec3::Y * 0.4, |builder| {
                    door(builder, 0.0, 1.5, vec3(1.0, 0.3, 0.32))
                });
                arch(builder, DARK, Vec3::Y * 5.0, 0.9, 2.0);
            }
        });
        builder.within(turn(FRAC_PI_4), Vec3::Y * 14.0, |builder| {
            builder.lathe(SLATE, Vec3::ZERO, 4, &[(0.0, 0.0), (3.8, -0.1), (2.3, 1.6), (0.0, 9.5)])
        });
    });
}
