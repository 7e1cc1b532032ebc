//! ArcInfo's `.prj` files, which are older than well-known text: a key and a value on each line.

use super::{CoordinateSystem, VerticalAxis, units};

/// The system in an ArcInfo `.prj` file. Of projections only UTM is located.
pub(super) fn system(text: &str) -> Option<CoordinateSystem> {
    let projection = value_of(text, "projection")?;
    let datum = value_of(text, "datum").unwrap_or_default();
    // The code of the datum's geographic system, and the one that its UTM zones count from.
    let codes = match datum.as_str() {
        "wgs84" => Some((4326, 32_600)),
        "nad83" => Some((4269, 26_900)),
        "nad27" => Some((4267, 26_700)),
        _ => None,
    };
    if projection == "geographic" {
        let named = codes.map(|(geographic, _)| CoordinateSystem::from_epsg(geographic));
        return Some(named.unwrap_or_else(CoordinateSystem::unnamed_degrees));
    }

    let unit = value_of(text, "units").map_or(Some(1.0), |name| units::length_by_name(&name));
    let zone = value_of(text, "zone").and_then(|zone| zone.parse::<u32>().ok());
    // A zone south of the equator has a shift.
    let is_shifted = value_of(text, "yshift").is_some_and(|shift| shift.parse() != Ok(0.0));
    if projection == "utm"
        && unit == Some(1.0)
        && !is_shifted
        && let Some((_, utm)) = codes
        && let Some(zone @ 1..=60) = zone
    {
        return Some(CoordinateSystem::from_epsg(utm + zone));
    }
    Some(CoordinateSystem::unnamed_plane(unit))
}

/// The unit of heights in an ArcInfo `.prj` file, if it has one.
pub(super) fn vertical_axis(text: &str) -> Option<VerticalAxis> {
    let title = value_of(text, "zunits").filter(|name| name != "no")?;
    Some(VerticalAxis { metres_per_unit: units::length_by_name(&title), title, is_depth: false })
}

/// The word after `key`, in lower case.
fn value_of(text: &str, key: &str) -> Option<String> {
    let mut words = text.split_whitespace();
    words.find(|word| word.eq_ignore_ascii_case(key))?;
    Some(words.next()?.to_lowercase())
}
