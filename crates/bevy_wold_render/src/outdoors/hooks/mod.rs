//! Wraps three functions of Bevy's shaders, so that every material gets the outdoors.
//!
//! Bevy has no hook in its lighting. So as each of its shader modules loads, a function is renamed,
//! and one of the old name is appended, which calls it.

use bevy::prelude::*;

/// A change to one of Bevy's shader modules.
struct Hook {
    /// The module's asset path.
    path: &'static str,
    /// Pieces of its source, each with what replaces it.
    replacements: &'static [(&'static str, &'static str)],
    appended: &'static str,
}

const HOOKS: [Hook; 3] = [
    Hook {
        path: "embedded://bevy_pbr/render/pbr_functions.wgsl",
        replacements: &[
            ("fn apply_pbr_lighting(", "fn bevy_apply_pbr_lighting("),
            ("fn apply_fog(", "fn bevy_apply_fog("),
        ],
        appended: include_str!("lighting.wgsl"),
    },
    Hook {
        path: "embedded://bevy_pbr/render/shadows.wgsl",
        replacements: &[("fn fetch_directional_shadow(", "fn bevy_fetch_directional_shadow(")],
        appended: include_str!("shadows.wgsl"),
    },
    // The tables of area lights now lie in the corner of a larger texture.
    Hook {
        path: "embedded://bevy_pbr/render/pbr_lighting.wgsl",
        replacements: &[("63.0 / 64.0;", "63.0 / 384.0;"), ("0.5 / 64.0;", "0.5 / 384.0;")],
        appended: "",
    },
];

/// Ends the source of a module that has been changed.
const HOOKED: &str = "\n// Wold's hooks are in.\n";

impl Hook {
    /// A module's source with the hook, or the piece that it lacks.
    fn apply(&self, source: &str) -> Result<String, &'static str> {
        let mut hooked = source.to_owned();
        for &(piece, replacement) in self.replacements {
            if source.matches(piece).count() != 1 {
                return Err(piece);
            }
            hooked = hooked.replace(piece, replacement);
        }
        Ok(format!("{hooked}\n{}{HOOKED}", self.appended))
    }
}

/// Changes each module in the frame in which it loads, which is before the renderer sees it.
pub(super) fn hook_shaders(
    mut events: MessageReader<AssetEvent<Shader>>,
    mut shaders: ResMut<Assets<Shader>>,
    assets: Res<AssetServer>,
) {
    if events.read().count() == 0 && !shaders.is_changed() {
        return;
    }
    for hook in &HOOKS {
        let Some(handle) = assets.get_handle::<Shader>(hook.path) else { continue };
        let Some(shader) = shaders.get(&handle) else { continue };
        if shader.source.as_str().ends_with(HOOKED) {
            continue;
        }
        match hook.apply(shader.source.as_str()) {
            Ok(source) => {
                let Shader { source, imports, .. } = Shader::from_wgsl(source, shader.path.clone());
                if let Some(shader) = shaders.get_mut_untracked(&handle) {
                    shader.source = source;
                    shader.imports = imports;
                }
            }
            Err(piece) => error_once!(
                "{} has no `{piece}`, so far shadows, haze and weather will be missing\n  help: use the version of Bevy that Wold names",
                hook.path
            ),
        }
    }
}
