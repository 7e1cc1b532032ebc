//! Reads the images of a map import, and resamples them onto the world's grid.

use std::path::Path;

use wold_core::{Error, Grid, Progress, Rect, Result};
use wold_elevation::{Canvas, MapImage, MapPlacement};
use wold_source::SourceWorld;
use wold_source::imports::{self, Channel, MapImport};

use super::parse_channels;

/// An import whose images have been read, and wait in scratch files.
pub(crate) struct ResampledMaps {
    /// The samples of the world that the images cover.
    pub(super) samples: Rect,
    pub(super) channels: Vec<ResampledChannel>,
    /// Whether weights that add up to less than 1 leave the rest to the rules.
    pub(super) is_partial: bool,
    /// Whether the images were placed by their own georeference.
    pub(super) is_georeferenced: bool,
    /// What was assumed on the way, for the user to read.
    pub(crate) notes: Vec<String>,
}

/// The values of one name in `as` at the world's samples, from 0 to 1, and NaN outside its image.
pub(super) struct ResampledChannel {
    pub(super) channel: Channel,
    /// Red, green and blue for colour, and a single canvas for anything else.
    pub(super) values: Vec<Canvas>,
    /// Its image's alpha and where that has data, as far as it has them. Their product is its opacity.
    pub(super) opacities: Vec<Canvas>,
    /// Whether colour is linear, and not sRGB.
    pub(super) is_linear: bool,
}

/// Where in the images the values of one name lie.
struct ChannelSource<'a> {
    map: &'a MapImage,
    placement: &'a MapPlacement,
    /// The index of its first channel in that image.
    start: usize,
    /// Whether it has the image to itself, so that the image's alpha is its opacity.
    is_alone: bool,
    /// In an image of classes, those that it lies on.
    classes: Option<&'a [u32]>,
}

impl ResampledMaps {
    /// Reads an import's images into files in the folder `scratch`.
    pub(crate) fn read(
        world: &SourceWorld,
        import: &MapImport,
        scratch: &Path,
        progress: Progress,
    ) -> Result<Self> {
        let grid = world.grid();
        let channels = parse_channels(world, &import.names)?;
        let maps = MapImage::open_all(&import.files, &import.options)?;

        // The images cover the given region, or else what they all state, or else the whole world.
        let mut notes: Vec<String> = maps.iter().flat_map(MapImage::notes).cloned().collect();
        let located =
            if import.region.is_none() { locate(world, &maps, &mut notes)? } else { None };
        let is_georeferenced = located.is_some();
        let placements = located.unwrap_or_else(|| {
            let region =
                import.region.map_or(grid.samples, |region| region_in_samples(grid, region));
            maps.iter().map(|map| map.stretched(region)).collect()
        });
        let mut samples: Option<Rect> = None;
        for (map, placement) in maps.iter().zip(&placements) {
            let covered = placement.covered;
            let has_cells = covered.width() > 1 && covered.height() > 1;
            let Some(inside) = covered.intersection(&grid.samples).filter(|_| has_cells) else {
                let help = "give a --region inside it; `wold info` says where it lies";
                return Err(Error::new(map.path(), "it covers none of the world", help));
            };
            samples = Some(samples.map_or(inside, |others| others.union(&inside)));
        }
        let Some(samples) = samples else {
            return Err(Error::new(world.folder(), "there is no file to import", "name one"));
        };

        let has_classes = !import.classes.is_empty();
        let sources = if has_classes {
            class_sources(world, import, &maps[0], &placements[0], maps.len())?
        } else {
            assign_sources(&channels, &maps, &placements)?
        };
        let mut resampled = Vec::new();
        for (index, (&channel, source)) in channels.iter().zip(&sources).enumerate() {
            if channel == Channel::Unused {
                continue;
            }
            if matches!(channel, Channel::Material(_)) && source.is_opaque_alpha()? {
                notes.push(format!(
                    "{}: its alpha is opaque everywhere, so it holds no weights, and `{}` was left out",
                    source.map.path().display(),
                    import.names[index].trim()
                ));
                continue;
            }
            progress("reading", index as u64, channels.len() as u64);
            resampled.push(source.resample(channel, samples, scratch)?);
        }
        Ok(Self {
            samples,
            channels: resampled,
            is_partial: import.partial,
            is_georeferenced,
            notes,
        })
    }
}

/// Where each image lies by its own georeference, if they and the world all have one. Where only
/// some have, `notes` says that the images cover the whole world.
fn locate(
    world: &SourceWorld,
    maps: &[MapImage],
    notes: &mut Vec<String>,
) -> Result<Option<Vec<MapPlacement>>> {
    let Some(located) = maps.iter().find(|map| map.is_georeferenced()) else { return Ok(None) };
    let unlocated = maps.iter().find(|map| !map.is_georeferenced());
    let lacking = match (world.georeference(), unlocated) {
        (Some(georeference), None) => {
            let place = |map: &MapImage| map.located(georeference, world.grid().samples, notes);
            return maps.iter().map(place).collect();
        }
        (Some(_), Some(map)) => map.path().display().to_string(),
        (None, _) => "the world".to_owned(),
    };
    notes.push(format!(
        "{}: it has a georeference and {lacking} has none, so it was stretched over the whole \
         world; --region places it",
        located.path().display()
    ));
    Ok(None)
}

