//! The options of `wold preview`, checked against the model before anything opens.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy_wold::face::Face;
use bevy_wold::shading::Highlight;
use wold_core::{Error, Result, TextFile, closest_word};
use wold_face::{Rig, Speech};
use wold_mesh::tools::Scene;

use super::files::{FileRole, WatchedFiles};
use crate::values;

/// The slot that stands for all others.
const ANY_SLOT: &str = "*";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .glb or .gltf file
    pub(super) model: PathBuf,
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
    pub(super) sound: Option<PathBuf>,
    /// The face's rules, which reload on change
    #[arg(long, value_name = "F.toml")]
    rules: Option<PathBuf>,
    /// What its morph targets mean; this reloads on change too
    #[arg(long, value_name = "F.toml")]
    mapping: Option<PathBuf>,
    /// The moment of the speech or the film
    #[arg(long, value_name = "SECONDS", value_parser = values::not_negative, default_value = "0")]
    pub(super) time: f64,
    /// Degrees by which the model is turned
    #[arg(long, value_name = "DEGREES", value_parser = values::number, allow_hyphen_values = true, default_value = "0")]
    pub(super) yaw: f64,
    /// Frame only the meshes of a slot [default: a face with --mood or --speak, and else all]
    #[arg(long, value_name = "SLOT")]
    frame: Option<String>,
    /// Write a picture, with no window
    #[arg(short, long, value_name = "F.png")]
    pub(super) output: Option<PathBuf>,
    /// Replace the file even if it is of another kind, an input, or the source of an import
    #[arg(long, requires = "output")]
    pub(super) force: bool,
    /// In pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1280x720")]
    pub(super) size: [u32; 2],
}

impl Args {
    /// Whether any option asks for a face.
    pub(super) fn wants_face(&self) -> bool {
        let face_files = [&self.speak, &self.sound, &self.rules, &self.mapping];
        self.mood.is_some() || face_files.iter().any(|file| file.is_some())
    }

    /// The slot that `--frame` names, if it is given. It fails if the model has no such slot.
    pub(super) fn framed_slot(&self, scene: &Scene) -> Result<Option<&str>> {
        let Some(slot) = &self.frame else { return Ok(None) };
        self.check_slot(scene, slot)?;
        Ok(Some(slot))
    }

    /// Fails unless `slot` is `*` or the name of one of the model's materials.
    fn check_slot(&self, scene: &Scene, slot: &str) -> Result<()> {
        let known: BTreeSet<&str> = scene.materials.iter().map(|(name, _)| name.as_str()).collect();
        if slot == ANY_SLOT || known.contains(slot) {
            return Ok(());
        }
        Err(unknown_name(&self.model, "material slot", slot, known))
    }

    /// Reads the material, rules and mapping files.
    pub(super) fn read_files(&self, scene: &Scene) -> Result<WatchedFiles> {
        let highlight = self.highlight.as_deref().map(|name| match name {
            "none" => Highlight::None,
            "phong" => Highlight::Phong,
            _ => Highlight::CookTorrance,
        });
        let mut files = WatchedFiles::new(highlight);
        for option in &self.material {
            let (slot, file) = match option.split_once('=') {
                // A file may have `=` in its own name.
                Some(slot_and_file) if !Path::new(option).exists() => slot_and_file,
                _ => (ANY_SLOT, option.as_str()),
            };
            self.check_slot(scene, slot)?;
            files.add(FileRole::Material { slot: slot.into() }, Path::new(file))?;
        }
        if let Some(file) = &self.rules {
            files.add(FileRole::Rules, file)?;
        }
        if let Some(file) = &self.mapping {
            files.add(FileRole::Mapping, file)?;
        }
        Ok(files)
    }

    /// Reads the cues that `--speak` names, if it is given.
    pub(super) fn read_speech(&self) -> Result<Option<Arc<Speech>>> {
        let Some(file) = &self.speak else { return Ok(None) };
        Ok(Some(Arc::new(Speech::parse(&TextFile::read(file)?)?)))
    }

    /// The face that the options describe. A model with no morph targets for a face gets `None`,
    /// or an error if an option asks for one.
    pub(super) fn face(
        &self,
        scene: &Scene,
        files: &WatchedFiles,
        speech: Option<&Arc<Speech>>,
    ) -> Result<Option<Face>> {
        let target_names: Vec<Vec<&str>> = scene
            .geometries
            .iter()
            .map(|geometry| geometry.morphs.iter().map(|morph| morph.name.as_str()).collect())
            .collect();
        if let Err(error) = Rig::new(&self.model, &target_names, files.mapping()) {
            return if self.wants_face() { Err(error) } else { Ok(None) };
        }

        let rules = files.rules();
        let mood = self.mood.as_deref().unwrap_or("calm");
        let Some(still_face) = wold_face::Face::still(Arc::clone(&rules), mood) else {
            let file = self.rules.as_ref().unwrap_or(&self.model);
            let known = rules.moods().chain(rules.reactions()).collect();
            return Err(unknown_name(file, "mood or reaction", mood, known));
        };

        let mut face = Face::new(1);
        if self.output.is_some() {
            // A picture shows the mood at its fullest, at one moment of the speech.
            *face = still_face;
            if let Some(speech) = speech {
                face.speak(Arc::clone(speech));
                face.advance(self.time as f32);
            }
        } else {
            // A window shows a living face, which holds the mood or plays the reaction once.
            face.set_rules(rules);
            if let Some(name) = &self.mood {
                let is_mood = face.force_mood(Some(name));
                if !is_mood {
                    face.react(name);
                }
            }
        }
        Ok(Some(face))
    }
}

/// The error that `file` has no `what` called `typed`, with the closest or else all of the `known` names.
fn unknown_name(file: &Path, what: &str, typed: &str, known: BTreeSet<&str>) -> Error {
    let help = match closest_word(typed, known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("use one of: {}", Vec::from_iter(known).join(", ")),
    };
    Error::new(file, format!("there is no {what} `{typed}`"), help)
}
