//! What a level does to vegetation cells: what its paths and areas plant and clear, and where its objects stand.
//!
//! A cell's hash needs none of that worked out, so an unchanged cell reads no objects.

use std::sync::OnceLock;

use wold_core::{Condition, ContentId, Outline, Result};
use wold_source::SourceWorld;
use wold_source::layers::{GeneratorShape, Prototype};
use wold_terrain::Area;
use wold_terrain::primitives::SpatialIndex;
use wold_vegetation::VegetationLayer;

use super::plantings::{EditsByCell, LayerPlanting, SwitchedEdits, edits_by_cell};
use crate::BakeContext;
use crate::ground::Ground;
use crate::level::{Footprint, Generated, GeneratorRun, outlines_of};

/// Finds the edits that a level makes to each cell.
pub(super) struct LevelEdits<'a> {
    world: &'a SourceWorld,
    ground: &'a Ground<'a>,
    generated: &'a Generated<'a>,
    layers: &'a [VegetationLayer],
    contributions: SpatialIndex<Contribution<'a>>,
}

/// Something that one generator does to the vegetation in a rectangle.
struct Contribution<'a> {
    run: &'a GeneratorRun<'a>,
    area: Area,
    /// A hash that changes whenever its effect does.
    hash: ContentId,
    effect: Effect<'a>,
}

enum Effect<'a> {
    /// It plants. Once they are needed, its plants are sorted into cells.
    Plants(OnceLock<Result<EditsByCell>>),
    /// It clears a polygon.
    Clears(&'a Outline),
    /// It places objects in the zone with this name.
    Objects(&'a str),
}

impl Contribution<'_> {
    /// Whether it does anything to a layer.
    fn affects(&self, layer: &VegetationLayer) -> bool {
        let generator = self.run.source.generator;
        match (&self.effect, &generator.shape) {
            (Effect::Plants(_), _) => generator.prototypes.iter().any(
                |prototype| matches!(prototype, Prototype::Plant(name) if *name == layer.name),
            ),
            // A detail's map is fine enough to be cleared by itself.
            (Effect::Clears(_), GeneratorShape::Area(_, cover)) => {
                !layer.is_detail && cover.clears(&layer.name)
            }
            _ => !layer.is_detail,
        }
    }
}

/// The metres that a layer's scattered instances keep from an object.
fn clearance(layer: &VegetationLayer) -> f32 {
    let [_, max_scale] = layer.scale;
    VegetationLayer::CROWN_CLEARANCE * layer.summary.radius() * max_scale
}

impl<'a> LevelEdits<'a> {
    pub(super) fn new(context: &BakeContext<'a>, layers: &'a [VegetationLayer]) -> Self {
        let world = context.world();
        let mut contributions = SpatialIndex::default();
        for run in &context.generated.runs {
            let generator = run.source.generator;
            let mut add = |area: Area, hash: ContentId, effect: Effect<'a>| {
                contributions.insert(
                    area,
                    area.size().max_element() as f32,
                    Contribution { run, area, hash, effect },
                );
            };
            if generator.prototypes.iter().any(|prototype| matches!(prototype, Prototype::Plant(_)))
            {
                add(generator.area(), run.entry.input_hash, Effect::Plants(OnceLock::new()));
            }
            if let GeneratorShape::Area(fill, cover) = &generator.shape
                && (cover.clears_all || !cover.clears.is_empty())
            {
                let hash = ContentId::of_value(&(&fill.outline, cover, run.source.condition()));
                add(generator.area(), hash, Effect::Clears(&fill.outline));
            }
            for (zone, share) in run.entry.shares.iter().filter(|_| world.avoids_objects()) {
                add(share.area, share.digest, Effect::Objects(zone));
            }
        }
        Self { world, ground: context.ground, generated: context.generated, layers, contributions }
    }

    /// Whether a layer keeps out of objects.
    fn avoids_objects(&self, layer: &VegetationLayer) -> bool {
        self.world.avoids_objects() && !layer.is_detail
    }

    /// Rectangles that together hold all that the level does to a layer.
    pub(super) fn areas(&self, layer: &VegetationLayer) -> Vec<Area> {
        let contributions =
            self.contributions.items().filter(|contribution| contribution.affects(layer));
        let mut areas: Vec<Area> = contributions.map(|contribution| contribution.area).collect();
        if self.avoids_objects(layer) {
            areas.extend(self.generated.footprints.areas());
        }
        let margin = if layer.is_detail { 0.0 } else { clearance(layer) };
        areas.iter().map(|area| area.grown(margin.into())).collect()
    }

    /// What the level does to the cells of some layers, which all cover the same square `at`.
    pub(super) fn at(&self, layers: &[usize], at: [i32; 2]) -> CellContributions<'_> {
        let layers = || layers.iter().map(|&index| &self.layers[index]);
        let avoiding = || layers().filter(|layer| self.avoids_objects(layer));
        let margin = avoiding().map(clearance).fold(0.0, f32::max);
        let area = layers().next().expect("a cell has a layer").area(at).grown(margin.into());

        let mut contributions = Vec::new();
        self.contributions.visit(area, 0.0, |contribution| {
            if layers().any(|layer| contribution.affects(layer)) {
                contributions.push(contribution);
            }
        });
        contributions.sort_by_key(|contribution| contribution.hash);

        let mut hashes: Vec<ContentId> =
            contributions.iter().map(|contribution| contribution.hash).collect();
        let has_footprints = avoiding().next().is_some();
        if has_footprints {
            hashes.push(self.generated.footprints.hash(area));
        }
        let settings: Vec<_> = layers()
            .map(|layer| (&layer.name, self.avoids_objects(layer).then(|| clearance(layer))))
            .collect();
        let hash = ContentId::of_value(&(hashes, settings));
        CellContributions {
            level: self,
            at,
            area,
            contributions,
            hash,
            footprints: OnceLock::new(),
        }
    }

    /// A generator's plants, sorted into their cells.
    fn plants_of(&self, run: &GeneratorRun) -> Result<EditsByCell> {
        let plantings = self.generated.output(run)?.plants.iter().filter_map(|planting| {
            let layer = self
                .layers
                .iter()
                .position(|layer| Some(&layer.name) == planting.vegetation.as_ref())?;
            Some(LayerPlanting {
                layer,
                planting: planting.clone(),
                condition: run.source.condition().cloned(),
            })
        });
        Ok(edits_by_cell(self.layers, &plantings.collect::<Vec<_>>(), &self.ground.untouched()))
    }
}

