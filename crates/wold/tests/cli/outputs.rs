//! Commands that write files never replace or delete the wrong ones.

use std::fs;
use std::path::Path;

use wold_format::Manifest;

use crate::support::{Desk, FileMap, assert_says, bytes, hills};

const HUT: &str = "object = [{ id = 'hut', model = 'assets/hut.glb', at = [9, 9] }]";
const CARGO_TOML: &str = "[package]\nname = \"game\"\n";

/// A small flat world, `w`, with one hut.
fn yard() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 64 --flat 10");
    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    desk.write("w/layers/a.toml", HUT);
    desk
}

/// A copy of what was stored with format version 1.
fn version_1() -> Desk {
    let desk = Desk::new();
    let stored = std::path::absolute("tests/stored/1").unwrap();
    desk.copy(stored, ".");
    desk
}

/// Checks that a command is refused, and that no file but a cache has changed.
#[track_caller]
fn refuses_untouched(desk: &Desk, line: &str, words: &[&str]) {
    let files = || {
        let mut files = desk.files("");
        files.retain(|path, _| !path.iter().any(|part| part == ".wold"));
        files
    };
    let before = files();
    desk.refuses(line, words);
    assert!(files() == before, "`wold {line}` changed a file");
}

#[test]
fn bake_and_pack_delete_their_stale_files_and_none_of_the_users() {
    let md5 = "d41d8cd98f00b204e9800998ecf8427e";
    for command in ["bake", "pack"] {
        let desk = yard();
        desk.write("w/assets/bell.ogg", "ding");
        desk.write(
            "w/layers/b.toml",
            "[[object]]\nid = 'b'\nat = [1, 1]\nproperties.Bell = 'assets/bell.ogg'",
        );
        desk.ok(&format!("{command} w -o game"));
        let own = [
            format!("data/d/{md5}.png"),
            format!("data/d/{md5}.wtile"),
            format!("data/d/{md5}.mp4.part"),
            format!("data/thumbnails/{md5}.png"),
            "world.mp4.part".to_owned(),
        ];
        let mut users_files: FileMap =
            own.iter().map(|path| (path.into(), b"mine".to_vec())).collect();
        for (path, bytes) in
            desk.files("game").into_iter().filter(|(path, _)| path.starts_with("data"))
        {
            users_files.insert(Path::new("data/backup").join(path.file_name().unwrap()), bytes);
        }
        for (path, bytes) in &users_files {
            desk.write(&format!("game/{}", path.display()), bytes);
        }
        // What a killed bake leaves.
        desk.write(&format!("game/data/d/{md5}.41-7.part"), "half");
        desk.write("game/world.41-8.part", "half");

        desk.write("w/assets/hut.glb", wold_sample::hut(1));
        desk.write("w/assets/bell.ogg", "dong");
        desk.ok("sculpt w raise --at 30,30 --radius 9 --amount 2");
        desk.ok(&format!("{command} w -o game"));
        desk.ok(&format!("{command} w -o fresh"));
        let mut expected = desk.files("fresh");
        expected.extend(users_files);
        assert_eq!(Vec::from_iter(desk.files("game").keys()), Vec::from_iter(expected.keys()));
        assert!(desk.files("game") == expected);
    }
}

#[test]
fn a_source_world_and_its_own_folders_are_no_target() {
    let desk = yard();
    desk.ok("new other --bare --size 64 --flat 10");
    desk.ok("bake w");
    for command in ["bake", "pack"] {
        for target in ["w", "other", "new/../other", "other/baked", "w/layers", "w/terrain/out"] {
            refuses_untouched(&desk, &format!("{command} w -o {target}"), &["source world"]);
        }
    }
    refuses_untouched(&desk, "bake w -o other --watch --force", &["source world"]);
    // A world may be the root of its game.
    desk.ok("bake w -o w/assets/island");
}

