//! `wold resolve` beside edits by hand, and in text that is not TOML.

use crate::studio::Studio;
use crate::support::assert_says;

const VILLAGE: &str = "layers/village.toml";

/// Bob's sync has stopped at the mill and at the well.
fn two_conflicts() -> Studio {
    let studio = Studio::local("");
    for (user, z) in [("ann", 11), ("bob", 12)] {
        studio.edit_layer(user, "[10, 10]", &format!("[10, {z}]"));
        studio.edit_layer(user, "[50, 10]", &format!("[50, {z}]"));
    }
    studio.sync(&["ann"]);
    studio.fails("bob", "wold sync w", &["`mill`", "`well`"]);
    studio
}

/// Replaces the first block of markers in one of bob's files.
fn settle_first(studio: &Studio, path: &str, line: &str) {
    let text = studio.get("bob", path);
    let (before, rest) = text.split_once("<<<<<<<").unwrap();
    let (_, after) = rest.split_once(">>>>>>>").unwrap().1.split_once('\n').unwrap();
    studio.put("bob", path, &format!("{before}{line}\n{after}"));
}

#[test]
fn listing_writes_nothing_and_a_choice_keeps_what_was_done_by_hand() {
    let studio = two_conflicts();
    settle_first(&studio, VILLAGE, "at = [10, 99]");
    studio.add_object("bob", "village", "barn");
    let files = studio.files("bob/my game/w");
    let index = studio.read("bob/.git/index");
    let list = studio.bob("wold resolve w");
    assert!(list.contains("1  object `well`") && !list.contains("`mill`"), "{list}");
    assert!(studio.files("bob/my game/w") == files);
    assert!(studio.read("bob/.git/index") == index);
    studio.fails("bob", "wold sync w", &["1  object `well`"]);
    assert!(studio.files("bob/my game/w") == files);

    studio.bob("wold resolve w --theirs");
    studio.sync(&["bob", "ann"]);
    assert_says(&studio.get("ann", VILLAGE), &["[10, 99]", "[50, 11]", "barn"]);
}

#[test]
fn a_file_with_all_its_markers_taken_out_is_settled() {
    for mill in ["at = [10, 12]", "at = [10, 99]"] {
        let studio = two_conflicts();
        settle_first(&studio, VILLAGE, mill);
        settle_first(&studio, VILLAGE, "at = [50, 12]");
        let by_hand = studio.get("bob", VILLAGE);
        assert_says(&studio.bob("wold resolve w"), &["need no choice", "--auto"]);
        assert_says(&studio.bob("wold sync w"), &["settled by hand", "pushed"]);
        studio.sync(&["ann"]);
        assert_eq!(studio.get("ann", VILLAGE), by_hand);
    }
}

#[test]
fn backups_are_numbered_and_announced() {
    let studio = two_conflicts();
    for (number, place) in [(1, "[10, 12]"), (2, "[50, 12]")] {
        studio.edit_layer("bob", place, "[77, 77]");
        let edited = studio.get("bob", VILLAGE);
        let backup = format!(".wold/replaced/{number}/{VILLAGE}");
        assert_says(&studio.bob("wold resolve w 1 --theirs"), &[&backup]);
        assert_eq!(studio.get("bob", &backup), edited);
    }
    assert_says(&studio.get("bob", &format!(".wold/replaced/1/{VILLAGE}")), &["[50, 12]"]);
    assert_eq!(studio.get("bob", VILLAGE), studio.get("ann", VILLAGE));
}

#[test]
fn markers_that_are_half_removed_are_never_committed() {
    let studio = two_conflicts();
    studio.edit_layer("bob", "<<<<<<< ours\n", "");
    let half_done = studio.get("bob", VILLAGE);
    studio.fails("bob", "wold sync w", &["in conflict"]);
    assert_eq!(studio.get("bob", VILLAGE), half_done);
    assert_says(&studio.bob("wold resolve w --mine"), &["cannot be read", ".wold/replaced/1"]);
    studio.bob("wold check w");
}

#[test]
fn listing_leaves_a_file_that_needs_no_choice_for_auto() {
    let studio = Studio::local("");
    studio.ann("git rm -q w/layers/village.toml");
    studio.add_object("bob", "village", "barn");
    studio.diverge();
    studio.fails("bob", "git merge origin/main", &["CONFLICT"]);
    studio.add_object("bob", "village", "shed");
    let before = studio.get("bob", VILLAGE);
    assert_says(&studio.bob("wold resolve w"), &[VILLAGE, "--auto"]);
    assert_eq!(studio.get("bob", VILLAGE), before);

    assert_says(&studio.bob("wold resolve w --auto"), &["go on with `git commit`"]);
    let merged = studio.get("bob", VILLAGE);
    assert!(
        merged.contains("barn") && merged.contains("shed") && !merged.contains("inn"),
        "{merged}"
    );
}

