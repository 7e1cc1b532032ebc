//! `wold preview`: one model, with material files or a face.

mod args;
mod camera;
mod face_panel;
mod files;
mod panel;
mod studio;

pub(crate) use args::Args;

use std::io::Cursor;
use std::path::Path;

use anyhow::Result;
use bevy::audio::Decodable;
use bevy::prelude::*;
use bevy_wold::objects::StandaloneModel;
use bevy_wold::prelude::*;
use wold_core::{Error, IoContext};
use wold_headless::{Backend, HeadlessApp};
use wold_mesh::tools::{GltfFile, authored_levels, take_mipmapped_images};

use self::camera::OrbitCamera;
use self::files::WatchedFiles;
use super::{picture, window};
use crate::output::{Output, model_files};

/// Before the camera is turned on, all must have been loaded for this many frames in a row.
/// Materials, rigs and shaders each take one or two more once the model is there.
const IDLE_FRAMES_WITHOUT_CAMERA: u32 = 21;
/// After that, every pipeline must have been compiled for this many frames in a row.
const IDLE_FRAMES_WITH_CAMERA: u32 = 2;

/// What a window and a picture both show.
struct Preview {
    model: StandaloneModel,
    /// How the model is turned.
    rotation: Quat,
    files: WatchedFiles,
    face: Option<Face>,
    orbit: OrbitCamera,
}

impl Preview {
    /// Adds the plugins and systems that a preview needs, and spawns the model.
    fn add_to(self, app: &mut App) {
        app.add_plugins((ShadingPlugin, VideoPlugin, FacePlugin))
            .insert_resource(self.files)
            .insert_resource(self.orbit)
            .add_systems(Update, (files::reload_and_apply, camera::place_camera));
        let transform = Transform::from_rotation(self.rotation);
        let mut model = app.world_mut().spawn((SlotMaterials::default(), transform));
        if let Some(face) = self.face {
            model.insert(face);
        }
        // The renderer is not there until the app starts.
        let mut pending = Some((model.id(), self.model));
        app.add_systems(Startup, move |mut commands: Commands| {
            if let Some((entity, model)) = pending.take() {
                commands.entity(entity).queue(model);
            }
        });
    }
}

/// Reads every file, so that errors come before anything opens, and then shows a window or writes a picture.
pub(super) fn run(args: &Args) -> Result<()> {
    if let Some(file) = &args.output {
        picture::check_path(file)?;
        Output::new(file, args.force).reading(model_files(&args.model)?).check()?;
    }
    let asset_folder = std::path::absolute(&args.model)?.with_file_name("");
    let mut scene = GltfFile::open_standalone(&args.model)?.read()?;
    for warning in &scene.warnings {
        eprintln!("warning: {warning}");
    }
    let files = args.read_files(&scene)?;
    let framed_slot = args.framed_slot(&scene)?;
    let speech = args.read_speech()?;
    let face = args.face(&scene, &files, speech.as_ref())?;
    let sound = args.sound.as_deref().map(read_sound).transpose()?;

    let is_transmissive = scene.materials.iter().any(|(_, material)| material.transmission > 0.0);
    let has_glass = is_transmissive || files.has_glass();
    let preview = Preview {
        rotation: Quat::from_rotation_y(args.yaw.to_radians() as f32),
        files,
        face,
        orbit: OrbitCamera::framing(&scene, framed_slot, args.wants_face(), args.yaw as f32),
        model: StandaloneModel {
            images: take_mipmapped_images(&mut scene, &args.model)?,
            levels: authored_levels(&scene.model),
            model: scene.model,
            geometries: scene.geometries,
            materials: scene.materials,
        },
    };

    if let Some(output) = &args.output {
        let build = |app: &mut App| preview.add_to(app);
        let mut headless = HeadlessApp::new(&asset_folder, args.size, Backend::Gpu, build)?;
        picture::freeze_time(headless.app.world_mut(), args.time);
        studio::spawn(headless.app.world_mut(), headless.camera, has_glass);
        wait_for_model(&mut headless)?;
        return picture::write(&mut headless, output);
    }
    let mut app = window::open(&asset_folder, args.size, default())?.app;
    preview.add_to(&mut app);
    let camera = app.world_mut().spawn(wold_headless::camera()).id();
    studio::spawn(app.world_mut(), camera, has_glass);
    panel::add_to(&mut app, speech, sound);
    window::run(app)
}

/// Reads a sound, and fails if Bevy's decoder refuses it. Bevy itself would panic on playing it.
fn read_sound(file: &Path) -> wold_core::Result<AudioSource> {
    type Decoder = <AudioSource as Decodable>::Decoder;
    let sound = AudioSource { bytes: std::fs::read(file).in_file(file)?.into() };
    if Decoder::new(Cursor::new(sound.clone())).is_err() {
        let help = "convert it: ffmpeg -i FILE line.ogg";
        return Err(Error::new(file, "this is not Ogg Vorbis", help));
    }
    Ok(sound)
}

/// Runs frames until the model can be drawn as it should.
fn wait_for_model(headless: &mut HeadlessApp) -> Result<()> {
    let run_until_idle = |headless: &mut HeadlessApp, frames: u32| {
        let mut idle_frames = 0;
        headless.run_until(|headless| {
            idle_frames = if headless.is_compiled() { idle_frames + 1 } else { 0 };
            idle_frames >= frames
        })
    };

    // Frames are much quicker with the camera off, so it waits until all has loaded.
    headless.activate(false);
    run_until_idle(headless, IDLE_FRAMES_WITHOUT_CAMERA)?;
    headless.activate(true);
    run_until_idle(headless, IDLE_FRAMES_WITH_CAMERA)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_that_only_starts_like_vorbis_is_refused_with_advice() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("line.ogg");
        std::fs::write(&file, b"OggS and then \x05vorbis, but no stream").unwrap();
        let message = read_sound(&file).unwrap_err().to_string();
        assert!(message.contains("line.ogg") && message.contains("ffmpeg"), "{message}");
    }
}
