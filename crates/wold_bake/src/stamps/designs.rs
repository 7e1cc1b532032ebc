//! Checks the stamps of layers and prefabs against their world, and gives them their images.

use std::collections::BTreeMap;
use std::fs;
use std::io::Cursor;

use glam::DVec3;
use image::{ImageError, ImageReader};
use wold_core::{Condition, Error, IoContext, Placement};
use wold_format::Catalogue;
use wold_source::layers::{AreaCover, GeneratorShape, LayerFile, LayerStamp, ObjectSource, Prefab};
use wold_terrain::stamps::{Painting, Shape, Stamp};
use wold_water::{FREEBOARD, LakeDesign};

use crate::inputs::{BakeInputs, UnplacedError};
use crate::level::GeneratorSource;

/// The stamps that have no error, before they meet the ground.
#[derive(Default)]
pub(crate) struct StampDesigns {
    /// The stamps and roads that stand by themselves in layer files, and the stamps of areas.
    pub(super) of_layers: Vec<LayerDesign>,
    /// The stamps of each prefab that has any, with those of the prefabs within it.
    pub(super) of_prefabs: BTreeMap<String, Vec<(Placement, Stamp)>>,
}

/// A stamp of a layer file.
pub(super) struct LayerDesign {
    pub(super) written: LayerStamp,
    /// What must hold for it to be there.
    pub(super) condition: Option<Condition>,
}

/// A prefab, with those of its own stamps that have no error.
struct CheckedPrefab<'a> {
    prefab: &'a Prefab,
    stamps: Vec<LayerStamp>,
}

impl StampDesigns {
    /// Checks every stamp. One with an error is left out, and added to `errors`.
    ///
    /// `catalogue` has the prefabs that flatten with no cycle and within the limits, which bounds the work here.
    pub(crate) fn gather(
        inputs: &BakeInputs,
        catalogue: &Catalogue,
        errors: &mut Vec<Error>,
    ) -> Self {
        let mut designs = Self::default();
        let mut checker = StampChecker { inputs, paintings: BTreeMap::new() };
        for file in inputs.layers.files() {
            for (index, written) in file.stamps().iter().enumerate() {
                match checker.check(written) {
                    Ok(written) => designs
                        .of_layers
                        .push(LayerDesign { written, condition: file.condition().cloned() }),
                    Err((key, UnplacedError { cause, help })) => {
                        errors.push(file.stamp_error(index, key, &cause, &help));
                    }
                }
            }
        }
        for source in GeneratorSource::all(inputs.layers) {
            if let Err((key, UnplacedError { cause, help })) =
                designs.add_generator(&source, &mut checker)
            {
                errors.push(source.error(key, &cause, &help));
            }
        }

        let mut prefabs = BTreeMap::new();
        for (prefab, file) in inputs.layers.prefabs() {
            let mut stamps = Vec::new();
            for written in &prefab.stamps {
                match checker.check(written) {
                    Ok(stamp) => stamps.push(stamp),
                    Err((_, UnplacedError { cause, help })) => {
                        errors.push(file.prefab_error(&prefab.name, &cause, &help));
                    }
                }
            }
            prefabs.insert(prefab.name.as_str(), CheckedPrefab { prefab, stamps });
        }
        for &name in prefabs.keys().filter(|name| catalogue.blueprint(name).is_some()) {
            let stamps = flatten_stamps(name, &prefabs);
            if !stamps.is_empty() {
                designs.of_prefabs.insert(name.to_owned(), stamps);
            }
        }
        designs
    }

