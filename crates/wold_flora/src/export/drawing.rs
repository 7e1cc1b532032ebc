//! A turtle's drawing as it is, in lines of one width.

use std::fmt::Write;
use std::path::Path;

use glam::{Vec2, Vec3};
use wold_core::{Error, Result};
use wold_mesh::Bitmap;

use super::fill::{IndexedImage, fill_cost};
use crate::Drawing;
use crate::color::linear;
use crate::sprite::Frame;

const PIXELS: usize = 1024;
/// The most rows of samples that drawing a picture may fill. A line across it is up to 2,048 rows.
const MAX_FILLED_ROWS: f64 = 20_000.0 * 2048.0;
/// Half a line's width, in samples.
const HALF_LINE_WIDTH: f32 = 1.5;
const INK: [u8; 4] = [74, 118, 48, 255];
const FILL: [u8; 4] = [132, 184, 78, 255];

impl Drawing {
    /// Writes it as seen from the front: a `.png`, or an `.svg` in the turtle's own units.
    pub fn write(&self, file: &Path) -> Result<()> {
        let bounds = self.bounds().ok_or_else(|| {
            Error::new(
                file,
                "the grammar draws nothing to write",
                "have it step with `F`, or give it more steps",
            )
        })?;
        let bounds = bounds.map(Vec3::truncate);
        // A straight line has no width of its own to frame.
        let room = (bounds[1] - bounds[0]).max_element().max(1e-6) * 0.01;
        let bounds = [bounds[0] - room, bounds[1] + room];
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

    /// `file` is what an error names.
    fn bitmap(&self, bounds: [Vec2; 2], file: &Path) -> Result<Bitmap> {
        let frame = Frame::round(bounds, PIXELS);
        let cost = self.line_quads(frame).map(|quad| fill_cost(&quad)).sum::<f64>()
            + self.polygon_triangles(frame).map(|triangle| fill_cost(&triangle)).sum::<f64>();
        if cost > MAX_FILLED_ROWS {
            return Err(Error::new(
                file,
                "the drawing passes the limit for a PNG: it would cross the picture over 20,000 times",
                "take fewer steps, or end the name in .svg",
            ));
        }

        let mut image = IndexedImage::new(frame.canvas_size());
        for quad in self.line_quads(frame) {
            image.fill(quad, 1);
        }
        for triangle in self.polygon_triangles(frame) {
            image.fill(triangle, 2);
        }
        let palette = [None, Some(linear(INK)), Some(linear(FILL))];
        let mut canvas = frame.canvas();
        for (sample, &index) in image.pixels.iter().enumerate() {
            if let Some(color) = palette[usize::from(index)] {
                canvas.paint(sample, color, 1.0);
            }
        }
        Ok(frame.finish(&canvas).bitmap)
    }

    /// The rectangle that each line covers on the canvas.
    fn line_quads(&self, frame: Frame) -> impl Iterator<Item = [Vec2; 4]> {
        self.lines().map(move |ends| {
            let [from, to] = ends.map(|at| frame.on_canvas(at.truncate()));
            let along = (to - from).normalize_or(Vec2::X) * HALF_LINE_WIDTH;
            let side = along.perp();
            [from - along + side, from - along - side, to + along - side, to + along + side]
        })
    }

    /// Each polygon on the canvas, as a fan of triangles around its middle.
    fn polygon_triangles(&self, frame: Frame) -> impl Iterator<Item = [Vec2; 3]> {
        self.polygons().flat_map(move |corners| {
            let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            edges.map(move |(&from, &to)| {
                [middle, from, to].map(|at| frame.on_canvas(at.truncate()))
            })
        })
    }

    fn svg(&self, [low, high]: [Vec2; 2]) -> String {
        let (size, hex) = (high - low, |[red, green, blue, _]: [u8; 4]| {
            format!("#{red:02x}{green:02x}{blue:02x}")
        });
        let (mut lines, mut polygons) = (String::new(), String::new());
        for [from, to] in self.lines() {
            write!(lines, "M{} {}L{} {}", from.x, from.y, to.x, to.y).ok();
        }
        for (index, corner) in self.polygons().flat_map(|corners| corners.iter().enumerate()) {
            write!(polygons, "{}{} {}", if index == 0 { 'M' } else { 'L' }, corner.x, corner.y)
                .ok();
        }
        let (view, width) =
            (format!("{} {} {} {}", low.x, -high.y, size.x, size.y), size.max_element() / 700.0);
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='{view}'><g transform='scale(1 -1)'>\n\
             <path stroke='{}' stroke-width='{width}' stroke-linecap='round' d='{lines}'/>\n\
             <path fill='{}' d='{polygons}'/>\n</g></svg>\n",
            hex(INK),
            hex(FILL)
        )
    }
}
