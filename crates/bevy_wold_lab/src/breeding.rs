//! The grid of variations or children, and the two parents that are picked from it.

use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use bevy_egui::egui;
use wold_flora::{Dna, Result, Space, Sprite};

const BROOD: u32 = 6;
const POINTS: f32 = 100.0;
const PIXELS: usize = 160;

#[derive(Default)]
pub(crate) struct Brood {
    grid: Vec<Specimen>,
    /// The last two that were picked.
    parents: Vec<Specimen>,
    /// Each plant in a grid takes the next seed.
    drawn: u32,
}

struct Specimen {
    dna: Dna,
    seed: u32,
    drawing: Option<Task<Result<Sprite>>>,
    picture: Option<egui::TextureHandle>,
    /// What the picture shows it in, or will.
    space: Option<Space>,
}

impl Brood {
    /// Clicking a picture puts that plant on the bench.
    pub(crate) fn ui(
        &mut self,
        ui: &mut egui::Ui,
        (dna, seed): (&mut Dna, &mut u32),
        space: Space,
    ) {
        let (mut picked, mut chosen) = (None, None);
        ui.horizontal(|ui| {
            if ui
                .button("Vary")
                .on_hover_text("Fill the grid with others of this species")
                .clicked()
                || self.grid.is_empty()
            {
                self.grid =
                    self.seeds().map(|seed| Specimen::new(dna.varied(seed), seed)).collect();
            }
            if ui
                .button("Pick this")
                .on_hover_text("Make the plant on the bench a parent")
                .clicked()
            {
                picked = Some(Specimen::new(dna.clone(), *seed));
            }
            if ui
                .add_enabled(self.parents.len() == 2, egui::Button::new("Breed"))
                .on_disabled_hover_text("Pick two parents")
                .clicked()
            {
                self.grid = self
                    .seeds()
                    .map(|seed| {
                        Specimen::new(
                            self.parents[0].dna.bred_with(&self.parents[1].dna, seed),
                            seed,
                        )
                    })
                    .collect();
            }
        });
        for row in self.grid.chunks_mut(2) {
            ui.horizontal(|ui| {
                for specimen in row {
                    ui.vertical(|ui| {
                        chosen = specimen.ui(ui, space).or(chosen.take());
                        if ui.small_button("Pick").on_hover_text("Make it a parent").clicked() {
                            picked = Some(Specimen::new(specimen.dna.clone(), specimen.seed));
                        }
                    });
                }
            });
        }
        ui.separator();
        ui.label(["Pick two parents.", "Pick one more parent.", "Parents"][self.parents.len()]);
        ui.horizontal(|ui| {
            self.parents
                .iter_mut()
                .for_each(|parent| chosen = parent.ui(ui, space).or(chosen.take()))
        });
        self.parents.extend(picked);
        self.parents.drain(..self.parents.len().saturating_sub(2));
        if let Some(chosen) = chosen {
            (*dna, *seed) = chosen;
        }
    }

    fn seeds(&mut self) -> std::ops::Range<u32> {
        self.drawn += BROOD;
        self.drawn..self.drawn + BROOD
    }
}

impl Specimen {
    fn new(dna: Dna, seed: u32) -> Self {
        Self { dna, seed, drawing: None, picture: None, space: None }
    }

    /// Gives its DNA and seed when it is clicked.
    fn ui(&mut self, ui: &mut egui::Ui, space: Space) -> Option<(Dna, u32)> {
        if self.space.replace(space) != Some(space) {
            let (dna, seed) = (self.dna.clone(), self.seed);
            self.drawing = Some(AsyncComputeTaskPool::get().spawn(async move {
                Ok(match space {
                    Space::Flat => dna.grow_flat(seed, 1.0)?.sprite(PIXELS),
                    Space::Solid => dna.grow(seed, 1.0)?.mesh(8000).sprite(&dna.textures(), PIXELS),
                })
            }));
        }
        if let Some(drawn) = self.drawing.as_mut().and_then(check_ready) {
            let image = drawn.map(|Sprite { bitmap, .. }| {
                egui::ColorImage::from_rgba_unmultiplied(bitmap.size, bitmap.pixels.as_flattened())
            });
            self.picture = image
                .ok()
                .map(|image| ui.ctx().load_texture("plant", image, egui::TextureOptions::LINEAR));
            self.drawing = None;
        }
        let (cell, response) =
            ui.allocate_exact_size(egui::Vec2::splat(POINTS), egui::Sense::click());
        let [red, green, blue] =
            super::preview::BACKDROP.map(|value| value + if response.hovered() { 16 } else { 0 });
        ui.painter().rect_filled(cell, 3.0, egui::Color32::from_rgb(red, green, blue));
        if let Some(picture) = &self.picture {
            let size = picture.size_vec2() * (POINTS - 4.0) / PIXELS as f32;
            egui::Image::new(picture).paint_at(
                ui,
                egui::Align2::CENTER_BOTTOM.align_size_within_rect(size, cell.shrink(2.0)),
            );
        }
        response
            .on_hover_text("Put it on the bench")
            .clicked()
            .then(|| (self.dna.clone(), self.seed))
    }
}
