//! Converts the `[[path]]`s and `[[road]]`s of a layer file.

use std::collections::BTreeMap;

use glam::{DVec2, Vec3Swizzles};
use wold_placement::{Arrangement, Gate, MAX_ITEMS, Row, Side, Style};
use wold_schema::{KeyErrors, Schema};
use wold_terrain::stamps::Stamp;
use wold_terrain::{Curve, CurvePoint};

use super::{Generator, GeneratorShape, Prototypes, RoadDetails, Route};
use crate::layers::objects::label;
use crate::layers::properties::to_properties;
use crate::layers::read::{MAX_METRES, convert_each, point, required_id};
use crate::layers::tables::{AlongTable, GateTable, PathTable, RoadTable, SpanTable};

/// The most points of a path or a river.
const MAX_POINTS: usize = 32_768;
/// The most rows, gates or spans of one path or road.
const MAX_PARTS: usize = 256;
/// A gate or the end of a span lies within this many metres of its line, beyond that line's width.
const MAX_MISS: f64 = 50.0;

/// Converts a `[[path]]`.
pub(in crate::layers) fn path(table: &PathTable, errors: &mut KeyErrors) -> Generator {
    let id = required_id("path", table.id.as_deref(), errors);
    if let Some(cause) = why_not_a_line("path", &table.points, Stamp::MAX_ROAD_LENGTH.into()) {
        errors.add("points", cause);
    }
    let mut prototypes = Prototypes::default();
    let mut route = route(&table.points, table.width, &table.widths, table.smooth, errors);
    add_rows(&mut route, &table.along, &table.gates, &mut prototypes, errors);
    table.check(errors);

    let label = label(table.name.as_deref(), &table.tags, errors);
    let properties = to_properties(&table.properties, &BTreeMap::new(), errors);
    Generator::new(id, label, prototypes, properties, GeneratorShape::Path(route))
}

/// Converts what a `[[road]]` has besides its stamp, which checks its id, its points and its keys' ranges.
pub(in crate::layers) fn road(table: &RoadTable, errors: &mut KeyErrors) -> Generator {
    let id = wold_core::ObjectId::new(table.id.as_deref().unwrap_or_default());
    let mut prototypes = Prototypes::default();
    let mut route = route(&table.points, table.width, &table.widths, true, errors);
    add_rows(&mut route, &table.along, &table.gates, &mut prototypes, errors);

    errors.require(
        table.spans.len() <= MAX_PARTS,
        "span",
        format!("a road has up to {MAX_PARTS} spans"),
    );
    let spans = &table.spans[..table.spans.len().min(MAX_PARTS)];
    let spans = convert_each("span", spans, errors, |span, errors| {
        convert_span(span, &route, &mut prototypes, errors)
    });
    let details = RoadDetails {
        max_grade: table.max_grade.map(|percent| f64::from(percent) / 100.0),
        spans,
        ruts: table.ruts.clone(),
        verge: table.verge.clone(),
    };
    let label = label(table.name.as_deref(), &table.tags, errors);
    let properties = to_properties(&table.properties, &BTreeMap::new(), errors);
    Generator::new(id, label, prototypes, properties, GeneratorShape::Road(route, details))
}

/// What is wrong with the `points` of a `kind` of line, which may be up to `max_length` metres long.
pub(super) fn why_not_a_line(kind: &str, written: &[Vec<f64>], max_length: f64) -> Option<String> {
    let all_have = |count: usize| written.iter().all(|point| point.len() == count);
    let points: Vec<_> = written.iter().filter_map(|numbers| point(numbers)).collect();
    let lengths = || points.array_windows().map(|[from, to]| from.xz().distance(to.xz()));
    let cause = if !all_have(2) && !all_have(3) {
        "`points` are all [x, z] to lie on the ground, or all [x, y, z]".to_owned()
    } else if !(2..=MAX_POINTS).contains(&points.len()) {
        format!("a {kind} has from 2 to {MAX_POINTS} points")
    } else if let Some(index) = points.iter().position(|point| point.is_nan()) {
        format!("point {} holds a value that is not a number", index + 1)
    } else if !points.iter().all(|point| point.length() < MAX_METRES) {
        "a point is not within 100,000 km of zero".to_owned()
    } else if let Some(index) = lengths().position(|length| length < Curve::SAME_POINT) {
        format!("points {} and {} are at the same place, so remove one", index + 1, index + 2)
    } else if lengths().sum::<f64>() > max_length {
        format!("the {kind} is longer than {max_length} m, so make it several")
    } else {
        return None;
    };
    Some(cause)
}

/// The line through some points, with nothing along it yet.
fn route(
    written: &[Vec<f64>],
    width: f32,
    widths: &[f64],
    is_smooth: bool,
    errors: &mut KeyErrors,
) -> Route {
    let cause = format!("`widths` has {} numbers for {} points", widths.len(), written.len());
    errors.require(widths.is_empty() || widths.len() == written.len(), "widths", cause);
    let to_point = |(index, numbers): (usize, &Vec<f64>)| {
        let width = widths.get(index).map_or(width, |&own| own as f32);
        Some(CurvePoint { position: point(numbers)?, width })
    };
    Route {
        points: written.iter().enumerate().filter_map(to_point).collect(),
        rests: written.iter().all(|point| point.len() == 2),
        is_smooth,
        rows: Vec::new(),
        gates: Vec::new(),
    }
}

