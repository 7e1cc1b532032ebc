//! A ready-made bake step for a game's own tables in layer files.

use std::collections::BTreeMap;

use glam::DVec2;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wold_core::{Error, ObjectId, Result};
use wold_format::{ChunkFile, ChunkIndex, ChunkInfo, CustomFile, Section};
use wold_source::layers::{CustomItem, Layers};
use wold_source::{CustomContent, SourceWorld};
use wold_terrain::Area;

use super::{BakeContext, BakeJob, BakeStep};

/// Metres along the side of a chunk, unless a step says otherwise.
const DEFAULT_CHUNK_SIZE: f64 = 512.0;

/// Converts one table into what a game loads.
type Convert<Source, Baked> = dyn Fn(&Source, &mut ItemContext) -> Result<Baked> + Send + Sync;

/// Bakes each table of the custom kind `Source` into a `Baked`, in [chunks](ChunkIndex) by squares of the world.
///
/// The section has the name of the table. A chunk is baked again only when one of its tables
/// changes, or the ground that its conversion read.
///
/// ```
/// # use wold_source::CustomContent;
/// use wold_bake::{BakeSteps, ChunkStep};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Emitter {
///     position: [f64; 3],
/// }
///
/// fn steps<Ambience: CustomContent>() -> BakeSteps {
///     BakeSteps::default().with(ChunkStep::new(1, |ambience: &Ambience, item| {
///         let area = ambience.area();
///         let centre = area.low.midpoint(area.high);
///         Ok(Emitter { position: [centre.x, item.ground_height(centre), centre.y] })
///     }))
/// }
/// ```
pub struct ChunkStep<Source, Baked> {
    version: u32,
    chunk_size: f64,
    convert: Box<Convert<Source, Baked>>,
}

impl<Source, Baked> ChunkStep<Source, Baked>
where
    Source: CustomContent,
    Baked: Serialize + DeserializeOwned,
{
    /// A step that passes each table through `convert`, which must depend on nothing but its arguments.
    ///
    /// Raise `version` whenever `convert` or the `Baked` type changes, so that old chunks are baked
    /// again. [`CustomFile`] says which serde types can be stored.
    pub fn new(
        version: u32,
        convert: impl Fn(&Source, &mut ItemContext) -> Result<Baked> + Send + Sync + 'static,
    ) -> Self {
        Self { version, chunk_size: DEFAULT_CHUNK_SIZE, convert: Box::new(convert) }
    }

    /// Sets the metres along the side of a chunk, which are 512 by default. A game loads whole chunks.
    ///
    /// # Panics
    ///
    /// If `metres` is not above 0.
    #[must_use]
    pub fn with_chunk_size(mut self, metres: f64) -> Self {
        assert!(metres > 0.0, "a chunk cannot be {metres} m wide");
        self.chunk_size = metres;
        self
    }

    /// Sorts items into squares by their centres. Each square keeps the order of `items`.
    fn group_by_square(&self, items: Vec<CustomItem<Source>>) -> Vec<Vec<(ObjectId, Source)>> {
        let mut squares: BTreeMap<[i32; 2], Vec<_>> = BTreeMap::new();
        for CustomItem { id, value } in items {
            let area = value.area();
            let square = (area.low.midpoint(area.high) / self.chunk_size).floor().as_ivec2();
            squares.entry(square.into()).or_default().push((id, value));
        }
        squares.into_values().collect()
    }

    /// Converts and writes the items of one square, of which there is at least one.
    fn bake_chunk(
        &self,
        items: &[(ObjectId, Source)],
        layers: &Layers,
        job: &mut BakeJob,
    ) -> Result<ChunkInfo> {
        let mut baked = Vec::with_capacity(items.len());
        for (id, value) in items {
            let mut item = ItemContext { id: *id, layers, job };
            baked.push((*id, (self.convert)(value, &mut item)?));
        }
        let inline_bytes = size_of_val(&baked[..]);
        let file = ChunkFile(baked).to_file()?;
        check_readable::<Baked>(&file)?;

        let areas = items.iter().map(|(_, value)| value.area());
        let area: Area = areas.reduce(|all, one| all.union(&one)).expect("no square is empty");
        // The stored bytes stand for whatever the items keep on the heap.
        let bytes = (inline_bytes + file.payload_bytes()) as u64;
        Ok(ChunkInfo { id: job.write(&file)?, area, bytes })
    }
}

/// Fails if a chunk cannot be read back, so that an unsuitable type is found now and not in the game.
fn check_readable<Baked: DeserializeOwned>(file: &CustomFile) -> Result<()> {
    let (bytes, id) = file.encode();
    if ChunkFile::<Baked>::decode(&bytes, &CustomFile::path(id), id).is_ok() {
        return Ok(());
    }
    Err(Error::new(
        std::any::type_name::<Baked>(),
        "this type cannot be read back once it is baked",
        "bake a plain struct or enum, without serde's `untagged`, `tag` or `skip_serializing_if`",
    ))
}

impl<Source, Baked> BakeStep for ChunkStep<Source, Baked>
where
    Source: CustomContent,
    Baked: Serialize + DeserializeOwned,
{
    fn section(&self) -> &str {
        Source::TABLE
    }

    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
        let context = &*context;
        let layers = context.layers();
        let items = layers.custom::<Source>().map_err(|mut errors| errors.swap_remove(0))?;
        if items.is_empty() {
            return Ok(None);
        }
        let item_count = items.len() as u64;

        // All outcomes are gathered first, so that the same error is reported on any thread count.
        let outcomes: Vec<Result<ChunkInfo>> = self
            .group_by_square(items)
            .par_iter()
            .map(|items| {
                context.job(&(self.version, items), |job| self.bake_chunk(items, layers, job))
            })
            .collect();
        let index = ChunkIndex { chunks: outcomes.into_iter().collect::<Result<_>>()? };
        let root = context.job(&index, |job| job.write(&index.to_file()?))?;
        Ok(Some(Section::new(root).with_count("items", item_count)))
    }

    fn check(&self, _world: &SourceWorld, layers: &Layers) -> Vec<Error> {
        layers.custom::<Source>().err().unwrap_or_default()
    }
}

/// What the conversion of a [`ChunkStep`] may ask about one table.
pub struct ItemContext<'a, 'job> {
    id: ObjectId,
    layers: &'a Layers,
    job: &'a mut BakeJob<'job>,
}

impl ItemContext<'_, '_> {
    /// The table's `id`.
    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// The height of the baked ground at an `x, z`, with the world's stamps. Beyond the world, it
    /// is that of the nearest edge.
    pub fn ground_height(&mut self, position: DVec2) -> f64 {
        self.job.ground_height(position)
    }

    /// An error at the line of one of the table's keys, for the conversion to return.
    pub fn error(&self, key: &str, cause: &str, help: &str) -> Error {
        let error = self.layers.error_at(self.id, key, cause, help);
        error.expect("the table was read from these layers")
    }
}
