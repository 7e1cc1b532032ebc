//! Commands, undo, saving and recovery, on a small world.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use toml::{Table, toml};
use wold_core::{ContentId, FileFormat, Raster, Rect, noise};

use super::*;
use crate::save::sabotage::PLAN;
use crate::{NewWorld, assets, create};

const HUTS: &str = "format = 1\r\n\r\n# The first hut.\r\n[[object]]\r\nid = \"hut\"\r\nat   = [ 5, 6 ] # by the well\r\nyaw = 10\r\n\r\n[object.properties]\r\nDoor = { locked = true }\r\n";

fn world(flat: Option<f32>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let files = vec![("layers/huts.toml".into(), HUTS.into())];
    create(folder.path(), &NewWorld { size: 1024.0, flat, files, ..NewWorld::default() }).unwrap();
    folder
}

/// Every source file, as a world reads it.
pub(super) fn files(world: &SourceWorld) -> BTreeMap<String, Vec<u8>> {
    let paths = ["terrain", "layers", "plants"]
        .into_iter()
        .flat_map(|folder| world.files.list(folder).unwrap());
    paths
        .chain(["world.toml".into()])
        .map(|path| (path.clone(), world.files.read(&path).unwrap().unwrap()))
        .collect()
}

/// Every source file, as it is saved.
fn on_disk(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    files(&SourceWorld::open(folder).unwrap())
}

/// Runs commands as one step to undo.
pub(super) fn step<T>(session: &mut Session, commands: impl FnOnce(&mut Draft) -> Result<T>) -> T {
    let outcome = session.edit("test", commands).unwrap();
    session.end_step().unwrap();
    outcome
}

fn raise(session: &mut Session, at: [f64; 2]) {
    step(session, |draft| draft.sculpt(SculptTool::Raise(3.0), &Brush::new(at, 20.0)));
}

fn hut() -> TableRef {
    TableRef { file: "layers/huts.toml".into(), kind: TableKind::Object, name: "hut".into() }
}

fn tools(origin: [f64; 2]) -> [SculptTool; 6] {
    [
        SculptTool::Raise(9.0),
        SculptTool::Noise { metres: 3.0, origin },
        SculptTool::Erode { metres: 1.0, origin },
        SculptTool::Smooth,
        SculptTool::Flatten(104.0),
        SculptTool::Ramp([100.0, 107.0]),
    ]
}

/// Makes one edit of any kind, which `seed` picks.
fn any_edit(draft: &mut Draft, seed: u32) -> Result<()> {
    let pick = |draw: i32, below: usize| noise::hash(seed, draw, 0) as usize % below;
    let at = [1, 2].map(|axis| 200.0 + pick(axis, 120) as f64);
    let name = format!("n{seed}");
    let brush = Brush::new(at, 5.0 + pick(3, 30) as f64);
    let layers = Vec::from_iter(draft.layer_names()?);
    let layer = &layers[pick(4, layers.len())];
    let entries = draft.entries(&draft.files_of(layer)?[0])?;
    let with_ids = entries.iter().filter(|entry| entry.item.kind.has_id());
    let mut some: Vec<TableEntry> = with_ids.skip(pick(5, 2)).take(2).cloned().collect();
    let items: Vec<TableRef> = some.iter().map(|entry| entry.item.clone()).collect();
    let place = Table::from_iter([("at".into(), at.to_vec().into())]);
    match pick(0, 16) {
        0..3 => draft.sculpt(tools(at)[pick(6, 6)], &brush),
        3 => draft.sculpt(SculptTool::Hole(pick(6, 3) > 0), &brush),
        4 | 5 => draft.paint(
            ["oaks", "gravel", "rock"][pick(6, 3)],
            &brush,
            (pick(7, 4) > 0).then_some(0.7),
        ),
        6 | 7 => draft.add(layer, TableKind::Object, place).map(drop),
        8 => {
            for entry in &mut some {
                entry.table.extend(place.clone());
            }
            draft.replace(&some)
        }
        9 => draft.remove(&items),
        10 => draft.add_layer(&name),
        11 => draft.rename_layer(layer, &name),
        12 => draft.move_to_layer(&items, &layers[0]).map(drop),
        13 if !items.is_empty() => draft.make_prefab(&name, &items, |_| 100.0).map(drop),
        14 => {
            draft.set_species(["oaks", &name][pick(6, 2)], &wold_flora::Dna::random(seed)).map(drop)
        }
        _ => draft
            .add("", TableKind::Camera, toml! { name = name from = [1, 2, 3] to = [4, 5, 6] })
            .map(drop),
    }
}

