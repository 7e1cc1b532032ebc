//! Reads the features of a GeoJSON file.

use std::io::Read;
use std::path::Path;

use geo::MultiPolygon;
use geojson::feature::Id;
use geojson::{GeoJson, GeometryValue, JsonObject, JsonValue, Position};
use glam::DVec2;
use wold_core::{ContentId, Error, Result};
use wold_geography::{LonLat, LonLatConverter};

use super::{MapData, Reading, damaged, open_text};
use crate::feature::{Feature, Shape, Tags};
use crate::geometry::enclosed_by;
use crate::report::Remarks;

/// The most bytes of one file, which is held in memory whole.
const MAX_BYTES: u64 = 512 << 20;
/// The properties that may hold a feature's id, if it has none of its own.
const ID_PROPERTIES: [&str; 6] = ["@id", "id", "osm_id", "osm_way_id", "fid", "OBJECTID"];
/// The members at a file's top that may hold its attribution.
const CREDIT_MEMBERS: [&str; 2] = ["attribution", "copyright"];

/// Adds a file's features to `data`.
pub(super) fn read(
    file: &Path,
    reading: Reading,
    data: &mut MapData,
    remarks: &mut Remarks,
) -> Result<()> {
    let mut text = String::new();
    open_text(file)?
        .take(MAX_BYTES + 1)
        .read_to_string(&mut text)
        .map_err(|error| damaged(file, error))?;
    if text.len() as u64 > MAX_BYTES {
        return Err(Error::new(
            file,
            "this GeoJSON is larger than 512 MiB",
            "cut it to the world with `ogr2ogr -spat`",
        ));
    }
    let parsed = serde_json::from_str(&text)
        .map_err(|error| damaged(file, &error).at_line(error.line().max(1)))?;
    let (features, members) = match parsed {
        GeoJson::FeatureCollection(all) => (all.features, all.foreign_members),
        GeoJson::Feature(one) => (vec![one.clone()], one.foreign_members),
        GeoJson::Geometry(_) => {
            return Err(Error::new(
                file,
                "this is a shape with no properties, so no rule can match it",
                "make it a Feature",
            ));
        }
    };
    let members = members.unwrap_or_default();
    data.credits.extend(
        CREDIT_MEMBERS.iter().filter_map(|key| Some(members.get(*key)?.as_str()?.to_owned())),
    );
    let locator =
        Locator { file, own_system: own_system(file, &members)?, world: reading.converter };

    for feature in features {
        let properties = feature.properties.unwrap_or_default();
        let tags = to_tags(&properties);
        let Some(geometry) = feature.geometry else {
            data.unmatched += 1;
            continue;
        };
        let stated_id = match feature.id {
            Some(Id::String(text)) => Some(text),
            Some(Id::Number(number)) => Some(number_as_text(&number)),
            None => ID_PROPERTIES.iter().find_map(|key| tags.get(*key).cloned()),
        };
        // With no id, a feature is known by its shape, and so counts as a new one when that changes.
        let own_id = stated_id.unwrap_or_else(|| {
            format!("{:.12}", ContentId::of(geometry.to_string().as_bytes()).to_string())
        });
        let id = format!("{}_{own_id}", reading.name);

        let mut shapes = Vec::new();
        if locator.add_shapes(&geometry.value, &mut shapes)?.is_none() {
            remarks.add("some features lie off the world's map, and were left out", &id);
            continue;
        }
        let count = shapes.len();
        for (index, shape) in shapes.into_iter().enumerate() {
            let id = if count == 1 { id.clone() } else { format!("{id}_{}", index + 1) };
            data.features.push(Feature { id, tags: tags.clone(), shape });
        }
    }
    Ok(())
}

/// A feature's properties as text. Those within a property called `tags` count as its own.
fn to_tags(properties: &JsonObject) -> Tags {
    let nested = properties.get("tags").and_then(JsonValue::as_object).into_iter().flatten();
    let to_text = |(key, value): (&String, &JsonValue)| {
        let text = match value {
            JsonValue::String(text) => text.clone(),
            JsonValue::Number(number) => number_as_text(number),
            JsonValue::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
            _ => return None,
        };
        Some((key.clone(), text))
    };
    properties.iter().chain(nested).filter_map(to_text).collect()
}

/// A number as text, in which 2.0 is the same as 2. A large whole number keeps all its digits.
fn number_as_text(number: &serde_json::Number) -> String {
    match number.as_f64() {
        Some(value) if number.is_f64() => value.to_string(),
        _ => number.to_string(),
    }
}

