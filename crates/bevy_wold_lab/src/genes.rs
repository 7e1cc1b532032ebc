//! A slider for each gene.

use bevy_egui::egui;
use wold_flora::{Dna, GENES, Gene, Scale};

/// Draws the sliders of all genes, under a heading for each group.
pub(crate) fn show_sliders(ui: &mut egui::Ui, dna: &mut Dna) {
    for genes in GENES.chunk_by(|a, b| a.group == b.group) {
        egui::CollapsingHeader::new(genes[0].group).default_open(true).show(ui, |ui| {
            for gene in genes {
                show_slider(ui, gene, dna);
            }
        });
    }
}

/// Draws one gene's slider. Only moving it changes `dna`, so a value that it cannot show exactly is kept.
fn show_slider(ui: &mut egui::Ui, gene: &Gene, dna: &mut Dna) {
    let mut value = gene.get(dna);
    let [min, max] = gene.range;
    let slider = egui::Slider::new(&mut value, min..=max)
        .text(gene.name.replace('_', " "))
        .clamping(egui::SliderClamping::Edits);
    let slider = if gene.scale == Scale::Whole {
        slider.integer()
    } else {
        slider.logarithmic(gene.scale == Scale::Ratio).max_decimals(3)
    };
    if ui.add(slider).on_hover_text(gene.description).changed() {
        gene.set(dna, value);
    }
}
