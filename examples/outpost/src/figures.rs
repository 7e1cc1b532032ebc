//! How players and travellers look, and how those of another machine move.

use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use serde::{Deserialize, Serialize};

use crate::player::RADIUS;
use crate::role::OwnToken;

/// How quickly a figure catches up with its latest place: the logarithm of what is left after a second.
const CATCH_UP_RATE: f32 = 12.0;
/// One that is this many metres from its latest place has travelled, and jumps there.
const JUMP_METRES: f32 = 50.0;

/// A player or a traveller, as the server tells every client of them.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[require(Transform, Visibility)]
pub struct Figure {
    /// Where the feet are, in world metres.
    pub feet: DVec3,
    /// What a player's own game knows the figure by. A traveller has none.
    pub token: Option<u64>,
}

/// The colour of a cloak.
#[derive(Clone, Copy)]
pub(crate) enum Costume {
    Own,
    OtherPlayer,
    Traveller,
}

/// The meshes and materials that all figures share.
#[derive(Resource)]
pub(crate) struct Costumes {
    /// A cloak, a head and a hat, each with the height of its middle above the feet.
    shapes: [(Handle<Mesh>, f32); 3],
    /// By [`Costume`].
    cloaks: [Handle<StandardMaterial>; 3],
    skin: Handle<StandardMaterial>,
    straw: Handle<StandardMaterial>,
}

impl FromWorld for Costumes {
    fn from_world(world: &mut World) -> Self {
        let cloak = ConicalFrustum { radius_top: 0.16, radius_bottom: RADIUS, height: 1.35 };
        let shapes = [
            (world.add_asset(cloak), 0.675),
            (world.add_asset(Sphere::new(0.15)), 1.49),
            (world.add_asset(Cone { radius: 0.34, height: 0.24 }), 1.68),
        ];
        let mut cloth = |[red, green, blue]: [f32; 3]| {
            let base_color = Color::srgb(red, green, blue);
            world.add_asset(StandardMaterial { base_color, perceptual_roughness: 0.9, ..default() })
        };
        Self {
            shapes,
            cloaks: [[0.5, 0.12, 0.1], [0.12, 0.24, 0.55], [0.36, 0.33, 0.2]].map(&mut cloth),
            skin: cloth([0.8, 0.6, 0.45]),
            straw: cloth([0.7, 0.6, 0.3]),
        }
    }
}

impl Costumes {
    /// A cloak, a head and a hat, as children of an entity that has its feet at the height `feet`.
    pub(crate) fn parts(&self, costume: Costume, feet: f32) -> [impl Bundle + use<>; 3] {
        let materials = [&self.cloaks[costume as usize], &self.skin, &self.straw];
        std::array::from_fn(|part| {
            let (mesh, height) = self.shapes[part].clone();
            (
                Mesh3d(mesh),
                MeshMaterial3d(materials[part].clone()),
                Transform::from_xyz(0.0, feet + height, 0.0),
            )
        })
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Costumes>().add_systems(Update, (add_bodies, follow_figures));
}

/// Gives a body to each new figure but the player's own, which has one.
fn add_bodies(
    mut commands: Commands,
    figures: Query<(Entity, &Figure), Added<Figure>>,
    costumes: Res<Costumes>,
    own: Option<Res<OwnToken>>,
) {
    for (entity, figure) in &figures {
        let costume = match figure.token {
            None => Costume::Traveller,
            Some(token) if own.as_ref().is_some_and(|own| own.0 == token) => continue,
            Some(_) => Costume::OtherPlayer,
        };
        let [cloak, head, hat] = costumes.parts(costume, 0.0);
        commands.entity(entity).try_insert(children![cloak, head, hat]);
    }
}

/// Eases each figure that walks on another machine towards its latest place.
fn follow_figures(
    mut figures: Query<(&Figure, &mut Transform), Without<NavAgent>>,
    origin: Res<WorldOrigin>,
    time: Res<Time>,
) {
    for (figure, mut transform) in &mut figures {
        let latest = origin.to_local(figure.feet);
        if transform.translation.distance(latest) > JUMP_METRES {
            transform.translation = latest;
        }
        transform.translation.smooth_nudge(&latest, CATCH_UP_RATE, time.delta_secs());
    }
}
