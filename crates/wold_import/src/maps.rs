//! Imports weights, masks, colour, holes and densities. They lie over the rules and beneath all paint.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;
use wold_core::{Error, Progress, Raster, Rect, Result};
use wold_elevation::{Canvas, Map};
use wold_source::editing::{Draft, Gate};
use wold_source::imports::{self as record, Channel, MapImport};
use wold_source::mapped::{COLORS, IMPORTED_HOLE, MASK, VEGETATION, WEIGHT};
use wold_source::sector::{HOLES, MAPS};
use wold_source::{Paint, SourceWorld};

/// Weights that add up to less than this are taken for none at all.
const FAINTEST: f32 = 0.5 / 255.0;

fn channels(world: &SourceWorld, names: &[String]) -> Result<Vec<Channel>> {
    let known = [
        world.materials().iter().map(|material| &*material.name).collect(),
        world.vegetation().iter().map(|layer| &*layer.name).collect(),
    ];
    Channel::parse_all(names, known, world.folder())
}

/// One name's values at the world's samples.
struct Layer {
    channel: Channel,
    values: Vec<Canvas>,
    opacity: Option<Canvas>,
    is_linear: bool,
}

/// An import that has been read, and waits in scratch files.
pub(super) struct Laying {
    samples: Rect,
    layers: Vec<Layer>,
    is_partial: bool,
    is_located: bool,
}

/// Gives each name an image, its first channel there, and whether it has the image to itself.
fn deal<'a>(channels: &[Channel], maps: &'a [Map]) -> Result<Vec<(&'a Map, usize, bool)>> {
    if channels.len() == maps.len() {
        return Ok(maps.iter().map(|map| (map, 0, true)).collect());
    }
    let (mut dealt, mut left) = (Vec::new(), channels.iter().peekable());
    for map in maps {
        let mut next = 0;
        while let Some(channel) = left.next_if(|channel| next + channel.width() <= map.channels()) {
            dealt.push((map, next, false));
            next += channel.width();
        }
        if next == 0 {
            return Err(Error::new(
                map.path(),
                "no name is left for this image",
                "give one name for each image, or for each channel with `-` for those to skip",
            ));
        }
    }
    match (left.count(), maps.last()) {
        (extra @ 1.., Some(last)) => Err(Error::new(
            last.path(),
            format!(
                "there are {} names, and the images have channels for {}",
                channels.len(),
                channels.len() - extra
            ),
            "name fewer, or export it with all its channels",
        )),
        _ => Ok(dealt),
    }
}

impl Laying {
    pub(super) fn read(
        world: &SourceWorld,
        import: &MapImport,
        scratch: &Path,
        progress: Progress,
    ) -> Result<Self> {
        let (grid, channels, maps) = (
            world.grid(),
            channels(world, &import.names)?,
            Map::open_all(&import.files, &import.options)?,
        );
        let first = maps
            .first()
            .ok_or_else(|| Error::new(world.folder(), "there is no file to import", "name one"))?;
        let georeference = world.georeference().filter(|known| {
            import.region.is_none() && maps.iter().all(|map| map.located(known).is_some())
        });
        let covered = match (import.region, georeference.and_then(|known| first.located(known))) {
            (Some([x, z, other_x, other_z]), _) => {
                let [first, last] =
                    [[x.min(other_x), z.min(other_z)], [x.max(other_x), z.max(other_z)]].map(
                        |at| grid.to_samples(at).map(|index| index.round().clamp(-1e8, 1e8) as i32),
                    );
                Rect { first, last }
            }
            (None, located) => located.unwrap_or(grid.samples),
        };
        let samples = covered
            .intersection(&grid.samples)
            .filter(|_| covered.width().min(covered.height()) > 1)
            .ok_or_else(|| {
                Error::new(
                    first.path(),
                    "it covers none of the world",
                    "give a --region inside it; `wold info` says where it lies",
                )
            })?;
        let mut layers = Vec::new();
        for (done, (&channel, (map, start, is_alone))) in channels
            .iter()
            .zip(deal(&channels, &maps)?)
            .enumerate()
            .filter(|(_, (channel, _))| **channel != Channel::Unused)
        {
            progress("reading", done as u64, channels.len() as u64);
            let read = |index: usize| {
                let canvas = Canvas::new(samples, scratch)?;
                map.paint(index, (covered, georeference), &canvas).map(|()| canvas)
            };
            let values = (start..start + channel.width())
                .map(|index| read(if map.channels() < 3 { start } else { index }))
                .collect::<Result<_>>()?;
            let opacity = (is_alone && map.channels().is_multiple_of(2))
                .then(|| read(map.channels() - 1))
                .transpose()?;
            layers.push(Layer { channel, values, opacity, is_linear: map.is_linear() });
        }
        Ok(Self { samples, layers, is_partial: import.partial, is_located: georeference.is_some() })
    }