#[test]
fn any_edits_undo_to_the_original_bytes_and_redo_to_the_same() {
    for seed in 0..6 {
        let folder = world((seed > 0).then_some(100.0));
        let mut session = Session::open(folder.path()).unwrap();
        let mut states = vec![on_disk(folder.path())];
        for number in 0..40 {
            step(&mut session, |draft| any_edit(draft, seed * 100 + number));
            let now = files(session.world());
            if states.last() != Some(&now) {
                states.push(now);
            }
            if number % 13 == 12 {
                session.save().unwrap();
            }
        }
        assert!(states.len() > 25);
        for state in states.iter().rev().skip(1) {
            session.undo().unwrap();
            assert!(files(session.world()) == *state, "seed {seed}");
        }
        session.save().unwrap();
        assert!(on_disk(folder.path()) == states[0] && session.next_steps()[0].is_none());
        for state in &states[1..] {
            session.redo().unwrap();
            assert!(files(session.world()) == *state, "seed {seed}");
        }
        session.save().unwrap();
        assert!(Some(&on_disk(folder.path())) == states.last());
        assert_eq!(SourceWorld::check(folder.path()), []);
        session.layers().unwrap();
    }
}

#[test]
fn smoothing_a_flat_corner_of_four_sectors_changes_nothing() {
    let folder = world(Some(100.0));
    let mut session = Session::open(folder.path()).unwrap();
    for (at, radius) in
        [([256.0; 2], 40.0), ([512.0; 2], 300.0), ([0.0; 2], 40.0), ([1024.0; 2], 9.0)]
    {
        step(&mut session, |draft| draft.sculpt(SculptTool::Smooth, &Brush::new(at, radius)));
    }
    assert!(
        session.unsaved().is_empty()
            && session.next_steps() == [None; 2]
            && session.take_changes().is_none()
    );
}

#[test]
fn a_stroke_across_borders_equals_the_same_inside_a_sector() {
    let folder = world(Some(100.0));
    let mut session = Session::open(folder.path()).unwrap();
    let mut last = Raster::filled(Rect::sized([0; 2], 1, 1), 0);
    for tool in 0..6 {
        let [inside, across] = [128, 512].map(|middle| {
            let origin = [f64::from(middle); 2];
            for dab in [-6.25, 0.5, 7.0] {
                let from = (tool == 5).then_some([origin[0] - 20.0, origin[1] + 9.0]);
                let brush = Brush {
                    strength: 0.6,
                    from,
                    ..Brush::new([origin[0] + dab, origin[1] - dab], 45.0)
                };
                session.edit("test", |draft| draft.sculpt(tools(origin)[tool], &brush)).unwrap();
            }
            session.end_step().unwrap();
            session
                .world()
                .heights(Rect { first: [middle - 70; 2], last: [middle + 70; 2] })
                .unwrap()
                .shifted([-middle; 2])
        });
        assert!(inside == across && inside != last, "tool {tool}");
        last = inside;
    }
}

#[test]
fn dabs_too_light_for_one_step_add_up() {
    let folder = world(Some(0.0));
    let mut session = Session::open(folder.path()).unwrap();
    let brush = Brush::new([9.0; 2], 4.0);
    for _ in 0..250 {
        session.edit("test", |draft| draft.sculpt(SculptTool::Raise(0.004), &brush)).unwrap();
    }
    assert_eq!([9.0, 11.0].map(|x| session.world().height_near([x, 9.0]).unwrap()), [1.0, 0.5]);
}

#[test]
fn a_stroke_over_more_sectors_than_fit_loses_nothing() {
    let files_and_most_bytes = |budget: usize| {
        let folder = world(Some(0.0));
        let mut most = 0;
        let mut session = Session::open(folder.path()).unwrap();
        session.budget = budget;
        for [x, z] in Rect::sized([0; 2], 4, 4).points().chain(Rect::sized([0; 2], 4, 4).points()) {
            let at = [x, z].map(|index| 256.0 * f64::from(index) + 100.0);
            session
                .edit("test", |draft| {
                    draft.sculpt(
                        SculptTool::Noise { metres: 9.0, origin: [0.0; 2] },
                        &Brush::new(at, 60.0),
                    )
                })
                .unwrap();
            most = most.max(session.bytes_in_memory());
        }
        session.save().unwrap();
        (on_disk(folder.path()), most)
    };
    let (roomy_files, roomy_bytes) = files_and_most_bytes(usize::MAX);
    let (cramped_files, cramped_bytes) = files_and_most_bytes(20_000);
    assert!(roomy_files == cramped_files && roomy_files.len() == 18);
    assert!(cramped_bytes <= 20_000 && roomy_bytes > 40_000, "{cramped_bytes} and {roomy_bytes}");
}

