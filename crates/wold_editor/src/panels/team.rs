//! Who holds what, what has changed, and the places that wait for a choice.

use bevy::math::DVec2;
use bevy_egui::egui::{self, Color32, Ui};
use wold_core::{Grid, ObjectId, Rect};
use wold_source::editing::Part;
use wold_source::versions::Area;
use wold_team::{Agent, Conflict, Job, Keep, Lock, Report};

use super::Pane;
use crate::actions::Action;
use crate::shell::{Prompt, button};
use crate::state::Work;

pub(crate) const CONFLICT: Color32 = Color32::from_rgb(255, 110, 90);
const MOST_ROWS: usize = 100;

/// The user is green. Everybody else has a colour from blue to pink, the same on every machine.
pub(crate) fn color(lock: &Lock) -> Color32 {
    let hue = if lock.is_mine {
        0.36
    } else {
        0.52 + 0.42 * (ObjectId::new(&lock.owner).to_bits() % 8) as f32 / 7.0
    };
    egui::ecolor::Hsva::new(hue, 0.85, 1.0, 1.0).into()
}

pub(crate) fn holder(lock: &Lock) -> &str {
    if lock.is_mine { "you" } else { &lock.owner }
}

/// The ground that a lock covers, if any.
pub(crate) fn area(grid: &Grid, lock: &Lock) -> Option<Area> {
    let Part::Sector(sector) = lock.part else { return None };
    let samples = grid.samples.sectors().contains(sector).then(|| Rect::of_sector(sector))?;
    Some(
        [samples.first, grid.samples.clamp(samples.last.map(|index| index + 1))]
            .map(|corner| DVec2::from(grid.position(corner))),
    )
}

impl Work<'_, '_, '_> {
    pub(crate) fn team(&self) -> Option<&Report> {
        self.document.team.as_ref().map(|team| &team.report)
    }

    /// Whether this clone has yet to be set up, or a conflict waits for a choice.
    pub(super) fn team_needs_user(&self) -> bool {
        self.team().is_some_and(|team| team.unready.is_some() || !team.conflicts.is_empty())
    }

    pub(crate) fn ask_team(&mut self, job: Job) {
        self.document.team.iter_mut().for_each(|team| team.ask(job.clone()));
    }

    pub(crate) fn hear_team(&mut self) {
        for news in std::mem::take(&mut self.document.team_news) {
            if news.is_err() {
                // The stroke that this may be about has been undone.
                self.state.viewport.drag = None;
                self.state.reveal = self.team_needs_user().then_some(Pane::Team);
            }
            self.state.notice = Some(news);
        }
    }

    fn show_area(&mut self, area: Option<Area>) {
        area.into_iter().for_each(|[low, high]| {
            self.go_to(low.midpoint(high), (low.distance(high) / 1.5).max(14.0))
        });
    }
}

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    let Some(report) = work.team().cloned() else { return offer(ui, work) };
    if let Some(fault) = &report.unready {
        ui.colored_label(CONFLICT, format!("{}: {}", fault.cause, fault.help));
        if let Some(program) = work.scene.plugin.wold.clone()
            && ui.button("Do that now").clicked()
        {
            work.ask_team(Job::SetUp(program));
        }
    }
    if let Some(fault) = &report.offline {
        ui.colored_label(
            ui.visuals().warn_fg_color,
            format!("Editing goes on without locks: {}", fault.cause),
        )
        .on_hover_text(&fault.help);
    }
    ui.horizontal(|ui| {
        button(ui, work, Action::Sync, false);
        ui.add(
            egui::TextEdit::singleline(&mut work.state.panels.message)
                .hint_text("What you did (optional)"),
        );
    });
    if !report.conflicts.is_empty() {
        ui.separator();
        ui.colored_label(
            CONFLICT,
            "You and another changed the same places. Choose what stays, and sync again.",
        );
        ui.add_enabled_ui(!work.document.is_syncing(), |ui| {
            report.conflicts.iter().take(MOST_ROWS).for_each(|one| conflict(ui, work, one));
            if report.conflicts.len() > 1 {
                ui.horizontal(|ui| {
                    ui.label("Everywhere:");
                    choices(ui, work, &report.conflicts);
                });
            }
        });
    }
    ui.separator();
    locks(ui, work, &report.locks);
    ui.separator();
    ui.strong(format!("Changed: {}", report.changes.summary()));
    work.document
        .session
        .unsaved()
        .iter()
        .take(MOST_ROWS)
        .for_each(|path| _ = ui.label(format!("{path} (not saved)")));
    for file in report.changes.0.iter().take(MOST_ROWS) {
        ui.collapsing(&file.path, |ui| {
            for change in file.changes.iter().take(MOST_ROWS) {
                if ui.add(egui::Button::new(&change.words).frame(false).wrap()).clicked() {
                    work.show_area(change.area);
                }
            }
        });
    }
}