/// What converts the file's coordinates to longitude and latitude, if its `crs` names another system.
fn own_system(file: &Path, members: &JsonObject) -> Result<Option<LonLatConverter>> {
    let Some(crs) = members.get("crs").filter(|crs| !crs.is_null()) else { return Ok(None) };
    let name = crs.pointer("/properties/name").and_then(JsonValue::as_str).unwrap_or_default();
    let code = name.rsplit([':', '/']).next().unwrap_or_default();
    if ["CRS84", "4326"].contains(&code) {
        return Ok(None);
    }
    let converter = wold_elevation::projection_of_system(&format!("EPSG:{code}"))
        .and_then(|system| system.converter());
    let cause = format!("Wold does not know its coordinate system, {name:?}");
    converter
        .map(Some)
        .ok_or_else(|| Error::new(file, cause, "convert it with `ogr2ogr -t_srs EPSG:4326`"))
}

/// Brings a file's coordinates into the world.
struct Locator<'a> {
    file: &'a Path,
    own_system: Option<LonLatConverter>,
    world: &'a LonLatConverter,
}

impl Locator<'_> {
    /// Some positions in world metres, unless any lies off the world's map.
    fn locate(&self, positions: &[Position]) -> Result<Option<Vec<DVec2>>> {
        let mut points = Vec::new();
        for position in positions {
            let [first, second, ..] = *position.as_slice() else {
                return Err(damaged(self.file, "a position has fewer than two numbers"));
            };
            let place = match &self.own_system {
                Some(system) => system.to_lon_lat(DVec2::new(first, second)),
                None if first.abs() <= 360.0 && second.abs() <= 90.0 => {
                    Some(LonLat { longitude: first, latitude: second })
                }
                None => {
                    let cause = format!(
                        "{first},{second} is no longitude and latitude, and the file names no other system"
                    );
                    return Err(Error::new(
                        self.file,
                        cause,
                        "convert it with `ogr2ogr -s_srs EPSG:CODE -t_srs EPSG:4326`",
                    ));
                }
            };
            points.push(place.and_then(|place| self.world.to_world(place)));
        }
        Ok(points.into_iter().collect())
    }

    fn locate_all(&self, lines: &[Vec<Position>]) -> Result<Option<Vec<Vec<DVec2>>>> {
        lines.iter().map(|line| self.locate(line)).collect()
    }

    /// Adds the shapes of a geometry. It gives `None` if that lies off the world's map.
    fn add_shapes(&self, geometry: &GeometryValue, shapes: &mut Vec<Shape>) -> Result<Option<()>> {
        let shape = match geometry {
            GeometryValue::Point { coordinates } => {
                self.locate(std::slice::from_ref(coordinates))?.map(Shape::Points)
            }
            GeometryValue::MultiPoint { coordinates } => {
                self.locate(coordinates)?.map(Shape::Points)
            }
            GeometryValue::LineString { coordinates } => {
                self.locate(coordinates)?.map(|line| to_lines(vec![line]))
            }
            GeometryValue::MultiLineString { coordinates } => {
                self.locate_all(coordinates)?.map(to_lines)
            }
            GeometryValue::Polygon { coordinates } => {
                self.locate_all(coordinates)?.map(|rings| Shape::Polygons(enclosed_by(&rings)))
            }
            GeometryValue::MultiPolygon { coordinates } => {
                let polygons: Option<Vec<_>> = coordinates
                    .iter()
                    .map(|rings| self.locate_all(rings))
                    .collect::<Result<_>>()?;
                polygons.map(|polygons| {
                    Shape::Polygons(MultiPolygon::from_iter(
                        polygons.iter().flat_map(|rings| enclosed_by(rings)),
                    ))
                })
            }
            GeometryValue::GeometryCollection { geometries } => {
                return geometries
                    .iter()
                    .map(|member| self.add_shapes(&member.value, shapes))
                    .collect();
            }
        };
        Ok(shape.map(|shape| shapes.push(shape)))
    }
}

fn to_lines(mut lines: Vec<Vec<DVec2>>) -> Shape {
    lines.retain(|line| line.len() >= 2);
    match &lines[..] {
        [ring] if ring.len() > 3 && ring.first() == ring.last() => Shape::Ring(ring.clone()),
        _ => Shape::Lines(lines),
    }
}