#[test]
fn a_save_that_fails_or_dies_at_any_operation_leaves_the_old_world() {
    for dies in [false, true] {
        let mut failures = 0;
        for operations in 0.. {
            let folder = world(Some(0.0));
            let old = on_disk(folder.path());
            let mut session = Session::open(folder.path()).unwrap();
            raise(&mut session, [256.0; 2]);
            step(&mut session, |draft| {
                draft.rename_layer("huts", "homes")?;
                draft.set_species("mine", &wold_flora::Dna::default())
            });
            let new = files(session.world());
            PLAN.set(Some((operations, dies)));
            let saved = session.save();
            PLAN.set(None);
            let Err(error) = saved else { break };
            assert_eq!(error.help, "free some disk space");
            assert!(on_disk(folder.path()) == old, "after {operations} operations");
            failures += 1;
            if dies {
                drop(session);
                session = Session::open(folder.path()).unwrap();
            }
            session.save().unwrap();
            assert!(
                on_disk(folder.path()) == new,
                "the work is still there after {operations} operations"
            );
        }
        assert!(failures > 25);
    }
}

#[test]
fn a_second_editor_is_told_and_the_next_one_recovers_the_work() {
    let folder = world(Some(0.0));
    let old = on_disk(folder.path());
    let mut session = Session::open(folder.path()).unwrap();
    assert!(Session::open(folder.path()).unwrap_err().cause.contains("another editor"));
    raise(&mut session, [50.0; 2]);
    step(&mut session, |draft| draft.remove_layer("huts"));
    let new = files(session.world());
    for _ in 0..2 {
        drop(session);
        session = Session::open(folder.path()).unwrap();
        assert!(
            session.recovered == Ok(2)
                && files(session.world()) == new
                && on_disk(folder.path()) == old
        );
    }
    session.discard().unwrap();
    assert_eq!(Session::open(folder.path()).unwrap().recovered, Ok(0));
    assert_eq!(assets::list(folder.path(), ".wold/editor").unwrap(), [""; 0]);
}

#[test]
fn a_damaged_journal_is_set_aside_and_the_world_opens() {
    let folder = world(Some(0.0));
    raise(&mut Session::open(folder.path()).unwrap(), [50.0; 2]);
    fs::write(folder.path().join(&assets::list(folder.path(), ".wold/editor").unwrap()[0]), "x")
        .unwrap();
    let session = Session::open(folder.path()).unwrap();
    assert!(
        session.recovered.as_ref().unwrap_err().help.contains("what is left of it is in")
            && session.unsaved().is_empty()
    );
}

#[test]
fn a_change_on_disk_reloads_but_never_replaces_unsaved_work() {
    let folder = world(Some(0.0));
    let mut session = Session::open(folder.path()).unwrap();
    let file = folder.path().join(hut().file);
    let yaw = |session: &Session| session.entry(&hut()).unwrap().table["yaw"].as_integer().unwrap();
    let turn = |session: &mut Session, degrees: i64| {
        let mut entry = session.entry(&hut()).unwrap();
        entry.table["yaw"] = degrees.into();
        step(session, |draft| draft.replace(&[entry]));
    };
    turn(&mut session, 20);
    session.save().unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), HUTS.replace("10", "20"), "one line changes");
    fs::write(&file, HUTS.replace("10", "30")).unwrap();
    session.look_at_disk(&hut().file).unwrap();
    session.undo().unwrap();
    assert_eq!(yaw(&session), 30, "undo does not reach past another's change");

    turn(&mut session, 40);
    fs::write(&file, HUTS.replace("10", "50")).unwrap();
    assert!(session.save().unwrap_err().cause.contains("changed on disk"), "even unannounced");
    assert!(yaw(&session) == 40 && fs::read_to_string(&file).unwrap().contains("50"));
    session.resolve(&hut().file, false).unwrap();
    assert!(yaw(&session) == 50 && session.unsaved().is_empty());
    session.undo().unwrap();
    session.save().unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), HUTS.replace("10", "40"));
}

