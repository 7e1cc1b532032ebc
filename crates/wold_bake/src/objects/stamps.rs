//! Puts stamps on the ground, and packs their marks into sheets by size and place.
//!
//! A layer's stamps take their heights from the untouched ground. A prefab's take theirs from
//! that ground with the layers' stamps, so a house's pad agrees with the terrace that it stands on.

use std::collections::BTreeMap;

use glam::{DVec2, Vec3Swizzles};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, ObjectId, Placement, Result, SECTOR_CELLS};
use wold_format::{Packed, SheetFile, StampIndex};
use wold_source::layers::{LayerFile, LayerStamp};
use wold_terrain::marks::{Index, Lattice, Mark, MarkSource};
use wold_terrain::stamps::{Owner, Shape, Stamp, StampFault};
use wold_terrain::{Area, Terrain};

use super::{Inputs, Library};
use crate::store::{Store, Stored};

/// A sheet's square is this many times as wide as its largest marks.
const SHEET_SPAN: f64 = 64.0;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct StampFiles {
    pub(crate) index: Option<Stored>,
    pub(super) sheets: Vec<Stored>,
}

/// All of a world's marks.
pub(super) struct Stamped<'a> {
    ground: &'a BakedWorld,
    marks: Index<Mark>,
    /// By class of size, and square.
    sheets: BTreeMap<(u32, [i32; 2]), SheetFile>,
}

impl MarkSource for Stamped<'_> {
    fn lattice(&self) -> &Lattice {
        self.ground.lattice()
    }

    fn max_depth(&self) -> f32 {
        self.ground.max_depth()
    }

    fn visit(&self, area: Area, smallest: f32, each: &mut dyn FnMut(&Mark)) {
        self.marks.visit(area, smallest, each);
    }
}

impl<'a> Stamped<'a> {
    /// Adds to `faults` each object that stretches its stamps past their limits.
    pub(super) fn new(
        inputs: &Inputs,
        library: &Library,
        ground: &'a BakedWorld,
        faults: &mut Vec<Error>,
    ) -> Result<Self> {
        let materials = material_names(inputs);
        let mut all = Self { ground, marks: Index::default(), sheets: BTreeMap::new() };
        // Going sector by sector reads each tile once, however the files are ordered.
        let grid = ground.manifest().grid;
        let sector = |placement: &Placement| {
            grid.to_samples(placement.position.xz().into())
                .map(|index| (index as i32).div_euclid(SECTOR_CELLS))
        };
        let mut of_layers: Vec<&LayerStamp> = library.stamps.of_layers.iter().collect();
        of_layers.sort_by_cached_key(|written| sector(&written.placement));
        let of_layers = of_layers.into_par_iter().map(|written| {
            let LayerStamp { id, stamp, placement, .. } =
                on_ground(written.clone(), &ground.terrain());
            stamp.marks(Owner::Object(id), &placement, &materials).map_err(|fault| {
                Error::new(
                    inputs.world.folder(),
                    format!("{} `{id}`: {fault}", written.kind()),
                    "correct it in its layer file",
                )
            })
        });
        for marks in of_layers.collect::<Vec<_>>() {
            marks
                .map_err(|fault| faults.push(fault))
                .into_iter()
                .flatten()
                .for_each(|mark| all.add(vec![mark], None));
        }
        for (placement, stamp) in inputs.world.holes()? {
            let marks =
                stamp.marks(Owner::Object(ObjectId::new("terrain/holes")), &placement, &materials);
            let refusal = |fault| {
                Error::new(
                    inputs.world.folder().join("terrain/holes"),
                    format!("the samples are too far apart for holes: {fault}"),
                    "delete this folder",
                )
            };
            all.add(marks.map_err(refusal)?, None);
        }
        let prefabs = &library.stamps.of_prefabs;
        let files =
            inputs.layers.files().par_iter().filter(|file| {
                file.sources().iter().any(|source| prefabs.contains_key(source.name()))
            });
        let of_objects = files.map(|file: &LayerFile| {
            let mut objects: Vec<_> = file.objects()?.iter().enumerate().collect();
            objects.sort_by_cached_key(|(_, object)| sector(&object.placement));
            let objects = objects.into_iter().filter_map(|(index, object)| {
                let (name, stamps) = prefabs.get_key_value(object.source.name())?;
                let placement =
                    object.placed(|| all.resting_height(object.id, object.placement.position.xz()));
                let marks = marks_of_copy(stamps, object.id, &placement, &materials)
                    .map_err(|error| stretched_stamp(file, index, &error));
                Some((object.id, name, marks))
            });
            Ok(objects.collect::<Vec<_>>())
        });
        for (id, prefab, marks) in of_objects.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            match marks {
                Ok(marks) => all.add(marks, Some((id, prefab))),
                Err(fault) => faults.push(fault),
            }
        }
        ground.take_faults().pop().map_or(Ok(all), Err)
    }

    /// Keeps `marks` together in one sheet.
    fn add(&mut self, marks: Vec<Mark>, copy: Option<(ObjectId, &String)>) {
        let Some(largest) = marks.iter().max_by(|a, b| a.size.total_cmp(&b.size)) else { return };
        let class = (largest.size.ceil() as u32).max(4).next_power_of_two().ilog2().div_ceil(2);
        let square =
            (largest.centre / (SHEET_SPAN * f64::from(1 << (2 * class)))).floor().as_ivec2();
        let sheet = self.sheets.entry((class, square.into())).or_default();
        sheet.prefabs.extend(copy.map(|(id, prefab)| (id, prefab.clone())));
        for mark in marks {
            sheet.paintings.extend(
                mark.painting.clone().filter(|painting| !sheet.paintings.contains(painting)),
            );
            sheet.marks.push(mark.clone());
            self.marks.insert(mark.area, mark.size, mark);
        }
    }

    /// Beyond the world, the height of its nearest edge.
    pub(super) fn resting_height(&self, id: ObjectId, at: DVec2) -> f64 {
        let terrain = self.ground.terrain().with_marks(self);
        terrain.resting_height(terrain.nearest_inside(at), Owner::Object(id)).unwrap_or_default()
    }

    /// An id that changes whenever stamps move the ground in `area` differently.
    pub(super) fn relief(&self, area: Area) -> ContentId {
        let mut ids = Vec::new();
        self.marks.visit(area.grown(self.lattice().fine.spacing), 0.0, |mark| {
            ids.extend(mark.has_relief().then(|| ContentId::of_value(mark)))
        });
        ids.sort_unstable();
        ContentId::of_value(&(self.max_depth(), ids))
    }

    pub(super) fn store(&self, store: &Store, library: &Library) -> Result<StampFiles> {
        let files: Vec<&SheetFile> = self.sheets.values().collect();
        let sheets: Vec<Stored> = files
            .par_iter()
            .map(|file| store.put(SheetFile::KIND, file.encode()))
            .collect::<Result<_>>()?;
        let index = StampIndex {
            sheets: files
                .iter()
                .zip(&sheets)
                .filter_map(|(file, stored)| file.info(stored.id))
                .collect(),
            prefabs: library.stamps.of_prefabs.clone(),
        };
        Ok(StampFiles {
            index: (index != StampIndex::default()).then(|| store.pack(&index)).transpose()?,
            sheets,
        })
    }
}

