//! Flattens prefabs within prefabs into flat blueprints.
//!
//! Nesting multiplies: 23 prefabs that each hold two of the last have four million parts. So each
//! prefab is flattened once and remembered, and everything that it holds counts against a limit.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use wold_core::closest_word;
use wold_format::{Blueprint, BlueprintPart};

use wold_source::layers::{Layers, ObjectSource, Prefab, merged, named_assets};

use super::Library;
use crate::inputs::UnplacedError;

/// The most prefabs in a chain of one within another.
const MAX_DEPTH: usize = 32;
/// The most parts in one prefab, with those of the prefabs within it.
const MAX_PARTS: usize = 4096;
/// The most stamps in one prefab, with those of the prefabs within it.
const MAX_STAMPS: usize = 4096;
/// The most parts and stamps in all of a world's prefabs together, once they are flattened.
const MAX_TOTAL: usize = 1_000_000;
/// A suggestion compares a name with every prefab's, so only this many unknown names get one.
const MAX_SUGGESTIONS: usize = 20;

/// A model or a prefab, with all that is within it.
#[derive(Clone, Default)]
struct Flattened {
    blueprint: Blueprint,
    /// Its parts, including those that the blueprint leaves out because they would spawn nothing.
    parts: usize,
    /// How many stamps it has, with those of the prefabs within it.
    stamps: usize,
    /// The prefabs in the longest chain that starts with it.
    depth: usize,
}

/// Why a source cannot be flattened.
enum FlattenError {
    /// It is wrong wherever it is used.
    Invalid(UnplacedError),
    /// The chain that leads to it is too long, though it may be valid by itself.
    TooDeep(UnplacedError),
}

/// Turns sources into blueprints.
pub(super) struct Flattener<'a> {
    library: &'a Library,
    /// The error of each model and asset that has one, by path.
    broken: &'a BTreeMap<String, UnplacedError>,
    prefabs: BTreeMap<&'a str, &'a Prefab>,
    /// The outcome for each prefab so far.
    known: BTreeMap<&'a str, Result<Rc<Flattened>, UnplacedError>>,
    /// The prefabs that lead to the one being flattened, outermost first.
    chain: Vec<&'a str>,
    /// The parts and stamps of all the prefabs so far.
    total: usize,
    /// How many unknown names have been met.
    suggestions: usize,
}

impl<'a> Flattener<'a> {
    /// `broken` has the error of each model and asset that `library` lacks, by path.
    pub(super) fn new(
        layers: &'a Layers,
        library: &'a Library,
        broken: &'a BTreeMap<String, UnplacedError>,
    ) -> Self {
        Self {
            library,
            broken,
            prefabs: layers.prefabs().map(|(prefab, _)| (prefab.name.as_str(), prefab)).collect(),
            known: BTreeMap::new(),
            chain: Vec::new(),
            total: 0,
            suggestions: 0,
        }
    }

    /// What a copy of `source` spawns as.
    pub(super) fn flatten(&mut self, source: &'a ObjectSource) -> Result<Blueprint, UnplacedError> {
        let flattened = match self.source(source) {
            Ok(flattened) => flattened,
            Err(FlattenError::Invalid(error) | FlattenError::TooDeep(error)) => return Err(error),
        };
        let mut blueprint =
            Blueprint { name: source.name().to_owned(), ..flattened.blueprint.clone() };
        let of_parts = blueprint.parts.iter().map(|part| &part.properties);
        let mut seen = BTreeSet::new();
        for path in of_parts.chain([&blueprint.properties]).flat_map(named_assets) {
            let assets = &self.library.catalogue.assets;
            let id = *assets.get(&path).ok_or_else(|| self.broken[&path].clone())?;
            if seen.insert(id) {
                blueprint.assets.push(id);
            }
        }
        Ok(blueprint)
    }

    /// Flattens a model, a prefab or a bare place.
    fn source(&mut self, source: &'a ObjectSource) -> Result<Rc<Flattened>, FlattenError> {
        match source {
            ObjectSource::Prefab(name) => self.prefab(name),
            ObjectSource::Model(path) => {
                let Some(model) = self.library.entries.models.get(path) else {
                    return Err(FlattenError::Invalid(self.broken[path].clone()));
                };
                let blueprint = Blueprint {
                    mesh: Some(model.mesh),
                    collider: model.collider,
                    radius: model.radius,
                    ..Blueprint::default()
                };
                Ok(Rc::new(Flattened { blueprint, ..Flattened::default() }))
            }
            _ => Ok(Rc::default()),
        }
    }

