//! Reads a baked world's vegetation as it is asked for, for servers and tools.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::Vec3Swizzles;
use wold_core::{Cache, ContentId, Error, Result};
use wold_format::{Directory, Entry, Kind, Packed, PlotFile, Shelf, VegetationIndex};
use wold_runtime::vegetation::{Sowing, Standing, felled, planted_layer, planted_plot, standing};
use wold_terrain::Area;
use wold_vegetation::species::Species;
use wold_vegetation::{Cuts, Field, Layer, PackedMaps, Plot, Scatter, SectorMaps};

use crate::BakedWorld;

const CACHED_FILES: usize = 128;

type Shared<T> = Result<Arc<T>>;

#[derive(Debug)]
pub(crate) struct Reader {
    index: OnceLock<(VegetationIndex, Arc<[Layer]>)>,
    directories: Cache<ContentId, Shared<Directory>>,
    maps: Cache<ContentId, Shared<SectorMaps>>,
    plots: Cache<(usize, [i32; 2]), Shared<Plot>>,
    planted: Cache<ContentId, Shared<Layer>>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            index: OnceLock::new(),
            directories: Cache::new(CACHED_FILES),
            maps: Cache::new(CACHED_FILES / 4),
            plots: Cache::new(CACHED_FILES),
            planted: Cache::new(CACHED_FILES),
        }
    }
}

impl BakedWorld {
    fn vegetation_index(&self) -> Result<&(VegetationIndex, Arc<[Layer]>)> {
        if let Some(read) = self.vegetation.index.get() {
            return Ok(read);
        }
        let index: VegetationIndex = self
            .manifest()
            .vegetation
            .map_or(Ok(VegetationIndex::default()), |id| self.read(id))?;
        let layers = index.layers.clone().into();
        Ok(self.vegetation.index.get_or_init(|| (index, layers)))
    }

    /// Its vegetation layers.
    pub fn layers(&self) -> Result<&[Layer]> {
        Ok(&self.vegetation_index()?.1)
    }

    fn entry(&self, shelf: Shelf, at: [i32; 2]) -> Result<Option<Entry>> {
        let Some(&id) = self.vegetation_index()?.0.directories.get(&(shelf, Directory::of(at)))
        else {
            return Ok(None);
        };
        Ok(self
            .vegetation
            .directories
            .try_get(id, || self.read(id).map(Arc::new))?
            .0
            .get(&at)
            .copied())
    }

    /// A file of maps.
    pub fn maps(&self, id: ContentId) -> Result<Arc<SectorMaps>> {
        self.vegetation.maps.try_get(id, || {
            let maps = self.read::<PackedMaps>(id)?.unpack();
            maps.map(Arc::new).map_err(|error| {
                PackedMaps::FORMAT.damaged(&self.folder().join(Kind::Maps.path(id)), error)
            })
        })
    }

    /// The probability maps over an area.
    pub fn field(&self, area: Area) -> Result<Field> {
        let sectors = Field::sectors(&self.manifest().grid, area).points();
        let maps = sectors.map(|sector| {
            self.entry(Shelf::Maps, sector)?.map(|entry| self.maps(entry.id)).transpose()
        });
        let mut maps = maps.collect::<Result<Vec<_>>>()?.into_iter();
        Ok(Field::new(&self.manifest().grid, area, |_| maps.next().flatten()))
    }

    /// A layer's plot, before stamps and players.
    pub fn plot(&self, layer: usize, at: [i32; 2]) -> Result<Arc<Plot>> {
        self.vegetation.plots.try_get((layer, at), || {
            let (layers, entry) =
                (Arc::clone(&self.vegetation_index()?.1), self.entry(Shelf::Plots(layer), at)?);
            let field = match layers[layer].is_stored {
                true if entry.is_none() => return Ok(Arc::default()),
                true => None,
                false => Some(self.field(Scatter::area(&layers, layer, at))?),
            };
            let path = self
                .folder()
                .join(entry.map(|entry| Kind::Plot.path(entry.id)).unwrap_or_default());
            Sowing { layers, layer, at, field, most: usize::MAX }
                .plot(entry.map(|entry| self.read(entry.id)).transpose()?, &path)
                .map(Arc::new)
        })
    }

    /// The trees, bushes and rocks whose feet are in `area`, as stamps and the game have left them.
    pub fn vegetation(&self, area: Area) -> Result<Vec<Standing>> {
        let (terrain, mut found) = (self.terrain(), Vec::new());
        let area = Area {
            low: area.low.max(terrain.area().low),
            high: area.high.min(terrain.area().high),
        };
        let layers = self.layers()?;
        let mut add =
            |layer: &Layer, at: [i32; 2], plot: &Plot, plants: Option<&BTreeMap<_, _>>| {
                let mut cuts = Cuts::default();
                let felled = felled(self.save(), layers, layer, at, plot);
                cuts.update(layer, (at, plot), &[area], self, &felled);
                found.extend(standing(layer, (at, plot, &cuts), plants, area, &terrain));
            };
        for (index, layer) in layers.iter().enumerate().filter(|(_, layer)| !layer.is_detail) {
            for at in layer.plots(area).points() {
                add(layer, at, &*self.plot(index, at)?, None);
            }
        }
        for (id, record) in self.save().records() {
            if let Some((json, placement)) = record.planted()
                && area.grown(0.1).distance(placement.position.xz()) == 0.0
            {
                // One player's bad DNA must not hide the forest.
                let Ok(layer) = self
                    .vegetation
                    .planted
                    .get(ContentId::of(json.as_bytes()), || Ok(Arc::new(planted_layer(json)?.1)))
                else {
                    continue;
                };
                let plants = BTreeMap::from([(id, placement)]);
                add(
                    &layer,
                    layer.plot_at(placement.position.xz()),
                    &planted_plot(&layer, &plants, &terrain, self.manifest().height_range),
                    Some(&plants),
                );
            }
        }
        Ok(found)
    }

    pub(crate) fn check_vegetation(&self) -> Vec<Error> {
        let index = match self.vegetation_index() {
            Ok((index, _)) => index,
            Err(fault) => return vec![fault],
        };
        let mut faults: Vec<Error> = index
            .layers
            .iter()
            .filter_map(|layer| self.read::<Species>(layer.species).err())
            .collect();
        for (&(shelf, _), &id) in &index.directories {
            let entries = self
                .read::<Directory>(id)
                .map_err(|fault| faults.push(fault))
                .unwrap_or_default()
                .0
                .into_values();
            faults.extend(entries.filter_map(|entry| match shelf {
                Shelf::Maps => self.maps(entry.id).err(),
                Shelf::Plots(_) => self.read::<PlotFile>(entry.id).err(),
            }));
        }
        faults.dedup();
        faults
    }
}
