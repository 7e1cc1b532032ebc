//! Dressing a level: paths, areas, water, markers, switches, the outliner and the clipboard.

use bevy::math::{DVec2, DVec3};
use bevy_egui::egui::{self, Key, Modifiers};
use bevy_wold::prelude::*;
use wold_source::editing::{TableEntry, TableKind};
use wold_source::layers::tables::{
    AreaTable, LakeTable, ObjectTable, PathTable, RiverTable, RoadTable,
};

use super::{LAYER, User, in_layer};
use crate::camera::{CameraPose, View};
use crate::editor::EditorState;
use crate::panes;

impl User {
    /// The point of the window at which an x and z of the level ground shows.
    fn point_of(&mut self, x: f64, z: f64) -> egui::Pos2 {
        let state = self.state();
        View { camera: state.camera, rect: state.viewport_pixels.unwrap() }
            .project(DVec3::new(x, 0.0, z))
            .unwrap()
    }

    fn click_ground(&mut self, x: f64, z: f64) {
        let point = self.point_of(x, z);
        self.click_at(point);
    }

    fn tables(&self, kind: TableKind) -> Vec<TableEntry> {
        self.session()
            .entries(LAYER)
            .unwrap()
            .iter()
            .filter(|entry| entry.item.kind == kind)
            .cloned()
            .collect()
    }

    /// Waits until all edits show, and counts the objects that are spawned.
    fn spawned(&mut self) -> usize {
        self.pause();
        self.wait_until("the bake", |user| user.document().shows_all());
        self.pause();
        self.wait_until("the objects", |user| {
            user.harness.state().app.world().resource::<ObjectStatus>().is_settled
        });
        let world = self.harness.state_mut().app.world_mut();
        world.query::<&WorldObject>().iter(world).count()
    }
}

#[test]
fn a_wall_is_drawn_as_a_loop_given_a_gate_and_converted() {
    let mut user = User::new("[editor.scales]\nassets = 2\n", "");
    user.look_at_middle();
    user.click("Path");
    user.click("Add a row");
    for [x, z] in [[24.0, 24.0], [40.0, 24.0], [40.0, 36.0], [24.0, 36.0], [24.0, 24.0]] {
        user.click_ground(x, z);
    }
    let path: PathTable = user.tables(TableKind::Path)[0].read().unwrap();
    assert!(path.points.len() == 5 && path.points[0] == path.points[4]);
    assert_eq!(
        (path.along[0].model.as_deref(), path.along[0].scale),
        (Some("assets/slab.glb"), 2.0)
    );
    assert_eq!(user.spawned(), 14);

    // A loop's first point takes its last along.
    user.press(Modifiers::NONE, Key::Escape);
    let [from, to] = [user.point_of(24.0, 24.0), user.point_of(20.0, 24.0)];
    user.drag(from, to);
    let path: PathTable = user.tables(TableKind::Path)[0].read().unwrap();
    assert!(path.points[0] == path.points[4] && (path.points[0][0] - 20.0).abs() < 0.1);

    let before = user.spawned();
    user.click("Add a gate");
    assert_eq!(user.tables(TableKind::Path)[0].read::<PathTable>().unwrap().gates.len(), 1);
    let pieces = user.spawned();
    assert!(pieces.abs_diff(before) <= 2);

    user.click("Convert to objects");
    assert_eq!(
        (user.tables(TableKind::Path).len(), user.tables(TableKind::Object).len()),
        (0, pieces)
    );
    assert_eq!(user.spawned(), pieces);
    for _ in 0..8 {
        user.press(Modifiers::COMMAND, Key::Z);
    }
    assert!(user.session().unsaved().is_empty());
}

#[test]
fn an_area_is_drawn_and_a_corner_that_would_cross_it_is_refused() {
    let mut user = User::new("", "");
    user.look_at_middle();
    user.state().camera =
        CameraPose::looking(DVec3::new(32.0, 90.0, 60.0), DVec3::new(32.0, 0.0, 32.0));
    user.click("Area");
    user.click("Add an item");
    // The area's id is random, and seeds its scatter. One of this size holds about twenty items.
    for [x, z] in [[16.0, 14.0], [46.0, 14.0], [46.0, 48.0], [16.0, 48.0], [50.0, 30.0]] {
        user.click_ground(x, z);
    }
    assert!(user.refusal().contains("cross"));
    assert_eq!(user.tables(TableKind::Area)[0].read::<AreaTable>().unwrap().polygon.len(), 4);
    assert!(user.spawned() > 3);
}

