//! Buildings: a prefab that is fitted to each footprint, or else a shell of its own.

use geo::{Area as _, MinimumRotatedRect, Polygon, Simplify};
use glam::DVec2;
use toml::{Table, Value};
use wold_core::{ContentId, Result};
use wold_source::SourceWorld;

use super::{Matched, Output, area_of, on_ground};
use crate::feature::Feature;
use crate::geometry::{corners_of, rounded};
use crate::ground::heights_of_groups;
use crate::models::{self, STOREY, Shell};
use crate::rules::{BuildingRule, Content, FittedPrefab};

/// A footprint counts as a rectangle if it fills this share of the smallest one around it.
const RECTANGULAR: f64 = 0.82;
/// A prefab is stretched or squeezed by at most this factor along each side.
const MAX_STRETCH: f64 = 1.35;
/// A rectangle that is wider than this many metres gets a flat roof.
const MAX_GABLE_SPAN: f64 = 22.0;
/// A wall may stray from the map's by this many metres.
const WALL_TOLERANCE: f64 = 0.15;
const MAX_HEIGHT: f64 = 1000.0;

/// The smallest rectangle around a footprint.
#[derive(Clone, Copy)]
struct Plot {
    centre: DVec2,
    /// The unit direction of its longer side.
    axis: DVec2,
    /// Its length and its width.
    size: DVec2,
}

impl Plot {
    fn around(footprint: &Polygon) -> Option<Self> {
        let [first, second, third, ..] = corners_of(&footprint.minimum_rotated_rect()?)[..] else {
            return None;
        };
        let mut sides = [second - first, third - second];
        sides.sort_by(|a, b| b.length().total_cmp(&a.length()));
        let size = DVec2::from(sides.map(DVec2::length));
        // Of its two directions, the one towards the east does not depend on the order of the corners.
        let axis = sides[0].try_normalize()? * sides[0].x.signum();
        (size.y > 0.1).then_some(Self { centre: first.midpoint(third).map(rounded), axis, size })
    }

    /// The degrees by which an object is turned for its own x to lie along the longer side.
    fn yaw(&self) -> f64 {
        rounded(libm::atan2(-self.axis.y, self.axis.x).to_degrees())
    }

    /// A position in the frame of an object that stands on the plot, to the centimetre.
    fn to_local(self, position: DVec2) -> DVec2 {
        let offset = position - self.centre;
        DVec2::new(offset.dot(self.axis), self.axis.perp_dot(offset)).map(rounded)
    }
}

/// Writes an `[[object]]` for each footprint whose middle is in the world.
pub(super) fn make(world: &SourceWorld, matched: &[Matched], output: &mut Output) -> Result<()> {
    let area = area_of(world.grid());
    let mut buildings = Vec::new();
    for &Matched { feature, rule } in matched {
        let Content::Building(rule) = rule.content() else { continue };
        let footprints = feature.shape.polygons().0;
        if footprints.is_empty() {
            output.remarks.add("some buildings cover no ground, and were left out", &feature.id);
        }
        for key in ["height", "building:levels"] {
            if feature.tags.contains_key(key) && feature.number(key).is_none() {
                let remark = format!(
                    "some buildings have a `{key}` that makes no sense, and it was left aside"
                );
                output.remarks.add(remark, &feature.id);
            }
        }
        for (index, footprint) in footprints.iter().enumerate() {
            if let Some(plot) =
                Plot::around(footprint).filter(|plot| area.distance(plot.centre) == 0.0)
            {
                buildings.push((
                    feature.id_of_part(index, footprints.len()),
                    feature,
                    rule,
                    footprint.simplify(WALL_TOLERANCE),
                    plot,
                ));
            }
        }
    }

    let probes: Vec<Vec<DVec2>> = buildings
        .iter()
        .map(|(.., footprint, plot)| [vec![plot.centre], corners_of(footprint)].concat())
        .collect();
    for ((id, feature, rule, footprint, plot), ground) in
        buildings.into_iter().zip(heights_of_groups(world, &probes)?)
    {
        let is_rectangle = footprint.interiors().is_empty()
            && footprint.unsigned_area() > RECTANGULAR * plot.size.x * plot.size.y;
        let mut table = match best_prefab(&rule.prefabs, plot).filter(|_| is_rectangle) {
            Some(table) => table,
            None => {
                let shell = shell_of(feature, rule, &footprint, plot, is_rectangle, &ground);
                let model = models::add_shell(&shell, &mut output.files);
                Table::from_iter([
                    ("model".to_owned(), model.into()),
                    ("yaw".to_owned(), plot.yaw().into()),
                ])
            }
        };
        table.insert("at".into(), on_ground(plot.centre));
        output.add_building(id, feature, table);
    }
    Ok(())
}

