//! What moving and reshaping write into a table.

use bevy::math::DQuat;
use toml::{Table, toml};
use wold_source::layers::tables::{ObjectTable, RoadTable, StampTable, ZoneTable};

use super::*;

fn placed<T: Schema + Shape>(table: Table) -> Placed {
    Placed::new(
        TableEntry { item: TableRef::of_world(TableKind::Object, ""), table },
        read_table::<T>,
    )
    .unwrap()
}

#[test]
fn a_move_changes_only_the_place() {
    let sideways = Motion::from_translation(DVec3::new(1.5, 0.0, -2.0));
    let object = placed::<ObjectTable>(toml! { at = [4, 5] yaw = 30 scale = 2 });
    assert_eq!(object.moved(&sideways).table, toml! { at = [5.5, 3.0] yaw = 30 scale = 2 });

    let up = Motion::from_translation(DVec3::Y);
    let object = placed::<ObjectTable>(toml! { at = [4.0, 5.0] });
    assert_eq!(object.moved(&up).table, toml! { at = [4.0, 5.0] lift = 1.0 });
}

#[test]
fn a_group_turns_as_one() {
    let quarter_turn = Motion {
        pivot: DVec2::splat(10.0),
        rotation: DQuat::from_rotation_y(90_f64.to_radians()),
        ..Motion::from_translation(DVec3::ZERO)
    };
    let object = placed::<ObjectTable>(toml! { at = [14, 10] });
    assert_eq!(object.moved(&quarter_turn).table, toml! { at = [10.0, 6.0] yaw = 90.0 });

    let road = placed::<RoadTable>(toml! { width = 2 points = [[14, 1, 10], [10, 2, 12]] });
    let expected = toml! { width = 2 points = [[10.0, 1, 6.0], [12.0, 2, 10.0]] };
    assert_eq!(road.moved(&quarter_turn).table, expected);

    let stamp = placed::<StampTable>(toml! { at = [10, 10] polygon = [[4, 0], [0, 2], [0, 0]] });
    let stamp = placed::<StampTable>(stamp.moved(&quarter_turn).table);
    assert!(stamp.shape.handles()[0].distance(DVec2::new(10.0, 6.0)) < 1e-9);
}

#[test]
fn a_handle_goes_where_it_is_dragged() {
    let target = DVec2::new(9.0, 7.0);
    for before in [
        placed::<StampTable>(toml! { at = [3, 3] yaw = 30 polygon = [[4, 0], [0, 2], [0, 0]] }),
        placed::<StampTable>(toml! { at = [3, 3] size = [2, 2] }),
        placed::<ZoneTable>(toml! { name = "a" box = [0, 0, 5, 5] }),
        placed::<RoadTable>(toml! { width = 2 points = [[0, 0], [1, 1], [2, 0]] }),
    ] {
        let written = before.edited(|shape| shape.move_handle(2, target)).entry;
        let handles = (before.read)(&written).unwrap().handles();
        assert!(handles[2].distance(target) < 0.002, "{}", written.table);
    }
}