#[test]
fn a_route_is_tried_with_two_clicks_and_follows_an_unsaved_edit() {
    let mut user = User::new("", "");
    user.look_at_middle();
    user.click("Route");
    user.click_ground(22.0, 31.0);
    user.click_ground(42.0, 31.0);
    user.wait_until("the route", |user| user.sees("The route is 20 m long"));

    user.click("Water");
    user.pause();
    let world = user.harness.state_mut().app.world_mut();
    assert_eq!(world.query::<&bevy_wold::navigation::MeshQuery>().iter(world).count(), 0);
    user.click("Lake");
    for [x, z] in [[26.0, 24.0], [38.0, 24.0], [38.0, 38.0], [26.0, 38.0]] {
        user.click_ground(x, z);
    }
    user.click("Route");
    user.wait_until("the detour", |user| {
        (23..32).any(|metres| user.sees(&format!("The route is {metres} m long")))
    });
}

#[test]
fn a_river_and_a_lake_are_drawn_reshaped_and_undone() {
    let mut user = User::new("", "");
    user.look_at_middle();
    user.click("Water");
    for [x, z] in [[22.0, 24.0], [32.0, 24.0], [42.0, 24.0]] {
        user.click_ground(x, z);
    }
    user.click("Lake");
    for [x, z] in [[26.0, 31.0], [38.0, 31.0], [38.0, 38.0], [26.0, 38.0]] {
        user.click_ground(x, z);
    }
    assert_eq!(user.tables(TableKind::River)[0].read::<RiverTable>().unwrap().points.len(), 3);
    let lake: LakeTable = user.tables(TableKind::Lake)[0].read().unwrap();
    assert_eq!((lake.polygon.len(), lake.level), (4, -0.3));

    let wet = |user: &mut User| {
        user.spawned();
        user.wait_until("the water", |user| {
            let world = user.harness.state().app.world();
            let mut statuses = world.try_query::<&WorldStatus>().unwrap();
            statuses.iter(world).all(WorldStatus::is_settled)
        });
        let world = user.harness.state_mut().app.world_mut();
        wold_testkit::run_with::<Water, _>(world, |water| {
            [24.0, 34.5].map(|z| water.sample_f64(DVec2::new(32.0, z)).is_some())
        })
    };
    assert_eq!(wet(&mut user), [true, true]);

    user.press(Modifiers::NONE, Key::Escape);
    let [from, to] = [user.point_of(26.0, 31.0), user.point_of(23.0, 31.0)];
    user.drag(from, to);
    let lake: LakeTable = user.tables(TableKind::Lake)[0].read().unwrap();
    assert!((lake.polygon[0][0] - 23.0).abs() < 0.3, "{lake:?}");

    for _ in 0..5 {
        user.press(Modifiers::COMMAND, Key::Z);
    }
    assert!(user.session().unsaved().is_empty());
    assert_eq!(wet(&mut user), [false, false]);
}

#[test]
fn a_marker_on_a_road_is_picked_until_it_is_locked_and_a_road_is_picked_on_its_curve() {
    let layer = r#"
        road = [{ id = "r", points = [[16, 32], [32, 32], [39, 32], [39, 12]], width = 3 }]
        object = [{ id = "start", name = "Start", at = [32, 32] }]"#;
    let mut user = User::new("", layer);
    let middle = user.look_at_middle();
    user.spawned();
    user.click_at(middle);
    assert_eq!(user.state().selection, [in_layer(TableKind::Object, "start")]);

    user.state().outliner.filters.locked.insert(ObjectId::new("start"));
    user.press(Modifiers::NONE, Key::Escape);
    user.click_at(middle);
    assert_eq!(user.state().selection, [in_layer(TableKind::Road, "r")]);

    // The curve swings wide of the corner.
    let road: RoadTable = user.tables(TableKind::Road)[0].read().unwrap();
    let widest = crate::shapes::Shape::outline(&road)
        .into_iter()
        .max_by(|a, b| a.x.total_cmp(&b.x))
        .unwrap();
    assert!(widest.x > 40.0);
    user.press(Modifiers::NONE, Key::Escape);
    user.click_ground(widest.x, widest.y);
    assert_eq!(user.state().selection, [in_layer(TableKind::Road, "r")]);
}

