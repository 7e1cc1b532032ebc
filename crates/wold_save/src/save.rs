//! What a game changes in a world, and the save that those changes add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use wold_core::{Error, FileFormat, IoContext, ObjectId, Placement, Properties, Result};
use wold_vegetation::Address;

use wold_terrain::stamps::Stamp;

use crate::{Planted, version_1};

/// What a stamp's component is called, and what it is called if the game has a `Stamp` too.
const STAMP_NAMES: [&str; 2] = ["Stamp", "bevy_wold::Stamp"];

const SAVE: FileFormat =
    FileFormat { magic: *b"WOLDSAVE", version: 2, name: "save", help: "load an earlier save" };

/// One thing that a game did to an object. Applying one twice does no more than once.
///
/// Changes name objects by id, prefabs by name and components by type, so they outlast a patch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Change {
    /// A new object is there.
    Place {
        /// Its identity.
        id: ObjectId,
        /// A prefab's name, or the path of a model that the world uses.
        prefab: String,
        /// Where it stands.
        placement: Placement,
    },
    /// A baked object has moved for the first time. From now on it streams by where it is.
    Adopt {
        /// Its identity.
        id: ObjectId,
        /// Its prefab's name or its model's path.
        prefab: String,
        /// The name of the zone that it is baked into, from which its properties still come.
        zone: Option<String>,
        /// The fields in which it differs from its prefab. They count only if that zone lacks it.
        properties: Properties,
        /// Where it stands now.
        placement: Placement,
    },
    /// An object has moved.
    Move {
        /// Its identity.
        id: ObjectId,
        /// Where it stands now.
        placement: Placement,
    },
    /// An object is gone.
    Destroy {
        /// Its identity.
        id: ObjectId,
    },
    /// An object has gained, changed or lost a component.
    Component {
        /// Its identity.
        id: ObjectId,
        /// The name of the component's type.
        name: String,
        /// The component as JSON, or `None` if it is gone. Fields that are left out are as baked.
        value: Option<String>,
    },
    /// All that the game did to an object is forgotten: a baked one is as it was baked, and a
    /// placed one is gone.
    Reset {
        /// Its identity.
        id: ObjectId,
    },
}

impl Change {
    /// The changes that add a stamp or road that is no part of any prefab.
    pub fn stamp(id: ObjectId, stamp: &Stamp, placement: Placement) -> [Self; 2] {
        let value = serde_json::to_string(stamp).ok();
        [
            Self::Place { id, prefab: String::new(), placement },
            Self::Component { id, name: STAMP_NAMES[0].into(), value },
        ]
    }

    /// The object that it is about.
    pub fn id(&self) -> ObjectId {
        let (Self::Place { id, .. }
        | Self::Adopt { id, .. }
        | Self::Move { id, .. }
        | Self::Destroy { id }
        | Self::Reset { id }
        | Self::Component { id, .. }) = self;
        *id
    }
}

/// The sum of a game's changes, as small as the number of objects that they touch.
///
/// It serialises with its version and checksum, so a game can embed it in a save of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Save {
    records: BTreeMap<ObjectId, Record>,
    /// The destroyed ids among the records, as the addresses that they have if they are trees'.
    destroyed: BTreeSet<Address>,
}

/// All that a game has done to one object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Where the object comes from, or that it is gone.
    pub origin: Origin,
    /// Where the object stands, if the game has placed or moved it.
    pub placement: Option<Placement>,
    /// The changed fields of each component as JSON, by type name. `None` means that it was removed.
    pub components: BTreeMap<String, Option<String>>,
}

/// Where the object of a [`Record`] comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// Its zone still holds it.
    #[default]
    Baked,
    /// The game placed it, as a copy of the prefab with this name.
    Placed(String),
    /// It was baked, and the game has moved it out of its zone.
    Adopted(Adoption),
    /// It was baked, and the game has destroyed it.
    Destroyed,
}

/// What a save keeps of a baked object that has moved. [`Change::Adopt`] explains each field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adoption {
    /// The object's prefab's name or its model's path.
    pub prefab: String,
    /// The name of the zone that the object is baked into.
    pub zone: Option<String>,
    /// The fields in which the object differs from its prefab.
    pub properties: Properties,
}

impl Record {
    /// The object's [`Stamp`] component as JSON, if the game has given it one.
    pub fn stamp_json(&self) -> Option<&str> {
        self.component_json(STAMP_NAMES)
    }

    /// The object's [`Planted`] component as JSON and its place, if the game has planted it.
    pub fn planted(&self) -> Option<(&str, Placement)> {
        if self.origin == Origin::Destroyed {
            return None;
        }
        self.component_json(Planted::NAMES).zip(self.placement)
    }

