//! The part of the inspector that shows what a zone holds and needs, against the budgets.

use std::cmp::Reverse;

use bevy_egui::egui::{self, Ui};
use bevy_wold::Pool;
use wold_baked::BakedWorld;
use wold_core::{ContentId, ObjectId, Result};
use wold_format::{Manifest, Resource, ZoneFile, sections};
use wold_source::editing::TableRef;

use crate::Editor;
use crate::viewport::picking::item_of;

/// The most resources that are listed.
const MAX_ROWS: usize = 100;

/// What one zone needs in one bake, kept so that it is not read in each frame.
#[derive(Default)]
pub(super) struct ZoneCosts {
    zone_name: String,
    /// The bake's catalogue of objects.
    catalogue: Option<ContentId>,
    objects: Vec<ObjectId>,
    /// The size of the zone's own file.
    own_bytes: u64,
    /// Each resource that the zone needs and how often it uses that, the largest first.
    resources: Vec<(Resource, u32)>,
}

impl ZoneCosts {
    /// Fills in the costs from a baked `world`. A zone that is not there has none.
    fn read(&mut self, world: &BakedWorld) -> Result<()> {
        let catalogue = world.catalogue()?;
        let Some(index) = catalogue.zone(&self.zone_name) else { return Ok(()) };
        let (file_id, own_bytes) = catalogue.zones[index].file;
        let file: ZoneFile = world.read(file_id)?;
        self.own_bytes = own_bytes;
        self.objects = file.objects.iter().map(|object| object.id).collect();
        for (id, uses) in &file.resources {
            if let Some(resource) = catalogue.resources.get(id) {
                self.resources.push((resource.clone(), *uses));
            }
        }
        self.resources.sort_by_key(|(resource, _)| Reverse(resource.bytes));
        Ok(())
    }

    /// The bytes that the zone needs in one `pool`. Its own file counts among the meshes.
    fn bytes_in(&self, pool: Pool) -> u64 {
        let in_pool = self.resources.iter().filter(|(resource, _)| resource.pool() == pool);
        let own_bytes = if pool == Pool::MESHES { self.own_bytes } else { 0 };
        own_bytes + in_pool.map(|(resource, _)| resource.bytes).sum::<u64>()
    }
}

fn mebibytes(bytes: u64) -> f32 {
    bytes as f32 / (1 << 20) as f32
}

/// Shows the costs of the zone `name`, and a button that selects its objects.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor, name: &str) {
    let Some(manifest) = &editor.document.manifest else { return };
    let costs = &mut editor.state.panes.zone_costs;
    let catalogue = manifest.section(sections::OBJECTS);
    if costs.zone_name != name || costs.catalogue != catalogue {
        *costs = ZoneCosts { zone_name: name.to_owned(), catalogue, ..ZoneCosts::default() };
        // A bake that cannot be read shows as no cost, and the view reports it.
        costs.read(&BakedWorld::new(&editor.document.baked_folder(), manifest.clone())).ok();
    }

    let costs = &editor.state.panes.zone_costs;
    ui.separator();
    let selects = ui.button(format!("Select its {} objects", costs.objects.len())).clicked();
    for pool in [Pool::MESHES, Pool::TEXTURES, Pool::GAME] {
        budget_bar(ui, manifest, pool, costs.bytes_in(pool));
    }
    ui.collapsing(format!("{} resources", costs.resources.len()), |ui| {
        for (resource, uses) in costs.resources.iter().take(MAX_ROWS) {
            let size = mebibytes(resource.bytes);
            ui.label(format!("{size:.2} MiB, {uses} uses: {} {}", resource.label(), resource.name));
        }
    });
    if selects {
        let items: Vec<TableRef> =
            costs.objects.iter().filter_map(|&id| item_of(editor, id)).collect();
        editor.select(items);
    }
}

/// Shows some `bytes` against a pool's hard limit. Past its soft limit, the bar is red.
fn budget_bar(ui: &mut Ui, manifest: &Manifest, pool: Pool, bytes: u64) {
    let limits = manifest.limits(pool);
    let text =
        format!("{}: {:.1} of {:.0} MiB", pool.name(), mebibytes(bytes), mebibytes(limits.hard));
    let mut bar = egui::ProgressBar::new(bytes as f32 / limits.hard.max(1) as f32)
        .desired_width(240.0)
        .text(text);
    if bytes > limits.soft {
        bar = bar.fill(ui.visuals().error_fg_color);
    }
    ui.add(bar);
}
