//! What the ground's fragment shader shows.

use bevy::prelude::*;

/// What the ground's pixels show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[non_exhaustive]
pub enum DebugView {
    /// The ground as players see it.
    #[default]
    Lit,
    /// A colour for each level of detail, and the patches' outlines.
    Lod,
    /// World-space normals, from −1 to 1 as 0 to 1 in sRGB.
    Normals,
    /// The triangles' edges.
    Wireframe,
    /// A colour for each material, where the finest tiles are loaded; stamps tint it too.
    Masks,
    /// Plain white.
    Coverage,
}

impl DebugView {
    /// The definition that turns this view on in `shading.wgsl`.
    pub(super) fn shader_def(self) -> &'static str {
        match self {
            Self::Lit => "SHOW_LIT",
            Self::Lod => "SHOW_LOD",
            Self::Normals => "SHOW_NORMALS",
            Self::Wireframe => "SHOW_WIREFRAME",
            Self::Masks => "SHOW_MASKS",
            Self::Coverage => "SHOW_COVERAGE",
        }
    }
}
