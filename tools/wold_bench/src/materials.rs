//! Materials that fill the screen, a film's decoder, and many screens of one film.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_headless::{Backend, HeadlessApp};

use crate::run::{self, compare, median, outdo, report};

const SECONDS: f64 = 4.0;

pub(crate) fn run(scratch: &Path) -> Result<()> {
    shading(scratch)?;
    decoding(scratch)?;
    screens(scratch)
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1e3)
}

fn stage(scratch: &Path, backend: Backend) -> Result<HeadlessApp> {
    let mut stage = HeadlessApp::new(scratch, [1280, 720], backend, |app| {
        _ = app.add_plugins((ShadingPlugin, VideoPlugin))
    })?;
    stage
        .app
        .world_mut()
        .entity_mut(stage.camera)
        .insert((Transform::from_xyz(0.0, 0.0, 1.5), Msaa::Off));
    Ok(stage)
}

fn spawn<M: Material>(world: &mut World, ball: &Mesh3d, material: M) -> Entity {
    let material = MeshMaterial3d(world.resource_mut::<Assets<M>>().add(material));
    world.spawn((ball.clone(), material, Visibility::Hidden)).id()
}

/// Each has a colour map and a second one, under a sun with shadows, a lamp and an environment map.
fn shading(scratch: &Path) -> Result<()> {
    let mut stage = stage(scratch, Backend::Gpu)?;
    let world = stage.app.world_mut();
    let around =
        EnvironmentMapLight::solid_color(&mut world.resource_mut::<Assets<Image>>(), Color::WHITE);
    world.entity_mut(stage.camera).insert(around);
    world.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        Transform::default().looking_to(vec3(0.3, -0.4, -1.0), Vec3::Y),
    ));
    world.spawn((PointLight::default(), Transform::from_xyz(1.0, 1.0, 3.0)));
    let noise = image::RgbaImage::from_fn(512, 512, |_, _| fastrand::u32(..).to_le_bytes().into());
    let (ball, map) = (
        Mesh3d(world.add_asset(Sphere::new(1.0).mesh().uv(64, 32))),
        world.add_asset(Image::from_dynamic(noise.into(), false, default())),
    );
    let (base, mut shiny) = (StandardMaterial::from(map.clone()), CookTorrance::default());
    (shiny.rtnl, shiny.ramp, shiny.rim) = (Some(map.clone()), Some(CookTorrance::SKIN_RAMP), 0.3);
    let mut frames = vec![Vec::new(); 4];
    for round in 0..2 {
        // Glass gives the camera a depth prepass, so it comes last.
        let world = stage.app.world_mut();
        let pair = match round {
            0 => [
                spawn(world, &ball, shiny.clone().over(base.clone())),
                spawn(
                    world,
                    &ball,
                    StandardMaterial {
                        metallic_roughness_texture: Some(map.clone()),
                        ..base.clone()
                    },
                ),
            ],
            _ => [
                spawn(world, &ball, GlassMaterial::default()),
                spawn(
                    world,
                    &ball,
                    StandardMaterial {
                        specular_transmission: 1.0,
                        thickness: 1.0,
                        perceptual_roughness: 0.0,
                        ..default()
                    },
                ),
            ],
        };
        for (index, entity) in (0..3).flat_map(|_| pair.into_iter().enumerate()) {
            stage.app.world_mut().entity_mut(entity).insert(Visibility::Visible);
            let mut calm = 0;
            stage.run_until(|stage| {
                calm = if stage.is_compiled() { calm + 1 } else { 0 };
                calm == 3
            })?;
            for _ in 0..3 {
                frames[2 * round + index].push(timed(|| stage.frame())?);
            }
            stage.app.world_mut().entity_mut(entity).insert(Visibility::Hidden);
        }
    }
    let frames: Vec<f64> = frames.into_iter().map(median).collect();
    compare(
        "A frame of Cook-Torrance with all its parts, against StandardMaterial",
        "ms",
        [frames[0], frames[1]],
        1.1,
    );
    compare("Of glass, against Bevy's transmission", "ms", [frames[2], frames[3]], 1.1);
    Ok(())
}

fn decoding(scratch: &Path) -> Result<()> {
    let clip = format!(
        "mandelbrot=s=320x180:r=30,scale=1280:720,noise=alls=9:allf=t,trim=duration={SECONDS}"
    );
    run::run(
        scratch,
        &format!(
            "ffmpeg -v error -f lavfi -i {clip} -f lavfi -i sine=d={SECONDS} -c:v libx264 -preset ultrafast -crf 18 -pix_fmt yuv420p clip.mp4"
        ),
    )?;
    run::run(scratch, "wold material film clip.mp4 -o clip.wfilm")?;
    let bytes = std::fs::read(scratch.join("clip.wfilm"))?;
    let film = wold_film::Film::decode(&bytes, "clip.wfilm".as_ref())?;
    std::fs::write(scratch.join("clip.ivf"), film.to_ivf())?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        ours.push(
            1e3 * SECONDS
                / timed(|| Ok(film.decode_frames().try_for_each(|frame| frame.map(drop))?))?,
        );
        theirs.push(
            SECONDS
                / run::run(scratch, "ffmpeg -v error -threads 1 -i clip.ivf -f null -")?.seconds,
        );
    }
    outdo(
        &format!(
            "Decoding 720p of {:.1} Mbit/s on one core, against real time",
            bytes.len() as f64 * 8e-6 / SECONDS
        ),
        "×",
        [median(ours), 1.0],
        2.0,
    );
    report("The same by ffmpeg -threads 1", &format!("{:.1} ×", median(theirs)));
    Ok(())
}

fn screens(scratch: &Path) -> Result<()> {
    let mut stage = stage(scratch, Backend::NoOp)?;
    let world = stage.app.world_mut();
    let film = world.load_asset("clip.wfilm");
    let all = Vec::from_iter((0..16).map(|index| {
        // Each has a material of its own.
        let look = (
            Mesh3d(world.add_asset(Rectangle::new(0.3, 0.2))),
            MeshMaterial3d(
                world.add_asset::<VideoMaterial>(Video::new(film.clone()).over(default())),
            ),
        );
        (
            look,
            Transform::from_xyz(
                0.35 * (index % 4) as f32 - 0.5,
                0.25 * (index / 4) as f32 - 0.4,
                0.0,
            ),
        )
    }));
    let mut frames = [Vec::new(), Vec::new()];
    for (index, count) in (0..3).flat_map(|_| [16, 1].into_iter().enumerate()) {
        let spawned = Vec::from_iter(stage.app.world_mut().spawn_batch(all[..count].to_vec()));
        stage.run_until(|stage| {
            stage.is_compiled()
                && stage.app.world().resource::<Films>().decoded_frames().first() > Some(&3)
        })?;
        for _ in 0..90 {
            frames[index].push(timed(|| stage.frame())?);
            std::thread::sleep(Duration::from_millis(12));
        }
        spawned.into_iter().for_each(|entity| _ = stage.app.world_mut().despawn(entity));
    }
    compare(
        "A frame with 16 screens of one film, against one, on the no-op GPU",
        "ms",
        frames.map(median),
        1.2,
    );
    Ok(())
}
