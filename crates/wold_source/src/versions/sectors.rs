//! Merges a sector's file, sample by sample.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::{Grid, Raster, Rect, Result};
use wold_merge::{SampleMerge, Side, Versions};

use super::channels::{Channels, HEIGHT, SectorContent, SectorPath, area_of, short_name};
use super::{Choice, Choices, Merged, Overlap, Version};
use crate::SourceWorld;
use crate::paint_channels::MATERIAL;

/// Stands for a sample of an imported world that a version does not reach.
const NO_GROUND: i32 = i32::MIN;

/// Merges three versions of a sector's file.
///
/// Gives `None` if a side has cut away imported ground, which no sample can stand for.
pub(super) fn merge(
    world: &SourceWorld,
    file: SectorPath,
    versions: Versions<Version>,
    choices: &Choices,
) -> Result<Option<Merged>> {
    let mut decoded = versions.map(|version| file.decode(world, version)).transpose()?;
    let is_imported = file.content == SectorContent::Base && world.has_imported_base();
    let stored_rects =
        versions.zip(decoded.as_ref()).map(|(version, channels)| version.and(Some(channels.rect)));
    if is_imported && has_lost_ground(stored_rects) {
        return Ok(None);
    }

    // A sector at the world's edge grows with the world, so its versions may differ in size.
    let rect = stored_rects.into_iter().flatten().reduce(|all, one| all.union(&one));
    let rect = rect.unwrap_or(decoded.base.rect);
    if file.content.is_height() {
        let beneath = match file.content {
            SectorContent::Base if is_imported => Raster::filled(rect, NO_GROUND),
            SectorContent::Base => world.base_heights(rect),
            _ => Raster::filled(rect, 0),
        };
        for (channels, version) in decoded.as_mut().zip(versions) {
            let mut heights = beneath.clone();
            if version.is_some() {
                heights.paste(&channels.get(HEIGHT));
            }
            *channels = Channels::of_heights(heights);
        }
    }

    let mut merged = Channels { rect, by_name: BTreeMap::new() };
    let mut overlaps = Vec::new();
    for group in ChannelGroup::all(file.content, &decoded) {
        let mut samples = SampleMerge::new(rect, &group.channels);
        for region in samples.conflicting_regions() {
            let overlap = group.overlap(world.grid(), &region);
            if let Some(&choice) = choices.get(&overlap.key)
                && (choice != Choice::Sum || overlap.can_sum)
            {
                samples.choose(&region, choice);
            }
            overlaps.push(overlap);
        }
        for (&name, channel) in group.names.iter().zip(&group.channels) {
            merged.by_name.insert(name.to_owned(), samples.merged(channel));
        }
    }
    if is_imported && let Some(heights) = merged.by_name.get_mut(HEIGHT) {
        extend_into_gaps(heights);
    }
    Ok(Some(Merged { bytes: file.encode(world, merged), overlaps }))
}

/// Whether a side's file lacks some samples that the base's file has. `None` is a missing file.
fn has_lost_ground(rects: Versions<Option<Rect>>) -> bool {
    let Some(base) = rects.base else { return false };
    let covers_base = |side: &Option<Rect>| side.is_some_and(|side| side.union(&base) == side);
    !rects.sides().into_iter().all(covers_base)
}

/// Continues the ground level into the corner that is left where two sides grew a sector in
/// different directions: along each row, and then along each column.
fn extend_into_gaps(heights: &mut Raster<i32>) {
    let rect = heights.rect();
    let points: Vec<[i32; 2]> = rect.points().collect();
    for [dx, dz] in [[1, 0], [0, 1]] {
        let forwards = points.iter().map(|&[x, z]| ([x, z], [x - dx, z - dz]));
        let backwards = points.iter().rev().map(|&[x, z]| ([x, z], [x + dx, z + dz]));
        for (at, previous) in forwards.chain(backwards) {
            if heights[at] == NO_GROUND && rect.contains(previous) {
                heights[at] = heights[previous];
            }
        }
    }
}

/// Channels that count as one value at each sample.
///
/// The painted materials are one group, since they share a sample between them. Every other
/// channel is a group by itself.
struct ChannelGroup<'a> {
    content: SectorContent,
    /// The name of its only channel, or the prefix of all materials.
    key: &'a str,
    names: BTreeSet<&'a str>,
    /// The versions of each channel, in the order of `names`.
    channels: Vec<Versions<Raster<i32>>>,
}

impl<'a> ChannelGroup<'a> {
    /// Groups every channel that any version has.
    fn all(content: SectorContent, decoded: &'a Versions<Channels>) -> impl Iterator<Item = Self> {
        let mut groups: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for name in decoded.iter().flat_map(|channels| channels.by_name.keys()) {
            let key = if name.starts_with(MATERIAL) { MATERIAL } else { name };
            groups.entry(key).or_default().insert(name);
        }
        groups.into_iter().map(move |(key, names)| {
            let versions_of = |name: &&str| decoded.as_ref().map(|channels| channels.get(name));
            let channels = names.iter().map(versions_of).collect();
            Self { content, key, names, channels }
        })
    }

    /// Describes a region of samples that both sides changed.
    fn overlap(&self, grid: &Grid, region: &[[i32; 2]]) -> Overlap {
        let what = match self.content {
            SectorContent::Base => "imported ground".into(),
            SectorContent::Sculpting => "sculpting".into(),
            SectorContent::Holes => "holes".into(),
            SectorContent::Maps => format!("imported {}", self.key.replace('/', " of ")),
            SectorContent::Paint if self.key == MATERIAL => "paint of materials".into(),
            SectorContent::Paint => format!("paint of {}", short_name(self.key)),
        };
        let sides = [Side::First, Side::Second].map(|side| {
            if self.content.is_height() {
                self.describe_heights(grid, side, region)
            } else {
                self.describe_paint(side, region)
            }
        });
        Overlap {
            key: format!("{} {:?}", self.key, region[0]),
            what,
            area: area_of(grid, region),
            sides,
            can_sum: self.content == SectorContent::Sculpting,
        }
    }

    /// The greatest change in height that a side made in a region, in words.
    fn describe_heights(&self, grid: &Grid, side: Side, region: &[[i32; 2]]) -> String {
        let changes = region.iter().map(|&at| change_at(&self.channels[0], side, at));
        let greatest = changes.max_by_key(|steps| steps.unsigned_abs()).unwrap_or(0);
        format!("up to {:+.2} m", greatest as f32 * grid.step())
    }

    /// The channel that a side added most of in a region, in words.
    fn describe_paint(&self, side: Side, region: &[[i32; 2]]) -> String {
        // Opacity is the high byte of a texel, so it decides these sums.
        let gains = self.names.iter().zip(&self.channels).map(|(name, channel)| {
            let gain: i64 = region.iter().map(|&at| i64::from(change_at(channel, side, at))).sum();
            (gain, name)
        });
        let Some((gain, name)) = gains.max() else { return String::new() };
        let direction = if gain > 0 { "more" } else { "less" };
        format!("{direction} {}", short_name(name))
    }
}

/// How much a side has added to one sample of a channel.
fn change_at(channel: &Versions<Raster<i32>>, side: Side, at: [i32; 2]) -> i32 {
    let value = channel.side(side)[at];
    match channel.base[at] {
        NO_GROUND => value,
        base => value.saturating_sub(base),
    }
}
