//! What designers paint over the rules: materials, and the probability of vegetation.
//!
//! Each painted sector has a file of its own, apart from its ground, with a channel for each name.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use glam::DVec2;
use rayon::prelude::*;
use wold_core::noise::{mix, smoothstep};
use wold_core::{Error, FileFormat, IoContext, Raster, Rect, Result, closest_word};
use wold_terrain::Weights;
use wold_terrain::codec::{decode_map, encode_map};

use crate::SourceWorld;
use crate::save::Save;

pub(crate) const FORMAT: FileFormat = FileFormat {
    magic: *b"WOLDPANT",
    version: 1,
    name: "paint",
    mend: "restore it from version control, or delete it and paint there again",
};
/// A stroke has its full effect within this share of its radius.
const HARDNESS: f32 = 0.8;
const MATERIAL: &str = "material/";
const VEGETATION: &str = "vegetation/";

pub(crate) fn path([x, z]: [i32; 2]) -> PathBuf {
    Path::new("terrain").join("paint").join(format!("{x}_{z}.wpaint"))
}

/// A value and its opacity at each sample, by channel. The materials' opacities add up to at most 1.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Paint(BTreeMap<String, Raster<[u8; 2]>>);

impl Paint {
    /// A vegetation layer's probability and its opacity, if any is painted.
    pub fn of_vegetation(&self, name: &str) -> Option<&Raster<[u8; 2]>> {
        self.0.get(&format!("{VEGETATION}{name}"))
    }

    /// Lays the painted materials over those of the rules.
    pub fn lay_materials(&self, world: &SourceWorld, weights: &mut Raster<Weights>) {
        let painted = world.materials().iter().enumerate().filter_map(|(index, material)| {
            Some((index, self.0.get(&format!("{MATERIAL}{}", material.name))?))
        });
        let painted: Vec<_> = painted.collect();
        for at in weights.rect().points().take_while(|_| !painted.is_empty()) {
            let mut later: f32 = painted.iter().map(|(_, paint)| f32::from(paint[at][1])).sum();
            for (material, opacity) in painted
                .iter()
                .map(|(material, paint)| (*material, f32::from(paint[at][1])))
                .filter(|(_, opacity)| *opacity > 0.0)
            {
                later -= opacity;
                weights[at] = weights[at].covered(material, opacity / (255.0 - later).max(opacity));
            }
        }
    }

    fn encode(&self, sector: [i32; 2]) -> Vec<u8> {
        let used =
            self.0.iter().filter(|(_, map)| map.values().iter().any(|[_, opacity]| *opacity > 0));
        FORMAT
            .encode(&(
                sector,
                used.map(|(name, map)| (name, encode_map(map))).collect::<BTreeMap<_, _>>(),
            ))
            .0
    }
}

impl SourceWorld {
    pub(crate) fn sector_paint(&self, sector: [i32; 2]) -> Result<Paint> {
        let file = self.folder().join(path(sector));
        let (stated, channels): ([i32; 2], BTreeMap<String, Vec<u8>>) = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Paint::default()),
            bytes => FORMAT.decode(&bytes.in_file(&file)?, &file)?,
        };
        if stated != sector {
            return Err(FORMAT.damaged(&file, "it holds another sector than its name says"));
        }
        let maps = channels.into_iter().map(|(name, bytes)| {
            Ok((
                name,
                decode_map(&bytes, Rect::of_sector(sector))
                    .map_err(|error| FORMAT.damaged(&file, error))?,
            ))
        });
        maps.collect::<Result<_>>().map(Paint)
    }

    /// What is painted over `rect`.
    #[doc(hidden)]
    pub fn paint(&self, rect: Rect) -> Result<Paint> {
        let mut all = Paint::default();
        for sector in rect.sectors().points() {
            for (name, map) in self.sector_paint(sector)?.0 {
                all.0.entry(name).or_insert_with(|| Raster::filled(rect, [0; 2])).paste(&map);
            }
        }
        Ok(all)
    }
}

