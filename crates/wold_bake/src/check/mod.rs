//! Looks through a source world for errors and likely mistakes, without baking it.

mod files;
mod level;
mod references;

use std::path::Path;

use wold_core::{Error, ObjectId, Result};
use wold_source::layers::{Layers, Object, Planting};
use wold_source::{Fingerprints, SourceWorld};

use crate::ground::{Ground, SourceTiles};
use crate::index::Index;
use crate::inputs::BakeInputs;
use crate::level::{Generated, Level};
use crate::objects::{self, Library};
use crate::tiles::TileEntries;
use crate::{BakeSteps, materials, vegetation};

/// Every error that would stop a bake of the source world in `folder`, and each reference to an
/// object that does not exist. It bakes nothing.
///
/// A kind of content that has no step in `steps` is no error here, so that a program without the
/// game's types can still check all the rest.
pub fn check(folder: &Path, steps: &BakeSteps) -> Vec<Error> {
    let mut errors = SourceWorld::check(folder);
    let Ok(world) = SourceWorld::open(folder) else { return errors };
    errors.extend(materials::check(&world));

    let fingerprints = Fingerprints::empty(world.folder());
    let layers = match Layers::open(&world, &fingerprints) {
        Ok(layers) => layers,
        Err(layer_errors) => {
            errors.extend(layer_errors);
            errors.extend(vegetation::check_species(&world, &fingerprints));
            return errors;
        }
    };
    let of_level = with_level(&world, &layers, &fingerprints, |level| {
        let mut errors = level.errors;
        errors.extend(objects::check_zones(
            &level.inputs,
            level.generated.library(),
            level.generated,
        ));
        errors.extend(references::check(&layers, level.generated, world.agents())?);
        Ok(errors)
    });
    for error in of_level.unwrap_or_else(|error| vec![error]) {
        // Ground that cannot be read has been reported already.
        if !errors.contains(&error) {
            errors.push(error);
        }
    }
    errors.extend(vegetation::check_species(&world, &fingerprints));
    errors.extend(vegetation::check_plantings(&world, &layers));
    for step in steps.iter() {
        errors.extend(step.check(&world, &layers));
    }
    errors
}

/// A warning for each likely mistake in the source world in `folder`, and for each feature of its
/// models and ground materials that Wold does not show.
///
/// What cannot be read gives none, since [`check`] reports that as an error.
pub fn warnings(folder: &Path) -> Vec<Error> {
    let Ok(world) = SourceWorld::open(folder) else { return Vec::new() };
    let fingerprints = Fingerprints::empty(world.folder());
    let layers = Layers::open(&world, &fingerprints).ok();

    let mut warnings = files::of_models(&world, layers.as_ref());
    warnings.extend(materials::warnings(&world));
    warnings.extend(files::of_stray_files(&world));
    warnings.extend(files::of_imports(&world));
    if let Some(layers) = &layers {
        warnings.extend(
            with_level(&world, layers, &fingerprints, |level| level::warnings(&level))
                .unwrap_or_default(),
        );
    }
    warnings
}

/// The objects and the plants that the path, road or area with an `id` places, saved or not.
///
/// They have the ids that a bake gives them. [`Draft::convert`](wold_source::editing::Draft::convert) turns them into tables.
pub fn generated_by(world: &SourceWorld, id: ObjectId) -> Result<(Vec<Object>, Vec<Planting>)> {
    let fingerprints = Fingerprints::load(world.folder()).with_unsaved(world);
    let layers = Layers::open(world, &fingerprints).map_err(|mut errors| errors.swap_remove(0))?;
    with_level(world, &layers, &fingerprints, |mut level| {
        // Placeholders have other lengths than the models that they stand for.
        if !level.errors.is_empty() {
            return Err(level.errors.swap_remove(0));
        }
        let Some(run) = level.generated.runs.iter().find(|run| run.source.generator.id == id)
        else {
            return Err(Error::new(
                world.folder(),
                format!("there is no path, road or area `{id}`"),
                "check the id",
            ));
        };
        let output = level.generated.output(run)?;
        let objects = output.objects.values().flatten().filter(|object| object.id != id);
        Ok((objects.cloned().collect(), output.plants.clone()))
    })
}

/// A level that is laid out on its source's heights.
struct UnbakedLevel<'a> {
    inputs: BakeInputs<'a>,
    ground: &'a Ground<'a>,
    level: &'a Level<'a>,
    generated: &'a Generated<'a>,
    /// The errors of what was left out.
    errors: Vec<Error>,
}

/// Lays out a world's level without baking anything, and returns what `look` makes of that.
fn with_level<R>(
    world: &SourceWorld,
    layers: &Layers,
    fingerprints: &Fingerprints,
    look: impl FnOnce(UnbakedLevel) -> Result<R>,
) -> Result<R> {
    let inputs = BakeInputs {
        world,
        layers,
        fingerprints,
        store: None,
        old: &Index::default(),
        scope: None,
        progress: &|_, _, _| (),
    };
    let mut library = Library::bake(&inputs)?;
    let mut errors = std::mem::take(&mut library.errors);

    let tiles = SourceTiles::new(world);
    let no_entries = TileEntries::new();
    let mut ground = Ground::new(world, &tiles, &no_entries);
    let level = Level::place(&inputs, &library, &mut ground, &mut errors)?;
    let generated = Generated::new(&inputs, &library, &level, &ground, &mut errors)?;
    look(UnbakedLevel { inputs, ground: &ground, level: &level, generated: &generated, errors })
}
