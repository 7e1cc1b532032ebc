//! Turns probability maps into instances.
//!
//! A layer's pattern is fixed, and its map only picks among the points. So a plot needs nothing of
//! its neighbours' instances, and painting changes nothing beyond a spacing and a ring of companions.

use std::cell::OnceCell;

use glam::{DVec2, IVec2};
use wold_core::noise::{self, mix};
use wold_terrain::Area;

use crate::pattern::{self, Candidate};
use crate::{Edits, Field, Instance, Layer, Plot, Sprout};

/// An instance keeps this share of the smaller spacing from those of earlier layers.
const SHYNESS: f64 = 0.7;
/// The least and greatest size of a companion, as shares of what its layer would give it.
const COMPANION_SCALES: [f32; 2] = [0.45, 0.85];

#[derive(Clone, Copy)]
struct Seed {
    position: DVec2,
    bits: u32,
    /// What multiplies its size.
    vigour: f32,
}

impl Seed {
    fn lot(&self, which: i32) -> f32 {
        noise::unit(self.bits, which, 0)
    }
}

/// Seeds in a grid, for finding those near a place.
struct Bed {
    seeds: Vec<Seed>,
    low: DVec2,
    cell: f64,
    side: i32,
    /// The last seed in each cell, and the one before each seed in its cell, counting from 1.
    lasts: Vec<u32>,
    earlier: Vec<u32>,
}

impl Bed {
    fn new(area: Area, seeds: Vec<Seed>) -> Self {
        let side = (seeds.len() as i32).isqrt().max(1);
        let mut bed = Self {
            seeds,
            low: area.low,
            cell: area.size().max_element() / f64::from(side),
            side,
            lasts: vec![0; (side * side) as usize],
            earlier: Vec::new(),
        };
        for index in 0..bed.seeds.len() {
            let cell = bed.cell_at(bed.seeds[index].position);
            bed.earlier.push(std::mem::replace(
                &mut bed.lasts[(cell.y * side + cell.x) as usize],
                index as u32 + 1,
            ));
        }
        bed
    }

    fn cell_at(&self, position: DVec2) -> IVec2 {
        ((position - self.low) / self.cell)
            .as_ivec2()
            .clamp(IVec2::ZERO, IVec2::splat(self.side - 1))
    }

    fn any_within(
        &self,
        position: DVec2,
        metres: f64,
        mut counts: impl FnMut(usize) -> bool,
    ) -> bool {
        let (first, last) = (self.cell_at(position - metres), self.cell_at(position + metres));
        (first.y..=last.y).any(|z| {
            (first.x..=last.x).any(|x| {
                let mut next = self.lasts[(z * self.side + x) as usize] as usize;
                while next > 0 {
                    if self.seeds[next - 1].position.distance_squared(position) < metres * metres
                        && counts(next - 1)
                    {
                        return true;
                    }
                    next = self.earlier[next - 1] as usize;
                }
                false
            })
        })
    }
}

/// Scatters the layers whose plots have one size, over one plot.
pub struct Scatter<'a> {
    layers: &'a [Layer],
    field: &'a Field,
    plot: [i32; 2],
    /// What each layer's map picks, over the plot and its apron.
    picked: Vec<OnceCell<Bed>>,
}

impl<'a> Scatter<'a> {
    /// The ground whose maps a layer's plot depends on.
    pub fn area(layers: &[Layer], layer: usize, plot: [i32; 2]) -> Area {
        let reach = |of: fn(&Layer) -> f32| {
            f64::from(
                layers
                    .iter()
                    .filter(|other| !other.is_detail && !layers[layer].is_detail)
                    .map(of)
                    .fold(0.0, f32::max),
            )
        };
        let (spacing, ring) = (
            reach(|layer| layer.spacing),
            reach(|layer| layer.companions.map_or(0.0, |ring| ring.radius)),
        );
        layers[layer].area(plot).grown(2.0 * spacing + ring + 0.1)
    }

    /// `field` covers [`Self::area`].
    pub fn new(layers: &'a [Layer], field: &'a Field, plot: [i32; 2]) -> Self {
        Self { layers, field, plot, picked: layers.iter().map(|_| OnceCell::new()).collect() }
    }

    /// Somewhat more instances than a layer is likely to have here, or 0 if it can have none.
    pub fn estimate(&self, index: usize) -> u32 {
        let total = |index: usize| {
            self.field.total(index, Self::area(self.layers, index, self.plot))
                * self.layers[index].density
        };
        let count = total(index)
            + self.hosts(index).map(|(host, count, _)| total(host) * count).sum::<f32>();
        if count > 0.0 { (1.1 * count + 4.0 * count.sqrt()) as u32 + 16 } else { 0 }
    }

    /// The layers that a layer rings, each with the count and radius of its companions.
    fn hosts(&self, index: usize) -> impl Iterator<Item = (usize, f32, f32)> {
        self.layers.iter().enumerate().filter_map(move |(host, layer)| {
            layer
                .companions
                .filter(|ring| ring.layer == index)
                .map(|ring| (host, ring.count, ring.radius))
        })
    }

