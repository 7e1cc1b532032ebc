//! Where vegetation stands, and what games do to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_bake::{BakeOptions, BakeReport, bake};
use wold_baked::{
    Area, BakedWorld, Change, ObjectId, Placement, Planted, Save, Shape, Stamp, Standing,
};
use wold_core::ContentId;
use wold_source::{NewWorld, SourceWorld, Stroke};

use crate::{apply_all, no_progress};

/// A source world with vegetation, and its bake.
pub struct TestWorld {
    folder: tempfile::TempDir,
}

impl TestWorld {
    /// Flat ground, or else an island, that reaches 600 m each way from an odd place near 0,0.
    pub fn new(spacing: f64, flat: Option<f32>, tables: &str) -> Self {
        let wood = Self { folder: tempfile::tempdir().unwrap() };
        let new = NewWorld {
            size: 1200.0,
            spacing,
            flat,
            bare: true,
            more_toml: tables.into(),
            ..Default::default()
        };
        wold_source::create(&wood.source(), &new).unwrap();
        wood.edit_by_hand("origin = [0.0, 0.0]", "origin = [-603.0, -597.0]");
        wood
    }

    pub fn source(&self) -> PathBuf {
        self.folder.path().join("w")
    }

    /// Replaces some text in `world.toml`, which must have it.
    pub fn edit_by_hand(&self, old: &str, new: &str) {
        let file = self.source().join("world.toml");
        let text = std::fs::read_to_string(&file).unwrap();
        assert!(text.contains(old), "{old}");
        std::fs::write(&file, text.replace(old, new)).unwrap();
    }

    fn paint(&self, name: &str, at: [f64; 2], radius: f64, strength: f32) {
        let mut stroke = Stroke::new(name, at, radius);
        stroke.strength = strength;
        wold_source::paint(&self.source(), &stroke).unwrap();
    }

    fn bake(&self) -> BakeReport {
        bake(
            &SourceWorld::open(self.source()).unwrap(),
            &self.folder.path().join("baked"),
            BakeOptions::default(),
            &no_progress,
        )
        .unwrap()
    }

    /// Brings the bake up to date, and opens it.
    pub fn baked(&self) -> BakedWorld {
        self.bake();
        BakedWorld::open(self.folder.path().join("baked")).unwrap()
    }
}

/// The table of a vegetation layer of rocks, with more keys.
pub fn layer(name: &str, keys: &str) -> String {
    format!("\n[[vegetation]]\nname = \"{name}\"\nspecies = \"rock\"\nvariants = 2\n{keys}\n")
}

/// Large rocks, each ringed by small ones that also stand on their own.
fn ringed() -> String {
    layer(
        "large",
        "density = 0.002\nspacing = 12\ncompanions = { layer = \"small\", count = 3, radius = 6 }",
    ) + &layer("small", "density = 0.01\nspacing = 2")
}

/// Every instance in a world.
pub fn all(world: &BakedWorld) -> Vec<Standing> {
    world.vegetation(world.terrain().area()).unwrap()
}

/// The `x, z` of an instance's foot.
fn at(one: &Standing) -> DVec2 {
    one.placement.position.xz()
}

pub fn ids(found: &[Standing]) -> BTreeSet<ObjectId> {
    found.iter().map(|one| one.id).collect()
}

/// Where a layer's instances stand, from west to east.
fn places(found: &[Standing], layer: &str) -> Vec<DVec2> {
    let mut places: Vec<DVec2> = found.iter().filter(|one| one.layer == layer).map(at).collect();
    places.sort_by(|a, b| a.x.total_cmp(&b.x));
    places
}

/// The distance from each of `from` to the nearest other of `to`, up to 20 m. `to` runs from west to east.
fn gaps(from: &[DVec2], to: &[DVec2]) -> Vec<f64> {
    let gap = |own: &DVec2| {
        let near = to[to.partition_point(|other| other.x < own.x - 20.0)..]
            .iter()
            .take_while(|other| other.x < own.x + 20.0);
        near.filter(|other| *other != own).map(|other| other.distance(*own)).fold(20.0, f64::min)
    };
    from.iter().map(gap).collect()
}

fn least(values: Vec<f64>) -> f64 {
    values.into_iter().fold(f64::MAX, f64::min)
}

