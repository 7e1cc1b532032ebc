//! Edits to paths, areas, switches and prefabs: what they do, and that they undo and merge.

use toml::{Table, toml};
use wold_core::{Condition, ObjectId, Placement};

use super::tests::{files, step};
use super::*;
use crate::layers::tables::{ObjectTable, PathTable, PlantTable, StampTable};
use crate::layers::{Object, ObjectSource};
use crate::versions::{Choices, merge};
use crate::{NewWorld, create};

const LAYER: &str = "layers/a.toml";
const FARM: &str = r#"format = 1

[[prefab]]
name = "farm"
model = "assets/house.glb"
properties.Home = { beds = 3, is_lit = true }
part = [{ model = "assets/well.glb", at = [4, 0.5, 0], yaw = 10 }]
stamp = [{ size = [6, 8], level = 1 }]
plant = [{ vegetation = "oaks", at = [0, 5] }]
path = [{ points = [[0, 0], [10, 0]], along = [{ model = "assets/lamp.glb", spacing = 5 }] }]

[[object]]
id = "home"
prefab = "farm"
at = [100, 100]
yaw = 90
scale = 2
properties.Home.beds = 5

[[path]]
id = "fence"
points = [[0, 0], [30, 0]] # by the lane
along = [{ model = "assets/fence.glb" }]

[[area]]
id = "field"
polygon = [[0, 0], [9, 0], [9, 9]]
"#;

fn farm() -> (tempfile::TempDir, Session) {
    let folder = tempfile::tempdir().unwrap();
    let files = vec![(LAYER.into(), FARM.into())];
    create(folder.path(), &NewWorld { size: 255.0, flat: Some(7.0), files, ..NewWorld::default() })
        .unwrap();
    let session = Session::open(folder.path()).unwrap();
    (folder, session)
}

fn in_layer(kind: TableKind, name: &str) -> TableRef {
    TableRef { file: LAYER.into(), kind, name: name.into() }
}

fn home() -> TableRef {
    in_layer(TableKind::Object, "home")
}

/// Lays some `keys` over a table.
fn change(draft: &mut Draft, item: &TableRef, keys: Table) -> Result<()> {
    let mut entry = draft.existing(item)?;
    entry.table.extend(keys);
    draft.replace(&[entry])
}

#[test]
fn unpacking_puts_each_member_where_the_copy_had_it() {
    let (_folder, mut session) = farm();
    let items = step(&mut session, |draft| draft.unpack_prefab(&home(), |_| 7.0));
    let [well, stamp, plant, path, root] =
        <[_; 5]>::try_from(items).unwrap().map(|item| session.entry(&item).unwrap());

    let well: ObjectTable = well.read().unwrap();
    assert_eq!((well.at, well.yaw, well.scale.factors().x), (vec![100.0, 8.0, 92.0], 100.0, 2.0));
    let stamp: StampTable = stamp.read().unwrap();
    assert_eq!(
        (stamp.size, stamp.yaw, stamp.level.height()),
        (Some([12.0, 16.0]), 90.0, Some(9.0))
    );
    let plant: PlantTable = plant.read().unwrap();
    assert_eq!((plant.at, plant.scale), ([110.0, 100.0], 2.0));
    let path: PathTable = path.read().unwrap();
    assert_eq!((&path.points[1][..], path.along[0].spacing), (&[100.0, 80.0][..], Some(10.0)));

    assert_eq!(root.item, home());
    assert_eq!(root.table["model"].as_str(), Some("assets/house.glb"));
    assert_eq!(root.table["properties"]["Home"], toml! { beds = 5 is_lit = true }.into());
}

