//! Materials that fill the screen, a film's decoder, and many screens of one film.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbaImage;
use wold_film::Film;
use wold_headless::{Backend, HeadlessApp};

use crate::process::execute;
use crate::table::{compare, compare_rates, report};
use crate::timing::{median, run_until_steady, time_frame};

/// The length of the test clip.
const CLIP_SECONDS: f64 = 4.0;

pub(crate) fn run(scratch: &Path) -> Result<()> {
    measure_shading(scratch)?;
    measure_decoding(scratch)?;
    measure_screens(scratch)
}

/// An app whose camera is 1.5 m from the origin, where a ball of radius 1 m fills the picture.
fn close_up(scratch: &Path, backend: Backend) -> Result<HeadlessApp> {
    let mut app = HeadlessApp::new(scratch, [1280, 720], backend, |app| {
        app.add_plugins((ShadingPlugin, VideoPlugin));
    })?;
    let place = Transform::from_xyz(0.0, 0.0, 1.5);
    app.app.world_mut().entity_mut(app.camera).insert((place, Msaa::Off));
    Ok(app)
}

/// Adds a sun with shadows, a lamp and an environment map.
fn add_lights(app: &mut HeadlessApp) {
    let world = app.app.world_mut();
    let surroundings = EnvironmentMapLight::solid_color(&mut world.resource_mut(), Color::WHITE);
    world.entity_mut(app.camera).insert(surroundings);
    world.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        Transform::default().looking_to(vec3(0.3, -0.4, -1.0), Vec3::Y),
    ));
    world.spawn((PointLight::default(), Transform::from_xyz(1.0, 1.0, 3.0)));
}

fn spawn_hidden<M: Material>(app: &mut HeadlessApp, mesh: &Mesh3d, material: M) -> Entity {
    let world = app.app.world_mut();
    let material = MeshMaterial3d(world.resource_mut::<Assets<M>>().add(material));
    world.spawn((mesh.clone(), material, Visibility::Hidden)).id()
}

/// The median frame with each of two hidden entities showing. They take three turns of three frames.
fn time_in_turns(app: &mut HeadlessApp, entities: [Entity; 2]) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..3 {
        for (entity, times) in entities.into_iter().zip(&mut times) {
            app.app.world_mut().entity_mut(entity).insert(Visibility::Visible);
            run_until_steady(app, 3, |app| app.is_compiled())?;
            for _ in 0..3 {
                times.push(time_frame(app)?);
            }
            app.app.world_mut().entity_mut(entity).insert(Visibility::Hidden);
        }
    }
    Ok(times.map(median))
}

fn measure_shading(scratch: &Path) -> Result<()> {
    let mut app = close_up(scratch, Backend::Gpu)?;
    add_lights(&mut app);
    let world = app.app.world_mut();
    let noise = RgbaImage::from_fn(512, 512, |_, _| fastrand::u32(..).to_le_bytes().into());
    let ball = Mesh3d(world.add_asset(Sphere::new(1.0).mesh().uv(64, 32)));
    let map: Handle<Image> = world.add_asset(Image::from_dynamic(noise.into(), false, default()));

    // Each of these has a colour map and a second map.
    let base = StandardMaterial::from(map.clone());
    let ramp = Some(CookTorrance::SKIN_RAMP);
    let cook_torrance = CookTorrance { rtnl: Some(map.clone()), ramp, rim: 0.3, ..default() };
    let ours = spawn_hidden(&mut app, &ball, cook_torrance.over(base.clone()));
    let standard = StandardMaterial { metallic_roughness_texture: Some(map), ..base };
    let theirs = spawn_hidden(&mut app, &ball, standard);
    let frames = time_in_turns(&mut app, [ours, theirs])?;
    let what = "A frame of Cook-Torrance with all its parts, against StandardMaterial";
    compare(what, "ms", frames, 1.1);

    // Glass gives the camera a depth prepass, so it comes last.
    let ours = spawn_hidden(&mut app, &ball, GlassMaterial::default());
    let transmissive = StandardMaterial {
        specular_transmission: 1.0,
        thickness: 1.0,
        perceptual_roughness: 0.0,
        ..default()
    };
    let theirs = spawn_hidden(&mut app, &ball, transmissive);
    let frames = time_in_turns(&mut app, [ours, theirs])?;
    compare("Of glass, against Bevy's transmission", "ms", frames, 1.1);
    Ok(())
}

