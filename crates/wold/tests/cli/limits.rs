//! Input that is large or that multiplies: it is refused, or else costs no more than its size.

use std::fmt::Write;

use crate::support::Desk;

fn flat_world() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1000 --spacing 10 --flat 0");
    desk
}

/// The exit code and standard error of a command. On Linux, it has only so many mebibytes of memory.
fn run_capped(desk: &Desk, mebibytes: u32, line: &str) -> (Option<i32>, String) {
    let mut command = desk.command(line);
    if cfg!(target_os = "linux") {
        let script = format!("ulimit -d {} && exec \"$0\" {line}", mebibytes * 1024);
        command = std::process::Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_wold")]).current_dir(desk.path(""));
    }
    // Each thread's stack counts towards the cap.
    let output = command.env("RAYON_NUM_THREADS", "2").output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

/// Checks that a command fails with `cause`, within 256 MiB of memory.
#[track_caller]
fn refuses_capped(desk: &Desk, line: &str, cause: &str) {
    let (code, log) = run_capped(desk, 256, line);
    assert!(code == Some(1), "`wold {line}` gave {code:?}:\n{log}");
    assert!(log.contains(cause), "`wold {line}` gave {code:?}:\n{log}");
}

/// The texts for each index below `count`, one after another.
fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Prefabs `p0` to `p{last}`, of which each holds two of the one before.
fn doubling_prefabs(last: usize, first: &str) -> String {
    let mut text = format!("[[prefab]]\nname = 'p0'\n{first}\n");
    for inner in 0..last {
        let part = format!("{{ prefab = 'p{inner}' }}");
        writeln!(text, "[[prefab]]\nname = 'p{}'\npart = [{part}, {part}]", inner + 1).unwrap();
    }
    text
}

#[test]
fn each_of_thousands_of_errors_is_reported_at_its_own_line() {
    const COUNT: usize = 2000;
    let desk = flat_world();
    let pad = "prefab = [{ name = 'house', stamp = [{ radius = 50, level = true }] }]\n";
    // The comments make the file long enough to be read in several chunks.
    let comment = "#".repeat(600);
    // A table of five lines, in which N stands for its number; the line of its error within it;
    // and the cause.
    let tables = [
        ("[[object]]\nid = 'oN'\nat = [5, 5]\nprefab = 'house'\nscale = 9000", 0, "of its prefab"),
        ("[[object]]\nid = 'oN'\nat = [5, 5]\nmodel = 'assets/N.glb'\n", 0, "does not exist"),
        ("[[object]]\nid = 'oN'\nat = [5, 5]\nprefab = 'pN'\n", 0, "no prefab"),
        ("[[object]]\nid = 'oN'\nat = [5, 5]\nproperties.A = 'assets/N'\n", 0, "does not exist"),
        (
            "[[object]]\nid = 'oN'\nat = [5, 5]\nmaterials.sN = 'assets/m.toml'\n",
            0,
            "no material slot",
        ),
        ("[[object]]\nid = 'oN'\nat = [5, 5]\n\nscale = 0", 4, "`scale`"),
        ("[[stamp]]\nid = 'oN'\nat = [5, 5]\nradius = 1\nmaterial = 'lava'", 4, "lava"),
        ("[[prefab]]\nname = 'oN'\nmodel = 'assets/lost.glb'\n\n", 0, "does not exist"),
    ];
    desk.write("w/assets/m.toml", "kind = 'glass'");
    for (table, key_line, cause) in tables {
        let header = if table.starts_with("[[prefab]]") { "\n" } else { pad };
        let body = repeated(COUNT, |index| {
            format!("{} {comment}\n", table.replace('N', &index.to_string()))
        });
        desk.write("w/layers/a.toml", format!("{header}{body}"));
        let (code, log) = run_capped(&desk, 256, "check w");
        let mut lines: Vec<usize> = log
            .lines()
            .filter(|line| line.contains(cause))
            .filter_map(|line| line.split(':').nth(2)?.parse().ok())
            .collect();
        lines.sort_unstable();
        let expected: Vec<usize> = (0..COUNT).map(|index| 2 + 5 * index + key_line).collect();
        assert!(code == Some(1), "{table}: {log:.400}");
        assert!(lines == expected, "{table}: {log:.400}");
    }
}

#[test]
fn a_bake_counts_all_its_errors_and_keeps_the_text_of_a_few() {
    let desk = flat_world();
    let objects = repeated(2000, |index| {
        format!("[[object]]\nid = 'o{index}'\nat = [5, 5]\nprefab = 'house'\nscale = 9000\n")
    });
    desk.write(
        "w/layers/a.toml",
        format!("[[prefab]]\nname = 'house'\nstamp = [{{ radius = 50, level = true }}]\n{objects}"),
    );
    assert_eq!(desk.stderr("bake w --keep-going").matches("warning: ").count(), 2000);
    assert!(desk.read("w/baked/world.wold").len() < 8000);
    desk.refuses("check w/baked", &["layers/a.toml:4: object `o0`", "1980 more errors"]);
}

#[test]
fn thousands_of_zones_each_get_their_own_objects() {
    let desk = flat_world();
    let corner = |index: usize| [index % 50 * 20, index / 50 * 20];
    let zones = repeated(1000, |index| {
        let [x, z] = corner(index);
        format!("[[zone]]\nname = 'z{index:04}'\nbox = [{x}, {z}, {}, {}]\n", x + 10, z + 10)
    });
    let objects = repeated(1000, |index| {
        let [x, z] = corner(index);
        format!(
            "[[object]]\nid = 'in{index}'\nat = [{x}, 0, {z}]\n\
             [[object]]\nid = 'of{index}'\nat = [0, 0, 0]\nzone = 'z{index:04}'\n"
        )
    });
    desk.write("w/layers/a.toml", zones + &objects);
    desk.ok("bake w --heights-only");
    let zones = desk.open_baked("w/baked").catalogue().unwrap().zones;
    assert!(zones.len() == 1000);
    assert!(zones.iter().all(|zone| zone.objects == 2));
}

#[test]
fn prefabs_of_stamps_or_of_nothing_count_towards_the_limit_on_parts() {
    let desk = flat_world();
    for first in ["", "stamp = [{ radius = 1, depth = 1 }]", "properties.Lamp = {}"] {
        desk.write("w/layers/a.toml", doubling_prefabs(30, first));
        for line in ["check w", "bake w"] {
            refuses_capped(&desk, line, "prefab `p13` has more than 4096 parts");
        }
        desk.write("w/layers/a.toml", doubling_prefabs(12, first));
        desk.ok("check w");
    }
    let two_stamps = "stamp = [{ radius = 1, depth = 1 }, { radius = 2, depth = 1 }]";
    desk.write("w/layers/a.toml", doubling_prefabs(12, two_stamps));
    refuses_capped(&desk, "check w", "prefab `p12` has more than 4096 stamps");

    let variants =
        repeated(300, |index| format!("[[prefab]]\nname = 'v{index}'\nprefab = 'p12'\n"));
    desk.write("w/layers/a.toml", doubling_prefabs(12, "") + &variants);
    refuses_capped(&desk, "check w", "together have more than 1000000");
}

#[test]
fn prefabs_nest_32_deep_in_whichever_order_they_are_met() {
    let desk = flat_world();
    for outermost_first in [true, false] {
        let chain = |length: usize| {
            let name = |depth: usize| if outermost_first { 100 + depth } else { 900 - depth };
            let links = repeated(length - 1, |depth| {
                format!("[[prefab]]\nname = 'p{}'\nprefab = 'p{}'\n", name(depth), name(depth + 1))
            });
            format!("{links}[[prefab]]\nname = 'p{}'", name(length - 1))
        };
        desk.write("w/layers/a.toml", chain(32));
        desk.ok("check w");
        desk.write("w/layers/a.toml", chain(33));
        desk.refuses("check w", &["a.toml:1:", "nested too deeply", "1 error"]);
    }
}

#[test]
fn adding_to_a_layer_at_its_limit_splits_the_file_and_keeps_all_of_its_text() {
    const LIMIT: usize = 64 << 20;
    let desk = flat_world();
    let comment = "x".repeat(LIMIT / 3000 - 100);
    let objects = repeated(3000, |index| {
        format!("\n# {index} {comment}\n[[object]]\nid = 'o{index}'\nat = [5, 5]\n")
    });
    let mut text = format!("format = 1\n[[prefab]]\nname = 'post'\n{objects}#");
    text += &"x".repeat(LIMIT - text.len());
    desk.write("w/layers/objects.toml", &text);

    let (code, log) = run_capped(&desk, 1024, "place w post --at 7,7 --zone yard");
    assert!(code == Some(0), "{log}");
    assert!(log.contains("several files in layers/objects/"), "{log}");
    assert!(!desk.path("w/layers/objects.toml").exists());
    let mut files = desk.files("w/layers/objects");
    assert!(files.values().all(|bytes| bytes.len() < 2 << 20));
    let added = files.remove(std::path::Path::new("0_0.toml")).unwrap();
    assert!(String::from_utf8(added).unwrap().contains("yard"));
    let bodies: Vec<&[u8]> =
        files.values().map(|bytes| bytes.strip_prefix(b"format = 1\n").unwrap()).collect();
    assert!(bodies.concat() == text.as_bytes()["format = 1\n".len()..]);
    assert_eq!(desk.json("info w --json")["objects"], 3001);
}

#[test]
fn a_large_inline_file_is_read_and_split_in_little_memory() {
    let desk = flat_world();
    let objects = repeated(130_000, |index| {
        format!("  {{ id = 'object {index}', at = [5.25, 0.0, 5.25], scale = [1, 2, 3] }},\n")
    });
    desk.write("w/layers/town/0_0.toml", format!("object = [\n{objects}]\n"));
    let (code, log) = run_capped(&desk, 256, "stamp w --at 7,7 --radius 1 --depth 1 --layer Town");
    assert!(code == Some(0), "{log}");
    assert!(log.contains("layers/town/0_0.toml had grown"), "{log}");
    let files = desk.files("w/layers");
    assert!(files.len() > 8);
    assert!(files.values().all(|bytes| bytes.len() < 2 << 20));
    assert!(desk.text("w/layers/town/0_0.toml").contains("[[stamp]]"));
    assert_eq!(desk.json("info w --json")["objects"], 130_000);
}

#[test]
fn a_drawing_that_crosses_itself_endlessly_is_refused_and_a_shorter_one_is_drawn() {
    let desk = Desk::new();
    desk.write("star.lsys", "axiom: A\nsteps: 18\nA -> A+(179.9)FA");
    refuses_capped(&desk, "lsystem star.lsys -o a.png", "20,000 times");
    desk.write("fans.lsys", "axiom: A\nsteps: 14\nA -> A[{F+(120)F+(120)F}]A");
    refuses_capped(&desk, "lsystem fans.lsys -o a.png", "20,000 times");
    desk.write("star.toml", "grammar = 'star.lsys'");
    for space in ["", "--2d"] {
        let line = format!("plant export star.toml -o a.png {space}");
        let (code, log) = run_capped(&desk, 1024, &line);
        assert!(code == Some(1), "{log}");
        assert!(log.contains("1000 times"), "{log}");
    }
    let (code, log) = run_capped(&desk, 1024, "plant export star.toml -o a.glb");
    assert!(code == Some(1), "{log}");
    assert!(log.contains("--triangles"), "{log}");
    assert!(!desk.path("a.png").exists());

    desk.write("star.lsys", "axiom: A\nsteps: 5\nA -> A+(179.9)FA");
    desk.ok("plant export star.toml -o b.png --pixels 32");
    desk.ok("lsystem star.lsys --steps 13 -o a.png");
    let picture = image::open(desk.path("a.png")).unwrap().into_rgba8();
    assert_eq!([picture[(512, 512)][3], picture[(20, 20)][3]], [255, 0]);
}
