//! Reads and writes elevation files in bounded memory.
//!
//! An import opens its files as one [`Mosaic`], settles a [`Frame`] for it, and paints it onto a
//! [`Canvas`], which lives on disk. [`export`] goes the other way.

mod canvas;
mod export;
mod fill;
mod formats;
mod georeference;
mod layout;
mod map;
mod mosaic;
mod options;
mod resample;
mod units;

pub use canvas::Canvas;
#[doc(hidden)]
pub use export::export_png;
pub use export::{Export, export};
pub use georeference::Georeference;
#[doc(hidden)]
pub use map::Map;
pub use mosaic::{Frame, Mosaic};
pub use options::{Encoding, ReadOptions, Sample};
