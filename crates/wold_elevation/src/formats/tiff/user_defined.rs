//! Turns a coordinate system that a GeoTIFF spells out, key by key, into well-known text.

use super::geokeys::{GeoKeys, key::GEOGRAPHIC_SYSTEM};
use crate::crs::{geographic_wkt, spheroid_wkt, units};

/// The ids of the GeoKeys that define a system. A list has the keys that writers use for one parameter.
mod key {
    pub(super) const DATUM: u16 = 2050;
    pub(super) const ANGULAR_UNITS: u16 = 2054;
    pub(super) const ELLIPSOID: u16 = 2056;
    pub(super) const SEMI_MAJOR_AXIS: u16 = 2057;
    pub(super) const SEMI_MINOR_AXIS: u16 = 2058;
    pub(super) const INVERSE_FLATTENING: u16 = 2059;
    pub(super) const PRIME_MERIDIAN: u16 = 2061;
    pub(super) const TO_WGS_84: u16 = 2062;
    pub(super) const PROJECTION: u16 = 3074;
    pub(super) const METHOD: u16 = 3075;
    pub(super) const STANDARD_PARALLEL_1: &[u16] = &[3078];
    pub(super) const STANDARD_PARALLEL_2: &[u16] = &[3079];
    pub(super) const LONGITUDE: &[u16] = &[3095, 3080, 3084, 3088];
    pub(super) const LATITUDE: &[u16] = &[3081, 3085, 3089];
    pub(super) const FALSE_EASTING: &[u16] = &[3082, 3086, 3090];
    pub(super) const FALSE_NORTHING: &[u16] = &[3083, 3087, 3091];
    pub(super) const SCALE: &[u16] = &[3092, 3093];
    pub(super) const AZIMUTH: &[u16] = &[3094];
    pub(super) const GRID_ANGLE: &[u16] = &[3096];
}

/// The EPSG database numbers a datum this much higher than its geographic system.
const DATUM_CODE_OFFSET: u16 = 2000;

/// Whether the keys define a projection of their own.
pub(super) fn has_projection(keys: &GeoKeys) -> bool {
    keys.code(key::PROJECTION).is_some() || keys.code(key::METHOD).is_some()
}

/// The system that the keys define, as version 1 of well-known text, if they say enough.
pub(super) fn wkt(keys: &GeoKeys, is_geographic: bool) -> Option<String> {
    let geographic = geographic_system(keys)?;
    if is_geographic {
        return Some(geographic);
    }
    let (name, projection) = utm_zone(keys).or_else(|| projection(keys))?;
    let unit = keys.linear_unit()?;
    Some(format!("PROJCS[\"{name}\",{geographic},{projection},UNIT[\"unit\",{unit}]]"))
}

fn geographic_system(keys: &GeoKeys) -> Option<String> {
    let by_datum = || geographic_wkt(keys.epsg_code(key::DATUM)?.checked_sub(DATUM_CODE_OFFSET)?);
    if let Some(known) =
        keys.epsg_code(GEOGRAPHIC_SYSTEM).and_then(geographic_wkt).or_else(by_datum)
    {
        return Some(known.to_owned());
    }
    let mut datum = spheroid(keys).or_else(|| spheroid_wkt(keys.epsg_code(key::ELLIPSOID)?))?;
    if let Some(shift) = keys.numbers(key::TO_WGS_84) {
        let numbers: Vec<String> = shift.iter().map(f64::to_string).collect();
        datum += &format!(",TOWGS84[{}]", numbers.join(","));
    }
    let meridian = keys.number(key::PRIME_MERIDIAN).unwrap_or(0.0);
    let unit = keys.code(key::ANGULAR_UNITS).map_or(Some(1.0), units::angle_by_code)?.to_radians();
    Some(format!(
        "GEOGCS[\"longitude and latitude\",DATUM[\"unknown\",{datum}],\
         PRIMEM[\"unknown\",{meridian}],UNIT[\"unit\",{unit}]]"
    ))
}

/// The ellipsoid whose axes the keys give. A sphere has an inverse flattening of zero.
fn spheroid(keys: &GeoKeys) -> Option<String> {
    let major = keys.number(key::SEMI_MAJOR_AXIS)?;
    let minor = keys.number(key::SEMI_MINOR_AXIS).unwrap_or(major);
    let by_axes = if minor < major { major / (major - minor) } else { 0.0 };
    let inverse_flattening = keys.number(key::INVERSE_FLATTENING).unwrap_or(by_axes);
    Some(format!("SPHEROID[\"unknown\",{major},{inverse_flattening}]"))
}

