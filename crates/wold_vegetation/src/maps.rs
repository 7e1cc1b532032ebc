//! A sector's probability maps, from each layer's rules and paint.
//!
//! A position in a sector is given as `uv`, which runs from 0 to 1 eastwards and southwards.

use std::io::{Error, ErrorKind, Result};

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_core::noise::{mix, smoothstep};
use wold_core::{Grid, Raster, Rect, SECTOR_CELLS};
use wold_terrain::codec::{decode_heights, decode_map, encode_heights, encode_map};
use wold_terrain::{Rule, RuleGround, Weights, rule_covers};

/// A map keeps samples up to this many metres apart.
const MAP_SPACING: f64 = 4.0;
/// A detail layer's map keeps samples up to this many metres apart.
const DETAIL_MAP_SPACING: f64 = 1.0;
/// A detail layer's map is rounded to multiples of this, since it is large and need not be exact.
const DETAIL_QUANTUM: f32 = 17.0;
/// The share of the ground that a layer's floor covers in the thick of it.
const MAX_FLOOR_COVER: f32 = 0.7;
/// A layer lays no floor where its probability is this or less.
const MIN_FLOOR_PROBABILITY: f32 = 0.25;

/// The rules for where a layer grows.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Habitat {
    /// Where the layer can grow at all, even if it is painted.
    pub limits: Rule,
    /// A bit for each ground material that the layer grows on.
    pub materials: u32,
    /// The strongest of these gives the probability where nobody has painted. With none, that is 1.
    pub stands: Vec<Rule>,
    /// Multiplies the probability that `stands` gives.
    pub probability: f32,
    /// The ground material that the layer lays beneath itself.
    pub floor: Option<usize>,
    /// Whether the layer is a detail, such as grass. A detail gets a finer map, and sees the floors of earlier layers.
    pub is_detail: bool,
    /// Whether the layer may stand in water.
    pub in_water: bool,
}

/// The ground of a sector, as far as it decides what grows there.
#[derive(Clone, Copy, Debug)]
pub struct SectorGround<'a> {
    /// What rules read.
    pub for_rules: RuleGround<'a>,
    /// Whether a lake or the sea covers each sample that has a height, unless neither covers any.
    pub flooded: Option<&'a Raster<bool>>,
    /// The materials with stamps laid over them, at the samples that any covers.
    pub stamped: Option<&'a Raster<Option<Weights>>>,
}

/// Each layer's probability over a sector, and roughly where the ground is.
#[derive(Clone, Debug, PartialEq)]
pub struct SectorMaps {
    /// For each layer, its probability from 0 to 255 at some of the sector's samples, or `None` if all is 0.
    maps: Vec<Option<Raster<[u8; 1]>>>,
    /// The ground's height in steps, at some of the sector's samples.
    heights: Raster<i32>,
    /// The most steps by which the ground strays from `heights`.
    height_error: u32,
}

/// [`SectorMaps`], compressed. Each raster is its grid cells along a side, and then its bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedMaps {
    maps: Vec<Option<(u16, Vec<u8>)>>,
    heights: (u16, Vec<u8>),
    height_error: u32,
}

/// What one layer's probability over a sector follows from.
struct LayerInputs<'a> {
    habitat: &'a Habitat,
    /// How well each sample meets the habitat's limits, from 0 to 1.
    limits: &'a Raster<f32>,
    /// How well each sample meets the strongest stand, or `None` if none is met anywhere.
    stands: Option<&'a Raster<f32>>,
    /// A probability and its opacity at each sample.
    paint: Option<&'a Raster<[u8; 2]>>,
    materials: &'a Raster<Weights>,
    ground: SectorGround<'a>,
    /// The samples between two that the layer's map keeps.
    stride: i32,
}

