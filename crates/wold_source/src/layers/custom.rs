//! A game's own kinds of table in layer files.
//!
//! `world.toml` names the kinds, so every tool can keep, merge and remove such tables by their `id`.
//! Only a program that links the game's type can read the other keys.

use std::fmt::Write;
use std::path::Path;

use glam::DVec2;
use serde::{Deserialize, Serialize};
use toml::Value;
use wold_core::{ContentId, Error, ObjectId, Outline, TextFile, closest_word};
use wold_schema::{KeyErrors, Schema};
use wold_stream::Pool;
use wold_terrain::Area;

use super::read::{BUILT_IN_KEYS, check_distance_from_zero, required_id};
use super::{LayerFile, LayerResult, Layers};
use crate::editing::TableKind;

/// The most custom kinds that a world may declare.
const MAX_KINDS: usize = 64;
/// The most characters in the name of a custom kind.
const MAX_NAME_LENGTH: usize = 32;

/// A game's own kind of table in layer files, such as areas of ambient sound.
///
/// Declare the type with [`wold_schema::schema!`], and name its table in `world.toml`, as in
/// `content = ["ambience"]`. Each `[[ambience]]` then has an `id`, which the type leaves out.
/// [`Layers::custom`] reads them.
///
/// ```
/// use glam::DVec2;
/// use wold_source::CustomContent;
/// use wold_terrain::Area;
///
/// wold_schema::schema! {
///     /// An area in which a sound loops.
///     pub struct Ambience {
///         /// The x and z of its middle.
///         #[key(position)]
///         pub at: [f64; 2],
///         /// How far from the middle it is heard.
///         #[key(range(1.0..=500.0), unit(" m"))]
///         pub radius: f64 = 20.0,
///     }
/// }
///
/// impl CustomContent for Ambience {
///     const TABLE: &'static str = "ambience";
///
///     fn area(&self) -> Area {
///         Area::around(self.at.into(), self.radius)
///     }
///
///     fn move_to(&mut self, centre: DVec2) {
///         self.at = centre.into();
///     }
/// }
/// ```
///
/// Call the place `at` or `points`, as built-in tables do. Tools that lack the type then still put
/// a table in the right file of a split layer, and say where it has moved.
pub trait CustomContent: Schema + Send + Sync + 'static {
    /// The name of its tables and of its pool: up to 32 of `a` to `z`, digits and `_`.
    const TABLE: &'static str;

    /// The rectangle of ground that this item covers.
    fn area(&self) -> Area;

    /// Moves this item so that its [area](Self::area) has this centre. The editor places and drags by it.
    fn move_to(&mut self, centre: DVec2);

    /// The line that the editor draws for this item. By default it runs around its [area](Self::area).
    fn outline(&self) -> Outline {
        let area = self.area();
        Outline::rectangle(area.low, area.high)
    }
}

/// One table of a custom kind, once it is checked.
#[derive(Clone, Debug, PartialEq)]
pub struct CustomItem<T> {
    /// The table's `id`, which no other table in the world has.
    pub id: ObjectId,
    /// The table's other keys.
    pub value: T,
}

/// One table of a custom kind, as it is kept by a program that may lack its type.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct CustomTable {
    pub(super) kind: String,
    pub(super) id: ObjectId,
    /// Each key but `id`, with its value as TOML text.
    keys: Vec<(String, String)>,
}

/// Which custom kinds a layer file may have.
#[derive(Clone, Copy)]
pub(crate) enum CustomKinds<'a> {
    /// The ones that `content` in `world.toml` names.
    Declared(&'a [String]),
    /// Any list of tables.
    Any,
}

impl CustomKinds<'_> {
    /// Checks a `key` at the top of a layer `file` that is not built in, and its `value`.
    pub(super) fn check_key(self, file: &Path, key: &str, value: &Value) -> Result<(), Error> {
        let is_table_list = value.as_array().is_some_and(|list| list.iter().all(Value::is_table));
        let declared = match self {
            Self::Any if is_table_list => return Ok(()),
            Self::Any => &[],
            Self::Declared(kinds) => kinds,
        };
        if declared.iter().any(|kind| kind == key) {
            if is_table_list {
                return Ok(());
            }
            let cause = format!("`{key}` is not a list of tables");
            return Err(Error::new(file, cause, format!("start each one with [[{key}]]")));
        }

        let mut known = BUILT_IN_KEYS.to_vec();
        known.extend(declared.iter().map(String::as_str));
        let mut help = match closest_word(key, known.iter().copied()) {
            Some(word) => format!("did you mean `{word}`?"),
            None => format!("use one of: {}", known.join(", ")),
        };
        if is_table_list {
            help += &format!(" (a game's own kind needs content = [\"{key}\"] in world.toml)");
        }
        Err(Error::new(file, format!("unknown key `{key}`"), help))
    }
}