/// Twelve numbered lines, with some replaced.
fn notes(replaced: &[(usize, &str)]) -> String {
    let mut lines: Vec<String> = (1..=12).map(|number| format!("line {number}\n")).collect();
    for (number, text) in replaced {
        lines[number - 1] = format!("{text}\n");
    }
    lines.concat()
}

/// Both have changed lines 4 and 8 of a file, and each another line. Bob's sync has stopped there.
fn clashing_lines(path: &str, has_crlf: bool) -> Studio {
    let studio = Studio::local("");
    studio.bob(&format!("git config core.autocrlf {has_crlf}"));
    studio.put("ann", path, &notes(&[]));
    studio.sync(&["ann", "bob"]);
    studio.put("ann", path, &notes(&[(1, "ann's own"), (4, "ann 4"), (8, "ann 8")]));
    let bobs = notes(&[(4, "bob 4"), (8, "bob 8"), (12, "bob's own")]);
    studio.put("bob", path, &bobs.replace('\n', if has_crlf { "\r\n" } else { "\n" }));
    studio.sync(&["ann"]);
    studio.fails("bob", "wold sync w", &["the text at line 4", "mine: bob 8", "theirs: ann 8"]);
    studio
}

#[test]
fn a_choice_settles_only_the_lines_in_conflict() {
    // The last is TOML by its name alone.
    for (path, has_crlf) in [("plants/fern.lsys", false), ("notes.md", true), ("a.toml", false)] {
        let studio = clashing_lines(path, has_crlf);
        studio.bob("wold resolve w 2 --theirs");
        assert_eq!(studio.get("bob", path).matches("<<<<<<<").count(), 1);
        studio.bob("wold resolve w --mine");
        studio.sync(&["bob", "ann"]);
        let expected = notes(&[(1, "ann's own"), (4, "bob 4"), (8, "ann 8"), (12, "bob's own")]);
        assert_eq!(studio.get("ann", path), expected);
        assert_eq!(studio.get("bob", path).matches("\r\n").count(), if has_crlf { 12 } else { 0 });
    }
}

#[test]
fn lines_that_were_settled_or_edited_by_hand_stay() {
    let studio = clashing_lines("notes.md", false);
    settle_first(&studio, "notes.md", "both 4");
    studio.put("bob", "notes.md", &studio.get("bob", "notes.md").replace("line 9", "later"));
    studio.bob("wold resolve w --mine");
    let expected = [(1, "ann's own"), (4, "both 4"), (8, "bob 8"), (9, "later"), (12, "bob's own")];
    assert_eq!(studio.get("bob", "notes.md"), notes(&expected));
}

#[test]
fn saving_ones_own_old_version_over_a_conflict_drops_nothing_of_theirs() {
    let studio = clashing_lines("notes.md", false);
    studio.put("bob", "notes.md", &studio.bob("git show HEAD:./w/notes.md"));
    studio.fails("bob", "wold sync w", &["in conflict"]);
    studio.bob("wold resolve w --mine");
    assert_says(&studio.get("bob", "notes.md"), &["ann's own", "bob 4"]);
}

#[test]
fn game_code_in_a_world_that_is_the_repositorys_root_keeps_its_clean_changes_and_its_mode() {
    let studio = Studio::local("");
    studio.ok("new . --size 64 --flat 0 --bare");
    studio.write(".gitignore", "/ann\n/bob\n/remote\n");
    studio.write_script("run.sh", &notes(&[]));
    studio.ok_in(".", "git init -q -b main");
    studio.ok_in(".", "git config user.name a");
    studio.ok_in(".", "git config user.email a@example.invalid");
    studio.ok_in(".", "wold git-setup .");
    studio.commit(".");
    for (branch, own) in [("theirs", 1), ("mine", 12)] {
        studio.ok_in(".", &format!("git switch -qc {branch} main"));
        studio.write_script("run.sh", &notes(&[(own, "clean"), (6, branch)]));
        studio.commit(".");
    }
    studio.fails(".", "git merge theirs", &["CONFLICT"]);
    studio.ok_in(".", "wold resolve . --mine");
    assert!(studio.text("run.sh").contains(&notes(&[(1, "clean"), (6, "mine"), (12, "clean")])));
    assert!(!studio.ok_in(".", "git diff --cached --summary").contains("mode change"));
}