impl LayerInputs<'_> {
    /// Whether water keeps the layer from a sample.
    #[inline]
    fn is_too_wet(&self, sample @ [x, z]: [i32; 2]) -> bool {
        let SectorGround { for_rules, flooded, .. } = self.ground;
        if self.habitat.in_water {
            return false;
        }
        if self.habitat.is_detail {
            let is_in_river = for_rules.water.is_some_and(|water| water[sample] < 0.0);
            return is_in_river || flooded.is_some_and(|flooded| flooded[sample]);
        }
        // A map is interpolated, so it must be 0 at each corner of a quad that has water in it.
        // A river is too narrow for that, and its stamps remove the trees instead.
        flooded.is_some_and(|flooded| {
            let mut around = Rect::sized([-1, -1], 3, 3).points();
            around.any(|[east, south]| {
                flooded[flooded.rect().clamp([x + east * self.stride, z + south * self.stride])]
            })
        })
    }

    /// The layer's probability at a sample, from 0 to 1.
    #[inline]
    fn probability(&self, sample: [i32; 2]) -> f32 {
        let in_stand = match self.stands {
            Some(stands) => stands[sample],
            None => f32::from(self.habitat.stands.is_empty()),
        };
        let paint = self.paint.map_or([0; 2], |paint| paint[sample]);
        let [painted, opacity] = paint.map(|byte| f32::from(byte) / 255.0);
        let probability =
            self.limits[sample] * mix(in_stand * self.habitat.probability, painted, opacity);
        if probability == 0.0 || self.is_too_wet(sample) {
            return 0.0;
        }
        // It fades out as the materials that it grows on give way to others.
        let suitable_share = |weights: Weights| -> f32 {
            let is_suitable = |material| (self.habitat.materials >> material & 1) as f32;
            weights.shares().map(|(material, share)| share * is_suitable(material)).iter().sum()
        };
        // A stamp only adds growth here. What it hides must return when a game removes it.
        let under_stamps =
            self.ground.stamped.and_then(|stamped| stamped[sample]).map_or(0.0, suitable_share);
        probability * smoothstep(0.2, 0.8, suitable_share(self.materials[sample]).max(under_stamps))
    }

    /// The layer's map, or `None` if all of it is 0.
    fn map(&self) -> Option<Raster<[u8; 1]>> {
        let quantum = if self.habitat.is_detail { DETAIL_QUANTUM } else { 1.0 };
        let map = kept_samples(self.stride, self.materials.rect()).map(|sample| {
            let quanta = (self.probability(sample) * 255.0 / quantum + 0.5) as u8;
            [quanta * quantum as u8]
        });
        map.values().iter().any(|&[value]| value > 0).then_some(map)
    }
}

/// A ground material that a layer lays beneath itself, and the layer's probability at every sample.
struct Floor {
    material: usize,
    probabilities: Raster<f32>,
}

