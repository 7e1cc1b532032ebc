//! Puts stamps on the ground, and sorts their primitives into chunks by size and place.
//!
//! A layer's stamps take their heights from the untouched ground. A prefab's take theirs from
//! that ground with the layers' stamps, so a house's pad agrees with the terrace that it stands on.

mod designs;

pub(crate) use designs::StampDesigns;

use std::collections::BTreeMap;

use glam::{DVec2, Vec3Swizzles};
use rayon::prelude::*;
use wold_core::{Error, Grid, ObjectId, Placement, Result, SECTOR_CELLS};
use wold_format::{Section, StampChunkFile, StampIndex, sections};
use wold_source::layers::{LayerFile, LayerStamp};
use wold_terrain::Terrain;
use wold_terrain::primitives::StampPrimitive;
use wold_terrain::stamps::{Owner, Shape, Stamp, StampError};

use crate::ground::Ground;
use crate::inputs::BakeInputs;
use crate::{BakeContext, BakeStep};

/// A chunk's square is this many times as wide as its largest primitives may be.
const CHUNK_SPAN: f64 = 64.0;
/// The folder of a world's painted holes, which also names their owner.
const HOLES_FOLDER: &str = "terrain/holes";

/// All of a world's stamps, placed and ready to be written.
pub(crate) struct StampStep<'a> {
    designs: &'a StampDesigns,
    /// The names of the ground's materials, by index.
    materials: Vec<String>,
    chunks: BTreeMap<ChunkKey, StampChunkFile>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChunkKey {
    /// The chunk's primitives are up to 4 to this power metres in size.
    size_class: u32,
    square: [i32; 2],
}

/// The stamps that one object has from its prefab.
struct PlacedCopy<'a> {
    id: ObjectId,
    prefab: &'a str,
    primitives: Result<Vec<StampPrimitive>>,
}

impl<'a> StampStep<'a> {
    /// Puts every stamp on `ground`. One that is past its limits is left out, and added to `errors`.
    pub(crate) fn place(
        inputs: &BakeInputs,
        designs: &'a StampDesigns,
        ground: &mut Ground,
        errors: &mut Vec<Error>,
    ) -> Result<Self> {
        let mut step = Self { designs, materials: material_names(inputs), chunks: BTreeMap::new() };
        step.place_layer_stamps(inputs, ground, errors);
        step.place_holes(inputs, ground)?;
        step.place_prefab_stamps(inputs, ground, errors)?;
        ground.check_reads()?;
        Ok(step)
    }

    /// Places the stamps and roads that stand by themselves in layer files.
    fn place_layer_stamps(
        &mut self,
        inputs: &BakeInputs,
        ground: &mut Ground,
        errors: &mut Vec<Error>,
    ) {
        let mut stamps: Vec<&LayerStamp> = self.designs.of_layers.iter().collect();
        stamps.sort_by_cached_key(|written| sector_of(ground.grid(), &written.placement));
        let to_primitives = |written: &LayerStamp| {
            let LayerStamp { id, stamp, placement, .. } =
                rest_on_ground(written.clone(), &ground.world.terrain());
            stamp.primitives(Owner::Object(id), &placement, &self.materials).map_err(|error| {
                let cause = format!("{} `{id}`: {error}", written.kind());
                Error::new(inputs.world.folder(), cause, "correct it in its layer file")
            })
        };
        let outcomes: Vec<_> = stamps.into_par_iter().map(to_primitives).collect();

        for outcome in outcomes {
            match outcome {
                // Each segment of a road goes into the chunk where it lies.
                Ok(primitives) => {
                    for primitive in primitives {
                        self.add(vec![primitive], None, ground);
                    }
                }
                Err(error) => errors.push(error),
            }
        }
    }

    /// Turns the painted holes into stamps, so that nothing else needs a second kind of hole.
    fn place_holes(&mut self, inputs: &BakeInputs, ground: &mut Ground) -> Result<()> {
        let owner = Owner::Object(ObjectId::new(HOLES_FOLDER));
        for (placement, stamp) in inputs.world.holes()? {
            let primitives =
                stamp.primitives(owner, &placement, &self.materials).map_err(|error| {
                    let cause = format!("the samples are too far apart for holes: {error}");
                    Error::new(
                        inputs.world.folder().join(HOLES_FOLDER),
                        cause,
                        "delete this folder",
                    )
                })?;
            self.add(primitives, None, ground);
        }
        Ok(())
    }

    /// Places the stamps that objects have from their prefabs. None of these moves another.
    fn place_prefab_stamps(
        &mut self,
        inputs: &BakeInputs,
        ground: &mut Ground,
        errors: &mut Vec<Error>,
    ) -> Result<()> {
        let copies_by_file: Vec<Vec<PlacedCopy>> = inputs
            .layers
            .files()
            .par_iter()
            .filter(|file| self.designs.is_used_in(file))
            .map(|file| self.copies_in(file, ground))
            .collect::<Result<_>>()?;
        for PlacedCopy { id, prefab, primitives } in copies_by_file.into_iter().flatten() {
            match primitives {
                Ok(primitives) => self.add(primitives, Some((id, prefab)), ground),
                Err(error) => errors.push(error),
            }
        }
        Ok(())
    }

