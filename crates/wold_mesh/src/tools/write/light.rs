//! Writes lights, as `KHR_lights_punctual` has them.

use gltf::json::extensions::scene::{self, khr_lights_punctual as punctual};
use gltf::json::validation::Checked;
use gltf::json::{Index, Root};

use crate::{Light, LightKind};

const EXTENSION: &str = "KHR_lights_punctual";

/// Adds a light to the document, and returns the extensions of the node that has it.
pub(super) fn add_light(root: &mut Root, light: Light) -> scene::Node {
    if !root.extensions_used.iter().any(|used| used == EXTENSION) {
        root.extensions_used.push(EXTENSION.into());
    }
    let spot = match light.kind {
        LightKind::Point => None,
        LightKind::Spot([inner_cone_angle, outer_cone_angle]) => {
            Some(punctual::Spot { inner_cone_angle, outer_cone_angle })
        }
    };
    let kind = if spot.is_some() { punctual::Type::Spot } else { punctual::Type::Point };
    let lights = &mut root
        .extensions
        .get_or_insert_default()
        .khr_lights_punctual
        .get_or_insert_default()
        .lights;
    let index = Index::push(
        lights,
        punctual::Light {
            color: light.color,
            intensity: light.candela,
            range: light.range,
            spot,
            type_: Checked::Valid(kind),
            name: None,
            extensions: None,
            extras: None,
        },
    );
    scene::Node {
        khr_lights_punctual: Some(punctual::KhrLightsPunctual { light: index }),
        ..Default::default()
    }
}