    /// Gives `write` each sector's files as they are with all of `layings`, or `None` for one that is not needed.
    pub(super) fn write_all(
        world: &SourceWorld,
        layings: &[Self],
        write: &(impl Fn(&str, Option<Vec<u8>>) -> Result<()> + Sync),
        progress: Progress,
    ) -> Result<()> {
        let sectors: std::collections::BTreeSet<[i32; 2]> =
            layings.iter().flat_map(|laying| laying.samples.sectors().points()).collect();
        let done = AtomicU64::new(0);
        sectors.par_iter().try_for_each(|&sector| {
            let olds = [world.read_paint(&MAPS, sector)?, world.read_paint(&HOLES, sector)?];
            let mut sheets = olds.clone();
            layings.iter().try_for_each(|laying| laying.lay(world, sector, &mut sheets))?;
            progress("saving", done.fetch_add(1, Relaxed) + 1, sectors.len() as u64);
            for ((shelf, old), new) in [MAPS, HOLES].iter().zip(olds).zip(sheets) {
                // Comparing contents leaves a file of an earlier format version as it is.
                let bytes = new.encode(world.grid(), sector);
                if bytes != old.encode(world.grid(), sector) {
                    write(&shelf.path(sector), bytes)?;
                }
            }
            Ok(())
        })
    }

    fn lay(
        &self,
        world: &SourceWorld,
        sector: [i32; 2],
        [maps, holes]: &mut [Paint; 2],
    ) -> Result<()> {
        let Some(rect) = Rect::of_sector(sector).intersection(&self.samples) else { return Ok(()) };
        let (byte, mut weights) = (|share: f32| (255.0 * share + 0.5) as u8, Vec::new());
        for layer in &self.layers {
            let opacity = layer
                .opacity
                .as_ref()
                .map_or(Ok(Raster::filled(rect, 1.0)), |canvas| canvas.read(rect))?;
            let mut values = layer.values[0].read(rect)?;
            values.merge(&opacity, |value, opacity| *value = (*value * opacity).max(0.0));
            match layer.channel {
                Channel::Material(index) => weights.push((&world.materials()[index].name, values)),
                Channel::Vegetation(index) => maps.set(
                    &format!("{VEGETATION}{}", world.vegetation()[index].name),
                    &values.map(|share| [byte(share), 255]),
                ),
                Channel::Holes => holes.set(IMPORTED_HOLE, &values.map(|share| [0, byte(share)])),
                Channel::Color => {
                    for (name, canvas) in COLORS.iter().zip(&layer.values) {
                        let mut texels = canvas.read(rect)?.map(|share| {
                            [
                                if layer.is_linear {
                                    wold_mesh::to_srgb(share)
                                } else {
                                    byte(share)
                                },
                                0,
                            ]
                        });
                        texels.merge(&opacity, |texel, opacity| texel[1] = byte(opacity));
                        maps.set(name, &texels);
                    }
                }
                Channel::Unused => {}
            }
        }
        match &weights[..] {
            [] => {}
            [(name, mask)] => {
                maps.set(&format!("{MASK}{name}"), &mask.map(|share| [0, byte(share)]))
            }
            _ => self.lay_weights(rect, &weights, maps),
        }
        Ok(())
    }

    /// They replace all earlier weights, and are rounded so that their sum is exact.
    fn lay_weights(&self, rect: Rect, weights: &[(&String, Raster<f32>)], maps: &mut Paint) {
        maps.0
            .iter_mut()
            .filter(|(name, _)| name.starts_with(WEIGHT))
            .for_each(|(_, map)| map.paste(&Raster::filled(rect, [0; 2])));
        let scales = Raster::from_fn(rect, |at| {
            match weights.iter().map(|(_, weight)| weight[at]).sum::<f32>() {
                ..FAINTEST => 0.0,
                sum => 255.0 / if self.is_partial { sum.max(1.0) } else { sum },
            }
        });
        let mut sums = Raster::filled(rect, 0.0_f32);
        for (name, weight) in weights {
            maps.set(
                &format!("{WEIGHT}{name}"),
                &Raster::from_fn(rect, |at| {
                    let before = sums[at];
                    sums[at] += weight[at] * scales[at];
                    [0, (sums[at] + 0.5) as u8 - (before + 0.5) as u8]
                }),
            );
        }
    }