#[test]
fn a_conflict_is_still_there_after_a_crash() {
    let folder = world(Some(0.0));
    let mut session = Session::open(folder.path()).unwrap();
    step(&mut session, |draft| draft.remove(&[hut()]));
    fs::write(folder.path().join(hut().file), HUTS.replace("10", "50")).unwrap();
    session.look_at_disk(&hut().file).unwrap();
    let own = files(session.world());
    drop(session);
    let mut session = Session::open(folder.path()).unwrap();
    assert_eq!(Vec::from_iter(session.conflicts()), [&hut().file]);
    assert!(files(session.world()) == own);
    assert!(session.overlaps(&hut().file)[0].what.contains("hut"));
    session.resolve(&hut().file, false).unwrap();
    assert!(session.entry(&hut()).is_some());
}

#[test]
fn a_change_on_disk_is_merged_with_unsaved_edits_even_after_a_crash() {
    for crashes in [false, true] {
        let folder = world(Some(0.0));
        let mut session = Session::open(folder.path()).unwrap();
        let mut turned = session.entry(&hut()).unwrap();
        turned.table["yaw"] = 20.into();
        step(&mut session, |draft| draft.replace(&[turned]));
        raise(&mut session, [50.0; 2]);

        let theirs = HUTS.replace("[ 5, 6 ]", "[ 7, 6 ]")
            + "\r\n[[object]]\r\nid = \"well\"\r\nat = [1, 2]\r\n";
        fs::write(folder.path().join(hut().file), &theirs).unwrap();
        change(folder.path(), |draft| {
            draft.sculpt(SculptTool::Raise(5.0), &Brush::new([150.0; 2], 20.0))
        })
        .unwrap();
        if crashes {
            drop(session);
            session = Session::open(folder.path()).unwrap();
        }
        session.save().unwrap();
        assert_eq!(session.merged, [&hut().file, "terrain/sculpt/0_0.wsculpt"]);
        let saved = fs::read_to_string(folder.path().join(hut().file)).unwrap();
        assert_eq!(saved, theirs.replace("10", "20"));
        let world = SourceWorld::open(folder.path()).unwrap();
        assert_eq!([50.0, 150.0].map(|at| world.height_near([at; 2]).unwrap()), [3.0, 5.0]);
    }
}

#[test]
fn a_choice_settles_only_what_both_sides_changed() {
    let folder = world(Some(0.0));
    let mut session = Session::open(folder.path()).unwrap();
    let mut mine = session.entry(&hut()).unwrap();
    mine.table.extend(toml! { yaw = 20 lift = 1 });
    step(&mut session, |draft| draft.replace(&[mine]));
    let theirs = HUTS.replace("10", "50").replace("[ 5, 6 ]", "[ 7, 6 ]");
    fs::write(folder.path().join(hut().file), theirs).unwrap();
    session.look_at_disk(&hut().file).unwrap();
    let values = |session: &Session| {
        let table = session.entry(&hut()).unwrap().table;
        [&table["yaw"], &table["lift"], &table["at"][0]].map(|value| value.as_integer().unwrap())
    };
    session.resolve(&hut().file, true).unwrap();
    assert_eq!(values(&session), [20, 1, 7]);
    session.undo().unwrap();
    assert_eq!(values(&session), [50, 1, 7]);
}

#[test]
fn the_first_version_of_the_journal_still_brings_work_back() {
    let folder = world(Some(0.0));
    let scratch = folder.path().join(".wold/editor");
    fs::create_dir_all(&scratch).unwrap();
    let edited = HUTS.replace("10", "20");
    fs::write(scratch.join("0123"), &edited).unwrap();
    let [edited_id, saved_id] = [&edited, HUTS].map(|text| ContentId::of(text.as_bytes()));
    let format = FileFormat { magic: *b"WOLDJRNL", version: 1, name: "", help: "" };
    let lines = vec![(hut().file, Some(("0123", edited_id)), Some(saved_id))];
    fs::write(scratch.join("journal"), format.encode(&lines).0).unwrap();
    let session = Session::open(folder.path()).unwrap();
    assert_eq!(session.recovered, Ok(1));
    assert_eq!(session.entry(&hut()).unwrap().table["yaw"].as_integer(), Some(20));
}

