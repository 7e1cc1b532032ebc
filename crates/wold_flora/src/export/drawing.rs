//! A turtle's drawing as it is, in lines of one width.

use std::fmt::Write;
use std::path::Path;

use glam::{Vec2, Vec3};
use wold_core::{Error, Result};
use wold_mesh::Bitmap;

use super::fill::{IndexedImage, fill_cost};
use crate::Drawing;
use crate::color::srgb_to_linear;
use crate::sprite::Viewport;

/// Pixels along the longer side of a PNG.
const PIXELS: usize = 1024;
/// The most rows of samples that drawing a picture may fill. A line across it is up to 2,048 rows.
const MAX_FILLED_ROWS: f64 = 20_000.0 * 2048.0;
/// Half a line's width, in samples.
const HALF_LINE_WIDTH: f32 = 1.5;
const LINE_COLOR: [u8; 4] = [74, 118, 48, 255];
const POLYGON_COLOR: [u8; 4] = [132, 184, 78, 255];
// Indices into the palette, after 0 for the background.
const LINE_INDEX: u8 = 1;
const POLYGON_INDEX: u8 = 2;

impl Drawing {
    /// Writes the drawing as seen from the front: a `.png`, or an `.svg` in the turtle's own units.
    pub fn write(&self, file: &Path) -> Result<()> {
        let Some(bounds) = self.bounds() else {
            let help = "have it step with `F`, or give it more steps";
            return Err(Error::new(file, "the grammar draws nothing to write", help));
        };
        let [low, high] = bounds.map(Vec3::truncate);
        // A straight line has no width of its own to frame.
        let margin = (high - low).max_element().max(1e-6) * 0.01;
        let bounds = [low - margin, high + margin];
        let bytes = match super::extension(file).as_str() {
            "png" => self.bitmap(bounds, file)?.to_png(),
            "svg" => self.svg(bounds).into_bytes(),
            _ => {
                return Err(Error::new(
                    file,
                    "a drawing cannot be written as this kind of file",
                    "end the name in .png, .svg or .glb",
                ));
            }
        };
        super::write_file(file, &bytes)
    }

    /// Rasterises what lies within `bounds`, unless that would take too long. `file` is what the error names.
    fn bitmap(&self, bounds: [Vec2; 2], file: &Path) -> Result<Bitmap> {
        let viewport = Viewport::fit(bounds, PIXELS);
        let line_cost: f64 = self.line_quads(viewport).map(|quad| fill_cost(&quad)).sum();
        let polygon_cost: f64 =
            self.polygon_triangles(viewport).map(|triangle| fill_cost(&triangle)).sum();
        if line_cost + polygon_cost > MAX_FILLED_ROWS {
            return Err(Error::new(
                file,
                "the drawing passes the limit for a PNG: it would cross the picture over 20,000 times",
                "take fewer steps, or end the name in .svg",
            ));
        }

        let mut image = IndexedImage::new(viewport.canvas_size());
        for quad in self.line_quads(viewport) {
            image.fill(quad, LINE_INDEX);
        }
        for triangle in self.polygon_triangles(viewport) {
            image.fill(triangle, POLYGON_INDEX);
        }
        let palette = [None, Some(srgb_to_linear(LINE_COLOR)), Some(srgb_to_linear(POLYGON_COLOR))];
        let mut canvas = viewport.canvas();
        for (sample, &index) in image.pixels.iter().enumerate() {
            if let Some(color) = palette[usize::from(index)] {
                canvas.paint(sample, color, 1.0);
            }
        }
        Ok(viewport.resolve(&canvas).bitmap)
    }

    /// The rectangle that each line covers on the canvas.
    fn line_quads(&self, viewport: Viewport) -> impl Iterator<Item = [Vec2; 4]> {
        self.lines().map(move |ends| {
            let [from, to] = ends.map(|at| viewport.project(at.truncate()));
            let along = (to - from).normalize_or(Vec2::X) * HALF_LINE_WIDTH;
            let side = along.perp();
            [from - along + side, from - along - side, to + along - side, to + along + side]
        })
    }

    /// Each polygon on the canvas, as a fan of triangles around its middle.
    fn polygon_triangles(&self, viewport: Viewport) -> impl Iterator<Item = [Vec2; 3]> {
        self.polygons().flat_map(move |corners| {
            let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            edges.map(move |(&from, &to)| {
                [middle, from, to].map(|at| viewport.project(at.truncate()))
            })
        })
    }

    /// An SVG document of what lies within some bounds, with one path for the lines and one for the polygons.
    fn svg(&self, [low, high]: [Vec2; 2]) -> String {
        let mut lines = String::new();
        for [from, to] in self.lines() {
            write!(lines, "M{} {}L{} {}", from.x, from.y, to.x, to.y).ok();
        }
        let mut polygons = String::new();
        for corners in self.polygons() {
            for (index, corner) in corners.iter().enumerate() {
                let command = if index == 0 { 'M' } else { 'L' };
                write!(polygons, "{command}{} {}", corner.x, corner.y).ok();
            }
        }

        // SVG's y runs down, so the drawing is flipped.
        let size = high - low;
        let view = format!("{} {} {} {}", low.x, -high.y, size.x, size.y);
        let width = size.max_element() / 700.0;
        let hex = |[red, green, blue, _]: [u8; 4]| format!("#{red:02x}{green:02x}{blue:02x}");
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='{view}'><g transform='scale(1 -1)'>\n\
             <path stroke='{}' stroke-width='{width}' stroke-linecap='round' d='{lines}'/>\n\
             <path fill='{}' d='{polygons}'/>\n</g></svg>\n",
            hex(LINE_COLOR),
            hex(POLYGON_COLOR)
        )
    }
}