#[test]
fn another_worlds_output_is_no_target_until_its_manifest_is_deleted() {
    let desk = yard();
    desk.ok("new larger --bare --size 128 --flat 10");
    desk.ok("new higher --bare --size 64 --flat 20");
    desk.ok("new empty --bare --size 64 --flat 10");
    desk.ok("new island --bare --size 512 --spacing 4 --seed 1");
    desk.ok("new second --bare --size 512 --spacing 4 --seed 2");
    for world in ["larger", "higher", "empty", "second"] {
        desk.ok(&format!("bake {world}"));
    }
    for command in ["bake", "pack"] {
        desk.ok(&format!("{command} w -o {command}"));
        desk.ok(&format!("{command} island -o {command}_island"));
        for (world, target, why) in [
            ("larger", "", "size"),
            ("higher", "", "ground"),
            ("empty", "", "objects"),
            ("second", "_island", "ground"),
        ] {
            let line = format!("{command} {world} -o {command}{target}");
            refuses_untouched(&desk, &line, &["another world's output", why, "world.wold"]);
        }
        fs::remove_file(desk.path(command).join("world.wold")).unwrap();
        desk.ok(&format!("{command} larger -o {command}"));
        desk.ok(&format!("{command} larger -o {command}_fresh"));
        assert!(desk.files(command) == desk.files(&format!("{command}_fresh")));
    }
    refuses_untouched(&desk, "pack higher/baked -o pack", &["another world's output"]);
}

#[test]
fn a_world_replaces_its_own_output_after_any_edit_and_so_does_a_clone() {
    for command in ["bake", "pack"] {
        let desk = yard();
        desk.ok(&format!("{command} w -o out"));
        desk.replace("w/world.toml", "height = 10.0", "height = 30.0");
        fs::rename(desk.path("w"), desk.path("moved")).unwrap();
        desk.ok(&format!("{command} moved -o out"));
        assert_eq!(desk.stdout("height out 50,50"), "30.000\n");

        // Git does not carry a world's scratch folder.
        for (at, height) in [("50,50", "32.000\n"), ("20,40", "32.000\n"), ("50,50", "34.000\n")] {
            fs::remove_dir_all(desk.path("moved/.wold")).unwrap();
            desk.ok(&format!("sculpt moved raise --at {at} --radius 12 --amount 2"));
            desk.ok(&format!("{command} moved -o out"));
            assert_eq!(desk.stdout(&format!("height out {at}")), height);
        }
    }
}

#[test]
fn a_bake_or_pack_of_version_1_is_replaced_and_leaves_no_stale_file() {
    let desk = version_1();
    desk.ok("sculpt source raise --at 30,30 --radius 9 --amount 2");
    for (command, folder) in [("bake", "baked"), ("pack", "packed")] {
        desk.ok(&format!("{command} source -o {folder}"));
        desk.ok(&format!("{command} source -o fresh_{folder}"));
        assert!(desk.files(folder) == desk.files(&format!("fresh_{folder}")));
    }
}

#[test]
fn reading_a_broken_world_leaves_the_last_good_bake() {
    let desk = yard();
    desk.ok("bake w");
    let good = desk.files("w/baked");
    desk.write("w/assets/hut.glb", &wold_sample::hut(0)[..900]);
    for expected in ["12.000\n", "14.000\n"] {
        desk.ok("sculpt w raise --at 30,30 --radius 9 --amount 2");
        let (height, log) = desk.ok("height w 30,30");
        assert_eq!(height, expected);
        assert_says(&log, &["warning: ", "cut off"]);
        assert_eq!(desk.json("info w --json")["objects"], 1);
        desk.refuses("pack w -o pack", &["hut.glb"]);
        desk.refuses("check w", &["hut.glb", "1 error"]);
        assert!(desk.files("w/baked") == good);
    }
    desk.ok("check w/baked");

    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    assert!(!desk.stderr("height w 30,30").contains("warning"));
    desk.ok("bake w -o fresh");
    assert!(desk.files("w/baked") == desk.files("fresh"));
}

#[test]
fn a_broken_world_is_not_baked_afresh_for_each_reading() {
    let desk = yard();
    desk.ok("bake w");
    desk.write("w/assets/hut.glb", "half");
    assert!(desk.stderr("height w 1,1").contains("baked 0 of 1 sectors"));
    assert!(!desk.stderr("height w 1,1").contains("baked "));
}

#[test]
fn a_bake_records_its_errors_wherever_it_lies_and_pack_and_check_refuse_them() {
    let desk = yard();
    desk.write("w/assets/hut.glb", &wold_sample::hut(0)[..900]);
    desk.write(
        "w/layers/b.toml",
        "stamp = [{ id = 'pit', at = [5, 5], radius = 2, material = 'lava' }]",
    );
    desk.ok("bake w --keep-going");
    desk.copy("w", "deep/er");
    let elsewhere = desk.command("bake --keep-going -o out").arg(desk.path("deep/er")).output();
    assert!(elsewhere.unwrap().status.success());
    assert!(desk.files("out") == desk.files("w/baked"));

    let hut = "layers/a.toml:1: object `hut`: assets/hut.glb";
    desk.refuses("check out", &[hut, "stamp `pit`", "2 errors"]);
    desk.refuses("check w", &["2 errors"]);
    desk.refuses("pack out -o pack", &[hut]);
    assert!(!desk.path("pack").exists());
    assert!(desk.stderr("info out").contains(hut));
    let baked = desk.open_baked("out");
    assert!(wold_bake::pack(&baked, &desk.path("pack"), &|_, _, _| ()).is_err());

    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    fs::remove_file(desk.path("w/layers/b.toml")).unwrap();
    desk.refuses("check w", &["baked with an error", "bake it again"]);
    desk.ok("pack w -o pack");
    desk.ok("check w");
}

