//! The component that a game reports to.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, LazyLock};

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use wold_face::Rules;

use crate::binding::Bound;
use crate::{FaceMapping, FaceRules};

pub(crate) static BUILT_IN: LazyLock<Arc<Rules>> = LazyLock::new(Arc::default);

/// Drives the morph targets of this entity and of those beneath it. The model faces +z, as glTF's do.
///
/// It has all the methods of [`wold_face::Face`]: `hit`, `set_health`, `react`, `mood` and more.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::face::component"]
#[component(on_insert = begin)]
#[require(Transform, Bound)]
pub struct Face {
    /// With none, the built-in ones.
    pub rules: Option<Handle<FaceRules>>,
    /// For targets whose names are not standard.
    pub mapping: Option<Handle<FaceMapping>>,
    /// What its eyes follow.
    #[reflect(ignore)]
    pub target: Option<Entity>,
    seed: u32,
    /// For a layer file: the mood that it is held in.
    mood: String,
    #[reflect(ignore)]
    pub(crate) state: State,
}

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) face: wold_face::Face,
    seed: u32,
    /// The seconds that a far face has yet to go through.
    pub(crate) owed: f32,
    /// Whether its meshes lack its latest weights.
    pub(crate) is_fresh: bool,
    pub(crate) had_target: bool,
}

impl Default for State {
    fn default() -> Self {
        Self::new(0)
    }
}

impl State {
    fn new(seed: u32) -> Self {
        Self {
            face: wold_face::Face::new(Arc::clone(&BUILT_IN), seed),
            seed,
            owed: 0.0,
            is_fresh: true,
            had_target: false,
        }
    }
}

/// A face from a layer file has only its reflected fields.
fn begin(mut world: DeferredWorld, context: HookContext) {
    let Some(mut face) = world.get_mut::<Face>(context.entity) else { return };
    if face.state.seed != face.seed {
        face.state = State::new(face.seed);
    }
}

impl Face {
    /// `seed` sets its blinks, darts and lopsidedness. The same seed and events give the same face on any machine.
    pub fn new(seed: u32) -> Self {
        Self {
            rules: None,
            mapping: None,
            target: None,
            seed,
            mood: String::new(),
            state: State::new(seed),
        }
    }

    /// Takes up its rules, and a layer file's mood. Gives a mood that they lack.
    pub(crate) fn follow(&mut self, rules: &Arc<Rules>) -> Option<&str> {
        if !Arc::ptr_eq(self.state.face.rules(), rules) {
            self.set_rules(Arc::clone(rules));
        }
        (!self.mood.is_empty() && !self.state.face.force_mood(Some(&self.mood)))
            .then_some(&self.mood)
    }
}

impl Deref for Face {
    type Target = wold_face::Face;

    fn deref(&self) -> &Self::Target {
        &self.state.face
    }
}

impl DerefMut for Face {
    /// A far face catches up first, so that an event happens at the same time however far it is.
    fn deref_mut(&mut self) -> &mut Self::Target {
        if self.state.owed > 0.0 {
            self.state.face.advance(std::mem::take(&mut self.state.owed));
        }
        self.state.is_fresh = true;
        &mut self.state.face
    }
}
