//! What tuning and renaming a vegetation layer do to its trees, and to those that players have felled.

use std::collections::BTreeSet;

use glam::{DVec2, Vec3Swizzles};
use wold_baked::{Area, BakedWorld, Change, ObjectId, Standing};
use wold_source::editing::{self, TableKind, TableRef};

use crate::scattering::{TestWorld, all, ids, layer};

/// One layer, `trees`, in a world with that version of `scatter`.
fn wood(scatter: u32, grid_spacing: f64, keys: &str) -> TestWorld {
    let wood = TestWorld::new(grid_spacing, Some(5.0), &layer("trees", keys));
    wood.edit_by_hand("scatter = 2", &format!("scatter = {scatter}"));
    wood
}

/// The share of the ids in `before` that a world's next bake still has.
fn share_kept(before: &BTreeSet<ObjectId>, wood: &TestWorld) -> f32 {
    ids(&all(&wood.baked())).intersection(before).count() as f32 / before.len() as f32
}

/// The instances that stand within some metres of a place.
fn within(world: &BakedWorld, centre: DVec2, metres: f64) -> Vec<Standing> {
    let mut found = world.vegetation(Area::around(centre, metres)).unwrap();
    found.retain(|tree| tree.placement.position.xz().distance(centre) < metres);
    found
}

/// A world's bake, after a player has felled some trees.
fn played(wood: &TestWorld, felled: &BTreeSet<ObjectId>) -> BakedWorld {
    let mut world = wood.baked();
    for &id in felled {
        world.apply(&Change::Destroy { id });
    }
    world
}

#[test]
fn small_tuning_by_hand_keeps_nine_trees_in_ten_with_their_ids() {
    for (grid_spacing, keys, old, new) in [
        (8.0, "density = 0.012\nspacing = 3.5", "0.012", "0.0121"),
        (8.0, "density = 0.012\nspacing = 3.5", "0.012", "0.0114"),
        (8.0, "density = 0.012", "0.012", "0.0126"),
        (8.0, "density = 0.012\nspacing = 5.125", "5.125", "5.25"),
        (12.0, "density = 0.0006", "0.0006", "0.00062"),
    ] {
        let wood = wood(2, grid_spacing, keys);
        let before = ids(&all(&wood.baked()));
        wood.edit_by_hand(old, new);
        let kept = share_kept(&before, &wood);
        assert!(kept >= 0.9, "{kept} of the trees stay from {old} to {new}");
    }
}

#[test]
fn tuning_a_scaled_pattern_through_a_command_keeps_its_trees() {
    for keys in ["density = 0.012\nspacing = 3.5", "density = 0.012"] {
        let wood = wood(1, 8.0, keys);
        let before = ids(&all(&wood.baked()));
        for (density, least) in [(0.0121, 1.0), (0.0114, 0.9), (0.02, 1.0)] {
            editing::change(&wood.source(), |draft| {
                let mut entry =
                    draft.entry(&TableRef::of_world(TableKind::Vegetation, "trees")).unwrap();
                entry.table["density"] = density.into();
                draft.replace(&[entry])
            })
            .unwrap();
            assert!(share_kept(&before, &wood) >= least, "at {density}");
        }
    }
}

#[test]
fn felled_ground_stays_felled_after_a_new_spacing_or_a_rename_by_hand() {
    // The first clearing lies on the corner of four cells.
    let clearings = [DVec2::ZERO, DVec2::new(200.0, -300.0)];
    for scatter in [1, 2] {
        for (old, new) in [("= 3.5", "= 5"), ("= 3.5", "= 6.5"), ("\"trees\"", "\"birches\"")] {
            let wood = wood(scatter, 8.0, "density = 0.012\nspacing = 3.5");
            let first = wood.baked();
            let felled = ids(&clearings.map(|centre| within(&first, centre, 60.0)).concat());
            wood.edit_by_hand(old, new);
            let untouched = wood.baked();
            let world = played(&wood, &felled);
            for centre in clearings {
                assert!(within(&untouched, centre, 50.0).len() > 70);
                assert_eq!(within(&world, centre, 50.0).len(), 0, "scatter {scatter}, {new}");
            }
            let is_far = |tree: &Standing| {
                clearings.iter().all(|centre| tree.placement.position.xz().distance(*centre) > 67.0)
            };
            let [now, unplayed] = [&world, &untouched]
                .map(|world| all(world).into_iter().filter(is_far).collect::<Vec<_>>());
            assert!(now == unplayed, "the forest around the clearings stands");
        }
    }
}

#[test]
fn while_the_trees_stay_in_place_only_the_felled_ones_go() {
    let wood = wood(2, 8.0, "density = 0.012\nspacing = 3.5");
    let before = ids(&all(&wood.baked()));
    let mut felled = ids(&within(&wood.baked(), DVec2::splat(100.0), 60.0));
    let spared = within(&wood.baked(), DVec2::splat(100.0), 20.0)[0].id;
    felled.remove(&spared);
    assert!(ids(&all(&played(&wood, &felled))) == &before - &felled);

    editing::change(&wood.source(), |draft| {
        draft.rename(&TableRef::of_world(TableKind::Vegetation, "trees"), "birches")
    })
    .unwrap();
    assert!(ids(&all(&played(&wood, &felled))) == &before - &felled, "a rename keeps every id");
}
