//! A turtle's drawing as it is, in lines of one width.

use std::fmt::Write;
use std::path::Path;

use glam::{Vec2, Vec3};
use wold_core::{Error, Result};
use wold_mesh::{Bitmap, rasterise};

use crate::Drawing;
use crate::color::linear;
use crate::sprite::Frame;

const PIXELS: usize = 1024;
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
            "png" => self.bitmap(bounds).to_png(),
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

    fn bitmap(&self, bounds: [Vec2; 2]) -> Bitmap {
        let frame = Frame::round(bounds, PIXELS);
        let (mut canvas, place) = (frame.canvas(), |at: Vec3| frame.on_canvas(at.truncate()));
        let mut fill = |corners: [Vec2; 3], color: [u8; 4]| {
            rasterise(frame.canvas_size(), corners, |index, _| {
                canvas.paint(index, linear(color), 1.0)
            })
        };
        for [from, to] in self.lines().map(|ends| ends.map(place)) {
            let along = (to - from).normalize_or(Vec2::X) * 1.5;
            let (from, to, side) = (from - along, to + along, along.perp());
            fill([from + side, from - side, to + side], INK);
            fill([from - side, to - side, to + side], INK);
        }
        for corners in self.polygons() {
            let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;
            corners
                .iter()
                .zip(corners.iter().cycle().skip(1))
                .for_each(|(&from, &to)| fill([middle, from, to].map(place), FILL));
        }
        frame.finish(&canvas).bitmap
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