    /// The value of the first component that is set, among the names that one type may have.
    fn component_json(&self, names: [&str; 2]) -> Option<&str> {
        names.iter().find_map(|&name| self.components.get(name)?.as_deref())
    }

    /// The prefab and place of an object that streams by where it is.
    pub fn loose(&self) -> Option<(&str, Placement)> {
        match &self.origin {
            Origin::Placed(prefab) | Origin::Adopted(Adoption { prefab, .. }) => {
                Some((prefab, self.placement?))
            }
            Origin::Baked | Origin::Destroyed => None,
        }
    }
}

impl Save {
    /// Adds a change. One whose placement is not finite does nothing.
    pub fn apply(&mut self, change: &Change) {
        let id = change.id();
        let mut record = self.records.remove(&id).unwrap_or_default();
        self.destroyed.remove(&Address::of(id));
        let is_placed = matches!(record.origin, Origin::Placed(_));
        match change.clone() {
            Change::Reset { .. } => return,
            Change::Place { placement, .. }
            | Change::Adopt { placement, .. }
            | Change::Move { placement, .. }
                if !placement.is_finite() => {}
            Change::Place { prefab, placement, .. }
                if is_placed || record.origin == Origin::Baked =>
            {
                (record.origin, record.placement) = (Origin::Placed(prefab), Some(placement));
            }
            // The id is a baked object's, which must not come back when this one goes.
            Change::Place { prefab, placement, .. } => {
                record.origin = Origin::Adopted(Adoption { prefab, ..Adoption::default() });
                record.placement = Some(placement);
            }
            _ if record.origin == Origin::Destroyed => {}
            Change::Adopt { prefab, zone, properties, placement, .. } => {
                record.origin = Origin::Adopted(Adoption { prefab, zone, properties });
                record.placement = Some(placement);
            }
            Change::Move { placement, .. } => record.placement = Some(placement),
            Change::Destroy { .. } if is_placed => return,
            Change::Destroy { .. } => {
                record = Record { origin: Origin::Destroyed, ..Record::default() }
            }
            Change::Component { name, value, .. } => _ = record.components.insert(name, value),
        }
        if record != Record::default() {
            self.insert(id, record);
        }
    }

    /// What the game has done to an object, if anything.
    pub fn record(&self, id: ObjectId) -> Option<&Record> {
        self.records.get(&id)
    }

    /// Each object that the game has changed and its record, in the order of their ids.
    pub fn records(&self) -> impl Iterator<Item = (ObjectId, &Record)> {
        self.records.iter().map(|(&id, record)| (id, record))
    }

    /// The objects that the game has changed, in order.
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.records.keys().copied()
    }

    /// The destroyed ids that would lie in a vegetation plot, if they were those of instances.
    pub fn destroyed_in(&self, plot: [i32; 2]) -> impl Iterator<Item = Address> {
        self.destroyed.range(Address::all_in(plot)).copied()
    }

    fn insert(&mut self, id: ObjectId, record: Record) {
        if record.origin == Origin::Destroyed {
            self.destroyed.insert(Address::of(id));
        }
        self.records.insert(id, record);
    }

    /// Changes that rebuild this save from nothing, for a player who joins late.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        self.records.keys().flat_map(|&id| self.changes_to(id))
    }

    /// Changes that bring an object back to how it is now, whatever is done to it meanwhile.
    pub fn restoring(&self, id: ObjectId) -> Vec<Change> {
        [Change::Reset { id }].into_iter().chain(self.changes_to(id)).collect()
    }

    fn changes_to(&self, id: ObjectId) -> impl Iterator<Item = Change> {
        self.records.get(&id).into_iter().flat_map(move |record| {
            let first = match (record.origin.clone(), record.placement) {
                (Origin::Destroyed, _) => Some(Change::Destroy { id }),
                (_, None) => None,
                (Origin::Baked, Some(placement)) => Some(Change::Move { id, placement }),
                (Origin::Placed(prefab), Some(placement)) => {
                    Some(Change::Place { id, prefab, placement })
                }
                (Origin::Adopted(Adoption { prefab, zone, properties }), Some(placement)) => {
                    Some(Change::Adopt { id, prefab, zone, properties, placement })
                }
            };
            let components = record.components.clone().into_iter();
            first.into_iter().chain(components.map(move |(name, value)| Change::Component {
                id,
                name,
                value,
            }))
        })
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        SAVE.encode(&self.records).0
    }

    /// Reads bytes from [`Self::to_bytes`]. A failure blames `file`.
    pub fn from_bytes(bytes: &[u8], file: impl AsRef<Path>) -> Result<Self> {
        let file = file.as_ref();
        let records: BTreeMap<ObjectId, Record> = match SAVE.stated_version(bytes, file)? {
            1 => {
                let stored: version_1::StoredRecords = SAVE.decode_version(1, bytes, file)?;
                stored.into_iter().map(|(id, record)| (id, record.into())).collect()
            }
            _ => SAVE.decode(bytes, file)?,
        };
        let mut save = Self::default();
        for (id, record) in records {
            save.insert(id, record);
        }
        Ok(save)
    }

    /// Reads a file.
    pub fn read(file: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&fs::read(&file).in_file(&file)?, file)
    }

    /// Writes a file, whole or not at all, even if the power fails.
    ///
    /// It will not replace a file that it cannot read as a save, since that may yet be rescued.
    pub fn write(&self, file: impl AsRef<Path>) -> Result<()> {
        let file = file.as_ref();
        match fs::read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            old => {
                _ = Self::from_bytes(&old.in_file(file)?, file).map_err(|error| {
                    Error::new(
                        file,
                        format!("it was not overwritten, since {}", error.cause),
                        "move it away, or save under another name",
                    )
                })?
            }
        }
        let part = file.with_extension(format!("{}.part", ObjectId::random()));
        let write = || {
            let mut open = File::create(&part)?;
            open.write_all(&self.to_bytes())?;
            open.sync_all()?;
            drop(open);
            wold_core::retry_while_in_use(|| fs::rename(&part, file))
        };
        write().inspect_err(|_| drop(fs::remove_file(&part))).in_file(file)
    }
}

