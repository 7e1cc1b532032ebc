//! Models' colliders, as a server without any physics engine reads them.

use wold_baked::glam::{DVec2, Vec3};
use wold_baked::{Area, Solid};

use crate::support::Desk;

/// The collider of one of the sample's models, with `setting` under `[colliders]`.
fn solids(desk: &Desk, model: &str, setting: &str) -> Vec<Solid> {
    let plain = desk.text("w/world.toml").split("[colliders]").next().unwrap().to_owned();
    desk.write("w/world.toml", format!("{plain}[colliders]\n{setting}\n"));
    desk.write(
        "w/layers/a.toml",
        format!("[[object]]\nid = 'a'\nmodel = 'assets/{model}.glb'\nat = [5, 5]"),
    );
    let world = desk.bake();
    assert!(world.check().is_empty());
    assert!(world.colliders(Area::around(DVec2::splat(20.0), 5.0)).unwrap().is_empty());
    world
        .colliders(Area::around(DVec2::ZERO, 9.0))
        .unwrap()
        .into_iter()
        .flat_map(|(_, _, solids)| solids)
        .collect()
}

#[test]
fn each_model_chooses_its_collider() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 40 --flat 0");
    for (path, bytes) in wold_sample::files() {
        if path.starts_with("assets/") {
            desk.write(&format!("w/{path}"), bytes);
        }
    }

    let [Solid::Mesh { triangles, .. }] = &solids(&desk, "barrel", "")[..] else {
        panic!("it is no mesh")
    };
    assert!(triangles.len() > 24);
    assert_eq!(solids(&desk, "barrel", "default = 'none'"), []);

    let boxed = solids(&desk, "barrel", "default = 'none'\n'assets/barrel.glb' = 'box'");
    let [Solid::Box { centre, size }] = boxed[..] else { panic!("it is no box") };
    assert!(size.abs_diff_eq(Vec3::new(0.78, 1.02, 0.78), 1e-3));
    assert!(centre.abs_diff_eq(Vec3::Y * 0.41, 1e-3));

    let hull = solids(&desk, "barrel", "default = 'hull'");
    let [Solid::Hull(points)] = &hull[..] else { panic!("it is no hull") };
    assert!(points.len() > 24);
    assert!(points.iter().any(|point| point.x > 0.389));
    assert!(points.iter().any(|point| point.y > 0.919));

    // A cottage's walls are a closed box, and its roof is open beneath.
    let cottage = solids(&desk, "cottage", "default = 'none'");
    let [Solid::Hull(walls), Solid::Mesh { triangles: roof, .. }] = &cottage[..] else {
        panic!("it is not a hull and a mesh")
    };
    assert_eq!(walls.len(), 8);
    assert_eq!(roof.len(), 6);
    let deps = desk.json("deps w --json");
    let resources = deps["resources"].as_array().unwrap();
    let geometries = resources.iter().filter(|resource| resource["kind"] == "geometry");
    assert_eq!(geometries.count(), 5, "colliders are not drawn");

    let toml = desk.text("w/world.toml");
    desk.write("w/layers/a.toml", "[[object]]\nid = 'a'\nmodel = 'assets/barrel.glb'\nat = [5, 5]");
    for (setting, cause) in [
        ("'assets/barrel.glb' = 'authored'", "-col"),
        ("'assets/barel.glb' = 'box'", "barel.glb"),
        ("'assets/barrel.glb' = 'hul'", "did you mean `hull`"),
    ] {
        desk.write("w/world.toml", format!("{toml}{setting}"));
        desk.refuses("bake w", &[cause]);
    }
}