/// Gives a route its rows and gates.
fn add_rows(
    route: &mut Route,
    along: &[AlongTable],
    gates: &[GateTable],
    prototypes: &mut Prototypes,
    errors: &mut KeyErrors,
) {
    if along.len().max(gates.len()) > MAX_PARTS {
        return errors
            .add("along", format!("there can be up to {MAX_PARTS} rows, and as many gates"));
    }
    route.rows =
        convert_each("along", along, errors, |row, errors| convert_row(row, prototypes, errors));

    let length: f64 = route.points.array_windows().map(|&[from, to]| from.map_distance(to)).sum();
    let counts = along.iter().filter_map(|row| {
        let sides = if row.side.0 == Side::Both { 2.0 } else { 1.0 };
        Some(sides * length / row.spacing.filter(|&spacing| spacing > 0.0)?)
    });
    let count: f64 = counts.sum();
    if count > MAX_ITEMS as f64 && !errors.has("points") {
        errors.add(
            "along",
            format!(
                "this would place {count:.0} things, and the limit is {MAX_ITEMS}; raise `spacing`"
            ),
        );
    }

    let has_wall = along.iter().any(|row| row.spacing.is_none());
    let cause =
        "a gate is an opening in a row that goes end to end, and each row here has a `spacing`";
    errors.require(gates.is_empty() || has_wall, "gate", cause);
    let gates = convert_each("gate", gates, errors, |gate: &GateTable, errors| {
        check_is_near(route, gate.at.into(), "at", errors);
        let prototype = prototypes.named([&gate.model, &gate.prefab, &None], errors);
        Gate { position: gate.at.into(), prototype, length: gate.length }
    });
    route.gates = gates;
}

fn convert_row(table: &AlongTable, prototypes: &mut Prototypes, errors: &mut KeyErrors) -> Row {
    let prototype = prototypes.named([&table.model, &table.prefab, &table.vegetation], errors);
    errors.require(prototype.is_some(), "", "a row needs a `model`, a `prefab` or a `vegetation`");

    let arrangement = if let Some(spacing) = table.spacing {
        let has_wall_keys =
            table.tilt || table.length.is_some() || table.post.is_some() || table.corner.is_some();
        let cause = "`tilt`, `length`, `post` and `corner` are for a row with no `spacing`, which goes end to end";
        errors.require(!has_wall_keys, "spacing", cause);
        Arrangement::Spaced(spacing)
    } else {
        errors.require(
            table.vegetation.is_none(),
            "vegetation",
            "a row of plants needs a `spacing`",
        );
        let cause = "`yaw_jitter` and `scale_jitter` are for a row with a `spacing`";
        errors.require(table.yaw_jitter == 0.0 && table.scale_jitter == 0.0, "", cause);
        check_quarter_turns(table.yaw, errors);
        let [post, corner] = [&table.post, &table.corner]
            .map(|name| Some(prototypes.model_or_prefab(name.as_ref()?)));
        Arrangement::EndToEnd { post, corner, tilts: table.tilt, length: table.length }
    };
    let style = Style {
        prototype: prototype.unwrap_or_default(),
        scale: table.scale,
        scale_jitter: table.scale_jitter,
        yaw: table.yaw,
        yaw_jitter: table.yaw_jitter,
        lift: table.lift,
    };
    prototypes.check_style(&style, errors);
    Row { style, arrangement, side: table.side.0, offset: table.offset }
}

fn convert_span(
    table: &SpanTable,
    route: &Route,
    prototypes: &mut Prototypes,
    errors: &mut KeyErrors,
) -> ([DVec2; 2], Option<Style>) {
    let ends = [table.from, table.to].map(DVec2::from);
    check_is_near(route, ends[0], "from", errors);
    check_is_near(route, ends[1], "to", errors);
    errors.require(ends[0].distance(ends[1]) >= 1.0, "to", "a span is at least 1 m long");
    check_quarter_turns(table.yaw, errors);
    let style = |prototype| Style {
        scale: table.scale,
        lift: table.lift,
        yaw: table.yaw,
        ..Style::plain(prototype)
    };
    (ends, prototypes.named([&table.model, &table.prefab, &None], errors).map(style))
}

fn check_quarter_turns(yaw: f32, errors: &mut KeyErrors) {
    errors.require(
        yaw % 90.0 == 0.0,
        "yaw",
        "what goes end to end has a `yaw` of 0, 90, 180 or 270",
    );
}

/// Checks that the place under a `key` is near a route, so that it is plain which part of that it means.
fn check_is_near(route: &Route, position: DVec2, key: &str, errors: &mut KeyErrors) {
    let length: f64 = route.points.array_windows().map(|&[from, to]| from.map_distance(to)).sum();
    // A route that is out of range has an error of its own.
    if !(Curve::SAME_POINT..=f64::from(Stamp::MAX_ROAD_LENGTH)).contains(&length) {
        return;
    }
    let curve = route.curve();
    let nearest = curve.at(curve.nearest(position));
    let offset = route.rows.iter().map(|row| row.offset.abs()).fold(0.0, f32::max);
    let miss = nearest.position.xz().distance(position);
    let is_near = miss <= MAX_MISS + f64::from(nearest.width + offset);
    errors.require(
        is_near,
        key,
        format!("`{key}` is {miss:.0} m from the line, so move it onto that"),
    );
}
