//! Converts the `[[river]]`s and `[[lake]]`s of a layer file.

use glam::DVec2;
use wold_core::{ObjectId, Outline, Properties};
use wold_schema::{KeyErrors, Schema};
use wold_water::{LakeDesign, RiverDesign, RiverPoint};

use super::area::{why_not_a_polygon, why_not_a_stamp_outline};
use super::path::why_not_a_line;
use super::{Generator, GeneratorShape, Prototypes};
use crate::layers::objects::label;
use crate::layers::read::{point, required_id};
use crate::layers::tables::{LakeTable, RiverTable};

/// The most metres along one river.
const MAX_RIVER_LENGTH: f64 = 2e6;
/// The most metres across a lake that fills the ground as that is.
const MAX_LAKE_SIZE: f64 = 100_000.0;

/// Converts a `[[river]]`.
pub(in crate::layers) fn river(table: &RiverTable, errors: &mut KeyErrors) -> Generator {
    let id = required_id("river", table.id.as_deref(), errors);
    let name = format!("river `{}`", table.id.as_deref().unwrap_or_default());
    let count = table.points.len();
    if let Some(cause) =
        why_not_a_line("river", &table.points, MAX_RIVER_LENGTH).or_else(|| why_uphill(table))
    {
        errors.add("points", format!("{name}: {cause}"));
    }
    for (key, list) in
        [("widths", &table.widths), ("depths", &table.depths), ("speeds", &table.speeds)]
    {
        let cause = format!("{name}: `{key}` has {} numbers for {count} points", list.len());
        errors.require(list.is_empty() || list.len() == count, key, cause);
    }
    errors.named(&name, |errors| table.check(errors));

    let to_point = |(index, numbers): (usize, &Vec<f64>)| {
        let own = |list: &[f64]| list.get(index).map(|&number| number as f32);
        let width = own(&table.widths).unwrap_or(table.width);
        let depth =
            own(&table.depths).or(table.depth).unwrap_or_else(|| RiverPoint::usual_depth(width));
        Some(RiverPoint {
            position: point(numbers)?,
            width,
            depth,
            speed: own(&table.speeds).or(table.speed),
        })
    };
    let design = RiverDesign {
        points: table.points.iter().enumerate().filter_map(to_point).collect(),
        rests: table.points.iter().all(|point| point.len() == 2),
        banks: table.banks,
    };
    generator(
        id,
        table.name.as_deref(),
        GeneratorShape::River(design, table.material.clone()),
        errors,
    )
}

/// Where the heights of a river's points rise, if they do.
fn why_uphill(table: &RiverTable) -> Option<String> {
    let heights: Vec<f64> =
        table.points.iter().filter_map(|numbers| Some(point(numbers)?.y)).collect();
    let index = heights.array_windows().position(|[from, to]| to > from)?;
    let rise = heights[index + 1] - heights[index];
    Some(format!(
        "it runs uphill by {rise:.2} m from point {} to point {}; points go from its source to its mouth",
        index + 1,
        index + 2
    ))
}

/// Converts a `[[lake]]`.
pub(in crate::layers) fn lake(table: &LakeTable, errors: &mut KeyErrors) -> Generator {
    let id = required_id("lake", table.id.as_deref(), errors);
    let name = format!("lake `{}`", table.id.as_deref().unwrap_or_default());
    let outline = Outline(table.polygon.iter().copied().map(DVec2::from).collect());
    // A bed that is dug is a stamp, and has a stamp's limits.
    let cause = match table.depth {
        Some(_) => why_not_a_stamp_outline("a lake with a `depth`", &outline),
        None => why_not_a_polygon("a lake", &outline, LakeDesign::MAX_CORNERS, MAX_LAKE_SIZE),
    };
    if let Some(cause) = cause {
        errors.add("polygon", format!("{name}: {cause}"));
    }
    let cause = format!("{name}: `material` is that of a bed that is dug, so give it a `depth`");
    errors.require(table.material.is_none() || table.depth.is_some(), "material", cause);
    errors.named(&name, |errors| table.check(errors));

    let design = LakeDesign {
        outline,
        level: table.level,
        depth: table.depth,
        banks: table.banks,
        is_dammed: table.dam,
    };
    generator(
        id,
        table.name.as_deref(),
        GeneratorShape::Lake(design, table.material.clone()),
        errors,
    )
}

fn generator(
    id: ObjectId,
    name: Option<&str>,
    shape: GeneratorShape,
    errors: &mut KeyErrors,
) -> Generator {
    Generator::new(id, label(name, &[], errors), Prototypes::default(), Properties::new(), shape)
}