/// The keys that fit the prefab which needs the least stretching to a plot, unless all need too much.
fn best_prefab(prefabs: &[FittedPrefab], plot: Plot) -> Option<Table> {
    let fits = prefabs.iter().map(|prefab| {
        let [x, z] = prefab.size;
        // A prefab that is longer along its own z takes a quarter turn.
        let (scale, turn) = if x >= z {
            (plot.size / DVec2::new(x, z), 0.0)
        } else {
            (DVec2::new(plot.size.y / x, plot.size.x / z), 90.0)
        };
        (scale.max(scale.recip()).max_element(), prefab, scale, turn)
    });
    let (_, prefab, scale, turn) =
        fits.filter(|&(stretch, ..)| stretch <= MAX_STRETCH).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let scale = Vec::from([scale.x, (scale.x * scale.y).sqrt(), scale.y].map(rounded));
    let keys: [(&str, Value); 3] = [
        ("prefab", prefab.prefab.as_str().into()),
        ("scale", scale.into()),
        ("yaw", rounded(plot.yaw() + turn).into()),
    ];
    Some(keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// The shell of a building. `ground` has the height at its plot's centre, and then at each of its corners.
fn shell_of(
    feature: &Feature,
    rule: &BuildingRule,
    footprint: &Polygon,
    plot: Plot,
    is_rectangle: bool,
    ground: &[f64],
) -> Shell {
    let seed = ContentId::of(feature.id.as_bytes())
        .to_string()
        .bytes()
        .fold(0_usize, |seed, digit| (seed * 31 + usize::from(digit)) % 65_521);
    let usual_levels = match footprint.unsigned_area() {
        ..30.0 => 1,
        ..160.0 => 2,
        ..400.0 => 2 + seed % 2,
        _ => 3 + seed % 2,
    };
    let is_flat = feature.tags.get("roof:shape").is_some_and(|shape| shape == "flat");
    let gabled = (is_rectangle && !is_flat && plot.size.y <= MAX_GABLE_SPAN)
        .then(|| plot.size.map(rounded).as_vec2());
    let levels = feature.number("building:levels").or(rule.levels).unwrap_or(usual_levels as f64);
    let roof_height = gabled.map_or(0.0, |size| models::ridge_height(size.y).into());
    let stated_height =
        feature.number("height").map(|height| (height - roof_height).max(height / 2.0));
    let height = stated_height.unwrap_or(levels * f64::from(STOREY)).min(MAX_HEIGHT);

    // On a slope, the eaves stay a storey above the highest corner, and the walls reach down past the lowest.
    let rise = ground.iter().fold(0.0, |rise, height| (height - ground[0]).max(rise));
    let fall = ground.iter().fold(0.0, |fall, height| (ground[0] - height).max(fall));
    let least_height = ((rise + 2.0) / f64::from(STOREY)).ceil() * f64::from(STOREY);
    let ring = |ring: &geo::LineString| {
        ring.0
            .iter()
            .skip(1)
            .map(|corner| plot.to_local(DVec2::new(corner.x, corner.y)).as_vec2())
            .collect()
    };
    Shell {
        outline: ring(footprint.exterior()),
        courtyards: footprint.interiors().iter().map(ring).collect(),
        gabled,
        height: rounded(if rise > 1.0 { height.max(least_height) } else { height }) as f32,
        basement: (fall as f32 / STOREY).round() * STOREY,
        style: seed,
    }
}
