use std::collections::BTreeMap;
use std::time::Duration;

use super::sabotage::PLAN;
use super::*;

type Texts = BTreeMap<String, String>;

fn texts(world: &Path) -> Texts {
    let paths = disk::files_beneath(world).unwrap();
    let source = paths.into_iter().filter(|path| !path.starts_with(".wold/"));
    source.map(|path| (path.clone(), fs::read_to_string(world.join(path)).unwrap())).collect()
}

fn write(world: &Path, path: &str, text: &str) {
    fs::create_dir_all(world.join(path).parent().unwrap()).unwrap();
    fs::write(world.join(path), text).unwrap();
}

fn set_modified(file: &Path, time: SystemTime) {
    File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

fn old_world() -> tempfile::TempDir {
    let world = tempfile::tempdir().unwrap();
    for path in ["a", "deep/er/b", "gone/c"] {
        write(world.path(), path, "old");
    }
    world
}

/// Replaces two files, adds one in a new folder, and removes one.
fn save_new(world: &Path) -> Result<()> {
    let save = Save::begin(world)?;
    for path in ["a", "deep/er/b", "made/d"] {
        save.write(Path::new(path), b"new")?;
    }
    save.remove(Path::new("gone/c"))?;
    save.commit()
}

/// A world for each operation at which the save can fail, or die.
fn failed_saves(dies: bool) -> Vec<tempfile::TempDir> {
    let mut worlds = Vec::new();
    loop {
        let world = old_world();
        PLAN.set(Some((worlds.len(), dies)));
        let saved = save_new(world.path());
        PLAN.set(None);
        if saved.is_ok() {
            assert_eq!(Vec::from_iter(texts(world.path()).into_values()), ["new"; 3]);
            assert!(worlds.len() > 15 && recover(world.path()).is_none());
            return worlds;
        }
        worlds.push(world);
    }
}

#[test]
fn a_save_that_reports_failure_is_undone_before_it_returns() {
    let old = texts(old_world().path());
    for world in failed_saves(false) {
        assert_eq!(texts(world.path()), old);
        assert!(!world.path().join("made").exists());
        assert_eq!(recover(world.path()), None);
    }
}

#[test]
fn a_save_that_dies_is_undone_by_the_next_command_which_says_so_once() {
    let old = texts(old_world().path());
    let mut half_saved = 0;
    for world in failed_saves(true) {
        let left = texts(world.path());
        let warning = recover(world.path());
        assert_eq!(texts(world.path()), old);
        if left != old {
            half_saved += 1;
            assert!(warning.unwrap().cause.contains("back as before it: "));
        }
        assert_eq!(recover(world.path()), None);
    }
    assert!(half_saved >= 4);
}

#[test]
fn recovery_never_overwrites_a_file_that_changed_meanwhile() {
    for world in failed_saves(true) {
        let was_unfinished = is_unfinished(world.path());
        // Like git and most editors, this replaces each file instead of writing into it.
        for path in ["a", "made/d", "gone/c"] {
            fs::remove_file(world.path().join(path)).ok();
            write(world.path(), path, "by hand");
        }
        let warning = recover(world.path());
        let left = Vec::from_iter(texts(world.path()).into_values());
        assert_eq!(left, ["by hand", "old", "by hand", "by hand"]);
        if was_unfinished {
            assert!(warning.unwrap().cause.contains("left alone: a, made/d"));
            let kept = world.path().join(".wold/interrupted/1/a");
            assert_eq!(fs::read_to_string(kept).unwrap(), "old");
        }
    }
}

#[test]
fn a_recovery_that_dies_too_is_taken_up_again() {
    let old = texts(old_world().path());
    for operations in 0..5 {
        let world = failed_saves(true).pop().unwrap();
        PLAN.set(Some((operations, true)));
        let stuck = recover(world.path()).unwrap();
        PLAN.set(None);
        assert!(stuck.cause.contains("cannot be undone"), "{stuck}");
        assert!(!recover(world.path()).unwrap().cause.contains("left alone"));
        assert_eq!(texts(world.path()), old);
    }
}

#[test]
fn a_file_that_is_edited_during_a_save_stays() {
    let world = old_world();
    let mut save = Save::begin(world.path()).unwrap();
    save.began -= Duration::from_secs(60);
    save.write(Path::new("a"), b"new").unwrap();
    write(world.path(), "a", "by hand");
    assert!(save.commit().unwrap_err().cause.contains("during the save"));
    assert_eq!(texts(world.path())["a"], "by hand");
}

#[test]
fn a_file_dated_in_the_future_can_be_saved() {
    let world = old_world();
    set_modified(&world.path().join("a"), SystemTime::now() + Duration::from_secs(3600));
    save_new(world.path()).unwrap();
    assert_eq!(texts(world.path())["a"], "new");
}

#[test]
fn a_save_without_a_log_is_finished_only_if_nothing_has_changed_since() {
    for is_edited in [false, true] {
        let world = old_world();
        write(world.path(), ".wold/committed/a", "new");
        write(world.path(), ".wold/committed/.removed/gone/c", "");
        if is_edited {
            let later = SystemTime::now() + Duration::from_secs(60);
            set_modified(&world.path().join("deep/er/b"), later);
        }
        let cause = recover(world.path()).unwrap().cause;
        let left = Vec::from_iter(texts(world.path()).into_values());
        if is_edited {
            assert_eq!(left, ["old"; 3]);
            assert!(cause.contains("not finished"), "{cause}");
            assert!(world.path().join(".wold/interrupted/1/a").exists());
        } else {
            assert_eq!(left, ["new", "old"]);
            assert!(cause.contains("has been finished: a, gone/c"), "{cause}");
        }
        assert_eq!(recover(world.path()), None);
    }
}

#[cfg(unix)]
#[test]
fn a_log_that_was_moved_with_its_world_follows_no_link() {
    let world = failed_saves(true).pop().unwrap();
    let elsewhere = tempfile::tempdir().unwrap();
    let moved = elsewhere.path().join("world");
    fs::rename(world.path(), &moved).unwrap();
    fs::create_dir(elsewhere.path().join("private")).unwrap();
    std::os::unix::fs::symlink("../private", moved.join("gone")).unwrap();
    assert!(recover(&moved).unwrap().cause.contains("leads out of the world"));
    assert!(!elsewhere.path().join("private/c").exists());
}

#[test]
fn an_abandoned_first_save_leaves_no_folder() {
    let outside = tempfile::tempdir().unwrap();
    let save = Save::begin(&outside.path().join("new/world")).unwrap();
    save.write(Path::new("a"), b"new").unwrap();
    drop(save);
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}
