//! The database: converting saves, new bakes, and files that are not its own.

use std::fs;

use wold_baked::{Change, ErrorKind, ObjectId, Save};

use crate::{Level, Session, at, build, component};

/// A save with each kind of change, and some that no bake has a place for.
fn varied_save(level: &Level) -> Save {
    let mut save = Save::default();
    let changes = [
        build("a", 10.5, 1e7),
        Change::Destroy { id: level.trees()[0] },
        Change::Destroy { id: ObjectId::new("of an older bake") },
        Change::Move { id: ObjectId::new("hut"), placement: at(3000.0, 0.1) },
        component(ObjectId::new("ruin"), "Sign", "\"'); DROP TABLE records; -- ☃\""),
        Change::Switch { name: "flooded".into(), is_on: true },
    ];
    for change in changes {
        save.apply(&change);
    }
    save.set_switched_content(level.world().manifest().switched.clone().into());
    save
}

#[test]
fn a_save_converts_to_a_database_and_back_to_the_same_bytes() {
    let level = Level::new();
    let save = varied_save(&level);
    level.store().unwrap().import(&save).unwrap();
    let store = level.store().unwrap();
    assert_eq!(store.count().unwrap(), 6);
    assert_eq!(store.export().unwrap().to_bytes(), save.to_bytes());
}

#[test]
fn a_database_of_version_1_opens_whole() {
    let level = Level::new();
    level.write("changes.sqlite", include_bytes!("../stored/1.sqlite"));
    let stored = Save::from_bytes(include_bytes!("../stored/1.woldsave"), "1.woldsave").unwrap();
    assert_eq!(stored.changes().count(), 6);
    assert_eq!(level.store().unwrap().export().unwrap(), stored);
}

#[test]
fn a_change_follows_its_object_when_a_new_bake_moves_that() {
    let level = Level::new();
    let hut = ObjectId::new("hut");
    Session::new(&level, &[[100.0, 100.0]]).ask(0, [Change::Destroy { id: hut }]);
    level.put_hut_at([5000, 5000]);
    let session = Session::new(&level, &[[100.0, 100.0], [5000.0, 5000.0]]);
    assert_eq!(
        [0, 1].map(|player| session.games[player].save.record(hut).is_some()),
        [false, true]
    );
}

#[test]
fn a_file_that_is_in_use_or_is_something_else_is_refused_and_left_as_it_is() {
    let level = Level::new();
    let first = level.store().unwrap();
    assert!(level.store().unwrap_err().to_string().contains("stop the other program"));
    drop(first);

    let file = level.path("changes.sqlite");
    let ours = fs::read(&file).unwrap();
    // SQLite's header has the version at byte 60, and the application at byte 68.
    let with_byte = |index: usize| [&ours[..index], &[9], &ours[index + 1..]].concat();
    let others = [
        (varied_save(&level).to_bytes(), ErrorKind::Corrupt, "convert-save"),
        (with_byte(63), ErrorKind::NewerVersion, "later release"),
        (with_byte(70), ErrorKind::Corrupt, "another program"),
    ];
    for (bytes, kind, words) in others {
        fs::write(&file, &bytes).unwrap();
        let error = level.store().unwrap_err();
        assert!(
            error.kind == kind && error.file == file && error.to_string().contains(words),
            "{error}"
        );
        assert!(fs::read(&file).unwrap() == bytes);
    }
}
