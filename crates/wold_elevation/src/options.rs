//! What a user can say about files that do not say it themselves.

use serde::{Deserialize, Serialize};

/// The type of the numbers in a RAW file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RawSampleType {
    /// Unsigned, 8 bits.
    U8,
    /// Unsigned, 16 bits.
    U16,
    /// Signed, 16 bits.
    I16,
    /// Floating point, 32 bits.
    F32,
}

/// How a colour image holds heights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ColorEncoding {
    /// Mapbox's Terrain-RGB: (R·65536 + G·256 + B) / 10 − 10000 metres.
    TerrainRgb,
    /// Mapzen's Terrarium: R·256 + G + B / 256 − 32768 metres.
    Terrarium,
}

/// What the two numbers in a tile's name mean, where no letters say, as in `Terrain_1_0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TileOrder {
    /// The column comes first.
    Xy,
    /// The row comes first.
    Yx,
}

/// The corner from which the names of tiles count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TileOrigin {
    /// Rows count southwards.
    NorthWest,
    /// Rows count northwards.
    SouthWest,
}

/// The part of some files to import, by two opposite corners.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Region {
    /// An x, a z, an x and a z, in the metres that the world would have with all of the files.
    Metres([f64; 4]),
    /// A longitude, a latitude, a longitude and a latitude, in degrees on WGS 84.
    Degrees([f64; 4]),
}

/// How to read elevation files. Whatever is `None` comes from the files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// Metres between the files' samples.
    pub spacing: Option<f64>,
    /// The metres that the lowest and highest possible value mean. In floats those are 0 and 1.
    pub range: Option<[f64; 2]>,
    /// Metres in one unit of the files' heights. It is negative for depths.
    pub height_unit: Option<f64>,
    /// The files' coordinate system: `EPSG:` and a code, or well-known text.
    pub crs: Option<String>,
    /// The width and height of a RAW file.
    pub size: Option<[usize; 2]>,
    /// The type of a RAW file's numbers.
    pub sample: Option<RawSampleType>,
    /// A RAW file's byte order. `None` means little-endian, unless the data looks otherwise.
    pub big_endian: Option<bool>,
    /// How a colour image holds heights.
    pub encoding: Option<ColorEncoding>,
    /// A value that means "no data", besides the usual ones.
    pub nodata: Option<f64>,
    /// The south row comes first, and so does the row of files named `_y0`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub flip: bool,
    /// How many rows or columns neighbouring tiles have in common.
    pub overlap: Option<u16>,
    /// What the two numbers in a tile's name mean, where no letters say.
    pub tile_order: Option<TileOrder>,
    /// The corner from which the names of tiles count.
    pub tile_origin: Option<TileOrigin>,
    /// The spacing to resample to, in metres.
    pub resample: Option<f64>,
    /// Where the north-west sample lands, as `[x, z]` in metres.
    pub origin: Option<[f64; 2]>,
    /// The part of the files to import.
    pub region: Option<Region>,
}
