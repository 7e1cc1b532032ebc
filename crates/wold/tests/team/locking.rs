//! Locks on a real server.

use std::process::{Child, Stdio};

use wold_core::Raster;

use crate::studio::{Studio, gitea_url, printed};
use crate::support::assert_says;

/// A user who sculpts across the border between a sector and the one east of it.
struct Racer {
    user: &'static str,
    /// The x of the first of those sectors.
    west_sector: i32,
    ground_before: Raster<f32>,
}

impl Racer {
    fn new(studio: &Studio, user: &'static str, west_sector: i32) -> Self {
        Self { user, west_sector, ground_before: studio.ground(user) }
    }

    /// Starts the command in a row of sectors, and does not wait for it.
    fn start(&self, studio: &Studio, row: i32) -> Child {
        let x = 256 * (self.west_sector + 1);
        let z = 100 + 256 * row;
        let line = format!("wold sculpt w raise --at {x},{z} --radius 20");
        studio.command_in(self.user, &line).stderr(Stdio::piped()).spawn().unwrap()
    }
}

#[test]
fn an_edit_says_so_when_git_is_missing_or_distrusts_the_clone() {
    let studio = Studio::local("");
    let troubles = [
        ("PATH", "/nowhere", "git cannot be run"),
        ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", "does not trust this clone"),
    ];
    for (variable, value, cause) in troubles {
        let run =
            |line: &str| studio.command_in("ann", line).env(variable, value).output().unwrap();
        let edit = run("wold sculpt w raise --at 9,9 --radius 5");
        assert!(edit.status.success());
        assert_says(&printed(&edit), &["goes on without locks", cause]);
        assert_says(&printed(&run("wold check w")), &[cause]);
        for line in ["wold lock w 0_0", "wold sync w"] {
            let refused = run(line);
            assert!(!refused.status.success());
            assert_says(&printed(&refused), &[cause]);
        }
    }

    // A copy that is in no clone has no team to warn of.
    std::fs::remove_dir_all(studio.path("bob/.git")).unwrap();
    assert!(!studio.bob("wold sculpt w raise --at 9,9 --radius 5").contains("warning"));
}

/// These need a server with locks and LFS, which `./dev test` starts.
mod with_gitea {
    use super::*;

    #[test]
    #[ignore = "needs Gitea"]
    fn of_two_who_race_exactly_one_wins_and_nothing_is_half_applied() {
        let studio = Studio::served("");
        for round in 0..3 {
            // Each also reaches a sector of their own, and they meet in the middle one.
            let mut racers = [Racer::new(&studio, "ann", 0), Racer::new(&studio, "bob", 1)];
            let children = racers.each_ref().map(|racer| racer.start(&studio, round));
            let mut outputs = children.map(|child| child.wait_with_output().unwrap());
            if !outputs[0].status.success() {
                racers.reverse();
                outputs.reverse();
            }
            let [winner, loser] = racers;
            let [won, lost] = outputs;
            assert!(won.status.success() && !lost.status.success(), "{won:?}\n{lost:?}");
            assert_says(&printed(&lost), &[&format!("{} holds sector 1_{round}", winner.user)]);
            assert!(studio.ground(loser.user) == loser.ground_before);
            assert!(studio.ground(winner.user) != winner.ground_before);

            let mut row = studio.locks();
            row.retain(|lock| lock.ends_with(&format!("_{round}")));
            let columns = [winner.west_sector, winner.west_sector + 1];
            assert_eq!(row, columns.map(|x| format!("{} sector {x}_{round}", winner.user)));
        }
    }

    #[test]
    #[ignore = "needs Gitea"]
    fn a_lock_lasts_until_its_work_is_pushed_and_then_one_must_sync_first() {
        for flags in ["", "--lfs"] {
            let studio = Studio::served(flags);
            studio.ann("wold paint w gravel --at 50,50 --radius 5");
            studio.ann("wold remove w well");
            studio.ann("wold lock w 600,600");
            studio.fails(
                "bob",
                "wold sculpt w raise --at 200,200 --radius 5",
                &["ann holds sector 0_0"],
            );
            studio.fails(
                "bob",
                "wold stamp w --at 9,9 --radius 2 --hole --layer Village",
                &["ann holds layer `village`"],
            );
            studio.fails("bob", "wold lock w 1_1 village", &["ann holds"]);
            studio.fails("ann", "wold unlock w village", &["not pushed"]);
            studio.commit("ann");
            studio.ann("git fetch -q");
            assert_eq!(studio.locks(), ["ann sector 0_0", "ann sector 2_2", "ann layer `village`"]);
            assert_says(&studio.ann("git push -q"), &["unlocked sector 0_0"]);
            assert_eq!(studio.locks(), ["ann sector 2_2"]);

            studio.fails(
                "bob",
                "wold sculpt w raise --at 200,200 --radius 5",
                &["newer work on sector 0_0", "sync first"],
            );
            assert_eq!(studio.locks(), ["ann sector 2_2"]);
            studio.bob("wold sync w");
            studio.bob("wold sculpt w raise --at 200,200 --radius 5");
            assert_says(&studio.bob("wold sync w"), &["unlocked sector 0_0"]);

            studio.fails("bob", "wold unlock w 2_2", &["ann holds sector 2_2", "--force"]);
            assert_says(
                &studio.bob("wold unlock w w/terrain/paint/2_2.wpaint --force"),
                &["warning: broke ann's lock"],
            );
            assert!(studio.locks().is_empty());
        }
    }

