//! What the user has hidden, locked and switched on, to work on the rest. None of it changes the world.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bevy_wold::objects::Change;
use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{Condition, ContentId, ObjectId, Result};
use wold_format::{CustomFile, Landmark, sections};
use wold_source::editing::TableRef;
use wold_source::layers::layer_of;
use wold_source::layers::tables::{Icon, ObjectTable};
use wold_terrain::Area;

use crate::Editor;
use crate::viewport::picking::item_of;

/// The user's choices, which last from one sitting to the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Filters {
    /// The ids of the tables that do not show.
    pub(crate) hidden: BTreeSet<ObjectId>,
    /// The ids of the tables that cannot be picked in the view.
    pub(crate) locked: BTreeSet<ObjectId>,
    /// The names of the layers in which nothing can be picked in the view.
    pub(crate) locked_layers: BTreeSet<String>,
    /// The names of the switches that the view has on.
    pub(crate) switches: BTreeSet<String>,
}

/// The filters, and what has been worked out for the bake that shows.
#[derive(Default)]
pub(crate) struct Outliner {
    pub(crate) filters: Filters,
    /// The id and the name of each thing that has a name, in the order of those names.
    pub(crate) named_things: Arc<[(String, String)]>,
    /// The landmarks that `named_things` is of.
    named_in: Option<ContentId>,
    /// The hidden tables, and the catalogue, that `destroyed` was worked out for.
    hidden_in: (BTreeSet<ObjectId>, Option<ContentId>),
    /// The objects that the view's save has as destroyed, in order to hide them.
    destroyed: BTreeSet<ObjectId>,
    /// The icon of each marker that has been drawn since the revision beside it.
    icons: (u64, HashMap<ObjectId, Option<Icon>>),
}

