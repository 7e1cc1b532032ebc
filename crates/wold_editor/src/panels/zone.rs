//! What a zone holds and needs, against the budgets.

use bevy_egui::egui::{self, Ui};
use bevy_wold::Pool;
use wold_baked::BakedWorld;
use wold_core::{ContentId, Result};
use wold_format::{Resource, ZoneFile, sections};
use wold_source::editing::Item;

use crate::state::Work;

/// Those of one zone in one bake.
#[derive(Default)]
pub(super) struct Costs {
    of: (String, Option<ContentId>),
    file: ZoneFile,
    own_bytes: u64,
    resources: Vec<(Resource, u32)>,
}

impl Costs {
    fn read(world: &BakedWorld, name: &str) -> Result<Self> {
        let catalogue = world.catalogue()?;
        let Some(zone) = catalogue.zone(name).map(|index| &catalogue.zones[index]) else {
            return Ok(Self::default());
        };
        let file: ZoneFile = world.read(zone.file.0)?;
        let mut resources: Vec<_> = file
            .resources
            .iter()
            .filter_map(|(id, uses)| Some((catalogue.resources.get(id)?.clone(), *uses)))
            .collect();
        resources.sort_by_key(|(resource, _)| std::cmp::Reverse(resource.bytes));
        Ok(Self { file, own_bytes: zone.file.1, resources, ..Self::default() })
    }
}

fn mebibytes(bytes: u64) -> f32 {
    bytes as f32 / 1_048_576.0
}

pub(super) fn show(ui: &mut Ui, work: &mut Work, name: &str) {
    let Some(manifest) = &work.document.manifest else { return };
    let (costs, of) =
        (&mut work.state.panels.zone, (name.to_owned(), manifest.section(sections::OBJECTS)));
    if costs.of != of {
        *costs = Costs {
            of,
            ..Costs::read(&BakedWorld::new(&work.document.baked_folder(), manifest.clone()), name)
                .unwrap_or_default()
        };
    }
    ui.separator();
    let selects = ui.button(format!("Select its {} objects", costs.file.objects.len())).clicked();
    for pool in [Pool::MESHES, Pool::TEXTURES, Pool::GAME] {
        let needed = costs
            .resources
            .iter()
            .filter(|(resource, _)| resource.pool() == pool)
            .map(|(resource, _)| resource.bytes);
        let (bytes, limits) = (
            needed.sum::<u64>() + if pool == Pool::MESHES { costs.own_bytes } else { 0 },
            manifest.limits(pool),
        );
        let bar = egui::ProgressBar::new(bytes as f32 / limits.hard.max(1) as f32)
            .desired_width(240.0)
            .text(format!(
                "{}: {:.1} of {:.0} MiB",
                pool.name(),
                mebibytes(bytes),
                mebibytes(limits.hard)
            ));
        ui.add(if bytes > limits.soft { bar.fill(ui.visuals().error_fg_color) } else { bar });
    }
    ui.collapsing(format!("{} resources", costs.resources.len()), |ui| {
        for (resource, uses) in costs.resources.iter().take(100) {
            ui.label(format!(
                "{:.2} MiB, {uses} uses: {} {}",
                mebibytes(resource.bytes),
                resource.label(),
                resource.name
            ));
        }
    });
    if let Some(layers) = work.document.layers.as_ref().filter(|_| selects) {
        let items: Vec<Item> = costs
            .file
            .objects
            .iter()
            .filter_map(|object| work.document.session.find(layers, object.id))
            .collect();
        work.select(items);
    }
}
