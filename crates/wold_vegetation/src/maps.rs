//! A sector's probability maps, from each layer's rules and paint.

use std::io::{Error, ErrorKind, Result};

use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use wold_core::noise::{mix, smoothstep};
use wold_core::{Grid, Raster, Rect, SECTOR_CELLS};
use wold_terrain::codec::{decode_heights, decode_map, encode_heights, encode_map};
use wold_terrain::{Rule, Weights, rule_covers};

/// A map keeps samples up to this many metres apart, and a detail's up to a quarter of that.
const MAP_METRES: f64 = 4.0;
/// A detail's map has every so manieth of the 256 values, since it is large and need not be exact.
const DETAIL_STEP: f32 = 17.0;
/// The share of the ground that a layer's floor covers in the thick of it.
const FLOOR_COVER: f32 = 0.7;

/// Where a layer grows.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Habitat {
    /// Where it can grow at all.
    pub limits: Rule,
    /// A bit for each material that it grows on.
    pub materials: u32,
    /// Its probability where nobody has painted: that of the strongest, or 1 if there are none.
    pub stands: Vec<Rule>,
    /// What multiplies that.
    pub probability: f32,
    /// The material that it lays beneath itself.
    pub floor: Option<usize>,
    /// As in its layer.
    pub is_detail: bool,
}

/// Each layer's probability over a sector, and roughly where the ground is.
#[derive(Clone, Debug, PartialEq)]
pub struct SectorMaps {
    /// From 0 to 255, at every so manieth sample. There is none where all is 0.
    maps: Vec<Option<Raster<[u8; 1]>>>,
    /// In steps, likewise.
    heights: Raster<i32>,
    /// The most steps by which the ground strays from those.
    slack: u32,
}

/// [`SectorMaps`], compressed. Each part starts with its cells along a side.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedMaps {
    maps: Vec<Option<(u16, Vec<u8>)>>,
    heights: (u16, Vec<u8>),
    slack: u32,
}

fn square(cells: i32) -> Rect {
    Rect { first: [0; 2], last: [cells; 2] }
}

/// The samples of a sector that a map keeps: up to `metres` apart, and the edge's beyond the world.
fn sample_places(grid: &Grid, metres: f64, inside: Rect) -> Raster<[i32; 2]> {
    let stride = 1 << ((metres / grid.spacing) as i32).clamp(1, SECTOR_CELLS).ilog2();
    let corner = inside.first.map(|v| v.div_euclid(SECTOR_CELLS) * SECTOR_CELLS);
    Raster::from_fn(square(SECTOR_CELLS / stride), |[x, z]| {
        inside.clamp([corner[0] + x * stride, corner[1] + z * stride])
    })
}

/// The corners of the cell that holds a place from 0 to 1 across a map, and how far across that it is.
#[inline]
fn cell<T: Copy>(map: &Raster<T>, across: Vec2, value: impl Fn(T) -> f32) -> ([f32; 4], Vec2) {
    let cells = map.rect().last[0];
    let at = across * cells as f32;
    let [x, z] = at.to_array().map(|v| (v as i32).clamp(0, cells - 1));
    let (north, south) = (map.run([x, z], 2), map.run([x, z + 1], 2));
    ([north[0], north[1], south[0], south[1]].map(value), at - Vec2::new(x as f32, z as f32))
}

