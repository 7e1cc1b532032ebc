//! The Sculpt and Paint tools, and the brush that they share.

mod stroke;

use std::ops::RangeInclusive;

use bevy::math::DVec2;
use bevy_egui::egui::{self, Slider, Ui};
use wold_schema::Target;
use wold_source::editing::{Brush, BrushTip, TableKind, TableRef};

use crate::forms::names_of;
use crate::panes::world::{add_material_menu, add_vegetation_menu};
use crate::shell::{FilePurpose, Prompt};
use crate::{Editor, EditorTool};

pub(super) const SCULPT_TOOL: EditorTool = EditorTool {
    icon: "🗻",
    settings: sculpt_settings,
    hint: Some(|editor| editor.state.tools.sculpt_mode.hint()),
    shows_outlines: false,
    ..EditorTool::new("Sculpt", "Shape the ground", stroke::sculpt)
};

pub(super) const PAINT_TOOL: EditorTool = EditorTool {
    icon: "🎨",
    settings: paint_settings,
    hint: Some(
        |_| "Drag to paint. Ctrl takes this paint off, and Shift clears a vegetation layer away",
    ),
    shows_outlines: false,
    ..EditorTool::new("Paint", "Paint materials and vegetation", stroke::paint)
};

/// What the Sculpt tool does to the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SculptMode {
    Raise,
    Lower,
    Smooth,
    Flatten,
    Ramp,
    Noise,
    Erode,
    Hole,
}

impl SculptMode {
    const ALL: [Self; 8] = [
        Self::Raise,
        Self::Lower,
        Self::Smooth,
        Self::Flatten,
        Self::Ramp,
        Self::Noise,
        Self::Erode,
        Self::Hole,
    ];

    /// How the mode is used.
    fn hint(self) -> &'static str {
        match self {
            Self::Raise => "Drag to raise. Ctrl lowers, and Shift smooths",
            Self::Lower => "Drag to lower. Ctrl raises, and Shift smooths",
            Self::Smooth => "Drag to even out bumps",
            Self::Flatten => "Drag to spread the height at which you began",
            Self::Ramp => "Drag from one end of a ramp to the other",
            Self::Noise => "Drag to add bumps. Shift smooths",
            Self::Erode => "Drag over slopes to cut gullies. Shift smooths",
            Self::Hole => "Drag to cut the ground away. Ctrl puts it back",
        }
    }
}

/// The size, strength and shape of the brush.
pub(crate) struct BrushSettings {
    /// In metres.
    pub(crate) radius: f64,
    /// How quickly the brush acts, from 0 to 1.
    strength: f32,
    /// The share of the radius over which the brush fades out.
    falloff: f32,
    /// Degrees by which the tip is turned.
    angle: f32,
    /// The index of the chosen one among `tips`. With `None`, the brush is round.
    tip_index: Option<usize>,
    /// The shapes to choose from, each with its name.
    tips: Vec<(String, BrushTip)>,
}

impl Default for BrushSettings {
    fn default() -> Self {
        Self {
            radius: 32.0,
            strength: 0.5,
            falloff: 0.8,
            angle: 0.0,
            tip_index: None,
            tips: BrushTip::built_in().map(|(name, tip)| (name.to_owned(), tip)).into(),
        }
    }
}

impl BrushSettings {
    /// Adds a shape to choose from, and chooses it.
    pub(crate) fn add_tip(&mut self, name: String, tip: BrushTip) {
        self.tip_index = Some(self.tips.len());
        self.tips.push((name, tip));
    }

    fn chosen_tip(&self) -> Option<&(String, BrushTip)> {
        self.tips.get(self.tip_index?)
    }

    /// One dab at full strength.
    fn dab_at(&self, at: DVec2) -> Brush {
        let tip = self.chosen_tip().map(|(_, tip)| tip.clone());
        Brush {
            falloff: self.falloff,
            tip,
            angle: self.angle,
            ..Brush::new(at.into(), self.radius)
        }
    }
}

