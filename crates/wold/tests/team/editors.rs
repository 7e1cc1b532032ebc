//! What the editor does for a team, without its window.

use std::time::{Duration, Instant};

use wold_core::Result;
use wold_source::editing::{Brush, SculptTool, Session};
use wold_team::{Agent, Job, Keep};

use crate::studio::Studio;
use crate::support::assert_says;

/// One user's open editor.
struct Editor {
    session: Session,
    agent: Agent,
}

impl Editor {
    fn open(studio: &Studio, user: &str) -> Self {
        let mut editor = Self {
            session: Session::open(&studio.world(user)).unwrap(),
            agent: Agent::start(&studio.world(user)).unwrap(),
        };
        editor.news();
        editor
    }

    /// Runs frames, and gives all that the agent says, until nothing is under way.
    fn news(&mut self) -> String {
        let deadline = Instant::now() + Duration::from_secs(120);
        let mut news = Vec::new();
        loop {
            news.extend(self.agent.update(&mut self.session));
            if self.agent.is_idle() && self.session.touched.is_empty() {
                return format!("{news:?}");
            }
            assert!(Instant::now() < deadline);
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Does a job, and gives its news.
    fn run(&mut self, job: Job) -> String {
        self.agent.ask(job);
        self.news()
    }

    /// Sculpts one stroke, as a step of its own.
    fn raise(&mut self, at: [f64; 2]) -> Result<()> {
        self.session
            .edit("raise", |draft| draft.sculpt(SculptTool::Raise(2.0), &Brush::new(at, 10.0)))?;
        self.session.end_step()
    }
}

#[test]
fn a_clone_that_git_cannot_open_shows_as_offline_until_it_can() {
    let studio = Studio::local("");
    let head = studio.read("bob/.git/HEAD");
    studio.write("bob/.git/HEAD", "damaged");
    let mut bob = Editor::open(&studio, "bob");
    assert_says(&bob.agent.report.offline.clone().unwrap().cause, &["not in a git repository"]);
    bob.raise([100.0, 100.0]).unwrap();
    assert_says(&bob.news(), &["goes on without locks"]);

    studio.write("bob/.git/HEAD", head);
    bob.session.save().unwrap();
    assert_says(&bob.run(Job::Sync(String::new())), &["pushed"]);
}

#[test]
fn a_conflict_stays_readable_and_open_and_a_backup_is_announced() {
    let studio = Studio::local("");
    studio.edit_layer("ann", "[10, 10]", "[11, 10]");
    studio.edit_layer("bob", "[10, 10]", "[12, 10]");
    studio.sync(&["ann"]);
    let mut bob = Editor::open(&studio, "bob");
    assert_says(&bob.run(Job::Sync(String::new())), &["1 place needs a choice"]);

    // The file has no markers, but nobody has settled it.
    studio.edit_layer("bob", "[12, 10]", "[13, 10]");
    studio.add_object("bob", "village", "barn");
    assert_says(&bob.run(Job::Sync(String::new())), &["1 place needs a choice"]);
    let conflicts = bob.agent.report.conflicts.clone();
    let news = bob.run(Job::Resolve(conflicts, Keep::Theirs));
    assert_says(&news, &["All is settled", ".wold/replaced/1/layers/village.toml"]);
    assert_says(&studio.get("bob", ".wold/replaced/1/layers/village.toml"), &["[13, 10]"]);
    assert_says(&studio.get("bob", "layers/village.toml"), &["[11, 10]", "barn"]);

    studio.put(
        "bob",
        "layers/huts.toml",
        "[[object]]\nid = \"a\"\nmodel = \"no.glb\"\nat = [1, 1]\n",
    );
    assert_says(&bob.run(Job::Sync(String::new())), &["not shared", "no.glb"]);
}

/// These need a server with locks and LFS, which `./dev test` starts.
mod with_gitea {
    use super::*;

    #[test]
    #[ignore = "needs Gitea"]
    fn a_stroke_that_loses_its_race_is_undone_whole_and_can_be_redone_later() {
        let studio = Studio::served("");
        let mut bob = Editor::open(&studio, "bob");
        bob.raise([100.0, 100.0]).unwrap();
        assert_eq!(bob.news(), "[]");
        studio.ann("wold lock w 1_0");
        bob.raise([256.0, 100.0]).unwrap();
        assert_says(&bob.news(), &["ann holds sector 1_0"]);
        assert_eq!(bob.session.unsaved(), ["terrain/sculpt/0_0.wsculpt"]);
        assert_eq!(bob.session.next_steps(), [Some("raise"); 2]);
        for refused in [bob.session.redo(), bob.raise([300.0, 100.0])] {
            assert_says(&refused.unwrap_err().cause, &["ann holds"]);
        }

        studio.ann("wold unlock w");
        bob.run(Job::Refresh);
        bob.session.redo().unwrap();
        bob.news();
        assert_eq!(studio.locks(), ["bob sector 0_0", "bob sector 1_0"]);
        bob.session.save().unwrap();
        assert_says(&bob.run(Job::Sync(String::new())), &["Synced", "unlocked sector 1_0"]);
        assert_says(&studio.bob("git log -1"), &["m² of ground by up to +2.00 m, in 2 files"]);

        // Work that is given up leaves no lock behind, and work that is saved keeps its own.
        bob.raise([100.0, 100.0]).unwrap();
        bob.session.save().unwrap();
        bob.raise([600.0, 600.0]).unwrap();
        bob.news();
        bob.session.discard().unwrap();
        drop(bob.agent);
        assert_eq!(studio.locks(), ["bob sector 0_0"]);
    }

    #[test]
    #[ignore = "needs Gitea"]
    fn work_done_offline_stays_and_is_locked_when_the_server_is_back() {
        let studio = Studio::served("");
        let remote = studio.bob("git remote get-url origin");
        studio.bob("git remote set-url origin /nowhere");
        let mut bob = Editor::open(&studio, "bob");
        bob.raise([100.0, 100.0]).unwrap();
        assert_says(&bob.news(), &["goes on without locks"]);
        studio.bob(&format!("git remote set-url origin {remote}"));
        bob.run(Job::Refresh);
        assert_eq!(studio.locks(), ["bob sector 0_0"]);
        assert_eq!(bob.session.unsaved().len(), 1);
    }
}
