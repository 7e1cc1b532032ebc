//! The options that place the camera: `--from`, `--to` and `--camera`.

use anyhow::{Result, ensure};
use bevy::camera::PerspectiveProjection;
use bevy::math::DVec3;
use wold_bake::{Focus, View};
use wold_baked::BakedWorld;
use wold_core::{Error, closest_word};
use wold_headless::Pose;

use crate::on_demand::WorldToRead;
use crate::values::numbers;

/// The most metres from the origin, along any axis, at which a camera or its target may be.
const MAX_COORDINATE: f64 = 1e9;

#[derive(clap::Args, Default)]
pub(super) struct PoseArgs {
    /// Where the camera is
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true, requires = "to")]
    from: Option<[f64; 3]>,
    /// What it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true, requires = "from")]
    to: Option<[f64; 3]>,
    /// A [[camera]] of world.toml [default: the first, or else an overview]
    #[arg(long, value_name = "NAME", conflicts_with = "from")]
    camera: Option<String>,
}

impl PoseArgs {
    /// Whether any option places the camera.
    pub(super) fn is_given(&self) -> bool {
        self.from.is_some() || self.camera.is_some()
    }

    /// The pose, and a bake of `source` that has all that a picture of `size` pixels shows from there.
    pub(super) fn read_view(
        &self,
        source: &mut WorldToRead,
        [_, height]: [u32; 2],
    ) -> Result<(BakedWorld, Pose)> {
        let coarse = source.read(&Focus { has_distant_ground: true, ..Focus::default() })?;
        let pose = self.resolve(&coarse)?;
        if !source.is_on_demand() {
            return Ok((coarse, pose));
        }
        let focal_pixels = height as f32 / 2.0 / (PerspectiveProjection::default().fov / 2.0).tan();
        let view = View { position: pose.from, focal_pixels };
        Ok((source.read(&Focus { view: Some(view), ..Focus::default() })?, pose))
    }

    /// The pose that the options give, or else that of the world's first camera, or else an overview.
    pub(super) fn resolve(&self, world: &BakedWorld) -> Result<Pose> {
        let pose = if let Some((from, to)) = self.from.zip(self.to) {
            Pose { from: from.into(), to: to.into() }
        } else if let Some(name) = &self.camera {
            named_camera(world, name)?
        } else if let Some(camera) = world.manifest().cameras.first() {
            Pose { from: camera.from.into(), to: camera.to.into() }
        } else {
            return Ok(overview(world));
        };
        ensure!(
            pose.from != pose.to,
            "--from and --to are the same place\n  help: move one of them"
        );
        let farthest = pose.from.abs().max(pose.to.abs()).max_element();
        ensure!(
            farthest < MAX_COORDINATE,
            "the camera is too far away\n  help: keep within 1,000,000 km"
        );
        Ok(pose)
    }
}

/// The pose of the world's camera called `name`. The error suggests a name that it has.
fn named_camera(world: &BakedWorld, name: &str) -> wold_core::Result<Pose> {
    let cameras = &world.manifest().cameras;
    if let Some(camera) = cameras.iter().find(|camera| camera.name == name) {
        return Ok(Pose { from: camera.from.into(), to: camera.to.into() });
    }
    let names: Vec<&str> = cameras.iter().map(|camera| camera.name.as_str()).collect();
    let help = match closest_word(name, names.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None if names.is_empty() => "add a [[camera]] to world.toml".into(),
        None => format!("use one of: {}", names.join(", ")),
    };
    Err(Error::new(world.folder(), format!("there is no camera `{name}`"), help))
}

/// A view of all of a world, from the south.
fn overview(world: &BakedWorld) -> Pose {
    let manifest = world.manifest();
    let [x, z] = manifest.grid.position(manifest.grid.samples.first);
    let [width, depth] = manifest.grid.size();
    let [low, high] = manifest.height_range.map(f64::from);
    let span = width.max(depth).max(high - low);
    let to = DVec3::new(x + width / 2.0, low + 0.45 * (high - low), z + depth / 2.0);
    let offset = DVec3::new(0.2 * width, 0.55 * (high - low) + 0.05 * span, 0.54 * span);
    Pose { from: to + offset, to }
}
