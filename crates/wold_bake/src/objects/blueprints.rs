//! Unfolds prefabs within prefabs into flat blueprints.

use std::collections::BTreeMap;

use wold_baked::objects::{Blueprint, BlueprintPart};
use wold_core::{Error, Properties, closest_word};
use wold_source::AssetFault;
use wold_source::layers::{Layers, Source, merged, named_assets};

use super::Library;

const MAX_DEPTH: usize = 32;
const MAX_PARTS: usize = 4096;

/// A fault that has yet to be laid at the door of an object or prefab.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) cause: String,
    pub(super) mend: String,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let line = error.line.map_or(String::new(), |line| format!(":{line}"));
        Self { cause: format!("{}{line}: {}", error.file.display(), error.cause), mend: error.mend }
    }
}

impl From<AssetFault> for Fault {
    fn from(fault: AssetFault) -> Self {
        Self { cause: fault.cause, mend: fault.mend.to_owned() }
    }
}

pub(super) struct Unfolder<'a> {
    pub(super) layers: &'a Layers,
    pub(super) library: &'a Library,
    /// Models and assets at fault, by path.
    pub(super) broken: &'a BTreeMap<String, Fault>,
}

impl Unfolder<'_> {
    pub(super) fn unfold(&self, source: &Source) -> Result<Blueprint, Fault> {
        let mut blueprint = self.within(source, &mut Vec::new())?;
        let properties =
            blueprint.parts.iter().map(|part| &part.properties).chain([&blueprint.properties]);
        for path in properties.flat_map(named_assets).collect::<Vec<_>>() {
            let id = self
                .library
                .catalogue
                .assets
                .get(&path)
                .ok_or_else(|| self.broken[&path].clone())?;
            blueprint.assets.extend((!blueprint.assets.contains(id)).then_some(id));
        }
        Ok(Blueprint { name: source.name().to_owned(), ..blueprint })
    }

    /// `chain` holds the prefabs that lead here.
    fn within<'a>(
        &'a self,
        source: &'a Source,
        chain: &mut Vec<&'a str>,
    ) -> Result<Blueprint, Fault> {
        let name = match source {
            Source::Prefab(name) => name.as_str(),
            Source::Model(path) => {
                let model =
                    self.library.index.models.get(path).ok_or_else(|| self.broken[path].clone())?;
                return Ok(Blueprint {
                    mesh: Some(model.mesh),
                    collider: model.collider,
                    radius: model.radius,
                    ..Blueprint::default()
                });
            }
            _ => return Ok(Blueprint::default()),
        };
        let Some((prefab, _)) = self.layers.prefabs().find(|(prefab, _)| prefab.name == name)
        else {
            let near =
                closest_word(name, self.layers.prefabs().map(|(prefab, _)| prefab.name.as_str()));
            let mend = near.map_or("add a [[prefab]] of that name".into(), |word| {
                format!("did you mean `{word}`?")
            });
            return Err(Fault { cause: format!("there is no prefab `{name}`"), mend });
        };
        if chain.contains(&name) || chain.len() == MAX_DEPTH {
            let what = if chain.contains(&name) { "form a cycle" } else { "are nested too deeply" };
            return Err(Fault {
                cause: format!("prefabs {what}: {} -> {name}", chain.join(" -> ")),
                mend: "take one out of another".into(),
            });
        }
        chain.push(name);
        let mut whole = self.within(&prefab.source, chain)?;
        whole.properties = merged(&whole.properties, &prefab.properties);
        for part in &prefab.parts {
            let inner = self.within(&part.source, chain)?;
            let properties: Properties = merged(&inner.properties, &part.properties);
            let reach = part.placement.position.length() as f32
                + inner.radius * part.placement.scale.max_element();
            whole.radius = whole.radius.max(reach);
            if inner.mesh.is_some() || !properties.is_empty() {
                whole.parts.push(BlueprintPart {
                    mesh: inner.mesh,
                    collider: inner.collider,
                    placement: part.placement,
                    properties,
                });
            }
            whole.parts.extend(inner.parts.into_iter().map(|own| BlueprintPart {
                placement: part.placement.then(&own.placement),
                ..own
            }));
            if whole.parts.len() > MAX_PARTS {
                return Err(Fault {
                    cause: format!("prefab `{name}` has more than {MAX_PARTS} parts"),
                    mend: "make it several objects".into(),
                });
            }
        }
        chain.pop();
        Ok(whole)
    }
}
