//! Reads the images of a map import, and resamples them onto the world's grid.

use std::path::Path;

use wold_core::{Error, Grid, Progress, Rect, Result};
use wold_elevation::{Canvas, MapImage};
use wold_source::SourceWorld;
use wold_source::imports::{Channel, MapImport};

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
}

/// The values of one name in `as` at the world's samples, from 0 to 1.
pub(super) struct ResampledChannel {
    pub(super) channel: Channel,
    /// Red, green and blue for colour, and a single canvas for anything else.
    pub(super) values: Vec<Canvas>,
    pub(super) opacity: Option<Canvas>,
    /// Whether colour is linear, and not sRGB.
    pub(super) is_linear: bool,
}

/// Where in the images the values of one name lie.
struct ChannelSource<'a> {
    map: &'a MapImage,
    /// The index of its first channel in that image.
    start: usize,
    /// Whether it has the image to itself, so that the image's alpha is its opacity.
    is_alone: bool,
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
        let Some(first_map) = maps.first() else {
            return Err(Error::new(world.folder(), "there is no file to import", "name one"));
        };

        // The images cover the given region, or else what they all state, or else the whole world.
        let georeference = world.georeference().filter(|known| {
            import.region.is_none() && maps.iter().all(|map| map.covered_samples(known).is_some())
        });
        let covered = match import.region {
            Some(region) => region_in_samples(grid, region),
            None => georeference
                .and_then(|known| first_map.covered_samples(known))
                .unwrap_or(grid.samples),
        };
        let has_cells = covered.width() > 1 && covered.height() > 1;
        let samples = match covered.intersection(&grid.samples) {
            Some(samples) if has_cells => samples,
            _ => {
                let help = "give a --region inside it; `wold info` says where it lies";
                return Err(Error::new(first_map.path(), "it covers none of the world", help));
            }
        };

        let sources = assign_sources(&channels, &maps)?;
        let mut resampled = Vec::new();
        for (done, (&channel, source)) in channels.iter().zip(sources).enumerate() {
            if channel == Channel::Unused {
                continue;
            }
            progress("reading", done as u64, channels.len() as u64);
            resampled.push(source.resample(channel, |index| {
                let canvas = Canvas::new(samples, scratch)?;
                source.map.paint(index, (covered, georeference), &canvas)?;
                Ok(canvas)
            })?);
        }
        Ok(Self {
            samples,
            channels: resampled,
            is_partial: import.partial,
            is_georeferenced: georeference.is_some(),
        })
    }
}

impl ChannelSource<'_> {
    /// Gathers a name's values and opacity. `read` resamples the image's channel of an index.
    fn resample(
        &self,
        channel: Channel,
        read: impl Fn(usize) -> Result<Canvas>,
    ) -> Result<ResampledChannel> {
        let image_channels = self.map.channels();
        let is_grey = image_channels < 3;
        let has_alpha = image_channels.is_multiple_of(2);

        let mut values = Vec::new();
        for index in self.start..self.start + channel.width() {
            // A grey image gives its one channel as red, green and blue.
            values.push(read(if is_grey { self.start } else { index })?);
        }
        let opacity =
            if self.is_alone && has_alpha { Some(read(image_channels - 1)?) } else { None };
        Ok(ResampledChannel { channel, values, opacity, is_linear: self.map.is_linear() })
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

/// Gives each name an image of its own if there are as many, or else the images' channels in turn.
fn assign_sources<'a>(
    channels: &[Channel],
    maps: &'a [MapImage],
) -> Result<Vec<ChannelSource<'a>>> {
    if channels.len() == maps.len() {
        return Ok(maps
            .iter()
            .map(|map| ChannelSource { map, start: 0, is_alone: true })
            .collect());
    }
    let mut sources = Vec::new();
    let mut waiting = channels.iter().peekable();
    for map in maps {
        let mut start = 0;
        while let Some(channel) = waiting.next_if(|next| start + next.width() <= map.channels()) {
            sources.push(ChannelSource { map, start, is_alone: false });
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
