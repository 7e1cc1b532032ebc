//! Renames things, and has the tools that hold their names follow.

use wold_source::editing::{TableKind, TableRef};

use crate::Editor;
use crate::tools::{Placeable, ToolSettings};

impl Editor<'_, '_, '_> {
    /// Renames a camera, material, vegetation layer, zone or prefab, and all that refers to it.
    pub(crate) fn rename(&mut self, item: &TableRef, new: &str) -> Option<()> {
        let renamed = self.edit("rename", |draft| draft.rename(item, new))?;
        self.select([renamed]);
        for name in names_in_tools(&mut self.state.tools, item.kind) {
            if *name == item.name {
                *name = new.into();
            }
        }
        Some(())
    }

    /// Moves the file at `old` to `new`, which counts from `assets/`, and saves.
    pub(crate) fn rename_asset(&mut self, old: &str, new: &str) -> Option<()> {
        let new = format!("assets/{new}");
        if new == old {
            return Some(());
        }
        let new = self.edit("rename a file", |draft| draft.rename_asset(old, &new))?;
        if self.state.tools.placeable == Some(Placeable::Model(old.into())) {
            self.state.tools.placeable = Some(Placeable::Model(new));
        }
        // The preview reads models and images from the disk.
        self.save();
        Some(())
    }
}

/// Each of the `tools`' settings that names a thing of some `kind`.
fn names_in_tools(tools: &mut ToolSettings, kind: TableKind) -> Vec<&mut String> {
    let mut names = Vec::new();
    if matches!(kind, TableKind::Material | TableKind::Vegetation) {
        names.push(&mut tools.paint);
    }
    if kind == TableKind::Material {
        names.extend(&mut tools.stamp.material);
        names.extend(&mut tools.road.material);
    }
    if let (TableKind::Prefab, Some(Placeable::Prefab(name)))
    | (TableKind::Vegetation, Some(Placeable::Plant(name))) = (kind, &mut tools.placeable)
    {
        names.push(name);
    }
    names
}
