//! The words on the screen.

use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::tools::Preview;
use crate::{Notice, Tool};

const HELP: &str = "\
W A S D walk   Shift run   Space jump   F fly (Space up, C down)   right drag look   wheel zoom
1 house   2 road   3 pool   4 move   5 demolish or fell   6 breed a tree   R turn   Esc stop
T travel   E give   Q strike   Z undo   Y redo   F5 save   F9 load";

#[derive(Component)]
struct Status;

/// The island's cottages get this from `properties.Home` in their prefab.
#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Home {
    beds: u32,
}

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<Home>().add_systems(Startup, spawn).add_systems(Update, show);
}

fn spawn(mut commands: Commands) {
    let panel = |top: Val, bottom: Val| {
        let node = Node {
            position_type: PositionType::Absolute,
            left: px(10),
            top,
            bottom,
            padding: UiRect::all(px(6)),
            ..default()
        };
        (node, BackgroundColor(Color::BLACK.with_alpha(0.55)), TextFont::from_font_size(14.0))
    };
    commands.spawn((Text::new(HELP), panel(Val::Auto, px(10))));
    commands.spawn((Status, Text::default(), panel(px(10), Val::Auto)));
}

fn show(
    tool: Res<Tool>,
    preview: Res<Preview>,
    notice: Res<Notice>,
    objects: Res<ObjectStatus>,
    homes: Query<&Home>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let doing = match &*tool {
        _ if let Some(share) = objects.arrival => format!("Arriving: {:.0}%", 100.0 * share),
        Tool::Hands => {
            format!("Exploring. Beds nearby: {}", homes.iter().map(|home| home.beds).sum::<u32>())
        }
        Tool::Sow([mother, father]) => format!("Click to sow a cross of {mother} and {father}"),
        Tool::Prefab(name) => format!("Click to build a {name}"),
        Tool::Road(None) => "Click where the road starts".into(),
        Tool::Road(Some(_)) => "Click where the road goes next".into(),
        Tool::Move(None) => "Click what to move".into(),
        Tool::Move(Some(_)) => "Click where to put it".into(),
        Tool::Demolish => "Click what to demolish or fell".into(),
    };
    let lines = [doing, preview.refusal.map_or(notice.0.clone(), String::from)];
    status.set_if_neq(Text(lines.join("\n").trim_end().to_owned()));
}
