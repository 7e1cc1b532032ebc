//! Turns probability maps into instances.
//!
//! A layer's pattern is fixed, and its map only picks among the points. So a cell needs nothing of
//! its neighbours' instances, and painting changes nothing beyond a spacing and a ring of companions.

use std::cell::OnceCell;
use std::f32::consts::TAU;
use std::ops::Range;

use glam::DVec2;
use wold_core::noise::{self, mix};
use wold_terrain::Area;

use crate::pattern::{self, Candidate};
use crate::point_grid::{PointGrid, Positioned};
use crate::{
    CellEdits, Companions, Instance, PendingInstance, ProbabilityField, VegetationCell,
    VegetationLayer,
};

/// An instance keeps this share of the smaller spacing from those of earlier layers.
const CROSS_LAYER_SPACING: f64 = 0.7;
/// An instance's size where its probability is near 0, as a share of its size in the middle of a stand.
const EDGE_SCALE: f32 = 0.78;
/// The least size of a companion, as a share of what its layer would give it.
const MIN_COMPANION_SCALE: f32 = 0.45;
/// The greatest size of a companion, as a share of what its layer would give it.
const MAX_COMPANION_SCALE: f32 = 0.85;
/// The least distance from a companion to its host, as a share of the ring's radius.
const MIN_COMPANION_DISTANCE: f32 = 0.4;

/// A position that has been picked for an instance.
#[derive(Clone, Copy)]
struct Site {
    position: DVec2,
    /// The seed of its random numbers.
    seed: u32,
    /// What multiplies its instance's size.
    scale: f32,
}

/// Each of a site's random numbers. Stored worlds depend on these values.
#[derive(Clone, Copy)]
enum Random {
    Scale = 1,
    Variant = 2,
    Turn = 3,
    CompanionCount = 8,
    CompanionCountRounding = 9,
    CompanionAngle = 10,
    CompanionDistance = 11,
    CompanionScale = 12,
}

impl Positioned for Site {
    #[inline]
    fn position(&self) -> DVec2 {
        self.position
    }
}

impl Site {
    /// One of the site's random numbers, from 0 up to 1.
    fn random(&self, which: Random) -> f32 {
        noise::unit(self.seed, which as i32, 0)
    }

    /// The sites of the companions that this one tries to have. There are `ring.count` on average.
    fn companions(self, ring: Companions) -> impl Iterator<Item = Self> {
        let count = ring.count * 2.0 * self.random(Random::CompanionCount)
            + self.random(Random::CompanionCountRounding);
        (0..count as i32).map(move |index| {
            let mut site = Self { seed: noise::hash(self.seed, index, 1), ..self };
            let (sin, cos) = libm::sincosf(site.random(Random::CompanionAngle) * TAU);
            let distance = ring.radius
                * mix(MIN_COMPANION_DISTANCE, 1.0, site.random(Random::CompanionDistance));
            site.position += DVec2::new(cos.into(), sin.into()) * f64::from(distance);
            site.scale =
                mix(MIN_COMPANION_SCALE, MAX_COMPANION_SCALE, site.random(Random::CompanionScale));
            site
        })
    }
}

/// Scatters the layers whose cells have one size, over one cell.
///
/// Its methods name a layer by its index in the list that [`Self::new`] was given.
pub struct Scatter<'a> {
    layers: &'a [VegetationLayer],
    field: &'a ProbabilityField,
    /// The cell's x and z, counted in cells.
    at: [i32; 2],
    /// For each layer, once it is needed, the sites that its map picks over the cell and its apron.
    picked: Vec<OnceCell<PointGrid<Site>>>,
}

impl<'a> Scatter<'a> {
    /// The ground whose maps the cell `at` of a layer depends on: the cell, and an apron round it.
    pub fn area(layers: &[VegetationLayer], layer: usize, at: [i32; 2]) -> Area {
        // Details neither make way for other layers nor have companions.
        let mut max_spacing = 0.0_f32;
        let mut max_ring_radius = 0.0_f32;
        if !layers[layer].is_detail {
            for other in layers.iter().filter(|other| !other.is_detail) {
                max_spacing = max_spacing.max(other.spacing);
                max_ring_radius =
                    max_ring_radius.max(other.companions.map_or(0.0, |ring| ring.radius));
            }
        }
        let apron = 2.0 * f64::from(max_spacing) + f64::from(max_ring_radius) + 0.1;
        layers[layer].area(at).grown(apron)
    }

    /// Prepares to scatter the cell `at`. `field` must cover [`Self::area`].
    pub fn new(layers: &'a [VegetationLayer], field: &'a ProbabilityField, at: [i32; 2]) -> Self {
        Self { layers, field, at, picked: layers.iter().map(|_| OnceCell::new()).collect() }
    }

    /// Somewhat more instances than a layer is likely to have in the cell, or 0 if it can have none.
    pub fn estimate(&self, index: usize) -> u32 {
        let expected = |index: usize| {
            let area = Self::area(self.layers, index, self.at);
            self.field.integral(index, area) * self.layers[index].density
        };
        let companions: f32 =
            self.hosts(index).map(|(host, ring)| expected(host) * ring.count).sum();
        let count = expected(index) + companions;
        // The square root is the standard deviation of a Poisson count.
        if count > 0.0 { (1.1 * count + 4.0 * count.sqrt()) as u32 + 16 } else { 0 }
    }