#[test]
fn counts_follow_the_probability_map_whether_cells_are_stored_or_not() {
    for spacing in [2.0, 12.0] {
        let wood = TestWorld::new(
            spacing,
            Some(5.0),
            &layer("stones", "density = 0.05\nprobability = 0.1"),
        );
        let discs = [([-300.0, -300.0], 1.0), ([300.0, -300.0], 0.5), ([-300.0, 300.0], 0.0)];
        for (centre, strength) in discs {
            wood.paint("stones", centre, 280.0, strength);
        }
        let world = wood.baked();
        assert_eq!(world.manifest().instance_count() > 0, spacing < 10.0);
        let found = all(&world);
        for (centre, probability) in discs.into_iter().chain([([300.0, 300.0], 0.1)]) {
            let count =
                found.iter().filter(|one| at(one).distance(centre.into()) < 200.0).count() as f64;
            let expected = 0.05 * f64::from(probability) * std::f64::consts::PI * 200.0 * 200.0;
            assert!(
                (count - expected).abs() <= 3.0 * expected.sqrt(),
                "{count} stand where {expected} should, at a spacing of {spacing}"
            );
        }
    }
}

#[test]
fn spacing_holds_across_borders_and_at_negative_coordinates_and_no_seam_shows() {
    for spacing in [1.0, 12.0] {
        let found = all(&TestWorld::new(spacing, Some(0.0), &ringed()).baked());
        let large = places(&found, "large");
        let small = places(&found, "small");
        assert_eq!(ids(&found).len(), found.len());
        let large_gap = least(gaps(&large, &large));
        let small_gap = least(gaps(&small, &small));
        assert!((12.0..12.2).contains(&large_gap), "{large_gap}");
        assert!((2.0..2.1).contains(&small_gap), "{small_gap}");
        assert!(least(gaps(&small, &large)) > 1.39);
        // The borders of cells and of sectors have as many as anywhere else.
        let borders = [-512.0, 0.0, 512.0, -603.0 + 256.0, -603.0 + 512.0];
        let on_borders = small
            .iter()
            .filter(|at| borders.iter().any(|border| (at.x - border).abs() < 2.0))
            .count() as f64;
        let share = on_borders / (small.len() as f64 * 20.0 / 1200.0);
        assert!((0.82..1.18).contains(&share), "{share}");
    }
}

#[test]
fn large_things_are_ringed_by_smaller_ones_and_each_has_its_own_size_and_turn() {
    let found =
        all(&TestWorld::new(4.0, Some(0.0), &ringed().replace("density = 0.01", "density = 0"))
            .baked());
    let large = places(&found, "large");
    let small = places(&found, "small");
    assert!(
        (1.5..3.0).contains(&(small.len() as f64 / large.len() as f64)),
        "{} ring {}",
        small.len(),
        large.len()
    );
    assert!(gaps(&small, &large).into_iter().all(|gap| gap < 6.02));
    let mean = |layer: &str| {
        let scales: Vec<f32> = found
            .iter()
            .filter(|one| one.layer == layer)
            .map(|one| one.placement.scale.x)
            .collect();
        scales.iter().sum::<f32>() / scales.len() as f32
    };
    assert!(mean("small") < 0.75 * mean("large"));
    let kinds = |of: fn(&Standing) -> f32| {
        found.iter().map(|one| of(one).to_bits()).collect::<BTreeSet<_>>().len()
    };
    assert!(kinds(|one| one.placement.rotation.w) > 100 && kinds(|one| one.placement.scale.x) > 15);
}

#[test]
fn repainting_a_patch_moves_nothing_beyond_its_spacing_and_ring_and_bakes_little() {
    let wood = TestWorld::new(1.0, Some(0.0), &ringed());
    let before = all(&wood.baked());
    wood.paint("large", [3.0, -508.0], 40.0, 0.0);
    assert!(wood.bake().sectors_baked <= 6);
    let after = all(&wood.baked());
    let same: BTreeSet<_> = ids(&before).intersection(&ids(&after)).copied().collect();
    let changed: Vec<&Standing> =
        before.iter().chain(&after).filter(|one| !same.contains(&one.id)).collect();
    // A map's samples are 4 m apart.
    assert!(
        changed.len() > 15
            && changed
                .iter()
                .all(|one| at(one).distance(DVec2::new(3.0, -508.0)) < 40.0 + 4.0 + 6.0 + 2.0)
    );
    let kept = |found: Vec<Standing>| {
        found
            .into_iter()
            .filter(|one| same.contains(&one.id))
            .map(|one| (one.id, one))
            .collect::<BTreeMap<_, _>>()
    };
    for (old, new) in kept(before).values().zip(kept(after).values()) {
        // Those on the new edge of a stand are smaller.
        assert!(
            old == new
                || at(old) == at(new) && at(old).distance(DVec2::new(3.0, -508.0)) < 40.0 + 4.0,
            "{old:?} {new:?}"
        );
    }
}