    #[test]
    #[ignore = "needs Gitea"]
    fn more_locks_than_a_page_are_all_seen_once() {
        let studio = Studio::served("");
        studio.bob("wold lock w 0,0,768,600");
        studio.bob("git lfs lock main.rs");
        assert_eq!(
            studio.locks(),
            Vec::from_iter((0..12).map(|index| format!("bob sector {}_{}", index / 3, index % 3)))
        );
        studio.bob("wold unlock w");
        assert_eq!(studio.bob("git lfs locks").matches("ID:").count(), 1);
    }

    #[test]
    #[ignore = "needs Gitea"]
    fn wrong_credentials_are_named_and_never_shown() {
        let studio = Studio::served("");
        studio.ann("wold lock w 0_0");
        studio.bob("wold locks w");
        let remote = studio.bob("git remote get-url origin");
        for user in ["bob:hunter2", "bob"] {
            let name = remote.trim().rsplit('/').next().unwrap().trim_end_matches(".git");
            studio.bob(&format!("git remote set-url origin {}", gitea_url(user, name)));
            for line in ["wold locks w", "wold lock w 1_1", "wold sync w"] {
                assert!(
                    !studio.fails("bob", line, &["refused your credentials"]).contains("hunter2")
                );
            }
            assert_says(
                &studio.bob("wold sculpt w raise --at 9,9 --radius 5"),
                &["goes on without locks", "credentials", "when last seen, ann held sector 0_0"],
            );
        }
    }

    #[test]
    #[ignore = "needs Gitea"]
    fn names_reach_no_shell_and_become_no_option() {
        let studio = Studio::served("");
        let name = "--force $(touch ran) 'a;b'";
        for (user, id) in [("ann", "one"), ("bob", "two")] {
            studio.put(
                user,
                &format!("layers/{name}.toml"),
                &format!("[[object]]\nid = \"{id}\"\nat = [1, 1]\n"),
            );
        }
        studio.ann(&format!("wold lock w -- \"{name}\""));
        assert_eq!(studio.locks(), [format!("ann layer `{name}`")]);
        studio.sync(&["ann", "bob"]);
        assert_says(&studio.get("bob", &format!("layers/{name}.toml")), &["one", "two"]);
        assert!(studio.locks().is_empty());
        assert!(studio.files("").keys().all(|path| !path.ends_with("ran")));
    }

    #[test]
    #[ignore = "needs Gitea"]
    fn a_lock_lasts_until_its_branch_is_merged() {
        for merge in ["git merge -q trial", "git merge -q --squash trial"] {
            let studio = Studio::served("");
            studio.ann("git switch -qc trial origin/main");
            studio.ann("wold sculpt w raise --at 50,50 --radius 5");
            assert_says(&studio.ann("wold sync w"), &["origin/trial", "merged into origin/main"]);
            studio.ann("wold sculpt w raise --at 60,60 --radius 5");
            studio.commit("ann");
            studio.ann("git push -q origin trial");
            studio.fails("ann", "wold unlock w 0_0", &["not pushed to origin/main"]);
            // Nor does leaving the branch free it.
            studio.ann("git switch -q main");
            studio.sync(&["ann"]);
            studio.fails(
                "bob",
                "wold sculpt w raise --at 55,55 --radius 5",
                &["ann holds sector 0_0"],
            );

            studio.ann(merge);
            studio.ann("git commit -q --allow-empty -m Merged");
            assert_says(&studio.ann("wold sync w"), &["unlocked sector 0_0"]);
            // A branch that lacks that work must merge it first.
            studio.bob("git switch -qc other");
            studio.fails(
                "bob",
                "wold sculpt w raise --at 55,55 --radius 5",
                &["git merge origin/main"],
            );
        }
    }

    #[test]
    #[ignore = "needs Gitea"]
    fn a_team_can_name_the_branch_that_frees_locks() {
        let studio = Studio::served("");
        studio.ann("git switch -qc develop");
        studio.ann("git config wold.sharedBranch develop");
        studio.ann("wold sculpt w raise --at 50,50 --radius 5");
        assert_says(&studio.ann("wold sync w"), &["unlocked sector 0_0"]);
    }

    #[test]
    #[ignore = "needs Gitea"]
    fn a_shallow_clone_unlocks() {
        let studio = Studio::served("--lfs");
        studio.ann("git push -q origin main:develop");
        let remote = studio.bob("git remote get-url origin");
        studio
            .ok_in(".", &format!("git clone -q --depth 1 --branch develop {} cat", remote.trim()));
        studio.introduce("cat");
        studio.ok_in("cat", "wold git-setup w");
        studio.ok_in("cat", "git switch -qc main");
        studio.ok_in("cat", "wold sculpt w raise --at 50,50 --radius 5");
        assert_eq!(studio.locks(), ["bob sector 0_0"]);
        assert_says(&studio.ok_in("cat", "wold sync w"), &["pushed", "unlocked sector 0_0"]);
        studio.sync(&["ann"]);
        assert!(studio.ground("ann") == studio.ground("cat"));
    }
}
