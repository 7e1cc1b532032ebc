//! The Team pane: who holds what, what has changed, and the places that wait for a choice.

use bevy::math::DVec2;
use bevy_egui::egui::{self, Color32, RichText, Ui, WidgetText};
use wold_core::{Grid, ObjectId, Rect};
use wold_source::editing::LockUnit;
use wold_source::versions::Area;
use wold_team::{Agent, Conflict, Job, Keep, Lock, Report};

use super::TEAM;
use crate::Editor;
use crate::actions::Action;
use crate::framing::MIN_FRAMED_RADIUS;
use crate::shell::{Prompt, action_button};

/// The colour of all that waits for the user's choice.
pub(crate) const CONFLICT_COLOR: Color32 = Color32::from_rgb(255, 110, 90);
/// The most rows in each list.
const MAX_ROWS: usize = 100;

/// The colour of a lock. The user's own are green.
///
/// Everybody else has one of eight from blue to pink, which is the same on every machine.
pub(crate) fn lock_color(lock: &Lock) -> Color32 {
    let others_hue = 0.52 + 0.42 * (ObjectId::new(&lock.owner).to_bits() % 8) as f32 / 7.0;
    let hue = if lock.is_mine { 0.36 } else { others_hue };
    egui::ecolor::Hsva::new(hue, 0.85, 1.0, 1.0).into()
}

/// What lists call the person who holds a lock.
pub(crate) fn lock_holder(lock: &Lock) -> &str {
    if lock.is_mine { "you" } else { &lock.owner }
}

/// The ground that a lock covers, if it is that of a sector in the world.
pub(crate) fn locked_area(grid: &Grid, lock: &Lock) -> Option<Area> {
    let LockUnit::Sector(sector) = lock.part else { return None };
    if !grid.samples.sectors().contains(sector) {
        return None;
    }
    let samples = Rect::of_sector(sector);
    let next_corner = grid.samples.clamp(samples.last.map(|index| index + 1));
    Some([samples.first, next_corner].map(|corner| DVec2::from(grid.position(corner))))
}

impl Editor<'_, '_, '_> {
    /// The latest report on locks and changes, if the world is a team's.
    pub(crate) fn team(&self) -> Option<&Report> {
        self.document.team.as_ref().map(|team| &team.report)
    }

    /// Whether this clone has yet to be set up, or a conflict waits for a choice.
    fn team_needs_user(&self) -> bool {
        self.team().is_some_and(|report| report.unready.is_some() || !report.conflicts.is_empty())
    }

    /// Starts a `job` in the background, if the world is a team's.
    pub(crate) fn ask_team(&mut self, job: Job) {
        if let Some(team) = &mut self.document.team {
            team.ask(job);
        }
    }

    /// Shows how the jobs that have ended went.
    pub(crate) fn show_team_news(&mut self) {
        for news in std::mem::take(&mut self.document.team_news) {
            if news.is_err() {
                // The stroke that this may be about has been undone.
                self.state.viewport.drag = None;
                self.state.pane_to_reveal = self.team_needs_user().then_some(TEAM);
            }
            self.state.notice = Some(news);
        }
    }

    /// Looks at an `area`, if there is one.
    fn go_to_area(&mut self, area: Option<Area>) {
        if let Some([low, high]) = area {
            self.go_to(low.midpoint(high), (low.distance(high) / 1.5).max(MIN_FRAMED_RADIUS));
        }
    }
}

/// The tab's label, while something there waits for the user.
pub(super) fn alert(editor: &Editor) -> Option<WidgetText> {
    editor.team_needs_user().then(|| RichText::new("Team (!)").color(CONFLICT_COLOR).into())
}

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    let Some(report) = editor.team().cloned() else { return offer_setup(ui, editor) };
    warnings(ui, editor, &report);
    ui.horizontal(|ui| {
        action_button(ui, editor, Action::Sync);
        let message = egui::TextEdit::singleline(&mut editor.state.panes.commit_message);
        ui.add(message.hint_text("What you did (optional)"));
    });
    if !report.conflicts.is_empty() {
        ui.separator();
        conflicts(ui, editor, &report.conflicts);
    }
    ui.separator();
    locks(ui, editor, &report.locks);
    ui.separator();
    changes(ui, editor, &report);
}

/// Offers to set a world up for a team.
fn offer_setup(ui: &mut Ui, editor: &mut Editor) {
    ui.label(
        "Several people can edit this world at once, through the git repository that it is in. \
         `wold git-setup` prepares it.",
    );
    if let Some(program) = editor.scene.plugin.wold.clone()
        && ui.button("Set it up").clicked()
    {
        let folder = editor.draft().world().folder().to_owned();
        if let Some(notes) = editor.ok_or_report(wold_team::set_up(&folder, &program, false)) {
            editor.document.team = Agent::start(&folder);
            editor.say(notes.join("; "));
        }
    }
}

