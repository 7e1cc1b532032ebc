//! `wold import-features`, with small maps whose every point is known.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::json;
use toml::Table;
use wold_core::{Raster, Rect};

use crate::support::{Desk, asc, assert_says, material_at};

/// The world's sample 0,0 in UTM zone 31.
const CORNER: [f64; 2] = [380_000.0, 4_701_000.0];

/// A desk with the world `w`: a square kilometre that falls to the east, with a ridge along x = 500.
fn desk_with_world() -> Desk {
    let desk = Desk::new();
    let ground = Raster::from_fn(Rect::sized([0, 0], 501, 501), |[x, _]| {
        let x = 2.0 * x as f32;
        130.0 - 0.03 * x + (30.0 - 0.4 * (x - 500.0).abs()).max(0.0)
    });
    desk.write("a.asc", asc(&ground, [CORNER[0] - 1.0, CORNER[1] - 1001.0], 2.0));
    desk.ok("import w a.asc --crs EPSG:32631");
    desk
}

/// Every table of one kind in the layers of the world `w`, by its id.
pub fn tables(desk: &Desk, kind: &str) -> BTreeMap<String, Table> {
    let mut found = BTreeMap::new();
    for bytes in desk.files("w/layers").values() {
        let layer: Table = toml::from_slice(bytes).unwrap();
        for table in layer.get(kind).into_iter().flat_map(|list| list.as_array().unwrap()) {
            let id = table["id"].as_str().unwrap().to_owned();
            found.insert(id, table.as_table().unwrap().clone());
        }
    }
    found
}

/// The `points` of a table, each as `[x, z]` or `[x, y, z]`.
pub fn points(table: &Table) -> Vec<Vec<f64>> {
    table["points"].clone().try_into().unwrap()
}

/// OpenStreetMap's XML, drawn in world metres.
#[derive(Clone, Default)]
struct Map {
    nodes: Vec<[i32; 2]>,
    elements: String,
}

impl Map {
    /// Adds a way. A point whose x is negative is a node that the extract lacks.
    fn way(mut self, id: u32, tags: &str, points: &[[i32; 2]]) -> Self {
        write!(self.elements, "<way id='{id}'>").unwrap();
        for point in points {
            if !self.nodes.contains(point) {
                self.nodes.push(*point);
            }
            let node = self.nodes.iter().position(|own| own == point).unwrap() + 1;
            write!(self.elements, "<nd ref='{node}'/>").unwrap();
        }
        writeln!(self.elements, "{}</way>", tags_as_xml(tags)).unwrap();
        self
    }

    fn multipolygon(mut self, id: u32, tags: &str, ways: &[(u32, &str)]) -> Self {
        write!(self.elements, "<relation id='{id}'>").unwrap();
        for (way, role) in ways {
            write!(self.elements, "<member type='way' ref='{way}' role='{role}'/>").unwrap();
        }
        let tags = tags_as_xml(&format!("type=multipolygon|{tags}"));
        writeln!(self.elements, "{tags}</relation>").unwrap();
        self
    }

    /// Writes `map.osm`.
    fn write(&self, desk: &Desk) {
        let places: String = self.nodes.iter().map(|[x, z]| format!(" {},{z}", x.abs())).collect();
        let degrees = desk.stdout(&format!("locate w{places}"));
        let mut text = "<?xml version='1.0' encoding='UTF-8'?>\n<osm version='0.6'>\n".to_owned();
        for ((id, place), [x, _]) in (1..).zip(degrees.lines()).zip(&self.nodes) {
            let (longitude, latitude) = place.split_once(',').unwrap();
            if *x >= 0 {
                writeln!(text, "<node id='{id}' lon='{longitude}' lat='{latitude}'/>").unwrap();
            }
        }
        desk.write("map.osm", text + &self.elements + "</osm>\n");
    }

    /// Imports it into the world `w`, and gives the log.
    fn import(&self, desk: &Desk) -> String {
        self.write(desk);
        desk.stderr("import-features w map.osm")
    }
}

/// Tags like `highway=primary|name=High Street`.
fn tags_as_xml(tags: &str) -> String {
    let pairs = tags.split('|').filter_map(|tag| tag.split_once('='));
    pairs.map(|(key, value)| format!("<tag k='{key}' v='{value}'/>")).collect()
}

fn square([x, z]: [i32; 2], [width, depth]: [i32; 2]) -> [[i32; 2]; 5] {
    [[x, z], [x + width, z], [x + width, z + depth], [x, z + depth], [x, z]]
}

