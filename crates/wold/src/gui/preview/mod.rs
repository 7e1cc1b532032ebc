//! `wold preview`: one model, with material files or a face.

mod files;
mod panel;
mod studio;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bevy::asset::{AssetPath, RecursiveDependencyLoadState};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use bevy_wold::shading::Highlight;
use wold_core::{Error, TextFile, closest_word};
use wold_face::{Rig, Speech};
use wold_mesh::tools::{GltfFile, Scene};

use self::files::{Files, Role};
use super::{Backend, HeadlessApp, shot, window};
use crate::output::{Output, model_files};
use crate::values;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .glb or .gltf file
    model: PathBuf,
    /// For one slot or for all; it may be given several times, and reloads on change
    #[arg(long, value_name = "[SLOT=]F.toml")]
    material: Vec<String>,
    /// Replaces each Cook-Torrance material's own
    #[arg(long, value_parser = ["none", "phong", "cook-torrance"])]
    highlight: Option<String>,
    /// A mood or a reaction
    #[arg(long, value_name = "NAME")]
    mood: Option<String>,
    /// Rhubarb's TSV or JSON, or timed visemes
    #[arg(long, value_name = "CUES")]
    speak: Option<PathBuf>,
    /// An Ogg Vorbis file, which the window plays with the cues or without
    #[arg(long, value_name = "F.ogg", conflicts_with = "output")]
    sound: Option<PathBuf>,
    /// The face's rules, which reload on change
    #[arg(long, value_name = "F.toml")]
    rules: Option<PathBuf>,
    /// Likewise, what its morph targets mean
    #[arg(long, value_name = "F.toml")]
    mapping: Option<PathBuf>,
    /// The moment of the speech or the film
    #[arg(long, value_name = "SECONDS", value_parser = values::not_negative, default_value = "0")]
    time: f64,
    /// Degrees by which the model is turned
    #[arg(long, value_name = "DEGREES", value_parser = values::number, allow_hyphen_values = true, default_value = "0")]
    yaw: f64,
    /// Frame only the meshes of a slot [default: a face with --mood or --speak, and else all]
    #[arg(long, value_name = "SLOT")]
    frame: Option<String>,
    /// Write a picture, with no window
    #[arg(short, long, value_name = "F.png")]
    output: Option<PathBuf>,
    /// Replace the file even if it is of another kind, an input, or the source of an import
    #[arg(long, requires = "output")]
    force: bool,
    /// In pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1280x720")]
    size: [u32; 2],
}

fn unknown<'a>(
    file: &std::path::Path,
    what: &str,
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Error {
    let known = Vec::from_iter(std::collections::BTreeSet::from_iter(known));
    let help = closest_word(typed, known.iter().copied())
        .map_or(format!("use one of: {}", known.join(", ")), |word| {
            format!("did you mean `{word}`?")
        });
    Error::new(file, format!("there is no {what} `{typed}`"), help)
}

impl Args {
    fn wants_face(&self) -> bool {
        self.mood.is_some()
            || [&self.speak, &self.sound, &self.rules, &self.mapping]
                .iter()
                .any(|file| file.is_some())
    }

    fn slot(&self, scene: &Scene, name: &str) -> wold_core::Result<String> {
        let names = || scene.materials.iter().map(|(name, _)| name.as_str());
        if name == "*" || names().any(|own| own == name) {
            Ok(name.into())
        } else {
            Err(unknown(&self.model, "material slot", name, names()))
        }
    }

    /// Reads every file, so that a fault is told before anything opens.
    fn files(&self, scene: &Scene) -> wold_core::Result<Files> {
        let materials = self.material.iter().map(|given| {
            let (slot, file) = given
                .split_once('=')
                .filter(|_| !std::path::Path::new(given).exists())
                .unwrap_or(("*", given));
            Ok((Role::Material(self.slot(scene, slot)?), PathBuf::from(file)))
        });
        let others = [(Role::Rules, &self.rules), (Role::Mapping, &self.mapping)]
            .into_iter()
            .filter_map(|(role, file)| Some(Ok((role, file.clone()?))));
        let highlight = self.highlight.as_deref().map(|name| match name {
            "none" => Highlight::None,
            "phong" => Highlight::Phong,
            _ => Highlight::CookTorrance,
        });
        Files::read(materials.chain(others).collect::<wold_core::Result<_>>()?, highlight)
    }

