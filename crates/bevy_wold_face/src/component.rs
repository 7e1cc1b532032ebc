//! The component to which a game reports what happens to a character.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, LazyLock};

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use wold_face::Rules;

use crate::binding::FaceBinding;
use crate::{FaceMapping, FaceRules, FaceSimulation};

/// The rules of a face that has no rules file.
pub(crate) static BUILT_IN_RULES: LazyLock<Arc<Rules>> = LazyLock::new(Arc::default);

/// Drives the morph targets of this entity and of those beneath it. The model faces +z, as glTF's do.
///
/// It dereferences to a [`FaceSimulation`], and so has all its methods: `hit`, `set_health`, `react`, `mood` and more.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::face::component"]
#[component(on_insert = apply_reflected_seed)]
#[require(Transform, FaceBinding)]
pub struct Face {
    /// The face's moods and reactions. With `None` it has the built-in ones.
    pub rules: Option<Handle<FaceRules>>,
    /// What the model's morph targets mean. Targets with standard names need none.
    pub mapping: Option<Handle<FaceMapping>>,
    /// The entity that the eyes follow. With `None` they roam.
    #[reflect(ignore)]
    pub target: Option<Entity>,
    /// Sets the blinks, eye darts and asymmetry. A layer file sets it by reflection.
    seed: u32,
    /// The mood that the face is held in, unless it is empty. A layer file sets it by reflection.
    mood: String,
    #[reflect(ignore)]
    pub(crate) state: FaceState,
}

/// The part of a [`Face`] that changes as the game runs, and is not reflected.
#[derive(Clone, Debug)]
pub(crate) struct FaceState {
    pub(crate) simulation: FaceSimulation,
    /// The seed that `simulation` was made with.
    seed: u32,
    /// The seconds by which `simulation` is behind, since a far face skips frames.
    pub(crate) pending_seconds: f32,
    /// Whether `simulation` has changed since its pose was last written to the model.
    pub(crate) is_dirty: bool,
    /// Whether the eyes followed a target in the last update.
    pub(crate) had_target: bool,
}

impl Default for FaceState {
    fn default() -> Self {
        Self::new(0)
    }
}

impl FaceState {
    fn new(seed: u32) -> Self {
        Self {
            simulation: FaceSimulation::new(Arc::clone(&BUILT_IN_RULES), seed),
            seed,
            pending_seconds: 0.0,
            is_dirty: true,
            had_target: false,
        }
    }
}

/// Gives a face that was made by reflection, and so has a default state, the state of its own seed.
fn apply_reflected_seed(mut world: DeferredWorld, context: HookContext) {
    let Some(mut face) = world.get_mut::<Face>(context.entity) else { return };
    if face.state.seed != face.seed {
        face.state = FaceState::new(face.seed);
    }
}

impl Face {
    /// A face in good health, with the built-in rules. `seed` sets its blinks, eye darts and
    /// asymmetry. The same seed and events give the same face on any machine.
    pub fn new(seed: u32) -> Self {
        Self {
            rules: None,
            mapping: None,
            target: None,
            seed,
            mood: String::new(),
            state: FaceState::new(seed),
        }
    }

    /// Switches to `rules`, and holds the mood that a layer file gave. If the rules lack that
    /// mood, the error is a message for the log.
    pub(crate) fn apply_rules(&mut self, rules: &Arc<Rules>) -> Result<(), String> {
        if !Arc::ptr_eq(self.state.simulation.rules(), rules) {
            self.set_rules(Arc::clone(rules));
        }
        if self.mood.is_empty() {
            return Ok(());
        }
        let is_known = self.state.simulation.force_mood(Some(&self.mood));
        if is_known {
            return Ok(());
        }
        let known_moods = rules.moods().collect::<Vec<_>>().join(", ");
        let mood = &self.mood;
        Err(format!("a face's rules have no mood `{mood}`\n  help: use one of: {known_moods}"))
    }
}

impl Deref for Face {
    type Target = FaceSimulation;

    fn deref(&self) -> &Self::Target {
        &self.state.simulation
    }
}

impl DerefMut for Face {
    /// A far face catches up first, so that an event happens at the same time however far it is.
    fn deref_mut(&mut self) -> &mut Self::Target {
        let state = &mut self.state;
        if state.pending_seconds > 0.0 {
            state.simulation.advance(state.pending_seconds);
            state.pending_seconds = 0.0;
        }
        state.is_dirty = true;
        &mut state.simulation
    }
}
