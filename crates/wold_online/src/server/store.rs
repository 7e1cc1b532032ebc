//! Keeps the changes to a world in SQLite, indexed by place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use glam::{DVec2, Vec3Swizzles};
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{Error, ErrorKind, ObjectId, Result};
use wold_save::{Change, Record, Save};
use wold_terrain::Area;

use super::cells::{Cell, cells_of};
use crate::BakeIdentity;
use crate::protocol::encode;

/// SQLite's mark of what a database is for: `WOLD` in ASCII.
const APPLICATION_ID: i32 = 0x574F_4C44;
/// The version of the tables and of the [`Row`]s in them.
const VERSION: i32 = 1;

/// `records` is all that players have done. The other tables follow from it and from the bake.
const TABLES: &str = "
    CREATE TABLE records (id INTEGER PRIMARY KEY, row BLOB NOT NULL);
    CREATE TABLE places (cell INTEGER, id INTEGER, PRIMARY KEY (cell, id)) WITHOUT ROWID;
    CREATE TABLE homes (id INTEGER PRIMARY KEY, zone INTEGER NOT NULL, x REAL NOT NULL, z REAL NOT NULL, radius REAL NOT NULL);
    CREATE TABLE bake (identity BLOB NOT NULL);
";

/// All that has been done to one object, and the cells that it is listed in. By default, nothing has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    pub(super) record: Record,
    pub(super) cells: Vec<Cell>,
}

/// Where the bake has an object or a tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Home {
    pub(super) area: Area,
    /// The index of an object's zone. A tree has none.
    pub(super) zone: Option<usize>,
}

/// The changes to one world, in a SQLite database.
///
/// Opening it, and reading the changes around a place, take no longer for all that is stored elsewhere. Only
/// the first opening with another bake goes through every object and change. One program has it open at a time.
#[derive(Debug)]
pub struct ChangeStore {
    connection: Connection,
    file: PathBuf,
    world: BakedWorld,
}

fn key(id: ObjectId) -> i64 {
    id.to_bits().cast_signed()
}

fn id_of(key: i64) -> ObjectId {
    ObjectId::from_bits(key.cast_unsigned())
}

/// Says which file an error of SQLite's is about, and what to do.
fn error_in(file: &Path, error: &rusqlite::Error) -> Error {
    let (kind, help) = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            (ErrorKind::Io, "stop the other program that has it open")
        }
        Some(ErrorCode::NotADatabase) => (
            ErrorKind::Corrupt,
            "name a server's database; `wold convert-save` makes one from a save",
        ),
        Some(ErrorCode::DatabaseCorrupt) | None => (ErrorKind::Corrupt, "restore it from a backup"),
        Some(_) => (ErrorKind::Io, "check that its folder exists, can be written to, and has room"),
    };
    Error::new(file, error, help).with_kind(kind)
}

fn decode_row(bytes: &[u8]) -> rusqlite::Result<Row> {
    postcard::from_bytes(bytes).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(1, rusqlite::types::Type::Blob, error.into())
    })
}