/// A round dab of [`paint`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stroke {
    /// That of a material or a vegetation layer.
    pub name: String,
    /// Its x and z.
    pub at: [f64; 2],
    /// In metres. It fades out over the last fifth.
    pub radius: f64,
    /// From 0 to 1: a layer's probability, or how much of the ground a material covers.
    pub strength: f32,
    /// Whether it takes the name's paint off instead, and leaves the place to the rules.
    pub unpaints: bool,
}

impl Stroke {
    /// At full strength.
    pub fn new(name: &str, at: [f64; 2], radius: f64) -> Self {
        Self { name: name.to_owned(), at, radius, strength: 1.0, unpaints: false }
    }

    fn apply(&self, world: &SourceWorld, channel: &str, samples: Rect, paint: &mut Paint) {
        let whole = Rect::of_sector(samples.sectors().first);
        paint.0.entry(channel.to_owned()).or_insert_with(|| Raster::filled(whole, [0; 2]));
        let is_material = channel.starts_with(MATERIAL);
        for (name, map) in &mut paint.0 {
            let is_own = name == channel;
            let is_covered = is_material && name.starts_with(MATERIAL) && !self.unpaints;
            for at in samples.points().take_while(|_| is_own || is_covered) {
                let away =
                    DVec2::from(world.grid().position(at)).distance(self.at.into()) / self.radius;
                let brush = smoothstep(1.0, HARDNESS, away as f32)
                    * if is_material && !self.unpaints { self.strength } else { 1.0 };
                let [value, opacity] = map[at].map(f32::from);
                let laid = if is_own && !self.unpaints { brush } else { 0.0 };
                let total = opacity * (1.0 - brush) + 255.0 * laid;
                let painted = if is_material { 255.0 } else { 255.0 * self.strength };
                map[at] = if total < 0.5 {
                    [0; 2]
                } else {
                    [mix(value, painted, 255.0 * laid / total), total]
                        .map(|byte| (byte + 0.5) as u8)
                };
            }
        }
    }
}

/// Paints a material or a vegetation layer onto the world in `folder`.
pub fn paint(folder: &Path, stroke: &Stroke) -> Result<()> {
    let world = SourceWorld::open(folder)?;
    let materials = world.materials().iter().map(|material| (MATERIAL, material.name.as_str()));
    let names =
        materials.chain(world.vegetation().iter().map(|layer| (VEGETATION, layer.name.as_str())));
    let (kind, name) = names.clone().find(|(_, name)| *name == stroke.name).ok_or_else(|| {
        let names: Vec<&str> = names.map(|(_, name)| name).collect();
        let mend = closest_word(&stroke.name, names.iter().copied()).map_or_else(
            || format!("use one of: {}", names.join(", ")),
            |word| format!("did you mean `{word}`?"),
        );
        Error::new(
            folder,
            format!("there is no material or vegetation layer `{}`", stroke.name),
            mend,
        )
    })?;
    if !(0.0..=1.0).contains(&stroke.strength) {
        return Err(Error::new(
            folder,
            format!("a strength of {} is not from 0 to 1", stroke.strength),
            "give another --strength",
        ));
    }
    crate::layers::check_inside(&world, stroke.at, stroke.radius, "")?;
    let (grid, centre) = (world.grid(), DVec2::from(stroke.at));
    let [first, last] =
        [-1.0, 1.0].map(|side| grid.to_samples((centre + side * stroke.radius).into()));
    let samples = Rect {
        first: first.map(|index| index.ceil() as i32),
        last: last.map(|index| index.floor() as i32),
    }
    .intersection(&grid.samples);
    let samples = samples.ok_or_else(|| {
        Error::new(
            folder,
            format!("the stroke falls between the samples, which are {} m apart", grid.spacing),
            "give a larger --radius",
        )
    })?;
    let save = Save::begin(folder)?;
    samples.sectors().points().collect::<Vec<_>>().into_par_iter().try_for_each(|sector| {
        let mut paint = world.sector_paint(sector)?;
        let before = paint.encode(sector);
        stroke.apply(
            &world,
            &format!("{kind}{name}"),
            Rect::of_sector(sector).intersection(&samples).unwrap_or(samples),
            &mut paint,
        );
        let after = paint.encode(sector);
        if after == before { Ok(()) } else { save.write(&path(sector), &after) }
    })?;
    save.commit()
}