impl ChannelSource<'_> {
    /// Whether this is an image's alpha that paint programs add, and no weight: it is 1 everywhere,
    /// while other channels have weights.
    fn is_opaque_alpha(&self) -> Result<bool> {
        if self.is_alone || self.start != self.map.value_channels() {
            return Ok(false);
        }
        let [lowest, _] = self.map.extremes(self.start)?;
        if lowest < 1.0 {
            return Ok(false);
        }
        for channel in 0..self.start {
            let [_, highest] = self.map.extremes(channel)?;
            if highest > 0.0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Resamples a name's values and opacity over `samples`, into files in the folder `scratch`.
    fn resample(
        &self,
        channel: Channel,
        samples: Rect,
        scratch: &Path,
    ) -> Result<ResampledChannel> {
        if let Some(classes) = self.classes {
            let canvas = Canvas::new(samples, scratch)?;
            self.map.paint_classes(classes, self.placement, &canvas)?;
            return Ok(ResampledChannel {
                channel,
                values: vec![canvas],
                opacities: Vec::new(),
                is_linear: false,
            });
        }
        let read = |index: usize| {
            let canvas = Canvas::new(samples, scratch)?;
            self.map.paint(index, self.placement, &canvas)?;
            Ok(canvas)
        };
        let value_channels = self.map.value_channels();
        let mut values = Vec::new();
        for index in self.start..self.start + channel.width() {
            // A grey image gives its one channel as red, green and blue.
            values.push(read(if value_channels < 3 { self.start } else { index })?);
        }

        let mut opacities = Vec::new();
        if self.is_alone && self.map.has_alpha() {
            opacities.push(read(value_channels)?);
        }
        // A lone grey is zero where it has no data, which is nothing already unless it is a colour.
        if self.map.may_lack_data() && (value_channels > 1 || channel == Channel::Color) {
            let coverage = Canvas::new(samples, scratch)?;
            self.map.paint_coverage(self.placement, &coverage)?;
            opacities.push(coverage);
        }
        Ok(ResampledChannel { channel, values, opacities, is_linear: self.map.is_linear() })
    }
}

/// The samples nearest to two opposite corners, which are given in metres as x, z, x, z.
fn region_in_samples(grid: &Grid, [x, z, other_x, other_z]: [f64; 4]) -> Rect {
    /// Far outside any world, and small enough that a rectangle's width cannot overflow.
    const LIMIT: f64 = 1e8;
    let nearest = |at| grid.to_samples(at).map(|index| index.round().clamp(-LIMIT, LIMIT) as i32);
    Rect {
        first: nearest([x.min(other_x), z.min(other_z)]),
        last: nearest([x.max(other_x), z.max(other_z)]),
    }
}

/// Gives each name its classes of one image. The import has `image_count` images.
fn class_sources<'a>(
    world: &SourceWorld,
    import: &'a MapImport,
    map: &'a MapImage,
    placement: &'a MapPlacement,
    image_count: usize,
) -> Result<Vec<ChannelSource<'a>>> {
    if image_count > 1 || import.classes.len() != import.names.len() {
        let cause = "a map of classes is one image, with a list of `classes` for each name in `as`";
        return Err(Error::new(world.folder().join(imports::FILE), cause, "correct it"));
    }
    let source = |classes: &'a Vec<u32>| ChannelSource {
        map,
        placement,
        start: 0,
        is_alone: true,
        classes: Some(classes),
    };
    Ok(import.classes.iter().map(source).collect())
}

/// Gives each name an image of its own if there are as many, or else the images' channels in turn.
fn assign_sources<'a>(
    channels: &[Channel],
    maps: &'a [MapImage],
    placements: &'a [MapPlacement],
) -> Result<Vec<ChannelSource<'a>>> {
    if channels.len() == maps.len() {
        return Ok(maps
            .iter()
            .zip(placements)
            .map(|(map, placement)| ChannelSource {
                map,
                placement,
                start: 0,
                is_alone: true,
                classes: None,
            })
            .collect());
    }
    let mut sources = Vec::new();
    let mut waiting = channels.iter().peekable();
    for (map, placement) in maps.iter().zip(placements) {
        let mut start = 0;
        while let Some(channel) = waiting.next_if(|next| start + next.width() <= map.channels()) {
            sources.push(ChannelSource { map, placement, start, is_alone: false, classes: None });
            start += channel.width();
        }
        if start == 0 {
            let help =
                "give one name for each image, or for each channel with `-` for those to skip";
            return Err(Error::new(map.path(), "no name is left for this image", help));
        }
    }
    if sources.len() < channels.len()
        && let Some(last_map) = maps.last()
    {
        let cause = format!(
            "there are {} names, and the images have channels for {}",
            channels.len(),
            sources.len()
        );
        let help = "name fewer, or export it with all its channels";
        return Err(Error::new(last_map.path(), cause, help));
    }
    Ok(sources)
}
