//! How often an object that keeps moving says so.

use std::time::Duration;

use bevy::prelude::*;
use bevy_wold::objects::UntrackedMotion;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::{settle_server, spawn_world};

use crate::{game, two_baked_worlds};

/// Moves the hut by a metre in each of 50 frames of 20 ms, lets it lie, and returns the changes that were sent.
fn roll(app: &mut App) -> Vec<Change> {
    app.set_frame_time(Duration::from_millis(20));
    let hut = app.object("hut").unwrap();
    let mut changes = Vec::new();
    for frame in 0..60 {
        if frame < 50 {
            app.get_mut::<Transform>(hut).translation.x += 1.0;
        }
        app.update();
        changes.extend(app.drain().into_iter().map(|ObjectChanged(change)| change));
    }
    changes
}

#[test]
fn a_rolling_object_is_sent_ten_times_a_second_and_where_it_stops_unless_the_game_opts_out() {
    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    spawn_world(app.world_mut(), "a/world.wold");
    settle_server(&mut app);

    let changes = roll(&mut app);
    assert_eq!(changes.len(), 11);
    let mut copy = Save::default();
    for change in &changes {
        copy.apply(change);
    }
    assert_eq!(copy, app.save());
    assert_eq!(copy.record(ObjectId::new("hut")).unwrap().placement.unwrap().position.x, 90.0);

    app.resource_mut::<ObjectSettings>().move_interval = Duration::ZERO;
    assert_eq!(roll(&mut app).len(), 50);

    let saved = app.save();
    let hut = app.object("hut").unwrap();
    app.insert(hut, UntrackedMotion);
    assert_eq!(roll(&mut app), []);
    assert_eq!(app.save(), saved);
}
