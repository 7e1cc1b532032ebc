//! A duel. The game reports only blows, health and who has won, and the faces do the rest.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example duel demo_island/assets
//! ```
//!
//! The argument is the sample island's assets folder, which has `villager.glb` and `skin.toml`.

use bevy::prelude::*;
use bevy_wold::prelude::*;

const SECONDS_PER_BEAT: f32 = 1.6;
const BEATS_PER_ROUND: u32 = 22;
/// By this beat of a round, one of the two has fallen.
const VICTORY_BEAT: u32 = 13;

#[derive(Component)]
struct Fighter {
    health: f32,
    stamina: f32,
    /// −1 on the left, and 1 on the right.
    side: f32,
    /// The game's time at its latest blow, in seconds.
    lunged_at: f32,
}

fn main() -> std::io::Result<AppExit> {
    let folder = std::env::args().nth(1).unwrap_or("demo_island/assets".into());
    let file_path = std::path::absolute(folder)?.display().to_string();
    Ok(App::new()
        .add_plugins(DefaultPlugins.set(AssetPlugin { file_path, ..default() }))
        .add_plugins((FacePlugin, ShadingPlugin))
        .insert_resource(ClearColor(Color::srgb_u8(96, 116, 138)))
        .add_systems(Startup, setup)
        .add_systems(Update, (fight, lean))
        .run())
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Camera3d::default(),
        AmbientLight { brightness: 700.0, ..default() },
        Transform::from_xyz(0.0, 1.5, 1.35).looking_at(vec3(0.0, 1.45, 0.0), Vec3::Y),
    ));
    commands.spawn((
        DirectionalLight { illuminance: 3000.0, ..default() },
        Transform::default().looking_to(vec3(0.3, -0.5, -1.0), Vec3::Y),
    ));

    let [left, right] = [-1.0, 1.0].map(|side| {
        let fighter = Fighter { health: 1.0, stamina: 1.0, side, lunged_at: f32::NEG_INFINITY };
        let model = WorldAssetRoot(assets.load("villager.glb#Scene0"));
        let skin = SlotMaterials::new("skin", assets.load("skin.toml"));
        commands.spawn((fighter, model, skin)).id()
    });
    // Each looks at the other's eyes.
    for (seed, fighter, opponent) in [(0, left, right), (1, right, left)] {
        let eyes = commands.spawn((ChildOf(opponent), Transform::from_xyz(0.0, 1.52, 0.1))).id();
        let mut face = Face::new(seed);
        face.target = Some(eyes);
        commands.entity(fighter).insert(face);
    }
}

/// They size each other up, trade blows until one falls, and rest before the next round.
fn fight(mut fighters: Query<(&mut Fighter, &mut Face)>, time: Res<Time>, mut beats: Local<u32>) {
    if time.elapsed_secs() < (*beats + 1) as f32 * SECONDS_PER_BEAT {
        return;
    }
    *beats += 1;
    let round = *beats / BEATS_PER_ROUND;
    let beat = *beats % BEATS_PER_ROUND;
    // One of them lands two blows in three, and they take turns to be that one.
    let right_strikes = beat.is_multiple_of(3) == round.is_multiple_of(2);
    let is_over = fighters.iter().any(|(fighter, _)| fighter.health <= 0.0);

    for (mut fighter, mut face) in &mut fighters {
        if beat == 0 {
            fighter.health = 1.0;
            fighter.stamina = 1.0;
        } else if beat >= 4 && !is_over {
            if (fighter.side > 0.0) == right_strikes {
                fighter.stamina -= 0.14;
                fighter.lunged_at = time.elapsed_secs();
                face.fight();
            } else {
                fighter.health = (fighter.health - 0.17).max(0.0);
                face.hit();
            }
        }
        if is_over && beat == VICTORY_BEAT && fighter.health > 0.0 {
            face.mark("victory");
        }
        face.set_health(fighter.health);
        face.set_input("stamina", fighter.stamina);
        face.set_input("threat", f32::from((2..4).contains(&beat)));
    }
}

/// Leans a fighter forwards just after a blow, and backwards once beaten.
fn lean(mut fighters: Query<(&Fighter, &mut Transform)>, time: Res<Time>) {
    for (fighter, mut transform) in &mut fighters {
        let lunge = (-6.0 * (time.elapsed_secs() - fighter.lunged_at)).exp();
        let pitch = if fighter.health > 0.0 { 0.12 * lunge } else { -0.12 };
        let rotation = Quat::from_euler(EulerRot::YXZ, -0.6 * fighter.side, pitch, 0.0);
        transform.translation.x = 0.33 * fighter.side;
        transform.rotation.smooth_nudge(&rotation, 14.0, time.delta_secs());
    }
}
