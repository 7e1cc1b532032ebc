//! Turns a land-cover raster into an imported map of materials and vegetation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use wold_core::{Error, Result};
use wold_elevation::{MapImage, ReadOptions};
use wold_source::editing::Draft;
use wold_source::imports::MapImport;

use crate::content::Names;
use crate::report::FeatureReport;
use crate::rules::{Content, CoverRule, Rules};

/// What each class of one legend lays and grows.
type Legend<'a> = BTreeMap<u32, &'a CoverRule>;

/// Lays the raster in `files`, which may be its tiles, over a draft. With no `legend`, it takes the one that fits.
pub(crate) fn import(
    draft: &mut Draft,
    files: &[PathBuf],
    rules: &Rules,
    legend: Option<&str>,
    report: &mut FeatureReport,
) -> Result<()> {
    for image in MapImage::open_all(files, &ReadOptions::default())? {
        let mut classes = image.classes()?;
        // Class 0 means no data in every common legend.
        classes.remove(&0);
        let (name, legend) = choose_legend(rules, legend, &classes, &image)?;
        let unknown: Vec<String> = classes
            .iter()
            .filter(|class| !legend.contains_key(class))
            .map(u32::to_string)
            .collect();
        if !unknown.is_empty() {
            report.notes.push(format!(
                "{}: no rule of `{name}` has its classes {}",
                image.path().display(),
                unknown.join(", ")
            ));
        }

        // Every name of the legend gets a channel, so that trees keep out of where their classes are not.
        let mut names = Names::new(rules);
        let mut channels: BTreeMap<&String, Vec<u32>> = BTreeMap::new();
        for (&class, cover) in &legend {
            let material = cover.material.iter().filter(|_| classes.contains(&class));
            for name in material {
                if names.provide_material(draft, name)? {
                    channels.entry(name).or_default().push(class);
                }
            }
            for name in cover.grow.iter().filter(|name| names.has_vegetation(draft, name)) {
                channels.entry(name).or_default().push(class);
            }
        }
        report.notes.extend(names.into_notes());
        if channels.is_empty() {
            continue;
        }
        let import = MapImport {
            files: image.paths().map(PathBuf::from).collect(),
            names: channels.keys().map(|&name| name.clone()).collect(),
            classes: channels.into_values().collect(),
            partial: true,
            ..MapImport::default()
        };
        report.notes.extend(wold_import::import_map_into(draft, &import)?);
        *report.counts.entry("land-cover classes").or_default() += classes.len() - unknown.len();
    }
    Ok(())
}

/// The legend that is `named`, or else the only one that has all of an image's classes.
fn choose_legend<'a>(
    rules: &'a Rules,
    named: Option<&str>,
    classes: &BTreeSet<u32>,
    image: &MapImage,
) -> Result<(&'a str, Legend<'a>)> {
    let mut legends: BTreeMap<&str, Legend> = BTreeMap::new();
    for rule in &rules.rules {
        let Content::Cover(cover) = rule.content() else { continue };
        for (name, values) in &rule.when {
            for class in values.0.iter().filter_map(|value| value.parse().ok()) {
                legends.entry(name).or_default().entry(class).or_insert(cover);
            }
        }
    }
    let help = format!(
        "give --legend with one of: {}; or add rules of your own",
        Vec::from_iter(legends.keys().copied()).join(", ")
    );
    legends.retain(|&name, legend| match named {
        Some(named) => name == named,
        None => classes.iter().all(|class| legend.contains_key(class)),
    });
    let listed = classes.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
    let cause = match (legends.pop_first(), named) {
        (Some(only), _) if legends.is_empty() => return Ok(only),
        (Some(_), _) => format!("several legends have its classes, which are {listed}"),
        (None, Some(named)) => format!("the rules have no legend `{named}`"),
        (None, None) => format!("no legend has all of its classes, which are {listed}"),
    };
    Err(Error::new(image.path(), cause, help))
}
