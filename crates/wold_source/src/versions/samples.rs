//! Merges a sector's file, sample by sample.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::{Raster, Rect, Result};

use super::sheet::{Extent, HEIGHT, Holds, Kind, Sheet};
use super::{Choice, Choices, Merged, Overlap, Version, agreed};
use crate::SourceWorld;
use crate::manifest::BaseKind;
use crate::paint::MATERIAL;

/// Samples that clash are one place if they lie in blocks of this side that touch.
const BLOCK: i32 = 8;

/// Stands for a sample of an imported world that a version does not reach.
const NO_GROUND: i32 = i32::MIN;

/// One channel's base, and its two sides.
type Channel = [Raster<i32>; 3];

/// `None` if a side has cut away imported ground, which no sample can stand for.
pub(super) fn merge(
    world: &SourceWorld,
    kind: Kind,
    base: Version,
    [first, second]: [Version; 2],
    choices: &Choices,
) -> Result<Option<Merged>> {
    let decode = |version| Sheet::decode(world, kind, version);
    let mut sheets = [decode(base)?, decode(first)?, decode(second)?];
    let is_imported = kind.0 == Holds::Base && world.manifest.base.kind == BaseKind::Imported;
    let covers_base = |side: &Sheet| side.rect.union(&sheets[0].rect) == side.rect;
    if is_imported && base.is_some() {
        let is_whole = first.is_some() && second.is_some() && sheets.iter().all(covers_base);
        if !is_whole {
            return Ok(None);
        }
    }

    // A sector at the world's edge grows with the world, so its versions may differ in size.
    let versions = [base, first, second];
    let stored = sheets.iter().zip(versions).filter(|(_, version)| version.is_some());
    let rects = stored.map(|(sheet, _)| sheet.rect);
    let rect = rects.reduce(|all, one| all.union(&one)).unwrap_or(sheets[0].rect);
    if kind.0.is_height() {
        let beneath = match kind.0 {
            Holds::Base if is_imported => Raster::filled(rect, NO_GROUND),
            Holds::Base => world.base_heights(rect),
            _ => Raster::filled(rect, 0),
        };
        for (sheet, version) in sheets.iter_mut().zip(versions) {
            let mut heights = beneath.clone();
            if version.is_some() {
                heights.paste(&sheet.channel(HEIGHT));
            }
            *sheet = Sheet { rect, channels: BTreeMap::from([(HEIGHT.into(), heights)]) };
        }
    }

    // Materials share a sample between them, so they count as one value there.
    let mut groups: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for name in sheets.iter().flat_map(|sheet| sheet.channels.keys()) {
        groups
            .entry(if name.starts_with(MATERIAL) { MATERIAL } else { name })
            .or_default()
            .insert(name);
    }
    let (mut merged, mut overlaps) = (Sheet { rect, channels: BTreeMap::new() }, Vec::new());
    for (group, names) in groups {
        let channels: Vec<Channel> =
            names.iter().map(|name| sheets.each_ref().map(|sheet| sheet.channel(name))).collect();
        let mut picks = Raster::from_fn(rect, |at| {
            let side = agreed(&0, [&1, &2], |&one: &usize, &other| {
                channels.iter().all(|channel| channel[one][at] == channel[other][at])
            });
            side.map(|&side| if side == 1 { Choice::First } else { Choice::Second })
        });
        for place in places(rect.points().filter(|&at| picks[at].is_none())) {
            let overlap = describe(world, kind.0, (group, &names, &channels), &place);
            let choice = choices
                .get(&overlap.key)
                .copied()
                .filter(|&choice| choice != Choice::Sum || overlap.can_sum);
            place.iter().for_each(|&at| picks[at] = choice);
            overlaps.push(overlap);
        }
        for (name, [base, first, second]) in names.into_iter().zip(&channels) {
            let value = |at| match picks[at] {
                None | Some(Choice::First) => first[at],
                Some(Choice::Second) => second[at],
                Some(Choice::Sum) => first[at].saturating_add(second[at]).saturating_sub(base[at]),
            };
            merged.channels.insert(name.clone(), Raster::from_fn(rect, value));
        }
    }
    if is_imported && let Some(heights) = merged.channels.get_mut(HEIGHT) {
        extend_into_gaps(heights);
    }
    Ok(Some(Merged { bytes: merged.encode(world, kind), overlaps }))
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

fn places(samples: impl Iterator<Item = [i32; 2]>) -> Vec<Vec<[i32; 2]>> {
    let mut blocks: BTreeMap<[i32; 2], Vec<[i32; 2]>> = BTreeMap::new();
    samples
        .for_each(|at| blocks.entry(at.map(|index| index.div_euclid(BLOCK))).or_default().push(at));
    let mut places = Vec::new();
    while let Some((block, mut place)) = blocks.pop_first() {
        let mut edge = vec![block];
        while let Some(block) = edge.pop() {
            for (near, samples) in (Rect { first: block, last: block })
                .grown(1)
                .points()
                .filter_map(|near| blocks.remove_entry(&near))
            {
                edge.push(near);
                place.extend(samples);
            }
        }
        places.push(place);
    }
    places
}

fn describe(
    world: &SourceWorld,
    holds: Holds,
    (group, names, channels): (&str, &BTreeSet<&String>, &[Channel]),
    place: &[[i32; 2]],
) -> Overlap {
    let side = |side: usize| {
        // Paint has its opacity in the high byte.
        let change = |channel: &Channel, at| match channel[0][at] {
            NO_GROUND => channel[side][at],
            base => channel[side][at].saturating_sub(base),
        };
        if holds.is_height() {
            let most = place
                .iter()
                .map(|&at| change(&channels[0], at))
                .max_by_key(|steps| steps.unsigned_abs());
            return format!("up to {:+.2} m", most.unwrap_or(0) as f32 * world.grid().step());
        }
        let gains = names.iter().zip(channels).map(|(name, channel)| {
            (place.iter().map(|&at| i64::from(change(channel, at))).sum::<i64>(), name)
        });
        gains.max().map_or(String::new(), |(gain, name)| {
            format!(
                "{} {}",
                if gain > 0 { "more" } else { "less" },
                name.rsplit('/').next().unwrap_or(name)
            )
        })
    };
    let what = match holds {
        Holds::Base => "imported ground".into(),
        Holds::Sculpting => "sculpting".into(),
        Holds::Holes => "holes".into(),
        Holds::Maps => format!("imported {}", group.replace('/', " of ")),
        Holds::Paint => format!(
            "paint of {}",
            if group == MATERIAL { "materials" } else { group.rsplit('/').next().unwrap_or(group) }
        ),
    };
    Overlap {
        key: format!("{group} {:?}", place[0]),
        what,
        area: Extent::of(place.iter().copied()).map(|extent| extent.area(world)),
        sides: [side(1), side(2)],
        can_sum: holds == Holds::Sculpting,
    }
}
