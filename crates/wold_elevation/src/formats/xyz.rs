//! XYZ text: an easting, a northing and a height on each line, for the points of a regular grid.
//!
//! The points may come in any order, and some may be missing. The file is read twice: once to find
//! the grid, and once for the heights.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use glam::{DVec2, DVec3};
use wold_core::{Error, IoContext, Raster, Rect, Result, SECTOR_CELLS};

use super::{RasterFile, Sink, ValueType, checked_size, open_text};
use crate::georeference::GeoTransform;

/// A longer line is not one of points.
const MAX_LINE_BYTES: usize = 4096;
/// How many points are gathered before they are handed over.
const BATCH_POINTS: usize = 1 << 21;
/// How far a point may lie from its place on the grid, as a share of a cell.
const MAX_OFFSET: f64 = 0.1;
/// A grid with more cells than this for each point is taken for scattered points.
const MAX_CELLS_PER_POINT: f64 = 50.0;
const NOT_A_GRID_HELP: &str = "make a grid of scattered points with `gdal_grid`";

/// Reads an XYZ file through once, to find its grid.
pub(super) fn open(path: &Path) -> Result<RasterFile> {
    let mut axes = [AxisSurvey::default(); 2];
    let mut points = 0.0;
    read_points(path, |point, _| {
        axes[0].add(point.x);
        axes[1].add(point.y);
        points += 1.0;
        Ok(())
    })?;
    let [Some(columns), Some(rows)] = axes.map(|axis| axis.cells()) else {
        let cause = "its points do not span two rows and two columns";
        return Err(Error::new(
            path,
            cause,
            "give an easting, a northing and a height on each line",
        ));
    };
    if columns * rows > points * MAX_CELLS_PER_POINT {
        return Err(Error::new(path, "its points do not lie on a regular grid", NOT_A_GRID_HELP));
    }
    let rect = checked_size(path, [columns, rows].map(|cells| cells as u64 + 1))?;
    let [east, north] = axes;
    let step = [(east.high - east.low) / columns, (north.high - north.low) / rows];
    let transform = GeoTransform::north_up([east.low, north.high], step);

    let owned_path = path.to_owned();
    let read = move |sink: Sink| read_heights(&owned_path, transform, rect, sink);
    let mut file = RasterFile::new(path, rect, ValueType::F64, read);
    file.metadata.transform = Some(transform);
    Ok(file)
}

/// What the coordinates along one axis have shown of the grid.
#[derive(Clone, Copy, Default)]
struct AxisSurvey {
    low: f64,
    high: f64,
    previous: Option<f64>,
    /// The sum of the shortest steps from one point to the next. Coordinates are rounded, so the
    /// mean of many steps is truer than any one.
    step_sum: f64,
    step_count: f64,
}

impl AxisSurvey {
    fn add(&mut self, coordinate: f64) {
        let Some(previous) = self.previous.replace(coordinate) else {
            self.low = coordinate;
            self.high = coordinate;
            return;
        };
        self.low = self.low.min(coordinate);
        self.high = self.high.max(coordinate);
        let step = (coordinate - previous).abs();
        if step <= 1e-12 * coordinate.abs() {
            return;
        }
        let mean = self.step_sum / self.step_count;
        if self.step_count == 0.0 || step < mean / 1.4 {
            self.step_sum = step;
            self.step_count = 1.0;
        } else if step < mean * 1.4 {
            self.step_sum += step;
            self.step_count += 1.0;
        }
    }

    /// How many cells lie between the lowest and the highest coordinate, if those differ.
    fn cells(&self) -> Option<f64> {
        let cells = ((self.high - self.low) * self.step_count / self.step_sum).round();
        (cells >= 1.0).then_some(cells)
    }
}

/// Hands the heights to `sink`, in batches that are sorted by sector.
fn read_heights(path: &Path, transform: GeoTransform, rect: Rect, sink: Sink) -> Result<()> {
    let step = DVec2::new(transform.column_step.x, transform.row_step.y);
    let mut batch: Vec<([i32; 2], f32)> = Vec::new();
    read_points(path, |point, line| {
        let index = (point.truncate() - transform.first) / step;
        let sample = rect.clamp(index.round().as_ivec2().into());
        if (index - DVec2::from(sample.map(f64::from))).abs().max_element() > MAX_OFFSET {
            let cause = "this point does not lie on the grid of the others";
            return Err(Error::new(path, cause, NOT_A_GRID_HELP).at_line(line));
        }
        batch.push((sample, point.z as f32));
        if batch.len() == BATCH_POINTS { hand_over(&mut batch, sink) } else { Ok(()) }
    })?;
    hand_over(&mut batch, sink)
}