#[test]
fn limits_of_slope_height_and_material_hold() {
    let tables =
        layer("low", "density = 0.02\nheight = { from = 5, to = 30 }\nslope = { to = 15 }")
            + &layer("sandy", "density = 0.02\nmaterials = [\"sand\"]\nin_water = true");
    let wood = TestWorld::new(2.0, None, &tables);
    let world = wood.baked();
    let found = all(&world);
    let terrain = world.terrain();
    let share = |layer: &str, holds: &dyn Fn(DVec2) -> bool| {
        let places = places(&found, layer);
        assert!(places.len() > 300, "{} of {layer}", places.len());
        places.iter().filter(|at| holds(**at)).count() as f64 / places.len() as f64
    };
    assert_eq!(share("low", &|at| (3.5..32.0).contains(&terrain.height(at).unwrap())), 1.0);
    assert!(share("low", &|at| terrain.normal(at).unwrap().y > 17_f32.to_radians().cos()) > 0.97);
    let is_sand = |at| world.manifest().materials[terrain.material(at).unwrap()].name == "sand";
    assert!(share("sandy", &is_sand) > 0.98);
}

#[test]
fn places_never_change_since_saves_name_trees_by_them() {
    for (scatter, hash) in [
        ("", "43c74da7a91faee96c95cb2c3179ad5e"),
        ("scatter = 2", "659d616410defdacb4fa83d0e2a46b34"),
    ] {
        let wood = TestWorld::new(4.0, Some(0.0), &ringed());
        wood.edit_by_hand("scatter = 2", scatter);
        assert_eq!(ContentId::of_value(&ids(&all(&wood.baked()))).to_string(), hash);
    }
}

#[test]
fn a_road_a_pad_or_a_hole_takes_out_what_stands_there_until_it_goes() {
    let wood = TestWorld::new(
        2.0,
        Some(0.0),
        &layer("stones", "density = 0.1\nmaterials = [\"grass\", \"meadow\", \"heath\"]"),
    );
    let mut world = wood.baked();
    let area = Area::around(DVec2::ZERO, 30.0);
    let before = world.vegetation(area).unwrap();
    type Effect = fn(&mut Stamp);
    let effects: [(Effect, bool); 5] = [
        (|stamp| stamp.material = Some("gravel".into()), true),
        (|stamp| stamp.level = Some(1.0), true),
        (|stamp| stamp.hole = true, true),
        (|stamp| stamp.material = Some("meadow".into()), false),
        (|stamp| stamp.depth = 3.0, false),
    ];
    for (effect, clears) in effects {
        let id = ObjectId::random();
        let mut stamp = Stamp::new(Shape::Circle { radius: 16.0 });
        effect(&mut stamp);
        apply_all(&mut world, Change::stamp(id, &stamp, Placement::at(DVec3::ZERO)));
        let found = world.vegetation(area).unwrap();
        let within = |found: &[Standing], metres: std::ops::Range<f64>| {
            found.iter().filter(|one| metres.contains(&at(one).length())).count()
        };
        assert_eq!(
            within(&found, 0.0..12.0),
            if clears { 0 } else { within(&before, 0.0..12.0) },
            "{stamp:?}"
        );
        assert_eq!(within(&found, 18.0..50.0), within(&before, 18.0..50.0));
        for one in found.iter().filter(|one| at(one).length() < 11.0) {
            assert!((one.placement.position.y + f64::from(stamp.depth)).abs() < 0.01);
        }
        world.apply(&Change::Destroy { id });
        assert_eq!(world.vegetation(area).unwrap(), before);
    }
}