    /// The stamps of each object in a layer file whose prefab has any.
    fn copies_in(&self, file: &LayerFile, ground: &Ground) -> Result<Vec<PlacedCopy<'a>>> {
        let mut objects: Vec<_> = file.objects()?.iter().enumerate().collect();
        objects.sort_by_cached_key(|(_, object)| sector_of(ground.grid(), &object.placement));
        let mut copies = Vec::new();
        for (index, object) in objects {
            let Some((prefab, stamps)) =
                self.designs.of_prefabs.get_key_value(object.source.name())
            else {
                continue;
            };
            let placement = object.placed(|| {
                ground.resting_height(Owner::Object(object.id), object.placement.position.xz())
            });
            let primitives = primitives_of_copy(stamps, object.id, &placement, &self.materials)
                .map_err(|error| stretched_stamp_error(file, index, &error));
            copies.push(PlacedCopy { id: object.id, prefab, primitives });
        }
        Ok(copies)
    }

    /// Adds primitives to the ground, and all to one chunk. `copy` has the object and prefab that they come from.
    fn add(
        &mut self,
        primitives: Vec<StampPrimitive>,
        copy: Option<(ObjectId, &str)>,
        ground: &mut Ground,
    ) {
        let Some(largest) = primitives.iter().max_by(|a, b| a.size.total_cmp(&b.size)) else {
            return;
        };
        let chunk = self.chunks.entry(ChunkKey::of(largest)).or_default();
        if let Some((id, prefab)) = copy {
            chunk.prefabs.insert(id, prefab.to_owned());
        }
        for primitive in primitives {
            if let Some(painting) = &primitive.painting
                && !chunk.paintings.contains(painting)
            {
                chunk.paintings.push(painting.clone());
            }
            chunk.primitives.push(primitive.clone());
            ground.add_primitive(primitive);
        }
    }
}

impl ChunkKey {
    /// The chunk that suits a primitive's size and place.
    fn of(primitive: &StampPrimitive) -> Self {
        let metres = (primitive.size.ceil() as u32).max(4);
        let size_class = metres.next_power_of_two().ilog2().div_ceil(2);
        let side = CHUNK_SPAN * f64::from(1 << (2 * size_class));
        Self { size_class, square: (primitive.centre / side).floor().as_ivec2().into() }
    }
}

impl BakeStep for StampStep<'_> {
    fn section(&self) -> &str {
        sections::STAMPS
    }

    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
        let store = context.store;
        let chunks: Vec<&StampChunkFile> = self.chunks.values().collect();
        let infos: Vec<_> = chunks
            .into_par_iter()
            .map(|chunk| Ok(chunk.info(store.write(chunk)?.id)))
            .collect::<Result<_>>()?;
        let index = StampIndex {
            chunks: infos.into_iter().flatten().collect(),
            prefabs: self.designs.of_prefabs.clone(),
        };
        if index == StampIndex::default() {
            return Ok(None);
        }
        Ok(Some(Section::new(store.write(&index)?.id)))
    }
}

/// An error for each object that stretches its prefab's stamps past their limits. It needs no baked ground.
pub(crate) fn check(inputs: &BakeInputs, designs: &StampDesigns) -> Result<Vec<Error>> {
    let materials = material_names(inputs);
    let mut errors = Vec::new();
    for file in inputs.layers.files().iter().filter(|file| designs.is_used_in(file)) {
        for (index, object) in file.objects()?.iter().enumerate() {
            if let Some(stamps) = designs.of_prefabs.get(object.source.name())
                && let Err(error) =
                    primitives_of_copy(stamps, object.id, &object.placement, &materials)
            {
                errors.push(stretched_stamp_error(file, index, &error));
            }
        }
    }
    Ok(errors)
}

fn material_names(inputs: &BakeInputs) -> Vec<String> {
    inputs.world.materials().iter().map(|material| material.name.clone()).collect()
}

/// The sector beneath a placement. Going sector by sector reads each tile once, however the files are ordered.
fn sector_of(grid: &Grid, placement: &Placement) -> [i32; 2] {
    let sample = grid.to_samples(placement.position.xz().into());
    sample.map(|index| (index as i32).div_euclid(SECTOR_CELLS))
}

/// The primitives that a prefab's `stamps` make for the copy with an id and a placement.
fn primitives_of_copy(
    stamps: &[(Placement, Stamp)],
    id: ObjectId,
    placement: &Placement,
    materials: &[String],
) -> std::result::Result<Vec<StampPrimitive>, StampError> {
    let mut primitives = Vec::new();
    for (inner, stamp) in stamps {
        primitives.extend(stamp.primitives(
            Owner::Object(id),
            &placement.then(inner),
            materials,
        )?);
    }
    Ok(primitives)
}

/// The error for the object at `index` in a file, whose scale takes a stamp of its prefab past a limit.
fn stretched_stamp_error(file: &LayerFile, index: usize, error: &StampError) -> Error {
    file.object_error(index, &format!("a stamp of its prefab: {error}"), "change its `scale`")
}

/// Gives a stamp that was written without heights those of the untouched ground.
fn rest_on_ground(mut written: LayerStamp, terrain: &Terrain) -> LayerStamp {
    if !written.rests {
        return written;
    }
    let position = &mut written.placement.position;
    match &mut written.stamp.shape {
        Shape::Road { points, .. } => {
            let route: Vec<DVec2> =
                points.iter().map(|point| position.xz() + point.xz().as_dvec2()).collect();
            let draped = terrain.drape(&route).into_iter();
            *points = draped.map(|point| (point - *position).as_vec3()).collect();
        }
        // The height of these matters only if they level the ground.
        Shape::Circle { .. } | Shape::Rectangle { .. } | Shape::Polygon { .. }
            if written.stamp.level.is_none() => {}
        _ => {
            let inside = terrain.nearest_inside(position.xz());
            position.y = terrain.untouched_height(inside).unwrap_or_default();
        }
    }
    written
}