#[test]
fn an_open_prefab_takes_back_what_was_edited_and_keeps_the_bytes_of_the_rest() {
    let (_folder, mut session) = farm();
    let original = files(session.world());
    let close = |draft: &mut Draft| draft.close_prefab(&home(), "open", 7.0, |_| 7.0);
    step(&mut session, |draft| draft.open_prefab(&home(), "open", |_| 7.0));
    step(&mut session, close);
    assert!(files(session.world()) == original);

    let items = step(&mut session, |draft| draft.open_prefab(&home(), "open", |_| 7.0));
    step(&mut session, |draft| change(draft, &items[2], toml! { at = [100, 90] }));
    step(&mut session, |draft| {
        draft.add("open", TableKind::Object, toml! { model = "assets/cart.glb" at = [96, 100] })
    });
    let road = step(&mut session, |draft| {
        draft.add("open", TableKind::Road, toml! { points = [[0, 0], [9, 0]] width = 3 })
    });
    assert_eq!(session.edit("test", close).unwrap_err().cause, "a prefab holds no road");
    step(&mut session, |draft| draft.remove(&[road]));
    step(&mut session, close);

    let prefab = session.entry(&in_layer(TableKind::Prefab, "farm")).unwrap();
    let prefab: crate::layers::tables::PrefabTable = prefab.read().unwrap();
    assert_eq!(prefab.plants[0].at, [5.0, 0.0]);
    let [_well, cart] = &prefab.parts[..] else { panic!("{:?}", prefab.parts) };
    assert_eq!(
        (&cart.at[..], cart.yaw, cart.scale.factors().x),
        (&[0.0, 0.0, -2.0][..], -90.0, 0.5)
    );
    assert_eq!(prefab.model.as_deref(), Some("assets/house.glb"));
    assert!(!session.layer_names().unwrap().contains("open"));
}

/// Edits that each change another part of the layer.
const EDITS: [fn(&mut Draft) -> Result<()>; 7] = [
    |draft| change(draft, &in_layer(TableKind::Area, "field"), toml! { grow = ["oaks"] }),
    |draft| {
        change(
            draft,
            &in_layer(TableKind::Area, "field"),
            toml! { polygon = [[0, 0], [9, 0], [9, 20]] },
        )
    },
    |draft| {
        draft
            .add("a", TableKind::Path, toml! { points = [[5, 5], [9, 9]] name = "patrol" })
            .map(drop)
    },
    |draft| draft.set_layer_condition("a", Some(&Condition::parse("!burnt"))),
    |draft| draft.unpack_prefab(&home(), |_| 7.0).map(drop),
    |draft| {
        let items = draft.open_prefab(&home(), "open", |_| 7.0)?;
        draft.remove(&items[..1])?;
        draft.close_prefab(&home(), "open", 7.0, |_| 7.0)
    },
    |draft| {
        let source = ObjectSource::Model("assets/fence.glb".into());
        let piece = Object::generated(
            ObjectId::new("piece"),
            source,
            Default::default(),
            Placement::at([1.0; 3].into()),
            None,
        );
        draft.convert(ObjectId::new("fence"), &[piece], &[]).map(drop)
    },
];

#[test]
fn each_edit_undoes_exactly_and_merges_with_each_other_one() {
    let (_folder, mut session) = farm();
    let original = files(session.world());
    let mut versions = Vec::new();
    for edit in EDITS {
        step(&mut session, edit);
        versions.push(files(session.world()).remove(LAYER).unwrap());
        session.undo().unwrap();
        assert!(files(session.world()) == original);
    }

    let lines = |bytes: &[u8]| -> Vec<String> {
        String::from_utf8_lossy(bytes).lines().map(String::from).collect()
    };
    let base = &original[LAYER];
    for (index, one) in versions.iter().enumerate() {
        for other in &versions[..index] {
            let merged = merge(
                session.world(),
                LAYER,
                Some(base),
                [Some(one), Some(other)],
                &Choices::default(),
            )
            .unwrap();
            assert!(merged.overlaps.is_empty(), "{index}: {:?}", merged.overlaps);
            let merged = lines(&merged.bytes.unwrap());
            for added in lines(one)
                .into_iter()
                .chain(lines(other))
                .filter(|line| !lines(base).contains(line))
            {
                assert!(merged.contains(&added), "{index}: {added}");
            }
        }
    }
}
