//! Every resource, in a table that can be sorted and searched.

use std::cmp::Ordering;

use bevy_egui::egui::{self, Align, Label, Layout, ScrollArea, TextEdit, Ui};
use bevy_wold_world::ResourceRow;

use crate::bytes::format_bytes;

/// The height of a row, in egui's points.
const ROW_HEIGHT: f32 = 18.0;

/// A column of the table: one field of a [`ResourceRow`].
#[derive(Clone, Copy, Default, PartialEq)]
enum Column {
    Name,
    Kind,
    State,
    #[default]
    Bytes,
    References,
    LastUse,
    NeededBy,
}

impl Column {
    /// Every column, from left to right.
    const ALL: [Self; 7] = [
        Self::Name,
        Self::Kind,
        Self::State,
        Self::Bytes,
        Self::References,
        Self::LastUse,
        Self::NeededBy,
    ];

    fn title(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Kind => "kind",
            Self::State => "state",
            Self::Bytes => "bytes",
            Self::References => "refs",
            Self::LastUse => "last use",
            Self::NeededBy => "needed by",
        }
    }

    /// The column's share of the table's width. The shares sum to 1.
    fn width_share(self) -> f32 {
        match self {
            Self::Name => 0.29,
            Self::Kind | Self::Bytes | Self::LastUse => 0.1,
            Self::State => 0.09,
            Self::References => 0.06,
            Self::NeededBy => 0.26,
        }
    }

    /// What the column shows for `row`.
    fn text(self, row: &ResourceRow) -> String {
        match self {
            Self::Name => row.name.clone(),
            Self::Kind => row.kind.into(),
            Self::State => row.state.into(),
            Self::Bytes => format_bytes(row.bytes),
            Self::References => row.references.to_string(),
            Self::LastUse if row.unused_seconds == 0 => "now".into(),
            Self::LastUse => format!("{} s ago", row.unused_seconds),
            Self::NeededBy => row.needed_by.clone(),
        }
    }

    /// Orders two rows by this column: text from A to Z, and numbers from the largest.
    fn compare(self, a: &ResourceRow, b: &ResourceRow) -> Ordering {
        match self {
            Self::Name => a.name.cmp(&b.name),
            Self::Kind => a.kind.cmp(b.kind),
            Self::State => a.state.cmp(b.state),
            Self::Bytes => b.bytes.cmp(&a.bytes),
            Self::References => b.references.cmp(&a.references),
            Self::LastUse => b.unused_seconds.cmp(&a.unused_seconds),
            Self::NeededBy => a.needed_by.cmp(&b.needed_by),
        }
    }
}

/// How the table is searched and sorted.
#[derive(Default)]
pub(crate) struct ResourceTable {
    search: String,
    sorted_by: Column,
    is_reversed: bool,
}

impl ResourceTable {
    /// Draws the search field, the column titles, and those of `rows` that are scrolled into view.
    pub(crate) fn show(&mut self, ui: &mut Ui, rows: &[ResourceRow]) {
        let rows = self.matching_rows(rows);
        ui.horizontal(|ui| {
            ui.add(TextEdit::singleline(&mut self.search).hint_text("search"));
            let total_bytes = format_bytes(rows.iter().map(|row| row.bytes).sum());
            ui.label(format!("{} resources, {total_bytes}", rows.len()));
        });

        let gaps = (Column::ALL.len() + 1) as f32 * ui.spacing().item_spacing.x;
        let width = ui.available_width() - gaps;
        show_row(ui, width, |ui, column| {
            let is_sorted_by = column == self.sorted_by;
            // A second click on the same title reverses the order.
            if ui.selectable_label(is_sorted_by, column.title()).clicked() {
                self.is_reversed = is_sorted_by && !self.is_reversed;
                self.sorted_by = column;
            }
        });
        let scroll_area = ScrollArea::vertical().auto_shrink(false);
        scroll_area.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, in_view| {
            for row in &rows[in_view] {
                show_row(ui, width, |ui, column| {
                    ui.add(Label::new(column.text(row)).truncate());
                });
            }
        });
    }

    /// The rows that have every word of the search, in the chosen order.
    fn matching_rows<'a>(&self, rows: &'a [ResourceRow]) -> Vec<&'a ResourceRow> {
        let search = self.search.to_lowercase();
        let matches =
            |row: &&ResourceRow| search.split_whitespace().all(|word| has_word(row, word));
        let mut rows: Vec<&ResourceRow> = rows.iter().filter(matches).collect();
        // Ties go by name and kind, so that rows keep their places from one sample to the next.
        rows.sort_by(|a, b| {
            let by_column = self.sorted_by.compare(a, b);
            by_column.then_with(|| a.name.cmp(&b.name)).then_with(|| a.kind.cmp(b.kind))
        });
        if self.is_reversed {
            rows.reverse();
        }
        rows
    }
}

/// Whether any text column of `row` contains `word`, which is in lower case.
fn has_word(row: &ResourceRow, word: &str) -> bool {
    let texts = [&row.name, row.kind, row.state, &row.needed_by];
    texts.iter().any(|text| text.to_lowercase().contains(word))
}

/// Lays out one row whose cells share `width` points, and has `show_cell` fill each.
fn show_row(ui: &mut Ui, width: f32, mut show_cell: impl FnMut(&mut Ui, Column)) {
    ui.horizontal(|ui| {
        for column in Column::ALL {
            let size = egui::vec2(column.width_share() * width, ROW_HEIGHT);
            ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                ui.set_min_size(size);
                show_cell(ui, column);
            });
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_takes_every_word_from_any_column_and_the_largest_come_first() {
        let row = |name: &str, kind, bytes, zone: &str| ResourceRow {
            name: name.into(),
            kind,
            bytes,
            needed_by: zone.into(),
            ..ResourceRow::default()
        };
        let rows = [
            row("a", "texture", 1, "castle"),
            row("b", "mesh", 5, "castle"),
            row("c", "texture", 3, "castle"),
            row("d", "texture", 9, "farm"),
        ];
        let mut table = ResourceTable { search: "Castle tex".into(), ..ResourceTable::default() };
        let names = |table: &ResourceTable| {
            table.matching_rows(&rows).iter().map(|row| row.name.clone()).collect::<String>()
        };
        assert_eq!(names(&table), "ca");
        table = ResourceTable { search: String::new(), sorted_by: Column::Name, is_reversed: true };
        assert_eq!(names(&table), "dcba");
    }
}