/// Says so if this clone is not set up, or if the lock server cannot be reached.
fn warnings(ui: &mut Ui, editor: &mut Editor, report: &Report) {
    if let Some(error) = &report.unready {
        ui.colored_label(CONFLICT_COLOR, format!("{}: {}", error.cause, error.help));
        if let Some(program) = editor.scene.plugin.wold.clone()
            && ui.button("Do that now").clicked()
        {
            editor.ask_team(Job::SetUp(program));
        }
    }
    if let Some(error) = &report.offline {
        let warning = format!("Editing goes on without locks: {}", error.cause);
        ui.colored_label(ui.visuals().warn_fg_color, warning).on_hover_text(&error.help);
    }
}

/// Lists the conflicts, each with its choices, and then the choices for all at once.
fn conflicts(ui: &mut Ui, editor: &mut Editor, conflicts: &[Conflict]) {
    let advice = "You and another changed the same places. Choose what stays, and sync again.";
    ui.colored_label(CONFLICT_COLOR, advice);
    ui.add_enabled_ui(!editor.document.is_syncing(), |ui| {
        for conflict in conflicts.iter().take(MAX_ROWS) {
            ui.group(|ui| conflict_row(ui, editor, conflict));
        }
        if conflicts.len() > 1 {
            ui.horizontal(|ui| {
                ui.label("Everywhere:");
                choice_buttons(ui, editor, conflicts);
            });
        }
    });
}

fn conflict_row(ui: &mut Ui, editor: &mut Editor, conflict: &Conflict) {
    ui.set_width(ui.available_width());
    let button = egui::Button::new(conflict.to_string()).wrap();
    if ui.add(button).on_hover_text("Go there").clicked() {
        editor.go_to_area(conflict.area);
    }
    let [mine, theirs] = &conflict.sides;
    ui.label(format!("Mine: {mine}\nTheirs: {theirs}"));
    ui.horizontal(|ui| choice_buttons(ui, editor, std::slice::from_ref(conflict)));
}

/// Shows a button for each way to settle all of some `conflicts`.
fn choice_buttons(ui: &mut Ui, editor: &mut Editor, conflicts: &[Conflict]) {
    let mut choices = vec![
        ("Mine", Keep::Mine, "Keep your version, which shows now"),
        ("Theirs", Keep::Theirs, "Take the other"),
    ];
    if conflicts.iter().all(|conflict| conflict.can_sum) {
        choices.push(("Both", Keep::Both, "Add up both sides' sculpting"));
    }
    for (label, keep, tooltip) in choices {
        if ui.button(label).on_hover_text(tooltip).clicked() && editor.save() {
            editor.ask_team(Job::Resolve(conflicts.into(), keep));
        }
    }
}

/// Lists the locks, each with a button that releases or breaks it.
fn locks(ui: &mut Ui, editor: &mut Editor, locks: &[Lock]) {
    let grid = *editor.draft().world().grid();
    ui.horizontal(|ui| {
        ui.strong("Locks");
        let tooltip = "Lock the sector in the middle of the view. Editing locks by itself";
        if ui.button("Reserve here").on_hover_text(tooltip).clicked() {
            let at = editor.looked_at();
            let sample =
                grid.samples.clamp(grid.to_samples([at.x, at.z]).map(|index| index as i32));
            let sector = Rect { first: sample, last: sample }.sectors().first;
            editor.ask_team(Job::Lock(LockUnit::Sector(sector)));
        }
        if ui.button("Refresh").clicked() {
            editor.ask_team(Job::Refresh);
        }
    });
    for lock in locks.iter().take(MAX_ROWS) {
        ui.horizontal(|ui| {
            if ui.small_button(if lock.is_mine { "Unlock…" } else { "Break…" }).clicked() {
                editor.state.prompt = Some(Prompt::Unlock(lock.clone()));
            }
            let label = RichText::new(format!("{}: {}", lock_holder(lock), lock.part));
            let button = egui::Button::new(label.color(lock_color(lock))).frame(false).truncate();
            if ui.add(button).on_hover_text(format!("Since {}", lock.since)).clicked() {
                editor.go_to_area(locked_area(&grid, lock));
            }
        });
    }
}

/// Lists what the next sync would share, file by file.
fn changes(ui: &mut Ui, editor: &mut Editor, report: &Report) {
    ui.strong(format!("Changed: {}", report.changes.summary()));
    for path in editor.document.session.unsaved().into_iter().take(MAX_ROWS) {
        ui.label(format!("{path} (not saved)"));
    }
    for file in report.changes.0.iter().take(MAX_ROWS) {
        ui.collapsing(&file.path, |ui| {
            for change in file.changes.iter().take(MAX_ROWS) {
                if ui.add(egui::Button::new(&change.words).frame(false).wrap()).clicked() {
                    editor.go_to_area(change.area);
                }
            }
        });
    }
}