    /// Flattens a prefab, unless that has been done already.
    fn prefab(&mut self, name: &'a str) -> Result<Rc<Flattened>, FlattenError> {
        if let Some(start) = self.chain.iter().position(|outer| *outer == name) {
            let cycle = self.chain[start..].join(" -> ");
            return Err(FlattenError::Invalid(UnplacedError {
                cause: format!("prefabs form a cycle: {cycle} -> {name}"),
                help: "take one out of another".into(),
            }));
        }
        if !self.known.contains_key(name) {
            self.check_depth(name, 1)?;
            self.chain.push(name);
            let outcome = self.flatten_prefab(name);
            self.chain.pop();
            let outcome = match outcome {
                Ok(flattened) => Ok(Rc::new(flattened)),
                Err(FlattenError::Invalid(error)) => Err(error),
                Err(too_deep) => return Err(too_deep),
            };
            self.known.insert(name, outcome);
        }
        let flattened = self.known[name].clone().map_err(FlattenError::Invalid)?;
        self.check_depth(name, flattened.depth)?;
        Ok(flattened)
    }

    /// Flattens a prefab for the first time: its base, and then each of its parts with theirs.
    fn flatten_prefab(&mut self, name: &str) -> Result<Flattened, FlattenError> {
        let Some(&prefab) = self.prefabs.get(name) else {
            return Err(FlattenError::Invalid(self.unknown_prefab(name)));
        };

        // Count first, so that a prefab past a limit is refused before anything is copied.
        let base = self.source(&prefab.source)?;
        let mut parts = base.parts;
        let mut stamps = base.stamps + prefab.stamps.len();
        let mut depth = base.depth;
        let mut children = Vec::new();
        for part in &prefab.parts {
            let inner = self.source(&part.source)?;
            let properties = merged(&inner.blueprint.properties, &part.properties);
            let spawns = inner.blueprint.mesh.is_some() || !properties.is_empty();
            // A part that only groups others is free, but one that holds nothing still counts.
            parts += (inner.parts + usize::from(spawns)).max(1);
            stamps += inner.stamps;
            depth = depth.max(inner.depth);
            children.push((part.placement, inner, spawns.then_some(properties)));
        }
        self.count(name, parts, stamps).map_err(FlattenError::Invalid)?;

        let mut blueprint = base.blueprint.clone();
        blueprint.properties = merged(&blueprint.properties, &prefab.properties);
        for (placement, inner, spawned_properties) in children {
            let inner = &inner.blueprint;
            let reach = placement.position.length() as f32 + inner.radius * placement.max_scale();
            blueprint.radius = blueprint.radius.max(reach);
            if let Some(properties) = spawned_properties {
                blueprint.parts.push(BlueprintPart {
                    mesh: inner.mesh,
                    collider: inner.collider,
                    placement,
                    properties,
                });
            }
            blueprint.parts.extend(inner.parts.iter().map(|own| BlueprintPart {
                placement: placement.then(&own.placement),
                ..own.clone()
            }));
        }
        Ok(Flattened { blueprint, parts, stamps, depth: depth + 1 })
    }

    /// Adds a prefab's parts and stamps to the total, unless they pass a limit.
    fn count(&mut self, name: &str, parts: usize, stamps: usize) -> Result<(), UnplacedError> {
        for (count, limit, what) in [(parts, MAX_PARTS, "parts"), (stamps, MAX_STAMPS, "stamps")] {
            if count > limit {
                return Err(UnplacedError {
                    cause: format!("prefab `{name}` has more than {limit} {what}"),
                    help: "make it several objects".into(),
                });
            }
        }
        if self.total + parts + stamps > MAX_TOTAL {
            return Err(UnplacedError {
                cause: format!(
                    "with `{name}`, all prefabs together have more than {MAX_TOTAL} parts and stamps"
                ),
                help: "make fewer variants of the largest prefabs".into(),
            });
        }
        self.total += parts + stamps;
        Ok(())
    }

    /// Refuses a prefab that is `depth` prefabs deep itself, if the chain to it leaves no room for that.
    fn check_depth(&self, name: &str, depth: usize) -> Result<(), FlattenError> {
        if self.chain.len() + depth <= MAX_DEPTH {
            return Ok(());
        }
        let chain = self.chain.join(" -> ");
        Err(FlattenError::TooDeep(UnplacedError {
            cause: format!("prefabs are nested too deeply: {chain} -> {name}"),
            help: format!("take one out of another, so that at most {MAX_DEPTH} are nested"),
        }))
    }

    /// The error for a name that no prefab has.
    fn unknown_prefab(&mut self, name: &str) -> UnplacedError {
        let mut help = "add a [[prefab]] of that name".to_owned();
        self.suggestions += 1;
        if self.suggestions <= MAX_SUGGESTIONS
            && let Some(word) = closest_word(name, self.prefabs.keys().copied())
        {
            help = format!("did you mean `{word}`?");
        }
        UnplacedError { cause: format!("there is no prefab `{name}`"), help }
    }
}
