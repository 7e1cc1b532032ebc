//! Takes the camera to the selection, a place or an error.

use bevy::math::{DVec2, DVec3};
use wold_core::{Error, SECTOR_CELLS};

use crate::camera::CameraPose;
use crate::{Editor, panes};

/// The camera frames at least this many metres around anything.
pub(crate) const MIN_FRAMED_RADIUS: f64 = 14.0;

impl Editor<'_, '_, '_> {
    /// Looks at all that is selected.
    pub(crate) fn frame_selection(&mut self) {
        let mut places = Vec::new();
        for placed in self.selected_shapes() {
            places.extend(placed.shape.outline());
            places.push(placed.anchor);
        }
        let low = places.iter().copied().reduce(DVec2::min);
        let high = places.iter().copied().reduce(DVec2::max);
        if let (Some(low), Some(high)) = (low, high) {
            self.go_to(low.midpoint(high), (low.distance(high) / 2.0).max(MIN_FRAMED_RADIUS));
        }
    }

    /// Looks at a disc of ground, which need not have loaded.
    pub fn go_to(&mut self, centre: DVec2, radius: f64) {
        let height = self.draft().world().height_near(centre.into()).unwrap_or_default();
        self.state.camera.frame(DVec3::new(centre.x, height.into(), centre.y), radius);
    }

    /// Goes to the table or the sector that an `error` is about. With neither, it shows the error.
    pub(crate) fn go_to_error(&mut self, error: &Error) {
        if let Some(item) = self.draft().table_at_error(error) {
            self.select([item]);
            self.frame_selection();
            self.state.pane_to_reveal = Some(panes::INSPECTOR);
        } else if let Some(sector) = self.sector_of_error(error) {
            let grid = *self.draft().world().grid();
            let half = SECTOR_CELLS / 2;
            let middle =
                sector.map(|index| index.saturating_mul(SECTOR_CELLS).saturating_add(half));
            self.go_to(grid.position(middle).into(), f64::from(half) * grid.spacing);
        } else {
            self.state.notice = Some(Err(error.clone()));
        }
    }

    /// The sector whose file an `error` is in. Such a file is under `terrain/`, and is named `X_Z`.
    fn sector_of_error(&self, error: &Error) -> Option<[i32; 2]> {
        if !error.file.starts_with(self.draft().world().folder().join("terrain")) {
            return None;
        }
        let (x, z) = error.file.file_stem()?.to_str()?.split_once('_')?;
        Some([x.parse().ok()?, z.parse().ok()?])
    }

    /// Puts the camera at the first saved view, or else above the middle. It waits for the first bake.
    pub(crate) fn place_camera(&mut self) {
        let Some(manifest) = &self.document.manifest else { return };
        let world = self.draft().world();
        self.state.camera = match world.cameras().first() {
            Some(saved) => CameraPose::looking(saved.from.into(), saved.to.into()),
            None => overview(world.grid(), manifest.height_range),
        };
        self.state.is_camera_placed = true;
    }
}

/// A view from the south of all of a `grid`, whose ground spans a range of `heights`.
fn overview(grid: &wold_core::Grid, heights: [f32; 2]) -> CameraPose {
    let [low, high] = heights.map(f64::from);
    let size = DVec2::from(grid.size());
    let middle = DVec2::from(grid.position(grid.samples.first)) + size / 2.0;
    let span = size.max_element();
    let target = DVec3::new(middle.x, low + 0.45 * (high - low), middle.y);
    let offset = DVec3::new(0.0, 0.55 * (high - low) + 0.3 * span, 0.5 * span);
    CameraPose::looking(target + offset, target)
}
