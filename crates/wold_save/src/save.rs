//! The save that a game's changes add up to, and its file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use wold_core::{Error, ErrorKind, FileFormat, ObjectId, Result, SwitchedContent};
use wold_vegetation::InstanceAddress;

use crate::change::switch_id;
use crate::switched::Switched;
use crate::{Change, Origin, Record, storage, version_1};

const SAVE: FileFormat =
    FileFormat { magic: *b"WOLDSAVE", version: 2, name: "save", help: "load an earlier save" };

/// What an object counts as while its layer's switch keeps it away.
static ABSENT: Record =
    Record { origin: Origin::Destroyed, placement: None, components: BTreeMap::new() };

/// The sum of a game's changes, as small as the number of objects that they touch.
///
/// It serialises with its version and checksum, so a game can embed it in a save of its own.
#[derive(Clone, Debug, Default)]
pub struct Save {
    records: BTreeMap<ObjectId, Record>,
    /// The destroyed ids among the records, as the addresses that they have if they are trees'.
    destroyed: BTreeSet<InstanceAddress>,
    /// It comes from the world that the save is applied to, and is not stored.
    switched: Switched,
}

impl PartialEq for Save {
    fn eq(&self, other: &Self) -> bool {
        self.records == other.records
    }
}

impl Save {
    /// Adds a change. One whose placement is not finite does nothing.
    pub fn apply(&mut self, change: &Change) {
        let id = change.id();
        let mut record = self.records.remove(&id).unwrap_or_default();
        self.destroyed.remove(&InstanceAddress::of(id));
        record.apply(change.clone());
        if record != Record::default() {
            self.insert(id, record);
        }
        let is_on = self.has_switch_on(id);
        self.switched.set(id, is_on);
    }

    /// Whether the switch with a name is on.
    pub fn is_on(&self, switch: &str) -> bool {
        self.has_switch_on(switch_id(switch))
    }

    fn has_switch_on(&self, id: ObjectId) -> bool {
        self.records.get(&id).is_some_and(|record| record.switch().is_some())
    }

    /// Tells the save what depends on its switches, which a world's manifest has. Streams and `BakedWorld` do this.
    pub fn set_switched_content(&mut self, content: Arc<[SwitchedContent]>) {
        self.switched = Switched::new(content, |id| self.has_switch_on(id));
    }

    /// What depends on the save's switches.
    pub fn switched_content(&self) -> &Arc<[SwitchedContent]> {
        self.switched.content()
    }

    /// The objects and plants that come or go with the switch that has an [id](Change::id). Any other id has none.
    pub fn switched_by(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.switched.ids(Some(id))
    }

    /// What the game has done to an object, if anything. One that a switch keeps away counts as destroyed meanwhile.
    pub fn record(&self, id: ObjectId) -> Option<&Record> {
        if self.switched.is_absent(id) { Some(&ABSENT) } else { self.records.get(&id) }
    }

    /// What the game has done to an object, whether a switch keeps that away or not. By default that is nothing.
    pub fn stored_record(&self, id: ObjectId) -> Record {
        self.records.get(&id).cloned().unwrap_or_default()
    }

    /// Each object that the game has changed and its [record](Self::record), in the order of their ids.
    pub fn records(&self) -> impl Iterator<Item = (ObjectId, &Record)> {
        self.records.keys().filter_map(|&id| Some((id, self.record(id)?)))
    }

