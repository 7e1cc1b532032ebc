//! Has the server's own world stream around its players.

use std::collections::BTreeSet;

use bevy::math::{DVec2, DVec3};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_world::{InWorld, Viewer, WorldOrigin};

use super::{WorldServer, player_of};
use crate::SharedWorld;
use crate::client::OfPlayer;

/// Players within a square of this many metres count as one, for which changes the server's own world has.
const CROWD: f64 = 128.0;

/// On the server: a `Viewer` on the ground at a place that a player looks from.
#[derive(Component, Clone, Copy, Debug)]
#[require(Viewer, OfPlayer)]
pub struct PlayerViewer {
    client: Entity,
    /// Which of that client's views it is.
    index: usize,
}

impl PlayerViewer {
    /// The entity that Replicon has for the player's client.
    pub fn client(&self) -> Entity {
        self.client
    }
}

/// Keeps a viewer at each place that a player looks from, and tells the host of those places.
pub(super) fn follow_players(
    mut commands: Commands,
    world: Single<(Entity, &mut WorldServer, &mut SharedWorld, Option<&StreamedTerrain>)>,
    mut viewers: Query<(Entity, &PlayerViewer, &mut Transform)>,
    origin: Res<WorldOrigin>,
) {
    let (world, mut server, mut shared, ground) = world.into_inner();
    let WorldServer { server, sessions, streams_around_players } = &mut *server;
    let server = server.get();
    let world_area = server.store().world().terrain().area();
    let mut places: HashMap<(Entity, usize), DVec2> = HashMap::new();
    for &client in sessions.keys() {
        // A client may claim any place, and one far outside would drag the floating origin along.
        let views = server
            .views(player_of(client))
            .iter()
            .map(|view| view.clamp(world_area.low, world_area.high));
        places.extend(views.enumerate().map(|(index, view)| ((client, index), view)));
    }

    let crowds: BTreeSet<[i32; 2]> =
        places.values().map(|place| (place / CROWD).round().as_ivec2().into()).collect();
    shared.guest_views =
        crowds.into_iter().map(|crowd| IVec2::from(crowd).as_dvec2() * CROWD).collect();

    if !*streams_around_players {
        places.clear();
    }
    let translation_of = |place: DVec2| {
        let height = ground.and_then(|ground| ground.stream().terrain().untouched_height(place));
        origin.to_local(DVec3::new(place.x, height.unwrap_or(0.0), place.y))
    };
    for (entity, viewer, mut transform) in &mut viewers {
        match places.remove(&(viewer.client, viewer.index)) {
            Some(place) => transform.translation = translation_of(place),
            None => commands.entity(entity).despawn(),
        }
    }
    for ((client, index), place) in places {
        commands.spawn((
            PlayerViewer { client, index },
            Transform::from_translation(translation_of(place)),
            InWorld(world),
        ));
    }
}
