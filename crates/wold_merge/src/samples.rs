//! Merges grids of numbers, such as heights or paint, sample by sample.

use std::collections::BTreeMap;

use wold_core::{Raster, Rect};

use crate::{Choice, Side, Versions};

/// Conflicting samples are one region if they lie in touching blocks of this many samples a side.
const BLOCK_SIZE: i32 = 8;

/// A merge of channels that depend on one another, so that each sample takes them all from one side.
///
/// List the [conflicts](Self::conflicting_regions), [choose](Self::choose) for some of them, and
/// then read each [merged](Self::merged) channel.
#[derive(Clone, Debug)]
pub struct SampleMerge {
    /// What each sample keeps. It is `None` where the sides conflict and nothing has been chosen.
    choices: Raster<Option<Choice>>,
}

impl SampleMerge {
    /// Finds the side that changed each sample of `rect`. Every version of `channels` must cover it.
    pub fn new(rect: Rect, channels: &[Versions<Raster<i32>>]) -> Self {
        let by_version = Versions {
            base: Vec::from_iter(channels.iter().map(|channel| &channel.base)),
            first: Vec::from_iter(channels.iter().map(|channel| &channel.first)),
            second: Vec::from_iter(channels.iter().map(|channel| &channel.second)),
        };
        let choices = Raster::from_fn(rect, |at| {
            let winner = by_version.winner_by(|ones, others| {
                ones.iter().zip(others).all(|(one, other)| one[at] == other[at])
            });
            winner.map(|side| match side {
                Side::First => Choice::First,
                Side::Second => Choice::Second,
            })
        });
        Self { choices }
    }

    /// The samples that still need a choice, grouped into regions of nearby ones. None is empty.
    pub fn conflicting_regions(&self) -> Vec<Vec<[i32; 2]>> {
        let mut blocks: BTreeMap<[i32; 2], Vec<[i32; 2]>> = BTreeMap::new();
        for at in self.choices.rect().points().filter(|&at| self.choices[at].is_none()) {
            let block = at.map(|index| index.div_euclid(BLOCK_SIZE));
            blocks.entry(block).or_default().push(at);
        }

        // Flood fill from each block that is left, over its eight neighbours.
        let mut regions = Vec::new();
        while let Some((start, mut region)) = blocks.pop_first() {
            let mut frontier = vec![start];
            while let Some(block) = frontier.pop() {
                for neighbour in Rect::sized(block, 1, 1).grown(1).points() {
                    if let Some(samples) = blocks.remove(&neighbour) {
                        frontier.push(neighbour);
                        region.extend(samples);
                    }
                }
            }
            regions.push(region);
        }
        regions
    }

    /// Settles the samples of a region.
    pub fn choose(&mut self, region: &[[i32; 2]], choice: Choice) {
        for &at in region {
            self.choices[at] = Some(choice);
        }
    }

    /// Merges one of the channels. The first side stays wherever nothing was chosen.
    pub fn merged(&self, channel: &Versions<Raster<i32>>) -> Raster<i32> {
        let Versions { base, first, second } = channel;
        Raster::from_fn(self.choices.rect(), |at| match self.choices[at] {
            None | Some(Choice::First) => first[at],
            Some(Choice::Second) => second[at],
            Some(Choice::Sum) => first[at].saturating_add(second[at]).saturating_sub(base[at]),
        })
    }
}
