//! `wold import-features`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use wold_maps::{FeatureReport, NewFeatures};
use wold_source::SourceWorld;

use super::importing::print_warnings;
use super::team;
use crate::open::source_folder;
use crate::progress::with_bar;

#[derive(clap::Args)]
pub(crate) struct ImportFeatures {
    /// A source folder, imported from georeferenced elevation
    world: PathBuf,
    /// OpenStreetMap as .osm.pbf, .osm or .osm.gz; GeoJSON; or a land-cover raster
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// What the layers' names start with. It replaces an earlier import of this name [default: the first file's name]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// The rules that say what each tag becomes [default: the world's map_rules.toml, which the first import writes]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// What a raster's classes mean: nlcd, worldcover, corine, or a key of your own rules [default: the only one that fits]
    #[arg(long, value_name = "NAME")]
    legend: Option<String>,
    /// A line of attribution for the world's credits. OpenStreetMap's is added anyway
    #[arg(long = "credit", value_name = "TEXT")]
    credits: Vec<String>,
}

impl ImportFeatures {
    pub(super) fn run(self) -> Result<()> {
        let new = NewFeatures {
            files: self.files,
            name: self.name,
            rules: self.rules,
            legend: self.legend,
            credits: self.credits,
        };
        let report = with_bar(|progress| {
            team::change(&self.world, |draft| wold_maps::import(draft, &new, progress))
        })?;
        print_warnings(&report.notes);
        eprintln!("imported into {}: {report}", source_folder(&self.world)?.display());
        Ok(())
    }
}

/// Imports again each of the maps of features that the world in `folder` remembers. A dry run only names them.
pub(super) fn reimport(folder: &Path, is_dry_run: bool) -> Result<()> {
    let imports = SourceWorld::open(folder)?.imports()?.features;
    if is_dry_run {
        for import in &imports {
            eprintln!("the features of `{}` will be laid over that ground again", import.name);
        }
    } else if !imports.is_empty() {
        let reports: Vec<FeatureReport> = with_bar(|progress| {
            team::change(folder, |draft| {
                imports.iter().map(|import| wold_maps::reimport(draft, import, progress)).collect()
            })
        })?;
        for (import, report) in imports.iter().zip(reports) {
            print_warnings(&report.notes);
            eprintln!("{}: {report}", import.name);
        }
    }
    Ok(())
}