impl SectorMaps {
    /// The maps of the sector whose samples `materials` covers, to which it adds the layers' floors.
    ///
    /// For a layer's index, `paint` gives a probability and its opacity at each sample.
    pub fn new<'a>(
        grid: &Grid,
        seed: u32,
        habitats: &[Habitat],
        ground: SectorGround,
        materials: &mut Raster<Weights>,
        paint: impl Fn(usize) -> Option<&'a Raster<[u8; 2]>>,
    ) -> Self {
        // Evaluate all rules in one go: for each layer, its limits and then its stands.
        let samples = materials.rect();
        let rule_sets: Vec<&[Rule]> = habitats
            .iter()
            .flat_map(|habitat| [std::slice::from_ref(&habitat.limits), &habitat.stands])
            .collect();
        let covers = rule_covers(grid, seed, &rule_sets, ground.for_rules, samples);
        let (covers, _) = covers.as_chunks::<2>();

        let mut maps = Vec::new();
        let mut pending_floors = Vec::new();
        for (index, (habitat, [limits, stands])) in habitats.iter().zip(covers).enumerate() {
            // Trees go by the ground as it was, and what grows beneath them by their floors.
            if habitat.is_detail {
                lay_floors(materials, &mut pending_floors);
            }
            let paint = paint(index);
            let Some(limits) = limits else {
                maps.push(None);
                continue;
            };
            let spacing = if habitat.is_detail { DETAIL_MAP_SPACING } else { MAP_SPACING };
            let stride = stride_for(grid, spacing);
            let inputs = LayerInputs {
                habitat,
                limits,
                stands: stands.as_ref(),
                paint,
                materials,
                ground,
                stride,
            };
            if let Some(material) = habitat.floor {
                let probabilities = Raster::from_fn(samples, |sample| inputs.probability(sample));
                pending_floors.push(Floor { material, probabilities });
            }
            maps.push(inputs.map());
        }
        lay_floors(materials, &mut pending_floors);

        let heights = ground.for_rules.heights;
        let coarse_heights =
            kept_samples(stride_for(grid, MAP_SPACING), samples).map(|sample| heights[sample]);
        let mut sector = Self { maps, heights: coarse_heights, height_error: 0 };
        sector.height_error = sector.measure_height_error(heights, samples);
        sector
    }

    /// The most steps by which the coarse heights stray from `true_heights` over `samples`, rounded up.
    fn measure_height_error(&self, true_heights: &Raster<i32>, samples: Rect) -> u32 {
        let corner = sector_corner(samples);
        let errors = samples.points().map(|sample| {
            let uv = (IVec2::from(sample) - corner).as_vec2() / SECTOR_CELLS as f32;
            (self.height_in_steps(uv) - true_heights[sample] as f32).abs() as u32
        });
        errors.max().unwrap_or(0) + 1
    }

    /// A layer's probability at `uv`, which runs from 0 to 1 across the sector.
    #[inline]
    pub fn probability(&self, layer: usize, uv: Vec2) -> f32 {
        let Some(Some(map)) = self.maps.get(layer) else { return 0.0 };
        let quad = Quad::around(map, uv, |[value]| value.into());
        let north = mix(quad.north_west, quad.north_east, quad.within.x);
        let south = mix(quad.south_west, quad.south_east, quad.within.x);
        mix(north, south, quad.within.y) / 255.0
    }

    /// Whether a layer grows anywhere in the sector.
    pub fn has(&self, layer: usize) -> bool {
        self.maps.get(layer).is_some_and(Option::is_some)
    }

    /// Whether nothing grows in the sector.
    pub fn is_bare(&self) -> bool {
        self.maps.iter().all(Option::is_none)
    }

    /// A layer's mean probability over a rectangle, whose corners run from 0 to 1 across the sector.
    pub(crate) fn mean_probability(&self, layer: usize, low: Vec2, high: Vec2) -> f32 {
        let Some(Some(map)) = self.maps.get(layer) else { return 0.0 };
        let cells = cells_across(map) as f32;
        let part = Rect {
            first: map.rect().clamp((low * cells).floor().as_ivec2().into()),
            last: map.rect().clamp((high * cells).ceil().as_ivec2().into()),
        };
        let sum: u32 = part.points().map(|at| u32::from(u8::from_le_bytes(map[at]))).sum();
        sum as f32 / (255 * part.area()) as f32
    }

    /// About the ground's height at `uv`, in steps. Each quad is split by the same diagonal as the terrain's.
    #[inline]
    pub(crate) fn height_in_steps(&self, uv: Vec2) -> f32 {
        let Quad { north_west, north_east, south_west, south_east, within } =
            Quad::around(&self.heights, uv, |steps| steps as f32);
        let on_first_triangle = north_west
            + within.x * (north_east - north_west)
            + within.y * (south_west - north_west);
        let past_diagonal = (within.x + within.y - 1.0).max(0.0);
        on_first_triangle + past_diagonal * (north_west + south_east - north_east - south_west)
    }

    /// The most steps by which [`Self::height_in_steps`] is off.
    pub(crate) fn height_error(&self) -> u32 {
        self.height_error
    }

    /// The bytes that the maps take in memory.
    pub fn bytes(&self) -> u64 {
        let map_bytes: usize = self.maps.iter().flatten().map(|map| map.values().len()).sum();
        (map_bytes + size_of_val(self.heights.values())) as u64
    }

    /// Compresses the maps, without loss.
    pub fn pack(&self) -> PackedMaps {
        let pack_map = |map: &Raster<[u8; 1]>| (cells_across(map) as u16, encode_map(map));
        PackedMaps {
            maps: self.maps.iter().map(|map| map.as_ref().map(pack_map)).collect(),
            heights: (cells_across(&self.heights) as u16, encode_heights(&self.heights)),
            height_error: self.height_error,
        }
    }
}

