//! The files that a preview follows. One that breaks leaves its last good version showing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bevy::prelude::*;
use bevy_wold::face::{FaceMapping, FaceRules};
use bevy_wold::prelude::*;
use bevy_wold::shading::{Highlight, MaterialFile, image};
use bevy_wold::video::Film;
use wold_core::{Error, IoContext, Result, TextFile};
use wold_face::{Mapping, Rules};
use wold_material::{FILM_EXTENSION, FileUsage, MaterialDefinition, Texture};

pub(super) enum Role {
    /// For a slot.
    Material(String),
    Rules,
    Mapping,
}

#[derive(Clone)]
enum Contents {
    Material(MaterialDefinition, Vec<(FileUsage, Texture)>, Option<wold_film::Film>),
    Rules(Arc<Rules>),
    Mapping(Mapping),
}

/// Each file that was read, and when it had last changed.
type Stamps = Vec<(PathBuf, Option<SystemTime>)>;

fn changed(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).and_then(|file| file.modified()).ok()
}

struct Followed {
    role: Role,
    file: PathBuf,
    stamps: Stamps,
    contents: Contents,
    fault: Option<Error>,
}

#[derive(Resource)]
pub(super) struct Files {
    /// What replaces each material's own.
    pub(super) highlight: Option<Highlight>,
    /// Whether the model lacks the latest.
    pub(super) is_stale: bool,
    followed: Vec<Followed>,
}

fn read(role: &Role, file: &Path, stamps: &mut Stamps) -> Result<Contents> {
    *stamps = vec![(file.into(), changed(file))];
    let text = TextFile::read(file)?;
    let (definition, named) = match role {
        Role::Rules => return Ok(Contents::Rules(Rules::parse(&text)?.into())),
        Role::Mapping => return Mapping::parse(&text).map(Contents::Mapping),
        Role::Material(_) => MaterialDefinition::parse(&text)?,
    };
    let (mut textures, mut film) = (Vec::new(), None);
    for (usage, written) in named {
        let path = wold_material::resolve(&std::path::absolute(file).in_file(file)?, &written);
        stamps.push((path.clone(), changed(&path)));
        let bytes = match usage == FileUsage::Film
            && path.extension().is_none_or(|ending| ending != FILM_EXTENSION)
        {
            true => wold_film::convert(&path)?,
            false => fs::read(&path).in_file(&path)?,
        };
        match usage {
            FileUsage::Film => film = Some(wold_film::Film::decode(&bytes, &path)?),
            _ => textures
                .push((usage, Texture::new(usage, &wold_material::decode(usage, &bytes, &path)?))),
        }
    }
    Ok(Contents::Material(definition, textures, film))
}

/// Bevy panics on a sound that it cannot decode.
pub(super) fn sound(file: &Path) -> Result<AudioSource> {
    let bytes = fs::read(file).in_file(file)?;
    let is_vorbis =
        bytes.starts_with(b"OggS") && bytes.windows(7).any(|word| word == b"\x05vorbis");
    is_vorbis.then(|| AudioSource { bytes: bytes.into() }).ok_or_else(|| {
        Error::new(file, "this is not Ogg Vorbis", "convert it: ffmpeg -i FILE line.ogg")
    })
}

impl Files {
    pub(super) fn read(all: Vec<(Role, PathBuf)>, highlight: Option<Highlight>) -> Result<Self> {
        let followed = all.into_iter().map(|(role, file)| {
            let mut stamps = Stamps::new();
            Ok(Followed {
                contents: read(&role, &file, &mut stamps)?,
                role,
                file,
                stamps,
                fault: None,
            })
        });
        Ok(Self { highlight, is_stale: true, followed: followed.collect::<Result<_>>()? })
    }

    fn contents(&self) -> impl Iterator<Item = &Contents> {
        self.followed.iter().map(|one| &one.contents)
    }

    pub(super) fn rules(&self) -> Arc<Rules> {
        self.contents()
            .find_map(
                |one| if let Contents::Rules(rules) = one { Some(Arc::clone(rules)) } else { None },
            )
            .unwrap_or_default()
    }

    pub(super) fn mapping(&self) -> Option<&Mapping> {
        self.contents()
            .find_map(|one| if let Contents::Mapping(mapping) = one { Some(mapping) } else { None })
    }

    pub(super) fn has_glass(&self) -> bool {
        self.contents()
            .any(|one| matches!(one, Contents::Material(MaterialDefinition::Glass(_), ..)))
    }

    pub(super) fn faults(&self) -> impl Iterator<Item = &Error> {
        self.followed.iter().filter_map(|one| one.fault.as_ref())
    }
}

pub(super) fn follow(
    mut files: ResMut<Files>,
    model: Single<(&mut SlotMaterials, Option<&mut Face>)>,
    assets: Res<AssetServer>,
) {
    let (Files { highlight, is_stale, followed }, (mut slots, mut face)) =
        (&mut *files, model.into_inner());
    for one in followed
        .iter_mut()
        .filter(|one| one.stamps.iter().any(|(file, stamp)| changed(file) != *stamp))
    {
        one.fault = read(&one.role, &one.file, &mut one.stamps)
            .map(|new| (one.contents, *is_stale) = (new, true))
            .err();
        one.fault.iter().for_each(|fault| eprintln!("warning: {fault}"));
    }
    for one in followed.iter().filter(|_| *is_stale) {
        match (&one.role, one.contents.clone(), &mut face) {
            (Role::Material(slot), Contents::Material(mut definition, textures, film), _) => {
                if let (MaterialDefinition::CookTorrance(shiny), Some(highlight)) =
                    (&mut definition, *highlight)
                {
                    shiny.highlight = highlight;
                }
                let mut files: BTreeMap<_, _> = textures
                    .into_iter()
                    .map(|(usage, texture)| (usage, assets.add(image(texture)).untyped()))
                    .collect();
                files.extend(
                    film.and_then(|film| Film::new(film, |_, plane| assets.add(plane)).ok())
                        .map(|film| (FileUsage::Film, assets.add(film).untyped())),
                );
                slots.0.insert(slot.clone(), assets.add(MaterialFile { definition, files }));
            }
            (_, Contents::Rules(rules), Some(face)) => {
                face.rules = Some(assets.add(FaceRules(rules)))
            }
            (_, Contents::Mapping(mapping), Some(face)) => {
                face.mapping = Some(assets.add(FaceMapping(mapping)))
            }
            _ => {}
        }
    }
    *is_stale = false;
}
