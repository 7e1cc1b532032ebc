//! Where on a planet a coordinate system's places lie, and how it distorts lengths there.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, DVec3};
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

use wold_geography::MapProjection;

use super::datum;
use super::wkt::WktNode;

/// The projections whose maps repeat every 360° of longitude.
const CYLINDRICAL: [&str; 5] = ["merc", "webmerc", "eqc", "cea", "mill"];
/// A projection whose lengths are within this share of the truth is taken as true, so that a grid
/// such as UTM keeps its round spacing and needs no resampling.
const MAX_IGNORED_DISTORTION: f64 = 0.01;
/// Distortion is measured over this many of the map's metres to each side.
const MEASURED_METRES: f64 = 100.0;

/// The shape of a planet.
#[derive(Clone, Copy, Debug)]
struct Ellipsoid {
    /// The equatorial radius, in metres.
    radius: f64,
    eccentricity_squared: f64,
}

impl Ellipsoid {
    const WGS_84: Self = Self { radius: 6_378_137.0, eccentricity_squared: 0.006_694_379_990_14 };

    /// The radius of curvature in the prime vertical, at a latitude in radians.
    fn prime_vertical(self, latitude: f64) -> f64 {
        self.radius / self.flattened(latitude).sqrt()
    }

    fn flattened(self, latitude: f64) -> f64 {
        1.0 - self.eccentricity_squared * libm::sin(latitude) * libm::sin(latitude)
    }

    /// Metres in a radian of longitude and in one of latitude, at a latitude in radians. These are
    /// the radius of the parallel, and the meridian's radius of curvature.
    fn metres_per_radian(self, latitude: f64) -> DVec2 {
        let prime_vertical = self.prime_vertical(latitude);
        DVec2::new(
            prime_vertical * libm::cos(latitude),
            prime_vertical * (1.0 - self.eccentricity_squared) / self.flattened(latitude),
        )
    }

    /// The point on the surface at a longitude and latitude in radians, from the planet's centre.
    fn point(self, longitude: f64, latitude: f64) -> DVec3 {
        let from_axis = self.prime_vertical(latitude) * libm::cos(latitude);
        let polar = self.prime_vertical(latitude) * (1.0 - self.eccentricity_squared);
        DVec3::new(
            from_axis * libm::cos(longitude),
            from_axis * libm::sin(longitude),
            polar * libm::sin(latitude),
        )
    }

    /// Whether two ellipsoids are models of the same planet.
    fn is_like(self, other: Self) -> bool {
        (self.radius / other.radius - 1.0).abs() < 0.01
    }
}

/// A coordinate system that `proj4rs` can work with.
#[derive(Debug)]
pub(crate) struct Projection {
    proj: Proj,
    /// The PROJ string that `proj` was made from.
    proj_string: String,
    /// Longitude and latitude on the same datum.
    unprojected: Proj,
    /// Degrees in one unit of a geographic system. It is `None` for a projected one.
    degrees_per_unit: Option<f64>,
    ellipsoid: Ellipsoid,
    /// Whether it is known how the datum lies to WGS 84.
    has_datum_shift: bool,
    /// The width of a map that repeats every 360°, in its own unit.
    period: Option<f64>,
    /// The datum, as version 1 of well-known text.
    datum_wkt: Option<String>,
}

impl Projection {
    /// The projection of a `system`, by its PROJ string if the database has one. It is `None` for
    /// a method that `proj4rs` lacks.
    pub(super) fn new(system: &WktNode, proj_string: Option<&str>) -> Option<Self> {
        let proj_string = match proj_string {
            Some(known) => known.to_owned(),
            None => proj4wkt::wkt_to_projstring(&system.to_string()).ok()?,
        };
        let proj_string = datum::with_helmert_shift(&proj_string, system);
        let proj = Proj::from_proj_string(&proj_string).ok()?;
        if proj.is_geocent() || !proj.has_inverse() {
            return None;
        }

        let (major, minor) = proj.ellipse_parameters();
        let unprojected = format!("+proj=longlat +a={major} +b={minor}");
        // Web Mercator takes WGS 84's latitudes as if they were on a sphere.
        let is_web = proj.projname() == "webmerc" || proj_string.contains("@null");
        let own = Ellipsoid { radius: major, eccentricity_squared: 1.0 - (minor / major).powi(2) };
        // Definitions round the degree's size in radians.
        let degrees = system.unit().map_or(1.0, |unit| (unit.to_degrees() * 1e12).round() / 1e12);
        let mut projection = Self {
            unprojected: Proj::from_proj_string(&unprojected).ok()?,
            degrees_per_unit: proj.is_latlong().then_some(degrees),
            ellipsoid: if is_web { Ellipsoid::WGS_84 } else { own },
            has_datum_shift: datum::shift_in(&proj_string).is_some(),
            period: None,
            datum_wkt: system.find(&["DATUM"]).map(WktNode::to_string),
            proj,
            proj_string,
        };
        projection.period = projection.measure_period();
        Some(projection)
    }

    fn measure_period(&self) -> Option<f64> {
        if let Some(degrees) = self.degrees_per_unit {
            return Some(360.0 / degrees);
        }
        if !CYLINDRICAL.contains(&self.proj.projname()) {
            return None;
        }
        let middle = self.proj.longitude_of_origin();
        let easting = |longitude: f64| {
            transform_xy(&self.unprojected, &self.proj, longitude, 0.0).ok().map(|(x, _)| x)
        };
        Some(2.0 * (easting(middle + FRAC_PI_2)? - easting(middle - FRAC_PI_2)?).abs())
    }

    pub(super) fn is_geographic(&self) -> bool {
        self.degrees_per_unit.is_some()
    }