impl PackedMaps {
    /// Decompresses the maps. It fails if they are corrupt.
    pub fn unpack(&self) -> Result<SectorMaps> {
        let checked_square = |cells: u16| match i32::from(cells) {
            cells @ 1..=SECTOR_CELLS => Ok(square(cells)),
            _ => Err(Error::new(ErrorKind::InvalidData, "a map does not fit its sector")),
        };
        let mut maps = Vec::with_capacity(self.maps.len());
        for map in &self.maps {
            maps.push(match map {
                Some((cells, bytes)) => Some(decode_map(bytes, checked_square(*cells)?)?),
                None => None,
            });
        }
        let (cells, bytes) = &self.heights;
        let heights = decode_heights(bytes, checked_square(*cells)?)?;
        Ok(SectorMaps { maps, heights, height_error: self.height_error })
    }
}

/// The four values of a map round a position.
struct Quad {
    north_west: f32,
    north_east: f32,
    south_west: f32,
    south_east: f32,
    /// Where the position is between them, from 0 to 1.
    within: Vec2,
}

impl Quad {
    #[inline]
    fn around<T: Copy>(map: &Raster<T>, uv: Vec2, to_f32: impl Fn(T) -> f32) -> Self {
        let cells = cells_across(map);
        let position = uv * cells as f32;
        let [x, z] = position.to_array().map(|at| (at as i32).clamp(0, cells - 1));
        let north = map.run([x, z], 2);
        let south = map.run([x, z + 1], 2);
        Self {
            north_west: to_f32(north[0]),
            north_east: to_f32(north[1]),
            south_west: to_f32(south[0]),
            south_east: to_f32(south[1]),
            within: position - Vec2::new(x as f32, z as f32),
        }
    }
}

/// The samples of a map that has so many grid cells along a side.
fn square(cells: i32) -> Rect {
    Rect { first: [0; 2], last: [cells; 2] }
}

/// The grid cells along a side of a map.
#[inline]
fn cells_across<T: Copy>(map: &Raster<T>) -> i32 {
    let [last_x, _] = map.rect().last;
    last_x
}

/// The north-west sample of the sector that holds `samples`.
fn sector_corner(samples: Rect) -> IVec2 {
    samples.first.map(|at| at.div_euclid(SECTOR_CELLS) * SECTOR_CELLS).into()
}

/// The samples between two that a map keeps, if those are to be up to `spacing` metres apart.
fn stride_for(grid: &Grid, spacing: f64) -> i32 {
    1 << ((spacing / grid.spacing) as i32).clamp(1, SECTOR_CELLS).ilog2()
}

/// The samples of a sector that a map keeps, which are `stride` apart.
///
/// `existing` is those of its samples that are in the world. Beyond them, a map repeats their edge.
fn kept_samples(stride: i32, existing: Rect) -> Raster<[i32; 2]> {
    let corner = sector_corner(existing);
    Raster::from_fn(square(SECTOR_CELLS / stride), |at| {
        existing.clamp((corner + IVec2::from(at) * stride).into())
    })
}

/// Blends each pending floor into the ground's materials, and empties the list.
fn lay_floors(materials: &mut Raster<Weights>, floors: &mut Vec<Floor>) {
    for Floor { material, probabilities } in floors.drain(..) {
        materials.merge(&probabilities, |weights, probability| {
            if probability > MIN_FLOOR_PROBABILITY {
                let cover = MAX_FLOOR_COVER * smoothstep(MIN_FLOOR_PROBABILITY, 0.8, probability);
                *weights = weights.covered(material, cover);
            }
        });
    }
}
