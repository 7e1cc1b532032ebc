//! The server's part: it opens the database, decides on requests, and passes on where players are.

use std::time::Duration;

use bevy::math::DVec3;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::time::common_conditions::on_real_timer;
use bevy_wold::online::replicon::prelude::*;
use bevy_wold::online::{PlayerRequest, ServerAppExt, Verdict, WorldServer, udp};
use bevy_wold::prelude::*;
use bevy_wold::sky::Clock;

use super::{PlayerMoved, TimeOfDay};
use crate::player::RADIUS;
use crate::{Design, Figure, Role, Site};

const MAX_PLAYERS: usize = 64;
/// No player is more than this many metres from the island's corner.
const MAX_DISTANCE: f64 = 1e5;

pub(super) fn plugin(app: &mut App) {
    app.decide_requests(decide).add_systems(PostStartup, start_or_exit).add_systems(
        Update,
        (show_players, tell_time.run_if(on_real_timer(Duration::from_secs(1)))),
    );
}

fn start_or_exit(world: &mut World) {
    if let Err(error) = start(world) {
        eprintln!("error: {error}");
        world.write_message(AppExit::error());
    }
}

fn start(world: &mut World) -> Result<(), Box<dyn std::error::Error>> {
    let Role::Host { folder, database, address } = world.resource::<Role>().clone() else {
        return Ok(());
    };
    let server = WorldServer::open(&folder, &database)?;
    let island = world.query_filtered::<Entity, With<WoldWorld>>().single(world)?;
    world.entity_mut(island).insert(server);
    let address = udp::listen(world, address, MAX_PLAYERS).map_err(|error| {
        format!("{address}: {error}\n  help: give another address with --listen")
    })?;
    println!("Listening on {address}, and keeping changes in {}", database.display());
    world.insert_resource(Role::Host { folder, database, address });
    Ok(())
}

/// Refuses a building that does not fit, as when another player was quicker, and any change to what is no building, road or tree.
fn decide(
    In(request): In<PlayerRequest>,
    objects: Objects,
    ground: Ground,
    origin: Res<WorldOrigin>,
) -> Verdict {
    for change in &request.changes {
        let id = change.id();
        let prefab = match change {
            Change::Place { prefab, .. } | Change::Adopt { prefab, .. } => Some(prefab.as_str()),
            _ => objects.prefab(id),
        };
        // Roads, ponds and seedlings are copies of a prefab with no name, and trees of none.
        let Some(prefab) = prefab.filter(|prefab| !prefab.is_empty()) else { continue };
        if ground.prefab_stamps(prefab).is_empty() {
            return Verdict::Refuse("That is not a building or a road".into());
        }
        if let Change::Place { placement, .. }
        | Change::Adopt { placement, .. }
        | Change::Move { placement, .. } = change
        {
            let (yaw, ..) = placement.rotation.to_euler(EulerRot::YXZ);
            let site = Site { at: origin.to_local(placement.position).xz(), yaw };
            if let Err(reason) =
                Design::Prefab(prefab.to_owned()).plan(site, Some(id), &objects, &ground)
            {
                return Verdict::Refuse(reason.into());
            }
        }
    }
    Verdict::Accept
}

/// Keeps a [`Figure`] for each player, the host's own too.
fn show_players(
    mut commands: Commands,
    mut moves: MessageReader<FromClient<PlayerMoved>>,
    clients: Query<(), With<AuthorizedClient>>,
    origin: Res<WorldOrigin>,
    mut figures: Local<HashMap<Option<Entity>, Entity>>,
) {
    for FromClient { client_id, message: PlayerMoved { feet, token } } in moves.read() {
        if feet.abs().cmplt(DVec3::splat(MAX_DISTANCE)).all() {
            let figure = *figures
                .entry(client_id.entity())
                .or_insert_with(|| commands.spawn(Replicated).id());
            commands.entity(figure).insert(Figure { feet: *feet, token: Some(*token) });
            // The host's own player is in the travellers' way already.
            if client_id.entity().is_some() {
                commands.entity(figure).insert((
                    NavObstacle { radius: RADIUS },
                    Transform::from_translation(origin.to_local(*feet)),
                ));
            }
        }
    }
    for (_, figure) in
        figures.extract_if(|client, _| client.is_some_and(|client| !clients.contains(client)))
    {
        commands.entity(figure).despawn();
    }
}

fn tell_time(clock: Res<Clock>, mut times: MessageWriter<ToClients<TimeOfDay>>) {
    let message = TimeOfDay { day: clock.day, hour: clock.hour };
    times.write(ToClients { targets: SendTargets::CLIENTS_ONLY, message });
}