impl Editor<'_, '_, '_> {
    /// The radii that a brush may have in this world.
    fn brush_radii(&self) -> RangeInclusive<f64> {
        let spacing = self.draft().world().grid().spacing;
        spacing..=512.0 * spacing
    }

    /// Makes the brush larger or smaller by a `factor`, as far as it may go.
    pub(crate) fn scale_brush(&mut self, factor: f64) {
        let (least, most) = self.brush_radii().into_inner();
        let brush = &mut self.state.tools.brush;
        brush.radius = (brush.radius * factor).clamp(least, most);
    }
}

fn sculpt_settings(ui: &mut Ui, editor: &mut Editor) {
    ui.horizontal_wrapped(|ui| {
        for mode in SculptMode::ALL {
            ui.selectable_value(&mut editor.state.tools.sculpt_mode, mode, format!("{mode:?}"))
                .on_hover_text(mode.hint());
        }
    });
    brush_settings(ui, editor);
}

fn paint_settings(ui: &mut Ui, editor: &mut Editor) {
    brush_settings(ui, editor);
    ui.separator();
    ui.horizontal_wrapped(|ui| {
        ui.weak("Materials");
        paint_buttons(ui, editor, TableKind::Material, &names_of(editor, Target::Material));
        add_material_menu(ui, editor);
    });
    ui.separator();
    let layers = names_of(editor, Target::Vegetation);
    ui.horizontal_wrapped(|ui| {
        ui.weak("Vegetation");
        paint_buttons(ui, editor, TableKind::Vegetation, &layers);
        add_vegetation_menu(ui, editor);
        ui.toggle_value(&mut editor.state.tools.clears_all, "Clear all")
            .on_hover_text("Clear every vegetation layer away. Ctrl takes all of their paint off");
    });
    let tools = &mut editor.state.tools;
    if layers.contains(&tools.paint) {
        ui.add(Slider::new(&mut tools.probability, 0.0..=1.0).text("probability"))
            .on_hover_text("The share of the layer's density that grows");
    }
}

/// Shows a button for each of some materials or vegetation layers, which chooses it as the paint.
fn paint_buttons(ui: &mut Ui, editor: &mut Editor, kind: TableKind, names: &[String]) {
    for name in names {
        let button = ui.selectable_label(
            editor.state.tools.paint == *name && !editor.state.tools.clears_all,
            name,
        );
        if button.on_hover_text("Paint it, and show its rules").clicked() {
            editor.state.tools.paint_with(name);
            editor.select([TableRef::of_world(kind, name)]);
        }
    }
}

fn brush_settings(ui: &mut Ui, editor: &mut Editor) {
    let radii = editor.brush_radii();
    let brush = &mut editor.state.tools.brush;
    let radius = Slider::new(&mut brush.radius, radii).logarithmic(true).max_decimals(1);
    ui.add(radius.suffix(" m").text("radius")).on_hover_text("[ and ]");
    ui.add(Slider::new(&mut brush.strength, 0.02..=1.0).text("strength"))
        .on_hover_text("How quickly it acts");
    ui.add(Slider::new(&mut brush.falloff, 0.0..=1.0).text("falloff"))
        .on_hover_text("The share of the radius over which it fades out");

    ui.horizontal(|ui| {
        let tip_name = brush.chosen_tip().map_or("round", |(name, _)| name).to_owned();
        egui::ComboBox::from_id_salt("tip").selected_text(tip_name).show_ui(ui, |ui| {
            ui.selectable_value(&mut brush.tip_index, None, "round");
            for (index, (name, _)) in brush.tips.iter().enumerate() {
                ui.selectable_value(&mut brush.tip_index, Some(index), name);
            }
            if ui.button("From an image…").on_hover_text("White is full strength").clicked() {
                editor.state.prompt = Some(Prompt::files(FilePurpose::BrushTip));
            }
        });
        let angle = egui::DragValue::new(&mut brush.angle).range(-180.0..=180.0).suffix("°");
        ui.add_enabled(brush.tip_index.is_some(), angle).on_hover_text("Turns the shape");
    });
}
