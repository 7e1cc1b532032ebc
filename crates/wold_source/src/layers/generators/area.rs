//! Converts the `[[area]]`s of a layer file.

use glam::{DVec2, DVec3};
use wold_core::{ObjectId, Outline, Placement, Properties};
use wold_placement::{Choice, Fill, Filters, MAX_ITEMS, Pattern, Style};
use wold_schema::{KeyErrors, Schema};
use wold_terrain::Band;
use wold_terrain::stamps::{Shape, Stamp};

use super::{AreaCover, Generator, GeneratorShape, Prototypes};
use crate::layers::LayerStamp;
use crate::layers::objects::label;
use crate::layers::read::{MAX_METRES, convert_each, required_id};
use crate::layers::tables::{AreaTable, ItemTable};

/// The most things that an area picks among.
const MAX_CHOICES: usize = 256;
/// The most metres at which a filter looks for a road or an object.
const MAX_FILTER_DISTANCE: f32 = 200.0;

/// Converts an `[[area]]`.
pub(in crate::layers) fn area(table: &AreaTable, errors: &mut KeyErrors) -> Generator {
    let id = required_id("area", table.id.as_deref(), errors);
    let outline = Outline(table.polygon.iter().copied().map(DVec2::from).collect());
    if let Some(cause) = why_not_a_stamp_outline("an area", &outline) {
        errors.add("polygon", cause);
    }
    table.check(errors);
    let filters = filters(table, errors);

    let pattern = match table.row_spacing {
        Some(row_spacing) => {
            Pattern::Rows { spacing: table.spacing, row_spacing, yaw: table.row_yaw }
        }
        None => Pattern::Scattered(table.spacing),
    };
    errors.require(
        table.items.len() <= MAX_CHOICES,
        "item",
        format!("an area has up to {MAX_CHOICES} items"),
    );
    let items = &table.items[..table.items.len().min(MAX_CHOICES)];
    let mut prototypes = Prototypes::default();
    let choices = convert_each("item", items, errors, |item, errors| {
        choice(item, pattern, &mut prototypes, errors)
    });
    let fill = Fill { outline, pattern, choices, filters };

    let places = fill.places_tried();
    let is_sound = !["polygon", "spacing", "row_spacing"].iter().any(|key| errors.has(key));
    if is_sound && !items.is_empty() && places > MAX_ITEMS as f64 {
        let cause = format!(
            "the rectangle around this has {places:.0} places, and the limit is {MAX_ITEMS}; raise `spacing`"
        );
        errors.add("spacing", cause);
    }
    if let Some(name) = table.grow.iter().find(|name| table.clear.contains(name)) {
        errors.add("clear", format!("`{name}` is both grown and cleared"));
    }

    let cover = AreaCover {
        stamp: table
            .material
            .as_ref()
            .map(|material| Box::new(stamp(table, id, material, &fill.outline))),
        soft: table.soft,
        grows: table.grow.clone(),
        clears: table.clear.clone(),
        clears_all: table.clear_all,
    };
    let label = label(table.name.as_deref(), &[], errors);
    Generator::new(id, label, prototypes, Properties::new(), GeneratorShape::Area(fill, cover))
}

/// Why a stamp cannot have the outline of `what`, such as "an area", if it cannot.
pub(super) fn why_not_a_stamp_outline(what: &str, outline: &Outline) -> Option<String> {
    why_not_a_polygon(what, outline, Stamp::MAX_CORNERS, Stamp::MAX_SIZE.into())
}

/// What is wrong with the outline of `what`, which may be up to `max_size` metres across.
pub(super) fn why_not_a_polygon(
    what: &str,
    outline @ Outline(corners): &Outline,
    max_corners: usize,
    max_size: f64,
) -> Option<String> {
    let [low, high] = outline.bounds();
    let edges = || corners.iter().zip(corners.iter().cycle().skip(1));
    let cause = if !(3..=max_corners).contains(&corners.len()) {
        format!("a polygon has from 3 to {max_corners} corners")
    } else if corners.iter().any(|corner| corner.is_nan()) {
        "a corner holds a value that is not a number".to_owned()
    } else if !corners.iter().all(|corner| corner.length() < MAX_METRES) {
        "a corner is not within 100,000 km of zero".to_owned()
    } else if (high - low).max_element() > max_size {
        format!("{what} is up to {max_size} m across, so make it several")
    } else if let Some([one, other]) = outline.first_crossing() {
        format!(
            "the edges after corners {} and {} cross each other, so reorder the corners",
            one + 1,
            other + 1
        )
    } else if edges().map(|(from, to)| (from - low).perp_dot(to - low)).sum::<f64>().abs() < 1e-3 {
        "the polygon's corners lie on one line".to_owned()
    } else {
        return None;
    };
    Some(cause)
}

fn filters(table: &AreaTable, errors: &mut KeyErrors) -> Filters {
    let AreaTable { slope, road_distance, object_distance, .. } = *table;
    for (key, band) in
        [("slope", slope), ("road_distance", road_distance), ("object_distance", object_distance)]
    {
        Band::check_ends(band, key, errors);
        errors.require(
            band.is_none_or(|band| band.jitter == 0.0),
            key,
            "a filter has no `jitter`; give it a `fade`",
        );
        let is_near = Filters::reach(band) <= MAX_FILTER_DISTANCE + 1.0;
        errors.require(
            is_near,
            key,
            format!("with its `fade`, `{key}` reaches past {MAX_FILTER_DISTANCE}"),
        );
    }
    Filters { slope, road_distance, object_distance }
}

fn choice(
    table: &ItemTable,
    pattern: Pattern,
    prototypes: &mut Prototypes,
    errors: &mut KeyErrors,
) -> Choice {
    let prototype = prototypes.named([&table.model, &table.prefab, &table.vegetation], errors);
    errors.require(
        prototype.is_some(),
        "",
        "an item needs a `model`, a `prefab` or a `vegetation`",
    );
    let is_aligned = matches!(pattern, Pattern::Rows { .. }) && table.vegetation.is_none();
    let style = Style {
        prototype: prototype.unwrap_or_default(),
        scale: table.scale,
        scale_jitter: table.scale_jitter,
        yaw: table.yaw,
        yaw_jitter: table.yaw_jitter.unwrap_or(if is_aligned { 0.0 } else { 180.0 }),
        lift: table.lift,
    };
    prototypes.check_style(&style, errors);
    Choice { style, weight: table.weight }
}

/// The stamp that lays an area's material.
fn stamp(
    table: &AreaTable,
    id: ObjectId,
    material: &str,
    outline @ Outline(corners): &Outline,
) -> LayerStamp {
    let [low, high] = outline.bounds();
    let middle = low.midpoint(high);
    let corners = corners.iter().map(|corner| (corner - middle).as_vec2()).collect();
    let mut stamp = Stamp::new(Shape::Polygon { corners });
    stamp.material = Some(material.to_owned());
    stamp.opacity = table.opacity;
    stamp.soft = Some(table.soft);
    let placement = Placement::at(DVec3::new(middle.x, 0.0, middle.y));
    LayerStamp { id, stamp, placement, rests: true, image: None }
}
