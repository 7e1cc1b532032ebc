//! Saves that fail or are interrupted, and files that are linked or read-only.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::Desk;

const PIT: &str = "stamp w --at 20,20 --radius 4 --depth 2 --layer main";
const ROAD: &str = "\n[[road]]\nid = \"lane\"\npoints = [[2, 8], [30, 8]]\nwidth = 3\ndepth = 1\n";

fn flat_world() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 64 --flat 0");
    desk
}

/// Runs a command that permissions apply to, even if the tests run as root.
#[cfg(target_os = "linux")]
fn run_unprivileged(desk: &Desk, line: &str) -> std::process::Output {
    use std::os::unix::fs::MetadataExt;
    if fs::metadata(desk.path("w")).unwrap().uid() != 0 {
        return desk.run(line);
    }
    let mut command = std::process::Command::new("setpriv");
    command.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"]);
    command.arg(env!("CARGO_BIN_EXE_wold")).args(line.split_whitespace());
    command.current_dir(desk.path("")).output().unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_that_failed_never_takes_effect_and_blocks_no_other() {
    let desk = flat_world();
    desk.write("w/layers/main.toml", "format = 1\n");
    let set_mode =
        |mode| fs::set_permissions(desk.path("w/layers"), fs::Permissions::from_mode(mode));
    set_mode(0o555).unwrap();
    let failed = run_unprivileged(&desk, PIT);
    assert!(String::from_utf8_lossy(&failed.stderr).contains("main.toml: Permission denied"));
    for line in ["info w", "check w"] {
        assert!(run_unprivileged(&desk, line).status.success(), "{line}");
    }
    set_mode(0o755).unwrap();

    let by_hand = format!("format = 1\n{ROAD}");
    desk.write("w/layers/main.toml", &by_hand);
    desk.ok("info w");
    assert_eq!(desk.text("w/layers/main.toml"), by_hand);
    assert_eq!(desk.stdout("height w 20,20 15,8"), "0.000\n-1.000\n");
}

#[test]
fn a_sculpt_that_is_killed_while_it_saves_is_undone_and_the_next_command_says_so() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 2048 --flat 0");
    let was_caught = (0..50).any(|_| {
        fs::remove_dir_all(desk.path("w/terrain")).ok();
        let mut sculpt =
            desk.command("sculpt w raise --at 1024,1024 --radius 1000").spawn().unwrap();
        while !desk.path("w/terrain").exists() && sculpt.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        sculpt.kill().unwrap();
        sculpt.wait().unwrap();
        desk.path("w/.wold/staged/undo.log").exists()
    });
    assert!(was_caught);
    assert!(desk.stderr("check w").contains("a save was interrupted, and has been undone"));
    assert!(!desk.path("w/terrain").exists());
    assert!(!desk.stderr("check w").contains("interrupted"));
}

#[test]
fn a_read_only_layer_is_not_overwritten() {
    let desk = flat_world();
    desk.write("w/layers/main.toml", ROAD);
    let mut permissions = fs::metadata(desk.path("w/layers/main.toml")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(desk.path("w/layers/main.toml"), permissions).unwrap();
    desk.refuses(PIT, &["main.toml", "read-only"]);
    desk.refuses("remove w lane", &["main.toml", "read-only"]);
    assert_eq!(desk.text("w/layers/main.toml"), ROAD);
}

#[cfg(unix)]
#[test]
fn a_linked_layer_is_edited_where_it_lies_and_keeps_its_permissions() {
    let desk = flat_world();
    desk.write("common/roads.toml", ROAD);
    fs::set_permissions(desk.path("common/roads.toml"), fs::Permissions::from_mode(0o660)).unwrap();
    fs::create_dir(desk.path("w/layers")).unwrap();
    symlink("../../common/roads.toml", desk.path("w/layers/main.toml")).unwrap();
    desk.ok(PIT);
    assert!(desk.path("w/layers/main.toml").is_symlink());
    assert!(desk.text("common/roads.toml").contains("[[stamp]]"));
    assert_eq!(
        fs::metadata(desk.path("common/roads.toml")).unwrap().permissions().mode() & 0o777,
        0o660
    );
    assert_eq!(desk.stdout("height w 20,20 15,8"), "-2.000\n-1.000\n");
}

#[cfg(unix)]
#[test]
fn a_linked_folder_of_layers_is_read_and_written_on_any_disk() {
    // On Linux this is a file system of its own.
    let other_disk = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let desk = flat_world();
    fs::write(other_disk.path().join("roads.toml"), ROAD).unwrap();
    fs::create_dir(desk.path("w/layers")).unwrap();
    symlink(other_disk.path(), desk.path("w/layers/main")).unwrap();
    desk.ok(PIT);
    desk.ok("stamp w --at 40,40 --radius 4 --depth 3 --layer main");
    assert_eq!(desk.stdout("height w 20,20 40,40 15,8"), "-2.000\n-3.000\n-1.000\n");
    assert_eq!(fs::read_dir(other_disk.path()).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_or_in_a_circle_is_an_error_unless_it_is_hidden() {
    let desk = flat_world();
    fs::create_dir(desk.path("w/layers")).unwrap();
    symlink("someone@somewhere.1234", desk.path("w/layers/.#main.toml")).unwrap();
    desk.ok("check w");
    for (target, cause) in [("../../gone", "leads nowhere"), (".", "a folder that it lies in")] {
        symlink(target, desk.path("w/layers/town")).unwrap();
        desk.refuses("check w", &["layers/town", cause]);
        fs::remove_file(desk.path("w/layers/town")).unwrap();
    }
}
