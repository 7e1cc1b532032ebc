//! A character that walks and flies among Avian's colliders.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::math::{DVec2, dvec2};
use bevy::prelude::*;
use bevy_wold::physics::AwaitsGround;
use bevy_wold::prelude::*;

use crate::Orbit;
use crate::villager::Head;

/// Where the player can travel to, in world metres. The game starts at the first.
pub const PLACES: [(&str, DVec2); 4] = [
    ("The castle", dvec2(2842.0, 6442.0)),
    ("Eastmere, and its fair", dvec2(4509.0, 6242.0)),
    ("Farleigh", dvec2(5786.0, 6208.0)),
    ("Highfold", dvec2(3648.0, 5830.0)),
];

const RADIUS: f32 = 0.35;
const WALK_SPEED: f32 = 4.0;
const RUN_SPEED: f32 = 10.0;
/// How many times as fast flying is.
const FLIGHT: f32 = 8.0;
const JUMP_SPEED: f32 = 5.5;
const GRAVITY: f32 = 16.0;
const STEP_HEIGHT: f32 = 0.35;
/// The least upward part of the normal of what can be stood on.
const FOOTHOLD: f32 = 0.55;
/// The gap that is kept to all surfaces.
const SKIN: f32 = 0.02;
/// Anyone this far beneath the untouched ground has fallen down a hole, and is put back.
const LOST_DEPTH: f32 = 80.0;

/// The character. Its transform is that of its middle.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Walk)]
pub struct Player {
    /// Whether it stands on something.
    pub is_grounded: bool,
    /// Whether gravity leaves it alone.
    pub is_flying: bool,
    rising: f32,
    /// Whether it has been put on the ground.
    has_landed: bool,
}

impl Player {
    /// From its feet to the top of its head, in metres.
    pub const HEIGHT: f32 = 1.8;
}

/// What the character is trying to do.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Walk {
    /// Metres a second along x and z.
    pub velocity: Vec2,
    /// Whether to jump.
    pub jumps: bool,
    /// Metres a second upwards, in flight.
    pub climb: f32,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (steer.run_if(any_with_component::<Window>), land))
        .add_systems(FixedUpdate, walk);
}

fn spawn(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let length = Player::HEIGHT - 2.0 * RADIUS;
    let mut part = |mesh: Mesh, color: Color, y: f32| {
        let material =
            StandardMaterial { base_color: color, perceptual_roughness: 0.9, ..default() };
        (
            Mesh3d(meshes.add(mesh)),
            MeshMaterial3d(materials.add(material)),
            Transform::from_xyz(0.0, y, 0.0),
        )
    };
    let cloak = part(
        ConicalFrustum { radius_top: 0.16, radius_bottom: RADIUS, height: 1.35 }.into(),
        Color::srgb(0.5, 0.12, 0.1),
        -0.225,
    );
    let head = part(Sphere::new(0.15).into(), Color::srgb(0.8, 0.6, 0.45), 0.59);
    let hat = part(Cone { radius: 0.34, height: 0.24 }.into(), Color::srgb(0.7, 0.6, 0.3), 0.78);
    commands.spawn((
        Player::default(),
        (
            RigidBody::Kinematic,
            Collider::capsule(RADIUS, length),
            CustomPositionIntegration,
            TransformInterpolation,
        ),
        Transform::from_translation(PLACES[0].1.as_vec2().extend(0.0).xzy()),
        Visibility::default(),
        children![cloak, (head, Head), hat],
    ));
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    orbit: Single<&Orbit>,
    player: Single<(&Player, &mut Walk)>,
) {
    let (player, mut walk) = player.into_inner();
    let axis = |less: KeyCode, more: KeyCode| {
        f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
    };
    let wish = vec2(axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyW, KeyCode::KeyS))
        .normalize_or_zero();
    let speed = if keys.pressed(KeyCode::ShiftLeft) { RUN_SPEED } else { WALK_SPEED }
        * if player.is_flying { FLIGHT } else { 1.0 };
    *walk = Walk {
        climb: axis(KeyCode::KeyC, KeyCode::Space) * speed / 2.0,
        velocity: Vec2::from_angle(-orbit.yaw).rotate(wish) * speed,
        jumps: keys.pressed(KeyCode::Space),
    };
}