#[test]
fn a_switch_is_previewed_and_what_is_hidden_comes_back_in_the_next_sitting() {
    let layer = r#"
        object = [{ id = "well", name = "Old well", at = [30, 30] }]
        path = [{ id = "fence", points = [[20, 20], [30, 20]], along = [{ model = "assets/slab.glb" }] }]"#;
    let mut user = User::new("", layer);
    std::fs::write(
        user.path("layers/ruin.toml"),
        "when = \"burnt\"\nobject = [{ id = \"ash\", at = [9, 9] }]",
    )
    .unwrap();
    user.look_at_middle();
    user.show("Layers");
    user.wait_until("the switch", |user| user.sees("Switches"));
    assert_eq!(user.spawned(), 6);
    user.click("burnt");
    assert_eq!(user.spawned(), 7);
    user.state().outliner.filters.hidden.insert(ObjectId::new("fence"));
    assert_eq!(user.spawned(), 2);

    let camera = user.state().camera;
    let file = user.path(".wold/workspace.json");
    let fence = ObjectId::new("fence").to_string();
    user.wait_until("the workspace", |_| {
        std::fs::read_to_string(&file).is_ok_and(|json| json.contains(&fence))
    });
    user.state().outliner.filters.hidden.clear();
    assert_eq!(user.spawned(), 7);

    user.state().outliner.filters.hidden.insert(ObjectId::new("fence"));
    user.wait_until("the workspace", |_| {
        std::fs::read_to_string(&file).is_ok_and(|json| json.contains(&fence))
    });
    *user.state() = EditorState::new();
    assert_eq!((user.spawned(), user.state().camera), (2, camera));
    assert!(user.session().unsaved().is_empty());
}

#[test]
fn things_are_copied_pasted_mirrored_and_duplicated_in_place() {
    let layer =
        r#"object = [{ id = "a", at = [10, 10], yaw = 30 }, { id = "b", at = [14, 3, 10] }]"#;
    let mut user = User::new("", layer);
    let middle = user.look_at_middle();
    user.select(["a", "b"].map(|id| in_layer(TableKind::Object, id)));
    user.press(Modifiers::COMMAND, Key::C);
    user.harness.hover_at(middle);
    user.pause();
    user.press(Modifiers::COMMAND, Key::V);
    user.press(Modifiers::COMMAND, Key::M);
    user.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::D);

    let objects: Vec<ObjectTable> =
        user.tables(TableKind::Object).iter().map(|entry| entry.read().unwrap()).collect();
    let [_, _, a, b, second_a, _] = &objects[..] else { panic!("{objects:?}") };
    assert!(DVec2::from_slice(&a.at).distance(DVec2::new(34.0, 32.0)) < 0.05, "{a:?}");
    assert!(DVec3::from_slice(&b.at).distance(DVec3::new(30.0, 3.0, 32.0)) < 0.05, "{b:?}");
    assert_eq!((a.yaw, a.scale.factors()), (-30.0, DVec3::new(-1.0, 1.0, 1.0)));
    assert_eq!(ObjectTable { id: a.id.clone(), ..second_a.clone() }, *a);
}

#[test]
fn one_field_of_a_component_is_set_for_all_that_are_selected() {
    let layer = r#"object = [
        { id = "a", at = [1, 1], properties = { Gate = { width = 2, label = "x" }, Own = {} } },
        { id = "b", at = [2, 2], properties.Gate = { width = 3, label = "y" } },
    ]"#;
    let mut user = User::new("", layer);
    user.select(["a", "b"].map(|id| in_layer(TableKind::Object, id)));
    user.type_in("width", 0, "9", Key::Enter);
    assert_eq!(
        user.object("a")["properties"],
        toml::toml! { Gate = { width = 9, label = "x" } Own = {} }.into()
    );
    assert_eq!(
        user.object("b")["properties"],
        toml::toml! { Gate = { width = 9, label = "y" } }.into()
    );
}

#[test]
fn a_prefab_is_edited_where_its_copy_stands_and_undo_reopens_it() {
    let layer = r#"
        prefab = [{ name = "pair", part = [{ model = "assets/slab.glb", at = [2, 0, 0] }] }]
        object = [{ id = "one", prefab = "pair", at = [30, 30] }]"#;
    let mut user = User::new("", layer);
    user.look_at_middle();
    user.select([in_layer(TableKind::Object, "one")]);
    user.click("Edit prefab");
    user.show(panes::ASSETS);
    user.click("marker place");
    user.click_ground(30.0, 35.0);
    user.click("Apply");
    let parts =
        |user: &User| user.tables(TableKind::Prefab)[0].table["part"].as_array().unwrap().len();
    assert_eq!((parts(&user), user.spawned(), user.state().active_layer.as_str()), (2, 1, "main"));

    user.press(Modifiers::COMMAND, Key::Z);
    assert_eq!((parts(&user), user.spawned(), user.sees("Editing the prefab pair")), (1, 2, true));
}
