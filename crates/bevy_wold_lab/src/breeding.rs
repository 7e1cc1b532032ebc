//! The grid of variations or children, and the two parents that are picked from it.

use std::ops::Range;

use bevy_egui::egui;
use wold_flora::{Dna, Space};

use crate::thumbnail::Thumbnail;

/// How many plants the grid has.
const GRID_SIZE: u32 = 6;
const GRID_COLUMNS: usize = 2;

/// The pane in which plants are varied and bred.
#[derive(Default)]
pub(crate) struct BreedingPane {
    grid: Vec<Thumbnail>,
    /// The last two plants that were picked, the older first.
    parents: Vec<Thumbnail>,
    /// The seed of the grid's first plant. Each new grid takes new seeds.
    first_seed: u32,
}

impl BreedingPane {
    /// Draws the pane. `dna` and `seed` are the plant that is being edited, and clicking a
    /// thumbnail replaces them with its own.
    pub(crate) fn show(&mut self, ui: &mut egui::Ui, dna: &mut Dna, seed: &mut u32, space: Space) {
        ui.horizontal(|ui| self.show_buttons(ui, dna, *seed));
        let mut show_thumbnail = |ui: &mut egui::Ui, thumbnail: &mut Thumbnail| {
            if thumbnail.show(ui, space).clicked() {
                dna.clone_from(&thumbnail.dna);
                *seed = thumbnail.seed;
            }
        };

        let mut picked = None;
        for row in self.grid.chunks_mut(GRID_COLUMNS) {
            ui.horizontal(|ui| {
                for thumbnail in row {
                    ui.vertical(|ui| {
                        show_thumbnail(ui, thumbnail);
                        if ui.small_button("Pick").on_hover_text("Make it a parent").clicked() {
                            picked = Some(Thumbnail::new(thumbnail.dna.clone(), thumbnail.seed));
                        }
                    });
                }
            });
        }
        if let Some(parent) = picked {
            self.add_parent(parent);
        }

        ui.separator();
        ui.label(match self.parents.len() {
            0 => "Pick two parents.",
            1 => "Pick one more parent.",
            _ => "Parents",
        });
        ui.horizontal(|ui| {
            for parent in &mut self.parents {
                show_thumbnail(ui, parent);
            }
        });
    }

    /// Draws Vary, Pick this and Breed, and acts on them. `dna` and `seed` are the plant that is being edited.
    fn show_buttons(&mut self, ui: &mut egui::Ui, dna: &Dna, seed: u32) {
        let vary = ui.button("Vary").on_hover_text("Fill the grid with others of this species");
        if vary.clicked() || self.grid.is_empty() {
            let seeds = self.next_seeds();
            self.grid = seeds.map(|seed| Thumbnail::new(dna.varied(seed), seed)).collect();
        }

        if ui.button("Pick this").on_hover_text("Make the plant on the bench a parent").clicked() {
            self.add_parent(Thumbnail::new(dna.clone(), seed));
        }

        let breed = ui.add_enabled(self.parents.len() == 2, egui::Button::new("Breed"));
        if breed.on_disabled_hover_text("Pick two parents").clicked() {
            let seeds = self.next_seeds();
            if let [mother, father] = self.parents.as_slice() {
                let child = |seed| Thumbnail::new(mother.dna.bred_with(&father.dna, seed), seed);
                self.grid = seeds.map(child).collect();
            }
        }
    }

    /// Adds a parent, in place of the older one if there are two already.
    fn add_parent(&mut self, parent: Thumbnail) {
        if self.parents.len() == 2 {
            self.parents.remove(0);
        }
        self.parents.push(parent);
    }

    /// A seed for each plant of a new grid, none of which has been used before.
    fn next_seeds(&mut self) -> Range<u32> {
        self.first_seed += GRID_SIZE;
        self.first_seed..self.first_seed + GRID_SIZE
    }
}
