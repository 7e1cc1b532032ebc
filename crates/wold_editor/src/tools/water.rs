//! The tool that draws rivers and lakes.

use bevy_egui::egui::Ui;
use wold_source::NewRivers;
use wold_source::editing::TableKind;
use wold_source::layers::tables::{LakeTable, RiverTable};

use super::draw::draw_points;
use crate::panes::water_forms::fill_to_brim;
use crate::shapes::rounded_pair;
use crate::{Editor, EditorTool, Overlay, Pointer, forms};

pub(super) const TOOL: EditorTool = EditorTool {
    icon: "💧",
    settings,
    hint: Some(|editor| {
        if editor.state.tools.water.draws_lakes {
            "Click each corner of the shore. Enter finishes"
        } else {
            "Click each point, from the source to the mouth. Enter finishes"
        }
    }),
    ..EditorTool::new("Water", "Draw rivers and lakes, or derive them from the ground", draw)
};

/// The settings of the Water tool.
pub(crate) struct WaterToolSettings {
    pub(crate) draws_lakes: bool,
    /// What a new river starts as, before it has points.
    river: RiverTable,
    /// What a new lake starts as, before it has an outline and a level.
    lake: LakeTable,
}

impl Default for WaterToolSettings {
    fn default() -> Self {
        Self {
            draws_lakes: false,
            river: RiverTable::default(),
            lake: LakeTable { depth: Some(2.0), ..LakeTable::default() },
        }
    }
}

impl WaterToolSettings {
    /// Whether a new lake takes its level from the ground, since the user has given none.
    pub(super) fn fills_to_brim(&self) -> bool {
        self.lake.level == 0.0
    }
}

fn settings(ui: &mut Ui, editor: &mut Editor) {
    ui.horizontal(|ui| {
        let draws_lakes = &mut editor.state.tools.water.draws_lakes;
        let river = ui.selectable_value(draws_lakes, false, "River");
        let lake = ui.selectable_value(draws_lakes, true, "Lake");
        if river.changed() || lake.changed() {
            editor.switch_tool(TOOL.name);
        }
        let derive = ui.button("Derive").on_hover_text(
            "Fill the layer `rivers` with the rivers and lakes that the ground would have",
        );
        if derive.clicked() {
            editor.edit("derive rivers", |draft| draft.derive_rivers(NewRivers::default()));
        }
    });
    if editor.state.tools.water.draws_lakes {
        let mut template = editor.state.tools.water.lake.clone();
        forms::template_form(ui, editor, &mut template);
        editor.state.tools.water.lake = template;
        ui.weak("A level of 0 fills it to the brim");
    } else {
        let mut template = editor.state.tools.water.river.clone();
        forms::template_form(ui, editor, &mut template);
        editor.state.tools.water.river = template;
    }
    editor.state.tools.snapping.show(ui);
}

fn draw(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    if editor.state.tools.water.draws_lakes {
        draw_points(editor, pointer, overlay, 3, |editor, points| {
            let polygon = points.iter().copied().map(rounded_pair).collect();
            let mut lake = LakeTable { polygon, ..editor.state.tools.water.lake.clone() };
            if editor.state.tools.water.fills_to_brim() {
                fill_to_brim(editor, &mut lake);
            }
            editor.add(TableKind::Lake, &lake)
        });
    } else {
        draw_points(editor, pointer, overlay, 2, |editor, points| {
            let points = points.iter().map(|&point| rounded_pair(point).to_vec()).collect();
            let river = RiverTable { points, ..editor.state.tools.water.river.clone() };
            editor.add(TableKind::River, &river)
        });
    }
}