/// Checks the names in the `content` of `world.toml`.
pub(crate) fn check_content_kinds(kinds: &[String], errors: &mut KeyErrors) {
    if kinds.len() > MAX_KINDS {
        return errors
            .add("content", format!("a world has at most {MAX_KINDS} kinds in `content`"));
    }
    for (index, name) in kinds.iter().enumerate() {
        let is_plain = name.len() <= MAX_NAME_LENGTH
            && name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_'));
        let is_reserved = BUILT_IN_KEYS.contains(&name.as_str())
            || TableKind::built_in(name).is_some()
            || Pool::BUILT_IN.iter().any(|pool| pool.name() == name);
        let cause = if !is_plain {
            format!(
                "`{name}` cannot name a kind of content: use up to {MAX_NAME_LENGTH} small letters, \
                 digits and `_`, with a letter first"
            )
        } else if is_reserved {
            format!("`{name}` is the name of one of Wold's own tables or pools")
        } else if kinds[..index].contains(name) {
            format!("`content` has `{name}` twice")
        } else {
            continue;
        };
        errors.add(&format!("content.{index}"), cause);
    }
}

/// Takes in the `list` of tables of one custom `kind`, and checks that each has an id.
pub(super) fn convert_each(kind: &str, list: &Value, errors: &mut KeyErrors) -> Vec<CustomTable> {
    let tables = list.as_array().into_iter().flatten().filter_map(Value::as_table);
    let convert_one = |(index, table): (usize, &toml::Table)| {
        let id = errors.nested(format_args!("{kind}.{index}"), |errors| {
            required_id(kind, table.get("id").and_then(Value::as_str), errors)
        });
        let others = table.iter().filter(|(key, _)| *key != "id");
        let keys = others.map(|(key, value)| (key.clone(), value.to_string())).collect();
        CustomTable { kind: kind.to_owned(), id, keys }
    };
    tables.enumerate().map(convert_one).collect()
}

impl CustomTable {
    /// Reads the table as a `T`, and checks it. It is at `index` among the custom tables of `file`.
    fn read<T: CustomContent>(&self, file: &LayerFile, index: usize) -> LayerResult<T> {
        // Errors of the table as a whole come at the first line, so no key is put there.
        let mut text = String::from("\n");
        let mut key_lines = Vec::new();
        for (key, value) in &self.keys {
            key_lines.push((key.as_str(), text.matches('\n').count() + 1));
            writeln!(text, "{} = {value}", toml_edit::Key::new(key))
                .expect("writing to a string cannot fail");
        }

        // A custom table has no version, whatever keys it has.
        let text = TextFile { file: file.path().into(), text };
        let value: T = text.parse(i64::MAX, |_| 0).map_err(|error| {
            let at_line = key_lines.iter().rfind(|&&(_, line)| Some(line) <= error.line);
            let key = at_line.map_or("", |&(key, _)| key);
            vec![file.custom_error(index, key, &error.cause, &error.help)]
        })?;

        let mut errors = value.errors();
        if errors.is_empty() {
            let area = value.area();
            check_distance_from_zero(area.low.length().midpoint(area.high.length()), &mut errors);
        }
        if errors.is_empty() {
            return Ok(value);
        }
        let located = errors.iter().map(|error| {
            let key = error.keys.split('.').next().unwrap_or_default();
            file.custom_error(index, key, &error.cause, "correct the value")
        });
        Err(located.collect())
    }
}

impl Layers {
    /// Each table of the custom kind `T`, in the order of their ids.
    ///
    /// It fails with an error at the line of each key that `T` lacks, or whose value it refuses.
    pub fn custom<T: CustomContent>(&self) -> LayerResult<Vec<CustomItem<T>>> {
        let mut items = Vec::new();
        let mut errors = Vec::new();
        for file in self.files() {
            let tables = file.custom_tables().iter().enumerate();
            for (index, table) in tables.filter(|(_, table)| table.kind == T::TABLE) {
                match table.read(file, index) {
                    Ok(value) => items.push(CustomItem { id: table.id, value }),
                    Err(more) => errors.extend(more),
                }
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        items.sort_by_key(|item| item.id);
        Ok(items)
    }

    /// A value that changes whenever the tables of the custom `kind` do. It reads no file.
    ///
    /// Comments, order and the files that the tables lie in make no difference.
    pub fn custom_fingerprint(&self, kind: &str) -> ContentId {
        let all = self.files().iter().flat_map(LayerFile::custom_tables);
        let mut tables: Vec<&CustomTable> = all.filter(|table| table.kind == kind).collect();
        tables.sort_by_key(|table| table.id);
        ContentId::of_value(&tables)
    }

    /// The paths of the files that have a table of the custom `kind`.
    pub fn files_with_custom(&self, kind: &str) -> impl Iterator<Item = &str> {
        let has_one =
            move |file: &&LayerFile| file.custom_tables().iter().any(|table| table.kind == kind);
        self.files().iter().filter(has_one).map(LayerFile::path)
    }

    /// An error at the line of a `key` in the table with this `id`, if there is such a table.
    ///
    /// It is for what only a bake step can find, such as a file that does not exist.
    pub fn error_at(&self, id: ObjectId, key: &str, cause: &str, help: &str) -> Option<Error> {
        let (file, index) = self.find(id)?;
        Some(file.table_error(index, key, cause, help))
    }
}