/// Empties a batch of samples and their heights into `sink`, as a block for each sector.
fn hand_over(batch: &mut Vec<([i32; 2], f32)>, sink: Sink) -> Result<()> {
    let sector_of = |(sample, _): &([i32; 2], f32)| sample.map(|index| index / SECTOR_CELLS);
    batch.sort_by_key(sector_of);
    for points in batch.chunk_by(|a, b| sector_of(a) == sector_of(b)) {
        let cells = points.iter().map(|&(sample, _)| Rect { first: sample, last: sample });
        let Some(rect) = cells.reduce(|all, one| all.union(&one)) else { continue };
        let mut block = Raster::filled(rect, f32::NAN);
        for &(sample, height) in points {
            block[sample] = height;
        }
        sink(block)?;
    }
    batch.clear();
    Ok(())
}

/// Calls `visit` with each point and the number of its line.
fn read_points(path: &Path, mut visit: impl FnMut(DVec3, usize) -> Result<()>) -> Result<()> {
    let mut reader = BufReader::with_capacity(1 << 16, open_text(path).in_file(path)?);
    let mut bytes = Vec::new();
    // Which of a line's fields hold x, y and z, once the first line has been seen.
    let mut columns: Option<[usize; 3]> = None;
    for number in 1.. {
        if !read_line(&mut reader, &mut bytes).in_file(path)? {
            break;
        }
        let line = String::from_utf8_lossy(&bytes);
        // 0x1a ends files from DOS.
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\x1a');
        let Some(first_field) = fields(line).next() else { continue };
        if line.starts_with(['#', '/']) {
            continue;
        }
        let is_heading = first_field.starts_with(char::is_alphabetic);
        if columns.is_none() && is_heading {
            columns = Some(columns_by_heading(line));
            continue;
        }
        let Some(point) = point_in(line, *columns.get_or_insert([0, 1, 2])) else {
            let help = "give an easting, a northing and a height on each line";
            return Err(Error::new(path, "this line is not three numbers", help).at_line(number));
        };
        visit(point, number)?;
    }
    Ok(())
}

/// Reads up to the next LF, CR or CRLF into `line`, and returns whether there was anything to read.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    while line.len() < MAX_LINE_BYTES {
        let buffered = reader.fill_buf()?;
        let Some(end) = buffered.iter().position(|byte| matches!(byte, b'\n' | b'\r')) else {
            let length = buffered.len();
            if length == 0 {
                break;
            }
            line.extend_from_slice(buffered);
            reader.consume(length);
            continue;
        };
        line.extend_from_slice(&buffered[..=end]);
        reader.consume(end + 1);
        if line.ends_with(b"\r") && reader.fill_buf()?.starts_with(b"\n") {
            reader.consume(1);
        }
        break;
    }
    Ok(!line.is_empty())
}

/// The fields of a line, without quotes. Commas part them, unless something else does and they are decimal commas.
fn fields(line: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c == ';' || c.is_whitespace();
    let has_decimal_commas = line.contains(is_gap) && !line.contains(", ") && !line.contains('.');
    let words = line.split(move |c: char| is_gap(c) || (c == ',' && !has_decimal_commas));
    words.map(|word| word.trim_matches('"')).filter(|word| !word.is_empty())
}

/// The point whose x, y and z are in some `columns` of a line.
fn point_in(line: &str, columns: [usize; 3]) -> Option<DVec3> {
    let mut point = DVec3::ZERO;
    let mut found = 0;
    for (column, field) in fields(line).enumerate() {
        if let Some(axis) = columns.iter().position(|&wanted| wanted == column) {
            point[axis] = field.parse().or_else(|_| field.replace(',', ".").parse()).ok()?;
            found += 1;
        }
    }
    (found == 3 && point.truncate().is_finite()).then_some(point)
}

/// Which columns hold x, y and z, by the names in a line of headings. Without those, the first three do.
fn columns_by_heading(line: &str) -> [usize; 3] {
    let line = line.to_lowercase().replace(['"', ','], " ");
    let names: Vec<&str> = fields(&line).collect();
    let find = |letter: &str, words: &[&str]| {
        names
            .iter()
            .position(|name| *name == letter || words.iter().any(|word| name.starts_with(word)))
    };
    match [
        find("x", &["lon", "east"]),
        find("y", &["lat", "north"]),
        find("z", &["alt", "height", "elev"]),
    ] {
        [Some(x), Some(y), Some(z)] => [x, y, z],
        _ => [0, 1, 2],
    }
}
