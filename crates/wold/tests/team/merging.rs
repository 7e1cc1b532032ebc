//! `git merge` and `git rebase`, and settling what they cannot.

use wold_core::Raster;

use crate::studio::{LAYER, Studio};
use crate::support::assert_says;

/// Edits that share sectors with [`BOBS_EDITS`], and touch none of the same samples.
const ANNS_EDITS: [&str; 4] = [
    "sculpt w raise --at 230,100 --radius 25 --amount 4",
    "sculpt w raise --at 256,200 --radius 20 --amount 6",
    "paint w gravel --at 60,60 --radius 12",
    "sculpt w hole --at 400,400 --radius 5",
];
const BOBS_EDITS: [&str; 4] = [
    "sculpt w lower --at 282,100 --radius 25 --amount 3",
    "sculpt w noise --at 100,100 --radius 30",
    "paint w rock --at 120,60 --radius 12",
    "sculpt w hole --at 440,400 --radius 5",
];

/// Both first edit the same procedural sectors. The result is that of one person making all the edits.
fn every_edit_is_present(studio: &Studio, pull: &str) {
    for (user, lines) in [("ann", ANNS_EDITS), ("bob", BOBS_EDITS)] {
        // With no remote there are no locks, which would keep them apart.
        let remote = studio.ok_in(user, "git remote get-url origin");
        studio.ok_in(user, "git remote set-url origin /nowhere");
        for line in lines {
            studio.ok_in(user, &format!("wold {line}"));
        }
        studio.ok_in(user, "wold stamp w --at 9,9 --radius 3 --depth 1 --layer village");
        studio.ok_in(user, &format!("git remote set-url origin {remote}"));
    }
    studio.edit_layer("ann", "at = [10, 10]", "at = [11, 12]");
    studio.edit_layer("bob", "yaw = 5", "yaw = 90 # faces the road");
    studio.edit_layer("bob", "[[object]]\nid = \"well\"\nat = [50, 10]\n", "");
    studio.diverge();
    studio.bob(pull);

    studio.ok("new alone --size 768 --bare");
    for line in ANNS_EDITS.iter().chain(&BOBS_EDITS) {
        studio.ok(&line.replace(" w ", " alone "));
    }
    assert!(studio.files("bob/my game/w/terrain") == studio.files("alone/terrain"));
    let layer = studio.get("bob", "layers/village.toml");
    assert_says(
        &layer,
        &[
            "# The village.",
            "id = \"mill\" # by the stream\nat = [11, 12]\nyaw = 90 # faces the road\n",
            "inn",
        ],
    );
    assert_eq!(layer.matches("[[stamp]]").count(), 2);
    assert!(!layer.contains("well"));
    assert_eq!(studio.bob("git status --porcelain"), "");
    studio.bob("wold check w");
}

#[test]
fn a_merge_and_a_rebase_keep_every_edit() {
    for pull in ["git merge origin/main", "git rebase origin/main"] {
        every_edit_is_present(&Studio::local(""), pull);
    }
}

/// They clash across a border, inside a sector, and on the mill; and each has work beside that.
///
/// It also gives the ground from before any of that.
fn clashing(flags: &str) -> (Studio, Raster<f32>) {
    let studio = Studio::local(flags);
    let before = studio.ground("ann");
    for (user, amount, own) in [("ann", 4, "30,200"), ("bob", -2, "90,200")] {
        for at in ["256,100", "100,100", own] {
            studio.ok_in(
                user,
                &format!("wold sculpt w raise --at {at} --radius 10 --amount {amount}"),
            );
        }
        studio.edit_layer(user, "at = [10, 10]", &format!("at = [{}, 10]", 10 + amount));
    }
    studio.edit_layer("ann", "at = [30, 10]", "at = [33, 10]");
    studio.diverge();
    (studio, before)
}

/// How far bob's ground at a sample has risen since `before`.
fn rise(studio: &Studio, before: &Raster<f32>, at: [i32; 2]) -> f32 {
    studio.ground("bob")[at] - before[at]
}

#[test]
fn an_overlap_is_a_conflict_at_its_place_and_mine_means_mine() {
    for (flags, pull, finish) in [
        ("", "git merge origin/main", "git commit --no-edit"),
        ("--lfs", "git rebase origin/main", "git rebase --continue"),
    ] {
        let (studio, before) = clashing(flags);
        studio.fails(
            "bob",
            pull,
            &["sculpting at 100,100", "object `mill` at 10,10", "wold resolve"],
        );
        studio.fails("bob", "wold check w", &["conflict markers", "sculpting at 256,100"]);
        let list = studio.bob("wold resolve w");
        assert_says(
            &list,
            &[
                "1  object `mill`",
                "mine: at = [8, 10]",
                "theirs: at = [14, 10]",
                "mine: up to -2.00 m",
                "0_0.wsculpt, terrain/sculpt/1_0.wsculpt",
            ],
        );
        assert!(!list.contains("\n4  "), "{list}");
        studio.fails("bob", "wold resolve w 1 --both", &["only sculpting"]);
        studio.fails("bob", "wold resolve w 9 --mine", &["no conflict 9"]);

        studio.bob("wold resolve w --at 250,100 --theirs");
        // What is done meanwhile is not lost.
        studio.bob("wold sculpt w raise --at 150,30 --radius 5 --amount 7");
        studio.bob("wold resolve w 1 --mine");
        assert_says(&studio.bob("wold resolve w --both"), &["all is settled"]);
        studio.bob(finish);
        let rises = [[256, 100], [100, 100], [30, 200], [90, 200], [150, 30]]
            .map(|at| rise(&studio, &before, at));
        assert_eq!(rises, [4.0, 2.0, 4.0, -2.0, 7.0]);
        assert_eq!(rise(&studio, &before, [253, 100]), rise(&studio, &before, [259, 100]));
        assert_eq!(
            studio.get("bob", "layers/village.toml"),
            LAYER.replace("[10, 10]", "[8, 10]").replace("[30, 10]", "[33, 10]")
        );
        assert_eq!(studio.bob("git status --porcelain"), "");
    }
}