impl Editor<'_, '_, '_> {
    /// The bake that shows, for reading. It has no switch on.
    pub(crate) fn baked_world(&self) -> Option<BakedWorld> {
        Some(BakedWorld::new(&self.document.baked_folder(), self.document.manifest.clone()?))
    }

    /// The id of each object in `area` that the view's switches leave, with that of the table behind it.
    pub(crate) fn objects_with_tables(&self, area: Area) -> Result<Vec<(ObjectId, ObjectId)>> {
        let (Some(mut world), Some(layers)) = (self.baked_world(), &self.document.layers) else {
            return Ok(Vec::new());
        };
        for name in &self.state.outliner.filters.switches {
            world.apply(&Change::Switch { name: name.clone(), is_on: true });
        }
        let mut tables = HashMap::new();
        let objects = world.listed_objects(&world.catalogue()?, area)?.into_iter().map(|object| {
            let generator = object.origin.and_then(|origin| origin.generator);
            (
                object.id,
                generator.map_or(object.id, |id| {
                    *tables.entry(id).or_insert_with(|| layers.table_behind(id))
                }),
            )
        });
        Ok(objects.collect())
    }

    /// What must hold for the things in the layer file at `path` to be there.
    pub(crate) fn condition_of(&self, path: &str) -> Option<&Condition> {
        let files = self.document.layers.as_ref()?.files();
        files[files.binary_search_by(|file| file.path().cmp(path)).ok()?].condition()
    }

    /// Whether a table is out of sight: hidden, or in a layer that is hidden or switched off.
    pub(crate) fn is_out_of_sight(&self, item: &TableRef) -> bool {
        let filters = &self.state.outliner.filters;
        let is_switched_off =
            |condition: &Condition| filters.switches.contains(&condition.switch) != condition.is_on;
        // A layer's zones and prefabs count in any case.
        item.kind.has_id()
            && (filters.hidden.contains(&item.id())
                || self.document.session.hidden().contains(layer_of(&item.file))
                || self.condition_of(&item.file).is_some_and(is_switched_off))
    }

    /// Whether clicks and frames in the view pass a table by.
    pub(crate) fn is_locked(&self, item: &TableRef) -> bool {
        let filters = &self.state.outliner.filters;
        filters.locked.contains(&item.id()) || filters.locked_layers.contains(layer_of(&item.file))
    }

    /// Sets a switch of the view, so that a condition holds.
    pub(crate) fn preview_state(&mut self, condition: &Condition) {
        set_membership(
            &mut self.state.outliner.filters.switches,
            condition.switch.clone(),
            condition.is_on,
        );
    }

    /// The `icon` of the object with an id.
    pub(crate) fn icon_of(&mut self, id: ObjectId) -> Option<Icon> {
        let revision = self.document.revision;
        let (known_revision, icons) = &mut self.state.outliner.icons;
        if *known_revision != revision && !self.document.session.is_in_step() {
            *known_revision = revision;
            icons.clear();
        }
        if let Some(&icon) = icons.get(&id) {
            return icon;
        }
        let icon = item_of(self, id)
            .and_then(|item| self.draft().entry(&item)?.read::<ObjectTable>()?.icon);
        let (_, icons) = &mut self.state.outliner.icons;
        icons.insert(id, icon);
        icon
    }

    /// Brings the view into line with the filters, and the list of names with the bake.
    pub(crate) fn apply_filters(&mut self) {
        let Some(manifest) = &self.document.manifest else { return };
        for name in manifest.switches() {
            let is_on = self.state.outliner.filters.switches.contains(name);
            if self.scene.saved.is_on(name) != is_on {
                self.scene.saved.apply(Change::Switch { name: name.to_owned(), is_on });
            }
        }
        if self.document.session.is_in_step() {
            return;
        }
        let landmarks = manifest.section(sections::LANDMARKS);
        let hidden_in =
            (self.state.outliner.filters.hidden.clone(), manifest.section(sections::OBJECTS));
        if self.state.outliner.named_in != landmarks {
            self.state.outliner.named_in = landmarks;
            self.state.outliner.named_things =
                landmarks.and_then(|id| self.read_named_things(id)).unwrap_or_default().into();
        }
        if self.state.outliner.hidden_in != hidden_in {
            self.state.outliner.hidden_in = hidden_in;
            self.hide_objects();
        }
    }

    /// Has the view's save destroy each hidden table and what it places, and bring back all else.
    fn hide_objects(&mut self) {
        let hidden = &self.state.outliner.filters.hidden;
        let mut destroyed = hidden.clone();
        let layers = self.document.layers.iter();
        for file in layers.flat_map(|layers| layers.files()) {
            let own = file.generators().iter().filter(|generator| hidden.contains(&generator.id));
            let of_prefabs = file
                .generators_of_prefabs()
                .iter()
                .filter(|(index, _)| hidden.contains(&file.ids()[*index]));
            for generator in own.chain(of_prefabs.map(|(_, generator)| generator)) {
                // A bake that cannot be read is reported by the view.
                let objects = self.objects_with_tables(generator.area()).unwrap_or_default();
                destroyed.extend(
                    objects
                        .into_iter()
                        .filter(|(_, table)| hidden.contains(table))
                        .map(|(id, _)| id),
                );
            }
        }
        for &id in destroyed.symmetric_difference(&self.state.outliner.destroyed) {
            self.scene.saved.apply(if destroyed.contains(&id) {
                Change::Destroy { id }
            } else {
                Change::Reset { id }
            });
        }
        self.state.outliner.destroyed = destroyed;
    }

    /// The id and the name of each named thing in the landmarks' file `id`. Namesakes are told apart by their places.
    fn read_named_things(&self, id: ContentId) -> Option<Vec<(String, String)>> {
        let (file, bytes) = self.baked_world()?.bytes(&CustomFile::path(id)).ok()?;
        let mut landmarks: Vec<Landmark> = CustomFile::decode(&bytes, &file, id).ok()?;
        landmarks.retain(|landmark| !landmark.label.name.is_empty());
        landmarks.sort_by(|a, b| a.label.name.cmp(&b.label.name));

        let mut named = Vec::new();
        for namesakes in landmarks.chunk_by(|a, b| a.label.name == b.label.name) {
            for Landmark { id, label, placement, .. } in namesakes {
                let place = format!(" at {:.0}, {:.0}", placement.position.x, placement.position.z);
                named.push((
                    id.to_string(),
                    format!("{}{}", label.name, if namesakes.len() > 1 { &place } else { "" }),
                ));
            }
        }
        Some(named)
    }
}

/// Puts a `value` into a set, or takes it out.
pub(crate) fn set_membership<T: Ord>(set: &mut BTreeSet<T>, value: T, is_in: bool) {
    if is_in {
        set.insert(value);
    } else {
        set.remove(&value);
    }
}