impl SectorMaps {
    /// The maps of the sector whose samples `materials` covers, to which it adds the layers' floors.
    ///
    /// `heights` is as [`wold_terrain::apply_rules`] takes it. For a layer's index, `paint` gives a
    /// probability and its opacity at each sample.
    pub fn new<'a>(
        grid: &Grid,
        seed: u32,
        habitats: &[Habitat],
        heights: &Raster<i32>,
        materials: &mut Raster<Weights>,
        paint: impl Fn(usize) -> Option<&'a Raster<[u8; 2]>>,
    ) -> Self {
        let rect = materials.rect();
        let sets: Vec<&[Rule]> = habitats
            .iter()
            .flat_map(|habitat| [std::slice::from_ref(&habitat.limits), &habitat.stands])
            .collect();
        let covers = rule_covers(grid, seed, &sets, heights, rect);
        let mut maps = Vec::new();
        let mut floors = Vec::new();
        for (index, (habitat, covers)) in habitats.iter().zip(covers.chunks(2)).enumerate() {
            // Trees go by the ground as it was, and what grows beneath them by their floors.
            if habitat.is_detail {
                lay_floors(materials, &mut floors);
            }
            let (metres, step) =
                if habitat.is_detail { (MAP_METRES / 4.0, DETAIL_STEP) } else { (MAP_METRES, 1.0) };
            let (unpainted, paint) = (f32::from(habitat.stands.is_empty()), paint(index));
            let map = covers[0].as_ref().map(|limits| {
                let probability = |at: [i32; 2]| {
                    let wild = covers[1].as_ref().map_or(unpainted, |stands| stands[at])
                        * habitat.probability;
                    let [value, opacity] =
                        paint.map_or([0; 2], |paint| paint[at]).map(|byte| f32::from(byte) / 255.0);
                    let chance = limits[at] * mix(wild, value, opacity);
                    if chance == 0.0 {
                        return 0.0;
                    }
                    let shares = materials[at].shares().map(|(material, share)| {
                        share * (habitat.materials >> material & 1) as f32
                    });
                    chance * smoothstep(0.2, 0.8, shares.iter().sum())
                };
                floors.extend(
                    habitat.floor.map(|material| (material, Raster::from_fn(rect, probability))),
                );
                let places = sample_places(grid, metres, rect);
                places.map(|at| [((probability(at) * 255.0 / step + 0.5) as u8) * step as u8])
            });
            maps.push(map.filter(|map| map.values().iter().any(|value| value[0] > 0)));
        }
        lay_floors(materials, &mut floors);
        let mut all = Self {
            maps,
            heights: sample_places(grid, MAP_METRES, rect).map(|at| heights[at]),
            slack: 0,
        };
        let across = |at: [i32; 2]| {
            Vec2::from([0, 1].map(|axis| {
                (at[axis] - rect.first[axis].div_euclid(SECTOR_CELLS) * SECTOR_CELLS) as f32
            })) / SECTOR_CELLS as f32
        };
        all.slack = rect
            .points()
            .map(|at| (all.steps(across(at)) - heights[at] as f32).abs() as u32)
            .max()
            .unwrap_or(0)
            + 1;
        all
    }

    /// A layer's probability at a place from 0 to 1 across the sector.
    #[inline]
    pub fn probability(&self, layer: usize, across: Vec2) -> f32 {
        let Some(Some(map)) = self.maps.get(layer) else { return 0.0 };
        let ([own, east, south, far], t) = cell(map, across, |[value]| value.into());
        mix(mix(own, east, t.x), mix(south, far, t.x), t.y) / 255.0
    }

    /// Whether a layer grows anywhere in it.
    pub fn has(&self, layer: usize) -> bool {
        self.maps.get(layer).is_some_and(Option::is_some)
    }

    /// Whether nothing grows in it.
    pub fn is_bare(&self) -> bool {
        self.maps.iter().all(Option::is_none)
    }

    /// A layer's mean probability between two places from 0 to 1 across the sector.
    pub(crate) fn mean(&self, layer: usize, [low, high]: [Vec2; 2]) -> f32 {
        let Some(Some(map)) = self.maps.get(layer) else { return 0.0 };
        let cells = map.rect().last[0] as f32;
        let [first, last] = [(low * cells).floor(), (high * cells).ceil()]
            .map(|at| map.rect().clamp(at.as_ivec2().into()));
        let part = Rect { first, last };
        part.points().map(|at| u32::from(map[at][0])).sum::<u32>() as f32
            / (255 * part.area()) as f32
    }

    /// About the ground's height, in steps.
    #[inline]
    pub(crate) fn steps(&self, across: Vec2) -> f32 {
        let ([own, east, south, far], t) = cell(&self.heights, across, |steps| steps as f32);
        own + t.x * (east - own)
            + t.y * (south - own)
            + (t.x + t.y - 1.0).max(0.0) * (own + far - east - south)
    }

    pub(crate) fn slack(&self) -> u32 {
        self.slack
    }

    /// The colour of the crowns over a place, multiplied by their cover, and then that cover.
    ///
    /// `crowns` has each layer's colour, and how many times over its crowns cover the ground at most.
    pub fn canopy(&self, crowns: &[(usize, Vec3, f32)], across: Vec2) -> [f32; 4] {
        let sum: Vec4 = crowns
            .iter()
            .map(|&(layer, color, depth)| {
                color.extend(1.0) * depth * self.probability(layer, across)
            })
            .sum();
        // This is near 1 − e⁻ˣ, which is what crowns that lie at random cover.
        (sum * (1.0 + 0.7 * sum.w) / (1.0 + sum.w + 0.7 * sum.w * sum.w)).into()
    }

    /// The bytes that it takes in memory.
    pub fn bytes(&self) -> u64 {
        (self.maps.iter().flatten().map(|map| map.values().len()).sum::<usize>()
            + size_of_val(self.heights.values())) as u64
    }

    /// Compresses it, without loss.
    pub fn pack(&self) -> PackedMaps {
        PackedMaps {
            maps: self
                .maps
                .iter()
                .map(|map| map.as_ref().map(|map| (map.rect().last[0] as u16, encode_map(map))))
                .collect(),
            heights: (self.heights.rect().last[0] as u16, encode_heights(&self.heights)),
            slack: self.slack,
        }
    }
}

fn lay_floors(materials: &mut Raster<Weights>, floors: &mut Vec<(usize, Raster<f32>)>) {
    for (material, probabilities) in floors.drain(..) {
        materials.merge(&probabilities, |weights, probability| {
            if probability > 0.25 {
                *weights =
                    weights.covered(material, FLOOR_COVER * smoothstep(0.25, 0.8, probability));
            }
        });
    }
}

impl PackedMaps {
    /// Decompresses it.
    pub fn unpack(&self) -> Result<SectorMaps> {
        let rect = |cells: u16| match i32::from(cells) {
            cells @ 1..=SECTOR_CELLS => Ok(square(cells)),
            _ => Err(Error::new(ErrorKind::InvalidData, "a map does not fit its sector")),
        };
        let maps = self.maps.iter().map(|map| {
            map.as_ref().map(|(cells, bytes)| decode_map(bytes, rect(*cells)?)).transpose()
        });
        Ok(SectorMaps {
            maps: maps.collect::<Result<_>>()?,
            heights: decode_heights(&self.heights.1, rect(self.heights.0)?)?,
            slack: self.slack,
        })
    }
}
