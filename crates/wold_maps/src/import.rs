//! Runs an import of features from its files to the draft's layers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use wold_core::{Error, Progress, Result, TextFile};
use wold_source::editing::{Defaults, Draft};
use wold_source::imports::{self, FeatureImport};

use crate::content::{self, Matched, Names, Output};
use crate::feature::Feature;
use crate::geometry::bounds_of;
use crate::ground::heights_at;
use crate::read::{self, FileKind, Reading};
use crate::report::{FeatureReport, Remarks};
use crate::rules::{Content, DEFAULT_RULES, RULES_FILE, Rules};
use crate::{cover, merge};

/// The most characters in the name of an import.
const MAX_NAME_LENGTH: usize = 40;

/// What to import.
#[derive(Clone, Debug, Default)]
pub struct NewFeatures {
    /// OpenStreetMap and GeoJSON files, which are read as one map, and land-cover rasters.
    pub files: Vec<PathBuf>,
    /// What the layers' names start with. By default it is the first file's name.
    pub name: Option<String>,
    /// The file of rules. By default it is the world's [`RULES_FILE`], which is written if it is missing.
    pub rules: Option<PathBuf>,
    /// The key in the rules that names a raster's classes. By default it is the only one that has them all.
    pub legend: Option<String>,
    /// Lines of attribution, besides those that the files ask for.
    pub credits: Vec<String>,
}

/// Imports maps into a draft, and records that in its `imports.toml`.
pub fn import(draft: &mut Draft, new: &NewFeatures, progress: Progress) -> Result<FeatureReport> {
    let mut rasters = Vec::new();
    let mut files = Vec::new();
    for file in &new.files {
        let list = if FileKind::of(file)? == FileKind::Raster { &mut rasters } else { &mut files };
        list.push(file.clone());
    }
    let rules = rules_of(draft, new.rules.as_deref())?;
    let mut report = FeatureReport::default();
    if !rasters.is_empty() {
        cover::import(draft, &rasters, &rules, new.legend.as_deref(), &mut report)?;
    }
    if let Some(first) = files.first() {
        let name = new.name.clone().unwrap_or_else(|| name_after(first));
        let import = FeatureImport { name, files, rules: new.rules.clone() };
        lay(draft, &import, &rules, &mut report, progress)?;
        let record = draft.world().imports()?.with_features(&import)?;
        draft.write(imports::FILE, Some(record));
    }
    add_credits(draft, new.credits.iter().cloned().collect())?;
    Ok(report)
}

/// Does an earlier import again, with its files, its rules and the ground as they are now.
pub fn reimport(
    draft: &mut Draft,
    import: &FeatureImport,
    progress: Progress,
) -> Result<FeatureReport> {
    let rules = rules_of(draft, import.rules.as_deref())?;
    let mut report = FeatureReport::default();
    lay(draft, import, &rules, &mut report, progress)?;
    Ok(report)
}

/// The rules in a `file`, or else the world's own, which are written if it has none.
fn rules_of(draft: &mut Draft, file: Option<&Path>) -> Result<Rules> {
    let own_file = draft.world().folder().join(RULES_FILE);
    if let Some(file) = file.or(Some(own_file.as_path()).filter(|own| own.exists())) {
        return Rules::read(file);
    }
    draft.write(RULES_FILE, Some(DEFAULT_RULES.into()));
    Rules::parse(&TextFile { file: own_file, text: DEFAULT_RULES.to_owned() })
}

/// A name for an import, from that of a file without its extensions.
fn name_after(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or("map");
    stem.chars()
        .map(|letter| if is_allowed_in_names(letter) { letter } else { '_' })
        .take(MAX_NAME_LENGTH)
        .collect()
}

fn is_allowed_in_names(letter: char) -> bool {
    letter.is_alphanumeric() || "_-".contains(letter)
}

/// Reads an import's files, and merges what they become into a draft.
fn lay(
    draft: &mut Draft,
    import: &FeatureImport,
    rules: &Rules,
    report: &mut FeatureReport,
    progress: Progress,
) -> Result<()> {
    let FeatureImport { name, files, .. } = import;
    let world = draft.world().clone();
    if !name.chars().all(is_allowed_in_names)
        || !(1..=MAX_NAME_LENGTH).contains(&name.chars().count())
    {
        let help = format!("use up to {MAX_NAME_LENGTH} letters, digits, `_` and `-`");
        return Err(Error::new(world.folder(), format!("{name:?} cannot name an import"), help));
    }
    let Some(converter) = world.projection().and_then(|projection| projection.converter()) else {
        let cause =
            "this world does not say where on the Earth it lies, so a map cannot be placed on it";
        let help = "import its ground from files that have a coordinate system, or give them one with --crs";
        return Err(Error::new(world.folder(), cause, help));
    };

    progress("reading", 0, 3);
    let mut remarks = Remarks::default();
    let mut data = read::read(files, Reading { name, rules, converter: &converter }, &mut remarks)?;
    let area = content::area_of(world.grid());
    let count = data.features.len();
    let is_inside = |feature: &Feature| {
        let points = feature.shape.points();
        !points.is_empty() && bounds_of(&points).overlaps(&area)
    };
    data.features.retain(is_inside);
    report.outside += count - data.features.len();
    report.unmatched += data.unmatched;
    if count > 0 && data.features.is_empty() {
        let help =
            "check that the map is of the same place; `wold locate` says where the world lies";
        return Err(Error::new(&files[0], "none of its features lies in the world", help));
    }

    progress("fitting", 1, 3);
    let middles: Vec<_> =
        data.features.iter().map(|feature| bounds_of(&feature.shape.points()).centre()).collect();
    let mut matched = Vec::new();
    for (feature, height) in data.features.iter().zip(heights_at(&world, &middles)?) {
        match rules.rule_for(&feature.tags, feature.shape.kinds(), height) {
            Some(rule) if !matches!(rule.content(), Content::Nothing) => {
                matched.push(Matched { feature, rule })
            }
            _ => report.unmatched += 1,
        }
    }
    let mut output = Output::new(remarks);
    content::make(&world, &matched, &mut output)?;
    let mut names = Names::new(rules);
    for made in &mut output.tables {
        names.provide_for(draft, &mut made.table)?;
    }
    output.drop_invalid_tables();
    names.check_placed(draft, &output.tables)?;

    progress("merging", 2, 3);
    for made in &output.tables {
        *report.counts.entry(made.counted_as).or_default() += 1;
    }
    merge::merge(draft, name, &mut output)?;
    add_credits(draft, data.credits)?;
    report.notes.extend(names.into_notes().chain(output.remarks.into_notes()));
    Ok(())
}

/// Adds to the world's credits those that it lacks.
fn add_credits(draft: &mut Draft, mut credits: BTreeSet<String>) -> Result<()> {
    credits.retain(|credit| !draft.world().manifest().credits.contains(credit));
    if credits.is_empty() {
        return Ok(());
    }
    draft.edit_manifest(Defaults::Keep, |manifest| manifest.credits.extend(credits))
}