    /// `None` for a model that has none, unless one is asked for.
    fn face(
        &self,
        scene: &Scene,
        files: &Files,
        speech: Option<&Arc<Speech>>,
    ) -> wold_core::Result<Option<Face>> {
        let names: Vec<Vec<&str>> = scene
            .geometries
            .iter()
            .map(|geometry| geometry.morphs.iter().map(|morph| morph.name.as_str()).collect())
            .collect();
        if let Err(fault) = Rig::new(&self.model, &names, files.mapping()) {
            return if self.wants_face() { Err(fault) } else { Ok(None) };
        }
        let (rules, mut face) = (files.rules(), Face::new(1));
        let name = self.mood.as_deref().unwrap_or("calm");
        let still = wold_face::Face::still(Arc::clone(&rules), name).ok_or_else(|| {
            unknown(
                self.rules.as_ref().unwrap_or(&self.model),
                "mood or reaction",
                name,
                rules.moods().chain(rules.reactions()),
            )
        })?;
        if self.output.is_none() {
            face.set_rules(rules);
            self.mood.iter().for_each(|name| _ = face.force_mood(Some(name)) || face.react(name));
        } else {
            *face = still;
            if let Some(speech) = speech {
                face.speak(Arc::clone(speech));
                face.advance(self.time as f32);
            }
        }
        Ok(Some(face))
    }
}

pub(super) fn run(args: &Args) -> Result<()> {
    if let Some(file) = &args.output {
        shot::check_output(file)?;
        Output::new(file, args.force).reading(model_files(&args.model)?).check()?;
    }
    let folder = std::path::absolute(&args.model)?.with_file_name("");
    let scene = GltfFile::open(&args.model, &args.model.with_file_name(""))?.read()?;
    let (files, framed) =
        (args.files(&scene)?, args.frame.as_ref().map(|slot| args.slot(&scene, slot)).transpose()?);
    let speech = args
        .speak
        .as_ref()
        .map(|file| Speech::parse(&TextFile::read(file)?).map(Arc::new))
        .transpose()?;
    let (face, sound) = (
        args.face(&scene, &files, speech.as_ref())?,
        args.sound.as_deref().map(files::sound).transpose()?,
    );
    let view = studio::View::of(&scene, framed.as_deref(), args.wants_face(), args.yaw as f32);
    let (path, has_glass) = (
        AssetPath::from(PathBuf::from(args.model.file_name().unwrap_or_default())),
        files.has_glass() || scene.materials.iter().any(|material| material.1.transmission > 0.0),
    );
    let build = |app: &mut App| {
        app.add_plugins((ShadingPlugin, VideoPlugin, FacePlugin))
            .insert_resource(files)
            .insert_resource(view)
            .add_systems(Update, (files::follow, studio::aim));
        let world = app.world_mut();
        let model =
            world.resource::<AssetServer>().load(GltfAssetLabel::Scene(0).from_asset(path.clone()));
        let mut entity = world.spawn((
            WorldAssetRoot(model),
            SlotMaterials::default(),
            Transform::from_rotation(Quat::from_rotation_y(args.yaw.to_radians() as f32)),
        ));
        if let Some(face) = face {
            entity.insert(face);
        }
    };
    let Some(output) = &args.output else {
        let (mut app, _) = window::open(&folder, args.size)?;
        build(&mut app);
        let camera = app.world_mut().spawn(super::camera()).id();
        studio::furnish(app.world_mut(), camera, has_glass);
        panel::add(&mut app, speech, sound);
        return window::run(app);
    };
    let mut stage = HeadlessApp::new(&folder, args.size, Backend::Gpu, build)?;
    let world = stage.app.world_mut();
    world.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    world.resource_mut::<Time<Virtual>>().advance_by(Duration::from_secs_f64(args.time));
    world.resource_mut::<Films>().is_exact = true;
    studio::furnish(world, stage.camera, has_glass);
    let model = world.query::<&WorldAssetRoot>().single(world)?.0.clone();
    let state = |stage: &HeadlessApp| {
        stage.app.world().resource::<AssetServer>().recursive_dependency_load_state(&model)
    };
    // The camera waits, since frames are costly; and materials, rigs and shaders each take one or two.
    for is_active in [false, true] {
        stage.activate(is_active);
        let mut calm = 0;
        stage.run_until(|stage| {
            calm = if state(stage).is_loading() || !stage.is_compiled() { 0 } else { calm + 1 };
            calm > if is_active { 1 } else { 20 }
        })?;
    }
    if let RecursiveDependencyLoadState::Failed(cause) = state(&stage) {
        return Err(Error::new(
            &args.model,
            cause,
            "export it again, without compression or quantization",
        )
        .into());
    }
    shot::write(&mut stage, output)
}