/// Puts the character on the ground at the start, after a journey, and after it has fallen through a hole.
fn land(player: Single<(&mut Player, &mut Transform)>, ground: Ground) {
    let (mut player, mut transform) = player.into_inner();
    let at = transform.translation.xz();
    let is_lost = ground
        .untouched_height(at)
        .is_some_and(|height| transform.translation.y < height - LOST_DEPTH);
    if is_lost || !player.has_landed {
        let nearby = (0..50)
            .map(|metres| at + Vec2::X * metres as f32)
            .find_map(|at| Some((at, ground.height(at)?)));
        let Some((at, height)) = nearby else { return };
        transform.translation = vec3(at.x, height + Player::HEIGHT / 2.0 + 0.1, at.y);
        *player = Player { has_landed: ground.is_exact(at), ..default() };
    }
}

type Walker = (
    Entity,
    &'static mut Player,
    &'static Walk,
    &'static Collider,
    &'static mut Transform,
    &'static mut LinearVelocity,
);

fn walk(
    mut players: Query<Walker, Without<AwaitsGround>>,
    mover: MoveAndSlide,
    ground: Ground,
    time: Res<Time>,
) {
    for (entity, mut player, walk, collider, mut transform, mut velocity) in &mut players {
        let (filter, config) = (
            SpatialQueryFilter::from_excluded_entities([entity]),
            MoveAndSlideConfig { skin_width: SKIN, ..default() },
        );
        let slide = |from: Vec3, by: Vec3| {
            mover
                .move_and_slide(
                    collider,
                    from,
                    Quat::IDENTITY,
                    by,
                    Duration::from_secs(1),
                    &config,
                    &filter,
                    |_| MoveAndSlideHitResponse::Accept,
                )
                .position
        };
        let footing = |from: Vec3, reach: f32| {
            let cast = ShapeCastConfig {
                ignore_origin_penetration: true,
                ..ShapeCastConfig::from_max_distance(reach)
            };
            let hit = mover.spatial_query.cast_shape(
                collider,
                from,
                Quat::IDENTITY,
                Dir3::NEG_Y,
                &cast,
                &filter,
            )?;
            (hit.normal1.y >= FOOTHOLD)
                .then(|| from - Vec3::Y * (hit.distance - SKIN / hit.normal1.y))
        };
        let (start, seconds) = (transform.translation, time.delta_secs());
        let is_inside = ground.untouched_height(start.xz() + walk.velocity * 0.2).is_some();
        let stride = vec3(walk.velocity.x, 0.0, walk.velocity.y) * seconds * f32::from(is_inside);
        player.rising = match (player.is_grounded, walk.jumps) {
            _ if player.is_flying => walk.climb,
            (true, true) => JUMP_SPEED,
            (true, false) => 0.0,
            (false, _) => player.rising - GRAVITY * seconds,
        };
        // Up, along and down again climbs steps, and keeps to the ground on the way downhill.
        let stepped = (player.is_grounded && !walk.jumps && !player.is_flying)
            .then(|| footing(slide(slide(start, Vec3::Y * STEP_HEIGHT), stride), 2.0 * STEP_HEIGHT))
            .flatten();
        let moved =
            stepped.unwrap_or_else(|| slide(start, stride + Vec3::Y * player.rising * seconds));
        let landed =
            stepped.or_else(|| footing(moved, 3.0 * SKIN).filter(|_| player.rising <= 0.0));
        (transform.translation, player.is_grounded) = (landed.unwrap_or(moved), landed.is_some());
        velocity.0 = (transform.translation - start) / seconds;
    }
}
