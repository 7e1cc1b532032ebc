//! A character that walks, swims and flies among Avian's colliders.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::ecs::query::QueryData;
use bevy::math::{DVec2, DVec3, dvec2, dvec3};
use bevy::prelude::*;
use bevy_wold::physics::AwaitsGround;
use bevy_wold::prelude::*;

use crate::Orbit;
use crate::figures::{Costume, Costumes};
use crate::villager::Head;

// Lengths are in metres, and speeds in metres a second.
pub(crate) const RADIUS: f32 = 0.35;
const WALK_SPEED: f32 = 4.0;
const RUN_SPEED: f32 = 10.0;
/// Flying is this many times as fast as walking or running.
const FLIGHT_FACTOR: f32 = 8.0;
/// Swimming is this share of the speed of walking or running.
const SWIM_FACTOR: f32 = 0.45;
/// The character swims in water that is deeper than this, and floats with its feet this far down.
const SWIM_DEPTH: f32 = 1.25;
/// The metres a second at which a swimmer rises, for each metre that it is too deep.
const FLOAT_RATE: f32 = 2.0;
const JUMP_SPEED: f32 = 5.5;
const GRAVITY: f32 = 16.0;
const STEP_HEIGHT: f32 = 0.35;
/// The character can stand on a surface whose normal has at least this y.
const MIN_FLOOR_NORMAL_Y: f32 = 0.55;
/// The gap that the character keeps to all surfaces.
const SKIN_WIDTH: f32 = 0.02;
/// Anyone this far beneath the untouched ground has fallen down a hole, and is put back.
const LOST_DEPTH: f32 = 80.0;

/// Where the player can travel to. The game starts at the first.
pub const PLACES: [Place; 5] = [
    Place::START,
    Place { name: "Eastmere, and its fair", at: dvec2(4509.0, 6242.0), yaw: -0.3 },
    Place { name: "Farleigh", at: dvec2(5786.0, 6208.0), yaw: 2.5 },
    Place { name: "Highfold", at: dvec2(3648.0, 5830.0), yaw: 2.5 },
    Place { name: "The mere", at: dvec2(3066.0, 6260.0), yaw: -2.8 },
];

/// Somewhere that the player can travel to.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// What the game calls the place.
    pub name: &'static str,
    /// Its x and z, in world metres.
    pub at: DVec2,
    /// The camera's [yaw](Orbit::yaw) on arrival.
    pub yaw: f32,
}

impl Place {
    pub(crate) const START: Self = Self { name: "The castle", at: dvec2(2842.0, 6442.0), yaw: 2.5 };

    /// One of the [`PLACES`], by an index that wraps around.
    pub(crate) fn nth(index: usize) -> Self {
        PLACES[index % PLACES.len()]
    }

    /// Where the character waits for the place's ground to load, in world metres.
    pub(crate) fn at_zero_height(&self) -> DVec3 {
        dvec3(self.at.x, 0.0, self.at.y)
    }
}

/// The character. Its transform is that of its middle.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Walk)]
pub struct Player {
    /// Whether the character stands on something.
    pub is_grounded: bool,
    /// Whether gravity leaves the character alone.
    pub is_flying: bool,
    /// Whether water holds the character up.
    pub is_swimming: bool,
    /// Metres a second upwards.
    vertical_speed: f32,
    /// Whether the character has been put on ground that had loaded in full detail.
    has_landed: bool,
}

impl Player {
    /// From the character's feet to the top of its head, in metres.
    pub const HEIGHT: f32 = 1.8;
}

/// What the character is trying to do.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Walk {
    /// Metres a second along x and z.
    pub velocity: Vec2,
    /// Whether to jump.
    pub jumps: bool,
    /// Metres a second upwards, in flight or in water.
    pub climb: f32,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_player)
        .add_systems(Update, (steer.run_if(any_with_component::<Window>), put_on_ground))
        .add_systems(FixedUpdate, move_player);
}

fn spawn_player(mut commands: Commands, costumes: Res<Costumes>) {
    let [cloak, head, hat] = costumes.parts(Costume::Own, -Player::HEIGHT / 2.0);
    commands.spawn((
        Player::default(),
        BendsPlants::default(),
        NavObstacle { radius: RADIUS },
        RigidBody::Kinematic,
        Collider::capsule(RADIUS, Player::HEIGHT - 2.0 * RADIUS),
        CustomPositionIntegration,
        TransformInterpolation,
        Transform::from_translation(Place::START.at_zero_height().as_vec3()),
        Visibility::default(),
        children![cloak, (head, Head), hat],
    ));
}

/// Turns the keys into a [`Walk`], relative to where the camera looks.
fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    orbit: Single<&Orbit>,
    player: Single<(&Player, &mut Walk)>,
) {
    let (player, mut walk) = player.into_inner();
    let axis = |less: KeyCode, more: KeyCode| {
        f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
    };
    let right = axis(KeyCode::KeyA, KeyCode::KeyD);
    let back = axis(KeyCode::KeyW, KeyCode::KeyS);
    let direction = Vec2::from_angle(-orbit.yaw).rotate(vec2(right, back).normalize_or_zero());

    let mut speed = if keys.pressed(KeyCode::ShiftLeft) { RUN_SPEED } else { WALK_SPEED };
    if player.is_flying {
        speed *= FLIGHT_FACTOR;
    }
    *walk = Walk {
        velocity: direction * speed,
        jumps: keys.pressed(KeyCode::Space),
        climb: axis(KeyCode::KeyC, KeyCode::Space) * speed / 2.0,
    };
}