fn offer(ui: &mut Ui, work: &mut Work) {
    ui.label("Several people can edit this world at once, through the git repository that it is in. `wold git-setup` prepares it.");
    if let Some(program) = work.scene.plugin.wold.clone()
        && ui.button("Set it up").clicked()
    {
        let folder = work.draft().world().folder().to_owned();
        if let Some(notes) = work.check(wold_team::set_up(&folder, &program, false)) {
            work.document.team = Agent::start(&folder);
            work.say(notes.join("; "));
        }
    }
}

fn conflict(ui: &mut Ui, work: &mut Work, conflict: &Conflict) {
    ui.group(|ui| {
        ui.set_width(ui.available_width());
        if ui
            .add(egui::Button::new(conflict.to_string()).wrap())
            .on_hover_text("Go there")
            .clicked()
        {
            work.show_area(conflict.area);
        }
        ui.label(format!("Mine: {}\nTheirs: {}", conflict.sides[0], conflict.sides[1]));
        ui.horizontal(|ui| choices(ui, work, std::slice::from_ref(conflict)));
    });
}

fn choices(ui: &mut Ui, work: &mut Work, conflicts: &[Conflict]) {
    let all = [
        ("Mine", Keep::Mine, "Keep your version, which shows now"),
        ("Theirs", Keep::Theirs, "Take the other"),
        ("Both", Keep::Both, "Add up both sides' sculpting"),
    ];
    for (label, keep, hint) in all.into_iter().filter(|(_, keep, _)| {
        *keep != Keep::Both || conflicts.iter().all(|conflict| conflict.can_sum)
    }) {
        if ui.button(label).on_hover_text(hint).clicked() && work.save() {
            work.ask_team(Job::Resolve(conflicts.into(), keep));
        }
    }
}

fn locks(ui: &mut Ui, work: &mut Work, locks: &[Lock]) {
    let grid = *work.draft().world().grid();
    ui.horizontal(|ui| {
        ui.strong("Locks");
        if ui
            .button("Reserve here")
            .on_hover_text("Lock the sector in the middle of the view. Editing locks by itself")
            .clicked()
        {
            let at = work.looked_at();
            let sample =
                grid.samples.clamp(grid.to_samples([at.x, at.z]).map(|index| index as i32));
            work.ask_team(Job::Lock(Part::Sector(
                Rect { first: sample, last: sample }.sectors().first,
            )));
        }
        if ui.button("Refresh").clicked() {
            work.ask_team(Job::Refresh);
        }
    });
    for lock in locks.iter().take(MOST_ROWS) {
        ui.horizontal(|ui| {
            if ui.small_button(if lock.is_mine { "Unlock…" } else { "Break…" }).clicked() {
                work.state.prompt = Some(Prompt::Unlock(lock.clone()));
            }
            let label =
                egui::RichText::new(format!("{}: {}", holder(lock), lock.part)).color(color(lock));
            if ui
                .add(egui::Button::new(label).frame(false).truncate())
                .on_hover_text(format!("Since {}", lock.since))
                .clicked()
            {
                work.show_area(area(&grid, lock));
            }
        });
    }
}
