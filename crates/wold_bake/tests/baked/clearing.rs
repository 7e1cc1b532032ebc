//! A stream keeps up with stamps that move through its vegetation.

use std::time::Duration;

use glam::{DVec2, DVec3};
use wold_baked::{Area, BakedWorld, Change, Limits, ObjectId, Placement, Shape, Stamp};
use wold_core::noise;
use wold_format::sections;
use wold_runtime::vegetation::{LoadedVegetation, VegetationKey, VegetationLoad, VegetationStream};
use wold_terrain::primitives::{DirtyRegion, PrimitiveSource};
use wold_vegetation::VegetationViewer;

use crate::apply_all;
use crate::scattering::{TestWorld, ids, layer};

/// A stream that has all that is near the origin.
fn settled_stream(world: &BakedWorld) -> VegetationStream {
    let index = world.read(world.manifest().section(sections::VEGETATION).unwrap()).unwrap();
    let limits = Limits { soft: 1 << 30, hard: 1 << 30 };
    let mut stream = VegetationStream::new(world.manifest(), index, limits, false);
    let eye = VegetationViewer { position: DVec3::Y, focal_pixels: 1000.0 };
    while stream.missing() > 0 {
        for (key, load) in stream.request(Duration::ZERO, &[eye], &world.terrain()) {
            let loaded = match (key, load) {
                (VegetationKey::Directory(..), VegetationLoad::File(id)) => {
                    LoadedVegetation::Directory(world.read(id).unwrap())
                }
                (VegetationKey::Maps(_), VegetationLoad::File(id)) => {
                    LoadedVegetation::Maps((*world.maps(id).unwrap()).clone())
                }
                (VegetationKey::Cell(layer, at), _) => {
                    LoadedVegetation::Cell((*world.vegetation_cell(layer, at).unwrap()).clone())
                }
                other => panic!("{other:?}"),
            };
            stream.loaded(key, loaded);
        }
        stream.apply_changes(world.save(), (&world.terrain(), false), world, &[]);
    }
    stream
}

/// The region of each of a world's stamp primitives.
fn stamped_regions(world: &BakedWorld) -> Vec<DirtyRegion> {
    let mut all = Vec::new();
    world.visit(world.terrain().area(), 0.0, &mut |primitive| all.push(primitive.dirty_region()));
    all
}

#[test]
fn what_stands_after_each_move_is_what_a_fresh_look_finds() {
    let source = TestWorld::new(2.0, Some(0.0), &layer("stones", "density = 0.05"));
    let mut world = source.baked();
    let mut stream = settled_stream(&world);
    let area = Area::around(DVec2::ZERO, 100.0);
    let pads = [(); 8].map(|()| ObjectId::random());
    let mut last = ids(&world.vegetation(area).unwrap());
    for step in 0..12 {
        let mut changed = stamped_regions(&world);
        for (number, id) in (0..).zip(pads) {
            let mut pad = Stamp::new(Shape::Circle { radius: 3.0 + number as f32 });
            pad.level = Some(0.0);
            // Half of them creep, and the rest leap.
            let seed = if number % 2 == 0 { 0 } else { step };
            let [x, z] = [0, 1].map(|which| noise::unit(seed, number, which) * 160.0 - 80.0);
            let place = Placement::at(DVec3::new(f64::from(x) + f64::from(step), 0.0, z.into()));
            apply_all(&mut world, Change::stamp(id, &pad, place));
        }
        changed.extend(stamped_regions(&world));
        stream.apply_changes(world.save(), (&world.terrain(), false), &world, &changed);
        let fresh = ids(&world.vegetation(area).unwrap());
        assert!(fresh.len() > 1000 && fresh != last, "step {step}");
        assert_eq!(ids(&stream.standing(area, &world.terrain())), fresh, "step {step}");
        last = fresh;
    }
}
