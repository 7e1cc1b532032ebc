//! Tests that really render. They fail, rather than skip, where there is no graphics adapter.

mod commands;
mod ground;
mod lighting;
#[expect(dead_code, reason = "it is shared with the tests that need no Bevy")]
#[path = "../cli/support.rs"]
mod support;

use std::time::Duration;

use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold::gui::{Backend, Pose, Stage};

use crate::support::Desk;

/// The baked world in `folder`, with no sky, against black. Each frame is a thirtieth of a second.
fn stage(desk: &Desk, folder: &str, size: [u32; 2], show: DebugView) -> Stage {
    let mut stage = Stage::new(&desk.path(folder), size, Backend::Gpu, |app| {
        app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>())
            .init_resource::<FloatingOrigin>()
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(33)));
    })
    .unwrap();
    let world = stage.app.world_mut();
    world.resource_mut::<TerrainSettings>().show = show;
    world.spawn(WoldWorld(world.load_asset("world.wold")));
    world.entity_mut(stage.camera).insert((Msaa::Off, Tonemapping::None, DebandDither::Disabled));
    stage
}

fn pose(from: [f64; 3], to: [f64; 3]) -> Pose {
    Pose { from: DVec3::from(from), to: DVec3::from(to) }
}

fn settled_picture(stage: &mut Stage, pose: Pose) -> RgbImage {
    stage.look(pose);
    stage.settle().unwrap();
    stage.picture().unwrap()
}

/// The mean difference of two pictures' channels, from 0 to 255.
fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

fn black_pixels(picture: &RgbImage) -> usize {
    picture.pixels().filter(|pixel| pixel.0 == [0; 3]).count()
}
