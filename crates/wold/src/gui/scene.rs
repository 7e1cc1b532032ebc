//! The world and camera that every drawing command shows.

use anyhow::{Result, ensure};
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;
use wold_core::{Error, closest_word};
use wold_format::{MANIFEST_FILE, sections};
use wold_headless::Pose;

use crate::values::numbers;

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
    pub(super) fn resolve(&self, world: &BakedWorld) -> Result<Pose> {
        let cameras = &world.manifest().cameras;
        let camera = match &self.camera {
            None => cameras.first(),
            Some(name) => {
                Some(cameras.iter().find(|camera| camera.name == *name).ok_or_else(|| {
                    let names: Vec<&str> =
                        cameras.iter().map(|camera| camera.name.as_str()).collect();
                    let help = match closest_word(name, names.iter().copied()) {
                        Some(word) => format!("did you mean `{word}`?"),
                        None if names.is_empty() => "add a [[camera]] to world.toml".into(),
                        None => format!("use one of: {}", names.join(", ")),
                    };
                    Error::new(world.folder(), format!("there is no camera `{name}`"), help)
                })?)
            }
        };
        let Some((from, to)) =
            self.from.zip(self.to).or(camera.map(|camera| (camera.from, camera.to)))
        else {
            return Ok(overview(world));
        };
        ensure!(from != to, "--from and --to are the same place\n  help: move one of them");
        ensure!(
            from.iter().chain(&to).all(|v| v.abs() < 1e9),
            "the camera is too far away\n  help: keep within 1,000,000 km"
        );
        Ok(Pose { from: from.into(), to: to.into() })
    }
}

/// A world's own budgets, or else `mebibytes` shared out among all pools.
pub(super) fn budgets(world: &BakedWorld, mebibytes: Option<f64>) -> Result<Budgets> {
    let mut budgets = Budgets::default();
    let Some(mebibytes) = mebibytes else { return Ok(budgets) };
    let all = (mebibytes * 1_048_576.0) as u64;
    let (has_objects, has_plants) = (
        world.manifest().object_count() > 0,
        world.manifest().section(sections::VEGETATION).is_some(),
    );
    let terrain = (all / 4
        * if has_objects {
            2
        } else if has_plants {
            3
        } else {
            4
        })
    .max(Limits::MIN_TERRAIN_BYTES)
    .min(all);
    let twentieths = match (has_objects, has_plants) {
        (false, true) => [0, 0, 20, 0],
        (true, true) => [6, 6, 7, 1],
        (_, false) => [9, 10, 0, 1],
    };
    let pools = [Pool::MESHES, Pool::TEXTURES, Pool::VEGETATION, Pool::GAME];
    let mut shares =
        [0, 1, 2, 3].map(|index| (pools[index], (all - terrain) / 20 * twentieths[index]));
    shares[0].1 += (all - terrain) % 20;
    for (pool, hard) in shares.into_iter().chain([(Pool::TERRAIN, terrain)]) {
        let refuse =
            |error| anyhow::anyhow!("--budget {mebibytes}: {error}\n  help: give a larger one");
        budgets.set(pool, Limits { soft: hard, hard }).map_err(refuse)?;
    }
    Ok(budgets)
}

/// Adds Wold, and the world in the app's asset folder.
pub fn show_world(app: &mut App) {
    app.add_plugins(WoldPlugins).init_resource::<FloatingOrigin>().add_systems(
        Startup,
        |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(WoldWorld(assets.load(MANIFEST_FILE)));
        },
    );
}
