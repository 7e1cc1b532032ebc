//! What layer files do to where vegetation grows: stamped materials, and areas that grow or clear.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use wold_core::noise::{mix, smoothstep};
use wold_core::{ContentId, Grid, Outline, Placement, Raster, Rect, Result};
use wold_source::layers::GeneratorShape;
use wold_terrain::primitives::{SpatialIndex, StampPrimitive};
use wold_terrain::stamps::{Owner, Shape, Stamp};
use wold_terrain::{Area, Weights};

use crate::inputs::BakeInputs;
use crate::level::GeneratorSource;
use crate::stamps::{StampDesigns, painting_primitives};

/// The stamps and areas that count as paint, when a sector's probability maps are made.
///
/// It has nothing that depends on a switch, since a map is the same in every state.
#[derive(Default)]
pub(crate) struct GrowthOverlay {
    /// The primitives that lay a material on which some layer grows, each with its hash.
    stamps: SpatialIndex<(ContentId, StampPrimitive)>,
    /// The areas that grow or clear anything, each with its hash.
    areas: SpatialIndex<(ContentId, GrowthArea)>,
    /// For each sector that any of these touch, the hash of those that do.
    sector_hashes: BTreeMap<[i32; 2], ContentId>,
}

/// What an `[[area]]` grows and clears.
#[derive(serde::Serialize)]
struct GrowthArea {
    polygon: StampPrimitive,
    /// The metres inside the polygon over which growth fades in.
    soft: f32,
    /// The indices of the vegetation layers that it grows.
    grows: Vec<usize>,
    /// The indices of the vegetation layers that it clears.
    clears: Vec<usize>,
}

impl GrowthOverlay {
    pub(crate) fn new(inputs: &BakeInputs, designs: &StampDesigns) -> Result<Self> {
        let world = inputs.world;
        let mut overlay = Self::default();
        let mut touching: BTreeMap<[i32; 2], Vec<ContentId>> = BTreeMap::new();
        let mut touch = |area: Area, hash: ContentId| {
            // A sector's tile also has the first samples of the next.
            let samples =
                area.samples_in(world.grid()).grown(1).intersection(&world.grid().samples);
            for sector in samples.into_iter().flat_map(|samples| samples.sectors().points()) {
                touching.entry(sector).or_default().push(hash);
            }
        };

        // A layer that grows on any material gains nothing from a stamp.
        let suitable = world.vegetation().iter().map(|layer| world.habitat(layer).materials);
        let wanted = suitable.filter(|&bits| bits != u32::MAX).fold(0, |all, bits| all | bits);
        if wanted != 0 {
            for primitive in painting_primitives(inputs, designs)? {
                if primitive.material.is_some_and(|(material, _)| wanted >> material & 1 == 1) {
                    let hash = ContentId::of_value(&primitive);
                    touch(primitive.area, hash);
                    overlay.stamps.insert(primitive.area, primitive.size, (hash, primitive));
                }
            }
        }
        for area in
            GeneratorSource::all(inputs.layers).filter_map(|source| GrowthArea::of(&source, inputs))
        {
            let hash = ContentId::of_value(&area);
            touch(area.polygon.area, hash);
            overlay.areas.insert(area.polygon.area, area.polygon.size, (hash, area));
        }

        for (sector, mut hashes) in touching {
            hashes.sort_unstable();
            overlay.sector_hashes.insert(sector, ContentId::of_all(hashes));
        }
        Ok(overlay)
    }

    /// A hash of what lies on a sector, unless nothing does.
    pub(super) fn sector_hash(&self, sector: [i32; 2]) -> Option<ContentId> {
        self.sector_hashes.get(&sector).copied()
    }

    /// The sectors on which this overlay and another differ.
    pub(crate) fn changed_sectors(&self, other: &Self) -> BTreeSet<[i32; 2]> {
        let sectors = self.sector_hashes.keys().chain(other.sector_hashes.keys()).copied();
        sectors.filter(|&sector| self.sector_hash(sector) != other.sector_hash(sector)).collect()
    }

    /// The materials of the samples that stamps cover, given those beneath. It is `None` if they cover none.
    pub(super) fn stamped_materials(
        &self,
        grid: &Grid,
        beneath: &Raster<Weights>,
    ) -> Option<Raster<Option<Weights>>> {
        let mut stamped = None;
        for primitive in items_over(&self.stamps, grid, beneath.rect()) {
            let stamped =
                stamped.get_or_insert_with(|| Raster::filled(beneath.rect(), None::<Weights>));
            let (material, _) = primitive.material?;
            for sample in samples_under(primitive, grid, beneath.rect()) {
                let coverage = primitive.coverage(grid.position(sample).into());
                if coverage > 0.0 {
                    stamped[sample] = Some(
                        stamped[sample]
                            .unwrap_or(beneath[sample])
                            .covered(material.into(), coverage),
                    );
                }
            }
        }
        stamped
    }