    /// Adds the stamp of an area, or checks those that a road, a river or a lake will make. A failure has its key.
    fn add_generator(
        &mut self,
        source: &GeneratorSource,
        checker: &mut StampChecker,
    ) -> Result<(), (&'static str, UnplacedError)> {
        match &source.generator.shape {
            GeneratorShape::Area(_, AreaCover { stamp: Some(written), .. }) => {
                let written = checker.check(written)?;
                self.of_layers
                    .push(LayerDesign { written, condition: source.condition().cloned() });
            }
            GeneratorShape::Road(_, details) => {
                for (key, material) in [("ruts", &details.ruts), ("verge", &details.verge)] {
                    checker.check_effects(material, 0.0).map_err(|(_, error)| (key, error))?;
                }
            }
            GeneratorShape::River(design, material) => {
                let deepest = design.points.iter().map(|point| point.depth).fold(0.0, f32::max);
                checker.check_effects(material, deepest + FREEBOARD as f32)?;
            }
            GeneratorShape::Lake(LakeDesign { depth: Some(depth), .. }, material) => {
                checker.check_effects(material, depth + FREEBOARD as f32)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The stamps that a copy of `source` has, with their places in it, if it has any.
    pub(crate) fn of(&self, source: &ObjectSource) -> Option<&[(Placement, Stamp)]> {
        self.of_prefabs.get(source.name()).map(Vec::as_slice)
    }

    /// Whether any object in a layer file is a copy of a prefab with stamps.
    pub(super) fn is_used_in(&self, file: &LayerFile) -> bool {
        file.sources().iter().any(|source| self.of_prefabs.contains_key(source.name()))
    }
}

/// The stamps of the prefab `name` and of all prefabs within it, with their places in it.
fn flatten_stamps(name: &str, prefabs: &BTreeMap<&str, CheckedPrefab>) -> Vec<(Placement, Stamp)> {
    let mut flattened = Vec::new();
    let mut stack = vec![(name, Placement::at(DVec3::ZERO))];
    while let Some((name, outer)) = stack.pop() {
        let Some(CheckedPrefab { prefab, stamps }) = prefabs.get(name) else { break };
        for own in stamps {
            flattened.push((outer.then(&own.placement), own.stamp.clone()));
        }
        for part in &prefab.parts {
            if let ObjectSource::Prefab(inner) = &part.source {
                stack.push((inner, outer.then(&part.placement)));
            }
        }
        if let ObjectSource::Prefab(base) = &prefab.source {
            stack.push((base, outer));
        }
    }
    flattened
}

/// Checks stamps, and reads each image that they name once.
struct StampChecker<'a> {
    inputs: &'a BakeInputs<'a>,
    /// By the path of their image.
    paintings: BTreeMap<String, Result<Painting, UnplacedError>>,
}

impl StampChecker<'_> {
    /// Checks that the world can have a stamp with a `material` and a `depth`. A failure has its key.
    fn check_effects(
        &self,
        material: &Option<String>,
        depth: f32,
    ) -> Result<(), (&'static str, UnplacedError)> {
        let mut stamp = Stamp::new(Shape::Circle { radius: 1.0 });
        stamp.material.clone_from(material);
        stamp.depth = depth;
        let outcome = self.inputs.world.check_stamp(&stamp);
        outcome.map_err(|(key, cause)| {
            (key, UnplacedError { cause, help: "correct the value".into() })
        })
    }

    /// Returns the stamp with its painting, or the key that has an error and that error.
    fn check(&mut self, written: &LayerStamp) -> Result<LayerStamp, (&'static str, UnplacedError)> {
        if let Err((key, cause)) = self.inputs.world.check_stamp(&written.stamp) {
            return Err((key, UnplacedError { cause, help: "correct the value".into() }));
        }
        let mut checked = written.clone();
        if let Some(path) = &written.image
            && let Shape::Painted { painting, .. } = &mut checked.stamp.shape
        {
            let read = || read_painting(self.inputs, path);
            let outcome = self.paintings.entry(path.clone()).or_insert_with(read);
            *painting = outcome.clone().map_err(|error| ("image", error))?;
        }
        Ok(checked)
    }
}

/// Reads the image of a painted stamp. Its size is checked before it is decoded.
fn read_painting(inputs: &BakeInputs, path: &str) -> Result<Painting, UnplacedError> {
    let file = inputs.world.find(path)?;
    let bytes = fs::read(&file).in_file(&file)?;
    let reader = || ImageReader::new(Cursor::new(&bytes)).with_guessed_format().in_file(&file);
    let unreadable = |error: ImageError| {
        Error::new(&file, format!("this image cannot be read: {error}"), "save it as a PNG")
    };

    let (width, height) = reader()?.into_dimensions().map_err(unreadable)?;
    let limit = Painting::MAX_SIDE;
    if width.max(height) > limit {
        let cause =
            format!("{width} by {height} texels is too large: a stamp's limit is {limit} a side");
        return Err(Error::new(&file, cause, "shrink it").into());
    }
    let texels = reader()?.decode().map_err(unreadable)?.into_rgba8();
    Painting::new(width, height, &texels)
        .map_err(|error| Error::new(&file, error, "save it again").into())
}