#[test]
fn placeholders_are_found_in_a_bake_with_no_record_of_errors() {
    let desk = yard();
    desk.write("w/assets/hut.glb", "half");
    desk.ok("bake w --keep-going -o out");
    let file = desk.path("out/world.wold");
    let mut manifest = Manifest::decode(&fs::read(&file).unwrap(), &file).unwrap();
    manifest.error_count = 0;
    manifest.errors.clear();
    fs::write(file, manifest.encode()).unwrap();
    for line in ["check out", "pack out -o pack"] {
        desk.refuses(line, &["placeholder", "assets/hut.glb"]);
    }
}

#[test]
fn dna_replaces_only_the_same_dna_unless_forced() {
    let desk = yard();
    desk.write("Cargo.toml", CARGO_TOML);
    desk.ok("plant new oak -o oak.toml");
    desk.write("tuned.toml", "# Mine\nheight = 3.5\n");
    for command in ["plant new oak", "plant new random", "plant breed oak.toml cherry"] {
        for (file, why) in [
            ("Cargo.toml", "not valid DNA"),
            ("w/world.toml", "not valid DNA"),
            ("w/layers/a.toml", "a layer"),
            ("w/layers/new.toml", "a layer"),
            ("tuned.toml", "other DNA"),
        ] {
            refuses_untouched(&desk, &format!("{command} -o {file}"), &[file, why, "--force"]);
        }
        desk.ok(&format!("{command} -o again.toml --force"));
        desk.ok(&format!("{command} -o again.toml"));
    }
    refuses_untouched(&desk, "plant breed oak.toml cherry -o oak.toml", &["other DNA"]);
    desk.ok("plant new tuned.toml -o tuned.toml");
    assert_eq!(desk.text("tuned.toml"), "# Mine\nheight = 3.5\n");
    desk.ok("plant new oak -o Cargo.toml --force");
    assert_eq!(desk.text("Cargo.toml"), desk.text("oak.toml"));

    desk.ok("plant vary oak --count 3 -o oaks");
    desk.ok("plant vary oak --count 3 -o oaks");
    fs::remove_file(desk.path("oaks/oak_1.toml")).unwrap();
    desk.write("oaks/oak_3.toml", "height = 3.5");
    refuses_untouched(&desk, "plant vary oak --count 3 -o oaks", &["oak_3.toml", "other DNA"]);
    desk.ok("plant vary oak --count 3 -o oaks --force");
    assert!(desk.text("oaks/oak_3.toml").contains("stems"));
}

#[test]
fn each_output_replaces_its_own_kind_and_no_other_unless_forced() {
    let desk = yard();
    desk.write("a.lsys", "axiom: F+F");
    desk.ffmpeg(&["-f", "lavfi", "-i", "testsrc=s=32x32:r=5:d=0.4", "clip.avi"]);
    for (command, file) in [
        ("export w", "a.tif"),
        ("export w", "a.png"),
        ("export w", "a.r16"),
        ("export w", "a.glb"),
        ("export w --as holes", "b.png"),
        ("plant export fern --2d --pixels 8", "c.png"),
        ("plant export fern --2d", "c.glb"),
        ("lsystem a.lsys", "d.svg"),
        ("lsystem a.lsys", "d.glb"),
        ("material pack", "e.png"),
        ("material film clip.avi", "f.wfilm"),
    ] {
        let line = format!("{command} -o {file}");
        desk.ok(&line);
        desk.ok(&line);
        for other_kind in [CARGO_TOML.as_bytes(), b"\xff\xd8\xff\xe0 a photo"] {
            desk.write(file, other_kind);
            refuses_untouched(&desk, &line, &[file, "this file is not", "--force"]);
        }
        desk.ok(&format!("{line} --force"));
        assert!(!desk.read(file).ends_with(b"a photo"));
    }
    desk.write("Cargo.toml", CARGO_TOML);
    refuses_untouched(&desk, "export w -o Cargo.toml", &["Cargo.toml"]);
}