    fn pick(&self, index: usize, area: Area) -> Vec<Seed> {
        let (layer, mut seeds) = (&self.layers[index], Vec::new());
        if layer.density > 0.0 && self.field.has(index) {
            pattern::visit(layer, area, |Candidate { position, bits, threshold }| {
                let probability = self.field.probability(index, position);
                if threshold < probability {
                    // A stand's edge is lower than its middle.
                    seeds.push(Seed {
                        position,
                        bits,
                        vigour: mix(0.78, 1.0, (1.5 * probability).min(1.0)),
                    });
                }
            });
        }
        seeds
    }

    fn picked(&self, index: usize) -> &Bed {
        self.picked[index].get_or_init(|| {
            let area = Self::area(self.layers, index, self.plot);
            Bed::new(area, self.pick(index, area))
        })
    }

    /// Whether a place is too near an instance of any of `others`, for one of a layer.
    fn is_crowded(
        &self,
        index: usize,
        position: DVec2,
        mut others: impl Iterator<Item = usize>,
    ) -> bool {
        others.any(|other| {
            let metres =
                SHYNESS * f64::from(self.layers[index].spacing.min(self.layers[other].spacing));
            !self.layers[other].is_detail
                && self.field.has(other)
                && self.picked(other).any_within(position, metres, |_| true)
        })
    }

    fn standing(&self, index: usize) -> impl Iterator<Item = &Seed> {
        self.picked(index)
            .seeds
            .iter()
            .filter(move |seed| !self.is_crowded(index, seed.position, 0..index))
    }

    fn companions(&self, index: usize) -> Vec<Seed> {
        let metres = f64::from(self.layers[index].spacing)
            + 1.5 * self.layers[index].plot_metres() / 65_536.0;
        let area = self.layers[index].area(self.plot).grown(metres);
        let mut seeds = Vec::new();
        for (host, count, radius) in self.hosts(index) {
            for large in self.standing(host) {
                for number in 0..(count * 2.0 * large.lot(8) + large.lot(9)) as i32 {
                    let mut seed = Seed { bits: noise::hash(large.bits, number, 1), ..*large };
                    let (sin, cos) = libm::sincosf(seed.lot(10) * std::f32::consts::TAU);
                    seed.position += DVec2::new(cos.into(), sin.into())
                        * f64::from(radius * mix(0.4, 1.0, seed.lot(11)));
                    seed.vigour = mix(COMPANION_SCALES[0], COMPANION_SCALES[1], seed.lot(12));
                    let has_room = || {
                        !self.picked(index).any_within(seed.position, metres, |_| true)
                            && !self.is_crowded(index, seed.position, 0..self.layers.len())
                    };
                    if area.distance(seed.position) == 0.0
                        && self.field.probability(host, seed.position) > 0.0
                        && has_room()
                    {
                        seeds.push(seed);
                    }
                }
            }
        }
        let bed = Bed::new(area, seeds);
        bed.seeds
            .iter()
            .filter(|seed| {
                !bed.any_within(seed.position, metres, |other| bed.seeds[other].bits > seed.bits)
            })
            .copied()
            .collect()
    }

    /// A layer's plot, with a designer's edits. Of more than `most` instances, it keeps that many.
    pub fn plot(&self, index: usize, edits: &Edits, most: usize) -> Plot {
        let (layer, area) = (&self.layers[index], self.layers[index].area(self.plot));
        let mut seeds = match layer.is_detail {
            true => self.pick(index, area),
            false => self.standing(index).copied().chain(self.companions(index)).collect(),
        };
        seeds.retain(|seed| layer.plot_at(seed.position) == self.plot);
        if !edits.erased.is_empty() {
            let bed = Bed::new(area, seeds);
            let mut is_kept = vec![true; bed.seeds.len()];
            for &(centre, radius) in &edits.erased {
                bed.any_within(centre, radius.into(), |index| {
                    is_kept[index] = false;
                    false
                });
            }
            seeds = bed
                .seeds
                .into_iter()
                .zip(is_kept)
                .filter_map(|(seed, is_kept)| is_kept.then_some(seed))
                .collect();
        }
        let sprouts = seeds.iter().filter_map(|seed| {
            let (height, slack) = self.field.height(seed.position)?;
            let place = layer.place_in(self.plot, seed.position);
            let scale = mix(layer.scale[0], layer.scale[1], seed.lot(1)) * seed.vigour;
            let variant = (seed.lot(2) * layer.summary.shapes.len() as f32) as usize;
            Some(Sprout {
                instance: Instance::new(place, seed.lot(3), scale, variant),
                height,
                slack,
                is_placed: false,
            })
        });
        Plot::new(layer, sprouts.chain(edits.placed.iter().copied()).collect(), most)
    }
}
