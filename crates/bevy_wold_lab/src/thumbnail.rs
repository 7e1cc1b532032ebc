//! A small picture of a plant, which the CPU draws on a background task.

use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use bevy_egui::egui::{self, Color32};
use bevy_wold_world::spawn_task;
use wold_flora::{Dna, Result, Space, Sprite};

use crate::BACKGROUND;

/// The side of a thumbnail's square, in egui's points.
const SIDE_POINTS: f32 = 100.0;
/// The points between the square's edge and the picture.
const MARGIN_POINTS: f32 = 2.0;
/// The pixels along the longer side of the picture.
const PICTURE_PIXELS: usize = 160;
/// The most triangles of a 3D plant that are drawn.
const MAX_TRIANGLES: usize = 8000;
/// The background under the pointer: a little lighter than the usual one.
const HOVERED_BACKGROUND: Color32 =
    Color32::from_rgb(BACKGROUND.r() + 16, BACKGROUND.g() + 16, BACKGROUND.b() + 16);

/// One individual, and its picture.
pub(crate) struct Thumbnail {
    pub(crate) dna: Dna,
    pub(crate) seed: u32,
    /// Whether the latest picture is, or will be, of the 2D or the 3D plant.
    space: Option<Space>,
    task: Option<Task<Result<Sprite>>>,
    texture: Option<egui::TextureHandle>,
}

impl Thumbnail {
    /// A thumbnail whose picture is drawn when it is first shown.
    pub(crate) fn new(dna: Dna, seed: u32) -> Self {
        Self { dna, seed, space: None, task: None, texture: None }
    }

    /// Draws a square that can be clicked, with the plant standing in it once its picture is ready.
    pub(crate) fn show(&mut self, ui: &mut egui::Ui, space: Space) -> egui::Response {
        self.update_texture(ui.ctx(), space);
        let (square, response) =
            ui.allocate_exact_size(egui::Vec2::splat(SIDE_POINTS), egui::Sense::click());
        let background = if response.hovered() { HOVERED_BACKGROUND } else { BACKGROUND };
        ui.painter().rect_filled(square, 3.0, background);
        if let Some(texture) = &self.texture {
            let inner = square.shrink(MARGIN_POINTS);
            let size = texture.size_vec2() * inner.width() / PICTURE_PIXELS as f32;
            let picture = egui::Align2::CENTER_BOTTOM.align_size_within_rect(size, inner);
            egui::Image::new(texture).paint_at(ui, picture);
        }
        response.on_hover_text("Put it on the bench")
    }

    /// Starts to draw the picture if it is not of `space`, and uploads one that is finished.
    fn update_texture(&mut self, context: &egui::Context, space: Space) {
        if self.space != Some(space) {
            self.space = Some(space);
            let dna = self.dna.clone();
            let seed = self.seed;
            let work = async move { draw_picture(&dna, seed, space) };
            self.task = Some(spawn_task(work));
        }
        let Some(result) = self.task.as_mut().and_then(check_ready) else { return };
        self.task = None;
        // A plant whose grammar fails leaves its square empty. The preview says why.
        self.texture = result.ok().map(|Sprite { bitmap, .. }| {
            let pixels = bitmap.pixels.as_flattened();
            let image = egui::ColorImage::from_rgba_unmultiplied(bitmap.size, pixels);
            context.load_texture("plant", image, egui::TextureOptions::LINEAR)
        });
    }
}

/// Grows an individual to its full age, and rasterises it.
fn draw_picture(dna: &Dna, seed: u32, space: Space) -> Result<Sprite> {
    match space {
        Space::Flat => Ok(dna.grow_flat(seed, 1.0)?.sprite(PICTURE_PIXELS)),
        Space::Solid => {
            let mesh = dna.grow(seed, 1.0)?.mesh(MAX_TRIANGLES);
            Ok(mesh.sprite(&dna.textures(), PICTURE_PIXELS))
        }
    }
}