    /// The objects that the game has changed, in order, and then those that depend on a switch.
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.records.keys().copied().chain(self.switched.ids(None))
    }

    /// The destroyed ids that would lie in a vegetation cell, if they were those of instances.
    pub fn destroyed_in(&self, cell: [i32; 2]) -> impl Iterator<Item = InstanceAddress> {
        self.destroyed.range(InstanceAddress::all_in(cell)).copied()
    }

    /// The instances of a vegetation cell that a switch keeps away.
    pub fn switched_off_in(&self, cell: [i32; 2]) -> impl Iterator<Item = InstanceAddress> {
        self.switched.absent_in(cell)
    }

    /// Adds the record of an object that has none.
    fn insert(&mut self, id: ObjectId, record: Record) {
        if record.origin == Origin::Destroyed {
            self.destroyed.insert(InstanceAddress::of(id));
        }
        self.records.insert(id, record);
    }

    /// Changes that rebuild this save from nothing, for a player who joins late.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        self.records.iter().flat_map(|(&id, record)| record.changes(id))
    }

    /// Changes that bring an object back to how it is now, whatever is done to it meanwhile.
    pub fn restoring(&self, id: ObjectId) -> Vec<Change> {
        let mut changes = vec![Change::Reset { id }];
        if let Some(record) = self.records.get(&id) {
            changes.extend(record.changes(id));
        }
        changes
    }

    /// The bytes of the save's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (bytes, _id) = SAVE.encode(&self.records);
        bytes
    }

    /// Reads bytes from [`Self::to_bytes`]. An error names `file`.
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

    /// Reads a save from a file. In a browser, `file` names an entry in the page's local storage.
    ///
    /// The error's [kind](ErrorKind) tells a file that does not exist yet (`NotFound`) from one that
    /// is damaged (`Corrupt`) or from a later release (`NewerVersion`).
    pub fn read(file: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&storage::read(file.as_ref())?, file)
    }

    /// Writes the save to a file, whole or not at all, even if the power fails. In a browser, it goes to local storage.
    ///
    /// It will not replace a file that it cannot read as a save, since that may yet be rescued.
    pub fn write(&self, file: impl AsRef<Path>) -> Result<()> {
        let file = file.as_ref();
        check_replaceable(file)?;
        storage::replace(file, &self.to_bytes())
    }
}

/// Fails if `file` exists and is not a save that can be read.
fn check_replaceable(file: &Path) -> Result<()> {
    let bytes = match storage::read(file) {
        Err(error) if error.kind == ErrorKind::NotFound => return Ok(()),
        outcome => outcome?,
    };
    let Err(error) = Save::from_bytes(&bytes, file) else { return Ok(()) };
    let cause = format!("it was not overwritten, since {}", error.cause);
    Err(Error::new(file, cause, "move it away, or save under another name").with_kind(error.kind))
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
    use std::fs;

    use glam::DVec3;
    use wold_core::{Placement, Properties};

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
        for change in changes {
            save.apply(&change);
        }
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
    fn a_switch_takes_things_away_for_as_long_as_it_is_on_and_is_saved_and_undone() {
        let [hut, ruin] = ["hut", "ruin"].map(ObjectId::new);
        let content = [("!burnt", hut), ("burnt", ruin)].map(|(when, id)| SwitchedContent {
            condition: wold_core::Condition::parse(when),
            objects: vec![id],
            plants: Vec::new(),
        });
        let mut save =
            sum([Change::Component { id: hut, name: "Door".into(), value: Some("1".into()) }]);
        save.set_switched_content(content.clone().into());
        let before = save.clone();
        let gone = |save: &Save| [hut, ruin].map(|id| save.record(id) == Some(&ABSENT));
        assert_eq!(gone(&save), [false, true]);

        let burn = Change::Switch { name: "burnt".into(), is_on: true };
        let undo = save.restoring(burn.id());
        save.apply(&burn);
        save.apply(&burn);
        assert_eq!(gone(&save), [true, false]);
        assert!(save.changes().any(|change| change == burn));

        let mut loaded = Save::from_bytes(&save.to_bytes(), "").unwrap();
        loaded.set_switched_content(content.into());
        assert!(loaded.is_on("burnt") && gone(&loaded) == [true, false]);

        for change in &undo {
            save.apply(change);
        }
        assert!(save == before && save.record(hut) == before.record(hut));
        assert_eq!(gone(&save), [false, true]);
    }

    #[test]
    fn the_first_version_still_loads() {
        assert_eq!(
            Save::from_bytes(include_bytes!("../tests/version_1.woldsave"), "").unwrap(),
            sum(changes())
        );
    }

    #[test]
    fn a_missing_save_a_corrupt_one_and_a_newer_one_have_errors_of_different_kinds() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("slot.woldsave");
        assert_eq!(Save::read(&file).unwrap_err().kind, ErrorKind::NotFound);

        let mut flipped = sum(changes()).to_bytes();
        *flipped.last_mut().unwrap() ^= 1;
        for corrupt in [flipped, Vec::new(), b"a text that is long enough for a header".to_vec()] {
            fs::write(&file, corrupt).unwrap();
            assert_eq!(Save::read(&file).unwrap_err().kind, ErrorKind::Corrupt);
        }

        let (newer, _) = FileFormat { version: SAVE.version + 1, ..SAVE }.encode(&());
        fs::write(&file, newer).unwrap();
        assert_eq!(Save::read(&file).unwrap_err().kind, ErrorKind::NewerVersion);
    }

    #[test]
    fn a_save_cut_off_at_any_byte_is_refused_and_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("slot.woldsave");
        let save = sum(changes());
        let bytes = save.to_bytes();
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