#[test]
fn no_output_replaces_an_imports_source_an_asset_or_an_input_unless_forced() {
    let desk = Desk::new();
    desk.write("land/a.r16", bytes(&hills(20, 20), |height| (height as u16).to_le_bytes()));
    image::GrayImage::new(20, 20).save(desk.path("rock.png")).unwrap();
    image::GrayImage::new(2, 2).save(desk.path("grey.png")).unwrap();
    desk.ok("import w --bare land/a.r16");
    desk.ok("import-map w rock.png --as rock");
    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    desk.ok("bake w -o game");
    for line in [
        "export w -o land/a.r16",
        "export w/world.toml -o w/../land/a.r16",
        "export game -o land/a.r16",
        "export w -o rock.png --as rock",
        "plant export fern --2d --pixels 8 -o rock.png",
        "material pack -o rock.png",
    ] {
        refuses_untouched(&desk, line, &["imports.toml", "--force"]);
    }
    refuses_untouched(&desk, "export w -o w/assets/hut.glb", &["the world's assets"]);
    refuses_untouched(&desk, "material pack --tint grey.png -o ./grey.png", &["inputs"]);
    let before = desk.read("land/a.r16");
    desk.ok("export w -o land/a.r16 --force");
    assert_ne!(desk.read("land/a.r16"), before);
}

#[test]
#[cfg(unix)]
fn an_output_is_written_through_a_link_and_not_over_a_read_only_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = yard();
    desk.ok("export w -o real.png --region 0,0,9,9");
    symlink("real.png", desk.path("link.png")).unwrap();
    desk.ok("export w -o link.png");
    assert!(desk.path("link.png").is_symlink());
    assert_eq!(image::image_dimensions(desk.path("real.png")).unwrap(), (65, 65));
    fs::set_permissions(desk.path("real.png"), fs::Permissions::from_mode(0o444)).unwrap();
    refuses_untouched(&desk, "export w -o real.png --region 0,0,9,9", &["read-only"]);
}

#[test]
fn no_command_that_only_reads_changes_a_source_file() {
    let desk = version_1();
    desk.write("source/plants/weed.toml", "# Mine\ngrammar = 'weed.lsys'\n");
    desk.write("source/plants/weed.lsys", "axiom: F[+F]F");
    let git = |line: &str| {
        let mut command = std::process::Command::new("git");
        command.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]);
        let output = command.args(line.split(' ')).current_dir(desk.path("source")).output();
        assert!(output.unwrap().status.success(), "git {line}");
    };
    for line in ["init -q", "add .", "commit -q -m first"] {
        git(line);
    }
    desk.ok("stamp source --at 20,20 --radius 2 --depth 1");
    let lines = [
        "info source",
        "height source 10,10",
        "near source --at 30,30",
        "deps source",
        "check source",
        "bake source",
        "bake source --force --heights-only -o out/server",
        "pack source -o out/pack",
        "export source -o out/a.tif",
        "export source -o out/a.png --as rock",
        "export source -o out/a.glb",
        "reimport source --dry-run",
        "diff source",
        "resolve source",
        "plant export source/plants/weed.toml -o out/weed.glb",
        "plant new source/plants/weed.toml -o out/weed.toml",
        "plant vary source/plants/weed.toml --count 1 -o out",
        "lsystem source/plants/weed.lsys --print",
        "material pack source/assets/hut.glb --tint source/assets/rock.png -o out/rtnl.png",
    ];
    let state = || {
        let mut files = desk.source_files("source");
        files.retain(|path, _| !path.starts_with(".git"));
        (desk.modified_times("source", &files), files)
    };
    let damage: [(&str, &[u8]); 3] = [
        ("assets/hut.glb", b"glTF"),
        ("layers/village.toml", b"<<<<<<< ours\n[[object"),
        ("world.toml", b"format = "),
    ];
    let sound = state();
    for line in lines {
        desk.ok(line);
        assert!(state() == sound, "`wold {line}` changed the source");
    }
    for (path, bytes) in damage {
        desk.write(&format!("source/{path}"), bytes);
        let damaged = state();
        for line in lines {
            assert!(matches!(desk.run(line).status.code(), Some(0 | 1)), "`wold {line}` crashed");
            assert!(state() == damaged, "`wold {line}` changed the source, with {path} damaged");
        }
    }
}