impl Serialize for Save {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.to_bytes().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Save {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Self::from_bytes(&Vec::deserialize(deserializer)?, "the embedded save")
            .map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    fn changes() -> Vec<Change> {
        let [hut, well, gate, shed] = ["hut", "well", "gate", "shed"].map(ObjectId::new);
        let at = |x: f64| Placement::at(DVec3::new(x, 2.0, 100_000.125));
        vec![
            Change::Place { id: hut, prefab: "hut".into(), placement: at(1.0) },
            Change::Component { id: hut, name: "Health".into(), value: Some("7".into()) },
            Change::Move { id: hut, placement: at(2.0) },
            Change::Move { id: hut, placement: at(f64::NAN) },
            Change::Adopt {
                id: well,
                prefab: "well".into(),
                zone: None,
                properties: Properties::new(),
                placement: at(3.0),
            },
            Change::Destroy { id: gate },
            Change::Move { id: gate, placement: at(4.0) },
            Change::Place { id: shed, prefab: "hut".into(), placement: at(5.0) },
            Change::Destroy { id: shed },
        ]
    }

    fn sum(changes: impl IntoIterator<Item = Change>) -> Save {
        let mut save = Save::default();
        changes.into_iter().for_each(|change| save.apply(&change));
        save
    }

    #[test]
    fn changes_add_up_to_a_save_that_can_be_sent_or_embedded() {
        let save = sum(changes());
        assert_eq!(save.changes().count(), 4);
        assert_eq!(save.records[&ObjectId::new("hut")].placement.unwrap().position.x, 2.0);
        let sent = save
            .changes()
            .map(|change| serde_json::from_str(&serde_json::to_string(&change).unwrap()).unwrap());
        assert_eq!(sum(sent), save);
        let embedded = serde_json::to_string(&("level 3", &save)).unwrap();
        assert_eq!(serde_json::from_str::<(String, Save)>(&embedded).unwrap().1, save);
    }

    #[test]
    fn the_first_version_still_loads() {
        assert_eq!(
            Save::from_bytes(include_bytes!("../tests/version_1.woldsave"), "").unwrap(),
            sum(changes())
        );
    }

    #[test]
    fn a_save_cut_off_at_any_byte_is_refused_and_not_overwritten() {
        let (folder, save) = (tempfile::tempdir().unwrap(), sum(changes()));
        let (file, bytes) = (folder.path().join("slot.woldsave"), save.to_bytes());
        Save::default().write(&file).unwrap();
        save.write(&file).unwrap();
        assert_eq!(Save::read(&file).unwrap(), save);
        for length in 0..bytes.len() {
            fs::write(&file, &bytes[..length]).unwrap();
            assert_eq!(Save::read(&file).unwrap_err().file, file);
            assert!(save.write(&file).is_err());
            assert_eq!(fs::read(&file).unwrap(), bytes[..length]);
        }
    }
}