    /// The paint of each vegetation layer that an area changes over some samples, by its index.
    ///
    /// Paint is a probability and its opacity. `painted` gives a layer's own, which areas are laid over.
    pub(super) fn area_paint<'a>(
        &self,
        grid: &Grid,
        samples: Rect,
        painted: impl Fn(usize) -> Option<&'a Raster<[u8; 2]>>,
    ) -> BTreeMap<usize, Raster<[u8; 2]>> {
        let areas = items_over(&self.areas, grid, samples);
        let mut paint: BTreeMap<usize, Raster<[u8; 2]>> = BTreeMap::new();
        let mut lay = |area: &GrowthArea, layers: &[usize], probability: f32, soft: f32| {
            if layers.is_empty() {
                return;
            }
            let opacity_at = |sample| {
                let inside = -area.polygon.distance(grid.position(sample).into());
                (inside > 0.0).then(|| (sample, smoothstep(0.0, soft.max(1e-3), inside)))
            };
            let covered: Vec<_> =
                samples_under(&area.polygon, grid, samples).filter_map(opacity_at).collect();
            for &layer in layers {
                let own =
                    || painted(layer).cloned().unwrap_or_else(|| Raster::filled(samples, [0; 2]));
                let map = paint.entry(layer).or_insert_with(own);
                for &(sample, opacity) in &covered {
                    map[sample] = over(probability, opacity, map[sample]);
                }
            }
        };
        // Where areas overlap, clearing wins.
        for area in &areas {
            lay(area, &area.grows, 1.0, area.soft);
        }
        for area in &areas {
            lay(area, &area.clears, 0.0, 0.0);
        }
        paint
    }
}

impl GrowthArea {
    /// What a generator grows and clears in every state of the switches, unless that is nothing.
    fn of(source: &GeneratorSource, inputs: &BakeInputs) -> Option<Self> {
        let GeneratorShape::Area(fill, cover) = &source.generator.shape else { return None };
        let names = || inputs.world.vegetation().iter().map(|layer| &layer.name).zip(0..);
        let grows: Vec<usize> = names()
            .filter(|(name, _)| cover.grows.contains(name))
            .map(|(_, index)| index)
            .collect();
        let clears: Vec<usize> =
            names().filter(|(name, _)| cover.clears(name)).map(|(_, index)| index).collect();
        if source.condition().is_some() || (grows.is_empty() && clears.is_empty()) {
            return None;
        }

        let middle = source.generator.area().centre();
        let Outline(corners) = &fill.outline;
        let stamp = Stamp::new(Shape::Polygon {
            corners: corners.iter().map(|corner| (corner - middle).as_vec2()).collect(),
        });
        let placement = Placement::at(DVec3::new(middle.x, 0.0, middle.y));
        let polygon =
            stamp.primitives(Owner::Object(source.generator.id), &placement, &[]).ok()?.pop()?;
        Some(Self { polygon, soft: cover.soft, grows, clears })
    }
}

/// Those of some samples that a primitive may act on.
fn samples_under(
    primitive: &StampPrimitive,
    grid: &Grid,
    samples: Rect,
) -> impl Iterator<Item = [i32; 2]> + use<> {
    primitive.area.samples_in(grid).intersection(&samples).into_iter().flat_map(Rect::points)
}

/// The items of an index that lie over some samples, in the order of their hashes.
fn items_over<'a, T>(
    index: &'a SpatialIndex<(ContentId, T)>,
    grid: &Grid,
    samples: Rect,
) -> Vec<&'a T> {
    let mut items = Vec::new();
    let area = Area::new(grid.position(samples.first).into(), grid.position(samples.last).into());
    index.visit(area, 0.0, |item| items.push(item));
    items.sort_by_key(|(hash, _)| *hash);
    items.into_iter().map(|(_, item)| item).collect()
}

/// A `probability` with an `opacity`, composited over the paint `beneath`.
fn over(probability: f32, opacity: f32, beneath: [u8; 2]) -> [u8; 2] {
    let [old_probability, old_opacity] = beneath.map(|byte| f32::from(byte) / 255.0);
    let new_opacity = mix(old_opacity, 1.0, opacity);
    let premultiplied = mix(old_probability * old_opacity, probability, opacity);
    [premultiplied / new_opacity.max(1e-6), new_opacity].map(|share| (share * 255.0 + 0.5) as u8)
}
