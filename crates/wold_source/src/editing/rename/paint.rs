//! Hands paint and imported maps to another name, or removes them.

use toml_edit::{Array, DocumentMut, Item};
use wold_core::{Error, Rect, Result};

use crate::diagnostics::suggestion;
use crate::editing::tables::set_value;
use crate::editing::{Draft, TableKind};
use crate::paint_owners::{Owner, PaintFile};

/// The file that records each import.
pub(super) const IMPORTS_FILE: &str = "imports.toml";
/// The name of an imported map's channel that is skipped.
const UNUSED_CHANNEL: &str = "-";

impl Draft {
    /// Takes all paint and imported maps of a name out of the world, whether or not anything has that name.
    pub fn unpaint_everywhere(&mut self, name: &str) -> Result<()> {
        let files = self.world.paint_files()?;
        let had_material = self.retarget_paint(TableKind::Material, name, None)?;
        let had_vegetation = self.retarget_paint(TableKind::Vegetation, name, None)?;
        if had_material || had_vegetation {
            return Ok(());
        }
        let mut painted: Vec<&str> =
            files.iter().flat_map(PaintFile::owners).map(|owner| owner.name).collect();
        painted.sort_unstable();
        painted.dedup();
        let help = if painted.is_empty() {
            "nothing is painted in this world".into()
        } else {
            suggestion(name, painted.into_iter())
        };
        Err(Error::new(self.world.folder(), format!("nothing is painted as `{name}`"), help))
    }

    /// Gives the paint of a material or vegetation layer to `new`, or with `None` removes it.
    ///
    /// Returns whether there was any.
    pub(super) fn retarget_paint(
        &mut self,
        kind: TableKind,
        old: &str,
        new: Option<&str>,
    ) -> Result<bool> {
        if !matches!(kind, TableKind::Material | TableKind::Vegetation) {
            return Ok(false);
        }
        let owner = Owner { kind, name: old };
        let mut files = self.world.paint_files()?;
        files.retain(|file| file.owners().any(|other| other == owner));
        for PaintFile { shelf, sector, .. } in &files {
            let mut paint = self.world.read_paint(shelf, *sector)?;
            paint.retarget(owner, new);
            let bytes = paint.encode(self.world.grid(), *sector);
            self.write(&shelf.path(*sector), bytes);
            self.dabbed.push(Rect::of_sector(*sector));
        }
        // A name that is left over may since have gone to a thing of the other kind.
        if !files.is_empty() || !self.world.has_paint_owner_named(old) {
            self.rename_imported_channels(old, new.unwrap_or(UNUSED_CHANNEL))?;
        }
        Ok(!files.is_empty())
    }

    /// Changes a name in the `as` of each map in `imports.toml`.
    fn rename_imported_channels(&mut self, old: &str, new: &str) -> Result<()> {
        if !self.world.files.has(IMPORTS_FILE) {
            return Ok(());
        }
        self.edit_text(IMPORTS_FILE, |document| {
            for_each_import_list(document, "map", "as", |names| {
                for name in names.iter_mut().filter(|name| name.as_str() == Some(old)) {
                    set_value(name, new);
                }
            });
            let is_unused =
                |names: &Array| names.iter().all(|name| name.as_str() == Some(UNUSED_CHANNEL));
            if let Some(maps) = document.get_mut("map").and_then(Item::as_array_of_tables_mut) {
                maps.retain(|map| !map.get("as").and_then(Item::as_array).is_some_and(is_unused));
            }
        })
    }

    /// Edits a TOML file that is no layer, and leaves it untouched if the edit changes nothing.
    pub(super) fn edit_text(
        &mut self,
        path: &str,
        edit: impl FnOnce(&mut DocumentMut),
    ) -> Result<()> {
        let old = self.world.files.text(path)?;
        let new = old.edited(edit)?;
        if new != old.edited(|_| ())? {
            self.write(path, Some(new.into_bytes()));
        }
        Ok(())
    }
}

/// Visits the list under `key` in each table of a `kind` in `imports.toml`.
pub(super) fn for_each_import_list(
    document: &mut DocumentMut,
    kind: &str,
    key: &str,
    mut visit: impl FnMut(&mut Array),
) {
    let Some(tables) = document.get_mut(kind) else { return };
    let mut index = 0;
    while let Some(table) = tables.get_mut(index).and_then(Item::as_table_like_mut) {
        if let Some(list) = table.get_mut(key).and_then(Item::as_array_mut) {
            visit(list);
        }
        index += 1;
    }
}
