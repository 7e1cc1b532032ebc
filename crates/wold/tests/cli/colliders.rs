//! Models' colliders, as a server without any physics engine reads them.

use wold_baked::glam::{DVec2, Vec3};
use wold_baked::{Area, BakedWorld, Solid};

use crate::support::Desk;

/// The collider of one of the sample's models, with `setting` under `[colliders]`.
fn solids(desk: &Desk, model: &str, setting: &str) -> Vec<Solid> {
    let plain = desk.text("w/world.toml").split("[colliders]").next().unwrap().to_owned();
    desk.write("w/world.toml", format!("{plain}[colliders]\n{setting}\n"));
    desk.write(
        "w/layers/a.toml",
        format!("[[object]]\nid = 'a'\nmodel = 'assets/{model}.glb'\nat = [5, 5]"),
    );
    desk.ok("bake w");
    let world = BakedWorld::open(desk.path("w/baked")).unwrap();
    assert!(
        world.check().is_empty()
            && world.colliders(Area::around(DVec2::splat(20.0), 5.0)).unwrap().is_empty()
    );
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
    wold_sample::files()
        .into_iter()
        .filter(|(path, _)| path.starts_with("assets/"))
        .for_each(|(path, bytes)| desk.write(&format!("w/{path}"), bytes));

    assert!(
        matches!(&solids(&desk, "barrel", "")[..], [Solid::Mesh { triangles, .. }] if triangles.len() > 24)
    );
    assert_eq!(solids(&desk, "barrel", "default = 'none'"), []);
    let [Solid::Box { centre, size }] =
        solids(&desk, "barrel", "default = 'none'\n'assets/barrel.glb' = 'box'")[..]
    else {
        panic!("it is no box")
    };
    assert!(
        size.abs_diff_eq(Vec3::new(0.78, 1.02, 0.78), 1e-3)
            && centre.abs_diff_eq(Vec3::Y * 0.41, 1e-3)
    );
    let [Solid::Hull(points)] = &solids(&desk, "barrel", "default = 'hull'")[..] else {
        panic!("it is no hull")
    };
    assert!(
        points.len() > 24
            && points.iter().any(|point| point.x > 0.389)
            && points.iter().any(|point| point.y > 0.919)
    );

    // A cottage's walls are a closed box, and its roof is open beneath.
    assert!(
        matches!(&solids(&desk, "cottage", "default = 'none'")[..], [Solid::Hull(walls), Solid::Mesh { triangles, .. }] if walls.len() == 8 && triangles.len() == 6)
    );
    let materials = |desk: &Desk| {
        desk.json("deps w --json")["resources"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|resource| resource["kind"] == "geometry")
            .count()
    };
    assert_eq!(materials(&desk), 4, "colliders are not drawn");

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
