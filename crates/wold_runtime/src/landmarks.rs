//! Finds named and tagged things, whether they are loaded or not.

use std::collections::BTreeMap;

use wold_core::ObjectId;
use wold_format::Landmark;
use wold_save::{Origin, Save};

/// A world's landmarks, ready for searching.
///
/// Each search takes the game's save. It leaves out what is destroyed or switched off, and finds
/// what has moved where it is now.
#[derive(Debug, Default)]
pub struct Landmarks {
    /// In the order of their ids.
    all: Vec<Landmark>,
    /// The indices into `all` of those with each name.
    by_name: BTreeMap<String, Vec<usize>>,
    /// The indices into `all` of those with each tag.
    by_tag: BTreeMap<String, Vec<usize>>,
}

impl Landmarks {
    /// Indexes the landmarks of a bake.
    pub fn new(mut all: Vec<Landmark>) -> Self {
        all.sort_by_key(|landmark| landmark.id);
        let mut by_name: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut by_tag: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, Landmark { label, .. }) in all.iter().enumerate() {
            if !label.name.is_empty() {
                by_name.entry(label.name.clone()).or_default().push(index);
            }
            for tag in &label.tags {
                let tagged = by_tag.entry(tag.clone()).or_default();
                tagged.extend((tagged.last() != Some(&index)).then_some(index));
            }
        }
        Self { all, by_name, by_tag }
    }

    /// The landmark with an id.
    pub fn get(&self, id: ObjectId, save: &Save) -> Option<Landmark> {
        self.current(self.all.binary_search_by_key(&id, |landmark| landmark.id).ok()?, save)
    }

    /// The landmark with a name, or else the one whose `id` is written so. Of several, it is the one with the lowest id.
    pub fn named(&self, name: &str, save: &Save) -> Option<Landmark> {
        let mut namesakes = self.by_name.get(name).into_iter().flatten();
        namesakes
            .find_map(|&index| self.current(index, save))
            .or_else(|| self.get(ObjectId::new(name), save))
    }

    /// The landmarks with a tag, in the order of their ids.
    pub fn tagged(&self, tag: &str, save: &Save) -> Vec<Landmark> {
        self.by_tag
            .get(tag)
            .into_iter()
            .flatten()
            .filter_map(|&index| self.current(index, save))
            .collect()
    }

    /// The landmark at an index as the game has left it, unless it is gone.
    fn current(&self, index: usize, save: &Save) -> Option<Landmark> {
        let mut landmark = self.all[index].clone();
        if let Some(record) = save.record(landmark.id) {
            if record.origin == Origin::Destroyed {
                return None;
            }
            landmark.placement = record.placement.unwrap_or(landmark.placement);
        }
        Some(landmark)
    }
}
