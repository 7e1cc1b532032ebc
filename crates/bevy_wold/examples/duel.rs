//! A duel. The game reports only blows, health and who has won, and the faces do the rest.
//!
//! `./dev example duel demo_island/assets` shows the sample world's villager; `wold demo` makes that folder.

use bevy::prelude::*;
use bevy_wold::prelude::*;

const SECONDS_BETWEEN_BLOWS: f32 = 1.6;

#[derive(Component)]
struct Fighter {
    health: f32,
    stamina: f32,
    side: f32,
    lunged: f32,
}

fn main() {
    let folder =
        std::path::absolute(std::env::args().nth(1).unwrap_or("demo_island/assets".into()))
            .unwrap_or_default();
    App::new()
        .add_plugins((
            DefaultPlugins
                .set(AssetPlugin { file_path: folder.to_string_lossy().into(), ..default() }),
            FacePlugin,
            ShadingPlugin,
        ))
        .insert_resource(ClearColor(Color::srgb_u8(96, 116, 138)))
        .add_systems(Startup, setup)
        .add_systems(Update, (fight, lean))
        .run();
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
    let fighters = [-1.0, 1.0].map(|side| {
        let look = (
            WorldAssetRoot(assets.load("villager.glb#Scene0")),
            SlotMaterials::new("skin", assets.load("skin.toml")),
        );
        let fighter =
            commands.spawn((look, Fighter { health: 1.0, stamina: 1.0, side, lunged: -9.0 })).id();
        (fighter, commands.spawn((ChildOf(fighter), Transform::from_xyz(0.0, 1.52, 0.1))).id())
    });
    for (seed, (fighter, _)) in fighters.into_iter().enumerate() {
        let mut face = Face::new(seed as u32);
        face.target = Some(fighters[1 - seed].1);
        commands.entity(fighter).insert(face);
    }
}

/// They size each other up, trade blows until one falls, and rest before the next round.
fn fight(mut fighters: Query<(&mut Fighter, &mut Face)>, time: Res<Time>, mut turn: Local<u32>) {
    if time.elapsed_secs() < (*turn + 1) as f32 * SECONDS_BETWEEN_BLOWS {
        return;
    }
    *turn += 1;
    let (round, beat) = (*turn / 22, *turn % 22);
    let is_over = fighters.iter().any(|(fighter, _)| fighter.health <= 0.0);
    for (mut fighter, mut face) in &mut fighters {
        let strikes = (fighter.side > 0.0) == ((beat % 3 == 0) == (round % 2 == 0));
        match beat {
            0 => (fighter.health, fighter.stamina) = (1.0, 1.0),
            1..4 => {}
            _ if is_over => {}
            _ if strikes => {
                (fighter.stamina, fighter.lunged) = (fighter.stamina - 0.14, time.elapsed_secs());
                face.fight();
            }
            _ => {
                fighter.health = (fighter.health - 0.17).max(0.0);
                face.hit();
            }
        }
        if is_over && beat == 13 && fighter.health > 0.0 {
            face.mark("victory");
        }
        face.set_health(fighter.health);
        face.set_input("stamina", fighter.stamina);
        face.set_input("threat", f32::from((2..4).contains(&beat)));
    }
}

fn lean(mut fighters: Query<(&Fighter, &mut Transform)>, time: Res<Time>) {
    for (fighter, mut transform) in &mut fighters {
        let lunge = (-6.0 * (time.elapsed_secs() - fighter.lunged)).exp();
        let tilt = if fighter.health > 0.0 { 0.12 * lunge } else { -0.12 };
        transform.translation.x = 0.33 * fighter.side;
        transform.rotation.smooth_nudge(
            &Quat::from_euler(EulerRot::YXZ, -0.6 * fighter.side, tilt, 0.0),
            14.0,
            time.delta_secs(),
        );
    }
}
