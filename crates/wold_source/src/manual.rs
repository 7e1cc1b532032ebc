//! Holds the manual's tables of keys to the declarations.
//!
//! Each table in `docs/` follows a line like `<!-- keys: material -->`. To rewrite them all, run
//! `WOLD_UPDATE_DOCS=1 cargo test -p wold_source manual`.

use std::fs;
use std::path::Path;

use wold_core::{AgentKind, NavigationMark};
use wold_schema::markdown_table;
use wold_terrain::{Band, Rule};

use crate::layers::tables::{
    AlongTable, AreaTable, ClearingTable, GateTable, ItemTable, LakeTable, ObjectTable, PathTable,
    PlantTable, PrefabTable, RiverTable, RoadTable, SpanTable, StampTable, VolumeTable, ZoneTable,
};
use crate::{Manifest, Material, Vegetation};

/// The text of a `page` with this `table` in place of the one that follows the marker for `name`.
fn with_table(page: &str, name: &str, table: &str) -> String {
    let marker = format!("<!-- keys: {name} -->\n");
    let (before, rest) = page.split_once(&marker).unwrap_or_else(|| panic!("no {marker}"));
    let after: String =
        rest.split_inclusive('\n').skip_while(|line| line.starts_with('|')).collect();
    format!("{before}{marker}{table}{after}")
}

#[test]
fn the_manual_has_the_keys_of_each_table_as_they_are_declared() {
    let tables = [
        ("worlds.md", "world.toml", markdown_table::<Manifest>()),
        ("worlds.md", "material", markdown_table::<Material>()),
        ("worlds.md", "rule", markdown_table::<Rule>()),
        ("worlds.md", "band", markdown_table::<Band>()),
        ("vegetation.md", "vegetation", markdown_table::<Vegetation>()),
        ("vegetation.md", "plant", markdown_table::<PlantTable>()),
        ("vegetation.md", "clearing", markdown_table::<ClearingTable>()),
        ("objects.md", "object", markdown_table::<ObjectTable>()),
        ("objects.md", "prefab", markdown_table::<PrefabTable>()),
        ("objects.md", "zone", markdown_table::<ZoneTable>()),
        ("stamps.md", "stamp", markdown_table::<StampTable>()),
        ("stamps.md", "road", markdown_table::<RoadTable>()),
        ("stamps.md", "span", markdown_table::<SpanTable>()),
        ("paths.md", "path", markdown_table::<PathTable>()),
        ("paths.md", "along", markdown_table::<AlongTable>()),
        ("paths.md", "gate", markdown_table::<GateTable>()),
        ("paths.md", "area", markdown_table::<AreaTable>()),
        ("paths.md", "item", markdown_table::<ItemTable>()),
        ("water.md", "river", markdown_table::<RiverTable>()),
        ("water.md", "lake", markdown_table::<LakeTable>()),
        ("gameplay.md", "volume", markdown_table::<VolumeTable>()),
        ("navigation.md", "agent", markdown_table::<AgentKind>()),
        ("navigation.md", "navigation", markdown_table::<NavigationMark>()),
    ];
    for (page, name, table) in tables {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(page);
        let text = fs::read_to_string(&file).unwrap().replace('\r', "");
        let expected = with_table(&text, name, &table);
        if std::env::var_os("WOLD_UPDATE_DOCS").is_some() {
            fs::write(&file, expected).unwrap();
        } else {
            assert!(
                text == expected,
                "set WOLD_UPDATE_DOCS to give docs/{page} this table:\n{table}"
            );
        }
    }
}
