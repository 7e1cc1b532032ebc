//! Takes the camera to the selection, a place or a fault.

use bevy::math::{DVec2, DVec3};
use wold_core::Error;

use crate::camera::Rig;
use crate::panels::Pane;
use crate::shapes;
use crate::state::Work;

impl Work<'_, '_, '_> {
    pub(crate) fn frame_selection(&mut self) {
        let entries = self.placed();
        let places: Vec<DVec2> = entries
            .iter()
            .flat_map(|entry| {
                shapes::outline(&entry.table).into_iter().chain(shapes::anchor(&entry.table))
            })
            .collect();
        if let Some((low, high)) = places
            .iter()
            .map(|&at| (at, at))
            .reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
        {
            self.go_to(low.midpoint(high), (low.distance(high) / 2.0).max(14.0));
        }
    }

    /// Looks at a place whose ground may not have loaded.
    pub(crate) fn go_to(&mut self, at: DVec2, radius: f64) {
        let height = self.draft().world().height_near(at.into()).unwrap_or_default();
        self.state.rig.frame(DVec3::new(at.x, height.into(), at.y), radius);
    }

    /// Selects what a fault is about, and goes there.
    pub(crate) fn jump_to(&mut self, fault: &Error) {
        let sector = fault
            .file
            .file_stem()
            .and_then(|name| name.to_str()?.split_once('_'))
            .and_then(|(x, z)| Some([x.parse::<i32>().ok()?, z.parse().ok()?]));
        if let Some(item) = self.draft().blamed(fault) {
            self.select([item]);
            self.frame_selection();
            self.state.reveal = Some(Pane::Inspector);
        } else if let Some(sector) =
            sector.filter(|_| fault.file.starts_with(self.draft().world().folder().join("terrain")))
        {
            let grid = *self.draft().world().grid();
            self.go_to(
                grid.position(sector.map(|index| index.saturating_mul(256).saturating_add(128)))
                    .into(),
                128.0 * grid.spacing,
            );
        } else {
            self.state.notice = Some(Err(fault.clone()));
        }
    }

    /// Starts from the first saved camera, or else from above the middle.
    pub(crate) fn arrive(&mut self) {
        let (world, Some(manifest)) = (self.draft().world(), &self.document.manifest) else {
            return;
        };
        let (grid, [low, high]) = (world.grid(), manifest.height_range.map(f64::from));
        let middle =
            DVec2::from(grid.position(grid.samples.first)) + DVec2::from(grid.size()) / 2.0;
        let (to, span) = (
            DVec3::new(middle.x, low + 0.45 * (high - low), middle.y),
            grid.size()[0].max(grid.size()[1]),
        );
        let overview =
            Rig::looking(to + DVec3::new(0.0, 0.55 * (high - low) + 0.3 * span, 0.5 * span), to);
        self.state.rig = world
            .cameras()
            .first()
            .map_or(overview, |camera| Rig::looking(camera.from.into(), camera.to.into()));
        self.state.has_arrived = true;
    }
}