#[test]
fn a_tunnel_leaves_its_ridge_alone_and_a_bridge_leaves_its_river_open() {
    let desk = desk_with_world();
    let before = desk.heights_at("460,300 500,300 540,301");
    Map::default()
        .way(1, "highway=primary", &[[100, 300], [420, 300]])
        .way(2, "highway=primary|tunnel=yes", &[[420, 300], [580, 300]])
        .way(3, "highway=primary|lanes=4", &[[580, 300], [780, 300]])
        .way(4, "highway=primary|bridge=yes", &[[780, 300], [820, 300]])
        .way(5, "highway=primary|width=11 m", &[[820, 300], [950, 300]])
        .way(6, "waterway=river", &[[790, 100], [800, 300], [850, 600]])
        .import(&desk);
    assert_eq!(desk.heights_at("460,300 500,300 540,301"), before);
    let world = desk.bake();
    assert_eq!(material_at(&world, [200.0, 302.0]), "asphalt");
    assert_ne!(material_at(&world, [500.0, 300.0]), "asphalt");
    let roads = tables(&desk, "road");
    let widths = ["osm_w1", "osm_w3", "osm_w5"].map(|id| roads[id]["width"].as_float().unwrap());
    assert_eq!(widths, [7.5, 12.8, 11.0]);

    let deck = points(&roads["osm_w4"])[1][1];
    let water: f64 = desk.stdout("water w 800,300").split(' ').next().unwrap().parse().unwrap();
    assert!(water < deck - 2.0, "the water is at {water} and the deck at {deck}");
    let across = desk.json("route w --from 760,300 --to 840,300 --json");
    assert!(across["length_m"].as_f64().unwrap() < 85.0, "{across}");
}

#[test]
fn a_river_runs_downhill_over_a_rise_and_when_it_is_drawn_backwards() {
    let desk = desk_with_world();
    let log = Map::default()
        .way(1, "waterway=river", &[[100, 100], [440, 110], [300, 200], [350, 400]])
        .way(2, "waterway=stream", &[[950, 700], [600, 700]])
        .import(&desk);
    assert_says(&log, &["drawn uphill", "osm_w2"]);
    let rivers = tables(&desk, "river");
    assert!(points(&rivers["osm_w2"])[0][0] < 601.0);
    for river in rivers.values() {
        assert!(points(river).is_sorted_by(|upper, lower| upper[1] >= lower[1]));
    }
    let sample = desk.stdout("water w 800,700");
    let flow_x: f64 = sample.split(' ').nth(2).unwrap().parse().unwrap();
    assert!(flow_x > 0.1, "{sample}");
}

#[test]
fn cut_ways_keep_what_the_extract_has_and_holes_stay_holes() {
    let desk = desk_with_world();
    let cut = [[100, 50], [200, 50], [-250, 50], [300, 50], [380, 50], [-900, 50]];
    Map::default()
        .way(1, "highway=residential", &cut)
        .way(2, "highway=residential", &[[800, 80], [1400, 80]])
        .way(10, "", &[[100, 200], [300, 200], [300, 400]])
        .way(11, "", &[[100, 200], [100, 400], [300, 400]])
        .way(12, "", &square([170, 270], [60, 60]))
        .multipolygon(20, "landuse=farmland", &[(12, "inner"), (10, "outer"), (11, "outer")])
        .way(13, "", &square([700, 600], [120, 120]))
        .way(14, "", &square([740, 640], [40, 40]))
        .multipolygon(21, "natural=water", &[(13, "outer"), (14, "inner")])
        .import(&desk);
    let world = desk.bake();
    let is_paved = |at: [f64; 2]| material_at(&world, at) == "asphalt";
    let places = [[150.0, 50.0], [250.0, 50.0], [340.0, 50.0], [400.0, 50.0], [998.0, 80.0]];
    assert_eq!(places.map(is_paved), [true, false, true, false, true]);
    assert_eq!(material_at(&world, [130.0, 300.0]), "field");
    assert_eq!(material_at(&world, [270.0, 300.0]), "field");
    assert_ne!(material_at(&world, [200.0, 300.0]), "field");
    assert!(world.water([720.0, 660.0].into()).is_some_and(|water| water.depth > 1.0));
    assert!(world.water([760.0, 660.0].into()).is_none(), "the island is dry");
}

