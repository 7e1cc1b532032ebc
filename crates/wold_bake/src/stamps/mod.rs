//! Puts stamps on the ground, and sorts their primitives into chunks by size and place.

mod designs;
mod roads;

pub(crate) use self::designs::StampDesigns;
pub(crate) use self::roads::Roads;

use std::collections::BTreeMap;

use glam::Vec3Swizzles;
use rayon::prelude::*;
use wold_core::{Condition, Error, Grid, ObjectId, Placement, Result, SECTOR_CELLS};
use wold_format::{Section, StampChunkFile, StampIndex, sections};
use wold_source::layers::{LayerFile, LayerStamp, Object};
use wold_terrain::primitives::StampPrimitive;
use wold_terrain::stamps::{Owner, Shape, Stamp, StampError};
use wold_terrain::{Area, Terrain};

use self::designs::LayerDesign;
use crate::ground::Ground;
use crate::inputs::BakeInputs;
use crate::level::GeneratorSource;
use crate::water::WaterStep;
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
pub(crate) struct PlacedCopy<'a> {
    id: ObjectId,
    prefab: &'a str,
    /// What must hold for the object to be there.
    condition: Option<&'a Condition>,
    primitives: Result<Vec<StampPrimitive>>,
}

impl<'a> StampStep<'a> {
    /// A step that has placed no stamps yet.
    pub(crate) fn new(inputs: &BakeInputs, designs: &'a StampDesigns) -> Self {
        Self { designs, materials: material_names(inputs), chunks: BTreeMap::new() }
    }

    /// Places the painted holes, and the stamps, roads and areas of layer files. One that is past its limits goes to `errors`.
    pub(crate) fn place_layer_stamps(
        &mut self,
        inputs: &BakeInputs,
        roads: &Roads,
        ground: &mut Ground<'a>,
        errors: &mut Vec<Error>,
    ) -> Result<()> {
        let mut designs: Vec<&LayerDesign> = self.designs.of_layers.iter().collect();
        if let Some(scope) = inputs.scope {
            designs.retain(|LayerDesign { written, .. }| match written.kind() {
                "road" => scope.has_generator(written.id),
                _ => scope
                    .is_near(Area::around(written.placement.position.xz(), Stamp::MAX_SIZE.into())),
            });
        }
        designs.sort_by_cached_key(|design| sector_of(ground.grid(), &design.written.placement));
        let to_primitives = |LayerDesign { written, .. }: &LayerDesign| {
            if let Some(primitives) = roads.primitives(written.id, &written.stamp, &self.materials)
            {
                return Ok(primitives);
            }
            let placement = rest_on_ground(written, &ground.untouched());
            written
                .stamp
                .primitives(Owner::Object(written.id), &placement, &self.materials)
                .map_err(|error| {
                    let cause = format!("{} `{}`: {error}", written.kind(), written.id);
                    Error::new(inputs.world.folder(), cause, "correct it in its layer file")
                })
        };
        let outcomes: Vec<_> = designs.par_iter().copied().map(to_primitives).collect();

        for (design, outcome) in designs.into_iter().zip(outcomes) {
            match outcome {
                // Each segment of a road goes into the chunk where it lies.
                Ok(primitives) => {
                    for primitive in primitives {
                        self.add(vec![primitive], None, design.condition.as_ref(), ground);
                    }
                }
                Err(error) => errors.push(error),
            }
        }
        self.place_holes(inputs, ground)
    }

    /// Carves the beds and banks of all rivers and lakes.
    pub(crate) fn carve(&mut self, water: &WaterStep, ground: &mut Ground<'a>) {
        for primitive in water.primitives(&self.materials) {
            self.add(vec![primitive], None, None, ground);
        }
    }