impl ChangeStore {
    /// Opens the database in `file` for a world, and makes it if there is none.
    pub fn open(file: impl AsRef<Path>, world: BakedWorld) -> Result<Self> {
        let file = file.as_ref().to_owned();
        // SQLite gives some names a meaning of their own, such as `:memory:`, unless they start with a folder.
        let connection = Connection::open(Path::new(".").join(&file))
            .map_err(|error| error_in(&file, &error))?;
        let store = Self { connection, file, world };
        store.check_version()?;
        // A commit returns once it is on the disk, and no other program can open the file meanwhile.
        store
            .sql(|sql| sql.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"))?;
        store.in_transaction(|| store.follow_bake())?;
        Ok(store)
    }

    /// The world that the changes are to.
    pub fn world(&self) -> &BakedWorld {
        &self.world
    }

    /// How many objects have been changed.
    pub fn count(&self) -> Result<u64> {
        let count: i64 =
            self.sql(|sql| sql.query_row("SELECT count(*) FROM records", [], |row| row.get(0)))?;
        Ok(count.cast_unsigned())
    }

    /// Adds all of a single-player save, or none of it. Its record of an object replaces the one that is stored.
    pub fn import(&mut self, save: &Save) -> Result<()> {
        // Changes, unlike records, also tell of what a switch keeps away.
        let mut records: BTreeMap<ObjectId, Record> = BTreeMap::new();
        for change in save.changes() {
            records.entry(change.id()).or_default().apply(change);
        }
        self.in_transaction(|| {
            records
                .into_iter()
                .try_for_each(|(id, record)| self.replace(id, &self.row_for(id, record)?))
        })
    }

    /// All that is stored, as a single-player save.
    pub fn export(&self) -> Result<Save> {
        let mut save = Save::default();
        self.for_each_row(|id, row| {
            for change in row.record.changes(id) {
                save.apply(&change);
            }
            Ok(())
        })?;
        Ok(save)
    }

    pub(super) fn row(&self, id: ObjectId) -> Result<Row> {
        let row = self.sql(|sql| {
            let mut statement = sql.prepare_cached("SELECT row FROM records WHERE id = ?")?;
            statement.query_row([key(id)], |row| decode_row(row.get_ref(0)?.as_blob()?)).optional()
        })?;
        Ok(row.unwrap_or_default())
    }

    pub(super) fn ids_in(&self, cell: Cell) -> Result<Vec<ObjectId>> {
        self.sql(|sql| {
            let mut statement = sql.prepare_cached("SELECT id FROM places WHERE cell = ?")?;
            statement.query_map([cell.0], |row| row.get(0).map(id_of))?.collect()
        })
    }

    pub(super) fn count_in(&self, cell: Cell) -> Result<u32> {
        self.sql(|sql| {
            let mut statement = sql.prepare_cached("SELECT count(*) FROM places WHERE cell = ?")?;
            statement.query_row([cell.0], |row| row.get(0))
        })
    }

    /// Where the bake has the object with an id, or where a tree with that id would stand.
    pub(super) fn home(&self, id: ObjectId) -> Result<Option<Home>> {
        let object = self.sql(|sql| {
            let mut statement =
                sql.prepare_cached("SELECT zone, x, z, radius FROM homes WHERE id = ?")?;
            let home = statement.query_row([key(id)], |row| {
                let area = Area::around(DVec2::new(row.get(1)?, row.get(2)?), row.get(3)?);
                Ok(Home { area, zone: Some(row.get::<_, u32>(0)? as usize) })
            });
            home.optional()
        })?;
        let tree = self
            .world
            .instance_place(id)?
            .map(|foot| Home { area: Area::around(foot, 0.0), zone: None });
        Ok(object.or(tree))
    }

    /// A record with the cells that it belongs in.
    pub(super) fn row_for(&self, id: ObjectId, record: Record) -> Result<Row> {
        if record == Record::default() {
            return Ok(Row::default());
        }
        if record.switch().is_some() {
            return Ok(Row { record, cells: vec![Cell::EVERYWHERE] });
        }
        let is_placed = matches!(record.origin, wold_save::Origin::Placed(_));
        let home = if is_placed { None } else { self.home(id)? };
        let cells = cells_of(&record, home.map(|home| home.area), self.world.cached_catalogue()?);
        Ok(Row { record, cells })
    }

    /// The changes that turn on each switch that is on.
    pub(super) fn switches(&self) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for id in self.ids_in(Cell::EVERYWHERE)? {
            let Row { record, .. } = self.row(id)?;
            changes.extend(
                record.switch().map(|name| Change::Switch { name: name.to_owned(), is_on: true }),
            );
        }
        Ok(changes)
    }

    /// Writes some rows, all or none, and waits until they are on the disk.
    pub(super) fn write(&mut self, rows: &BTreeMap<ObjectId, Row>) -> Result<()> {
        self.in_transaction(|| rows.iter().try_for_each(|(&id, row)| self.replace(id, row)))
    }

    fn replace(&self, id: ObjectId, row: &Row) -> Result<()> {
        let old = self.row(id)?;
        self.sql(|sql| {
            for cell in old.cells.iter().filter(|cell| row.cells.binary_search(cell).is_err()) {
                sql.prepare_cached("DELETE FROM places WHERE cell = ? AND id = ?")?
                    .execute([cell.0, key(id)])?;
            }
            for cell in row.cells.iter().filter(|cell| old.cells.binary_search(cell).is_err()) {
                sql.prepare_cached("INSERT INTO places VALUES (?, ?)")?
                    .execute([cell.0, key(id)])?;
            }
            if *row == Row::default() {
                sql.prepare_cached("DELETE FROM records WHERE id = ?")?.execute([key(id)])?;
            } else {
                sql.prepare_cached("REPLACE INTO records VALUES (?, ?)")?
                    .execute(params![key(id), encode(row)])?;
            }
            Ok(())
        })
    }