    /// The text of `imports.toml` with this import as the latest. It replaces one of the same names over the same place.
    fn remembered(&self, world: &SourceWorld, import: &MapImport) -> Result<Vec<u8>> {
        let [[x, z], [far_x, far_z]] =
            [self.samples.first, self.samples.last].map(|corner| world.grid().position(corner));
        // A world that grows later must not stretch the map.
        let import = MapImport {
            region: import.region.or((!self.is_located).then_some([x, z, far_x, far_z])),
            ..import.clone()
        };
        world.imports()?.with_map(&import)
    }
}

/// The size and channels of each image among some files, in words.
pub fn describe_map(import: &MapImport) -> Result<Vec<String>> {
    let words = |map: Map| {
        format!(
            "{}: {} by {}, {}",
            map.path().file_name().unwrap_or_default().display(),
            map.size()[0],
            map.size()[1],
            ["grey", "grey and alpha", "RGB", "RGBA"][map.channels() - 1]
        )
    };
    Ok(Map::open_all(&import.files, &import.options)?.into_iter().map(words).collect())
}

/// Imports maps into the world in `folder`, if a gate lets it.
pub fn import_map(gate: Gate, folder: &Path, import: &MapImport, progress: Progress) -> Result<()> {
    let (world, save) = SourceWorld::open_to_save(folder)?;
    let laying = Laying::read(&world, import, &save.scratch(), progress)?;
    save.write(Path::new(record::FILE), &laying.remembered(&world, import)?)?;
    Laying::write_all(&world, &[laying], &|path, bytes| save.put(path, bytes), progress)?;
    gate(&save.paths()?)?;
    save.commit()
}

/// Takes what was imported under some names out of a world, and forgets it.
pub fn remove_maps(draft: &mut Draft, names: &[String]) -> Result<()> {
    let world = draft.world().clone();
    let gone = channels(&world, names)?;
    let keys: Vec<String> = gone
        .iter()
        .flat_map(|channel| match *channel {
            Channel::Material(index) => {
                [WEIGHT, MASK].map(|kind| format!("{kind}{}", world.materials()[index].name)).into()
            }
            Channel::Vegetation(index) => {
                vec![format!("{VEGETATION}{}", world.vegetation()[index].name)]
            }
            Channel::Color => COLORS.map(String::from).into(),
            Channel::Holes => vec![IMPORTED_HOLE.into()],
            Channel::Unused => Vec::new(),
        })
        .collect();
    let record = world.imports()?;
    let mut stale = Vec::new();
    for (index, import) in record.maps.iter().enumerate() {
        let own = channels(&world, &import.names).unwrap_or_default();
        let is_gone = |channel: &Channel| *channel != Channel::Unused && gone.contains(channel);
        if own.iter().any(is_gone) {
            if own.iter().any(|channel| *channel != Channel::Unused && !is_gone(channel)) {
                return Err(Error::new(
                    world.folder().join(record::FILE),
                    "these names were imported along with others",
                    format!("remove them together: --as {}", import.names.join(",")),
                ));
            }
            stale.push(index);
        }
    }
    for shelf in [MAPS, HOLES] {
        for sector in world.sectors_in(&shelf)? {
            let mut sheet = world.read_paint(&shelf, sector)?;
            if sheet.0.extract_if(.., |name, _| keys.contains(name)).count() > 0 {
                draft.write(&shelf.path(sector), sheet.encode(world.grid(), sector));
            }
        }
    }
    if !stale.is_empty() {
        draft.write(record::FILE, Some(record.without_maps(&stale)?));
    }
    Ok(())
}

/// Imports maps into a draft, as [`import_map`] does into a world on disk.
pub fn import_map_into(draft: &mut Draft, import: &MapImport) -> Result<()> {
    let world = draft.world().clone();
    let laying = Laying::read(&world, import, &world.folder().join(".wold"), &|_, _, _| ())?;
    draft.write(record::FILE, Some(laying.remembered(&world, import)?));
    draft.mark_dirty(laying.samples);
    let files = Mutex::new(Vec::new());
    let keep = |path: &str, bytes| {
        files.lock().push((path.to_owned(), bytes));
        Ok(())
    };
    Laying::write_all(&world, &[laying], &keep, &|_, _, _| ())?;
    for (path, bytes) in files.into_inner() {
        draft.write(&path, bytes);
    }
    Ok(())
}
