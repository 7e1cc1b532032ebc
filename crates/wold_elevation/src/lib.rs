//! Reads and writes elevation files in bounded memory.
//!
//! # Importing heights
//!
//! 1. [`Mosaic::open`] reads the headers of one or more files: GeoTIFF, SRTM `.hgt`, ESRI `.asc`
//!    or `.bil`, XYZ, PNG, TGA, OpenEXR or RAW. [`ReadOptions`] supply what the files do not say.
//! 2. [`Mosaic::place`] works out the [`MosaicPlacement`]: the world's grid, and where on it the
//!    files land.
//! 3. [`Mosaic::paint`] converts the files to metres, and resamples or reprojects them onto a
//!    [`Canvas`], which is a raster on disk.
//! 4. [`Canvas::fill_holes`] fills the samples that have no data.
//!
//! # Importing maps
//!
//! [`MapImage`] reads weights, masks and colours onto a canvas, one channel at a time.
//!
//! # Exporting
//!
//! [`export()`] writes heights, and [`export_png`] writes maps.

mod canvas;
mod crs;
mod export;
mod fill;
mod formats;
mod georeference;
mod lattice;
mod layout;
mod map;
mod mosaic;
mod options;
mod registration;
mod resample;
mod units;
mod warp;

pub use canvas::Canvas;
pub use export::{HeightExport, export, export_png};
pub use georeference::{Georeference, projection_of_system};
pub use map::{MapImage, MapPlacement};
pub use mosaic::{Mosaic, MosaicPlacement};
pub use options::{ColorEncoding, RawSampleType, ReadOptions, Region, TileOrder, TileOrigin};