/// What a level does to the cells of one square.
pub(super) struct CellContributions<'a> {
    level: &'a LevelEdits<'a>,
    at: [i32; 2],
    /// The square, with the margin within which an object can matter.
    area: Area,
    contributions: Vec<&'a Contribution<'a>>,
    /// A hash that changes whenever the edits do.
    pub(super) hash: ContentId,
    /// The footprints that plants keep out of. They are found for the first layer that needs them.
    footprints: OnceLock<Result<Vec<Footprint<'a>>>>,
}

impl<'a> CellContributions<'a> {
    /// Adds to `edits` what the level does to the layer with an index.
    pub(super) fn add_to(&self, edits: &mut SwitchedEdits, index: usize) -> Result<()> {
        let level = self.level;
        let layer = &level.layers[index];
        let clear = |edits: &mut SwitchedEdits,
                     condition: Option<&Condition>,
                     outline: &Outline,
                     margin: f32| {
            edits.entry(condition.cloned()).or_default().cleared.push((outline.clone(), margin));
        };
        for Contribution { run, effect, .. } in
            self.contributions.iter().filter(|one| one.affects(layer))
        {
            match effect {
                Effect::Plants(cells) => {
                    let cells = cells
                        .get_or_init(|| level.plants_of(run))
                        .as_ref()
                        .map_err(Clone::clone)?;
                    for (condition, own) in cells.get(&(index, self.at)).into_iter().flatten() {
                        edits.entry(condition.clone()).or_default().placed.extend(&own.placed);
                    }
                }
                Effect::Clears(outline) => clear(edits, run.source.condition(), outline, 0.0),
                Effect::Objects(_) => {}
            }
        }
        if level.avoids_objects(layer) {
            for footprint in self
                .footprints
                .get_or_init(|| self.find_footprints())
                .as_ref()
                .map_err(Clone::clone)?
            {
                clear(edits, footprint.condition, &footprint.outline, clearance(layer));
            }
        }
        Ok(())
    }

    fn find_footprints(&self) -> Result<Vec<Footprint<'a>>> {
        let generated = self.level.generated;
        let mut footprints = generated.footprints.within(self.area)?;
        footprints.retain(|footprint| footprint.clears_plants);
        for Contribution { run, effect, .. } in &self.contributions {
            let Effect::Objects(zone) = effect else { continue };
            for object in generated.objects_in(run, zone)? {
                for outline in outlines_of(generated.library(), object, self.area) {
                    footprints.push(Footprint {
                        outline,
                        condition: run.source.condition(),
                        clears_plants: true,
                    });
                }
            }
        }
        Ok(footprints)
    }
}
