//! Renames things, and has the tools that hold their names follow.

use toml::Value;
use wold_source::editing::{Item, Kind};

use crate::state::Work;
use crate::viewport::Asset;

impl Work<'_, '_, '_> {
    /// Renames a camera, material, vegetation layer, zone or prefab, and all that refers to it.
    pub(crate) fn rename(&mut self, item: &Item, new: &str) -> Option<()> {
        let renamed = self.edit("rename", |draft| draft.rename(item, new))?;
        self.select([renamed]);

        let tools = &mut self.state.tools;
        let mut held_names: Vec<&mut String> = Vec::new();
        if matches!(item.kind, Kind::Material | Kind::Vegetation) {
            held_names.push(&mut tools.paint);
        }
        for table in [&mut tools.stamp, &mut tools.road] {
            if let (Kind::Material, Some(Value::String(name))) =
                (item.kind, table.get_mut("material"))
            {
                held_names.push(name);
            }
        }
        if let (Kind::Prefab, Some(Asset::Prefab(name)))
        | (Kind::Vegetation, Some(Asset::Plant(name))) = (item.kind, &mut tools.asset)
        {
            held_names.push(name);
        }
        for name in held_names.into_iter().filter(|name| **name == item.name) {
            *name = new.into();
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
        if self.state.tools.asset == Some(Asset::Model(old.into())) {
            self.state.tools.asset = Some(Asset::Model(new));
        }
        // The preview reads models and images from the disk.
        self.save();
        Some(())
    }
}