#[test]
fn felling_and_planting_outlast_a_save_and_a_patch() {
    let wood = TestWorld::new(2.0, Some(7.0), &ringed());
    let mut world = wood.baked();
    let area = Area::around(DVec2::splat(-100.0), 40.0);
    let before = world.vegetation(area).unwrap();
    let felled = before[3].id;
    let own = ObjectId::random();
    let plant = Planted::new(&wold_flora::Dna::species("pine").unwrap().varied(3), 2, 1.0);
    assert_eq!(plant.dna().unwrap(), wold_flora::Dna::species("pine").unwrap().varied(3));
    world.apply(&Change::Destroy { id: felled });
    apply_all(&mut world, plant.changes(own, Placement::at(DVec3::new(-90.0, 0.0, -95.5))));
    let save = Save::from_bytes(&world.save().to_bytes(), "a save").unwrap();

    wood.paint("small", [300.0, 300.0], 50.0, 0.0);
    let mut later = wood.baked();
    apply_all(&mut later, save.changes());
    let after = later.vegetation(area).unwrap();
    assert_eq!(
        ids(&before).symmetric_difference(&ids(&after)).copied().collect::<BTreeSet<_>>(),
        [felled, own].into()
    );
    let pine = after.iter().find(|one| one.id == own).unwrap();
    assert!(
        pine.placement.position == DVec3::new(-90.0, 7.0, -95.5)
            && pine.height > 10.0
            && pine.solid.is_some()
    );
    later.apply(&Change::Reset { id: felled });
    later.apply(&Change::Destroy { id: own });
    assert_eq!(later.vegetation(area).unwrap(), before);
}

#[test]
fn a_growing_plant_reuses_the_layers_of_its_earlier_ages_once_they_have_unloaded() {
    use wold_format::VegetationIndex;
    use wold_runtime::vegetation::{LoadedVegetation, VegetationKey, VegetationStream};
    let wood = TestWorld::new(2.0, Some(7.0), "");
    let world = wood.baked();
    let limits = wold_stream::Limits { soft: 1 << 30, hard: 1 << 30 };
    let mut stream =
        VegetationStream::new(world.manifest(), VegetationIndex::default(), limits, true);
    stream.streamer.keep_unused = Duration::from_secs(3);
    let mut save = Save::default();
    let id = ObjectId::random();
    let dna = wold_flora::Dna::species("pine").unwrap();
    let eye = wold_vegetation::VegetationViewer {
        position: DVec3::new(5.0, 9.0, 0.0),
        focal_pixels: 1000.0,
    };
    let mut loaded = BTreeMap::new();
    let mut heights = Vec::new();
    for step in 1..=30 {
        let changes =
            Planted::new(&dna, 1, 0.4 + step as f32 / 50.0).changes(id, Placement::at(DVec3::ZERO));
        for change in &changes {
            save.apply(change);
        }
        stream.mark_dirty(&save, Some(&[id]));
        stream.apply_changes(&save, (&world.terrain(), false), &world, &[]);
        for (key, _) in stream.request(Duration::from_secs(step), &[eye], &world.terrain()) {
            let VegetationKey::Species(layer, _) = key else { panic!("{key:?}") };
            loaded.insert(key, (layer, stream.layers[layer].species));
            stream.loaded(key, LoadedVegetation::Species);
        }
        for key in stream.unloaded_species.drain(..) {
            loaded.remove(&key);
        }
        assert!(loaded.values().all(|&(layer, species)| stream.layers[layer].species == species));
        let [plant] = &stream.standing(Area::around(DVec2::ZERO, 5.0), &world.terrain())[..] else {
            panic!("one plant stands at step {step}")
        };
        heights.push(plant.height);
    }
    assert!(heights.is_sorted() && heights[29] > heights[15], "{heights:?}");
    assert!(!loaded.is_empty() && stream.layers.len() < 10, "{}", stream.layers.len());
}

#[test]
fn vegetation_that_could_not_be_read_is_read_once_it_can_be() {
    let wood = TestWorld::new(2.0, Some(7.0), &ringed());
    let expected = all(&wood.baked());
    let world = wood.baked();
    let there = world.folder().to_owned();
    let away = wood.folder.path().join("away");
    let small = Area::around(DVec2::ZERO, 1.0);
    // First the index is missing, and then the cells.
    for area in [small, world.terrain().area()] {
        std::fs::rename(&there, &away).unwrap();
        assert!(world.vegetation(area).is_err());
        std::fs::rename(&away, &there).unwrap();
        world.vegetation(area).unwrap();
    }
    assert_eq!(all(&world).len(), expected.len());
}
