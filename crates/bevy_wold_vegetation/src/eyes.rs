//! Where vegetation is seen from.

use bevy::math::DVec3;
use wold_terrain::Terrain;
use wold_terrain::lod::{Lens, LodView};
use wold_vegetation::VegetationViewer;

/// An orthographic camera counts as a perspective one with this focal length.
const ORTHOGRAPHIC_FOCAL_PIXELS: f32 = 1000.0;
/// Metres within which the ground that an orthographic camera looks at is searched for.
const ORTHOGRAPHIC_RANGE: f64 = 1e6;

/// The eye that vegetation is loaded and drawn for in a view. `detail` multiplies its focal length.
pub(crate) fn eye_of(view: &LodView, terrain: &Terrain, detail: f32) -> VegetationViewer {
    match view.lens {
        Lens::Perspective { focal_pixels } => {
            VegetationViewer { position: view.position, focal_pixels: focal_pixels * detail }
        }
        // It hangs over the ground that it looks at, as high as gives the same pixels to a metre.
        Lens::Orthographic { pixels_per_metre, forward, .. } => {
            let hit = terrain.untouched().cast_ray(view.position, forward, ORTHOGRAPHIC_RANGE);
            let ground = hit.map_or(view.position, |hit| hit.position);
            VegetationViewer {
                position: ground
                    + DVec3::Y * f64::from(ORTHOGRAPHIC_FOCAL_PIXELS / pixels_per_metre),
                focal_pixels: ORTHOGRAPHIC_FOCAL_PIXELS * detail,
            }
        }
    }
}
