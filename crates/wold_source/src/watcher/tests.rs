use super::*;

fn write(root: &Path, path: &str) {
    std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    std::fs::write(root.join(path), path).unwrap();
}

/// All that is heard up to a change of the file, and until the world is quiet again.
fn hear(watcher: &Watcher, path: &str) -> BTreeSet<String> {
    let mut heard = BTreeSet::new();
    let start = Instant::now();
    while !heard.contains(path) || watcher.is_settling() {
        assert!(start.elapsed().as_secs() < 60, "heard {heard:?}, but never {path}");
        std::thread::sleep(Duration::from_millis(5));
        heard.extend(watcher.take_changed(false));
    }
    heard.extend(watcher.take_changed(true));
    heard
}

#[test]
fn hears_files_in_old_new_renamed_and_remade_folders() {
    let world = tempfile::tempdir().unwrap();
    let root = world.path();
    write(root, "terrain/base/0_0");
    let watcher = Watcher::new(root);
    let change = |path: &str| {
        write(root, path);
        hear(&watcher, path);
    };
    change("world.toml");
    change("terrain/base/0_0");
    change("assets/houses/first.glb");
    change("assets/houses/second.glb");

    std::fs::rename(root.join("assets"), root.join("models")).unwrap();
    hear(&watcher, "models/houses/first.glb");
    change("models/houses/third.glb");

    std::fs::remove_dir_all(root.join("terrain")).unwrap();
    change("terrain/base/1_0");
    change("terrain/base/2_0");
}

#[test]
fn of_the_bake_and_hidden_files_it_hears_only_the_lock() {
    for is_baked in [true, false] {
        let world = tempfile::tempdir().unwrap();
        let root = world.path();
        if is_baked {
            write(root, "baked/tiles/old");
        }
        let watcher = Watcher::new(root);
        for _ in 0..2 {
            for path in [".git/index", "baked/tiles/new", "baked/world", "baked/.lock"] {
                write(root, path);
            }
            assert_eq!(Vec::from_iter(hear(&watcher, "baked/.lock")), ["baked/.lock"]);
        }
    }
}

#[test]
fn it_goes_on_after_the_world_is_replaced_and_hears_of_what_went() {
    let desk = tempfile::tempdir().unwrap();
    let root = &desk.path().join("world");
    write(root, "layers/old.toml");
    let watcher = Watcher::new(root);
    for name in ["layers/second.toml", "layers/third.toml"] {
        std::fs::rename(root, desk.path().join(name.replace('/', "_"))).unwrap();
        write(root, name);
        assert!(hear(&watcher, name).len() >= 2, "one file came, and at least one went");
        write(root, "world.toml");
        hear(&watcher, "world.toml");
    }
    std::fs::remove_dir_all(root).unwrap();
    hear(&watcher, "layers/third.toml");
    write(root, "layers/fourth.toml");
    hear(&watcher, "layers/fourth.toml");
}

#[test]
fn a_folder_that_is_moved_away_takes_its_files_along() {
    let desk = tempfile::tempdir().unwrap();
    let root = &desk.path().join("world");
    write(root, "terrain/sculpt/0_0");
    let watcher = Watcher::new(root);
    std::fs::rename(root.join("terrain/sculpt"), desk.path().join("away")).unwrap();
    hear(&watcher, "terrain/sculpt/0_0");
}

#[test]
fn when_events_were_lost_every_file_counts_as_changed() {
    let world = tempfile::tempdir().unwrap();
    let root = world.path();
    write(root, "layers/a.toml");
    write(root, "world.toml");
    let watcher = Watcher::new(root);
    let overflow = Event::new(notify::EventKind::Other).set_flag(notify::event::Flag::Rescan);
    for event in [Ok(overflow), Err(notify::Error::generic("the queue broke"))] {
        watcher.state.lock().sender.send((event, Instant::now())).unwrap();
        assert_eq!(watcher.take_changed(true), ["layers/a.toml", "world.toml"]);
    }
}

#[cfg(unix)]
#[test]
fn it_hears_linked_files_and_folders_by_their_paths_in_the_world() {
    use std::os::unix::fs::symlink;
    let desk = tempfile::tempdir().unwrap();
    let root = &desk.path().join("world");
    write(root, "layers/own.toml");
    write(desk.path(), "common/roads.toml");
    write(desk.path(), "town/0_0.toml");
    symlink("../../common/roads.toml", root.join("layers/roads.toml")).unwrap();
    let watcher = Watcher::new(root);
    write(desk.path(), "common/roads.toml");
    hear(&watcher, "layers/roads.toml");

    symlink("../../town", root.join("layers/town")).unwrap();
    hear(&watcher, "layers/town/0_0.toml");
    write(desk.path(), "town/1_0.toml");
    write(desk.path(), "common/unrelated.toml");
    assert_eq!(Vec::from_iter(hear(&watcher, "layers/town/1_0.toml")), ["layers/town/1_0.toml"]);
}
