//! Every resource, in a table that can be sorted and searched.

use std::cmp::Ordering;

use bevy_egui::egui::{self, Align, Label, Layout, ScrollArea, TextEdit, Ui};

use super::readable;
use bevy_wold_world::ResourceRow as Row;

struct Column {
    title: &'static str,
    /// Its share of the table's width.
    width: f32,
    text: fn(&Row) -> String,
    order: fn(&Row, &Row) -> Ordering,
}

const COLUMNS: [Column; 7] = [
    Column {
        title: "name",
        width: 0.29,
        text: |row| row.name.clone(),
        order: |a, b| a.name.cmp(&b.name),
    },
    Column {
        title: "kind",
        width: 0.1,
        text: |row| row.kind.into(),
        order: |a, b| a.kind.cmp(b.kind),
    },
    Column {
        title: "state",
        width: 0.09,
        text: |row| row.state.into(),
        order: |a, b| a.state.cmp(b.state),
    },
    Column {
        title: "bytes",
        width: 0.1,
        text: |row| readable(row.bytes),
        order: |a, b| b.bytes.cmp(&a.bytes),
    },
    Column {
        title: "refs",
        width: 0.06,
        text: |row| row.references.to_string(),
        order: |a, b| b.references.cmp(&a.references),
    },
    Column {
        title: "last use",
        width: 0.1,
        text: |row| {
            if row.unused_seconds == 0 {
                "now".into()
            } else {
                format!("{} s ago", row.unused_seconds)
            }
        },
        order: |a, b| b.unused_seconds.cmp(&a.unused_seconds),
    },
    Column {
        title: "needed by",
        width: 0.26,
        text: |row| row.needed_by.clone(),
        order: |a, b| a.needed_by.cmp(&b.needed_by),
    },
];
const ROW_HEIGHT: f32 = 18.0;

pub(super) struct Table {
    search: String,
    sorted_by: usize,
    is_reversed: bool,
}

impl Default for Table {
    fn default() -> Self {
        Self { search: String::new(), sorted_by: 3, is_reversed: false }
    }
}

impl Table {
    /// The rows that have every word of the search, in order.
    fn visible<'a>(&self, rows: &'a [Row]) -> Vec<&'a Row> {
        let search = self.search.to_lowercase();
        let has = |row: &Row, word: &str| {
            [&row.name, row.kind, row.state, &row.needed_by]
                .iter()
                .any(|text| text.to_lowercase().contains(word))
        };
        let mut rows: Vec<&Row> = rows
            .iter()
            .filter(|row| search.split_whitespace().all(|word| has(row, word)))
            .collect();
        rows.sort_by(|a, b| {
            (COLUMNS[self.sorted_by].order)(a, b)
                .then_with(|| (&a.name, a.kind).cmp(&(&b.name, b.kind)))
        });
        if self.is_reversed {
            rows.reverse();
        }
        rows
    }

    pub(super) fn show(&mut self, ui: &mut Ui, rows: &[Row]) {
        let rows = self.visible(rows);
        ui.horizontal(|ui| {
            ui.add(TextEdit::singleline(&mut self.search).hint_text("search"));
            ui.label(format!(
                "{} resources, {}",
                rows.len(),
                readable(rows.iter().map(|row| row.bytes).sum())
            ));
        });
        let width = ui.available_width() - 8.0 * ui.spacing().item_spacing.x;
        line(ui, width, |ui, index, column| {
            if ui.selectable_label(index == self.sorted_by, column.title).clicked() {
                (self.sorted_by, self.is_reversed) =
                    (index, index == self.sorted_by && !self.is_reversed);
            }
        });
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            rows.len(),
            |ui, shown| {
                for row in &rows[shown] {
                    line(ui, width, |ui, _, column| {
                        _ = ui.add(Label::new((column.text)(row)).truncate())
                    });
                }
            },
        );
    }
}

fn line(ui: &mut Ui, width: f32, mut cell: impl FnMut(&mut Ui, usize, &Column)) {
    ui.horizontal(|ui| {
        for (index, column) in COLUMNS.iter().enumerate() {
            let size = egui::vec2(column.width * width, ROW_HEIGHT);
            ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                ui.set_min_size(size);
                cell(ui, index, column);
            });
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_takes_every_word_from_any_column_and_the_largest_come_first() {
        let row = |name: &str, kind, bytes, zone: &str| Row {
            name: name.into(),
            kind,
            bytes,
            needed_by: zone.into(),
            ..Row::default()
        };
        let rows = [
            row("a", "texture", 1, "castle"),
            row("b", "mesh", 5, "castle"),
            row("c", "texture", 3, "castle"),
            row("d", "texture", 9, "farm"),
        ];
        let mut table = Table { search: "Castle tex".into(), ..Table::default() };
        let names = |table: &Table| {
            table.visible(&rows).iter().map(|row| row.name.clone()).collect::<String>()
        };
        assert_eq!(names(&table), "ca");
        (table.search, table.sorted_by, table.is_reversed) = (String::new(), 0, true);
        assert_eq!(names(&table), "dcba");
    }
}
