//! Baked models: their levels of detail, their stand-ins, and their placeholders.

use bevy::prelude::*;
use bevy_wold::objects::{Placeholder, StandIn};
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::{difference, keep};

use crate::farm::set_up_as_game;

/// The sample island's keep, alone in a zone that loads within 300 m.
fn lone_keep() -> ScratchWorld {
    let world = ScratchWorld::wide_plain();
    for (path, bytes) in wold_sample::files() {
        if path.contains("keep") || path.contains("textures") {
            world.write(&path, bytes);
        }
    }
    world.with_layer(
        "zone = [{ name = 'keep', load_distance = 300 }]
        object = [{ id = 'a', model = 'assets/keep.glb', at = [100, 100], zone = 'keep' }]",
    )
}

#[test]
fn far_objects_get_lighter_meshes_and_then_a_stand_in_that_looks_like_them() {
    let world = lone_keep();
    let mut app = world.app(Backend::Gpu, [200, 200], DebugView::Lit);
    set_up_as_game(&mut app);
    let [near_mesh, far_mesh, near_mesh_again] = [101.0, 390.0, 101.0].map(|z| {
        app.settle_at(pose([100.0, 30.0, z], [100.0, 20.0, 100.0]));
        let object = app.entity_with::<WorldObject>();
        app.get::<Mesh3d>(object).id()
    });
    assert_ne!(near_mesh, far_mesh);
    assert_eq!(near_mesh, near_mesh_again);

    // Through a telescope from out of reach: as it comes, with the zone pinned, and with it destroyed.
    let telescope = PerspectiveProjection { fov: 0.1, far: 1e4, ..default() };
    app.set_on_camera(Projection::Perspective(telescope));
    let [stand_in, real, nothing] = [None, Some(Order::Pin), Some(Order::Destroy)].map(|order| {
        if let Some(order) = order {
            app.with_objects(|objects| objects.order("keep", order)).unwrap();
        }
        let picture = app.picture_from(pose([300.0, 60.0, 700.0], [100.0, 24.0, 100.0]));
        assert_eq!(app.count::<With<StandIn>>(), usize::from(order.is_none()));
        assert_eq!(app.count::<With<WorldObject>>(), usize::from(order == Some(Order::Pin)));
        picture
    });
    keep("stand_in", &[&stand_in, &real]);
    let error = difference(&stand_in, &real) / difference(&nothing, &real);
    assert!(error < 0.25, "{error}");
}

#[test]
fn a_missing_model_gets_a_placeholder_and_the_rest_of_the_zone_loads() {
    let world = ScratchWorld::wide_plain().with_layer(
        "object = [
            { id = 'a', model = 'assets/0.glb', at = [94, 100] },
            { id = 'b', model = 'assets/1.glb', at = [106, 100] },
        ]",
    );
    let catalogue = world.open_baked().catalogue().unwrap();
    let (&id, geometry) =
        catalogue.resources.iter().find(|(_, resource)| resource.name == "assets/1.glb#0").unwrap();
    let (_, file) = geometry.file(id).unwrap();
    std::fs::remove_file(world.baked().join(file)).unwrap();

    let mut app = world.app(Backend::Gpu, [64, 64], DebugView::Lit);
    app.settle_at(pose([100.0, 5.0, 120.0], [100.0, 2.0, 100.0]));
    assert_eq!(app.count::<With<Placeholder>>(), 1);
    assert_eq!(app.count::<(With<WorldObject>, With<Mesh3d>)>(), 1);
}