#[test]
fn names_in_any_script_stay_text_and_the_credit_reaches_the_pack() {
    let desk = desk_with_world();
    let names = [
        ("東京通り", "東京通り"),
        ("شارع النيل", "شارع النيل"),
        ("007", "007"),
        ("L&apos;Aldosa &quot;&amp;&quot; \\ ../..", "L'Aldosa \"&\" \\ ../.."),
        ("a&#10;[[object]]&#10;id", "a\n[[object]]\nid"),
    ];
    let mut map = Map::default();
    for (id, (in_xml, _)) in (1..).zip(names) {
        let z = 100 * id as i32;
        map = map.way(id, &format!("highway=service|name={in_xml}"), &[[50, z], [150, z]]);
    }
    map.way(9, "building=yes|name=Дом 🏠", &square([700, 700], [12, 8])).write(&desk);
    desk.ok("import-features w map.osm --credit Ground:USGS");
    let roads = tables(&desk, "road");
    let found: Vec<&str> = roads.values().map(|road| road["name"].as_str().unwrap()).collect();
    assert_eq!(found, names.map(|(_, name)| name));

    desk.ok("pack w -o packed");
    for folder in ["w/baked", "packed"] {
        let world = desk.open_baked(folder);
        assert!(world.named("Дом 🏠").unwrap().is_some());
        let credits = world.manifest().credits.join("\n");
        assert_says(&credits, &["© OpenStreetMap contributors", "Ground:USGS"]);
    }
}

#[test]
fn a_reimport_follows_the_map_and_keeps_what_was_edited_removed_and_added_by_hand() {
    let desk = desk_with_world();
    let lane = |map: Map, id: u32, name: &str, end: i32| {
        let z = 100 * id as i32;
        map.way(id, &format!("highway=service|name={name}"), &[[50, z], [end, z]])
    };
    let first = [(1, "edited"), (2, "removed"), (3, "closed"), (4, "closed but edited")];
    first.iter().fold(Map::default(), |map, &(id, name)| lane(map, id, name, 150)).import(&desk);
    let before = desk.source_files("w");
    desk.ok("reimport w");
    assert!(desk.source_files("w") == before);

    let layer = "w/layers/map_roads.toml";
    desk.replace(layer, "name = \"edited\"", "name = \"mine\" # Renamed.");
    desk.replace(layer, "\"closed but edited\"", "\"kept\"");
    let text = desk.text(layer);
    let kept: Vec<&str> = text.split("[[road]]").filter(|road| !road.contains("removed")).collect();
    let own = "\n[[road]]\nid = 'own'\npoints = [[9, 9], [90, 9]]\nwidth = 3\n";
    desk.write(layer, kept.join("[[road]]") + own);

    let second = [(1, "edited"), (2, "removed"), (5, "new")];
    second.iter().fold(Map::default(), |map, &(id, name)| lane(map, id, name, 250)).write(&desk);
    assert_says(&desk.stderr("reimport w"), &["no longer has", "osm_w4"]);
    let roads = tables(&desk, "road");
    assert_eq!(Vec::from_iter(roads.keys()), ["osm_w1", "osm_w4", "osm_w5", "own"]);
    assert_eq!(points(&roads["osm_w1"]).last().unwrap()[0], 250.0);
    assert_says(&desk.text(layer), &["name = \"mine\" # Renamed."]);
}

