//! `wold rename` and `wold unpaint`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use wold_core::Error;
use wold_source::editing::{Draft, TableKind, TableRef};

use super::team;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum NameKind {
    Material,
    Vegetation,
    Prefab,
    Zone,
    Asset,
}

impl NameKind {
    /// The kind of table that has such a name. An asset is a file.
    fn table(self) -> Option<TableKind> {
        match self {
            Self::Material => Some(TableKind::Material),
            Self::Vegetation => Some(TableKind::Vegetation),
            Self::Prefab => Some(TableKind::Prefab),
            Self::Zone => Some(TableKind::Zone),
            Self::Asset => None,
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Rename {
    /// A source folder
    world: PathBuf,
    /// The name that it has, or the path of a file or folder under assets/ or plants/
    old: String,
    /// The name or path that it is to have
    new: String,
    /// Which is meant, if several things have the old name
    #[arg(long)]
    kind: Option<NameKind>,
}

impl Rename {
    pub(super) fn run(&self) -> Result<()> {
        let report = team::change(&self.world, |draft| self.rename(draft))?;
        eprintln!("{report}");
        Ok(())
    }

    /// Renames the one thing that has the old name, and says what it did.
    fn rename(&self, draft: &mut Draft) -> wold_core::Result<String> {
        let items = self.items_named(draft, &self.old)?;
        let may_be_asset = self.kind.is_none_or(|kind| kind == NameKind::Asset);
        // A folder such as assets/village does not make the name of the zone `village` ambiguous.
        let asset = if may_be_asset { draft.asset_named(&self.old)? } else { None };
        match (&items[..], asset) {
            ([item], _) => {
                draft.rename(item, &self.new)?;
                Ok(self.report(item.kind))
            }
            ([], Some(old)) => {
                let new = draft.rename_asset(&old, &self.new)?;
                let note = "game code and players' saves that name it are not changed";
                Ok(format!("renamed {old} to {new}\n  note: {note}"))
            }
            ([], None) => self.finish(draft),
            (several, _) => {
                let kinds: Vec<&str> = several.iter().map(|item| item.kind.key()).collect();
                let cause = format!("several things are named `{}`", self.old);
                let help = format!("say which with --kind {}", kinds.join(" or --kind "));
                Err(Error::new(draft.world().folder(), cause, help))
            }
        }
    }

    /// Brings the references along, where the thing itself has the new name already.
    fn finish(&self, draft: &mut Draft) -> wold_core::Result<String> {
        for item in self.items_named(draft, &self.new)? {
            if draft.finish_rename(&self.old, &item)? {
                return Ok(self.report(item.kind));
            }
        }
        Err(draft.unknown_name(&self.old))
    }

    /// The things with a name that are of the kind which `--kind` gives.
    fn items_named(&self, draft: &Draft, name: &str) -> wold_core::Result<Vec<TableRef>> {
        let mut items = draft.items_named(name)?;
        items.retain(|item| self.kind.is_none_or(|kind| kind.table() == Some(item.kind)));
        Ok(items)
    }

    /// Says that a thing of this kind was renamed, and what still has its old name.
    fn report(&self, kind: TableKind) -> String {
        let unchanged = match kind {
            TableKind::Material | TableKind::Prefab => {
                "game code and players' saves that name it are"
            }
            _ => "game code that names it is",
        };
        let Self { old, new, .. } = self;
        format!("renamed {} `{old}` to `{new}`\n  note: {unchanged} not changed", kind.noun())
    }
}

/// Takes all paint and imported maps of a name out of a world.
pub(super) fn unpaint(world: &Path, name: &str) -> Result<()> {
    team::change(world, |draft| draft.unpaint_everywhere(name))?;
    eprintln!("took all paint of `{name}` off");
    Ok(())
}