/// An error for each object that stretches its prefab's stamps past their limits. It needs no baked ground.
pub(super) fn check(inputs: &Inputs, library: &Library) -> Result<Vec<Error>> {
    let materials = material_names(inputs);
    let prefabs = &library.stamps.of_prefabs;
    let mut errors = Vec::new();
    for file in inputs.layers.files() {
        if !file.sources().iter().any(|source| prefabs.contains_key(source.name())) {
            continue;
        }
        for (index, object) in file.objects()?.iter().enumerate() {
            if let Some(stamps) = prefabs.get(object.source.name())
                && let Err(error) = marks_of_copy(stamps, object.id, &object.placement, &materials)
            {
                errors.push(stretched_stamp(file, index, &error));
            }
        }
    }
    Ok(errors)
}

fn material_names(inputs: &Inputs) -> Vec<String> {
    inputs.world.materials().iter().map(|material| material.name.clone()).collect()
}

/// The marks that a prefab's `stamps` make for the copy with an id and a placement.
fn marks_of_copy(
    stamps: &[(Placement, Stamp)],
    id: ObjectId,
    placement: &Placement,
    materials: &[String],
) -> std::result::Result<Vec<Mark>, StampFault> {
    let mut marks = Vec::new();
    for (inner, stamp) in stamps {
        marks.extend(stamp.marks(Owner::Object(id), &placement.then(inner), materials)?);
    }
    Ok(marks)
}

fn stretched_stamp(file: &LayerFile, index: usize, error: &StampFault) -> Error {
    file.object_fault(index, &format!("a stamp of its prefab: {error}"), "change its `scale`")
}

fn on_ground(mut written: LayerStamp, terrain: &Terrain) -> LayerStamp {
    let Placement { position, .. } = &mut written.placement;
    match &mut written.stamp.shape {
        _ if !written.rests => {}
        Shape::Road { points, .. } => {
            let route: Vec<DVec2> =
                points.iter().map(|point| position.xz() + point.xz().as_dvec2()).collect();
            *points = terrain
                .drape(&route)
                .into_iter()
                .map(|point| (point - *position).as_vec3())
                .collect();
        }
        Shape::Circle { .. } | Shape::Rectangle { .. } | Shape::Polygon { .. }
            if written.stamp.level.is_none() => {}
        _ => {
            position.y =
                terrain.untouched_height(terrain.nearest_inside(position.xz())).unwrap_or_default()
        }
    }
    written
}