#[test]
fn geojson_from_gdal_follows_the_users_rules_and_fits_their_prefab() {
    let desk = desk_with_world();
    let in_utm = |points: &[[i32; 2]]| -> Vec<[f64; 2]> {
        points.iter().map(|&[x, z]| [CORNER[0] + f64::from(x), CORNER[1] - f64::from(z)]).collect()
    };
    let building = |id: u32, size: [i32; 2]| {
        let outline = in_utm(&square([100 * id as i32, 600], size));
        let geometry = json!({"type": "Polygon", "coordinates": [outline]});
        json!({"type": "Feature", "id": id, "properties": {"kind": "house"}, "geometry": geometry})
    };
    let crs = json!({"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32631"}});
    let features = [building(1, [5, 9]), building(2, [30, 14])];
    let collection = json!({"type": "FeatureCollection", "crs": crs, "features": features});
    desk.write("utm.geojson", collection.to_string());
    desk.tool("ogr2ogr", "-f GeoJSON -lco RFC7946=YES -preserve_fid degrees.geojson utm.geojson");
    desk.write("w/assets/hut.glb", wold_sample::block([8.0, 4.0, 5.0]));
    let rule =
        "when = { kind = 'house' }\nbuilding = { prefabs = [{ prefab = 'hut', size = [8, 5] }] }";
    desk.write("rules.toml", format!("format = 1\n[[rule]]\n{rule}\n"));
    desk.refuses("import-features w utm.geojson --rules rules.toml", &["rules.toml", "`hut`"]);
    desk.write("w/layers/kit.toml", "[[prefab]]\nname = 'hut'\nmodel = 'assets/hut.glb'\n");

    for file in ["utm", "degrees"] {
        desk.ok(&format!("import-features w {file}.geojson --name town --rules rules.toml"));
        let objects = tables(&desk, "object");
        assert_eq!(Vec::from_iter(objects.keys()), ["town_1", "town_2"], "{file}");
        let fitted = &objects["town_1"];
        assert_eq!(fitted["prefab"].as_str(), Some("hut"));
        let at: [f64; 2] = fitted["at"].clone().try_into().unwrap();
        assert!((at[0] - 102.5).hypot(at[1] - 604.5) < 0.03, "{at:?}");
        let yaw: f64 = fitted["yaw"].clone().try_into().unwrap();
        assert!((yaw.abs() - 90.0).abs() < 0.2, "{yaw}");
        assert!(objects["town_2"]["model"].as_str().unwrap().starts_with("assets/from_maps/"));
    }
    desk.ok("check w");
    let shells = desk.files_of_kind("w/assets/from_maps", "glb");
    assert_eq!(shells.len(), 1);
    let shells: Vec<_> =
        shells.keys().map(|file| desk.path("w/assets/from_maps").join(file)).collect();
    assert!(crate::support::validate_gltf(&shells).status.success());
}

#[test]
fn bad_maps_and_rules_are_refused_by_name_and_change_nothing() {
    let desk = desk_with_world();
    Map::default().way(1, "highway=service", &[[50, 50], [150, 50]]).write(&desk);
    let whole = desk.text("map.osm");
    desk.write("cut.osm", &whole[..whole.find("</way>").unwrap()]);
    desk.write("elsewhere.osm", whole.replace("lat='42", "lat='41"));
    desk.write("page.osm", "<html><body>Too many requests</body></html>");
    desk.write("empty.osm.pbf", "");
    desk.write("text.osm.pbf", &whole);
    desk.write("plain.osm.gz", &whole);
    desk.write("cut.geojson", r#"{"type": "FeatureCollection", "features": ["#);
    desk.write("roads.shp", "shapes");
    let before = desk.source_files("w");
    for file in [
        "cut.osm",
        "elsewhere.osm",
        "page.osm",
        "empty.osm.pbf",
        "text.osm.pbf",
        "plain.osm.gz",
        "cut.geojson",
        "roads.shp",
        "missing.osm",
    ] {
        desk.refuses(&format!("import-features w {file}"), &[file]);
    }
    for rule in ["raod = {}", "road = { widht = 3 }", "road = { width = -3 }", ""] {
        desk.write(
            "rules.toml",
            format!("format = 1\n[[rule]]\nwhen = {{ highway = '*' }}\n{rule}\n"),
        );
        desk.refuses("import-features w map.osm --rules rules.toml", &["rules.toml"]);
    }
    assert!(desk.source_files("w") == before);
    desk.ok("new nowhere --bare --size 256");
    desk.refuses("import-features nowhere map.osm", &["nowhere", "--crs"]);
}

#[test]
fn a_map_and_its_rules_that_are_renamed_within_the_world_are_still_imported_again() {
    let desk = desk_with_world();
    Map::default().way(1, "highway=service", &[[50, 50], [150, 50]]).write(&desk);
    desk.write("w/assets/maps/a.osm", desk.read("map.osm"));
    let rule = "[[rule]]\nwhen = { highway = '*' }\nroad = { width = 3 }\n";
    desk.write("w/assets/maps/rules.toml", format!("format = 1\n{rule}"));
    desk.ok("import-features w w/assets/maps/a.osm --rules w/assets/maps/rules.toml");
    desk.ok("rename w assets/maps assets/sources");
    desk.replace("w/assets/sources/rules.toml", "width = 3", "width = 4");
    desk.ok("reimport w");
    assert_eq!(tables(&desk, "road")["osm_w1"]["width"].as_float(), Some(4.0));
}