#[test]
fn a_prefab_s_copy_keeps_the_id_zone_and_importance() {
    let folder = world(Some(0.0));
    let mut session = Session::open(folder.path()).unwrap();
    step(&mut session, |draft| draft.add("huts", TableKind::Zone, toml! { name = "yard" }));
    let mut entry = session.entry(&hut()).unwrap();
    entry.table.extend(toml! { zone = "yard" importance = 4.0 });
    step(&mut session, |draft| draft.replace(&[entry]));
    let well =
        step(&mut session, |draft| draft.add("huts", TableKind::Object, toml! { at = [9, 6] }));

    assert_eq!(step(&mut session, |draft| draft.make_prefab("home", &[hut()], |_| 0.0)), hut());
    assert_eq!(
        session.entry(&hut()).unwrap().table,
        toml! { id = "hut" prefab = "home" at = [5, 6] yaw = 10 zone = "yard" importance = 4.0 }
    );
    assert!(session.layers().unwrap().prefabs().next().unwrap().0.properties.contains_key("Door"));

    assert_eq!(
        step(&mut session, |draft| draft.make_prefab("farm", &[hut(), well], |_| 0.0)),
        hut()
    );
    assert_eq!(
        session.entry(&hut()).unwrap().table,
        toml! { id = "hut" prefab = "farm" at = [7.0, 6.0] zone = "yard" importance = 4.0 }
    );

    step(&mut session, |draft| draft.add("huts", TableKind::Zone, toml! { name = "field" }));
    let far = toml! { at = [9, 9] zone = "field" };
    let far = step(&mut session, |draft| draft.add("huts", TableKind::Object, far));
    let refused = session.edit("test", |draft| draft.make_prefab("all", &[hut(), far], |_| 0.0));
    assert!(refused.unwrap_err().cause.contains("zones"));
}

#[test]
fn a_command_that_fails_changes_nothing() {
    let folder = world(Some(0.0));
    let mut session = Session::open(folder.path()).unwrap();
    let error = session.edit("test", |draft| {
        draft.remove(&[hut()])?;
        draft.add("", TableKind::Vegetation, toml! { name = "x" species = "oak" density = 50 })
    });
    assert!(error.unwrap_err().cause.contains("density"));
    assert!(
        session.entry(&hut()).is_some() && session.unsaved().is_empty() && !session.is_in_step()
    );
    assert!(session.edit("test", |draft| draft.add_layer("HUTS")).is_err());
}

#[test]
fn no_command_makes_layer_files_that_differ_only_by_case() {
    let folder = world(Some(0.0));
    let mut session = Session::open(folder.path()).unwrap();
    let added =
        step(&mut session, |draft| draft.add("Huts", TableKind::Object, toml! { at = [9, 6] }));
    assert_eq!(added.file, hut().file);

    let error = session.edit("test", |draft| draft.rename_layer("huts", "Huts")).unwrap_err();
    assert!(error.cause.contains("only by case") && session.entry(&hut()).is_some());
    step(&mut session, |draft| draft.rename_layer("huts", "homes"));
    assert!(session.edit("test", |draft| draft.add_layer("Huts")).is_err());
    session.save().unwrap();
    step(&mut session, |draft| draft.rename_layer("homes", "Huts"));
    session.save().unwrap();
    assert_eq!(assets::list(folder.path(), "layers").unwrap(), ["layers/Huts.toml"]);
}

#[test]
fn tables_keep_their_parts_through_moves_prefabs_and_renaming() {
    let folder = world(Some(0.0));
    let mut session = Session::open(folder.path()).unwrap();
    let before = session.entry(&hut()).unwrap();
    let pit = toml! { at = [9, 6] radius = 2 level = 7.5 };
    let pit = step(&mut session, |draft| draft.add("more", TableKind::Stamp, pit));
    let moved = step(&mut session, |draft| draft.move_to_layer(&[hut()], "more")).remove(0);
    assert_eq!(session.entry(&moved).unwrap().table, before.table);
    let copy = step(&mut session, |draft| draft.make_prefab("yard", &[moved, pit], |[x, _]| x));
    step(&mut session, |draft| {
        draft.rename(
            &TableRef { kind: TableKind::Prefab, name: "yard".into(), ..copy.clone() },
            "court",
        )
    });
    let layers = session.layers().unwrap();
    let (prefab, file) = layers.prefabs().next().unwrap();
    assert_eq!(
        [prefab.parts[0].placement.position, prefab.stamps[0].placement.position]
            .map(|at| at.to_array()),
        [[-2.0, -2.0, 0.0], [2.0, 0.5, 0.0]]
    );
    assert!(
        prefab.parts[0].properties.contains_key("Door")
            && file.objects().unwrap()[0].source.name() == "court"
    );
    assert_eq!(session.table_at_error(&file.object_error(0, "", "")), Some(copy));
}