    pub(super) fn is_on_earth(&self) -> bool {
        self.ellipsoid.is_like(Ellipsoid::WGS_84)
    }

    pub(crate) fn is_on_the_planet_of(&self, other: &Self) -> bool {
        self.ellipsoid.is_like(other.ellipsoid)
    }

    /// Whether it is unknown how two systems' datums lie to each other, where that matters. Datums
    /// on one ellipsoid, and those of other planets, are taken to agree.
    pub(crate) fn lacks_shift_to(&self, other: &Self) -> bool {
        let is_known = self.has_datum_shift && other.has_datum_shift;
        self.is_on_earth() && !is_known && self.radius() != other.radius()
    }

    /// The planet's equatorial radius, in metres.
    pub(crate) fn radius(&self) -> f64 {
        self.ellipsoid.radius
    }

    pub(super) fn period(&self) -> Option<f64> {
        self.period
    }

    /// Metres in the unit of a projected system.
    pub(super) fn linear_unit(&self) -> Option<f64> {
        (!self.is_geographic()).then(|| self.proj.to_meter())
    }

    /// What a place is multiplied by for `proj4rs`, which takes northings, and angles in radians.
    fn proj_units(&self) -> DVec2 {
        DVec2::new(1.0, -1.0) * self.degrees_per_unit.map_or(1.0, f64::to_radians)
    }

    /// The projection of a world whose 0,0 lies at the place `origin`, and whose metres are `per_metre` of this system's units.
    pub(crate) fn for_world(&self, origin: DVec2, per_metre: DVec2) -> MapProjection {
        let units = self.proj_units();
        MapProjection {
            period: self.period.map(|period| period * units.x),
            ..MapProjection::new(
                &self.proj_string,
                (origin * units).into(),
                (per_metre * units).into(),
            )
        }
    }

    /// Where a place in this system lies in another, if both maps have it.
    pub(crate) fn transform(&self, to: &Self, place: DVec2) -> Option<DVec2> {
        let from = place * self.proj_units();
        let moved = DVec2::from(transform_xy(&self.proj, &to.proj, from.x, from.y).ok()?);
        moved.is_finite().then(|| moved / to.proj_units())
    }

    /// The longitude and latitude of a place, in radians.
    fn longitude_and_latitude(&self, place: DVec2) -> Option<(f64, f64)> {
        let from = place * self.proj_units();
        transform_xy(&self.proj, &self.unprojected, from.x, from.y).ok()
    }

    /// The ground's vectors for one unit eastwards and one southwards, at a place on a projected
    /// map, and then the ground's own position.
    fn ground_axes(&self, place: DVec2) -> Option<[DVec3; 3]> {
        let reach = MEASURED_METRES / self.proj.to_meter();
        let point = |place: DVec2| {
            let (longitude, latitude) = self.longitude_and_latitude(place)?;
            Some(self.ellipsoid.point(longitude, latitude)).filter(|point| point.is_finite())
        };
        let axis = |direction: DVec2| {
            let across = point(place + direction * reach)? - point(place - direction * reach)?;
            Some(across / (2.0 * reach))
        };
        Some([axis(DVec2::X)?, axis(DVec2::Y)?, point(place)?])
    }

    /// Metres on the ground in one unit eastwards and southwards, at a place.
    pub(super) fn metres_per_unit(&self, place: DVec2) -> Option<DVec2> {
        if let Some(degrees) = self.degrees_per_unit {
            let latitude = (-place.y * degrees).to_radians();
            return Some(self.ellipsoid.metres_per_radian(latitude).map(f64::to_radians) * degrees);
        }
        let [east, south, _] = self.ground_axes(place)?;
        let metres = DVec2::new(east.length(), south.length());
        let is_near = |a: f64, b: f64| a.max(b) / a.min(b) < 1.0 + MAX_IGNORED_DISTORTION;
        let nominal = self.proj.to_meter();
        if is_near(metres.x, nominal) && is_near(metres.y, nominal) {
            Some(DVec2::splat(nominal))
        } else if is_near(metres.x, metres.y) {
            Some(DVec2::splat(metres.x))
        } else {
            Some(metres)
        }
    }

    /// Whether the map shears or mirrors the ground at a place, which no choice of spacing undoes.
    pub(crate) fn is_skewed_at(&self, place: DVec2) -> bool {
        if self.is_geographic() {
            return false;
        }
        let Some([east, south, up]) = self.ground_axes(place) else { return false };
        let shear = east.normalize().dot(south.normalize()).abs();
        let is_mirrored = south.cross(east).dot(up) < 0.0;
        // A shear lengthens one diagonal by half its own size.
        shear > 2.0 * MAX_IGNORED_DISTORTION || is_mirrored
    }

    /// A transverse Mercator projection on the same datum, whose origin is near `place`.
    pub(super) fn undistorted_wkt(&self, place: DVec2) -> Option<String> {
        let (longitude, latitude) = self.longitude_and_latitude(place)?;
        let datum = self.datum_wkt.as_ref()?;
        Some(format!(
            "PROJCS[\"Local transverse Mercator\",GEOGCS[\"unknown\",{datum},PRIMEM[\"Greenwich\",0],\
             UNIT[\"degree\",0.0174532925199433]],PROJECTION[\"Transverse_Mercator\"],\
             PARAMETER[\"latitude_of_origin\",{:.2}],PARAMETER[\"central_meridian\",{:.2}],\
             PARAMETER[\"scale_factor\",1],PARAMETER[\"false_easting\",0],\
             PARAMETER[\"false_northing\",0],UNIT[\"metre\",1]]",
            latitude.to_degrees(),
            longitude.to_degrees()
        ))
    }
}