/// Puts the character on the ground at the start, after a journey, and after it has fallen through a hole.
fn put_on_ground(player: Single<(&mut Player, &mut Transform)>, ground: Ground) {
    let (mut player, mut transform) = player.into_inner();
    let position = transform.translation;
    let surface = ground.untouched_height(position.xz());
    let is_lost = surface.is_some_and(|height| position.y < height - LOST_DEPTH);
    if player.has_landed && !is_lost {
        return;
    }

    // Go east until there is no hole.
    for metres in 0..50 {
        let at = position.xz() + Vec2::X * metres as f32;
        if let Some(height) = ground.height(at) {
            transform.translation = vec3(at.x, height + Player::HEIGHT / 2.0 + 0.1, at.y);
            *player = Player { has_landed: ground.is_exact(at), ..default() };
            return;
        }
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Character {
    entity: Entity,
    player: &'static mut Player,
    walk: &'static Walk,
    collider: &'static Collider,
    transform: &'static mut Transform,
    velocity: &'static mut LinearVelocity,
}

/// Moves the character by one step of physics. It stands still while the ground's colliders load.
fn move_player(
    mut characters: Query<Character, Without<AwaitsGround>>,
    mover: MoveAndSlide,
    ground: Ground,
    water: Water,
    time: Res<Time>,
) {
    let seconds = time.delta_secs();
    for mut character in &mut characters {
        let walk = character.walk;
        let player = &mut *character.player;
        let start = character.transform.translation;
        let body = Body {
            mover: &mover,
            collider: character.collider,
            filter: SpatialQueryFilter::from_excluded_entities([character.entity]),
        };

        // It stops short of the world's edge.
        let stays_in_world = ground.untouched_height(start.xz() + walk.velocity * 0.2).is_some();
        let mut velocity = if stays_in_world { walk.velocity } else { Vec2::ZERO };

        // In deep water it floats, and the flow carries it.
        let feet = start.y - Player::HEIGHT / 2.0;
        let afloat = water
            .sample(start.xz())
            .filter(|here| here.depth > SWIM_DEPTH && !player.is_flying)
            .and_then(|here| {
                let too_deep = here.depth_of(feet)? - SWIM_DEPTH;
                (too_deep > -0.1).then_some((here.flow, too_deep))
            });
        player.is_swimming = afloat.is_some();
        if let Some((flow, _)) = afloat {
            velocity = velocity * SWIM_FACTOR + flow;
        }
        let stride = vec3(velocity.x, 0.0, velocity.y) * seconds;

        player.vertical_speed = if player.is_flying {
            walk.climb
        } else if let Some((_, too_deep)) = afloat {
            if walk.climb < 0.0 {
                walk.climb
            } else {
                (FLOAT_RATE * too_deep).min(WALK_SPEED * SWIM_FACTOR)
            }
        } else if !player.is_grounded {
            player.vertical_speed - GRAVITY * seconds
        } else if walk.jumps {
            JUMP_SPEED
        } else {
            0.0
        };

        // It steps along the floor if it can. Otherwise it moves through the air, and may land.
        let is_walking =
            player.is_grounded && !walk.jumps && !player.is_flying && !player.is_swimming;
        let end = if is_walking && let Some(on_floor) = body.step(start, stride) {
            on_floor
        } else {
            let in_air = body.slide(start, stride + Vec3::Y * player.vertical_speed * seconds);
            let is_rising = player.vertical_speed > 0.0;
            let on_floor = if is_rising { None } else { body.drop(in_air, 3.0 * SKIN_WIDTH) };
            player.is_grounded = on_floor.is_some();
            on_floor.unwrap_or(in_air)
        };
        character.transform.translation = end;
        character.velocity.0 = (end - start) / seconds;
    }
}

/// Sweeps the character's collider through the others. Its methods take and give the collider's middle.
struct Body<'a, 'w, 's> {
    mover: &'a MoveAndSlide<'w, 's>,
    collider: &'a Collider,
    filter: SpatialQueryFilter,
}

impl Body<'_, '_, '_> {
    /// Goes up, along and down again, which climbs steps and keeps to a slope on the way downhill.
    ///
    /// Returns `None` if there is no floor at the end.
    fn step(&self, from: Vec3, stride: Vec3) -> Option<Vec3> {
        let raised = self.slide(from, Vec3::Y * STEP_HEIGHT);
        let ahead = self.slide(raised, stride);
        self.drop(ahead, 2.0 * STEP_HEIGHT)
    }

    /// Moves by `offset`, sliding along whatever is in the way.
    fn slide(&self, from: Vec3, offset: Vec3) -> Vec3 {
        let config = MoveAndSlideConfig { skin_width: SKIN_WIDTH, ..default() };
        // Over one second, a velocity is an offset.
        let moved = self.mover.move_and_slide(
            self.collider,
            from,
            Quat::IDENTITY,
            offset,
            Duration::from_secs(1),
            &config,
            &self.filter,
            |_| MoveAndSlideHitResponse::Accept,
        );
        moved.position
    }

    /// Moves straight down onto a floor, if there is one within `max_distance` that is not too steep.
    fn drop(&self, from: Vec3, max_distance: f32) -> Option<Vec3> {
        let config = ShapeCastConfig {
            ignore_origin_penetration: true,
            ..ShapeCastConfig::from_max_distance(max_distance)
        };
        let hit = self.mover.spatial_query.cast_shape(
            self.collider,
            from,
            Quat::IDENTITY,
            Dir3::NEG_Y,
            &config,
            &self.filter,
        )?;
        let normal = hit.normal1;
        // The gap is measured along the normal, so it is taller on a slope.
        let fall = hit.distance - SKIN_WIDTH / normal.y;
        (normal.y >= MIN_FLOOR_NORMAL_Y).then(|| from - Vec3::Y * fall)
    }
}