/// The name and the projection of the UTM zone that the keys give by its code.
fn utm_zone(keys: &GeoKeys) -> Option<(String, String)> {
    let (zone, hemisphere, false_northing) = match keys.code(key::PROJECTION)? {
        code @ 16_001..=16_060 => (code - 16_000, 'N', 0.0),
        code @ 16_101..=16_160 => (code - 16_100, 'S', 10_000_000.0),
        _ => return None,
    };
    let unit = keys.linear_unit()?;
    let parameters = [
        ("latitude_of_origin", 0.0),
        ("central_meridian", f64::from(zone) * 6.0 - 183.0),
        ("scale_factor", 0.9996),
        ("false_easting", 500_000.0 / unit),
        ("false_northing", false_northing / unit),
    ];
    Some((
        format!("UTM zone {zone}{hemisphere}"),
        projection_wkt("Transverse_Mercator", parameters),
    ))
}

/// The name and the projection that the keys give by a method and its parameters.
fn projection(keys: &GeoKeys) -> Option<(String, String)> {
    const ORIGIN: [&str; 2] = ["latitude_of_origin", "central_meridian"];
    const CENTRE: [&str; 2] = ["latitude_of_center", "longitude_of_center"];

    let number = |ids: &[u16]| ids.iter().find_map(|&id| keys.number(id));
    let (method, [latitude, longitude]) = match keys.code(key::METHOD)? {
        1 => ("Transverse_Mercator", ORIGIN),
        3 => ("Hotine_Oblique_Mercator", CENTRE),
        7 if number(key::STANDARD_PARALLEL_1).is_some() => ("Mercator_2SP", ORIGIN),
        7 => ("Mercator_1SP", ORIGIN),
        8 => ("Lambert_Conformal_Conic_2SP", ORIGIN),
        9 => ("Lambert_Conformal_Conic_1SP", ORIGIN),
        10 => ("Lambert_Azimuthal_Equal_Area", CENTRE),
        11 => ("Albers_Conic_Equal_Area", CENTRE),
        12 => ("Azimuthal_Equidistant", CENTRE),
        13 => ("Equidistant_Conic", CENTRE),
        14 => ("Stereographic", ORIGIN),
        15 => ("Polar_Stereographic", ORIGIN),
        16 => ("Oblique_Stereographic", ORIGIN),
        17 => ("Equirectangular", ORIGIN),
        18 => ("Cassini_Soldner", ORIGIN),
        19 => ("Gnomonic", ORIGIN),
        20 => ("Miller_Cylindrical", CENTRE),
        21 => ("Orthographic", ORIGIN),
        22 => ("Polyconic", ORIGIN),
        23 => ("Robinson", CENTRE),
        24 => ("Sinusoidal", CENTRE),
        26 => ("New_Zealand_Map_Grid", ORIGIN),
        27 => ("Transverse_Mercator_South_Orientated", ORIGIN),
        28 => ("Cylindrical_Equal_Area", ORIGIN),
        9815 => ("Hotine_Oblique_Mercator_Azimuth_Center", CENTRE),
        _ => return None,
    };
    let parameters = [
        (latitude, key::LATITUDE),
        (longitude, key::LONGITUDE),
        ("standard_parallel_1", key::STANDARD_PARALLEL_1),
        ("standard_parallel_2", key::STANDARD_PARALLEL_2),
        ("azimuth", key::AZIMUTH),
        ("rectified_grid_angle", key::GRID_ANGLE),
        ("scale_factor", key::SCALE),
        ("false_easting", key::FALSE_EASTING),
        ("false_northing", key::FALSE_NORTHING),
    ];
    let given = parameters.into_iter().filter_map(|(name, ids)| Some((name, number(ids)?)));
    Some((method.replace('_', " "), projection_wkt(method, given)))
}

fn projection_wkt<'a>(
    method: &str,
    parameters: impl IntoIterator<Item = (&'a str, f64)>,
) -> String {
    let mut text = format!("PROJECTION[\"{method}\"]");
    for (name, value) in parameters {
        text += &format!(",PARAMETER[\"{name}\",{value}]");
    }
    text
}
