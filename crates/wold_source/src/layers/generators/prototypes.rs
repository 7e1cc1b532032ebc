//! The list of what one path, road or area places copies of.

use serde::{Deserialize, Serialize};
use wold_core::Properties;
use wold_placement::Style;
use wold_schema::KeyErrors;
use wold_vegetation::Instance;

use crate::assets;
use crate::layers::ObjectSource;
use crate::layers::objects::source;

/// Something that a [`Generator`](super::Generator) places copies of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Prototype {
    /// An object, with its own components.
    Object(ObjectSource, Properties),
    /// An instance of the vegetation layer with this name.
    Plant(String),
}

/// Numbers the prototypes that a table names. Each different one is listed once.
#[derive(Default)]
pub(super) struct Prototypes(Vec<Prototype>);

impl Prototypes {
    pub(super) fn into_list(self) -> Vec<Prototype> {
        self.0
    }

    fn add(&mut self, prototype: Prototype) -> usize {
        self.0.iter().position(|known| *known == prototype).unwrap_or_else(|| {
            self.0.push(prototype);
            self.0.len() - 1
        })
    }

    /// Adds an object that has only components.
    pub(super) fn carrier(&mut self, properties: Properties) -> usize {
        self.add(Prototype::Object(ObjectSource::Nothing, properties))
    }

    /// Adds what a table's `model`, `prefab` and `vegetation` name, if they name anything.
    pub(super) fn named(
        &mut self,
        [model, prefab, vegetation]: [&Option<String>; 3],
        errors: &mut KeyErrors,
    ) -> Option<usize> {
        let source = source(model.as_deref(), prefab.as_deref(), errors);
        match (source, vegetation) {
            (ObjectSource::Nothing, None) => None,
            (ObjectSource::Nothing, Some(layer)) => Some(self.add(Prototype::Plant(layer.clone()))),
            (source, _) => {
                let cause = "give only one of `model`, `prefab` and `vegetation`";
                errors.require(vegetation.is_none(), "vegetation", cause);
                Some(self.add(Prototype::Object(source, Properties::new())))
            }
        }
    }

    /// Checks that a style asks nothing of a plant that only an object can do.
    pub(super) fn check_style(&self, style: &Style, errors: &mut KeyErrors) {
        if let Some(Prototype::Plant(_)) = self.0.get(style.prototype) {
            errors.require(style.lift == 0.0, "lift", "a plant stands on the ground");
            let [least, most] = Instance::SCALES;
            let jitter = style.scale * style.scale_jitter;
            let fits = style.scale - jitter >= least && style.scale + jitter <= most;
            errors.require(
                fits,
                "scale",
                format!("with its jitter, a plant's `scale` is from {least} to {most}"),
            );
        }
    }

    /// Adds the model or the prefab that a text names. No prefab's name ends as a model's does.
    pub(super) fn model_or_prefab(&mut self, written: &str) -> usize {
        let path = assets::baked_name(written);
        let source = if assets::is_model(&path) {
            ObjectSource::Model(path)
        } else {
            ObjectSource::Prefab(written.to_owned())
        };
        self.add(Prototype::Object(source, Properties::new()))
    }
}