    fn for_each_row(&self, mut each: impl FnMut(ObjectId, Row) -> Result<()>) -> Result<()> {
        let failed = |error: rusqlite::Error| error_in(&self.file, &error);
        let mut statement =
            self.connection.prepare("SELECT id, row FROM records").map_err(failed)?;
        let rows = statement
            .query_map([], |row| Ok((id_of(row.get(0)?), decode_row(row.get_ref(1)?.as_blob()?)?)));
        for row in rows.map_err(failed)? {
            let (id, row) = row.map_err(failed)?;
            each(id, row)?;
        }
        Ok(())
    }

    /// Makes the tables of an empty file, and refuses one that is another program's or a later release's.
    fn check_version(&self) -> Result<()> {
        let (application, version, tables): (i32, i32, i32) = self.sql(|sql| {
            sql.busy_timeout(Duration::from_millis(500))?;
            sql.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
            let query = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
            sql.query_row(query, [], |row| row.try_into())
        })?;
        if application == 0 && tables == 0 {
            let marks = format!(
                "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
            );
            return self.in_transaction(|| self.sql(|sql| sql.execute_batch(&(marks + TABLES))));
        }
        if application != APPLICATION_ID {
            let error =
                Error::new(&self.file, "this is another program's database", "name another file");
            return Err(error.with_kind(ErrorKind::Corrupt));
        }
        if version > VERSION {
            let error = Error::new(
                &self.file,
                "a later release of Wold wrote this database",
                "upgrade Wold",
            );
            return Err(error.with_kind(ErrorKind::NewerVersion));
        }
        Ok(())
    }

    /// If the bake is not the one that the index was made for, lists where it has each object, and indexes each record again.
    fn follow_bake(&self) -> Result<()> {
        let identity = encode(&BakeIdentity::of(self.world.manifest()).content);
        let query = "SELECT identity FROM bake";
        let indexed: Option<Vec<u8>> =
            self.sql(|sql| sql.query_row(query, [], |row| row.get(0)).optional())?;
        if indexed.as_ref() == Some(&identity) {
            return Ok(());
        }
        self.sql(|sql| sql.execute_batch("DELETE FROM bake; DELETE FROM homes"))?;
        self.sql(|sql| sql.execute("INSERT INTO bake VALUES (?)", [identity]))?;
        self.list_homes()?;

        let mut moved = Vec::new();
        self.for_each_row(|id, old| {
            let row = self.row_for(id, old.record)?;
            if row.cells != old.cells {
                moved.push((id, row));
            }
            Ok(())
        })?;
        moved.iter().try_for_each(|(id, row)| self.replace(*id, row))
    }

    fn list_homes(&self) -> Result<()> {
        let catalogue = self.world.cached_catalogue()?;
        for (index, zone) in (0_u32..).zip(&catalogue.zones) {
            let file = self.world.zone_file(zone)?;
            for object in &file.objects {
                let blueprint = catalogue.blueprint(&file.blueprints[object.blueprint as usize]);
                let radius = blueprint.map_or(0.0, |index| catalogue.blueprints[index].radius);
                let [x, z] = object.placement.position.xz().to_array();
                let values =
                    params![key(object.id), index, x, z, radius * object.placement.max_scale()];
                self.sql(|sql| {
                    sql.prepare_cached("REPLACE INTO homes VALUES (?, ?, ?, ?, ?)")?.execute(values)
                })?;
            }
        }
        Ok(())
    }

    /// Does some work, and commits it unless it fails.
    fn in_transaction(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let failed = |error: rusqlite::Error| error_in(&self.file, &error);
        let behaviour = rusqlite::TransactionBehavior::Exclusive;
        let transaction =
            rusqlite::Transaction::new_unchecked(&self.connection, behaviour).map_err(failed)?;
        work()?;
        transaction.commit().map_err(failed)
    }

    fn sql<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| error_in(&self.file, &error))
    }
}