    /// Turns the painted holes into stamps, so that nothing else needs a second kind of hole.
    fn place_holes(&mut self, inputs: &BakeInputs, ground: &mut Ground<'a>) -> Result<()> {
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
            self.add(primitives, None, None, ground);
        }
        Ok(())
    }

    /// The stamps that `[[object]]`s have from their prefabs, on the ground as it is now.
    pub(crate) fn written_copies(
        &self,
        inputs: &BakeInputs<'a>,
        ground: &Ground,
    ) -> Result<Vec<PlacedCopy<'a>>> {
        let copies_in = |file: &'a LayerFile| {
            let mut objects: Vec<_> = file.objects()?.iter().enumerate().collect();
            if let Some(scope) = inputs.scope {
                objects.retain(|(_, object)| {
                    scope.is_near(Area::around(object.placement.position.xz(), 0.0))
                });
            }
            objects.sort_by_cached_key(|(_, object)| sector_of(ground.grid(), &object.placement));
            let copies = objects.into_iter().filter_map(|(index, object)| {
                self.copy(object, file.condition(), ground, |cause, help| {
                    file.object_error(index, cause, help)
                })
            });
            Ok(copies.collect())
        };
        let files = inputs.layers.files().par_iter().filter(|file| self.designs.is_used_in(file));
        let copies_by_file: Vec<Vec<PlacedCopy>> = files.map(copies_in).collect::<Result<_>>()?;
        Ok(copies_by_file.into_iter().flatten().collect())
    }

    /// The stamps that a generator's objects have from their prefabs. Of those with an error, it has only the first.
    pub(crate) fn generated_copies<'b>(
        &self,
        source: &GeneratorSource<'a>,
        objects: impl Iterator<Item = &'b Object>,
        ground: &Ground,
    ) -> Vec<PlacedCopy<'a>> {
        let to_error = |cause: &str, help: &str| source.error("", cause, help);
        let copies =
            objects.filter_map(|object| self.copy(object, source.condition(), ground, to_error));
        let (mut good, bad): (Vec<_>, Vec<_>) = copies.partition(|copy| copy.primitives.is_ok());
        good.extend(bad.into_iter().next());
        good
    }

    /// The stamps that an object has from its prefab, if that has any. `to_error` places a cause and a help at the object.
    fn copy(
        &self,
        object: &Object,
        condition: Option<&'a Condition>,
        ground: &Ground,
        to_error: impl Fn(&str, &str) -> Error,
    ) -> Option<PlacedCopy<'a>> {
        let (prefab, stamps) = self.designs.of_prefabs.get_key_value(object.source.name())?;
        let placement = object.placed(|| {
            ground
                .when(condition)
                .resting_height(Owner::Object(object.id), object.placement.position.xz())
        });
        let primitives = primitives_of_copy(stamps, object.id, &placement, &self.materials)
            .map_err(|error| {
                to_error(&format!("a stamp of its prefab: {error}"), "change its `scale`")
            });
        Some(PlacedCopy { id: object.id, prefab, condition, primitives })
    }

    /// Puts the stamps of some objects on the ground. None of these moves another.
    pub(crate) fn place_copies(
        &mut self,
        copies: Vec<PlacedCopy<'a>>,
        ground: &mut Ground<'a>,
        errors: &mut Vec<Error>,
    ) {
        for PlacedCopy { id, prefab, condition, primitives } in copies {
            match primitives {
                Ok(primitives) => self.add(primitives, Some((id, prefab)), condition, ground),
                Err(error) => errors.push(error),
            }
        }
    }

    /// Adds primitives to the ground, and all to one chunk. `copy` has the object and prefab that they come from.
    fn add(
        &mut self,
        primitives: Vec<StampPrimitive>,
        copy: Option<(ObjectId, &str)>,
        condition: Option<&'a Condition>,
        ground: &mut Ground<'a>,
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
            ground.add_primitive(primitive, condition);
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

/// The primitives that lay a material in every state of the switches, but for roads. They have no heights yet.
pub(crate) fn painting_primitives(
    inputs: &BakeInputs,
    designs: &StampDesigns,
) -> Result<Vec<StampPrimitive>> {
    // A stamp that is past its limits is reported when it is placed.
    let materials = material_names(inputs);
    let mut primitives = Vec::new();
    for LayerDesign { written, condition } in &designs.of_layers {
        if condition.is_none() && written.kind() == "stamp" {
            let own =
                written.stamp.primitives(Owner::Object(written.id), &written.placement, &materials);
            primitives.extend(own.unwrap_or_default());
        }
    }
    let files = inputs.layers.files().iter();
    for file in files.filter(|file| file.condition().is_none() && designs.is_used_in(file)) {
        for object in file.objects()? {
            if let Some(stamps) = designs.of(&object.source) {
                primitives.extend(
                    primitives_of_copy(stamps, object.id, &object.placement, &materials)
                        .unwrap_or_default(),
                );
            }
        }
    }
    primitives.retain(|primitive| primitive.material.is_some());
    Ok(primitives)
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

/// Where a stamp lies. One that was written without a height has that of the untouched ground.
fn rest_on_ground(written: &LayerStamp, terrain: &Terrain) -> Placement {
    let mut placement = written.placement;
    // The height of a plain shape matters only if it levels the ground.
    let needs_height =
        written.stamp.level.is_some() || matches!(written.stamp.shape, Shape::Painted { .. });
    if written.rests && needs_height {
        let inside = terrain.nearest_inside(placement.position.xz());
        placement.position.y = terrain.untouched_height(inside).unwrap_or_default();
    }
    placement
}