    /// Scatters a layer over the cell, with a designer's edits. Of more than `max_count` instances, it keeps that many.
    pub fn cell(&self, index: usize, edits: &CellEdits, max_count: usize) -> VegetationCell {
        let layer = &self.layers[index];
        let area = layer.area(self.at);
        let mut sites = if layer.is_detail {
            self.pick(index, area)
        } else {
            self.uncrowded(index).copied().chain(self.companions(index)).collect()
        };
        sites.retain(|site| layer.cell_at(site.position) == self.at);
        if !edits.erased.is_empty() || !edits.cleared.is_empty() {
            sites = not_erased(PointGrid::new(area, sites), edits);
        }
        let scattered = sites.iter().filter_map(|site| self.instance_at(layer, site));
        VegetationCell::new(
            layer,
            scattered.chain(edits.placed.iter().copied()).collect(),
            max_count,
        )
    }

    /// The instance that grows at a site, unless there is no ground there.
    fn instance_at(&self, layer: &VegetationLayer, site: &Site) -> Option<PendingInstance> {
        let (height, height_error) = self.field.height_and_error(site.position)?;
        let [min_scale, max_scale] = layer.scale;
        let position = layer.place_in(self.at, site.position);
        let scale = mix(min_scale, max_scale, site.random(Random::Scale)) * site.scale;
        let variant =
            (site.random(Random::Variant) * layer.summary.variant_bounds.len() as f32) as usize;
        let instance = Instance::new(position, site.random(Random::Turn), scale, variant);
        Some(PendingInstance { instance, height, height_error, is_placed: false })
    }

    /// The points of a layer's pattern in `area` that its probability map keeps.
    fn pick(&self, index: usize, area: Area) -> Vec<Site> {
        let layer = &self.layers[index];
        let mut sites = Vec::new();
        if layer.density > 0.0 && self.field.has(index) {
            pattern::visit(layer, area, |Candidate { position, seed, threshold }| {
                let probability = self.field.probability(index, position);
                if threshold < probability {
                    // A stand's edge is lower than its middle.
                    let scale = mix(EDGE_SCALE, 1.0, (1.5 * probability).min(1.0));
                    sites.push(Site { position, seed, scale });
                }
            });
        }
        sites
    }

    /// What a layer's map picks over the cell and its apron. It is worked out once.
    fn picked(&self, index: usize) -> &PointGrid<Site> {
        self.picked[index].get_or_init(|| {
            let area = Self::area(self.layers, index, self.at);
            PointGrid::new(area, self.pick(index, area))
        })
    }

    /// Whether `position` is too near a site of any of the layers `others`, for an instance of the layer `index`.
    fn is_crowded(&self, index: usize, position: DVec2, mut others: Range<usize>) -> bool {
        others.any(|other| {
            if self.layers[other].is_detail || !self.field.has(other) {
                return false;
            }
            let spacing = self.layers[index].spacing.min(self.layers[other].spacing);
            self.picked(other).has_point_within(position, CROSS_LAYER_SPACING * f64::from(spacing))
        })
    }

    /// The sites that a layer's map picks, less those that earlier layers crowd out.
    fn uncrowded(&self, index: usize) -> impl Iterator<Item = &Site> {
        let sites = self.picked(index).points.iter();
        sites.filter(move |site| !self.is_crowded(index, site.position, 0..index))
    }

    /// Each layer whose companions are of the layer `index`, with its settings for them.
    fn hosts(&self, index: usize) -> impl Iterator<Item = (usize, Companions)> {
        self.layers.iter().enumerate().filter_map(move |(host, layer)| {
            let ring = layer.companions?;
            (ring.layer == index).then_some((host, ring))
        })
    }

    /// The sites at which a layer stands as the companion of others.
    fn companions(&self, index: usize) -> Vec<Site> {
        let layer = &self.layers[index];
        let spacing = f64::from(layer.spacing) + layer.rounding_margin();
        let area = layer.area(self.at).grown(spacing);
        let has_room = |position: DVec2| {
            !self.picked(index).has_point_within(position, spacing)
                && !self.is_crowded(index, position, 0..self.layers.len())
        };

        // Gather those that are near the cell, where their host could grow, and clear of what maps have picked.
        let mut sites = Vec::new();
        for (host, ring) in self.hosts(index) {
            for host_site in self.uncrowded(host) {
                sites.extend(host_site.companions(ring).filter(|site| {
                    area.distance(site.position) == 0.0
                        && self.field.probability(host, site.position) > 0.0
                        && has_room(site.position)
                }));
            }
        }

        // Of two that are too near each other, the lower seed gives way (Matérn's second hard-core process).
        let grid = PointGrid::new(area, sites);
        let gives_way = |site: &Site| {
            grid.any_within(site.position, spacing, |other| grid.points[other].seed > site.seed)
        };
        grid.points.iter().copied().filter(|site| !gives_way(site)).collect()
    }
}

/// The sites that lie in none of the discs and polygons that some `edits` clear.
fn not_erased(sites: PointGrid<Site>, edits: &CellEdits) -> Vec<Site> {
    let mut is_erased = vec![false; sites.points.len()];
    for &(centre, radius) in &edits.erased {
        sites.visit_within(centre, radius.into(), |index| is_erased[index] = true);
    }
    for (outline, margin) in &edits.cleared {
        let margin = f64::from(*margin);
        let [low, high] = outline.bounds();
        sites.visit_within(low.midpoint(high), low.distance(high) / 2.0 + margin, |index| {
            is_erased[index] |= outline.distance(sites.points[index].position) <= margin;
        });
    }
    let all = sites.points.into_iter().zip(is_erased);
    all.filter(|(_, is_erased)| !is_erased).map(|(site, _)| site).collect()
}
