//! Switches, in a game that draws.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::{difference, drain, run_with};

use crate::farm::{far_view, farm_view, set_up_as_game};

const ROCKS: &str = "\n[[vegetation]]\nname = \"rocks\"\nspecies = \"rock\"\ndensity = 0.02\nvariants = 1\nscale = [2, 3]\n";
const WHOLE: &str = r#"when = "!burnt"
object = [{ id = "home", model = "assets/0.glb", at = [95, 100] }]
path = [{ id = "row", points = [[85, 110], [115, 110]], along = [{ model = "assets/1.glb", spacing = 10, scale = 0.4 }] }]"#;
const BURNT: &str = r#"when = "burnt"
object = [{ id = "ruin", model = "assets/2.glb", at = [105, 100] }]
stamp = [{ id = "crater", at = [100, 100], radius = 30, depth = 3, material = "rock" }]
clearing = [{ id = "ash", at = [100, 100], radius = 60 }]"#;

fn set_burnt(app: &mut HeadlessApp, is_on: bool) {
    app.with_objects(|objects| objects.set_switch("burnt", is_on));
}

/// Whether the home and the ruin are spawned, the height of the ground, and whether any rock stands near.
fn state_of(app: &mut HeadlessApp) -> ([bool; 2], i32, bool) {
    let spawned = ["home", "ruin"].map(|id| app.object(id).is_some());
    let at = app.resource::<WorldOrigin>().to_local([100.0, 0.0, 100.0].into()).xz();
    run_with::<(Ground, Vegetation), _>(app.world_mut(), |(ground, vegetation)| {
        (spawned, ground.height(at).unwrap().round() as i32, !vegetation.near(at, 50.0).is_empty())
    })
}

#[test]
fn switching_on_and_off_returns_the_picture_and_holds_for_what_is_not_loaded() {
    let world = ScratchWorld::wide_plain();
    world.write("layers/whole.toml", WHOLE);
    world.write("layers/burnt.toml", BURNT);
    let world = world.with_tables(ROCKS);
    let mut app = world.app(Backend::Gpu, [160, 90], DebugView::Lit);
    set_up_as_game(&mut app);
    let whole = app.picture_from(farm_view());
    assert_eq!(state_of(&mut app), ([true, false], 0, true));

    set_burnt(&mut app, true);
    let sent = drain::<ObjectChanged>(app.world_mut());
    assert!(matches!(&sent[..], [ObjectChanged(Change::Switch { is_on: true, .. })]));
    let burnt = app.picture_from(farm_view());
    assert_eq!(state_of(&mut app), ([false, true], -3, false));

    set_burnt(&mut app, false);
    let again = app.picture_from(farm_view());
    wold_testkit::keep("switches", &[&whole, &burnt, &again]);
    assert_eq!(state_of(&mut app), ([true, false], 0, true));
    assert!(difference(&whole, &burnt) > 5.0 && difference(&whole, &again) < 0.05);

    app.picture_from(far_view());
    assert_eq!(app.object("home"), None);
    set_burnt(&mut app, true);
    let returned = app.picture_from(farm_view());
    assert_eq!(state_of(&mut app), ([false, true], -3, false));
    assert!(difference(&burnt, &returned) < 0.5);
}

#[test]
fn a_ray_meets_a_rock_until_that_is_felled() {
    let layer = "plant = [{ id = \"p\", vegetation = \"rocks\", at = [100, 20], scale = 2 }]";
    let world = ScratchWorld::unbaked(256.0, 4.0, 0.0)
        .with_tables(&format!("{ROCKS}probability = 0\ncollider = \"hull\"\n"))
        .with_layer(layer);
    let mut app = world.app(Backend::NoOp, [64, 64], DebugView::Lit);
    app.look(pose([100.0, 2.0, 100.0], [100.0, 0.0, 20.0]));
    app.settle().unwrap();
    let cast = |app: &mut HeadlessApp, height: f32, reach: f32| {
        let ray = Ray3d::new(Vec3::new(100.0, height, 100.0), Dir3::NEG_Z);
        run_with::<Vegetation, _>(app.world_mut(), |vegetation| vegetation.cast_ray(ray, reach))
    };
    let hit = cast(&mut app, 0.3, 200.0).unwrap();
    assert!((80.0 - hit.plant.radius..79.5).contains(&hit.distance), "{hit:?}");
    assert_eq!(
        [cast(&mut app, 0.3, hit.distance - 0.1), cast(&mut app, hit.plant.height + 0.1, 200.0)],
        [None, None]
    );

    app.with_objects(|objects| objects.destroy(hit.plant.id));
    app.settle().unwrap();
    assert_eq!(cast(&mut app, 0.3, 200.0), None);
}