#[test]
fn a_clone_without_the_drivers_is_told_and_can_still_settle_its_merge() {
    for flags in ["", "--lfs"] {
        let (studio, before) = clashing(flags);
        studio.bob("git config --remove-section merge.wold");
        assert_says(
            &studio.bob("wold check w"),
            &["lacks Wold's merge drivers", "wold git-setup w"],
        );
        studio.fails("bob", "wold sync w", &["wold git-setup"]);
        studio.fails("bob", "git merge origin/main", &["CONFLICT"]);
        if flags == "--lfs" {
            studio.fails("bob", "wold check w", &["0_0.wsculpt: a merge left conflict markers"]);
        }
        studio.bob("wold resolve w --theirs");
        assert_eq!(
            [[100, 100], [30, 200], [90, 200]].map(|at| rise(&studio, &before, at)),
            [4.0, 4.0, -2.0]
        );
        studio.bob("wold check w");
    }
}

#[test]
fn sync_stops_at_a_conflict_and_then_shares_the_choice() {
    let (studio, before) = clashing("");
    studio.write("bob/my game/main.rs", "not ready");
    studio.fails("bob", "wold sync w", &["object `mill`", "wold resolve"]);
    studio.fails("bob", "wold sync w", &["in conflict"]);
    studio.bob("wold resolve w --mine");
    studio.bob("wold paint w gravel --at 600,600 --radius 5");
    assert_says(&studio.bob("wold sync w -m '--amend $(touch ran)'"), &["pushed"]);
    assert_says(&studio.ann("wold sync w"), &["pulled"]);
    assert_eq!(rise(&studio, &before, [100, 100]), -2.0);
    assert!(studio.files("ann/my game/w/terrain") == studio.files("bob/my game/w/terrain"));
    assert_eq!(studio.ann("git log -1 --format=%s"), "--amend $(touch ran)\n");
    assert_eq!(studio.bob("git status --porcelain"), " M \"my game/main.rs\"\n");
}

#[test]
fn a_file_that_one_side_removed_keeps_the_others_work() {
    let studio = Studio::local("");
    studio.ann("wold sculpt w hole --at 50,50 --radius 4");
    studio.sync(&["ann", "bob"]);
    studio.ann("wold sculpt w fill --at 50,50 --radius 9");
    studio.bob("wold sculpt w hole --at 150,50 --radius 4");
    studio.sync(&["ann", "bob"]);
    assert_eq!(studio.bob("wold height w 50,50 150,50").matches("hole").count(), 1);
    assert_says(&studio.bob("wold height w 150,50"), &["hole"]);
}

#[test]
fn a_checkout_with_crlf_merges_and_shows_no_change() {
    let studio = Studio::local("");
    studio.bob("git config core.autocrlf true");
    studio.bob("git rm -rq --cached .");
    studio.bob("git reset -q --hard");
    assert!(studio.get("bob", ".gitattributes").contains("\r\n"));
    studio.bob("wold git-setup w");
    assert_says(&studio.bob("wold diff w"), &["changed: nothing"]);
    for (user, at) in [("ann", "40,40"), ("bob", "90,90")] {
        studio.ok_in(user, &format!("wold stamp w --at {at} --radius 3 --depth 1 --layer village"));
        studio.ok_in(user, &format!("wold sculpt w raise --at {at} --radius 9"));
    }
    studio.sync(&["ann", "bob", "ann"]);
    assert_eq!(
        studio.get("bob", "layers/village.toml"),
        studio.get("ann", "layers/village.toml").replace('\n', "\r\n")
    );
    assert!(studio.ground("ann") == studio.ground("bob"));
}

/// These need a server with locks and LFS, which `./dev test` starts.
mod with_gitea {
    use super::*;

    #[test]
    #[ignore = "needs Gitea"]
    fn a_merge_and_a_rebase_keep_every_edit_with_sectors_in_lfs() {
        for pull in ["git merge origin/main", "git rebase origin/main"] {
            let studio = Studio::served("--lfs");
            every_edit_is_present(&studio, pull);
            assert_says(
                &studio.bob("git cat-file blob HEAD:./w/terrain/sculpt/0_0.wsculpt"),
                &["version https://git-lfs"],
            );
            studio.bob("git push -q");
            studio.ann("git pull -q --ff-only");
            assert!(studio.ground("ann") == studio.ground("bob"));
        }
    }
}
