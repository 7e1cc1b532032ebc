//! Removes things, and asks first where that takes more with it.

use bevy_egui::egui::{self, Ui};
use wold_core::Result;
use wold_source::editing::{Draft, TableKind, TableRef};

use crate::Editor;
use crate::forms::clicked_once;
use crate::shell::{Prompt, default_button};

/// A removal that waits for the user's yes.
pub(crate) struct Removal {
    items: Vec<TableRef>,
    /// A layer that goes too. All that it holds is among the items.
    layer: Option<String>,
    /// The heading of the prompt.
    question: String,
    /// What else would change, a sentence each.
    consequences: Vec<String>,
}

impl Editor<'_, '_, '_> {
    /// Removes tables at once if nothing uses them, and else asks.
    pub(crate) fn remove(&mut self, items: Vec<TableRef>) {
        let Some(consequences) = self.ok_or_report(consequences(self.draft(), &items)) else {
            return;
        };
        let question = match &items[..] {
            [item] => format!("Remove the {} `{}`?", item.kind.noun(), item.name),
            _ => format!("Remove {} things?", items.len()),
        };
        self.ask_if_need_be(Removal { items, layer: None, question, consequences });
    }

    /// Deletes a layer at once if it is empty, and else asks.
    pub(crate) fn remove_layer(&mut self, name: &str) {
        let Some(items) = self.ok_or_report(items_in(self.draft(), name)) else { return };
        let Some(mut consequences) = self.ok_or_report(consequences(self.draft(), &items)) else {
            return;
        };
        if !items.is_empty() {
            consequences.insert(0, format!("All that it holds goes too: {} in all.", items.len()));
        }
        let question = format!("Delete the layer `{name}`?");
        self.ask_if_need_be(Removal { items, layer: Some(name.into()), question, consequences });
    }

    /// Carries a `removal` out at once if it has no consequences, and else asks.
    fn ask_if_need_be(&mut self, removal: Removal) {
        if removal.consequences.is_empty() {
            removal.carry_out(self);
        } else {
            self.state.notice = None;
            self.state.prompt = Some(Prompt::Remove(removal));
        }
    }
}

impl Removal {
    /// Asks the question, and returns whether it is answered.
    pub(crate) fn show(&self, ui: &mut Ui, editor: &mut Editor) -> bool {
        ui.heading(&self.question);
        egui::ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
            for consequence in &self.consequences {
                ui.label(consequence);
            }
        });
        ui.weak("Undo brings all of it back.");
        let buttons = ui.horizontal(|ui| {
            let agrees = clicked_once(&ui.button("Remove it all"));
            if agrees {
                self.carry_out(editor);
            }
            default_button(ui, "Cancel") || agrees
        });
        buttons.inner
    }

    fn carry_out(&self, editor: &mut Editor) {
        let label = if self.layer.is_some() { "delete a layer" } else { "delete" };
        editor.edit(label, |draft| {
            draft.remove_with_uses(&self.items)?;
            if let Some(layer) = &self.layer {
                draft.remove_layer(layer)?;
            }
            Ok(())
        });
    }
}

/// Every table in a `layer`.
fn items_in(draft: &Draft, layer: &str) -> Result<Vec<TableRef>> {
    let mut items = Vec::new();
    for file in draft.files_of(layer)? {
        items.extend(draft.entries(&file)?.iter().map(|entry| entry.item.clone()));
    }
    Ok(items)
}

/// What removing `items` would do beyond them.
fn consequences(draft: &Draft, items: &[TableRef]) -> Result<Vec<String>> {
    let mut consequences = Vec::new();
    for item in items.iter().filter(|item| item.kind.can_be_referred_to()) {
        let TableRef { name, kind, .. } = item;
        match kind {
            TableKind::Material => {
                consequences.push(format!("No ground will be `{name}` any more."))
            }
            TableKind::Vegetation => {
                consequences.push(format!("All `{name}` in the world will go."))
            }
            _ => {}
        }
        let uses = draft.uses(item)?;
        if !uses.is_empty() {
            let outcome = match kind {
                TableKind::Prefab => "Its copies go with it.",
                TableKind::Zone => "Those join the zones that they lie in.",
                _ => "Those uses go too.",
            };
            consequences.push(format!("`{name}` is used by {}. {outcome}", uses.join(", ")));
        }
    }
    Ok(consequences)
}