/// Makes `clip.wfilm`, a noisy 720p film with a tone.
fn make_film(scratch: &Path) -> Result<()> {
    let picture = "mandelbrot=s=320x180:r=30,scale=1280:720,noise=alls=9:allf=t";
    let inputs = format!(
        "-f lavfi -i {picture},trim=duration={CLIP_SECONDS} -f lavfi -i sine=d={CLIP_SECONDS}"
    );
    let encoding = "-c:v libx264 -preset ultrafast -crf 18 -pix_fmt yuv420p";
    execute(scratch, &format!("ffmpeg -v error {inputs} {encoding} clip.mp4"))?;
    execute(scratch, "wold material film clip.mp4 -o clip.wfilm")?;
    Ok(())
}

fn measure_decoding(scratch: &Path) -> Result<()> {
    make_film(scratch)?;
    let bytes = fs::read(scratch.join("clip.wfilm"))?;
    let film = Film::decode(&bytes, "clip.wfilm".as_ref())?;
    fs::write(scratch.join("clip.ivf"), film.to_ivf())?;

    // These are how many times faster than real time each decoder is.
    let mut ours = Vec::new();
    let mut ffmpegs = Vec::new();
    for _ in 0..3 {
        let start = Instant::now();
        for frame in film.decode_frames() {
            frame?;
        }
        ours.push(CLIP_SECONDS / start.elapsed().as_secs_f64());
        let ffmpeg = execute(scratch, "ffmpeg -v error -threads 1 -i clip.ivf -f null -")?;
        ffmpegs.push(CLIP_SECONDS / ffmpeg.seconds);
    }

    let megabits = bytes.len() as f64 * 8e-6 / CLIP_SECONDS;
    let what = format!("Decoding 720p of {megabits:.1} Mbit/s on one core, against real time");
    compare_rates(&what, "×", [median(ours), 1.0], 2.0);
    report("The same by ffmpeg -threads 1", &format!("{:.1} ×", median(ffmpegs)));
    Ok(())
}

/// Shows the film that [`measure_decoding`] has made.
fn measure_screens(scratch: &Path) -> Result<()> {
    let mut app = close_up(scratch, Backend::NoOp)?;
    let world = app.app.world_mut();
    let film = world.load_asset("clip.wfilm");
    // They are four by four, and each has a mesh and a material of its own.
    let mut screens = Vec::new();
    for index in 0..16 {
        let mesh = Mesh3d(world.add_asset(Rectangle::new(0.3, 0.2)));
        let material = world.add_asset::<VideoMaterial>(Video::new(film.clone()).over(default()));
        let x = 0.35 * (index % 4) as f32 - 0.5;
        let y = 0.25 * (index / 4) as f32 - 0.4;
        screens.push((mesh, MeshMaterial3d(material), Transform::from_xyz(x, y, 0.0)));
    }

    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..3 {
        for (count, times) in [16, 1].into_iter().zip(&mut times) {
            let spawned =
                Vec::from_iter(app.app.world_mut().spawn_batch(screens[..count].to_vec()));
            app.run_until(|app| app.is_compiled() && is_playing(app))?;
            for _ in 0..90 {
                times.push(time_frame(&mut app)?);
                std::thread::sleep(Duration::from_millis(12));
            }
            for screen in spawned {
                app.app.world_mut().despawn(screen);
            }
        }
    }
    let what = "A frame with 16 screens of one film, against one, on the no-op GPU";
    compare(what, "ms", times.map(median), 1.2);
    Ok(())
}

/// Whether the film's decoder has got past its first frames.
fn is_playing(app: &HeadlessApp) -> bool {
    app.app.world().resource::<Films>().decoded_frames().first().is_some_and(|&frames| frames > 3)
}
