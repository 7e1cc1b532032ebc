//! Switches between the levels of detail that an artist has put in a model.

use bevy::math::bounding::BoundingSphere;
use bevy::prelude::*;

use crate::lod::{ApparentSize, HYSTERESIS, LodViewers, max_scale};

/// The finest level shows while the model covers this share of the picture's height. Each further
/// level shows down to half the share of the one before.
const FINEST_LEVEL_SHARE: f32 = 0.2;

/// The authored levels of the model on this entity, and which of them shows.
#[derive(Component)]
pub(crate) struct AuthoredLods {
    /// The entities of each level's meshes, from the finest.
    levels: Vec<Vec<Entity>>,
    /// The model's bounds, in this entity's space.
    bounds: BoundingSphere,
    current: usize,
}

impl AuthoredLods {
    /// Starts with `level_count` levels that have no meshes, at the one that suits a metre of `size`.
    pub(crate) fn new(level_count: usize, bounds: BoundingSphere, size: ApparentSize) -> Self {
        let mut lods = Self { levels: vec![Vec::new(); level_count], bounds, current: 0 };
        lods.current = lods.level_for(size);
        lods
    }

    /// Adds a mesh's entity to a level, and returns the visibility that it starts with.
    pub(crate) fn add(&mut self, level: usize, mesh: Entity) -> Visibility {
        self.levels[level].push(mesh);
        visibility(level == self.current)
    }

    /// The level to show where a metre of the model looks as large as `size`.
    fn level_for(&self, size: ApparentSize) -> usize {
        let share = size.height_share * 2.0 * self.bounds.radius();
        let halvings = (FINEST_LEVEL_SHARE / share).log2().ceil();
        (halvings as usize).min(self.levels.len() - 1)
    }
}

fn visibility(is_shown: bool) -> Visibility {
    if is_shown { Visibility::Inherited } else { Visibility::Hidden }
}

/// Shows the level of each model with [`AuthoredLods`] that the viewers need, and hides the last.
pub(crate) fn choose_levels(
    mut models: Query<(&mut AuthoredLods, &GlobalTransform)>,
    mut visibilities: Query<&mut Visibility>,
    viewers: Res<LodViewers>,
) {
    for (mut lods, transform) in &mut models {
        let centre = transform.transform_point(lods.bounds.center.into());
        let size = viewers.apparent_size(centre).times(max_scale(transform));
        let level =
            lods.current.clamp(lods.level_for(size.times(HYSTERESIS)), lods.level_for(size));
        if level == lods.current {
            continue;
        }
        for (changed, is_shown) in [(lods.current, false), (level, true)] {
            let mut meshes = visibilities.iter_many_mut(&lods.levels[changed]);
            while let Some(mut mesh) = meshes.fetch_next() {
                *mesh = visibility(is_shown);
            }
        }
        lods.current = level;
    }
}
